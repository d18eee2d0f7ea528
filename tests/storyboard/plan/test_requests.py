"""What goes out on the wire, and what is captured from the replies."""

import json
import uuid

import pytest

from adcp_grade.client.defaults import DEFAULTS
from tests.support import ScriptedAgent, error, grade, outcomes, step, steps_by_id, storyboard

CONTROLLER = "comply_test_controller"
BUY = {"media_buy_id": "mb_1", "packages": []}
AUCTION = {"pricing_option_id": "open", "floor_price": 4, "min_spend_per_package": 2000}
CATALOGUE = {"products": [{"product_id": "real", "pricing_options": [AUCTION]}]}


def sent(task, sample, capabilities=None, **fields):
    """The request that a step makes, and the rules that it names."""
    tools = {task: BUY, "get_products": CATALOGUE}
    with ScriptedAgent(tools, capabilities=capabilities) as agent:
        result = grade(agent, storyboard(step("only", task, sample_request=sample, **fields)))
    return agent.requests_to(task)[-1], steps_by_id(result)["only"].rules_applied


def test_authored_fields_go_out_whatever_the_tool_advertises():
    sample = {
        "total_budget": {"amount": 1},
        "push_notification_config": {"url": "https://buyer.example/hook"},
        "filters": {"unheard_of": [1]},
        "start_time": "2020-01-01T00:00:00Z",
        "proposal_id": "p",
    }
    request, _ = sent("create_media_buy", sample)
    assert request | sample == request
    assert "packages" not in request
    assert "context" not in request


def test_an_invalid_request_really_goes_out_unrepaired():
    sample = {"packages": [{"product_id": "p", "budget": -1}]}
    request, rules = sent(
        "create_media_buy", sample, expect_error=True, negative_path="schema_invalid"
    )
    assert request["packages"] == sample["packages"]
    assert rules == ["version", "idempotency_key"]


@pytest.mark.parametrize("blamed", ["start_time", "packages[0].bid_price"])
def test_an_order_that_must_be_refused_lacks_a_bid_only_if_that_is_its_fault(blamed):
    package = {"product_id": "test-product", "pricing_option_id": "test-pricing", "budget": 5000}
    check = {"check": "field_value", "path": "errors[0].field", "value": blamed}
    request, _ = sent(
        "create_media_buy", {"packages": [package]}, expect_error=True, validations=[check]
    )
    assert ("bid_price" in request["packages"][0]) == (blamed == "start_time")


def test_each_write_gets_a_fresh_key_unless_the_step_omits_it():
    steps = [step(name, "sync_creatives") for name in "ab"]
    steps.append(step("c", "sync_creatives", omit_idempotency_key=True, expect_error=True))
    with ScriptedAgent({"sync_creatives": {"creatives": []}}) as agent:
        result = grade(agent, storyboard(*steps))
    first, second, third = agent.requests_to("sync_creatives")
    assert uuid.UUID(first["idempotency_key"]) != uuid.UUID(second["idempotency_key"])
    assert "idempotency_key" not in third
    assert outcomes(result)["c"] == "failed"  # the agent accepted it


def test_an_authored_version_is_the_whole_claim():
    assert sent("get_signals", {})[0]["adcp_version"] == "3.1"
    assert "adcp_version" not in sent("get_signals", {"adcp_major_version": 99})[0]


def test_a_discovery_query_is_added_only_where_there_is_none():
    assert sent("get_products", {})[0]["buying_mode"] == "brief"
    assert "brief" not in sent("get_products", {"buying_mode": "wholesale"})[0]
    assert "signal_spec" not in sent("get_signals", {"discovery_mode": "wholesale"})[0]


def test_a_buy_with_no_body_buys_what_the_agent_offers():
    request, rules = sent("create_media_buy", None)
    assert request["packages"] == [
        {"product_id": "real", "pricing_option_id": "open", "budget": 3000, "bid_price": 6}
    ]
    assert request["start_time"] < request["end_time"]
    unneeded = {"discovery_query", "minimum_spend", "signed_webhooks", "supported_billing"}
    unneeded.add("statement_digest")
    assert set(DEFAULTS) - set(rules) == unneeded


