"""What a call can make on an agent, and how the protocol lets a buyer undo it: one row a kind."""

import re
from collections.abc import Callable
from typing import NamedTuple

from adcp_grade.core import paths
from adcp_grade.core.jsonvalue import Json, JsonObject, as_object, as_text
from adcp_grade.spec.tasks import CONTROLLER


class Entry(NamedTuple):
    """An object in a request or a reply that stands for one thing."""

    own: JsonObject
    fields: JsonObject  # its own, over those of the objects around it
    request: JsonObject
    reply: JsonObject
    position: int  # in its list


class Where(NamedTuple):
    """Entries in the successful calls of some tasks."""

    tasks: tuple[str, ...]
    path: str  # keys from `request` or `reply`. Each may hold an object or a list of them
    when: Callable[[Entry], object] = lambda _: True


class Way(NamedTuple):
    """One call towards undoing a thing."""

    task: str
    # Given the entry that made it, and the replies to the ways that were tried before, by task.
    arguments: Callable[[Entry, JsonObject], JsonObject]
    worked: Callable[[JsonObject], bool] = lambda _: True  # given a successful reply
    only: str = ""  # what it achieves, if that is less than undoing


class Kind(NamedTuple):
    name: str
    id_paths: tuple[str, ...]  # together, those that an entry has name it
    made: Where
    ways: tuple[Way, ...] = ()  # tried in order until one works
    ended: Where | None = None  # the run's own steps may undo it
    listed: Where | None = None  # one that is seen here before we made it is somebody else's
    kept_because: str = "AdCP has no call that removes just this"
    used_by: tuple[str, ...] = ()  # writes that may name it by its id alone, with no account


def _same(*names: str, **more: Json) -> Callable[[Entry, JsonObject], JsonObject]:
    """Arguments that repeat some fields of the entry, and the account that it was made on."""

    def arguments(entry: Entry, _: JsonObject) -> JsonObject:
        return _account(entry) | {name: entry.fields[name] for name in names} | more

    return arguments


def _account(entry: Entry) -> JsonObject:
    return {"account": entry.request["account"]} if entry.request.get("account") else {}


def _has(name: str, value: Json) -> Callable[[Entry], bool]:
    return lambda entry: bool(entry.fields.get(name) == value)


def _says(path: str, *values: str) -> Callable[[JsonObject], bool]:
    return lambda reply: paths.resolve(reply, path) in values


def _does_not_say(path: str, *values: str) -> Callable[[JsonObject], bool]:
    return lambda reply: paths.resolve(reply, path) not in values


_MADE_UP_ID = re.compile("[0-9a-f]{8}-[0-9a-f]{4}-|_t[0-9a-f]{10}")  # by `ids.IdSource`
_CANCEL = {"canceled": True, "cancellation_reason": "The compliance run has ended."}
_BUY_CHANGES = ("update_media_buy", "control_media_buy")


def _is_cancelled(reply: JsonObject) -> bool:
    """A seller need not give the new status, but one that ignores `canceled` gives the old."""
    status = reply.get("media_buy_status") or reply.get("status")
    return status not in ("active", "paused", "pending_creatives", "pending_start", "submitted")


def _read_buy(entry: Entry, _: JsonObject) -> JsonObject:
    return _account(entry) | {"media_buy_ids": [entry.fields["media_buy_id"]]}


def _cancel_at_revision(entry: Entry, replies: JsonObject) -> JsonObject:
    latest = as_object(paths.resolve(replies, "get_media_buys.media_buys[0]")) or entry.fields
    return _same("media_buy_id", revision=latest.get("revision", 1), **_CANCEL)(entry, replies)


def _deactivate(entry: Entry, replies: JsonObject) -> JsonObject:
    same = _same("signal_agent_segment_id", action="deactivate", destinations=[entry.own])
    return same(entry, replies)


def _is_deactivated(reply: JsonObject) -> bool:
    return paths.resolve(reply, "deployments[0].is_live") is not True


def _resynced(key: str, **change: Json) -> Callable[[Entry, JsonObject], JsonObject]:
    """Arguments that sync one entry again as it was sent, but for a change."""
    return lambda entry, _: _account(entry) | {key: [entry.own | change]}


