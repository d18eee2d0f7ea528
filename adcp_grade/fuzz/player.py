"""Sends cases in order, on resources made for them, and keeps count of what was reached."""

from collections import defaultdict
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from itertools import takewhile
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from adcp_grade.core import paths
from adcp_grade.core.errors import NoVerdictError
from adcp_grade.core.exchange import Exchange, is_served
from adcp_grade.core.finding import Finding
from adcp_grade.core.jsonvalue import (
    MISSING,
    Json,
    JsonObject,
    as_object,
    as_text,
    is_number,
    objects_in,
)
from adcp_grade.fuzz.hangs import Hangs
from adcp_grade.fuzz.packing import has_effect, nearest
from adcp_grade.fuzz.sightings import ON_INVALID_REQUESTS, Findings, Sighting, Symptom
from adcp_grade.probes.cases import Case, remoteness
from adcp_grade.probes.drafts import Edit
from adcp_grade.probes.prober import Prober
from adcp_grade.results.skips import SkipStep
from adcp_grade.rules import probe_labels as labels
from adcp_grade.spec.resources import Resource, resource_changed_by, resource_made_by
from adcp_grade.spec.tasks import CAPABILITIES, CONTROLLER, is_write

_UNDO_EVERY = 100  # cases, so that neither the agent nor the ledger fills up
_EDITS_A_REQUEST = 24  # take about as long to build as a request takes to be answered
_MOST_TRIMS = 4
_WORDS = {"name", "description"}  # an agent keeps these as they are, and changes nothing else
_NEAR = 3  # a broken field deeper than this is refused as any other is, so no read follows


class Reach(Struct):
    """How far the cases of one task got."""

    valid: int = 0
    served: int = 0  # of the valid ones
    broken: int = 0
    fields_sent: set[str] = set()
    fields_served: set[str] = set()


class AgentDied(Exception):
    """It is not coming back, so the run ends with what it has."""


class Outcome(NamedTuple):
    """What became of one case."""

    exchange: Exchange | None = None  # None if it could not be sent
    held: frozenset[Edit] = frozenset()  # the edits that the request had
    sightings: Sequence[Sighting] = ()  # that are new
    has_crashed: bool = False

    @property
    def request(self) -> Json:
        return self.exchange and self.exchange.request

    @property
    def error(self) -> JsonObject:
        """Of the refusal, or else of the first item of a batch that failed."""
        if self.exchange is None:
            return {}
        items = (item for value in self.exchange.fields.values() for item in objects_in(value))
        errors = (error for item in items for error in objects_in(item.get("errors")))
        return self.exchange.error or next(errors, {})

    @property
    def is_served(self) -> bool:
        return self.exchange is not None and is_served(self.exchange)


