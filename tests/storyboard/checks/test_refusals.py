"""What counts as declining a request, and as refusing a bad one."""

import pytest

from adcp_grade import Credential
from adcp_grade.core.exchange import Exchange
from adcp_grade.rules.breakdowns import asks_for_credential
from adcp_grade.spec.tasks import CONTROLLER
from adcp_grade.storyboard.steps.call import unexpected_ending
from adcp_grade.suite.model import Step
from adcp_grade.wire import a2a_extraction
from tests.support import Http, ScriptedAgent, error, grade, outcomes, step, storyboard


def rpc_error(code):
    return Http(body={"jsonrpc": "2.0", "id": None, "error": {"code": code, "message": "no"}})


def prose(text):
    return {"status": "failed", "message": text}


@pytest.mark.parametrize(
    ("reply", "declined", "well_formed", "malformed"),
    [
        (error("UNSUPPORTED_FEATURE"), "tolerated", "passed", "passed"),
        (error("X_ACME_INTERNAL_REVIEW"), "tolerated", "passed", "passed"),
        (error("PRODUCT_NOT_FOUND"), "tolerated", "passed", "passed"),
        (rpc_error(-32602), "tolerated", "passed", "passed"),
        (Http(422), "tolerated", "passed", "passed"),
        (error("RATE_LIMITED"), "tolerated", "failed", "failed"),
        (prose("'NoneType' object is not iterable"), "failed", "failed", "passed"),
        (rpc_error(-32603), "failed", "failed", "failed"),
        (rpc_error(-32601), "failed", "failed", "failed"),
        (error("INTERNAL_ERROR"), "failed", "failed", "failed"),
        (error("CONFIGURATION_ERROR"), "failed", "failed", "failed"),
        (error("NOT_IMPLEMENTED"), "failed", "failed", "failed"),
        (error("MEDIA_BUY_NOT_FOUND"), "failed", "failed", "failed"),
        (Http(500), "failed", "failed", "failed"),
        (Http(body=b"{"), "failed", "failed", "failed"),
    ],
)
def test_a_crash_is_no_refusal(reply, declined, well_formed, malformed):
    refusals = [
        step("well_formed", expect_error=True, negative_path="payload_well_formed"),
        step("malformed", expect_error=True, negative_path="schema_invalid"),
    ]
    phases = [
        {"id": "may", "optional": True, "steps": [step("declined")]},
        {"id": "must", "steps": refusals},
    ]
    with ScriptedAgent({"get_products": reply}) as agent:
        result = grade(agent, storyboard(phases=phases))
    assert list(outcomes(result).values()) == [declined, well_formed, malformed]


def test_a_crash_does_not_pass_for_any_error_code():
    any_code = step("s", "get_products", {"check": "error_code"}, expect_error=True)
    with ScriptedAgent({"get_products": error("INTERNAL_ERROR")}) as agent:
        assert outcomes(grade(agent, storyboard(any_code))) == {"s": "failed"}


@pytest.mark.parametrize(("auth", "is_expected"), [(None, False), ("none", True)])
def test_auth_required_over_a2a_answers_only_a_probe(auth, is_expected):
    task = {"id": "t", "status": {"state": "auth-required"}}
    exchange = Exchange(transport="a2a", operation="get_products", url="", status=200)
    exchange.envelope = {"jsonrpc": "2.0", "id": 1, "result": task}
    a2a_extraction.extract(exchange, task)
    refusal = Step(id="s", task="get_products", expect_error=True, auth=auth)
    assert asks_for_credential(exchange)
    assert (unexpected_ending(refusal, exchange) is None) is is_expected


@pytest.mark.parametrize(
    ("reply", "outcome"),
    [
        ({"success": False, "error": "FORBIDDEN"}, "passed"),
        (Http(401), "tolerated"),  # a sandbox of its own, which does not know the live caller
        ({"success": True}, "failed"),
        ({"success": False, "error": "NOT_FOUND"}, "failed"),
        ({"success": False, "error": "UNKNOWN_SCENARIO"}, "failed"),
    ],
)
def test_a_controller_must_not_serve_the_live_caller(reply, outcome):
    denial = step(
        "denial",
        CONTROLLER,
        {"check": "field_value", "path": "error", "value": "FORBIDDEN"},
        expect_error=True,
        auth={"type": "api_key", "from_test_kit": True},
        sample_request={"scenario": "force_it"},
    )
    board = storyboard(
        phases=[{"id": "gate", "optional": True, "steps": [denial]}],
        prerequisites={"test_kit": "test-kits/live.yaml"},
    )
    files = {"test-kits/live.yaml": {"id": "live", "sandbox": False}}
    live = {"live": Credential(secret="key-of-a-live-account")}
    with ScriptedAgent({CONTROLLER: reply}) as agent:
        result = grade(agent, board, files=files, kit_credentials=live)
    assert outcomes(result) == {"denial": outcome}
