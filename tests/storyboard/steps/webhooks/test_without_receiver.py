"""With no receiver that the agent can use, only the steps that need one are lost."""

import pytest

from tests.storyboard.steps.webhooks.sender import run, trigger, wait
from tests.support import ScriptedAgent, error, outcomes, step, storyboard

URL = "{{runner.webhook_url:subscribe}}"
STEPS = [
    trigger(stateful=True),
    wait(stateful=True),
    step("listed", sample_request={"filters": {"has_webhook": True}}, stateful=True),
    step("read", stateful=True),
    step("subscribe", sample_request={"webhook_url": URL}, stateful=True),
    step("after", stateful=True),
]


def careful(request):
    if "push_notification_config" in request:
        return error("INVALID_REQUEST", field="push_notification_config.url")
    return {"media_buy_id": "b"}


@pytest.mark.parametrize(
    ("receiver", "reason"), [(False, "receiver_required"), (True, "receiver_unusable")]
)
def test_an_optional_webhook_is_left_out(receiver, reason):
    with ScriptedAgent({"create_media_buy": careful, "get_products": {"products": []}}) as agent:
        result = run(agent, *STEPS, receiver=receiver)
    assert outcomes(result) == {
        "buy": "passed",
        "wait": reason,
        "listed": reason,
        "read": "passed",
        "subscribe": reason,
        "after": "prerequisite_failed",
    }
    assert "no_webhook" in next(iter(result.steps())).rules_applied


def test_a_refusal_that_may_be_about_the_webhook_is_not_asked_for_without_it():
    with ScriptedAgent({"create_media_buy": careful}) as agent:
        result = run(agent, trigger(expect_error=True), receiver=False)
    assert outcomes(result) == {"buy": "receiver_required"}


def test_a_step_that_only_triggers_a_webhook_does_not_pass_without_one():
    any_task = trigger(task="$test_kit.operations.emitter", task_default="create_media_buy")
    with ScriptedAgent({"create_media_buy": careful}) as agent:
        result = run(agent, any_task, wait(), receiver=False)
    assert set(outcomes(result).values()) == {"receiver_required"}


def test_a_storyboard_that_requires_the_receiver_sends_nothing():
    board = storyboard(*STEPS, requires=["webhook_receiver"])
    with ScriptedAgent({"create_media_buy": careful}) as agent:
        result = run(agent, boards=[board], receiver=False)
    assert set(outcomes(result).values()) == {"receiver_required"}
    assert agent.requests_to("create_media_buy") == []
