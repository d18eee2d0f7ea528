"""What bounds the memory that a reply takes."""

import json
import re
import tracemalloc
from unittest import mock

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from adcp_grade.wire.http import HttpFault, parse_json, weight
from adcp_grade.wire.http.reply import LARGE_BYTES, MAX_BODY_BYTES, MAX_MEMORY_BYTES
from tests.wire.servers import STREAM, McpAgent, Reply
from tests.wire.test_survival import Run

texts = st.text('a"\\,:{[\n', max_size=6)
values = st.recursive(texts, lambda inner: st.lists(inner) | st.dictionaries(texts, inner))


@settings(derandomize=True, max_examples=200, deadline=None, database=None)
@given(values, st.integers(1, 9))
def test_punctuation_inside_strings_is_not_counted_wherever_the_slices_fall(value, size):
    text = json.dumps(value)
    outside = re.sub(r'"(?:[^"\\]|\\.)*"', "", text)
    with mock.patch.object(weight, "_SLICE_BYTES", size):
        assert weight.weigh(text.encode()).punctuation == len(re.findall(r"[{\[,:]", outside))


def repeated(item, count=20_000):
    return b"[%b]" % b",".join([item] * count)


SHAPES = {
    "objects": repeated(b'{"a":"bc"}'),
    "lists": repeated(b"[[[],[1.5]]]"),
    "own keys": b"{%b}" % b",".join(b'"key %d":null' % n for n in range(20_000)),
    "dashes": repeated('"a — b"'.encode()),
    "a late emoji": b'"%b\\ud83d\\ude00"' % (b"x" * 10**6),
    "a late dash": b'"%b\\u2014"' % (b"x" * 10**6),
    "escapes": b'"%b"' % (b'xxxxxxxx\\"' * 10**5),
}


@pytest.mark.parametrize(
    "text", [*SHAPES.values(), b"[%b]" % (b"9" * 400)], ids=[*SHAPES, "number"]
)
def test_the_rough_weight_is_never_below_the_true_one(text):
    rough, true = map(msgspec.structs.astuple, (weight.weigh_roughly(text), weight.weigh(text)))
    assert list(map(max, rough, true)) == list(rough)


@pytest.mark.parametrize("shape", SHAPES)
def test_the_estimate_covers_what_is_parsed_and_is_not_far_above_it(shape):
    tracemalloc.start()
    try:
        msgspec.json.decode(SHAPES[shape])
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    # The parser reserves half as much again for escapes, which it does not touch.
    assert 0.75 * peak < weight.weigh(SHAPES[shape]).memory < 2.5 * peak


@pytest.mark.parametrize(
    ("ending", "held", "cause"),
    [
        (b'"\xff"', 0, "UTF-8"),
        (b"{", 0, "not valid JSON"),
        (b"9" * 400, 0, "number is too long"),
        (b"[" * 10**5, 0, "nested more than"),
        (b"{}", MAX_MEMORY_BYTES, "MB of memory"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_large_text_that_cannot_be_read_says_why(ending, held, cause):
    with pytest.raises(HttpFault, match=cause):
        parse_json(b" " * LARGE_BYTES + ending, held)


@pytest.mark.parametrize(
    ("carrier", "objects", "first", "is_graded"),
    [
        ("stream", 0, "x", True),
        ("text", 0, "x", True),
        ("json", 0, "😀", False),
        ("json", 600_000, "x", False),
    ],
)
@pytest.mark.slow
def test_a_reply_just_under_the_size_limit_stays_under_300_mb(
    carrier, objects, first, is_graded, tmp_path
):
    products = repeated(b'{"a":"bc"}', objects)
    padding = first.encode().ljust(MAX_BODY_BYTES - len(products) - 1000, b"x")
    payload = b'{"products":%b,"ext":"%b"}' % (products, padding)
    result = b'"structuredContent":%b' % payload
    if carrier == "text":
        result = b'"content":[{"type":"text","text":"%b"}]' % payload.replace(b'"', b'\\"')

    def on_call(request):
        pieces = [b'{"jsonrpc":"2.0","id":%d,"result":{' % request.rpc["id"], result, b"}}"]
        if carrier == "stream":
            return Reply(body=[b"data: ", *pieces, b"\n\n"], headers=STREAM)
        return Reply(body=pieces)

    with McpAgent(on_call) as agent:
        run = Run(tmp_path, agent, ["large"])  # which checks the peak
    assert run.errors["large"] is None if is_graded else "MB of memory" in run.errors["large"]
