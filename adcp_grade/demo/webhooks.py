"""Sending webhooks: signed afresh for each attempt, and retried with the same payload."""

import asyncio
from collections.abc import Iterable

import aiohttp
import orjson

from adcp_grade.core.jsonvalue import JsonObject
from adcp_grade.demo.seams import SEAL, Attempt, Fault
from adcp_grade.signing.keys import SigningKey
from adcp_grade.signing.message import Message
from adcp_grade.signing.profiles import WEBHOOK
from adcp_grade.signing.sign import sign

_ATTEMPTS = 6
_FIRST_PAUSE_SECONDS = 0.02


def _seal(attempt: Attempt) -> Message | None:
    body = orjson.dumps(attempt.payload)
    unsigned = Message("POST", attempt.url, {"content-type": "application/json"}, body)
    return Message("POST", attempt.url, sign(unsigned, attempt.key, WEBHOOK).headers, body)


class Courier:
    def __init__(self, key: SigningKey, faults: Iterable[Fault]) -> None:
        self._key = key
        self._seal = SEAL.wrap(_seal, faults)
        self._session = aiohttp.ClientSession(timeout=aiohttp.ClientTimeout(total=10))
        self._deliveries: set[asyncio.Task[None]] = set()

    def send(self, url: str, payload: JsonObject) -> None:
        snapshot = orjson.loads(orjson.dumps(payload))
        delivery = asyncio.create_task(self._deliver(url, snapshot))
        self._deliveries.add(delivery)
        delivery.add_done_callback(self._deliveries.discard)

    async def close(self) -> None:
        for delivery in self._deliveries:
            delivery.cancel()
        await asyncio.gather(*self._deliveries, return_exceptions=True)
        await self._session.close()

    async def _deliver(self, url: str, payload: JsonObject) -> None:
        for number in range(1, _ATTEMPTS + 1):
            await asyncio.sleep(_FIRST_PAUSE_SECONDS * 2 ** (number - 1))
            message = self._seal(Attempt(url, payload, number, self._key))
            if message is None or await self._settles(message):
                return

    async def _settles(self, message: Message) -> bool:
        """Whether the receiver took it, or refused it for good."""
        try:
            async with self._session.post(
                message.url,
                data=message.body,
                headers=message.headers,
                allow_redirects=False,
            ) as reply:
                return reply.status < 500 and reply.status != 429
        except (aiohttp.ClientError, TimeoutError):
            return False
