"""A storyboard's stages, as the scheduler counts them: its names, its seeding, then each step."""

from contextlib import suppress

from adcp_grade.storyboard.plan.gates import seeds_fixtures
from adcp_grade.storyboard.plan.planned import Planned, RunFacts
from adcp_grade.storyboard.plan.routing import UnroutedError, route
from adcp_grade.storyboard.plan.touches import DECLARING, Touches, touches_of
from adcp_grade.storyboard.runner.planning import static_gate
from adcp_grade.storyboard.steps.seeding import authored_seeds
from adcp_grade.suite.model import Step

NAMING, SEEDING, FIRST_STEP = range(3)


def stages_of(planned: Planned, facts: RunFacts) -> list[Touches]:
    storyboard = planned.storyboard
    if planned.skip:
        return [frozenset()]
    gated = set()
    for phase, step in storyboard.steps():
        with suppress(UnroutedError):  # the step itself will report it
            if static_gate(planned, phase, step, route(planned, step, facts), facts)[1]:
                gated.add(id(step))
    seeds: list[Step] = authored_seeds(storyboard) if seeds_fixtures(storyboard, facts) else []
    return [DECLARING, *touches_of(planned, seeds, lambda step: id(step) not in gated)]
