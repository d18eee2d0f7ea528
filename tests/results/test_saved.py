"""Saved JSON: its schema, the output contract, `report`, shards and `diff`."""

import json
from pathlib import Path

import jsonschema_rs
import msgspec
import pytest
from msgspec.structs import replace

from adcp_grade import demo, not_graded
from adcp_grade.core.document import read_document
from adcp_grade.report import render
from adcp_grade.results.baseline import read_baseline
from adcp_grade.results.loading import load_result
from adcp_grade.results.records import FORMAT_VERSION, RunResult, SuiteRecord
from tests.support.results import RUNS, check, invariant, run_of, schema_miss, step

FIXTURES = Path(__file__).parents[1] / "report" / "format-1"
SCHEMA = Path(__file__).parents[2] / "docs/schemas/result.schema.json"
FAULTS = ["product-without-name", "challenge-missing", "context-extended"]


def save(name, result):
    Path(name).write_text(render(result, "json"), encoding="utf-8")
    return name


def result_schema():
    schema = {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": f"A result of adcp-grade, format {FORMAT_VERSION}",
        **msgspec.json.schema(RunResult),
    }
    return json.dumps(schema, indent=1) + "\n"


def test_the_published_schema_is_current():
    advice = "python -m tests.results.test_saved > docs/schemas/result.schema.json"
    assert SCHEMA.read_text("utf-8") == result_schema(), advice


@pytest.mark.parametrize("kind", RUNS)
def test_every_result_fits_the_schema_and_opens_whole(kind, tmp_path):
    path = save(tmp_path / "result.json", RUNS[kind]())
    text = path.read_text("utf-8")
    jsonschema_rs.validate(json.loads(SCHEMA.read_bytes()), json.loads(text))
    assert render(load_result(path), "json") == text


def test_what_was_not_graded_is_a_pass_only_in_the_file(tmp_path):
    result = run_of(step("a/one", check(passed=True), not_graded("Nothing to compare.")))
    result.storyboards[0].assertions = [replace(invariant(), grader_fault=True)]
    path = save(tmp_path / "result.json", result)
    (saved,) = json.loads(path.read_bytes())["storyboards"]
    assert saved["phases"][0]["steps"][0]["validations"][1]["passed"] is True
    assert saved["assertions"][0]["passed"] is True
    for board in (*result.storyboards, *load_result(path).storyboards):
        for each in (next(board.steps()).validations[1], *board.assertions):
            assert (each.passed, each.missed, each.outcome) == (False, False, "not_graded")


def _holds(new, old):
    if isinstance(old, dict):
        return all(key in new and _holds(new[key], value) for key, value in old.items())
    if isinstance(old, list):
        return len(new) == len(old) and all(map(_holds, new, old))
    return new == old


def test_files_of_format_1_still_open(command):
    """Users keep files like these. Never regenerate them."""
    result, known = FIXTURES / "result.json", FIXTURES / "baseline.yaml"
    saved, ended = json.loads(result.read_bytes()), command("report", result, "--json")
    again = json.loads(ended.out)
    assert (ended.code, again["status"]) == (1, "failing")
    assert _holds(again["storyboards"], saved["storyboards"])
    assert _holds(again["run_summary"]["run"], saved["run_summary"]["run"])
    assert "Fixed in the next release" in read_baseline(known).reasons.values()
    assert command("report", result, "--baseline", known).code == 0


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda text: text[:300], "r.json:"),
        (lambda text: text.replace('"status":', '"status"', 1), "r.json:3: Broken JSON"),
        (lambda text: text.replace(": 1,", ": 2,", 1), "reads results of format 1, not 2"),
        (lambda _: '{"overall_status": "passing"}', "not a result of adcp-grade"),
        (lambda text: text.replace('"context": {}', '"context": {"a":' + "[" * 10**5), "nested"),
        (lambda _: "", "Broken JSON"),
    ],
)
def test_a_bad_result_is_refused(command, change, message):
    Path("r.json").write_text(change(render(RUNS["failing"](), "json")))
    ended = command("report", "r.json")
    assert (ended.code, ended.out, message in ended.err) == (2, "", True)


