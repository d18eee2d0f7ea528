"""How breaches become findings."""

import gc
import weakref
from dataclasses import replace
from types import SimpleNamespace

import pytest

from adcp_grade.core.jsonvalue import MISSING
from adcp_grade.core.recent import Recent
from adcp_grade.results.records import Defect, ValidationResult
from adcp_grade.results.tallies import MAX_DEFECTS
from adcp_grade.rules import RuleEngine
from adcp_grade.rules.invariants import FOR_ANY_TRAFFIC
from adcp_grade.storyboard.runner.run import _settled
from tests.rules.cases import CONTEXT, book, products, read, refusal
from tests.rules.judging import URL, broken, exchange_of, judge, missed, profile, write_schemas

NO_ECHO = products({"context": CONTEXT})


def test_one_bug_is_one_finding_that_lists_where_it_was_seen():
    step = judge(*[NO_ECHO] * 8)["context_echoed"]

    [check] = step.validations
    assert check.defects == [Defect("context_echoed:missing", "get_products", "context")]
    assert check.observations == [f"board/phase/s{n}" for n in range(5)]
    assert check.note.endswith("board/phase/s4 and 3 more.")
    assert (check.json_pointer, check.expected, check.actual) == ("/context", CONTEXT, None)
    assert (step.request.payload, step.response) == (NO_ECHO.request, NO_ECHO.reply)


def test_a_new_fault_is_a_new_finding_in_a_rule_that_already_fails():
    changed = broken(NO_ECHO, {"context": {"trace": "other"}})

    step = judge(NO_ECHO, changed, book())["context_echoed"]

    assert len({check.id for check in missed(step)}) == 3


def test_what_is_shown_is_bounded_and_the_rest_is_named():
    traffic = [replace(NO_ECHO, task=f"get_{n}") for n in range(2 * MAX_DEFECTS)]

    checks = judge(*traffic)["context_echoed"].validations

    assert [len(check.defects) for check in checks] == [1] * MAX_DEFECTS + [MAX_DEFECTS]


def test_a_rule_that_raises_is_not_graded_and_the_others_are(monkeypatch):
    monkeypatch.setattr("adcp_grade.rules.common.envelope._echo", lambda _: 1 / 0)

    steps = judge(NO_ECHO)

    [check] = steps["context_echoed"].validations
    assert (steps["context_echoed"].outcome, check.grader_fault) == ("skipped", True)
    assert steps["reply_has_payload"].outcome == "passed"


def test_no_reply_is_kept_alive():
    class Reply(dict):
        pass

    rules, reply = RuleEngine([profile()], None, "3.1.0"), Reply(book().reply)
    watched = weakref.ref(reply)
    rules.observe(exchange_of(replace(book(), reply=reply)))
    del reply
    gc.collect()

    assert watched() is None
    assert rules.result(URL, "now").status == "failed"


@pytest.mark.parametrize(
    ("version", "outcome"), [("3.0.25", "skipped"), ("3.2.0-beta.5", "failed")]
)
def test_a_rule_holds_from_its_release_on(version, outcome):
    turn = broken(refusal(), {"adcp_error.recovery": MISSING})

    assert judge(turn, version=version)["error_states_recovery"].outcome == outcome


@pytest.mark.parametrize(("mode", "outcome"), [("strict", "failed"), ("lenient", "passed")])
def test_the_schema_mode_decides(tmp_path, mode, outcome):
    steps = judge(products(at="noon"), schemas=write_schemas(tmp_path), mode=mode)

    assert steps["reply_fits_schema"].outcome == outcome


@pytest.mark.parametrize(("optional", "count"), [(False, 0), (True, 1)])
def test_a_schema_failure_that_its_step_counts_is_not_repeated(tmp_path, optional, count):
    engine = RuleEngine([profile()], write_schemas(tmp_path), "3.1.0")
    check = ValidationResult(check="response_schema", passed=False, description="")
    settled = _settled(SimpleNamespace(validations=[check], optional=optional))

    found = engine.observe(exchange_of(products(products=[5])), settled=settled)

    assert [each.rule for each in found] == ["reply_fits_schema"] * count


def test_an_exchange_gives_its_findings_at_once():
    engine = RuleEngine([profile()], None, "3.1.0")

    [finding] = engine.observe(exchange_of(NO_ECHO), tally=False)

    assert finding.defect == Defect("context_echoed:missing", "get_products", "context")
    assert (finding.severity, finding.expected) == ("required", CONTEXT)
    assert engine.result(URL, "now").status == "passed"
    assert engine.observe(exchange_of(broken(NO_ECHO, {"@caller": "kit"}))) == []


def test_a_protocols_rules_are_left_out_until_the_agent_shows_that_it_has_it():
    signals = [profile({"supported_protocols": ["signals"]}, {"get_signals"})]

    assert "buy_id_is_new" not in judge(profiles=signals)
    assert judge(book(), profiles=signals)["buy_id_is_new"].outcome == "passed"


def test_two_agents_may_use_the_same_id():
    other = "https://other.example/mcp"
    elsewhere = broken(book("key-2"), {"@url": other})

    steps = judge(book(), elsewhere, profiles=[profile(), profile(url=other)])

    assert steps["buy_id_is_new"].outcome == "passed"


def test_invariants_judge_traffic_that_no_storyboard_sent():
    engine = RuleEngine([profile()], None, "3.1.0", extra=FOR_ANY_TRAFFIC, secrets=["s3cret-1"])
    turns = read(status="canceled"), read(status="active"), products(note="s3cret-1")

    found = [{each.rule for each in engine.observe(exchange_of(turn))} for turn in turns]

    assert found == [set(), {"status.monotonic"}, {"context.no_secret_echo"}]


@pytest.mark.parametrize(("seconds", "outcome"), [(3599, "failed"), (3600, "skipped")])
def test_a_key_is_owed_only_for_its_time_to_live(seconds, outcome):
    late = broken(book(), {"@started_at": seconds})

    assert judge(book(), late)["retry_is_marked"].outcome == outcome


def test_what_is_remembered_is_bounded():
    recent = Recent(2)
    for name in "abac":
        recent[name] = None

    assert list(recent) == ["a", "c"]
