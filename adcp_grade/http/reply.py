"""What a request comes back with, and the limits on it."""

from typing import Final

import orjson
from msgspec import Struct

from adcp_grade.exchange import Fault, FaultKind
from adcp_grade.jsonvalue import MISSING, Json

MAX_BODY_BYTES: Final = 64 * 2**20
MAX_DEPTH: Final = 100
# Size alone does not bound memory: 16 MiB of `[],` parses to 340 MB of lists.
MAX_PUNCTUATION: Final = 2_000_000

HUNG_UP: Final = "closed the connection before it had answered"

_NOT_PUNCTUATION = bytes(set(range(256)) - set(b'{[,:"'))
_SLICE_BYTES = 2**20
_TOO_DEEP = f"the reply is nested more than {MAX_DEPTH} levels deep"


class HttpFault(Exception):
    """There is no answer to grade. `reply` holds the status and headers, if those came."""

    def __init__(self, kind: FaultKind, message: str, reply: "HttpReply | None" = None) -> None:
        super().__init__(message)
        self.fault = Fault(kind, message)
        self.reply = reply


class Bookmark(Struct, frozen=True):
    """Where an event stream stopped, for a server that lets it be resumed."""

    event_id: str
    wait_seconds: float | None


class HttpReply(Struct):
    url: str  # after any redirects
    status: int
    headers: dict[str, str]
    body: bytes = b""  # decompressed; of an event stream, the event that holds the answer
    parsed: Json = MISSING
    bookmark: Bookmark | None = None  # of an event stream that ended before the answer

    def json(self) -> Json:
        """The body as JSON. Raises `HttpFault` with the cause if it is not."""
        if self.parsed is MISSING:
            self.parsed = parse_json(self.body)
        return self.parsed

    def json_or_text(self) -> Json:
        """For a body that need not be JSON, such as a gateway's error page. None if empty."""
        try:
            return self.json()
        except HttpFault as error:
            if error.fault.kind == "too_large":
                raise
            return self.body.decode(errors="replace") or None


def parse_json(raw: bytes) -> Json:
    """Strict JSON in UTF-8, within the limits."""
    if len(raw) > MAX_PUNCTUATION and _punctuation_in(raw) > MAX_PUNCTUATION:
        raise HttpFault("too_large", f"the reply has more than {MAX_PUNCTUATION:,} keys and values")
    try:
        value = orjson.loads(raw)
    except orjson.JSONDecodeError as error:
        raise _explain(raw, error) from None
    if _is_too_deep(value):
        raise HttpFault("too_large", _TOO_DEEP)
    return value


def _punctuation_in(raw: bytes) -> int:
    """How many of `{[,:` stand outside strings: MCP repeats a whole payload inside one."""
    count, is_in_string, carried = 0, False, b""
    for start in range(0, len(raw), _SLICE_BYTES):
        piece = (carried + raw[start : start + _SLICE_BYTES]).replace(b"\\\\", b"")
        carried = b"\\" if piece.endswith(b"\\") else b""  # an escape that the slice cut in two
        parts = piece.replace(b'\\"', b"").translate(None, _NOT_PUNCTUATION).split(b'"')
        count += sum(map(len, parts[is_in_string::2]))
        is_in_string ^= len(parts) % 2 == 0
    return count


def _explain(raw: bytes, error: orjson.JSONDecodeError) -> HttpFault:
    if "depth" in error.msg:
        return HttpFault("too_large", _TOO_DEEP)
    try:
        raw.decode()
    except UnicodeDecodeError as bad:
        cause = f"{bad.reason} at byte {bad.start}"
        return HttpFault("malformed", f"the reply is not valid UTF-8: {cause}")
    return HttpFault("malformed", f"the reply is not valid JSON: {error}")


def _is_too_deep(value: Json) -> bool:
    level = [value] if isinstance(value, dict | list) else []
    for _ in range(MAX_DEPTH):
        if not level:
            return False
        level = [
            child
            for node in level
            for child in (node.values() if type(node) is dict else node)
            if type(child) is dict or type(child) is list
        ]
    return bool(level)
