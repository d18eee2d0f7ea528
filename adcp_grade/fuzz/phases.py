"""Shares the run among the phases of each task, and the sequences on each resource.

The turn goes to the phase that has had the least of its share. That is counted in requests and
not in seconds, so the same seed sends the same cases however fast the agent is.
"""

import heapq
from functools import partial
from random import Random

from adcp_grade.fuzz.player import Player
from adcp_grade.fuzz.sequences import Sequences, acts_on
from adcp_grade.fuzz.sightings import Findings
from adcp_grade.fuzz.task_phases import Phase, TaskPhases
from adcp_grade.fuzz.trials import Trials
from adcp_grade.probes.cases import Case, remoteness
from adcp_grade.spec.lifecycles import graph_of
from adcp_grade.spec.resources import RESOURCES, Resource
from adcp_grade.spec.sites import Site

_TURNS_A_ROUND = 20
_UNSERVED = 0.3  # of its share, for a task of which the agent refuses the plainest request
_ON_RESOURCES, _ON_ANY = 0.3, 0.04  # the shares of sequences, against all the other phases
_IDLE_TURN = 3  # requests that a turn is charged at the least


def _openings(site: Site) -> int:
    """A type is handled anew wherever it stands, but far from the top there are too many places."""
    distance = remoteness(site)
    if distance <= 4:
        return 8
    return 2 if distance <= 6 else 1


class Phases:
    def __init__(self, player: Player, findings: Findings, tasks: list[str], seed: int) -> None:
        self._player, self._trials, self._seed = player, Trials(player, findings), seed
        self.sites = {task: list(player.prober.sites(task, _openings)) for task in tasks}
        self._queue: list[tuple[float, int, Phase]] = []  # by what each has had of its share

    async def prepare(self) -> None:
        prober, served = self._player.prober, []
        for task, sites in self.sites.items():
            working = await prober.request(Case(task))
            of_task = TaskPhases(task, sites, working, self._trials, self._random(task))
            scale = of_task.size * (1 if task in prober.served else _UNSERVED)
            for phase in of_task.phases():
                self._add(phase._replace(share=phase.share * scale))
            if task in prober.served:
                served.append(of_task)
        whole = sum(phase.share for _, _, phase in self._queue)
        acting = {
            resource: [each for each in served if acts_on(each, resource)]
            for resource in RESOURCES
            if not prober.served.isdisjoint(resource.made_by)
        }
        # One that can be changed has the more to go wrong.
        sizes = {
            resource: sum(each.size for each in some) * (4 if resource.changed_by else 1)
            for resource, some in acting.items()
            if some
        }
        for resource, size in sizes.items():
            share = _ON_RESOURCES * whole * size / sum(sizes.values())
            await self._add_sequences(resource, acting[resource], share)
        if served:
            await self._add_sequences(None, served, _ON_ANY * whole)

    async def round(self) -> bool:
        """Returns whether there is anything to send."""
        if not self._queue:
            return False
        for _ in range(_TURNS_A_ROUND):
            had, number, phase = heapq.heappop(self._queue)
            await self._player.start_afresh()
            before = self._player.effort
            for _ in range(phase.steps_a_turn):
                if not await phase.step():
                    break
            else:
                had += max(self._player.effort - before, _IDLE_TURN) / phase.share
                heapq.heappush(self._queue, (had, number, phase))
        return bool(self._queue)

    def _add(self, phase: Phase) -> None:
        """Those with the largest shares begin."""
        heapq.heappush(self._queue, (phase.steps_a_turn / phase.share, len(self._queue), phase))

    def _random(self, name: str) -> Random:
        return Random(f"{self._seed}/{name}")

    async def _add_sequences(
        self, resource: Resource | None, acting: list[TaskPhases], share: float
    ) -> None:
        prober, name = self._player.prober, resource.name if resource else ""
        can_force = f"force_{name}_status" in await prober.client.scenarios()
        statuses = list(graph_of(name, prober.schemas.version)) if can_force else []
        sequences = Sequences(resource, acting, statuses, self._random(f"sequences/{name}"))
        self._add(Phase(share, partial(self._play_next, sequences), 1))

    async def _play_next(self, sequences: Sequences) -> bool:
        await self._trials.play(sequences.next_cases())
        return True
