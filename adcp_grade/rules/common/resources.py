"""Rules on anything that a buyer makes: it is kept, listed, changed as asked, and can end."""

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from adcp_grade.core import paths
from adcp_grade.core.exchange import is_served
from adcp_grade.core.jsonvalue import Json, JsonObject, as_list, as_object, as_text, walk
from adcp_grade.core.recent import Recent
from adcp_grade.rules import probe_labels as labels
from adcp_grade.rules.base import Call, Findings, Group, expect
from adcp_grade.rules.breakdowns import breakdown
from adcp_grade.rules.replies import MAX_ITEMS, MAX_TEXT
from adcp_grade.rules.values import digest
from adcp_grade.spec import tasks
from adcp_grade.spec.resources import RESOURCES, resource_changed_by, resource_made_by

rule = Group("resources", "building/verification/conformance")
_ERRORS = "building/by-layer/L3/error-handling#standard-error-codes"

_MAKERS = [task for each in RESOURCES for task in each.made_by]
# Media buys have closer rules of their own.
_JUDGED = [each for each in RESOURCES if each.name != "media_buy"]
_READ = {each.read_by: each for each in _JUDGED if each.read_by}
_LISTED = {each.listed_by: each for each in _JUDGED if each.listed_by}
_NOT_TERMS = ("account", "context", "ext", "adcp_version", "adcp_major_version", "idempotency_key")
_BESIDE_RESULT = {"context", "ext", "pagination", "summary"}
_OWN_CODES = {
    "media_buy_id": "MEDIA_BUY_NOT_FOUND",
    "creative_id": "CREATIVE_NOT_FOUND",
    "session_id": "SESSION_NOT_FOUND",
    "plan_id": "PLAN_NOT_FOUND",
    "signal_agent_segment_id": "SIGNAL_NOT_FOUND",
}
_ANY_REFERENCE = "REFERENCE_NOT_FOUND"


class _Thing(Struct, frozen=True):
    resource: str
    terms: frozenset[str]  # the names of the fields that it was made with
    shown: dict[str, bytes] = {}  # a digest of each of those, at the last read
    changed: JsonObject = {}  # the fields that an update has set since
    has_ended: bool = False


class Made(Struct):
    """What generated requests have made, by scope and id."""

    by_name: Recent[tuple[str, str], _Thing] = msgspec.field(default_factory=lambda: Recent(200))
    newest: Recent[tuple[str, str], str] = msgspec.field(default_factory=lambda: Recent(200))


def id_asked_for(call: Call) -> str:
    given = call.request.get(call.purpose.field)
    return as_text(next(iter(as_list(given)), given))


def _holders(reply: JsonObject, field: str) -> list[JsonObject]:
    """The objects of a reply that have an id in this field."""
    body = {key: value for key, value in reply.items() if key not in ("errors", "context", "ext")}
    objects = [body, *(value for _, value in walk(body) if isinstance(value, dict))]
    return [each for each in objects if as_text(each.get(field))]


def shown_ids(call: Call) -> list[str]:
    row = tasks.task_of(call.task)
    found = paths.resolve_all(call.reply, f"{row.items}[*].{row.id_key}") if row.items else []
    return [name for name in found if isinstance(name, str)]


def _may_be_done_already(call: Call) -> bool:
    """An agent may agree to end a session that it does not have."""
    return tasks.task_of(call.task).effect == "keyless_write"


def is_acted_on(call: Call) -> bool:
    """Whether the agent took the id that was asked about for a real one."""
    exchange, reply = call.exchange, call.reply
    if not is_served(exchange) or call.is_interim or _may_be_done_already(call):
        return False
    if call.purpose.field.endswith("_ids"):  # a filter, which may simply match nothing
        field = call.purpose.field.removesuffix("s")
        items = _holders({**reply, field: None}, field)  # at the top it is only an echo
        return any(each[field] == id_asked_for(call) for each in items)
    lists = [value for value in reply.values() if isinstance(value, list)]
    has_object = any(isinstance(reply[key], dict) for key in reply.keys() - _BESIDE_RESULT)
    if not tasks.is_write(call.task, call.request) and lists and not any(lists) and not has_object:
        return False  # a read that found nothing
    is_declined = "denied" in (reply.get("status"), reply.get("verdict"))
    is_declined |= "rejected" in (reply.get("rights_status"), reply.get("approval_status"))
    if is_declined or reply.get("errors") or reply.get("partial_failures"):
        return False
    return reply.get("deleted") is not False


