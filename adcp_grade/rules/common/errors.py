"""Rules on refusals: how they are signalled, what they must say, and what they must not."""

import re
from collections.abc import Callable, Iterator
from functools import lru_cache

from adcp_grade.core import paths
from adcp_grade.core.exchange import Caller
from adcp_grade.core.jsonvalue import (
    Json,
    JsonObject,
    as_object,
    as_text,
    is_number,
    objects_in,
    show,
    walk,
)
from adcp_grade.rules.base import Breach, Call, Findings, Group, expect
from adcp_grade.rules.breakdowns import breakdown
from adcp_grade.rules.values import entries

rule = Group("errors", "building/by-layer/L3/error-handling")
_TRANSPORT = "building/operating/transport-errors"

_ANY_CLIENT: tuple[Caller, ...] = ("operator", "second_principal", "anonymous", "bad_credential")
MAX_ERROR_BYTES = 4096
_MAX_SCANNED = 20_000  # characters of any one string
_SHORTEST_SESSION_ID = 16
_RECOVERIES = ("transient", "correctable", "terminal")
_RECOVERY_VARIES = ("ACTION_NOT_ALLOWED", "AUTH_REQUIRED")  # with the reason for the refusal
# JSON-RPC errors that belong to the transport: its own, and the three that AdCP reserves.
_TRANSPORT_CODES = (-32700, -32600, -32601, -32603, -32029, -32028, -32027)
_CODE = re.compile(r"[A-Z][A-Z0-9_]*|(?:request|webhook)_[a-z_]+")  # signing codes are lower case
_VENDOR_CODE = re.compile(r"X_[A-Z][A-Z0-9]{1,19}_[A-Z][A-Z0-9_]{1,39}")

_FIELDS: dict[str, tuple[str, Callable[[Json], object]]] = {
    "code": ("text", as_text),
    "message": ("text", as_text),
    "recovery": (" or ".join(_RECOVERIES), lambda value: value in _RECOVERIES),
    "retry_after": ("1 to 3600", lambda value: is_number(value) and 1 <= value <= 3600),
    "field": ("text", lambda value: isinstance(value, str)),
    "suggestion": ("text", lambda value: isinstance(value, str)),
    "details": ("an object", lambda value: isinstance(value, dict)),
    "issues": ("a list of objects", lambda value: value == objects_in(value)),
    "source": ("producer or sdk", lambda value: value in ("producer", "sdk")),
}
_SOURCE = r"\.(?:py|[cm]?js|ts|java|kt|go|rb|php|rs|cs|exs?|scala)\b"
_INTERNALS = {
    "stack_trace": r"Traceback \(most recent call last\)|File \"[^\"\n]{1,300}\", line [0-9]"
    r"|\((?:node:|file:|/|[A-Za-z]:\\|<anonymous>)[^\s()]{0,300}:[0-9]{1,6}:[0-9]{1,6}\)"
    r"|goroutine [0-9]+ \["
    rf"|{_SOURCE}:(?:line )?[0-9]{{1,6}}\b",
    "file_path": r"(?<![\w/.:#~-])/(?:(?:usr|var|etc|opt|srv|root|tmp|Users)/[\w.-]+[/.]\w"
    # These two begin the paths of web pages as well.
    rf"|(?:home|app)/[\w./-]{{0,200}}(?:{_SOURCE}|\.(?:json|ya?ml|env|db|sqlite3?|log|pem)\b))"
    r"|\b[A-Z]:\\\w{1,80}\\|node_modules/|site-packages/",
    "database_text": r"\bSELECT [^\n]{1,200} FROM \w|\bINSERT INTO \w|\bDELETE FROM \w"
    r"|\bUPDATE \S{1,80} SET \w|SQLSTATE|\bORA-[0-9]{5}|\b(?:psycopg2?|sqlalchemy|sqlite3)\.\w"
    r"|violates [\w -]{1,20} constraint \"|relation \"[\w.]{1,80}\" does not exist"
    r"|syntax error at or near|error in your SQL syntax|E11000 duplicate key|\bSQLITE_[A-Z]{4}"
    r"|\bselect (?:\*|[\w.]{1,80}(?:, ?[\w.]{1,80}){0,20}) from [\w.]{1,80} where [\w.]{1,80} ?="
    r"|no such (?:table|column): \w|column \"[\w.]{1,80}\" does not exist|\bER_[A-Z]{2,20}_[A-Z]"
    r"|Duplicate entry '[^\n]{1,200}' for key|\b(?:Seq|Index) Scan (?:on|using) \w"
    r"|\b(?:UNIQUE|FOREIGN KEY) constraint failed|\bMongo(?:Server)?Error\b|\bPrismaClient\w",
    "connection_string": r"\b(?:postgres(?:ql)?|mysql|mongodb(?:\+srv)?|rediss?|amqps?)://"
    r"|\bjdbc:\w",
    "credential": r"\bBearer [\w.~+/-]{0,100}[0-9][\w.~+/-]{15}|\beyJ[\w-]{8,500}\.eyJ"
    r"|\bAKIA[0-9A-Z]{16}|\bsk_live_\w{8}|-----BEGIN [A-Z ]{0,20}PRIVATE KEY"
    r"|\b(?i:password|passwd|api[_-]?key|client_secret|access_token|session_?token|jsessionid)"
    r"=(?=[\w.~+/-]{0,100}[0-9])[\w.~+/-]{8}",
    "internal_address": r"(?<![\w.])(?:10\.[0-9]{1,3}|192\.168|172\.(?:1[6-9]|2[0-9]|3[01]))"
    r"\.[0-9]{1,3}\.[0-9]{1,3}(?![0-9]|/[0-9]|\.[0-9])"
    r"|(?<![\w.-])(?!ext\.|context\.)[\w.-]{1,253}"  # those two begin the paths of fields
    r"\.(?:(?:internal|svc\.cluster\.local)(?![\w-]|\.\w)"
    r"|(?:local|localdomain|lan|corp|intranet|consul|svc):[0-9]{2,5}\b)|\bECONNREFUSED\b",
}


