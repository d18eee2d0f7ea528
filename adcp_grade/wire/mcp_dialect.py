"""How a request is written in each revision of MCP's Streamable HTTP."""

import base64
import re
from collections.abc import Iterator
from typing import get_args

from msgspec import Struct

from adcp_grade.core.jsonvalue import Json, JsonObject, as_object, show
from adcp_grade.core.options import McpRevision
from adcp_grade.version import VERSION
from adcp_grade.wire.channel import Channel, Rpc
from adcp_grade.wire.mcp_tools import STATELESS_REVISION, Tool

BATCHING_REVISION = "2025-03-26"
REVISIONS = get_args(McpRevision)
SESSION_HEADER = "mcp-session-id"

_CLIENT = {"name": "adcp-grade", "version": VERSION}
_HEADERS = {"content-type": "application/json", "accept": "application/json, text/event-stream"}
_STATELESS_META = {
    "io.modelcontextprotocol/protocolVersion": STATELESS_REVISION,
    "io.modelcontextprotocol/clientInfo": _CLIENT,
    "io.modelcontextprotocol/clientCapabilities": {},
}

_METHOD_NOT_FOUND = {"code": -32601, "message": "Method not found"}


class Response(Rpc, frozen=True):
    """The client's answer to a request of the server's. Its `params` are the whole message."""

    @property
    def message(self) -> JsonObject:
        return {"jsonrpc": "2.0", **self.params}


class Session(Struct, frozen=True):
    revision: str
    id: str | None = None

    @property
    def is_stateless(self) -> bool:
        return self.revision == STATELESS_REVISION

    @property
    def headers(self) -> dict[str, str]:
        session = {SESSION_HEADER: self.id} if self.id else {}
        return {**_HEADERS, "mcp-protocol-version": self.revision, **session}

    def request(self, channel: Channel, method: str, params: JsonObject) -> Rpc:
        if not self.is_stateless:
            return channel.rpc(method, params, self.headers)
        headers = {**self.headers, "mcp-method": method}
        return channel.rpc(method, {**params, "_meta": _STATELESS_META}, headers)

    def tool_call(self, channel: Channel, task: str, arguments: JsonObject, tool: Tool) -> Rpc:
        rpc = self.request(channel, "tools/call", {"name": task, "arguments": arguments})
        if tool.needs_task:
            rpc.params["task"] = {}
        if self.is_stateless:
            rpc.headers["mcp-name"] = _header_value(task)
            rpc.headers.update(_mirrored(arguments, tool))
        return rpc

    def initialized(self) -> Rpc:
        return Rpc(None, "notifications/initialized", {}, self.headers)

    def cancellation(self, channel: Channel, rpc: Rpc) -> Rpc:
        if rpc.method == "tasks/result":
            return self.request(channel, "tasks/cancel", rpc.params)
        params = {"requestId": rpc.id, "reason": "The request timed out."}
        return Rpc(None, "notifications/cancelled", params, self.headers)

    def response_to(self, request: JsonObject) -> Rpc:
        """The grader declares no capability, so `ping` is all that a server may ask of it."""
        outcome: JsonObject = {"error": _METHOD_NOT_FOUND}
        if request["method"] == "ping":
            outcome = {"result": {}}
        return Response(None, "", {"id": request["id"], **outcome}, self.headers)


def initialize(channel: Channel, revision: str) -> Rpc:
    params = {"protocolVersion": revision, "capabilities": {}, "clientInfo": _CLIENT}
    return channel.rpc("initialize", params, _HEADERS)


def _mirrored(arguments: JsonObject, tool: Tool) -> Iterator[tuple[str, str]]:
    for trail, header in tool.mirrors.items():
        value: Json = arguments
        for key in trail:
            value = as_object(value).get(key)
        if isinstance(value, float) and value.is_integer():
            value = int(value)
        if isinstance(value, str | int | float):
            yield header, _header_value(value if isinstance(value, str) else show(value))


def _header_value(text: str) -> str:
    if re.fullmatch(r"(?!=\?base64\?)[ -~]*", text) and text == text.strip():
        return text
    return f"=?base64?{base64.b64encode(text.encode()).decode()}?="
