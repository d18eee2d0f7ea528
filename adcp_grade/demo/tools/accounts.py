"""Accounts. The buyer declares them, and a sandbox account is apart from its live namesake."""

from typing import Annotated, Literal
from urllib.parse import urlsplit

from msgspec import Meta

from adcp_grade.core.jsonvalue import JsonObject
from adcp_grade.core.urls import is_loopback
from adcp_grade.demo.call import (
    AccountRef,
    Brand,
    Call,
    Domain,
    Filled,
    Listing,
    Shape,
    page_of,
    plain,
    tool,
)
from adcp_grade.demo.errors import AdcpError, invalid
from adcp_grade.demo.state import Account, new_id
from adcp_grade.wire.http.guard import is_allowed

BILLING = ["operator", "agent"]
AccountStatus = Literal[
    "active", "pending_approval", "rejected", "payment_required", "suspended", "closed"
]
_ACCOUNT_EVENTS = ("creative.status_changed", "creative.purged")
_BLOCKS = {
    "pending_approval": "ACCOUNT_SETUP_REQUIRED",
    "payment_required": "ACCOUNT_PAYMENT_REQUIRED",
    "suspended": "ACCOUNT_SUSPENDED",
    "rejected": "ACCOUNT_NOT_FOUND",
    "closed": "ACCOUNT_NOT_FOUND",
}


def _find(call: Call, ref: AccountRef) -> Account:
    """The account that `ref` names, or a new one that is not stored yet."""
    if ref.account_id is not None:
        if ref.account_id not in call.state.accounts:
            raise AdcpError("ACCOUNT_NOT_FOUND", "No such account.", field="account")
        return call.state.accounts[ref.account_id]
    if ref.brand is None or ref.operator is None:
        raise invalid("account", "Give an account_id, or a brand and an operator.")
    key = (plain(ref.brand), ref.operator, ref.sandbox)
    known = (a for a in call.state.accounts.values() if (a.brand, a.operator, a.sandbox) == key)
    return next(known, None) or Account(new_id("acct"), *key)


def account_for(call: Call, ref: AccountRef) -> Account:
    """A brand and an operator open an account the first time that they are named."""
    account = _find(call, ref)
    return call.state.accounts.setdefault(account.account_id, account)


def accounts_for(call: Call, ref: AccountRef | None) -> list[Account]:
    """The account that a read names, or all of the caller's."""
    return [account_for(call, ref)] if ref else list(call.state.accounts.values())


def active_account(call: Call, ref: AccountRef, *, even_unpaid: bool = False) -> Account:
    account = account_for(call, ref)
    if account.status in _BLOCKS and not (even_unpaid and account.status == "payment_required"):
        raise AdcpError(_BLOCKS[account.status], "The account is not active.", field="account")
    return account


def _view(account: Account) -> JsonObject:
    return {
        "account_id": account.account_id,
        "name": f"{account.brand['domain']} through {account.operator}",
        "brand": account.brand,
        "operator": account.operator,
        "status": account.status,
        "sandbox": account.sandbox,
        **account.settings,
    }


class Subscriber(Shape):
    subscriber_id: str
    url: str
    event_types: Filled[str]
    active: bool = True


class AccountEntry(Shape):
    account: AccountRef | None = None
    brand: Brand | None = None
    operator: Domain | None = None
    sandbox: bool = False
    billing: Literal["operator", "agent", "advertiser"] | None = None
    payment_terms: Literal["net_15", "net_30", "net_45", "net_60", "net_90", "prepay"] | None = None
    notification_configs: Annotated[list[Subscriber], Meta(max_length=16)] | None = None


class SyncAccounts(Shape):
    accounts: Annotated[list[AccountEntry], Meta(max_length=1000)]
    dry_run: bool = False


@tool(SyncAccounts, writes=True)
def sync_accounts(call: Call, request: SyncAccounts) -> JsonObject:
    """Opens accounts, or changes their settings."""
    refs = [
        entry.account
        or AccountRef(brand=entry.brand, operator=entry.operator, sandbox=entry.sandbox)
        for entry in request.accounts
    ]
    for ref in refs:  # a bad reference fails the request before anything has changed
        _find(call, ref)
    rows = [
        _sync(call, _find(call, ref), entry, request.dry_run)
        for ref, entry in zip(refs, request.accounts, strict=True)
    ]
    return {"accounts": rows, "dry_run": request.dry_run}


def _sync(call: Call, account: Account, entry: AccountEntry, dry_run: bool) -> JsonObject:
    try:
        _check(entry)
        if entry.account and account.account_id not in call.state.accounts:
            raise AdcpError("UNSUPPORTED_PROVISIONING", "A settings update opens no account.")
    except AdcpError as refusal:
        row = {"brand": account.brand, "operator": account.operator}
        return {**row, "action": "failed", "status": "rejected", "errors": [refusal.error]}
    given = plain(entry)
    names = ("billing", "payment_terms", "notification_configs")
    settings = account.settings | {name: given[name] for name in names if name in given}
    action = "unchanged" if settings == account.settings else "updated"
    if account.account_id not in call.state.accounts:
        action = "created"
    if not dry_run:
        account.settings = settings
        call.state.accounts[account.account_id] = account
    return {**_view(account), **settings, "action": action}


def _is_reserved(url: str) -> bool:
    """Names are not looked up, since a paused subscriber is never called."""
    try:
        return not is_allowed(urlsplit(url).hostname or "", agent_is_local=False)
    except ValueError:
        return is_loopback(url)


def _check(entry: AccountEntry) -> None:
    if entry.billing not in (None, *BILLING):
        details = {"scope": "capability", "supported_billing": BILLING}
        raise AdcpError("BILLING_NOT_SUPPORTED", "That party cannot be billed.", details=details)
    seen = set()
    for index, subscriber in enumerate(entry.notification_configs or []):
        where = f"notification_configs[{index}]"
        if subscriber.subscriber_id in seen:
            raise invalid(f"{where}.subscriber_id", "Each subscriber may appear once.")
        seen.add(subscriber.subscriber_id)
        if not subscriber.url.startswith("https://"):
            raise invalid(f"{where}.url", "A subscriber's URL must be HTTPS.")
        if _is_reserved(subscriber.url):
            raise invalid(f"{where}.url", "A subscriber's URL must be public.")
        for position, event in enumerate(subscriber.event_types):
            if event not in _ACCOUNT_EVENTS:
                raise invalid(f"{where}.event_types[{position}]", "Not an event of an account.")
        if subscriber.active:
            message = "Subscribers can only be registered as paused."
            raise AdcpError("UNSUPPORTED_FEATURE", message, field=f"{where}.active")


class ListAccounts(Listing):
    status: AccountStatus | None = None
    sandbox: bool | None = None


@tool(ListAccounts)
def list_accounts(call: Call, request: ListAccounts) -> JsonObject:
    """Lists the caller's accounts, sandbox ones first."""
    matches = [
        _view(account)
        for account in sorted(accounts_for(call, request.account), key=lambda a: not a.sandbox)
        if request.status in (None, account.status) and request.sandbox in (None, account.sandbox)
    ]
    page, pagination = page_of(matches, request.pagination)
    return {"accounts": page, "pagination": pagination}
