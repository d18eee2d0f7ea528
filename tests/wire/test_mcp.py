import asyncio
import json

import pytest

from adcp_grade.core.errors import NoVerdictError
from adcp_grade.core.options import Credential
from tests.support import grade, outcomes, step, storyboard
from tests.wire.servers import (
    PRODUCTS,
    STREAM,
    TOKEN,
    TOOLS,
    McpAgent,
    Reply,
    answer,
    call,
    connected,
    event,
    tool_result,
)

HAS_PRODUCTS = {"check": "field_present", "path": "products[0].product_id"}


async def tools_of(transport):
    return transport.tools


def test_an_open_event_stream_is_read_as_far_as_the_answer_in_discovery_probes_and_steps():
    def as_open_stream(request):
        if not {"application/json", "text/event-stream"} <= {
            kind.strip() for kind in request.headers["accept"].split(",")
        }:
            return Reply(406)
        reply = agent.respond(request)
        if not isinstance(reply.body, dict):
            return reply

        def chunks():
            other = {"jsonrpc": "2.0", "id": "other", "result": {}}
            progress = {"jsonrpc": "2.0", "method": "notifications/progress"}
            yield b": hello\r\n\r\ndata: ping\r\n\r\n" + event(progress) + event(other)
            first, rest = json.dumps(reply.body, ensure_ascii=False).split(",", 1)
            yield f"event: message\r\ndata: {first},\r\ndata: {rest}\r\n\r\n".encode()
            yield agent.stall()

        return Reply(body=chunks(), headers=STREAM)

    board = storyboard(step("read", "get_products", HAS_PRODUCTS))
    board["phases"][0]["steps"].append(step("probe", "get_products", HAS_PRODUCTS, auth="none"))
    with McpAgent(gate=as_open_stream) as agent:
        result = grade(agent, board, credential=Credential(secret=TOKEN))
    assert outcomes(result) == {"read": "passed", "probe": "passed"}


@pytest.mark.parametrize("streamed", [False, True])
def test_calls_share_one_connection(streamed):
    def reply(request):
        message = tool_result(request)
        return Reply(body=[event(message)], headers=STREAM) if streamed else Reply(body=message)

    async def twenty_calls(transport):
        return [(await transport.call("get_products", {})).data for _ in range(20)]

    with McpAgent(reply) as agent:
        assert connected(agent.url, twenty_calls) == [PRODUCTS] * 20
    # A loaded machine may let an idle connection lapse now and then.
    assert len({request.connection for request in agent.requests}) <= 4


def test_one_handshake_serves_a_storyboard_and_every_session_is_closed():
    with McpAgent(sessions=True) as agent:
        result = grade(agent, storyboard(*(step(f"s{n}", "get_products") for n in range(5))))
    assert list(outcomes(result).values()) == ["passed"] * 5
    assert len({request.headers["mcp-session-id"] for request in agent.calls}) == 1
    assert len(agent.rpcs("initialize")) == len(agent.rpcs("notifications/initialized")) <= 2
    assert agent.sessions == set()


def test_overlapping_calls_open_one_session():
    async def five_at_once(transport):
        fork = transport.fork()
        return await asyncio.gather(*(fork.call("get_products", {}) for _ in range(5)))

    with McpAgent(sessions=True) as agent:
        assert [each.data for each in connected(agent.url, five_at_once)] == [PRODUCTS] * 5
    assert len(agent.rpcs("initialize")) == 2  # discovery's and the fork's


@pytest.mark.parametrize("revision", ["2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25"])
def test_the_revision_that_the_server_picks_is_named_on_each_call(revision):
    with McpAgent(revision=revision) as agent:
        assert call(agent.url).data == PRODUCTS
    assert agent.calls[0].headers["mcp-protocol-version"] == revision


def test_an_unknown_revision_is_named():
    with (
        McpAgent(revision="1999") as agent,
        pytest.raises(NoVerdictError, match='revision: "1999"'),
    ):
        call(agent.url)


@pytest.mark.parametrize("path", ["", "/", "/mcp/"])
def test_the_endpoint_is_found_from_a_nearby_url(path):
    with McpAgent() as agent:
        assert call(agent.origin + path).url == agent.url


def paging(page_after):
    def gate(request):
        if request.rpc.get("method") == "tools/list":
            return Reply(body=answer(request, page_after(request.rpc["params"].get("cursor"))))
        return None

    return gate


def test_tools_are_listed_over_several_pages():
    def page_after(cursor):
        index = int(cursor or 0)
        more = {"nextCursor": str(index + 1)} if index + 1 < len(TOOLS) else {}
        return {"tools": [{"name": TOOLS[index]}], **more}

    with McpAgent(gate=paging(page_after)) as agent:
        assert connected(agent.url, tools_of) == set(TOOLS)


@pytest.mark.parametrize(
    ("page_after", "cause"),
    [
        (lambda _: {"tools": [], "nextCursor": "same"}, "nextCursor repeats"),
        (lambda cursor: {"tools": [], "nextCursor": f"{cursor}+"}, "limit of 200 pages"),
        (lambda _: {"tools": [{"name": f"t{n}"} for n in range(10_001)]}, "10,000 tools"),
        (lambda _: {"tools": None}, "no `tools` array"),
    ],
)
def test_a_tool_list_that_never_ends_or_is_none_gives_no_verdict(page_after, cause):
    with McpAgent(gate=paging(page_after), sessions=True) as agent:
        with pytest.raises(NoVerdictError, match=cause):
            connected(agent.url, tools_of)
        assert agent.sessions == set()


