"""Checks on a governance agent's verdict, and on a brand agent's signed answer."""

from adcp_grade.core import paths
from adcp_grade.core.exchange import INTERIM_STATUSES
from adcp_grade.core.jsonvalue import JsonObject, as_object, as_text
from adcp_grade.results.records import ValidationResult
from adcp_grade.rules.brand.hashes import anonymous_hashes
from adcp_grade.spec.governance import verdict_of
from adcp_grade.storyboard.checks.base import CHECKS, Evidence, failed, not_graded, passed
from adcp_grade.storyboard.checks.outcome import describe_refusal
from adcp_grade.suite.model import Validation

_SEVERITIES = "findings[*].severity"


@CHECKS.register("not_approved")
def not_approved(validation: Validation, evidence: Evidence) -> ValidationResult:
    """With `params.needs_answer`, a refusal shows nothing, since no like request was served."""
    exchange, reply = evidence.exchange, as_object(evidence.data)
    if exchange and exchange.refused and validation.params.get("needs_answer"):
        return not_graded(f"The agent gave no verdict: {describe_refusal(exchange)}")
    if verdict_of(reply) != "approved":
        return passed()
    if _only_observes(reply):
        return not_graded("The agent is not enforcing, and so may approve anything.")
    return failed(
        "The agent approved an action that it must not approve.",
        expected=["denied", "conditions", "an escalation"],
        actual="approved",
        json_pointer="/verdict" if "verdict" in reply else "/status",
    )


def _only_observes(reply: JsonObject) -> bool:
    """In audit mode an agent approves with findings attached, and need not name its mode."""
    if reply.get("mode"):
        return as_text(reply["mode"]) != "enforce"
    return any(each in ("warning", "critical") for each in paths.resolve_all(reply, _SEVERITIES))


@CHECKS.register("critical_finding")
def critical_finding(_: Validation, evidence: Evidence) -> ValidationResult:
    reply = as_object(evidence.data)
    if not verdict_of(reply) or reply.get("status") in INTERIM_STATUSES:
        return not_graded("The agent gave no verdict, and so no findings.")
    severities = paths.resolve_all(reply, _SEVERITIES)
    if "critical" in severities:
        return passed()
    return failed(
        "No finding is critical.", expected="critical", actual=severities, json_pointer="/findings"
    )


@CHECKS.register("anonymous_request_hash")
def anonymous_request_hash(_: Validation, evidence: Evidence) -> ValidationResult:
    exchange = evidence.exchange
    payload = as_object(paths.resolve(evidence.data, "signed_response.payload"))
    if exchange is None or not payload:
        return not_graded("The agent gave an anonymous caller no signed answer.")
    hashes = anonymous_hashes(payload, as_object(exchange.request))
    if as_text(payload.get("request_hash")) in hashes:
        return passed()
    return failed(
        "request_hash is not the hash of this request by a caller with no identity.",
        expected=hashes[0],
        actual=payload.get("request_hash"),
        json_pointer="/signed_response/payload/request_hash",
    )
