"""The parsers with no socket, and what must hold of them on any input."""

import re

import orjson

from adcp_grade.core.a2a_task import task_in
from adcp_grade.core.exchange import Exchange
from adcp_grade.wire import a2a_extraction, mcp_extraction
from adcp_grade.wire.http import HttpReply
from adcp_grade.wire.http.body import EventParser
from adcp_grade.wire.http.client import recording
from adcp_grade.wire.jsonrpc import read_result


def read(protocol, message, status=200):
    """The exchange that a JSON-RPC message, less its version and id, or a raw body gives."""
    is_raw = isinstance(message, bytes)
    body = message if is_raw else orjson.dumps({"jsonrpc": "2.0", "id": 1, **message})
    exchange = Exchange(transport=protocol, operation="get_products", url="")
    with recording(exchange):
        result = read_result(exchange, HttpReply("", status, {}, body), 1)
        if result is not None and protocol == "mcp":
            mcp_extraction.extract(exchange, result)
        elif result is not None:
            a2a_extraction.extract(exchange, task_in(result))
    return exchange


def assert_coherent(exchange):
    assert exchange.data is None or isinstance(exchange.data, dict)
    assert exchange.error_text is None or isinstance(exchange.error_text, str)
    assert [bool(exchange.fault), exchange.refused, exchange.succeeded].count(True) == 1
    assert exchange.refused or exchange.error_code is None
    if exchange.fault:
        assert exchange.data is None
    elif exchange.extraction == "none":
        assert exchange.data is None
        assert exchange.extraction_note
    elif exchange.extraction == "error":
        assert exchange.refused
    else:
        assert exchange.data is not None
        assert not exchange.is_error


def events_in(*chunks):
    parser = EventParser()
    return [data for chunk in chunks for data in parser.feed(chunk)]


def events_by_the_standard(stream):
    """The HTML standard's algorithm, step by step, on a whole stream."""
    found, data, kind = [], [], b""
    for line in re.split(rb"\r\n|\r|\n", stream.removeprefix(b"\xef\xbb\xbf"))[:-1]:
        name, _, value = line.partition(b":")
        if not line:
            found += [b"\n".join(data)] if kind in (b"", b"message") else []
            data, kind = [], b""
        elif name == b"data":
            data.append(value.removeprefix(b" "))
        elif name == b"event":
            kind = value.removeprefix(b" ")
    return [each for each in found if each]
