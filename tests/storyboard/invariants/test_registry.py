"""A user's own invariants and check kinds."""

import json
import sys
import textwrap

import pytest

from adcp_grade import (
    Assertion,
    Finding,
    UsageError,
    clear_assertion_registry,
    exit_code,
    get_assertion,
    list_assertions,
    register_assertion,
    register_check,
    render,
    resolve_assertions,
)
from adcp_grade.storyboard.invariants import register_default_assertions
from adcp_grade.suite.model import InvariantChoice
from tests.support import ScriptedAgent, cli, grade, outcomes, step, storyboard
from tests.support.playing import OK, check, misses, play

DEFAULTS = [
    "status.monotonic",
    "idempotency.conflict_no_payload_leak",
    "context.no_secret_echo",
    "governance.denial_blocks_mutation",
    "impairment.coherence",
]
TOOLS = {"get_products": OK}


def register(name="own.rule", **hooks):
    hooks = hooks or {"on_end": lambda _: None}
    return register_assertion(Assertion(id=name, description="Our rule holds", **hooks))


def run_own(*steps, **options):
    return play(TOOLS, *(steps or [step("a")]), board={"invariants": ["own.rule"]}, **options)[1]


def own_results(result):
    return [each for each in result.storyboards[0].assertions if each.assertion_id == "own.rule"]


def test_register_get_list_and_clear():
    own = register()
    assert (get_assertion("own.rule"), get_assertion("other")) == (own, None)
    assert list_assertions() == [*DEFAULTS, "own.rule"]
    with pytest.raises(UsageError, match="already registered"):
        register()
    with pytest.raises(UsageError, match="no hook"):
        register_assertion(Assertion(id="empty", description=""))
    clear_assertion_registry()
    assert list_assertions() == resolve_assertions() == []
    register_default_assertions()
    assert list_assertions() == DEFAULTS


@pytest.mark.parametrize(
    ("choice", "expected"),
    [
        (None, DEFAULTS),
        (["own.rule", "status.monotonic"], [*DEFAULTS, "own.rule"]),
        (InvariantChoice(disable=DEFAULTS[1:], enable=["own.rule"]), [DEFAULTS[0], "own.rule"]),
    ],
)
def test_resolve(choice, expected):
    register()
    assert [each.id for each in resolve_assertions(choice)] == expected


@pytest.mark.parametrize(
    ("of_board", "of_step", "message"),
    [
        (["status.monotonik"], [], "Did you mean 'status.monotonic'"),
        ({"enable": ["nothing"]}, [], "nothing"),
        ({"disable": ["own.rule"]}, [], "not a default invariant"),
        ({"disable": DEFAULTS[:1], "enable": DEFAULTS[:1]}, [], "both enabled and disabled"),
        ([], ["status.monotonik"], "not a known invariant"),
        ({"disable": DEFAULTS[:1]}, DEFAULTS[:1], "already off"),
    ],
)
def test_a_wrong_id_in_any_storyboard_stops_the_run_before_a_step_is_sent(
    of_board, of_step, message
):
    register()
    wrong = storyboard(step("a", invariants={"disable": of_step}), id="wrong", invariants=of_board)
    with ScriptedAgent(TOOLS) as agent, pytest.raises(UsageError, match=message):
        grade(agent, storyboard(step("a")), wrong)
    assert agent.requests_to("get_products") == []


def test_hooks_run_in_order_with_state_that_is_fresh_for_each_storyboard():
    log = []

    def on_start(context):
        log.append(("start", context.storyboard.id, dict(context.state)))
        context.state["seen"] = []

    def on_step(context, seen):
        assert (seen.response, seen.result.passed) == (OK, True)
        context.state["seen"].append((seen.step.id, seen.request["brief"]))

    register(on_start=on_start, on_step=on_step, on_end=lambda c: log.append(c.state["seen"]))
    steps = [step(name, sample_request={"brief": name.upper()}) for name in "ab"]
    steps += [step("unseen", invariants={"disable": ["own.rule"]}), step("skipped", "get_signals")]
    boards = [storyboard(*steps, id=name, invariants=["own.rule"]) for name in ("one", "two")]
    with ScriptedAgent(TOOLS) as agent:
        result = grade(agent, *boards, storyboard(step("c"), id="without"), jobs=1)
    seen = [("a", "A"), ("b", "B")]
    assert log == [("start", "one", {}), seen, ("start", "two", {}), seen]
    assert result.status == "passing"


def test_a_step_scoped_failure_shows_in_the_step_and_in_the_storyboard():
    hint = {"kind": "own", "message": "Try less."}
    register(on_step=lambda _, seen: Finding(passed=seen.step.id != "a", error="No.", hint=hint))
    result = run_own(step("a", stateful=True), step("b", stateful=True), step("c"))
    assert outcomes(result) == {"a": "failed", "b": "prerequisite_failed", "c": "passed"}
    first = next(result.steps())
    assert [(miss.check, miss.error) for miss in misses(first)] == [("assertion", "No.")]
    assert first.hints == [hint]
    found = [(each.scope, each.step_id, each.passed) for each in own_results(result)]
    assert found == [("step", "a", False), ("step", "c", True)]
    assert not result.storyboards[0].overall_passed


