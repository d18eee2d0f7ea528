"""Sends cases in order, on resources made for them, and keeps count of what was reached."""

from collections import defaultdict
from collections.abc import Awaitable, Callable, Sequence

from msgspec import Struct

from adcp_grade.core.errors import NoVerdictError
from adcp_grade.core.exchange import Exchange, is_served
from adcp_grade.core.finding import Finding
from adcp_grade.fuzz.sightings import Findings, Sighting, Symptom
from adcp_grade.probes.cases import Case
from adcp_grade.probes.prober import Prober
from adcp_grade.results.skips import SkipStep
from adcp_grade.spec.resources import Resource, resource_changed_by, resource_made_by

_UNDO_EVERY = 100  # cases, so that neither the agent nor the ledger fills up
_HANG_FACTOR, _LEAST_PATIENCE = 20, 1.0  # while shrinking a hang, by the slowest reply so far


class Reach(Struct):
    """How far the cases of one task got."""

    valid: int = 0
    served: int = 0  # of the valid ones
    broken: int = 0
    fields_sent: set[str] = set()
    fields_served: set[str] = set()


class AgentDied(Exception):
    """It is not coming back, so the run ends with what it has."""


class Player:
    def __init__(self, findings: Findings, restart: Callable[[], Awaitable[Prober]] | None) -> None:
        self.prober: Prober
        self.reach: dict[str, Reach] = defaultdict(Reach)
        self.on_case: Callable[[Case, bool], None] = lambda _case, _served: None
        self._findings, self._restart = findings, restart
        self._exchanges: list[Exchange] = []
        self._judged: list[tuple[Finding, int]] = []  # with how many exchanges there were by then
        self._since_undo = 0
        self._slowest = 0.0
        self._reports = True  # off for a task that is called only for the sake of others

    @property
    def cases_sent(self) -> int:
        return sum(each.valid + each.broken for each in self.reach.values())

    def note(self, exchange: Exchange, findings: list[Finding]) -> None:
        """Shown each generated request, those that make a resource for a case included."""
        self._exchanges.append(exchange)
        self._judged += [(finding, len(self._exchanges)) for finding in findings]
        if not exchange.fault:
            self._slowest = max(self._slowest, exchange.duration_ms / 1000)

    async def find_recipe(self, task: str, *, reports: bool) -> None:
        """What is wrong with the plainest request is a finding too."""
        await self._start_afresh()
        played, self._reports = (Case(task),), reports
        try:
            await self.prober.find_recipe(task)
            sightings = self._sightings(played)
        except NoVerdictError as error:
            sightings = await self._after_outage(error, played, None)
        if reports and task in self.prober.served:
            sightings = await self.play(played)  # with none of the tries that came first
        for sighting in sightings if reports else ():
            self._findings.add(sighting, repeats=task in self.prober.served)
        self._reports = True

    async def play(self, cases: Sequence[Case], target: Symptom | None = None) -> list[Sighting]:
        """Stops at the first case that shows something new, or that shows `target` anew."""
        await self._start_afresh()
        patience = None
        if target and target.code.endswith(":timeout"):
            patience = max(_LEAST_PATIENCE, _HANG_FACTOR * self._slowest)
        for index, case in enumerate(cases):
            if self._findings.would_crash(case):
                continue
            played = tuple(cases[: index + 1])
            try:
                await self._send(case, patience)
            except NoVerdictError as error:
                return await self._after_outage(error, played, target)
            if sightings := self._sightings(played, target):
                return sightings
        return []

    def _sightings(self, played: tuple[Case, ...], target: Symptom | None = None) -> list[Sighting]:
        judged, self._judged = self._judged, []
        seen = (Sighting(each, played, tuple(self._exchanges[:count])) for each, count in judged)
        new = {each.symptom: each for each in seen if self._findings.is_new(each)}
        for sighting in new.values() if self._reports else ():
            self._findings.note(sighting)
        return [each for symptom, each in new.items() if target in (None, symptom)]

    async def _start_afresh(self) -> None:
        if self._since_undo >= _UNDO_EVERY:
            self._since_undo = 0
            await self.prober.client.clean_up()
        self.prober.knowledge.forget_made()
        self._exchanges.clear()
        self._judged.clear()

    async def _send(self, case: Case, patience: float | None) -> None:
        prober = self.prober
        self._since_undo += 1
        try:
            request = await prober.request(case)
            is_valid = prober.is_valid(case.task, request)
            if is_valid == case.breaks_schema:
                return  # its edits cannot all hold at once, or another arm allows the broken value
            purpose = await prober.purpose(case, is_malformed=not is_valid)
            changed = resource_changed_by(case.task)
            if self._exchanges and resource_made_by(self._exchanges[-1].operation):
                await self._read_back(changed, patience)  # as it was before the change
            exchange = await prober.send(case.task, request, purpose, timeout=patience)
            self._count(case, is_valid, is_served(exchange))
            if changed or is_served(exchange):
                await self._read_back(changed or resource_made_by(case.task), patience)
        except SkipStep:
            pass  # the write gate holds back an edit that would leave the sandbox

    async def _read_back(self, resource: Resource | None, patience: float | None) -> None:
        """What a write stored may break a read, and a refused change must not show in one."""
        task = resource and (resource.read_by or resource.listed_by)
        if task and task in self.prober.served and not self._exchanges[-1].fault:
            await self.prober.send_plain(task, timeout=patience)

    def _count(self, case: Case, is_valid: bool, was_served: bool) -> None:
        reach = self.reach[case.task]
        reach.valid += is_valid
        reach.broken += not is_valid
        reach.fields_sent.update(case.fields)
        if is_valid and was_served:
            reach.served += 1
            reach.fields_served.update(case.fields)
        if is_valid:
            self.on_case(case, was_served)

    async def _after_outage(
        self, error: NoVerdictError, played: tuple[Case, ...], target: Symptom | None
    ) -> list[Sighting]:
        """If the agent has died, the last request is the finding."""
        last = self._exchanges[-1] if self._exchanges else None
        if error.status != "unreachable" or not last or not last.fault:
            raise error  # a gateway or a credential, and no doing of a request
        sightings = self._sightings(played, target)
        if self._restart:
            self.prober = await self._restart()
            return sightings
        for sighting in sightings:
            self._findings.add(sighting)
        raise AgentDied(str(error))
