"""One request over httpx: connections, TLS, proxies, and its errors in plain words.

This uses httpx's transport without its client, so there are no cookies, redirects or `.netrc`.
"""

import asyncio
import contextlib
import os
import socket
import ssl
import sys
from collections.abc import AsyncIterator, Iterator, Mapping
from functools import lru_cache
from urllib.parse import urlsplit
from urllib.request import getproxies, proxy_bypass

import httpx
from msgspec import Struct

from adcp_grade.core.errors import UsageError
from adcp_grade.core.options import Network
from adcp_grade.core.urls import is_loopback, origin, request_target
from adcp_grade.version import VERSION
from adcp_grade.wire.http.body import Decoder, OnRequest, read_answer, read_whole, too_large
from adcp_grade.wire.http.reply import (
    HUNG_UP,
    MAX_BODY_BYTES,
    HttpFault,
    HttpReply,
    LapsedConnection,
)

_DEFAULT_HEADERS = {
    "user-agent": f"adcp-grade/{VERSION}",
    "accept": "*/*",
    "accept-encoding": "gzip",
}
# Below the shortest idle timeout of common servers (2 s), so that few close under a request.
_LIMITS = httpx.Limits(max_connections=None, max_keepalive_connections=32, keepalive_expiry=1.5)
_LINGER_SECONDS = 0.05
_MAX_LINGER_MISSES = 3


class Outgoing(Struct, kw_only=True, frozen=True):
    method: str
    url: str
    headers: Mapping[str, str] = {}
    body: bytes | None = None
    max_bytes: int = MAX_BODY_BYTES
    # An event stream is read as far as the JSON-RPC response with this id, or the first one.
    rpc_id: int | None = None
    on_request: OnRequest | None = None
    fresh_connection: bool = False
    follow_redirects: bool = False
    # The URL of the agent that named this URL. Off that agent's own origin, the request carries
    # no client certificate and cannot be steered to a private address.
    supplied_by: str | None = None
    identified: bool = True  # whether the client certificate is presented
    addresses: tuple[str, ...] = ()  # connect to one of these, whatever the host resolves to now

    @property
    def all_headers(self) -> dict[str, str]:
        """But for those that frame the request: its host and length."""
        return _DEFAULT_HEADERS | {name.lower(): value for name, value in self.headers.items()}


class _ExactUrl(httpx.URL):
    """Keeps dot segments and escapes. httpx's `target` extension would break proxied requests."""

    target: bytes

    @property
    def raw_path(self) -> bytes:
        return self.target


