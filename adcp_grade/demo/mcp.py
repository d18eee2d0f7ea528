"""MCP over Streamable HTTP, with sessions."""

import secrets

import orjson
from aiohttp import web

from adcp_grade.core.jsonvalue import JsonObject, as_object, as_text
from adcp_grade.demo.endpoint import (
    NAME,
    Endpoint,
    RpcError,
    rpc_result,
    turned_away,
)
from adcp_grade.version import VERSION

_REVISIONS = ("2025-11-25", "2025-06-18", "2025-03-26")
_SESSION = "Mcp-Session-Id"


class Mcp(Endpoint):
    def task_in(self, method: str, params: JsonObject) -> tuple[str, JsonObject] | None:
        if method != "tools/call":
            return None
        return as_text(params.get("name")), as_object(params.get("arguments"))

    def respond(self, request: web.Request, rpc: JsonObject, live: bool) -> web.Response:
        method, params = rpc["method"], as_object(rpc.get("params"))
        if method == "initialize":
            return self._initialize(rpc, params.get("protocolVersion"))
        if _SESSION not in request.headers:
            raise RpcError(-32000, "Call initialize first.", 400)
        if request.headers[_SESSION] not in self.deployment.state.sessions:
            raise RpcError(-32001, "The session is over.", 404)
        if "id" not in rpc:
            return web.Response(status=202)
        if task := self.task_in(method, params):
            reply = self.answer(*task, live)
            text = {"type": "text", "text": orjson.dumps(reply).decode()}
            result = {"content": [text], "structuredContent": reply}
            return rpc_result(rpc, {**result, "isError": self.has_failed(reply)})
        if method == "tools/list":
            tools = [
                {"name": name, "description": description, "inputSchema": {"type": "object"}}
                for name, description in self.tools(live).items()
            ]
            return rpc_result(rpc, {"tools": tools})
        if method == "ping":
            return rpc_result(rpc, {})
        raise RpcError(-32601, "Method not found.")

    async def delete(self, request: web.Request) -> web.Response:
        admission = self.admit(request, b"", {})
        if admission.status != 200:
            return turned_away(admission)
        self.deployment.state.sessions.discard(request.headers.get(_SESSION, ""))
        return web.Response(status=204)

    def _initialize(self, rpc: JsonObject, wanted: object) -> web.Response:
        session = secrets.token_hex(16)
        self.deployment.state.sessions.add(session)
        result = {
            "protocolVersion": wanted if wanted in _REVISIONS else _REVISIONS[0],
            "capabilities": {"tools": {}},
            "serverInfo": {"name": NAME, "version": VERSION},
        }
        return rpc_result(rpc, result, {_SESSION: session})