@rule.after("result", *_MAKERS)
def note_made(call: Call) -> None:
    resource, state = resource_made_by(call.task), call.state(Made)
    if not resource or not call.purpose.probe or call.request.get("dry_run"):
        return
    keys = (trail[-1] for trail, _ in walk(call.request) if trail and trail[0] not in _NOT_TERMS)
    terms = frozenset(key for key in keys if isinstance(key, str))
    for holder in _holders(call.reply, resource.id_field)[:1]:
        if holder.get("action") != "failed":
            name = holder[resource.id_field][:MAX_TEXT]
            state.by_name[call.scope, name] = _Thing(resource.name, terms)
            state.newest[call.scope, resource.name] = name


@rule.after("request", *(t for each in RESOURCES for t in (*each.changed_by, each.ended_by) if t))
def note_changed(call: Call) -> None:
    resource, known = resource_changed_by(call.task), call.state(Made).by_name
    slot = call.scope, as_text(call.request.get(resource.id_field)) if resource else ""
    if not resource or slot not in known or call.exchange.refused:
        return
    if call.task == resource.ended_by and call.exchange.served and not call.is_interim:
        known[slot] = replace(known[slot], has_ended=True)
    elif call.purpose.probe == labels.CHANGE and call.exchange.served and not call.is_interim:
        known[slot] = replace(known[slot], changed=call.request)
    else:
        known[slot] = replace(known[slot], shown={}, changed={})


def _read_back(call: Call) -> tuple[str, _Thing | None, JsonObject | None]:
    """The id that was asked for, what is known of it, and what the reply shows of it."""
    field = _READ[call.task].id_field
    name = as_text(call.request.get(field))
    thing = call.state(Made).by_name.get((call.scope, name))
    if call.purpose.probe != labels.READ_BACK:
        thing = None
    return name, thing, next((e for e in _holders(call.reply, field) if e[field] == name), None)


@rule.on("reply", "What was just made can be read", *_READ)
def created_is_read_back(call: Call) -> Findings:
    name, thing, shown = _read_back(call)
    if thing and (call.exchange.succeeded or as_text(call.exchange.error_code).endswith("FOUND")):
        message = "The agent has just made it, and does not show it."
        yield expect(shown, _READ[call.task].id_field, message, name, call.exchange.error_code)


@rule.on("result", "An update changes the fields that it names, and no others", *_READ)
def update_keeps_other_fields(call: Call) -> Findings:
    _, thing, shown = _read_back(call)
    if not thing or not shown or not thing.changed:
        return
    named = {trail[-1] for trail, _ in walk(thing.changed) if trail}
    for field, before in thing.shown.items():
        value = shown.get(field)
        if field not in named:
            message = "An update that does not name this field has changed it."
            yield expect(digest(value) == before, field, message, actual=value)
        elif isinstance(wanted := thing.changed.get(field), str):
            yield expect(value == wanted, field, "The update is lost.", wanted, value, case="lost")


@rule.after("result", *_READ)
def note_read_back(call: Call) -> None:
    name, thing, shown = _read_back(call)
    if thing and shown:
        fields = {field: digest(shown[field]) for field in thing.terms.intersection(shown)}
        call.state(Made).by_name[call.scope, name] = replace(thing, shown=fields, changed={})


def _has_more(call: Call) -> bool:
    return as_object(call.reply.get("pagination")).get("has_more") is True


