"""`canonical_format_satisfaction` and `$build_assets_from_format`."""

import pytest

from tests.support import error, outcomes, step
from tests.support.playing import OK, check, last_step, misses, play

LEGACY = {"agent_url": "https://formats.invalid", "id": "banner_old"}
BANNER = {"format_kind": "image", "params": {"width": 300, "height": 250}}
PRODUCT = {
    "product_id": "p",
    "format_options": [
        {"format_option_id": "banner", "v1_format_ref": [LEGACY], **BANNER},
        {
            "format_option_id": "spot",
            "format_kind": "video_hosted",
            "params": {"duration_ms_range": [6000, 30000], "codecs": ["h264"]},
        },
    ],
}
REGISTRY = {
    "registries/v1-canonical-mapping.json": {
        "mappings": [
            {
                "v1_pattern": {"format_id_glob": "rect_*"},
                "v2": {"canonical": "image", "parameters": BANNER["params"]},
            }
        ]
    }
}
ACCEPTS, REFUSES = {"media_buy_id": "mb"}, error("UNSUPPORTED_FEATURE", field="format_kind")


def option(name):
    return {"format_option_refs": [{"scope": "product", "format_option_id": name}]}


def video(**params):
    return {"format_kind": "video_hosted", "params": params}


def buy(selector, fits, reply, products=(PRODUCT,)):
    lookups = [step(f"find_{n}") for n in range(len(products))]
    create = step(
        "buy",
        "create_media_buy",
        check("canonical_format_satisfaction", value=fits),
        expect_error=not fits,
        sample_request={"packages": [{"product_id": "p", **selector}]},
    )
    tools = {"get_products": [{"products": [p]} for p in products], "create_media_buy": reply}
    return last_step(play(tools, *lookups, create, schemas=REGISTRY)[1])


@pytest.mark.parametrize(
    ("selector", "fits"),
    [
        (option("banner"), True),
        (option("poster"), False),
        (BANNER, True),
        ({"format_kind": "image"}, False),
        ({"format_kind": "image", "params": {"width": 728, "height": 90}}, False),
        (video(duration_ms_exact=15000), True),
        (video(duration_ms_range=[6000, 60000]), False),
        (video(duration_ms_exact=15000, codecs=["vp9"]), False),
        ({"format_ids": [LEGACY]}, True),
        ({"format_ids": [LEGACY | {"id": "rect_medium"}]}, True),
        ({"format_ids": [LEGACY | {"id": "unknown"}]}, False),
        (option("banner") | {"format_ids": [LEGACY]}, True),
        (option("spot") | BANNER, False),
    ],
)
def test_a_buy_is_accepted_exactly_when_its_formats_fit(selector, fits):
    right, wrong = (ACCEPTS, REFUSES) if fits else (REFUSES, ACCEPTS)
    assert buy(selector, fits, right).passed
    assert buy(selector, fits, wrong).outcome == "failed"


def test_a_refusal_must_be_about_formats():
    (miss,) = misses(buy(option("poster"), False, error("BUDGET_TOO_LOW")))
    assert "not because of its formats" in miss.error


def test_accepting_a_format_that_the_product_lacks_fails():
    (miss,) = misses(buy(option("poster"), True, ACCEPTS))
    assert miss.actual == {"accepted": True, "local_satisfied": False}


def test_the_latest_reply_that_holds_the_product_is_used():
    other, changed = {"product_id": "q"}, PRODUCT | {"format_options": [video()]}
    assert buy(BANNER, True, ACCEPTS, products=(PRODUCT, other)).passed
    assert not buy(BANNER, True, ACCEPTS, products=(PRODUCT, changed)).passed
    assert "No earlier reply" in buy(BANNER, True, ACCEPTS, products=(other,)).error


WIDE = {"url": "https://cdn.invalid/wide.png", "width": 728, "height": 90}
BOX = {"url": "https://cdn.invalid/box.png", "width": 300, "height": 250}
KIT = {
    "id": "brand",
    "assets": {
        "images": [WIDE, BOX],
        "click_url": "https://shop.invalid",
        "text": {"headlines": ["A rather long headline", "Short"]},
    },
}


def slot(name, kind, **fields):
    return {"asset_group_id": name, "asset_type": kind, "required": True, **fields}


def build(task, reply, path, schemas=None):
    creative = {"assets": {"$build_assets_from_format": "$context.wanted"}}
    return play(
        {task: reply, "update_media_buy": OK, "sync_creatives": OK},
        step("find", task, context_outputs=[{"name": "wanted", "path": path}]),
        step("change", "update_media_buy"),
        step("upload", "sync_creatives", sample_request={"creatives": [creative]}),
        board={"prerequisites": {"test_kit": "test-kits/brand.yaml"}},
        files={"test-kits/brand.yaml": KIT},
        schemas=schemas,
    )


def uploaded(agent):
    return agent.requests_to("sync_creatives")[0]["creatives"][0]["assets"]


def test_required_slots_are_filled_from_the_kit():
    slots = [
        slot("main", "image"),
        slot("headline", "text", max_chars=10),
        slot("landing", "url"),
        slot("extra", "video", required=False),
    ]
    agent, _ = build("get_products", {"params": BANNER["params"] | {"slots": slots}}, "params")
    assert uploaded(agent) == {
        "main": {"asset_type": "image", **BOX},
        "headline": {"asset_type": "text", "content": "Short"},
        "landing": {"asset_type": "url", "url": "https://shop.invalid"},
    }


def test_a_format_with_no_slots_has_those_of_its_kind():
    image = {"properties": {"slots": {"default": [slot("image_main", "image")]}}}
    agent, _ = build("get_products", BANNER, "params", {"formats/canonical/image.json": image})
    assert uploaded(agent) == {"image_main": {"asset_type": "image", **BOX}}


def test_a_legacy_id_is_looked_up_among_the_listed_formats():
    hero = {"asset_id": "hero", "asset_type": "image", "required": True}
    described = {"format_id": LEGACY, "assets": [hero | {"requirements": {"min_width": 700}}]}
    agent, _ = build("list_creative_formats", {"formats": [described]}, "formats[0].format_id")
    assert uploaded(agent) == {"hero": {"asset_type": "image", **WIDE}}


@pytest.mark.parametrize(
    "wanted", [slot("clip", "video"), slot("disclaimer", "text"), slot("sky", "image", width=160)]
)
def test_a_slot_that_the_kit_cannot_fill_stops_the_storyboard_before_its_next_write(wanted):
    agent, result = build("get_products", {"params": {"slots": [wanted]}}, "params")
    assert list(outcomes(result).values())[1:] == ["fixture_unavailable"] * 2
    assert agent.requests_to("update_media_buy") == []
    detail = last_step(result).skip.detail
    assert detail.startswith("creative_asset_fixture_unavailable:")
    assert wanted["asset_group_id"] in detail


def test_a_format_that_the_agent_never_gave_is_its_own_failure():
    _, result = build("get_products", OK, "params")
    assert outcomes(result) == {
        "find": "failed",
        "change": "passed",
        "upload": "prerequisite_failed",
    }
