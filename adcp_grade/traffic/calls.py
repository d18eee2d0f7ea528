"""From recorded HTTP rounds to the task calls and webhooks that they carried."""

from collections.abc import Iterator
from contextlib import suppress

from adcp_grade.core import a2a_task, urls
from adcp_grade.core.exchange import Exchange, Fault, Round, TransportName
from adcp_grade.core.jsonvalue import (
    MISSING,
    Json,
    JsonObject,
    as_list,
    as_object,
    as_text,
    objects_in,
    one_or_more_objects,
)
from adcp_grade.traffic.entries import is_stream, messages_in
from adcp_grade.wire import a2a_extraction, mcp_extraction
from adcp_grade.wire.a2a import is_pending
from adcp_grade.wire.http import HttpFault, HttpReply, parse_json
from adcp_grade.wire.http.body import answers
from adcp_grade.wire.http.client import read_plain
from adcp_grade.wire.jsonrpc import read_result
from adcp_grade.wire.listener.inbox import Delivery

TOOL_LIST, CARD = "tools/list", "agent card"
UNRECORDED = Fault("timeout", "the recording holds no answer")

_A2A_SENDS = ("message/send", "SendMessage", "message/stream", "SendStreamingMessage")
_POLLS = ("tasks/get", "GetTask", "tasks/result")
_EXTENDED_CARD = ("agent/getAuthenticatedExtendedCard", "GetExtendedAgentCard")
_MAX_WAITING = 200


class Calls:
    """A call that its transport answers later is held until the poll that brings the answer."""

    def __init__(self) -> None:
        self._waiting: dict[tuple[str, str], Exchange] = {}  # by endpoint and the transport's id

    def carried_by(self, round: Round) -> Iterator[Exchange]:
        """Also tool lists and agent cards, under the operations `TOOL_LIST` and `CARD`."""
        if is_card(round):
            card = _blank("a2a", CARD, None, round)
            card.data = json_in(round.body or b"")
            yield card
        sent = json_in(round.request_body)
        if is_webhook(round, sent):
            yield as_webhook(round)
        for message in rpcs_in(sent):
            yield from self._of_message(round, message)
        while len(self._waiting) > _MAX_WAITING:
            yield self._waiting.pop(next(iter(self._waiting)))

    def unanswered(self) -> list[Exchange]:
        waiting, self._waiting = self._waiting, {}
        return list(waiting.values())

    def _of_message(self, round: Round, message: JsonObject) -> Iterator[Exchange]:
        method, params = message["method"], as_object(message.get("params"))
        if method in _POLLS:
            yield from self._polled(round, message)
        elif method == TOOL_LIST or method in _EXTENDED_CARD:
            operation = TOOL_LIST if method == TOOL_LIST else CARD
            listing = _blank("mcp", operation, params, round)
            with suppress(HttpFault):
                listing.data = _result(listing, round, message)
                yield listing
        elif exchange := _call_in(round, method, params):
            later = _read_answer(exchange, round, message)
            if later is None:
                yield exchange
            elif later:
                self._waiting[urls.normalised(round.url), later] = exchange

    def _polled(self, round: Round, message: JsonObject) -> Iterator[Exchange]:
        params = as_object(message.get("params"))
        name = urls.normalised(round.url), as_text(params.get("id") or params.get("taskId"))
        call = self._waiting.get(name)
        if call is None or (call.transport == "mcp") != (message["method"] == "tasks/result"):
            return
        answered = _blank(call.transport, call.operation, call.request, call.rounds[0])
        answered.sent_context_id = call.sent_context_id
        later = _read_answer(answered, round, message)
        poll_failed = answered.is_error and "result" not in as_object(answered.envelope)
        if later is None and not answered.fault and not poll_failed:
            del self._waiting[name]
            answered.duration_ms = 1000 * (round.started_at - call.started_at) + round.duration_ms
            yield answered


def json_in(body: bytes) -> Json:
    try:
        return parse_json(body) if body.lstrip()[:1] in (b"{", b"[") else MISSING
    except HttpFault:
        return MISSING


def rpcs_in(sent: Json) -> list[JsonObject]:
    messages = one_or_more_objects(sent)
    return [each for each in messages if "jsonrpc" in each and as_text(each.get("method"))]


def is_card(round: Round) -> bool:
    path = round.url.partition("?")[0]
    return round.method == "GET" and round.status == 200 and path.endswith(urls.CARD_PATHS)


def is_webhook(round: Round, sent: Json) -> bool:
    fields, headers = as_object(sent), round.request_headers
    if round.method != "POST" or "jsonrpc" in fields or fields.get("type") == "webhook.challenge":
        return False
    if "adcp/webhook-signing" in headers.get("signature-input", ""):
        return bool(round.request_body)
    marks = ({"task_id", "task_type", "status"}, {"notification_id", "notification_type"})
    is_marked = any(each <= fields.keys() for each in marks)
    return is_marked or ("x-adcp-signature" in headers and bool(round.request_body))


