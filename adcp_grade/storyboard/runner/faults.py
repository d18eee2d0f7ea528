"""Errors of the grader's own, or of a plugin's. They leave the run without a verdict."""

import os
import traceback
from pathlib import Path

from adcp_grade.core.errors import UsageError
from adcp_grade.results.records import StoryboardResult

_NO_VERDICT = "That is no fault of the agent, and there is no verdict."


def describe_crash(error: BaseException) -> str:
    """For an error that ended the run. Raises it again if it is not the grader's to report."""
    is_ours = isinstance(error, Exception) and not isinstance(error, UsageError)
    if not is_ours or os.environ.get("ADCP_GRADE_DEBUG"):
        raise error
    frame = traceback.extract_tb(error.__traceback__)[-1]
    place = f"{Path(frame.filename).name}:{frame.lineno}"
    return f"adcp-grade itself failed ({type(error).__name__} at {place}). {_NO_VERDICT}"


def describe_faults(storyboards: list[StoryboardResult]) -> str | None:
    """For checks, invariants and rules that raised an error, after which the run went on."""
    faults = []
    for storyboard in storyboards:
        for step in storyboard.steps():
            faults += [(step.test_id, c.note) for c in step.validations if c.grader_fault]
        whole = [each for each in storyboard.assertions if each.scope == "storyboard"]
        faults += [(storyboard.storyboard_id, each.error) for each in whole if each.grader_fault]
    if not faults:
        return None
    place, problem = faults[0]
    others = f" and {len(faults) - 1:,} more" if len(faults) > 1 else ""
    return f"Grading broke at {place}{others}. {(problem or '').rstrip('.')}. {_NO_VERDICT}"
