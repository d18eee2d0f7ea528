"""An A2A client over JSON-RPC, for version 0.3 and for 1.0 with or without the AdCP profile."""

from msgspec.structs import replace

from adcp_grade.core.a2a_task import (
    FINAL_STATES,
    INTERIM_STATES,
    artifact_payload,
    data_parts,
    state_of,
    status_parts,
    task_in,
)
from adcp_grade.core.exchange import INTERIM_STATUSES, Exchange
from adcp_grade.core.jsonvalue import JsonObject, as_object, as_text
from adcp_grade.core.options import Credential, ProtocolName
from adcp_grade.wire import curl
from adcp_grade.wire.a2a_card import PROFILE, Interface, read_card, skills_in
from adcp_grade.wire.a2a_extraction import extract
from adcp_grade.wire.channel import Channel, Rpc, Terms, WireRequest
from adcp_grade.wire.http import HttpFault
from adcp_grade.wire.jsonrpc import read_result
from adcp_grade.wire.transport import Transport

_HEADERS = {"content-type": "application/json", "accept": "application/json"}
_V1_HEADERS = {**_HEADERS, "a2a-version": "1.0"}
_PROFILE_HEADERS = {**_V1_HEADERS, "a2a-extensions": PROFILE}
_FIRST_POLL_SECONDS = 0.05
_SLOWEST_POLL_SECONDS = 1.5


class A2aTransport(Transport):
    name: ProtocolName = "a2a"

    def __init__(self, channel: Channel, interface: Interface) -> None:
        self._channel = channel
        self._interface = interface
        self._context_id: str | None = None
        self.endpoint = interface.url
        self.tools = interface.skills
        self.card = interface.card
        self.revision = "1.0" if interface.is_v1 else "0.3"
        self.rejected_tools = {}

    async def _send(self, exchange: Exchange, terms: Terms) -> None:
        exchange.sent_context_id = self._context_id
        rpc = self._invocation(exchange.operation, exchange.request, self._context_id)
        reply = await self._channel.post(self.endpoint, rpc, terms)
        if (result := read_result(exchange, reply, rpc.id)) is not None:
            answer = task_in(result)
            self._context_id = as_text(answer.get("contextId")) or self._context_id
            extract(exchange, await self._settled(answer, exchange, terms))

    def fork(
        self, credential: Credential | None = None, *, same_session: bool = False
    ) -> "A2aTransport":
        return A2aTransport(self._channel.acting_as(credential), self._interface)

    async def prepare(self, task: str, arguments: JsonObject) -> WireRequest:
        rpc = self._invocation(task, arguments, self._context_id)
        return self._channel.unsigned(self.endpoint, rpc)

    def curl(self, task: str, arguments: JsonObject) -> str:
        rpc = self._invocation(task, self._channel.redactor.clean(arguments), None)
        return curl.single_call(self._channel, self.endpoint, rpc)

    async def close(self) -> None:
        self._context_id = None

    async def extended_skills(self) -> frozenset[str]:
        """Of the card that only a known caller gets. An agent may refuse it, and then has none."""
        method = "agent/getAuthenticatedExtendedCard"
        rpc = self._rpc("GetExtendedAgentCard" if self._interface.is_v1 else method, {})
        attempt = Exchange(transport="a2a", operation=rpc.method, url=self.endpoint)
        with self._channel.recording(attempt):
            reply = await self._channel.post(self.endpoint, rpc, self._channel.terms())
            return skills_in(read_result(attempt, reply, rpc.id) or {})
        return frozenset()

    def _invocation(self, task: str, arguments: JsonObject, context_id: str | None) -> Rpc:
        message: JsonObject = {"messageId": self._channel.shared.message_ids.uuid()}
        if context_id:
            message["contextId"] = context_id
        # Only the profile renames `parameters`; an agent without it would see an empty request.
        data = {"skill": task, "input" if self._interface.has_profile else "parameters": arguments}
        if self._interface.is_v1:
            message |= {"role": "ROLE_USER", "parts": [{"data": data}]}
            return self._rpc("SendMessage", {"message": message})
        message |= {"kind": "message", "role": "user", "parts": [{"kind": "data", "data": data}]}
        return self._rpc("message/send", {"message": message})

    def _rpc(self, method: str, params: JsonObject) -> Rpc:
        tenant = {"tenant": self._interface.tenant} if self._interface.tenant else {}
        headers = _V1_HEADERS if self._interface.is_v1 else _HEADERS
        if self._interface.has_profile:
            headers = _PROFILE_HEADERS
        return self._channel.rpc(method, params | tenant, headers)

    async def _settled(self, task: JsonObject, exchange: Exchange, terms: Terms) -> JsonObject:
        """Poll a Task until the AdCP handler has answered. A poll that fails is a fault."""
        task_id, pause = as_text(task.get("id")), _FIRST_POLL_SECONDS
        method = "GetTask" if self._interface.is_v1 else "tasks/get"
        while task_id and is_pending(task):
            await self._channel.pause(pause, terms, f"the A2A Task stayed {state_of(task)}")
            pause = min(pause * 2, _SLOWEST_POLL_SECONDS)
            rpc = self._rpc(method, {"id": task_id})
            reply = await self._channel.post(self.endpoint, rpc, terms.for_a_read())
            task = task_in(read_result(exchange, reply, rpc.id))
            if exchange.is_error:  # of the poll, so it must not pass for the task's own refusal
                exchange.data = exchange.adcp_error = None
                raise HttpFault("malformed", f"{method} was refused: {exchange.error_text}")
            if state_of(task) not in FINAL_STATES + INTERIM_STATES or task.get("id") != task_id:
                raise HttpFault("malformed", f"{method} did not return the A2A Task {task_id}")
        return task


def is_pending(task: JsonObject) -> bool:
    """Whether the Task is still running, as opposed to carrying AdCP's own interim answer."""
    payloads = [*data_parts(status_parts(task)), as_object(artifact_payload(task))]
    answered = any(p.get("status") in INTERIM_STATUSES or "task_id" in p for p in payloads)
    return state_of(task) in ("submitted", "working") and not answered


async def discover(channel: Channel, card_url: str) -> A2aTransport | Exchange:
    found = await read_card(channel, card_url)
    if not isinstance(found, Interface):
        return found
    if found.has_extended_card:
        more = await A2aTransport(channel, found).extended_skills()
        found = replace(found, skills=found.skills | more)
    return A2aTransport(channel, found)
