"""Calls whose replies nobody waits for, sent side by side as far as the agent's pace allows."""

import asyncio
from collections.abc import Awaitable, Callable

from adcp_grade.client.pace import Pace
from adcp_grade.core.exchange import Exchange
from adcp_grade.results.skips import SkipStep


class Overlap:
    def __init__(self, pace: Pace) -> None:
        self._pace = pace
        self._calls: list[asyncio.Task[Exchange | None]] = []

    async def start(self, send: Callable[[], Awaitable[Exchange]]) -> None:
        """One place is left for the call that its caller makes next."""
        self._calls.append(asyncio.create_task(_unless_withheld(send)))
        while (running := self._running()) and len(running) >= self._pace.limit:
            await asyncio.wait(running, return_when=asyncio.FIRST_COMPLETED)

    async def collect(self) -> list[Exchange]:
        """In the order in which they were started."""
        exchanges = [exchange for call in self._calls if (exchange := await call)]
        self._calls = []
        return exchanges

    def abandon(self) -> None:
        for call in self._calls:
            if not call.cancel() and not call.cancelled():
                call.exception()  # or asyncio would print it; the run already ends with another
        self._calls = []

    def _running(self) -> list[asyncio.Task[Exchange | None]]:
        return [call for call in self._calls if not call.done()]


async def _unless_withheld(send: Callable[[], Awaitable[Exchange]]) -> Exchange | None:
    try:
        return await send()
    except SkipStep:
        return None
