"""An MCP agent whose every reply is scripted by the test."""

import json
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

CAPABILITIES = {
    "status": "completed",
    "adcp": {"major_versions": [3], "supported_versions": ["3.1"]},
    "supported_protocols": ["media_buy"],
}


@dataclass
class Http:
    """A raw HTTP reply, in place of a tool's payload or for a route."""

    status: int = 200
    body: object = b""
    headers: dict = field(default_factory=dict)


@dataclass
class Call:
    tool: str
    arguments: dict
    headers: dict


def error(code, **fields):
    return {"adcp_error": {"code": code, "message": "refused", **fields}}


class ScriptedAgent:
    """`tools` maps a name to a payload, to a function of the arguments, or to a list of those,
    served in turn with the last repeated. `routes` maps other paths to an Http, or to a function
    of (method, headers, body). With `token`, any other credential gets a 401."""

    def __init__(self, tools=None, *, capabilities=None, routes=None, token=None):
        self.capabilities = {**CAPABILITIES, **(capabilities or {})}
        self.tools = {"get_adcp_capabilities": lambda _: self.capabilities, **(tools or {})}
        self.routes, self.token, self.calls = routes or {}, token, []
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.agent = self
        self.origin = f"http://127.0.0.1:{self._server.server_port}"
        self.url = f"{self.origin}/mcp"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.005,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.stop()

    def stop(self):
        self._server.stopped = True
        self._server.shutdown()
        self._server.server_close()

    def requests_to(self, tool):
        return [call.arguments for call in self.calls if call.tool == tool]

    def answer(self, method, path, headers, body):
        if path in self.routes:
            route = self.routes[path]
            return route(method, headers, body) if callable(route) else route
        if path != "/mcp" or method != "POST":
            return Http(404)
        if self.token and headers.get("authorization") != f"Bearer {self.token}":
            return Http(401, headers={"WWW-Authenticate": 'Bearer realm="test"'})
        message = json.loads(body)
        if "id" not in message:
            return Http(202)
        result = self._result(message["method"], message.get("params", {}), headers)
        if isinstance(result, Http):
            return result
        outcome = {"result": result} if result else {"error": {"code": -32601, "message": "no"}}
        return Http(body={"jsonrpc": "2.0", "id": message["id"], **outcome})

    def _result(self, method, params, headers):
        if method == "initialize":
            info = {"name": "scripted", "version": "1"}
            return {
                "protocolVersion": "2025-06-18",
                "capabilities": {"tools": {}},
                "serverInfo": info,
            }
        if method == "tools/list":
            return {
                "tools": [{"name": name, "inputSchema": {"type": "object"}} for name in self.tools]
            }
        if method != "tools/call" or params["name"] not in self.tools:
            return None
        name, arguments = params["name"], params.get("arguments", {})
        reply = self.tools[name]
        if isinstance(reply, list):
            reply = reply[min(len(self.requests_to(name)), len(reply) - 1)]
        self.calls.append(Call(name, arguments, headers))
        payload = reply(arguments) if callable(reply) else reply
        if isinstance(payload, Http):
            return payload
        return {"content": [], "structuredContent": payload, "isError": "adcp_error" in payload}


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def _serve(self):
        if getattr(self.server, "stopped", False):
            self.close_connection = True
            return
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        headers = {name.lower(): value for name, value in self.headers.items()}
        reply = self.server.agent.answer(self.command, self.path, headers, body)
        content = reply.body if isinstance(reply.body, bytes) else json.dumps(reply.body).encode()
        self.send_response(reply.status)
        for name, value in {"Content-Type": "application/json", **reply.headers}.items():
            self.send_header(name, value)
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(b"" if self.command == "HEAD" else content)

    do_GET = do_POST = do_DELETE = do_HEAD = do_OPTIONS = _serve

    def log_message(self, *_):
        pass
