"""`extra_every_task` passes a sound agent, and each lapse breaks its own rules and no others."""

import json
import threading
import time
from collections import Counter

import pytest

from adcp_grade.api import runs
from adcp_grade.core.jsonvalue import objects_in
from adcp_grade.core.options import Credential, Network, RunOptions, SuiteOptions
from adcp_grade.spec import tasks
from tests.probes.keeper import FIRST, REQUESTS, SECOND, Keeper, write_keepers_suite
from tests.support.grading import outcomes

BOARD = "extra_every_task"
LAPSES = {
    "crashes": "agent_does_not_crash",
    "takes_empty": "invalid_write_is_refused",
    "strict": "envelope_field_is_accepted",
    "forgets_keys": "retry_gets_first_reply retry_is_marked key_reuse_is_refused "
    "key_conflict_is_named concurrent_retry_acts_once",
    "no_conflict": "key_reuse_is_refused key_conflict_is_named",
    "open": "task_needs_a_credential task_checks_the_credential",
    "upserts": "unknown_id_is_refused ended_resource_is_refused not_yours_looks_like_not_found",
    "shares_accounts": "foreign_account_is_refused",
    "shares_principals": "other_principal_is_kept_out",
    "shares_keys": "other_principal_is_kept_out",
    "tells": "not_yours_looks_like_not_found",
    "loses": "created_is_read_back",
    "replaces": "update_keeps_other_fields",
    "keeps_deleted": "ended_resource_is_refused created_is_listed",
    "skips": "pages_end_without_gaps",
    "short_batch": "each_item_answered",
    "any_version": "other_version_is_refused",
    "stores_failures": "unused_key_is_free",
    "key_first": "validation_precedes_key",
    "odd_code": "mistake_is_called_invalid",
    "drops_context": "context_echoed context_echoed_on_error",
}
# No two of a row break the same rule, so each is seen not to hide the others.
TOGETHER = [
    "crashes takes_empty strict open tells short_batch skips shares_keys no_conflict",
    "forgets_keys shares_accounts replaces",
    "keeps_deleted stores_failures key_first odd_code drops_context",
    "upserts shares_principals loses any_version",
]


@pytest.fixture(scope="module")
def grade(tmp_path_factory):
    suite = SuiteOptions(directory=write_keepers_suite(tmp_path_factory.mktemp("suite")))

    def grade(agent, **changes):
        options = {
            "credential": Credential(secret=FIRST),
            "second_credential": Credential(secret=SECOND),
            "network": Network(allow_http=True),
            "suite": suite,
            "storyboards": (BOARD,),
            "allow_writes": True,
        }
        with agent:
            return runs.run(RunOptions(urls=(agent.url,), **options | changes))

    return grade


def failed(result):
    return {name for name, outcome in outcomes(result).items() if outcome == "failed"}


@pytest.fixture(scope="module")
def sound(grade):
    agent = Keeper()
    return agent, grade(agent)


def test_a_sound_agent_passes_each_rule_and_is_left_as_it_was(sound):
    agent, result = sound
    shown = outcomes(result)

    assert {shown[f"vary_{task}"] for task in REQUESTS} == {"passed"}
    assert {shown[rule] for rules in LAPSES.values() for rule in rules.split()} == {"passed"}
    assert agent.lists == {}


def test_a_served_probe_counts_as_serving_its_task(sound):
    assert {step.task for step in sound[1].steps() if step.served} >= REQUESTS.keys()


@pytest.mark.parametrize("lapses", TOGETHER)
def test_each_lapse_breaks_its_rules_beside_others(grade, sound, lapses):
    rules = [rule for lapse in lapses.split() for rule in LAPSES[lapse].split()]

    assert sorted(failed(grade(Keeper(*lapses.split()))) - failed(sound[1])) == sorted(rules)


def test_calling_a_listed_value_malformed_is_only_advised_against(grade):
    steps = {step.step_id: step for step in grade(Keeper("old_enum")).steps()}
    rule = steps["enum_value_is_accepted"]

    assert (rule.passed, any(check.missed for check in rule.validations)) == (True, True)


@pytest.mark.parametrize("second", [None, Credential(secret="not-a-principal")])
def test_isolation_is_not_passed_without_a_second_principal(grade, second):
    shown = outcomes(grade(Keeper(), second_credential=second))

    assert {why for name, why in shown.items() if name.startswith("intrude")} == {
        "second_auth_required"
    }
    assert shown["other_principal_is_kept_out"] != "passed"


def test_an_agent_with_no_sandbox_is_only_read(grade):
    agent = Keeper("open")
    grade(agent, allow_writes=False)

    assert agent.requests_to("list_property_lists")
    assert [call.tool for call in agent.calls if tasks.is_write(call.tool, {})] == []


def test_every_write_names_a_sandbox_if_that_is_all_that_is_allowed(grade):
    agent = Keeper("open", sandbox=True)
    grade(agent, allow_writes=False)

    writes = [call.arguments for call in agent.calls if tasks.is_write(call.tool, {})]
    accounts = [ref for each in writes for ref in objects_in(each.get("accounts"))]
    # One that names a list of the run's own may have its account broken on purpose.
    makers = [each for each in writes if each.keys().isdisjoint(("accounts", "list_id"))]
    accounts += [each["account"] for each in makers]
    assert agent.requests_to("delete_property_list")
    assert all(ref["sandbox"] is True for ref in accounts)


def test_with_no_suite_it_is_skipped(grade):
    shown = outcomes(grade(Keeper(), suite=SuiteOptions(choice="builtin")))

    assert set(shown.values()) == {"suite_required"}


def test_a_throwaway_agent_is_not_told_that_it_lacks_a_sandbox(grade):
    shown = outcomes(grade(Keeper(), account={"account_id": "the-only-one"}))

    assert shown["vary_sync_accounts"] == "probe_skipped"


def most_at_once(grade, **options):
    """By task, on an agent that takes a moment over each call."""
    agent, busy, most, lock = Keeper(), Counter(), Counter(), threading.Lock()
    answer = agent.answer

    def slowly(method, path, headers, body):
        params = json.loads(body or "{}").get("params", {})
        arguments = params.get("arguments", {})
        # What is turned away at the door changes nothing, and so may overlap anything.
        is_let_in = FIRST in headers.get("authorization", "") and "list_id" in arguments
        is_let_in &= len(arguments.get("idempotency_key", "x" * 16)) >= 16
        task = params.get("name") if is_let_in else None
        with lock:
            busy[task] += 1
            most[task] = max(most[task], busy[task])
        time.sleep(0.01 if task in ("get_property_list", "update_property_list") else 0)
        with lock:
            busy[task] -= 1
        return answer(method, path, headers, body)

    agent.answer = slowly
    assert not failed(grade(agent, **options))
    return most


def test_probes_of_a_read_overlap_and_those_of_a_change_do_not(grade):
    most = most_at_once(grade)
    assert (most["get_property_list"] > 1, most["update_property_list"]) == (True, 1)


def test_one_job_sends_one_probe_at_a_time(grade):
    assert most_at_once(grade, jobs=1)["get_property_list"] == 1
