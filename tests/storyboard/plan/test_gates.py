"""What is selected, what is skipped, and that neither is ever a pass."""

import json

import pytest

from adcp_grade import UsageError
from adcp_grade.results import verdict
from tests.support import ScriptedAgent, grade, outcomes, step, steps_by_id, storyboard

OK = {"products": []}
CONTROLLER = "comply_test_controller"


def graded(*boards, capabilities=None, tools=None, **options):
    with ScriptedAgent({"get_products": OK, **(tools or {})}, capabilities=capabilities) as agent:
        return grade(agent, *boards, **options), agent


def ran(result):
    return [each.storyboard_id for each in result.storyboards]


def bundle(path, **fields):
    return {path: storyboard(step("s"), **{"id": path.split("/")[1], **fields})}


BUNDLES = {
    **bundle("protocols/media-buy/index.yaml", track="media_buy"),
    **bundle("protocols/signals/index.yaml", track="signals"),
    **bundle("specialisms/sales-social/index.yaml", track="media_buy"),
    **bundle("specialisms/sales-guaranteed/index.yaml", track="media_buy"),
}


def test_protocols_and_specialisms_choose_the_storyboards():
    declared = {"specialisms": ["sales-social"]}
    result, _ = graded(storyboard(step("s")), capabilities=declared, files=BUNDLES)
    assert ran(result) == ["board", "media-buy", "sales-social"]
    summary = result.run_summary
    assert (summary.steps_skipped, summary.not_selected_by_reason) == (0, {"profile_excluded": 2})


def test_the_operator_narrows_by_track_or_name_before_anything_is_sent():
    result, agent = graded(storyboard(step("s")), files=BUNDLES, tracks=("media_buy",))
    assert ran(result) == ["media-buy"]
    assert len(agent.requests_to("get_products")) == 1
    result, _ = graded(storyboard(step("s")), files=BUNDLES, storyboards=("signals",))
    assert ran(result) == ["signals"]


@pytest.mark.parametrize("option", ["storyboards", "tracks"])
def test_a_name_that_matches_nothing_is_an_error(option):
    with pytest.raises(UsageError, match="Did you mean 'signals'"):
        graded(storyboard(step("s")), files=BUNDLES, **{option: ("signal",)})


@pytest.mark.parametrize(("introduced", "runs"), [("3.1", True), ("3.2", False), ("4.0", False)])
def test_introduced_in(introduced, runs):
    result, _ = graded(storyboard(step("s"), introduced_in=introduced))
    assert result.run_summary.not_selected_by_reason == ({} if runs else {"version_excluded": 1})
    assert verdict.exit_code(result) == (0 if runs else 3)


def test_required_scenarios_run_before_their_parent():
    parent = storyboard(step("s"), requires_scenarios=["signals"])
    broken = storyboard(step("lost"), id="broken", requires_scenarios=["nowhere"])
    result, _ = graded(parent, broken, files=BUNDLES, storyboards=("board", "broken"))
    assert ran(result) == ["signals", "board", "broken"]
    assert outcomes(result)["lost"] == "unresolved_scenario_reference"


@pytest.mark.parametrize("by_name", [(), ("board",)])
def test_required_tools_means_any_of(by_name):
    steps = [step("a"), step("b", "get_signals")]
    some = storyboard(*steps, required_tools=["get_products", "get_signals"])
    assert outcomes(graded(some, storyboards=by_name)[0]) == {"a": "passed", "b": "missing_tool"}
    none = storyboard(*steps, required_tools=["list_accounts", "get_signals"])
    result, agent = graded(none, storyboards=by_name)
    assert set(outcomes(result).values()) == {"missing_tool"}
    assert not agent.requests_to("get_products")
    assert (result.status, verdict.exit_code(result)) == ("nothing_graded", 3)


DECLARED = {"media_buy": {"mode": "auto", "on": False, "kinds": ["a"], "nothing": None}}


@pytest.mark.parametrize(
    ("gate", "holds"),
    [
        ({"path": "media_buy.mode", "equals": "auto"}, True),
        ({"path": "media_buy.mode", "equals": "manual"}, False),
        ({"path": "media_buy.on", "equals": False}, True),
        ({"path": "media_buy.on", "equals": 0}, False),
        ({"path": "media_buy.absent", "equals": False}, False),
        ({"path": "media_buy.defaulted", "equals": "x"}, True),
        ({"path": "media_buy.kinds", "contains": "a"}, True),
        ({"path": "media_buy.kinds", "contains": "b"}, False),
        ({"path": "media_buy.kinds", "not_contains": "b"}, True),
        ({"path": "media_buy.absent", "not_contains": "b"}, False),
        ({"path": "media_buy.on", "present": True}, True),
        ({"path": "media_buy.nothing", "present": True}, False),
        ({"path": "media_buy.absent", "present": False}, True),
    ],
)
def test_requires_capability_on_a_storyboard_and_on_a_phase(gate, holds):
    media_buy = {"properties": {"defaulted": {"default": "x"}}}
    schemas = {
        "protocol/get-adcp-capabilities-response.json": {"properties": {"media_buy": media_buy}}
    }
    whole = storyboard(step("whole"), id="whole", requires_capability=gate)
    phases = [
        {"id": "gated", "requires_capability": gate, "steps": [step("gated", stateful=True)]},
        {"id": "later", "steps": [step("later", stateful=True)]},
    ]
    result, agent = graded(whole, storyboard(phases=phases), capabilities=DECLARED, schemas=schemas)
    expected = "passed" if holds else "capability_unsupported"
    assert outcomes(result) == {"whole": expected, "gated": expected, "later": "passed"}
    assert len(agent.requests_to("get_products")) == (3 if holds else 1)
    if not holds:
        skip = steps_by_id(result)["whole"].skip
        assert skip.reason == "not_applicable"
        assert gate["path"] in skip.detail


