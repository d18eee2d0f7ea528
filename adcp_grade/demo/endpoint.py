"""What the MCP and A2A endpoints share: JSON-RPC, the door, and the seller behind it."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any

import orjson
from aiohttp import web

from adcp_grade.core.jsonvalue import Json, JsonObject, as_object, as_text
from adcp_grade.demo import seller
from adcp_grade.demo.call import TOOLS, Call, Deployment
from adcp_grade.demo.seams import ADMIT, ANSWER, FRAME, OFFER, Admission, Fault, Visit
from adcp_grade.signing.message import Message, combined_headers
from adcp_grade.spec.tasks import CONTROLLER

NAME = "adcp-grade demo seller"


class RpcError(Exception):
    def __init__(self, code: int, message: str, status: int = 200) -> None:
        super().__init__(message)
        self.code, self.status = code, status


def json_response(body: Json, status: int = 200, headers: Any = None) -> web.Response:
    return web.Response(
        body=orjson.dumps(body), status=status, headers=headers, content_type="application/json"
    )


def turned_away(admission: Admission) -> web.Response:
    return json_response(admission.body, admission.status, admission.headers)


class Endpoint(ABC):
    def __init__(
        self, deployment: Deployment, admit: Callable[[Visit], Admission], faults: Sequence[Fault]
    ) -> None:
        self.deployment = deployment
        self._admit = ADMIT.wrap(admit, faults)
        self._answer = ANSWER.wrap(seller.answer, faults)
        self._tools = OFFER.wrap(lambda _: list(TOOLS), faults)(None)
        self.has_failed = FRAME.wrap(seller.has_failed, faults)

    @abstractmethod
    def task_in(self, method: str, params: JsonObject) -> tuple[str, JsonObject] | None:
        """The AdCP task that a JSON-RPC request calls, and its arguments."""

    @abstractmethod
    def respond(self, request: web.Request, rpc: JsonObject, live: bool) -> web.Response: ...

    def tools(self, live: bool) -> dict[str, str]:
        """Descriptions by name."""
        hidden = CONTROLLER if live else None
        return {name: TOOLS[name].description for name in self._tools if name != hidden}

    def answer(self, task: str, arguments: JsonObject, live: bool) -> JsonObject:
        if task not in self._tools:
            raise RpcError(-32602, "Unknown tool.")
        return self._answer(Call(task, arguments, self.deployment, live))

    def admit(self, request: web.Request, body: bytes, rpc: JsonObject) -> Admission:
        method = as_text(rpc.get("method"))
        task = self.task_in(method, as_object(rpc.get("params"))) or (method, {})
        url = f"{request.scheme}://{request.host}{request.raw_path}"
        message = Message(request.method, url, combined_headers(request.headers.items()), body)
        return self._admit(Visit(message, *task))

    async def post(self, request: web.Request) -> web.Response:
        body = await request.read()
        try:
            rpc = as_object(orjson.loads(body))
        except orjson.JSONDecodeError:
            rpc = {}
        admission = self.admit(request, body, rpc)
        if admission.status != 200:
            return turned_away(admission)
        try:
            if rpc.get("jsonrpc") != "2.0" or not as_text(rpc.get("method")):
                raise RpcError(-32600, "That is not a JSON-RPC 2.0 request.", 400)
            return self.respond(request, rpc, admission.live)
        except RpcError as problem:
            error = {"code": problem.code, "message": str(problem)}
            reply = {"jsonrpc": "2.0", "id": rpc.get("id"), "error": error}
            return json_response(reply, problem.status)


def rpc_result(rpc: JsonObject, result: JsonObject, headers: Any = None) -> web.Response:
    return json_response({"jsonrpc": "2.0", "id": rpc.get("id"), "result": result}, 200, headers)
