"""From one MCP request to its result, with all that the revision asks of a client on the way."""

import asyncio
import contextlib
import re

from msgspec import Struct
from msgspec.structs import replace

from adcp_grade.core.exchange import Exchange
from adcp_grade.core.jsonvalue import JsonObject, as_object, as_text, objects_in, show
from adcp_grade.wire import mcp_dialect
from adcp_grade.wire.channel import Channel, Rpc, Terms
from adcp_grade.wire.http import HttpFault, HttpReply
from adcp_grade.wire.http.body import answers
from adcp_grade.wire.jsonrpc import read_result
from adcp_grade.wire.mcp_dialect import (
    BATCHING_REVISION,
    REVISIONS,
    SESSION_HEADER,
    Session,
)
from adcp_grade.wire.mcp_tools import RESUMING_REVISION

_COURTESY_SECONDS = 1.0
_SHORTEST_PAUSE_SECONDS = 0.05
_LONGEST_PAUSE_SECONDS = 1.0


class Link(Struct, frozen=True):
    """One session with one endpoint. Without a handshake, the session is only a revision."""

    channel: Channel
    url: str
    session: Session

    async def result(self, rpc: Rpc, exchange: Exchange, terms: Terms) -> JsonObject | None:
        """The final result; None if `exchange` holds an error instead. Raises `HttpFault`."""
        result = await self._ask(rpc, exchange, terms)
        if self.session.is_stateless:
            return await self._completed(rpc, result, exchange, terms)
        task_id = as_text(as_object(as_object(result).get("task")).get("taskId"))
        if task_id and "task" in rpc.params:
            fetch = self.session.request(self.channel, "tasks/result", {"taskId": task_id})
            return await self._ask(fetch, exchange, terms)
        return result

    async def end(self) -> None:
        if self.session.id:
            ending = Exchange(transport="mcp", operation="end session", url=self.url)
            with self.channel.recording(ending):
                await self._try_to_send("DELETE")

    async def _completed(
        self, rpc: Rpc, result: JsonObject | None, exchange: Exchange, terms: Terms
    ) -> JsonObject | None:
        """A stateless server that is not done yet gives state for the client to come back with."""
        pause = _SHORTEST_PAUSE_SECONDS
        while result is not None and result.get("resultType", "complete") != "complete":
            state = _request_state(result)
            await self.channel.pause(pause, terms, "the result stayed input_required")
            pause = min(pause * 2, _LONGEST_PAUSE_SECONDS)
            again = self.channel.rpc(rpc.method, {**rpc.params, "requestState": state}, rpc.headers)
            result = await self._ask(again, exchange, terms)
        return result

    async def _ask(self, rpc: Rpc, exchange: Exchange, terms: Terms) -> JsonObject | None:
        try:
            reply = await self.post(rpc, terms)
        except HttpFault as error:
            # Without a session, the connection that has just closed says the same.
            if error.fault.kind == "timeout" and not self.session.is_stateless:
                await self._try_to_send("POST", self.session.cancellation(self.channel, rpc))
            raise
        if reply.status == 404 and self.session.id:
            message = "the agent no longer knows the MCP session (HTTP 404)"
            raise HttpFault("session_expired", message, reply)
        if self.session.revision == BATCHING_REVISION:
            _take_from_batch(reply, rpc)
        return read_result(exchange, reply, rpc.id)

    async def post(self, rpc: Rpc, terms: Terms) -> HttpReply:
        """Since 2025-11-25 a server may close a stream early, for the client to come back to it."""
        if not self.session.is_stateless:
            terms = replace(terms, on_request=self._answer)
        try:
            return await self.channel.post(self.url, rpc, terms)
        except HttpFault as error:
            unanswered = error
        bookmark = unanswered.reply.bookmark if unanswered.reply else None
        wait, terms = _SHORTEST_PAUSE_SECONDS, terms.for_a_read()
        while bookmark and self.session.revision == RESUMING_REVISION:
            wait = wait if bookmark.wait_seconds is None else bookmark.wait_seconds
            if not terms.has_time(wait):
                break
            await asyncio.sleep(max(wait, _SHORTEST_PAUSE_SECONDS))
            headers = {**self.session.headers, "last-event-id": bookmark.event_id}
            try:
                reply = await self.channel.send("GET", self.url, headers, terms, rpc)
            except HttpFault as error:
                if not (error.reply and error.reply.bookmark):
                    raise
                bookmark = error.reply.bookmark
            else:
                if reply.status == 200:
                    return reply
                break  # even a 404: the call has arrived, so it must not look like one to repeat
        raise unanswered

    async def _answer(self, request: JsonObject, stream: HttpReply) -> None:
        """A server may wait for this before it answers the call."""
        # During the handshake, only the stream's own headers name the session.
        session = replace(self.session, id=self.session.id or _session_id(stream))
        await self._try_to_send("POST", session.response_to(request))

    async def _try_to_send(self, method: str, rpc: Rpc | None = None) -> None:
        """The agent may refuse it, and a dead agent must not hold up the run."""
        terms = self.channel.brief_terms(_COURTESY_SECONDS, retry=False)
        headers = rpc.headers if rpc else self.session.headers
        with contextlib.suppress(HttpFault):
            await self.channel.send(method, self.url, headers, terms, rpc)


async def shake_hands(
    channel: Channel, url: str, revision: str, exchange: Exchange, terms: Terms
) -> Link | None:
    """A new session at the URL that answered, or None if `exchange` holds a refusal."""
    terms = terms.for_a_read()
    rpc = mcp_dialect.initialize(channel, revision)
    reply = await Link(channel, url, Session(revision)).post(rpc, terms)
    _take_from_batch(reply, rpc)  # the revision is not known yet
    exchange.url, result = reply.url, read_result(exchange, reply, rpc.id)
    if result is None:
        return None
    session = Session(as_text(result.get("protocolVersion")), _session_id(reply))
    if session.revision not in REVISIONS:
        found = show(result.get("protocolVersion"))
        raise HttpFault("malformed", f"initialize names an unknown MCP revision: {found}")
    link = Link(channel, reply.url, session)
    reply = await channel.post(link.url, session.initialized(), terms)
    # Hand-written servers often reject the notification and serve calls all the same.
    if reply.status in (401, 403):
        read_result(exchange, reply, None)
        return None
    return link


def _session_id(reply: HttpReply) -> str | None:
    session_id = reply.headers.get(SESSION_HEADER)
    if session_id and not re.fullmatch(r"[!-~]+", session_id):
        raise HttpFault("malformed", "the MCP session id is not visible ASCII")
    return session_id


def _take_from_batch(reply: HttpReply, rpc: Rpc) -> None:
    if reply.status == 200 and reply.body:
        for message in objects_in(reply.json()):
            if answers(message, rpc.id):
                reply.parsed = message


def _request_state(result: JsonObject) -> str:
    kind, state = result.get("resultType"), result.get("requestState")
    if kind != "input_required":
        raise HttpFault("malformed", f"the result has the unknown resultType {show(kind)}")
    if result.get("inputRequests"):
        message = "the result has inputRequests, though the client declared no way to give input"
        raise HttpFault("malformed", message)
    if not isinstance(state, str):
        message = "the input_required result has neither inputRequests nor requestState"
        raise HttpFault("malformed", message)
    return state
