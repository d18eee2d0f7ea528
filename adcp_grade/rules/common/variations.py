"""Rules on a working request that is sent again with one thing changed."""

import re

import msgspec
from msgspec import Struct

from adcp_grade.core import paths
from adcp_grade.core.exchange import is_served
from adcp_grade.core.jsonvalue import as_text, show
from adcp_grade.core.recent import Recent
from adcp_grade.rules import probe_labels as labels
from adcp_grade.rules.base import Call, Findings, Group, expect
from adcp_grade.rules.breakdowns import breakdown
from adcp_grade.rules.common.idempotency import says_replayed
from adcp_grade.rules.keys import key_of

rule = Group("variations", "building/by-layer/L1/security#idempotency")

_CONFLICT = "IDEMPOTENCY_CONFLICT"
_MALFORMED = (None, "INVALID_REQUEST", "VALIDATION_ERROR")
_BEFORE_THE_KEY = (*_MALFORMED, "RATE_LIMITED", "IDEMPOTENCY_IN_FLIGHT", "UNSUPPORTED_FEATURE")
# An agent that uses a field on every task may refuse our made-up value, and then says so.
_ABOUT_THE_VALUE = re.compile(r"\burl\b|resolve|expired|not found|signature|\bjws\b", re.IGNORECASE)
_NOT_A_MEMBER = re.compile(r"\benum\b|allowed values|one of|invalid option|should be '", re.I)


def _said(call: Call) -> str:
    return show(call.exchange.error or call.exchange.error_text)


@rule.on("refusal", "A used key with another payload gets IDEMPOTENCY_CONFLICT")
def key_conflict_is_named(call: Call) -> Findings:
    code = call.exchange.error_code
    is_stored = call.subject.memory.keys.get(key_of(call.exchange)) is not None
    if call.purpose.probe == labels.KEY_REUSE and is_stored and code not in _BEFORE_THE_KEY:
        message = "The agent did not see that the key has been used."
        yield expect(code == _CONFLICT or breakdown(call.exchange), "", message, _CONFLICT, code)


class Races(Struct):
    """The keys under which a racing copy has been executed."""

    executed: Recent[str, bool] = msgspec.field(default_factory=lambda: Recent(100))


def _is_execution(call: Call) -> bool:
    """A reply that is still to be followed by another is not stored, and so is never replayed."""
    is_final = call.reply.get("status") not in ("working", "input-required")
    return is_served(call.exchange) and is_final and not says_replayed(call)


@rule.on("reply", "Of two copies sent at once, one is executed")
def concurrent_retry_acts_once(call: Call) -> Findings:
    if call.purpose.probe != labels.RACE:
        return
    is_second = _is_execution(call) and key_of(call.exchange) in call.state(Races).executed
    message = "Neither reply is a replay of the other."
    yield expect(not is_second, "", message, "replayed: true, or IDEMPOTENCY_IN_FLIGHT")
    message = "A copy with the same payload is called a conflict."
    yield expect(call.exchange.error_code != _CONFLICT, "", message, case="conflict")


@rule.after("success")
def note_race(call: Call) -> None:
    if call.purpose.probe == labels.RACE and _is_execution(call):
        call.state(Races).executed[key_of(call.exchange)] = True


@rule.on(
    "reply",
    "A task accepts the envelope fields that it does not use",
    page="building/by-layer/L1/security#server-side-tool-wrapper-conformance",
    since="3.1",
)
def envelope_field_is_accepted(call: Call) -> Findings:
    exchange, field = call.exchange, call.purpose.field
    if call.purpose.probe != labels.ENVELOPE:
        return
    if exchange.succeeded:
        yield None
    elif field and exchange.error_code in _MALFORMED:
        message = "The same request is served without this field."
        is_about_value = _ABOUT_THE_VALUE.search(_said(call))
        yield expect(is_about_value, field, message, "success", exchange.error_code)


@rule.on(
    "reply",
    "A value that the schema lists is not called malformed",
    page="reference/versioning",
    advisory=True,
)
def enum_value_is_accepted(call: Call) -> Findings:
    exchange, field = call.exchange, call.purpose.field
    if call.purpose.probe == labels.ENUM_VALUE:
        is_malformed = exchange.refused and exchange.error_code in _MALFORMED
        holds = not (is_malformed and _NOT_A_MEMBER.search(_said(call)))
        value = as_text(paths.resolve(call.request, field))
        message = f"The schema lists {show(value)}. If it is not supported, say that."
        yield expect(holds, field, message, "UNSUPPORTED_FEATURE", exchange.error_code)
