"""Where `status` travels on A2A: in the Task before AdCP 3.2, and in the DataPart from then on."""

import pytest

from tests.support import ScriptedAgent, grade, outcomes, step, storyboard
from tests.wire.servers import PRODUCTS, A2aAgent

IS_COMPLETED = {"check": "field_value", "path": "status", "value": "completed"}
BOARD = storyboard(step("find", "get_products", IS_COMPLETED))
BODY = {key: value for key, value in PRODUCTS.items() if key != "status"}


@pytest.mark.parametrize(
    ("release", "payload", "outcome"),
    [
        ("3.1.0", BODY, "passed"),
        ("3.1.0", BODY | {"status": "done"}, "failed"),
        ("3.0.0", BODY, "failed"),
        ("3.2.0", BODY, "failed"),
    ],
)
def test_the_tasks_state_is_the_status_of_a_3_1_reply(release, payload, outcome):
    with A2aAgent(lambda _: agent.task("completed", payload)) as agent:
        assert outcomes(grade(agent, BOARD, version=release)) == {"find": outcome}


def test_mcp_has_no_other_place_for_it():
    with ScriptedAgent({"get_products": BODY}) as agent:
        assert outcomes(grade(agent, BOARD)) == {"find": "failed"}
