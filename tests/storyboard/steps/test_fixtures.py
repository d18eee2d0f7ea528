"""Fixtures: seeding them, or finding the seller's own to stand for them."""

import json
import re

import pytest

from adcp_grade.spec.schemas import Schemas
from adcp_grade.storyboard.plan.handles import Handles, matches
from adcp_grade.suite.model import MatchClause
from tests.support import ScriptedAgent, error, grade, outcomes, step, storyboard
from tests.support.playing import CONTROLLER, OK, last_step, play

SCHEMAS = {
    "manifest.json": {"tools": {"create_media_buy": {"request_schema": "buys/buy.json"}}},
    "buys/buy.json": {
        "properties": {"packages": {"items": {"$ref": "/schemas/3.1.0/package.json"}}}
    },
    "package.json": {
        "allOf": [{"properties": {"product_id": {"$ref": "#/definitions/id"}}}],
        "properties": {"pricing_option_id": {"x-entity": "product_pricing_option"}},
        "definitions": {"id": {"x-entity": "product"}},
    },
}
DISPLAY = [{"path": "/channels", "operator": "contains_all", "value": ["display"]}]
CPM = [{"path": "/pricing_model", "operator": "equals", "value": "cpm"}]
EITHER = ["seed", "discover"]
BUY = step(
    "buy",
    "create_media_buy",
    sample_request={
        "po_number": "first",
        "packages": [{"product_id": h, "pricing_option_id": "cpm"} for h in ("first", "second")],
    },
)


def product(name, channel="display"):
    prices = [{"pricing_option_id": f"{name}-{m}", "pricing_model": m} for m in ("cpc", "cpm")]
    return {"product_id": name, "channels": [channel], "pricing_options": prices}


PAGES = [
    {
        "products": [product("z"), product("a", "audio")],
        "pagination": {"has_more": True, "cursor": "2"},
    },
    {"products": [product("b")], "pagination": {"has_more": False}},
]


def board(**rule):
    handles = ("first", "second")
    return {
        "prerequisites": {"controller_seeding": True},
        "fixtures": {
            "products": [{"product_id": h} for h in handles],
            "pricing_options": [{"product_id": h, "pricing_option_id": "cpm"} for h in handles],
        },
        "fixture_resolution": {
            "products": [
                {"handle": h, "strategies": EITHER, "match": DISPLAY, **rule} for h in handles
            ],
            "pricing_options": [
                {"handle": "cpm", "product_handle": h, "strategies": EITHER, "match": CPM, **rule}
                for h in handles
            ],
        },
    }


def resolve(tools, *steps, modes=("brief", "wholesale"), **rule):
    tools = {"create_media_buy": OK, **tools}
    declared = {"media_buy": {"buying_modes": modes}}
    return play(tools, BUY, *steps, board=board(**rule), schemas=SCHEMAS, capabilities=declared)


def bought(agent):
    (request,) = agent.requests_to("create_media_buy")
    assert request["po_number"] == "first"
    return [(each["product_id"], each["pricing_option_id"]) for each in request["packages"]]


def controller(*scenarios, reply=None):
    listing = {"success": True, "scenarios": list(scenarios)}
    return lambda r: listing if r["scenario"] == "list_scenarios" else reply or {"success": True}


def test_seeded_fixtures_keep_their_ids():
    seeds = controller("seed_product", "seed_pricing_option")
    agent, result = resolve({CONTROLLER: seeds, "get_products": PAGES})
    assert bought(agent) == [("first", "cpm"), ("second", "cpm")]
    assert agent.requests_to("get_products") == []
    assert [each["strategy"] for each in result.storyboards[0].fixture_resolutions] == ["seed"] * 4


def test_discovery_reads_every_page_and_binds_each_handle_to_its_own_product():
    agent, result = resolve({"get_products": PAGES})
    assert bought(agent) == [("b", "b-cpm"), ("z", "z-cpm")]
    pages = agent.requests_to("get_products")
    assert [page["pagination"].get("cursor") for page in pages] == [None, "2"]
    assert all(page["buying_mode"] == "wholesale" and "brief" not in page for page in pages)
    record = result.run_summary.fixture_resolutions[-1]
    assert (record["product_handle"], record["status"]) == ("second", "resolved")
    assert record["seller_ids"] == {"product_id": "z", "pricing_option_id": "z-cpm"}
    assert record["requirements"] == CPM
    assert [a["disposition"] for a in record["strategies_attempted"]] == ["unavailable", "resolved"]


