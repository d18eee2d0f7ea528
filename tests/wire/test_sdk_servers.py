"""Our clients against servers built on the official MCP and A2A SDKs."""

import asyncio
import contextlib
import socket
import threading

import pytest

from adcp_grade.core.options import Credential
from tests.support import error
from tests.wire.servers import PRODUCTS, call, connected
from tests.wire.shell import paste

ARGUMENTS = {"brief": "it's “quoted”", "region": "nord-øst"}
REFUSAL = error("PRODUCT_NOT_FOUND")


@contextlib.contextmanager
def serving(make_app):
    import uvicorn

    with socket.create_server(("127.0.0.1", 0)) as listener:
        origin = f"http://127.0.0.1:{listener.getsockname()[1]}"
        server = uvicorn.Server(uvicorn.Config(make_app(origin), log_config=None, ws="none"))
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        try:
            yield origin
        finally:
            server.should_exit = True
            thread.join(20)


def mcp_app(**options):
    from mcp import types
    from mcp.server.lowlevel import Server

    schema = {
        "type": "object",
        "properties": {"region": {"type": "string", "x-mcp-header": "Region"}},
    }

    async def list_tools(_context, params):
        if params and params.cursor:
            return types.ListToolsResult(tools=[types.Tool(name="refuse", input_schema=schema)])
        tool = types.Tool(name="get_products", input_schema=schema)
        return types.ListToolsResult(tools=[tool], next_cursor="more")

    async def call_tool(context, params):
        if context.close_sse_stream:
            await context.close_sse_stream()
        refused = params.name == "refuse"
        payload = REFUSAL if refused else {**PRODUCTS, "got": params.arguments}
        return types.CallToolResult(content=[], structured_content=payload, is_error=refused)

    server = Server("sdk", on_list_tools=list_tools, on_call_tool=call_tool)
    return server.streamable_http_app(**options)


def only_stateless(app):
    """The SDK speaks every revision. Naming the newest on each request leaves it only that one."""

    async def newest(scope, receive, send):
        if scope["type"] == "http" and b"mcp-protocol-version" not in dict(scope["headers"]):
            scope["headers"].append((b"mcp-protocol-version", b"2026-07-28"))
        await app(scope, receive, send)

    return newest


def resumable():
    from mcp.server.streamable_http import EventMessage, EventStore

    class Events(EventStore):
        def __init__(self):
            self.stored = []

        async def store_event(self, stream_id, message):
            self.stored.append((stream_id, message))
            return str(len(self.stored) - 1)

        async def replay_events_after(self, last_event_id, send_callback):
            wanted = self.stored[int(last_event_id)][0]
            for index, (stream_id, message) in enumerate(self.stored):
                if index > int(last_event_id) and stream_id == wanted and message:
                    await send_callback(EventMessage(message, str(index)))
            return wanted

    return mcp_app(event_store=Events(), retry_interval=10)


MCP_SERVERS = {
    "session, event stream": mcp_app,
    "session, JSON": lambda: mcp_app(json_response=True),
    "no session": lambda: mcp_app(stateless_http=True),
    "2026-07-28": lambda: only_stateless(mcp_app()),
    "closing streams early": resumable,
}


@pytest.mark.parametrize("kind", MCP_SERVERS)
def test_mcp(kind):
    async def use(newest):
        assert newest.revision == "2026-07-28"
        transport = newest.older_revision or newest
        fork = transport.fork(Credential())
        exchanges = [await fork.call(task, ARGUMENTS) for task in ("get_products", "refuse")]
        await fork.close()
        prepared = await transport.prepare("get_products", ARGUMENTS)
        return transport, prepared, *exchanges

    with serving(lambda _: MCP_SERVERS[kind]()) as origin:
        transport, prepared, accepted, refused = connected(origin, use)
        if kind != "closing streams early":
            pasted = paste(transport.curl("get_products", ARGUMENTS))
            assert pasted["result"] == accepted.envelope["result"]
    assert transport.tools == {"get_products", "refuse"}
    assert accepted.data == {**PRODUCTS, "got": ARGUMENTS}
    assert (refused.extraction, refused.error_code) == ("error", "PRODUCT_NOT_FOUND")
    revision = kind if kind == "2026-07-28" else "2025-11-25"
    assert prepared.headers["mcp-protocol-version"] == revision


def a2a_app(origin, version, *, answers_early):
    from a2a import helpers, types
    from a2a.server.agent_execution import AgentExecutor
    from a2a.server.request_handlers import DefaultRequestHandler
    from a2a.server.routes import create_agent_card_routes, create_jsonrpc_routes
    from a2a.server.tasks import InMemoryTaskStore, TaskUpdater
    from starlette.applications import Starlette

    class Executor(AgentExecutor):
        async def execute(self, context, event_queue):
            await event_queue.enqueue_event(helpers.new_task_from_user_message(context.message))
            updater = TaskUpdater(event_queue, context.task_id, context.context_id)
            await updater.start_work()
            await asyncio.sleep(0.02)
            (data,) = helpers.get_data_parts(context.message.parts)
            refused = data["skill"] == "refuse"
            payload = REFUSAL if refused else {**PRODUCTS, "got": data["parameters"]}
            await updater.add_artifact([helpers.new_data_part(payload)])
            await (updater.failed() if refused else updater.complete())

        async def cancel(self, context, event_queue):
            raise NotImplementedError

    class Handler(DefaultRequestHandler):
        async def on_message_send(self, params, context):
            params.configuration.return_immediately = answers_early
            return await super().on_message_send(params, context)

    interface = types.AgentInterface(
        url=f"{origin}/rpc", protocol_binding="JSONRPC", protocol_version=version
    )
    skills = [types.AgentSkill(id=name, name=name) for name in ("get_products", "refuse")]
    card = types.AgentCard(name="sdk", supported_interfaces=[interface], skills=skills)
    handler = Handler(Executor(), InMemoryTaskStore(), card)
    calls = create_jsonrpc_routes(handler, "/rpc", enable_v0_3_compat=version == "0.3")
    return Starlette(routes=[*create_agent_card_routes(card), *calls])


@pytest.mark.parametrize("version", ["0.3", "1.0"])
@pytest.mark.parametrize("answers_early", [False, True])
def test_a2a(version, answers_early):
    async def use(transport):
        return transport, *[
            await transport.call(task, ARGUMENTS) for task in ("get_products", "refuse")
        ]

    with serving(lambda origin: a2a_app(origin, version, answers_early=answers_early)) as origin:
        transport, accepted, refused = connected(origin, use)
        assert "result" in paste(transport.curl("get_products", ARGUMENTS))
        assert call(f"{origin}/rpc").succeeded
    assert (transport.name, transport.tools) == ("a2a", {"get_products", "refuse"})
    assert accepted.data == {**PRODUCTS, "got": ARGUMENTS}
    assert (refused.is_error, refused.error_code) == (True, "PRODUCT_NOT_FOUND")
    task = accepted.envelope["result"].get("task", accepted.envelope["result"])
    assert refused.sent_context_id == task["contextId"]
