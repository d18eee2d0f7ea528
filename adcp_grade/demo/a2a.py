"""A2A over JSON-RPC, in versions 0.3 and 1.0. Every A2A task is over when it is returned."""

import uuid

from aiohttp import web

from adcp_grade.core.jsonvalue import JsonObject, as_object, as_text, objects_in
from adcp_grade.demo.endpoint import NAME, Endpoint, RpcError, json_response, rpc_result
from adcp_grade.demo.state import stamp
from adcp_grade.version import VERSION

PATH = "/a2a"
_PROFILE = "https://adcontextprotocol.org/extensions/adcp/v3"


class A2a(Endpoint):
    async def card(self, request: web.Request) -> web.Response:
        url = f"{request.scheme}://{request.host}{PATH}"
        card = {
            "name": NAME,
            "description": "A small AdCP seller to try a grader on.",
            "version": VERSION,
            "url": url,
            "protocolVersion": "0.3.0",
            "preferredTransport": "JSONRPC",
            "supportedInterfaces": [
                {"url": url, "protocolBinding": "JSONRPC", "protocolVersion": version}
                for version in ("1.0", "0.3")
            ],
            "capabilities": {"streaming": False, "extensions": [{"uri": _PROFILE}]},
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
            "security": [{"token": []}],
            "defaultInputModes": ["application/json"],
            "defaultOutputModes": ["application/json"],
            "skills": [
                {"id": name, "name": name, "description": description, "tags": ["adcp"]}
                for name, description in self.tools(live=False).items()
            ],
        }
        return json_response(card)

    def task_in(self, method: str, params: JsonObject) -> tuple[str, JsonObject] | None:
        if method not in ("message/send", "SendMessage"):
            return None
        parts = objects_in(as_object(params.get("message")).get("parts"))
        data = next((as_object(part["data"]) for part in parts if "data" in part), {})
        return as_text(data.get("skill")), as_object(data.get("input", data.get("parameters")))

    def respond(self, request: web.Request, rpc: JsonObject, live: bool) -> web.Response:
        method, params = rpc["method"], as_object(rpc.get("params"))
        is_v1, tasks = "/" not in method, self.deployment.state.a2a_tasks
        if call := self.task_in(method, params):
            task: JsonObject = {
                "id": str(uuid.uuid4()),
                "contextId": as_text(as_object(params.get("message")).get("contextId"))
                or str(uuid.uuid4()),
                "timestamp": stamp(),
                "reply": self.answer(*call, live),
            }
            tasks[task["id"]] = task
            view = self._view(task, is_v1)
            return rpc_result(rpc, {"task": view} if is_v1 else view)
        if method not in ("tasks/get", "GetTask", "tasks/cancel", "CancelTask"):
            raise RpcError(-32601, "Method not found.")
        if as_text(params.get("id")) not in tasks:
            raise RpcError(-32001, "Task not found.")
        if method in ("tasks/cancel", "CancelTask"):
            raise RpcError(-32002, "The task is already over.")
        return rpc_result(rpc, self._view(tasks[params["id"]], is_v1))

    def _view(self, task: JsonObject, is_v1: bool) -> JsonObject:
        def kind(name: str) -> JsonObject:
            return {} if is_v1 else {"kind": name}

        reply = task["reply"]
        state = "failed" if self.has_failed(reply) else "completed"
        artifact = {"artifactId": task["id"], "parts": [{**kind("data"), "data": reply}]}
        if reply.get("status") == "submitted":
            artifact["metadata"] = {"adcp_task_id": reply["task_id"]}
        return {
            **kind("task"),
            "id": task["id"],
            "contextId": task["contextId"],
            "status": {
                "state": f"TASK_STATE_{state.upper()}" if is_v1 else state,
                "timestamp": task["timestamp"],
            },
            "artifacts": [artifact],
        }
