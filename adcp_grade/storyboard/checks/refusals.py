"""Checks on requests that an agent may turn away in more than one way."""

from adcp_grade.core import paths
from adcp_grade.core.exchange import AUTH_CODES
from adcp_grade.core.jsonvalue import among, as_list, as_text, show
from adcp_grade.results.records import ValidationResult
from adcp_grade.rules.breakdowns import asks_for_credential
from adcp_grade.storyboard.checks.base import CHECKS, Evidence, failed, passed
from adcp_grade.storyboard.checks.outcome import describe_refusal
from adcp_grade.suite.model import Validation

_AUTH_CODES = (*AUTH_CODES, "PERMISSION_DENIED")


@CHECKS.register("refused_for_auth")
def refused_for_auth(_: Validation, evidence: Evidence) -> ValidationResult:
    """Any other error shows that the agent began work on the request before it knew the caller."""
    exchange = evidence.exchange
    if exchange is None or not exchange.refused:
        return failed("The request was not refused.", expected="HTTP 401", actual="success")
    code = exchange.error_code or ""
    is_challenged = exchange.status == 400 and "www-authenticate" in exchange.headers
    is_auth_error = asks_for_credential(exchange) or code.startswith("request_signature_")
    if exchange.status in (401, 403) or is_challenged or is_auth_error or code in _AUTH_CODES:
        return passed()
    return failed(
        "The request was refused, but not for its credential.",
        expected=["HTTP 401", "HTTP 403", *_AUTH_CODES],
        actual=describe_refusal(exchange),
    )


@CHECKS.register("refused_or_excludes")
def refused_or_excludes(validation: Validation, evidence: Evidence) -> ValidationResult:
    """The call is refused, with one of `params.codes` if given, or `path` lacks the value."""
    exchange, codes = evidence.exchange, as_list(validation.params.get("codes"))
    if exchange and exchange.refused:
        if not codes or exchange.error_code in codes or exchange.status in (403, 404):
            return passed()
        return failed("The error has another code.", expected=codes, actual=exchange.error_code)
    for value in paths.resolve_all(evidence.data, validation.path or ""):
        if among(value, validation.candidates):
            return failed(
                f"The agent did not hold to this: {evidence.step.title or evidence.step.id}.",
                expected="a refusal of the call or of this item, or a reply without this value",
                actual=value,
            )
    return passed()


@CHECKS.register("error_field")
def error_field(validation: Validation, evidence: Evidence) -> ValidationResult:
    """The error blames this field, or with `params.is_not` does not. `params.code` narrows it."""
    error = evidence.exchange.error if evidence.exchange else {}
    if error.get("code") != validation.params.get("code", error.get("code")):
        return passed()
    is_blamed = among(error.get("field"), validation.candidates)
    if validation.params.get("is_not"):
        if is_blamed:
            return failed("The error blames a field that is not at fault.", actual=error["field"])
        return passed()
    if is_blamed:
        return passed()
    return failed(
        "The error does not name the field at fault.",
        expected=validation.candidates,
        actual=error.get("field"),
    )


@CHECKS.register("reply_omits")
def reply_omits(validation: Validation, evidence: Evidence) -> ValidationResult:
    """No part of the reply, its headers included, holds this text."""
    exchange = evidence.exchange
    parts = [exchange.envelope, exchange.error_text, exchange.headers] if exchange else []
    if show(as_text(validation.value))[1:-1] in show(parts):
        return failed("The reply repeats a value that it must not.", actual=validation.value)
    return passed()
