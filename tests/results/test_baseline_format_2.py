"""What a baseline pins, what it must not hide, and how it reads format 1."""

import ast
import json
import shutil
from collections import Counter
from pathlib import Path

import pytest

from adcp_grade import rules
from adcp_grade.core.defects import MAX_NAMED
from adcp_grade.results.baseline import apply_baseline, read_baseline, write_baseline
from adcp_grade.results.defect_ledger import Failure
from adcp_grade.results.format1_names import rule_defect
from adcp_grade.results.loading import load_result
from adcp_grade.results.records import Defect, NotSelected, SuiteRecord
from adcp_grade.results.verdict import exit_code
from tests.results.test_baseline import judge
from tests.support import grading
from tests.support.agent import Http, ScriptedAgent, error
from tests.support.results import check, invariant, run, run_of, step, storyboard

FORMAT_1 = Path(__file__).parents[1] / "report" / "format-1"
ITEM = {"required": ["id", "name"], "properties": {"id": {}, "name": {"type": "string"}}}
SCHEMAS = {
    "manifest.json": {"tools": {"get_products": {"response_schema": "reply.json"}}},
    "reply.json": {
        "properties": {
            "products": {"minItems": 5, "items": {**ITEM, "additionalProperties": False}}
        }
    },
}


def listing(reply):
    board = grading.storyboard(grading.step("list", "get_products", {"check": "response_schema"}))
    with ScriptedAgent({"get_products": reply}) as agent:
        return grading.grade(agent, board, schemas=SCHEMAS)


@pytest.mark.parametrize("items", [61, 9000], ids=["small", "read in pieces"])
@pytest.mark.parametrize(
    ("last", "field"),
    [({"id": 1, "name": 5}, "name"), ({"name": "", "old": 1, "new": 1}, "new")],
)
def test_a_known_flaw_on_every_item_hides_no_other(path, items, last, field):
    flawed = [{"name": "tea", "old": 1}] * (items - 1)
    before = listing({"products": flawed})
    assert exit_code(judge(path, before, before)) == 0
    assert len(read_baseline(path).reasons) == 2
    after = apply_baseline(listing({"products": [*flawed, last]}), read_baseline(path))
    [missed] = [each for each in next(after.steps()).validations if each.missed]
    assert (exit_code(after), len(missed.strict.issues)) == (1, 20)
    assert missed.strict.issues[2].instance_path.startswith(f"/products/{items - 1}")
    assert (missed.defects[2].task, missed.defects[2].field) == (
        "get_products",
        f"products[*].{field}",
    )


def test_defects_past_the_limit_cannot_be_accepted(path):
    item = {"id": 1, "name": "", **{f"extra_{n}": 1 for n in range(MAX_NAMED + 1)}}
    result = listing({"products": [item] * 5})
    assert exit_code(judge(path, result, result)) == 1


def test_a_known_refusal_hides_no_crash(path):
    refused = listing(error("INVALID_REQUEST"))
    assert exit_code(judge(path, refused, listing(error("INVALID_REQUEST", message="No")))) == 0
    assert exit_code(apply_baseline(listing(Http(500)), read_baseline(path))) == 1


def test_a_known_breach_of_an_invariant_hides_no_second(path):
    def broken(times):
        return run(storyboard(step("a/one"), assertions=[invariant()] * times))

    assert [exit_code(judge(path, broken(1), broken(n))) for n in (1, 2)] == [0, 1]


def excluded(reason):
    return {"not_selected": [NotSelected(storyboard_id="a", reason=reason, detail="No", steps=1)]}


def on_suite(version):
    return {"suite": SuiteRecord(version=version, source="", digest="")}


@pytest.mark.parametrize(
    ("steps", "facts", "lost"),
    [
        ([step("a/one"), step("a/new"), step("c/new")], {}, False),
        ([step("a/one", skip="missing_test_controller")], {}, True),
        ([], excluded("profile_excluded"), True),
        ([], on_suite("3.0.26"), True),
        ([step("a/renamed")], on_suite("3.1.19"), False),
        ([step("a/one", skip="peer_branch_taken")], {}, False),
        ([step("a/one", skip="suite_defect")], {}, False),
        ([], excluded("explicit_scope_excluded"), False),
        ([], {"narrowed_by": ["--file"], **on_suite("3.0.26")}, False),
    ],
)
def test_it_fails_the_run_when_the_agent_has_less_graded(path, steps, facts, lost):
    before = run_of(step("a/one"), step("b/two"))
    after = run_of(*steps, step("b/two"), **facts)
    result = judge(path, before, after)
    assert exit_code(result) == lost
    assert list(result.run_summary.run.baseline.lost_steps) == ["a/p/one"] * lost
    assert exit_code(judge(path, after, after)) == 0


