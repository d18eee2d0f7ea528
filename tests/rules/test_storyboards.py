"""The extra storyboards, over real sockets, on conforming and on faulty agents."""

import asyncio
from pathlib import Path

import pytest

from adcp_grade import demo
from adcp_grade.api import runs
from adcp_grade.core.options import Credential, Network, RunOptions, SuiteOptions
from adcp_grade.results.records import RULES_STORYBOARD
from adcp_grade.suite import builtin_storyboards
from tests.support import ScriptedAgent, error, outcomes


@pytest.fixture(autouse=True)
def shared_store(isolated_environment, tmp_path_factory, monkeypatch):
    """So that the storyboards are parsed once."""
    monkeypatch.setenv("ADCP_GRADE_HOME", str(tmp_path_factory.getbasetemp() / "extra-home"))


def options(url, token=None, **selection):
    return RunOptions(
        urls=(url,),
        credential=Credential(secret=token),
        network=Network(allow_http=True),
        suite=SuiteOptions(choice="builtin"),
        allow_writes=True,
        max_staleness=0,
        **selection,
    )


def grade_demo(*faults, protocol="mcp", **selection):
    async def grade():
        async with demo.serve(faults) as agent:
            url = agent.url if protocol == "mcp" else agent.a2a_url
            return await runs.run_async(options(url, agent.token, **selection))

    return asyncio.run(grade())


def with_outcome(result, *wanted):
    return {name for name, outcome in outcomes(result).items() if outcome in wanted}


DEMO_FAULTS = [
    ("extra_accounts", "conflict-executed", "reuse_key"),
    ("extra_accounts", "missing-key-accepted", "missing_key"),
    ("extra_authentication", "anonymous-caller-accepted", "anonymous_update_media_buy"),
    ("extra_authentication", "any-token-accepted", "impostor_sync_creatives"),
    ("extra_authentication", "any-token-accepted", "truncated_credential"),
    ("extra_creatives", "cursor-ignored", "cursor_advances"),
    ("extra_envelope", "context-retyped", "context_echoed"),
    ("extra_envelope", "extensions-rejected", "plain_products"),
    ("extra_idempotency", "failure-uses-up-key", "unused_key_is_free"),
    ("extra_lifecycle", "keys-shared-between-accounts", "key_on_other_account"),
    ("extra_idempotency", "replay-refreshed", "retry_gets_first_reply"),
    ("extra_lifecycle", "buys-readable-across-accounts", "read_from_other_account"),
    ("extra_lifecycle", "buys-writable-across-accounts", "update_from_other_account"),
    ("extra_lifecycle", "stale-revision-accepted", "stale_revision"),
    ("extra_lifecycle", "canceled-buy-revived", "resume_canceled"),
    ("extra_lifecycle", "confirmation-time-moves", "confirmation_time_kept"),
    ("extra_orders", "malformed-key-accepted", "short_key"),
    ("extra_orders", "naive-timestamp-accepted", "dates_without_offset"),
    ("extra_orders", "unknown-product-accepted", "unknown_product"),
    ("extra_packages", "package-update-not-stored", "budget_kept"),
    ("extra_products", "product-filters-ignored", "delivery_type_filter"),
    ("extra_products", "omitted-product-returned", "omitted_stays_out"),
    ("extra_creatives", "conflict-executed", "reuse_key"),
    ("extra_creatives", "missing-key-accepted", "missing_key"),
    ("extra_idempotency", "conflict-executed", "other_extension"),
    ("extra_idempotency", "conflict-executed", "other_webhook"),
    ("extra_idempotency", "conflict-executed", "other_task"),
    ("extra_idempotency", "anonymous-caller-accepted", "anonymous_retry"),
    ("extra_orders", "any-version-accepted", "unsupported_version"),
    ("extra_wrappers", "extensions-rejected", "plain_delivery"),
    ("extra_wrappers", "any-version-accepted", "versions_disagree"),
    ("extra_unknown_ids", "error-leaks-stack-trace", "error_hides_internals"),
]
# Optional requests for what the demo seller does not offer.
DECLINED_BY_DEMO = {"sync", "known_event", "by_date", "by_day", "by_hour", "with_exclusion"}


