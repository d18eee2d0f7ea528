"""The governance and brand storyboards, over real sockets, on conforming and faulty agents."""

import pytest

from adcp_grade.api import runs
from adcp_grade.core.options import Credential, Network, RunOptions, SuiteOptions
from adcp_grade.rules import all_rules
from tests import support
from tests.agents.brand import BrandAgent
from tests.agents.governance import BUYER, STRANGER, GovernanceAgent, ReconcilingAgent
from tests.agents.signer import TOKEN
from tests.agents.suitability import SuitabilityAgent
from tests.rules.test_storyboards import shared_store  # noqa: F401
from tests.support import outcomes

RULES = {name: rule for name, rule in all_rules().items() if rule.area in ("governance", "brand")}


def governance_3_0(*faults):
    return GovernanceAgent(*faults, release="3.0")


def governance_3_2(*faults):
    return GovernanceAgent(*faults, release="3.2")


def unclaimed(*faults):
    agent = BrandAgent(*faults)
    agent.capabilities["specialisms"] = []
    return agent


def declared_aware(*faults):
    agent = unclaimed(*faults)
    agent.capabilities["media_buy"] = {"governance_aware": True}
    return agent


FAULTY_OUTCOMES = (
    "report_unknown_check report_without_check report_without_response "
    "report_failure_without_error report_delivery_without_metrics"
)

# For each storyboard and agent: sets of faults, each with exactly the steps that must then fail.
# Faults that share a set do not bear on one another's steps.
BREACHES = {
    ("extra_plans", GovernanceAgent): [
        ("crash:sync_plans", "sync"),
        (
            "crash:check_governance crash:get_plan_audit_logs",
            "check check_amended audit audit_with_unknown_plan audit_unknown_plan "
            "audit_unknown_portfolio audit_as_stranger audit_portfolio_as_stranger",
        ),
        (
            "crash:report_plan_outcome",
            f"report report_failure report_as_stranger {FAULTY_OUTCOMES}",
        ),
        (
            "allows-overspend allows-split-spend allows-country allows-region allows-dates",
            "check_overspend check_country check_region check_other_region check_dates",
        ),
        ("allows-rights-country allows-delivery-country", "check_rights_country execute_abroad"),
        (
            "any-caller account-accepted",
            "check_anonymously check_with_unknown_key check_with_account",
        ),
        (
            "unknown-plan-approved unknown-plan-skipped",
            "check_unknown_plan audit_with_unknown_plan audit_unknown_plan audit_unknown_portfolio",
        ),
        (
            "stranger-let-in",
            "check_as_stranger report_as_stranger audit_as_stranger "
            "audit_action_as_stranger audit_portfolio_as_stranger",
        ),
        ("any-outcome", FAULTY_OUTCOMES),
        ("signs-with-other-key", "verify_token verify_revocations"),
        ("key-for-requests", "verify_token verify_revocations"),
        ("key-shared", "verify_token verify_revocations"),
        ("key-unpublished", "verify_token verify_revocations"),
        ("allows-no-metrics", "deliver_without_metrics"),
        ("no-list", "verify_revocations"),
        ("list-unsigned", "verify_revocations"),
        ("list-mistyped", "verify_revocations"),
        ("list-of-other-issuer", "verify_revocations"),
        ("list-updated-rarely", "verify_revocations"),
        ("key-revoked", "verify_revocations"),
        ("list-is-compact", ""),
        ("audit-mode no-jwks", ""),
    ],
    ("extra_plans", governance_3_0): [("allows-country", "check_country")],
    ("extra_plans", governance_3_2): [
        (
            "allows-more allows-other-currency allows-other-plan allows-other-audience",
            "execute_for_more execute_in_other_currency execute_on_other_plan execute_as_buyer",
        ),
        (
            "allows-other-caller allows-unknown-consultation",
            "check_as_another check_with_unknown_consultation",
        ),
        ("any-outcome", f"report_negative {FAULTY_OUTCOMES}"),
    ],
    ("extra_delivery_evidence", ReconcilingAgent): [
        (
            "any-sequence any-copy lower-figure-taken",
            "state_out_of_order copy_with_other_spend audit",
        ),
        ("always-consistent", "measure copy_of_other_statement"),
        ("any-adjustment", "adjust_too_much accept_during_dispute"),
    ],
    ("extra_human_review", GovernanceAgent): [
        (
            "crash:sync_plans",
            "sync sync_category sync_other_triggers sync_policy "
            "sync_industry sync_exempted sync_without_contact",
        ),
        (
            "allows-flag allows-category allows-policy allows-industry",
            "check_flagged check_category check_housing check_policy "
            "check_hiring check_medicine check_annex check_rights "
            "check_industry check_exempted check_without_contact",
        ),
        ("findings-are-mild suspension-ignored", "check_without_contact check_suspended"),
        ("crash:get_plan_audit_logs", "read_status"),
    ],
    ("extra_split_spend", GovernanceAgent): [
        ("allows-split-spend", "second_part"),
        ("allows-overspend allows-split-spend", ""),
        ("crash:report_plan_outcome", "report_first_part"),
    ],
    ("extra_property_lists", SuitabilityAgent): [
        ("update-lost list-survives", "rename read_deleted"),
        ("read-is-stale", "read"),
        ("every-property-complies default-account", "validate create_without_account"),
    ],
    ("extra_collection_lists", SuitabilityAgent): [
        ("any-list-token list-survives", "read_with_other_token read_with_revoked_token"),
        ("token-echoed", "read_with_other_token read_with_revoked_token"),
        ("update-lost", "read"),
    ],
    ("extra_content_standards", SuitabilityAgent): [
        (
            "other-standards no-floor policies-merged",
            "read calibrate_illegal validate read_replaced",
        ),
        ("any-policy-id", "namespaced_policy"),
    ],
    ("extra_creative_features", SuitabilityAgent): [
        ("payload-believed", "claim_identity"),
        ("open-to-all", ""),
    ],
    ("extra_brand_identity", BrandAgent): [
        ("core-left-out identity-is-private", "read_one_section read_anonymously"),
    ],
    ("extra_rights", BrandAgent): [
        (
            "elapsed-accepted any-pricing grant-shortened",
            "acquire_elapsed acquire_unknown_pricing shorten",
        ),
        ("vague-field crash:update_rights", "acquire_elapsed extend pause resume"),
    ],
    ("extra_governed_rights", BrandAgent): [
        (
            "estimate-assumed governance-ignored",
            "no_estimate zero_estimate token_without_estimate unsigned_token no_token",
        ),
        ("account-guessed", "no_account"),
        ("vague-field", "no_estimate zero_estimate"),
        ("estimate-always-needed", "flat_rate"),
    ],
    ("extra_governed_buys", BrandAgent): [
        ("any-token", "buy_with_malformed_token buy_with_unsigned_token"),
        (
            "governance-ignored",
            "buy_without_token buy_with_malformed_token buy_with_unsigned_token",
        ),
    ],
    ("extra_governed_buys", unclaimed): [
        ("any-token", "buy_with_malformed_token buy_with_unsigned_token"),
        ("governance-ignored", ""),
    ],
    ("extra_governed_buys", declared_aware): [
        (
            "governance-ignored",
            "buy_without_token buy_with_malformed_token buy_with_unsigned_token",
        ),
    ],
    ("extra_artifacts", BrandAgent): [("crash:get_media_buy_artifacts", "read_failures")],
    ("extra_brand_claims", BrandAgent): [
        (
            "signs-with-other-key anonymous-has-identity",
            "verify_signature verify_batch_signature ask_anonymously",
        ),
        ("key-not-for-signatures", "verify_signature verify_batch_signature"),
        ("crash:verify_brand_claims", "batch"),
    ],
}


