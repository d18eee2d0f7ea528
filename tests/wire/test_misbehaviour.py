"""What one exchange makes of a reply that is broken, too large, too slow or busy."""

import gzip
import json
import time
import zlib
from email.utils import formatdate

import pytest

from adcp_grade.wire.channel import retry_after_seconds
from adcp_grade.wire.http.reply import MAX_DEPTH
from tests.support import grade, outcomes, step, storyboard
from tests.wire.servers import (
    HANG_UP,
    PRODUCTS,
    STREAM,
    McpAgent,
    Reply,
    call,
    connected,
    event,
    in_turn,
    tool_result,
)

KEYED = {"idempotency_key": "key-0123456789abcdef"}


def busy(status, retry_after="0"):
    return Reply(status, headers={} if retry_after is None else {"retry-after": retry_after})


@pytest.mark.parametrize(
    ("encoding", "compress"),
    [
        ("gzip", gzip.compress),
        ("deflate", zlib.compress),
        ("GZIP", lambda raw: gzip.compress(raw[:9]) + gzip.compress(raw[9:])),
    ],
)
@pytest.mark.parametrize("streamed", [False, True])
def test_a_compressed_reply_is_read(encoding, compress, streamed):
    payload = {"text": "x" * 300_000}

    def reply(request):
        message = tool_result(request, payload)
        body = compress(event(message) if streamed else json.dumps(message).encode())
        headers = {"content-encoding": encoding, **(STREAM if streamed else {})}
        return Reply(body=[body[:5], body[5:]], headers=headers)

    with McpAgent(reply) as agent:
        assert call(agent.url).data == payload


@pytest.mark.parametrize(
    ("reply", "kind", "cause"),
    [
        (Reply(body=b"{}", headers={"content-encoding": "gzip"}), "malformed", "decompress"),
        (Reply(body=b"{}", headers={"content-encoding": "br"}), "malformed", "not asked for: br"),
        (Reply(headers={"content-length": 2**40}), "too_large", "64 MiB"),
        (Reply(headers={"content-length": "many"}), "malformed", "not valid HTTP"),
        (Reply(headers={"x-padding": "x" * 300_000}), "malformed", "not valid HTTP"),
        (Reply(body=b'{"a": NaN}'), "malformed", "not valid JSON"),
        (Reply(body=b"<html>"), "malformed", "not valid JSON"),
        (Reply(body=b"[" + b"0," * 2_000_001 + b"0]"), "too_large", "2,000,000"),
        (Reply(body=[b'data: {"a": "\xff"}\n\n'], headers=STREAM), "malformed", "UTF-8"),
        (Reply(body=[b"{", HANG_UP]), "unreachable", "closed the connection"),
    ],
)
def test_a_broken_reply_is_a_fault_with_its_cause_and_the_next_call_works(reply, kind, cause):
    async def twice(transport):
        return [await transport.call("get_products", {}) for _ in range(2)]

    with McpAgent(in_turn(reply)) as agent:
        broken, whole = connected(agent.url, twice)
    assert (broken.fault.kind, broken.refused, broken.data) == (kind, False, None)
    assert cause in broken.fault.message
    assert whole.data == PRODUCTS


@pytest.mark.parametrize(("depth", "fits"), [(MAX_DEPTH, True), (MAX_DEPTH + 1, False)])
def test_the_limit_on_nesting_is_exact(depth, fits):
    levels = depth - 3  # the message, its result and the payload
    payload = {"deep": json.loads("[" * levels + "]" * levels)}
    with McpAgent(lambda request: Reply(body=tool_result(request, payload))) as agent:
        assert call(agent.url).data == (payload if fits else None)


def test_a_stream_of_endless_keep_alives_meets_the_deadline():
    def keep_alives():
        while not agent.stopped.wait(0.01):
            yield b": still here\n\n"

    with McpAgent(lambda _: Reply(body=keep_alives(), headers=STREAM)) as agent:
        assert call(agent.url, within=0.2).fault.kind == "timeout"


