"""Steps that send more than one request: parallel copies, and a burst that trips a rate limit."""

import itertools
import threading

import pytest

from tests.support import Http, error, outcomes, step
from tests.support.playing import check, codes, last_step, misses, play

BUY = {"packages": [{"product_id": "p", "pricing_option_id": "cpm", "budget": 10}]}
ONE_BUY = [
    check("cross_response_count_distinct", "media_buy_id", allowed_values=[1]),
    check("cross_response_field_equal", "media_buy_id"),
]
FIRST = {"media_buy_id": "mb-1"}


def race(reply, *checks, count=2, contracts=("parallel",), same_key=True, **fields):
    racing = step(
        "race",
        "create_media_buy",
        *(checks or ONE_BUY),
        sample_request=BUY,
        requires_contract="parallel",
        parallel_dispatch={"count": count, "same_idempotency_key": same_key},
        **fields,
    )
    agent, result = play({"create_media_buy": reply}, racing, contracts=contracts)
    return agent.requests_to("create_media_buy"), last_step(result)


def in_turn(*replies):
    """Safe for calls that overlap."""
    turns = itertools.count()
    return lambda _: replies[min(next(turns), len(replies) - 1)]


def test_copies_are_identical_and_in_flight_together():
    all_arrived = threading.Barrier(3, timeout=8)
    sent, result = race(lambda _: (all_arrived.wait(), FIRST)[1], count=3)
    assert result.passed
    assert sent == [sent[0]] * 3
    assert sent[0]["idempotency_key"]
    assert sent[0]["account"]["sandbox"] is True


def test_copies_can_have_keys_of_their_own():
    sent, _ = race(FIRST, same_key=False)
    assert len({request["idempotency_key"] for request in sent}) == 2


def test_two_buys_for_one_key_fail():
    _, result = race(in_turn(FIRST, {"media_buy_id": "mb-2"}))
    distinct, equal = misses(result)
    assert distinct.actual["observed_cardinality"] == 2
    assert sorted(equal.actual["observed_values"]) == ["mb-1", "mb-2"]


def test_replies_that_all_lack_the_field_do_not_agree():
    assert len(misses(race({"status": "completed"})[1])) == 2


def test_an_ordinary_check_must_hold_of_every_reply():
    reply = in_turn({**FIRST, "revision": 1}, {**FIRST, "revision": 1}, FIRST)
    _, result = race(reply, check("field_present", "revision"), count=3)
    assert codes(result) == ["field_present"]


def test_a_copy_that_is_told_to_wait_is_sent_again():
    sent, result = race(in_turn(FIRST, error("IDEMPOTENCY_IN_FLIGHT", retry_after=0.01), FIRST))
    assert result.passed
    assert sent == [sent[0]] * 3


def test_a_seller_has_a_minute_to_resolve_a_copy():
    _, result = race(error("IDEMPOTENCY_IN_FLIGHT", retry_after=61))
    assert "within 60 s" in result.error


@pytest.mark.parametrize(
    ("second", "code"),
    [
        (error("IDEMPOTENCY_IN_FLIGHT", retry_after=3600), "step_timeout"),
        (error("IDEMPOTENCY_CONFLICT"), "task_success"),
        (Http(body=b"{"), "transport"),
    ],
)
def test_a_copy_that_never_resolves_fails(second, code):
    assert codes(race(in_turn(FIRST, second))[1]) == [code]


def test_a_step_outside_its_contract_sends_nothing():
    sent, result = race(FIRST, contracts=())
    assert (sent, result.skip_reason) == ([], "missing_test_kit_contract")


def test_cross_response_checks_earn_nothing_from_one_reply():
    _, result = play({"get_products": FIRST}, step("one", "get_products", *ONE_BUY))
    assert outcomes(result) == {"one": "checks_not_graded"}


LIMITED = error("RATE_LIMITED", retry_after=0.01)


def trip(replies, *checks, allowed=True):
    burst = step(
        "burst",
        "expect_rate_limit_not_replayed",
        check("replay_not_cached_rate_limit"),
        *checks,
        rate_limit_trip={
            "trip_target_task": "create_media_buy",
            "trip_target_sample_request": BUY,
            "max_attempts": 50,
        },
    )
    tools = {"create_media_buy": replies} if replies else {}
    agent, result = play(tools, burst, allow_live_side_effects=allowed)
    return agent.requests_to("create_media_buy"), last_step(result)


def test_a_limited_key_is_executed_when_it_is_sent_again():
    sent, result = trip(
        [FIRST, FIRST, LIMITED, FIRST],
        check("field_value", "trip_response.error.code", value="RATE_LIMITED"),
        check("field_value", "replay_response.media_buy_id", value="mb-1"),
        check("field_present", "rate_limited_request.idempotency_key"),
    )
    assert result.passed
    assert len({request["idempotency_key"] for request in sent}) == 3
    assert sent[2] == sent[3]
    assert all(request["account"]["sandbox"] for request in sent)


@pytest.mark.parametrize(
    ("replies", "code"),
    [
        ([LIMITED], "rate_limit_response_cached_as_replay"),
        ([error("RATE_LIMITED")], "missing_retry_after"),
        ([error("RATE_LIMITED", retry_after=0)], "missing_retry_after"),
        ([error("RATE_LIMITED", retry_after=31)], "replay_wait_exceeded"),
        ([FIRST, error("INVALID_REQUEST")], "rate_limit_trip_request_failed"),
        ([LIMITED, Http(500)], "rate_limit_trip_request_failed"),
        ([LIMITED, Http(body=b"{")], "transport"),
    ],
)
def test_each_fault_of_a_limiter_has_its_code(replies, code):
    assert codes(trip(replies)[1]) == [code]


@pytest.mark.parametrize(
    ("replies", "allowed", "requests", "reason"),
    [
        ([FIRST], True, 50, "rate_limit_not_triggered"),
        ([Http(429)], True, 1, "probe_skipped"),
        ([FIRST], False, 0, "live_side_effect_opt_in_required"),
        (None, True, 0, "missing_tool"),
    ],
)
def test_a_limiter_that_cannot_be_observed_is_not_graded(replies, allowed, requests, reason):
    sent, result = trip(replies, allowed=allowed)
    assert (len(sent), result.skip_reason) == (requests, reason)
