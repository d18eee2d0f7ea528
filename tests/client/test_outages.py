"""What is not the agent's doing gives no verdict. What is, still fails."""

import time

import pytest

from adcp_grade.core.errors import UsageError
from adcp_grade.core.options import Credential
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


@pytest.mark.parametrize(
    ("task", "replays", "replies", "code", "sent"),
    [
        ("get_signals", False, [Http(502), LISTING], 0, 2),
        ("get_signals", False, [Http(504)], 1, 2),
        ("get_signals", False, [Http(500), LISTING], 1, 1),
        ("activate_signal", True, [Http(502), LISTING], 0, 2),
        ("activate_signal", True, [Http(502)], 1, 3),  # the clean-up asks once more
        ("activate_signal", False, [Http(502), LISTING], 3, 1),
    ],
)
def test_a_gateways_error_is_the_agents_only_if_it_comes_again(task, replays, replies, code, sent):
    adcp = {"major_versions": [3], "idempotency": {"supported": replays}}
    with ScriptedAgent({task: replies}, capabilities={"adcp": adcp}) as agent:
        result = grade(agent, storyboard(step("call", task)))
    first, *others = agent.requests_to(task)
    assert (exit_code(result), others) == (code, [first] * (sent - 1))


@pytest.mark.parametrize(
    "throttled",
    [Http(429, headers={"Retry-After": "3600"}), error("RATE_LIMITED", retry_after=3600)],
)
@pytest.mark.parametrize(("is_everywhere", "code"), [(True, 3), (False, 1)])
def test_a_spent_quota_gives_no_verdict(throttled, is_everywhere, code):
    listing = [LISTING, throttled] if is_everywhere else LISTING
    with ScriptedAgent({"get_products": listing, "get_signals": throttled}) as agent:
        assert exit_code(grade(agent, tour())) == code


@pytest.mark.parametrize(
    ("account", "outcome"), [({"account_id": "typo"}, "account_not_active"), (None, "failed")]
)
def test_an_unknown_account_that_the_operator_named_is_not_held_against_it(account, outcome):
    with ScriptedAgent({"get_media_buys": error("ACCOUNT_NOT_FOUND")}) as agent:
        result = grade(agent, storyboard(step("read", "get_media_buys")), account=account)
    assert outcomes(result) == {"read": outcome}


def test_the_second_principal_cannot_be_the_first():
    token = Credential(secret="one-token")
    with ScriptedAgent() as agent, pytest.raises(UsageError, match="another buyer"):
        grade(agent, tour(), credential=token, second_credential=token)