@pytest.mark.parametrize("protocol", ["mcp", "a2a"])
def test_the_demo_seller_passes(protocol):
    result = grade_demo(protocol=protocol, tracks=("extra",))

    missed = [step for step in result.steps() if not step.passed and not step.skipped]
    assert {step.step_id for step in missed} <= DECLINED_BY_DEMO
    assert "failed" not in {step.outcome for step in missed}
    ran = {board.storyboard_id for board in result.storyboards if board.status == "passed"}
    assert ran >= {name for name, _, _ in DEMO_FAULTS}


@pytest.mark.parametrize(("storyboard", "fault", "step"), DEMO_FAULTS)
def test_a_fault_of_the_demo_seller_is_caught(storyboard, fault, step):
    result = grade_demo(fault, storyboards=(storyboard, RULES_STORYBOARD))

    assert step in with_outcome(result, "failed")


SIGNAL = {"signal_agent_segment_id": "s", "pricing_options": [{"pricing_option_id": "o"}]}
LISTED = {"list": {"list_id": "l", "name": "Second name"}}
OFFER = {
    "product_id": "p",
    "pricing_options": [{"pricing_option_id": "o", "min_spend_per_package": 9}],
}
BOOKED = {"media_buy_id": "b"}


def unless_cheap(request):
    is_cheap = any(package["budget"] < 9 for package in request["packages"])
    return error("BUDGET_TOO_LOW") if is_cheap else BOOKED


def needing(field):
    return lambda request: BOOKED if field in request else error("INVALID_REQUEST")


# The storyboard, a step of it, a conforming agent's tools, and the tools that spoil that step.
ADVISORY = {"refine_in_brief_mode"}
SCRIPTED = [
    (
        "extra_signals",
        "other_destination",
        {
            "get_signals": {"signals": [SIGNAL]},
            "activate_signal": [{"deployments": []}] * 2 + [error("IDEMPOTENCY_CONFLICT")],
        },
        {"activate_signal": {"deployments": []}},
    ),
    (
        "extra_signals",
        "missing_key",
        {"get_signals": {"signals": [SIGNAL]}, "activate_signal": needing("idempotency_key")},
        {"activate_signal": BOOKED},
    ),
    (
        "extra_idempotency",
        "fresh_key",
        {"get_products": {"products": [OFFER]}, "create_media_buy": error("ACCOUNT_SUSPENDED")},
        {"create_media_buy": [error("INVALID_REQUEST")] * 3 + [BOOKED]},
    ),
    (
        "extra_lifecycle",
        "update_without_account",
        {
            "get_products": {"products": [OFFER]},
            "create_media_buy": BOOKED | {"packages": [{"package_id": "k"}]},
            "update_media_buy": needing("account"),
        },
        {"update_media_buy": BOOKED},
    ),
    (
        "extra_products",
        "refine_in_brief_mode",
        {"get_products": error("INVALID_REQUEST")},
        {"get_products": {"products": [OFFER]}},
    ),
    (
        "extra_envelope",
        "plain_products",
        {"get_products": error("ACCOUNT_NOT_FOUND")},
        {"get_products": [error("INVALID_REQUEST"), {"products": []}]},
    ),
    (
        "extra_authentication",
        "made_up_password",
        {"create_media_buy": BOOKED, "get_media_buys": error("AUTH_REQUIRED")},
        {"get_media_buys": {"media_buys": []}},
    ),
    (
        "extra_property_lists",
        "read_deleted",
        {
            "create_property_list": LISTED,
            "update_property_list": LISTED,
            "get_property_list": [LISTED, error("REFERENCE_NOT_FOUND")],
            "delete_property_list": {"deleted": True},
        },
        {"get_property_list": LISTED},
    ),
    (
        "extra_sessions",
        "late_message",
        {
            "si_initiate_session": {"session_id": "s", "session_status": "active"},
            "si_terminate_session": {"terminated": True},
            "si_send_message": error("SESSION_TERMINATED"),
        },
        {"si_send_message": {"session_status": "active"}},
    ),
    (
        "extra_orders",
        "below_minimum",
        {"get_products": {"products": [OFFER]}, "create_media_buy": unless_cheap},
        {"create_media_buy": BOOKED},
    ),
    (
        "extra_unknown_ids",
        "read",
        {"get_media_buys": {"media_buys": []}},
        {"get_media_buys": {"media_buys": [{"media_buy_id": "no-such-media-buy"}]}},
    ),
    (
        "extra_unknown_ids",
        "read",
        {"get_media_buys": error("MEDIA_BUY_NOT_FOUND")},
        {"get_media_buys": error("INTERNAL_ERROR")},
    ),
    (
        "extra_authentication",
        "anonymous_create_media_buy",
        {"create_media_buy": error("AUTH_REQUIRED")},
        {"create_media_buy": error("PRODUCT_NOT_FOUND")},
    ),
]


