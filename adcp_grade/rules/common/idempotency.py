"""Rules on every write that carries an idempotency key."""

from typing import NamedTuple

from adcp_grade.core import paths
from adcp_grade.core.jsonvalue import as_text, is_number
from adcp_grade.rules.base import Call, Findings, Group, expect
from adcp_grade.rules.keys import KeyUse, key_use
from adcp_grade.spec import tasks

rule = Group("idempotency", "building/by-layer/L1/security#idempotency")
_LEAST_TTL = 3600.0  # seconds for which any agent must keep a key
_CONFLICT = "IDEMPOTENCY_CONFLICT"
# Refusals that may come before the seller looks at the key, or while it cannot yet answer.
_NOT_YET = ("RATE_LIMITED", "SERVICE_UNAVAILABLE", "IDEMPOTENCY_IN_FLIGHT", "IDEMPOTENCY_EXPIRED")


class _Reuse(NamedTuple):
    first: KeyUse
    now: KeyUse

    @property
    def is_retry(self) -> bool:
        return self.first.payload == self.now.payload


def _key(call: Call) -> str:
    """The key, if the agent has promised to honour it."""
    if "idempotency_key" not in call.request:
        return ""
    promised = call.subject.profile.capability("adcp.idempotency.supported") is True
    # Requests that race have no first among them; the step's own checks judge those.
    if promised and not call.purpose.is_racing:
        is_write = tasks.needs_idempotency_key(call.task, call.request)
        return as_text(call.request.get("idempotency_key")) if is_write else ""
    return ""


def _reuse(call: Call) -> _Reuse | None:
    first = call.subject.memory.keys.get(_key(call))
    if first is None or call.exchange.started_at - first.sent_at >= time_to_live(call):
        return None
    now = key_use(call.exchange)
    return _Reuse(first, now) if first.account == now.account else None


def time_to_live(call: Call) -> float:
    declared = call.subject.profile.capability("adcp.idempotency.replay_ttl_seconds")
    return max(declared, _LEAST_TTL) if is_number(declared) else _LEAST_TTL


def _is_unused(call: Call) -> bool:
    """A key that a storyboard spells out may have been used by an earlier run."""
    key = _key(call)
    return bool(key) and call.purpose.has_fresh_key and key not in call.subject.memory.keys


def says_replayed(call: Call) -> bool:
    in_metadata = paths.resolve(call.exchange.envelope, "result._meta.replayed")
    return call.reply.get("replayed") is True or in_metadata is True


@rule.on("reply", "A retry gets the first reply, unchanged")
def retry_gets_first_reply(call: Call) -> Findings:
    reuse, exchange = _reuse(call), call.exchange
    if not reuse or not reuse.is_retry or exchange.error_code in _NOT_YET:
        return
    if exchange.refused:
        # Validation comes before the key, and a field outside the payload may be a required one.
        if (exchange.status or 0) < 400 and not call.purpose.is_malformed:
            yield expect(
                False, "", "The retry is refused.", "success", exchange.error_code, case="refused"
            )
        return
    first, now = reuse.first.reply, reuse.now.reply
    changed = sorted(name for name in first | now if first.get(name) != now.get(name))
    yield expect(not changed, "", "The reply differs from the first in these fields.", [], changed)


@rule.on("success", "A retry's reply says replayed: true")
def retry_is_marked(call: Call) -> Findings:
    if (reuse := _reuse(call)) and reuse.is_retry:
        given = call.reply.get("replayed")
        yield expect(says_replayed(call), "replayed", "The replay is not marked.", True, given)


@rule.on("success", "A first execution does not say replayed: true")
def first_reply_is_unmarked(call: Call) -> Findings:
    if _is_unused(call):
        yield expect(not says_replayed(call), "replayed", "A new key is called a replay.")


@rule.on("success", "A used key with another payload is refused")
def key_reuse_is_refused(call: Call) -> Findings:
    if reuse := _reuse(call):
        message = "Another payload is accepted under a used key."
        yield expect(reuse.is_retry, "", message, _CONFLICT, "success")


@rule.on("reply", "A key that no success has used is never a conflict")
def unused_key_is_free(call: Call) -> Findings:
    if _is_unused(call):
        message = "The key is new, or was used only by a request that failed."
        yield expect(call.exchange.error_code != _CONFLICT, "", message, actual=_CONFLICT)
