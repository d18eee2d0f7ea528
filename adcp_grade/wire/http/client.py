"""Requests under the run's network policy: a deadline, HTTPS, redirects and supplied URLs."""

import asyncio
import contextlib
import time
import traceback
from collections.abc import Callable, Iterator, Mapping
from contextvars import ContextVar
from functools import cached_property
from typing import TYPE_CHECKING, TypedDict, Unpack
from urllib.parse import urljoin, urlsplit

from msgspec.structs import replace

from adcp_grade.core.errors import UsageError
from adcp_grade.core.exchange import ASIDE, Exchange, Purpose, Round
from adcp_grade.core.options import Network
from adcp_grade.core.urls import origin
from adcp_grade.wire.http import guard
from adcp_grade.wire.http.body import OnRequest
from adcp_grade.wire.http.reply import HttpFault, HttpReply

if TYPE_CHECKING:
    from adcp_grade.wire.http.connections import Outgoing, Wire

MAX_REDIRECTS = 5
# A larger body must be freed before the text inside it is parsed, to stay within the memory limit.
MAX_RECORDED_BYTES = 8 * 2**20

# The exchange that the running task's requests belong to.
_RECORDED: ContextVar[Exchange | None] = ContextVar("recorded", default=None)


class RequestOptions(TypedDict, total=False):
    """The fields of `Outgoing` that a caller may set."""

    headers: Mapping[str, str]
    body: bytes | None
    max_bytes: int
    rpc_id: int | None
    on_request: OnRequest | None
    fresh_connection: bool
    follow_redirects: bool
    supplied_by: str | None
    identified: bool


class HttpClient:
    def __init__(
        self, network: Network, on_exchange: Callable[[Exchange], None] = lambda _: None
    ) -> None:
        self.network, self._on_exchange = network, on_exchange
        self.requests = 0

    @cached_property
    def _wire(self) -> "Wire":
        from adcp_grade.wire.http.connections import Wire

        return Wire(self.network)

    def deadline(self, timeout: float | None = None) -> float:
        """When an exchange that starts now must end, by the event loop's clock."""
        return asyncio.get_running_loop().time() + (timeout or self.network.timeout)

    def publish(self, exchange: Exchange) -> None:
        """Put a finished exchange in the run's one stream."""
        self._on_exchange(exchange)
        exchange.drop_large_bodies()

    def check(self, url: str) -> None:
        """Raise `UsageError` if the operator's URL, TLS files or proxy cannot be used."""
        if problem := self.objection(url):
            raise UsageError(f"{problem}.")
        if self.network.client_key and not self.network.client_cert:
            raise UsageError("--client-key needs --client-cert.")
        self._wire.pool(url)

    async def request(
        self,
        method: str,
        url: str,
        *,
        deadline: float | None = None,
        timeout: float | None = None,
        **options: Unpack[RequestOptions],
    ) -> HttpReply:
        """Send one request, with its path exactly as given. Raises `HttpFault`."""
        from adcp_grade.wire.http.connections import Outgoing

        outgoing = Outgoing(method=method.upper(), url=url, **options)
        try:
            async with asyncio.timeout_at(deadline or self.deadline(timeout)):
                for _ in range(MAX_REDIRECTS + 1):
                    reply = await self._send(outgoing)
                    if not outgoing.follow_redirects or not (target := _redirect_target(reply)):
                        return reply
                    outgoing = _redirected(outgoing, target, reply)
                    if origin(target) != origin(url) and not outgoing.supplied_by:
                        outgoing = replace(outgoing, supplied_by=url)
        except TimeoutError:
            limit = f"{timeout or self.network.timeout:g} s"
            raise HttpFault("timeout", f"no complete answer from {url} within {limit}") from None
        raise HttpFault("malformed", f"{url} redirects more than {MAX_REDIRECTS} times", reply)

    async def probe(
        self,
        operation: str,
        method: str,
        url: str,
        *,
        purpose: Purpose = ASIDE,
        agent: str = "",
        **options: Unpack[RequestOptions],
    ) -> Exchange:
        """A request as evidence. The body is JSON if it parses, else text. Never raises."""
        exchange = Exchange(transport="http", operation=operation, url=url, purpose=purpose)
        exchange.agent, exchange.caller = agent, "anonymous"
        with recording(exchange):
            exchange.request = HttpReply(url, 0, {}, options.get("body") or b"").json_or_text()
            read_plain(exchange, await self.request(method, url, **options))
        self.publish(exchange)
        return exchange

    async def aclose(self) -> None:
        if "_wire" in self.__dict__:
            await self._wire.aclose()

    def objection(self, url: str) -> str | None:
        """Why no request may go to this URL, if there is a reason."""
        if not origin(url):
            return f"'{url}' is not a URL such as https://agent.example/mcp"
        if "@" in urlsplit(url).netloc:
            return (
                f"The URL for {origin(url)} has a user name in it;"
                " give credentials with --auth and --auth-scheme basic"
            )
        if origin(url).startswith("http:") and not self.network.allow_http:
            return f"{url} is plain HTTP, which is refused; use https://, or pass --allow-http"
        return None

    async def _send(self, outgoing: "Outgoing") -> HttpReply:
        if problem := self.objection(outgoing.url):
            raise HttpFault("blocked", problem)
        supplied_by = outgoing.supplied_by
        if supplied_by is not None and origin(supplied_by) != origin(outgoing.url):
            return await self._send_guarded(replace(outgoing, identified=False), supplied_by)
        return await self._round(outgoing)

    async def _send_guarded(self, outgoing: "Outgoing", agent_url: str) -> HttpReply:
        from adcp_grade.wire.http.connections import proxy_for

        addresses = await guard.vetted_addresses(outgoing.url, agent_url)
        where = origin(outgoing.url)
        if where.startswith("https:") and proxy_for(where):
            # The proxy resolves the name. A private host has no certificate for a rebound one.
            return await self._round(outgoing)
        if not addresses:
            raise HttpFault("unreachable", f"cannot connect to {where}: no such host")
        return await self._round(replace(outgoing, addresses=tuple(addresses)))

    async def _round(self, outgoing: "Outgoing") -> HttpReply:
        self.requests += 1
        record = Round(
            method=outgoing.method,
            url=outgoing.url,
            request_headers=outgoing.all_headers,
            request_body=outgoing.body or b"",
            started_at=time.time(),
        )
        if exchange := _RECORDED.get():
            exchange.drop_large_bodies()  # or polls and retries could pile them up
            exchange.rounds.append(record)
        try:
            reply = await self._wire.send(outgoing)
        except HttpFault as error:
            if error.reply:
                record.status, record.headers = error.reply.status, error.reply.headers
            raise
        finally:
            record.duration_ms = round((time.time() - record.started_at) * 1000, 1)
        record.status, record.headers = reply.status, reply.headers
        if len(reply.body) <= MAX_RECORDED_BYTES:
            record.body = reply.body
        return reply


