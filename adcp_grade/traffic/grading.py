"""Grades entries as they come, from a file or from the proxy, and gives the result."""

from collections import Counter
from contextlib import aclosing
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from adcp_grade.client.envelope import lift_task_fields
from adcp_grade.client.published_keys import given_keys
from adcp_grade.core import urls
from adcp_grade.core.exchange import Exchange, Purpose, is_served
from adcp_grade.core.finding import Defect, Finding
from adcp_grade.core.jsonvalue import as_object
from adcp_grade.core.options import RunOptions
from adcp_grade.core.recent import Recent
from adcp_grade.core.redaction import Redactor
from adcp_grade.results import verdict
from adcp_grade.results.ending import describe_faults
from adcp_grade.results.events import Note, Observer, exchange_made
from adcp_grade.results.records import RunInfo, RunResult, TrafficRecord, timestamp
from adcp_grade.results.requirements import cite_requirements
from adcp_grade.rules.base import Rule, Side
from adcp_grade.rules.keys import key_of
from adcp_grade.spec import tasks
from adcp_grade.spec.profile import AgentProfile
from adcp_grade.spec.schemas import Schemas
from adcp_grade.spec.versions import minor_release, newest
from adcp_grade.suite import obtain_suite
from adcp_grade.traffic import calls
from adcp_grade.traffic.agents import MAX_AGENTS, Agents
from adcp_grade.traffic.credentials import Credentials, principal_secrets, scope_of
from adcp_grade.traffic.engine import RecordingEngine
from adcp_grade.traffic.entries import Entry
from adcp_grade.traffic.har_writer import Recorder
from adcp_grade.traffic.labelled import Labelled
from adcp_grade.traffic.signatures import signature_rules
from adcp_grade.wire.http import HttpClient

# How much waits to be judged while nothing has told the agent's version.
_MAX_EARLY_CALLS, _MAX_EARLY_BYTES = 200, 16 * 2**20
_MAX_ANNOUNCED = 2000
_CLOCK_STEP = 0.002  # seconds by which recorded times may be rounded


class TrafficOptions(Struct, frozen=True, kw_only=True):
    side: Literal["agent", "buyer", "both"] = "both"
    is_complete: bool = False  # every call that changed the agent is there
    jwks: str | None = None  # a file or a URL, with the keys to verify signatures by

    @property
    def sides(self) -> tuple[Side, ...]:
        return ("agent", "buyer") if self.side == "both" else (self.side,)


