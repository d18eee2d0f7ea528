"""The loop over storyboards. However a run ends, it gives a whole result."""

import asyncio
from contextlib import suppress
from functools import partial

from msgspec.structs import replace

from adcp_grade import rules
from adcp_grade.core.exchange import Exchange
from adcp_grade.core.options import RunOptions
from adcp_grade.core.redaction import Redactor
from adcp_grade.results import verdict
from adcp_grade.results.ending import describe_faults, work_until
from adcp_grade.results.events import Observer, RunPlanned, StoryboardFinished, StoryboardStarted
from adcp_grade.results.records import (
    RULES_STORYBOARD,
    Notice,
    RunInfo,
    RunResult,
    StepResult,
    StoryboardResult,
    timestamp,
)
from adcp_grade.results.requirements import SCHEMA_RULE, cite_requirements
from adcp_grade.rules.notices import notices_for
from adcp_grade.spec.tasks import CAPABILITIES
from adcp_grade.storyboard.observation import Observation
from adcp_grade.storyboard.plan.planned import Planned
from adcp_grade.storyboard.plan.relevance import Relevance
from adcp_grade.storyboard.runner.lanes import NAMING, stages_of
from adcp_grade.storyboard.runner.rerun import Selection, rerun_command, selecting
from adcp_grade.storyboard.runner.resetting import Resetter
from adcp_grade.storyboard.runner.scheduler import Lane, Scheduler
from adcp_grade.storyboard.runner.session import CLEAN_UP_SECONDS, Session, open_session, undoing
from adcp_grade.storyboard.runner.storyboard import StoryboardGrader
from adcp_grade.storyboard.steps import STEPS


