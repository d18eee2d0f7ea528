"""Steps that put one variant of a signed request to a verifier. A step's id names its variant."""

import re

import orjson
from msgspec.structs import replace

from adcp_grade.client.signed_calls import read_signing_key, signature_error
from adcp_grade.core import paths
from adcp_grade.core.errors import UsageError, did_you_mean
from adcp_grade.core.exchange import Exchange
from adcp_grade.core.jsonvalue import JsonObject, as_object, show, strings_in
from adcp_grade.results.records import ValidationResult
from adcp_grade.results.skips import SkipStep
from adcp_grade.signing.keys import SigningKey
from adcp_grade.signing.profiles import SignatureError
from adcp_grade.signing.resign import published_key
from adcp_grade.signing.sign import conforming_input
from adcp_grade.signing.variants import (
    ACCEPTED,
    ANY_CODE,
    ANY_REFUSAL,
    MARKER,
    VARIANTS,
    Variant,
    forged,
    sign_variant,
)
from adcp_grade.signing.vectors import FOLDER, Outcome, RecordedRequest, Vector, read_test_keys
from adcp_grade.storyboard.plan.signing_fit import Policy
from adcp_grade.storyboard.steps.base import StepOutcome
from adcp_grade.storyboard.steps.signing.probe import Carrier, SignedRequest
from adcp_grade.storyboard.steps.signing.verdicts import (
    describe_answer,
    held,
    is_accepted,
    miss,
    not_accepted,
    outcome_of,
)
from adcp_grade.storyboard.steps.state import Turn

# Not the key that the official flood leaves at its cap.
_TEST_KEY = "test-es256-2026"
_UNUSABLE_KEY = ("request_signature_key_unknown", "request_signature_rate_abuse")
_BODY_MALFORMED = "request_body_malformed"
_UNREAD_REQUEST = (-32700, -32600, -32603)  # JSON-RPC's codes from before any task is run
_CORRECT = VARIANTS["correct"]
# Up to the next scheme, which is a word with no `=` after it.
_SIGNATURE_CHALLENGE = re.compile(
    r'\bsignature\s+((?:[\w-]+\s*=\s*(?:"[^"]*"|[^\s,]*)[\s,]*)+)', re.I
)


class _Sender(Carrier):
    """Its request lacks every required argument, so an agent that lets it in has nothing to do."""

    def __init__(self, turn: Turn, *, in_shadow_mode: bool = False) -> None:
        self._policy = Policy.of(turn.agent.profile, turn.env.facts)
        operation = _operation(self._policy, in_shadow_mode)
        super().__init__(turn, _call_of(operation, {"ext": {MARKER: True}}), operation)
        self._key = _trusted_key(turn)

    async def request(self, variant: Variant) -> SignedRequest:
        message, policy = await self.unsigned(), self._policy
        message = replace(message, headers={"content-type": "application/json"} | message.headers)
        usual = conforming_input(
            self._key, policy.profile, cover_digest=policy.digest != "forbidden"
        )
        try:
            body, (headers, base) = sign_variant(variant, message, self._key, policy.profile, usual)
        except SignatureError as error:
            raise SkipStep("probe_skipped", f"It cannot be signed: {error}.") from None
        if variant.with_token:
            headers |= await _credential_for(self, message.url)
        return SignedRequest(replace(message, headers=headers, body=body), base)


def _call_of(operation: str, arguments: JsonObject) -> Vector:
    url, body = f"https://seller.example/adcp/{operation}", orjson.dumps(arguments).decode()
    request = RecordedRequest("POST", url, {}, body)
    return Vector(name=operation, reference_now=0, request=request, expected_outcome=Outcome(True))


async def _credential_for(carrier: Carrier, url: str) -> dict[str, str]:
    credential = await carrier.own_credential(url)
    if not credential:
        raise SkipStep("not_applicable", "It needs a credential in --auth.")
    return credential


def _operation(policy: Policy, in_shadow_mode: bool) -> str:
    declared = as_object(policy.declared)
    required = strings_in(declared.get("required_for"))
    shadowed = [name for name in strings_in(declared.get("warn_for")) if name not in required]
    verified = [name for name in strings_in(declared.get("supported_for")) if name not in shadowed]
    candidates = shadowed if in_shadow_mode else [*required, *verified]
    for name in candidates:
        if name in policy.tools:
            return name
    lists = "warn_for" if in_shadow_mode else "required_for or supported_for"
    raise SkipStep("capability_unsupported", f"The agent lists none of its tools in {lists}.")


def _trusted_key(turn: Turn) -> SigningKey:
    env = turn.env
    if env.options.signing_key:
        return read_signing_key(env.options.signing_key, env.redactor)
    test_keys = env.suite.compliance_dir / FOLDER / "keys.json" if env.suite else None
    if test_keys is None or not test_keys.is_file():
        raise SkipStep("signature_required", "There is no suite with test keys to sign with.")
    return published_key(read_test_keys(test_keys), (_TEST_KEY,))


