"""The order of a run's storyboards: the least disturbing first, and so that many can overlap."""

from collections.abc import Sequence
from enum import IntEnum

from adcp_grade.storyboard.plan.footprint import Reach, footprint_of
from adcp_grade.storyboard.plan.planned import Planned
from adcp_grade.storyboard.plan.touches import ACCOUNTS, listed_by


class _Group(IntEnum):
    """A whole list is read while nothing is added to it, so its readers are kept together."""

    LISTS_RECORDS = 0  # first, while the lists are short
    LISTS_ACCOUNTS = 1  # meanwhile, once those have declared theirs
    USES_IDS = 2
    PROBES = 3  # they end by walking the lists that the others have filled


def in_order(storyboards: Sequence[Planned]) -> list[Planned]:
    """The user's own files keep the order that they were given in."""
    if any(planned.loaded.origin == "file" for planned in storyboards):
        return list(storyboards)
    return sorted(storyboards, key=_place)


def _place(planned: Planned) -> tuple[Reach, _Group]:
    steps = [step for _, step in planned.storyboard.steps()]
    if any(step.probes for step in steps):
        return Reach.RECORDS, _Group.PROBES
    reach = footprint_of(planned.storyboard).reach
    if reach > Reach.RECORDS:
        return reach, _Group.USES_IDS
    listed = {records for step in steps for records in listed_by(step)}
    if ACCOUNTS in listed:
        return Reach.RECORDS, _Group.LISTS_ACCOUNTS
    deletes = any((step.sample_request or {}).get("delete_missing") for step in steps)
    return reach, _Group.LISTS_RECORDS if listed or deletes else _Group.USES_IDS