def errors_in(call: Call) -> Iterator[tuple[str, JsonObject]]:
    """The error on the envelope, and those in the payload."""
    on_envelope = call.exchange.adcp_error or call.reply.get("adcp_error")
    if isinstance(on_envelope, dict):
        yield "adcp_error", on_envelope
    yield from entries(call.reply, "errors")
    yield from entries(as_object(call.reply.get("payload")), "errors", "payload")


def _distinct_errors(call: Call) -> Iterator[tuple[str, JsonObject]]:
    """Without the payload's copy of the envelope's error, which would repeat each finding."""
    first = None
    for at, error in errors_in(call):
        if first is None or error != first:
            yield at, error
        first = first or error


def every_error(call: Call) -> Iterator[tuple[str, JsonObject]]:
    """With the errors of a batch's single items."""
    yield from _distinct_errors(call)
    if not call.task.startswith("sync_"):
        return
    for items in call.reply:
        for at, item in entries(call.reply, items):
            yield from entries(item, "errors", at)


def _is_transport_error(call: Call) -> bool:
    exchange = call.exchange
    rpc_error = as_object(as_object(exchange.envelope).get("error"))
    is_rpc_own = exchange.transport == "a2a" or rpc_error.get("code") in _TRANSPORT_CODES
    return (exchange.status or 0) >= 400 or bool(rpc_error and is_rpc_own)


def standard_codes(call: Call) -> JsonObject:
    schemas = call.subject.schemas
    return as_object(as_object(schemas and schemas.document("manifest.json")).get("error_codes"))


