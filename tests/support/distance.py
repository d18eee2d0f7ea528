"""A relay that makes a server on loopback seem far away."""

import asyncio
import contextlib
import threading
from collections.abc import Iterator
from functools import partial
from urllib.parse import urlsplit


@contextlib.contextmanager
def at_a_distance(url: str, seconds: float) -> Iterator[str]:
    """Another URL for the same server, at which each byte of a reply arrives that much later."""
    parts, loop = urlsplit(url), asyncio.new_event_loop()
    connect = partial(_connect, parts.port, seconds)
    server = loop.run_until_complete(asyncio.start_server(connect, "127.0.0.1", 0))
    thread = threading.Thread(target=loop.run_forever)
    thread.start()
    try:
        yield parts._replace(netloc=f"127.0.0.1:{server.sockets[0].getsockname()[1]}").geturl()
    finally:
        asyncio.run_coroutine_threadsafe(_shut(server), loop).result()
        loop.call_soon_threadsafe(loop.stop)
        thread.join()
        loop.close()


async def _shut(server: asyncio.Server) -> None:
    server.close()
    others = asyncio.all_tasks() - {asyncio.current_task()}
    for task in others:
        task.cancel()
    await asyncio.gather(*others, return_exceptions=True)


async def _connect(port, seconds, from_client, to_client) -> None:
    with contextlib.closing(to_client), contextlib.suppress(OSError, asyncio.CancelledError):
        from_server, to_server = await asyncio.open_connection("127.0.0.1", port)
        await asyncio.gather(
            _relay(from_client, to_server, 0), _relay(from_server, to_client, seconds)
        )


async def _relay(reader, writer, seconds) -> None:
    """Each chunk has its own timer, so a long reply is no later than a short one."""
    loop = asyncio.get_running_loop()

    def deliver(chunk: bytes) -> None:
        if not writer.is_closing():
            writer.write(chunk)

    with contextlib.closing(writer):
        while chunk := await reader.read(2**18):
            loop.call_later(seconds, deliver, chunk)
        await asyncio.sleep(seconds)
