"""What every transport offers. Steps know nothing else about MCP or A2A."""

from collections.abc import Callable
from typing import Protocol

from msgspec import Struct

from adcp_grade.core.exchange import Exchange
from adcp_grade.core.jsonvalue import JsonObject
from adcp_grade.core.options import Credential, ProtocolName

# From the URL, headers and body of a POST to its headers with a signature among them.
Signer = Callable[[str, dict[str, str], bytes], dict[str, str]]


class WireRequest(Struct, kw_only=True):
    """A POST ready to be signed and sent. It carries session headers, but no credential."""

    url: str
    headers: dict[str, str]
    body: bytes


class Transport(Protocol):
    @property
    def name(self) -> ProtocolName: ...

    @property
    def endpoint(self) -> str:
        """Where calls go: the MCP URL that answered, or the one in the agent card."""

    @property
    def tools(self) -> frozenset[str]:
        """The tools or skills that the agent advertised."""

    @property
    def card(self) -> JsonObject | None:
        """The public agent card of an A2A agent."""

    @property
    def revision(self) -> str:
        """Of MCP or A2A, such as `2026-07-28` or `1.0`."""

    @property
    def older_revision(self) -> "Transport | None":
        """The same principal over the handshake, where an MCP server speaks with and without."""

    @property
    def rejected_tools(self) -> dict[str, str]:
        """Advertised tools that a client must not use, each with the reason."""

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

    def fork(
        self, credential: Credential | None = None, *, same_session: bool = False
    ) -> "Transport":
        """The same agent with no conversation state, as this or another principal.

        It opens a session when it first needs one, and only if the agent uses sessions. The
        first HTTP error on the way, even to the handshake, is that call's exchange. With
        `same_session` it starts on this transport's session, if there is one.
        """

    async def prepare(self, task: str, arguments: JsonObject) -> WireRequest:
        """The request that `call` would send, for a caller that signs and sends it itself."""

    def curl(self, task: str, arguments: JsonObject) -> str:
        """Shell lines that repeat a call, with each credential as an environment variable."""

    async def close(self) -> None:
        """End the session, if there is one."""