@pytest.mark.parametrize(("storyboard", "step", "tools", "faults"), SCRIPTED)
def test_a_step_tells_a_faulty_agent_from_a_conforming_one(storyboard, step, tools, faults):
    capabilities = {"adcp": {"major_versions": [3], "idempotency": {"supported": True}}}
    capabilities["media_buy"] = {"buying_modes": ["brief", "refine"]}
    missed = "tolerated" if step in ADVISORY else "failed"
    for changes, outcome in (({}, "passed"), (faults, missed)):
        with ScriptedAgent(tools | changes, capabilities=capabilities) as agent:
            result = runs.run(options(agent.url, storyboards=(storyboard,)))

        assert outcomes(result)[step] == outcome


def test_a_seller_who_books_nothing_is_not_failed_for_its_refusals():
    tools = {"get_products": {"products": [OFFER]}, "create_media_buy": error("ACCOUNT_SUSPENDED")}
    with ScriptedAgent(tools) as agent:
        result = runs.run(options(agent.url, storyboards=("extra_orders", "extra_lifecycle")))

    assert {each.storyboard_id for each in result.steps() if each.outcome == "failed"} <= {
        RULES_STORYBOARD  # this stub lacks tools, and its errors lack fields
    }
    assert outcomes(result)["dates_without_offset"] == "skip_if"


def test_every_write_names_a_sandbox_account():
    tools = {"get_products": {"products": [OFFER]}, "update_media_buy": BOOKED}
    tools["create_media_buy"] = BOOKED | {"packages": [{"package_id": "k"}] * 2}
    capabilities = {"adcp": {"major_versions": [3], "idempotency": {"supported": True}}}
    with ScriptedAgent(tools, capabilities=capabilities) as agent:
        runs.run(options(agent.url, tracks=("extra",)))

    writes = agent.requests_to("create_media_buy") + agent.requests_to("update_media_buy")
    assert len(writes) > 30
    # One update names no account on purpose, and is of a buy on the sandbox account.
    unnamed = [request for request in writes if "account" not in request]
    assert [request.get("media_buy_id") for request in unnamed] == [BOOKED["media_buy_id"]]
    assert all(each["account"].get("sandbox") is True for each in writes if each not in unnamed)


@pytest.mark.parametrize("name", ["extra_offered_actions", "extra_outside_buys"])
def test_the_demo_passes_every_step_of(name):
    result = grade_demo(storyboards=(name,))

    assert {step.outcome for step in result.steps() if step.storyboard_id == name} == {"passed"}
    assert not with_outcome(result, "failed")


def extra_storyboards():
    return [each.storyboard for each in builtin_storyboards() if each.storyboard.track == "extra"]


def test_every_storyboard_is_tested_and_cites_the_spec():
    boards = extra_storyboards()

    tests = "".join(path.read_text("utf-8") for path in Path(__file__).parents[1].rglob("*.py"))
    assert [board.id for board in boards if f'"{board.id}"' not in tests] == []
    assert all(step.doc_ref for board in boards for _, step in board.steps())
