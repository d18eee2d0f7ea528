"""From a sighting to the least that still shows it."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import TypeVar

from adcp_grade.fuzz.player import Player
from adcp_grade.fuzz.sightings import Findings, Sighting
from adcp_grade.probes.cases import Case
from adcp_grade.probes.drafts import Edit
from adcp_grade.spec.sites import Site

T = TypeVar("T")

_MAX_TRIES, _MAX_ADVISORY_TRIES, _TRIES_BEFORE_DOUBT = 160, 14, 8

Cases = tuple[Case, ...]
Cuts = Callable[[Cases], Iterator[Cases]]


async def shrink_and_keep(sighting: Sighting, player: Player, findings: Findings) -> None:
    """Whatever phase it came from, no call or field is left that the fault can do without."""
    symptom, first = sighting.symptom, sighting
    suspects = findings.suspects(symptom)
    if len(sighting.cases) > 1 and not findings.has_room_for_sequence(sighting):
        alone = await player.play(sighting.cases[-1:], symptom)
        if not alone:
            return
        sighting = alone[0]
    tried = {sighting.cases}
    most_tries = _MAX_TRIES if sighting.finding.severity == "required" else _MAX_ADVISORY_TRIES
    try:
        for cuts in _passes(len(first.cases), suspects):
            while len(tried) < most_tries:
                cases = next((each for each in cuts(sighting.cases) if each not in tried), None)
                if cases is None:
                    break
                tried.add(cases)
                sighting = next(iter(await player.play(cases, symptom)), sighting)
                is_stuck = len(tried) == _TRIES_BEFORE_DOUBT and sighting is first
                if is_stuck and not await player.play(first.cases, symptom):
                    return  # it comes of something else than these cases
    finally:  # the time may run out half way
        findings.add(sighting, repeats=sighting is not first or len(sighting.cases) == 1)
        if sighting.is_in_doubt:
            player.hangs.look_into(sighting, player.prober.client)


def _passes(length: int, suspects: set[Site]) -> Iterator[Cuts]:
    """Fewer calls, then each call made plainer. Once more, as each makes room for the other."""
    for _ in range(2):
        yield partial(_fewer, suspects)
        for back in range(1, length + 1):
            yield partial(_with_plainer, back)


def _fewer(suspects: set[Site], cases: Cases) -> Iterator[Cases]:
    """The boldest cuts first."""
    *earlier, last = cases
    yield (Case(last.task),)
    if likely := tuple(edit for edit in last.edits if edit.site in suspects):
        yield (last._replace(edits=likely),)
    for kept in _parts(earlier):
        yield (*kept, last)


def _with_plainer(back: int, cases: Cases) -> Iterator[Cases]:
    index = len(cases) - back
    if index >= 0:
        for plainer in _plainer(cases[index]):
            yield (*cases[:index], plainer, *cases[index + 1 :])


def _plainer(case: Case) -> Iterator[Case]:
    for edits in _parts(list(case.edits)):
        yield case._replace(edits=tuple(edits))
    for index, edit in enumerate(case.edits):
        for site in (*edit.site.ancestors, edit.site):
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
