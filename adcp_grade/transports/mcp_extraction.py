"""From an MCP tool result to the AdCP payload, in the order that the spec gives clients."""

from collections.abc import Iterator

from adcp_grade.exchange import Exchange
from adcp_grade.http import HttpFault, parse_json
from adcp_grade.jsonvalue import JsonObject, as_text, objects_in
from adcp_grade.transports.jsonrpc import adcp_error_in, mark_error


def extract(exchange: Exchange, result: JsonObject) -> None:
    structured = result.get("structuredContent")
    items = objects_in(result.get("content"))
    texts = [as_text(item.get("text")) for item in items if item.get("type") == "text"]
    if result.get("isError"):
        _extract_error(exchange, structured if isinstance(structured, dict) else None, texts)
        return
    for payload in [structured] if isinstance(structured, dict) else _objects(texts):
        exchange.data = payload
        if payload.keys() != {"adcp_error"}:
            exchange.extraction = "structured_content" if payload is structured else "text_fallback"
            return
    if exchange.data is not None:
        exchange.extraction = "error"
        exchange.extraction_note = "the result holds only adcp_error, but does not set isError"
    elif result.get("resultType", "complete") != "complete":
        exchange.extraction_note = "the result asks the MCP client for input and has no payload"
    else:
        exchange.extraction_note = "the result has no structuredContent and no JSON object as text"


def _extract_error(exchange: Exchange, structured: JsonObject | None, texts: list[str]) -> None:
    payload, error = structured, adcp_error_in(structured)
    if error is None:
        for candidate in _objects(texts):
            error = adcp_error_in(candidate)
            if structured is None and (payload is None or error):
                payload = candidate
            if error:
                break
    prose = (text for text in texts if not text.lstrip().startswith("{"))
    mark_error(exchange, payload, "\n".join(prose if payload else texts))
    exchange.adcp_error = error


def _objects(texts: list[str]) -> Iterator[JsonObject]:
    for text in texts:
        if text.lstrip().startswith("{"):
            try:
                yield parse_json(text.encode())
            except HttpFault as error:
                if error.fault.kind == "too_large":
                    raise
