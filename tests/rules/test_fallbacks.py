"""A request that the agent may decline does not hide the tests behind it."""

import itertools

import pytest

from adcp_grade.api import runs
from adcp_grade.results.records import RULES_STORYBOARD
from tests.rules.test_storyboards import LISTED, OFFER, SIGNAL, options, shared_store  # noqa: F401
from tests.support import ScriptedAgent, error, grade, outcomes, step, storyboard

IDEMPOTENT = {"adcp": {"major_versions": [3], "idempotency": {"supported": True}}}
BOOKED = {"media_buy_id": "b", "packages": [{"package_id": "k"}]}


def graded(name, tools):
    with ScriptedAgent(
        {"get_products": {"products": [OFFER]}, **tools}, capabilities=IDEMPOTENT
    ) as agent:
        return outcomes(runs.run(options(agent.url, storyboards=(name, RULES_STORYBOARD))))


def only_if(is_taken, reply):
    return lambda request: reply if is_taken(request) else error("UNSUPPORTED_FEATURE")


@pytest.mark.parametrize(("books_twice", "outcome"), [(False, "passed"), (True, "failed")])
def test_a_seller_of_firm_deals_is_sent_a_retry(books_twice, outcome):
    ids = itertools.count(step=int(books_twice))

    def book(request):
        is_good = request["packages"][0]["budget"] > 0 and "ext" not in request
        return {"media_buy_id": f"b{next(ids)}"} if is_good else error("INVALID_REQUEST")

    found = graded(
        "extra_idempotency", {"create_media_buy": book, "update_media_buy": error("INVALID_STATE")}
    )
    assert (found["cancel"], found["retry_gets_first_reply"]) == ("tolerated", outcome)


# The storyboard, the step that was hidden, and the tools of a choosy and faulty agent.
HIDDEN = [
    (
        "extra_lifecycle",
        "read",
        {
            "create_media_buy": only_if(lambda r: r["packages"][0]["budget"] % 1 == 0, BOOKED),
            "get_media_buys": {"media_buys": []},
        },
    ),
    (
        "extra_lifecycle",
        "stale_resumption",
        {
            "create_media_buy": BOOKED,
            "update_media_buy": only_if(lambda r: "paused" in r, BOOKED),
            "get_media_buys": [{"media_buys": [BOOKED | {"revision": n}]} for n in (1, 2)],
        },
    ),
    (
        "extra_lifecycle",
        "end_before_start_unconfirmed",
        {
            "create_media_buy": BOOKED,
            "update_media_buy": only_if(lambda r: r.get("end_time", "") < "2099", BOOKED),
        },
    ),
    (
        "extra_idempotency",
        "resume_under_key",
        {"create_media_buy": BOOKED, "update_media_buy": only_if(lambda r: "paused" in r, BOOKED)},
    ),
    (
        "extra_orders",
        "unknown_product",
        {"create_media_buy": only_if(lambda r: r["packages"][0]["budget"] <= 1000, BOOKED)},
    ),
    ("extra_orders", "short_key", {"create_media_buy": {"status": "submitted", "task_id": "t"}}),
    (
        "extra_packages",
        "first_page",
        {
            "create_media_buy": only_if(lambda r: len(r["packages"]) == 1, BOOKED),
            "get_media_buys": {"media_buys": []},
        },
    ),
    (
        "extra_packages",
        "read",
        {
            "get_products": {"products": [OFFER, OFFER | {"product_id": "q"}]},
            "create_media_buy": only_if(
                lambda r: len({each["product_id"] for each in r["packages"]}) == 2,
                BOOKED | {"packages": [{"package_id": "k"}, {"package_id": "l"}]},
            ),
            "get_media_buys": {"media_buys": [BOOKED]},
        },
    ),
    (
        "extra_property_lists",
        "read_deleted",
        {
            "create_property_list": only_if(lambda r: "base_properties" not in r, LISTED),
            "get_property_list": LISTED,
            "delete_property_list": {"deleted": True},
        },
    ),
    (
        "extra_signals",
        "other_destination",
        {
            "get_signals": {"signals": [SIGNAL | {"deployments": [{"platform": "own"}]}]},
            "activate_signal": only_if(
                lambda r: r["destinations"][0]["platform"] == "own", {"deployments": []}
            ),
        },
    ),
]


@pytest.mark.parametrize(("name", "hidden", "tools"), HIDDEN)
def test_a_fault_behind_a_declined_request_is_found(name, hidden, tools):
    assert graded(name, tools)[hidden] == "failed"


@pytest.mark.parametrize(
    ("first_reply", "sent", "outcome"),
    [
        ({"products": []}, [1, 1], "passed"),
        (error("UNSUPPORTED_FEATURE"), [1, 2, 2], "passed"),
        (error("INTERNAL_ERROR"), [1, 1], "failed"),
    ],
)
def test_only_a_declined_request_falls_back(first_reply, sent, outcome):
    request = {"ext": {"n": "$context.n"}}
    fallbacks = [{"n": "$context.absent"}, {"n": 2}, {"n": 3}]
    board = storyboard(
        step("ask", sample_request=request, if_declined=fallbacks),
        step("later", sample_request=request),
        context={"n": 1},
    )
    with ScriptedAgent({"get_products": [first_reply, {"products": []}]}) as agent:
        assert outcomes(grade(agent, board))["ask"] == outcome
    assert [each["ext"]["n"] for each in agent.requests_to("get_products")] == sent
