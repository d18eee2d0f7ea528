"""Requests that are derived from an agent's own data, and the checks on what comes back."""

import json
import random

import pytest

from adcp_grade.core import paths
from adcp_grade.core.jsonvalue import walk
from adcp_grade.storyboard.plan.derivations import DERIVATIONS
from adcp_grade.storyboard.plan.manifests import format_samples
from tests.agents.studio import CAPABILITIES, FORMATS, POLICY, TRANSFORMER, described, slot
from tests.support import Http, ScriptedAgent, error, grade, step, storyboard
from tests.support.playing import check, last_step, play

SOURCES = {
    "format_samples": FORMATS,
    "transformer_samples": [TRANSFORMER],
    "provenance_demands": [{"format_ids": [FORMATS[0]["format_id"]], "creative_policy": POLICY}],
    "capability_samples": CAPABILITIES["creative"]["supported_formats"],
}
ODD_VALUES = (None, True, -1, 0.5, 10**30, "", "x", [], [[]], ["x"], [{}], {}, {"a": {}})


@pytest.mark.parametrize("name", DERIVATIONS)
def test_no_reply_crashes_a_derivation_or_swells_it(name):
    chance, document = random.Random(7), {"at": SOURCES[name]}
    places = [paths.path_of(map(str, trail)) for trail, _ in walk(document) if trail]
    for _ in range(400):
        spoilt = document
        for place in chance.sample(places, 2):
            spoilt = paths.assign(spoilt, place, chance.choice(ODD_VALUES))

        assert len(json.dumps(DERIVATIONS[name](spoilt["at"]))) < 20_000


def test_a_format_that_needs_what_cannot_be_made_is_passed_over():
    formats = [described("pack", slot("bundle", "zip")), described("line", slot("words", "text"))]

    assert format_samples(formats)["valid"]["manifest"]["format_id"]["id"] == "line"
    assert format_samples(formats[:1]) == {}


def test_no_asset_is_left_out_of_a_format_that_requires_none():
    samples = format_samples([described("tag", slot("markup", "html", required=False))])

    assert list(samples["valid"]["manifest"]["assets"]) == ["markup"]
    assert "missing_asset" not in samples


def test_a_demand_of_only_some_products_is_not_tested():
    products = [*SOURCES["provenance_demands"], {"format_ids": []}]

    assert not DERIVATIONS["provenance_demands"](products)["provenance"]


def ending(result):
    return last_step(result).skip_reason or last_step(result).outcome


@pytest.mark.parametrize(
    ("earlier", "latest", "outcome"),
    [
        ("s_0f3a9c71", "s_b82e5d04", "passed"),
        ("1712345678901_k3j9x0aq", "1712345678950_p7w2m5zt", "passed"),
        ("s_0f3a9c71", "s_0f3a9c71", "failed"),
        ("session-41-acme", "session-42-acme", "failed"),
        ("s_1712345678901234567", "s_1712345678950987654", "failed"),
    ],
)
def test_ids_that_follow_a_counter_or_a_clock(earlier, latest, outcome):
    reading = step("read", "get_products", check("is_unpredictable", "id", value=earlier))

    assert ending(play({"get_products": {"id": latest}}, reading)[1]) == outcome


@pytest.mark.parametrize(
    ("reply", "outcome"),
    [
        (error("VALIDATION_ERROR"), "passed"),
        ({"creatives": [{"action": "created", "status": "rejected"}]}, "passed"),
        ({"creatives": [{"action": "created", "status": "processing"}]}, "checks_not_graded"),
        ({"status": "submitted", "task_id": "t"}, "checks_not_graded"),
        ({"creatives": [{"action": "created", "status": "pending_review"}]}, "failed"),
        ({"creatives": [{"errors": [{"recovery": "transient"}]}]}, "checks_not_graded"),
        (error("INTERNAL_ERROR"), "failed"),
    ],
)
def test_the_ways_to_turn_a_creative_down(reply, outcome):
    refused = check("refused_or_item_failed", "creatives[0]")
    syncing = step("sync", "sync_creatives", refused, negative_path="payload_well_formed")

    assert ending(play({"sync_creatives": reply}, syncing)[1]) == outcome


@pytest.mark.parametrize(
    ("status", "outcome"), [(302, "passed"), (410, "failed"), (401, "checks_not_graded")]
)
def test_only_a_page_that_is_gone_fails_a_preview(status, outcome):
    board = storyboard(step("preview", "preview_creative", check("url_is_served", "url")))
    with ScriptedAgent(routes={"/page": Http(status)}) as agent:
        agent.tools["preview_creative"] = {"url": f"{agent.origin}/page"}

        assert ending(grade(agent, board)) == outcome


@pytest.mark.parametrize(
    ("more", "cannot_speak"),
    [
        ({}, True),
        ({"supported_disclosure_positions": ["audio"]}, False),
        ({"assets": [slot("picture", "image"), slot("voice", "audio", required=False)]}, False),
        ({"assets": [slot("picture", "image"), slot("markup", "html")]}, False),
    ],
)
def test_a_spoken_disclosure_is_asked_only_of_a_format_with_no_sound(more, cannot_speak):
    samples = format_samples([described("still", slot("picture", "image")) | more])

    assert ("'position': 'audio'" in str(samples.get("undisclosable"))) == cannot_speak
