"""The idempotency keys that an agent has accepted, with digests of what each was first used for."""

from typing import NamedTuple

from adcp_grade.core import paths
from adcp_grade.core.exchange import Exchange
from adcp_grade.core.jsonvalue import JsonObject, as_object, as_text
from adcp_grade.core.recent import Recent
from adcp_grade.rules.replies import MAX_ITEMS, MAX_TEXT, account_named, may_be_one_account
from adcp_grade.rules.values import digest
from adcp_grade.spec import tasks

_MAX_KEYS = 5000
# They describe one reply, so a replay need not repeat them.
_ENVELOPE = frozenset(
    {"context", "context_id", "replayed", "timestamp", "message", "governance_context"}
    | {"adcp_version", "adcp_major_version", "idempotency_key", "push_notification_config"}
)
_NOT_STORED = ("working", "input-required")  # only `completed` and `submitted` replies are
_NOT_PAYLOAD = ("idempotency_key", "context", "governance_context")
_ROTATING = "push_notification_config.authentication.credentials"


class KeyUse(NamedTuple):
    account: bytes
    payload: bytes
    reply: dict[str, bytes]  # a digest of each field
    sent_at: float


class _Key(NamedTuple):
    first: KeyUse | None  # None: the agent may or may not have stored it
    ids: dict[str, str]  # of the first reply, by field
    successes: list[tuple[str, JsonObject]]  # each task and account that it has worked for


class Keys:
    def __init__(self) -> None:
        self._keys: Recent[str, _Key] = Recent(_MAX_KEYS)

    def __contains__(self, key: str) -> bool:
        return key in self._keys

    def get(self, key: str) -> KeyUse | None:
        """The first success under the key, if the agent must have stored it."""
        return self._keys[key].first if key in self._keys else None

    def ids_given(self, key: str) -> dict[str, str]:
        return self._keys[key].ids if key in self._keys else {}

    def may_be_replay(self, exchange: Exchange) -> bool:
        is_write = tasks.is_write(exchange.operation, as_object(exchange.request))
        return is_write and (key_of(exchange) in self or exchange.fields.get("replayed") is True)

    def repeats_a_success(self, exchange: Exchange) -> bool:
        """If so, the answer is the first reply, whatever has happened since."""
        known = self._keys.get(key_of(exchange))
        if known is None:
            return False
        account = account_named(as_object(exchange.request))
        return any(
            task == exchange.operation and may_be_one_account(earlier, account)
            for task, earlier in known.successes
        )

    def note(self, exchange: Exchange) -> None:
        key = key_of(exchange)
        if not key or exchange.refused:
            return
        if key not in self._keys:
            first = key_use(exchange) if _is_stored(exchange) else None
            self._keys[key] = _Key(first, _ids_in(exchange.fields), [])
        if exchange.succeeded and not self.repeats_a_success(exchange):
            account = account_named(as_object(exchange.request))
            self._keys[key].successes.append((exchange.operation, account))


def key_of(exchange: Exchange) -> str:
    return as_text(as_object(exchange.request).get("idempotency_key"))


def key_use(exchange: Exchange) -> KeyUse:
    request, reply = as_object(exchange.request), exchange.fields
    payload = {key: value for key, value in request.items() if key not in _NOT_PAYLOAD}
    if paths.resolve(payload, _ROTATING):
        payload = paths.assign(payload, _ROTATING, None)
    names = sorted(reply.keys() - _ENVELOPE)[:MAX_ITEMS]
    fields = {name[:MAX_TEXT]: digest(reply[name]) for name in names}
    return KeyUse(digest(request.get("account")), digest(payload), fields, exchange.started_at)


def _is_stored(exchange: Exchange) -> bool:
    reply = exchange.fields
    if exchange.fault or reply.get("status") in _NOT_STORED:
        return False
    if not tasks.is_write(exchange.operation, as_object(exchange.request)):
        return False
    # A batch whose every item failed may count as an error, which is not stored.
    actions = paths.resolve_all(list(reply.values()), "[*][*].action")
    return not actions or any(action != "failed" for action in actions)


def _ids_in(reply: JsonObject) -> dict[str, str]:
    names = [name for name in reply if name.endswith("_id")][:MAX_ITEMS]
    return {name[:MAX_TEXT]: as_text(reply[name])[:MAX_TEXT] for name in names}
