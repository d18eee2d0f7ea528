"""Copies of values and exchanges that are small enough for a result to keep."""

from adcp_grade.core.exchange import Exchange
from adcp_grade.core.jsonvalue import Json, as_object, show
from adcp_grade.results.records import RequestRecord, ResponseRecord

MAX_EVIDENCE_VALUES = 2000
_SPARE_FIELDS = 100
_CHARS_PER_VALUE = 100


def clipped(value: Json, budget: int = MAX_EVIDENCE_VALUES) -> Json:
    """A copy of about `budget` values at most. A string is kept whole or not at all, since
    redaction cannot recognise half of a secret."""

    def clip(node: Json) -> Json:
        nonlocal budget
        budget -= 1
        if isinstance(node, str) and len(node) > 10 * _CHARS_PER_VALUE:
            if len(node) > budget * _CHARS_PER_VALUE:
                return f"[{len(node)} characters left out]"
            budget -= len(node) // _CHARS_PER_VALUE
        elif isinstance(node, list):
            kept = [clip(item) for item in node[: max(budget, 0)] if budget > 0]
            rest = len(node) - len(kept)
            return [*kept, f"[{rest} more items left out]"] if rest else kept
        elif isinstance(node, dict):
            # Past the budget an object still shows its own fields, though not what is below them.
            fields = {key: clip(item) for key, item in node.items() if budget > -_SPARE_FIELDS}
            rest = len(node) - len(fields)
            return {**fields, "…": f"[{rest} more fields left out]"} if rest else fields
        return node

    return clip(value)


def was_clipped(value: Json) -> bool:
    """Whether a copy holds one of the marks that `clipped` leaves."""
    return 'left out]"' in show(value)


def records(exchange: Exchange) -> tuple[RequestRecord, ResponseRecord]:
    message = as_object(exchange.envelope) if exchange.transport != "http" else {}
    return (
        RequestRecord(
            transport=exchange.transport,
            operation=exchange.operation,
            payload=clipped(exchange.request),
            url=exchange.url,
        ),
        ResponseRecord(
            transport=exchange.transport,
            payload=clipped(message.get("result", exchange.envelope)),
            status=exchange.status,
            headers=exchange.headers,
            duration_ms=round(exchange.duration_ms, 1),
        ),
    )