def read_plain(exchange: Exchange, reply: HttpReply) -> None:
    """Record a reply that need not be JSON-RPC. Raises `HttpFault`."""
    exchange.status, exchange.headers = reply.status, reply.headers
    exchange.is_error = reply.status >= 400
    exchange.envelope = exchange.data = reply.json_or_text()
    if exchange.is_error:
        exchange.extraction, exchange.error_text = "error", f"HTTP {reply.status}"


@contextlib.contextmanager
def off_the_record() -> Iterator[None]:
    """For requests whose bodies hold secrets, such as those for a token."""
    token = _RECORDED.set(None)
    try:
        yield
    finally:
        _RECORDED.reset(token)


@contextlib.contextmanager
def recording(exchange: Exchange) -> Iterator[None]:
    """Time an exchange, keep its rounds, and turn an `HttpFault` into its fault."""
    exchange.started_at, start = time.time(), time.perf_counter()
    token = _RECORDED.set(exchange)
    try:
        yield
    except HttpFault as error:
        exchange.fault = error.fault
        if error.reply:
            exchange.status, exchange.headers = error.reply.status, error.reply.headers
        # These hold what was read of the body, in cycles that the collector may be slow to find.
        traceback.clear_frames(error.__traceback__)
        error.reply = error.__context__ = None
    finally:
        _RECORDED.reset(token)
        exchange.duration_ms = round((time.perf_counter() - start) * 1000, 1)


def _redirect_target(reply: HttpReply) -> str | None:
    if reply.status not in (301, 302, 303, 307, 308) or "location" not in reply.headers:
        return None
    try:
        return urljoin(reply.url, reply.headers["location"])
    except ValueError:
        raise HttpFault("malformed", f"{reply.url} redirects to an invalid URL", reply) from None


def _redirected(outgoing: "Outgoing", target: str, reply: HttpReply) -> "Outgoing":
    same_origin = origin(target) == origin(outgoing.url)
    if outgoing.method in ("GET", "HEAD"):
        return replace(outgoing, url=target, headers=outgoing.headers if same_origin else {})
    if same_origin and reply.status in (307, 308):
        return replace(outgoing, url=target)
    why = f"HTTP {reply.status} would turn it into a GET" if same_origin else "it is another origin"
    raise HttpFault(
        "blocked",
        f"{outgoing.url} redirects to {target}, and the request was not sent on: {why}."
        " If the agent is there, give that URL",
        reply,
    )
