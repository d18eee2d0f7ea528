"""Starting and stopping the seller."""

import asyncio
import threading
from collections.abc import AsyncIterator, Iterable, Iterator
from contextlib import (
    AbstractAsyncContextManager,
    AsyncExitStack,
    asynccontextmanager,
    contextmanager,
)

from adcp_grade.demo.faults import FAULTS
from adcp_grade.demo.state import Agent, State


@asynccontextmanager
async def serve(
    faults: Iterable[str] = (),
    *,
    port: int = 0,
    state: State | None = None,
    webhooks: bool = False,
    signing: bool = False,
) -> AsyncIterator[Agent]:
    """Runs the seller for as long as the block lasts.

    With `webhooks` it sends signed webhooks, and with `signing` it verifies signed requests. A
    fault in either area switches that feature on.
    """
    from adcp_grade.demo.server import start

    chosen = [FAULTS.require(name) for name in faults]
    areas = {fault.area for fault in chosen}
    async with AsyncExitStack() as stack:
        yield await start(
            stack,
            chosen,
            port,
            state or State(),
            webhooks=webhooks or "webhooks" in areas,
            signing=signing or "signing" in areas,
        )


@contextmanager
def in_background(server: AbstractAsyncContextManager[Agent]) -> Iterator[Agent]:
    """Runs `serve(...)` on a loop and a thread of its own, for callers that block."""
    loop = asyncio.new_event_loop()
    thread = threading.Thread(target=loop.run_forever, daemon=True)
    thread.start()
    try:
        agent = asyncio.run_coroutine_threadsafe(server.__aenter__(), loop).result()
        try:
            yield agent
        finally:
            asyncio.run_coroutine_threadsafe(server.__aexit__(None, None, None), loop).result()
    finally:
        loop.call_soon_threadsafe(loop.stop)
        thread.join()
        loop.close()
