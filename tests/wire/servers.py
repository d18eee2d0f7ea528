"""Servers on loopback that can send any bytes at any pace, and a short way to call them."""

import asyncio
import base64
import contextlib
import json
import socket
import threading
from collections.abc import Iterable
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl

from msgspec.structs import replace

from adcp_grade.core.options import Credential, Network
from adcp_grade.core.redaction import Redactor
from adcp_grade.wire import connect
from adcp_grade.wire.http import HttpClient
from tests.support.agent import CAPABILITIES

PRODUCTS = {"products": [{"product_id": "café\u2028one"}]}
TOOLS = ("get_adcp_capabilities", "get_products", "create_media_buy", "list_creatives")
TOKEN = "operator-token-0123456789"
STREAM = {"content-type": "text/event-stream"}
HANG_UP = object()


@dataclass
class Request:
    method: str
    path: str
    headers: dict
    body: bytes
    connection: object
    certificate: dict | None

    @property
    def rpc(self):
        return json.loads(self.body) if self.body.startswith(b"{") else {}


@dataclass
class Reply:
    """A body that is neither bytes nor an object is a series of chunks."""

    status: int = 200
    body: bytes | dict | Iterable[bytes] = b""
    headers: dict = field(default_factory=dict)


def answer(request, result):
    return {"jsonrpc": "2.0", "id": request.rpc["id"], "result": result}


def tool_result(request, payload=PRODUCTS):
    return answer(request, {"content": [], "structuredContent": payload})


def event(message):
    return b"data: " + json.dumps(message, ensure_ascii=False).encode() + b"\n\n"


