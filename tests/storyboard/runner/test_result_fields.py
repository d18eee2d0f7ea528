"""A walk through the result of a storyboard: each field is filled, in the JSON that users read."""

import json
from unittest.mock import ANY

import pytest

from adcp_grade import render
from adcp_grade.api.runs import run_step
from adcp_grade.core.options import Network, RunOptions, SuiteOptions
from tests.support import ScriptedAgent, error, grade, step, storyboard, write_suite
from tests.support.playing import OK, check

SCHEMA_ID = "/schemas/3.1.0/products-response.json"
SCHEMAS = {
    "manifest.json": {"tools": {"get_products": {"response_schema": "products-response.json"}}},
    "products-response.json": {
        "$schema": "http://json-schema.org/draft-07/schema#",
        "$id": SCHEMA_ID,
        "required": ["products"],
        "properties": {"at": {"format": "date-time"}},
    },
}
GOOD = {**OK, "products": [{"name": "Banner", "format": {"agent_url": "https://other.invalid"}}]}
REPLIES = {
    "good": GOOD,
    "loose": GOOD | {"at": "soon"},
    "bad": OK,
    "working": GOOD | {"status": "working"},
}
TOOLS = {"get_products": lambda request: REPLIES[request["brief"]], "get_signals": error("BUSY")}
FOREIGN_FORMATS = check(
    "refs_resolve",
    source={"from": "current_step", "path": "products[*].format"},
    target={"from": "context", "path": "name"},
    match_keys=["agent_url"],
    scope={"key": "agent_url", "equals": "$agent_url"},
)


def ask(brief, *checks, **fields):
    fields |= {"sample_request": {"brief": brief, **fields.get("sample_request", {})}}
    return step(brief, "get_products", check("response_schema"), *checks, **fields)


STEPS = [
    ask("good", FOREIGN_FORMATS, context_outputs=[{"key": "name", "path": "products[0].name"}]),
    ask(
        "loose",
        title="Loose",
        narrative="Why.",
        expected="What.",
        sample_request={"name": "$context.name"},
    ),
    ask("bad", check("field_value", "status", value="x", description="It is x"), doc_ref="/a/b"),
    ask("working"),
    step("refused", "get_signals", expect_error=True),
    step("lacking", "log_event"),
]
BOARD = storyboard(
    phases=[{"id": "main", "title": "Main", "steps": STEPS}], title="Tour", track="core"
)


def graded(replicas=1, **options):
    with ScriptedAgent(TOOLS) as one, ScriptedAgent(TOOLS) as two:
        agents = [one, two][:replicas]
        result = grade(agents, BOARD, schemas=SCHEMAS, schema_mode="lenient", **options)
    (board,) = json.loads(render(result, "json"))["storyboards"]
    return board, {each["step_id"]: each for each in board["phases"][0]["steps"]}, agents


def assert_holds(record, **expected):
    assert {name: record.get(name, "absent") for name in expected} == expected
    assert not expected.keys() - record.keys()


def test_the_storyboard_and_its_phases():
    board, _, (agent,) = graded()
    assert_holds(
        board,
        storyboard_id="board",
        storyboard_title="Tour",
        track="core",
        agent_url=agent.url,
        overall_passed=False,
        passed_count=4,
        failed_count=1,
        skipped_count=1,
        tested_at=ANY,
        total_duration_ms=ANY,
        schemas_used=[
            {"schema_id": SCHEMA_ID, "schema_url": f"https://adcontextprotocol.org{SCHEMA_ID}"}
        ],
        strict_validation_summary={
            "observable": True,
            "checked": 4,
            "passed": 2,
            "failed": 2,
            "strict_only_failures": 1,
            "lenient_also_failed": 1,
        },
    )
    assert board["context"]["name"] == "Banner"
    assert board.keys().isdisjoint(("agent_urls", "multi_instance_strategy", "passes"))
    assert_holds(
        board["phases"][0], phase_id="main", phase_title="Main", passed=False, duration_ms=ANY
    )
    assert_holds(
        board["assertions"][0],
        assertion_id="context.no_secret_echo",
        passed=True,
        scope="storyboard",
        description=ANY,
    )


