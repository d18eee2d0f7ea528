"""Of a `oneOf` that fails, the branch that the agent meant is the one reported."""

import pytest

from tests.support import ScriptedAgent, grade, step, steps_by_id, storyboard

REF = "media-buy/get-products-response.json"
BY_ID = {"properties": {"by": {"const": "id"}}, "required": ["ids"]}
BY_TAG = {"properties": {"by": {"const": "tag"}}, "not": {"required": ["all"]}, "required": ["tag"]}


@pytest.mark.parametrize(
    ("selector", "cause"),
    [
        ({"by": "tag", "all": None}, "is not allowed"),
        ({"by": "name", "ids": []}, 'not one of "id", "tag"'),
    ],
)
def test_the_discriminator_decides(selector, cause):
    schemas = {REF: {"properties": {"selector": {"oneOf": [BY_ID, BY_TAG]}}}}
    only = step("only", "get_products", {"check": "response_schema"}, response_schema_ref=REF)
    with ScriptedAgent({"get_products": {"selector": selector}}) as agent:
        result = grade(agent, storyboard(only), schemas=schemas)

    issues = steps_by_id(result)["only"].validations[0].actual
    assert cause in str(issues) and "ids" not in str(issues)
