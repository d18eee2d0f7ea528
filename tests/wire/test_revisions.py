"""An agent that speaks MCP with and without the handshake is held to both."""

import pytest

from adcp_grade.core.options import Credential
from tests.support import error, grade, outcomes, step, steps_by_id, storyboard
from tests.wire.servers import (
    TOKEN,
    DualEraAgent,
    Reply,
    answer,
    in_turn,
    is_stateless,
    tool_result,
)

NEWEST, OLDER = "2026-07-28", "2025-11-25"
NOT_FOUND = {"check": "error_code", "value": "PRODUCT_NOT_FOUND"}
BOARD = storyboard(step("refused", "get_products", NOT_FOUND, expect_error=True))


def revision_of(request):
    return request.headers["mcp-protocol-version"]


def refusal(request, code="PRODUCT_NOT_FOUND"):
    result = {"content": [], "structuredContent": error(code), "isError": True}
    return Reply(body=answer(request, result))


def wrong_on(revision):
    def on_call(request):
        return refusal(request, "OTHER") if revision_of(request) == revision else refusal(request)

    return on_call


def test_only_errors_and_probes_are_sent_on_both_revisions():
    def on_call(request):
        is_bad = request.rpc["params"]["arguments"].get("brief") == "bad"
        return refusal(request) if is_bad else Reply(body=tool_result(request))

    bad = step("bad", "get_products", expect_error=True, sample_request={"brief": "bad"})
    board = storyboard(
        step("plain", "get_products"), bad, step("probe", "get_products", auth="none")
    )
    with DualEraAgent(on_call, sessions=True) as agent:
        assert set(outcomes(grade(agent, board)).values()) == {"passed"}
    assert list(map(revision_of, agent.calls)) == [NEWEST, NEWEST, OLDER, NEWEST, OLDER]
    assert agent.sessions == set()


@pytest.mark.parametrize("faulty", [NEWEST, OLDER])
def test_a_wrong_error_on_either_revision_fails_with_that_revisions_evidence(faulty):
    with DualEraAgent(wrong_on(faulty), sessions=True) as agent:
        failed = steps_by_id(grade(agent, BOARD))["refused"]
    assert failed.outcome == "failed"
    assert f"mcp-protocol-version: {faulty}" in failed.curl
    assert (f"but not {OLDER}" in failed.error) == (faulty == OLDER)


@pytest.mark.parametrize(("faulty", "pinned"), [(NEWEST, OLDER), (OLDER, NEWEST)])
def test_a_named_revision_is_the_only_one_graded(faulty, pinned):
    with DualEraAgent(wrong_on(faulty)) as agent:
        assert outcomes(grade(agent, BOARD, mcp_revision=pinned)) == {"refused": "passed"}


def test_an_error_that_is_given_only_once_is_no_difference():
    later = in_turn()
    with DualEraAgent(lambda r: refusal(r) if len(agent.calls) == 1 else later(r)) as agent:
        assert outcomes(grade(agent, BOARD)) == {"refused": "passed"}


@pytest.mark.parametrize(("checks_each_call", "outcome"), [(True, "passed"), (False, "failed")])
def test_a_session_that_admits_anybody_is_found_behind_a_sound_newest_revision(
    checks_each_call, outcome
):
    def gate(request):
        is_checked = (
            checks_each_call or is_stateless(request) or "mcp-session-id" not in request.headers
        )
        return Reply(401) if is_checked and "authorization" not in request.headers else None

    check = {"check": "http_status", "value": 401}
    probe = step("probe", "get_products", check, auth="none", expect_error=True, same_session=True)
    with DualEraAgent(gate=gate, sessions=True) as agent:
        result = grade(agent, storyboard(probe), credential=Credential(secret=TOKEN))
    assert outcomes(result) == {"probe": outcome}
