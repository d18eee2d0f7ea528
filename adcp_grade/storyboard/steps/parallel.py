"""`parallel_dispatch`: copies of one request, sent at once."""

import asyncio
import math

from adcp_grade.core.exchange import Exchange
from adcp_grade.core.jsonvalue import JsonObject, is_number
from adcp_grade.results.records import ValidationResult
from adcp_grade.results.skips import SkipStep
from adcp_grade.storyboard.checks import failed
from adcp_grade.storyboard.steps.base import StepOutcome
from adcp_grade.storyboard.steps.call import unexpected_ending
from adcp_grade.storyboard.steps.sending import build_request, send
from adcp_grade.storyboard.steps.state import Turn

_IN_FLIGHT = "IDEMPOTENCY_IN_FLIGHT"
_BUDGET = 60.0  # seconds; the suite tells sellers to fit their retry_after to this
_DEFAULT_PAUSE, _SHORTEST_PAUSE = 0.2, 0.05


async def call_in_parallel(turn: Turn) -> StepOutcome:
    step, dispatch = turn.step, turn.step.parallel_dispatch
    assert dispatch
    if dispatch.mode == "distributed":
        raise SkipStep("not_applicable", "It needs several processes; this grader races in one.")
    request = await build_request(turn, turn.task, step.sample_request)
    copies = [
        request if dispatch.same_idempotency_key else with_fresh_key(turn, request)
        for _ in range(dispatch.count)
    ]
    seconds = step.timeout_seconds or max(_BUDGET, turn.env.options.network.timeout)
    deadline = asyncio.get_running_loop().time() + seconds
    # One event loop starts them all before it reads any reply, so no barrier is needed.
    calls = [asyncio.ensure_future(_resolved(turn, copy, deadline)) for copy in copies]
    try:
        exchanges = await asyncio.gather(*calls)
    finally:
        for call in calls:
            call.cancel()
    exchanges.sort(key=_revision)  # the order in which the agent applied them
    for exchange in exchanges:
        stuck = _still_in_flight(seconds) if exchange.error_code == _IN_FLIGHT else None
        if finding := stuck or unexpected_ending(step, exchange):
            return StepOutcome(exchange, exchanges, [finding], checks_apply=False)
    return StepOutcome(exchanges[0], exchanges)


def _revision(exchange: Exchange) -> float:
    revision = exchange.fields.get("revision", math.inf)
    return revision if is_number(revision) else math.inf


def with_fresh_key(turn: Turn, request: JsonObject) -> JsonObject:
    return {**request, "idempotency_key": turn.run.ids.uuid()}


async def _resolved(turn: Turn, request: JsonObject, deadline: float) -> Exchange:
    """An agent may send a second caller away while the first is served; it then asks again."""
    while True:
        exchange = await send(turn, turn.task, request)
        pause = max(exchange.retry_after or _DEFAULT_PAUSE, _SHORTEST_PAUSE)
        too_late = asyncio.get_running_loop().time() + pause > deadline
        if exchange.error_code != _IN_FLIGHT or too_late:
            return exchange
        await asyncio.sleep(pause)


def _still_in_flight(seconds: float) -> ValidationResult:
    return failed(
        f"A copy was {_IN_FLIGHT}, and could not be resolved within {seconds:g} s.",
        check="step_timeout",
        description="Each copy resolves to the stored response",
        expected="the stored response",
        actual=_IN_FLIGHT,
        json_pointer=None,
    )
