"""What a result keeps of an exchange and of the context, within bounds."""

from adcp_grade.exchange import Exchange
from adcp_grade.jsonvalue import Json, JsonObject, as_object
from adcp_grade.results import RequestRecord, ResponseRecord, StepResult
from adcp_grade.steps.state import Turn

MAX_EVIDENCE_VALUES = 5000
MAX_CONTEXT_VALUES = 30
MAX_CONTEXT_KEYS = 100
_CHARS_PER_VALUE = 100
_DOCS = "https://docs.adcontextprotocol.org/docs"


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
            fields = {key: clip(item) for key, item in node.items() if budget > -MAX_CONTEXT_KEYS}
            rest = len(node) - len(fields)
            return {**fields, "…": f"[{rest} more fields left out]"} if rest else fields
        return node

    return clip(value)


def context_view(key: str, value: Json, view: JsonObject) -> JsonObject:
    """`view` with one more context value. Past a limit it holds only the newest keys."""
    kept = [(k, v) for k, v in view.items() if k != key][-MAX_CONTEXT_KEYS + 1 :]
    return {**dict(kept), key: clipped(value, MAX_CONTEXT_VALUES)}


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


def attach_evidence(result: StepResult, turn: Turn, exchange: Exchange | None) -> None:
    doc_ref = turn.step.doc_ref
    if doc_ref:
        result.spec_url = _DOCS + doc_ref.removeprefix("/docs") if doc_ref[0] == "/" else doc_ref
    for check in result.validations:
        check.expected, check.actual = clipped(check.expected), clipped(check.actual)
    if exchange is None:
        return
    result.request, result.response_record = records(exchange)
    result.response = clipped(exchange.data)
    if exchange.transport != "http" and isinstance(exchange.request, dict):
        safe_request = turn.env.redactor.clean(exchange.request)
        result.curl = turn.transport.curl(exchange.operation, safe_request)
    for check in result.validations:
        if not check.passed and check.request is None:
            check.request, check.response = result.request, result.response_record
