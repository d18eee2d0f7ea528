"""What every transport offers. Steps know nothing else about MCP or A2A."""

from abc import ABC, abstractmethod
from functools import partial

from adcp_grade.core.exchange import Exchange
from adcp_grade.core.jsonvalue import JsonObject, as_text
from adcp_grade.core.options import Credential, ProtocolName
from adcp_grade.wire.channel import Channel, Signer, Terms, WireRequest
from adcp_grade.wire.http.client import recording


class Transport(ABC):
    name: ProtocolName
    endpoint: str  # where calls go: the MCP URL that answered, or the one in the agent card
    revision: str  # of MCP or A2A, such as `2026-07-28` or `1.0`
    tools: frozenset[str]  # the tools or skills that the agent advertised
    rejected_tools: dict[str, str]  # advertised ones that a client must not use, and why
    card: JsonObject | None = None  # the public agent card of an A2A agent
    # The same principal over the handshake, where an MCP server speaks with and without.
    older_revision: "Transport | None" = None
    _channel: Channel

    async def call(
        self,
        task: str,
        arguments: JsonObject,
        *,
        repeatable: bool = False,
        retry: bool = True,
        signer: Signer | None = None,
        timeout: float | None = None,
    ) -> Exchange:
        """Call a task. Whatever goes wrong is recorded in the exchange, never raised.

        `repeatable` says that sending it twice cannot repeat a side effect. With `retry` off,
        the first answer is returned even if it is a 429 or a 503. Calls may overlap.
        """
        # A write that carries a key is replayed, not repeated, so it may wait out a 503 too.
        is_keyed = bool(as_text(arguments.get("idempotency_key")))
        deadline = self._channel.http.deadline(timeout)
        terms = Terms(
            deadline,
            repeatable or is_keyed,
            retry,
            signer=signer,
            timeout=timeout,
            is_write=not repeatable,
        )
        exchange = Exchange(
            transport=self.name, operation=task, url=self.endpoint, request=arguments
        )
        exchange.curl = partial(self.curl, task, arguments)
        with recording(exchange):
            await self._send(exchange, terms)
        return exchange

    @abstractmethod
    async def _send(self, exchange: Exchange, terms: Terms) -> None:
        """Send the exchange's request, and record the answer in it. Raises `HttpFault`."""

    @abstractmethod
    def fork(
        self, credential: Credential | None = None, *, same_session: bool = False
    ) -> "Transport":
        """The same agent with no conversation state, as this or another principal.

        It opens a session when it first needs one, and only if the agent uses sessions. The
        first HTTP error on the way, even to the handshake, is that call's exchange. With
        `same_session` it starts on this transport's session, if there is one.
        """

    @abstractmethod
    async def prepare(self, task: str, arguments: JsonObject) -> WireRequest:
        """The request that `call` would send, for a caller that signs and sends it itself."""

    @abstractmethod
    def curl(self, task: str, arguments: JsonObject) -> str:
        """Shell lines that repeat a call, with each credential as an environment variable."""

    @abstractmethod
    async def close(self) -> None:
        """End the session, if there is one."""
