"""Rules on accounts: what a declaration gets, and what later calls show of it."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import msgspec
from msgspec import Struct

from adcp_grade.core import paths
from adcp_grade.core.jsonvalue import (
    Json,
    JsonObject,
    as_list,
    as_object,
    as_text,
    objects_in,
    strings_in,
)
from adcp_grade.core.recent import Recent
from adcp_grade.rules.base import Call, Findings, Group, expect
from adcp_grade.rules.common.errors import every_error
from adcp_grade.rules.rows import (
    among,
    at_most,
    differs,
    equals,
    field,
    forbidden,
    present,
    required,
    satisfies,
)
from adcp_grade.rules.values import digest, entries

rule = Group("accounts", "accounts/tasks/sync_accounts")
SYNC, LIST = "sync_accounts", "list_accounts"
_MODEL_PAGE = "building/by-layer/L2/accounts-and-agents"
_KEY_PARTS = ("brand", "operator", "operator_unit", "currency", "timezone", "sandbox")
_SANDBOX_FLAG = re.compile(r"(?:account\.|accounts\[[0-9]+\]\.)?sandbox")
_URL_PATH = re.compile(r"^[^/]*//[^/?#]*([^?#]*).*", re.DOTALL)
_FAILED = equals("action", "failed")


def natural_key(ref: Json) -> bytes:
    return digest([as_object(ref).get(part) or None for part in _KEY_PARTS])


def _owners(ref: Json) -> tuple[str, str]:
    return as_text(paths.resolve(ref, "brand.domain")), as_text(paths.resolve(ref, "operator"))


def applied(call: Call) -> Iterator[tuple[str, JsonObject, JsonObject]]:
    """Each result of a sync that did not fail, with its path and the entry that it answers."""
    asked, results = objects_in(call.request.get("accounts")), [*entries(call.reply, "accounts")]
    if len(asked) != len(results):
        return
    for entry, (at, result) in zip(asked, results, strict=True):
        is_in_order = len(asked) == 1 or _owners(entry) == _owners(result)
        if is_in_order and result.get("action") != "failed":
            yield at, result, entry


class Subscriber(NamedTuple):
    is_paused: bool
    events: bytes
    path: bytes  # of its URL, whose host a seller normalizes and whose query it may hide


def _subscribers(holder: JsonObject) -> dict[str, Subscriber]:
    return {
        as_text(each.get("subscriber_id")): Subscriber(
            each.get("active") is False,
            digest(sorted(set(strings_in(each.get("event_types"))))),
            digest(_URL_PATH.sub(r"\1", as_text(each.get("url"))).rstrip("/")),
        )
        for each in objects_in(holder.get("notification_configs"))
    }


class Accounts(Struct):
    active: Recent[bytes, bool] = msgspec.field(default_factory=Recent)  # by natural key
    # By scope, and then by brand and operator or by account id.
    rehearsed: Recent[tuple[str, tuple[str, str]], bool] = msgspec.field(default_factory=Recent)
    subscribers: Recent[tuple[str, str], dict[str, Subscriber]] = msgspec.field(
        default_factory=Recent
    )


@rule.after("request")
def note_accounts(call: Call) -> None:
    known, request = call.state(Accounts), call.request
    if request.get("dry_run"):
        if call.task == SYNC:
            for _, result, entry in applied(call):
                if result.get("action") == "created":
                    known.rehearsed[call.scope, _owners(entry)] = True
        return
    for ref in (request.get("account"), *as_list(request.get("accounts"))):
        known.rehearsed.pop((call.scope, _owners(ref)), None)  # naming an account may open it
    if call.task != SYNC:
        return
    changes_keys = paths.resolve_all(request, "accounts[*].operator_identity")
    if request.get("delete_missing") or changes_keys:
        known.active.clear()
    if call.exchange.fault or call.is_interim or call.reply.get("replayed"):
        known.subscribers.clear()
        return
    for _, result, entry in applied(call):
        if "brand" in entry:
            known.active[natural_key(entry)] = result.get("status") == "active"
        if "notification_configs" in entry:
            slot = call.scope, as_text(result.get("account_id"))
            known.subscribers.pop(slot, None)
            if isinstance(result.get("notification_configs"), list):
                known.subscribers[slot] = _subscribers(result)


@rule.after("controller")
def note_forced_status(call: Call) -> None:
    if call.request.get("scenario") == "force_account_status":
        call.state(Accounts).active.clear()


@rule.on(
    "reply",
    "A declared account can be named by its brand and operator",
    page=_MODEL_PAGE,
    since="3.1",
)
def declared_account_is_accepted(call: Call) -> Findings:
    request, error = call.request, call.exchange.error
    if "account" not in request or call.subject.profile.assigns_account_ids:
        return
    # A seller may blame the account for an id that the account does not own.
    names_more = any(name.endswith(("_id", "_ids")) for name in request)
    is_plain = not names_more and not call.purpose.is_malformed and not call.purpose.probe
    if is_plain and call.state(Accounts).active.get(natural_key(request["account"])):
        wants_id = error.get("field") == "account.account_id"
        is_unknown = error.get("code") == "ACCOUNT_NOT_FOUND" or wants_id
        message = "sync_accounts made this account active."
        yield expect(not is_unknown, "", message, actual=error.get("code"))


@rule.on("result", "A dry run leaves no account behind", LIST)
def rehearsed_account_is_not_kept(call: Call) -> Findings:
    rehearsed = call.state(Accounts).rehearsed
    if rehearsed and "account" not in call.request:
        yield None
        for at, account in entries(call.reply, "accounts"):
            was_rehearsed = (call.scope, _owners(account)) in rehearsed
            yield expect(not was_rehearsed, at, "It was only declared in a dry run.")


@rule.on("result", "An account has just the subscribers last sent", SYNC, LIST, since="3.1")
def subscribers_as_sent(call: Call) -> Findings:
    if call.task == SYNC:
        shown = [
            (at, result, _subscribers(entry))
            for at, result, entry in applied(call)
            if "notification_configs" in entry and result.get("notification_configs") is not None
        ]
    else:
        kept = call.state(Accounts).subscribers
        shown = [
            (at, account, kept[slot])
            for at, account in entries(call.reply, "accounts")
            if (slot := (call.scope, as_text(account.get("account_id")))) in kept
        ]
    for at, account, sent in shown:
        path, actual = f"{at}.notification_configs", _subscribers(account)
        yield expect(actual.keys() == sent.keys(), path, "They are others.", [*sent], [*actual])
        is_once = len(objects_in(account.get("notification_configs"))) == len(actual)
        yield expect(is_once, path, "A subscriber is there twice.", case="repeated")
        for name in sent.keys() & actual.keys():
            stays_paused = actual[name].is_paused or not sent[name].is_paused
            message = "A paused subscriber is shown as active."
            yield expect(stays_paused, path, message, actual=name, case="paused")
            has_events = actual[name].events == sent[name].events
            message = "A subscriber has other event_types."
            yield expect(has_events, path, message, actual=name, case="events")
            has_url = actual[name].path == sent[name].path
            yield expect(has_url, path, "A subscriber has another url.", actual=name, case="url")


@rule.on("result", "A settings update creates no account", SYNC, since="3.1")
def settings_update_creates_nothing(call: Call) -> Findings:
    for at, result, entry in applied(call):
        if "account" in entry:
            action = result.get("action")
            yield expect(
                action != "created", f"{at}.action", "The entry names an existing account."
            )


@rule.on("result", "An account's billing entity is the one that was sent", SYNC)
def billing_entity_is_the_one_sent(call: Call) -> Findings:
    path = "billing_entity.legal_name"
    for at, result, entry in applied(call):
        sent, shown = (as_text(paths.resolve(each, path)) for each in (entry, result))
        if sent and shown:
            # A seller may complete the name, as with its legal form.
            is_same = sent.casefold() in shown.casefold()
            yield expect(is_same, f"{at}.{path}", "It is another entity.", sent, shown)


@rule.on("reply", "A seller that declares a sandbox takes a sandbox account as one")
def sandbox_account_is_accepted(call: Call) -> Findings:
    profile = call.subject.profile
    if profile.capability("account.sandbox") is not True or call.purpose.is_malformed:
        return
    if call.task == SYNC:
        for at, result, entry in applied(call):
            if entry.get("sandbox") is True:
                flag = result.get("sandbox")
                yield expect(flag is not False, f"{at}.sandbox", "It is live.", True, flag)
    refs = objects_in([call.request.get("account"), *as_list(call.request.get("accounts"))])
    # A seller that assigns account ids has only the sandboxes that it lists.
    if refs and not profile.assigns_account_ids and all(map(_is_sandbox_key, refs)):
        for at, error in every_error(call):
            blames_flag = _SANDBOX_FLAG.fullmatch(as_text(error.get("field")))
            yield expect(not blames_flag, at, "It refuses the sandbox flag.", actual=error)


def _is_sandbox_key(ref: JsonObject) -> bool:
    return ref.get("sandbox") is True and "brand" in ref and "account_id" not in ref


def _is_masked(secret: Json) -> bool:
    return not secret or "***" in str(secret) or "redacted" in str(secret).lower()


rule.row(
    "account_secrets_withheld",
    "A reply shows no bank details or stored credentials",
    *(LIST, SYNC, "sync_governance", "get_media_buys", "create_media_buy", "update_media_buy"),
    each=["", "account", "accounts[*]", "media_buys[*]", "media_buys[*].account"],
    then=[
        forbidden("billing_entity.bank", "invoice_recipient.bank", "destination_billing_entity"),
        satisfies("notification_configs[*].authentication.credentials", _is_masked, "left out"),
        satisfies("governance_agents[*].authentication.credentials", _is_masked, "left out"),
    ],
)
rule.row(
    "billing_is_a_declared_one",
    "An account is opened only with a billing party that the seller declares",
    SYNC,
    each="accounts[*]",
    when=differs("action", "failed"),
    then=among("billing", field("capabilities:account.supported_billing")),
    page=_MODEL_PAGE,
    since="3.1",
)
rule.row(
    "account_filter_honoured",
    "A list of accounts has only those asked for",
    LIST,
    each="accounts[*]",
    unless=among("account_scope", ["agent", "operator"]),  # one account serves many brands
    then=[
        equals("account_id", field("request:account.account_id")),
        equals("brand.domain", field("request:account.brand.domain")),
        equals("sandbox", field("request:sandbox")),
    ],
    page="accounts/tasks/list_accounts",
    since="3.1",
)
rule.row(
    "natural_key_is_listed",
    "An account that is found by brand and operator is listed with them",
    LIST,
    each="accounts[*]",
    when=present("request:account.brand"),
    unless=equals("capabilities:account.require_operator_auth", True),
    then=required("brand", "operator"),
    page=_MODEL_PAGE,
    since="3.2",
)
rule.row(
    "account_has_revision",
    "A seller that declares identity updates gives each account's revision",
    *(SYNC, LIST),
    each="accounts[*]",
    when=equals("capabilities:account.identity_updates.supported", True),
    unless=[_FAILED, equals("request:dry_run", True)],
    then=required("revision"),
    since="3.2",
)
rule.row(
    "account_has_timezone",
    "A seller that fixes a time zone for each account gives it",
    *(SYNC, LIST),
    each="accounts[*]",
    when=equals("capabilities:account.timezone.mode", "account_fixed"),
    unless=_FAILED,
    then=required("timezone"),
    since="3.2",
)
rule.row(
    "usage_is_counted",
    "No more usage records are accepted than were sent",
    "report_usage",
    then=at_most("accepted", field("request:usage.length")),
    page="accounts/tasks/report_usage",
)
rule.row(
    "financials_name_the_account",
    "Financials are those of the account asked for",
    "get_account_financials",
    then=[
        equals("account.account_id", field("request:account.account_id")),
        equals("account.brand.domain", field("request:account.brand.domain")),
    ],
    page="accounts/tasks/get_account_financials",
)