@pytest.mark.parametrize(
    ("reply", "terms", "sent"),
    [
        (busy(429), {}, 2),
        (busy(503), {}, 2),
        (busy(429), {"repeatable": False}, 2),
        (busy(503), {"repeatable": False, "arguments": KEYED}, 2),
        (busy(503), {"repeatable": False}, 1),
        (busy(503, None), {}, 1),
        (busy(500), {}, 1),
        (busy(429, "3600"), {}, 1),
        (busy(429), {"retry": False}, 1),
    ],
)
def test_which_busy_replies_are_retried(reply, terms, sent):
    with McpAgent(in_turn(reply)) as agent:
        exchange = call(agent.url, **terms)
    assert (len(agent.calls), exchange.status) == (sent, 200 if sent == 2 else reply.status)
    assert len({request.body for request in agent.calls}) == 1


@pytest.mark.parametrize(
    ("replies", "terms", "sent", "is_served"),
    [
        ([HANG_UP], {}, 2, True),
        ([HANG_UP, HANG_UP], {}, 2, False),
        ([HANG_UP], {"repeatable": False, "arguments": KEYED}, 1, False),
    ],
)
def test_a_read_survives_one_kept_connection_that_closes(replies, terms, sent, is_served):
    with McpAgent(in_turn(*replies)) as agent:
        exchange = call(agent.url, **terms)
    assert (len(agent.calls), exchange.succeeded) == (sent, is_served)
    assert is_served or "closed the connection" in exchange.fault.message


def test_a_new_connection_that_closes_is_the_agents_fault():
    async def twice(transport):
        return [await transport.call("get_products", {}, repeatable=True) for _ in range(2)]

    with McpAgent(in_turn(Reply(500, headers={"connection": "close"}), HANG_UP)) as agent:
        _, dropped = connected(agent.url, twice)
    assert (dropped.fault.kind, len(agent.calls)) == ("unreachable", 2)


def test_an_agent_that_is_always_busy_is_not_waited_for_all_run():
    async def five_calls(transport):
        return [(await transport.call("get_products", {})).status for _ in range(5)]

    with McpAgent(lambda _: busy(429)) as agent:
        assert connected(agent.url, five_calls) == [429] * 5
    assert len(agent.calls) == 4 + 4 + 4 + 1 + 1


def test_a_step_that_tests_throttling_sees_it():
    check = {"check": "http_status", "value": 429}
    with McpAgent(in_turn(busy(429))) as agent:
        result = grade(agent, storyboard(step("s", "get_products", check, expect_error=True)))
    assert (outcomes(result), len(agent.calls)) == ({"s": "passed"}, 1)


def test_retry_after_is_seconds_or_a_date():
    assert [
        retry_after_seconds(each) for each in ("2", "0.5", "Sun, 06 Nov 1994 08:49:37 GMT")
    ] == [
        2,
        0.5,
        0,
    ]
    assert 3000 < retry_after_seconds(formatdate(time.time() + 3600, usegmt=True)) <= 3600
    assert [retry_after_seconds(each) for each in ("", "-1", "soon", "²", "nan")] == [None] * 5


@pytest.mark.parametrize("repeatable", [True, False])
def test_an_expired_session_is_reopened_and_only_a_read_is_sent_again(repeatable):
    async def after_expiry(transport):
        agent.sessions.clear()
        first = await transport.call("get_products", KEYED, repeatable=repeatable)
        return first, await transport.call("get_products", {})

    with McpAgent(sessions=True) as agent:
        first, second = connected(agent.url, after_expiry)
    assert first.data == PRODUCTS if repeatable else first.fault.kind == "session_expired"
    assert second.data == PRODUCTS
    assert len(agent.rpcs("tools/call")) == (3 if repeatable else 2)
    assert len(agent.rpcs("initialize")) == 2


def test_an_agent_that_forgets_every_session_causes_no_loop():
    with McpAgent(lambda _: Reply(404), sessions=True) as agent:
        assert call(agent.url).fault.kind == "session_expired"
    assert len(agent.calls) == len(agent.rpcs("initialize")) == 2
