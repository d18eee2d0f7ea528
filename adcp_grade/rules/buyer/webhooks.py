"""Rules on the webhooks that a buyer registers, and on how its receiver answers them."""

import msgspec
from msgspec import Struct

from adcp_grade.core.jsonvalue import as_object, as_text, has_repeated_key, strings_in
from adcp_grade.core.recent import Recent
from adcp_grade.rules.base import Call, Findings, Group, Terms, expect
from adcp_grade.rules.buyer.signatures import nonce_in
from adcp_grade.rules.values import digest
from adcp_grade.rules.webhooks.registrations import Webhook

_WEBHOOKS = "building/by-layer/L3/webhooks"
rule = Group("buyer_webhooks", "building/by-layer/L1/security#webhook-callbacks", side="buyer")
_DELIVERED = Terms(callers=("agent",))
_CONFIGS = ("push_notification_config", "reporting_webhook")
_NOT_ABOUT_THE_EVENT = (401, 408, 429)  # its signature, or the receiver's load


class Accepted(Struct):
    events: Recent[bytes, None] = msgspec.field(default_factory=Recent)
    nonces: Recent[str, None] = msgspec.field(default_factory=Recent)


@rule.on("request", "No webhook is registered with a seller that would not sign it", since="3.1")
def buyer_registers_with_signing_seller(call: Call) -> Findings:
    profile = call.subject.profile
    emits = "webhook" in strings_in(profile.capability("media_buy.reporting_delivery_methods"))
    for name in _CONFIGS:
        if emits and call.request.get(name):
            signs = profile.capability("webhook_signing.supported") is True
            yield expect(signs, name, "The seller emits webhooks, and declares no webhook_signing.")


@rule.on(
    "request", "A legacy HMAC is asked for only where it is offered", since="3.1", advisory=True
)
def buyer_asks_for_offered_hmac(call: Call) -> Findings:
    offered = call.subject.profile.capability("webhook_signing.legacy_hmac_fallback")
    config = as_object(call.request.get(_CONFIGS[0]))
    schemes = strings_in(as_object(config.get("authentication")).get("schemes"))
    if "HMAC-SHA256" in schemes and isinstance(offered, bool):
        message = "The seller declares webhook_signing.legacy_hmac_fallback: false."
        yield expect(offered, f"{_CONFIGS[0]}.authentication.schemes", message)


def _is_accepted(call: Call) -> bool:
    return 200 <= (call.exchange.status or 0) < 300


def _refusal(call: Call, flaw: str) -> Findings:
    if status := call.exchange.status:
        message = f"The receiver accepted a webhook {flaw}."
        yield expect(not _is_accepted(call), "", message, "a refusal", status)


@rule.on("http", "A receiver refuses a webhook that is not JSON, or repeats a key", **_DELIVERED)
def receiver_refuses_malformed(call: Call) -> Findings:
    webhook = Webhook.of(call)
    kind = webhook.headers.get("content-type", "").partition(";")[0].strip().lower()
    if kind != "application/json":
        yield from _refusal(call, "that is not application/json")
    elif has_repeated_key(webhook.body):
        yield from _refusal(call, "in which an object has a key twice")


@rule.on("http", "A receiver refuses a nonce that it has seen", **_DELIVERED)
def receiver_refuses_replay(call: Call) -> Findings:
    if nonce_in(Webhook.of(call).headers) in call.state(Accepted).nonces:
        yield from _refusal(call, "whose nonce it had accepted before")


@rule.on("http", "A receiver refuses a webhook that is not as it was registered", **_DELIVERED)
def receiver_refuses_other_mode(call: Call) -> Findings:
    webhook = Webhook.of(call)
    registration = webhook.registration
    # By its task, since a request that is not on record may have given the URL again.
    if not registration or registration.task_id != as_text(webhook.payload.get("task_id")):
        return
    is_legacy = bool(registration.config.get("authentication"))
    if is_legacy == ("signature-input" in webhook.headers):
        yield from _refusal(call, "that is not authenticated in the registered mode")
    elif registration.config.get("token") not in (None, webhook.payload.get("token")):
        yield from _refusal(call, "without the registered token")


@rule.on(
    "http",
    "A receiver answers a duplicate with 2xx",
    page=f"{_WEBHOOKS}#dedup-by-idempotency_key",
    callers=("agent",),
)
def receiver_accepts_duplicates(call: Call) -> Findings:
    status = call.exchange.status or 0
    is_duplicate = digest([call.exchange.url, call.request]) in call.state(Accepted).events
    if is_duplicate and 200 <= status < 500 and status not in _NOT_ABOUT_THE_EVENT:
        yield expect(_is_accepted(call), "", "The duplicate was refused.", "2xx", status)


@rule.after("http", callers=("agent",))
def note_accepted(call: Call) -> None:
    if _is_accepted(call):
        accepted, headers = call.state(Accepted), Webhook.of(call).headers
        accepted.events[digest([call.exchange.url, call.request])] = None
        if "signature-input" in headers and (nonce := nonce_in(headers)):
            accepted.nonces[nonce] = None
