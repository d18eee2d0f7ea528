"""Telling an agent's own failure from an outage or a lapsed credential, which end the run.

One bad reply cannot tell them apart. So a call that worked before is made again: if it fails
too, the trouble is not with the task that was being graded.
"""

import time
from collections.abc import Awaitable, Callable

from adcp_grade.core.errors import NoVerdictError
from adcp_grade.core.exchange import AUTH_CODES, RATE_LIMITED, Exchange
from adcp_grade.core.jsonvalue import JsonObject, as_object
from adcp_grade.spec import tasks
from adcp_grade.spec.tasks import CAPABILITIES

MAX_TIMEOUTS_IN_A_ROW = 3
_READS_TO_REPEAT = 3  # an agent may serve some of them to anyone
_GATEWAY_STATUSES = frozenset([502, 503, 504, *range(520, 531)])  # 52x are Cloudflare's
_THROTTLED, _UNAVAILABLE = 429, 503
_ADVICE = "Pass a valid one with --auth or ADCP_AUTH_TOKEN."

Ask = Callable[[str, JsonObject, int], Awaitable[Exchange]]  # given a task, a request and a replica


class OutageWatch:
    """Sees the replies of one agent, and raises NoVerdictError when they stop being its own."""

    def __init__(self, urls: tuple[str, ...], ask: Ask | None) -> None:
        """A raw request verifier cannot be asked."""
        self._urls, self._ask = urls, ask
        self._timeouts, self._timed_out_at = 0, 0.0
        self._credential_accepted = False
        self._capabilities_request: JsonObject | None = None  # one that was served
        self._served_reads: dict[str, JsonObject] = {}  # by task, the latest last

    async def stop_if_gone(self, exchange: Exchange, replica: int) -> None:
        """End the run, once, in place of failing every remaining step."""
        timed_out = exchange.fault is not None and exchange.fault.kind == "timeout"
        if not timed_out:
            self._timeouts = 0
        elif exchange.started_at >= self._timed_out_at:  # calls that overlapped count as one
            self._timeouts, self._timed_out_at = self._timeouts + 1, time.time()
        if self._timeouts >= MAX_TIMEOUTS_IN_A_ROW:
            raise self._outage(exchange, replica)
        await self.stop_if_down(exchange, replica)

    async def stop_if_down(self, exchange: Exchange, replica: int) -> None:
        if await self._is_down(exchange, replica):
            raise self._outage(exchange, replica)

    def _outage(self, exchange: Exchange, replica: int) -> NoVerdictError:
        where = f"{self._urls[replica]} stopped answering at {exchange.operation}"
        return NoVerdictError("unreachable", f"{where}: {_cause(exchange)}")

    async def _is_down(self, exchange: Exchange, replica: int) -> bool:
        if not self._ask or not is_no_answer(exchange):
            return False
        served = self._capabilities_request
        again = await self._ask(CAPABILITIES, served or {}, replica)
        if served is not None:
            return is_no_answer(again)
        # It has never served that task, so only what is plainly not the agent's doing counts.
        if again.fault:
            return again.fault.kind in ("unreachable", "certificate")
        return again.status in _GATEWAY_STATUSES

    async def stop_if_refused(
        self, exchange: Exchange, replica: int, *, expects_error: bool = False
    ) -> None:
        """For a call made with the operator's credential."""
        if exchange.succeeded:
            self._remember(exchange)
        elif self._credential_accepted or expects_error:
            await self.stop_if_lapsed(exchange, replica)
        elif _refuses_credential(exchange):
            # An agent may let anyone discover it, and refuse the credential only later.
            where = f"{self._urls[0]} refused the credential at {exchange.operation}"
            raise NoVerdictError("auth_required", f"{where}. {_ADVICE}")

    async def stop_if_lapsed(self, exchange: Exchange, replica: int) -> None:
        if not self._ask or not _shuts_out(exchange):
            return
        for task, request in self._reads_to_repeat(exchange.operation):
            if _shuts_out(await self._ask(task, request, replica)):
                raise NoVerdictError(
                    "auth_required",
                    f"{self._urls[replica]} stopped accepting the credential at "
                    f"{exchange.operation}, and now refuses {task}, which it served before. "
                    f"The credential may have expired. {_ADVICE}",
                )

    async def stop_if_throttled(self, exchange: Exchange, replica: int) -> None:
        """For a call that waiting did not get through. A spent quota is no fault of the agent."""
        if not self._ask or not _is_throttled(exchange):
            return
        for task, request in self._reads_to_repeat(exchange.operation)[:1]:
            if _is_throttled(await self._ask(task, request, replica)):
                raise NoVerdictError(
                    "cut_short",
                    f"{self._urls[replica]} throttles {exchange.operation} for longer than the "
                    f"run can wait, and {task} too. Raise this caller's rate limit, or --timeout.",
                )

    def lost_at_gateway(self, exchange: Exchange, replica: int) -> NoVerdictError:
        return NoVerdictError(
            "unreachable",
            f"A gateway before {self._urls[replica]} answered {exchange.operation} with HTTP "
            f"{exchange.status}. That write is not safe to send again, so the fault may be "
            "the gateway's or the agent's.",
        )

    def _remember(self, exchange: Exchange) -> None:
        task, request = exchange.operation, as_object(exchange.request)
        if task == CAPABILITIES:
            if self._capabilities_request is None:
                self._capabilities_request = request
            return
        self._credential_accepted = True
        if not tasks.is_write(task, request):
            self._served_reads.pop(task, None)
            self._served_reads[task] = request

    def _reads_to_repeat(self, refused_task: str) -> list[tuple[str, JsonObject]]:
        reads = list(reversed(self._served_reads.items()))
        reads.sort(key=lambda read: read[0] != refused_task)
        if self._capabilities_request is not None:
            reads.append((CAPABILITIES, self._capabilities_request))
        return reads[:_READS_TO_REPEAT]


def is_no_answer(exchange: Exchange) -> bool:
    """Whether the reply could have come from a broken network, or from a proxy before the agent."""
    if exchange.fault:
        return exchange.fault.kind not in ("blocked", "too_large")
    status = exchange.status or 0
    if status in _GATEWAY_STATUSES or exchange.error_code == "SERVICE_UNAVAILABLE":
        return True
    if exchange.error_code or "jsonrpc" in as_object(exchange.envelope):
        return False
    return status >= 400 and status not in (401, 403, _THROTTLED)


def is_from_gateway(exchange: Exchange) -> bool:
    """A proxy says that it got no answer. With `Retry-After`, the transport has waited already."""
    is_agents_own = exchange.error_code or "jsonrpc" in as_object(exchange.envelope)
    was_waited_out = exchange.status == _UNAVAILABLE and "retry-after" in exchange.headers
    return exchange.status in _GATEWAY_STATUSES and not (is_agents_own or was_waited_out)


def _is_throttled(exchange: Exchange) -> bool:
    return exchange.status == _THROTTLED or exchange.error_code == RATE_LIMITED


def _refuses_credential(exchange: Exchange) -> bool:
    if exchange.error_code in AUTH_CODES:
        return True
    challenge = exchange.headers.get("www-authenticate", "")
    return exchange.status == 401 and "signature" not in challenge.lower()


def _shuts_out(exchange: Exchange) -> bool:
    """Some gateways answer an expired token with a bare 403."""
    return _refuses_credential(exchange) or (exchange.status == 403 and not exchange.error_code)


def _cause(exchange: Exchange) -> str:
    if exchange.fault:
        return exchange.fault.message
    return f"{exchange.error_code or f'HTTP {exchange.status}'}, and {CAPABILITIES} fails too"
