"""`adcp-grade lint` on files, folders and suites, and the schema that it publishes."""

import json
import re
from pathlib import Path

import fastjsonschema
import pytest

from adcp_grade.core.document import read_document
from adcp_grade.storyboard.lint import lint_paths
from adcp_grade.storyboard.lint.files import MAX_ERRORS_PER_FILE
from tests.storyboard.lint.test_rules import SOUND, asking, checking, one
from tests.suite.sources import command
from tests.support import ScriptedAgent, cli, step, storyboard, write_suite

PROJECT = Path(__file__).parents[3]
PUBLISHED = PROJECT / "docs/schemas/storyboard.schema.json"
MISTAKES = """\
id: mine
phases:
  - id: find
    skip_if: "test_kit.sandbox ="
    steps:
      - id: ask
        task: get_prodcuts
        sample_requets: {}
        validations:
          - check: field_presnt
            path: products
"""


@pytest.fixture(autouse=True)
def in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write(name, content):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(content if isinstance(content, str) else json.dumps(content))
    return name


def test_every_mistake_is_listed_with_its_file_and_line():
    ran = command("lint", write("a.yaml", MISTAKES))
    places = [line.partition(" error: ")[0] for line in ran.out.splitlines()]
    assert places == [
        "a.yaml:4:",
        "a.yaml:7:",
        "a.yaml:8:",
        "a.yaml:10:",
        "Errors: 4. Warnings: 0.",
    ]
    assert ran.code == 2


def test_warnings_alone_exit_0():
    ran = command("lint", write("a.yaml", storyboard()), "--json")
    (finding,) = json.loads(ran.out)
    assert (ran.code, finding["file"], finding["severity"]) == (0, "a.yaml", "warning")


@pytest.mark.parametrize("content", ["", "- a", "title: Only", "a: [", "id: a\nphase: []"])
def test_a_named_file_that_is_no_storyboard_is_an_error(content):
    assert command("lint", write("a.yaml", content)).code == 2


def test_nothing_to_lint_is_an_error():
    assert command("lint", "absent.yaml").code == 2
    assert "holds no .yaml" in command("lint", ".").err


def test_a_folder_is_linted_file_by_file():
    write("a.yaml", one())
    write("broken.yaml", "a: [")
    write("compose.yml", {"services": {}})
    write("deep/twin.yaml", one(title="Twin"))
    write("node_modules/x.yaml", "a: [")
    write("test_kits/k.yaml", "auth:\n  api_key: k\n  probe_tsk: a\nsandbox: no\n")
    assert [(each.file, each.line, each.severity) for each in lint_paths(["."])] == [
        ("broken.yaml", 1, "error"),
        ("compose.yml", 1, "warning"),
        ("deep/twin.yaml", 1, "error"),
        ("test_kits/k.yaml", 3, "warning"),
        ("test_kits/k.yaml", 4, "error"),
    ]


def test_a_broken_kit_is_found_through_its_storyboard():
    write("kit.yaml", "id: k\nauth: [")
    (finding,) = lint_paths([write("a.yaml", one() | {"prerequisites": {"test_kit": "kit.yaml"}})])
    assert (Path(finding.file).name, finding.line) == ("kit.yaml", 2)


def test_a_key_that_the_run_will_seed_is_defined():
    write("a.yaml", asking("$context.seeded"))
    assert command("lint", "a.yaml").code == 2
    assert command("lint", "a.yaml", "--context-key", "seeded").code == 0


@pytest.mark.parametrize(
    ("board", "severity"),
    [
        (asking("$context.unset"), "warning"),
        (asking("{{runner.webhook_url:no_step}}"), "warning"),
        (one("expect_webhook", filter={"status": "done"}), "warning"),
        (checking("a_later_kind"), "error"),
        (one("expect_a_later_step"), "error"),
        (one(a_later_gate=True), "error"),
        (one() | {"prerequisites": {"test_kit": "test-kits/absent.yaml"}}, "error"),
    ],
)
def test_in_a_suite_only_the_known_flaws_are_warnings(board, severity):
    write_suite(Path("suite"), board)
    assert [each.severity for each in lint_paths(["suite/compliance"])] == [severity]


def test_the_errors_of_one_file_are_capped():
    steps = [step(f"s{n}", sample_request={"a": f"$context.k{n}"}) for n in range(200)]
    findings = lint_paths([write("a.yaml", storyboard(*steps))])
    assert len(findings) == MAX_ERRORS_PER_FILE + 1
    assert "Too many errors" in findings[-1].message


def test_a_files_text_cannot_command_the_terminal():
    assert "\x1b" not in command("lint", write("a.yaml", checking("\x1b[2J"))).out


def test_a_users_own_check_kind_is_known_once_it_is_loaded():
    write("a.yaml", checking("mine", params={"a": 1}))
    write("mine.py", "import adcp_grade as g\ng.register_check('mine')(lambda *_: g.passed())")
    assert command("lint", "a.yaml").code == 2
    assert cli("lint", "a.yaml", "--invariants", "mine.py").returncode == 0


def test_run_refuses_a_file_with_an_unknown_check_kind_before_it_sends_anything():
    with ScriptedAgent({"get_products": {"products": []}}) as agent:
        file = write("a.yaml", checking("field_presnt", path="products"))
        ran = command("run", agent.url, "--allow-http", "--file", file)
    assert (ran.code, agent.calls) == (2, [])
    assert "a.yaml:1:" in ran.err and "Did you mean 'field_present'?" in ran.err


def test_our_own_storyboards_and_kits_have_no_errors():
    assert command("lint", PROJECT / "storyboards", PROJECT / "test_kits").code == 0


def test_the_published_schema_is_current():
    current = json.loads(command("lint", "--print-schema").out)
    assert json.loads(PUBLISHED.read_text()) == current, (
        f"Run: adcp-grade lint --print-schema > {PUBLISHED}"
    )


def test_the_published_schema_works_in_a_plain_validator():
    validate = fastjsonschema.compile(json.loads(PUBLISHED.read_text()), use_default=False)
    validate(SOUND)
    with pytest.raises(fastjsonschema.JsonSchemaValueException, match="expect_eror"):
        validate(one(expect_eror=True))


# Any other warning, such as one about an unknown task, would be a gap of ours.
_FLAWS = re.compile(
    "Every phase is optional|has no steps|The filter ignores"
    "|context key 'governance_agent_url'|'creative_lifecycle_events' is not a step"
)


@pytest.mark.official
@pytest.mark.parametrize("version", ["3.0.25", "3.1.18", "3.2.0-beta.5"])
def test_an_official_suite_holds_nothing_that_cannot_run(official_suite, version):
    ran = command("lint", official_suite(version) / "compliance", "--json")
    assert [each for each in json.loads(ran.out) if not _FLAWS.search(each["message"])] == []
    assert ran.code == 0


@pytest.mark.official
@pytest.mark.parametrize("version", ["3.0.25", "3.1.18", "3.2.0-beta.5"])
def test_every_official_storyboard_is_listed(official_suite, version):
    root = official_suite(version)
    documents = (read_document(file).data for file in (root / "compliance").rglob("*.yaml"))
    expected = {data["id"] for data in documents if data and "phases" in data}
    ran = command("list", "--compliance-dir", root, "--suite", "official", "--json")
    assert {row["id"] for row in json.loads(ran.out)} == expected