class Wire:
    def __init__(self, network: Network) -> None:
        self._network = network
        self._pools: dict[tuple[str, bool], httpx.AsyncHTTPTransport] = {}
        self._idle: dict[tuple[str, bool], list[httpx.AsyncHTTPTransport]] = {}
        self._all: set[httpx.AsyncHTTPTransport] = set()
        self._contexts: dict[bool, ssl.SSLContext] = {}
        self._linger_misses = 0

    def pool(self, url: str, *, identified: bool = True) -> httpx.AsyncHTTPTransport:
        """The connections to a URL's origin. Raises `UsageError` over a bad TLS file or proxy."""
        key = (origin(url), identified)
        if key not in self._pools:
            self._pools[key] = self._new_pool(*key)
            self._all.add(self._pools[key])
        return self._pools[key]

    @contextlib.contextmanager
    def _lent(self, outgoing: Outgoing) -> Iterator[httpx.AsyncHTTPTransport]:
        """A pool for one request at a time: for each, httpx polls every connection in its pool."""
        key = (origin(outgoing.url), outgoing.identified)
        idle = self._idle.setdefault(key, [])
        pool = idle.pop() if idle else self._new_pool(*key)
        self._all.add(pool)
        try:
            yield pool
        finally:
            idle.append(pool)

    async def send(self, outgoing: Outgoing) -> HttpReply:
        async with contextlib.AsyncExitStack() as stack:
            with errors_as_faults(outgoing.url):
                if outgoing.fresh_connection or outgoing.addresses:
                    pool = self._new_pool(origin(outgoing.url), outgoing.identified)
                    stack.push_async_callback(pool.aclose)
                else:
                    pool = stack.enter_context(self._lent(outgoing))
                response = await _open(pool, outgoing)
            stack.push_async_callback(response.aclose)
            _acknowledge_now(response)
            reply = HttpReply(outgoing.url, response.status_code, dict(response.headers.items()))
            try:
                with errors_as_faults(outgoing.url):
                    await self._read(response, reply, outgoing)
            except HttpFault as error:
                error.reply = reply
                raise
            return reply

    async def aclose(self) -> None:
        while self._all:
            await self._all.pop().aclose()

    async def _read(self, response: httpx.Response, reply: HttpReply, outgoing: Outgoing) -> None:
        declared = int(reply.headers.get("content-length", 0))  # h11 has validated it
        if declared > outgoing.max_bytes and outgoing.method != "HEAD":
            raise too_large(outgoing.max_bytes)
        decoder = Decoder(reply.headers.get("content-encoding", ""), outgoing.max_bytes)
        chunks = response.aiter_raw()
        if reply.headers.get("content-type", "").lower().startswith("text/event-stream"):
            await read_answer(chunks, decoder, reply, outgoing.rpc_id, outgoing.on_request)
            await self._linger(chunks)
        else:
            await read_whole(chunks, decoder, reply)

    async def _linger(self, chunks: AsyncIterator[bytes]) -> None:
        """A connection is reused only if its stream ended. Most do, just after the answer."""
        if self._linger_misses >= _MAX_LINGER_MISSES:
            return
        try:
            async with asyncio.timeout(_LINGER_SECONDS):
                async for _ in chunks:
                    pass
            self._linger_misses = 0
        except (TimeoutError, httpx.TransportError, OSError):
            self._linger_misses += 1

    def _new_pool(self, url: str, identified: bool) -> httpx.AsyncHTTPTransport:
        # Plain HTTP gets a context that trusts nobody: loading the trust store is the slow part.
        secure = url.startswith("https:")
        context = self._tls(identified) if secure else ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        address = proxy_for(url)
        try:
            proxy_tls = self._tls(False) if address and address.startswith("https:") else None
            proxy = httpx.Proxy(address, ssl_context=proxy_tls) if address else None
            return httpx.AsyncHTTPTransport(verify=context, limits=_LIMITS, proxy=proxy)
        except (ValueError, ImportError, httpx.InvalidURL):
            raise UsageError(
                f"The proxy that the environment sets for {url} is not an http:// or https:// URL."
                " Correct it, or list the host in NO_PROXY."
            ) from None

    def _tls(self, identified: bool) -> ssl.SSLContext:
        if identified not in self._contexts:
            self._contexts[identified] = _tls_context(self._network, identified)
        return self._contexts[identified]


def proxy_for(url: str) -> str | None:
    """The proxy that the environment names. A proxy cannot reach this machine's loopback."""
    if is_loopback(url):
        return None
    parts, proxies = urlsplit(url), getproxies()
    proxy = proxies.get(parts.scheme) or proxies.get("all")
    if not proxy or proxy_bypass(parts.netloc):
        return None
    return proxy if "://" in proxy else f"http://{proxy}"


def _tls_context(network: Network, identified: bool) -> ssl.SSLContext:
    def refuse_passphrase() -> str:  # OpenSSL would otherwise prompt on the terminal
        raise OSError("the key is encrypted")

    reading = "the certificates that SSL_CERT_FILE names"
    try:
        context = httpx.create_ssl_context()
        if network.ca_file:
            reading = f"the CA file {network.ca_file}"
            context.load_verify_locations(network.ca_file)
        if identified and network.client_cert:
            key = network.client_key or "in the same file"
            reading = f"the client certificate {network.client_cert} and its key {key}"
            context.load_cert_chain(network.client_cert, network.client_key, refuse_passphrase)
    except ssl.SSLError as error:
        cause = _tls_reason(error) if error.reason else "not in PEM format"
        raise UsageError(f"Cannot use {reading}: {cause}.") from None
    except OSError as error:
        raise UsageError(f"Cannot use {reading}: {error.strerror or error}.") from None
    return context


