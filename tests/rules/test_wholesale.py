"""One definition gives each wholesale feed its rule, under the name that baselines have for it."""

import pytest

from adcp_grade.core.finding import Defect
from tests.rules.cases import Turn
from tests.rules.judging import judge, missed


@pytest.mark.parametrize(
    ("task", "mode", "test_id"),
    [
        ("get_products", "buying_mode", "protocol_rules/products/wholesale_is_synchronous"),
        ("get_signals", "discovery_mode", "protocol_rules/signals/signal_feed_is_synchronous"),
    ],
)
def test_a_feed_that_is_handed_off_breaks_its_own_rule_alone(task, mode, test_id):
    steps = judge(Turn(task, {mode: "wholesale"}, {"status": "submitted", "task_id": "t"}))
    [step] = (each for name, each in steps.items() if "synchronous" in name and missed(each))
    assert step.test_id == test_id
    assert missed(step)[0].defects == [Defect(f"{step.step_id}:same", task, "status")]
