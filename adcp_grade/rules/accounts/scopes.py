"""Rules on the `authorization` that an agent states for an account: it is steady, and true."""

from typing import NamedTuple

import msgspec
from msgspec import Struct

from adcp_grade.core.jsonvalue import JsonObject, as_object, as_text, same, strings_in
from adcp_grade.core.recent import Recent
from adcp_grade.rules.accounts.provisioning import LIST, SYNC, natural_key
from adcp_grade.rules.base import Call, Findings, Group, expect
from adcp_grade.rules.values import entries
from adcp_grade.spec import tasks

rule = Group("accounts", "accounts/overview")

_REFRESH_SECONDS = 300  # after which a scope may have changed unannounced
_VERIFIER_TASKS = (
    *("get_adcp_capabilities", "get_products", "get_media_buys", "get_media_buy_delivery"),
    *("list_creatives", "update_media_buy"),
)
# Fields that frame a request, which no scope restricts. So do ids, and the names of versions.
_FRAMING = frozenset(
    {"account", "revision", "idempotency_key", "buyer_ref", "po_number", "dry_run", "pagination"}
    | {"cursor", "max_results", "context", "ext", "push_notification_config", "governance_context"}
)


class Stated(NamedTuple):
    authorization: JsonObject
    at: float


class Scopes(Struct):
    by_account: Recent[str | bytes, Stated] = msgspec.field(default_factory=Recent)


def _stated(call: Call, ref: JsonObject) -> JsonObject:
    name = as_text(ref.get("account_id")) or natural_key(ref)
    stated = call.state(Scopes).by_account.get(name)
    is_fresh = stated and call.exchange.started_at - stated.at < _REFRESH_SECONDS
    return stated.authorization if stated and is_fresh else {}


@rule.after("result", SYNC, LIST)
def note_scopes(call: Call) -> None:
    known = call.state(Scopes).by_account
    for _, account in entries(call.reply, "accounts"):
        if authorization := as_object(account.get("authorization")):
            stated = Stated(authorization, call.exchange.started_at)
            if name := as_text(account.get("account_id")):
                known[name] = stated
            if account.get("brand"):
                known[natural_key(account)] = stated


@rule.on("result", "An authorization agrees with itself and its scope", SYNC, LIST, since="3.1")
def authorization_is_consistent(call: Call) -> Findings:
    for at, account in entries(call.reply, "accounts"):
        stated, path = as_object(account.get("authorization")), f"{at}.authorization"
        allowed, fields = (
            strings_in(stated.get("allowed_tasks")),
            as_object(stated.get("field_scopes")),
        )
        for task in fields:
            message = "A task is not in allowed_tasks."
            yield expect(task in allowed, f"{path}.field_scopes", message, allowed, task)
        if stated.get("scope_name") == "attestation_verifier":
            has_shape = (
                set(_VERIFIER_TASKS) <= set(allowed)
                and fields.get("update_media_buy") == ["reporting_webhook"]
                and not stated.get("read_only")
            )
            yield expect(has_shape, path, "It is not the standard scope.", actual=stated)


@rule.on("result", "Successive reads give the same authorization", SYNC, LIST, since="3.1")
def authorization_is_stable(call: Call) -> Findings:
    for at, account in entries(call.reply, "accounts"):
        earlier, now = _stated(call, account), account.get("authorization")
        if earlier and now:
            yield expect(same(earlier, now), f"{at}.authorization", "It has changed.", earlier, now)


@rule.on("success", "What an authorization leaves out is refused", since="3.1")
def authorization_is_enforced(call: Call) -> Findings:
    ref = as_object(call.request.get("account"))
    stated = _stated(call, ref) if ref and call.task != LIST else {}
    if not stated:
        return
    is_allowed = call.task in strings_in(stated.get("allowed_tasks"))
    yield expect(is_allowed, "", "allowed_tasks leaves it out.", "SCOPE_INSUFFICIENT", case="task")
    if stated.get("read_only") is True:
        is_read = not tasks.is_write(call.task, call.request)
        yield expect(is_read, "", "The scope is read-only.", "READ_ONLY_SCOPE", case="write")
    settable = as_object(stated.get("field_scopes")).get(call.task)
    if settable is not None:
        sent = [name for name in call.request if not name.endswith(("_id", "_ids", "_version"))]
        outside = [name for name in sent if name not in (*_FRAMING, *strings_in(settable))]
        message = "field_scopes leaves out a field that was set."
        yield expect(not outside, "", message, "FIELD_NOT_PERMITTED", outside, case="field")
