"""An MCP client over Streamable HTTP, with the handshake or without it."""

import asyncio
import contextlib
import re

from msgspec import Struct
from msgspec.structs import replace

from adcp_grade.exchange import Exchange
from adcp_grade.http import HttpFault, HttpReply
from adcp_grade.http.client import recording
from adcp_grade.jsonvalue import JsonObject, as_list, as_text, objects_in, show
from adcp_grade.options import Credential, ProtocolName
from adcp_grade.transports import curl, mcp_dialect
from adcp_grade.transports.base import WireRequest
from adcp_grade.transports.channel import Channel, Rpc, Terms
from adcp_grade.transports.jsonrpc import read_result
from adcp_grade.transports.mcp_dialect import (
    HANDSHAKE_REVISIONS,
    RESUMING_REVISION,
    SESSION_HEADER,
    STATELESS_REVISION,
    Mirrors,
    Session,
)
from adcp_grade.transports.mcp_extraction import extract

MAX_TOOL_PAGES = 200
MAX_TOOLS = 10_000
_CLOSE_SECONDS = 2.0
_RESUME_SECONDS = 0.05


class _Server(Struct, frozen=True):
    """What discovery learned, which every fork shares."""

    endpoint: str
    revision: str
    issues_sessions: bool
    tools: dict[str, Mirrors]


class McpTransport:
    name: ProtocolName = "mcp"
    card: JsonObject | None = None

    def __init__(self, channel: Channel, server: _Server, session: Session | None = None) -> None:
        self._channel = channel
        self._server = server
        self._session = session if server.issues_sessions else Session(server.revision)
        self._borrowed: Session | None = None  # another transport will close it
        self._opening = asyncio.Lock()
        self.endpoint = server.endpoint
        self.tools = frozenset(server.tools)

    async def call(
        self, task: str, arguments: JsonObject, *, repeatable: bool = False, retry: bool = True
    ) -> Exchange:
        terms = self._channel.terms_of_call(arguments, repeatable=repeatable, retry=retry)
        exchange = Exchange(transport="mcp", operation=task, url=self.endpoint, request=arguments)
        with recording(exchange):
            await self._call(exchange, terms, resends_left=1 if repeatable else None)
        return exchange

    def fork(
        self, credential: Credential | None = None, *, same_session: bool = False
    ) -> "McpTransport":
        borrowed = self._session if same_session else None
        other = McpTransport(self._channel.acting_as(credential), self._server, borrowed)
        other._borrowed = borrowed
        return other

    async def prepare(self, task: str, arguments: JsonObject) -> WireRequest:
        handshake = Exchange(transport="mcp", operation="initialize", url=self.endpoint)
        with recording(handshake):
            await self._open(handshake, self._channel.terms())
        # If the handshake failed, the request goes without a session and meets the same trouble.
        session = self._session or Session(self._server.revision)
        rpc = session.tool_call(self._channel, task, arguments, self._server.tools.get(task, {}))
        return self._channel.unsigned(self.endpoint, rpc)

    def curl(self, task: str, arguments: JsonObject) -> str:
        channel, session = self._channel, Session(self._server.revision)
        arguments = channel.redactor.clean(arguments)
        call = session.tool_call(channel, task, arguments, self._server.tools.get(task, {}))
        if not self._server.issues_sessions:
            return curl.single_call(channel, self.endpoint, call)
        opening = mcp_dialect.initialize(channel, session.revision)
        return curl.session_call(channel, self.endpoint, opening, [session.initialized(), call])

    async def close(self) -> None:
        session = self._session
        if session and session.id and session is not self._borrowed:
            self._session = None
            await _end_session(self._channel, self.endpoint, session)

    async def _call(self, exchange: Exchange, terms: Terms, *, resends_left: int | None) -> None:
        session = await self._open(exchange, terms)
        if session is None:
            return
        task, channel = exchange.operation, self._channel
        rpc = session.tool_call(channel, task, exchange.request, self._server.tools.get(task, {}))
        reply = await _request(channel, self.endpoint, session, rpc, terms)
        if reply.status == 404 and session.id:
            if self._session is session:
                self._session = None  # the next call opens another
            if resends_left:
                await self._call(exchange, terms, resends_left=resends_left - 1)
                return
            why = "so the write was not sent again" if resends_left is None else "nor a new one"
            message = f"the agent no longer knows the MCP session (HTTP 404), {why}"
            raise HttpFault("session_expired", message, reply)
        if (result := read_result(exchange, reply, rpc.id)) is not None:
            extract(exchange, result)

    async def _open(self, exchange: Exchange, terms: Terms) -> Session | None:
        """The session. If the agent refuses to open one, its refusal is in `exchange`."""
        if self._session is None:
            async with self._opening:
                if self._session is None:
                    self._session, _ = await _handshake(
                        self._channel, self.endpoint, self._server.revision, exchange, terms
                    )
                    if self._session:
                        exchange.status, exchange.headers, exchange.envelope = None, {}, None
        return self._session


