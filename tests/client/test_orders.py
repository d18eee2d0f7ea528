"""An order that is meant to succeed honours what the seller has stated, or its step is excused."""

import pytest

from tests.support import ScriptedAgent, error, grade, outcomes, step, storyboard

FIXED = {"pricing_option_id": "real", "pricing_model": "cpm", "currency": "EUR", "fixed_price": 5}
AUCTION = {"pricing_option_id": "real", "pricing_model": "cpm", "floor_price": 10}
SHARE = {"pricing_option_id": "share", "pricing_model": "revenue_share"}
PACKAGE = {"product_id": "p", "pricing_option_id": "real", "budget": 500}
BOOKED = {"media_buy_id": "mb"}


def order(product, package, *checks, reply=BOOKED, capabilities=None, request=None, **fields):
    """The package that was sent, and the step's outcome."""
    products = [{"product_id": "p", "pricing_options": [FIXED], **product}]
    sample = {"packages": [{**PACKAGE, **package}], **(request or {})}
    buy = step("buy", "create_media_buy", *checks, sample_request=sample, **fields)
    tools = {"get_products": {"products": products}, "create_media_buy": reply}
    with ScriptedAgent(tools, capabilities=capabilities) as agent:
        result = grade(agent, storyboard(step("browse"), buy))
    return agent.requests_to("create_media_buy")[0]["packages"][0], outcomes(result)["buy"]


@pytest.mark.parametrize(
    ("options", "package", "changes"),
    [
        ([SHARE], {"pricing_option_id": "share"}, {}),
        ([AUCTION], {}, {"bid_price": 15}),
        ([AUCTION], {"bid_price": 2}, {"bid_price": 15}),
        ([AUCTION], {"bid_price": 11}, {}),
        ([{**FIXED, "min_spend_per_package": 2000}], {}, {"budget": 2500}),
        ([{**FIXED, "pricing_model": "flat_rate", "fixed_price": 9000}], {}, {"budget": 9500}),
        ([SHARE, FIXED], {"pricing_option_id": "guessed"}, {"pricing_option_id": "real"}),
    ],
)
def test_a_package_fits_the_pricing_that_the_seller_showed(options, package, changes):
    sent, _ = order({"pricing_options": options}, package)
    assert sent == {**PACKAGE, **package, **changes}


def test_an_order_that_must_be_refused_is_sent_as_written():
    product = {"pricing_options": [{**AUCTION, "min_spend_per_package": 2000}]}
    for package in ({"bid_price": 2}, {"pricing_option_id": "guessed"}):
        refusal = error("INVALID_REQUEST")
        sent, outcome = order(product, package, reply=refusal, expect_error=True)
        assert (sent, outcome) == ({**PACKAGE, **package}, "passed")


BUDGET_IS_KEPT = {"check": "field_value", "path": "packages[0].budget", "value": 500}
CLICKS = {"optimization_goals": [{"kind": "metric", "metric": "clicks"}]}


@pytest.mark.parametrize(
    ("product", "package", "stated"),
    [
        ({"pricing_options": [{**FIXED, "min_spend_per_package": 2000}]}, {}, {}),
        ({"property_targeting_allowed": False}, {"targeting_overlay": {"property_list": {}}}, {}),
        ({"creative_policy": {"provenance_required": True}}, {"creatives": [{}]}, {}),
        ({"metric_optimization": {"supported_metrics": ["views"]}}, CLICKS, {}),
        ({"max_optimization_goals": 0}, CLICKS, {}),
        ({}, {"targeting_overlay": {"language": ["en"]}}, {"execution": {"targeting": {}}}),
        ({}, {"creatives": [{}]}, {"features": {"inline_creative_management": False}}),
    ],
)
def test_a_refusal_is_excused_only_by_what_the_seller_stated(product, package, stated):
    refusal, declared = error("INVALID_REQUEST"), {"media_buy": stated}
    _, excused = order(product, package, BUDGET_IS_KEPT, reply=refusal, capabilities=declared)
    _, unexcused = order({}, package, BUDGET_IS_KEPT, reply=refusal)
    assert (excused, unexcused) == ("order_ruled_out", "failed")


@pytest.mark.parametrize(("currency", "outcome"), [("USD", "order_ruled_out"), ("EUR", "failed")])
def test_a_total_in_another_currency_than_the_products_is_excused(currency, outcome):
    request = {"total_budget": {"amount": 500, "currency": currency}}
    assert order({}, {}, reply=error("INVALID_REQUEST"), request=request)[1] == outcome


def probe(tools, **options):
    task = "$test_kit.auth.probe_task"
    board = storyboard(step("probe", task, task_default="list_creatives"))
    with ScriptedAgent({tool: {"items": []} for tool in tools}) as agent:
        grade(agent, board, **options)
    return agent.calls[-1]


@pytest.mark.parametrize("task", ["list_creatives", "get_media_buys", "list_accounts"])
def test_an_auth_probe_uses_a_read_that_the_agent_has_and_invents_no_account(task):
    call = probe(["get_products", "list_creative_formats", task])
    assert (call.tool, "account" in call.arguments) == (task, False)


def test_an_auth_probe_names_the_account_that_the_operator_gave():
    account = {"account_id": "mine"}
    assert probe(["list_creatives"], account=account).arguments["account"] == account


def test_an_auth_probe_finds_any_other_read_of_an_account_in_the_suites_schemas():
    requests = {
        "get_by_id": {"properties": {"account": {}}, "required": ["id"]},
        "list_for_anyone": {"properties": {}},
        "list_things": {"properties": {"account": {}}},
        "delete_things": {"properties": {"account": {}}},
    }
    schemas = {f"{task}.json": schema for task, schema in requests.items()}
    schemas["manifest.json"] = {"tools": {t: {"request_schema": f"{t}.json"} for t in requests}}
    assert probe(requests, schemas=schemas).tool == "list_things"
