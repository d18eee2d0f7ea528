"""What each format says, for every kind of run."""

import json
import re
import subprocess
from io import StringIO
from xml.etree import ElementTree

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from rich.console import Console

from adcp_grade.core.text import command, inert_json, plain
from adcp_grade.report import FORMATS, render
from adcp_grade.report.overview import overview
from adcp_grade.report.table import print_report
from adcp_grade.report.terminal import Page
from adcp_grade.results import verdict
from tests.support.results import RUNS, check, everything, hostile, run_of, schema_miss, step

NAMES = [name for name, _ in FORMATS.items()]

# Jenkins's junit-10.xsd, as far as we use it: required attributes, optional ones, children.
_MESSAGE = (set(), {"type", "message"}, set())
JENKINS = {
    "testsuites": (set(), {"name", "time", "tests", "failures", "errors"}, {"testsuite"}),
    "testsuite": (
        {"name", "tests", "failures", "errors"},
        {"time", "skipped"},
        {"properties", "testcase", "system-out"},
    ),
    "properties": (set(), set(), {"property"}),
    "property": ({"name", "value"}, set(), set()),
    "testcase": ({"name"}, {"time", "classname"}, {"skipped", "error", "failure", "system-out"}),
    "system-out": (set(), set(), set()),
    **dict.fromkeys(("skipped", "error", "failure"), _MESSAGE),
}


@pytest.mark.parametrize("kind", RUNS)
def test_junit_fits_the_jenkins_schema_and_its_totals_agree(kind):
    result = RUNS[kind]()
    root = ElementTree.fromstring(render(result, "junit").encode())
    assert root.tag == "testsuites"
    for element in root.iter():
        required, optional, children = JENKINS[element.tag]
        assert required <= element.attrib.keys() <= required | optional
        assert {child.tag for child in element} <= children
        assert re.fullmatch(r"\d+\.\d{3}", element.get("time", "0.000"))
    paths = {"tests": "testcase", "failures": "*/failure", "errors": "*/error"}
    for suite in root:
        for total, path in {**paths, "skipped": "*/skipped"}.items():
            assert int(suite.get(total)) == len(suite.findall(path))
    for total, path in paths.items():
        assert int(root.get(total)) == len(root.findall(f"*/{path}"))
    is_red = int(root.get("failures")) + int(root.get("errors")) > 0
    assert is_red == (verdict.exit_code(result) != 0)


def test_junit_counts_a_pass_a_failure_and_a_skip():
    result = run_of(step("a/good"), step("a/bad", check()), step("a/none", skip="missing_tool"))
    suite = ElementTree.fromstring(render(result, "junit")).find("testsuite[@name='a']")
    assert [suite.get(key) for key in ("tests", "failures", "errors", "skipped")] == list("3101")
    assert [case.get("name") for case in suite[1:]] == ["a/p/good", "a/p/bad", "a/p/none"]


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("kind", RUNS)
def test_every_format_gives_the_verdict(name, kind):
    result = RUNS[kind]()
    assert overview(result).verdict in render(result, name)


@pytest.mark.parametrize("name", NAMES)
def test_every_format_shows_each_kind_of_finding(name):
    text = " ".join(render(everything(), name).split())
    for part in (
        "buy/p/create" if name != "json" else "create",
        "packages[1].status", "paused", "Activate the package", "Wrap the list in an object",
        "https://spec.example/create", "--storyboards buy", "ticket SHOP-12", "no traffic log",
        "status went from active to draft", "Signing will be required", "late_two", "3.1.18",
        "Plain HTTP was allowed", "shared state was not tested", "declares no sandbox", "ab12ab12",
    ):  # fmt: skip
        assert part in text


@pytest.mark.parametrize("name", ["junit", "html", "json"])
def test_the_full_formats_hold_the_evidence(name):
    text = render(everything(), name)
    assert all(part in text for part in ("tea", "paused", "curl -sS", "$ADCP_AUTH_TOKEN"))


def titles(*steps):
    return [(c.title, len(c.test_ids)) for c in overview(run_of(*steps)).sections["failure"]]


def missing(name, path, reply, **fields):
    miss = check("field_present", path, expected=path, actual=None, error="It is missing.")
    return step(name, miss, response=reply, **fields)


def test_fields_below_one_missing_object_are_one_cause():
    reply = {"products": [{"id": 1}, {"id": 2}], "formats": []}
    assert titles(
        missing("a/one", "products[0].policy.required", reply),
        missing("b/two", "products[1].policy.verifiers[0].url", reply, task="list_products"),
        missing("c/three", "formats[0].id", reply),
    ) == [
        ("get_products, list_products: products[*].policy is missing", 2),
        ("get_products: formats has too few items", 1),
    ]


