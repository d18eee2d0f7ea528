"""The JSON-RPC layer that MCP and A2A share: from an HTTP reply to a result or an error."""

from adcp_grade.core.exchange import Exchange
from adcp_grade.core.jsonvalue import Json, JsonObject, as_object, as_text, show
from adcp_grade.wire.http import HttpFault, HttpReply
from adcp_grade.wire.http.body import answers
from adcp_grade.wire.http.reply import LARGE_BYTES

_MAX_PAGE_CHARS = 2**16


def read_result(exchange: Exchange, reply: HttpReply, rpc_id: int | None) -> JsonObject | None:
    """Record a reply, and return its result; None if it is an error. Raises `HttpFault`."""
    exchange.status, exchange.headers = reply.status, reply.headers
    if reply.status >= 400:
        exchange.envelope = reply.json_or_text()
        record_error(exchange, exchange.envelope)
        return None
    if reply.status >= 300 or not reply.body:
        raise HttpFault("malformed", f"HTTP {reply.status} came with no JSON-RPC response")
    exchange.envelope = reply.json()
    message = as_object(exchange.envelope)
    if message.get("jsonrpc") != "2.0" or not answers(message, None):
        raise HttpFault("malformed", "the reply is JSON, but not a JSON-RPC 2.0 response")
    if not answers(message, rpc_id):
        found = show(message.get("id"))
        raise HttpFault("malformed", f"the reply has the JSON-RPC id {found}, not {rpc_id}")
    if message.get("error") is not None:
        if message.get("result") is not None:
            raise HttpFault("malformed", "the JSON-RPC response has both a result and an error")
        record_error(exchange, message)
        return None
    if not isinstance(message.get("result"), dict):
        raise HttpFault("malformed", "the JSON-RPC result is not an object")
    return as_object(message["result"])


def record_error(exchange: Exchange, body: Json) -> None:
    """A JSON-RPC error, or whatever came with an HTTP error status."""
    fields = as_object(body)
    error = as_object(fields.get("error"))
    if "jsonrpc" in fields:
        result = as_object(fields.get("result"))
        payload = error.get("data") if error else result.get("structuredContent")
    else:
        payload = body
    prose = [error.get("message"), *map(fields.get, ("error_description", "message", "error"))]
    if isinstance(body, str) and len(body) <= _MAX_PAGE_CHARS:
        prose.append(" ".join(body.split()))
    status = exchange.status or 0
    source = f"HTTP {status}" if status >= 400 else f"JSON-RPC error {show(error.get('code'))}"
    said = next(filter(None, map(as_text, prose)), "")
    mark_error(exchange, payload, f"{source}: {said}" if said else source)


def mark_error(exchange: Exchange, payload: Json, text: str | None) -> None:
    if text and len(text) > LARGE_BYTES:  # whole or not at all: half a secret cannot be redacted
        text = f"[{len(text)} characters left out]"
    exchange.is_error, exchange.extraction, exchange.error_text = True, "error", text or None
    exchange.data = payload if isinstance(payload, dict) else None
    exchange.adcp_error = adcp_error_in(payload)


def adcp_error_in(payload: Json) -> JsonObject | None:
    """The spec's test of a structured error: it has a code, and that is text."""
    error = as_object(as_object(payload).get("adcp_error"))
    return error if as_text(error.get("code")) else None
