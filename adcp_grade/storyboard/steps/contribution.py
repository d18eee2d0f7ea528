"""`assert_contribution` sends nothing: its `any_of` checks read the flags of earlier steps."""

from adcp_grade.storyboard.steps.base import STEPS, StepOutcome
from adcp_grade.storyboard.steps.state import Turn


@STEPS.register("assert_contribution")
async def assert_contribution(turn: Turn) -> StepOutcome:
    flags = [str(flag) for flag in turn.step.values_accepted_by("any_of")]
    if skip := turn.run.branches.untried(flags):
        raise skip.error()
    return StepOutcome()