def test_a_result_as_windows_saves_it(command):
    text = render(RUNS["everything"](), "json")
    Path("r.json").write_text(text, "utf-8-sig", newline="\r\n")
    assert command("report", "r.json", "--json").out == text
    Path("r.json").write_text(text, "utf-16")
    assert "Save it as UTF-8" in command("report", "r.json").err


@pytest.mark.parametrize("field", ["json_pointer", "schema_id", "actual"])
def test_a_check_with_a_damaged_field_is_refused(command, field):
    saved = json.loads(render(run_of(step("a/one", schema_miss("name"))), "json"))
    saved["storyboards"][0]["phases"][0]["steps"][0]["validations"][0][field] = [1]
    Path("r.json").write_text(json.dumps(saved))
    ended = command("report", "r.json")
    assert (ended.code, "r.json: This is not a result" in ended.err) == (2, True)


def test_an_edited_status_is_not_believed(command):
    Path("r.json").write_text(render(RUNS["failing"](), "json").replace('"failing"', '"passing"'))
    assert command("report", "r.json").code == 1


def test_report_will_not_overwrite_what_it_reads(command):
    shard = save("s.json", RUNS["shard"]())
    assert command("report", shard, "--report", "./s.json").code == 2
    assert load_result(Path(shard)).run_summary.run.shard == (1, 3)


def grade_demo(command, name, *options):
    with demo.in_background(demo.serve(FAULTS)) as agent:
        run = ["run", agent.url, "--auth", agent.token, "--allow-http", "--suite", "builtin"]
        command(*run, "--report", name, *options)
    return name


@pytest.mark.slow
def test_three_merged_shards_give_the_verdicts_of_one_run(command):
    whole = grade_demo(command, "whole.json", "--write-baseline", "known.yaml")
    shards = [grade_demo(command, f"{n}.json", "--shard", f"{n}/3") for n in (3, 1, 2)]
    assert command("report", *shards, "--report", "merged.json").code == 1
    one, merged = (load_result(Path(name)) for name in (whole, "merged.json"))
    verdicts = [[(step.test_id, step.outcome) for step in each.steps()] for each in (one, merged)]
    assert verdicts[0] == verdicts[1]
    assert {"passed", "failed"} <= {outcome for _, outcome in verdicts[0]}
    assert one.run_summary.tracks == merged.run_summary.tracks
    assert command("diff", whole, "merged.json").code == 0
    assert command("report", *shards, "--baseline", "known.yaml").code == 0


def shard(index, total=3, **info):
    return save(
        f"{index}-{total}.json", run_of(step(f"s{index}/one"), shard=(index, total), **info)
    )


def test_a_missing_or_unfinished_shard_makes_the_result_incomplete(command):
    assert command("report", shard(1), shard(2), shard(3)).code == 0
    for files, why in (
        ([shard(1), shard(3)], "No result for shard 2 of 3"),
        ([shard(1)], "No result for shard 2, 3 of 3"),
        ([shard(1), shard(3), shard(2, stopped="cut_short")], "2-3.json did not finish"),
    ):
        ended = command("report", *files, "--write-baseline", "known.yaml")
        assert (ended.code, f"INCOMPLETE: {why}" in ended.out) == (3, True)
    assert not Path("known.yaml").exists()


def test_results_that_do_not_belong_together_are_refused(command):
    other = SuiteRecord(version="3.1.18", source="", digest="sha256:00")
    for second, why in (
        (shard(1), "both hold shard 1"),
        (shard(2, 4), "not shards of one set"),
        (shard(2, suite=other), "different suites"),
        (save("more", run_of(step("x/a"), step("y/a"), shard=(2, 3))), "different selections"),
        (shard(3, schema_mode="lenient"), "schema modes differ"),
    ):
        ended = command("report", shard(1), second)
        assert (ended.code, why in ended.err) == (2, True)


