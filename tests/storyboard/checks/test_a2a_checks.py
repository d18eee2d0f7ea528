import json

import pytest

from tests.support import Http, ScriptedAgent, grade, outcomes, step, storyboard
from tests.support.playing import OK, check, last_step, misses, play

SUBMITTED = {"status": "submitted", "task_id": "task-1"}


def task(data=OK, **fields):
    artifact = {"artifactId": "a", "parts": [{"kind": "data", "data": data}]}
    done = {"state": "completed"}
    return {
        "kind": "task",
        "id": "t",
        "contextId": "c-1",
        "status": done,
        "artifacts": [artifact],
    } | fields


def over_a2a(version, replies, *steps):
    """Grade an A2A agent that answers `get_products` with each of these Tasks in turn."""
    replies = list(replies)

    def answer(_method, _headers, body):
        message = json.loads(body)
        result = replies.pop(0) if b"get_products" in body else task(agent.capabilities)
        if version == "1.0":
            state = "TASK_STATE_" + result["status"]["state"].upper().replace("-", "_")
            result = {"task": result | {"status": {"state": state}}}
        return Http(body={"jsonrpc": "2.0", "id": message["id"], "result": result})

    with ScriptedAgent(routes={"/a2a": answer}) as agent:
        url, agent.url = f"{agent.origin}/a2a", agent.origin
        interface = {"url": url, "protocolBinding": "JSONRPC", "protocolVersion": version}
        card = {"supportedInterfaces": [interface]} if version == "1.0" else interface
        skills = [{"id": name, "name": name} for name in ("get_adcp_capabilities", "get_products")]
        agent.routes["/.well-known/agent-card.json"] = Http(body=card | {"skills": skills})
        return grade(agent, storyboard(*steps), protocol="a2a")


@pytest.mark.parametrize("version", ["0.3.0", "1.0"])
@pytest.mark.parametrize(
    ("reply", "pointers"),
    [
        (task(SUBMITTED), []),
        (task(SUBMITTED, contextId=""), ["/result/contextId"]),
        (task(SUBMITTED, status={"state": "input-required"}), [None, "/result/status/state"]),
        (task(OK), ["/result/artifacts/0/parts"]),
    ],
)
def test_submitted_artifact(version, reply, pointers):
    ask = step("ask", "get_products", check("a2a_submitted_artifact"))
    result = last_step(over_a2a(version, [reply], ask))
    assert [miss.json_pointer for miss in misses(result)] == pointers
    assert result.passed is not bool(pointers)


@pytest.mark.parametrize("version", ["0.3.0", "1.0"])
@pytest.mark.parametrize(
    ("echo", "outcome"), [("c-1", "passed"), ("c-2", "failed"), ("", "failed")]
)
def test_context_continuity(version, echo, outcome):
    steps = [step(name, "get_products", check("a2a_context_continuity")) for name in "ab"]
    result = over_a2a(version, [task(), task(contextId=echo)], *steps)
    assert outcomes(result) == {"a": "checks_not_graded", "b": outcome}


def test_neither_check_earns_a_pass_over_mcp():
    checks = check("a2a_submitted_artifact"), check("a2a_context_continuity")
    _, result = play({"get_products": SUBMITTED}, step("ask", "get_products", *checks))
    assert outcomes(result) == {"ask": "checks_not_graded"}
