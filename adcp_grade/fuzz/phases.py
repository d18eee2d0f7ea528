"""What is sent: systematic cases, random combinations of them, and sequences on one resource.

The phases take turns in rounds of fixed size. So a short run has some of each, and the same seed
sends the same cases however fast the agent is.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from random import Random
from typing import TypeVar

from hypothesis.strategies import SearchStrategy, just

from adcp_grade.fuzz.player import Player
from adcp_grade.fuzz.search import any_value_at, one_of, smallest_failing
from adcp_grade.fuzz.sightings import Findings, Sighting
from adcp_grade.probes.cases import Case, remoteness, systematic_cases
from adcp_grade.probes.drafts import Edit
from adcp_grade.spec.resources import RESOURCES, Resource
from adcp_grade.spec.sites import Site
from adcp_grade.spec.variations import PRESENT

T = TypeVar("T")

_BLOCK = 20  # systematic cases that share their resources
_SITES_A_BLOCK, _MOST_BLOCKS = 100, 9
_COMBINATIONS, _FIELDS_TO_COMBINE = 14, 14
_SEQUENCES, _SEQUENCE_LENGTH, _MOVES_TO_DRAW_ON = 10, 24, 6
_PICKS = 6
_NEAR = 3  # the greatest depth of a field that moves a resource through its life


class Phases:
    def __init__(self, player: Player, findings: Findings, tasks: list[str], seed: int) -> None:
        self._player, self._findings, self._tasks = player, findings, tasks
        self._random = Random(seed)
        self.sites = {task: list(player.prober.sites(task)) for task in tasks}
        self._pending = {task: self._systematic_cases(task) for task in tasks}
        self._served: dict[str, dict[Site, list[Edit]]] = defaultdict(dict)
        self._refused: dict[str, set[tuple[str | int, ...]]] = defaultdict(set)
        self._moves: dict[str, list[Case]] = defaultdict(list)

    async def round(self) -> bool:
        """Returns whether there was anything to send."""
        sent_before = self._player.cases_sent
        self._player.on_case = self._learn
        for task in self._tasks:
            # A task with many fields gets more of the time.
            for _ in range(1 + min(len(self.sites[task]) // _SITES_A_BLOCK, _MOST_BLOCKS)):
                await self._systematic(list(islice(self._pending[task], _BLOCK)))
        self._player.on_case = lambda _case, _served: None
        for task in self._tasks:
            await self._combinations(task)
        for resource in RESOURCES:
            await self._sequences(resource)
        return self._player.cases_sent > sent_before

    def _systematic_cases(self, task: str) -> Iterator[Case]:
        yield from (Case(task, pick=pick) for pick in range(1, _PICKS))
        for case in systematic_cases(task, self.sites[task]):
            [(site, variation)] = case.edits
            above = (site.path[:end] for end in range(1, len(site.path)))
            # Below a field that the agent turns away, only a first try of each field is worth it.
            if variation is PRESENT or self._refused[task].isdisjoint(above):
                yield case

    def _learn(self, case: Case, was_served: bool) -> None:
        if len(case.edits) != 1:
            return
        [edit] = case.edits
        if was_served:
            self._served[case.task].setdefault(edit.site, []).append(edit)
            for end in range(1, len(edit.site.path) + 1):
                self._refused[case.task].discard(edit.site.path[:end])
        elif edit.variation is PRESENT and edit.site not in self._served[case.task]:
            self._refused[case.task].add(edit.site.path)
        is_switch = edit.site.shape.members or "boolean" in edit.site.shape.types
        if len(edit.site.path) <= _NEAR and (is_switch or (was_served and _is_plain(edit))):
            self._moves[case.task].append(case)

    async def _systematic(self, block: list[Case]) -> None:
        while block and (sightings := await self._player.play(block)):
            block = block[len(sightings[0].cases) :]
            for sighting in sightings:
                await self._reduce(sighting)

    async def _reduce(self, sighting: Sighting) -> None:
        """Most faults need one case alone. Some need what earlier ones left behind."""
        *earlier, last = sighting.cases
        plainer = Case(last.task, tuple(Edit(site) for site, _ in last.edits))
        for case in dict.fromkeys((Case(last.task), plainer, last)):
            for again in await self._player.play([case], sighting.symptom):
                self._findings.add(again)
                return
        if self._findings.has_room_for_sequence(sighting.symptom):
            slots = [just(case) for case in earlier]
            if not await self._search(slots, lambda some: [*some, last], 12, sighting):
                self._findings.add(sighting, repeats=False)

    async def _combinations(self, task: str) -> None:
        served = self._served[task]
        if len(served) < 2:
            return
        # Faults of two fields are mostly of shallow ones, which mean more to the agent.
        weights = [2.0 ** -remoteness(site) for site in served]
        sites = dict.fromkeys(self._random.choices(list(served), weights, k=_FIELDS_TO_COMBINE))
        slots = [one_of(served[site]) | any_value_at(site) for site in sites]
        pick = self._random.choice((0, self._random.randrange(_PICKS)))
        await self._search(slots, lambda edits: [Case(task, tuple(edits), pick)], _COMBINATIONS)

    async def _sequences(self, resource: Resource) -> None:
        makers = [task for task in resource.made_by if task in self._player.prober.served]
        acting = [task for task in self._tasks if self._acts_on(task, resource)]
        if not makers or not acting:
            return
        # A few moves at a time, so that each order of them comes up.
        writes = [task for task in acting if task in (*resource.changed_by, *resource.made_by)]
        moves = [self._move(task) for task in self._random.choices(acting, k=2)]
        moves += [
            self._move(t) for t in self._random.choices(writes or acting, k=_MOVES_TO_DRAW_ON)
        ]
        first = self._random.choice(
            (Case(makers[0]), self._move(makers[0])._replace(reuses_name=False))
        )
        slots = [one_of(moves)] * _SEQUENCE_LENGTH
        await self._search(slots, lambda some: [first, *some], _SEQUENCES)

    def _acts_on(self, task: str, resource: Resource) -> bool:
        if task in resource.made_by:
            return bool(resource.batch)  # it is changed by being synced again
        if task in (*resource.changed_by, resource.read_by, resource.listed_by, resource.ended_by):
            return True
        others = (each for each in RESOURCES if each is not resource)
        if any(task in (each.read_by, each.ended_by, *each.changed_by) for each in others):
            return False
        names = self._player.prober.shape(task).names
        return resource.id_field in names or f"{resource.id_field}s" in names

    def _move(self, task: str) -> Case:
        options = [Case(task), *self._moves[task]]
        weights = [4.0 if _is_switch(case) else 1.0 for case in options]
        return self._random.choices(options, weights)[0]._replace(reuses_name=True)

    async def _search(
        self,
        slots: Sequence[SearchStrategy[T]],
        cases_of: Callable[[list[T]], list[Case]],
        tries: int,
        wanted: Sighting | None = None,
    ) -> bool:
        """Look for something new, or for `wanted`, and keep the least that shows it."""
        smallest: Sighting | None = None

        async def fails(chosen: list[T]) -> bool:
            nonlocal smallest
            aim = smallest or wanted
            sightings = await self._player.play(cases_of(chosen), aim and aim.symptom)
            for sighting in sightings:
                if len(sighting.cases) == 1 or self._findings.has_room_for_sequence(
                    sighting.symptom
                ):
                    if smallest is None or sighting.size <= smallest.size:
                        smallest = sighting
                    return True
            return False

        try:
            await smallest_failing(slots, fails, tries=tries, seed=self._random.getrandbits(32))
        finally:  # the time may run out half way
            if smallest:
                self._findings.add(smallest)
        return smallest is not None


def _is_plain(edit: Edit) -> bool:
    return edit.variation is PRESENT or "number" in edit.site.shape.types


def _is_switch(case: Case) -> bool:
    """Such as `paused` or `canceled`, which move a resource to another state."""
    return all("boolean" in site.shape.types for site, _ in case.edits)
