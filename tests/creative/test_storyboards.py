"""The creative, signals and brand-conversation storyboards, on agents with one lapse each."""

from functools import cache

import pytest

from adcp_grade.api import runs
from adcp_grade.core.options import Credential, Network, RunOptions, SuiteOptions
from adcp_grade.storyboard.plan.manifests import format_samples
from tests.agents.brand_chat import BrandChat
from tests.agents.signal_shop import TOKEN, SignalShop
from tests.agents.studio import FORMATS, Studio
from tests.support import outcomes


def strict_seller(*lapses):
    return Studio(*lapses, demands_provenance=True)


def later_studio(*lapses):
    return Studio(*lapses, version="3.2")


# For each storyboard: its conforming agent, and the steps that each lapse of that agent must fail.
BREACHES = {
    "extra_creatives": (
        Studio,
        {
            "made_up_format": "unknown_id",
            "string_id": "by_string_id",
            "deleting": "delete_missing_with_ids",
        },
    ),
    "extra_product_formats": (
        Studio,
        {"bare_template": "templates", "no_list_creative_formats": "formats"},
    ),
    "extra_library": (
        Studio,
        {
            "no_list_creative_formats": "formats",
            "no_sync_creatives": "sync",
            "no_list_creatives": "with_extras filter_extension with_pricing read_back",
            "no_get_creative_delivery": "delivery",
            "wrong_type": "wrong_asset_type",
            "unknown_format": "unknown_format",
            "string_id": "string_format_id",
            "missing_asset": "missing_asset",
            "vague": "missing_asset_is_named value_not_allowed",
            "unknown_asset": "unknown_asset",
            "width": "wrong_size",
            "duration_ms": "wrong_duration",
            "length": "long_text",
            "value": "value_not_allowed",
            "macros": "macros",
            "reads_templates": "template_text",
            "placement_ids": "ignored_placement_ids",
            "forgets": "build_from_library",
        },
    ),
    "extra_previews": (
        Studio,
        {
            "no_preview_creative": "preview batch",
            "preview_gone": "preview_url",
            "first_preview_gone": "preview_url",
            "string_id": "string_format_id",
            "wrong_type": "wrong_asset_type batch_item",
            "missing_asset": "missing_asset",
            "unknown_format": "unknown_format",
            "unknown_asset": "unknown_asset",
            "width": "wrong_size",
            "length": "long_text",
            "macros": "macros",
        },
    ),
    "extra_builds": (
        Studio,
        {
            "no_build_creative": "build",
            "string_id": "string_format_id",
            "macro_values": "unknown_macro",
            "drops_assets": "built_manifest",
            "wrong_type": "wrong_asset_type",
            "unknown_format": "unknown_format",
            "missing_asset": "missing_asset",
            "unknown_asset": "unknown_asset",
            "macros": "macros",
            "disclosure": "impossible_disclosure",
        },
    ),
    "extra_build_options": (
        Studio,
        {
            "blocks_on_provenance": "with_provenance",
            "blocks_on_rights": "with_rights",
            "defers": "with_webhook",
            "vague": "one_bad_format cap_in_other_currency unlisted_evaluator",
            "signal_conditions": "with_signal",
            "currency": "cap_in_other_currency",
            "evaluator": "unlisted_evaluator",
        },
    ),
    "extra_capability_builds": (
        later_studio,
        {
            "unknown_capability": "unknown_capability one_bad_capability "
            "preview_unknown_capability",
            "vague": "one_bad_capability",
        },
    ),
    "extra_canonical_creatives": (
        later_studio,
        {
            "drops_rights": "rights_are_listed",
            "missing_asset": "sync_missing_slot sync_without_catalog preview_missing_slot "
            "validate_missing_slot",
            "custom_event": "custom_event",
        },
    ),
    "extra_transformers": (
        Studio,
        {
            "unpriced": "priced_when_asked",
            "expanding": "expand",
            "config_key": "unknown_key",
            "config_range": "out_of_range",
            "config_value": "unlisted_value",
            "vague": "unknown_key out_of_range unlisted_value",
            "target": "foreign_target",
            "currency": "cap_in_other_currency",
        },
    ),
    "extra_provenance": (
        strict_seller,
        {
            "provenance": "no_provenance",
            "provenance.digital_source_type": "no_source_type",
            "provenance.disclosure": "no_disclosure",
            "provenance.embedded_provenance": "no_embedded",
            "verifier": "unlisted_verifier",
        },
    ),
    "extra_rejected_creatives": (
        Studio,
        {
            "no_reason": "listed_with_reason",
            "overlooks_suspension": "read_impaired",
            "assigns_rejected": "assign_rejected book_with_rejected",
        },
    ),
    "extra_assignments": (
        Studio,
        {
            "reads_alias": "assign_with_alias",
            "dies_with_buy": "list_after",
            "single_use": "book_again",
        },
    ),
    "extra_vast": (
        later_studio,
        {"xml": "not_xml", "root": "other_root", "vast_version": "other_version"},
    ),
    "extra_signals": (
        SignalShop,
        {
            "keys_for_all": "anonymous_search",
            "platforms_only": "activate_on_agent",
            "no_key": "key_on_agent",
        },
    ),
    "extra_signal_discovery": (
        SignalShop,
        {
            "no_get_signals": "search two_page_sizes filter_extension",
            "any_credential": "made_up_credential",
        },
    ),
    "extra_signal_feed": (
        SignalShop,
        {
            "needs_account": "without_account",
            "loses_cursor": "next_page",
            "no_conditions": "same_version",
            "wholesale_feed_version": "other_version",
            "pricing_version": "other_pricing_version",
            "order_counts": "reordered",
        },
    ),
    "extra_governed_signals": (
        SignalShop,
        {"no_approval": "no_context", "any_approval": "made_up_context"},
    ),
    "extra_sessions": (
        BrandChat,
        {
            "counts": "offering_again open_last",
            "no_si_initiate_session": "open open_on_offering open_to_buy open_to_finish "
            "open_to_time_out",
            "no_si_send_message": "message",
            "will_not_sell": "ask_to_buy",
            "talks_when_terminated": "late_message",
            "talks_when_complete": "message_after_handoff",
            "user_exit": "terminate leave_offering",
            "handoff_transaction": "handoff_transaction",
            "handoff_complete": "handoff_complete",
            "session_timeout": "session_timeout",
            "host_terminated": "host_terminated",
        },
    ),
}
# These two also test retries, which the agents here do not remember.
PARTLY_SERVED = ("extra_creatives", "extra_signals")
# Steps of a later release, or for an agent that has no products or takes no uploads.
NOT_FOR_THE_STUDIO = {
    "extra_library": {"by_asset_type", "own_delivery", "build_listed", "unknown_asset_at_a_seller"},
    "extra_rejected_creatives": {"formats"},
}