def test_steps():
    _, steps, (agent,) = graded()
    assert_holds(
        steps["loose"],
        storyboard_id="board",
        phase_id="main",
        title="Loose",
        task="get_products",
        passed=True,
        skipped=False,
        duration_ms=ANY,
        extraction={"path": "structured_content"},
    )
    assert steps["good"]["context"]["name"] == "Banner"
    assert steps["good"]["context_provenance"]["name"] == {
        "source_step_id": "good",
        "source_kind": "context_outputs",
        "response_path": "products[0].name",
        "source_task": "get_products",
    }
    assert_holds(steps["refused"], passed=True, expect_error=True, extraction={"path": "error"})
    assert_holds(
        steps["lacking"],
        passed=False,
        skipped=True,
        skip_reason="missing_tool",
        skip={"reason": "missing_tool", "detail": "The agent does not advertise log_event."},
        extraction={"path": "none"},
    )
    bad = steps["bad"]
    assert_holds(bad, passed=False, response=OK, error=bad["validations"][0]["error"], hints=ANY)
    assert bad["spec_url"].endswith("/a/b")
    sent = agent.requests_to("get_products")[2]
    assert_holds(
        bad["request"], transport="mcp", operation="get_products", payload=sent, url=agent.url
    )
    assert_holds(bad["response_record"], transport="mcp", status=200, duration_ms=ANY)
    assert bad["response_record"]["payload"]["structuredContent"] == OK
    assert bad["response_record"]["headers"]["content-type"] == "application/json"


def test_validations():
    _, steps, _ = graded()
    schema, field = steps["bad"]["validations"]
    assert_holds(
        field,
        check="field_value",
        passed=False,
        description="It is x",
        path="status",
        json_pointer="/status",
        expected="x",
        actual="completed",
        error=ANY,
        request=steps["bad"]["request"],
        response=steps["bad"]["response_record"],
    )
    assert_holds(schema, schema_id=SCHEMA_ID, schema_url=ANY, json_pointer="/products")
    assert_holds(
        schema["actual"][0], instance_path="", keyword="required", schema_path=ANY, message=ANY
    )
    (loose,) = steps["loose"]["validations"]
    assert_holds(loose, passed=True, warning=ANY)
    assert_holds(loose["strict"], valid=False, variant="sync", issues=ANY)
    (interim,) = steps["working"]["validations"]
    assert_holds(
        interim["strict"],
        variant="sync",
        variant_fallback_applied=True,
        requested_variant="working",
    )
    assert steps["good"]["validations"][1]["observations"]


@pytest.mark.parametrize(("strategy", "offsets"), [("round-robin", []), ("multi-pass", [0, 1])])
def test_replicas(strategy, offsets):
    board, steps, agents = graded(2, strategy=strategy)
    urls = [agent.url for agent in agents]
    assert_holds(board, agent_url=urls[0], agent_urls=urls, multi_instance_strategy=strategy)
    assert board["passed_count"] == 4 * (len(offsets) or 1)
    assert_holds(steps["good"], agent_url=urls[0], agent_index=1)
    assert_holds(steps["loose"], agent_url=urls[1], agent_index=2)
    for offset, each in zip(offsets, board.get("passes", []), strict=True):
        counts = {"passed_count": 4, "failed_count": 1, "skipped_count": 1, "duration_ms": ANY}
        assert_holds(
            each, pass_index=offset + 1, dispatch_offset=offset, overall_passed=False, **counts
        )
        assert each["phases"][0]["steps"][0]["agent_index"] == offset + 1


def test_one_step_previews_the_next_and_takes_its_state_and_request(tmp_path):
    suite = SuiteOptions(choice="official", directory=write_suite(tmp_path, BOARD, schemas=SCHEMAS))
    with ScriptedAgent(TOOLS) as agent:
        options = RunOptions(urls=(agent.url,), network=Network(allow_http=True), suite=suite)
        first, state = run_step(options, "board", "good")
        own = {"brief": "good", "own": "$context.name"}
        second, _ = run_step(options, "board", "loose", state=state, request=own)
    preview = first.next
    assert (preview.step_id, preview.phase_id, preview.task) == ("loose", "main", "get_products")
    assert (preview.title, preview.narrative, preview.expected) == ("Loose", "Why.", "What.")
    assert preview.sample_request == {"brief": "loose", "name": "Banner"}
    assert (first.response, second.request.payload["own"]) == (GOOD, "Banner")
    assert second.context_provenance["name"].source_step_id == "good"
