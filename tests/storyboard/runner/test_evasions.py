"""Ways in which a faulty agent could pass, and a conforming one fail, with no check at fault."""

import pytest

from adcp_grade import Credential
from adcp_grade.results import verdict
from adcp_grade.spec.tasks import CONTROLLER
from tests.support import Http, ScriptedAgent, error, grade, outcomes, step, steps_by_id, storyboard

LISTING = {"products": []}
NOW = {"Retry-After": "0"}
TOKEN = "operator-token-0123456789"


def second_step(reply, *checks, **fields):
    """The first step passes, so the credential is known to have been good."""
    board = storyboard(step("first"), step("second", "get_products", *checks, **fields))
    with ScriptedAgent({"get_products": [LISTING, reply, LISTING]}) as agent:
        return outcomes(grade(agent, board))["second"]


@pytest.mark.parametrize(
    ("reply", "outcome"),
    [
        (error("INVALID_REQUEST"), "passed"),
        (Http(400), "passed"),
        (error("AUTH_REQUIRED"), "failed"),
        (error("RATE_LIMITED"), "failed"),
        (error("SERVICE_UNAVAILABLE"), "failed"),
        (Http(401), "failed"),
        (Http(404), "failed"),
        (Http(429, headers=NOW), "failed"),
        (Http(502), "failed"),
    ],
)
def test_the_expected_error_must_be_about_the_request(reply, outcome):
    assert second_step(reply, expect_error=True) == outcome


@pytest.mark.parametrize(
    ("reply", "checks", "fields"),
    [
        (Http(401), [], {"auth": "none"}),
        (Http(429), [{"check": "http_status", "value": 429}], {}),
        (error("AUTH_REQUIRED"), [{"check": "error_code", "value": "AUTH_REQUIRED"}], {}),
        (
            error("RATE_LIMITED"),
            [{"check": "field_value", "path": "adcp_error.code", "value": "RATE_LIMITED"}],
            {},
        ),
    ],
)
def test_a_step_may_ask_for_a_refusal_of_the_caller(reply, checks, fields):
    assert second_step(reply, *checks, expect_error=True, **fields) == "passed"


class ProseAgent(ScriptedAgent):
    def _result(self, method, params, headers):
        if params.get("name") == "get_products":
            return {"content": [{"type": "text", "text": "Something went wrong."}]}
        return super()._result(method, params, headers)


@pytest.mark.parametrize(("kind", "outcome"), [(ScriptedAgent, "passed"), (ProseAgent, "failed")])
def test_a_reply_with_no_payload_fails_however_little_the_step_asks(kind, outcome):
    board = storyboard(step("read", "get_products", {"check": "field_absent", "path": "errors"}))
    with kind({"get_products": LISTING}) as agent:
        assert outcomes(grade(agent, board)) == {"read": outcome}


@pytest.mark.parametrize(
    ("failures", "is_gated", "code"), [(0, True, 0), (2, True, 0), (3, True, 3), (3, False, 0)]
)
def test_an_agent_that_fails_discovery_does_not_pass_on_what_is_left(failures, is_gated, code):
    gate = {"requires_capability": {"path": "supported_protocols", "contains": "media_buy"}}
    boards = storyboard(step("a")), storyboard(step("b"), id="gated", **(gate if is_gated else {}))
    with ScriptedAgent({"get_products": LISTING}) as agent:
        agent.tools["get_adcp_capabilities"] = [*[Http(502)] * failures, agent.capabilities]
        result = grade(agent, *boards)
    assert verdict.exit_code(result) == code
    assert ("get_adcp_capabilities" in (result.run_summary.run.stop_detail or "")) == bool(code)


def test_an_adcp_rate_limit_is_waited_out_with_the_same_request():
    replies = [error("RATE_LIMITED", retry_after=0.01), {"media_buy_id": "mb"}]
    with ScriptedAgent({"create_media_buy": replies}) as agent:
        assert outcomes(grade(agent, storyboard(step("buy", "create_media_buy")))) == {
            "buy": "passed"
        }
    first, second = agent.requests_to("create_media_buy")
    assert first == second


@pytest.mark.parametrize(("seconds", "calls"), [(0.001, 3 * 4 + 2), (3600, 5)])
def test_an_agent_that_stays_rate_limited_fails_and_is_not_waited_for_again(seconds, calls):
    with ScriptedAgent({"get_products": error("RATE_LIMITED", retry_after=seconds)}) as agent:
        result = grade(agent, storyboard(*(step(f"read_{n}") for n in range(5))))
    assert set(outcomes(result).values()) == {"failed"}
    assert "RATE_LIMITED" in steps_by_id(result)["read_0"].error
    assert len(agent.requests_to("get_products")) == calls


@pytest.mark.parametrize(
    ("beside", "is_refusal"),
    [
        ({"request_id": "r-1"}, True),
        ({"media_buy_id": None, "packages": None}, True),
        ({"products": []}, False),
    ],
)
def test_errors_are_only_warnings_beside_a_real_result(beside, is_refusal):
    reply = {"errors": [{"code": "INVALID_REQUEST", "message": "no"}], **beside}
    assert (second_step(reply) == "failed") is is_refusal
    assert (second_step(reply, expect_error=True) == "passed") is is_refusal


@pytest.mark.parametrize(
    ("said", "outcome"), [("no", "force_scenario_unsupported"), (TOKEN, "failed")]
)
def test_a_reply_that_skips_its_step_is_still_held_to_the_invariants(said, outcome):
    reply = {"success": False, "error": "UNKNOWN_SCENARIO", "error_detail": said}
    board = storyboard(step("force", CONTROLLER, sample_request={"scenario": "force_it"}))
    with ScriptedAgent({CONTROLLER: reply}) as agent:
        result = grade(agent, board, credential=Credential(secret=TOKEN))
    assert outcomes(result) == {"force": outcome}
