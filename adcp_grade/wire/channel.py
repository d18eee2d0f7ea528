"""Requests to one agent as one principal, with retries when it asks for patience."""

import asyncio
import itertools
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

import orjson
from msgspec import Struct, field
from msgspec.structs import replace

from adcp_grade.core.exchange import ASIDE, Exchange
from adcp_grade.core.ids import IdSource
from adcp_grade.core.jsonvalue import JsonObject
from adcp_grade.core.options import Credential
from adcp_grade.core.redaction import Redactor
from adcp_grade.core.urls import origin, request_target
from adcp_grade.wire.credentials import Principal
from adcp_grade.wire.http import HttpClient, HttpFault, HttpReply
from adcp_grade.wire.http.body import OnRequest
from adcp_grade.wire.http.client import recording
from adcp_grade.wire.http.reply import LapsedConnection
from adcp_grade.wire.patience import Patience

_DEFAULT_WAIT_SECONDS = 1.0


# From the URL, headers and body of a POST to its headers with a signature among them.
Signer = Callable[[str, dict[str, str], bytes], dict[str, str]]


class WireRequest(Struct, kw_only=True):
    """A POST ready to be signed and sent. It carries session headers, but no credential."""

    url: str
    headers: dict[str, str]
    body: bytes


class Terms(Struct, frozen=True):
    """What one call allows, over all the requests that it takes."""

    deadline: float
    repeatable: bool = True
    retry: bool = True
    on_request: OnRequest | None = None  # answers what the server asks on the reply's stream
    signer: Signer | None = None
    timeout: float | None = None  # the seconds that gave the deadline, if not the run's own
    is_write: bool = False  # the agent may have acted on one that it did not answer

    def for_a_read(self) -> "Terms":
        """For a request of the call that changes nothing, such as a handshake or a poll."""
        return replace(self, repeatable=True, is_write=False)

    def has_time(self, seconds: float) -> bool:
        return asyncio.get_running_loop().time() + seconds < self.deadline


class Rpc(Struct, frozen=True):
    """A JSON-RPC request, or a notification if it has no id."""

    id: int | None
    method: str
    params: JsonObject
    headers: dict[str, str]

    @property
    def message(self) -> JsonObject:
        message = {"jsonrpc": "2.0", "id": self.id, "method": self.method, "params": self.params}
        return {key: value for key, value in message.items() if value is not None}

    def encode(self) -> bytes:
        try:
            return orjson.dumps(self.message)
        except orjson.JSONEncodeError as error:
            raise HttpFault("blocked", f"the request cannot be written as JSON: {error}") from None


class _Shared(Struct):
    """What all principals' channels to one agent have in common."""

    operator: Principal
    key: str  # of the agent in the run
    message_ids: IdSource
    ids: "itertools.count[int]" = field(default_factory=lambda: itertools.count(1))
    patience: Patience = field(default_factory=Patience)


