"""Rules on what a webhook says."""

import msgspec
from msgspec import Struct

from adcp_grade.core.ids import are_sequential
from adcp_grade.core.jsonvalue import Json, as_text, same
from adcp_grade.core.recent import Recent
from adcp_grade.rules.base import Call, Findings, Group, Terms, expect
from adcp_grade.rules.common.envelope import schema_findings
from adcp_grade.rules.values import digest
from adcp_grade.rules.webhooks.registrations import Webhook

rule = Group("webhooks", "building/by-layer/L3/webhooks")
_DELIVERED = Terms(callers=("agent",))
_FROM_3_1 = Terms(callers=("agent",), since="3.1")
_EVENT_FIELDS = ("operation_id", "task_id", "status", "notification_id")


@rule.on("http", "A task's webhook fits the schema of its envelope", **_DELIVERED)
def webhook_fits_schema(call: Call) -> Findings:
    subject = call.subject
    if subject.schemas and Webhook.of(call).registration:
        judgement = subject.schemas.judge("core/mcp-webhook-payload.json", call.exchange.request)
        if judgement:
            yield from schema_findings(judgement.verdict(subject.schema_mode))


def _echo(webhook: Webhook, name: str, sent: Json) -> Findings:
    if sent is not None:
        given = webhook.payload.get(name)
        message = "It is missing." if given is None else "It is not the one that was sent."
        yield expect(same(sent, given), name, message, sent, given)


@rule.on("http", "A webhook echoes the registered operation_id", **_FROM_3_1)
def webhook_echoes_operation_id(call: Call) -> Findings:
    webhook = Webhook.of(call)
    if webhook.registration:
        yield from _echo(webhook, "operation_id", webhook.registration.config.get("operation_id"))


@rule.on("http", "A webhook echoes the registered token", **_FROM_3_1)
def webhook_echoes_token(call: Call) -> Findings:
    webhook = Webhook.of(call)
    if webhook.registration:
        yield from _echo(webhook, "token", webhook.registration.config.get("token"))


@rule.on("http", "A task's webhook echoes the context of its request", **_DELIVERED)
def webhook_echoes_context(call: Call) -> Findings:
    webhook = Webhook.of(call)
    if webhook.registration and webhook.reports_on_task:
        yield from _echo(webhook, "context", webhook.registration.context)


@rule.on("http", "A task's webhook has that task's id and type", **_DELIVERED)
def webhook_names_its_task(call: Call) -> Findings:
    webhook = Webhook.of(call)
    registration = webhook.registration
    if registration and registration.task_id and webhook.reports_on_task:
        own = {"task_id": registration.task_id, "task_type": registration.task}
        # With neither, it is about a later task on the same media buy.
        if any(webhook.payload.get(name) == value for name, value in own.items()):
            for name, value in own.items():
                yield from _echo(webhook, name, value)


@rule.on("http", "No task webhook follows a request that was finished inline", **_FROM_3_1)
def no_webhook_after_inline_result(call: Call) -> Findings:
    webhook = Webhook.of(call)
    registration = webhook.registration
    if not registration or not webhook.reports_on_task:
        return
    is_its_own = webhook.payload.get("task_type") == registration.task
    if is_its_own and call.exchange.started_at < registration.quiet_until:
        message = f"{registration.task} had already given its result."
        yield expect(not registration.ended_inline, "", message, "no webhook")


class Keys(Struct):
    # The digests of each key's first event and of its whole payload.
    events: Recent[str, tuple[bytes, bytes]] = msgspec.field(default_factory=Recent)


def _key(call: Call) -> str:
    return as_text(call.request.get("idempotency_key"))[:255]


def _event(call: Call) -> bytes:
    return digest([call.request.get(name) for name in _EVENT_FIELDS])


@rule.on("http", "The keys of webhooks follow no counter and no clock", **_DELIVERED)
def webhook_key_is_random(call: Call) -> Findings:
    key, known = _key(call), call.state(Keys).events
    if key and known and key not in known:
        keys = [next(reversed(known)), key]
        message = "The key can be guessed from the one before it."
        yield expect(not are_sequential(keys), "idempotency_key", message, "a random key", keys)


@rule.on("http", "Distinct events have distinct keys", **_DELIVERED)
def webhook_key_is_not_reused(call: Call) -> Findings:
    key, known = _key(call), call.state(Keys).events
    if key and known:
        is_own = key not in known or known[key][0] == _event(call)
        yield expect(is_own, "idempotency_key", "Another event had this key.", actual=key)


@rule.on("http", "A retried webhook has the same payload", callers=("agent",), since="3.2")
def webhook_retry_is_identical(call: Call) -> Findings:
    first = call.state(Keys).events.get(_key(call))
    if first and first[0] == _event(call):
        message = "The payload differs from the first under this key, if only in its timestamp."
        yield expect(first[1] == digest(call.request), "", message)


@rule.after("http", callers=("agent",))
def note_webhook_key(call: Call) -> None:
    key, known = _key(call), call.state(Keys).events
    if key and key not in known:
        known[key] = _event(call), digest(call.request)
