"""The demo seller on the official suites: it passes, and each of its faults is caught."""

import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from ruamel.yaml import YAML

from adcp_grade.core.options import Credential
from adcp_grade.demo.door import LIVE_TOKEN
from adcp_grade.demo.faults import FAULTS
from adcp_grade.results.verdict import exit_code
from adcp_grade.storyboard.steps.webhooks import watch
from tests.demo.grading import failures, grade_demo

pytestmark = pytest.mark.official

CAUGHT_BY = YAML(typ="safe").load(Path(__file__).with_name("caught_by.yaml"))

# A short window that ran out on a busy machine would fail a step too, so these name their cause.
WEBHOOK_CAUSES = {
    "webhook-never-sent": "no_webhook_received",
    "webhook-not-retried": "insufficient_retries",
    "webhook-key-missing": "missing_idempotency_key",
    "webhook-key-changes-on-retry": "idempotency_key_rotated",
    "webhook-operation-id-invented": "no_webhook_received",
    "webhook-timestamp-missing": "schema_violation",
    "webhook-repeated-on-replay": "duplicate_webhook_on_replay",
    "webhook-unsigned": "signature_header_malformed",
    "webhook-body-changed-after-signing": "signature_digest_mismatch",
    "webhook-digest-uncovered": "signature_components_incomplete",
    "webhook-tag-wrong": "signature_tag_invalid",
    "webhook-signature-expired": "signature_window_invalid",
    "webhook-key-unpublished": "signature_key_unknown",
    "webhook-key-for-another-purpose": "webhook_signing_keys_wrong_purpose",
}


@pytest.fixture(scope="module")
def suite(official_suite):
    return official_suite("3.1.18")


@pytest.fixture(scope="module")
def whole_runs(suite, home):
    """Side by side, since each sits out the suite's full window for a duplicate webhook."""
    opted_in = {
        "allow_live_side_effects": True,
        "contracts": ("parallel_dispatch_runner", "rate_limit_trip_runner"),
        "kit_credentials": {"acme_outdoor_live": Credential(secret=LIVE_TOKEN)},
    }
    runs = {"mcp": {}, "a2a": {"protocol": "a2a"}, "opted in": opted_in}

    with pytest.MonkeyPatch.context() as patch, ThreadPoolExecutor(len(runs)) as pool:
        patch.setenv("ADCP_GRADE_HOME", str(home))
        started = {
            name: pool.submit(grade_demo, suite=suite, everything=True, **options)
            for name, options in runs.items()
        }
        return {name: run.result() for name, run in started.items()}


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    return tmp_path_factory.mktemp("shared-home")


@pytest.fixture(autouse=True)
def suite_parsed_once(isolated_environment, home, monkeypatch):
    monkeypatch.setenv("ADCP_GRADE_HOME", str(home))


@pytest.fixture
def short_windows(monkeypatch):
    monkeypatch.setattr(watch, "MAX_WAIT_SECONDS", 2)


def passed_in(result, storyboard):
    steps = result.steps()
    return {each.step_id for each in steps if each.storyboard_id == storyboard and each.passed}


@pytest.mark.parametrize("protocol", ["mcp", "a2a"])
def test_it_passes_a_default_run_with_webhooks_and_signatures_graded(whole_runs, protocol):
    result = whole_runs[protocol]

    assert failures(result) == {}
    assert exit_code(result) == 0
    assert result.run_summary.run.protocol == protocol
    assert result.run_summary.steps_passed > 330
    assert result.run_summary.validations_advisory_failed == 0
    assert len(passed_in(result, "signed_requests")) >= 25
    assert passed_in(result, "webhook_emission") >= {
        "expect_no_duplicate_webhook_on_replay",
        "expect_key_stable_across_retries",
        "assert_webhook_signing_key_present",
        "expect_signature_valid",
    }


def test_it_gets_the_same_verdicts_over_mcp_and_a2a(whole_runs):
    over_mcp, over_a2a = (
        {each.test_id: each.outcome for each in whole_runs[protocol].steps()}
        for protocol in ("mcp", "a2a")
    )
    assert over_mcp.keys() == over_a2a.keys()
    differing = {name for name in over_mcp if over_mcp[name] != over_a2a[name]}
    of_one_transport = re.compile(
        r"protocol_rules/\w+/((mcp|a2a|card|tools?)_\w+|error_in_right_layer)"
        r"|extra_task_webhooks/.+"  # over A2A a webhook is no argument of the task
    )
    assert {name for name in differing if not of_one_transport.fullmatch(name)} == set()
    assert "failed" not in {over[name] for over in (over_mcp, over_a2a) for name in differing}


def test_it_passes_the_probes_that_an_operator_must_opt_in_to(whole_runs):
    result = whole_runs["opted in"]

    assert failures(result) == {}
    assert {each.step_id for each in result.steps() if each.passed} >= {
        "create_media_buy_concurrent",
        "deny_live_caller",
        "negative-016-replayed-nonce",
        "negative-020-rate-abuse",
    }


def test_it_passes_without_webhooks_or_signing(suite):
    result = grade_demo(suite=suite)

    assert failures(result) == {}
    assert exit_code(result) == 0


@pytest.mark.parametrize("version", ["3.0.25", "3.2.0-beta.5"])
def test_a_suite_of_a_version_that_it_does_not_speak_still_gives_a_verdict(
    official_suite, short_windows, version
):
    result = grade_demo(suite=official_suite(version), everything=True)

    assert result.run_summary.run.suite.version == version
    assert result.run_summary.run.stopped is None
    assert result.run_summary.steps_passed
    assert exit_code(result) == 1


def storyboards_for(fault):
    """Of a run, the part that shows the fault. The interop part `faults` makes whole runs."""
    names = frozenset(name for name, faults in CAUGHT_BY.items() if fault in faults)
    assert names, f"caught_by.yaml does not list {fault}"
    return names


@pytest.mark.parametrize("storyboard", sorted(CAUGHT_BY.keys() - {"webhook_emission"}))
def test_with_no_fault_the_storyboard_passes_alone(suite, storyboard):
    result = grade_demo(
        suite=None if storyboard.startswith("smoke_") else suite,
        everything=storyboard == "signed_requests",
        only=frozenset([storyboard]),
    )

    assert exit_code(result) == 0


@pytest.mark.parametrize("fault", FAULTS)
def test_a_default_run_catches_the_fault(suite, short_windows, fault):
    result = grade_demo(fault, suite=suite, only=storyboards_for(fault))

    assert exit_code(result) == 1
    if FAULTS[fault].area == "webhooks":
        codes = {check.error_code for each in result.steps() for check in each.validations}
        assert WEBHOOK_CAUSES[fault] in codes
    if FAULTS[fault].area == "signing":
        assert any(name.startswith("signed_requests/") for name in failures(result))


@pytest.mark.parametrize(
    "fault", [n for n, each in FAULTS.items() if not each.needs_official_suite]
)
def test_a_fault_listed_as_offline_needs_no_suite(fault):
    assert exit_code(grade_demo(fault, everything=True, only=storyboards_for(fault))) == 1