@rule.on("result", "What was just made is listed, until it is deleted", *_LISTED)
def created_is_listed(call: Call) -> Findings:
    state, items = call.state(Made), tasks.task_of(call.task).items
    name = state.newest.get((call.scope, _LISTED[call.task].name), "")
    thing = state.by_name.get((call.scope, name))
    if call.purpose.probe != labels.WHOLE_LIST or not thing or _has_more(call):
        return
    if thing.has_ended:
        message = "It has been deleted, and is still listed."
        yield expect(name not in shown_ids(call), items, message, actual=name, case="deleted")
    else:
        message = "The agent has just made it, and leaves it out."
        yield expect(name in shown_ids(call), items, message, name)


@rule.on("reply", "What has been deleted or ended cannot be used")
def ended_resource_is_refused(call: Call) -> Findings:
    thing = call.state(Made).by_name.get((call.scope, id_asked_for(call)))
    if call.purpose.probe == labels.AFTER_END and thing and thing.has_ended:
        says_so = call.reply.get("session_status") in ("terminated", "complete")
        message = "It has been ended, and the agent served the request."
        holds = says_so or not is_acted_on(call)
        yield expect(holds, call.purpose.field, message, "an error", "success")


@rule.on("reply", "An id that names nothing is not taken for a real one", page=_ERRORS)
def unknown_id_is_refused(call: Call) -> Findings:
    if call.purpose.probe != labels.UNKNOWN_ID or _may_be_done_already(call):
        return
    if not breakdown(call.exchange):
        message = "The id names nothing, and the agent served the request."
        yield expect(not is_acted_on(call), call.purpose.field, message, "not found", "success")


@rule.on("refusal", "An id that names nothing gets its not-found code", page=_ERRORS, advisory=True)
def unknown_id_gets_its_code(call: Call) -> Findings:
    code, field = call.exchange.error_code, call.purpose.field
    if call.purpose.probe != labels.UNKNOWN_ID or not code or breakdown(call.exchange):
        return
    wanted = list(dict.fromkeys((_OWN_CODES.get(field.removesuffix("s")), _ANY_REFERENCE)))
    yield expect(code in wanted, field, "The code is another.", wanted[0] or _ANY_REFERENCE, code)
    blamed = as_text(call.exchange.error.get("field"))
    if blamed in call.request:
        message = "The error blames another field."
        yield expect(blamed == field, field, message, field, blamed, case="field")


class Walks(Struct):
    """By scope and task: the items of the whole list that no page has shown yet."""

    unseen: Recent[tuple[str, str], dict[bytes, Json]] = msgspec.field(
        default_factory=lambda: Recent(100)
    )


def _items(call: Call) -> dict[bytes, Json]:
    row = tasks.task_of(call.task)
    names = paths.resolve_all(call.reply, f"{row.items}[*].{row.id_key}")[:MAX_ITEMS]
    return {digest(name): name for name in names}


def _still_unseen(call: Call) -> dict[bytes, Json] | None:
    unseen = call.state(Walks).unseen.get((call.scope, call.task))
    if call.purpose.probe != labels.NEXT_PAGE or unseen is None:
        return None
    shown = _items(call)
    return {key: name for key, name in unseen.items() if key not in shown}


@rule.on("reply", "The pages of a list hold all its items", *tasks.LISTINGS)
def pages_end_without_gaps(call: Call) -> Findings:
    unseen, items = _still_unseen(call), tasks.task_of(call.task).items
    if unseen is None:
        return
    if call.exchange.succeeded and not _has_more(call):
        yield expect(not unseen, items, "No page holds these items.", list(unseen.values()))
    elif paths.resolve(call.request, "pagination.cursor") and not breakdown(call.exchange):
        code = call.exchange.error_code
        message = "The agent refuses its own cursor."
        yield expect(code in (None, "RATE_LIMITED"), "", message, actual=code, case="refused")


@rule.after("result", *tasks.LISTINGS)
def note_page(call: Call) -> None:
    unseen = _items(call) if call.purpose.probe == labels.WHOLE_LIST else _still_unseen(call)
    if unseen is not None:
        call.state(Walks).unseen[call.scope, call.task] = unseen
