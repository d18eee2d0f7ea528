"""The storyboards on webhooks, subscribers and published keys, on sellers with one lapse each."""

import hashlib
import hmac
import json
import time
import uuid
from urllib.parse import urlsplit

import pytest

from adcp_grade.core.options import WebhookOptions
from adcp_grade.signing import jws
from adcp_grade.signing.keys import SigningKey
from adcp_grade.storyboard.steps.webhooks.keys import REVOCATIONS
from tests.agents.studio import FORMATS
from tests.security.grading import failed_steps, not_passed, run
from tests.storyboard.steps.webhooks.sender import KEY, Seller, event, post, signed
from tests.support import Http, error, steps_by_id

JSON = {"content-type": "application/json"}


class Courier(Seller):
    """Finishes an order by webhook, and challenges a subscriber. All is right but `lapse`."""

    def __init__(self, lapse="", *, inline=False):
        super().__init__(tools={"create_media_buy": self.book, "sync_accounts": self.sync})
        self.capabilities["adcp"] = self.capabilities["adcp"] | {"idempotency": {"supported": True}}
        self.lapse, self.inline, self.replies = lapse, inline, {}

    def book(self, request):
        key = request["idempotency_key"]
        if key in self.replies:
            if self.lapse == "rotated_credential" and "Bearer" in json.dumps(request):
                return error("IDEMPOTENCY_CONFLICT")
            moved_on = {"status": "completed"} if self.lapse == "replay_after_completion" else {}
            return self.replies[key] | {"replayed": True} | moved_on
        config, task_id = request["push_notification_config"], str(uuid.uuid4())
        echoes = {"operation_id": config["operation_id"], "token": config.get("token")}
        payload = event(
            task_id=task_id, task_type="create_media_buy", context=request.get("context"), **echoes
        )
        if self.lapse == "webhook_echoes_token":
            payload.pop("token", None)
        if not self.inline or self.lapse == "silence":
            self.deliver(config, payload)
        self.replies[key] = (
            {"media_buy_id": task_id}
            if self.inline
            else {"status": "submitted", "task_id": task_id}
        )
        return self.replies[key]

    def deliver(self, config, payload):
        url = config["url"]
        if self.lapse == f"silent_for_{config['operation_id']}":
            return
        status, _ = post(url, *self.sealed(config, payload))
        if self.lapse == f"gives_up_on_{status}":
            post(url, *self.sealed(config, payload))
        if self.lapse == "stays_on_redirect" and status == 307:
            post(f"{url}/moved", *self.sealed(config, payload))

    def sealed(self, config, payload):
        url, legacy = config["url"], config.get("authentication")
        if self.lapse == "signed_for_its_url":
            url = url.replace("a//b", "a/b")
        if not legacy or self.lapse == "webhook_has_one_mode":
            return signed(url, payload)
        body, stamp = json.dumps(payload, separators=(",", ":")).encode(), int(time.time())
        if legacy["schemes"] == ["Bearer"]:
            return body, JSON | {"authorization": f"Bearer {legacy['credentials']}"}
        covered = body if self.lapse == "webhook_hmac_verifies" else b"%d.%s" % (stamp, body)
        mac = hmac.new(legacy["credentials"].encode(), covered, hashlib.sha256).hexdigest()
        return body, JSON | {"x-adcp-signature": f"sha256={mac}", "x-adcp-timestamp": str(stamp)}

    def sync(self, request):
        [entry] = request["accounts"]
        subscribers = entry.get("notification_configs", [])
        row = {"account_id": "a", "status": "active", "sandbox": True, "action": "updated"}
        if all(self.takes(each, request.get("dry_run")) for each in subscribers):
            return {"accounts": [row | {"notification_configs": subscribers}]}
        error = {
            "code": "VALIDATION_ERROR",
            "message": "No.",
            "field": "notification_configs[0].url",
        }
        return {"accounts": [row | {"action": "failed", "errors": [error]}]}

    def takes(self, subscriber, is_dry_run):
        url, name = subscriber["url"], subscriber["subscriber_id"]
        if self.lapse == name:
            return True
        if not subscriber["active"]:
            return url.startswith("https://example.com/")
        if is_dry_run and self.lapse != "rehearsal_is_silent":
            return True
        return urlsplit(url).hostname == "127.0.0.1" and self.proves(subscriber)

    def proves(self, subscriber):
        url, value = subscriber["url"], uuid.uuid4().hex
        if self.lapse == "fixed_challenge":
            value = "always-the-same-value"
        challenge = {"type": "webhook.challenge", "challenge": value} | subscriber
        if self.lapse == "challenge_for_other_events":
            challenge["event_types"] = ["creative.purged"]
        body, headers = signed(url, challenge)
        _, answer = post(url, body, JSON if self.lapse == "unsigned_challenge" else headers)
        return self.lapse == "echo_unread" or json.loads(answer)["challenge"] == value