@pytest.mark.parametrize("verifies", [True, False])
def test_legacy_webhook_credentials_are_not_sent_unsigned_to_a_verifier(verifies):
    config = {"url": "https://buyer.example/hook", "authentication": {"schemes": ["HMAC-SHA256"]}}
    declared = {"request_signing": {"supported": verifies}}
    request, _ = sent("create_media_buy", {"push_notification_config": config}, declared)
    assert ("authentication" in request["push_notification_config"]) != verifies


def test_placeholders_are_filled_and_keep_their_types(tmp_path):
    kit = tmp_path / "kit.yaml"
    kit.write_text(json.dumps({"limits": {"most": 7}}))
    outputs = [{"name": "first", "path": "items[0]"}, {"key": "minted", "generate": "uuid_v4"}]
    sample = {
        "whole": "$context.first",
        "inside": "id-$context.first.n",
        "seeded": "$context.seeded",
        "kit": "$test_kit.limits.most",
        "minted": "$context.minted",
        "alias": "$generate:uuid_v4#one",
        "fresh": "$generate:uuid_v4",
    }
    inputs = [{"key": "first", "inject_at": "deep.list[1].item"}]
    phases = [
        {
            "id": "one",
            "steps": [step("a", context_outputs=outputs), step("b", sample_request=sample)],
        },
        {"id": "two", "steps": [step("c", sample_request=sample, context_inputs=inputs)]},
    ]
    board = storyboard(phases=phases, context={"seeded": "authored"})
    with ScriptedAgent({"get_products": {"items": [{"n": 1}]}}) as agent:
        result = grade(agent, board, test_kit=kit, context={"seeded": "operator"})
    _, b, c = agent.requests_to("get_products")
    assert (b["whole"], b["inside"], b["seeded"], b["kit"]) == ({"n": 1}, "id-1", "operator", 7)
    assert (b["alias"], b["minted"]) == (c["alias"], c["minted"])
    assert b["fresh"] != c["fresh"]
    assert c["deep"] == {"list": [None, {"item": {"n": 1}}]}
    assert steps_by_id(result)["c"].context_provenance["first"].source_step_id == "a"


@pytest.mark.parametrize("signal", [{}, {"id": None}, {"id": ""}])
def test_a_capture_that_finds_nothing_fails_its_own_step(signal):
    board = storyboard(
        step("find", "get_signals", context_outputs=[{"key": "id", "path": "signals[0].id"}]),
        step("use", "activate_signal", sample_request={"id": "$context.id"}, expect_error=True),
    )
    with ScriptedAgent({"get_signals": {"signals": [signal]}, "activate_signal": BUY}) as agent:
        find, use = grade(agent, board).steps()
    (check,) = find.validations
    assert (check.check, check.expected) == ("capture_path_not_resolvable", "signals[0].id")
    assert (find.outcome, use.skip_reason) == ("failed", "prerequisite_failed")
    assert "main/find failed" in use.skip.detail
    assert not agent.requests_to("activate_signal")


def test_a_convention_fills_the_context_but_never_replaces_a_capture():
    use = step("use", "get_media_buys", sample_request={"ids": ["$context.media_buy_id"]})
    kept = step("kept", "sync_creatives", context_outputs=[{"key": "media_buy_id", "path": "id"}])
    buy = step("buy", "create_media_buy")
    tools = {"create_media_buy": BUY, "get_media_buys": {"a": 1}, "sync_creatives": {"id": "own"}}
    with ScriptedAgent(tools) as agent:
        grade(agent, storyboard(buy, use), storyboard(kept, buy, use, id="second"))
    assert [each["ids"] for each in agent.requests_to("get_media_buys")] == [["mb_1"], ["own"]]


def test_a_refusal_declared_in_the_payload_is_the_expected_error():
    check = {"check": "field_value", "path": "error", "value": "FORBIDDEN"}
    replies = [{"success": False, "error": "FORBIDDEN"}, {"success": True, "warnings": ["x"]}]
    steps = [step(name, CONTROLLER, check, expect_error=True) for name in "ab"]
    with ScriptedAgent({CONTROLLER: replies}) as agent:
        assert outcomes(grade(agent, storyboard(*steps))) == {"a": "passed", "b": "failed"}


