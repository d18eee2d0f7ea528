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


def report_on(reply, schema, check, **fields):
    manifest = {"tools": {"get_products": {"response_schema": "r.json"}}}
    board = storyboard(step("one", "get_products", check, **fields))
    with ScriptedAgent({"get_products": reply}) as agent:
        result = grade(agent, board, schemas={"manifest.json": manifest, "r.json": schema})
    return " ".join(adcp_grade.render(result, "table").split())


@pytest.mark.parametrize(
    ("status", "says"), [("completed", "add price: "), ("failed", "add errors: ")]
)
def test_the_status_decides_whether_a_result_or_an_error_is_lacking(status, says):
    arms = [{"required": ["price", "id"]}, {"required": ["errors"]}, {"required": ["task_id"]}]
    reply, check = {"status": status}, {"check": "response_schema"}
    assert says in report_on(reply, {"oneOf": arms}, check, expect_error=status == "failed")


def test_a_suggested_version_is_the_suites_own():
    versions = {"type": "array", "minItems": 1, "items": {"type": "integer"}}
    schema = {"required": ["major_versions"], "properties": {"major_versions": versions}}
    assert "a value such as [3]" in report_on({"a": 1}, schema, {"check": "response_schema"})


@pytest.mark.parametrize(
    ("path", "says"),
    [
        ("offers[0].prices[0].currency", 'add prices: a value such as [{"currency":"USD"}]'),
        ("offers[0].channel", 'add channel: one of "channel_0"'),
        ("offers[0].unlisted", None),
        ("offers[1].channel", None),
    ],
)
def test_an_optional_field_that_a_step_needs_comes_with_its_form(path, says):
    offer = {"prices": {"type": "array", "items": PRICE}, "channel": {"enum": CHANNELS}}
    schema = {"properties": {"offers": {"items": {"properties": offer}}}}
    report = report_on({"offers": [{}]}, schema, {"check": "field_present", "path": path})
    assert says in report if says else " fix add " not in report