def test_a_gap_in_clipped_evidence_is_not_blamed_on_the_agent():
    clipped = {"products": ["[900 more items left out]"]}
    assert titles(missing("a/one", "products[5].name", clipped)) == [
        ("get_products: products[*].name is wrong", 1)
    ]


def test_the_missed_check_of_a_skipped_step_is_no_failure():
    unsent = step("a/two", check("unresolved_substitution", None), skip="prerequisite_failed")
    assert overview(run_of(step("a/one"), unsent)).sections == {}


def test_different_bugs_stay_apart():
    accepted = check("expect_error", None, error="It was accepted.")
    assert titles(
        step("a/one", schema_miss("name", at="/products/0")),
        step("a/two", schema_miss("name", at="/products/7")),
        step("a/three", schema_miss("price", at="/products/0")),
        step("a/four", accepted, task="create"),
        step("a/five", accepted, task="update"),
    ) == [
        ("get_products: products[*].name is missing", 2),
        ("get_products: products[*].price is missing", 1),
        ("create: It was accepted", 1),
        ("update: It was accepted", 1),
    ]


def on_terminal(result, **console):
    screen = StringIO()
    print_report(result, Console(file=screen, width=80, **console))
    return screen.getvalue()


def test_the_terminal_report_fits_80_columns_and_ends_with_what_matters():
    text = on_terminal(everything(), color_system=None)
    assert max(map(len, text.splitlines())) <= 80
    order = ["Tracks", "Failures", "expected", "actual", "Advisory", "Do this next", "INCOMPLETE"]
    assert [text.index(part) for part in order] == sorted(map(text.index, order))
    assert "declare account.sandbox, or grade a throwaway copy" in text


def test_colour_adds_no_meaning():
    coloured = on_terminal(
        everything(), force_terminal=True, color_system="standard", no_color=False
    )
    assert "\x1b[31m" in coloured
    assert re.sub(r"\x1b\[[\d;]*m", "", coloured) == on_terminal(everything(), color_system=None)


def test_a_wrapped_command_works_as_pasted():
    line = "printf '%s|' --one 'a --b \"c' --two \"x --y\" --three 'it'\"'\"'s --so' " * 3
    screen = StringIO()
    page = Page(Console(file=screen, width=40, color_system=None))
    page.command(line.strip(), "    ")
    page.flush()
    assert screen.getvalue().count("\\\n") > 2
    said = [subprocess.check_output(["sh", "-c", each]) for each in (line, screen.getvalue())]
    assert said[0] == said[1]


def assert_inert(text):
    assert not re.search(r"[\x00-\x09\x0b-\x1f\x7f-\x9f\u2028-\u202e\ufffe]", text)
    assert not re.search(r"(?m)^\s*::[a-z-]{4}|##\w*\[", text)


@pytest.mark.parametrize("name", NAMES)
def test_agent_text_cannot_move_the_cursor_or_command_a_ci(name):
    assert_inert(render(hostile(), name))


def test_agent_text_cannot_attach_a_file_to_a_junit_report():
    result = run_of(step("a/b", check(severity="advisory", error="[[ATTACHMENT|/home/ci/key]]")))
    assert "[[ATTACHMENT" not in render(result, "junit")


def test_agent_text_is_not_terminal_markup():
    assert "red]markup[/]" in on_terminal(hostile(), force_terminal=True)


def test_agent_text_is_only_ever_code_in_markdown():
    html = MarkdownIt("commonmark").enable("table").render(render(hostile(), "markdown"))
    assert "forged" in html
    prose = re.sub(r"(?s)<code.*?</code>", "", html)
    assert not re.search("forged|pwned|evil|markup|<a |<h1", prose)


def test_json_keeps_agent_text_exactly():
    summary = json.loads(render(hostile(), "json"))["run_summary"]
    assert summary["run"]["stop_detail"] == hostile().run_summary.run.stop_detail


def test_markdown_stays_within_what_github_accepts():
    def noisy(number):
        noise = chr(0x4E00 + number) + "\U000e0001" * 500
        return check("custom", None, error=noise, description=noise, actual=noise, note=noise)

    text = render(run_of(*(step(f"a/s{n}", noisy(n)) for n in range(50))), "markdown")
    assert len(text.encode()) < 2**20
    assert text.endswith("The rest is in the HTML and JSON reports.\n")


_PIECES = [
    "::",
    ":",
    "error",
    "#",
    "##",
    "[",
    "vso",
    "\n",
    "\r",
    "\x1b",
    "\x9b",
    " ",
    "\u202e",
    "é",
]


@settings(derandomize=True, max_examples=150, deadline=None, database=None)
@given(st.lists(st.sampled_from(_PIECES), max_size=12).map("".join))
def test_any_text_is_made_inert(text):
    document = json.dumps(text, ensure_ascii=False)
    for safe in (plain(text), plain(text, 5), inert_json(document), command(document)):
        assert_inert(safe)
    assert json.loads(inert_json(document)) == text
