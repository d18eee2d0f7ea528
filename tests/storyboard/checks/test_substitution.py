import html
import json
from urllib.parse import quote

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from adcp_grade.storyboard.checks.substitution import Binding, encoded, judge_binding, tracker_urls
from tests.support import Http, ScriptedAgent, error, step
from tests.support.playing import (
    OK,
    codes,
    last_step,
    misses,
    play,
    treat_agents_as_remote,
)

TEMPLATE = "https://track.invalid/imp?sku={SKU}&n=1"
SKUS = {"amp": "77&admin=1", "macro": "job-{CITY}-9", "accent": "cafe\u0301 noir"}
SAFE = {"amp": "77%26admin%3D1", "macro": "job-%7BCITY%7D-9", "accent": "caf%C3%A9%20noir"}
HTML = {"Content-Type": "text/html; charset=utf-8"}


def page(values, tag='<img src="{}">'):
    urls = [html.escape(TEMPLATE.replace("{SKU}", value)) for value in values.values()]
    return "".join(map(tag.format, urls))


def observe(reply, files=None, **fields):
    items = [{"item_id": name, "sku": sku} for name, sku in SKUS.items()]
    bindings = [{"macro": "{SKU}", "catalog_item_id": name, "vector_name": name} for name in SKUS]
    steps = [
        step("sync", "sync_catalogs", sample_request={"catalogs": [{"items": items}]}),
        step("preview", "preview_creative"),
        step("safe", "expect_substitution_safe")
        | {"macro_template": TEMPLATE, "catalog_bindings": bindings, **fields},
    ]
    return last_step(play({"sync_catalogs": OK, "preview_creative": reply}, *steps, files=files)[1])


@pytest.mark.parametrize(
    "preview",
    [
        page(SAFE),
        page(SAFE | {"amp": "77%26admin%3d1"}, '<div data-click-url="{}">'),
        page(SAFE | {"other": "another-item"}, '<source srcset="small.png 1x, {} 2x">'),
    ],
)
def test_encoded_values_pass(preview):
    result = observe({"renders": [{"html": preview}]}, source_path="/renders/0/html")
    assert result.passed
    assert len([each for each in result.validations if each.passed]) == 3


@pytest.mark.parametrize(
    ("preview", "code"),
    [
        (page(SAFE | {"amp": SKUS["amp"]}), "substitution_encoding_violation"),
        (page(SAFE | {"also_raw": SKUS["amp"]}), "substitution_encoding_violation"),
        (page(SAFE | {"accent": quote(SKUS["accent"])}), "substitution_encoding_violation"),
        (page(SAFE | {"amp": quote(SAFE["amp"])}), "substitution_encoding_violation"),
        (page(SAFE | {"macro": "job-Paris-9"}), "nested_macro_re_expansion"),
        (page(SAFE | {"amp": ""}), "substitution_binding_missing"),
        (None, "preview_source_unavailable"),
    ],
)
def test_each_fault_has_its_code(preview, code):
    assert codes(observe({"preview_html": preview})) == [code]


def test_urls_in_comments_and_scripts_are_not_trackers():
    hidden = f"<!-- {page(SAFE)} --><script>'{page(SAFE)}'</script>"
    assert codes(observe({"preview_html": hidden})) == ["substitution_binding_missing"] * 3


def test_a_partial_preview_passes_only_if_allowed_and_not_empty():
    def partial(values):
        return observe({"preview_html": page(values) + "<p>"}, require_every_binding_observed=False)

    assert partial({"amp": SAFE["amp"]}).passed
    assert partial({}).skip_reason == "checks_not_graded"


def test_a_value_must_not_become_a_scheme_and_a_custom_one_is_not_shown():
    custom = [{"macro": "{CLICK}", "raw_value": "javascript:go(1)"}]

    def clicked(href):
        reply = {"preview_html": f'<a href="{href}">'}
        return observe(reply, macro_template="{CLICK}", catalog_bindings=custom)

    assert clicked("javascript%3Ago%281%29").passed
    (miss,) = misses(clicked("javascript:go(1)"))
    assert miss.error_code == "substitution_scheme_injection"
    assert miss.actual.startswith("sha256:")


def test_the_suites_vector_decides_the_value():
    vectors = {"vectors": [{"name": "amp", "value": "a b"}]}
    files = {"test-vectors/catalog-macro-substitution.json": vectors}
    assert observe({"preview_html": page(SAFE | {"amp": "a%20b"})}, files).passed
    assert not observe({"preview_html": page(SAFE)}, files).passed


def test_no_preview_is_read_from_a_step_that_failed():
    assert observe(error("INVALID_REQUEST")).skip_reason == "prerequisite_failed"


@pytest.mark.parametrize(
    ("answer", "reason"),
    [
        (Http(body=page(SAFE).encode(), headers=HTML), None),
        (Http(404, headers=HTML), "http_status"),
        (Http(body={}), "content_type"),
        (Http(302, headers={"Location": "/preview"}), "redirect_returned"),
        (Http(body=b"x" * 300_000, headers=HTML), "size_exceeded"),
    ],
)
def test_a_preview_url_is_fetched(answer, reason):
    with ScriptedAgent(routes={"/preview": answer}) as site:
        result = observe({"preview_url": f"{site.origin}/preview"}, source="url_fetch")
    expected = [("preview_url_unusable", reason)] if reason else []
    assert [(miss.error_code, miss.actual) for miss in misses(result)] == expected
    assert result.passed is not bool(reason)


def test_a_remote_agents_preview_cannot_be_at_a_private_address(monkeypatch):
    treat_agents_as_remote(monkeypatch)
    seen = []
    with ScriptedAgent(routes={"/preview": lambda *call: seen.append(call) or Http()}) as site:
        result = observe({"preview_url": f"{site.origin}/preview"}, source="url_fetch")
    assert (result.skip_reason, seen) == ("probe_skipped", [])
    assert "private address" in result.skip.detail


@settings(derandomize=True, max_examples=100, deadline=None, database=None)
@given(st.text(min_size=1), st.text('<>![]-"=/ aimgsrc&#;'))
def test_any_value_passes_once_encoded_and_no_markup_breaks_the_parser(raw, markup):
    binding = Binding("{SKU}", "item", raw, encoded(raw), is_custom=False)
    urls = tracker_urls(page({"item": binding.expected}) + markup)
    assert judge_binding(binding, [binding], urls, TEMPLATE, required=True).passed


@pytest.mark.official
def test_our_encoding_gives_the_official_vectors(official_suite):
    file = official_suite("3.2.0-beta.5") / "compliance/test-vectors"
    listed = json.loads((file / "catalog-macro-substitution.json").read_text("utf-8"))["vectors"]
    assert listed
    for each in listed:
        assert each["template"].replace(each["macro"], encoded(each["value"])) == each["expected"]
