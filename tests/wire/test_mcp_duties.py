"""What the revisions of MCP demand of a client."""

import json
import threading

import pytest

from adcp_grade.core.errors import NoVerdictError
from adcp_grade.wire.mcp_tools import read_tool
from tests.support import outcomes
from tests.wire.servers import (
    PRODUCTS,
    STREAM,
    DualEraAgent,
    McpAgent,
    Reply,
    answer,
    call,
    connected,
    event,
    tool_result,
)
from tests.wire.test_agent_card import graded
from tests.wire.test_mcp import paging, tools_of


@pytest.mark.parametrize("during", ["initialize", "tools/call"])
@pytest.mark.parametrize(
    ("method", "outcome"),
    [("ping", {"result": {}}), ("roots/list", {"error": {"code": -32601}})],
)
def test_a_server_that_waits_for_its_own_request_is_answered(during, method, outcome):
    answered, responses = threading.Event(), []

    def gate(request):
        if request.rpc.get("id") == "asked":
            responses.append(request)
            answered.set()
        if request.rpc.get("method") != during:
            return None
        reply = agent.respond(request)

        def chunks():
            yield event({"jsonrpc": "2.0", "id": "asked", "method": method})
            answered.wait(5)
            yield event(reply.body)

        return Reply(body=chunks(), headers=reply.headers | STREAM)

    with McpAgent(gate=gate, sessions=True) as agent:
        assert call(agent.url).data == PRODUCTS
    (response,) = responses
    message = response.rpc
    message.get("error", {}).pop("message", None)
    assert message == {"jsonrpc": "2.0", "id": "asked", **outcome}
    assert response.headers["mcp-session-id"] in agent.sessions


@pytest.mark.parametrize("streamed", [False, True])
@pytest.mark.parametrize("revision", ["2025-03-26", "2025-06-18"])
def test_a_batch_is_read_on_the_one_revision_that_has_them(revision, streamed):
    def batch(request):
        messages = [{"jsonrpc": "2.0", "method": "notifications/message"}, tool_result(request)]
        if streamed:
            return Reply(body=[event(messages)], headers=STREAM)
        return Reply(body=json.dumps(messages).encode())

    with McpAgent(batch, revision=revision) as agent:
        exchange = call(agent.url)
    assert exchange.data == PRODUCTS if revision == "2025-03-26" else exchange.fault


@pytest.mark.parametrize(("kind", "notices"), [(McpAgent, 1), (DualEraAgent, 0)])
def test_a_call_that_times_out_is_cancelled_where_hanging_up_does_not_say_so(kind, notices):
    with kind(lambda request: agent.stall(), sessions=True) as agent:
        assert call(agent.url, within=0.3).fault.kind == "timeout"
    cancelled = [each.rpc["params"]["requestId"] for each in agent.rpcs("notifications/cancelled")]
    assert cancelled == [agent.calls[0].rpc["id"]] * notices


@pytest.mark.parametrize(
    ("pages", "names"),
    [
        ({None: ("a", ""), "": ("b", None)}, "ab"),
        ({None: ("a", ""), "": ("a", "")}, "a"),  # to this server, empty means no more
        ({None: ("a", "2"), "2": ("b", ""), "": ("a", "2")}, "ab"),
    ],
)
def test_an_empty_cursor_is_followed(pages, names):
    def page_after(cursor):
        return {"tools": [{"name": pages[cursor][0]}], "nextCursor": pages[cursor][1]}

    with McpAgent(gate=paging(page_after)) as agent:
        assert connected(agent.url, tools_of) == set(names)


def test_request_state_is_echoed_on_a_new_request_and_on_no_other():
    def in_rounds(request):
        state = request.rpc["params"].get("requestState")
        if state == "+":
            return Reply(body=tool_result(request))
        result = {"resultType": "input_required", "requestState": "" if state is None else "+"}
        return Reply(body=answer(request, result))

    async def twice(transport):
        return [(await transport.call("get_products", {"a": 1})).data for _ in range(2)]

    with DualEraAgent(in_rounds) as agent:
        assert connected(agent.url, twice) == [PRODUCTS] * 2
    sent = [each.rpc for each in agent.calls]
    assert [each["params"].get("requestState") for each in sent] == [None, "", "+"] * 2
    assert all(each["params"]["arguments"] == {"a": 1} for each in sent)
    assert len({each["id"] for each in sent}) == 6


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"resultType": "later"}, 'unknown resultType "later"'),
        ({"resultType": "input_required"}, "neither inputRequests nor requestState"),
        ({"resultType": "input_required", "inputRequests": {"q": {}}}, "no way to give input"),
        ({"resultType": "input_required", "requestState": "s"}, "timeout: "),
    ],
)
def test_a_result_that_is_not_complete_is_no_answer_whatever_it_holds(fields, cause):
    result = {"content": [], "structuredContent": PRODUCTS, **fields}
    with DualEraAgent(lambda request: Reply(body=answer(request, result))) as agent:
        exchange = call(agent.url, within=0.6)
    assert exchange.data is None
    assert cause in f"{exchange.fault.kind}: {exchange.fault.message}"


