"""What a request comes back with, and the limits on it."""

from typing import Final

import msgspec
import orjson
from msgspec import Struct

from adcp_grade.core.exchange import Fault, FaultKind
from adcp_grade.core.jsonvalue import MISSING, Json
from adcp_grade.wire.http.weight import Weight, weigh, weigh_roughly

MAX_BODY_BYTES: Final = 64 * 2**20
MAX_DEPTH: Final = 100
MAX_PUNCTUATION: Final = 2_000_000
MAX_MEMORY_BYTES: Final = 210 * 10**6  # for a body and what it parses to, together
LARGE_BYTES: Final = 2**18  # no smaller text can come near those two limits

HUNG_UP: Final = "closed the connection before it had answered"

_ROUGHLY_WEIGHED_BYTES = 2**23  # that makes a copy
_MAX_NUMBER_CHARS = 300  # a longer integer overflows a float
_TOO_HEAVY = f"the reply would take more than {MAX_MEMORY_BYTES // 10**6} MB of memory to read"
_TOO_DEEP = f"the reply is nested more than {MAX_DEPTH} levels deep"


class HttpFault(Exception):
    """There is no answer to grade. `reply` holds the status and headers, if those came."""

    def __init__(self, kind: FaultKind, message: str, reply: "HttpReply | None" = None) -> None:
        super().__init__(message)
        self.fault = Fault(kind, message)
        self.reply = reply


class LapsedConnection(HttpFault):
    """A connection kept from an earlier request closed with no answer. Any server may close one
    that it takes for idle, just as a request is on its way (RFC 9112, 9.5)."""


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
        if len(self.body) * 6 > MAX_MEMORY_BYTES and not self.body.isascii():
            raise HttpFault("too_large", _TOO_HEAVY)  # as wide text, and its narrow first copy
        return self.body.decode(errors="replace") or None


def parse_json(raw: bytes, held: int = 0) -> Json:
    """Strict JSON in UTF-8, within the limits. `held` is what the rest of the reply takes."""
    value = _parse_large(raw, held) if len(raw) > LARGE_BYTES else _parse_small(raw)
    if _is_too_deep(value):
        raise HttpFault("too_large", _TOO_DEEP)
    return value


def _parse_small(raw: bytes) -> Json:
    try:
        return orjson.loads(raw)
    except orjson.JSONDecodeError as error:
        raise _explain(raw, error) from None


def _parse_large(raw: bytes, held: int) -> Json:
    """Not with orjson, which copies its input and builds a tree of its own before Python's."""
    held += len(raw)
    may_exceed = len(raw) > _ROUGHLY_WEIGHED_BYTES or _excess(weigh_roughly(raw), held)
    if may_exceed and (fault := _excess(weigh(raw), held)):
        raise fault
    try:
        return msgspec.json.decode(raw)
    except RecursionError:
        raise HttpFault("too_large", _TOO_DEEP) from None
    except UnicodeDecodeError as bad:
        raise HttpFault("malformed", f"the reply is not valid UTF-8: {bad.reason}") from None
    except msgspec.DecodeError as error:
        raise HttpFault("malformed", f"the reply is not valid JSON: {error}") from None


def _excess(weight: Weight, held: int) -> HttpFault | None:
    if weight.punctuation > MAX_PUNCTUATION:
        detail = f"the reply has more than {MAX_PUNCTUATION:,} keys and values"
        return HttpFault("too_large", detail)
    if weight.longest_number > _MAX_NUMBER_CHARS:
        return HttpFault("malformed", "the reply is not valid JSON: a number is too long to use")
    if held + weight.memory > MAX_MEMORY_BYTES:
        return HttpFault("too_large", _TOO_HEAVY)
    return None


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
