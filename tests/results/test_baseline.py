import json
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from adcp_grade import demo
from adcp_grade.core.errors import UsageError
from adcp_grade.results.baseline import apply_baseline, read_baseline, write_baseline
from adcp_grade.results.records import NotSelected
from adcp_grade.results.verdict import exit_code
from tests.support.results import check, invariant, run, run_of, schema_miss, step, storyboard

ENTRY = "known_failures:\n  - id: a/p/one\n    check: field_value status\n"


def judge(path, before, after):
    write_baseline(path, before)
    return apply_baseline(after, read_baseline(path))


def test_on_the_demo_an_added_fault_is_red_and_so_is_a_fixed_one(command):
    def grade(faults, option):
        with demo.in_background(demo.serve(faults)) as agent:
            smoke = ["--allow-http", "--suite", "builtin", "--tracks", "smoke"]
            return command("run", agent.url, "--auth", agent.token, *smoke, option, "known.yaml")

    one, two = "product-without-name", "anonymous-caller-accepted"
    assert grade([one], "--write-baseline").code == 1
    same = grade([one], "--baseline")
    assert (same.code, "[KNOWN]" in same.out) == (0, True)
    added = grade([one, two], "--baseline")
    assert (added.code, "failed beyond the baseline" in added.out) == (1, True)
    fixed = grade([], "--baseline")
    assert (fixed.code, "now pass" in fixed.out) == (1, True)


KNOWN = step("a/one", check(), schema_miss("name", at="/products/0"))


@pytest.mark.parametrize(
    ("checks", "code", "stale"),
    [
        ([check(), schema_miss("name", at="/products/4")], 0, 0),
        ([check(), check(path="total"), schema_miss("name", at="/products/0")], 1, 0),
        ([check(), check(), schema_miss("name", at="/products/0")], 1, 0),
        ([check(), schema_miss("name", "price", at="/products/0")], 1, 0),
        ([check(passed=True), schema_miss("name", at="/products/0")], 1, 1),
    ],
    ids=["another item", "new check", "second of a kind", "new schema issue", "one fixed"],
)
def test_a_listed_step_is_judged_check_by_check(path, checks, code, stale):
    result = judge(path, run_of(KNOWN), run_of(step("a/one", *checks)))
    assert (exit_code(result), len(result.run_summary.run.baseline.now_passing)) == (code, stale)


@pytest.mark.parametrize(
    "now",
    [
        step("a/one", skip="missing_tool"),
        step("a/renamed"),
        step("a/one", check(passed=True, not_applicable=True)),
    ],
    ids=["skipped", "gone", "check not graded"],
)
def test_an_entry_that_is_no_longer_graded_is_reported_and_kept(path, now):
    after = run_of(now, step("b/two"))
    record = judge(path, run_of(step("a/one", check())), after).run_summary.run.baseline
    assert (record.now_passing, record.not_graded) == (
        [],
        ["a/p/one: field_value get_products status"],
    )
    assert write_baseline(path, after) == 1


@pytest.mark.parametrize(
    "scope",
    [
        {"shard": (2, 2)},
        {
            "not_selected": [
                NotSelected(storyboard_id="a", reason="explicit_scope_excluded", detail="", steps=1)
            ]
        },
    ],
)
def test_a_narrower_run_says_nothing_of_the_rest(path, scope):
    after = run_of(step("b/two"), **scope)
    record = judge(path, run_of(KNOWN), after).run_summary.run.baseline
    assert record.now_passing == record.not_graded == []
    assert write_baseline(path, after) == 2


def test_invariants_and_steps_with_no_check_can_be_known(path):
    def graded(holds):
        steps = step("a/one"), step("a/two", passed=False, error="It broke")
        return run(storyboard(*steps, assertions=[invariant(holds)]))

    assert exit_code(judge(path, graded(False), graded(False))) == 0
    record = apply_baseline(graded(True), read_baseline(path)).run_summary.run.baseline
    assert record.now_passing == ["a/invariants/status.monotonic: invariant"]


@pytest.mark.parametrize("stopped", ["cut_short", "interrupted", "unreachable"])
def test_an_incomplete_run_never_writes_a_baseline(path, stopped):
    partial = run_of(step("a/one", check(passed=True)), stopped=stopped)
    assert write_baseline(path, partial) is None
    assert not path.exists()
    path.write_text(ENTRY)
    write_baseline(path, partial)
    assert path.read_text() == ENTRY


def test_rewriting_keeps_reasons_and_comments(path):
    path.write_text(
        "# Ours.\nknown_failures:\n"
        "  - id: a/p/fixed\n    check: field_value status\n"
        "  # Waiting for the ad server.\n"
        "  - id: a/p/one\n    check: field_value status\n    reason: café  # see ticket\n",
        encoding="utf-8",
    )
    steps = step("a/fixed", check(passed=True)), step("a/one", check()), step("a/new", check())
    assert write_baseline(path, run_of(*steps)) == 2
    text = path.read_text("utf-8")
    assert all(kept in text for kept in ("# Ours.", "café  # see ticket", "# Waiting for the"))
    assert [failure.step for failure in read_baseline(path).reasons] == ["a/p/one", "a/p/new"]


