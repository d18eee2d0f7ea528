import gzip
import itertools
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from adcp_grade.wire.http import HttpFault
from adcp_grade.wire.http.body import Decoder, EventParser
from adcp_grade.wire.http.reply import Bookmark
from tests.wire.parsing import assert_coherent, events_by_the_standard, events_in, read

seeded = settings(derandomize=True, deadline=None, database=None, max_examples=100)

SSE_WORDS = [b"data", b"data:", b"data: ", b"event:", b"message", b"id:", b"retry:", b":", b" "]
SSE_WORDS += [b"\n", b"\n\n", b"\r", b"\r\n", b"1", b"\xef\xbb\xbf", "\u2028".encode(), b"\x0c"]
KEYS = ["content", "structuredContent", "isError", "type", "text", "adcp_error", "code", "task"]
KEYS += ["status", "state", "message", "artifacts", "parts", "data", "response", "errors", "error"]
WORDS = [None, True, 0, "", "text", "completed", "failed", "working", "{", '{"adcp_error":1}']
json_values = st.recursive(
    st.sampled_from(WORDS),
    lambda inner: (
        st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(KEYS), inner, max_size=3)
    ),
    max_leaves=10,
)
payloads = st.dictionaries(st.text("aé\u2028😀\n", max_size=3), json_values, max_size=3)
cuts = st.lists(st.integers(0, 120), max_size=6)


def cut(raw, places):
    edges = [0, *sorted(places), None]
    return [raw[start:end] for start, end in itertools.pairwise(edges)]


def as_text(*texts):
    return [{"type": "text", "text": text} for text in texts]


@settings(seeded, max_examples=300)
@given(st.lists(st.sampled_from(SSE_WORDS), min_size=5, max_size=40).map(b"".join), cuts)
def test_events_follow_the_standard_however_the_stream_is_cut(stream, places):
    expected = events_by_the_standard(stream)
    assert events_in(*cut(stream, places)) == expected
    assert events_in(*cut(stream, range(len(stream)))) == expected


@seeded
@given(payloads, st.sampled_from(["\n", "\r", "\r\n"]), cuts)
def test_a_payload_survives_being_spread_over_data_lines(payload, end, places):
    lines = json.dumps(payload, ensure_ascii=False, indent=1).split("\n")
    stream = "".join(f"data: {line}{end}" for line in lines) + end
    assert [json.loads(each) for each in events_in(*cut(stream.encode(), places))] == [payload]


@pytest.mark.parametrize(
    ("stream", "bookmark"),
    [
        (b"id: 1\nretry: 250\n\nid: 2\n", Bookmark("1", 0.25)),
        (b"id: 1\nretry: soon\n\n", Bookmark("1", None)),
        (b"id: 1\n\nid\n\n", None),
        (b"id: \xff\x00\n\n", None),
    ],
)
def test_a_stream_is_resumed_after_its_last_whole_event(stream, bookmark):
    parser = EventParser()
    assert (list(parser.feed(stream)), parser.bookmark) == ([], bookmark)


@settings(seeded, max_examples=30)
@given(st.integers(0, 200_000), st.integers(-1, 1), cuts)
def test_the_size_limit_is_exact_after_decompression(size, margin, places):
    raw = b"x" * (size + 1000)
    decoder = Decoder("gzip", len(raw) + margin)
    pieces = (piece for chunk in cut(gzip.compress(raw), places) for piece in decoder.feed(chunk))
    if margin < 0:
        with pytest.raises(HttpFault, match="larger than"):
            list(pieces)
    else:
        assert b"".join(pieces) == raw


@seeded
@given(json_values, json_values, st.sampled_from([200, 400]))
def test_any_message_gives_a_coherent_exchange(first, second, status):
    task = {"status": {"state": "failed", "message": first}, "artifacts": [{"parts": [second]}]}
    results = [first, task, {"content": [first], "structuredContent": second, "isError": first}]
    for message in ({"error": first}, *({"result": result} for result in results)):
        for protocol in ("mcp", "a2a"):
            assert_coherent(read(protocol, message, status))


@seeded
@given(payloads)
def test_every_carrier_gives_the_payload_unaltered(payload):
    parts = [{"data": {"superseded": True}}, {"text": "prose"}, {"data": payload}]
    task = {"status": {"state": "TASK_STATE_COMPLETED"}, "artifacts": [{"parts": parts}]}
    exchanges = [
        read("mcp", {"result": {"structuredContent": payload, "content": as_text("{}")}}),
        read("mcp", {"result": {"content": as_text("prose", "{no", json.dumps(payload))}}),
        read("a2a", {"result": {"task": task}}),
    ]
    assert [each.data for each in exchanges] == [payload] * 3
    paths = ["structured_content", "text_fallback", "structured_content"]
    assert [each.extraction for each in exchanges] == paths


@pytest.mark.parametrize("nothing", [None, {}, ""])
def test_an_empty_adcp_error_is_no_error(nothing):
    exchange = read("mcp", {"result": {"structuredContent": {"adcp_error": nothing}}})
    assert (exchange.extraction, exchange.refused) == ("structured_content", False)


@pytest.mark.parametrize(
    ("result", "code"),
    [
        ({"isError": True, "content": as_text('{"errors":[{"code":"A"}]}')}, "A"),
        ({"isError": True, "content": as_text("{}", '{"adcp_error":{"code":"B"}}')}, "B"),
        ({"structuredContent": {"adcp_error": {"code": "C"}}}, "C"),
        ({"isError": True, "content": as_text("prose")}, None),
    ],
)
def test_an_mcp_error_is_found_and_no_code_is_made_up(result, code):
    exchange = read("mcp", {"result": result})
    assert (exchange.extraction, exchange.refused, exchange.error_code) == ("error", True, code)