@pytest.fixture(autouse=True)
def shared_store(isolated_environment, tmp_path_factory, monkeypatch):
    """So that the storyboards are parsed once."""
    monkeypatch.setenv("ADCP_GRADE_HOME", str(tmp_path_factory.getbasetemp() / "extra-home"))


@cache
def graded(storyboard, *lapses, kind=None):
    with (kind or BREACHES[storyboard][0])(*lapses) as agent:
        options = RunOptions(
            urls=(agent.url,),
            credential=Credential(secret=TOKEN),
            network=Network(allow_http=True),
            suite=SuiteOptions(choice="builtin"),
            storyboards=(storyboard,),
            allow_writes=True,
            max_staleness=0,
        )
        return runs.run(options)


@pytest.mark.parametrize("storyboard", [name for name in BREACHES if name not in PARTLY_SERVED])
def test_a_conforming_agent_passes_every_step(storyboard):
    steps = [step for step in graded(storyboard).steps() if step.storyboard_id == storyboard]

    assert steps
    missed = {step.step_id: step.error or step.skip for step in steps if step.outcome != "passed"}
    assert missed.keys() == NOT_FOR_THE_STUDIO.get(storyboard, set()), missed


@pytest.mark.parametrize(
    ("storyboard", "lapse"),
    [(name, lapse) for name, (_, lapses) in BREACHES.items() for lapse in lapses],
)
def test_a_lapse_fails_its_steps(storyboard, lapse):
    conforming, faulty = outcomes(graded(storyboard)), outcomes(graded(storyboard, lapse))

    for step in BREACHES[storyboard][1][lapse].split():
        assert (step, conforming[step], faulty[step]) == (step, "passed", "failed")


@pytest.mark.parametrize(("lapses", "outcome"), [((), "passed"), (("asset_types",), "failed")])
def test_a_filter_of_a_later_release_must_not_be_refused(lapses, outcome):
    result = graded("extra_library", *lapses, kind=later_studio)

    assert outcomes(result)["by_asset_type"] == outcome


def library_of_a_seller(*lapses):
    agent = Studio(*lapses)
    agent.capabilities["supported_protocols"] = ["creative", "media_buy"]
    return agent


@pytest.mark.parametrize("lapses", [(), ("unknown_asset",)])
def test_a_seller_that_takes_an_undefined_asset_is_only_advised_against_it(lapses):
    steps = {
        s.step_id: s for s in graded("extra_library", *lapses, kind=library_of_a_seller).steps()
    }
    advised = steps["unknown_asset_at_a_seller"]

    assert (steps["unknown_asset"].outcome, advised.outcome) == ("skipped", "passed")
    assert any(check.missed for check in advised.validations) == bool(lapses)


def ad_server(*lapses):
    agent = Studio(*lapses)
    del agent.tools["sync_creatives"]
    manifest = format_samples(FORMATS)["valid"]["manifest"]
    agent.library["own"] = manifest | {"creative_id": "own", "status": "approved"}
    return agent


@pytest.mark.parametrize(
    ("lapses", "outcome"), [((), "passed"), (("forgets", "no_get_creative_delivery"), "failed")]
)
def test_a_library_that_takes_no_uploads_is_tested_on_what_it_lists(lapses, outcome):
    found = outcomes(graded("extra_library", *lapses, kind=ad_server))

    assert (found["own_delivery"], found["build_listed"]) == (outcome, outcome)


def test_a_dry_run_that_is_applied_is_only_advised_against():
    assert outcomes(graded("extra_library", "dry_run"))["after_dry_run"] == "tolerated"


def test_a_seller_that_demands_no_provenance_is_sent_no_creative():
    with Studio() as agent:
        runs.run(
            RunOptions(
                urls=(agent.url,),
                network=Network(allow_http=True),
                suite=SuiteOptions(choice="builtin"),
                storyboards=("extra_provenance",),
                allow_writes=True,
            )
        )

    assert agent.requests_to("get_products")
    assert agent.requests_to("sync_creatives") == []