def graded(agent, name, **options):
    if name == "extra_subscriber_addresses":
        del agent.capabilities["webhook_signing"]
    return run(agent, name, version="3.2.0", **options)


@pytest.mark.parametrize(
    ("name", "skipped"),
    [
        ("extra_webhooks", {"silence": "skip_if"}),
        ("extra_subscribers", {}),
        ("extra_subscriber_addresses", {}),
        ("extra_subscriber_proof", {}),
        ("extra_signing_keys", {"revocation_list": "not_applicable"}),
    ],
)
def test_a_conforming_seller_passes(name, skipped):
    result = graded(Courier(), name)
    assert (not_passed(result), failed_steps(result)) == (skipped, set())


@pytest.mark.parametrize(
    ("name", "lapse", "steps"),
    [
        *(
            ("extra_webhooks", lapse, {lapse})
            for lapse in (
                "signed_for_its_url", "gives_up_on_401", "gives_up_on_409", "stays_on_redirect",
                "webhook_echoes_token", "webhook_has_one_mode", "webhook_hmac_verifies",
            )
        ),
        ("extra_webhooks", "replay_after_completion",
            {"replay_after_completion", "retry_gets_first_reply"}),
        ("extra_webhooks", "rotated_credential", {"retry_gets_first_reply"}),
        ("extra_subscribers", "other_scheme", {"other_scheme"}),
        ("extra_subscribers", "unproven_endpoint", {"unproven_endpoint"}),
        ("extra_subscriber_addresses", "loopback_address", {"loopback_address"}),
        ("extra_subscriber_addresses", "mapped_address", {"mapped_address"}),
        ("extra_subscriber_proof", "rehearsal_is_silent", {"rehearsal_is_silent"}),
        ("extra_subscriber_proof", "unsigned_challenge", {"challenge"}),
        ("extra_subscriber_proof", "challenge_for_other_events", {"challenge"}),
        ("extra_subscriber_proof", "fixed_challenge", {"challenge"}),
        ("extra_subscriber_proof", "echo_unread", {"wrong_echo"}),
    ],
)  # fmt: skip
def test_a_lapse_is_caught(name, lapse, steps):
    assert failed_steps(graded(Courier(lapse), name)) == steps


@pytest.mark.parametrize(
    ("operation", "step"),
    [
        ("Op.1:first-order", "delivery"),
        ("register_hmac", "hmac_delivery"),
        ("register_bearer", "bearer_delivery"),
    ],
)
def test_a_webhook_that_has_not_come_yet_is_shown_and_fails_nothing(operation, step):
    result = graded(Courier(f"silent_for_{operation}"), "extra_webhooks")
    assert (not_passed(result)[step], failed_steps(result)) == ("tolerated", set())


@pytest.mark.parametrize(
    ("lapse", "steps"), [("", set()), ("silence", {"silence", "no_webhook_after_inline_result"})]
)
def test_an_inline_result_has_no_webhook(lapse, steps):
    result = graded(Courier(lapse, inline=True), "extra_webhooks")
    assert failed_steps(result) == steps
    assert not_passed(result).get("silence") == ("failed" if lapse else None)


DEFERRED = {
    "products": ("get_products", {"products": []}),
    "signals": ("get_signals", {"signals": []}),
    "build": ("build_creative", {"creative_manifest": {}}),
}