async def _open(pool: httpx.AsyncHTTPTransport, outgoing: Outgoing) -> httpx.Response:
    for address in outgoing.addresses[:-1]:
        with contextlib.suppress(httpx.ConnectError):
            return await pool.handle_async_request(_request(outgoing, address))
    request = _request(outgoing, outgoing.addresses[-1] if outgoing.addresses else None)
    events: set[str] = set()

    async def trace(event: str, _: object) -> None:
        events.add(event)

    request.extensions["trace"] = trace
    try:
        return await pool.handle_async_request(request)
    except httpx.TransportError as error:
        fault = _fault(error, origin(outgoing.url)).fault
        if HUNG_UP in fault.message and "connection.connect_tcp.started" not in events:
            raise LapsedConnection(fault.kind, fault.message) from None
        raise


def _acknowledge_now(response: httpx.Response) -> None:
    """Some servers, Python's MCP SDK among them, hold the body until the headers are acknowledged.
    On a reused connection the kernel delays that by 40 ms, which is most of a call."""
    if sys.platform == "linux":
        with contextlib.suppress(OSError):  # the server may have hung up already
            connection = response.extensions["network_stream"].get_extra_info("socket")
            connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_QUICKACK, 1)


def _request(outgoing: Outgoing, address: str | None) -> httpx.Request:
    url = exact_url(outgoing.url)
    headers = {"host": url.netloc.decode(), **outgoing.all_headers}
    extensions = {}
    if address:  # only then: httpcore would also give this name to an https:// proxy
        extensions["sni_hostname"] = url.raw_host.decode()
        url = exact_url(outgoing.url, address)
    encoded = [(name.encode(), value.encode()) for name, value in headers.items()]
    request = httpx.Request(
        outgoing.method, url, headers=encoded, content=outgoing.body, extensions=extensions
    )
    request.url = url  # the constructor made a plain copy
    return request


@lru_cache(maxsize=64)
def exact_url(text: str, address: str | None = None) -> _ExactUrl:
    url = _ExactUrl(origin(text), host=address) if address else _ExactUrl(origin(text))
    url.target = request_target(text).encode()
    return url


@contextlib.contextmanager
def errors_as_faults(url: str) -> Iterator[None]:
    try:
        yield
    except UsageError as error:
        raise HttpFault("blocked", str(error)) from None
    except (httpx.InvalidURL, httpx.LocalProtocolError, UnicodeError):
        # The library's own message would quote the header, which may be a credential.
        raise HttpFault("blocked", f"a header or the URL {url} is not valid in HTTP") from None
    except (httpx.TransportError, OSError) as error:
        raise _fault(error, origin(url)) from None


def _fault(error: Exception, where: str) -> HttpFault:
    causes = list(_causes(error))
    tls = next((cause for cause in causes if isinstance(cause, ssl.SSLError)), None)
    if isinstance(tls, ssl.SSLCertVerificationError):
        return HttpFault(
            "certificate",
            f"the TLS certificate of {where} is not trusted: {tls.verify_message.rstrip('.')}."
            " If a private CA issued it, pass --ca-file",
        )
    if tls and any(word in _tls_reason(tls) for word in ("certificate", "unknown ca")):
        return HttpFault(
            "certificate",
            f"{where} wants a client certificate that it trusts ({_tls_reason(tls)})."
            " Pass --client-cert and --client-key",
        )
    if isinstance(error, httpx.ProxyError):
        return HttpFault("unreachable", f"the proxy would not connect to {where}: {error}")
    if isinstance(error, httpx.ConnectError):
        route = " through the proxy" if proxy_for(where) else ""
        cause = f"TLS failed ({_tls_reason(tls)})" if tls else _os_reason(causes)
        return HttpFault("unreachable", f"cannot connect to {where}{route}: {cause}")
    closed = any(word in str(error) for word in ("disconnected", "closed"))
    if isinstance(error, httpx.RemoteProtocolError) and not closed:
        return HttpFault("malformed", f"the reply from {where} is not valid HTTP: {error}")
    return HttpFault("unreachable", f"{where} {HUNG_UP}")


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    while error is not None:
        yield error
        if isinstance(error, BaseExceptionGroup):
            error = error.exceptions[0]
        else:
            error = error.__cause__ or error.__context__


def _tls_reason(error: ssl.SSLError) -> str:
    return (getattr(error, "reason", None) or "connection closed").replace("_", " ").lower()


def _os_reason(causes: list[BaseException]) -> str:
    for cause in causes:
        if isinstance(cause, socket.gaierror):
            return "no such host"
        if isinstance(cause, OSError) and cause.errno:
            return os.strerror(cause.errno).lower()
    return "the connection was closed"
