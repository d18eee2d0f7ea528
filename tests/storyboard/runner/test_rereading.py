"""A read straight after a write is repeated before it fails."""

import pytest

from adcp_grade.spec.tasks import CONTROLLER
from adcp_grade.storyboard.runner import rereading
from tests.support import ScriptedAgent, error, grade, outcomes, step, steps_by_id, storyboard

BOOKED = {"media_buy_id": "b", "revision": 1}
SHOWN = {"media_buys": [BOOKED | {"status": "active"}]}
EMPTY = {"media_buys": []}
HAS_BUY = {"check": "field_present", "path": "media_buys[0].media_buy_id"}
BOOK = step("book", "create_media_buy")
UPLOAD = step("upload", "sync_creatives")
SEED = step(
    "seed",
    CONTROLLER,
    sample_request={"scenario": "seed_media_buy", "params": {"media_buy_id": "b"}},
)


@pytest.fixture(autouse=True)
def short_pauses(monkeypatch):
    monkeypatch.setattr(rereading, "_FIRST_PAUSE", 0.01)


def read(name="read", *checks):
    return step(name, "get_media_buys", *checks, sample_request={"media_buy_ids": ["b"]})


def play(replies, *steps, window=60, task="get_media_buys"):
    tools = {"create_media_buy": BOOKED, "sync_creatives": {"creatives": []}, task: replies}
    with ScriptedAgent(tools | {CONTROLLER: {"success": True}}) as agent:
        result = grade(agent, storyboard(*steps), max_staleness=window)
    return result, len(agent.requests_to(task))


@pytest.mark.parametrize("stale", [EMPTY, error("MEDIA_BUY_NOT_FOUND")])
def test_a_write_that_shows_late_passes_with_a_warning(stale):
    result, reads = play([stale, stale, SHOWN], BOOK, read("read", HAS_BUY))

    assert (outcomes(result)["read"], reads) == ("passed", 3)
    assert "showed only" in steps_by_id(result)["read"].validations[-1].warning


def test_a_read_that_only_a_rule_would_fail_is_repeated_too():
    assert play([EMPTY, SHOWN], BOOK, read())[1] == 2


def test_a_write_that_never_shows_fails_and_is_waited_for_once():
    turns = BOOK, read("read", HAS_BUY), BOOK | {"id": "again"}, read("later", HAS_BUY)
    with ScriptedAgent({"create_media_buy": BOOKED, "get_media_buys": EMPTY}) as agent:
        result = grade(agent, storyboard(*turns), max_staleness=1)
        calls = [call.tool for call in agent.calls if call.tool.endswith(("_buy", "_buys"))]

    assert (outcomes(result)["read"], outcomes(result)["later"]) == ("failed", "failed")
    assert calls[1:3] == ["get_media_buys"] * 2
    assert calls[-2:] == ["create_media_buy", "get_media_buys"]


@pytest.mark.parametrize(
    ("first", "steps", "window"),
    [
        (EMPTY, [read("read", HAS_BUY)], 60),
        (EMPTY, [BOOK, read("read", HAS_BUY)], 0),
        (EMPTY, [SEED, read("read", HAS_BUY)], 60),
        (error("INVALID_REQUEST"), [BOOK, read()], 60),
        (SHOWN, [BOOK, UPLOAD, read("read", {"check": "field_present", "path": "context.id"})], 60),
        (SHOWN, [BOOK, UPLOAD, read("read", {"check": "field_present", "path": "pagination"})], 60),
    ],
    ids=["no write", "no window", "seeded", "another error", "no state", "the frame of a page"],
)
def test_what_is_not_staleness_fails_at_once(first, steps, window):
    result, reads = play([first, SHOWN], *steps, window=window)

    assert (outcomes(result)["read"], reads) == ("failed", 1)


