"""Probes for any task: envelope fields, versions, listed values, broken fields and unknown ids."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import islice

from adcp_grade.core.exchange import is_served
from adcp_grade.core.jsonvalue import MISSING, JsonObject
from adcp_grade.probes.cases import Case
from adcp_grade.probes.drafts import Edit
from adcp_grade.probes.examiner import Subject, target_of
from adcp_grade.results.skips import SkipStep
from adcp_grade.rules import probe_labels as labels
from adcp_grade.spec import samples, tasks
from adcp_grade.spec.sites import Site, value_at
from adcp_grade.spec.variations import broken_variations, fixed
from adcp_grade.spec.versions import is_between

_KEY = "idempotency_key"
_ENVELOPE = frozenset(
    {"adcp_version", "adcp_major_version", "context", "context_id", "ext"}
    | {"governance_context", "push_notification_config"}
)
_UNKNOWN_FIELDS: JsonObject = {
    "ext": {"adcp_grade": {"probe": True}},
    "field_of_a_later_release": True,
}
# How many of each a task gets. A write costs the agent more, and leaves more to undo.
_VALUES_FOR = {"read": 3, "write": 1}
_BREAKS_FOR = {"read": 2, "write": 5}

# The mistakes that buyers make most, by the name of the variation and where it is worth making.
_MISTAKES: tuple[tuple[str, Callable[[Site], bool]], ...] = (
    ("text", lambda site: not {"number", "integer"}.isdisjoint(site.shape.types)),
    ("an empty list", lambda site: True),
    ("nothing", lambda site: site.name == _KEY),
    ("text", lambda site: "array" in site.shape.types),
    ("nothing", lambda site: site.name != _KEY),
    ("text of the wrong form", lambda site: site.name != _KEY),
    ("an unlisted value", lambda site: True),
    ("a list", lambda site: site.name != _KEY),
    ("a number", lambda site: site.name != _KEY),
)


def with_context(request: JsonObject) -> JsonObject:
    return {**request, "context": samples.CONTEXT}


def _kind(task: str) -> str:
    return "write" if tasks.is_write(task, {}) else "read"


async def envelope_fields(subject: Subject) -> None:
    """All at once, and one by one only if that is refused."""
    examiner, task = subject.examiner, subject.task
    if not subject.is_served or not is_between(examiner.schemas.version, "3.1"):
        await subject.post(with_context(await examiner.working(task)), labels.CONTEXT)
        return
    ids, declared = examiner.client.ids, examiner.shape(task).names
    fields: JsonObject = {
        "context_id": ids.uuid(),
        "governance_context": samples.WORD,
        "push_notification_config": {"url": samples.URL, "operation_id": ids.uuid()},
    }
    # A task that uses a field may well refuse a made-up value.
    fields = {name: value for name, value in fields.items() if name not in declared}
    fields["context"] = samples.CONTEXT
    working = await examiner.working(task)
    for name, value in _UNKNOWN_FIELDS.items():
        if examiner.is_valid(task, {**working, name: value}):
            fields[name] = value

    async def is_served_with(extra: JsonObject, field: str) -> bool:
        key = {_KEY: ids.uuid()} if field in ("", _KEY) else {}
        request = {**key, **await examiner.working(task), **extra}
        exchange = await subject.try_probe(
            request, labels.ENVELOPE, field=field, has_fresh_key=True
        )
        return exchange is None or is_served(exchange)

    # A failure must leave its key free, and this shows it at no further cost.
    freed_key = {_KEY: subject.refused_key} if subject.refused_key else {}
    if await is_served_with(fields | freed_key, ""):
        return
    if not is_served(await examiner.send_plain(task)):
        return  # it is the repetition that is refused
    for name, value in fields.items():
        await is_served_with({name: value}, name)
    if not tasks.needs_idempotency_key(task, {}):
        await is_served_with({}, _KEY)


async def other_version(subject: Subject) -> None:
    """From 3.1, two versions that disagree. Before that, a major version that nobody has."""
    if not subject.is_served:
        return
    request = await subject.examiner.working(subject.task)
    request["adcp_major_version"] = 2 if "adcp_version" in request else 99
    if _KEY not in request:
        await subject.post(request, labels.OTHER_VERSION, expects="refusal")
        return
    exchange = await subject.try_probe(request, labels.OTHER_VERSION, expects="refusal")
    if exchange and exchange.refused:
        subject.refused_key = request[_KEY]


async def listed_values(subject: Subject) -> None:
    """The last value of a list is the likeliest to be newer than the agent's code.

    Statuses come first, since the rules can tell whether a filter on them is applied.
    """
    examiner, task = subject.examiner, subject.task
    if not subject.is_served:
        return
    choices = {
        site.field: site
        for site in sorted(subject.sites, key=lambda site: "status" not in site.name)
        if len(site.shape.members or ()) > 1 and site.path[0] not in (*_ENVELOPE, "account")
    }
    for field, site in islice(choices.items(), _VALUES_FOR[_kind(task)]):
        value = (site.shape.members or [])[-1]
        request = await examiner.request(Case(task, (Edit(site, fixed(repr(value), value)),)))
        if examiner.is_valid(task, request):
            await subject.post(request, labels.ENUM_VALUE, field=field)


async def broken_fields(subject: Subject) -> None:
    examiner, task = subject.examiner, subject.task
    working = await examiner.working(task)
    for edit in islice(_mistakes(subject, working), _BREAKS_FOR[_kind(task)]):
        case = Case(task, (edit,))
        with suppress(SkipStep):
            request = await examiner.request(case)
            if not examiner.is_valid(task, request):
                purpose = await examiner.purpose(case, is_malformed=True)
                await examiner.post(task, request, purpose)


def _mistakes(subject: Subject, working: JsonObject) -> Iterator[Edit]:
    """In the fields of the working request. A read may have none, so any of its fields will do."""
    sites = [site for site in subject.sites if site.path and site.path[0] not in _ENVELOPE]
    sites = [site for site in sites if len(site.path) == 1 or site.path[0] != "account"]
    used = [site for site in sites if value_at(working, site.path) is not MISSING]
    for pool in (used, sites) if _kind(subject.task) == "read" else (used,):
        for name, suits in _MISTAKES:
            edits = (
                Edit(site, variation)
                for site in filter(suits, pool)
                for variation in broken_variations(site)
                if variation.name == name and (pool is used or site not in used)
            )
            yield from islice(edits, 1)


async def unknown_id(subject: Subject) -> None:
    examiner, task = subject.examiner, subject.task
    request = await examiner.working(task)
    if subject.is_served and (target := target_of(task, request)):
        request = target.replaced(request, examiner.unknown_id(target.name))
        await subject.post(
            with_context(request), labels.UNKNOWN_ID, field=target.field, expects="refusal"
        )
