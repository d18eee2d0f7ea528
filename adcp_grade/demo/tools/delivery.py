"""Delivery reports, and what the buyer reports back. Only the test controller delivers."""

from datetime import date
from typing import Annotated

from msgspec import Meta

from adcp_grade.core.jsonvalue import JsonObject, as_object
from adcp_grade.demo.call import AccountRef, Amount, Call, Filled, Moment, Shape, tool
from adcp_grade.demo.errors import AdcpError, invalid
from adcp_grade.demo.state import Account, Buy, now, stamp
from adcp_grade.demo.tools.accounts import account_for, accounts_for
from adcp_grade.demo.tools.buys import BuyQuery, select
from adcp_grade.demo.tools.catalogue import known_products
from adcp_grade.demo.tools.lifecycle import find_buy
from adcp_grade.demo.tools.packages import pricing_option


class GetDelivery(BuyQuery):
    start_date: date | None = None
    end_date: date | None = None
    time_granularity: str | None = None


@tool(GetDelivery)
def get_media_buy_delivery(call: Call, request: GetDelivery) -> JsonObject:
    """Reports what media buys have delivered over their whole life."""
    if request.start_date or request.end_date:
        raise AdcpError("UNSUPPORTED_FEATURE", "Reports cover a buy's life.", field="start_date")
    if request.time_granularity:
        message = "Reports are not cut into windows."
        raise AdcpError("UNSUPPORTED_GRANULARITY", message, field="time_granularity")
    matches, errors = select(call, request)
    if errors and not matches:
        raise AdcpError(**errors["errors"][0])
    since = min([now(), *(buy.start for _, buy in matches)])
    return {
        "reporting_period": {"start": stamp(since), "end": stamp()},
        "currency": matches[0][1].currency if matches else "EUR",
        "media_buy_deliveries": [_report(call, account, buy) for account, buy in matches],
        **errors,
    }


def _report(call: Call, account: Account, buy: Buy) -> JsonObject:
    rows = []
    for index, package in enumerate(buy.packages):
        option = pricing_option(call.state, account, package)
        product = known_products(call.state, account).get(package.get("product_id", ""), {})
        promised = as_object(product.get("reporting_capabilities")).get("available_metrics", [])
        rows.append(
            {
                "package_id": package["package_id"],
                "pricing_model": option.get("pricing_model", "cpm"),
                "rate": option.get("fixed_price", option.get("floor_price", 0)),
                "currency": buy.currency,
                "impressions": 0,
                "spend": 0,
                **({"completed_views": 0} if "completed_views" in promised else {}),
                # Simulated delivery is booked to the first package, so the rows add up.
                **(buy.metrics if index == 0 else {}),
                **buy.finality,
            }
        )
    finality = {name: value for name, value in buy.finality.items() if name != "measurement_window"}
    head = {"media_buy_id": buy.media_buy_id, "status": buy.status}
    return {**head, **finality, "totals": buy.metrics, "by_package": rows}


class Period(Shape):
    start: Moment
    end: Moment


class Feedback(Shape):
    media_buy_id: str
    measurement_period: Period
    performance_index: Amount
    account: AccountRef | None = None


@tool(Feedback, writes=True)
def provide_performance_feedback(call: Call, request: Feedback) -> JsonObject:
    """Acknowledges how a media buy performed for the buyer."""
    if request.measurement_period.end < request.measurement_period.start:
        raise invalid("measurement_period", "The period ends before it starts.")
    account, _ = find_buy(accounts_for(call, request.account), request.media_buy_id)
    return {"success": True, "sandbox": account.sandbox}


class Usage(Shape):
    account: AccountRef
    vendor_cost: Amount
    currency: Annotated[str, Meta(pattern=r"^[A-Z]{3}\Z")]
    media_buy_id: str = ""


class ReportUsage(Shape):
    reporting_period: Period
    usage: Filled[Usage]


@tool(ReportUsage, writes=True)
def report_usage(call: Call, request: ReportUsage) -> JsonObject:
    """Acknowledges the buyer's own count of what media buys delivered."""
    errors = []
    for index, record in enumerate(request.usage):
        try:
            find_buy([account_for(call, record.account)], record.media_buy_id)
        except AdcpError as refusal:
            errors.append(refusal.error | {"field": f"usage[{index}]"})
    return {"accepted": len(request.usage) - len(errors)} | ({"errors": errors} if errors else {})
