"""Which step each skipped step was waiting for, so that a fix can be valued by what it unlocks."""

import re
from collections.abc import Iterator

from adcp_grade.results.records import RunResult, StepResult, StoryboardResult

# A saved result names the earlier step only in the words of the skip.
_EARLIER_STEP = re.compile(r"(?<!\S)([^\s/]+/\S+) (?:failed|was skipped \(\w+\))\.$")
_LACKS = ("missing_tool", "missing_test_controller", "force_scenario_unsupported")


def skips_and_roots(result: RunResult) -> Iterator[tuple[StepResult, StepResult]]:
    """Each skipped step, with the failed or skipped step at the start of its chain, or itself."""
    for storyboard in result.storyboards:
        yield from _in_storyboard(storyboard)


def _in_storyboard(storyboard: StoryboardResult) -> Iterator[tuple[StepResult, StepResult]]:
    roots: dict[str, StepResult] = {}
    first_gap: StepResult | None = None  # the first step that gave later phases nothing
    for step in storyboard.steps():
        root = step
        if step.skip:
            if named := _EARLIER_STEP.search(step.skip.detail):
                root = roots.get(named[1], step)
            elif step.why_skipped == "skip_if" and "context." in step.skip.detail:
                root = first_gap or step
            yield step, root
        roots[f"{step.phase_id}/{step.step_id}"] = root
        is_unserved = step.outcome == "failed" and not step.served and not step.expect_error
        if first_gap is None and (is_unserved or step.why_skipped in _LACKS):
            first_gap = step
