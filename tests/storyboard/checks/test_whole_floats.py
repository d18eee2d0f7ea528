"""`3.0` is the integer 3, since servers built on protobuf write every number so."""

import json

from tests.support import ScriptedAgent, grade, outcomes, step, storyboard


def test_a_major_version_may_be_a_float():
    board = storyboard(step("s"), introduced_in="3.1")
    capabilities = {"adcp": {"major_versions": [3.0]}}
    with ScriptedAgent({"get_products": {"products": []}}, capabilities=capabilities) as agent:
        assert outcomes(grade(agent, board)) == {"s": "passed"}


def test_checks_schemas_and_captures_take_a_whole_float_for_an_integer():
    reply = {"revision": 2.0, "used": [{"width": 300.0}], "known": [{"width": 300}]}
    checks = [
        {"check": "response_schema"},
        {"check": "field_value", "path": "revision", "value": 2},
        {
            "check": "refs_resolve",
            "source": {"from": "current_step", "path": "used[*]"},
            "target": {"from": "current_step", "path": "known[*]"},
            "match_keys": ["width"],
        },
    ]
    kept = [{"name": "revision", "path": "revision"}]
    board = storyboard(
        step("read", "get_products", *checks, response_schema_ref="r.json", context_outputs=kept),
        step("use", sample_request={"ext": ["$context.revision", "r$context.revision"]}),
    )
    schemas = {"r.json": {"properties": {"revision": {"type": "integer", "enum": [1, 2]}}}}
    with ScriptedAgent({"get_products": reply}) as agent:
        result = grade(agent, board, schemas=schemas)
    assert outcomes(result) == {"read": "passed", "use": "passed"}
    assert json.dumps(agent.requests_to("get_products")[-1]["ext"]) == '[2, "r2"]'
