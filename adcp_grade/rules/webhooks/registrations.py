"""Which request gave an agent each webhook URL, so that a delivery can be held to it."""

import math
from typing import NamedTuple

import msgspec
from msgspec import Struct

from adcp_grade.core.exchange import INTERIM_STATUSES
from adcp_grade.core.jsonvalue import Json, JsonObject, as_object, as_text
from adcp_grade.core.recent import Recent
from adcp_grade.rules.base import Call, Group
from adcp_grade.spec import tasks

rule = Group("webhooks", "building/by-layer/L3/webhooks")


class Registration(Struct, kw_only=True):
    task: str
    config: JsonObject
    context: Json
    task_id: str
    ended_inline: bool
    # When its storyboard next changed something. A later webhook may be about that change.
    quiet_until: float = math.inf


class Registrations(Struct):
    # None where requests that differ have given one URL.
    by_url: Recent[str, Registration | None] = msgspec.field(default_factory=Recent)
    latest_by_scope: Recent[str, Registration] = msgspec.field(default_factory=Recent)


class Webhook(NamedTuple):
    payload: JsonObject
    headers: dict[str, str]
    body: bytes
    registration: Registration | None

    @classmethod
    def of(cls, call: Call) -> "Webhook":
        rounds = call.exchange.rounds
        headers, body = (
            (rounds[-1].request_headers, rounds[-1].request_body) if rounds else ({}, b"")
        )
        registration = call.state(Registrations).by_url.get(call.exchange.url)
        return cls(call.request, headers, body, registration)

    @property
    def reports_on_task(self) -> bool:
        """A media buy's URL also gets notifications, for as long as the buy lasts."""
        result = as_object(self.payload.get("result"))
        is_notification = "notification_id" in self.payload or "notification_type" in result
        return self.registration is not None and not is_notification


@rule.after("controller")
def note_forced_change(call: Call) -> None:
    _end_quiet(call)


@rule.after("request")
def note_registration(call: Call) -> None:
    _end_quiet(call)
    config = as_object(call.request.get("push_notification_config"))
    url, state = as_text(config.get("url")), call.state(Registrations)
    if not url or not call.exchange.succeeded:
        return
    task_id, status = as_text(call.reply.get("task_id")), call.reply.get("status")
    registration = Registration(
        task=call.task,
        config=config,
        context=call.request.get("context"),
        task_id=task_id,
        ended_inline=status not in INTERIM_STATUSES and bool(status or not task_id),
    )
    if url not in state.by_url:
        state.by_url[url] = state.latest_by_scope[call.scope] = registration
    elif not call.subject.memory.is_replay(call.exchange):
        state.by_url[url] = None


def _end_quiet(call: Call) -> None:
    latest = call.state(Registrations).latest_by_scope
    if call.scope in latest and tasks.is_write(call.task, call.request):
        latest.pop(call.scope).quiet_until = call.exchange.started_at
