"""One storyboard: its passes, its seeding, its phases, and its result."""

from collections.abc import Callable
from functools import partial

from adcp_grade.results import assembly, verdict
from adcp_grade.results.records import PassResult, StepResult, StoryboardResult
from adcp_grade.storyboard.observation import Observation
from adcp_grade.storyboard.plan.gates import seeds_fixtures
from adcp_grade.storyboard.plan.identity import operators_in
from adcp_grade.storyboard.plan.planned import Planned
from adcp_grade.storyboard.runner.evidence import attach_evidence
from adcp_grade.storyboard.runner.lanes import FIRST_STEP, SEEDING
from adcp_grade.storyboard.runner.planning import phase_skip
from adcp_grade.storyboard.runner.scheduler import Lane
from adcp_grade.storyboard.runner.step import StepGrader
from adcp_grade.storyboard.steps import seeding
from adcp_grade.storyboard.steps.fixtures import set_up
from adcp_grade.storyboard.steps.isolating import names_for
from adcp_grade.storyboard.steps.state import RunEnv, StoryboardRun
from adcp_grade.suite.model import Phase, Step

# A storyboard with no steps still needs one row, to carry the reason.
_PLACEHOLDER = Phase(id="no_phases", steps=[Step(id="no_phases", task="none")])


class Pass:
    """One walk through a storyboard. What it has graded so far can be read at any time."""

    def __init__(self, grader: StepGrader, lane: Lane) -> None:
        self.grader, self.run, self._lane = grader, grader.run, lane
        self.phases: list[tuple[Phase, list[StepResult]]] = []

    async def begin(self, *, seed: bool) -> None:
        run = self.run
        if seed and not run.halt and seeds_fixtures(run.storyboard, run.env.facts):
            await self._seed()
        if not run.halt:
            if run.storyboard.prerequisites.controller_seeding:
                run.note_products(seeding.seeded_products(run.storyboard, run.fixture_resolutions))
            home = run.env.agents[run.planned.home]
            run.halt = await run.receiving.prepare(home.profile, home.key, run.ids.branch("inbox"))
            self.grader.assertions += self.grader.invariants.start()

    async def _seed(self) -> None:
        run = self.run
        phase, results = seeding.seeding_phase(run), list[StepResult]()
        await seeding.declare_ahead(run, phase)
        await self._lane.reach(SEEDING)
        self.phases.append((phase, results))
        run.halt = await set_up(run, phase, partial(self.grader.grade, is_setup=True), results)

    async def walk(self) -> None:
        run, grader = self.run, self.grader
        graded, stage = not run.halt, FIRST_STEP
        phases = run.storyboard.phases if run.storyboard.step_count else [_PLACEHOLDER]
        for phase in phases:
            results: list[StepResult] = []
            self.phases.append((phase, results))
            run.phase_halt = run.halt or phase_skip(run.planned, phase, run.env.facts, run.context)
            is_gated = run.phase_halt is not None
            for step in phase.steps:
                if not (run.halt or run.phase_halt):
                    # Probes expect no status of what they make, so it may move on meanwhile.
                    await self._lane.reach(stage, step.task, may_pause=bool(step.probes))
                stage += 1
                results.append(await grader.grade(phase, step))
            if not is_gated:
                grader.cascade.end_phase(phase, results)
        if graded:
            grader.assertions += grader.invariants.end()
        run.branches.settle()
        await run.close()

    async def wait_for_pending(self) -> None:
        pending = self.grader.pending
        while pending:
            turn, result, task = pending[0]
            result.validations += await task
            result.settle()
            if not result.passed:
                attach_evidence(result, turn, None)
            del pending[0]

    def result(self, offset: int) -> PassResult:
        # A step still waiting when the run was cut short has no verdict, so it has no row.
        unfinished = {id(result) for _, result, _ in self.grader.pending}
        phases = [
            (p, [r for r in results if id(r) not in unfinished]) for p, results in self.phases
        ]
        own = [r for phase, results in phases if phase.id != seeding.PHASE_ID for r in results]
        if all(result.skipped for result in own):  # seeding alone must not make it look graded
            phases = [(p, [r for r in results if not r.passed]) for p, results in phases]
        shown = [
            assembly.phase_result(p.id, p.title or p.id, steps) for p, steps in phases if steps
        ]
        return assembly.pass_result(offset, shown, self.grader.assertions)


class StoryboardGrader:
    def __init__(
        self, env: RunEnv, planned: Planned, observe: Callable[[Observation], None], lane: Lane
    ) -> None:
        self.lane = lane
        self.planned, self.passes = planned, list[Pass]()
        self._env, self._observe = env, observe
        self._urls = env.agents[planned.home].urls

    async def walk(self) -> None:
        is_multi_pass = self._env.options.strategy == "multi-pass" and not self.planned.skip
        halt = self.planned.skip
        for offset in range(len(self._urls) if is_multi_pass else 1):
            current = await self._new_pass(offset)
            run = current.run
            # Replicas share fixtures, so they are seeded again only under new names.
            seeds = offset == 0 or bool(run.names)
            run.halt = halt
            if not seeds:
                run.fixture_resolutions = self.passes[0].run.fixture_resolutions
            await current.begin(seed=seeds)
            halt = run.halt
            await current.walk()

    async def _new_pass(self, offset: int) -> Pass:
        """It joins `passes` before any call is made, since the run may be cut short at one."""
        as_authored = StoryboardRun(self._env, self.planned, offset=offset)
        self.passes.append(Pass(StepGrader(as_authored, self._observe, offset=offset), self.lane))
        if names := await names_for(as_authored):
            run = StoryboardRun(self._env, self.planned, names, offset)
            run.take_over(as_authored)
            self.passes[-1] = Pass(StepGrader(run, self._observe, offset=offset), self.lane)
            if names.operators and operators_in(self.planned.storyboard) <= names.operators.keys():
                self.lane.note_own_account()
        return self.passes[-1]

    @property
    def is_waiting(self) -> bool:
        return any(each.grader.pending for each in self.passes)

    async def wait_for_pending(self) -> None:
        for each in self.passes:
            await each.wait_for_pending()

    async def abandon(self) -> None:
        for each in self.passes:
            for _, _, task in each.grader.pending:
                task.cancel()
            await each.run.close()

    def result(self) -> StoryboardResult:
        storyboard, first = self.planned.storyboard, self.passes[0].run
        result = assembly.storyboard_result(
            storyboard.id,
            title=storyboard.title or storyboard.id,
            track=storyboard.track,
            origin=self.planned.loaded.origin,
            agent_url=self._urls[0],
            tested_at=first.clock.isoformat(timespec="seconds"),
            passes=[each.result(offset) for offset, each in enumerate(self.passes)],
            assertions=[a for each in self.passes for a in each.grader.assertions],
        )
        result.fixture_resolutions = first.fixture_resolutions
        if len(self._urls) > 1:
            counts = [d.coverage for each in self.passes for d in each.grader.dispatchers.values()]
            result.agent_urls = list(self._urls)
            result.multi_instance_strategy = self._env.options.strategy
            result.replica_coverage = verdict.summed_coverage(counts)
        return result
