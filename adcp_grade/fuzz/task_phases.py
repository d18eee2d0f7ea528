"""The ways of trying one task. Each sends a case at a time, and says whether it has more."""

import math
from collections.abc import Awaitable, Callable, Iterator
from functools import cached_property, partial
from random import Random
from typing import NamedTuple

from adcp_grade.core.jsonvalue import JsonObject
from adcp_grade.fuzz.deck import (
    Deck,
    Edits,
    allowed_edits,
    broken_edits,
    goes_alone,
    in_order,
    parted,
)
from adcp_grade.fuzz.mixing import PICKS, Mixer
from adcp_grade.fuzz.packing import Pack, case_of
from adcp_grade.fuzz.search import any_value_at, smallest_failing
from adcp_grade.fuzz.sightings import Sighting
from adcp_grade.fuzz.survey import Survey
from adcp_grade.fuzz.trials import Trials
from adcp_grade.probes.cases import Case, remoteness
from adcp_grade.probes.drafts import Edit
from adcp_grade.spec import tasks
from adcp_grade.spec.sites import Site
from adcp_grade.spec.variations import PRESENT

_FREE_VALUE_TRIES, _FREE_VALUE_FIELDS = 6, 8


class Phase(NamedTuple):
    share: float  # of the requests, against other phases
    step: Callable[[], Awaitable[bool]]
    steps_a_turn: int = 12  # which share their resources


class TaskPhases:
    def __init__(
        self, task: str, sites: list[Site], working: JsonObject, trials: Trials, random: Random
    ) -> None:
        self.task, self._trials, self._random = task, trials, random
        self.edits, self._broken = allowed_edits(sites, working), broken_edits(sites)
        self._working = working
        self.survey = Survey(task, self.edits)
        self.mixer = Mixer(task, self.edits, self._broken, self.survey, random)

    @cached_property
    def size(self) -> float:
        """A task with four times the fields gets twice the cases. A write needs reads beside it."""
        fields = sum(2.0 ** -remoteness(site) for site in self.edits)
        return math.sqrt(1 + fields) * (1.8 if tasks.is_write(self.task, {}) else 1)

    def phases(self) -> list[Phase]:
        is_write = tasks.is_write(self.task, {})
        picks = (Case(self.task, pick=pick) for pick in range(1, PICKS))
        core, others = parted(self.edits, self._working)
        broken_core, broken_others = parted(self._broken, self._working)
        # Only a write can be caught acting on what is broken.
        on_broken = 4 if is_write else 1
        return [
            Phase(6, partial(self._single, self._one_by_one(core))),
            Phase(on_broken, partial(self._single, self._one_by_one(broken_core))),
            Phase(8, partial(self._sweep, Deck(_packable(self.edits)))),
            Phase(6, self._survey),
            Phase(2, partial(self._single, self._one_by_one(others))),
            Phase(on_broken, partial(self._single, self._one_by_one(broken_others))),
            Phase(1, partial(self._sweep, Deck(_packable(self._broken)))),
            Phase(1, partial(self._single, picks)),
            Phase(0.5, partial(self._turn_page, self._pages()), 2),
            Phase(8, self._mix),
            Phase(0.2, self._free_values, 1),
        ]

    def _one_by_one(self, edits: Edits) -> Iterator[Case]:
        for edit in in_order(edits):
            is_plain = not edit.variation.breaks
            yield case_of(self.task, self.survey.with_needs([edit]) if is_plain else [edit])

    async def _single(self, cases: Iterator[Case]) -> bool:
        """Other fields may keep the agent from reading one, or leave its reply empty."""
        if case := next(cases, None):
            outcome = await self._trials.attempt(case)
            if len(outcome.held) == 1 and not case.breaks_schema:
                self.survey.learn(list(outcome.held), outcome)
        return case is not None

    async def _sweep(self, deck: Deck) -> bool:
        """Every edit once, in as few requests as will hold them, whatever the agent answers."""
        pack = Pack()
        for edit in deck.tops():
            if pack.take(edit):
                deck.remove(edit)
            if pack.is_full:
                break
        if pack.edits:
            outcome = await self._trials.attempt(case_of(self.task, pack.edits))
            for edit in pack.edits:
                if edit not in outcome.held:
                    deck.put_back(edit)
        return bool(deck)

    async def _survey(self) -> bool:
        if case := self.survey.next_case():
            self.survey.follow_up(await self._trials.attempt(case))
        return case is not None

    async def _mix(self) -> bool:
        await self._trials.attempt(self.mixer.any_mix())
        return True

    def _pages(self) -> Iterator[list[Case]]:
        """A short page, and then the agent's own cursor: as it is, and with each awkward ending."""
        by_path = {site.path: edits for site, edits in self.edits.items()}
        for short in by_path.get(("pagination", "max_results"), [])[:1]:
            for cursor in by_path.get(("pagination", "cursor"), []):
                yield [Case(self.task, (short,)), *[Case(self.task, (short, cursor))] * 2]

    async def _turn_page(self, pages: Iterator[list[Case]]) -> bool:
        if cases := next(pages, None):
            await self._trials.play(cases)
        return cases is not None

    async def _free_values(self) -> bool:
        """Text and numbers that no list of awkward values holds."""
        served = list(self.survey.served)
        weights = [2.0 ** -remoteness(site) for site in served]
        drawn = self._random.choices(served, weights, k=4 * _FREE_VALUE_FIELDS) if served else []
        values = map(any_value_at, dict.fromkeys(drawn))
        slots = [each for each in values if not each.is_empty][:_FREE_VALUE_FIELDS]
        found: list[Sighting] = []

        async def fails(edits: list[Edit]) -> bool:
            target = found[0].symptom if found else None
            sightings = await self._trials.player.play([Case(self.task, tuple(edits))], target)
            found[:] = sightings[:1] or found
            return bool(sightings)

        if slots:
            seed = self._random.getrandbits(32)
            await smallest_failing(slots, fails, tries=_FREE_VALUE_TRIES, seed=seed)
            await self._trials.keep(found)
        return True


def _packable(edits: Edits) -> Edits:
    """Any other value shows a field to be present, too."""
    return {
        site: [edit for edit in each if edit.variation is not PRESENT] or each
        for site, each in edits.items()
        if each and not goes_alone(each[0])
    }
