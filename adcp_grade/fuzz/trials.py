"""Sends what the phases come up with, round the known crashes, and keeps what is found."""

from collections.abc import Sequence

from adcp_grade.fuzz.deck import ends_resource
from adcp_grade.fuzz.player import Outcome, Player
from adcp_grade.fuzz.shrinking import shrink_and_keep
from adcp_grade.fuzz.sightings import Findings, Sighting
from adcp_grade.probes.cases import Case
from adcp_grade.spec.resources import ENDING_TASKS

_MOST_SENDS = 4  # of one case, each without the crash that the last one met
_CHARGE_FOR_SHRINKING = 0.25


class Trials:
    def __init__(self, player: Player, findings: Findings) -> None:
        self.player, self._findings = player, findings

    async def attempt(self, case: Case) -> Outcome:
        """On the resources of the cases before it, while those are in working order."""
        player = self.player
        for _ in range(_MOST_SENDS):
            case = self._findings.steered(case)
            if player.played and self._findings.would_crash([*player.played, case]):
                await player.start_afresh()
            had_history = bool(player.played)
            outcome = await player.send(case, may_trim=True)
            await self.keep(outcome.sightings)
            is_ended = any(map(ends_resource, case.edits)) or case.task in ENDING_TASKS
            if outcome.sightings or outcome.has_crashed or is_ended:
                await player.start_afresh()
            if not outcome.has_crashed or not (had_history or self._findings.steered(case) != case):
                break
        return outcome

    async def play(self, cases: Sequence[Case]) -> None:
        """On resources of their own, to the end or the first crash."""
        await self.player.start_afresh()
        sightings: list[Sighting] = []
        for case in cases:
            outcome = await self.player.send(self._findings.steered(case), may_trim=True)
            sightings += outcome.sightings
            if outcome.has_crashed:
                break
        await self.keep(sightings)

    async def keep(self, sightings: Sequence[Sighting]) -> None:
        before = self.player.effort
        for sighting in sightings:
            if self._findings.is_new(sighting):  # an earlier one of these may have explained it
                await shrink_and_keep(sighting, self.player, self._findings)
        # A phase that finds faults must not lose its turns to shrinking them.
        self.player.effort -= (self.player.effort - before) * (1 - _CHARGE_FOR_SHRINKING)
