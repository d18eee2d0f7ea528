"""A default run heeds every sign that its writes would be real."""

import asyncio
import time

import pytest

from adcp_grade import Network, RunOptions
from adcp_grade.client.client import Client
from adcp_grade.client.connection import connected
from adcp_grade.core.exchange import Purpose
from adcp_grade.core.redaction import Redactor
from adcp_grade.spec.tasks import CONTROLLER
from tests.client.test_sandbox import ACCOUNT, HAS_SANDBOX, TOOLS, buy, grade
from tests.support import Http, ScriptedAgent, outcomes, step, storyboard

SERVES_US = {CONTROLLER: {"success": True, "scenarios": []}}
ASSIGNS_IDS = {"account": {"sandbox": True, "require_operator_auth": True}}


def buys_made(tools, *steps, capabilities=HAS_SANDBOX, **options):
    with ScriptedAgent({**TOOLS, **tools}, capabilities=capabilities) as agent:
        grade(agent, storyboard(*steps), **options)
    return len(agent.requests_to("create_media_buy"))


@pytest.mark.parametrize(
    ("said", "is_throwaway", "buys"),
    [
        ({}, False, 1),
        ({"sandbox": True}, False, 1),
        ({"sandbox": False}, False, 0),
        ({"sandbox": False}, True, 1),
    ],
)
def test_no_order_follows_a_sandbox_search_that_was_served_as_live(said, is_throwaway, buys):
    tools = {"get_products": {"products": [], **said}}
    steps = step("search", "get_products", sample_request={"account": ACCOUNT}), buy()
    assert buys_made(tools, *steps, allow_writes=is_throwaway) == buys


@pytest.mark.parametrize(("listed_as_live", "buys"), [("made", 0), ("theirs", 1)])
def test_an_account_opened_without_a_word_of_sandbox_is_looked_up_first(listed_as_live, buys):
    tools = {"list_accounts": {"accounts": [{"account_id": listed_as_live, "sandbox": False}]}}
    assert buys_made(tools, buy()) == buys


@pytest.mark.parametrize(("name", "buys"), [("mb_1", 1), ("theirs", 2)])
def test_no_order_follows_a_list_that_has_our_buy_on_a_live_account(name, buys):
    row = {"media_buy_id": name, "account": {"account_id": "real", "sandbox": False}}
    steps = buy(), step("read", "get_media_buys"), buy("next")
    assert buys_made({"get_media_buys": {"media_buys": [row]}}, *steps) == buys


@pytest.mark.parametrize(("is_sandbox", "buys"), [(False, 1), (True, 2)])
def test_a_submitted_order_is_asked_after_before_the_next(is_sandbox, buys):
    result = {"media_buy_id": "mb_1", "sandbox": is_sandbox}
    tools = {
        "create_media_buy": {"status": "submitted", "task_id": "t1"},
        "get_task_status": {
            "status": "completed",
            "task_type": "create_media_buy",
            "result": result,
        },
    }
    assert buys_made(tools, buy(), buy("next")) == buys


@pytest.mark.parametrize(
    ("declared", "outcome"),
    [(HAS_SANDBOX, "passed"), ({}, "no_sandbox"), (ASSIGNS_IDS, "no_sandbox")],
)
def test_every_replica_must_declare_the_same_sandbox(declared, outcome):
    with (
        ScriptedAgent(TOOLS, capabilities=HAS_SANDBOX) as first,
        ScriptedAgent(TOOLS, capabilities=declared) as second,
    ):
        result = grade([first, second], storyboard(buy("first"), buy("second")))
    assert set(outcomes(result).values()) == {outcome}
    assert bool(second.requests_to("create_media_buy")) == (outcome == "passed")


@pytest.mark.parametrize("declared", [{}, ASSIGNS_IDS])
@pytest.mark.parametrize(("said", "buys"), [({"sandbox": False}, 0), ({}, 1)])
def test_a_controller_does_not_count_beside_a_live_account(declared, said, buys):
    tools = {**SERVES_US, "list_accounts": {"accounts": [{"account_id": "real", **said}]}}
    assert buys_made(tools, buy(), capabilities=declared) == buys


def test_a_deployment_with_both_kinds_of_account_is_written_to_in_its_sandbox():
    listed = [{"account_id": "real", "sandbox": False}, {"account_id": "test", "sandbox": True}]
    tools = {**TOOLS, **SERVES_US, "list_accounts": {"accounts": listed}}
    with ScriptedAgent(tools, capabilities=ASSIGNS_IDS) as agent:
        result = grade(agent, storyboard(buy(), step("plans", "sync_plans")))
    assert outcomes(result) == {"buy": "passed", "plans": "outside_sandbox"}


@pytest.mark.parametrize(("error", "buys"), [("FORBIDDEN", 0), ("UNKNOWN_SCENARIO", 1)])
def test_a_controller_that_only_lists_its_scenarios_does_not_count(error, buys):
    def controller(sent):
        if sent["scenario"] == "list_scenarios":
            return SERVES_US[CONTROLLER]
        return {"success": False, "error": error}

    assert buys_made({CONTROLLER: controller}, buy(), capabilities={}) == buys


