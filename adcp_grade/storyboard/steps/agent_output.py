"""What an agent that we started printed, for the evidence of a failed call."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

Reader = Callable[[float], str]  # gives the output since a Unix time

_READER: ContextVar[Reader | None] = ContextVar("agent_output", default=None)


@contextmanager
def read_with(reader: Reader) -> Iterator[None]:
    token = _READER.set(reader)
    try:
        yield
    finally:
        _READER.reset(token)


def catch_up() -> None:
    """Before a call, so that earlier output is not read late and taken for that call's."""
    printed_since(math.inf)


def printed_since(moment: float) -> str:
    reader = _READER.get()
    return reader(moment) if reader else ""
