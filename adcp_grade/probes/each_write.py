"""Probes for any write: a retry, a used key, a race and a large batch."""

import asyncio

from adcp_grade.core.jsonvalue import as_list
from adcp_grade.probes.examiner import Subject
from adcp_grade.rules import probe_labels as labels
from adcp_grade.spec import tasks
from adcp_grade.spec.resources import resource_made_by

_SMALL_BATCH, _LARGEST_BATCH = 3, 100


def _honours_keys(subject: Subject) -> bool:
    declared = subject.examiner.client.profile.capability("adcp.idempotency.supported") is True
    return declared and subject.is_served and tasks.needs_idempotency_key(subject.task, {})


async def retry(subject: Subject) -> None:
    if _honours_keys(subject) and subject.first:
        await subject.try_probe(subject.first_request, labels.RETRY)


async def key_reuse(subject: Subject) -> None:
    """An extension is part of the payload, and changes nothing if the agent takes the request."""
    request = {**subject.first_request, "ext": {"adcp_grade": {"attempt": 2}}}
    if _honours_keys(subject) and subject.examiner.is_valid(subject.task, request):
        await subject.try_probe(request, labels.KEY_REUSE, expects="refusal")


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
