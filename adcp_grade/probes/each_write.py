"""Probes for any write: a retry, a used key, a race, a large batch and what must be validated."""

import asyncio

from adcp_grade.core.jsonvalue import JsonObject, as_list, as_text
from adcp_grade.probes.each_request import with_context
from adcp_grade.probes.examiner import Subject
from adcp_grade.rules import probe_labels as labels
from adcp_grade.spec import tasks
from adcp_grade.spec.resources import resource_made_by
from adcp_grade.spec.sites import value_at, with_value

_KEY = "idempotency_key"
_SMALL_BATCH, _LARGEST_BATCH = 3, 100
_ZONELESS_LENGTH = len("2030-01-01T00:00:00")


def _honours_keys(subject: Subject) -> bool:
    declared = subject.examiner.client.profile.capability("adcp.idempotency.supported") is True
    return declared and subject.is_served and tasks.needs_idempotency_key(subject.task, {})


async def retry(subject: Subject) -> None:
    if _honours_keys(subject) and subject.first:
        await subject.try_probe(with_context(subject.first_request), labels.RETRY)


async def key_reuse(subject: Subject) -> None:
    """An extension is part of the payload, and changes nothing if the agent takes the request."""
    request = {**subject.first_request, "ext": {"adcp_grade": {"attempt": 2}}}
    if _honours_keys(subject) and subject.examiner.is_valid(subject.task, request):
        await subject.try_probe(with_context(request), labels.KEY_REUSE, expects="refusal")


async def short_key(subject: Subject) -> None:
    if subject.is_served and tasks.needs_idempotency_key(subject.task, {}):
        request = await subject.examiner.working(subject.task)
        request[_KEY] = subject.examiner.client.ids.tag()
        await _post_if_invalid(subject, request, labels.SHORT_KEY, _KEY)


async def malformed_retry(subject: Subject) -> None:
    """The account stays, since it is part of what a key is stored under."""
    required = set(subject.examiner.shape(subject.task).required) - {_KEY, "account"}
    if subject.has_stored_reply and required:
        field = min(required)
        request = {name: value for name, value in subject.first_request.items() if name != field}
        await _post_if_invalid(subject, request, labels.MALFORMED_RETRY, field)


async def no_time_zone(subject: Subject) -> None:
    if not subject.is_served or not tasks.is_write(subject.task, {}):
        return
    request = await subject.examiner.working(subject.task)
    for site in subject.sites:
        moment = as_text(value_at(request, site.path))
        if site.shape.get("format") == "date-time" and len(moment) > _ZONELESS_LENGTH:
            request = with_value(request, site.path, moment[:_ZONELESS_LENGTH])
            await _post_if_invalid(subject, request, labels.NO_TIME_ZONE, site.field)
            return


async def _post_if_invalid(subject: Subject, request: JsonObject, label: str, field: str) -> None:
    if not subject.examiner.is_valid(subject.task, request):
        await subject.post(request, label, field=field, expects="refusal", is_malformed=True)


async def race(subject: Subject) -> None:
    if not _honours_keys(subject) or not resource_made_by(subject.task):
        return
    request = await subject.examiner.working(subject.task)
    copies = [subject.try_probe(request, labels.RACE, is_racing=True) for _ in range(2)]
    for outcome in await asyncio.gather(*copies, return_exceptions=True):
        if isinstance(outcome, BaseException):
            raise outcome


async def batch(subject: Subject) -> None:
    """As large as the schema allows if it can be a dry run, and otherwise small."""
    examiner, task = subject.examiner, subject.task
    resource = resource_made_by(task)
    if not resource or not resource.batch or not subject.is_served:
        return
    request, shape, size = await examiner.working(task), examiner.shape(task), _SMALL_BATCH
    if "dry_run" in shape.names and (most := shape.field(resource.batch).get("maxItems")):
        request, size = {**request, "dry_run": True}, min(most, _LARGEST_BATCH)
    items = [
        {**item, resource.id_field: f"{item.get(resource.id_field)}_{index}"}
        for item in as_list(request.get(resource.batch))[:1]
        for index in range(size)
    ]
    request = {**request, resource.batch: items}
    if items and examiner.is_valid(task, request):
        await subject.post(request, labels.BATCH)
