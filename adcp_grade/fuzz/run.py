"""One fuzz run: connect, find a working request for each task, then send cases until time is up."""

import asyncio
import secrets
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress

from adcp_grade.client import Agent, connected
from adcp_grade.client.tap import note_reset
from adcp_grade.core.errors import UsageError, did_you_mean
from adcp_grade.core.exchange import Exchange
from adcp_grade.core.options import RunOptions
from adcp_grade.core.redaction import Redactor
from adcp_grade.core.text import count
from adcp_grade.fuzz import outcome
from adcp_grade.fuzz.phases import Phases
from adcp_grade.fuzz.player import AgentDied, Player
from adcp_grade.fuzz.sightings import Findings
from adcp_grade.probes.prober import Prober
from adcp_grade.results import verdict
from adcp_grade.results.ending import describe_faults, work_until
from adcp_grade.results.events import Activity, Note, Observer, exchange_made
from adcp_grade.results.records import FUZZ_STORYBOARD, FuzzRecord, RunInfo, RunResult, timestamp
from adcp_grade.results.requirements import cite_requirements
from adcp_grade.rules import RuleEngine
from adcp_grade.spec import tasks
from adcp_grade.spec.resources import resource_made_by
from adcp_grade.spec.schemas import Schemas
from adcp_grade.suite import obtain_suite

DEFAULT_SECONDS = 60.0
_SECONDS_BETWEEN_NEWS = 1.0

Restart = Callable[[], Awaitable[None]]


class Fuzzing:
    def __init__(
        self,
        options: RunOptions,
        redactor: Redactor,
        observer: Observer,
        *,
        verbose: bool = False,
        restart: Restart | None = None,
    ) -> None:
        if len(options.all_urls) > 1:
            raise UsageError("fuzz takes the URL of one agent.")
        self._options, self._redactor = options, redactor
        self._observer, self._verbose = observer, verbose
        self._restart_agent = restart
        self._seed = secrets.randbelow(10**6) if options.fuzz.seed is None else options.fuzz.seed
        self._findings = Findings()
        timeout = options.network.timeout
        self._player = Player(self._findings, timeout, self._restart if restart else None)
        self._engine: RuleEngine | None = None
        self._phases: Phases | None = None
        self._tasks: list[str] = []
        self._restarts, self._death = 0, ""
        self._told_at = time.monotonic()
        self._info = RunInfo(
            agent_urls=options.all_urls,
            started_at=timestamp(),
            schema_mode=options.schema_mode,
            allow_http=options.network.allow_http,
            narrowed_by=["fuzz"],
        )

    async def until(self, stop: asyncio.Event) -> RunResult:
        await work_until(self._work(), stop, None, self._info)
        return self._result()

    async def _work(self) -> None:
        async with connected(self._options, self._redactor, self._observe, undo=False) as agents:
            try:
                async with agents.undoing():
                    await self._begin(agents.default)
                    with suppress(TimeoutError):
                        async with asyncio.timeout(self._options.max_time or DEFAULT_SECONDS):
                            await self._fuzz()
                    await self._player.hangs.settle(self._note)
            except AgentDied as died:
                self._death = f"{died}. With --start, it is restarted and the run goes on."
            finally:
                self._player.hangs.give_up()
                self._info.clean_up = agents.clean_up
                self._info.requests = agents.shared.http.requests

    async def _begin(self, agent: Agent) -> None:
        options, info = self._options, self._info
        suite = await obtain_suite(
            options.suite, agent.profile.versions, options.network, self._note
        )
        schemas = Schemas(suite.schemas_dir, suite.version)
        info.suite = suite.record
        info.protocol, info.protocol_revision = agent.replicas[0].name, agent.replicas[0].revision
        self._engine = RuleEngine([agent.profile], schemas, suite.version, options.schema_mode)
        prober = self._player.prober = await Prober.open(agent, schemas, FUZZ_STORYBOARD)
        for task in options.fuzz.tasks:
            if task not in prober.tasks:
                hint = did_you_mean(task, prober.tasks)
                raise UsageError(f"--tasks: the agent offers no task '{task}' to fuzz.{hint}")
        self._tasks = [task for task in prober.tasks if task in (options.fuzz.tasks or [task])]
        self._note(f"Fuzzing {count(len(self._tasks), 'task')} with --seed {self._seed}")

    async def _fuzz(self) -> None:
        player, prober = self._player, self._player.prober
        for task in prober.tasks:
            # A task that was not asked for may still show or make what the others act on.
            if task in self._tasks or not tasks.is_write(task, {}) or resource_made_by(task):
                await player.find_recipe(task, reports=task in self._tasks)
        sendable = [task for task in self._tasks if task not in prober.withheld]
        self._phases = Phases(player, self._findings, sendable, self._seed)
        await self._phases.prepare()
        while await self._phases.round():
            await asyncio.sleep(0)

    async def _restart(self) -> Prober:
        """A new process has forgotten our account and all that we made."""
        assert self._restart_agent and self._engine
        self._note("The agent has died. Starting it again.")
        await self._restart_agent()
        self._restarts += 1
        self._engine.forget()
        note_reset()
        old = self._player.prober
        await old.client.close()
        scope = f"{FUZZ_STORYBOARD}/{self._restarts}"
        prober = await Prober.open(old.client.agent, old.schemas, scope)
        prober.take_over_from(old)
        return prober

    def _observe(self, exchange: Exchange) -> None:
        if self._verbose and exchange.purpose.test_id:
            self._observer(exchange_made(exchange, self._redactor))
        if self._engine is None:
            return
        findings = self._engine.observe(exchange, tally=False)
        if exchange.purpose.probe:
            self._player.note(exchange, findings)
        if time.monotonic() - self._told_at > _SECONDS_BETWEEN_NEWS:
            self._told_at = time.monotonic()
            found = count(len(self._findings), "finding")
            self._observer(Activity(f"{count(self._player.cases_sent, 'case')}, {found}"))

    def _note(self, text: str) -> None:
        self._observer(Note(self._redactor.text(text)))

    def _result(self) -> RunResult:
        info, clean = self._info, self._redactor.clean
        if not self._tasks or not self._engine or not info.suite:
            return verdict.conclude(clean(info), [])
        prober, place = self._player.prober, (info.agent_urls[0], info.started_at)
        reached = []
        for task in self._tasks:
            sites = self._phases.sites.get(task, []) if self._phases else []
            fields = {site.field for site in sites} - {""}
            reached.append(outcome.task_reach(task, self._player.reach[task], fields))
        info.fuzz = FuzzRecord(seed=self._seed, tasks=reached, ended_by=self._death or None)
        self._findings.add_unshrunk()
        storyboards = [outcome.tasks_storyboard(reached, prober.withheld, *place)]
        if self._findings:
            found = outcome.findings_storyboard(
                self._findings, self._options, self._redactor, *place
            )
            storyboards.append(found)
            cite_requirements([found], {}, [prober.client.profile], info.suite.version)
        if not info.stopped and not self._findings and outcome.served_only_discovery(reached):
            info.stopped = "cut_short"
            info.stop_detail = f"The agent served no task but {tasks.CAPABILITIES}."
        if fault := describe_faults([self._engine.result(*place)]):
            info.stopped, info.stop_detail = (
                info.stopped or "grader_fault",
                info.stop_detail or fault,
            )
        return verdict.conclude(clean(info), clean(storyboards))
