"""An id that a storyboard gets for its own is replaced wherever a request refers to it."""

import pytest

from tests.support import ScriptedAgent, grade, step, storyboard


@pytest.mark.parametrize("field", ["audience_include", "audience_exclude"])
def test_a_buy_targets_the_audience_that_was_synced(field):
    sync = {"audiences": [{"audience_id": "loyal"}]}
    package = {"product_id": "p", "targeting_overlay": {field: ["loyal"]}}
    board = storyboard(
        step("sync", "sync_audiences", sample_request=sync),
        step("buy", "create_media_buy", sample_request={"packages": [package]}),
    )
    tools = {"sync_audiences": {"audiences": []}, "create_media_buy": {"media_buy_id": "m"}}
    with ScriptedAgent(tools) as agent:
        grade(agent, board)
    synced = agent.requests_to("sync_audiences")[0]["audiences"][0]["audience_id"]
    bought = agent.requests_to("create_media_buy")[0]["packages"][0]
    assert synced != "loyal"
    assert bought["targeting_overlay"][field] == [synced]