def test_requires_all_capabilities():
    gates = [{"path": "media_buy.mode", "equals": "auto"}, {"path": "media_buy.on", "equals": True}]
    board = storyboard(step("s"), requires_all_capabilities=gates)
    assert outcomes(graded(board, capabilities=DECLARED)[0]) == {"s": "capability_unsupported"}


@pytest.mark.parametrize(
    ("fields", "reason", "unlocking"),
    [
        ({"requires": ["controller"]}, "controller_required", {"tools": {CONTROLLER: OK}}),
        ({"requires": ["seeded_state"]}, "requirement_unmet", {"skip_controller_seeding": True}),
        (
            {"required_any_of_tools": [{"tools": ["list_accounts", "sync_accounts"]}]},
            "requirement_unmet",
            {"tools": {"list_accounts": OK}},
        ),
    ],
)
def test_an_unmet_requirement_skips_the_storyboard(fields, reason, unlocking):
    board = storyboard(step("s"), **fields)
    only = steps_by_id(graded(board)[0])["s"]
    assert (only.skip_reason, only.skip.reason, only.passed) == (reason, "requirement_unmet", False)
    assert outcomes(graded(board, **unlocking)[0]) == {"s": "passed"}


def test_an_unknown_requirement_is_unmet():
    board = storyboard(step("s"), requires=["invented_next_year"])
    assert outcomes(graded(board)[0]) == {"s": "requirement_unmet"}


def test_a_step_can_need_a_tool_or_a_contract():
    board = storyboard(
        step("tool", requires_tool="sync_plans"),
        step("controller", requires_tool=CONTROLLER),
        step("contract", requires_contract="special_runner"),
    )
    assert list(outcomes(graded(board)[0]).values()) == [
        "missing_tool",
        "missing_test_controller",
        "missing_test_kit_contract",
    ]
    tools = {"sync_plans": OK, CONTROLLER: OK}
    result, _ = graded(board, tools=tools, contracts=("special_runner",))
    assert set(outcomes(result).values()) == {"passed"}


def test_leaving_capabilities_out_of_the_tool_list_is_no_way_out():
    with ScriptedAgent({"get_products": OK}) as agent:
        del agent.tools["get_adcp_capabilities"]
        result = grade(agent, storyboard(step("s", "get_adcp_capabilities")))
    assert outcomes(result) == {"s": "failed"}


def test_skip_if_reads_the_kit_and_what_earlier_phases_captured(tmp_path):
    kit = tmp_path / "kit.yaml"
    kit.write_text(json.dumps({"features": {"audio": True}}))
    capture = step("first", context_outputs=[{"key": "mode", "path": "mode"}])
    conditions = {
        "no_audio": "!test_kit.features.audio",
        "no_video": "!test_kit.features.video",
        "other_mode": "context.mode != 'auto' || !context.mode",
        "this_mode": "context.mode == 'auto' && test_kit.features.audio",
    }
    phases = [{"id": "first", "steps": [capture]}] + [
        {"id": name, "skip_if": text, "steps": [step(name)]} for name, text in conditions.items()
    ]
    tools = {"get_products": {"mode": "auto"}}
    result, _ = graded(storyboard(phases=phases), tools=tools, test_kit=kit)
    assert [name for name, each in outcomes(result).items() if each == "skip_if"] == [
        "no_video",
        "this_mode",
    ]


def test_an_empty_storyboard_is_reported_as_skipped():
    result, _ = graded({"id": "board", "phases": []})
    assert outcomes(result) == {"no_phases": "no_phases"}


def test_shards_hold_each_storyboard_once():
    boards = [storyboard(step("s"), id=f"b{n}") for n in range(5)]
    shards = [ran(graded(*boards, shard=(index, 3))[0]) for index in (1, 2, 3)]
    assert sorted(name for shard in shards for name in shard) == [each["id"] for each in boards]
    assert all(shards)


def test_a_race_across_processes_is_not_graded_from_one():
    board = storyboard(step("s", parallel_dispatch={"count": 2, "mode": "distributed"}))
    assert outcomes(graded(board)[0]) == {"s": "not_applicable"}