class Run:
    def __init__(
        self, options: RunOptions, redactor: Redactor, observer: Observer, *, verbose: bool
    ) -> None:
        if options.storyboards == (RULES_STORYBOARD,):  # alone, they would have nothing to judge
            options = replace(options, storyboards=())
        self._options, self._redactor = options, redactor
        self._observer, self._verbose = observer, verbose
        self._session: Session | None = None
        self._graded_all = False
        self._scheduler: Scheduler | None = None
        self._engine: rules.RuleEngine | None = None
        self._in_progress: dict[str, StoryboardGrader] = {}
        self._finished: dict[str, StoryboardResult] = {}
        self._notices: list[Notice] = []
        self._info = RunInfo(
            agent_urls=options.all_urls,
            started_at=timestamp(),
            schema_mode=options.schema_mode,
            allow_http=options.network.allow_http,
            shard=options.shard,
            suite_choice=options.suite.choice,
            narrowed_by=_narrowed_by(options),
            subset=options.only is not None,
        )

    async def until(self, stop: asyncio.Event) -> RunResult:
        """Grade until the end, the time limit or `stop`, whichever comes first."""
        info, limit = self._info, self._options.max_time
        reached_limit = await work_until(self._grade(), stop, limit, info)
        if reached_limit and not self._graded_all:  # or else only the clean-up was hurried
            info.stopped, info.stop_detail = "cut_short", f"The run reached --max-time {limit:g}."
        return self._result()

    async def _grade(self) -> None:
        options = self._options
        opening = open_session(
            options,
            self._redactor,
            self._observer,
            verbose=self._verbose,
            on_exchange=self._overhear,
        )
        async with opening as session, undoing(session, self._info):
            self._begin(session)
            try:
                async with asyncio.TaskGroup() as group:
                    if _is_side_by_side(options):
                        self._start_all(session, group)
                    else:
                        await self._one_at_a_time(session, group)
                self._graded_all = True
            finally:
                with suppress(TimeoutError):
                    async with asyncio.timeout(CLEAN_UP_SECONDS):
                        unfinished = self._in_progress.values()
                        await asyncio.gather(*(grader.abandon() for grader in unfinished))

    def _begin(self, session: Session) -> None:
        self._session, env = session, session.env
        self._info.suite = env.suite.record if env.suite else None
        self._info.claim_terms = session.plan.claims.terms
        replicas = next(iter(env.agents.values())).replicas
        self._info.protocol = replicas[0].name if replicas else "raw"
        self._info.protocol_revision = replicas[0].revision if replicas else None
        if _rules_apply(self._options, session.plan.storyboards):
            profiles = list(env.facts.profiles.values())
            self._engine = rules.RuleEngine(
                profiles, env.facts.schemas, env.facts.version, env.options.schema_mode
            )
        if replicas:  # a raw verifier declares nothing
            self._notices = notices_for(next(iter(env.facts.profiles.values())), env.facts.schemas)
        self._observer(RunPlanned(len(session.plan.storyboards)))

    def _start_all(self, session: Session, group: asyncio.TaskGroup) -> None:
        pace = session.agents.shared.pace
        self._scheduler = Scheduler(pace, partial(_writes_in_doubt, session))
        for planned in session.plan.storyboards:
            lane = self._scheduler.add(stages_of(planned, session.env.facts))
            group.create_task(self._in_lane(session, planned, lane))

    async def _in_lane(self, session: Session, planned: Planned, lane: Lane) -> None:
        await lane.reach(NAMING)
        grader = await self._walk(session, planned, lane)
        lane.leave()
        await self._finish(grader)

    async def _one_at_a_time(self, session: Session, group: asyncio.TaskGroup) -> None:
        resetter = Resetter(session.env, self._forget)
        for planned in session.plan.storyboards:
            await resetter.before(planned)
            grader = await self._walk(session, planned, Lane())
            # If it only listens now, the next storyboard can start. A reset would silence it.
            if grader.is_waiting and not self._options.reset:
                group.create_task(self._finish(grader))
            else:
                await self._finish(grader)

    async def _walk(self, session: Session, planned: Planned, lane: Lane) -> StoryboardGrader:
        observe = partial(self._observe, planned, lane)
        grader = StoryboardGrader(session.env, planned, observe, lane)
        self._in_progress[planned.storyboard.id] = grader
        self._observer(StoryboardStarted(planned.storyboard.id))
        await grader.walk()
        return grader

    async def _finish(self, grader: StoryboardGrader) -> None:
        await grader.wait_for_pending()
        # Only now, since a webhook may overtake the reply to the request that registered it.
        if self._engine and _is_ruled(grader.planned):
            for each in grader.passes:
                for delivery in each.run.receiving.deliveries():
                    grader.lane.in_turn(partial(self._engine.observe, delivery))
        name = grader.planned.storyboard.id
        self._finished[name] = self._publish(grader.result(), grader.planned)
        del self._in_progress[name]
        self._observer(StoryboardFinished(self._finished[name]))

    def _forget(self) -> None:
        if self._engine:
            self._engine.forget()

    def _overhear(self, exchange: Exchange) -> None:
        """Task calls wait for `_observe`, since a step may repeat a read that was stale."""
        if exchange.caller == "agent":
            return
        grader = self._in_progress.get(exchange.purpose.scope)
        lane = grader.lane if grader else Lane()
        lane.held_bytes += sum(len(each.body or b"") for each in exchange.rounds)
        if self._engine and exchange.transport == "http":
            lane.in_turn(partial(self._engine.observe, exchange))

    def _observe(self, planned: Planned, lane: Lane, observation: Observation) -> None:
        """A storyboard of the user's own is held to the rules only if it asks for that."""
        if self._engine and (exchange := observation.exchange) and _is_ruled(planned):
            settled = _settled(observation.result)
            lane.in_turn(partial(self._engine.observe, exchange, settled=settled))

    def _publish(self, result: StoryboardResult, planned: Planned) -> StoryboardResult:
        if session := self._session:
            Relevance(planned, session.env.facts, session.plan.claims.owed, STEPS).mark(result)
        missed = _missed(result)
        command = self._rerun(selecting(planned.loaded)) if missed else None
        for step in missed:
            step.rerun = command
        return self._redactor.clean(result)

    def _publish_rules(
        self, session: Session, result: StoryboardResult, graded: str
    ) -> StoryboardResult:
        """A broken rule is repeated with the storyboard that first broke it, or else with any."""
        loaded = [planned.loaded for planned in session.plan.storyboards]
        files = {each.storyboard.id: selecting(each) for each in loaded if each.origin == "file"}
        for step in _missed(result):
            places = [place for check in step.validations for place in check.observations]
            first = places[0].rsplit("/", 2)[0] if places else graded
            step.rerun = self._rerun(files.get(first, (first, RULES_STORYBOARD)))
        return self._redactor.clean(result)

    def _rerun(self, selection: Selection) -> str:
        version = self._info.suite.version if self._info.suite else None
        return rerun_command(self._options, selection, version, self._redactor)

    def _result(self) -> RunResult:
        info, session, clean = self._info, self._session, self._redactor.clean
        if session is None:
            return verdict.conclude(clean(info), [])
        if self._scheduler:
            self._scheduler.catch_up()
        info.requests = session.env.http.requests
        names = [planned.storyboard.id for planned in session.plan.storyboards]
        info.not_run = [name for name in names if name not in self._finished]
        for name, grader in self._in_progress.items():
            so_far = grader.result()
            so_far.cut_short = True
            if so_far.phases:
                self._finished[name] = self._publish(so_far, grader.planned)
        results = [self._finished[name] for name in names if name in self._finished]
        graded = next(
            (each for each in results if each.status != "skipped" or each.passed_count), None
        )
        if self._engine and graded:
            ruled = self._engine.result(info.agent_urls[0], info.started_at)
            results.append(self._publish_rules(session, ruled, graded.storyboard_id))
        if graded:
            facts = session.env.facts
            judged = self._engine.judged() if self._engine else {}
            profiles = list(facts.profiles.values())
            info.requirements = cite_requirements(results, judged, profiles, facts.version)
        if not info.stopped and (faults := describe_faults(results)):
            info.stopped, info.stop_detail = "grader_fault", faults
        not_selected, notices = session.plan.not_selected, clean(self._notices)
        result = verdict.conclude(clean(info), results, not_selected, notices)
        if result.status in ("passing", "not_shown") and (gap := _undeclared(session, result)):
            info.stopped, info.stop_detail = "cut_short", gap
            return verdict.conclude(clean(info), results, not_selected, notices)
        return result


