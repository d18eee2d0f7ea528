"""Waiting out an agent that asks to be called again later, in HTTP or in AdCP's own words."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack
from typing import TypeVar

MAX_RETRIES = 3
MAX_FRUITLESS_CALLS = 3  # in a row; an agent that is always busy is not waited for again

_Reply = TypeVar("_Reply")


class Patience:
    def __init__(self) -> None:
        self._fruitless_calls = 0
        self._one_at_a_time = asyncio.Lock()

    async def wait_out(
        self,
        attempt: Callable[[], Awaitable[_Reply]],
        asked_wait: Callable[[_Reply], float | None],
        deadline: float,
    ) -> _Reply:
        """The first reply that asks for no wait, or the last that there was time for."""
        retries = 0
        async with AsyncExitStack() as stack:
            while True:
                reply = await attempt()
                wait = asked_wait(reply)
                if wait is None:
                    self._fruitless_calls = 0
                    return reply
                in_time = asyncio.get_running_loop().time() + wait < deadline
                is_hopeful = retries < MAX_RETRIES and self._fruitless_calls < MAX_FRUITLESS_CALLS
                if not (in_time and is_hopeful):
                    self._fruitless_calls += 1
                    return reply
                retries += 1
                await asyncio.sleep(wait)
                # Calls that were turned away together would use up their retries on one another.
                if retries == 1:
                    await stack.enter_async_context(self._one_at_a_time)
