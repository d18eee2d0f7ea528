"""What is sent: systematic cases, random combinations of them, and sequences on one resource.

The phases take turns in rounds of fixed size. So a short run has some of each, and the same seed
sends the same cases however fast the agent is.
"""

from collections import defaultdict
from collections.abc import Iterator
from itertools import islice
from random import Random

from adcp_grade.fuzz.player import Player
from adcp_grade.fuzz.search import any_value_at, smallest_failing
from adcp_grade.fuzz.shrinking import shrink_and_keep
from adcp_grade.fuzz.sightings import Findings, Sighting
from adcp_grade.probes.cases import Case, holder_of, remoteness, sweeps, systematic_cases
from adcp_grade.probes.drafts import Edit
from adcp_grade.spec.resources import RESOURCES, Resource
from adcp_grade.spec.sites import Site, Trail
from adcp_grade.spec.variations import PRESENT, is_reference

_BLOCK = 20  # cases that share their resources
_SITES_A_BLOCK, _MOST_BLOCKS = 150, 5
_FREE_VALUE_TRIES, _FREE_VALUE_FIELDS = 6, 8
_SEQUENCES, _SEQUENCE_LENGTH, _OTHER_MOVES = 6, 12, 3
_PICKS = 6
_NEAR = 3  # the greatest depth of a field that moves a resource through its life
_ENVELOPE = ("adcp_version", "adcp_major_version", "account", "idempotency_key")