def test_a_tool_that_requires_a_task_is_called_as_one():
    tool = {"name": "get_products", "execution": {"taskSupport": "required"}}

    def gate(request):
        method, params = request.rpc.get("method"), request.rpc.get("params")
        if method == "tools/call" and "task" in params:
            return Reply(body=answer(request, {"task": {"taskId": "t1", "status": "working"}}))
        if method == "tasks/result" and params == {"taskId": "t1"}:
            return Reply(body=tool_result(request))
        return paging(lambda _: {"tools": [tool]})(request)

    with McpAgent(lambda _: Reply(400), gate=gate) as agent:
        assert call(agent.url).data == PRODUCTS


def marked(name, kind="string"):
    return {"type": kind, "x-mcp-header": name}


@pytest.mark.parametrize(
    ("properties", "flaw"),
    [
        ({"a": marked("A"), "b": {"properties": {"c": marked("C", "integer")}}}, ""),
        ({"x-mcp-header": {"type": "string", "default": {"x-mcp-header": 1}}}, ""),
        ({"a": marked("")}, "no header name"),
        ({"a": marked("A\r\nB")}, "no header name"),
        ({"a": marked("A"), "b": marked("a")}, "used twice"),
        ({"a": marked("A", "number")}, "no string, integer or boolean"),
        ({"a": {"items": marked("A")}}, "`properties` alone"),
        ({"a": {"anyOf": [{"properties": {"b": marked("B")}}]}}, "`properties` alone"),
    ],
)
def test_a_tool_with_an_invalid_header_mark_is_rejected(properties, flaw):
    tool = read_tool({"inputSchema": {"properties": properties}}, "2026-07-28")
    assert flaw in tool.flaw
    assert bool(tool.flaw) == bool(flaw)


@pytest.mark.parametrize(("kind", "outcome"), [("string", "passed"), ("number", "failed")])
def test_a_rejected_tool_is_not_offered_and_fails_a_rule(kind, outcome):
    schema = {"type": "object", "properties": {"a": marked("A", kind)}}
    tool = {"name": "get_products", "inputSchema": schema}
    page = {"tools": [{"name": "get_adcp_capabilities", "inputSchema": {"type": "object"}}, tool]}
    with DualEraAgent(gate=paging(lambda _: page)) as agent:
        result = graded(agent)
        assert ("get_products" in connected(agent.url, tools_of)) == (outcome == "passed")
    assert outcomes(result)["tools_are_usable"] == outcome
    assert result.run_summary.run.protocol_revision == "2026-07-28"


@pytest.mark.parametrize(
    ("kind", "pinned", "spoken"),
    [
        (DualEraAgent, None, ("2026-07-28", "2025-11-25")),
        (DualEraAgent, "2026-07-28", ("2026-07-28", None)),
        (DualEraAgent, "2025-11-25", ("2025-11-25", None)),
        (McpAgent, None, ("2025-11-25", None)),
    ],
)
def test_the_newest_revision_is_spoken_unless_one_is_named(kind, pinned, spoken):
    async def revisions(transport):
        return transport.revision, transport.older_revision and transport.older_revision.revision

    with kind(sessions=True) as agent:
        assert connected(agent.url, revisions, revision=pinned) == spoken
    assert agent.sessions == set()


@pytest.mark.parametrize("pinned", ["2026-07-28", "2025-06-18"])
def test_a_named_revision_that_the_agent_lacks_gives_no_verdict(pinned):
    with McpAgent() as agent, pytest.raises(NoVerdictError, match="Check --mcp-revision"):
        connected(agent.url, tools_of, revision=pinned)
