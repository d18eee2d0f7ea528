"""A schema failure says which value was sent, and what to write instead."""

import pytest

import adcp_grade
from tests.support.agent import ScriptedAgent
from tests.support.grading import grade, step, storyboard

CHANNELS = [f"channel_{number}" for number in range(20)]
TEXTS = {"type": "array", "items": {"type": "string"}}
SELECTOR = {
    "oneOf": [
        {"required": ["by", "ids"], "properties": {"by": {"const": "id"}, "ids": TEXTS}},
        {"required": ["by"], "properties": {"by": {"const": "tag"}, "domains": TEXTS}},
    ]
}
PRICE = {"required": ["currency"], "properties": {"currency": {"pattern": "^[A-Z]{3}$"}}}
REPLY = {
    "required": ["price"],
    "properties": {
        "price": {"type": "object", **PRICE},
        "channel": {"enum": CHANNELS},
        "selector": SELECTOR,
    },
}


@pytest.mark.parametrize(
    ("change", "says"),
    [
        ({"price": {}}, 'price: add currency: a value such as "USD"'),
        ({"price": None}, 'null is not allowed: write a value such as {"currency":"USD"}'),
        ({"price": {"currency": "dollars"}}, 'price.currency is "dollars"'),
        ({"channel": "tv"}, 'channel is "tv": write one of "channel_0"'),
        ({"channel": "tv"}, '"channel_19"'),
        (
            {"selector": {"by": "tag", "domains": None}},
            "selector.domains is null: null is not allowed: leave the field out",
        ),
    ],
)
def test_the_report_says_what_to_write(change, says):
    check = step("one", "get_products", {"check": "response_schema"}, response_schema_ref="r.json")
    with ScriptedAgent({"get_products": {"price": {"currency": "USD"}} | change}) as agent:
        result = grade(agent, storyboard(check), schemas={"r.json": REPLY})
    report = " ".join(adcp_grade.render(result, "table").split())
    assert says in report
    assert "breaks the schema's" not in report
