"""Rules on the parts of a delivery report: its period, breakdowns, windows and finality."""

from datetime import timedelta

from adcp_grade.core import paths
from adcp_grade.core.jsonvalue import Json, as_object, as_text, objects_in, show, strings_in
from adcp_grade.rules.base import Call, Findings, Group, expect
from adcp_grade.rules.media_buy.booking import remembered
from adcp_grade.rules.media_buy.delivery import REPORT
from adcp_grade.rules.media_buy.offers import offer_of
from adcp_grade.rules.rows import (
    absent,
    among,
    ascending,
    equals,
    field,
    forbidden,
    present,
    required,
    satisfies,
    unique,
)
from adcp_grade.rules.values import entries, instant, within

rule = Group("delivery", "media-buy/task-reference/get_media_buy_delivery")
_BUYS, _PACKAGES = "media_buy_deliveries[*]", "media_buy_deliveries[*].by_package[*]"
_DIMENSIONS = ("geo", "device_type", "device_platform", "audience", "placement")
_DIMENSIONS_OF_3_2 = ("demographic", "spot")
# Twice the length, so that no rounding or change of the clocks comes near it.
_LONGEST_WINDOW = {"hourly": timedelta(hours=2), "daily": timedelta(days=2)}
_UNSUPPORTED = "UNSUPPORTED_GRANULARITY"


def _has_no_offset(value: Json) -> bool:
    """Text that is no time at all is the schema's to report."""
    moment = instant(value)
    return moment is None or moment.utcoffset() == timedelta(0)


rule.row(
    "report_is_in_utc",
    "A report's period and windows are in UTC",
    REPORT,
    each=[
        *("reporting_period.start", "reporting_period.end"),
        *(f"{_BUYS}.windows[*].window_start", f"{_BUYS}.windows[*].window_end"),
    ],
    then=satisfies("", _has_no_offset, "in UTC"),
    page="media-buy/media-buys/optimization-reporting",
)
rule.row(
    "windows_need_granularity",
    "A report has windows only if a granularity was asked for",
    REPORT,
    when=absent("request:time_granularity"),
    then=forbidden(f"{_BUYS}.windows"),
    since="3.1",
)
rule.row(
    "window_packages_match",
    "A window lists only packages of its report",
    REPORT,
    each=_BUYS,
    then=among("windows[*].by_package[*].package_id", field("by_package[*].package_id")),
    since="3.1",
)
rule.row(
    "vendor_values_are_unique",
    "A row reports each vendor metric once",
    REPORT,
    each=[f"{_BUYS}.totals", _PACKAGES],
    then=unique(
        "vendor_metric_values[*]", "vendor.domain", "vendor.brand_id", "metric_id", "qualifier"
    ),
    since="3.1",
)
rule.row(
    "spots_are_in_order",
    "Spots are listed in the order in which they aired",
    REPORT,
    each=_PACKAGES,
    then=ascending("by_spot[*].aired_at"),
    since="3.2",
)
rule.row(
    "feedback_has_a_receipt",
    "A seller that declares performance_feedback returns a feedback_id",
    "provide_performance_feedback",
    when=[present("capabilities:media_buy.performance_feedback"), equals("success", True)],
    then=required("feedback_id"),
    page="media-buy/task-reference/provide_performance_feedback",
    since="3.2",
)


@rule.on("result", "Each breakdown says whether it is truncated", REPORT)
def breakdown_says_if_truncated(call: Call) -> Findings:
    names = _DIMENSIONS + _DIMENSIONS_OF_3_2 if call.subject.speaks("3.2") else _DIMENSIONS
    for buy_at, delivery in entries(call.reply, "media_buy_deliveries"):
        for at, row in entries(delivery, "by_package", buy_at):
            for name in names:
                if isinstance(row.get(f"by_{name}"), list):
                    flag = f"by_{name}_truncated"
                    yield expect(flag in row, f"{at}.{flag}", "The field is missing.")


