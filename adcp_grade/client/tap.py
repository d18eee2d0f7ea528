"""A listener to every exchange of whatever runs inside a block, such as a recording."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Protocol

from adcp_grade.core.exchange import Exchange
from adcp_grade.core.redaction import Redactor


class Tap(Protocol):
    def add(self, exchange: Exchange, redactor: Redactor, version: str) -> None:
        """`version` is the AdCP version that the agent is graded on, once that is settled."""

    def note_reset(self) -> None:
        """The agents have been emptied."""


_TAP: ContextVar[Tap | None] = ContextVar("tap", default=None)


@contextmanager
def tapped(tap: Tap) -> Iterator[None]:
    token = _TAP.set(tap)
    try:
        yield
    finally:
        _TAP.reset(token)


def current_tap() -> Tap | None:
    return _TAP.get()


def note_reset() -> None:
    if tap := _TAP.get():
        tap.note_reset()
