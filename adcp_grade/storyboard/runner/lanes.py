"""A storyboard's stages, as the scheduler counts them: its names, its seeding, then each step."""

from msgspec.structs import replace

from adcp_grade.storyboard.plan.gates import seeds_fixtures
from adcp_grade.storyboard.plan.planned import Planned, RunFacts
from adcp_grade.storyboard.plan.routing import UnroutedError, route
from adcp_grade.storyboard.plan.touches import DECLARING, Touches, touches_of
from adcp_grade.storyboard.runner.planning import static_gate
from adcp_grade.storyboard.steps import STEPS
from adcp_grade.storyboard.steps.seeding import authored_seeds
from adcp_grade.suite.model import Phase, Step

NAMING, SEEDING, FIRST_STEP = range(3)


def stages_of(planned: Planned, facts: RunFacts) -> list[Touches]:
    storyboard = planned.storyboard
    if planned.skip:
        return [frozenset()]
    seeds = authored_seeds(storyboard) if seeds_fixtures(storyboard, facts) else []
    steps = [_as_sent(planned, phase, step, facts) for phase, step in storyboard.steps()]
    return [DECLARING, *touches_of(planned, seeds, steps)]


def _as_sent(planned: Planned, phase: Phase, step: Step, facts: RunFacts) -> Step | None:
    """With the task that its test kit picks. None if it is sure to be skipped."""
    try:
        task, skip = static_gate(planned, phase, step, route(planned, step, facts), facts)
    except UnroutedError:  # the step itself will report it
        return None
    if skip:
        return None
    if task in STEPS:
        return replace(step, task=task)
    return replace(step, task=task, sample_request=step.sample_request or {})
