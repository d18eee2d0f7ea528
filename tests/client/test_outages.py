"""What is not the agent's doing gives no verdict. What is, still fails."""

import time

import pytest

from adcp_grade.results.baseline import write_baseline
from adcp_grade.results.verdict import exit_code
from tests.support.agent import Http, ScriptedAgent, error
from tests.support.grading import grade, outcomes, step, storyboard

LISTING = {"products": []}
EXPIRED = Http(401, headers={"WWW-Authenticate": 'Bearer error="invalid_token"'})


def tour(**second):
    return storyboard(step("first"), step("second", "get_signals", **second), step("third"))


def behind_a_gateway(reply):
    """An agent whose every address gives `reply` once it has served its first task."""
    agent = ScriptedAgent({"get_signals": {"signals": []}})

    def last_answer(_):
        agent.answer = lambda *_: reply
        return LISTING

    agent.tools["get_products"] = last_answer
    return agent


@pytest.mark.parametrize("second", [{}, {"expect_error": True}])
@pytest.mark.parametrize(
    ("reply", "status"),
    [
        (Http(502, b"<h1>Bad Gateway</h1>"), "unreachable"),
        (Http(503), "unreachable"),
        (Http(404, b"no such tunnel"), "unreachable"),
        (Http(200, b"<h1>Back soon</h1>"), "unreachable"),
        (EXPIRED, "auth_required"),
        (Http(403, {"message": "Forbidden"}), "auth_required"),
    ],
)
def test_trouble_from_mid_run_blames_nobody(tmp_path, reply, status, second):
    with behind_a_gateway(reply) as agent:
        result = grade(agent, tour(**second))
    assert (result.status, exit_code(result)) == (status, 3)
    assert outcomes(result) == {"first": "passed"}
    assert write_baseline(tmp_path / "known.yaml", result) is None


def test_a_probe_that_meets_the_outage_is_not_failed():
    probe = step("probe", "protected_resource_metadata", {"check": "http_status", "value": 200})
    with behind_a_gateway(Http(502)) as agent:
        result = grade(agent, storyboard(step("first"), probe))
    assert (exit_code(result), outcomes(result)) == (3, {"first": "passed"})


def test_a_token_may_expire_before_a_first_step_that_expects_an_error():
    agent = ScriptedAgent({"get_products": LISTING})

    def expire(_):
        agent.token = "another"
        return agent.capabilities

    agent.tools["get_adcp_capabilities"] = expire
    with agent:
        result = grade(agent, storyboard(step("first", expect_error=True)))
    assert (exit_code(result), outcomes(result)) == (3, {})


def test_a_token_may_expire_while_discovery_stays_public():
    refusal = error("AUTH_INVALID")
    with ScriptedAgent({"get_products": [LISTING, refusal], "get_signals": refusal}) as agent:
        result = grade(agent, tour())
    assert (result.status, outcomes(result)) == ("auth_required", {"first": "passed"})


@pytest.mark.parametrize("reply", [Http(500), Http(502), Http(200, b"<h1>"), EXPIRED])
def test_an_agent_that_breaks_on_one_task_fails(reply):
    with ScriptedAgent({"get_products": LISTING, "get_signals": reply}) as agent:
        result = grade(agent, tour())
    assert exit_code(result) == 1
    assert outcomes(result) == {"first": "passed", "second": "failed", "third": "passed"}


def test_one_timeout_at_discovery_does_not_lose_what_the_agent_declares():
    declared = {"media_buy": {"features": {"inline_creative_management": True}}}
    gate = {"path": "media_buy.features.inline_creative_management", "equals": True}
    with ScriptedAgent({"get_products": LISTING}, capabilities=declared) as agent:
        agent.tools["get_adcp_capabilities"] = [lambda _: time.sleep(2) or {}, agent.capabilities]
        result = grade(agent, storyboard(step("first"), requires_capability=gate), timeout=1)
    assert outcomes(result) == {"first": "passed"}