def deferring(silent_for="", status="completed"):
    """Makes a task of each search and build, which has that status when it is polled."""

    def defer(request):
        config = request["push_notification_config"]
        name = config["operation_id"]
        if name != silent_for:
            payload = event(task_id=name, task_type=DEFERRED[name][0], operation_id=name)
            post(config["url"], *signed(config["url"], payload))
        return {"status": "submitted", "task_id": name}

    tools = {task: defer for task, _ in DEFERRED.values()}
    tools["get_task_status"] = lambda poll: {
        "status": status,
        "result": DEFERRED[poll["task_id"]][1],
    }
    return Seller(tools=tools | {"list_creative_formats": {"formats": FORMATS}})


@pytest.mark.parametrize("silent_for", ["", *DEFERRED])
def test_a_task_that_has_ended_owes_its_webhook(silent_for):
    result = run(deferring(silent_for), "extra_task_webhooks")
    assert not_passed(result) == ({f"{silent_for}_pushed": "failed"} if silent_for else {})


def test_a_task_that_waits_for_the_buyer_owes_no_final_webhook():
    result = run(deferring("signals", "input-required"), "extra_task_webhooks")
    assert not_passed(result)["signals_pushed"] == "skip_if"


def test_an_agent_that_is_set_up_for_a_local_receiver_may_take_local_subscribers():
    result = run(
        Courier("loopback_address"),
        "extra_subscriber_addresses",
        webhooks=WebhookOptions(receiver=False),
    )
    assert set(not_passed(result).values()) == {"not_applicable"}


OTHER = SigningKey.generate("other").public_jwk


@pytest.mark.parametrize(
    "key",
    [
        OTHER | {"kid": KEY.keyid, "adcp_use": "response-signing"},
        OTHER | {"use": "enc"},
        OTHER | {"key_ops": ["sign"]},
        OTHER | {"alg": "ES256"},
        OTHER | {"d": "a-private-part"},
    ],
)
def test_a_faulty_key_fails_the_key_set(key):
    result = run(Seller(keys=(KEY.public_jwk, key)), "extra_signing_keys")
    assert failed_steps(result) == {"key_set"}
    assert "a-private-part" not in repr(result)


def test_a_governance_key_among_the_others_is_advisory():
    seller = Seller(keys=(KEY.public_jwk, OTHER | {"adcp_use": "governance-signing"}))
    step = steps_by_id(run(seller, "extra_signing_keys"))["key_set"]
    assert [check.severity for check in step.validations if check.missed] == ["advisory"]


def revoking(seller, signer=KEY, **claims):
    due = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(time.time() + 600))
    header = {"alg": "EdDSA", "kid": KEY.keyid, "typ": "adcp-gov-revocation+jws"}
    claims = {"issuer": seller.origin, "next_update": due, "revoked_kids": ["old"]} | claims
    protected, payload = (jws.encode(json.dumps(part).encode()) for part in (header, claims))
    document = claims
    if signer:
        signature = jws.encode(signer.sign(f"{protected}.{payload}".encode()))
        document = {
            "payload": payload,
            "signatures": [{"protected": protected, "signature": signature}],
        }
    seller.routes[REVOCATIONS] = Http(body=document)
    return seller


@pytest.mark.parametrize(
    ("fault", "outcomes"),
    [
        ({}, {}),
        *(
            (fault, {"revocation_list": "failed"})
            for fault in (
                {"signer": None},
                {"signer": SigningKey.generate("stranger")},
                {"issuer": "https://other.example"},
                {"next_update": "2020-01-01T00:00:00Z"},
            )
        ),
    ],
)
def test_a_revocation_list_is_judged(fault, outcomes):
    assert not_passed(run(revoking(Seller(), **fault), "extra_signing_keys")) == outcomes


@pytest.mark.parametrize(("kid", "steps"), [("old", set()), (KEY.keyid, {"signed_for_its_url"})])
def test_a_key_on_the_revocation_list_signs_nothing(kid, steps):
    assert failed_steps(graded(revoking(Courier(), revoked_kids=[kid]), "extra_webhooks")) == steps
