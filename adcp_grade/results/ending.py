"""However the work of a run ends, the run says why and keeps its result."""

import asyncio
import os
import time
import traceback
from collections.abc import Coroutine
from pathlib import Path
from typing import Any

from adcp_grade.core.errors import NoVerdictError, UsageError
from adcp_grade.results.records import RunInfo, StoryboardResult

_NO_VERDICT = "That is no fault of the agent, and there is no verdict."


async def work_until(
    work: Coroutine[Any, Any, None], stop: asyncio.Event, limit: float | None, info: RunInfo
) -> bool:
    """Work until the end, `stop` or the limit. Returns whether it was the limit that came."""
    started = time.perf_counter()
    working, stopping = asyncio.create_task(work), asyncio.create_task(stop.wait())
    try:
        await asyncio.wait((working, stopping), timeout=limit, return_when="FIRST_COMPLETED")
    finally:
        stopping.cancel()
        was_cut = working.cancel()
        await asyncio.wait((working,))
    info.duration_ms = round(1000 * (time.perf_counter() - started), 1)
    error = None if working.cancelled() else working.exception()
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    if isinstance(error, NoVerdictError):
        info.stopped, info.stop_detail = error.status, str(error)
    elif error:
        info.stopped, info.stop_detail = "grader_fault", _describe_crash(error)
    elif was_cut and stop.is_set():
        info.stopped, info.stop_detail = "interrupted", "The run was interrupted."
    return was_cut and not info.stopped


def _describe_crash(error: BaseException) -> str:
    """Raises the error again if it is not the grader's to report."""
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
