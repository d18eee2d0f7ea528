"""From a sighting to the least that still shows it."""

from collections.abc import Iterator
from typing import TypeVar

from adcp_grade.fuzz.player import Player
from adcp_grade.fuzz.sightings import Findings, Sighting
from adcp_grade.probes.cases import Case
from adcp_grade.probes.drafts import Edit
from adcp_grade.spec.variations import PRESENT

T = TypeVar("T")

_MAX_TRIES = 80

Cases = tuple[Case, ...]


async def shrink_and_keep(sighting: Sighting, player: Player, findings: Findings) -> None:
    """Whatever phase it came from, no call or field is left that the fault can do without."""
    tried, repeats = {sighting.cases}, False
    try:
        while len(tried) < _MAX_TRIES:
            cases = next((each for each in _smaller(sighting.cases) if each not in tried), None)
            if cases is None:
                break
            tried.add(cases)
            for again in await player.play(cases, sighting.symptom):
                sighting, repeats = again, True
    finally:  # the time may run out half way
        findings.add(sighting, repeats=repeats or len(sighting.cases) == 1)


def _smaller(cases: Cases) -> Iterator[Cases]:
    """The boldest cuts first."""
    *earlier, last = cases
    yield (Case(last.task),)
    yield (last,)
    for kept in _parts(earlier):
        yield (*kept, last)
    for index, case in reversed(list(enumerate(cases))):
        for plainer in _plainer(case):
            yield (*cases[:index], plainer, *cases[index + 1 :])


def _plainer(case: Case) -> Iterator[Case]:
    for edits in _parts(list(case.edits)):
        yield case._replace(edits=tuple(edits))
    for index, (site, variation) in enumerate(case.edits):
        if variation is not PRESENT:
            yield case._replace(edits=(*case.edits[:index], Edit(site), *case.edits[index + 1 :]))
    yield case._replace(pick=0)
    yield case._replace(reuses_name=False)


def _parts(items: list[T]) -> Iterator[list[T]]:
    """The list without one of its halves, then without a quarter, and so on down to one item."""
    size = len(items)
    while size:
        for start in range(0, len(items), size):
            yield items[:start] + items[start + size :]
        size = (size + 1) // 2 if size > 1 else 0
