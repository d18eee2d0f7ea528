"""Rules on how a webhook is sent and authenticated. Steps verify RFC 9421, which needs keys."""

import hashlib
import hmac
import re

from adcp_grade.core.jsonvalue import as_object, as_text, has_repeated_key, strings_in
from adcp_grade.rules.base import Call, Findings, Group, Terms, expect
from adcp_grade.rules.webhooks.registrations import Webhook

rule = Group("webhooks", "building/by-layer/L1/security#webhook-callbacks")
_DELIVERED = Terms(callers=("agent",))
_SIGNATURE, _HMAC, _BEARER = "RFC 9421", "HMAC-SHA256", "Bearer"
_HEADERS = {_SIGNATURE: "signature-input", _HMAC: "x-adcp-signature", _BEARER: "authorization"}
_HMAC_WINDOW_SECONDS = 300
_ALGORITHM = re.compile(r';\s*alg="([^"]*)"')
_STRING = re.compile(rb'"(?:[^"\\]|\\.)*+"?', re.DOTALL)


def _registered(webhook: Webhook) -> tuple[str, str]:
    """The mode that was asked for, and its secret. Empty if that is not known."""
    if webhook.registration is None or not webhook.headers:
        return "", ""
    legacy = as_object(webhook.registration.config.get("authentication"))
    if not legacy:
        return _SIGNATURE, ""
    schemes = strings_in(legacy.get("schemes"))
    if schemes in ([_HMAC], [_BEARER]):
        return schemes[0], as_text(legacy.get("credentials"))
    return "", ""


@rule.on("http", "A webhook is sent as application/json", **_DELIVERED)
def webhook_is_json(call: Call) -> Findings:
    if headers := Webhook.of(call).headers:
        given = headers.get("content-type", "")
        is_json = given.partition(";")[0].strip().lower() == "application/json"
        yield expect(is_json, "", "It has another Content-Type.", "application/json", given)


@rule.on("http", "No object in a webhook has a key twice", **_DELIVERED)
def webhook_has_no_repeated_key(call: Call) -> Findings:
    if body := Webhook.of(call).body:
        yield expect(not has_repeated_key(body), "", "An object in the body has a key twice.")


@rule.on("http", "A webhook is authenticated in the registered mode, and no other", **_DELIVERED)
def webhook_has_one_mode(call: Call) -> Findings:
    webhook = Webhook.of(call)
    mode, secret = _registered(webhook)
    if not mode:
        return
    used = [name for name, header in _HEADERS.items() if header in webhook.headers]
    yield expect(mode in used, "", "It lacks the registered mode.", mode, used, case="missing")
    # A proxy may add Authorization, and a token is no signature.
    others = [name for name in used if name not in (mode, _BEARER)]
    yield expect(
        not others, "", "It is signed in a mode that was not asked for.", mode, used, case="other"
    )
    if mode == _BEARER and mode in used:
        scheme, _, token = webhook.headers["authorization"].partition(" ")
        is_right = scheme.lower() == "bearer" and token.strip() == secret
        yield expect(is_right, "", "Its bearer token is not the registered one.", case="token")


@rule.on("http", "A legacy HMAC covers the timestamp and the compact body", **_DELIVERED)
def webhook_hmac_verifies(call: Call) -> Findings:
    webhook = Webhook.of(call)
    mode, secret = _registered(webhook)
    given = webhook.headers.get(_HEADERS[_HMAC])
    if mode != _HMAC or given is None:
        return
    stamp, now = webhook.headers.get("x-adcp-timestamp", ""), call.exchange.started_at
    is_now = re.fullmatch("[0-9]{1,12}", stamp) and abs(int(stamp) - now) <= _HMAC_WINDOW_SECONDS
    message = "X-ADCP-Timestamp is not the present time in Unix seconds."
    yield expect(is_now, "", message, int(now), stamp, case="timestamp")
    mac = hmac.new(secret.encode(), f"{stamp}.".encode() + webhook.body, hashlib.sha256)
    message = "X-ADCP-Signature is not sha256= and the hex HMAC of TIMESTAMP.BODY."
    yield expect(given.lower() == f"sha256={mac.hexdigest()}", "", message, case="signature")
    is_compact = not re.search(rb"\s", _STRING.sub(b"", webhook.body.strip()))
    yield expect(is_compact, "", "The body has white space between its tokens.", case="spacing")


@rule.on("http", "A webhook is signed with a declared algorithm", callers=("agent",), since="3.1")
def webhook_algorithm_is_declared(call: Call) -> Findings:
    declared = strings_in(call.subject.profile.capability("webhook_signing.algorithms"))
    used = _ALGORITHM.search(Webhook.of(call).headers.get("signature-input", ""))
    if declared and used:
        message = "The algorithm is not in webhook_signing.algorithms."
        yield expect(used[1] in declared, "", message, declared, used[1])
