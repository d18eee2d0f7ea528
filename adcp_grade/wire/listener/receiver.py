"""The HTTP listener of a run. It answers challenges, and files everything else in an inbox."""

import logging
import secrets
import ssl
import string
import time
from collections.abc import Callable
from urllib.parse import quote, urlsplit

from aiohttp import web

from adcp_grade.core import urls
from adcp_grade.core.errors import UsageError
from adcp_grade.core.ids import IdSource
from adcp_grade.core.jsonvalue import MISSING, Json, as_text
from adcp_grade.core.options import Network, WebhookOptions
from adcp_grade.signing.message import combined_headers
from adcp_grade.wire.http import HttpFault, parse_json
from adcp_grade.wire.listener.inbox import ACCEPTED, MAX_DELIVERIES, MOVED, Delivery, Inbox

MAX_BODY_BYTES = 1 << 20
MAX_KEPT_BYTES = 16 << 20

_LOOPBACK_FOR = {"0.0.0.0": "127.0.0.1", "::": "::1"}
# aiohttp logs a traceback for each malformed request, and anyone may send those.
SILENT = logging.Logger(__name__, logging.CRITICAL + 1)


class Receiver:
    def __init__(self, options: WebhookOptions, network: Network) -> None:
        _check_public_url(options, network)
        self._options = options
        self._inboxes: dict[str, Inbox] = {}  # by the secret path segment of each
        self._kept_bytes = 0
        self._probe_token = secrets.token_hex(16)
        self.base_url = ""  # what agents are told
        self.listening_on = ""
        self.contacted = False  # something has come to a URL that an agent was given
        server = web.Server(self._answer, auto_decompress=False, access_log=None, logger=SILENT)
        self._runner = web.ServerRunner(server, shutdown_timeout=0.1)

    async def start(self) -> None:
        options = self._options
        host, port, tls = options.host or "127.0.0.1", options.port or 0, _tls_context(options)
        await self._runner.setup()
        try:
            await web.TCPSite(self._runner, host, port, ssl_context=tls).start()
        except (OSError, OverflowError, UnicodeError) as error:
            await self.close()
            raise UsageError(
                f"The webhook receiver cannot listen on {host}, port {port}: {error}. "
                "See --webhook-receiver-host and --webhook-receiver-port."
            ) from None
        scheme, port = "https" if tls else "http", self._runner.addresses[0][1]
        self.listening_on = _url(scheme, host, port)
        own_url = _url(scheme, _LOOPBACK_FOR.get(host, host), port)
        self.base_url = (options.public_url or own_url).rstrip("/")

    async def close(self) -> None:
        await self._runner.cleanup()

    def open_inbox(self, ids: IdSource, on_delivery: Callable[[Delivery], None]) -> Inbox:
        token = ids.uuid().replace("-", "")
        self._inboxes[token] = Inbox(f"{self.base_url}/{token}", ids, on_delivery)
        return self._inboxes[token]

    @property
    def probe_url(self) -> str:
        """Answers a POST with `probe_reply`, which shows that `base_url` leads here."""
        return f"{self.base_url}/{self._probe_token}"

    @property
    def probe_reply(self) -> dict[str, str]:
        return {"receiver": self._probe_token}

    async def _answer(self, request: web.BaseRequest) -> web.Response:
        # A proxy may add or strip a prefix, so the path counts only from the secret segment on.
        segments = request.raw_path.partition("?")[0].split("/")
        if self._probe_token in segments:
            return web.json_response(self.probe_reply)
        token = next((segment for segment in segments if segment in self._inboxes), None)
        if token is None:
            return web.Response(status=404)
        self.contacted = True
        if request.method != "POST":
            return web.Response(status=405, headers={"Allow": "POST"})
        inbox = self._inboxes[token]
        invite_body(request)
        path = quote(
            request.raw_path.partition(token)[2], string.punctuation, errors="surrogateescape"
        )
        return await self._receive(request, inbox, path)

    async def _receive(self, request: web.BaseRequest, inbox: Inbox, path: str) -> web.Response:
        try:
            body = await request.clone(client_max_size=MAX_BODY_BYTES).read()
        except web.HTTPRequestEntityTooLarge:
            inbox.turn_away(f"its body was over {MAX_BODY_BYTES >> 20} MiB")
            return web.Response(status=413)
        payload = _parsed(body)
        # aiohttp's own decoding leaves lone surrogates, which no report could hold.
        headers = combined_headers(
            (name.decode("latin-1"), value.decode("latin-1")) for name, value in request.raw_headers
        )
        size = len(body) + sum(len(name) + len(value) for name, value in headers.items())
        count = len(inbox.deliveries) + len(inbox.challenges)
        if count >= MAX_DELIVERIES or self._kept_bytes + size > MAX_KEPT_BYTES:
            limits = (
                f"{MAX_DELIVERIES} deliveries a storyboard and {MAX_KEPT_BYTES >> 20} MiB a run"
            )
            inbox.turn_away(f"the receiver keeps at most {limits}")
            return web.Response(status=429)
        self._kept_bytes += size
        if self._options.public_url:
            headers.pop("host", None)  # by now it may be the proxy's, not the sender's
        delivery = Delivery(
            url=inbox.base_url + path,
            headers=headers,
            body=body,
            payload=payload,
            arrived_at=time.time(),
        )
        inbox.add(delivery)
        return _response_to(delivery)


def invite_body(request: web.BaseRequest) -> None:
    """A sender may wait for this, and `web.Server` does not send it."""
    if request.headers.get("expect", "").lower() == "100-continue" and request.transport:
        request.transport.write(b"HTTP/1.1 100 Continue\r\n\r\n")


def _response_to(delivery: Delivery) -> web.Response:
    if delivery.is_challenge:
        # A wrong echo shows more than an error, which a seller may notice and yet not compare.
        echo = as_text(delivery.payload.get("challenge"))
        is_refused = delivery.status != ACCEPTED
        return web.json_response({"challenge": secrets.token_urlsafe(32) if is_refused else echo})
    headers = {
        307: {"Location": delivery.url + MOVED},
        401: {"WWW-Authenticate": 'Signature error="webhook_signature_invalid"'},
    }
    return web.Response(status=delivery.status, headers=headers.get(delivery.status))


def _parsed(body: bytes) -> Json:
    try:
        return parse_json(body)
    except HttpFault:
        return MISSING


def _url(scheme: str, host: str, port: int) -> str:
    return f"{scheme}://[{host}]:{port}" if ":" in host else f"{scheme}://{host}:{port}"


def _check_public_url(options: WebhookOptions, network: Network) -> None:
    url = options.public_url
    if url is None:
        return
    option = "--webhook-receiver-public-url"
    if not urls.origin(url) or set(url) & set("?#@ ") or not url.isascii():
        raise UsageError(f"{option} must be an ASCII HTTP URL with no query, fragment or password.")
    if urlsplit(url).scheme == "http" and not network.allow_http:
        raise UsageError(f"{option} is plain HTTP, which needs --allow-http.")
    if not options.port:
        raise UsageError(f"{option} needs --webhook-receiver-port: the port that {url} leads to.")


def _tls_context(options: WebhookOptions) -> ssl.SSLContext | None:
    if not options.tls_cert:
        if options.tls_key:
            raise UsageError("The webhook receiver was given a TLS key, but no certificate.")
        return None
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    try:
        context.load_cert_chain(options.tls_cert, options.tls_key, password="")
    except OSError as error:
        raise UsageError(
            f"{options.tls_cert}: the webhook receiver cannot use this certificate and its "
            f"unencrypted PEM key: {error}"
        ) from None
    return context