@pytest.mark.parametrize("listed", [["seed_product"], ["force_it"]])
def test_an_unknown_scenario_is_a_gap_even_if_it_is_listed(listed):
    def controller(request):
        if request["scenario"] == "list_scenarios":
            return {"success": True, "scenarios": listed}
        return {"success": False, "error": "UNKNOWN_SCENARIO"}

    force = step("force", CONTROLLER, sample_request={"scenario": "force_it"}, stateful=True)
    with ScriptedAgent({CONTROLLER: controller, "get_products": CATALOGUE}) as agent:
        result = grade(agent, storyboard(force, step("read", stateful=True)))
    assert list(outcomes(result).values()) == ["force_scenario_unsupported", "prerequisite_failed"]


SUBMITTED = {"status": "submitted", "task_id": "t1"}


@pytest.mark.parametrize(
    ("polls", "failure"),
    [
        ([{"status": "working"}, {"status": "completed", "result": BUY}], None),
        ([{"status": "completed", "result": {}}], "capture_path_not_resolvable"),
        ([{"unheard_of": 1}], "capture_task_failed"),
        ([{"status": "canceled"}], "capture_task_failed"),
        ([error("REFERENCE_NOT_FOUND")], "capture_task_failed"),
        ([{"status": "working"}], "capture_poll_timeout"),
    ],
)
def test_a_submitted_task_is_waited_for(polls, failure):
    outputs = [{"key": "id", "path": "task_completion.media_buy_id"}]
    seconds = 0.2 if failure == "capture_poll_timeout" else 30
    buy = step("buy", "create_media_buy", context_outputs=outputs, timeout_seconds=seconds)
    with ScriptedAgent({"create_media_buy": SUBMITTED, "get_task_status": polls}) as agent:
        (result,) = grade(agent, storyboard(buy)).steps()
    assert [each.check for each in result.validations if each.missed] == [failure] * bool(failure)
    assert result.context.get("id") == (None if failure else "mb_1")


@pytest.mark.parametrize(
    ("text", "outcome"),
    [("{{prior_step.a.items[0]}}", "passed"), ("{{prior_step..a}}", "prerequisite_failed")],
)
def test_a_request_can_quote_an_earlier_reply(text, outcome):
    with ScriptedAgent({"get_products": {"items": [7]}}) as agent:
        result = grade(agent, storyboard(step("a"), step("b", sample_request={"n": text})))
    assert outcomes(result)["b"] == outcome
    assert agent.requests_to("get_products")[-1].get("n") == (7 if outcome == "passed" else None)


@pytest.mark.parametrize(
    ("supported", "checks", "sent"),
    [
        (["agent"], [], "agent"),
        (["agent", "operator"], [], "operator"),
        (["agent"], [{"check": "error_code", "value": "BILLING_NOT_SUPPORTED"}], "operator"),
    ],
)
def test_an_account_is_billed_in_a_way_that_the_agent_supports(supported, checks, sent):
    sample = {"accounts": [{"brand": {"domain": "brand.example"}, "billing": "operator"}]}
    declared = {"account": {"supported_billing": supported}}
    with ScriptedAgent({"sync_accounts": {"accounts": []}}, capabilities=declared) as agent:
        grade(agent, storyboard(step("sync", "sync_accounts", *checks, sample_request=sample)))
    assert agent.requests_to("sync_accounts")[-1]["accounts"][0]["billing"] == sent


def test_a_very_large_context_is_shown_only_as_each_step_adds_to_it():
    steps = [step(f"s{n}", context_outputs=[{"key": f"k{n}", "path": "a"}]) for n in range(101)]
    steps.append(step("use", sample_request={"n": "$context.k0"}))
    with ScriptedAgent({"get_products": {"a": 7}}) as agent:
        results = steps_by_id(grade(agent, storyboard(*steps)))
    assert (len(results["s99"].context), results["s100"].context) == (100, {"k100": 7})
    assert agent.requests_to("get_products")[-1]["n"] == 7