def grade(agent, storyboard, second=STRANGER):
    with agent:
        options = RunOptions(
            urls=(agent.url,),
            credential=Credential(secret=TOKEN),
            second_credential=Credential(secret=second) if second else None,
            network=Network(allow_http=True),
            suite=SuiteOptions(choice="builtin"),
            allow_writes=True,
            max_staleness=0,
            storyboards=(storyboard,),
        )
        return runs.run(options)


def failed_steps(result, storyboard):
    steps = [step for step in result.steps() if step.storyboard_id == storyboard]
    return {step.step_id for step in steps if not step.passed and not step.skipped}


@pytest.mark.parametrize(("storyboard", "agent"), BREACHES)
def test_a_conforming_agent_passes(storyboard, agent):
    result = grade(agent(), storyboard)

    own = {
        step.step_id: step.outcome for step in result.steps() if step.storyboard_id == storyboard
    }
    for _, steps in BREACHES[storyboard, agent]:
        assert {own[name] for name in steps.split()} <= {"passed"}
    broken = [name for name, outcome in outcomes(result).items() if outcome == "failed"]
    assert [name for name in broken if name in RULES] == []
    assert "failed" not in own.values()


@pytest.mark.parametrize(
    ("storyboard", "agent", "faults", "steps"),
    [(*key, *breach) for key, breaches in BREACHES.items() for breach in breaches],
)
def test_a_fault_fails_its_steps_and_no_other(storyboard, agent, faults, steps):
    result = grade(agent(*faults.split()), storyboard)

    assert failed_steps(result, storyboard) == set(steps.split())


def test_an_agent_that_does_not_enforce_or_publish_is_not_passed():
    shown = outcomes(grade(GovernanceAgent("audit-mode", "no-jwks"), "extra_plans"))

    assert (shown["check_country"], shown["verify_token"]) == ("checks_not_graded", "probe_skipped")


@pytest.mark.parametrize("second", [None, "a-token-that-nobody-issued"])
def test_a_second_principal_who_is_not_let_in_shows_nothing(second):
    shown = outcomes(grade(GovernanceAgent(), "extra_plans", second))

    assert shown["check_as_stranger"] == "second_auth_required"


@pytest.mark.parametrize(
    ("fault", "outcome"),
    [("", "passed"), ("caller-left-out", "failed"), ("callers-alike", "failed")],
)
def test_an_agent_that_authenticates_callers_binds_them(fault, outcome):
    shown = outcomes(grade(BrandAgent("claims-are-private", fault), "extra_brand_claims"))

    assert shown["request_hash_binds_caller"] == outcome


def test_an_agent_that_answers_anyone_need_know_no_caller():
    shown = outcomes(grade(BrandAgent("caller-left-out"), "extra_brand_claims"))

    assert shown["request_hash_binds_caller"] not in ("passed", "failed")


@pytest.mark.parametrize(
    ("authored", "sent"),
    [(BUYER, "https://buyer.example"), ("https://seller.example", "https://seller.example")],
)
def test_the_operator_may_say_who_the_made_up_caller_is(authored, sent):
    check = support.step("check", "check_governance", sample_request={"caller": authored})
    with support.ScriptedAgent({"check_governance": {"verdict": "approved"}}) as agent:
        support.grade(agent, support.storyboard(check), context={"caller": "https://buyer.example"})

    assert agent.requests_to("check_governance")[-1]["caller"] == sent
