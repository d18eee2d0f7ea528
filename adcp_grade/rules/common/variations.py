"""Rules on a working request that is sent again with one thing changed."""

import re

import msgspec
from msgspec import Struct

from adcp_grade.core import paths
from adcp_grade.core.exchange import RATE_LIMITED, is_served
from adcp_grade.core.jsonvalue import as_text, show
from adcp_grade.core.recent import Recent
from adcp_grade.rules import probe_labels as labels
from adcp_grade.rules.base import Call, Findings, Group, expect
from adcp_grade.rules.breakdowns import breakdown
from adcp_grade.rules.common.idempotency import says_replayed
from adcp_grade.rules.keys import key_of
from adcp_grade.spec import tasks

rule = Group("variations", "building/by-layer/L1/security#idempotency")

_CONFLICT = "IDEMPOTENCY_CONFLICT"
_UNSUPPORTED = "VERSION_UNSUPPORTED"
_VERSIONING = "reference/versioning"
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


@rule.on("reply", "A malformed request is refused as such, even under a used key")
def validation_precedes_key(call: Call) -> Findings:
    if call.purpose.probe == labels.MALFORMED_RETRY:
        code = call.exchange.error_code
        has_read_key = code == _CONFLICT or says_replayed(call)
        message = "The agent looked up the key before it validated the request."
        yield expect(not has_read_key, "", message, "INVALID_REQUEST", code or "a replay")


@rule.on("refusal", "A failure is never replayed")
def failure_is_not_replayed(call: Call) -> Findings:
    # A stored reply may hold a verdict, such as a denial, that reads like a failure.
    if key_of(call.exchange) and key_of(call.exchange) not in call.subject.memory.keys:
        is_stored = call.exchange.is_error and says_replayed(call)
        yield expect(not is_stored, "replayed", "Only a success may be stored under its key.")


class Served(Struct):
    """The tasks whose working request has been served, by scope."""

    tasks: Recent[tuple[str, str], None] = msgspec.field(default_factory=lambda: Recent(500))


@rule.after("success")
def note_served(call: Call) -> None:
    if call.purpose.probe and is_served(call.exchange):
        call.state(Served).tasks[call.scope, call.task] = None


@rule.on("refusal", "A missing or bad key, or a time with no zone, gets INVALID_REQUEST")
def mistake_is_called_invalid(call: Call) -> Findings:
    purpose, code = call.purpose, call.exchange.error_code
    is_named = purpose.field == "idempotency_key" or purpose.probe == labels.NO_TIME_ZONE
    # Where the working request is refused too, that other reason may come first.
    is_only_fault = (call.scope, call.task) in call.state(Served).tasks
    if purpose.is_malformed and is_named and is_only_fault and code not in (None, RATE_LIMITED):
        holds = code in _MALFORMED or breakdown(call.exchange)
        yield expect(holds, purpose.field, "The code is another.", "INVALID_REQUEST", code)


@rule.on("reply", "Each task refuses a version that it cannot serve", page=_VERSIONING)
def other_version_is_refused(call: Call) -> Findings:
    exchange, code = call.exchange, call.exchange.error_code
    if call.purpose.probe == labels.OTHER_VERSION and code != RATE_LIMITED:
        major = show(call.request.get("adcp_major_version"))
        message = f"The request's adcp_major_version is {major}, which cannot be served."
        holds = code == _UNSUPPORTED or breakdown(exchange)
        answer = code or ("an error" if exchange.refused else "success")
        yield expect(holds, "adcp_major_version", message, _UNSUPPORTED, answer)


@rule.on("reply", "A version that the agent declares is not refused", page=_VERSIONING)
def declared_version_is_served(call: Call) -> Findings:
    profile, major = call.subject.profile, show(call.request.get("adcp_major_version"))
    release = call.request.get("adcp_version")
    is_declared = release in profile.versions and as_text(release).startswith(f"{major}.")
    # With no release named, an agent may fall back on an older one that lacks the task.
    is_in_any_release = call.task not in tasks.ADDED_AFTER_3_0
    if major in profile.major_versions and (is_declared or (release is None and is_in_any_release)):
        message = "The agent declares the version that was asked for."
        yield expect(call.exchange.error_code != _UNSUPPORTED, "", message, actual=_UNSUPPORTED)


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


def _is_refused_for(field: str, call: Call) -> bool:
    """A write may be refused for what the one before it did, and any task may decline a webhook."""
    code = call.exchange.error_code
    if code in _MALFORMED or field == "push_notification_config":
        return code in _MALFORMED
    if tasks.is_write(call.task, call.request):
        return code == "UNSUPPORTED_FEATURE"
    return code != RATE_LIMITED and not breakdown(call.exchange)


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
    elif field and _is_refused_for(field, call):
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
