"""What a result keeps of an exchange and of the context, within bounds."""

from adcp_grade.clipping import clipped, records
from adcp_grade.exchange import Exchange
from adcp_grade.jsonvalue import MISSING, Json, JsonObject
from adcp_grade.model import DOCS_URL
from adcp_grade.results import StepResult
from adcp_grade.steps.state import Turn

MAX_CONTEXT_VALUES = 30
MAX_CONTEXT_KEYS = 100
# The output contract wants these on a missed check, even when they are null.
_REQUIRED_ON_FAILURE = ("json_pointer", "expected", "actual", "schema_id", "schema_url")


def context_view(key: str, value: Json, view: JsonObject) -> JsonObject:
    """`view` with one more context value. Past a limit it holds only the newest keys."""
    kept = [(k, v) for k, v in view.items() if k != key][-MAX_CONTEXT_KEYS + 1 :]
    return {**dict(kept), key: clipped(value, MAX_CONTEXT_VALUES)}


def curl_for(turn: Turn, exchange: Exchange) -> str | None:
    if exchange.transport == "http" or not isinstance(exchange.request, dict):
        return None
    return turn.transport.curl(exchange.operation, exchange.request)


def attach_evidence(result: StepResult, turn: Turn, exchange: Exchange | None) -> None:
    doc_ref = turn.step.doc_ref
    if doc_ref:
        result.spec_url = DOCS_URL + doc_ref.removeprefix("/docs") if doc_ref[0] == "/" else doc_ref
    for check in result.validations:
        check.expected, check.actual = clipped(check.expected), clipped(check.actual)
        for name in () if check.passed else _REQUIRED_ON_FAILURE:
            if getattr(check, name) is MISSING:
                setattr(check, name, None)
    if exchange is None:
        return
    result.request, result.response_record = records(exchange)
    result.response = clipped(exchange.data)
    result.curl = curl_for(turn, exchange)
    for check in result.validations:
        if not check.passed and check.request is None:
            check.request, check.response = result.request, result.response_record
