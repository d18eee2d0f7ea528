"""Steps overlap unless they could meet, and the agent is never given more than it can take."""

import asyncio
import threading
import time
from unittest.mock import patch

import pytest

from adcp_grade.client.pace import Pace
from adcp_grade.core.exchange import Exchange, Round
from adcp_grade.spec.tasks import CONTROLLER
from adcp_grade.storyboard.runner import planning
from adcp_grade.storyboard.runner.scheduler import Scheduler
from tests.storyboard.plan.test_isolation import ACCOUNT, GOVERN, SEEDED, Seller, buy, upload
from tests.support import Http, ScriptedAgent, grade, step, storyboard

WARM_UP = storyboard(*(step(f"ask{n}", "get_adcp_capabilities") for n in range(8)), id="a")


def control(scenario):
    return step("control", CONTROLLER, sample_request={"scenario": scenario})


def listing(task, **request):
    return step("list", task, sample_request={"account": ACCOUNT, **request})


def overlaps(
    first,
    second,
    held,
    *,
    own_accounts=True,
    said=None,
    capabilities=None,
    patience=0.2,
    padding=0,
    **options,
):
    """Whether the second storyboard's last step is sent while the first waits for `held`."""
    seller, arrived, seen = Seller(), threading.Event(), []
    tools = {**seller.tools, "get_products": {"products": []}, "list_accounts": {"accounts": []}}
    tools |= {"get_media_buys": {"media_buys": []}}
    tools["get_products"] |= {"message": " " * padding}
    tools["create_media_buy"] = {"media_buy_id": "mb", **(said or {})}
    if capabilities:
        del tools[CONTROLLER]
    if not own_accounts:
        del tools["sync_accounts"]

    def watched(name, tool):
        def answer(request):
            label = request.get("context", {}).get("correlation_id", "")
            if label == "last":
                arrived.set()
            elif name == held and label == "held" and not seen:
                seen.append(arrived.wait(patience))
            return tool(request) if callable(tool) else tool

        return answer

    def labelled(board, name, label):
        *steps, last = board["phases"][0]["steps"]
        request = {**last.get("sample_request", {}), "context": {"correlation_id": label}}
        steps.append({**last, "sample_request": request})
        return {**board, "id": name, "phases": [{"id": "main", "steps": steps}]}

    tools = {name: watched(name, tool) for name, tool in tools.items()}
    as_given = patch.object(planning, "in_order", list)
    with ScriptedAgent(tools, capabilities=capabilities) as agent, as_given:
        grade(agent, labelled(first, "a", "held"), labelled(second, "b", "last"), **options)
    assert arrived.is_set()
    return seen[0]


BUYS = storyboard(buy(id="first"), buy())
BROWSES = storyboard(step("first"), step("browse"))
ARMS = storyboard(control("force_create_media_buy_arm"), buy())
BY_ID = storyboard(buy(), listing("get_media_buys", media_buy_ids=["mb"]))
LISTS = storyboard(buy(), listing("get_media_buys"))


@pytest.mark.parametrize(
    ("first", "second", "held", "expected"),
    [
        (BROWSES, BROWSES, "get_products", True),
        (BUYS, BUYS, "create_media_buy", True),
        (BY_ID, BUYS, "get_media_buys", True),
        (LISTS, BUYS, "get_media_buys", False),
        (BUYS, LISTS, "create_media_buy", False),
        (BUYS, GOVERN, "create_media_buy", False),
        (ARMS, ARMS, "create_media_buy", False),
        (BUYS, storyboard(control("force_account_status")), "create_media_buy", False),
        (BROWSES, storyboard(buy(), **SEEDED), "get_products", False),
        (storyboard(step("list", "list_accounts")), BUYS, "list_accounts", False),
    ],
)
def test_steps_overlap_unless_they_share_something(first, second, held, expected):
    assert overlaps(first, second, held, patience=5 if expected else 0.2) == expected


@pytest.mark.parametrize(("then", "starts"), [("buys", True), ("creatives", False)])
def test_a_buy_is_not_booked_while_a_later_step_of_its_storyboard_would_have_to_wait(then, starts):
    async def second_lane_starts():
        pace = Pace(8, timeout=60)
        pace.limit = 8
        scheduler = Scheduler(pace)
        scheduler.add([frozenset({("adds", "creatives")})])
        lane = scheduler.add([frozenset({("adds", "buys")}), frozenset({("reads", then)})])
        booking = asyncio.create_task(lane.reach(0))
        await asyncio.sleep(0)
        booking.cancel()
        return lane.is_running

    assert asyncio.run(second_lane_starts()) == starts


def test_whole_lists_are_read_before_the_other_storyboards_fill_them():
    boards = {"a": BUYS, "b": storyboard(step("list", "list_accounts")), "c": LISTS, "d": BROWSES}
    with ScriptedAgent(Seller().tools) as agent:
        result = grade(agent, *({**board, "id": name} for name, board in boards.items()))
    assert [each.storyboard_id for each in result.storyboards] == ["d", "c", "b", "a"]


