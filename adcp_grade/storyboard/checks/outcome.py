"""Checks on how a call ended: success, error code, HTTP status, and which branch was taken."""

from adcp_grade.core.exchange import Exchange
from adcp_grade.core.jsonvalue import among, as_text
from adcp_grade.results.clipping import clipped
from adcp_grade.results.records import ValidationResult
from adcp_grade.storyboard.checks.base import CHECKS, Evidence, failed, passed
from adcp_grade.suite.model import Validation


def describe_refusal(exchange: Exchange) -> str:
    """A refusal in one line: its code, if it has one, and the agent's words."""
    status = f"HTTP {exchange.status}" if (exchange.status or 0) >= 400 else None
    words = clipped(as_text(exchange.error.get("message"))) or exchange.error_text
    return ": ".join(filter(None, (exchange.error_code or status, words))) or "an error"


@CHECKS.register("status_code")
def status_code(_: Validation, evidence: Evidence) -> ValidationResult:
    exchange = evidence.exchange
    if exchange and exchange.succeeded:
        return passed()
    actual = describe_refusal(exchange) if exchange else None
    return failed("The call did not succeed.", expected="success", actual=actual)


@CHECKS.register("error_code")
def error_code(validation: Validation, evidence: Evidence) -> ValidationResult:
    exchange = evidence.exchange
    code = exchange.error_code if exchange else None
    expected = validation.expected or "any error code"
    if exchange and code:
        if not validation.candidates or among(code, validation.candidates):
            return passed()
        where = "/errors/0/code" if "errors" in exchange.fields else "/adcp_error/code"
        return failed(
            "The error has another code.", expected=expected, actual=code, json_pointer=where
        )
    if exchange and exchange.refused:
        return failed(
            "The error carries no AdCP error code.",
            expected=expected,
            remediation="Return `adcp_error.code` or `errors[0].code`, not only a message.",
        )
    codes = " or ".join(map(str, validation.candidates)) or "an error"
    return failed(f"The request was not refused with {codes}.", expected=expected)


@CHECKS.register("http_status", "http_status_in")
def http_status(validation: Validation, evidence: Evidence) -> ValidationResult:
    status = evidence.exchange.status if evidence.exchange else None
    if among(status, validation.candidates):
        return passed()
    expected = validation.expected
    return failed("The reply has another HTTP status.", expected=expected, actual=status)


@CHECKS.register("on_401_require_header")
def on_401_require_header(validation: Validation, evidence: Evidence) -> ValidationResult:
    exchange, header = evidence.exchange, as_text(validation.value).lower() or "www-authenticate"
    if not exchange or exchange.status != 401 or exchange.headers.get(header, "").strip():
        return passed()
    return failed(f"The 401 has no {header} header.", expected=header)


@CHECKS.register("any_of")
def any_of(validation: Validation, evidence: Evidence) -> ValidationResult:
    if any(flag in evidence.contributions for flag in validation.candidates):
        return passed()
    return failed(
        "The agent satisfied none of the branches.",
        expected=validation.candidates,
        actual=sorted(evidence.contributions),
    )