@pytest.mark.parametrize(("value", "buys"), [("true", 0), (1, 0), (False, 1), (None, 1)])
def test_a_mistyped_account_model_is_read_in_the_way_that_writes_less(value, buys):
    declared = {"account": {"sandbox": True, "require_operator_auth": value}}
    assert buys_made({}, buy(), capabilities=declared) == buys


@pytest.mark.parametrize(
    ("row", "is_throwaway", "buys"),
    [
        ({"action": "created", "status": "active", "sandbox": True}, False, 1),
        ({"action": "failed", "errors": [{"code": "UNSUPPORTED_FEATURE"}]}, False, 0),
        ({"action": "created", "status": "rejected"}, False, 0),
        ({"action": "created", "status": "pending_approval"}, False, 0),
        ({"action": "created", "status": "pending_approval", "sandbox": True}, False, 1),
        ({"action": "failed", "errors": [{"code": "UNSUPPORTED_FEATURE"}]}, True, 1),
    ],
)
def test_no_order_is_placed_on_a_sandbox_that_the_seller_would_not_open(row, is_throwaway, buys):
    tools = {"sync_accounts": {"accounts": [row]}}
    assert buys_made(tools, buy(), allow_writes=is_throwaway) == buys


@pytest.mark.parametrize(
    "reply", [Http(500), {"accounts": []}, {"status": "submitted", "task_id": "t1"}]
)
def test_no_order_is_placed_on_a_sandbox_whose_declaration_gave_no_account(reply):
    assert buys_made({"sync_accounts": reply}, buy()) == 0


@pytest.mark.parametrize("can_list", [True, False])
@pytest.mark.parametrize(("error", "buys"), [("FORBIDDEN", 0), ("NOT_FOUND", 1)])
def test_a_controller_that_checks_the_scenario_first_is_seen_through(error, buys, can_list):
    def controller(sent):
        if sent["scenario"] == "list_scenarios" and can_list:
            return {"success": True, "scenarios": ["seed_product", "force_creative_status"]}
        is_known = sent["scenario"] == "force_creative_status" and sent["params"]["creative_id"]
        return {"success": False, "error": error if is_known else "UNKNOWN_SCENARIO"}

    assert buys_made({CONTROLLER: controller}, buy(), capabilities={}) == buys


def filtering(live, sandboxes):
    """A `list_accounts` that flags nothing, and gives one account a page."""

    def list_accounts(sent):
        names = {True: sandboxes, False: live, None: live + sandboxes}[sent.get("sandbox")]
        at = int(sent.get("pagination", {}).get("cursor", 0))
        return {
            "accounts": [{"account_id": name} for name in names[at : at + 1]],
            "pagination": {"has_more": at + 1 < len(names), "cursor": str(at + 1)},
        }

    return list_accounts


@pytest.mark.parametrize(
    ("listing", "buys"),
    [
        (filtering([], ["a", "b"]), 1),
        (filtering(["a", "b"], ["a", "b"]), 1),
        (filtering(["a", "real"], ["a"]), 0),
        (Http(500), 0),
        (lambda sent: Http(400) if sent else {"accounts": []}, 1),
        ({"accounts": [], "pagination": {"has_more": True, "cursor": "same"}}, 0),
    ],
)
def test_a_controller_counts_only_if_the_whole_list_has_no_live_account(listing, buys):
    assert buys_made({**SERVES_US, "list_accounts": listing}, buy(), capabilities={}) == buys


@pytest.mark.parametrize("account", [None, {"account_id": "made"}])
@pytest.mark.parametrize(("live", "sandboxes", "buys"), [(["made"], [], 0), (["x"], ["made"], 1)])
def test_no_order_is_placed_on_an_account_that_only_the_filter_shows_live(
    account, live, sandboxes, buys
):
    assert buys_made({"list_accounts": filtering(live, sandboxes)}, buy(), account=account) == buys


@pytest.mark.parametrize(("is_sandbox", "buys"), [(False, 1), (True, 4)])
def test_submitted_orders_do_not_overlap_before_one_is_known_to_be_a_test(is_sandbox, buys):
    result = {"media_buy_id": "mb_1", "sandbox": is_sandbox}
    poll = {"status": "completed", "task_type": "create_media_buy", "result": result}
    tools = {
        **TOOLS,
        "create_media_buy": lambda _: time.sleep(0.05) or {"status": "submitted", "task_id": "t"},
        "get_task_status": poll,
    }

    async def order_at_once(options):
        async with connected(options, Redactor(), lambda _: None, undo=False) as agents:
            client = await Client.open(agents.default, scope="orders")
            order = {"account": client.account}
            sends = [client.send("create_media_buy", order, Purpose()) for _ in range(4)]
            await asyncio.gather(*sends, return_exceptions=True)

    with ScriptedAgent(tools, capabilities=HAS_SANDBOX) as agent:
        asyncio.run(order_at_once(RunOptions(urls=(agent.url,), network=Network(allow_http=True))))
    assert len(agent.requests_to("create_media_buy")) == buys
