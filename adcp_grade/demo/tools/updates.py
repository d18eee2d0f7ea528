"""Changing a media buy. An update is applied whole or not at all."""

import copy
from collections.abc import Iterator

from adcp_grade.core.jsonvalue import JsonObject
from adcp_grade.demo.call import AccountRef, Amount, Call, Filled, Moment, Shape, plain, tool
from adcp_grade.demo.errors import AdcpError, invalid
from adcp_grade.demo.state import TERMINAL, Account, Buy, stamp
from adcp_grade.demo.tools import lifecycle
from adcp_grade.demo.tools.accounts import active_account
from adcp_grade.demo.tools.buys import check_flight, start_of, summary
from adcp_grade.demo.tools.packages import (
    Assignment,
    Pacing,
    PackageRequest,
    book,
    check_not_rejected,
    check_price,
    pricing_option,
)

_ACTION_OF_FIELD = {
    "canceled": "remove_packages",
    "pacing": "update_pacing",
    "creative_assignments": "update_creative_assignments",
    "targeting_overlay": "update_targeting",
}


class PackageUpdate(Shape):
    package_id: str
    budget: Amount | None = None
    bid_price: Amount | None = None
    pacing: Pacing | None = None
    paused: bool | None = None
    canceled: bool = False
    creative_assignments: list[Assignment] | None = None
    targeting_overlay: JsonObject | None = None


class UpdateBuy(Shape):
    account: AccountRef
    media_buy_id: str
    revision: int | None = None
    paused: bool | None = None
    canceled: bool = False
    cancellation_reason: str | None = None
    start_time: str | None = None
    end_time: Moment | None = None
    packages: Filled[PackageUpdate] | None = None
    new_packages: Filled[PackageRequest] | None = None


@tool(UpdateBuy, writes=True)
def update_media_buy(call: Call, request: UpdateBuy) -> JsonObject:
    """Pauses, resumes, cancels or changes a media buy."""
    account, buy = lifecycle.find_buy([active_account(call, request.account)], request.media_buy_id)
    if request.revision not in (None, buy.revision):
        raise AdcpError("CONFLICT", "The media buy has changed since then.", field="revision")
    if buy.status == "canceled" and request.canceled:
        raise AdcpError("NOT_CANCELLABLE", "The media buy is already canceled.")
    if buy.status in TERMINAL:
        raise AdcpError("INVALID_STATE", f"The media buy is {buy.status}.")
    for action in _actions(buy, request):
        lifecycle.require_action(call.state, account, buy, action)

    draft, affected = copy.deepcopy(buy), []
    if request.canceled:  # it overrides every other field
        record = lifecycle.cancellation("buyer", request.cancellation_reason)
        lifecycle.end(draft, "canceled", {"cancellation": record})
    else:
        affected = _apply(call, account, draft, request)
    draft.status = lifecycle.due_status(account, draft)
    draft.revision += 1
    account.buys[buy.media_buy_id] = draft
    return summary(call, account, draft) | {
        "media_buy_status": draft.status,
        "implementation_date": stamp(),
        "affected_packages": affected,
        "sandbox": account.sandbox,
    }


def _package(buy: Buy, package_id: str, index: int) -> JsonObject:
    for package in buy.packages:
        if package["package_id"] == package_id:
            return package
    raise AdcpError("PACKAGE_NOT_FOUND", "No such package.", field=f"packages[{index}].package_id")


def _actions(buy: Buy, request: UpdateBuy) -> Iterator[str]:
    """What a request amounts to, found by comparing it with the buy."""
    if request.canceled:
        yield "cancel"
        return
    if request.paused not in (None, buy.held):
        yield "pause" if request.paused else "resume"
    if request.start_time:
        yield "update_flight_dates"
    elif request.end_time and request.end_time != buy.end:
        yield "extend_flight" if request.end_time > buy.end else "shorten_flight"
    if request.new_packages:
        yield "add_packages"
    for index, change in enumerate(request.packages or []):
        budget = _package(buy, change.package_id, index).get("budget", 0)
        if change.budget is not None and change.budget != budget:
            yield "increase_budget" if change.budget > budget else "decrease_budget"
        yield from (_ACTION_OF_FIELD[name] for name in plain(change) if name in _ACTION_OF_FIELD)


def _check_assignable(account: Account, creative_id: str, field: str) -> None:
    if creative_id not in account.creatives:
        raise AdcpError("CREATIVE_NOT_FOUND", "No such creative.", field=field)
    check_not_rejected(account, creative_id, field)


def _apply(call: Call, account: Account, buy: Buy, request: UpdateBuy) -> list[JsonObject]:
    """Returns the packages that changed."""
    buy.held = buy.held if request.paused is None else request.paused
    buy.start = start_of(request.start_time) if request.start_time else buy.start
    buy.end = request.end_time or buy.end
    check_flight(buy.start, buy.end)
    affected = []
    for index, change in enumerate(request.packages or []):
        package, where = _package(buy, change.package_id, index), f"packages[{index}]"
        if package.get("canceled"):
            raise AdcpError("INVALID_STATE", "The package is canceled.", field=where)
        for entry in change.creative_assignments or []:
            _check_assignable(account, entry.creative_id, f"{where}.creative_assignments")
        if change.canceled:
            package |= {"canceled": True, "cancellation": lifecycle.cancellation("buyer", None)}
        else:
            package |= plain(change)
        check_price(package, pricing_option(call.state, account, package), where)
        affected.append(package)
    for index, wanted in enumerate(request.new_packages or []):
        package = book(call, account, wanted, f"new_packages[{index}]")
        if pricing_option(call.state, account, package)["currency"] != buy.currency:
            raise invalid(f"new_packages[{index}]", f"The media buy is priced in {buy.currency}.")
        buy.packages.append(package)
        affected.append(package)
    return affected
