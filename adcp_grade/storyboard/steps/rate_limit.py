"""`expect_rate_limit_not_replayed`: trip the agent's limiter, wait, and send the same key again."""

import asyncio

from msgspec.structs import replace

from adcp_grade.core.errors import UsageError
from adcp_grade.core.exchange import RATE_LIMITED, Exchange
from adcp_grade.core.jsonvalue import JsonObject
from adcp_grade.results.skips import SkipReason, SkipStep
from adcp_grade.storyboard.checks import failed
from adcp_grade.storyboard.checks.outcome import describe_refusal
from adcp_grade.storyboard.plan.gates import task_gate
from adcp_grade.storyboard.steps.base import STEPS, StepOutcome
from adcp_grade.storyboard.steps.call import unanswered
from adcp_grade.storyboard.steps.parallel import with_fresh_key
from adcp_grade.storyboard.steps.sending import build_request, send
from adcp_grade.storyboard.steps.state import Turn
from adcp_grade.suite.model import RateLimitTrip

_NOT_TRIGGERED: SkipReason = "rate_limit_not_triggered"


@STEPS.register("expect_rate_limit_not_replayed")
async def expect_rate_limit_not_replayed(turn: Turn) -> StepOutcome:
    trip = _permitted_trip(turn)
    task = trip.trip_target_task
    sample = await build_request(turn, task, trip.trip_target_sample_request)
    for _ in range(trip.max_attempts):
        request = with_fresh_key(turn, sample)
        limited = await send(turn, task, request, retry=False)
        if not limited.succeeded:
            break
    else:
        raise SkipStep(_NOT_TRIGGERED, _NOT_TRIGGERED)  # the suite fixes this detail
    if unusable := _unusable(limited):
        return unusable
    if limited.error_code != RATE_LIMITED:
        why = f"Before any limit was reached, {task} failed with {describe_refusal(limited)}"
        return _failure(limited, "rate_limit_trip_request_failed", why)
    wait, longest = limited.retry_after, trip.replay_max_wait_seconds
    if wait is None:
        return _failure(limited, "missing_retry_after", "The error has no retry_after above 0.")
    if wait > longest:
        why = f"retry_after is {wait:g} s, and the step waits {longest:g} s at most."
        return _failure(limited, "replay_wait_exceeded", why)
    await asyncio.sleep(wait)
    replay = await send(turn, task, request, retry=False)
    observed = {
        "trip_response": _with_error(limited),
        "replay_response": _with_error(replay),
        "rate_limited_request": {"idempotency_key": request["idempotency_key"]},
    }
    return _unusable(replay) or StepOutcome(replace(replay, data=observed), [limited, replay])


def _permitted_trip(turn: Turn) -> RateLimitTrip:
    trip = turn.step.rate_limit_trip
    if trip is None:
        raise UsageError(f"{turn.test_id}: the step needs `rate_limit_trip`.")
    if skip := task_gate(trip.trip_target_task, turn.step, turn.agent.profile, turn.env.facts):
        raise skip.error()
    if not turn.env.options.allow_live_side_effects:
        detail = f"It calls {trip.trip_target_task} up to {trip.max_attempts} times."
        raise SkipStep("live_side_effect_opt_in_required", detail)
    return trip


def _unusable(exchange: Exchange) -> StepOutcome | None:
    """For a reply that says nothing of the agent's idempotency cache."""
    if exchange.status == 429 and not exchange.error_code:
        raise SkipStep("probe_skipped", "A gateway's HTTP 429 came before the agent's own limit.")
    if exchange.fault:
        return unanswered(exchange)
    if (exchange.status or 0) >= 500 and not exchange.error_code:
        why = f"The agent answered with {describe_refusal(exchange)}"
        return _failure(exchange, "rate_limit_trip_request_failed", why)
    return None


def _with_error(exchange: Exchange) -> JsonObject:
    """Checks find the error under `error`, wherever the agent put it."""
    return {**exchange.fields, "error": exchange.error} if exchange.error else exchange.fields


def _failure(exchange: Exchange, code: str, why: str) -> StepOutcome:
    finding = failed(
        why,
        check="rate_limit_trip",
        description=f"A burst ends in {RATE_LIMITED} with a usable retry_after",
        expected=RATE_LIMITED,
        actual=exchange.error or None,
        error_code=code,
        json_pointer=None,
    )
    return StepOutcome(exchange, findings=[finding], checks_apply=False)
