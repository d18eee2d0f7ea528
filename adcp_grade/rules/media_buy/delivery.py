"""Rules on get_media_buy_delivery: a report is about the right things, and its figures add up."""

from collections.abc import Iterator

from adcp_grade.core import paths
from adcp_grade.core.jsonvalue import (
    JsonObject,
    as_object,
    as_text,
    is_number,
    objects_in,
    same,
    strings_in,
)
from adcp_grade.rules.base import Call, Findings, Group, expect
from adcp_grade.rules.media_buy.booking import OPEN_STATUSES, remembered
from adcp_grade.rules.values import agree, entries, instant, total
from adcp_grade.spec.tasks import CONTROLLER

rule = Group("delivery", "media-buy/task-reference/get_media_buy_delivery")
REPORT = "get_media_buy_delivery"
_WITHOUT_FIGURES = ("reporting_delayed", "failed", "canceled", "rejected")
_NOT_BEGUN = ("pending", "pending_creatives", "pending_start")
_ADDITIVE = ("impressions", "spend", "clicks")


def _real_deliveries(call: Call) -> Iterator[tuple[str, JsonObject]]:
    """The test controller simulates a buy's totals, and need not share them among packages.

    Where there is one, an earlier run may have simulated any buy that this run did not book.
    """
    memory, has_controller = call.subject.memory, CONTROLLER in call.subject.profile.tools
    for at, delivery in entries(call.reply, "media_buy_deliveries"):
        name = as_text(delivery.get("media_buy_id"))
        if name not in memory.simulated and (name in memory.buy_ids or not has_controller):
            yield at, delivery


def _sums(parts: list[JsonObject], whole: JsonObject, at: str, message: str) -> Findings:
    for name in _ADDITIVE:
        summed, stated = total(parts, name), whole.get(name)
        if summed is not None and is_number(stated):
            yield expect(agree(summed, stated, len(parts)), f"{at}.{name}", message, summed, stated)


@rule.on("result", "A reporting period does not end before it starts", REPORT, advisory=True)
def period_is_ordered(call: Call) -> Findings:
    period = as_object(call.reply.get("reporting_period"))
    start, end = instant(period.get("start")), instant(period.get("end"))
    if start and end:
        yield expect(start <= end, "reporting_period", "It ends before it starts.", actual=period)


@rule.on("result", "A media buy that was asked for is reported, even with no delivery yet", REPORT)
def named_buy_is_reported(call: Call) -> Findings:
    request = call.request
    # By default only active buys are reported, and a range of dates may miss the flight.
    asks_for_open_buys = {*OPEN_STATUSES} <= {*strings_in(request.get("status_filter"))}
    if not asks_for_open_buys or "start_date" in request or call.is_interim:
        return
    shown = paths.resolve_all(call.reply, "media_buy_deliveries[*].media_buy_id")
    for name in strings_in(request.get("media_buy_ids")):
        buy = remembered(call, name)
        if buy and buy.state != "canceled" and same(request.get("account"), buy.account):
            message = "A booked buy is left out."
            yield expect(name in shown, "media_buy_deliveries", message, name, shown)


@rule.on("result", "Delivery is reported by package", REPORT, page="media-buy/specification")
def delivery_by_package(call: Call) -> Findings:
    real = dict(_real_deliveries(call))
    for at, delivery in entries(call.reply, "media_buy_deliveries"):
        buy = remembered(call, delivery.get("media_buy_id"))
        # A range of dates may miss every package's flight.
        has_packages = buy and buy.packages and "start_date" not in call.request
        impressions = as_object(delivery.get("totals")).get("impressions")
        if not impressions and delivery.get("status") in _NOT_BEGUN:
            continue  # there are no metrics to break down yet
        has_run = at in real and impressions
        if (has_packages or has_run) and delivery.get("status") not in _WITHOUT_FIGURES:
            yield expect(delivery.get("by_package"), f"{at}.by_package", "No package is listed.")


@rule.on("result", "A report lists only the media buy's own packages", REPORT)
def delivery_packages_belong(call: Call) -> Findings:
    for buy_at, delivery in entries(call.reply, "media_buy_deliveries"):
        buy = remembered(call, delivery.get("media_buy_id"))
        if buy and buy.packages and not buy.updated:  # an update may add or cancel packages
            for at, row in entries(delivery, "by_package", buy_at):
                name, own = as_text(row.get("package_id")), list(buy.packages)
                yield expect(name in own, f"{at}.package_id", "It is not the buy's.", own, name)


@rule.on("result", "A report on one media buy is in that buy's currency", REPORT)
def delivery_currency(call: Call) -> Findings:
    deliveries = objects_in(call.reply.get("media_buy_deliveries"))
    buy = remembered(call, deliveries[0].get("media_buy_id")) if len(deliveries) == 1 else None
    if buy and "currency" in call.reply:
        known = call.subject.memory.currencies
        priced_in = {
            known.get((terms.get("product_id", ""), terms.get("pricing_option_id", "")))
            for terms in buy.packages.values()
        }
        if currency := buy.terms["currency"] or (priced_in.pop() if len(priced_in) == 1 else None):
            given = call.reply["currency"]
            yield expect(same(currency, given), "currency", "It is another.", currency, given)


@rule.on("result", "A media buy's totals are the sum of its packages", REPORT, advisory=True)
def totals_add_up(call: Call) -> Findings:
    for at, delivery in _real_deliveries(call):
        rows, totals = objects_in(delivery.get("by_package")), as_object(delivery.get("totals"))
        # A package has a row for each measurement window, and may have its own currency.
        is_plain = len({as_text(row.get("package_id")) for row in rows}) == len(rows)
        currency = call.reply.get("currency")
        if is_plain and all(row.get("currency", currency) == currency for row in rows):
            yield from _sums(rows, totals, f"{at}.totals", "It is not the sum of by_package.")


@rule.on("result", "aggregated_totals is the sum of the media buys", REPORT, advisory=True)
def aggregate_adds_up(call: Call) -> Findings:
    whole = as_object(call.reply.get("aggregated_totals"))
    parts = [as_object(d.get("totals")) for _, d in entries(call.reply, "media_buy_deliveries")]
    currencies = paths.resolve_all(call.reply, "media_buy_deliveries[*].by_package[*].currency")
    if any(each != call.reply.get("currency") for each in currencies):
        whole = whole | {"spend": None}
    yield from _sums(parts, whole, "aggregated_totals", "It is not the sum of the media buys.")
    if "media_buy_count" in whole:
        counts, path = (len(parts), whole["media_buy_count"]), "aggregated_totals.media_buy_count"
        yield expect(same(*counts), path, "It is not the number reported.", *counts)
