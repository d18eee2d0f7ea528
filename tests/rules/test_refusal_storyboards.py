"""Storyboards of requests that must all be refused, on an agent that has every task."""

import pytest

from adcp_grade.api import runs
from adcp_grade.spec.tasks import CAPABILITIES, CONTROLLER, TASKS
from tests.rules.test_storyboards import options
from tests.support.agent import ScriptedAgent, error
from tests.support.grading import outcomes

TOKEN = "a-token-of-some-length"
OFFERED = TASKS.keys() - {CAPABILITIES, CONTROLLER}
MADE_UP = {
    "media_buys": [{"media_buy_id": "no-such-media-buy"}],
    "media_buy_deliveries": [{"media_buy_id": "no-such-media-buy"}],
}
NOT_FOUND = dict.fromkeys(OFFERED, error("REFERENCE_NOT_FOUND"))
NOT_FOUND["si_send_message"] = error("SESSION_NOT_FOUND")


def shown(storyboard, tools, token):
    with ScriptedAgent(tools, token=token) as agent:
        result = runs.run(options(agent.url, TOKEN, storyboards=(storyboard,)))
    return {step.outcome for step in result.steps() if step.storyboard_id == storyboard}


@pytest.mark.parametrize("storyboard", ["extra_unknown_ids", "extra_authentication"])
def test_each_step_passes_a_refusal_and_fails_a_success(storyboard):
    assert shown(storyboard, NOT_FOUND, TOKEN) == {"passed"}
    assert shown(storyboard, dict.fromkeys(OFFERED, MADE_UP), None) == {"failed"}


OFFER = {"product_id": "p", "pricing_options": [{"pricing_option_id": "o", "fixed_price": 1}]}
HOLLOW = {
    "get_products": {"products": [OFFER]},
    "create_media_buy": {"media_buy_id": "b"},
    "update_media_buy": {"media_buy_id": "b"},
    "get_media_buys": {"media_buys": []},
    "get_media_buy_delivery": {"media_buy_deliveries": []},
    "list_creatives": {"creatives": []},
}


@pytest.mark.parametrize(
    ("storyboard", "steps"),
    [
        ("smoke_auth", "wrong_credential"),
        ("smoke_media_buy", "unknown_media_buy reversed_dates missing_idempotency_key read report"),
    ],
)
def test_a_seller_that_agrees_to_everything_and_keeps_nothing_fails(storyboard, steps):
    with ScriptedAgent(HOLLOW) as agent:
        result = runs.run(options(agent.url, TOKEN, storyboards=(storyboard,)))

    assert {outcomes(result)[step] for step in steps.split()} == {"failed"}