@rule.on("refusal", "A refusal carries an AdCP error")
def error_is_structured(call: Call) -> Findings:
    tools = call.subject.profile.tools
    is_unknown_tool = tools and call.task not in tools  # which the transport refuses, not AdCP
    is_generated_mistake = call.purpose.probe and call.purpose.is_malformed
    if is_generated_mistake and not call.exchange.error_code and not breakdown(call.exchange):
        return  # MCP's own check of the arguments, which would be a finding on every task
    if not _is_transport_error(call) and not is_unknown_tool:
        message = "The refusal has neither adcp_error nor errors[]."
        said = call.exchange.error_text or call.reply
        yield expect(any(errors_in(call)), "", message, "an AdCP error object", said)


@rule.on(
    "refusal", "An error has a code, a message, and fields of the right kind", callers=_ANY_CLIENT
)
def error_is_well_formed(call: Call) -> Findings:
    for at, error in _distinct_errors(call):
        for name, (wanted, fits) in _FIELDS.items():
            if name in error or name in ("code", "message"):
                message = "The field is not valid." if name in error else "The field is missing."
                value = error.get(name)
                yield expect(
                    fits(value),
                    f"{at}.{name}",
                    message,
                    wanted,
                    value,
                    case="" if name in error else "missing",
                )


@rule.on("reply", "An error says whether the buyer can recover", since="3.1", callers=_ANY_CLIENT)
def error_states_recovery(call: Call) -> Findings:
    for at, error in every_error(call):
        wanted = " or ".join(_RECOVERIES)
        yield expect("recovery" in error, f"{at}.recovery", "The field is missing.", wanted)


@rule.on("refusal", "A standard code comes with its standard recovery", since="3.1", advisory=True)
def recovery_fits_code(call: Call) -> Findings:
    for at, error in _distinct_errors(call):
        code, given = as_text(error.get("code")), error.get("recovery")
        standard = as_object(standard_codes(call).get(code)).get("recovery")
        if standard and given in _RECOVERIES and code not in _RECOVERY_VARIES:
            message = f"{code} has another recovery."
            yield expect(given == standard, f"{at}.recovery", message, standard, given, case=code)


@rule.on("reply", "An error code has the form of a standard or a vendor code", page=_TRANSPORT)
def error_code_form(call: Call) -> Findings:
    for at, error in every_error(call):
        code = as_text(error.get("code"))
        if code.startswith("X_") and _CODE.fullmatch(code):
            message, is_whole = "It is not X_VENDOR_CODE.", _VENDOR_CODE.fullmatch(code)
            yield expect(is_whole, f"{at}.code", message, actual=code, case="vendor")
        elif code:
            message = "The code is not in upper snake case."
            yield expect(
                _CODE.fullmatch(code), f"{at}.code", message, "such as X_ACME_CLOSED", code
            )


@rule.on("refusal", "An error code is standard or begins X_VENDOR_", page=_TRANSPORT, advisory=True)
def error_code_known(call: Call) -> Findings:
    standard = standard_codes(call)
    if not standard:
        return
    for at, error in _distinct_errors(call):
        if (code := as_text(error.get("code"))).isupper():
            is_known = code in standard or _VENDOR_CODE.fullmatch(code)
            yield expect(is_known, f"{at}.code", "The code is not a standard one.", actual=code)


@rule.on("refusal", "An adcp_error is sent as a failure of the tool or task", page=_TRANSPORT)
def error_is_flagged(call: Call) -> Findings:
    if call.exchange.adcp_error or call.reply.get("adcp_error"):
        flag = "isError: true" if call.exchange.transport == "mcp" else "a failed task"
        yield expect(call.exchange.is_error, "", f"The error is sent without {flag}.")


@rule.on("refusal", "A reply with an adcp_error does not claim to be under way or done")
def error_status_is_failure(call: Call) -> Findings:
    if call.reply.get("adcp_error") and (status := call.reply.get("status")):
        is_failure = status != "completed" and not call.is_interim
        yield expect(is_failure, "status", "It contradicts adcp_error.", "failed", status)


