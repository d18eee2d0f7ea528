"""The first call of a task goes ahead of the others, since its reply may rule them out."""

import asyncio
from collections import defaultdict
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager


class FirstCalls:
    """It shows how long the task takes and, for a write, whether the agent calls it live."""

    def __init__(self) -> None:
        self.known: set[str] = set()
        self._locks: dict[str, asyncio.Lock] = defaultdict(asyncio.Lock)

    @asynccontextmanager
    async def turn(self, task: str, queue: str) -> AsyncIterator[None]:
        """Until its task is known, a call waits for the others in its queue."""
        if task not in self.known:
            async with self._locks[queue]:
                if task not in self.known:
                    yield
                    return
        yield
