"""The storyboards on accounts, tasks, versions and the controller, over real sockets."""

import pytest

from adcp_grade.api import runs
from adcp_grade.results.records import RULES_STORYBOARD
from tests.agents.accounts import PRODUCT, AccountKeeper
from tests.rules.test_storyboards import options, shared_store  # noqa: F401
from tests.support import ScriptedAgent, error, outcomes

# The storyboard, one fault of the agent, and the steps that it must fail.
BREACHES = [
    ("extra_account_billing", "any-account", "financials_unknown govern_unknown"),
    ("extra_account_billing", "any-usage", "usage_incomplete"),
    ("extra_account_settings", "any-account", "update_unknown"),
    ("extra_account_settings", "update-is-invalid", "update_known"),
    ("extra_account_status", "controller-refuses-nothing", "reopen"),
    ("extra_account_status", "vague-refusal", "order_suspended browse_suspended order_unpaid"),
    (
        "extra_account_status",
        "status-ignored",
        "order_suspended browse_suspended order_unpaid order_closed",
    ),
    ("extra_account_subscribers", "any-event", "media_buy_event"),
    ("extra_account_subscribers", "plain-http", "plain_http"),
    ("extra_account_subscribers", "subscribers-never-cleared", "clear"),
    (
        "extra_controller",
        "controller-refuses-nothing",
        "seed_again seed_orphan complete_unknown_task",
    ),
    ("extra_envelope", "context-read", "misleading_context"),
    ("extra_envelope", "strict-arguments", "unknown_field"),
    ("extra_tasks", "arm-shared", "order_elsewhere"),
    ("extra_tasks", "completion-lost", "poll_completed complete_again"),
    ("extra_tasks", "controller-refuses-nothing", "complete_badly complete_again"),
    ("extra_tasks", "task-forgotten", "poll complete_badly"),
    ("extra_tasks", "tasks-shared", "poll_elsewhere list_elsewhere"),
    ("extra_unlisted_tools", "any-tool-served", "unknown_tool"),
    ("extra_unlisted_tools", "hidden-controller-forbidden", "hidden_controller"),
    ("extra_unlisted_tools", "hidden-controller-served", "hidden_controller"),
    ("extra_wrappers", "release-required", "major_alone"),
    (
        "extra_wrappers",
        "any-version",
        "disagree_capabilities disagree_formats disagree_signals unknown_major",
    ),
]


def graded(storyboard, fault=None, has_controller=None, release="3.1"):
    if has_controller is None:
        has_controller = storyboard != "extra_unlisted_tools"
    with AccountKeeper(fault, has_controller=has_controller) as agent:
        agent.capabilities["adcp"] = {"major_versions": [3], "supported_versions": [release]}
        result = runs.run(options(agent.url, storyboards=(storyboard,)))
    steps = [step for step in result.steps() if step.storyboard_id != RULES_STORYBOARD]
    return {step.step_id: step.skip_reason or step.outcome for step in steps}


def failures(steps):
    return {name for name, outcome in steps.items() if outcome == "failed"}


@pytest.mark.parametrize("storyboard", sorted({row[0] for row in BREACHES}))
def test_a_conforming_agent_passes_each_step_that_a_fault_fails(storyboard):
    steps = graded(storyboard)

    assert failures(steps) == set()
    tested = [name for row in BREACHES if row[0] == storyboard for name in row[2].split()]
    assert {steps[name] for name in tested} == {"passed"}


@pytest.mark.parametrize(("storyboard", "fault", "steps"), BREACHES)
def test_a_fault_fails_its_steps_and_no_others(storyboard, fault, steps):
    assert failures(graded(storyboard, fault)) == set(steps.split())


@pytest.mark.parametrize(
    ("storyboard", "fault", "step"),
    [
        ("extra_account_settings", "any-revision", "stale_revision"),
        ("extra_account_subscribers", "status-events", "status_event"),
    ],
)
def test_a_step_of_3_2(storyboard, fault, step):
    for each, outcome in ((None, "passed"), (fault, "failed")):
        assert graded(storyboard, each, release="3.2")[step] == outcome


