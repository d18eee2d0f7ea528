"""Waiting for a `submitted` task to end, for a step that captures from its result."""

import asyncio

from adcp_grade.core.exchange import INTERIM_STATUSES, Exchange
from adcp_grade.core.jsonvalue import MISSING, Json, as_object, as_text
from adcp_grade.results.records import ValidationResult
from adcp_grade.results.skips import SkipStep
from adcp_grade.storyboard.checks import failed
from adcp_grade.storyboard.checks.outcome import describe_refusal
from adcp_grade.storyboard.steps.sending import ask
from adcp_grade.storyboard.steps.state import Turn

_FIRST_PAUSE, _LONGEST_PAUSE = 0.05, 1.5
_RUNNING = ("submitted", "working")


async def await_completion(turn: Turn, first: Exchange) -> tuple[Json, ValidationResult | None]:
    """The task's result, or the reason why there is none."""
    task_id = as_text(first.fields.get("task_id"))
    if first.fields.get("status") not in INTERIM_STATUSES or not task_id:
        return first.data, None
    tool = turn.agent.profile.polling_task
    if tool is None:
        raise SkipStep("missing_tool", "The task was submitted, and there is no get_task_status.")
    request = {"task_id": task_id, "include_result": True}
    if "account" in first.request:
        request["account"] = first.request["account"]
    seconds = turn.step.timeout_seconds or turn.env.options.network.timeout
    pause = _FIRST_PAUSE
    try:
        async with asyncio.timeout(seconds):
            while (poll := await ask(turn, tool, request)).fields.get("status") in _RUNNING:
                await asyncio.sleep(pause)
                pause = min(2 * pause, _LONGEST_PAUSE)
    except TimeoutError:
        return MISSING, _failure("capture_poll_timeout", f"It had not ended after {seconds:g} s.")
    status = poll.fields.get("status")
    if poll.fault:
        code = "capture_poll_timeout" if poll.fault.kind == "timeout" else "capture_task_failed"
        return MISSING, _failure(code, poll.fault.message)
    if poll.refused:
        return MISSING, _failure("capture_task_failed", describe_refusal(poll), status)
    if status != "completed":
        why = "It did not complete." if status else f"The reply to {tool} has no status."
        return MISSING, _failure("capture_task_failed", why, status)
    return as_object(poll.fields.get("result")), None


def _failure(check: str, error: str, status: Json = None) -> ValidationResult:
    return failed(
        error,
        check=check,
        description="The submitted task completes",
        expected="completed",
        actual=status,
        json_pointer=None,
    )