@rule.on("result", "A metric in metric_aggregates is not also a plain total", REPORT, since="3.1")
def aggregate_has_one_source(call: Call) -> Findings:
    totals = as_object(call.reply.get("aggregated_totals"))
    for entry in objects_in(totals.get("metric_aggregates")):
        name = as_text(entry.get("metric_id"))
        # The schema requires these two totals, whatever else there is.
        if entry.get("scope") != "vendor" and name not in ("impressions", "spend"):
            message = "It is in metric_aggregates, so it must be left out."
            yield expect(name not in totals, f"aggregated_totals.{name}", message)


@rule.on("result", "A media buy's figures are final only if its packages' are", REPORT, since="3.1")
def final_needs_final_packages(call: Call) -> Findings:
    for at, delivery in entries(call.reply, "media_buy_deliveries"):
        if delivery.get("is_final") is True:
            # A package has a row for each measurement window, and only one of those is billed.
            rows = objects_in(delivery.get("by_package"))
            final = {as_text(row.get("package_id")) for row in rows if row.get("is_final") is True}
            still_open = sorted({as_text(row.get("package_id")) for row in rows} - final)
            message = "Some of its packages are not final."
            yield expect(not still_open, f"{at}.is_final", message, actual=still_open)


@rule.on("result", "A report for two dates covers exactly those days", REPORT, since="3.2")
def dates_bound_the_report(call: Call) -> Findings:
    for side in ("start", "end"):
        path = f"reporting_period.{side}"
        day, given = as_text(call.request.get(f"{side}_date")), paths.resolve(call.reply, path)
        midnight = instant(f"{day}T00:00:00Z")
        if midnight and instant(given):
            message = "It is not the start of that day in UTC."
            yield expect(instant(given) == midnight, path, message, day, given)


def _is_declared(call: Call) -> bool | None:
    """Whether the buy's products all offer the granularity asked for; None if unknown or mixed."""
    wanted, names = (
        call.request.get("time_granularity"),
        strings_in(call.request.get("media_buy_ids")),
    )
    buy = remembered(call, names[0]) if wanted and len(names) == 1 else None
    if not buy or buy.added:
        return None
    offers = [offer_of(call, package) for package in buy.packages.values()]
    answers = {wanted in offer.granularities if offer else None for offer in offers}
    return answers.pop() if len(answers) == 1 else None


def _blames_granularity(call: Call) -> bool:
    return call.exchange.refused and "granularity" in show(call.exchange.error).lower()


@rule.on("reply", "A granularity that the product declares is served", REPORT, since="3.1")
def declared_granularity_is_served(call: Call) -> Findings:
    if not _is_declared(call):
        return
    message = "The product declares this time_granularity."
    yield expect(not _blames_granularity(call), "", message, actual=call.exchange.error_code)
    for at, delivery in entries(call.reply, "media_buy_deliveries"):
        has_delivered = paths.resolve(delivery, "totals.impressions")
        if has_delivered and call.request.get("include_window_breakdown") is True:
            yield expect(delivery.get("windows"), f"{at}.windows", message)
        longest = _LONGEST_WINDOW.get(as_text(call.request.get("time_granularity")))
        for window_at, window in entries(delivery, "windows", at):
            bounds = window.get("window_start"), window.get("window_end")
            if longest and (fits := within(*bounds, longest)) is not None:
                coarse = "The window is longer than the granularity asked for."
                yield expect(fits, window_at, coarse, actual=bounds, case="coarse")


@rule.on("reply", "Any other granularity is refused", REPORT, since="3.1")
def undeclared_granularity_is_refused(call: Call) -> Findings:
    if _is_declared(call) is not False:
        return
    code = call.exchange.error_code
    if _blames_granularity(call):
        message = "The error has another code."
        yield expect(code == _UNSUPPORTED, "", message, _UNSUPPORTED, code, case="code")
    elif objects_in(call.reply.get("media_buy_deliveries")):
        is_noted = _UNSUPPORTED in paths.resolve_all(call.reply, "errors[*].code")
        message = "The product does not declare this time_granularity, and it was ignored."
        yield expect(is_noted, "", message, _UNSUPPORTED, "success")
