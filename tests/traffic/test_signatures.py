"""`grade traffic --jwks`: recorded signatures are verified by the recording's clock."""

import json

import pytest

from adcp_grade.signing.keys import SigningKey
from adcp_grade.signing.message import Message
from adcp_grade.signing.profiles import REQUEST, WEBHOOK
from adcp_grade.signing.sign import conforming_input, sign
from tests.traffic.recordings import START, URL, call, entry, har, outcomes, rule_steps

KEY = SigningKey.generate("key-1")
HOOK = {"task_id": "t1", "task_type": "create_media_buy", "status": "completed"}
HOOK |= {"idempotency_key": "8f14e45f-ceea-467a-9575-0d1c8f0e4a11", "operation_id": "o1"}


def signed(recorded, profile, *, url=None, at=START, layout=None):
    """Signs a HAR entry in place, as if for another URL, time or layout of its body."""
    request = recorded["request"]
    text = request["postData"]["text"]
    body = json.dumps(json.loads(text), **layout) if layout else text
    message = Message(
        "POST", url or request["url"], {"content-type": "application/json"}, body.encode()
    )
    covered = conforming_input(KEY, profile, cover_digest=True)
    covered.params.update(created=at, expires=at + 300)
    headers = sign(message, KEY, profile, covered).headers
    del headers["content-type"]
    request["headers"] += [{"name": name, "value": value} for name, value in headers.items()]
    return recorded


def a_request(**mistake):
    request = {"buying_mode": "wholesale", "adcp_version": "3.1"}
    return signed(call("get_products", request, {"products": []}), REQUEST, **mistake)


def a_webhook(**mistake):
    return signed(entry(HOOK, "", url="https://buyer.example/hooks/1"), WEBHOOK, **mistake)


@pytest.fixture
def verified(command, tmp_path):
    def verified(rule, *entries):
        (tmp_path / "keys.json").write_text(json.dumps({"keys": [KEY.public_jwk]}))
        (tmp_path / "seen.har").write_text(har(*entries))
        options = ("--jwks", tmp_path / "keys.json", "--suite", "builtin", "--json")
        result = json.loads(command("grade", "traffic", tmp_path / "seen.har", *options).out)
        step = next(each for each in rule_steps(result) if each["step_id"] == rule)
        return outcomes(result)[rule], json.dumps(step["validations"])

    return verified


def test_right_signatures_pass_however_old_the_recording(verified):
    for rule in ("buyer_signature_verifies", "webhook_signature_verifies"):
        assert verified(rule, a_request(), a_webhook())[0] == "passed"


def test_unsigned_traffic_is_untested(verified):
    unsigned = call("get_products", {"adcp_version": "3.1"}, {"products": []})
    assert verified("buyer_signature_verifies", unsigned)[0] == "untested"


@pytest.mark.parametrize(
    ("mistake", "says"),
    [
        ({"url": f"{URL}/"}, "step 10 fails with request_signature_invalid"),
        ({"url": f"{URL}/"}, f"signed for {URL}/,"),
        ({"layout": {"separators": (",", ":")}}, "serialised again"),
        ({"at": START - 3600}, "step 5"),
    ],
)
def test_a_requests_mistake_is_named_with_the_base(verified, mistake, says):
    outcome, said = verified("buyer_signature_verifies", a_request(**mistake))
    assert outcome == "failed" and says in said and "@target-uri" in said


def test_a_webhooks_mistake_is_named(verified):
    webhook = a_webhook(url="http://buyer.example/hooks/1")
    outcome, said = verified("webhook_signature_verifies", a_request(), webhook)
    assert outcome == "failed" and "webhook_signature_invalid" in said and "rewritten" in said