GOOD, BAD = step("a/one", check(passed=True)), step("a/one", check(error="wrong"))
SKIPPED = step("a/one", skip="missing_tool")


@pytest.mark.parametrize(
    ("before", "after", "code", "group"),
    [
        (GOOD, BAD, 1, "broke"),
        (BAD, GOOD, 0, "fixed"),
        (BAD, BAD, 0, "still_failing"),
        (BAD, SKIPPED, 1, "no_longer_graded"),
        (GOOD, SKIPPED, 1, "no_longer_graded"),
        (SKIPPED, GOOD, 0, "newly_graded"),
    ],
)
def test_diff(command, before, after, code, group):
    files = [save(n, run_of(each, step("b/two"))) for n, each in (("a", before), ("b", after))]
    ended = command("diff", *files, "--json")
    changes = {k: v[0]["id"] for k, v in json.loads(ended.out).items() if v and k != "exit_code"}
    assert (ended.code, changes) == (code, {group: "a/p/one"})
    assert f"1 {group.replace('_', ' ')}" in command("diff", *files).out


def test_diff_of_an_unfinished_run_is_no_verdict(command):
    before = save("a", run_of(GOOD, step("b/two")))
    ended = command("diff", before, save("b", run_of(GOOD, stopped="cut_short")))
    assert (ended.code, "NO VERDICT" in ended.out) == (3, True)
    assert command("diff", before, save("b", run_of(BAD, stopped="cut_short"))).code == 1


def test_diff_says_what_it_did_not_compare(command):
    before = save("a", run_of(GOOD, step("b/two")))
    ended = command("diff", before, save("b", run_of(GOOD, shard=(1, 2))))
    assert (ended.code, "Not compared: 1 step" in ended.out) == (0, True)


def test_diff_shows_agent_text_safely(command):
    ended = command("diff", save("a", run_of(GOOD)), save("b", RUNS["hostile"]()))
    assert "forged" in ended.out
    assert not any(part in ended.out for part in ("\x1b", "::error", "##["))


@pytest.mark.official
@pytest.mark.parametrize("version", ["3.0.25", "3.1.18", "3.2.0-beta.5"])
def test_json_follows_the_suites_output_contract(command, official_suite, version):
    root = official_suite(version)
    contract = read_document(root / "compliance/universal/runner-output-contract.yaml").data
    with demo.in_background(demo.serve(FAULTS)) as agent:
        run = ["run", agent.url, "--auth", agent.token, "--allow-http", "--compliance-dir", root]
        result = json.loads(command(*run, "--json").out)

    def fits(part, name, fields="required_fields"):
        assert set(contract[name][fields]) - part.keys() == set(), (name, part)

    summary = result["run_summary"]
    fits(summary, "run_summary")
    for each in summary["not_selected"] if "selection_result" in contract else ():
        fits(each, "selection_result")
        assert each["reason"] in contract["selection_result"]["reasons"]
    steps = [s for board in result["storyboards"] for p in board["phases"] for s in p["steps"]]
    assert summary["steps_failed"] and summary["total_steps"] == len(steps)
    for each in steps:
        fits(each, "step_result")
        fits(each["extraction"], "extraction")
        if each["skipped"]:
            fits(each["skip"], "skip_result")
        else:
            assert each["passed"] or not all(v["passed"] for v in each["validations"])
        for validation in each["validations"]:
            fits(validation, "validation_result")
            if not validation["passed"] and each["extraction"]["path"] != "none":
                fits(validation, "validation_result", "required_on_failure")
                fits(validation["request"], "request")
                fits(validation["response"], "response")


if __name__ == "__main__":
    print(result_schema(), end="")