@pytest.mark.parametrize("scope", [{"narrowed_by": ["--file"]}, {"suite_choice": "builtin"}])
def test_a_narrowed_run_neither_reports_nor_drops_the_rest(path, scope):
    after = run_of(step("b/two"), **scope)
    record = judge(path, run_of(step("a/one", check())), after).run_summary.run.baseline
    assert (record.not_graded, record.lost_steps) == ([], {})
    assert write_baseline(path, after) == 1
    assert read_baseline(path).graded == ["a/p/one", "b/p/two"]


def test_one_command_turns_a_claim_not_shown_into_a_gate(command, shop):
    shop.capabilities["supported_protocols"] = ["signals"]
    shop.tools["get_beta"] = shop.tools["get_alpha"]
    assert command(*shop.run, "--write-baseline", "k.yaml").code == 3
    assert list(read_baseline("k.yaml").gaps) == ["signals"]
    assert command(*shop.run, "--baseline", "k.yaml").code == 0
    shop.capabilities["supported_protocols"] = ["signals", "creative"]
    assert command(*shop.run, "--baseline", "k.yaml").code == 3
    shop.capabilities["supported_protocols"] = ["signals"]
    del shop.tools["get_gamma"]
    ended = command(*shop.run, "--baseline", "k.yaml", "--report", "j.xml")
    assert (ended.code, "gamma/main/ask" in ended.out) == (1, True)
    assert "baseline/gamma/main/ask" in Path("j.xml").read_text("utf-8")


def test_the_stored_sample_gives_the_same_marks_before_and_after_migration(path):
    shutil.copy(FORMAT_1 / "baseline.yaml", path)
    result = load_result(FORMAT_1 / "result.json")
    before = apply_baseline(result, read_baseline(path))
    write_baseline(path, result)
    assert apply_baseline(result, read_baseline(path)).storyboards == before.storyboards
    assert before.run_summary.steps_failed_known == before.run_summary.steps_failed > 0
    assert "format_version: 2" in path.read_text() and "check:" not in path.read_text()
    assert "Fixed in the next release" in read_baseline(path).reasons.values()


def broken_rule(case):
    name = Defect(f"context_echoed:{case}", "get_products", "context")
    missed = check("context_echoed", "context", error="Reworded since.", defects=[name])
    return run_of(step("protocol_rules/context_echoed", missed))


def test_a_rule_named_by_its_old_words_matches_that_defect_alone(path):
    path.write_text(
        "format_version: 1\nknown_failures:\n  # Ours.\n"
        "  - id: protocol_rules/envelope/context_echoed\n"
        "    check: context_echoed get_products context The context is missing\n"
        "    reason: soon  # a ticket\n"
    )
    for _ in ("as it was", "migrated"):
        known = read_baseline(path)
        codes = [exit_code(apply_baseline(broken_rule(c), known)) for c in ("missing", "changed")]
        assert codes == [0, 1]
        write_baseline(path, broken_rule("missing"))
    name = Failure("", "context_echoed:missing", "get_products", "context")
    assert read_baseline(path).reasons == {name: "soon"}
    assert "# Ours." in path.read_text() and "# a ticket" in path.read_text()


@pytest.mark.parametrize(
    ("rule", "words", "case", "field"),
    [
        ("budget_kept", "a[*].budget It is not as it was booked", "", "a[*].budget"),
        ("reply_has_payload", "The reply holds no JSON object", "", ""),
        ("reply_fits_schema", "ext.My Key The schema's 'type' is not met", ":type", "ext.My Key"),
        ("error_hides_internals", "The error shows a stack trace", ":stack_trace", ""),
        ("error_hides_internals", "The error shows database text", ":database_text", ""),
        ("feedback_tool_offered", "a requires b, which the agent does not offer", ":b", ""),
    ],
)
def test_old_words_are_read_as_a_name(rule, words, case, field):
    assert rule_defect(rule, f"task {words}") == Defect(rule + case, "task", field)


def test_no_rule_gives_two_of_its_breaches_one_name():
    names = Counter()
    for file in Path(rules.__file__).parent.rglob("*.py"):
        for function in ast.parse(file.read_text("utf-8")).body:
            for call in ast.walk(function):
                called = getattr(getattr(call, "func", None), "id", None)
                if called in ("expect", "Breach") and hasattr(function, "name"):
                    place = call.args[called == "expect"]
                    case = [ast.unparse(word.value) for word in call.keywords if word.arg == "case"]
                    names[file.name, function.name, ast.unparse(place), *case] += 1
    # In counts_agree, `path` names two fields in turn.
    assert [name[1] for name, times in names.items() if times > 1] == ["counts_agree"]


def test_a_json_baseline_holds_the_same(tmp_path):
    write_baseline(tmp_path / "k.json", run_of(step("a/one", check(actual=1)), step("a/two")))
    entry = {"id": "a/p/one", "code": "field_value", "task": "get_products", "field": "status"}
    assert json.loads((tmp_path / "k.json").read_text()) == {
        "format_version": 2,
        "known_failures": [{**entry, "reason": ""}],
        "accepted_gaps": [],
        "suite": "3.1.18",
        "graded_steps": ["a/p/one", "a/p/two"],
    }
