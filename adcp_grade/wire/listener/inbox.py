"""The webhook URLs of one pass through a storyboard, and what was delivered to them."""

import asyncio
from collections.abc import Callable, Sequence
from contextlib import suppress
from urllib.parse import quote

from msgspec import Struct

from adcp_grade.core.exchange import ASIDE, Exchange, Round
from adcp_grade.core.ids import IdSource
from adcp_grade.core.jsonvalue import MISSING, Json, as_object

MAX_DELIVERIES = 500
ACCEPTED = 204
MOVED = "/moved"  # a redirect leads to the URL with this at its end


class Delivery(Struct, kw_only=True, eq=False):
    url: str  # as the agent was told it, whatever a proxy made of it on the way
    headers: dict[str, str]  # names in lower case
    body: bytes
    payload: Json  # the parsed body, or MISSING if it is not JSON
    arrived_at: float  # Unix time
    status: int = ACCEPTED  # what the receiver answered

    @property
    def is_challenge(self) -> bool:
        return as_object(self.payload).get("type") == "webhook.challenge"

    def as_exchange(self) -> Exchange:
        """Its payload is the exchange's `data` too, which is what checks read."""
        body = self.body.decode(errors="replace") if self.payload is MISSING else self.payload
        post = Round(
            method="POST",
            url=self.url,
            request_headers=self.headers,
            request_body=self.body,
            started_at=self.arrived_at,
            status=self.status,
            body=b"",
        )
        return Exchange(
            transport="http",
            operation="webhook",
            url=self.url,
            request=body,
            data=body,
            status=self.status,
            started_at=self.arrived_at,
            caller="agent",
            purpose=ASIDE,
            rounds=[post],
        )


class Inbox:
    def __init__(
        self, base_url: str, ids: IdSource, on_delivery: Callable[[Delivery], None]
    ) -> None:
        self.base_url, self._ids, self._on_delivery = base_url, ids, on_delivery
        self.deliveries: list[Delivery] = []
        self.challenges: list[Delivery] = []  # proofs of control, which are no events
        # Why a delivery was turned away unread. After that, silence proves nothing.
        self.turned_away: str | None = None
        self._refusals: dict[str, list[int]] = {}
        self._arrival = asyncio.Event()

    def url_for(self, step_id: str) -> str:
        """A step's own URL. Its last segment is random, so it is never an `operation_id`."""
        last = self._ids.branch(step_id).uuid()
        return f"{self.base_url}/step/{quote(step_id, safe='')}/{last}"

    def refuse(self, urls: Sequence[str], count: int, status: int) -> None:
        """Answer with `status` the first `count` deliveries to each URL, or else to any."""
        for url in urls or [self.base_url]:
            self._refusals[url] = [status] * count

    def add(self, delivery: Delivery) -> None:
        nearest = max(filter(delivery.url.startswith, self._refusals), key=len, default="")
        if refusals := self._refusals.get(nearest):
            delivery.status = refusals.pop()
        if delivery.is_challenge:
            self.challenges.append(delivery)
            return
        self.deliveries.append(delivery)
        self._announce()
        self._on_delivery(delivery)

    def turn_away(self, why: str) -> None:
        self.turned_away = why
        self._announce()

    async def wait_until(self, condition: Callable[[], object], deadline: float) -> None:
        """Return once `condition()` holds, or at `deadline` on the event loop's clock."""
        with suppress(TimeoutError):
            async with asyncio.timeout_at(deadline):
                while not condition():
                    await self._arrival.wait()

    def _announce(self) -> None:
        self._arrival.set()
        self._arrival = asyncio.Event()
