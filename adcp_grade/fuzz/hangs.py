"""Telling a hang from a slow answer, without spending the run's time on the wait."""

import asyncio
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress

from msgspec.structs import replace

from adcp_grade.client import Client
from adcp_grade.core.errors import NoVerdictError
from adcp_grade.core.exchange import ASIDE, Exchange
from adcp_grade.core.jsonvalue import as_object
from adcp_grade.core.text import count
from adcp_grade.fuzz.sightings import Findings, Sighting
from adcp_grade.results.skips import SkipStep

# The least wait in seconds, and how many times the task's slowest answer.
_WHILE_SEARCHING, _WHILE_SHRINKING = (2.0, 8), (0.4, 3)
_KEY = "idempotency_key"


class Hangs:
    """Cases get a short wait. One that outlasts it is sent again, aside, with the whole wait."""

    def __init__(self, findings: Findings, timeout: float) -> None:
        self._findings, self._timeout = findings, timeout
        self._slowest: dict[str, float] = defaultdict(float)
        self._waits: set[asyncio.Task[None]] = set()

    def note(self, exchange: Exchange) -> None:
        if not exchange.fault:
            task = exchange.operation
            self._slowest[task] = max(self._slowest[task], exchange.duration_ms / 1000)

    def patience(self, task: str, *, is_shrinking: bool) -> float | None:
        """None stands for all of --timeout."""
        least, factor = _WHILE_SHRINKING if is_shrinking else _WHILE_SEARCHING
        seconds = max(least, factor * self._slowest[task])
        return seconds if self._slowest[task] and seconds < self._timeout else None

    def look_into(self, sighting: Sighting, client: Client) -> None:
        wait = asyncio.create_task(self._wait_out(sighting, client))
        self._waits.add(wait)
        wait.add_done_callback(self._waits.discard)

    async def settle(self, tell: Callable[[str], None]) -> None:
        if self._waits:
            tell(f"Waiting for {count(len(self._waits), 'request')} that the agent may hang on")
            await asyncio.gather(*self._waits)

    def give_up(self) -> None:
        for wait in self._waits:
            wait.cancel()

    async def _wait_out(self, sighting: Sighting, client: Client) -> None:
        first = sighting.exchanges[-1]
        request = as_object(first.request)
        if isinstance(request.get(_KEY), str) and _KEY not in first.purpose.probe:
            request = request | {_KEY: client.ids.branch(request[_KEY]).uuid()}
        purpose = replace(ASIDE, test_id=first.purpose.test_id, is_malformed=True)
        with suppress(SkipStep, NoVerdictError):  # the cases will meet an outage too
            again = await client.send(first.operation, request, purpose)
            self.note(again)
            if again.fault and again.fault.kind == "timeout":
                finding = replace(sighting.finding, message=again.fault.message)
                self._findings.confirm(sighting._replace(finding=finding, is_in_doubt=False))
            else:
                self._findings.dismiss(sighting)
