"""Rules on generated requests: each gets a considered answer, and a bad write has no effect."""

import msgspec
from msgspec import Struct

from adcp_grade.core import paths
from adcp_grade.core.exchange import is_served
from adcp_grade.core.jsonvalue import MISSING, Json, JsonObject, as_text, same, show, walk
from adcp_grade.core.recent import Recent
from adcp_grade.rules.base import Call, Findings, Group, expect
from adcp_grade.rules.breakdowns import breakdown
from adcp_grade.rules.values import digest
from adcp_grade.spec import tasks
from adcp_grade.spec.awkward import UNLISTED_TEXT
from adcp_grade.spec.resources import RESOURCES, resource_changed_by

rule = Group("robustness", "building/by-layer/L3/error-handling")

_VALIDATION_PAGE = "building/by-layer/L1/security"
_AGENTS_FAULTS = ("unreachable", "timeout", "malformed")
_READS = tuple(resource.read_by for resource in RESOURCES if resource.read_by)
# A read may show these of its own accord, so they prove nothing about a refused change.
_NOT_TERMS = frozenset({"revision", "context", "adcp_version", "adcp_major_version", "account"})
_MAX_TERMS = 500


@rule.on("request", "Any request gets a result or an error, and no crash")
def agent_does_not_crash(call: Call) -> Findings:
    exchange, purpose = call.exchange, call.purpose
    if not purpose.probe:  # a storyboard's step reports its own crash
        return
    if fault := exchange.fault:
        is_agents = fault.kind in _AGENTS_FAULTS
        yield expect(not is_agents, purpose.field, fault.message, "an answer", case=fault.kind)
        return
    why = breakdown(exchange, needs_code=not purpose.is_malformed)
    said = as_text(exchange.error.get("message")) or exchange.error_text or ""
    answer = f"{exchange.error_code or 'an error'}: {said}".removesuffix(": ")
    yield expect(not why, purpose.field, why or "", "a result or an AdCP error", answer)


def _is_invalid_write(call: Call) -> bool:
    is_generated = bool(call.purpose.probe) and call.purpose.is_malformed
    return is_generated and tasks.is_write(call.task, call.request)


def _acts_on_it(call: Call) -> bool:
    """The write cannot do without the broken field, or the reply repeats the broken value."""
    if call.purpose.expects == "refusal":
        return True
    trail = paths.parse(call.purpose.field)
    sent = paths.resolve(call.request, call.purpose.field)
    if not trail or sent in (None, MISSING, [], {}, ""):  # a serialiser writes these unasked
        return False
    return any(at[-1:] == trail[-1:] and same(value, sent) for at, value in walk(call.reply))


@rule.on("reply", "A write that breaks its schema is not acted on", page=_VALIDATION_PAGE)
def invalid_write_is_refused(call: Call) -> Findings:
    if _is_invalid_write(call):
        holds = not (is_served(call.exchange) and _acts_on_it(call))
        message = f"The agent acted on a request that breaks its schema: {call.purpose.probe}."
        yield expect(holds, call.purpose.field, message, "INVALID_REQUEST", "success")


@rule.on(
    "reply", "A write is validated even where it is not read", page=_VALIDATION_PAGE, advisory=True
)
def unread_field_is_validated(call: Call) -> Findings:
    if _is_invalid_write(call) and not _acts_on_it(call):
        message = "The request breaks its schema here, and the agent passed over it."
        field = call.purpose.field.partition(".")[0]  # one finding for all that lies below
        yield expect(not is_served(call.exchange), field, message, "INVALID_REQUEST", "success")


@rule.on("reply", "A read with a value that its schema does not list is refused", advisory=True)
def read_is_validated(call: Call) -> Findings:
    """The buyer gets something other than it asked for, and cannot tell."""
    purpose = call.purpose
    is_read = purpose.is_malformed and not tasks.is_write(call.task, call.request)
    if is_read and purpose.field and paths.resolve(call.request, purpose.field) == UNLISTED_TEXT:
        message = "The schema does not list this value, and the agent served the request."
        field = purpose.field.partition(".")[0]
        yield expect(not is_served(call.exchange), field, message, "an error", "success")


class Refusals(Struct):
    """By a resource's id, and only while no change to it has been accepted since it was read."""

    last_read: Recent[str, frozenset[bytes]] = msgspec.field(default_factory=lambda: Recent(200))
    refused: Recent[str, dict[bytes, str]] = msgspec.field(default_factory=lambda: Recent(200))


def _terms(document: JsonObject) -> dict[bytes, str]:
    """A digest of each plain field's name and value, with the field's path."""
    found: dict[bytes, str] = {}
    for trail, value in walk(document):
        is_plain = isinstance(value, str | int | float) and isinstance(trail[-1], str)
        if is_plain and _NOT_TERMS.isdisjoint(trail) and len(found) < _MAX_TERMS:
            found[digest([trail[-1], value])] = paths.path_of(map(str, trail))
    return found


def _one_resource_read(call: Call) -> str:
    """The id of the resource that a read asks for, if it asks for just that."""
    field = next(each.id_field for each in RESOURCES if each.read_by == call.task)
    asked: Json = call.request.get(field) or call.request.get(f"{field}s")
    rest = call.request.keys() - {field, f"{field}s", *_NOT_TERMS}
    if isinstance(asked, list) and len(asked) == 1:
        asked = asked[0]
    return "" if rest else as_text(asked)


@rule.on("result", "A refused change leaves the resource as it was", *_READS)
def refused_write_changes_nothing(call: Call) -> Findings:
    state, name = call.state(Refusals), _one_resource_read(call)
    if name not in state.refused or name not in state.last_read:
        return
    shown_now = _terms(call.reply)
    for term, path in state.refused[name].items():
        is_new = term in shown_now and term not in state.last_read[name]
        message = f"A change to {path} was refused, and {show(name)} now shows it."
        yield expect(not is_new, shown_now.get(term, ""), message)


@rule.after("result", *_READS)
def note_read(call: Call) -> None:
    state, name = call.state(Refusals), _one_resource_read(call)
    if name and call.purpose.probe:
        state.last_read[name] = frozenset(_terms(call.reply))
        state.refused.pop(name, None)


@rule.after("request", *(task for each in RESOURCES if each.read_by for task in each.changed_by))
def note_change(call: Call) -> None:
    state, resource = call.state(Refusals), resource_changed_by(call.task)
    name = as_text(call.request.get(resource.id_field)) if resource else ""
    if call.exchange.refused and not breakdown(call.exchange):
        state.refused[name] = _terms(call.request)
    else:
        state.last_read.pop(name, None)
