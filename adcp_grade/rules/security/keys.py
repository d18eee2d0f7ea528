"""Rules on reads that carry an idempotency key, and on refusals that ask for a key again later."""

import msgspec
from msgspec import Struct

from adcp_grade.core.jsonvalue import as_text, is_number
from adcp_grade.core.recent import Recent
from adcp_grade.rules.base import Call, Findings, Group, expect
from adcp_grade.rules.common.idempotency import says_replayed, time_to_live
from adcp_grade.rules.keys import KeyUse, key_use
from adcp_grade.spec import tasks

rule = Group("idempotency", "building/by-layer/L1/security#idempotency")


class KeyedReads(Struct):
    by_key: Recent[tuple[str, str], KeyUse] = msgspec.field(default_factory=Recent)


def _slot(call: Call) -> tuple[str, str] | None:
    key = as_text(call.request.get("idempotency_key"))
    if not key or call.task == tasks.CAPABILITIES or tasks.is_write(call.task, call.request):
        return None
    is_promised = call.subject.profile.capability("adcp.idempotency.supported") is True
    return (call.task, key) if is_promised and not call.purpose.is_racing else None


@rule.on("success", "A read that is sent again under its key is a replay", since="3.1")
def keyed_read_is_replayed(call: Call) -> Findings:
    slot = _slot(call)
    first = call.state(KeyedReads).by_key.get(slot) if slot else None
    if first is None or call.exchange.started_at - first.sent_at >= time_to_live(call):
        return
    now = key_use(call.exchange)
    if now.payload == first.payload:
        is_replay = says_replayed(call) and now.reply == first.reply
        message = "The read was run again, or its replay is not marked."
        yield expect(is_replay, "replayed", message, True, call.reply.get("replayed"))


@rule.after("success")
def note_keyed_read(call: Call) -> None:
    reads, slot = call.state(KeyedReads).by_key, _slot(call)
    if slot and slot not in reads and not call.is_interim:
        reads[slot] = key_use(call.exchange)


@rule.on("refusal", "IDEMPOTENCY_IN_FLIGHT asks for a wait within the replay window", since="3.1")
def in_flight_says_when(call: Call) -> Findings:
    if call.exchange.error_code != "IDEMPOTENCY_IN_FLIGHT":
        return
    wait = call.exchange.retry_after
    window = call.subject.profile.capability("adcp.idempotency.replay_ttl_seconds")
    yield expect(wait, "retry_after", "The error does not say when to retry.", case="missing")
    if wait and is_number(window):
        message = "By then the reply can no longer be replayed."
        yield expect(wait <= window, "retry_after", message, window, wait, case="too_long")


@rule.on("refusal", "RATE_LIMITED for a request with a key says when to retry")
def key_limit_says_when(call: Call) -> Findings:
    exchange = call.exchange
    # An HTTP 429 comes from a limit on requests, which is another than that on new keys.
    is_limit_on_keys = "idempotency_key" in call.request and exchange.status != 429
    if exchange.error_code == "RATE_LIMITED" and is_limit_on_keys:
        yield expect(exchange.retry_after, "retry_after", "The error does not say when to retry.")