class Player:
    def __init__(
        self, findings: Findings, timeout: float, restart: Callable[[], Awaitable[Prober]] | None
    ) -> None:
        self.prober: Prober
        self.reach: dict[str, Reach] = defaultdict(Reach)
        self.hangs = Hangs(findings, timeout)
        self.played: list[Case] = []  # since the last fresh start
        self.effort = 0.0  # in requests
        self._findings, self._restart = findings, restart
        self._exchanges: list[Exchange] = []
        self._judged: list[tuple[Finding, int]] = []  # with how many exchanges there were by then
        self._since_undo = 0
        self._target: Symptom | None = None  # of the sighting that is being shrunk
        self._was_hasty = False  # the last request was given less than --timeout
        self._reports = True  # off for a task that is called only for the sake of others

    @property
    def cases_sent(self) -> int:
        return sum(each.valid + each.broken for each in self.reach.values())

    def note(self, exchange: Exchange, findings: list[Finding]) -> None:
        """Shown each generated request, those that make a resource for a case included."""
        self.effort += 1
        self._exchanges.append(exchange)
        self.hangs.note(exchange)
        if exchange.purpose.is_malformed and not exchange.purpose.field:
            # With several edits, those rules cannot tell which one the agent has read.
            findings = [each for each in findings if each.rule not in ON_INVALID_REQUESTS]
        if exchange.operation != CONTROLLER:
            self._judged += [(finding, len(self._exchanges)) for finding in findings]

    async def find_recipe(self, task: str, *, reports: bool) -> None:
        """What is wrong with the plainest request is a finding too."""
        await self.start_afresh()
        self.played, self._reports = [Case(task)], reports
        try:
            await self.prober.find_recipe(task)
            sightings = self._sightings()
        except NoVerdictError as error:
            sightings = await self._after_outage(error)
        if reports and task in self.prober.served:
            sightings = await self.play([Case(task)])  # with none of the tries that came first
        if reports:
            for sighting in sightings:
                self._findings.add(sighting, repeats=task in self.prober.served)
        self._reports = True

    async def start_afresh(self) -> None:
        if self._since_undo >= _UNDO_EVERY:
            self._since_undo = 0
            await self.prober.client.clean_up()
        self.prober.knowledge.forget_made()
        self.played = []
        self._exchanges.clear()
        self._judged.clear()

    async def play(self, cases: Sequence[Case], target: Symptom | None = None) -> list[Sighting]:
        """Stops at the first case that shows something new, or that shows `target` anew."""
        await self.start_afresh()
        self._target = target
        try:
            for case in cases:
                outcome = await self.send(case)
                if outcome.sightings or outcome.has_crashed:
                    return list(outcome.sightings)
            return []
        finally:
            self._target = None

    async def send(self, case: Case, *, may_trim: bool = False) -> Outcome:
        """With `may_trim`, edits are left out if they cannot all hold at once."""
        if self._findings.would_crash([*self.played, case]):
            return Outcome()
        self._since_undo += 1
        self.played.append(case)
        outcome = Outcome()
        try:
            with suppress(SkipStep):  # the write gate holds back what would leave the sandbox
                outcome = await self._send(case, may_trim)
            if self._exchanges and self._exchanges[-1].fault:
                # The client takes a few hangs in a row for an outage.
                await self.prober.client.ask(CAPABILITIES, {})
        except NoVerdictError as error:
            return Outcome(sightings=await self._after_outage(error), has_crashed=True)
        has_crashed = any(finding.rule == "agent_does_not_crash" for finding, _ in self._judged)
        return outcome._replace(sightings=self._sightings(), has_crashed=has_crashed)

    def _sightings(self) -> list[Sighting]:
        judged, self._judged = self._judged, []
        new = {}
        for finding, count in judged:
            sighting = Sighting(finding, tuple(self.played), tuple(self._exchanges[:count]))
            sighting = sighting._replace(is_in_doubt=sighting.is_hang and self._was_hasty)
            if self._findings.is_new(sighting):
                new[sighting.symptom] = sighting
        self._was_hasty = False
        if self._reports:
            for sighting in new.values():
                self._findings.note(sighting)
        return [each for symptom, each in new.items() if self._target in (None, symptom)]

    async def _send(self, case: Case, may_trim: bool) -> Outcome:
        if case.forces:
            await self._force(case, *case.forces)
            return Outcome()
        if case.is_retry:
            return await self._retry(case)
        prober = self.prober
        if any(edit.site.path[:1] != ("pagination",) for edit in case.edits):
            prober.knowledge.learn_latest(case.task, "cursor", MISSING)  # it is of another query
        case, request = await self._built(case, _MOST_TRIMS if may_trim else 0)
        self.played[-1] = case
        is_valid = prober.is_valid(case.task, request)
        if is_valid == case.breaks_schema:
            return Outcome()  # its edits cannot all hold, or another arm allows the broken value
        purpose = await prober.purpose(case, is_malformed=not is_valid)
        changed = resource_changed_by(case.task)
        if changed and case.edits and is_valid and set(case.fields) <= _WORDS:
            purpose = replace(purpose, probe=labels.CHANGE)  # a rule then looks for it in the read
        if changed and self._may_be_stale(changed):
            await self._read_back(changed)  # as it was before the change
        exchange = await prober.send(case.task, request, purpose, timeout=self._wait(case.task))
        held = frozenset(edit for edit in case.edits if has_effect(edit, request))
        outcome = Outcome(exchange, held)
        self._learn(case, outcome, is_valid)
        is_near = is_valid or any(remoteness(edit.site) <= _NEAR for edit in case.edits)
        if outcome.is_served or (changed and is_near):
            await self._read_back(changed or resource_made_by(case.task))
        return outcome

    async def _built(self, case: Case, trims: int) -> tuple[Case, JsonObject]:
        """The case with as many of its edits as the schema allows at once, and its request."""
        prober = self.prober
        self.effort += len(case.edits) / _EDITS_A_REQUEST
        request = await prober.request(case)
        if not trims or len(case.edits) < 2 or case.breaks_schema:
            return case, request
        places = prober.invalid_places(case.task, request)
        blamed: set[Edit] = set()
        for place in places:
            near = nearest(case.edits, paths.pointer_segments(place))
            blamed.update(near[len(near) // 2 :])
        if not blamed:
            return case, request
        kept = tuple(edit for edit in case.edits if edit not in blamed)
        return await self._built(case._replace(edits=kept), trims - 1)

    async def _retry(self, case: Case) -> Outcome:
        earlier = [each for each in self._exchanges if each.operation == case.task]
        if not earlier or not earlier[-1].succeeded or earlier[-1].purpose.is_malformed:
            return Outcome()
        purpose = replace(earlier[-1].purpose, probe=str(case), has_fresh_key=False)
        request, wait = as_object(earlier[-1].request), self._wait(case.task)
        # What the reply shows was learned the first time, and is no longer the newest.
        outcome = Outcome(await self.prober.client.send(case.task, request, purpose, timeout=wait))
        self._count(case.task, outcome, is_valid=True)
        await self._read_back(resource_changed_by(case.task) or resource_made_by(case.task))
        return outcome

    async def _force(self, case: Case, resource: Resource, status: str) -> None:
        prober, field = self.prober, resource.id_field
        for record in prober.knowledge.made(field)[:1]:
            params = {field: record[field], "status": status}
            request = {"scenario": f"force_{resource.name}_status", "params": params}
            request["account"] = prober.client.account
            purpose = await prober.purpose(case)
            request = await prober.client.with_defaults(CONTROLLER, request, purpose)
            await prober.client.send(CONTROLLER, request, purpose)
            await self._read_back(resource)

    async def _read_back(self, resource: Resource | None) -> None:
        """What a write stored may break a read, and a refused change must not show in one."""
        prober, task = self.prober, resource and (resource.read_by or resource.listed_by)
        if not resource or not task or task not in prober.served or self._exchanges[-1].fault:
            return
        request, purpose = await prober.request(Case(task)), await prober.purpose(Case(task))
        if task == resource.read_by and resource.id_field in request:
            may_have_ended = any(each.operation == resource.ended_by for each in self._exchanges)
            label = labels.AFTER_END if may_have_ended else labels.READ_BACK
            purpose = replace(purpose, probe=label, field=resource.id_field)
        read = await prober.send(task, request, purpose, timeout=self._wait(task))
        if task == resource.read_by:
            prober.knowledge.learn_added(resource.id_field, prober.reply_shape(task), read.fields)

    def _may_be_stale(self, resource: Resource) -> bool:
        """Whether anything was written since the last read. A sync may change a media buy."""
        reads = (resource.read_by or resource.listed_by, labels.READ_BACK)
        since = takewhile(lambda each: each.purpose.probe not in reads, reversed(self._exchanges))
        return any(each.succeeded and is_write(each.operation, {}) for each in since)

    def _wait(self, task: str) -> float | None:
        is_shrinking = bool(self._target and self._target.code.endswith(":timeout"))
        seconds = self.hangs.patience(task, is_shrinking=is_shrinking)
        self._was_hasty = seconds is not None
        return seconds

    def _learn(self, case: Case, outcome: Outcome, is_valid: bool) -> None:
        self._count(case.task, outcome, is_valid=is_valid)
        knowledge = self.prober.knowledge
        reply = outcome.exchange.fields if outcome.exchange else {}
        cursor = as_text(paths.resolve(reply, "pagination.cursor"))
        if cursor and all(edit.site.path[:1] == ("pagination",) for edit in case.edits):
            knowledge.learn_latest(case.task, "cursor", cursor)
        resource = resource_changed_by(case.task) or resource_made_by(case.task)
        if resource and is_number(reply.get("revision")):
            for task in resource.changed_by:
                knowledge.learn_latest(task, "revision", reply["revision"])

    def _count(self, task: str, outcome: Outcome, *, is_valid: bool) -> None:
        reach, fields = self.reach[task], [edit.site.field for edit in outcome.held]
        reach.valid += is_valid
        reach.broken += not is_valid
        reach.fields_sent.update(fields)
        if is_valid and outcome.is_served:
            reach.served += 1
            reach.fields_served.update(fields)

    async def _after_outage(self, error: NoVerdictError) -> list[Sighting]:
        """If the agent has died, the last request is the finding."""
        last = self._exchanges[-1] if self._exchanges else None
        if error.status != "unreachable" or not last or not last.fault:
            raise error  # a gateway or a credential, and no doing of a request
        self._was_hasty = False  # it has since let a whole wait go by
        sightings = self._sightings()
        if self._restart:
            self.prober = await self._restart()
            return sightings
        for sighting in sightings:
            self._findings.add(sighting)
        raise AgentDied(str(error))