@pytest.mark.parametrize("start", ["", "# Nothing yet.\n", "known_failures: []\n"])
def test_an_empty_baseline_can_be_filled_and_emptied(path, start):
    path.write_text(start)
    assert write_baseline(path, run_of(step("a/one", check()))) == 1
    assert start.partition("known")[0] in path.read_text()
    assert "\n  - id: a/p/one\n" in path.read_text()
    assert write_baseline(path, run_of(step("a/one", check(passed=True)))) == 0
    assert read_baseline(path).reasons == {}


@pytest.mark.parametrize(
    "text",
    [
        "known_failures: [{id: a/p/fixed, check: step}, {id: a/p/one, check: x, reason: why}]",
        "known_failures:\n- {id: a/p/fixed, check: step}\n- {id: a/p/one, check: x, reason: why}",
        "known_failures:\n-\n  id: a/p/fixed\n  check: step\n-\n  id: a/p/one\n  check: x\n"
        "  reason: >\n    why\n\nformat_version: 1\n",
    ],
)
def test_any_style_of_yaml_keeps_its_reasons(path, text):
    path.write_text(text)
    write_baseline(path, run_of(step("a/fixed"), step("a/new", check())))
    reasons = {str(failure): why for failure, why in read_baseline(path).reasons.items()}
    assert reasons == {"a/p/one: x": "why", "a/p/new: field_value get_products status": ""}


def test_a_no_break_space_from_a_web_page_is_a_space(path):
    path.write_text(ENTRY.replace("value status", "value\xa0status"), encoding="utf-8")
    assert exit_code(apply_baseline(run_of(step("a/one", check())), read_baseline(path))) == 0


def test_a_json_baseline_stays_json(tmp_path):
    for _ in range(2):
        write_baseline(tmp_path / "known.json", run_of(step("a/one", check())))
    [entry] = json.loads((tmp_path / "known.json").read_text())["known_failures"]
    assert entry["id"] == "a/p/one"


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-8"])
def test_a_baseline_as_windows_saves_it(path, encoding):
    path.write_text(f"\n{ENTRY}    reason: 2027-03-01\n\n", encoding, newline="\r\n")
    assert write_baseline(path, run_of(step("a/one", check()))) == 1
    assert list(read_baseline(path).reasons.values()) == ["2027-03-01"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (ENTRY + "    reson: x\n", ":4: Unknown key 'reson'. Did you mean 'reason'?"),
        (ENTRY + "  - id: a/p/two\n", ":4: This entry needs text for its `code`."),
        (ENTRY.replace("a/p/", ""), ":2: An id reads storyboard/phase/step."),
        (ENTRY + "format_version: 3\n", ":4: This release reads baselines of formats 1 and 2"),
        (ENTRY + "graded_steps: [one]\n", ":4: An id reads storyboard/phase/step."),
        (ENTRY + "accepted_gaps: [signals]\n", ":4: An entry must have a `claim`."),
        (ENTRY + "suite: 3.1\n", ":4: `suite` must be a whole version"),
        ("known_failures: a\n", ":1: `known_failures` must be a list."),
        ("services: {}\n", ":1: This is not a baseline"),
        (ENTRY + "  - [\n", ":"),
    ],
)
def test_a_bad_baseline_is_refused_at_its_line(path, text, message):
    path.write_text(text)
    with pytest.raises(UsageError) as raised:
        read_baseline(path)
    assert str(raised.value).startswith(f"{path}{message}")


def test_a_quoted_format_version_is_told_from_an_unknown_one(path):
    path.write_text(ENTRY + 'format_version: "2"\n')
    with pytest.raises(UsageError, match="Write it with no quotes"):
        read_baseline(path)


@pytest.mark.parametrize("option", ["--baseline", "--write-baseline"])
def test_another_kind_of_file_is_refused_before_the_run(command, shop, option):
    Path("compose.yaml").write_text("services: {}\n")
    assert command(*shop.run, option, "compose.yaml").code == 2
    assert (shop.calls, Path("compose.yaml").read_text()) == ([], "services: {}\n")


def test_a_missing_baseline_is_an_error_unless_it_is_being_written(command, shop):
    assert command(*shop.run, "--baseline", "k.yaml").code == 2
    assert command(*shop.run, "--baseline", "k.yaml", "--write-baseline", "./k.yaml").code == 1
    assert command(*shop.run, "--baseline", "k.yaml").code == 0


@settings(derandomize=True, max_examples=25, deadline=None, database=None)
@given(st.text(" :#'\"\n\t\x1b\x85\xa0-é[a", max_size=8))
def test_whatever_key_an_agent_uses_its_failure_can_be_known(tmp_path_factory, key):
    result = run_of(step("a/one", schema_miss(key, at=f"/{key}")))
    assert exit_code(judge(tmp_path_factory.mktemp("b") / "k.yaml", result, result)) == 0
