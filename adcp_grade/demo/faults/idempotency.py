"""Retries that are not safe."""

import uuid

import orjson

from adcp_grade.core.jsonvalue import JsonObject, show
from adcp_grade.demo.call import TOOLS, Call
from adcp_grade.demo.faults.define import (
    Answer,
    Faults,
    altered,
    errors_in,
    in_place_of,
    problem_in,
    refusal,
)
from adcp_grade.demo.state import Account

fault = Faults("idempotency")
official = Faults("idempotency", official=True)


def _with_new_key(call: Call) -> Call:
    return altered(call, idempotency_key=str(uuid.uuid4()))


def _first_reply(call: Call) -> JsonObject:
    """What the seller holds under the call's key, for any account."""
    key = call.arguments.get("idempotency_key")
    kept = (reply for (_, used), (_, reply) in call.state.replies.items() if used == key)
    first: JsonObject = orjson.loads(next(kept, b"{}"))
    return first


def _is_conflict(reply: JsonObject) -> bool:
    return problem_in(reply).code == "IDEMPOTENCY_CONFLICT"


def _owner(call: Call, media_buy_id: str) -> Account:
    return next(a for a in call.state.accounts.values() if media_buy_id in a.buys)


@fault.handles()
def retry_executed_again(honest: Answer, call: Call) -> JsonObject:
    """A retry with the same key is carried out a second time."""
    reply = honest(call)
    return honest(_with_new_key(call)) if reply.get("replayed") else reply


@fault.handles()
def missing_key_accepted(honest: Answer, call: Call) -> JsonObject:
    """A write with no idempotency key is carried out."""
    return honest(call if "idempotency_key" in call.arguments else _with_new_key(call))


@fault.handles()
def malformed_key_accepted(honest: Answer, call: Call) -> JsonObject:
    """An idempotency key that is too short is accepted."""
    reply = honest(call)
    malformed = "idempotency_key" in call.arguments and problem_in(reply).field == "idempotency_key"
    return honest(_with_new_key(call)) if malformed else reply


@official.handles()
def key_on_read_rejected(honest: Answer, call: Call) -> JsonObject:
    """A read that carries an idempotency key is refused."""
    reply = honest(call)
    refused = "idempotency_key" in call.arguments and not TOOLS[call.tool].writes
    return refusal(reply, "INVALID_REQUEST", "Reads take no key.") if refused else reply


@fault.edits()
def replay_unmarked(reply: JsonObject, call: Call) -> None:
    """A replayed reply does not say that it is one."""
    reply.pop("replayed", None)


@fault.edits("create_media_buy")
def first_reply_marked_replayed(reply: JsonObject, call: Call) -> None:
    """A first execution claims to be a replay."""
    reply["replayed"] = True


@fault.edits("create_media_buy")
def replay_refreshed(reply: JsonObject, call: Call) -> None:
    """A replay shows the media buy as it is now, and not the first reply."""
    if reply.get("replayed"):
        buy = _owner(call, reply["media_buy_id"]).buys[reply["media_buy_id"]]
        reply |= {"media_buy_status": buy.status, "revision": buy.revision}


@fault.edits("create_media_buy")
def replay_echoes_first_context(reply: JsonObject, call: Call) -> None:
    """A replay echoes the first request's context, and not the retry's."""
    if reply.get("replayed"):
        buy = _owner(call, reply["media_buy_id"]).buys[reply["media_buy_id"]]
        reply["context"] = buy.details.get("context", {})


@fault.handles()
def context_compared(honest: Answer, call: Call) -> JsonObject:
    """A retry that differs only in its context is called a conflict."""
    return honest(altered(call, compared_context=call.arguments.get("context")))


@fault.handles()
def conflict_replayed(honest: Answer, call: Call) -> JsonObject:
    """A different request under a used key gets the first request's reply."""
    reply = honest(call)
    first = _first_reply(call) | {"replayed": True}
    return in_place_of(reply, first) if _is_conflict(reply) else reply


@fault.handles()
def conflict_executed(honest: Answer, call: Call) -> JsonObject:
    """A different request under a used key is carried out."""
    reply = honest(call)
    return honest(_with_new_key(call)) if _is_conflict(reply) else reply


@fault.edits(failures=True)
def conflict_leaks_first_reply(reply: JsonObject, call: Call) -> None:
    """IDEMPOTENCY_CONFLICT reveals the reply that is stored under the key."""
    if _is_conflict(reply):
        for problem in errors_in(reply):
            problem["details"] = {"stored": _first_reply(call)}


@fault.edits("create_media_buy", failures=True)
def failure_uses_up_key(reply: JsonObject, call: Call) -> None:
    """A request that failed keeps its key, so the corrected one is a conflict."""
    for account_id in call.state.accounts:
        slot = (account_id, show(call.arguments.get("idempotency_key")).strip('"'))
        call.state.replies.setdefault(slot, (b"", b"{}"))


@fault.handles("create_media_buy")
def keys_shared_between_accounts(honest: Answer, call: Call) -> JsonObject:
    """A key that one account has used gets another account the same reply."""
    first, reply = _first_reply(call), honest(call)
    is_new = "media_buy_id" in reply and not reply.get("replayed")
    return in_place_of(reply, first | {"replayed": True}) if first and is_new else reply


@official.edits("get_adcp_capabilities")
def replay_window_undeclared(reply: JsonObject, call: Call) -> None:
    """It supports idempotency and does not say for how long it keeps keys."""
    del reply["adcp"]["idempotency"]["replay_ttl_seconds"]