def _writes_in_doubt(session: Session) -> bool:
    return any(agent.gate.is_in_doubt for agent in session.env.agents.values())


def _undeclared(session: Session, result: RunResult) -> str | None:
    """An agent must not shrink its own run, and so pass, by failing to say what it supports."""
    silent = [
        agent.urls[0]
        for agent in session.env.agents.values()
        if agent.replicas and not agent.profile.capabilities
    ]
    was_narrowed = "profile_excluded" in result.run_summary.not_selected_by_reason or any(
        step.why_skipped == "capability_unsupported" for step in result.steps()
    )
    if not (silent and was_narrowed):
        return None
    return (
        f"{silent[0]} gave no usable answer to {CAPABILITIES} as the run began, "
        "so the steps that depend on what it declares were left out."
    )


def _narrowed_by(options: RunOptions) -> list[str]:
    asked = {
        "--storyboards": options.storyboards,
        "--tracks": options.tracks,
        "--file": options.is_only_files,
    }
    return [flag for flag, values in asked.items() if values]


def _missed(result: StoryboardResult) -> list[StepResult]:
    return [step for step in result.steps() if step.missed]


def _rules_apply(options: RunOptions, storyboards: list[Planned]) -> bool:
    """The rules judge the run's own exchanges, so they join any run that has the `extra` track."""
    if any(planned.storyboard.protocol_rules for planned in storyboards):
        return True
    if options.is_only_files or options.suite.choice == "official":
        return False
    if any(planned.storyboard.track == "extra" for planned in storyboards):
        return True  # many of its steps leave the judging to the rules
    in_tracks = not options.tracks or "extra" in options.tracks
    return in_tracks and (not options.storyboards or RULES_STORYBOARD in options.storyboards)


def _is_side_by_side(options: RunOptions) -> bool:
    """A reset would empty the agent under other storyboards, and a lane is walked only once."""
    return options.jobs > 1 and not options.reset and options.strategy != "multi-pass"


def _settled(step: StepResult) -> dict[str, bool]:
    """One bug is one finding, so a rule does not repeat a schema check that the step counts."""
    for check in step.validations:
        if check.check != "response_schema" or check.not_applicable:
            continue
        if check.passed or (check.blocks and not step.optional):
            return {SCHEMA_RULE: check.passed}
    return {}


def _is_ruled(planned: Planned) -> bool:
    return planned.loaded.origin != "file" or planned.storyboard.protocol_rules