def test_usage_of_an_unknown_account_is_only_advised_against():
    with AccountKeeper("any-account") as agent:
        result = runs.run(options(agent.url, storyboards=("extra_account_billing",)))

    step = next(each for each in result.steps() if each.step_id == "usage_unknown")
    assert step.passed
    assert any(check.missed for check in step.validations)


def test_tasks_are_tested_with_no_controller():
    steps = graded("extra_tasks", "tasks-shared", has_controller=False)

    assert failures(steps) == {"poll_elsewhere", "list_elsewhere"}


@pytest.mark.parametrize(("fault", "retry"), [(None, "passed"), ("replay-refreshed", "failed")])
def test_a_seller_that_defers_only_with_a_webhook_is_polled_and_retried(fault, retry):
    with AccountKeeper(fault, has_controller=False) as agent:
        agent.defers_only_with_webhook = True
        agent.capabilities["adcp"] = agent.capabilities["adcp"] | {
            "idempotency": {"supported": True}
        }
        steps = outcomes(runs.run(options(agent.url, storyboards=("extra_tasks",))))

    assert (steps["order_with_webhook"], steps["poll"]) == ("passed", "passed")
    assert steps["order_again"] == retry


def test_a_crash_on_an_order_with_a_webhook_fails():
    def book(request):
        is_hooked = "push_notification_config" in request
        return error("INTERNAL_ERROR") if is_hooked else {"status": "completed"}

    with AccountKeeper(has_controller=False) as agent:
        agent.tools["create_media_buy"] = book
        steps = outcomes(runs.run(options(agent.url, storyboards=("extra_tasks",))))

    assert steps["order_with_webhook"] == "failed"


def test_an_account_that_other_names_lead_to_is_never_closed():
    account = {"account_id": "one", "action": "created", "status": "active"}
    tools = {"sync_accounts": {"accounts": [account] * 2}, "comply_test_controller": {}}
    with ScriptedAgent(tools) as agent:
        runs.run(options(agent.url, storyboards=("extra_account_status",)))

    scenarios = [each["scenario"] for each in agent.requests_to("comply_test_controller")]
    assert "force_account_status" not in scenarios


@pytest.mark.parametrize(("obeys", "outcome"), [(False, "passed"), (True, "failed")])
def test_an_order_with_the_dry_run_header_must_be_kept(obeys, outcome):
    def read(_):
        order = next(call for call in agent.calls if call.tool == "create_media_buy")
        was_rehearsed = obeys and order.headers.get("x-dry-run") == "true"
        return {"media_buys": [] if was_rehearsed else [{"media_buy_id": "b"}]}

    tools = {"get_products": {"products": [PRODUCT]}, "create_media_buy": {"media_buy_id": "b"}}
    with ScriptedAgent(tools | {"get_media_buys": read}, token="the-token") as agent:
        result = runs.run(options(agent.url, "the-token", storyboards=("extra_test_headers",)))

    assert outcomes(result)["buy_is_readable"] == outcome
    assert "x-dry-run" not in agent.calls[-1].headers


class Schemaless(ScriptedAgent):
    def _result(self, method, params, headers):
        if method == "tools/list":
            return {"tools": [{"name": name} for name in self.tools]}
        return super()._result(method, params, headers)


@pytest.mark.parametrize(("kind", "outcome"), [(ScriptedAgent, "passed"), (Schemaless, "failed")])
def test_a_tool_with_no_input_schema_fails_and_is_still_graded(kind, outcome):
    with kind({"list_creative_formats": {"formats": []}}) as agent:
        steps = outcomes(runs.run(options(agent.url, storyboards=("extra_envelope",))))

    assert (steps["tools_are_usable"], steps["formats"]) == (outcome, "passed")
