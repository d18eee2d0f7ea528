"""Creating media buys and reading them back."""

from datetime import datetime

from adcp_grade.core.jsonvalue import JsonObject
from adcp_grade.demo.call import (
    AccountRef,
    Brand,
    Call,
    Filled,
    Listing,
    Moment,
    Shape,
    page_of,
    parse,
    tool,
)
from adcp_grade.demo.errors import AdcpError, invalid
from adcp_grade.demo.simulations import asked_of
from adcp_grade.demo.state import Account, Buy, new_id, now, stamp
from adcp_grade.demo.tools import lifecycle, tasks
from adcp_grade.demo.tools.accounts import accounts_for, active_account
from adcp_grade.demo.tools.packages import PackageRequest, book, pricing_option


class CreateBuy(Shape):
    account: AccountRef
    brand: Brand
    start_time: str
    end_time: Moment
    packages: Filled[PackageRequest]
    paused: bool = False
    context: JsonObject | None = None


class _Start(Shape):
    start_time: Moment


def start_of(text: str) -> datetime:
    if text == "asap":
        return now()
    start = parse({"start_time": text}, _Start).start_time
    if start < now():
        raise invalid("start_time", "The flight cannot start in the past.")
    return start


def check_flight(start: datetime, end: datetime) -> None:
    if end <= max(start, now()):
        raise invalid("end_time", "The flight must end in the future, and after it starts.")


def summary(call: Call, account: Account, buy: Buy) -> JsonObject:
    """What every reply about a buy holds."""
    return {
        "media_buy_id": buy.media_buy_id,
        "revision": buy.revision,
        "currency": buy.currency,
        "total_budget": buy.budget,
        **lifecycle.actions(call.state, account, buy),
    }


def _booking(buy: Buy) -> JsonObject:
    return {
        "confirmed_at": buy.confirmed_at,
        "creative_deadline": stamp(buy.end),
        "packages": buy.packages,
    }


@tool(CreateBuy, writes=True)
def create_media_buy(call: Call, request: CreateBuy) -> JsonObject:
    """Books a media buy. One that can be called back is answered by webhook."""
    account = active_account(call, request.account)
    start = start_of(request.start_time)
    check_flight(start, request.end_time)
    for index, wanted in enumerate(request.packages):
        if wanted.end_time and wanted.end_time > request.end_time:
            raise invalid(f"packages[{index}].end_time", "A package must end within its buy.")
    packages = [book(call, account, p, f"packages[{i}]") for i, p in enumerate(request.packages)]
    currencies = {pricing_option(call.state, account, package)["currency"] for package in packages}
    if len(currencies) > 1:
        raise invalid("packages", "All packages must be priced in one currency.")
    if task := tasks.deferred(call, account):
        return task

    buy = Buy(new_id("mb"), currencies.pop(), start, request.end_time, packages)
    buy.held = request.paused
    buy.status = lifecycle.due_status(account, buy)
    buy.details = {} if request.context is None else {"context": request.context}
    account.buys[buy.media_buy_id] = buy
    result = summary(call, account, buy) | _booking(buy)
    result |= {"media_buy_status": buy.status, "sandbox": account.sandbox}
    if not tasks.callback(call, call.arguments) and "submitted" not in asked_of(call):
        return result
    submitted = tasks.submit(call, account, new_id("task"))
    tasks.finish(call, account.tasks[submitted["task_id"]], result | buy.details)
    return submitted


class BuyQuery(Listing):
    media_buy_ids: Filled[str] | None = None
    status_filter: lifecycle.BuyStatus | Filled[lifecycle.BuyStatus] | None = None


def select(call: Call, query: BuyQuery) -> tuple[list[tuple[Account, Buy]], JsonObject]:
    """The buys that a query asks for, and an `errors` field for the ids that name none."""
    accounts = accounts_for(call, query.account)
    wanted = [query.status_filter] if isinstance(query.status_filter, str) else query.status_filter
    if query.media_buy_ids is None:
        found = [lifecycle.find_buy([a], name) for a in accounts for name in a.buys]
        return [(a, buy) for a, buy in found if buy.status in (wanted or ["active"])], {}
    found, errors = [], []
    for name in dict.fromkeys(query.media_buy_ids):
        try:
            found.append(lifecycle.find_buy(accounts, name))
        except AdcpError as missing:
            where = f"media_buy_ids[{query.media_buy_ids.index(name)}]"
            errors.append(missing.error | {"field": where})
    matches = [(a, buy) for a, buy in found if wanted is None or buy.status in wanted]
    return matches, {"errors": errors} if errors else {}


class GetBuys(BuyQuery):
    include_snapshot: bool = False


@tool(GetBuys)
def get_media_buys(call: Call, request: GetBuys) -> JsonObject:
    """Shows media buys as they stand now."""
    matches, errors = select(call, request)
    page, pagination = page_of(matches, request.pagination)
    no_snapshot = {"snapshot_unavailable_reason": "SNAPSHOT_UNSUPPORTED"}
    note = no_snapshot if request.include_snapshot else {}
    views = [
        {
            **summary(call, account, buy),
            **_booking(buy),
            **lifecycle.health(account, buy),
            **buy.details,
            "packages": [package | note for package in buy.packages],
            "status": buy.status,
            "start_time": stamp(buy.start),
            "end_time": stamp(buy.end),
        }
        for account, buy in page
    ]
    return {"media_buys": views, "pagination": pagination, **errors}