def test_storyboards_that_must_share_an_account_take_turns_to_change_it():
    assert not overlaps(BUYS, storyboard(upload()), "create_media_buy", own_accounts=False)
    assert overlaps(BROWSES, BROWSES, "get_products", own_accounts=False, patience=5)


@pytest.mark.parametrize("options", [{"jobs": 1}, {"reset": "exit 0"}])
def test_overlap_can_be_turned_off(options):
    assert not overlaps(BROWSES, BROWSES, "get_products", **options)


def test_only_one_buy_is_booked_on_an_agent_that_calls_it_live():
    def book(_request):
        time.sleep(0.1)
        return {"media_buy_id": "mb", "sandbox": False}

    tools = {**Seller().tools, "create_media_buy": book}
    del tools[CONTROLLER]
    boards = [storyboard(buy(), id=f"b{n}") for n in range(6)]
    with ScriptedAgent(tools, capabilities={"account": {"sandbox": True}}) as agent:
        grade(agent, WARM_UP, *boards, allow_writes=False)
    assert len(agent.requests_to("create_media_buy")) == 1


def test_only_one_buy_is_booked_on_an_agent_that_calls_it_live_when_it_is_read():
    row = {"media_buy_id": "mb", "account": {"account_id": "real", "sandbox": False}}

    def read(_request):
        time.sleep(0.1)
        return {"media_buys": [row]}

    tools = {**Seller().tools, "get_media_buys": read}
    del tools[CONTROLLER]  # on loopback it would show that the agent is a test copy
    boards = [{**BY_ID, "id": f"b{n}"} for n in range(6)]
    with ScriptedAgent(tools, capabilities={"account": {"sandbox": True}}) as agent:
        grade(agent, WARM_UP, *boards, allow_writes=False)
    assert len(agent.requests_to("create_media_buy")) == 1


@pytest.mark.parametrize(("said", "expected"), [({"sandbox": True}, True), ({}, False)])
def test_buys_in_a_declared_sandbox_overlap_once_one_is_called_a_test(said, expected):
    options = {"capabilities": {"account": {"sandbox": True}}, "allow_writes": False}
    options["patience"] = 5 if expected else 0.2
    assert overlaps(BUYS, BUYS, "create_media_buy", said=said, **options) == expected


def test_an_agent_that_throttles_overlapping_calls_passes():
    busy = threading.Lock()

    def browse(_request):
        if not busy.acquire(blocking=False):
            return Http(429, headers={"Retry-After": "0.03"})
        time.sleep(0.02)
        busy.release()
        return {"products": []}

    boards = [{**BROWSES, "id": f"b{n}"} for n in range(8)]
    with ScriptedAgent({"get_products": browse}) as agent:
        result = grade(agent, WARM_UP, *boards)
    assert {each.outcome for each in result.steps()} == {"passed"}
    assert len(agent.requests_to("get_products")) > 16


def test_the_pace_rises_with_quick_replies_and_falls_with_late_or_throttled_ones():
    pace = Pace(8, timeout=60)

    def limit_after(seconds, task="get_products", status=200, body=b"{}"):
        rounds = [Round(method="POST", url="", request_headers={}, status=status, body=body)]
        fields = {"transport": "mcp", "operation": task, "url": "", "rounds": rounds}
        pace.note(Exchange(**fields, duration_ms=1000 * seconds))
        return pace.limit

    assert [limit_after(0.1) for _ in range(9)] == [2, 3, 4, 5, 6, 7, 8, 8, 8]
    assert [limit_after(2), limit_after(0.1)] == [4, 5]
    assert limit_after(10, "build_creative") == 3  # three in a row take half of the timeout
    assert [limit_after(0.1, status=429), limit_after(0.1)] == [1, 1]


@pytest.mark.parametrize(("size", "limit"), [(2**21, 8), (2**24, 1)])
def test_only_a_huge_reply_stops_all_steps_from_overlapping(size, limit):
    """The official SDKs' servers list over a megabyte of schemas."""
    pace = Pace(8, timeout=60)
    rounds = [Round(method="POST", url="", request_headers={}, status=200, body=bytes(size))]
    for _ in range(8):
        pace.note(Exchange(transport="mcp", operation="tools/list", url="", rounds=rounds))
    assert pace.limit == limit


def test_large_replies_to_one_task_are_asked_for_one_at_a_time():
    assert not overlaps(BROWSES, BROWSES, "get_products", padding=2**21)


def test_creatives_are_not_deleted_under_a_storyboard_that_still_uses_them():
    uses = storyboard(upload(), listing("get_media_buys", media_buy_ids=["mb"]))
    request = {**upload()["sample_request"], "delete_missing": True}
    deletes = storyboard(upload() | {"sample_request": request})
    assert not overlaps(uses, deletes, "get_media_buys")
    assert overlaps(BUYS, deletes, "create_media_buy", patience=5)