@rule.on("refusal", "Errors reach the client as a tool's result", page=_TRANSPORT, advisory=True)
def error_in_right_layer(call: Call) -> Findings:
    exchange = call.exchange
    if exchange.transport == "mcp" and exchange.adcp_error and not _is_transport_error(call):
        in_result = "error" not in as_object(exchange.envelope)
        yield expect(in_result, "", "An application error is sent as a JSON-RPC error.")


@rule.on("refusal", "A failure has the same error in adcp_error and errors[]", advisory=True)
def error_in_both_layers(call: Call) -> Findings:
    codes = {at: error.get("code") for at, error in errors_in(call)}
    if codes and not _is_transport_error(call):
        if "adcp_error" not in codes:
            yield Breach("adcp_error", "The error is only in the payload.")
        elif len(codes) == 1:
            yield Breach("errors", "The error is only on the envelope.")
        else:
            code, listed = codes.pop("adcp_error"), list(codes.values())
            yield expect(
                code in listed, "errors", "The two layers disagree.", code, listed, case="disagree"
            )


@rule.on("refusal", "An error's field is its first issue's pointer, as a path", since="3.1")
def error_field_names_issue(call: Call) -> Findings:
    for at, error in _distinct_errors(call):
        pointer = as_text(paths.resolve(error, "issues[0].pointer"))
        if len(pointer) > 1:
            field = as_text(error.get("field"))
            wanted = paths.path_of_pointer(pointer)
            is_copy = field == pointer
            is_path = not is_copy and paths.tokens_of(field) == paths.tokens_of(wanted)
            message = "It is not issues[0].pointer written as a path."
            given, case = error.get("field"), "pointer" if is_copy else ""
            yield expect(is_path, f"{at}.field", message, wanted, given, case=case)


@rule.on("refusal", "An error is small enough for clients to keep", page=_TRANSPORT, advisory=True)
def error_size(call: Call) -> Findings:
    if error := call.exchange.adcp_error:
        size, message = len(show(error)), "Clients discard an error of this size."
        yield expect(size <= MAX_ERROR_BYTES, "adcp_error", message, MAX_ERROR_BYTES, size)


@lru_cache(maxsize=256)  # an agent says the same few things again and again
def _suspects(text: str) -> list[tuple[str, str]]:
    found = ((kind, re.finditer(pattern, text)) for kind, pattern in _INTERNALS.items())
    return [(kind, match[0]) for kind, matches in found for match in matches]


def _session_of(call: Call) -> str:
    """Nothing for an error of the transport, which may well be about the session."""
    rounds = call.exchange.rounds
    if not rounds or _is_transport_error(call):
        return ""
    return rounds[-1].request_headers.get("mcp-session-id", "")


@rule.on("reply", "An error exposes no internals", page=_TRANSPORT, callers=_ANY_CLIENT)
def error_hides_internals(call: Call) -> Findings:
    said: list[Json] = [error for _, error in _distinct_errors(call)]
    if call.exchange.refused:
        said += [call.exchange.error_text, as_object(call.exchange.envelope).get("error")]
        said += [value for key, value in call.reply.items() if key not in ("context", "errors")]
    elif call.task.startswith("sync_"):
        said += paths.resolve_all(list(call.reply.values()), "[*][*].errors")
    texts = {value[:_MAX_SCANNED]: value for _, value in walk(said) if isinstance(value, str)}
    if not texts:
        return
    yield None
    if len(session := _session_of(call)) >= _SHORTEST_SESSION_ID:
        message = "The error shows the id of the MCP session."
        yield expect(not any(session in text for text in texts), "", message, case="session")
    for start, text in texts.items():
        suspects = _suspects(start)
        # What the caller sent, and the address that it called, are no secrets from it.
        known = show([call.request, call.exchange.url]) if suspects else ""
        if kinds := [kind for kind, words in suspects if words not in known]:
            message = f"The error shows internals ({kinds[0].replace('_', ' ')})."
            yield Breach("", message, actual=text, case=kinds[0])