class Server:
    """`gate` sees each request first, and may answer it."""

    def __init__(self, gate=lambda _: None, *, tls=None, host="127.0.0.1"):
        self.gate, self.requests, self.stopped = gate, [], threading.Event()
        self._listener = _Listener(("127.0.0.1", 0), _Handler)
        self._listener.owner, self._listener.tls = self, tls
        self.port = self._listener.server_port
        self.url = self.origin = f"{'https' if tls else 'http'}://{host}:{self.port}"

    def __enter__(self):
        threading.Thread(target=self._listener.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.stop()

    def stop(self):
        self.stopped.set()
        self._listener.shutdown()
        self._listener.server_close()

    def stall(self, _request=None):
        self.stopped.wait()
        return HANG_UP

    def respond(self, request):
        return Reply(404)

    def rpcs(self, method):
        return [request for request in self.requests if request.rpc.get("method") == method]


class McpAgent(Server):
    """`on_call` answers every tool but the one for capabilities."""

    def __init__(self, on_call=None, *, sessions=False, revision="2025-11-25", **options):
        super().__init__(**options)
        self.on_call = on_call or (lambda request: Reply(body=tool_result(request)))
        self.url, self.revision = f"{self.origin}/mcp", revision
        self.sessions = set() if sessions else None
        self.capabilities, self.calls = dict(CAPABILITIES), []

    def respond(self, request):
        method = request.rpc.get("method")
        if request.path != "/mcp":
            return Reply(404)
        if method == "initialize":
            return self._initialize(request)
        if self._lacks_session(request):
            return Reply(404 if "mcp-session-id" in request.headers else 400)
        if request.method == "DELETE":
            self.sessions.remove(request.headers["mcp-session-id"])
        if "id" not in request.rpc or not method:
            return Reply(405 if request.method == "GET" else 202)
        if method == "tools/list":
            return Reply(body=answer(request, {"tools": [{"name": name} for name in TOOLS]}))
        if method != "tools/call":
            error = {"code": -32601, "message": "Method not found"}
            return Reply(body={"jsonrpc": "2.0", "id": request.rpc["id"], "error": error})
        if request.rpc["params"]["name"] == "get_adcp_capabilities":
            return Reply(body=tool_result(request, self.capabilities))
        self.calls.append(request)
        return self.on_call(request)

    def _lacks_session(self, request):
        session = request.headers.get("mcp-session-id")
        return self.sessions is not None and session not in self.sessions

    def _initialize(self, request):
        reply = Reply(body=answer(request, {"protocolVersion": self.revision, "capabilities": {}}))
        if self.sessions is not None:
            reply.headers["Mcp-Session-Id"] = session = f"session-{len(self.requests)}"
            self.sessions.add(session)
        return reply


class DualEraAgent(McpAgent):
    """Speaks the stateless revision as well as the handshake."""

    def respond(self, request):
        if request.rpc.get("method") == "server/discover":
            return Reply(body=answer(request, {"supportedVersions": ["2026-07-28"]}))
        return super().respond(request)

    def _lacks_session(self, request):
        return not is_stateless(request) and super()._lacks_session(request)


def is_stateless(request):
    return request.headers.get("mcp-protocol-version") == "2026-07-28"


class A2aAgent(Server):
    """`on_call` and `on_poll` give a Task, or a whole Reply."""

    def __init__(self, on_call=None, on_poll=None, *, version="0.3", **options):
        super().__init__(**options)
        self.on_call = on_call or (lambda _: self.task("completed", PRODUCTS))
        self.on_poll, self.is_v1, self.calls = on_poll, version == "1.0", []
        self.card = {"skills": [{"id": name} for name in TOOLS]}
        self.name_endpoint(f"{self.origin}/rpc")

    def name_endpoint(self, url):
        interface = {"url": url, "protocolBinding": "JSONRPC", "protocolVersion": "1.0"}
        self.card |= {"supportedInterfaces": [interface]} if self.is_v1 else {"url": url}

    def task(self, state, payload=None, **fields):
        state = f"TASK_STATE_{state.upper()}" if self.is_v1 else state
        artifacts = [{"parts": [{"data": payload}]}] if payload else []
        return {"id": "task-1", "status": {"state": state}, "artifacts": artifacts, **fields}

    def respond(self, request):
        if request.path == "/.well-known/agent-card.json":
            return Reply(body=self.card)
        if request.path != "/rpc":
            return Reply(404)
        if request.rpc["method"] == ("GetTask" if self.is_v1 else "tasks/get"):
            task = self.on_poll(request)
            return Reply(body=answer(request, task)) if isinstance(task, dict) else task
        if request.rpc["method"] != ("SendMessage" if self.is_v1 else "message/send"):
            return Reply(body={"jsonrpc": "2.0", "id": None, "error": {"code": -32601}})
        message = request.rpc["params"]["message"]
        if message["parts"][0]["data"]["skill"] == "get_adcp_capabilities":
            task = self.task("completed", CAPABILITIES)
        else:
            self.calls.append(message)
            task = self.on_call(request)
        if not isinstance(task, dict):
            return task
        return Reply(body=answer(request, {"task": task} if self.is_v1 else task))


class TokenServer(Server):
    """An OAuth token endpoint. Its `gate_of_agent` admits the newest token only."""

    CLIENT, SECRET = "grader", "client-secret-0123456789"

    def __init__(self, *, expires_in=3600, secret_in_body=False, **options):
        super().__init__(**options)
        self.expires_in, self.secret_in_body, self.issued = expires_in, secret_in_body, []
        self.credential = Credential(
            scheme="oauth",
            secret=self.SECRET,
            client_id=self.CLIENT,
            token_url=f"{self.origin}/token",
            scope="adcp read",
        )

    def respond(self, request):
        form = dict(parse_qsl(request.body.decode()))
        if self.secret_in_body:
            known = (form.get("client_id"), form.get("client_secret")) == (self.CLIENT, self.SECRET)
        else:
            known = request.headers.get("authorization") == basic(f"{self.CLIENT}:{self.SECRET}")
        if not known or (form["grant_type"], form["scope"]) != ("client_credentials", "adcp read"):
            return Reply(401, {"error": "invalid_client"})
        self.issued.append(f"access-token-number-{len(self.issued)}")
        return Reply(body={"access_token": self.issued[-1], "expires_in": self.expires_in})

    def gate_of_agent(self, request):
        return demanding(f"Bearer {self.issued[-1]}")(request)


def basic(pair):
    return f"Basic {base64.b64encode(pair.encode()).decode()}"


def demanding(authorization):
    """A gate that wants this Authorization header."""
    refusal = Reply(401, headers={"WWW-Authenticate": 'Bearer realm="agent"'})
    return lambda request: (
        None if request.headers.get("authorization") == authorization else refusal
    )


def in_turn(*replies):
    """An `on_call` that gives these replies, and proper ones after them."""
    left = list(replies)
    return lambda request: left.pop(0) if left else Reply(body=tool_result(request))


@contextlib.contextmanager
def closed_port():
    """A port that is ours, and where nothing listens."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield held.getsockname()[1]


def using_http(use, **network):
    async def main():
        http = HttpClient(Network(**{"allow_http": True, "timeout": 20, **network}))
        try:
            return await use(http)
        finally:
            await http.aclose()

    return asyncio.run(main())


def connected(url, use, credential=None, revision=None, **network):
    """What `use` makes of a transport to the agent at a URL."""

    async def with_transport(http):
        transport = await connect(url, credential or Credential(), http, Redactor(), None, revision)
        try:
            return await use(transport)
        finally:
            await transport.close()

    return using_http(with_transport, **network)


def call(url, arguments=None, *, credential=None, protocol=None, within=20, network=(), **terms):
    """One call of `get_products`. Discovery, which a busy machine may slow, is not hurried."""

    async def use(http):
        transport = await connect(url, credential or Credential(), http, Redactor(), protocol)
        http.network = replace(http.network, timeout=within)
        return await transport.call(
            "get_products", arguments or {}, **{"repeatable": True, **terms}
        )

    return using_http(use, **dict(network))


class _Listener(ThreadingHTTPServer):
    def finish_request(self, request, client_address):
        with contextlib.suppress(OSError):  # the grader hangs up on many of these servers
            if self.tls:
                request = self.tls.wrap_socket(request, server_side=True)
            with request:
                super().finish_request(request, client_address)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def _serve(self):
        owner = self.server.owner
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        headers = {name.lower(): value for name, value in self.headers.items()}
        certificate = self.connection.getpeercert() if self.server.tls else None
        request = Request(self.command, self.path, headers, body, self.connection, certificate)
        owner.requests.append(request)
        reply = HANG_UP if owner.stopped.is_set() else owner.gate(request) or owner.respond(request)
        if reply is HANG_UP:
            self.close_connection = True
        else:
            self._send(reply)

    def _send(self, reply):
        body = json.dumps(reply.body).encode() if isinstance(reply.body, dict) else reply.body
        whole = isinstance(body, bytes)
        framing = {"content-length": len(body)} if whole else {"transfer-encoding": "chunked"}
        self.send_response(reply.status)
        for name, value in {"content-type": "application/json", **framing, **reply.headers}.items():
            self.send_header(name, value)
        self.end_headers()
        if whole:
            self.wfile.write(body)
            return
        for chunk in body:
            if chunk is HANG_UP:
                self.close_connection = True
                return
            self.wfile.write(b"%x\r\n%s\r\n" % (len(chunk), chunk))
        self.wfile.write(b"0\r\n\r\n")

    do_GET = do_POST = do_DELETE = do_CONNECT = _serve

    def log_message(self, *_):
        pass
