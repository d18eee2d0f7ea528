"""A reverse proxy on loopback for one origin, which hands on each round that passed through."""

import re
import time
from collections.abc import Callable
from contextlib import suppress

import httpx
from aiohttp import web

from adcp_grade.core import urls
from adcp_grade.core.errors import UsageError
from adcp_grade.core.exchange import Round
from adcp_grade.core.options import Network
from adcp_grade.signing.message import combined_headers
from adcp_grade.traffic.calls import is_card
from adcp_grade.traffic.entries import is_stream
from adcp_grade.wire.http import HttpFault
from adcp_grade.wire.http.body import Decoder
from adcp_grade.wire.http.connections import Wire, errors_as_faults, exact_url
from adcp_grade.wire.http.reply import MAX_BODY_BYTES
from adcp_grade.wire.listener.receiver import SILENT, invite_body

_HOST = "127.0.0.1"
_MAX_KEPT_BYTES = 16 * 2**20  # of a reply. A longer one passes through, and is not judged.
# These describe one connection, and not the message (RFC 9110, 7.6.1).
_HOP_BY_HOP = frozenset(
    {b"connection", b"keep-alive", b"proxy-connection", b"proxy-authorization", b"te"}
    | {b"trailer", b"transfer-encoding", b"upgrade", b"expect"}
)
_Lines = list[tuple[bytes, bytes]]


