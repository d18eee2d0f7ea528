"""From an A2A Task, of version 0.3 or 1.0, to the AdCP payload."""

from adcp_grade.core.a2a_task import (
    FINAL_STATES,
    INTERIM_STATES,
    artifact_payload,
    data_parts,
    state_of,
    status_parts,
)
from adcp_grade.core.exchange import Exchange
from adcp_grade.core.jsonvalue import JsonObject, as_text, objects_in
from adcp_grade.wire.jsonrpc import adcp_error_in, mark_error

_ERROR_STATES = ("failed", "rejected", "canceled", "auth-required")


def extract(exchange: Exchange, task: JsonObject) -> None:
    state = state_of(task)
    if state not in FINAL_STATES + INTERIM_STATES:
        exchange.extraction_note = "the result is not an A2A Task in a known state"
        return
    payload = artifact_payload(task) if state in FINAL_STATES else None
    if payload and payload.keys() == {"response"} and isinstance(payload["response"], dict):
        payload = None
        exchange.extraction_note = 'the DataPart wraps the AdCP response in {"response": ...}'
    elif payload is None:
        payload = next(iter(data_parts(status_parts(task))), None)
        if payload is None:
            where = "its first artifact" if state in FINAL_STATES else "its status message"
            exchange.extraction_note = f"the {state} A2A Task has no DataPart in {where}"
    if state in _ERROR_STATES:
        _record_failure(exchange, task, payload)
    elif payload is not None:
        exchange.data, exchange.extraction = payload, "structured_content"
        exchange.adcp_error = adcp_error_in(payload)


def _record_failure(exchange: Exchange, task: JsonObject, payload: JsonObject | None) -> None:
    artifacts = objects_in(task.get("artifacts"))
    parts = [part for artifact in artifacts for part in objects_in(artifact.get("parts"))]
    parts += status_parts(task)
    prose = "\n".join(filter(None, (as_text(part.get("text")) for part in parts)))
    mark_error(exchange, payload, prose or f"the A2A Task is {state_of(task)}")
    errors = filter(None, map(adcp_error_in, data_parts(parts)))
    exchange.adcp_error = exchange.adcp_error or next(errors, None)
