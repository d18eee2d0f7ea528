"""Replies just under the size limit, in each shape that is dear to hold."""

import json
import subprocess
import sys

from adcp_grade.http.reply import MAX_BODY_BYTES, MAX_PUNCTUATION
from tests.support import step, storyboard
from tests.support.grading import write_suite
from tests.transport.servers import STREAM, McpAgent, Reply

ROOM = MAX_BODY_BYTES - 2**12
# The child reports its own peak: `wait4` would count the pages of the parent that forked it.
_MEASURED = """
import atexit, sys
atexit.register(lambda: print(open("/proc/self/status").read(), file=sys.stderr))
from adcp_grade.cli import main
main()
"""


def padded(items, room, wide=b""):
    return b'{"products":[%b],"ext":"%b%b"}' % (items, wide, b"x" * (room - len(items)))


def repeated(item, count):
    return ((item + b",") * count)[:-1]


def catalogue(room):
    """10,000 products of 60 fields each, with a dash in each as prose has them."""
    text = "x" * (room // 600_000 - 22)
    product = {f"field_{n}": text for n in range(59)} | {"name": "a — b"}
    return b'{"products":[%b]}' % repeated(json.dumps(product, ensure_ascii=False).encode(), 10_000)


PAYLOADS = {
    "one string": lambda room: padded(b"", room),
    "one wide string": lambda room: padded(b"", room, "😀".encode()),
    "one escaped wide string": lambda room: padded(b"", room, rb"\ud83d\ude00"),
    "small values": lambda room: padded(
        repeated(b'{"a":"bc"}', MAX_PUNCTUATION // 3 - 20), room - 2**22
    ),
    "fewer small values": lambda room: padded(
        repeated(b'{"a":"bc"}', MAX_PUNCTUATION // 12), room - 2**22
    ),
    "only small values": lambda room: padded(repeated(b"[[[[[]]]]]", MAX_PUNCTUATION // 6 - 20), 0),
    "catalogue": catalogue,
    "wide, near the limit": lambda room: padded(b"", 29 * 10**6, "😀".encode()),
    "wide at the end": lambda room: padded(b'"%b\\ud83d\\ude00"' % (b"x" * 29 * 10**6), 0),
    "dash at the end": lambda room: padded(b'"%b\\u2014"' % (b"x" * 52 * 10**6), 0),
    "numbers": lambda room: padded(repeated(b"1.5", MAX_PUNCTUATION - 99), room - 2**22),
    "keys": lambda room: padded(
        b"{%b}" % b",".join(b'"%d":1' % n for n in range(990_000)), room - 2**22
    ),
    "long error": lambda room: b'{"errors":[{"code":"X","message":"%b"}]}' % (b"x " * (room // 2)),
}


def as_text(payload):
    escaped = payload.replace(b"\\", b"\\\\").replace(b'"', b'\\"')
    return b'"content":[{"type":"text","text":"%b"}]' % escaped


def reply_of(payload, carrier):
    """An `on_call` that sends this payload, made to fill the carrier."""
    if carrier == "both":
        made = PAYLOADS[payload](ROOM * 15 // 32)
        result = b'%b,"structuredContent":%b' % (as_text(made), made)
    elif carrier == "text":
        result = as_text(PAYLOADS[payload](ROOM * 15 // 16))
    else:
        result = b'"content":[],"structuredContent":%b' % PAYLOADS[payload](ROOM)

    def on_call(request):
        pieces = [b'{"jsonrpc":"2.0","id":%d,"result":{' % request.rpc["id"], result, b"}}"]
        if carrier == "stream":
            return Reply(body=[b"data: ", *pieces, b"\n\n"], headers=STREAM)
        return Reply(500 if carrier == "error" else 200, pieces)

    return on_call


def peak_of_run(on_call, folder, names="a"):
    """The megabytes that a run of two such calls takes, and each step's error."""
    check = {"check": "field_present", "path": "products"}
    schema = {"check": "response_schema"}
    steps = [
        step(name, "get_products", check, schema, response_schema_ref="r.json") for name in names
    ]
    suite = write_suite(
        folder,
        storyboard(*steps),
        schemas={
            "r.json": {
                "type": "object",
                "properties": {
                    "ext": {"type": "string"},
                    "products": {"type": "array", "items": {"type": ["object", "array"]}},
                },
            }
        },
    )
    with McpAgent(on_call) as agent:
        options = ["--allow-http", "--suite", "official", "--compliance-dir", suite, "--json"]
        command = [sys.executable, "-c", _MEASURED, "run", agent.url, "--timeout", "120", *options]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
    kibibytes = int(done.stderr.partition("VmHWM:")[2].split()[0])
    return kibibytes * 1024 / 1e6, done.stdout