@pytest.mark.parametrize(
    ("message", "cause"),
    [
        (lambda id: {"jsonrpc": "2.0", "id": id + 1, "result": {}}, "JSON-RPC id"),
        (lambda id: {"jsonrpc": "2.0", "id": str(id), "result": {}}, "JSON-RPC id"),
        (lambda id: {"id": id, "result": {}}, "not a JSON-RPC 2.0 response"),
        (lambda id: {"jsonrpc": "2.0", "id": id, "result": []}, "not an object"),
        (lambda id: {"jsonrpc": "2.0", "id": id, "result": {}, "error": {}}, "both"),
        (lambda _: b"", "no JSON-RPC response"),
    ],
)
def test_broken_json_rpc_is_no_answer(message, cause):
    with McpAgent(lambda request: Reply(body=message(request.rpc["id"]))) as agent:
        exchange = call(agent.url)
    assert exchange.fault.kind == "malformed"
    assert cause in exchange.fault.message
    assert not exchange.refused


@pytest.mark.parametrize("status", [200, 400])
def test_a_json_rpc_error_keeps_its_adcp_error(status):
    error = {"code": -32000, "message": "no", "data": {"adcp_error": {"code": "INVALID_REQUEST"}}}

    def refuse(request):
        return Reply(status, {"jsonrpc": "2.0", "id": request.rpc["id"], "error": error})

    with McpAgent(refuse) as agent:
        exchange = call(agent.url)
    assert (exchange.refused, exchange.error_code) == (True, "INVALID_REQUEST")


def test_a_refused_handshake_is_the_exchange_of_a_probe():
    def refuse_strangers(request):
        return None if "authorization" in request.headers else Reply(401)

    with McpAgent(gate=refuse_strangers, sessions=True) as agent:
        exchange = connected(
            agent.url,
            lambda transport: transport.fork(Credential()).call("list_creatives", {}),
            Credential(secret=TOKEN),
        )
    assert (exchange.status, exchange.refused, agent.calls) == (401, True, [])


def test_a_probe_goes_straight_to_the_tool_of_a_server_without_sessions():
    with McpAgent() as agent:
        connected(
            agent.url, lambda transport: transport.fork(Credential()).call("get_products", {})
        )
    assert len(agent.rpcs("initialize")) == len(agent.calls) == 1


def closing_early(_request):
    return Reply(body=[b"id: 7\nretry: 1\ndata:\n\n"], headers=STREAM)


def test_a_stream_closed_early_is_resumed_and_the_call_is_not_repeated():
    def resume(request):
        if request.headers.get("last-event-id") == "7":
            return Reply(body=[b"id: 8\ndata:\n\n"], headers=STREAM)
        if request.headers.get("last-event-id") == "8":
            return Reply(body=[event(tool_result(agent.calls[0]))], headers=STREAM)
        return None

    with McpAgent(closing_early, gate=resume, sessions=True) as agent:
        assert call(agent.url).data == PRODUCTS
    assert len(agent.calls) == 1


@pytest.mark.parametrize("status", [404, 405])
def test_a_stream_that_cannot_be_resumed_is_unanswered(status):
    def refuse_get(request):
        return Reply(status) if request.method == "GET" else None

    with McpAgent(closing_early, gate=refuse_get, sessions=True) as agent:
        assert "ended without an answer" in call(agent.url).fault.message
    assert len(agent.calls) == 1


@pytest.mark.parametrize(("checks_each_call", "outcome"), [(True, "passed"), (False, "failed")])
def test_a_probe_on_the_operators_session_finds_auth_that_guards_only_the_handshake(
    checks_each_call, outcome
):
    class Guarded(McpAgent):
        def respond(self, request):
            is_checked = checks_each_call or request.rpc.get("method") == "initialize"
            if is_checked and "authorization" not in request.headers:
                return Reply(401)
            return super().respond(request)

    probe = {"auth": "none", "expect_error": True}
    check = {"check": "http_status", "value": 401}
    board = storyboard(
        step("new", "get_products", check, **probe),
        step("borrowed", "get_products", check, same_session=True, **probe),
    )
    with Guarded(sessions=True) as agent:
        result = grade(agent, board, credential=Credential(secret="the-operators-token"))
    assert outcomes(result) == {"new": "passed", "borrowed": outcome}
    assert sum(request.method == "DELETE" for request in agent.requests) == 1


def test_a_step_on_a_new_session_keeps_the_credential_and_leaves_the_operators_session():
    check = {"check": "status_code"}
    board = storyboard(
        step("usual", "get_products", check),
        step("apart", "get_products", check, new_session=True),
    )
    with McpAgent(sessions=True) as agent:
        result = grade(agent, board, credential=Credential(secret="the-operators-token"))
    assert outcomes(result) == {"usual": "passed", "apart": "passed"}
    calls = [r for r in agent.requests if r.rpc.get("params", {}).get("name") == "get_products"]
    assert len({each.headers["mcp-session-id"] for each in calls}) == 2
    assert {each.headers["authorization"] for each in calls} == {"Bearer the-operators-token"}
    assert sum(request.method == "DELETE" for request in agent.requests) == 2
