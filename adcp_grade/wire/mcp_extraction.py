"""From an MCP tool result to the AdCP payload, in the order that the spec gives clients."""

import re
from collections.abc import Iterator

from adcp_grade.core.exchange import Exchange
from adcp_grade.core.jsonvalue import JsonObject, as_text, objects_in
from adcp_grade.wire.http import HttpFault, parse_json
from adcp_grade.wire.http.reply import LARGE_BYTES
from adcp_grade.wire.http.weight import held_by
from adcp_grade.wire.jsonrpc import adcp_error_in, mark_error

_OPENS_AN_OBJECT = re.compile(r"\s*\{")


def extract(exchange: Exchange, result: JsonObject) -> None:
    structured = result.get("structuredContent")
    items = [
        item
        for item in objects_in(result.get("content"))
        if item.get("type") == "text" and as_text(item.get("text"))
    ]
    if result.get("isError"):
        _extract_error(exchange, result, items)
        return
    unflagged = None
    candidates = [structured] if isinstance(structured, dict) else _objects(result, items)
    for payload in candidates:
        if len(payload) == 1 and payload.get("adcp_error"):
            unflagged = payload
            continue
        exchange.data = payload
        exchange.extraction = "structured_content" if payload is structured else "text_fallback"
        return
    if unflagged:
        exchange.data, exchange.extraction = unflagged, "error"
        exchange.extraction_note = "the result holds only adcp_error, but does not set isError"
    else:
        exchange.extraction_note = "the result has no structuredContent and no JSON object as text"


def _extract_error(exchange: Exchange, result: JsonObject, items: list[JsonObject]) -> None:
    structured = result.get("structuredContent")
    if not isinstance(structured, dict):
        structured = None
    prose = [item for item in items if not _OPENS_AN_OBJECT.match(item["text"])]
    payload, error = structured, adcp_error_in(structured)
    if error is None:
        for candidate in _objects(result, items):
            error = adcp_error_in(candidate)
            if structured is None and (payload is None or error):
                payload = candidate
            if error:
                break
    mark_error(exchange, payload, "\n".join(item["text"] for item in (prose if payload else items)))
    exchange.adcp_error = error


def _objects(result: JsonObject, items: list[JsonObject]) -> Iterator[JsonObject]:
    held = 0
    for item in items:
        if not _OPENS_AN_OBJECT.match(item["text"]):
            continue
        raw = item["text"].encode()
        if len(raw) > LARGE_BYTES:
            # No report shows a text this long, and Python may hold it at four bytes a character.
            item["text"] = f"[{len(raw)} bytes of text, read as JSON]"
            held = held or held_by(result)
        try:
            found = parse_json(raw, held)
            yield found
            if len(raw) > LARGE_BYTES:
                held += held_by(found)  # the caller may keep it
        except HttpFault as error:
            if error.fault.kind == "too_large":
                raise