async def grade_variant(turn: Turn) -> StepOutcome:
    name = turn.step.id
    if name in _SEQUENCES:
        return await _SEQUENCES[name](turn)
    if name not in VARIANTS:
        hint = did_you_mean(name, [*VARIANTS, *_SEQUENCES])
        raise UsageError(f"{turn.test_id}: no variant of a signed request has this name.{hint}")
    sender = _Sender(turn)
    request = await sender.request(VARIANTS[name])
    reply = await sender.send(request)
    return outcome_of(reply, request, _judged(reply, VARIANTS[name].owed))


def _judged(reply: Exchange, owed: str) -> ValidationResult:
    code = signature_error(reply)
    if code in _UNUSABLE_KEY and owed == ACCEPTED:
        raise SkipStep("signature_refused", f"The agent answers the grader's key with {code}.")
    if owed == ACCEPTED:
        return held("The request is accepted") if is_accepted(reply) else not_accepted(reply)
    description = f"The request is {owed}"
    if owed == ANY_REFUSAL:
        is_unread = paths.resolve(reply.envelope, "error.code") in _UNREAD_REQUEST
        holds = is_unread or not is_accepted(reply) or _BODY_MALFORMED in show(reply.envelope)
    elif owed == ANY_CODE:
        holds = reply.status == 401 and code is not None
    else:
        description = f"The verifier answers 401 with {owed}"
        holds = reply.status == 401 and code == owed
    if holds:
        return held(description)
    return miss(description, f"It answered {describe_answer(reply)}.", owed, code or reply.status)


async def _send_forgery(sender: _Sender) -> tuple[SignedRequest, Exchange]:
    """The genuine request, which has not been sent, and the refusal of its forgery."""
    genuine = await sender.request(_CORRECT)
    message = replace(genuine.message, headers=forged(genuine.message.headers))
    reply = await sender.send(genuine._replace(message=message))
    if signature_error(reply) is None:
        raise SkipStep("probe_skipped", "The agent answered a forgery with no Signature challenge.")
    return genuine, reply


async def _nonce_after_forgery(turn: Turn) -> StepOutcome:
    sender = _Sender(turn)
    genuine, _ = await _send_forgery(sender)
    reply = await sender.send(genuine)
    return outcome_of(reply, genuine, _judged(reply, ACCEPTED))


async def _bare_challenge(turn: Turn) -> StepOutcome:
    _, reply = await _send_forgery(_Sender(turn))
    header, description = reply.headers["www-authenticate"], "The refusal has only its error code"
    if "@signature-params" in show(reply.envelope):
        finding = miss(description, "The refusal shows the verifier's signature base.", None, None)
        return StepOutcome(reply, findings=[finding])
    challenge = _SIGNATURE_CHALLENGE.search(header)
    parameters = re.sub(r'"[^"]*"', "", challenge[1]) if challenge else ""
    if parameters.count("=") <= 1:
        return StepOutcome(reply, findings=[held(description)])
    expected = f'Signature error="{signature_error(reply)}"'
    finding = miss(description, "The challenge has further parameters.", expected, header)
    return StepOutcome(reply, findings=[finding])


async def _forged_in_shadow_mode(turn: Turn) -> StepOutcome:
    sender = _Sender(turn, in_shadow_mode=True)
    request = await sender.request(Variant(ACCEPTED, spoil=forged, with_token=True))
    reply, description = await sender.send(request), "A failed signature is only recorded"
    if is_accepted(reply):
        return StepOutcome(reply, findings=[held(description)])
    message = f"It answered {describe_answer(reply)}, though the operation is in warn_for."
    return outcome_of(reply, request, miss(description, message, "2xx", reply.status))


async def _unsigned_subscriber_secret(turn: Turn) -> StepOutcome:
    """It is a dry run, of a paused subscriber."""
    subscriber = {
        "subscriber_id": "unsigned",
        "url": "https://example.com/webhooks",
        "event_types": ["creative.status_changed"],
        "active": False,
        "authentication": {"schemes": ["HMAC-SHA256"], "credentials": turn.run.ids.uuid()},
    }
    account = {"brand": {"domain": "acmeoutdoor.example"}, "operator": "pinnacle-agency.example"}
    entry = account | {"billing": "operator", "notification_configs": [subscriber]}
    arguments = {"idempotency_key": turn.run.ids.uuid(), "dry_run": True, "accounts": [entry]}
    carrier = Carrier(turn, _call_of("sync_accounts", arguments), "sync_accounts")
    message = await carrier.unsigned()
    headers = message.headers | await _credential_for(carrier, message.url)
    request = SignedRequest(replace(message, headers=headers), "")
    reply = await carrier.send(request)
    return outcome_of(reply, request, _judged(reply, "request_signature_required"))


_SEQUENCES = {
    "unsigned_subscriber_secret": _unsigned_subscriber_secret,
    "nonce_after_forgery": _nonce_after_forgery,
    "bare_challenge": _bare_challenge,
    "forged_in_shadow_mode": _forged_in_shadow_mode,
}
