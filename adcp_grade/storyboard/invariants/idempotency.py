"""`idempotency.conflict_no_payload_leak`: a stolen key must not read the first request back."""

from collections.abc import Iterator

from adcp_grade.core.exchange import Exchange
from adcp_grade.core.jsonvalue import JsonObject, as_text, objects_in, show
from adcp_grade.results.clipping import clipped
from adcp_grade.storyboard.invariants.assertion import (
    Assertion,
    AssertionContext,
    Findings,
    judged,
    summarise,
)
from adcp_grade.storyboard.observation import Observation

_CONFLICT = "IDEMPOTENCY_CONFLICT"
# Members that say nothing of a payload. `field`, `issues` and `details` do.
_HARMLESS = frozenset(
    {"code", "message", "recovery", "suggestion", "retry_after", "source", "sdk_id", "status"}
    | {"correlation_id", "request_id", "operation_id"}
)
_SHORTEST_TELLING_ID = 6


def _on_step(context: AssertionContext, observation: Observation) -> Findings:
    exchange = observation.exchange
    if not exchange:
        return None
    key = as_text(observation.request.get("idempotency_key"))
    cached: dict[str, JsonObject] = context.state.setdefault("cached", {})
    if key and exchange.succeeded:
        ids = {name: value for name, value in exchange.fields.items() if name.endswith("_id")}
        cached.setdefault(key, clipped(ids))  # not the whole reply, which may be large
    if exchange.error_code != _CONFLICT:
        return None
    problems = [*_error_problems(exchange), *_leaked_ids(exchange, cached.get(key, {}))]
    return judged(context, [f"The {_CONFLICT} reply {each}." for each in dict.fromkeys(problems)])


def _error_problems(exchange: Exchange) -> Iterator[str]:
    for error in (exchange.error, *objects_in(exchange.fields.get("errors"))):
        if error.get("code") != _CONFLICT:
            continue
        extra = [k for k, v in error.items() if k not in _HARMLESS and v not in (None, "", [], {})]
        if extra:
            yield f"carries {show(sorted(extra))}, which can reveal the first request"
        if error.get("recovery") not in (None, "correctable"):
            yield f'has recovery {show(error["recovery"])}, not "correctable"'


def _leaked_ids(exchange: Exchange, first_reply: JsonObject) -> Iterator[str]:
    sent, received = show(exchange.request), show([exchange.data, exchange.error])
    for name, value in first_reply.items():
        is_telling = name != "context_id" and name not in _HARMLESS
        text = show(as_text(value))[1:-1]
        if (
            is_telling
            and len(text) >= _SHORTEST_TELLING_ID
            and text in received
            and text not in sent
        ):
            yield f"repeats the {show(name)} of the cached response"


ASSERTION = Assertion(
    id="idempotency.conflict_no_payload_leak",
    description="An idempotency conflict reveals nothing of the first request or its response",
    default=True,
    on_step=_on_step,
    on_end=summarise,
)
