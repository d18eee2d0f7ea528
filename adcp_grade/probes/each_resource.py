"""Probes over the life of a resource, and through the pages of a list."""

from adcp_grade.core import paths
from adcp_grade.core.exchange import is_served
from adcp_grade.core.jsonvalue import JsonObject, as_list, as_object
from adcp_grade.probes.cases import Case
from adcp_grade.probes.drafts import Edit
from adcp_grade.probes.examiner import FULL_PAGE, Subject
from adcp_grade.rules import probe_labels as labels
from adcp_grade.spec import samples, tasks
from adcp_grade.spec.resources import Resource, resource_made_by

_PAGES = 3
# The same query need not find the same items twice, and a report has no pages.
_CURATED = ("get_products", "get_signals", "get_media_buy_delivery")
_MAX_CHANGES = 2
_WORDS = ("name", "description", "policy")  # fields that any text suits


async def life(subject: Subject) -> None:
    """Make one, read it, list it, change it twice, end it, and then use it."""
    examiner, resource = subject.examiner, resource_made_by(subject.task)
    if resource is None or not subject.is_served:
        return
    edits = tuple(Edit(site) for site in subject.sites if site.path in [(w,) for w in _WORDS])
    case = Case(subject.task, edits)
    request = await examiner.request(case)
    if not examiner.is_valid(subject.task, request):
        return
    if not is_served(await examiner.send(subject.task, request, await examiner.purpose(case))):
        return
    await _read(subject, resource)
    await _list(subject, resource)
    if resource.read_by:
        await _change(subject, resource)
    await _end(subject, resource)


async def _change(subject: Subject, resource: Resource) -> None:
    examiner = subject.examiner
    for task in resource.changed_by:
        if task not in examiner.served:
            continue
        for name in [each for each in _WORDS if each in examiner.shape(task).names][:_MAX_CHANGES]:
            change = {name: f"{samples.WORD} {examiner.client.ids.tag()}"}
            request = await examiner.working(task) | change
            if examiner.is_valid(task, request):
                await examiner.probe(task, request, labels.CHANGE, field=name)
                await _read(subject, resource)


async def _read(subject: Subject, resource: Resource) -> None:
    examiner = subject.examiner
    if resource.read_by in examiner.served:
        request = await examiner.working(resource.read_by)
        await examiner.probe(resource.read_by, request, labels.READ_BACK)


async def _list(subject: Subject, resource: Resource) -> None:
    examiner = subject.examiner
    if resource.listed_by in examiner.served:
        request = await examiner.listing(resource.listed_by)
        await examiner.probe(resource.listed_by, request, labels.WHOLE_LIST)


async def _end(subject: Subject, resource: Resource) -> None:
    examiner = subject.examiner
    if resource.ended_by not in examiner.served:
        return
    uses = [task for task in (resource.read_by, *resource.changed_by) if task in examiner.served]
    requests = {task: await examiner.working(task) for task in uses}
    if not is_served(await examiner.send_plain(resource.ended_by)):
        return
    for task, request in requests.items():
        await examiner.probe(
            task, request, labels.AFTER_END, field=resource.id_field, expects="refusal"
        )
    await _list(subject, resource)


def can_be_walked(task: str) -> bool:
    return tasks.task_of(task).is_listing and task not in _CURATED


async def pages(subject: Subject) -> None:
    """Fetch the whole list, and then the same list in a few pages."""
    examiner, task, row = subject.examiner, subject.task, tasks.task_of(subject.task)
    if not can_be_walked(task) or not subject.is_served:
        return
    if "pagination" not in examiner.shape(task).names:
        return
    request = await examiner.listing(task)
    whole = (await examiner.probe(task, request, labels.WHOLE_LIST)).fields
    count = len(as_list(whole.get(row.items)))
    if count < 2 or as_object(whole.get("pagination")).get("has_more"):
        return
    page: JsonObject = {"max_results": min(-(-count // _PAGES), FULL_PAGE)}
    for _ in range(_PAGES + 1):  # the last may be empty
        reply = await examiner.probe(task, {**request, "pagination": page}, labels.NEXT_PAGE)
        cursor = paths.resolve(reply.fields, "pagination.cursor")
        if not cursor or paths.resolve(reply.fields, "pagination.has_more") is not True:
            return
        page = {**page, "cursor": cursor}
