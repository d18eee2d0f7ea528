"""A read straight after a write is repeated before it fails."""

import pytest

from adcp_grade.storyboard.runner import rereading
from tests.support import ScriptedAgent, error, grade, outcomes, step, steps_by_id, storyboard

BOOKED = {"media_buy_id": "b", "revision": 1}
SHOWN = {"media_buys": [BOOKED | {"status": "active"}]}
EMPTY = {"media_buys": []}
HAS_BUY = {"check": "field_present", "path": "media_buys[0].media_buy_id"}
BOOK = step("book", "create_media_buy")


@pytest.fixture(autouse=True)
def short_pauses(monkeypatch):
    monkeypatch.setattr(rereading, "_FIRST_PAUSE", 0.01)


def read(name="read", *checks):
    return step(name, "get_media_buys", *checks, sample_request={"media_buy_ids": ["b"]})


def play(replies, *steps, window=60, task="get_media_buys"):
    tools = {"create_media_buy": BOOKED, "sync_creatives": {"creatives": []}, task: replies}
    with ScriptedAgent(tools) as agent:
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
        (error("INVALID_REQUEST"), [BOOK, read()], 60),
        (SHOWN, [BOOK, read("read", {"check": "field_present", "path": "context.id"})], 60),
    ],
    ids=["no write", "no window", "another error", "no matter of state"],
)
def test_what_is_not_staleness_fails_at_once(first, steps, window):
    result, reads = play([first, SHOWN], *steps, window=window)

    assert (outcomes(result)["read"], reads) == ("failed", 1)


def test_a_synced_creative_must_be_listed_at_once():
    listing = step("read", "list_creatives", {"check": "field_present", "path": "creatives[0]"})
    replies = [{"creatives": []}, {"creatives": [{"creative_id": "c"}]}]

    result, reads = play(replies, step("sync", "sync_creatives"), listing, task="list_creatives")

    assert (outcomes(result)["read"], reads) == ("failed", 1)