async def discover(channel: Channel, url: str) -> McpTransport | Exchange:
    """The MCP server at a URL, or the exchange that shows why there is none."""
    attempt = Exchange(transport="mcp", operation="initialize", url=url)
    session = None
    with recording(attempt):
        newest = HANDSHAKE_REVISIONS[-1]
        session, url = await _handshake(channel, url, newest, attempt, channel.terms())
    if session is None and _may_be_stateless(attempt):
        session = await _discover_stateless(channel, url)
    if session is None:
        return attempt
    listing = Exchange(transport="mcp", operation="tools/list", url=url)
    with recording(listing):
        if (tools := await _list_tools(channel, session, listing)) is not None:
            server = _Server(url, session.revision, session.id is not None, tools)
            return McpTransport(channel, server, session)
    if session.id:
        await _end_session(channel, url, session)
    return listing


async def _request(
    channel: Channel, url: str, session: Session, rpc: Rpc, terms: Terms
) -> HttpReply:
    """Since 2025-11-25 a server may close a stream early, for the client to come back to it."""
    try:
        return await channel.post(url, rpc, terms)
    except HttpFault as error:
        unanswered = error
    bookmark = unanswered.reply.bookmark if unanswered.reply else None
    wait = _RESUME_SECONDS
    while bookmark and session.revision == RESUMING_REVISION:
        wait = wait if bookmark.wait_seconds is None else bookmark.wait_seconds
        if asyncio.get_running_loop().time() + wait >= terms.deadline:
            break
        await asyncio.sleep(max(wait, _RESUME_SECONDS))
        headers = {**session.headers, "last-event-id": bookmark.event_id}
        try:
            reply = await channel.send("GET", url, headers, replace(terms, repeatable=True), rpc)
        except HttpFault as error:
            if not (error.reply and error.reply.bookmark):
                raise
            bookmark = error.reply.bookmark
        else:
            if reply.status == 200:
                return reply
            break  # even a 404: the call has arrived, so it must not look like one to send again
    raise unanswered


async def _handshake(
    channel: Channel, url: str, revision: str, exchange: Exchange, terms: Terms
) -> tuple[Session | None, str]:
    """A new session, and the URL that answered once redirects were followed."""
    terms = replace(terms, repeatable=True)
    rpc = mcp_dialect.initialize(channel, revision)
    reply = await channel.post(url, rpc, terms)
    url, result = reply.url, read_result(exchange, reply, rpc.id)
    if result is None:
        return None, url
    session = Session(as_text(result.get("protocolVersion")), reply.headers.get(SESSION_HEADER))
    if session.revision not in (*HANDSHAKE_REVISIONS, STATELESS_REVISION):
        found = show(result.get("protocolVersion"))
        raise HttpFault("malformed", f"initialize names an unknown MCP revision: {found}")
    if session.id and not re.fullmatch(r"[!-~]+", session.id):
        raise HttpFault("malformed", "the MCP session id is not visible ASCII")
    reply = await channel.post(url, session.initialized(), terms)
    # Hand-written servers often reject the notification and serve calls all the same.
    if reply.status in (401, 403):
        read_result(exchange, reply, None)
        return None, url
    return session, url


def _may_be_stateless(refusal: Exchange) -> bool:
    speaks_json_rpc = isinstance(refusal.envelope, dict) and "jsonrpc" in refusal.envelope
    return refusal.is_error and (
        refusal.status == 400 or (speaks_json_rpc and refusal.status in (200, 404))
    )


async def _discover_stateless(channel: Channel, url: str) -> Session | None:
    session = Session(STATELESS_REVISION)
    rpc = session.request(channel, "server/discover", {})
    attempt = Exchange(transport="mcp", operation=rpc.method, url=url)
    with recording(attempt):
        result = read_result(attempt, await channel.post(url, rpc, channel.terms()), rpc.id)
        if result and STATELESS_REVISION in as_list(result.get("supportedVersions")):
            return session
    return None


async def _list_tools(
    channel: Channel, session: Session, exchange: Exchange
) -> dict[str, Mirrors] | None:
    tools: dict[str, Mirrors] = {}
    params: JsonObject = {}
    terms, stateless = channel.terms(), session.revision == STATELESS_REVISION
    for _ in range(MAX_TOOL_PAGES):
        rpc = session.request(channel, "tools/list", params)
        reply = await _request(channel, exchange.url, session, rpc, terms)
        page = read_result(exchange, reply, rpc.id)
        if page is None:
            return None
        if not isinstance(page.get("tools"), list):
            raise HttpFault("malformed", "the result has no `tools` array")
        for tool in objects_in(page["tools"]):
            if name := as_text(tool.get("name")):
                tools[name] = mcp_dialect.mirrors_in(tool.get("inputSchema")) if stateless else {}
        if len(tools) > MAX_TOOLS or sum(map(len, tools)) > MAX_TOOLS * 128:
            break
        if not (cursor := as_text(page.get("nextCursor"))):
            return tools
        if cursor == params.get("cursor"):
            raise HttpFault("malformed", "the list never ends: nextCursor repeats")
        params = {"cursor": cursor}
    limits = f"{MAX_TOOL_PAGES} pages or {MAX_TOOLS:,} tools"
    raise HttpFault("too_large", f"the list is longer than the limit of {limits}")


async def _end_session(channel: Channel, url: str, session: Session) -> None:
    """A courtesy: the agent may refuse it, and a dead agent must not hold up the report."""
    deadline = min(channel.http.deadline(), asyncio.get_running_loop().time() + _CLOSE_SECONDS)
    with contextlib.suppress(HttpFault):
        await channel.send("DELETE", url, session.headers, Terms(deadline, retry=False))
