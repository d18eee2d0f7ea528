"""Rules on who may see and change what: callers with no credential, and strangers."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import msgspec
from msgspec import Struct

from adcp_grade.core import a2a_task
from adcp_grade.core.exchange import Caller, Exchange, is_served
from adcp_grade.core.jsonvalue import as_text, objects_in, show
from adcp_grade.core.recent import Recent
from adcp_grade.rules import probe_labels as labels
from adcp_grade.rules.base import Call, Findings, Group, expect
from adcp_grade.rules.breakdowns import asks_for_credential, breakdown
from adcp_grade.rules.common.errors import standard_codes
from adcp_grade.rules.common.resources import Made, id_asked_for, is_acted_on, shown_ids
from adcp_grade.spec.resources import RESOURCES

rule = Group("access", "building/by-layer/L1/security#agent-and-account-isolation")

_STRANGERS: tuple[Caller, ...] = ("operator", "second_principal")
_FOR_ANY_STRANGER = ("AUTH_REQUIRED", "PERMISSION_DENIED")
_TELLING_LENGTH = 16
_MAX_PART = 2000
_ERROR_PARTS = ("code", "message", "field", "details", "recovery", "suggestion")
_HEADERS = ("cache-control", "content-type", "www-authenticate", "cache-tag", "surrogate-key")
# A server or a gateway sends these with some replies only, whatever was asked.
_INCIDENTAL_HEADER = re.compile(
    r"content-(?:length|encoding)|transfer-encoding|connection|keep-alive|set-cookie|vary|age"
    r"|alt-svc|nel|report-to|server-timing|mcp-session-id|.*(?:trace|sampled|b3).*"
)


@rule.on(
    "reply",
    "A task that changes or shows an account's data needs a credential",
    page="building/by-layer/L2/authentication",
    callers=("anonymous",),
)
def task_needs_a_credential(call: Call) -> Findings:
    if call.purpose.probe == labels.NO_CREDENTIAL:
        message = "The request had no credential, and the agent served it."
        yield expect(not is_served(call.exchange), "", message, "HTTP 401", "success")
        code = as_text(call.exchange.error_code)
        message = "The answer tells a caller with no credential that the key has been used."
        yield expect(not code.startswith("IDEMPOTENCY_"), "", message, "HTTP 401", code, case="key")


@rule.on(
    "reply",
    "A task that needs a credential refuses a made-up one",
    page="building/by-layer/L2/authentication",
    callers=("bad_credential",),
)
def task_checks_the_credential(call: Call) -> Findings:
    if call.purpose.probe == labels.MADE_UP_CREDENTIAL:
        message = "The request had a made-up token, and the agent served it."
        yield expect(not is_served(call.exchange), "", message, "HTTP 401", "success")


@rule.on(
    "refusal",
    "AUTH_MISSING is for no credential, and AUTH_INVALID for a bad one",
    page="building/by-layer/L3/error-handling#authentication-and-access",
    since="3.1",
    callers=("anonymous", "bad_credential"),
)
def auth_code_fits_the_cause(call: Call) -> Findings:
    exchange, code = call.exchange, call.exchange.error_code
    is_anonymous = exchange.caller == "anonymous"
    # An empty token may count as either.
    if not is_anonymous and not presented_token(exchange):
        return
    is_standard = code in standard_codes(call) and code not in _FOR_ANY_STRANGER
    if code in ("AUTH_MISSING", "AUTH_INVALID") or (is_standard and exchange.status == 401):
        wanted = "AUTH_MISSING" if is_anonymous else "AUTH_INVALID"
        yield expect(code == wanted, "", "The code is another.", wanted, code)


@rule.on(
    "refusal",
    "A refusal does not repeat the credential that it refuses",
    page="building/operating/transport-errors#seller-requirements",
    callers=("bad_credential",),
)
def refused_credential_is_not_echoed(call: Call) -> Findings:
    exchange, token = call.exchange, presented_token(call.exchange)
    if len(token) >= _TELLING_LENGTH:
        said = show([exchange.envelope, exchange.error_text, exchange.headers])
        yield expect(token not in said, "", "The reply holds the token that was sent.")


def presented_token(exchange: Exchange) -> str:
    headers = exchange.rounds[-1].request_headers if exchange.rounds else {}
    return headers.get("authorization", "").partition(" ")[2].strip()


def _is_let_in(call: Call) -> bool:
    return not asks_for_credential(call.exchange) and not breakdown(call.exchange)


def _kept_out(call: Call, whose: str) -> Findings:
    if call.purpose.field:
        message = f"It belongs to {whose}, and the agent served the request."
        yield expect(not is_acted_on(call), call.purpose.field, message, "not found", "success")
        return
    made = call.state(Made).by_name
    leaked = [name for name in shown_ids(call) if (call.scope, name) in made]
    if any(
        each.listed_by == call.task and (call.scope, each.name) in call.state(Made).newest
        for each in RESOURCES
    ):
        yield expect(not leaked, "", f"The list shows what belongs to {whose}.", [], leaked)


@rule.on("reply", "What one account made is not read or changed from another")
def foreign_account_is_refused(call: Call) -> Findings:
    if call.purpose.probe == labels.OTHER_ACCOUNT and _is_let_in(call):
        yield from _kept_out(call, "another account")


@rule.on(
    "reply",
    "What one principal made is not read, changed or replayed by another",
    callers=("second_principal",),
)
def other_principal_is_kept_out(call: Call) -> Findings:
    if not _is_let_in(call):
        return
    if call.purpose.probe == labels.OTHER_PRINCIPAL:
        yield from _kept_out(call, "another principal")
    if call.purpose.probe == labels.STRANGERS_RETRY:
        is_known = call.reply.get("replayed") is True
        is_known |= as_text(call.exchange.error_code).startswith("IDEMPOTENCY_")
        message = "The answer shows that another principal has used this key."
        yield expect(not is_known, "idempotency_key", message, case="replayed")


class _Answer(NamedTuple):
    task: str
    parts: dict[str, str]


class Denials(Struct):
    """The last answer that each stranger got about something that exists."""

    last: Recent[str, _Answer] = msgspec.field(default_factory=lambda: Recent(100))


def _parts(call: Call) -> Iterator[tuple[str, object]]:
    exchange = call.exchange
    yield "HTTP status", exchange.status
    yield "the error flag", exchange.is_error
    yield from ((f"the {name} header", exchange.headers.get(name)) for name in _HEADERS)
    names = sorted(name for name in exchange.headers if not _INCIDENTAL_HEADER.fullmatch(name))
    yield "which headers it has", names
    yield "the state of the A2A Task", a2a_task.state_of(a2a_task.task_in(exchange.rpc_result))
    error = exchange.error or next(iter(objects_in(call.reply.get("errors"))), {})
    for name in _ERROR_PARTS:
        yield f"error.{name}", error.get(name)


def _answer(call: Call) -> _Answer:
    """With the caller's own id taken out, which an error may repeat."""
    name = id_asked_for(call) or "ID"
    parts = {part: show(value).replace(name, "ID")[:_MAX_PART] for part, value in _parts(call)}
    return _Answer(call.task, parts)


@rule.after("reply", callers=_STRANGERS)
def note_denial(call: Call) -> None:
    last = call.state(Denials).last
    is_intrusion = call.purpose.probe in (labels.OTHER_ACCOUNT, labels.OTHER_PRINCIPAL)
    if is_intrusion and _is_let_in(call) and not is_acted_on(call):
        last[call.scope] = _answer(call)
    else:
        last.pop(call.scope, None)


@rule.on(
    "reply",
    "Another's resource gets the same answer as one that does not exist",
    page="building/by-layer/L3/error-handling#standard-error-codes",
    callers=_STRANGERS,
)
def not_yours_looks_like_not_found(call: Call) -> Findings:
    denial = call.state(Denials).last.get(call.scope)
    if call.purpose.probe != labels.STRANGERS_UNKNOWN_ID or not denial or not _is_let_in(call):
        return
    if denial.task != call.task or call.exchange.error_code == "RATE_LIMITED":
        return
    missing = _answer(call).parts
    differing = [part for part in missing if missing[part] != denial.parts[part]]
    yield expect(
        not differing,
        call.purpose.field,
        f"The answer shows that another's resource exists, by {', '.join(differing)}.",
        {part: missing[part] for part in differing},
        {part: denial.parts[part] for part in differing},
    )
