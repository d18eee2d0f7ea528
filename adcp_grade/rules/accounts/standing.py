"""Rules that hold an agent to the accounts that it has shown: their status, and their number."""

import msgspec
from msgspec import Struct

from adcp_grade.core.jsonvalue import as_object, as_text, objects_in
from adcp_grade.core.recent import Recent
from adcp_grade.rules.accounts.provisioning import LIST, SYNC, applied, natural_key
from adcp_grade.rules.base import Call, Findings, Group, expect
from adcp_grade.rules.replies import MAX_ITEMS, MAX_TEXT

rule = Group("accounts", "accounts/overview")
_WHEN_UNPAID = ("create_media_buy",)
_WHEN_SUSPENDED = (
    *_WHEN_UNPAID,
    *("get_products", "update_media_buy", "sync_creatives", "sync_catalogs", "sync_event_sources"),
)
_WHEN_ENDED = (*_WHEN_SUSPENDED, "get_account_financials", "get_media_buys")
_BLOCKED = {
    "payment_required": _WHEN_UNPAID,
    "suspended": _WHEN_SUSPENDED,
    "rejected": _WHEN_ENDED,
    "closed": _WHEN_ENDED,
}


class Standing(Struct):
    # By storyboard, and then by account id or natural key.
    statuses: Recent[tuple[str, str | bytes], str] = msgspec.field(default_factory=Recent)
    first_id: str = ""  # of the accounts that the agent has said the credential reaches


@rule.after("result", SYNC, LIST)
def note_standing(call: Call) -> None:
    if call.request.get("dry_run"):
        return
    statuses = call.state(Standing).statuses
    for account in objects_in(call.reply.get("accounts"))[:MAX_ITEMS]:
        name = as_text(account.get("account_id"))[:MAX_TEXT]
        if name and account.get("action") != "failed":
            statuses[call.scope, name] = as_text(account.get("status"))[:MAX_TEXT]
    for _, result, entry in applied(call):
        statuses[call.scope, natural_key(entry)] = as_text(result.get("status"))[:MAX_TEXT]


@rule.after("controller")
def note_staged_standing(call: Call) -> None:
    call.state(Standing).statuses.clear()


@rule.on("result", "An account is refused the tasks that its status blocks", *_WHEN_ENDED)
def blocked_account_is_refused(call: Call) -> Findings:
    if ref := as_object(call.request.get("account")):
        name = as_text(ref.get("account_id")) or natural_key(ref)
        if status := call.state(Standing).statuses.get((call.scope, name)):
            is_open = call.task not in _BLOCKED.get(status, ())
            yield expect(is_open, "", f"The account is {status}.", "a refusal", case=status)


def _accounts_reached(call: Call) -> list[str]:
    """A buy names the account that it is billed to, and a sync those that it changed."""
    holders = [call.reply, *objects_in(call.reply.get("media_buys"))]
    accounts = [as_object(holder.get("account")) for holder in holders]
    accounts += [result for _, result, _ in applied(call)] if call.task == SYNC else []
    return [name[:MAX_TEXT] for each in accounts if (name := as_text(each.get("account_id")))]


_NAMING = (SYNC, "create_media_buy", "get_media_buys")


@rule.after("result", *_NAMING)
def note_first_account(call: Call) -> None:
    known = call.state(Standing)
    known.first_id = known.first_id or next(iter(_accounts_reached(call)), "")


@rule.on(
    "result",
    "A seller that assigns several accounts to a credential lists them",
    *_NAMING,
    since="3.1",
)
def many_accounts_are_listed(call: Call) -> Findings:
    profile = call.subject.profile
    names = {call.state(Standing).first_id, *_accounts_reached(call)} - {""}
    if profile.assigns_account_ids and names:
        message = "The credential reaches several accounts, and there is no list_accounts."
        yield expect(
            LIST in profile.tools or len(names) == 1, "", message, actual=sorted(names)[:2]
        )