def _delete_audience(entry: Entry, _: JsonObject) -> JsonObject:
    return _account(entry) | {
        "audiences": [{"audience_id": entry.own["audience_id"], "delete": True}]
    }


def _restore_status(entry: Entry, _: JsonObject) -> JsonObject:
    params = {"account_id": entry.own["account_id"], "status": entry.reply["previous_state"]}
    return _account(entry) | {"scenario": "force_account_status", "params": params}


def _action_on(key: str, entry: Entry) -> Json:
    """What a sync's reply says that it did with this entry of the request."""
    return paths.resolve(entry.reply, f"{key}[{entry.position}].action")


def _subscribes(entry: Entry) -> bool:
    was_applied = _action_on("accounts", entry) in ("created", "updated")
    return was_applied and bool(entry.own.get("notification_configs"))


def _unsubscribes(entry: Entry) -> bool:
    return entry.own.get("notification_configs") == [] and _action_on("accounts", entry) != "failed"


def _is_new_creative(entry: Entry, *, one_off: bool) -> bool:
    name = as_text(entry.own.get("creative_id"))
    answer = as_object(paths.resolve(entry.reply, f"creatives[{entry.position}]"))
    is_new = (answer.get("creative_id"), answer.get("action")) == (name, "created")
    return is_new and bool(_MADE_UP_ID.search(name)) == one_off


def _forces_status(entry: Entry, *, away_from_active: bool) -> bool:
    if entry.request.get("scenario") != "force_account_status":
        return False
    is_active = entry.own.get("status") == "active"
    if away_from_active:
        return not is_active and entry.reply.get("previous_state") == "active"
    return is_active


def _created(task: str, key: str) -> Where:
    return Where((task,), f"reply.{key}", _has("action", "created"))


def _list_kinds(of: str) -> tuple[Kind, Kind]:
    update, delete = f"update_{of}_list", f"delete_{of}_list"
    itself = Kind(
        f"{of} list",
        ("list_id",),
        made=Where((f"create_{of}_list",), "reply.list"),
        ways=(Way(delete, _same("list_id"), lambda reply: reply.get("deleted") is not False),),
        ended=Where((delete,), "request", lambda entry: entry.reply.get("deleted") is not False),
        listed=Where((f"list_{of}_lists",), "reply.lists"),
        used_by=(update, delete),
    )
    webhook = Kind(
        f"webhook URL of {of} list",
        ("list_id",),
        made=Where((update,), "request", lambda entry: entry.own.get("webhook_url")),
        ways=(Way(update, _same("list_id", webhook_url="")),),
        ended=Where((update,), "request", _has("webhook_url", "")),
    )
    return itself, webhook


_ACCOUNT_NAMES = ("account.account_id", "account.brand.domain", "brand.domain", "operator")
_FIXTURE_IDS = (
    *("account_id", "product_id", "pricing_option_id", "creative_id"),
    *("format_id", "plan_id", "media_buy_id"),
)

