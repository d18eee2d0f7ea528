"""Replicas of one agent, and several agents in one run."""

from contextlib import ExitStack

import pytest

from adcp_grade import Credential, NamedAgent, UsageError, render
from tests.support import ScriptedAgent, error, grade, outcomes, step, steps_by_id, storyboard

WRITE_THEN_READ = storyboard(
    step("write", "create_media_buy", sample_request={"proposal_id": "p"}, stateful=True),
    step("between"),
    step("read", "get_media_buys", sample_request={"id": "$context.media_buy_id"}, stateful=True),
)


def replica(store):
    def create(request):
        store.add(request["idempotency_key"])
        return {"media_buy_id": request["idempotency_key"]}

    def read(request):
        return {"found": True} if request["id"] in store else error("MEDIA_BUY_NOT_FOUND")

    return ScriptedAgent(
        {"create_media_buy": create, "get_media_buys": read, "get_products": {"a": 1}}
    )


def graded(strategy, *stores):
    with ExitStack() as stack:
        replicas = [stack.enter_context(replica(store)) for store in stores]
        return grade(replicas, WRITE_THEN_READ, strategy=strategy), replicas


def coverage(result):
    counts = result.run_summary.replica_coverage
    return counts.dependent_pairs, counts.crossed_pairs


def test_round_robin_alternates_and_says_when_no_pair_crossed():
    result, (first, second) = graded("round-robin", set(), set())
    assert [(each.agent_index, each.agent_url) for each in result.steps()] == [
        (1, first.url),
        (2, second.url),
        (1, first.url),
    ]
    assert (result.status, coverage(result)) == ("passing", (1, 0))


def test_multi_pass_starts_each_pass_on_the_next_replica():
    result, _ = graded("multi-pass", set(), set())
    (board,) = result.storyboards
    assert [(each.pass_index, each.dispatch_offset) for each in board.passes] == [(1, 0), (2, 1)]
    assert [each.agent_index for each in result.steps()] == [1, 2, 1, 2, 1, 2]
    assert (board.passed_count, board.phases) == (6, board.passes[0].phases)
    assert coverage(result) == (2, 0)


def test_dependency_aware_finds_state_that_is_not_shared():
    result, (writer, reader) = graded("dependency-aware", set(), set())
    read = steps_by_id(result)["read"]
    (hint,) = (each for each in read.hints if each["kind"] == "replica_state")
    assert (read.outcome, hint["writer_url"], hint["reader_url"]) == (
        "failed",
        writer.url,
        reader.url,
    )
    shared = set()
    result, _ = graded("dependency-aware", shared, shared)
    assert (result.status, coverage(result)) == ("passing", (1, 1))


@pytest.fixture
def agents():
    signals = {"supported_protocols": ["signals"], "signals": {"catalog": True}}
    with (
        ScriptedAgent({"get_products": {"a": 1}}, token="seller-secret") as seller,
        ScriptedAgent(
            {"get_signals": error("X")}, capabilities=signals, token="data-secret"
        ) as data,
    ):
        yield {
            "seller": NamedAgent(url=seller.url, credential=Credential(secret="seller-secret")),
            "data": NamedAgent(url=data.url, credential=Credential(secret="data-secret")),
        }


def test_each_step_goes_to_its_agent_with_that_agents_credential(agents):
    manifest = {"manifest.json": {"tools": {"get_signals": {"protocol": "signals"}}}}
    gate = {"path": "signals.catalog", "equals": True}
    phases = [
        {
            "id": "gated",
            "requires_capability": gate,
            "steps": [step("named", "get_signals", agent="data")],
        },
        {"id": "rest", "steps": [step("by_protocol", "get_signals"), step("by_default")]},
        {"id": "wrong", "steps": [step("lacks_tool", "get_signals", agent="seller")]},
    ]
    board = storyboard(phases=phases, requires=["multi_agent"], default_agent="seller")
    result = grade([], board, agents=agents, schemas=manifest)
    data, seller = agents["data"].url, agents["seller"].url
    assert [each.agent_url for each in result.steps()][:3] == [data, data, seller]
    assert list(outcomes(result).values()) == ["failed", "failed", "passed", "missing_tool"]
    assert "ADCP_AUTH_TOKEN_DATA" in steps_by_id(result)["named"].curl
    assert "-secret" not in render(result, "json")


def test_a_storyboard_for_several_agents_skips_without_them(agents):
    board = storyboard(step("s", agent="governance"), requires=["multi_agent"])
    assert outcomes(grade([], board, agents=agents)) == {"s": "agents_required"}


def test_a_step_for_an_agent_that_was_not_named_fails(agents):
    (only,) = grade([], storyboard(step("s", agent="governance")), agents=agents).steps()
    assert (only.outcome, only.validations[0].check) == ("failed", "unrouted_step")


def test_an_unknown_default_agent_is_an_error(agents):
    with pytest.raises(UsageError, match="Did you mean 'seller'"):
        grade([], storyboard(step("s")), agents=agents, default_agent="seler")
