"""How a request is written in each revision of MCP's Streamable HTTP."""

import base64
import re
from collections.abc import Iterator

from msgspec import Struct

from adcp_grade.jsonvalue import Json, JsonObject, as_object, as_text, show
from adcp_grade.transports.channel import Channel, Rpc
from adcp_grade.transports.credentials import HEADER_NAME
from adcp_grade.version import VERSION

HANDSHAKE_REVISIONS = ("2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25")
RESUMING_REVISION = "2025-11-25"
STATELESS_REVISION = "2026-07-28"
SESSION_HEADER = "mcp-session-id"

_CLIENT = {"name": "adcp-grade", "version": VERSION}
_HEADERS = {"content-type": "application/json", "accept": "application/json, text/event-stream"}
_STATELESS_META = {
    "io.modelcontextprotocol/protocolVersion": STATELESS_REVISION,
    "io.modelcontextprotocol/clientInfo": _CLIENT,
    "io.modelcontextprotocol/clientCapabilities": {},
}

# The arguments of a tool that are repeated in headers: the keys that lead to each, and its header.
Mirrors = dict[tuple[str, ...], str]


class Session(Struct, frozen=True):
    revision: str
    id: str | None = None

    @property
    def headers(self) -> dict[str, str]:
        session = {SESSION_HEADER: self.id} if self.id else {}
        return {**_HEADERS, "mcp-protocol-version": self.revision, **session}

    def request(self, channel: Channel, method: str, params: JsonObject) -> Rpc:
        if self.revision != STATELESS_REVISION:
            return channel.rpc(method, params, self.headers)
        headers = {**self.headers, "mcp-method": method}
        return channel.rpc(method, {**params, "_meta": _STATELESS_META}, headers)

    def tool_call(
        self, channel: Channel, task: str, arguments: JsonObject, mirrors: Mirrors
    ) -> Rpc:
        rpc = self.request(channel, "tools/call", {"name": task, "arguments": arguments})
        if self.revision == STATELESS_REVISION:
            rpc.headers["mcp-name"] = _header_value(task)
            rpc.headers.update(_mirrored(arguments, mirrors))
        return rpc

    def initialized(self) -> Rpc:
        return Rpc(None, "notifications/initialized", {}, self.headers)


def initialize(channel: Channel, revision: str) -> Rpc:
    params = {"protocolVersion": revision, "capabilities": {}, "clientInfo": _CLIENT}
    return channel.rpc("initialize", params, _HEADERS)


def mirrors_in(schema: Json, trail: tuple[str, ...] = ()) -> Mirrors:
    """The properties that an input schema marks with `x-mcp-header`."""
    found: Mirrors = {}
    for key, child in as_object(as_object(schema).get("properties")).items():
        name = as_text(as_object(child).get("x-mcp-header"))
        if HEADER_NAME.fullmatch(name):
            found[(*trail, key)] = f"mcp-param-{name.lower()}"
        found |= mirrors_in(child, (*trail, key))
    return found


def _mirrored(arguments: JsonObject, mirrors: Mirrors) -> Iterator[tuple[str, str]]:
    for trail, header in mirrors.items():
        value: Json = arguments
        for key in trail:
            value = as_object(value).get(key)
        if isinstance(value, str | int | float):
            yield header, _header_value(value if isinstance(value, str) else show(value))


def _header_value(text: str) -> str:
    if re.fullmatch(r"(?!=\?base64\?)[ -~]*", text) and text == text.strip():
        return text
    return f"=?base64?{base64.b64encode(text.encode()).decode()}?="
