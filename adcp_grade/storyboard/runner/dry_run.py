"""What a run would do on this agent, and why it would not do the rest. Only discovery is sent."""

from msgspec import Struct

from adcp_grade.results.records import NotSelected, Origin, SkipRecord, SuiteRecord
from adcp_grade.results.skips import Skip
from adcp_grade.storyboard import expressions
from adcp_grade.storyboard.plan.planned import Planned, RunFacts
from adcp_grade.storyboard.plan.routing import UnroutedError, route
from adcp_grade.storyboard.runner.planning import phase_skip, static_gate
from adcp_grade.storyboard.runner.session import Session
from adcp_grade.suite.model import Phase, Step


class PlannedStep(Struct, kw_only=True, omit_defaults=True):
    phase_id: str
    step_id: str
    task: str
    skip_reason: str | None = None
    skip: SkipRecord | None = None


class PlannedStoryboard(Struct, kw_only=True):
    storyboard_id: str
    track: str
    origin: Origin
    steps: list[PlannedStep]


class DryRun(Struct, kw_only=True):
    suite: SuiteRecord | None
    storyboards: list[PlannedStoryboard]
    not_selected: list[NotSelected]


def describe_plan(session: Session) -> DryRun:
    env = session.env
    storyboards = [
        PlannedStoryboard(
            storyboard_id=planned.storyboard.id,
            track=planned.storyboard.track,
            origin=planned.loaded.origin,
            steps=[_step(planned, *pair, env.facts) for pair in planned.storyboard.steps()],
        )
        for planned in session.plan.storyboards
    ]
    suite = env.suite.record if env.suite else None
    plan = DryRun(suite=suite, storyboards=storyboards, not_selected=session.plan.not_selected)
    return env.redactor.clean(plan)


def _step(planned: Planned, phase: Phase, step: Step, facts: RunFacts) -> PlannedStep:
    try:
        task, step_skip = static_gate(planned, phase, step, route(planned, step, facts), facts)
    except UnroutedError:
        task, step_skip = step.task, None  # it would fail, not skip
    skip = planned.skip or _known_phase_skip(planned, phase, facts) or step_skip
    return PlannedStep(
        phase_id=phase.id,
        step_id=step.id,
        task=task,
        skip_reason=skip.reason if skip else None,
        skip=SkipRecord(reason=skip.canonical, detail=skip.detail) if skip else None,
    )


def _known_phase_skip(planned: Planned, phase: Phase, facts: RunFacts) -> Skip | None:
    skip = phase_skip(planned, phase, facts, {})
    if skip and skip.reason == "skip_if":  # one that reads the context is decided by the run
        names = expressions.parse(phase.skip_if or "").names
        return None if any(name.startswith("context.") for name in names) else skip
    return skip
