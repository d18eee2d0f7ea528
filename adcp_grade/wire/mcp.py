"""An MCP client over Streamable HTTP, with the handshake or without it."""

import asyncio

from msgspec import Struct

from adcp_grade.core.exchange import Exchange
from adcp_grade.core.jsonvalue import JsonObject
from adcp_grade.core.options import Credential, ProtocolName
from adcp_grade.wire import curl, mcp_dialect
from adcp_grade.wire.channel import Channel, Rpc, Terms, WireRequest
from adcp_grade.wire.http import HttpFault
from adcp_grade.wire.mcp_dialect import Session
from adcp_grade.wire.mcp_extraction import extract
from adcp_grade.wire.mcp_link import Link, shake_hands
from adcp_grade.wire.mcp_tools import Tool
from adcp_grade.wire.transport import Transport


class Server(Struct, frozen=True):
    """What discovery learned on one revision, which every fork shares."""

    endpoint: str
    revision: str
    issues_sessions: bool
    tools: dict[str, Tool]


class McpTransport(Transport):
    name: ProtocolName = "mcp"

    def __init__(self, channel: Channel, server: Server, session: Session | None = None) -> None:
        self._channel = channel
        self._server = server
        self._session = session if server.issues_sessions else Session(server.revision)
        self._borrowed: Session | None = None  # another transport will close it
        self._opening = asyncio.Lock()
        self.endpoint = server.endpoint
        self.revision = server.revision
        self.rejected_tools = {name: t.flaw for name, t in server.tools.items() if t.flaw}
        self.tools = frozenset(server.tools.keys() - self.rejected_tools.keys())
        # Clients reject these too, but they can be called, and so are still graded.
        for name, tool in server.tools.items():
            if tool.lacks_schema and not tool.flaw:
                self.rejected_tools[name] = 'inputSchema is missing, or its type is not "object"'

    async def _send(self, exchange: Exchange, terms: Terms) -> None:
        await self._call(exchange, terms, resends_left=None if terms.is_write else 1)

    def fork(
        self, credential: Credential | None = None, *, same_session: bool = False
    ) -> "McpTransport":
        borrowed = self._session if same_session else None
        other = McpTransport(self._channel.acting_as(credential), self._server, borrowed)
        other._borrowed = borrowed
        if self.older_revision:
            other.older_revision = self.older_revision.fork(credential, same_session=same_session)
        return other

    async def prepare(self, task: str, arguments: JsonObject) -> WireRequest:
        handshake = Exchange(transport="mcp", operation="initialize", url=self.endpoint)
        with self._channel.recording(handshake):
            await self._open(handshake, self._channel.terms())
        # If the handshake failed, the request goes without a session and meets the same trouble.
        session = self._session or Session(self.revision)
        return self._channel.unsigned(self.endpoint, self._tool_call(session, task, arguments))

    def curl(self, task: str, arguments: JsonObject) -> str:
        channel, session = self._channel, Session(self.revision)
        call = self._tool_call(session, task, channel.redactor.clean(arguments))
        if not self._server.issues_sessions:
            return curl.single_call(channel, self.endpoint, call)
        opening = mcp_dialect.initialize(channel, session.revision)
        return curl.session_call(channel, self.endpoint, opening, [session.initialized(), call])

    async def close(self) -> None:
        session = self._session
        if session and session.id and session is not self._borrowed:
            self._session = None
            await Link(self._channel, self.endpoint, session).end()
        if self.older_revision:
            await self.older_revision.close()

    def _tool_call(self, session: Session, task: str, arguments: JsonObject) -> Rpc:
        tool = self._server.tools.get(task, Tool())
        return session.tool_call(self._channel, task, arguments, tool)

    async def _call(self, exchange: Exchange, terms: Terms, *, resends_left: int | None) -> None:
        session = await self._open(exchange, terms)
        if session is None:
            return
        rpc = self._tool_call(session, exchange.operation, exchange.request)
        try:
            result = await Link(self._channel, self.endpoint, session).result(rpc, exchange, terms)
        except HttpFault as error:
            if error.fault.kind != "session_expired":
                raise
            if self._session is session:
                self._session = None  # the next call opens another
            if resends_left:
                await self._call(exchange, terms, resends_left=resends_left - 1)
                return
            why = "so the write was not sent again" if resends_left is None else "nor a new one"
            raise HttpFault("session_expired", f"{error}, {why}", error.reply) from None
        if result is not None:
            extract(exchange, result)

    async def _open(self, exchange: Exchange, terms: Terms) -> Session | None:
        """The session. If the agent refuses to open one, its refusal is in `exchange`."""
        async with self._opening:
            if self._session is None:
                channel = self._channel
                if link := await shake_hands(
                    channel, self.endpoint, self.revision, exchange, terms
                ):
                    self._session = link.session
                    exchange.status, exchange.headers, exchange.envelope = None, {}, None
        return self._session
