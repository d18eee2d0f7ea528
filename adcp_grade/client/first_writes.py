"""Each kind of write is sent alone until one works, since its reply may say that it was live."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager


class FirstWrites:
    def __init__(self) -> None:
        self.served: set[str] = set()  # tasks
        self._lock = asyncio.Lock()

    @asynccontextmanager
    async def turn(self, task: str) -> AsyncIterator[None]:
        if task not in self.served:
            async with self._lock:
                if task not in self.served:
                    yield
                    return
        yield
