import pytest

from adcp_grade.core.errors import NoVerdictError
from adcp_grade.core.options import Credential
from adcp_grade.wire.a2a_card import PROFILE
from tests.support import error, grade, outcomes, step, steps_by_id, storyboard
from tests.wire.servers import PRODUCTS, TOKEN, A2aAgent, Reply, call

both_versions = pytest.mark.parametrize("version", ["0.3", "1.0"])


@both_versions
@pytest.mark.parametrize("path", ["", "/", "/rpc", "/.well-known/agent-card.json"])
def test_the_protocol_and_the_endpoint_are_found_from_the_card(version, path):
    with A2aAgent(version=version) as agent:
        exchange = call(agent.origin + path, arguments={"brief": "x"})
    assert (exchange.transport, exchange.url) == ("a2a", f"{agent.origin}/rpc")
    assert exchange.data == PRODUCTS
    assert agent.calls[0]["parts"][0]["data"]["parameters"] == {"brief": "x"}
    assert not any("a2a-extensions" in request.headers for request in agent.requests)


def test_the_adcp_profile_is_used_when_the_card_lists_it():
    with A2aAgent(version="1.0") as agent:
        agent.card["capabilities"] = {"extensions": [{"uri": PROFILE}]}
        call(agent.url, {"brief": "x"})
    assert agent.calls[0]["parts"] == [{"data": {"skill": "get_products", "input": {"brief": "x"}}}]
    assert agent.requests[-1].headers["a2a-extensions"] == PROFILE


def test_the_older_card_path_is_tried_and_a_relative_endpoint_resolved():
    def gate(request):
        if request.path.startswith("/.well-known/"):
            return Reply(body=agent.card) if request.path.endswith("/agent.json") else Reply(404)
        return None

    with A2aAgent(gate=gate) as agent:
        agent.name_endpoint("/rpc")
        assert call(agent.url).data == PRODUCTS


@pytest.mark.parametrize("alias", ["localhost", "0.0.0.0", "[::]", "[::ffff:0.0.0.0]"])
def test_a_local_agent_may_call_itself_by_another_name(alias):
    with A2aAgent() as agent:
        agent.name_endpoint(f"http://{alias}:{agent.port}/rpc")
        exchange = call(agent.url, credential=Credential(secret=TOKEN))
    assert (exchange.url, exchange.data) == (f"{agent.origin}/rpc", PRODUCTS)


@pytest.mark.parametrize(
    ("card", "cause"),
    [
        ({"url": None}, "no JSON-RPC endpoint"),
        ({"preferredTransport": "GRPC"}, "no JSON-RPC endpoint"),
        ({"url": "ftp://127.0.0.1/"}, "not an HTTP URL"),
        ({"url": "http://[bad"}, "not an HTTP URL"),
    ],
)
def test_an_unusable_card_is_explained(card, cause):
    with A2aAgent() as agent, pytest.raises(NoVerdictError, match=cause):
        agent.card |= card
        call(agent.url)


def test_a_mistyped_path_does_not_grade_the_agent_at_the_root():
    with A2aAgent() as agent, pytest.raises(NoVerdictError, match="for another endpoint"):
        call(f"{agent.origin}/tenant-b")


def test_a_named_protocol_is_the_only_one_tried():
    with A2aAgent() as agent, pytest.raises(NoVerdictError, match="No MCP agent answers"):
        call(agent.url, protocol="mcp")


@both_versions
@pytest.mark.parametrize("polls", [0, 2])
def test_the_error_of_a_failed_task_comes_from_its_data_part(version, polls):
    refusal = {**error("MEDIA_BUY_NOT_FOUND"), "context": {"trace": "t"}}
    checks = [
        {"check": "error_code", "value": "MEDIA_BUY_NOT_FOUND"},
        {"check": "field_value", "path": "context.trace", "value": "t"},
    ]
    with A2aAgent(version=version) as agent:
        tasks = [agent.task("working")] * polls + [agent.task("failed", refusal)]
        agent.on_call = agent.on_poll = lambda _: tasks.pop(0)
        result = grade(agent, storyboard(step("s", "get_products", *checks, expect_error=True)))
    assert (outcomes(result), tasks) == ({"s": "passed"}, [])


@both_versions
def test_a_conversation_lasts_for_one_storyboard(version):
    def left_working(_request):
        submitted = {"status": "submitted", "task_id": "adcp-1"}
        task = agent.task("working", contextId=f"context-{len(agent.calls)}")
        task["status"]["message"] = {"parts": [{"data": submitted}]}
        return task

    boards = [
        storyboard(step(f"{name}1", "get_products"), step(f"{name}2", "get_products"), id=name)
        for name in "ab"
    ]
    with A2aAgent(left_working, version=version) as agent:
        result = grade(agent, *boards, jobs=1)
    assert set(outcomes(result).values()) == {"passed"}
    assert [each.get("contextId") for each in agent.calls] == [None, "context-1", None, "context-3"]
    assert not any("taskId" in each for each in agent.calls)


@pytest.mark.parametrize(
    ("poll", "cause"),
    [
        ({"shape": "unknown"}, "did not return the A2A Task"),
        ({"id": "another", "status": {"state": "completed"}}, "did not return the A2A Task"),
        (Reply(body={"shape": "unknown"}), "not a JSON-RPC 2.0 response"),
        (Reply(404, error("MEDIA_BUY_NOT_FOUND")), "tasks/get was refused"),
    ],
)
def test_an_unreadable_poll_fails_even_a_step_that_expects_an_error(poll, cause):
    with A2aAgent(lambda _: agent.task("submitted"), lambda _: poll) as agent:
        result = grade(agent, storyboard(step("s", "get_products", expect_error=True)))
    assert outcomes(result) == {"s": "failed"}
    assert cause in steps_by_id(result)["s"].error
    assert len(agent.rpcs("tasks/get")) == 1


@pytest.mark.parametrize("silent", [False, True])
def test_polling_ends_at_the_deadline(silent):
    with A2aAgent(lambda _: agent.task("working")) as agent:
        agent.on_poll = agent.stall if silent else agent.on_call
        assert call(agent.url, within=0.3).fault.kind == "timeout"


def test_the_run_limit_holds_while_a_task_is_polled():
    with A2aAgent(lambda _: agent.task("working")) as agent:
        agent.on_poll = agent.stall
        result = grade(agent, storyboard(step("s", "get_products")), timeout=600, max_time=0.5)
    assert result.run_summary.run.stopped == "cut_short"
    assert "passed" not in outcomes(result).values()


def test_a_tenant_in_the_card_is_sent_with_each_request():
    with A2aAgent(version="1.0") as agent:
        agent.card["supportedInterfaces"][0]["tenant"] = "north"
        call(agent.url)
    (request,) = agent.rpcs("SendMessage")
    assert request.rpc["params"]["tenant"] == "north"
    assert request.headers["a2a-version"] == "1.0"
