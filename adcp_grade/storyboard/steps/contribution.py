"""`assert_contribution` sends nothing: its `any_of` checks read the flags of earlier steps."""

from adcp_grade.storyboard.steps.base import STEPS, StepOutcome
from adcp_grade.storyboard.steps.state import Turn


@STEPS.register("assert_contribution")
async def assert_contribution(turn: Turn) -> StepOutcome:
    checks = turn.step.validations
    flags = [str(flag) for check in checks if check.check == "any_of" for flag in check.candidates]
    if skip := turn.run.branches.untried(flags):
        raise skip.error()
    return StepOutcome()
