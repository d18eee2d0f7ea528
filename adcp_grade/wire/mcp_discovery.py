"""Finding which revisions of MCP a URL speaks, and its tools on each."""

from adcp_grade.core.errors import NoVerdictError
from adcp_grade.core.exchange import Exchange
from adcp_grade.core.jsonvalue import JsonObject, as_list, as_text, objects_in
from adcp_grade.wire.channel import Channel, Terms
from adcp_grade.wire.http import HttpFault
from adcp_grade.wire.mcp import McpTransport, Server
from adcp_grade.wire.mcp_dialect import Session
from adcp_grade.wire.mcp_link import Link, shake_hands
from adcp_grade.wire.mcp_tools import RESUMING_REVISION, STATELESS_REVISION, Tool, read_tool

MAX_TOOL_PAGES = 200
MAX_TOOLS = 10_000
# For a server that has just shaken hands. An older one may never answer a method that it lacks.
_PROBE_SECONDS = 5.0


async def discover(
    channel: Channel, url: str, revision: str | None = None
) -> McpTransport | Exchange:
    """The server on this revision or its newest, or the exchange that shows why there is none."""
    if revision == STATELESS_REVISION:
        found = await _stateless(channel, url, channel.terms())
        return found if isinstance(found, Exchange) else await _transport(found)
    attempt = Exchange(transport="mcp", operation="initialize", url=url)
    older = None
    with channel.recording(attempt):
        wanted = revision or RESUMING_REVISION
        older = await shake_hands(channel, url, wanted, attempt, channel.terms())
    if older and revision and older.session.revision != revision:
        await older.end()
        offered = older.session.revision
        message = f"{older.url} does not speak MCP {revision}: it answered with {offered}."
        raise NoVerdictError("unreachable", f"{message} Check --mcp-revision.")
    links = [older] if older else []
    if not revision and (older or _may_be_stateless(attempt)):
        terms = channel.brief_terms(_PROBE_SECONDS) if older else channel.terms()
        newest = await _stateless(channel, attempt.url, terms)
        if isinstance(newest, Link):
            links.insert(0, newest)
        elif newest.status == 401:  # the handshake was refused for its revision, and this for more
            attempt = newest
    return await _transport(*links) if links else attempt


def _may_be_stateless(refusal: Exchange) -> bool:
    speaks_json_rpc = isinstance(refusal.envelope, dict) and "jsonrpc" in refusal.envelope
    return refusal.is_error and (
        refusal.status == 400 or (speaks_json_rpc and refusal.status in (200, 404))
    )


async def _stateless(channel: Channel, url: str, terms: Terms) -> Link | Exchange:
    link = Link(channel, url, Session(STATELESS_REVISION))
    rpc = link.session.request(channel, "server/discover", {})
    attempt = Exchange(transport="mcp", operation=rpc.method, url=url)
    with channel.recording(attempt):
        if (result := await link.result(rpc, attempt, terms)) is not None:
            if STATELESS_REVISION in as_list(result.get("supportedVersions")):
                return link
            raise HttpFault("malformed", f"supportedVersions does not list {STATELESS_REVISION}")
    return attempt


async def _transport(link: Link, older: Link | None = None) -> McpTransport | Exchange:
    found = await _listed(link)
    if older and isinstance(found, McpTransport):
        second = await _listed(older)
        if isinstance(second, Exchange):
            return second
        found.older_revision = second
    elif older:
        await older.end()
    return found


async def _listed(link: Link) -> McpTransport | Exchange:
    session = link.session
    listing = Exchange(transport="mcp", operation="tools/list", url=link.url)
    with link.channel.recording(listing):
        if (tools := await _list_tools(link, listing)) is not None:
            server = Server(link.url, session.revision, session.id is not None, tools)
            return McpTransport(link.channel, server, session)
    await link.end()
    return listing


async def _list_tools(link: Link, exchange: Exchange) -> dict[str, Tool] | None:
    tools: dict[str, Tool] = {}
    params: JsonObject = {}
    terms, cursors = link.channel.terms(), set[str]()
    for _ in range(MAX_TOOL_PAGES):
        rpc = link.session.request(link.channel, "tools/list", params)
        page = await link.result(rpc, exchange, terms)
        # An empty cursor is a cursor. Servers that mean "no more" by it refuse it or start over.
        if page is None:
            return tools if params.get("cursor") == "" else None
        if not isinstance(page.get("tools"), list):
            raise HttpFault("malformed", "the result has no `tools` array")
        for tool in objects_in(page["tools"]):
            if name := as_text(tool.get("name")):
                tools[name] = read_tool(tool, link.session.revision)
        if len(tools) > MAX_TOOLS or sum(map(len, tools)) > MAX_TOOLS * 128:
            break
        cursor = page.get("nextCursor")
        if not isinstance(cursor, str) or (cursor in cursors and "" in cursors):
            return tools
        if cursor in cursors:
            raise HttpFault("malformed", "the list never ends: nextCursor repeats")
        cursors.add(cursor)
        params = {"cursor": cursor}
    limits = f"{MAX_TOOL_PAGES} pages or {MAX_TOOLS:,} tools"
    raise HttpFault("too_large", f"the list is longer than the limit of {limits}")
