"""Findings cite the catalogue, and a run counts the requirements that it has shown."""

import json

import pytest

from adcp_grade import Credential, Network, RunOptions, SuiteOptions, demo, render
from adcp_grade.api import runs
from adcp_grade.core import defects
from adcp_grade.core.finding import Finding
from adcp_grade.results.records import RequirementsRecord, ValidationResult
from adcp_grade.results.requirements import cite_requirements, combined_requirements
from adcp_grade.results.tallies import Tally, rules_storyboard
from adcp_grade.rules import RuleEngine
from adcp_grade.spec import catalogue
from adcp_grade.spec.catalogue import Requirement
from tests.rules.cases import CONTEXT, Turn
from tests.rules.judging import URL, exchange_of, profile

ECHO = ("rule:context_echoed",)
ENTRIES = {
    "products": {"tasks": ("get_products",), "enforced_by": ECHO},
    "signals": {"tasks": ("get_signals",), "enforced_by": ECHO},
    "buys": {"tasks": ("get_media_buys",), "enforced_by": ECHO},
    "stepped": {"enforced_by": ("step:board/reply_has_payload",)},
    "gap": {"gap": "Not yet."},
    "rights": {"tasks": ("get_rights",), "enforced_by": ECHO},
    "claim": {"claims": ("brand",), "gap": "Not yet."},
    "feature": {"capability": "request_signing.supported", "gap": "Not yet."},
    "later": {"since": "3.2", "gap": "Not yet."},
    "earlier": {"until": "3.0", "gap": "Not yet."},
    "buyers": {"binds": "buyer", "gap": "Not yet."},
    "advice": {"level": "should", "gap": "Not yet."},
}


@pytest.fixture
def small_catalogue(monkeypatch):
    entries = [Requirement(id=name, text="", source="a#b", **of) for name, of in ENTRIES.items()]
    monkeypatch.setattr(catalogue, "requirements", lambda: entries)
    monkeypatch.setattr(catalogue, "_by_enforcer", catalogue._by_enforcer.__wrapped__)


def test_a_rule_shows_or_breaks_only_the_requirements_of_the_tasks_that_it_judged(small_catalogue):
    engine = RuleEngine([profile()], None, "3.1.0")
    engine.observe(exchange_of(Turn("get_products", {"context": CONTEXT}, {"products": []})))
    engine.observe(exchange_of(Turn("get_signals", {"context": CONTEXT}, {"context": CONTEXT})))
    ruled = engine.result(URL, "now")

    record = cite_requirements([ruled], engine.judged(), [profile()], "3.1.0")

    assert (record.broken, record.shown) == (["products"], ["signals"])
    assert record.untested == ["buys", "gap", "stepped"]
    [[cited]] = [c.requirements for s in ruled.steps() for c in s.validations if c.requirements]
    assert (cited.id, cited.url) == ("products", "https://docs.adcontextprotocol.org/docs/a#b")


@pytest.mark.parametrize(
    ("check", "optional", "standing"),
    [
        ({"passed": True}, False, "shown"),
        ({"passed": True, "not_applicable": True}, False, "untested"),
        ({"passed": False}, False, "broken"),
        ({"passed": False}, True, "untested"),
        ({"passed": False, "check": "transport"}, False, "untested"),
    ],
)
def test_what_a_step_shows(small_catalogue, check, optional, standing):
    engine = RuleEngine([profile()], None, "3.1.0", only=["reply_has_payload"])
    engine.observe(exchange_of(Turn("get_products", {}, {"products": []})))
    board = engine.result(URL, "now")
    [step] = board.steps()
    board.storyboard_id = step.storyboard_id = "board"
    step.validations = [ValidationResult(**{"check": "field_value", "description": ""} | check)]
    step.passed, step.optional = check["passed"], optional

    assert "stepped" in getattr(cite_requirements([board], {}, [profile()], "3.1.0"), standing)


@pytest.mark.parametrize(
    ("task", "path", "own"),
    [
        ("get_adcp_capabilities", "identity.brand_json_url", ["signer-names-brand-json"]),
        ("get_adcp_capabilities", "request_signing.warn_for", ["signing-lists-agree"]),
        ("get_products", "products[0].forecast.points[1].dimensions", ["forecast-dimension-once"]),
        ("get_products", "products[0].places[0].current", []),
    ],
)
def test_a_finding_breaks_only_the_requirements_of_its_field(task, path, own):
    rule = "annotated_constraints_hold"
    tally = Tally(rule=rule, group="envelope", title="", page="", task="")
    defect = defects.name(rule, "", task, path)
    tally.add([Finding(defect=defect, rule=rule, severity="required", message="")], task, None)
    agent = profile(capabilities={"request_signing": {"supported": True}})

    record = cite_requirements([rules_storyboard([tally], URL, "now")], {}, [agent], "3.1.0")

    assert {name.partition(".")[2] for name in record.broken} == {"annotated-constraints", *own}


def test_what_any_shard_saw_broken_is_broken():
    first = RequirementsRecord(shown=["a", "b"], broken=[], untested=["c", "d"])
    second = RequirementsRecord(shown=["c"], broken=["a"], untested=["b", "d"])

    whole = combined_requirements([first, None, second])

    assert whole == RequirementsRecord(shown=["b", "c"], broken=["a"], untested=["d"])


OWN = """
id: own
protocol_rules: {ruled}
phases:
  - id: all
    steps:
      - id: first
        task: sync_accounts
        sample_request: &request
          idempotency_key: "$generate:uuid_v4#key"
          accounts:
            - {{brand: {{domain: a.example}}, operator: b.example, billing: operator,
               sandbox: true}}
      - {{id: again, task: sync_accounts, sample_request: *request}}
"""


def test_a_storyboard_of_the_users_own_may_ask_for_the_rules(tmp_path):
    file, results = tmp_path / "own.yaml", {}
    with demo.in_background(demo.serve(["retry-executed-again"])) as agent:
        options = RunOptions(
            urls=(agent.url,),
            credential=Credential(secret=agent.token),
            network=Network(allow_http=True),
            suite=SuiteOptions(choice="builtin"),
            files=(file,),
        )
        for ruled in ("false", "true"):
            file.write_text(OWN.format(ruled=ruled))
            results[ruled] = runs.run(options)

    assert (results["false"].status, results["true"].status) == ("passing", "failing")
    result = results["true"]
    [step] = (step for step in result.steps() if step.step_id == "retry_is_marked")
    assert f"--file {file}" in step.rerun
    counts = json.loads(render(result, "json"))["run_summary"]["requirements"]
    assert counts["broken"] > 0
    assert counts["applicable"] == counts["shown"] + counts["broken"] + counts["untested"]
    for name in ("table", "junit", "html", "markdown"):
        text = " ".join(render(result, name).split())
        assert f"{counts['broken']} broken" in text
        assert step.validations[0].requirements[0].id in text
