"""The fixed probes that a step can ask for by name, and the tasks that each is for."""

from collections.abc import Awaitable, Callable, Collection
from contextlib import suppress
from typing import NamedTuple

from adcp_grade.core.exchange import Exchange, is_served
from adcp_grade.probes import each_request, each_resource, each_write, strangers
from adcp_grade.probes.examiner import Examiner, Subject
from adcp_grade.results.skips import SkipStep
from adcp_grade.spec.resources import resource_made_by


class Probe(NamedTuple):
    send: Callable[[Subject], Awaitable[None]]
    suits: Callable[[str], object] = lambda _task: True
    lists: bool = False  # it may ask for a whole list, whichever task it is sent for


def _has_a_life(task: str) -> bool:
    resource = resource_made_by(task)
    return bool(resource and (resource.read_by or resource.listed_by or resource.ended_by))


# In the order in which they are sent.
PROBES = {
    "retry": Probe(each_write.retry),
    "key_reuse": Probe(each_write.key_reuse),
    "unknown_id": Probe(each_request.unknown_id),
    "no_credential": Probe(strangers.no_credential),
    "made_up_credential": Probe(strangers.made_up_credential),
    "other_account": Probe(strangers.other_account),
    "race": Probe(each_write.race),
    "batch": Probe(each_write.batch),
    "short_key": Probe(each_write.short_key),
    "malformed_retry": Probe(each_write.malformed_retry),
    "no_time_zone": Probe(each_write.no_time_zone),
    "other_version": Probe(each_request.other_version),
    "envelope_fields": Probe(each_request.envelope_fields),
    "listed_values": Probe(each_request.listed_values),
    "broken_fields": Probe(each_request.broken_fields),
    "life": Probe(each_resource.life, _has_a_life, lists=True),
    "pages": Probe(each_resource.pages, each_resource.can_be_walked),
    "other_accounts_list": Probe(strangers.other_accounts_list, strangers.lists_resources),
    "other_principal": Probe(strangers.other_principal, strangers.has_private_state),
}


async def examine(examiner: Examiner, task: str, names: Collection[str]) -> Exchange:
    """Send the named probes. Gives a call of the task that was served, or else its first.

    Raises `SkipStep` if nothing could be sent.
    """
    await examiner.settle_makers(task)
    subject = Subject(examiner, task, await examiner.settle(task))
    if task in examiner.withheld:
        raise examiner.withheld[task].error()
    async with examiner.posting():
        for name, probe in PROBES.items():
            if name in names and not examiner.is_hanging:
                with suppress(SkipStep):  # the write gate may hold back any one request
                    await probe.send(subject)
    strangers.skip_if_second_is_refused(examiner)
    calls = [each for each in examiner.sent if each.operation == task]
    if not calls and not subject.is_served:
        raise SkipStep("nothing_served", f"The agent served no plain request of {task}.")
    if not calls:
        raise SkipStep("probe_skipped", "The run made nothing for this task to act on.")
    served = (each for each in calls if is_served(each) and each.purpose.expects != "refusal")
    return subject.first or next(served, calls[0])