def test_controller_calls_name_the_sellers_ids_too():
    params = {"product_id": "second", "pricing_option_id": "cpm"}
    force = step("force", CONTROLLER, sample_request={"scenario": "force_x", "params": params})
    agent, _ = resolve({"get_products": PAGES, CONTROLLER: controller("force_x")}, force)
    sent = agent.requests_to(CONTROLLER)[-1]["params"]
    assert sent == {"product_id": "z", "pricing_option_id": "z-cpm"}


def test_bindings_hold_in_every_pass():
    tools = {"get_products": PAGES, "create_media_buy": OK}
    with ScriptedAgent(tools) as one, ScriptedAgent(tools) as two:
        grade([one, two], storyboard(BUY, **board()), schemas=SCHEMAS, strategy="multi-pass")
    assert bought(one) == bought(two) == [("b", "b-cpm"), ("z", "z-cpm")]


def test_one_product_stands_for_two_handles_only_if_both_allow_it():
    tools = {"get_products": {"products": [product("only")]}}
    assert bought(resolve(tools, allow_reuse=True)[0]) == [("only", "only-cpm")] * 2
    agent, result = resolve(tools)
    assert outcomes(result) == {"buy": "fixture_unsatisfied"}
    assert "product:second, pricing_option:second/cpm" in last_step(result).skip.detail
    assert (result.status, agent.requests_to("create_media_buy")) == ("nothing_graded", [])


@pytest.mark.parametrize(
    "tools",
    [
        {"get_products": error("INVALID_REQUEST")},
        {"get_products": OK},
        {"get_products": PAGES[:1]},
        {"get_products": {"products": [product("a")], "pagination": {"has_more": True}}},
        {"get_products": PAGES, CONTROLLER: controller("seed_product", reply={"success": False})},
    ],
    ids=["refused", "no list", "cursor repeats", "no cursor", "seed fails"],
)
def test_a_strategy_that_breaks_is_a_failure_with_no_fallback(tools):
    _, result = resolve(tools)
    assert (result.status, outcomes(result)["buy"]) == ("failing", "controller_seeding_failed")
    (record,) = result.storyboards[0].fixture_resolutions
    assert record["status"] == record["strategies_attempted"][-1]["disposition"] == "failed"


def test_a_seller_may_refuse_a_wholesale_listing_that_it_never_declared():
    _, result = resolve({"get_products": error("UNSUPPORTED_FEATURE")}, modes=["brief"])
    assert outcomes(result) == {"buy": "fixture_unsatisfied"}


SEEDED = {
    "prerequisites": {"controller_seeding": True},
    "fixtures": {
        "media_buys": [{"media_buy_id": "mb", "status": "active"}],
        "plans": [{"plan_id": "plan"}],
        "creatives": [{"creative_id": "c"}],
        "creative_formats": [{"format_id": "f", "fixture": {"name": "F"}}],
        "pricing_options": [{"product_id": "p", "pricing_option_id": "cpm", "currency": "EUR"}],
        "products": [{"product_id": "p", "channels": ["display"]}],
        "buyer_agents": [{"agent_url": "https://buyer.invalid", "status": "active"}],
        "accounts": [{"account_id": "a"}],
    },
}
SEEDS = {
    "seed_account": {"account_id": "a", "fixture": {}},
    "seed_buyer_agent": {"agent_url": "https://buyer.invalid", "status": "active"},
    "seed_product": {"product_id": "p", "fixture": {"channels": ["display"]}},
    "seed_pricing_option": {
        "product_id": "p",
        "pricing_option_id": "cpm",
        "fixture": {"currency": "EUR"},
    },
    "seed_creative_format": {"format_id": "f", "fixture": {"name": "F"}},
    "seed_creative": {"creative_id": "c", "fixture": {}},
    "seed_plan": {"plan_id": "plan", "fixture": {}},
    "seed_media_buy": {"media_buy_id": "mb", "fixture": {"status": "active"}},
}