@pytest.mark.parametrize("form", ["table", "json", "junit"])
def test_a_failure_at_the_end_fails_the_run_though_every_step_passed(form):
    register(on_end=lambda _: [Finding(passed=False, error="The ledger does not add up.")])
    result = run_own()
    summary = result.run_summary
    assert (summary.steps_passed, summary.steps_failed, summary.invariants_failed) == (1, 0, 1)
    assert (result.storyboards[0].status, summary.tracks[0].status) == ("failed", "failed")
    assert (result.status, exit_code(result)) == ("failing", 1)
    assert [(each.scope, each.step_id) for each in own_results(result)] == [("storyboard", None)]
    assert "The ledger does not add up." in str(render(result, form))


def test_each_pass_adds_its_own_findings():
    register(on_end=lambda _: Finding(passed=True))
    with ScriptedAgent(TOOLS) as one, ScriptedAgent(TOOLS) as two:
        board = storyboard(step("a"), invariants=["own.rule"])
        result = grade([one, two], board, strategy="multi-pass")
    assert (len(own_results(result)), result.status) == (2, "passing")


async def asynchronous(*_):
    return Finding(passed=True)


def fails_halfway(*_):
    yield Finding(passed=True)
    raise KeyError("budget")


FAULTY_CODE = [
    (lambda *_: 1 / 0, "ZeroDivisionError"),
    (lambda *_: sys.exit(0), "SystemExit"),
    (lambda *_: False, "must return"),
]


@pytest.mark.parametrize("hook", ["on_start", "on_step", "on_end"])
@pytest.mark.parametrize(
    ("code", "message"),
    [*FAULTY_CODE, (asynchronous, "not an async one"), (fails_halfway, "KeyError")],
)
def test_a_hook_that_raises_gives_no_verdict_and_says_so(hook, code, message):
    register(**{hook: code})
    result = run_own()
    (found,) = own_results(result)
    assert (exit_code(result), found.grader_fault) == (3, True)
    assert message in result.run_summary.run.stop_detail
    assert f"The {hook} hook of 'own.rule' raised" in found.error
    assert message in found.error


@pytest.mark.parametrize(("code", "message"), FAULTY_CODE)
def test_a_check_that_raises_gives_no_verdict_and_the_run_goes_on(code, message):
    register_check("own_check")(code)
    broken = step("a", "get_products", check("status_code"), check("own_check"))
    _, result = play(TOOLS, broken, step("b"))
    assert outcomes(result) == {"a": "checks_not_graded", "b": "passed"}
    assert (exit_code(result), result.has_verdict) == (3, False)
    assert message in result.run_summary.run.stop_detail


def test_any_other_error_of_ours_keeps_what_was_graded(monkeypatch):
    monkeypatch.delenv("ADCP_GRADE_DEBUG", raising=False)
    monkeypatch.setattr("adcp_grade.storyboard.runner.step.hints_for", lambda *_: 1 / 0)
    _, result = play(TOOLS, step("a"), step("b", "get_products", check("error_code")))
    assert (exit_code(result), outcomes(result)) == (3, {"a": "passed"})
    assert "ZeroDivisionError" in result.run_summary.run.stop_detail


PLUGIN = """
    from adcp_grade import Assertion, Finding, failed, register_assertion, register_check

    register_assertion(
        Assertion(id="own.rule", description="Ours", on_end=lambda _: Finding(passed=False))
    )
    register_check("own_check")(lambda check, _: failed(check.params["why"]))
"""


@pytest.mark.parametrize("route", ["option", "entry point"])
def test_the_command_line_loads_a_plugin(tmp_path, route):
    (tmp_path / "own_rules.py").write_text(textwrap.dedent(PLUGIN))
    own = step("a", "get_products", check("own_check", params={"why": "Ours."}))
    (tmp_path / "board.yaml").write_text(json.dumps(storyboard(own, invariants=["own.rule"])))
    arguments = ["--file", tmp_path / "board.yaml", "--suite", "builtin", "--allow-http", "--json"]
    env = {}
    if route == "option":
        arguments += ["--invariants", tmp_path / "own_rules.py"]
    else:
        installed = tmp_path / "own_rules-1.0.dist-info"
        installed.mkdir()
        (installed / "METADATA").write_text("Name: own-rules\nVersion: 1.0\n")
        (installed / "entry_points.txt").write_text("[adcp_grade.plugins]\nown = own_rules\n")
        env = {"PYTHONPATH": str(tmp_path)}
    with ScriptedAgent(TOOLS) as agent:
        done = cli("run", agent.url, *arguments, env=env)
    assert done.returncode == 1, done.stderr
    (board,) = json.loads(done.stdout)["storyboards"]
    assert board["phases"][0]["steps"][0]["error"] == "Ours."
    assert [a["assertion_id"] for a in board["assertions"] if not a["passed"]] == ["own.rule"]


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("\nimport not_installed", r"rules\.py:2: ModuleNotFoundError"),
        ("\n\ndef (", r"rules\.py:3: SyntaxError"),
        (textwrap.dedent(PLUGIN).replace("own.rule", DEFAULTS[0]), "already registered"),
        (None, r"rules\.py"),
    ],
)
def test_a_broken_plugin_is_a_usage_error_with_its_line(tmp_path, source, message):
    if source:
        (tmp_path / "rules.py").write_text(source)
    with ScriptedAgent(TOOLS) as agent, pytest.raises(UsageError, match=message):
        grade(agent, storyboard(step("a")), plugins=(tmp_path / "rules.py",))
    assert agent.calls == []
