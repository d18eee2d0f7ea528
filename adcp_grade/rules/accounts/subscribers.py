"""Rules on the refusal of a set of subscribers that is not valid."""

from collections.abc import Iterator
from typing import NamedTuple

from adcp_grade.core.jsonvalue import JsonObject, as_list, as_text, objects_in
from adcp_grade.rules.accounts.provisioning import SYNC
from adcp_grade.rules.base import Call, Findings, Group, expect
from adcp_grade.rules.common.errors import every_error

rule = Group("accounts", "accounts/tasks/sync_accounts")
_MEDIA_BUY_EVENTS = ("scheduled", "final", "delayed", "adjusted", "impairment")
_CODES = ("INVALID_REQUEST", "VALIDATION_ERROR")
# With any other code, the seller has found a fault in the entry before it came to the subscribers.
_BLAMING_CODES = (*_CODES, "UNSUPPORTED_FEATURE", "INVALID_STATE", "CONFLICT")


class Fault(NamedTuple):
    case: str
    field: str


def _faults(entry: JsonObject) -> Iterator[Fault]:
    seen = set()
    for index, config in enumerate(objects_in(entry.get("notification_configs"))):
        at, name = f"notification_configs[{index}]", as_text(config.get("subscriber_id"))
        if name in seen:
            yield Fault("repeated", at)
        seen.add(name)
        for position, event in enumerate(as_list(config.get("event_types"))):
            if event in _MEDIA_BUY_EVENTS:
                yield Fault("event", f"{at}.event_types[{position}]")


def _open_to_objection(entry: JsonObject, fault: Fault) -> Iterator[str]:
    """A seller may have rules of its own for these fields, and may report only its first fault."""
    for index, config in enumerate(objects_in(entry.get("notification_configs"))):
        at = f"notification_configs[{index}]"
        yield from (f"{at}.{name}" for name in ("url", "authentication") if name in config)
        if config.get("active") is not False:
            yield f"{at}.active"
        if fault.case != "event":
            events = as_list(config.get("event_types"))
            yield from (f"{at}.event_types[{position}]" for position in range(len(events)))


def _names(error: JsonObject, field: str) -> bool:
    """As a path or as a JSON pointer, from the request or from the entry."""

    def parts(path: str) -> str:
        return "/" + path.replace("]", "").replace("[", "/").replace(".", "/") + "/"

    return parts(field) in parts(as_text(error.get("field")))


@rule.on("reply", "The error for an invalid subscriber points at it", SYNC, since="3.1")
def invalid_subscriber_is_named(call: Call) -> Findings:
    accounts = objects_in(call.request.get("accounts"))
    faults = [fault for entry in accounts for fault in _faults(entry)]
    errors = [(at, error) for at, error in every_error(call) if error.get("code") in _BLAMING_CODES]
    if len(accounts) != 1 or len(faults) != 1 or not errors or call.purpose.is_malformed:
        return
    if not call.state(Subscribing).is_supported:
        return
    (fault,), (at, first) = faults, errors[0]
    is_named = any(_names(error, fault.field) for _, error in errors)
    others = _open_to_objection(accounts[0], fault)
    if not is_named and any(_names(first, field) for field in others):
        return
    has_code = any(error["code"] in _CODES for _, error in errors)
    message = "It is not a code for a failed validation."
    yield expect(has_code, f"{at}.code", message, _CODES, first["code"], case=fault.case)
    message = "It does not point at the entry at fault."
    yield expect(is_named, f"{at}.field", message, fault.field, first.get("field"), case=fault.case)


class Subscribing:
    """A seller that keeps no subscribers refuses every set, whatever is in it."""

    is_supported = False


@rule.after("result", SYNC)
def note_subscribing(call: Call) -> None:
    if any(each.get("notification_configs") for each in objects_in(call.reply.get("accounts"))):
        call.state(Subscribing).is_supported = True
