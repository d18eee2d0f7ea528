"""The creative library of each account. A creative that passes its checks is approved at once."""

from typing import Annotated, Literal

import msgspec
from msgspec import Meta

from adcp_grade.core.jsonvalue import JsonObject, as_object
from adcp_grade.demo.call import (
    AccountRef,
    Call,
    Filled,
    FormatId,
    Listing,
    Shape,
    page_of,
    plain,
    tool,
)
from adcp_grade.demo.errors import AdcpError, invalid
from adcp_grade.demo.state import TERMINAL, Account, stamp
from adcp_grade.demo.tools import provenance
from adcp_grade.demo.tools.accounts import accounts_for, active_account
from adcp_grade.demo.tools.catalogue import format_key, known_formats, listed_products
from adcp_grade.demo.tools.lifecycle import assigned

CreativeStatus = Literal[
    "processing", "pending_review", "approved", "suspended", "rejected", "archived"
]


class Creative(Shape):
    creative_id: str
    name: str
    format_id: FormatId
    assets: JsonObject
    tags: list[str] = []
    provenance: JsonObject = {}

    def __post_init__(self) -> None:
        for asset in map(as_object, self.assets.values()):
            if asset.get("event") == "custom" and "custom_event_name" not in asset:
                raise ValueError("A tracker of a custom event needs a custom_event_name")


class Placement(Shape):
    creative_id: str
    package_id: str


class SyncCreatives(Shape):
    account: AccountRef
    creatives: Annotated[list[Creative], Meta(min_length=1, max_length=100)]
    assignments: list[Placement] = []
    dry_run: bool = False
    creative_ids: Filled[str] | None = None
    delete_missing: bool = False


@tool(SyncCreatives, writes=True)
def sync_creatives(call: Call, request: SyncCreatives) -> JsonObject:
    """Adds creatives to the library or replaces them, and assigns them to packages."""
    account = active_account(call, request.account)
    if request.delete_missing and request.creative_ids:
        raise invalid("delete_missing", "It applies to the whole library, not to creative_ids.")
    rows = [_sync(call, account, plain(entry), request.dry_run) for entry in request.creatives]
    placements = [] if request.dry_run else request.assignments
    for placement in placements:
        row = next((row for row in rows if row["creative_id"] == placement.creative_id), {})
        if _assign(account, placement):
            row.setdefault("assigned_to", []).append(placement.package_id)
        else:
            problem = "No such creative, or no such open package."
            row.setdefault("assignment_errors", {})[placement.package_id] = problem
    return {"creatives": rows, "dry_run": request.dry_run, "sandbox": account.sandbox}


def _sync(call: Call, account: Account, creative: JsonObject, dry_run: bool) -> JsonObject:
    name = creative["creative_id"]
    try:
        _review(call, account, creative)
    except AdcpError as refusal:
        return {"creative_id": name, "action": "failed", "errors": [refusal.error]}
    before = account.creatives.get(name, {})
    dates = {key: before.get(key, stamp()) for key in ("created_date", "updated_date")}
    record = {**creative, **dates, "status": "approved"}
    action = "updated" if before else "created"
    if record == before:
        action = "unchanged"
    if action != "unchanged" and not dry_run:
        account.creatives[name] = record | {"updated_date": stamp()}
    return {"creative_id": name, "action": action, "status": "approved"}


def set_status(creative: JsonObject, status: str, reason: str | None = None) -> None:
    creative |= {"status": status, "updated_date": stamp()}
    creative.pop("rejection_reason", None)
    if status == "rejected":
        creative["rejection_reason"] = reason or "Rejected by the test controller."


def _review(call: Call, account: Account, creative: JsonObject) -> None:
    """A format is known by its id, whichever agent the buyer learnt it from."""
    products = listed_products(call.state, account)
    key = format_key(creative["format_id"])
    sellers = [p for p in products if key in map(format_key, p.get("format_ids", []))]
    definition = known_formats(call.state, account).get(creative["format_id"]["id"])
    if definition is None and not sellers:
        raise AdcpError("FORMAT_NOT_SUPPORTED", "No such format.", field="format_id")
    if definition:
        _check_assets(creative["assets"], definition["assets"])
    # Where no product names the format, the creative could run on any, so every policy holds.
    for product in sellers or products:
        provenance.enforce(as_object(product.get("creative_policy")), creative)


def _check_assets(assets: JsonObject, slots: list[JsonObject]) -> None:
    kinds = {slot["asset_id"]: slot["asset_type"] for slot in slots}
    for slot in slots:
        if slot["required"] and slot["asset_id"] not in assets:
            raise invalid(f"assets.{slot['asset_id']}", "The format requires this asset.")
    for name, asset in assets.items():
        if name not in kinds:
            raise invalid(f"assets.{name}", "The format has no such asset.")
        if as_object(asset).get("asset_type") != kinds[name]:
            raise invalid(f"assets.{name}", "The format needs another type of asset.")


def _assign(account: Account, placement: Placement) -> bool:
    for buy in account.buys.values():
        if buy.status in TERMINAL:
            continue
        for package in buy.live_packages:
            if package["package_id"] == placement.package_id:
                known = placement.creative_id in account.creatives
                if known and placement.creative_id not in assigned(package):
                    entry = {"creative_id": placement.creative_id}
                    package.setdefault("creative_assignments", []).append(entry)
                    buy.revision += 1
                return known
    return False


class CreativeFilters(Shape):
    creative_ids: Filled[str] | None = None
    statuses: Filled[CreativeStatus] | None = None
    format_ids: Filled[FormatId] | None = None
    name_contains: str = ""
    tags: list[str] = []

    def admits(self, creative: JsonObject) -> bool:
        formats = [format_key(plain(entry)) for entry in self.format_ids or []]
        status = creative["status"]
        return (
            (self.creative_ids is None or creative["creative_id"] in self.creative_ids)
            and (status in self.statuses if self.statuses else status != "archived")
            and (not formats or format_key(creative["format_id"]) in formats)
            and self.name_contains.casefold() in creative["name"].casefold()
            and set(self.tags) <= set(creative.get("tags", []))
        )


class Sort(Shape):
    field: Literal["created_date", "updated_date", "name", "status", "assignment_count"] = (
        "created_date"
    )
    direction: Literal["asc", "desc"] = "desc"


class ListCreatives(Listing):
    filters: CreativeFilters = msgspec.field(default_factory=CreativeFilters)
    sort: Sort = msgspec.field(default_factory=Sort)


@tool(ListCreatives)
def list_creatives(call: Call, request: ListCreatives) -> JsonObject:
    """Lists the creatives in the library, newest first."""
    accounts = list(accounts_for(call, request.account))
    matches = [
        creative
        for account in accounts
        for creative in filter(request.filters.admits, account.creatives.values())
    ]
    is_descending = request.sort.direction == "desc"
    if request.sort.field == "assignment_count":
        packages = [p for a in accounts for buy in a.buys.values() for p in buy.live_packages]
        uses = [name for package in packages for name in assigned(package)]
        matches.sort(key=lambda c: uses.count(c["creative_id"]), reverse=is_descending)
    else:
        matches.sort(key=lambda c: c[request.sort.field], reverse=is_descending)
    page, pagination = page_of(matches, request.pagination)
    summary = {"total_matching": len(matches), "returned": len(page)}
    return {"creatives": page, "query_summary": summary, "pagination": pagination}