class Channel(Struct, frozen=True):
    agent_url: str  # as the operator gave it
    http: HttpClient
    redactor: Redactor
    principal: Principal
    shared: _Shared

    @classmethod
    def open(
        cls,
        url: str,
        credential: Credential,
        http: HttpClient,
        redactor: Redactor,
        key: str = "",
        ids: IdSource | None = None,
    ) -> "Channel":
        principal = Principal(credential, url, http, redactor)
        return cls(url, http, redactor, principal, _Shared(principal, key, ids or IdSource()))

    @property
    def is_operator(self) -> bool:
        return self.principal.credential.secret == self.shared.operator.credential.secret

    def acting_as(self, credential: Credential | None) -> "Channel":
        """Another principal keeps only those of the operator's headers that route a request."""
        if credential is None:
            return self
        operator = self.shared.operator
        if credential == operator.credential:
            return replace(self, principal=operator)
        credential = replace(credential, headers=operator.routing_headers | credential.headers)
        principal = Principal(credential, self.agent_url, self.http, self.redactor)
        return replace(self, principal=principal)

    def terms(self) -> Terms:
        return Terms(self.http.deadline())

    def brief_terms(self, seconds: float, *, retry: bool = True) -> Terms:
        """For a request that is not worth the run's whole timeout."""
        return Terms(min(self.http.deadline(seconds), self.http.deadline()), retry=retry)

    async def pause(self, seconds: float, terms: Terms, meanwhile: str) -> None:
        """Before asking again. If the call has no time left, `meanwhile` words the timeout."""
        if not terms.has_time(seconds):
            limit = terms.timeout or self.http.network.timeout
            raise HttpFault("timeout", f"{meanwhile} for {limit:g} s")
        await asyncio.sleep(seconds)

    def rpc(self, method: str, params: JsonObject, headers: dict[str, str]) -> Rpc:
        return Rpc(next(self.shared.ids), method, params, headers)

    def unsigned(self, url: str, rpc: Rpc) -> WireRequest:
        headers = self.principal.routing_headers | rpc.headers
        return WireRequest(url=url, headers=headers, body=rpc.encode())

    async def post(self, url: str, rpc: Rpc, terms: Terms) -> HttpReply:
        return await self.send("POST", url, rpc.headers, terms, rpc)

    async def send(
        self, method: str, url: str, headers: dict[str, str], terms: Terms, rpc: Rpc | None = None
    ) -> HttpReply:
        """With `rpc`, the reply is read as far as its response; only a POST carries it."""
        # A signature is a credential too: an agent card must not aim one at another seller.
        is_identified = terms.signer or not self.principal.credential.is_anonymous
        if is_identified and origin(url) != origin(self.agent_url):
            raise HttpFault(
                "blocked", f"credentials go only to {origin(self.agent_url)}, not {url}"
            )

        async def request(identity: dict[str, str], *, fresh_connection: bool) -> HttpReply:
            sent, body = identity | headers, rpc.encode() if rpc and method == "POST" else None
            if terms.signer and body:  # afresh each time, as a nonce is good only once
                sent = terms.signer(origin(url) + request_target(url), sent, body)
            return await self.http.request(
                method,
                url,
                headers=sent,
                body=body,
                rpc_id=rpc.id if rpc else None,
                supplied_by=self.agent_url,
                follow_redirects=not terms.signer,
                deadline=terms.deadline,
                timeout=terms.timeout,
                on_request=terms.on_request,
                fresh_connection=fresh_connection,
            )

        async def attempt(*, may_renew: bool = True) -> HttpReply:
            identity = await self.principal.headers(terms.deadline)
            try:
                reply = await request(identity, fresh_connection=False)
            except LapsedConnection as lapse:
                if terms.is_write:
                    raise
                try:
                    reply = await request(identity, fresh_connection=True)
                except HttpFault:
                    raise lapse from None  # the first request may be what killed the agent
            if reply.status == 401 and may_renew and self.principal.discard(identity):
                return await attempt(may_renew=False)
            return reply

        if not terms.retry:
            return await attempt()
        asked_wait = partial(_wait_before_retry, terms=terms)
        return await self.shared.patience.wait_out(attempt, asked_wait, terms.deadline)

    @contextmanager
    def recording(self, exchange: Exchange) -> Iterator[None]:
        """For what the transport asks of its own accord, such as a handshake."""
        exchange.agent, exchange.purpose = self.shared.key, ASIDE
        with recording(exchange):
            yield
        self.http.publish(exchange)


def _wait_before_retry(reply: HttpReply, terms: Terms) -> float | None:
    if reply.status not in (429, 503):
        return None
    asked = retry_after_seconds(reply.headers.get("retry-after", ""))
    if reply.status == 429:
        return _DEFAULT_WAIT_SECONDS if asked is None else asked
    return asked if terms.repeatable else None  # a gateway may say 503 after the agent has acted


def retry_after_seconds(value: str) -> float | None:
    from email.utils import parsedate_to_datetime

    if value.isascii() and value.replace(".", "", 1).isdigit():
        return float(value)
    try:
        return max(0.0, parsedate_to_datetime(value).timestamp() - time.time())
    except (ValueError, OverflowError):
        return None
