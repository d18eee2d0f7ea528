"""What a verifier's answers to a vector come to."""

import re

from adcp_grade.client.signed_calls import signature_error
from adcp_grade.core import paths
from adcp_grade.core.exchange import Exchange
from adcp_grade.core.jsonvalue import Json, show, whole
from adcp_grade.results.records import ValidationResult
from adcp_grade.results.skips import SkipStep
from adcp_grade.storyboard.checks import failed, passed
from adcp_grade.storyboard.steps.base import StepOutcome
from adcp_grade.storyboard.steps.call import unanswered
from adcp_grade.storyboard.steps.signing.probe import Probe, SignedRequest
from adcp_grade.storyboard.steps.state import Turn

REPLAY_PAIRS = 10
DEFAULT_CAP = 100
# A verifier keeps a nonce until a minute after it expires. Short ones free the key for a rerun.
FLOOD_LIFETIME_SECONDS = 60

_CAP_IN_KIT = "stateful_vector_contract.rate_abuse.grading_target_per_keyid_cap_requests"
_REFUSAL_IN_BODY = re.compile(r"request_signature_[a-z_]+|\bAUTH_(?:REQUIRED|MISSING|INVALID)\b")
_CHECK = "request_signature"
_ACCEPTS = "The verifier accepts a correct signature"
_AT_CAP = (
    "The key may still be at its cap from an earlier run. Wait two minutes, or restart the agent."
)
_REMEDIES = {
    "request_signature_key_unknown": "On a test endpoint only, trust the public keys in the "
    "suite's test-vectors/request-signing/keys.json.",
    "request_signature_invalid": "Compare the verifier's signature base with the one shown. "
    "Behind a proxy, build it from the URL that the caller used.",
    "request_signature_rate_abuse": _AT_CAP,
}


async def grade_vector(turn: Turn) -> StepOutcome:
    probe = Probe(turn)
    if probe.vector.expected_outcome.success:
        return await _positive(probe)
    if probe.vector.requires_contract == "replay_window":
        return await _replay(probe)
    if probe.vector.requires_contract == "rate_abuse":
        return await _flood(probe)
    return await _negative(probe)


async def _positive(probe: Probe) -> StepOutcome:
    request = await probe.request()
    reply = await probe.send(request)
    if not is_accepted(reply):
        return outcome_of(reply, request, not_accepted(reply))
    # Acceptance means something only from an agent that can tell a bad signature.
    description = "It refuses the same request with a forged signature"
    forgery = await probe.request(forged=True)
    control = await probe.send(forgery)
    if control.fault or is_accepted(control):
        message = "It accepts a forged signature too, so accepting this one earns nothing."
        return outcome_of(control, forgery, miss(description, message, 401, control.status))
    return StepOutcome(reply, findings=[held(_ACCEPTS), held(description)])


async def _negative(probe: Probe) -> StepOutcome:
    request = await probe.request()
    reply = await probe.send(request)
    finding = _check_refusal(probe, reply)
    methods = probe.vector.verifier_capability.protocol_methods_required_for
    if methods and probe.policy.declared is None and finding.missed:
        detail = f"The agent does not declare that {methods[0]} needs a signature."
        raise SkipStep("capability_profile_mismatch", detail)
    return outcome_of(reply, request, finding)


async def _replay(probe: Probe) -> StepOutcome:
    """Several pairs on new connections, since a balancer may send any one pair to one replica."""
    accepted = []
    pairs = min(REPLAY_PAIRS, max(2, _cap(probe.turn) // 5))  # each uses up one of the key's nonces
    for _ in range(pairs):
        request = await probe.request()
        first = await probe.send(request, fresh_connection=True)
        if not is_accepted(first):
            return outcome_of(first, request, not_accepted(first))
        again = await probe.send(request, fresh_connection=True)
        finding = _check_refusal(probe, again)
        if is_accepted(again):
            accepted.append((again, request, finding))
        elif finding.missed:
            return outcome_of(again, request, finding)
    if accepted:
        again, request, finding = accepted[0]
        finding.error = f"It accepted {len(accepted)} of {pairs} replayed requests."
        finding.remediation = (
            "Remember each (keyid, nonce) until its signature expires. If there are several "
            "replicas, they must share that replay state."
        )
    return outcome_of(again, request, finding)


async def _flood(probe: Probe) -> StepOutcome:
    cap = _cap(probe.turn)
    # Earlier vectors used some of the key's nonces, so the refusal may come sooner.
    for accepted in range(cap + 1):
        request = await probe.request(lifetime=FLOOD_LIFETIME_SECONDS)
        reply = await probe.send(request)
        if not is_accepted(reply):
            finding = _check_refusal(probe, reply)
            if finding.passed and not accepted:  # a verifier that refuses all would do the same
                raise SkipStep("probe_skipped", f"The first request was refused. {_AT_CAP}")
            return outcome_of(reply, request, finding)
    finding = _check_refusal(probe, reply)
    finding.error = f"It accepted {cap + 1} fresh nonces from one key."
    finding.remediation = f"Cap the test key at {cap} nonces, or give its cap in --rate-abuse-cap."
    return outcome_of(reply, request, finding)


def _cap(turn: Turn) -> int:
    in_kit = whole(paths.resolve(turn.run.planned.kit.values, _CAP_IN_KIT))
    from_kit = in_kit if type(in_kit) is int and in_kit > 0 else DEFAULT_CAP
    return turn.env.options.signing.rate_abuse_cap or from_kit


def is_accepted(reply: Exchange) -> bool:
    """A vector's body is no valid task, so an error about that still follows acceptance."""
    is_2xx = not reply.fault and 200 <= (reply.status or 0) < 300
    return is_2xx and not _REFUSAL_IN_BODY.search(show(reply.envelope))


def describe_answer(reply: Exchange) -> str:
    if code := signature_error(reply):
        return f'HTTP {reply.status} with Signature error="{code}"'
    if in_body := _REFUSAL_IN_BODY.search(show(reply.envelope)):
        return f"HTTP {reply.status} with {in_body[0]} in the body, and no Signature challenge"
    return f"HTTP {reply.status} with no Signature challenge"


def not_accepted(reply: Exchange) -> ValidationResult:
    message = f"A correctly signed request got {describe_answer(reply)}."
    return miss(_ACCEPTS, message, "2xx", signature_error(reply) or reply.status)


def _check_refusal(probe: Probe, reply: Exchange) -> ValidationResult:
    code, actual = probe.vector.expected_outcome.error_code, signature_error(reply)
    description = f"The verifier answers 401 with {code}"
    if reply.status == 401 and actual == code:
        return held(description)
    finding = miss(
        description, f"It answered {describe_answer(reply)}.", code, actual or reply.status
    )
    finding.error_code = code
    if not actual or actual == code:
        finding.remediation = f'Answer 401 with WWW-Authenticate: Signature error="{code}".'
    return finding


def held(description: str) -> ValidationResult:
    return passed(check=_CHECK, description=description)


def miss(description: str, message: str, expected: Json, actual: Json) -> ValidationResult:
    details = {"check": _CHECK, "description": description, "remediation": _REMEDIES.get(actual)}
    return failed(message, expected=expected, actual=actual, **details)


def outcome_of(reply: Exchange, request: SignedRequest, finding: ValidationResult) -> StepOutcome:
    if reply.fault:
        return unanswered(reply)
    if finding.missed and request.base:
        finding.error = f"{finding.error} The signature base was:\n{request.base}"
    return StepOutcome(reply, findings=[finding])