def is_agent_traffic(round: Round) -> bool:
    """As opposed to whatever else was recorded, such as a login, whose secrets we do not know."""
    sent = json_in(round.request_body)
    return is_card(round) or is_webhook(round, sent) or bool(rpcs_in(sent))


def as_webhook(round: Round) -> Exchange:
    delivery = Delivery(
        url=round.url,
        headers=round.request_headers,
        body=round.request_body,
        payload=json_in(round.request_body),
        arrived_at=round.started_at,
        status=round.status or 0,
    )
    return delivery.as_exchange()


def as_plain_http(round: Round, operation: str) -> Exchange:
    exchange = _blank("http", operation, None, round)
    with suppress(HttpFault):
        exchange.request = HttpReply(round.url, 0, {}, round.request_body).json_or_text()
        if round.status:
            body = b"".join(messages_in(round)[-1:])
            read_plain(exchange, HttpReply(round.url, round.status, round.headers, body))
    return exchange


def as_turned_away(round: Round, transport: TransportName, task: str) -> Exchange:
    """A call that was refused at the handshake, and so never sent."""
    exchange = _blank(transport, task, {}, round)
    with suppress(HttpFault):
        _result(exchange, round, {})
    return exchange


def _blank(transport: TransportName, task: str, request: Json, round: Round) -> Exchange:
    return Exchange(
        transport=transport,
        operation=task,
        url=round.url,
        request=request,
        started_at=round.started_at,
        duration_ms=round.duration_ms,
        rounds=[round],
    )


def _call_in(round: Round, method: str, params: JsonObject) -> Exchange | None:
    if method == "tools/call":
        return _blank("mcp", as_text(params.get("name")), params.get("arguments") or {}, round)
    if method not in _A2A_SENDS:
        return None
    message = as_object(params.get("message"))
    data = next((part for part in a2a_task.data_parts(message.get("parts")) if "skill" in part), {})
    arguments = data.get("input") or data.get("parameters") or {}
    exchange = _blank("a2a", as_text(data.get("skill")), arguments, round)
    exchange.sent_context_id = as_text(message.get("contextId")) or None
    return exchange


def _read_answer(exchange: Exchange, round: Round, message: JsonObject) -> str | None:
    """None if the call is over. Or else the id to poll, or nothing if the call is sent again."""
    try:
        result = _result(exchange, round, message)
        if result is None:
            return None
        if exchange.transport == "a2a":
            task = a2a_task.task_in(result)
            later = as_text(task.get("id")) if is_pending(task) else ""
        elif result.get("resultType", "complete") != "complete":
            return ""
        else:
            task, later = result, as_text(as_object(result.get("task")).get("taskId"))
        if later:
            exchange.fault = UNRECORDED
            return later
        extraction = a2a_extraction if exchange.transport == "a2a" else mcp_extraction
        extraction.extract(exchange, task)
    except HttpFault as error:
        exchange.fault = error.fault
    return None


def _result(exchange: Exchange, round: Round, message: JsonObject) -> JsonObject | None:
    """Raises `HttpFault`, which is `malformed` only if the whole reply is on record."""
    exchange.status, exchange.headers = round.status, round.headers
    bodies, rpc_id = messages_in(round), message.get("id")
    is_lost_session = round.status == 404 and "mcp-session-id" in round.request_headers
    if round.status is None or round.body is None or 300 <= round.status < 400 or is_lost_session:
        raise HttpFault(UNRECORDED.kind, UNRECORDED.message)
    reply = HttpReply(round.url, round.status, round.headers, b"".join(bodies[-1:]))
    found = [
        each
        for body in bodies
        for each in one_or_more_objects(json_in(body))
        if answers(each, rpc_id)
    ]
    if found:
        reply.parsed = _folded(found) if len(found) > 1 else found[0]
    elif round.status < 400 and (is_stream(round) or not bodies):  # the caller may have hung up
        raise HttpFault(UNRECORDED.kind, UNRECORDED.message)
    return read_result(exchange, reply, rpc_id)


def _folded(events: list[JsonObject]) -> JsonObject:
    """An A2A stream as one response, with the Task as its updates leave it."""
    task: JsonObject = {}
    artifacts: dict[str, JsonObject] = {}
    for event in events:
        if "result" not in event:
            return event
        update = a2a_task.task_in(event["result"])
        if "taskId" not in update:
            task = dict(update)
        elif "status" in update:
            task["status"] = update["status"]
        for artifact in objects_in([update.get("artifact"), *as_list(update.get("artifacts"))]):
            name = as_text(artifact.get("artifactId"))
            if update.get("append") and name in artifacts:
                artifacts[name]["parts"] += objects_in(artifact.get("parts"))
            else:
                artifacts[name] = artifact | {"parts": objects_in(artifact.get("parts"))}
    if artifacts:
        task["artifacts"] = list(artifacts.values())
    return events[-1] | {"result": task}