@pytest.mark.parametrize(
    ("writes", "expected"), [([BOOK], ("failed", 1)), ([BOOK, UPLOAD], ("passed", 2))]
)
def test_a_read_that_must_be_refused_waits_only_for_what_may_take_a_record_away(writes, expected):
    forbidden = read() | {"expect_error": True}

    result, reads = play([EMPTY, error("MEDIA_BUY_NOT_FOUND")], *writes, forbidden)

    assert (outcomes(result)["read"], reads) == expected


def test_a_synced_creative_must_be_listed_at_once():
    listing = step("read", "list_creatives", {"check": "field_present", "path": "creatives[0]"})
    replies = [{"creatives": []}, {"creatives": [{"creative_id": "c"}]}]

    result, reads = play(replies, step("sync", "sync_creatives"), listing, task="list_creatives")

    assert (outcomes(result)["read"], reads) == ("failed", 1)


HAS_NAME = {"check": "field_present", "path": "media_buys[0].name"}
CHANGE = step("change", "update_media_buy", sample_request={"media_buy_id": "b", "paused": True})


def shown(**fields):
    return {"media_buys": [BOOKED | fields]}


@pytest.mark.parametrize(
    ("writes", "revision", "first", "reads"),
    [
        ([BOOK], 2, shown(), 1),
        ([BOOK, CHANGE], 2, shown(revision=2), 1),
        ([BOOK, CHANGE], 2, shown(revision=1), 2),
        ([BOOK, CHANGE], 1, shown(revision=1), 2),
        ([BOOK, CHANGE], None, shown(), 2),
        ([BOOK, UPLOAD], 2, shown(), 2),
    ],
    ids=["made", "changed", "old revision", "fixed revision", "no revision", "another write"],
)
def test_a_read_that_shows_the_last_write_is_not_stale(writes, revision, first, reads):
    tools = {
        "create_media_buy": BOOKED,
        "update_media_buy": BOOKED | {"revision": revision},
        "sync_creatives": {"creatives": []},
        "get_media_buys": [first, shown(revision=2, name="late", status="paused", paused=True)],
    }
    with ScriptedAgent(tools) as agent:
        result = grade(agent, storyboard(*writes, read("read", HAS_NAME)), max_staleness=60)

    assert len(agent.requests_to("get_media_buys")) == reads
    assert outcomes(result)["read"] == ("failed" if reads == 1 else "passed")


@pytest.mark.parametrize(("impressions", "reads"), [(500, 1), (0, 2)])
def test_a_report_that_shows_the_simulated_delivery_is_not_stale(impressions, reads):
    def report(count, **more):
        row = {"media_buy_id": "b", "totals": {"impressions": count}, **more}
        return {"media_buy_deliveries": [row]}

    params = {"media_buy_id": "b", "impressions": 500}
    request = {"scenario": "simulate_delivery", "params": params}
    simulate = step("simulate", CONTROLLER, sample_request=request)
    is_final = {"check": "field_present", "path": "media_buy_deliveries[0].is_final"}
    ask = read("read", is_final) | {"task": "get_media_buy_delivery"}
    tools = {"create_media_buy": BOOKED, CONTROLLER: {"success": True}}
    tools["get_media_buy_delivery"] = [report(impressions), report(500, is_final=True)]
    with ScriptedAgent(tools) as agent:
        grade(agent, storyboard(BOOK, simulate, ask), max_staleness=60)

    assert len(agent.requests_to("get_media_buy_delivery")) == reads


def test_records_that_never_show_are_waited_for_once_whatever_is_checked():
    turns = BOOK, read("read", HAS_BUY), BOOK | {"id": "again"}, read("later", HAS_NAME)
    with ScriptedAgent({"create_media_buy": BOOKED, "get_media_buys": EMPTY}) as agent:
        grade(agent, storyboard(*turns), max_staleness=0.3)
        calls = [call.tool for call in agent.calls if call.tool.endswith(("_buy", "_buys"))]

    assert calls[-2:] == ["create_media_buy", "get_media_buys"]