class Phases:
    def __init__(self, player: Player, findings: Findings, tasks: list[str], seed: int) -> None:
        self._player, self._findings, self._tasks = player, findings, tasks
        self._random = Random(seed)
        self.sites = {task: list(player.prober.sites(task)) for task in tasks}
        self._pending = {task: self._systematic_cases(task) for task in tasks}
        self._sweeps = {task: sweeps(task, self.sites[task]) for task in tasks}
        # The edits that were served alone: by task, by the object that holds them, and by site.
        self._served: dict[str, dict[Trail, dict[Site, list[Edit]]]] = defaultdict(dict)
        self._present: dict[str, dict[Trail, dict[Site, list[Edit]]]] = defaultdict(dict)
        self._refused: dict[str, set[Trail]] = defaultdict(set)
        self._switches: dict[str, list[Case]] = defaultdict(list)
        self._moves: dict[str, list[Case]] = defaultdict(list)

    async def round(self) -> bool:
        """Returns whether there was anything to send."""
        sent_before = self._player.cases_sent
        self._player.on_case = self._learn
        for task in self._tasks:
            # A task with many fields gets more of the time.
            for _ in range(1 + min(len(self.sites[task]) // _SITES_A_BLOCK, _MOST_BLOCKS)):
                await self._play_all(list(islice(self._pending[task], _BLOCK)))
        self._player.on_case = lambda _case, _served: None
        for task in self._tasks:
            swept = islice(self._sweeps[task], 2 * _BLOCK)
            await self._play_all(list(map(self._player.prober.without_clashes, swept)))
            combinations = min(len(self._served[task]) * 4, _BLOCK)
            await self._play_all([self._combination(task) for _ in range(combinations)])
            await self._free_values(task)
        for resource in RESOURCES:
            await self._sequences(resource)
        return self._player.cases_sent > sent_before

    async def _play_all(self, cases: list[Case]) -> None:
        while cases and (sightings := await self._player.play(cases)):
            cases = cases[len(sightings[0].cases) :]
            await self._keep(sightings)

    async def _keep(self, sightings: list[Sighting]) -> None:
        learn, self._player.on_case = self._player.on_case, lambda _case, _served: None
        for sighting in sightings:
            if self._findings.has_room_for(sighting.symptom):
                await shrink_and_keep(sighting, self._player, self._findings)
        self._player.on_case = learn

    def _systematic_cases(self, task: str) -> Iterator[Case]:
        yield from (Case(task, pick=pick) for pick in range(1, _PICKS))
        for case in systematic_cases(task, self.sites[task]):
            [(site, variation)] = case.edits
            above = (site.path[:end] for end in range(1, len(site.path)))
            # Below a field that the agent turns away, only the telling values are worth a try.
            if variation.rank == 0 or self._refused[task].isdisjoint(above):
                yield case

    def _learn(self, case: Case, was_served: bool) -> None:
        if len(case.edits) != 1 or not case.edits[0].site.path:
            return
        [edit] = case.edits
        site, task = edit.site, case.task
        is_plain = edit.variation is PRESENT
        if was_served:
            self._refused[task] -= {site.path[:end] for end in range(1, len(site.path) + 1)}
        elif is_plain:
            self._refused[task].add(site.path)
        # A change to an id or to the envelope would only turn a combination away from its target.
        if site.path[0] in _ENVELOPE or (is_reference(site) and not is_plain):
            return
        if is_plain:
            self._present[task].setdefault(holder_of(site), {})[site] = [edit]
        if was_served:
            fields = self._served[task].setdefault(holder_of(site), {})
            fields.setdefault(site, []).append(edit)
        if len(site.path) == 1 and "boolean" in site.shape.types and not is_plain:
            self._switches[task].append(case)  # whether it is served depends on the state
        elif len(site.path) <= _NEAR and (was_served or site.shape.members):
            self._moves[task].append(case)

    def _combination(self, task: str) -> Case:
        """Many fields of one object, since fields that clash are mostly neighbours."""
        served, random = self._served[task], self._random
        if self._present[task] and random.random() < 0.2:  # fields that it refuses may clash too
            served = self._present[task]
        weights = [
            len(fields) * 2.0 ** -remoteness(next(iter(fields))) for fields in served.values()
        ]
        [holder] = random.choices(list(served), weights)
        shares = {(): random.choice((0.1, 0.4)), holder: random.choice((0.3, 0.6, 0.9))}
        edits = [
            random.choices(options, [4 if each.variation.rank == 0 else 1 for each in options])[0]
            for place, share in shares.items()
            for options in served.get(place, {}).values()
            if random.random() < share
        ]
        pick = random.choice((0, random.randrange(_PICKS)))
        random.shuffle(edits)
        return self._player.prober.without_clashes(Case(task, tuple(edits), pick))

    async def _free_values(self, task: str) -> None:
        """Text and numbers that no list of awkward values holds."""
        served = [site for fields in self._served[task].values() for site in fields]
        free = {site: values for site in served if not (values := any_value_at(site)).is_empty}
        if not free:
            return
        weights = [2.0 ** -remoteness(site) for site in free]
        sites = dict.fromkeys(self._random.choices(list(free), weights, k=_FREE_VALUE_FIELDS))
        found: list[Sighting] = []

        async def fails(edits: list[Edit]) -> bool:
            target = found[0].symptom if found else None
            sightings = await self._player.play([Case(task, tuple(edits))], target)
            found[:] = sightings[:1] or found
            return bool(sightings)

        slots, seed = [free[site] for site in sites], self._random.getrandbits(32)
        await smallest_failing(slots, fails, tries=_FREE_VALUE_TRIES, seed=seed)
        await self._keep(found)

    async def _sequences(self, resource: Resource) -> None:
        makers = [task for task in resource.made_by if task in self._player.prober.served]
        acting = [task for task in self._tasks if self._acts_on(task, resource)]
        if not makers or not acting:
            return
        random = self._random
        writes = [task for task in acting if task in (*resource.changed_by, *resource.made_by)]
        for _ in range(_SEQUENCES):
            # A few moves at a time, so that each order of them comes up.
            switches = [case for task in writes for case in self._switches[task]]
            moves = [case for case in switches if random.random() < 0.6] * 2
            moves += [Case(task) for task in (*writes, random.choice(acting))]
            moves += map(self._move, random.choices(writes or acting, k=_OTHER_MOVES))
            moves.append(self._move(random.choice(acting)))
            chosen = random.choices(moves, k=_SEQUENCE_LENGTH)
            first = random.choice((Case(makers[0]), self._move(makers[0])))
            sequence = [first, *(case._replace(reuses_name=True) for case in chosen)]
            await self._keep(await self._player.play(sequence))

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
        """Each field is as likely as any other, however many values were tried in it."""
        by_site = defaultdict(list)
        for case in self._moves[task]:
            by_site[case.edits[0].site].append(case)
        return self._random.choice(self._random.choice([[Case(task)], *by_site.values()]))