# In the order of undoing: what costs money first, and a buy before the things that it uses.
KINDS = (
    Kind(
        "media buy",
        ("media_buy_id",),
        made=Where(("create_media_buy", "buy_products", "accept_proposal"), "reply"),
        ways=(
            Way("update_media_buy", _same("media_buy_id", **_CANCEL), _is_cancelled),
            Way(
                "get_media_buys",
                _read_buy,
                _says("media_buys[0].status", "canceled", "completed", "rejected"),
            ),
            Way("control_media_buy", _cancel_at_revision, _is_cancelled),
            Way("update_media_buy", _same("media_buy_id", paused=True), only="paused"),
        ),
        ended=Where(
            _BUY_CHANGES,
            "request",
            lambda entry: entry.own.get("canceled") is True and _is_cancelled(entry.reply),
        ),
        listed=Where(("get_media_buys",), "reply.media_buys"),
        used_by=(*_BUY_CHANGES, "provide_performance_feedback"),
    ),
    Kind(
        "signal activation",
        ("signal_agent_segment_id", "platform", "agent_url"),
        made=Where(
            ("activate_signal",),
            "request.destinations",
            lambda entry: (
                entry.request.get("signal_agent_segment_id")
                and entry.request.get("action") != "deactivate"
            ),
        ),
        ways=(Way("activate_signal", _deactivate, _is_deactivated),),
        ended=Where(("activate_signal",), "request.destinations", _has("action", "deactivate")),
        listed=Where(("get_signals",), "reply.signals.deployments", _has("is_live", True)),
    ),
    Kind(
        "rights grant",
        ("rights_id",),
        made=Where(
            ("acquire_rights",),
            "reply",
            lambda entry: entry.own.get("rights_status", entry.own.get("status")) != "rejected",
        ),
        # `rights_id` names the offer, so a pause could reach a grant from before the run.
        kept_because="AdCP has no call that ends a grant",
    ),
    Kind(
        "session",
        ("session_id",),
        made=Where(("si_initiate_session",), "reply"),
        ways=(
            Way(
                "si_terminate_session",
                lambda entry, _: {"session_id": entry.own["session_id"], "reason": "user_exit"},
                lambda reply: reply.get("terminated") is not False,
            ),
        ),
        ended=Where(("si_terminate_session",), "request"),
    ),
    Kind(
        "account status",
        ("account_id",),
        made=Where(
            (CONTROLLER,), "request.params", lambda e: _forces_status(e, away_from_active=True)
        ),
        ways=(Way(CONTROLLER, _restore_status),),
        ended=Where(
            (CONTROLLER,), "request.params", lambda e: _forces_status(e, away_from_active=False)
        ),
    ),
    Kind(
        "notification URLs of account",
        _ACCOUNT_NAMES,
        made=Where(("sync_accounts",), "request.accounts", _subscribes),
        ways=(
            Way(
                "sync_accounts",
                _resynced("accounts", notification_configs=[]),
                _does_not_say("accounts[0].action", "failed"),
            ),
        ),
        ended=Where(("sync_accounts",), "request.accounts", _unsubscribes),
    ),
    Kind(
        "notification URL",
        ("subscriber_id",),
        made=Where(
            ("sync_agent_notification_configs",),
            "request.notification_configs",
            lambda entry: entry.reply.get("action") != "failed",
        ),
        ways=(Way("sync_agent_notification_configs", _same(notification_configs=[])),),
    ),
    *_list_kinds("property"),
    *_list_kinds("collection"),
    Kind(
        "audience",
        ("audience_id",),
        made=_created("sync_audiences", "audiences"),
        ways=(Way("sync_audiences", _delete_audience, _says("audiences[0].action", "deleted")),),
        ended=Where(("sync_audiences",), "reply.audiences", _has("action", "deleted")),
    ),
    Kind(
        "creative",
        ("creative_id",),
        made=Where(
            ("sync_creatives",), "request.creatives", lambda e: _is_new_creative(e, one_off=True)
        ),
        ways=(
            Way(
                "sync_creatives",
                _resynced("creatives", status="archived"),
                _says("creatives[0].status", "archived"),
            ),
        ),
    ),
    Kind(
        "creative",
        ("creative_id",),
        made=Where(
            ("sync_creatives",), "request.creatives", lambda e: _is_new_creative(e, one_off=False)
        ),
        kept_because="the next run syncs the same id, and would find it archived",
    ),
    # `delete_missing` would remove these, and with them whatever else the account holds.
    Kind("catalog", ("catalog_id",), _created("sync_catalogs", "catalogs")),
    Kind(
        "event source",
        ("event_source_id",),
        _created("sync_event_sources", "event_sources"),
        used_by=("log_event",),
    ),
    Kind("account", ("account_id",), _created("sync_accounts", "accounts")),
    Kind("governance agent", _ACCOUNT_NAMES, Where(("sync_governance",), "request.accounts")),
    Kind("content standards", ("standards_id",), Where(("create_content_standards",), "reply")),
    Kind("plan", ("plan_id",), Where(("sync_plans",), "reply.plans")),
    Kind(
        "fixture",
        _FIXTURE_IDS,
        Where(
            (CONTROLLER,),
            "request.params",
            lambda entry: as_text(entry.request.get("scenario")).startswith("seed_"),
        ),
        kept_because="a test controller has no call that removes one",
    ),
)
