"""One HTTP round of a recording, and what the grader's own recordings say about it."""

from msgspec import Struct

from adcp_grade.core.exchange import Caller, Fault, Purpose, Round, TransportName
from adcp_grade.wire.http.body import EventParser

EXTENSION = "_adcp"  # HAR leaves names with an underscore to applications


class Label(Struct, kw_only=True, frozen=True):
    """The exchange that a round belongs to. Users keep these files: add fields with defaults."""

    exchange: int  # counted from 1
    is_last: bool = True  # of the exchange's rounds
    transport: TransportName = "http"
    operation: str = ""
    agent: str = ""
    caller: Caller = "operator"
    purpose: Purpose = Purpose()
    fault: Fault | None = None
    version: str = ""  # of AdCP
    resets: int = 0  # how often the agent had been emptied


class Entry(Struct, frozen=True):
    round: Round  # the body of an event stream may be the whole stream
    label: Label | None = None


def is_stream(round: Round) -> bool:
    return round.headers.get("content-type", "").lower().startswith("text/event-stream")


def messages_in(round: Round) -> list[bytes]:
    """The reply's body, or the data of each of its events."""
    body = round.body or b""
    if is_stream(round) and not body.lstrip().startswith((b"{", b"[")):
        return list(EventParser().feed(body))
    return [body] if body else []