class Proxy:
    def __init__(self, upstream: str, network: Network, on_round: Callable[[Round], None]) -> None:
        self._upstream, self._origin = upstream, urls.origin(upstream)
        self._network, self._on_round = network, on_round
        self._wire = Wire(network)
        self._own_origin = ""
        self.failure = ""  # why the upstream last could not be reached
        server = web.Server(
            self._answer,
            auto_decompress=False,
            access_log=None,
            logger=SILENT,
            handler_cancellation=True,  # or a stream would outlive its reader
        )
        self._runner = web.ServerRunner(server, shutdown_timeout=0.2)

    @property
    def url(self) -> str:
        """For the buyer to call."""
        return self._own_origin + urls.request_target(self._upstream)

    async def start(self, port: int) -> None:
        self._wire.pool(self._upstream)
        await self._runner.setup()
        try:
            await web.TCPSite(self._runner, _HOST, port).start()
        except OSError as error:
            await self.close()
            raise UsageError(f"Cannot listen on port {port}: {error.strerror}.") from None
        self._own_origin = f"http://{_HOST}:{self._runner.addresses[0][1]}"
        if self._own_origin == self._origin.replace("localhost", _HOST):
            await self.close()
            raise UsageError("--upstream is the proxy's own address. Choose another --port.")

    async def close(self) -> None:
        await self._runner.cleanup()
        await self._wire.aclose()

    async def _answer(self, request: web.BaseRequest) -> web.StreamResponse:
        target = self._target_of(request)
        if target is None:
            return web.Response(status=421, text="This proxy serves only its --upstream.\n")
        invite_body(request)
        body = await request.clone(client_max_size=MAX_BODY_BYTES).read()
        lines = _end_to_end(list(request.raw_headers))
        if "signature-input" not in request.headers:  # a signature covers the host as it was sent
            host = self._origin.partition("://")[2].encode()
            lines = [(b"Host", host), *(each for each in lines if each[0].lower() != b"host")]
        round = Round(
            method=request.method,
            url=self._origin + target,
            request_headers=_by_name(lines),
            request_body=body,
            started_at=time.time(),
        )
        try:
            return await self._forward(request, round, lines)
        except HttpFault as error:
            self.failure = str(error)
            if request.transport:  # the buyer meets what it would have met without the proxy
                request.transport.abort()
            return web.Response(status=502)
        finally:
            round.duration_ms = round.duration_ms or 1000 * (time.time() - round.started_at)
            self._on_round(round)

    def _target_of(self, request: web.BaseRequest) -> str | None:
        """The path and query, unless the request is meant for another origin."""
        target = request.raw_path
        if not target.startswith("/"):  # as to a forward proxy
            is_for_upstream = urls.origin(target) == self._origin
            return urls.request_target(target) if is_for_upstream else None
        scheme = self._origin.partition(":")[0]
        named = urls.origin(f"{scheme}://{request.headers.get('host', _HOST)}")
        return target if named == self._origin or urls.is_loopback(named) else None

    async def _forward(
        self, request: web.BaseRequest, round: Round, lines: _Lines
    ) -> web.StreamResponse:
        with errors_as_faults(round.url):
            url = exact_url(round.url)
            outgoing = httpx.Request(round.method, url, headers=lines, content=round.request_body)
            outgoing.url = url  # the constructor made a plain copy
            outgoing.extensions["timeout"] = {"connect": self._network.timeout}
            reply = await self._wire.pool(round.url).handle_async_request(outgoing)
        try:
            round.status, round.headers = reply.status_code, _by_name(reply.headers.raw)
            with errors_as_faults(round.url):
                return await self._relay(request, round, reply)
        finally:
            await reply.aclose()

    async def _relay(
        self, request: web.BaseRequest, round: Round, reply: httpx.Response
    ) -> web.StreamResponse:
        """A redirect and an agent card name the upstream, and would lead the buyer around us."""
        response = web.StreamResponse(status=reply.status_code)
        for name, value in _end_to_end(reply.headers.raw):
            if name.lower() == b"location":
                value = self._to_proxy(value)
            elif name.lower() == b"content-length":
                response.content_length = int(value)
                continue
            response.headers.add(name.decode("latin-1"), value.decode(errors="replace"))
        copy = _Copy(round.headers.get("content-encoding", ""))
        try:
            if is_card(round) and copy.is_readable:
                async for chunk in reply.aiter_raw():
                    copy.add(chunk)
                card = self._to_proxy(copy.body() or b"")
                response.headers.popall("content-encoding", None)
                response.content_length = len(card)
                await response.prepare(request)
                await response.write(card)
            else:
                await response.prepare(request)
                async for chunk in reply.aiter_raw():
                    copy.add(chunk)
                    # Before the buyer has it, so that no wait of the buyer's looks too short.
                    round.duration_ms = 1000 * (time.time() - round.started_at)
                    # A buyer that has the stated length may hang up at once.
                    copy.is_whole = reply.num_bytes_downloaded == response.content_length
                    await response.write(chunk)
            copy.is_whole = True
        except ConnectionError:  # the buyer has hung up
            pass
        finally:
            round.body = copy.body() if copy.is_whole or is_stream(round) else None
        return response

    def _to_proxy(self, text: bytes) -> bytes:
        pattern = re.escape(self._origin.encode()) + rb'(?=[/"?#]|$)'
        return re.sub(pattern, self._own_origin.encode(), text)


class _Copy:
    """The decompressed body, for as long as it can be read and is small enough to keep."""

    def __init__(self, encoding: str) -> None:
        self.is_whole = False
        self._pieces: list[bytes] = []
        self._decoder: Decoder | None = None
        with suppress(HttpFault):
            self._decoder = Decoder(encoding, _MAX_KEPT_BYTES)

    @property
    def is_readable(self) -> bool:
        return self._decoder is not None

    def add(self, chunk: bytes) -> None:
        if self._decoder is None:
            return
        try:
            self._pieces += self._decoder.feed(chunk)
        except HttpFault:
            self._pieces, self._decoder = [], None

    def body(self) -> bytes | None:
        return b"".join(self._pieces) if self._decoder else None


def _end_to_end(lines: _Lines) -> _Lines:
    return [(name, value) for name, value in lines if name.lower() not in _HOP_BY_HOP]


def _by_name(lines: _Lines) -> dict[str, str]:
    return combined_headers((n.decode("latin-1"), v.decode("latin-1")) for n, v in lines)