class Grading:
    def __init__(
        self,
        options: RunOptions,
        traffic: TrafficOptions,
        redactor: Redactor,
        observer: Observer,
        *,
        verbose: bool = False,
        recorder: Recorder | None = None,
    ) -> None:
        self._options, self._traffic, self._redactor = options, traffic, redactor
        self._observer, self._verbose, self._recorder = observer, verbose, recorder
        self._is_suite_named = bool(options.suite.version or options.suite.directory)
        self.announces = False  # each defect, when it is first found
        self.record = TrafficRecord(side=traffic.side)
        self.info = RunInfo(
            agent_urls=[],
            started_at=timestamp(),
            schema_mode=options.schema_mode,
            allow_http=options.network.allow_http,
            narrowed_by=["traffic"],
            traffic=self.record,
        )
        self._calls, self._labelled = calls.Calls(), Labelled()
        self._agents, self._credentials = Agents(), Credentials(redactor)
        self._engine: RecordingEngine | None = None
        self._schemas: Schemas | None = None
        self._version = ""  # empty if nothing tells
        self._early: list[tuple[Exchange, bool]] = []
        self._met: dict[str, AgentProfile] = {}
        self._key_ends: Recent[str, float] = Recent()
        self._found: set[Defect] = set()
        self._left_out: Counter[str] = Counter()
        self._resets, self._was_served = 0, False

    async def add(self, entry: Entry) -> None:
        round, label = entry.round, entry.label
        self.info.requests += 1
        self._credentials.note(round)
        if self._recorder and (label or calls.is_agent_traffic(round)):
            self._redactor.add_url(round.url)
            self._recorder.write(entry, self._redactor)
        if label is None:
            for exchange in self._calls.carried_by(round):
                await self._take(self._placed(exchange), is_ours=False)
            return
        if label.resets != self._resets:
            await self.finish()
            self._resets = label.resets
            if self._engine:
                self._engine.forget()
        for exchange in self._labelled.carried_by(round, label):
            await self._take(exchange, is_ours=True, version=label.version)

    async def finish(self) -> None:
        """Judge what was held back."""
        for exchange in self._labelled.held():
            await self._take(exchange, is_ours=True)
        for exchange in self._calls.unanswered():
            await self._take(self._placed(exchange), is_ours=False)
        if self._early:
            await self._begin()

    def _placed(self, exchange: Exchange) -> Exchange:
        """With as much of a purpose as can be told from outside."""
        place = f"entry {self.info.requests}"
        if exchange.transport == "http":
            exchange.purpose = replace(exchange.purpose, test_id=place)
        else:
            key = key_of(exchange)
            is_racing = exchange.started_at < self._key_ends.get(key, 0.0)
            if key:
                ended_at = exchange.started_at + exchange.duration_ms / 1000
                self._key_ends[key] = max(ended_at - _CLOCK_STEP, self._key_ends.get(key, 0.0))
            scope = scope_of(exchange.rounds[0])
            exchange.agent = urls.normalised(exchange.url)
            exchange.purpose = Purpose(test_id=place, scope=scope, is_racing=is_racing)
        return exchange

    async def _take(self, exchange: Exchange, *, is_ours: bool, version: str = "") -> None:
        task = exchange.operation
        if task in (calls.TOOL_LIST, calls.CARD):
            self._agents.note_listing(exchange)
            return
        if exchange.transport != "http":
            if task not in tasks.TASKS and not (self._schemas and self._schemas.task_entry(task)):
                self._left_out["of no AdCP task"] += 1
                return
            if self._agents.note_call(exchange, version) is None:
                self._left_out[f"to agents beyond the first {MAX_AGENTS}"] += 1
                return
            if exchange.purpose.is_aside:
                return
        if self._engine:
            self._judge(self._engine, exchange, is_ours)
            return
        self._early.append((exchange, is_ours))
        if self._can_begin(exchange):
            await self._begin()

    def _can_begin(self, latest: Exchange) -> bool:
        """Capabilities list every version. The next call shows which of them the buyer uses."""
        if self._is_suite_named:
            return True
        if self._versions() and latest.operation != tasks.CAPABILITIES:
            return True
        rounds = [exchange.rounds[0] for exchange, _ in self._early]
        size = sum(len(each.request_body) + len(each.body or b"") for each in rounds)
        return len(rounds) >= _MAX_EARLY_CALLS or size > _MAX_EARLY_BYTES

    def _versions(self) -> list[str]:
        return next((each.versions for each in self._agents.by_key.values() if each.versions), [])

    async def _key_rules(self) -> tuple[Rule, ...]:
        if not self._traffic.jwks:
            return ()
        self._redactor.add_url(self._traffic.jwks)
        async with aclosing(HttpClient(self._options.network)) as http:
            return signature_rules((await given_keys(http, self._traffic.jwks, "--jwks")).keys)

    async def _begin(self) -> None:
        options, versions = self._options, self._versions()
        if self._is_suite_named or (versions and options.suite.choice != "builtin"):
            suite = await obtain_suite(options.suite, versions or None, options.network, self.note)
            self.info.suite, self._version = suite.record, suite.version
            self._schemas = Schemas(suite.schemas_dir, suite.version)
        else:
            self._version = newest(versions, default="")
        self.record.version = self._version or None
        sides = self._traffic.sides
        engine = RecordingEngine(
            self._schemas, self._version, options.schema_mode, sides, await self._key_rules()
        )
        self._engine, early, self._early = engine, self._early, []
        for exchange, is_ours in early:
            self._judge(engine, exchange, is_ours)

    def _judge(self, engine: RecordingEngine, exchange: Exchange, is_ours: bool) -> None:
        is_call, may_be_stale = exchange.transport != "http", False
        findings = self._meet(engine, exchange.agent)
        if is_call:
            known = self._agents.by_key[exchange.agent]
            version, is_named = self._version, self._is_suite_named
            if version and not known.may_speak(version, exchange, is_users_choice=is_named):
                self._left_out[f"in another release than {minor_release(self._version)}"] += 1
                return
            lift_task_fields(exchange, self._version or "3.1")
            age = exchange.started_at - known.wrote_at
            may_be_stale = not is_ours and age < self._options.max_staleness
            if tasks.is_write(exchange.operation, as_object(exchange.request)):
                known.wrote_at = exchange.started_at + exchange.duration_ms / 1000
            self.record.calls += 1
            self.record.unanswered += exchange.fault is not None
        self.record.webhooks += exchange.caller == "agent"
        self._was_served |= exchange.caller == "agent" or (is_call and is_served(exchange))
        engine.secrets.clear()
        if exchange.caller == "operator" and exchange.status not in (401, 403):
            engine.secrets.update(principal_secrets(exchange.rounds[0]))
        is_complete = self._traffic.is_complete or (is_ours and self._labelled.is_unbroken)
        if not is_complete:  # the key's first use may be missing
            exchange.purpose = replace(exchange.purpose, has_fresh_key=False)
        findings += engine.judge(
            exchange, is_ours=is_ours, has_gaps=not is_complete, may_be_stale=may_be_stale
        )
        if self._verbose:
            self._observer(exchange_made(exchange, self._redactor))
        for finding in findings:
            self._note_finding(finding, exchange)

    def _meet(self, engine: RecordingEngine, key: str) -> list[Finding]:
        known = self._agents.by_key.get(key)
        if known is None or self._met.get(key) is known.profile:
            return []
        self._met[key] = known.profile
        return engine.meet(key, known.profile)

    def _note_finding(self, finding: Finding, exchange: Exchange) -> None:
        if finding.defect in self._found or len(self._found) > _MAX_ANNOUNCED:
            return
        self._found.add(finding.defect)
        self._credentials.note(exchange.rounds[0], for_good=True)
        self._redactor.add_url(exchange.url)
        self._redactor.learn((exchange.request, exchange.data))
        if self.announces:
            level = "FAIL" if finding.severity == "required" else "advice"
            place = " ".join(filter(None, (finding.defect.task, finding.path)))
            self.note(f"{level} {finding.rule} ({place}): {finding.message}")

    def note(self, text: str) -> None:
        self._observer(Note(self._redactor.text(text)))

    def result(self) -> RunResult:
        info, engine, agents = self.info, self._engine, list(self._agents.by_key.values())
        info.agent_urls = [each.profile.url for each in agents] or info.agent_urls
        for url in info.agent_urls:
            self._redactor.add_url(url)
        info.protocol = agents[0].transport if agents else None
        self.record.left_out = dict(self._left_out)
        storyboards = []
        if engine:
            storyboards.append(engine.result(next(iter(info.agent_urls), ""), info.started_at))
            self.record.unproven = sorted(engine.unproven)
            profiles = [each.as_seen() for each in agents]
            info.requirements = cite_requirements(
                storyboards, engine.judged(), profiles, self._version or "3.0", self._traffic.sides
            )
        if not info.stopped and (fault := describe_faults(storyboards)):
            info.stopped, info.stop_detail = "grader_fault", fault
        storyboards = self._redactor.clean(storyboards)
        has_failed = any(each.status == "failed" for each in storyboards)
        if not (info.stopped or self._was_served or has_failed):
            info.stopped = "cut_short"
            info.stop_detail = "The traffic holds no AdCP call that was served, and no webhook."
        return verdict.conclude(self._redactor.clean(info), storyboards)
