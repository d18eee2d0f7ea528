"""Finding an agent's signing keys, and the two steps that grade how it publishes them."""

import json

import pytest

from adcp_grade.core.errors import UsageError
from tests.storyboard.steps.webhooks.sender import (
    KEY,
    Seller,
    event,
    post,
    run,
    signed,
    trigger,
    verdict,
    wait,
)
from tests.support import Http, outcomes, step, steps_by_id

FETCH, PURPOSE = step("fetch", "fetch_brand_jwks"), step("purpose", "assert_jwks_purpose")
SIGNED = wait("expect_webhook_signature_valid")
JWKS = Http(body={"keys": [KEY.public_jwk]})
UNPUBLISHED = "webhook_signing_keys_unpublished"


def verdicts(seller, **options):
    steps = steps_by_id(run(seller, FETCH, PURPOSE, **options))
    return verdict(steps["fetch"]), verdict(steps["purpose"])


def with_key(**changes):
    return Http(body={"keys": [KEY.public_jwk | changes]})


@pytest.mark.parametrize(
    ("path", "reply", "fetch", "purpose"),
    [
        ("/jwks", JWKS, "passed", "passed"),
        ("/jwks", with_key(adcp_use="webhook-signing"), "passed", "passed"),
        ("/jwks", with_key(adcp_use="other"), "passed", "webhook_signing_keys_wrong_purpose"),
        ("/jwks", with_key(adcp_use={}), "passed", "webhook_signing_keys_wrong_purpose"),
        ("/jwks", with_key(status="revoked"), "passed", "webhook_signing_keys_all_revoked"),
        ("/jwks", Http(body={"keys": []}), "passed", UNPUBLISHED),
        ("/jwks", Http(body={}), "jwks_malformed", UNPUBLISHED),
        ("/jwks", Http(500), "jwks_unreachable", UNPUBLISHED),
        ("/brand.json", Http(404), "brand_json_unreachable", UNPUBLISHED),
        ("/brand.json", Http(body=b"<html>"), "brand_json_malformed", UNPUBLISHED),
        ("/brand.json", Http(body={"agents": [7, {}]}), "agents_jwks_uri_missing", UNPUBLISHED),
    ],
)
def test_each_link_of_the_chain(path, reply, fetch, purpose):
    with Seller() as seller:
        seller.routes[path] = reply
        assert verdicts(seller) == (fetch, purpose)


def test_another_agents_keys_are_not_ours():
    with Seller() as seller:
        seller.routes["/brand.json"].body["agents"][0]["url"] = f"{seller.origin}/other/mcp"
        assert verdicts(seller)[0] == "agents_jwks_uri_missing"


def test_a_moved_portfolio_and_the_default_jwks_are_followed():
    with Seller() as seller:
        seller.routes = {
            "/brand.json": Http(body={"authoritative_location": f"{seller.origin}/house"}),
            "/house": Http(body={"brands": [{"agents": [{"url": seller.url}]}]}),
            "/.well-known/jwks.json": JWKS,
        }
        assert verdicts(seller) == ("passed", "passed")


@pytest.mark.parametrize(
    ("version", "fetch"), [("3.0.0", "passed"), ("3.1.0", "brand_json_unreachable")]
)
def test_only_3_0_looks_for_brand_json_in_the_well_known_place(version, fetch):
    with Seller() as seller:
        del seller.capabilities["identity"]
        seller.routes["/.well-known/brand.json"] = seller.routes["/brand.json"]
        assert verdicts(seller, options={"version": version})[0] == fetch


def test_a_signature_fails_with_the_reason_that_there_are_no_keys():
    with Seller() as seller:
        seller.routes["/brand.json"] = Http(404)
        result = steps_by_id(run(seller, trigger(), SIGNED))["wait"]
    assert verdict(result) == "signature_key_unknown"
    assert "brand.json cannot be fetched: HTTP 404" in result.error


@pytest.mark.parametrize("source", ["file", "url"])
def test_the_operators_keys_verify_but_do_not_pass_for_published(tmp_path, source):
    file = tmp_path / "jwks.json"
    file.write_text(json.dumps(JWKS.body, indent=1), encoding="utf-8-sig", newline="\r\n")
    with Seller() as seller:
        seller.routes = {"/private": JWKS}
        jwks = str(file) if source == "file" else f"{seller.origin}/private"
        found = outcomes(run(seller, FETCH, trigger(), SIGNED, jwks=jwks))
    assert found == {"fetch": "probe_skipped", "buy": "passed", "wait": "passed"}


def test_an_operators_url_with_no_keys_is_a_usage_error():
    with Seller() as seller, pytest.raises(UsageError, match="is not a JWKS: HTTP 404"):
        run(seller, PURPOSE, jwks=f"{seller.origin}/absent")


@pytest.mark.parametrize("path", ["/mcp/", "", "/a2a"])
def test_brand_json_must_spell_the_agents_url_exactly(path):
    with Seller() as seller:
        seller.routes["/brand.json"].body["agents"][0]["url"] = seller.origin + path
        assert verdicts(seller)[0] == "agents_jwks_uri_missing"


@pytest.mark.parametrize(
    ("declared", "version", "fetch", "signature"),
    [
        ("{origin}", "3.1.0", "passed", "passed"),
        ("https://keys.example", "3.1.0", "key_origin_mismatch", "signature_key_unknown"),
        ("https://keys.example", "3.0.0", "passed", "signature_key_purpose_invalid"),
    ],
)
def test_the_keys_must_be_at_the_declared_origin(declared, version, fetch, signature):
    with Seller() as seller:
        origins = {"webhook_signing": declared.format(origin=seller.origin)}
        seller.capabilities["identity"]["key_origins"] = origins
        steps = steps_by_id(run(seller, FETCH, trigger(), SIGNED, options={"version": version}))
    assert (verdict(steps["fetch"]), verdict(steps["wait"])) == (fetch, signature)


@pytest.mark.parametrize(
    ("version", "is_standard", "expected"),
    [
        ("3.1.0", True, "passed"),
        ("3.2.0", False, "passed"),
        ("3.2.0", True, "signature_header_malformed"),
    ],
)
def test_a_signature_in_standard_base64_is_refused_from_3_2(version, is_standard, expected):
    def deliver(url):
        body, headers = signed(url, event())
        if is_standard:
            unpadded = headers["signature"].translate(str.maketrans("-_", "+/"))
            headers["signature"] = unpadded.removesuffix(":") + "==:"
        post(url, body, headers)

    with Seller(deliver) as seller:
        steps = steps_by_id(run(seller, trigger(), SIGNED, options={"version": version}))
    assert verdict(steps["wait"]) == expected