def seeds_sent(agent):
    return [each for each in agent.requests_to(CONTROLLER) if each["scenario"] in SEEDS]


def test_fixtures_are_seeded_first_in_dependency_order_on_a_sandbox():
    tools = {CONTROLLER: controller(*SEEDS), "get_products": OK}
    agent, result = play(tools, step("ask"), board=SEEDED)
    sent = seeds_sent(agent)
    as_authored = json.loads(re.sub("_t[0-9a-f]{10}", "", json.dumps(sent)))
    assert [(each["scenario"], each["params"]) for each in as_authored] == list(SEEDS.items())
    assert all(each["account"]["sandbox"] is True for each in sent)
    assert (agent.calls[-1].tool, result.run_summary.steps_passed) == ("get_products", 9)


@pytest.mark.parametrize(
    ("control", "options", "seeds", "outcome", "status"),
    [
        (None, {}, 0, "missing_test_controller", "nothing_graded"),
        (None, {"skip_controller_seeding": True}, 0, "passed", "passing"),
        (controller("seed_product"), {}, 0, "fixture_seed_unsupported", "nothing_graded"),
        (
            controller(reply={"success": False, "error": "UNKNOWN_SCENARIO"}),
            {},
            8,
            "fixture_seed_unsupported",
            "nothing_graded",
        ),
        (controller(*SEEDS, reply=OK), {}, 8, "controller_seeding_failed", "failing"),
    ],
)
def test_a_storyboard_never_runs_half_seeded(control, options, seeds, outcome, status):
    tools = {"get_products": OK, **({CONTROLLER: control} if control else {})}
    agent, result = play(tools, step("ask"), board=SEEDED, **options)
    assert (len(seeds_sent(agent)), outcomes(result)["ask"]) == (seeds, outcome)
    assert result.status == status


@pytest.mark.parametrize(("kind", "seeds"), [("products", 1), ("creatives", 2)])
def test_replicas_are_seeded_again_only_under_new_names(kind, seeds):
    board = {**SEEDED, "fixtures": {kind: SEEDED["fixtures"][kind]}}
    tools = {CONTROLLER: controller(*SEEDS), "get_products": OK}
    with ScriptedAgent(tools) as one, ScriptedAgent(tools) as two:
        grade([one, two], storyboard(step("ask"), **board), strategy="multi-pass")
    assert (len(seeds_sent(one)), len(seeds_sent(two))) == (seeds, 0)


SIZED = {"format_kind": "image", "params": {"width": 300, "height": 250}}


@pytest.mark.parametrize(
    ("clause", "fitting", "other"),
    [
        ({"operator": "equals", "value": 1}, 1.0, True),
        ({"operator": "present"}, 0, None),
        ({"operator": "contains_all", "value": [1, 2]}, [2, 3, 1], [1]),
        (
            {"operator": "any_match", "where": [MatchClause(path="/a", operator="present")]},
            [{}, {"a": 1}],
            [{}],
        ),
        (
            {"operator": "canonical_format_satisfies", "value": SIZED},
            SIZED,
            SIZED | {"params": {"width": 1}},
        ),
    ],
)
def test_match_operators(clause, fitting, other):
    clauses = [MatchClause(path="/x", **clause)]
    assert matches({"x": fitting}, clauses)
    assert not matches({"x": other}, clauses)
    assert not matches({}, clauses)


@pytest.mark.official
def test_the_official_request_schema_marks_where_handles_go(official_suite):
    _, result = resolve({"get_products": PAGES})
    schemas = Schemas(official_suite("3.2.0-beta.5") / "schemas", "3.2.0-beta.5")
    handles = Handles(result.storyboards[0].fixture_resolutions, schemas)
    request = handles.replaced("create_media_buy", BUY["sample_request"])
    assert request["packages"][1] == {"product_id": "z", "pricing_option_id": "z-cpm"}
    assert request["po_number"] == "first"
