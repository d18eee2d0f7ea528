"""The media-buy storyboards pass a conforming seller, and each step catches its own lapse."""

import pytest

from adcp_grade.api import runs
from adcp_grade.results.records import RULES_STORYBOARD
from adcp_grade.suite import builtin_storyboards
from tests.agents.seller import Seller
from tests.rules.test_storyboards import options, shared_store  # noqa: F401

# For each storyboard, the steps that catch the lapse of the same name.
IN_3_1 = {
    "extra_product_queries": """
        rare_metrics unknown_vendor include_by_default include_on_new_session""",
    "extra_wholesale": "reordered_filters",
    "extra_proposals": "buy_draft mixed_finalize finalize_with_unknown",
    "extra_order_terms": """
        reversed_flight package_outlasts_buy catalogs_of_one_type unknown_audience past_start
        unknown_format_option unknown_vendor_metric undeclared_metro_system undeclared_match_type
        odd_view_duration unknown_event_source""",
    "extra_product_terms": """
        option_beside_legacy_id bare_format_kind repeated_signal_group registry_format_id
        own_kind_and_params other_size other_named_size""",
    "extra_targeting": """
        countries regions metros postal_codes older_postal_codes language age keywords
        negative_keywords proximity""",
    "extra_changes": """
        race half_good read_unchanged rewrite_metrics report_after cancel_alone cancel_again
        read_canceled""",
    "extra_delivery": "feedback",
    "extra_audiences": "clear_email clear_phone discover discover_after",
    "extra_catalogs": "discover",
    "extra_events": "discover unknown_source no_value_field odd_window",
}
IN_3_2 = {
    "extra_product_terms": "option_beside_unknown_id",
    "extra_terms_3_2": """
        read_named two_ways_to_bid region_both_ways unknown_region reversed_ages contradictory_brief
        wrong_total wrong_new_total other_currency new_currency undeclared_optimization""",
    "extra_direct_buy": "package_twice stale_control",
    "extra_negotiation": """
        undeclared_outcome_target undeclared_alternatives decline_twice finalize_again
        wrong_digest""",
    "extra_catalogs": "undeclared",
}
WITH_OPTIONS = {
    "extra_terms_3_2": "minimum_over_total",
    "extra_catalogs": "item_twice wrong_revision past_expiry",
    "extra_direct_buy": "",
}
SELLERS = [("3.1", False, IN_3_1), ("3.2", False, IN_3_2), ("3.2", True, WITH_OPTIONS)]
LAPSES = [
    (board, step, release, has_options)
    for release, has_options, table in SELLERS
    for board, steps in table.items()
    for step in steps.split()
]
STORYBOARDS = {*IN_3_1, *IN_3_2}


def grade(seller, *boards):
    with seller.agent() as agent:
        result = runs.run(options(agent.url, storyboards=boards))
    return [step for step in result.steps() if step.storyboard_id in boards]


def missed(steps):
    return {step.step_id for step in steps if not step.passed and not step.skipped}


@pytest.mark.parametrize(("release", "has_options", "table"), SELLERS)
def test_a_conforming_seller_passes(release, has_options, table):
    steps = grade(Seller(release, has_options=has_options), *table)

    assert missed(steps) <= {"alternatives"}  # which it rules out, as it may
    passed = {(step.storyboard_id, step.step_id) for step in steps if step.outcome == "passed"}
    wanted = {(board, step) for board, names in table.items() for step in names.split()}
    assert wanted - passed <= {("extra_changes", "cancel_alone")}  # it follows only a refusal


@pytest.mark.parametrize(("board", "step", "release", "has_options"), LAPSES)
def test_a_step_catches_its_lapse(board, step, release, has_options):
    steps = grade(Seller(release, step, has_options), board)

    assert step in missed(steps)


def test_a_dry_run_that_is_stored_is_noticed():
    assert missed(grade(Seller(lapse="dry_run"), "extra_catalogs")) == {"discover"}


@pytest.mark.parametrize(
    ("board", "lapse", "rules"),
    [
        # This seller books whatever signals and goals these orders have.
        ("extra_product_terms", "", {"signal_groups_are_echoed", "goal_fits_product"}),
        ("extra_delivery", "", {"undeclared_granularity_is_refused"}),
        ("extra_changes", "stale_revision", {"stale_revision_is_refused"}),
        ("extra_product_queries", "", {"vendor_metrics_filter"}),
    ],
)
def test_optional_steps_put_their_rules_to_the_test(board, lapse, rules):
    assert rules <= missed(grade(Seller(lapse=lapse), board, RULES_STORYBOARD))


def test_a_refused_format_option_must_be_named():
    assert missed(grade(Seller(lapse="field"), "extra_order_terms")) == {"unknown_format_option"}


def test_a_seller_who_cancels_nothing_is_not_failed():
    class Unyielding(Seller):
        def update_media_buy(self, request):
            self.refuse("any", request.get("canceled"), "NOT_CANCELLABLE")
            return super().update_media_buy(request)

    steps = {step.step_id: step.outcome for step in grade(Unyielding(), "extra_changes")}

    assert (steps["cancel"], steps["cancel_alone"]) == ("tolerated", "passed")
    assert "failed" not in steps.values()


def test_every_step_that_can_fail_has_a_lapse():
    boards = [each.storyboard for each in builtin_storyboards()]
    required = {
        (board.id, step.id)
        for board in boards
        for phase, step in board.steps()
        if board.id in STORYBOARDS and not phase.optional
    }

    assert required == {(board, step) for board, step, _, _ in LAPSES}
