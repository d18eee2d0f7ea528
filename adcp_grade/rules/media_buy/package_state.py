"""Rules that hold a package to what the seller last showed of it."""

from collections.abc import Iterator

import msgspec
from msgspec import Struct

from adcp_grade.core import paths
from adcp_grade.core.jsonvalue import JsonObject, as_object, as_text, objects_in, same, strings_in
from adcp_grade.core.recent import Recent
from adcp_grade.rules.base import Call, Findings, Group, expect
from adcp_grade.rules.media_buy.booking import CREATE, FLIGHT_SLACK, UPDATE, remembered
from adcp_grade.rules.media_buy.buy_reads import READ, buys_in
from adcp_grade.rules.media_buy.delivery import REPORT
from adcp_grade.rules.replies import MAX_ITEMS, MAX_TEXT, is_applied
from adcp_grade.rules.values import digest, entries, is_past

rule = Group("changes", "media-buy/specification")
# What only the buyer changes. Dates follow the buy's, and assignments follow the library.
_SETTINGS = (
    *("pricing_option_id", "budget", "bid_price", "pacing"),
    *("targeting_overlay", "optimization_goals", "performance_standards"),
)
_CREATIVE_CHANGES = ("creatives", "creative_assignments")


class Shown(Struct):
    read: dict[str, bytes] = {}  # a digest of each setting, at the last read
    commitments: list[tuple[str, bytes]] = []  # each standard metric, with its qualifier
    wants_viewed_seconds: bool = False
    creative_deadline: str = ""


class Packages(Struct):
    """By storyboard, media buy and package."""

    shown: Recent[tuple[str, str, str], Shown] = msgspec.field(default_factory=Recent)


def _slot(call: Call, buy: JsonObject, package: JsonObject) -> tuple[str, str, str]:
    names = as_text(buy.get("media_buy_id")), as_text(package.get("package_id"))
    return call.scope, names[0][:MAX_TEXT], names[1][:MAX_TEXT]


def _shown(call: Call, buy: JsonObject, package: JsonObject) -> Shown:
    return call.state(Packages).shown.get(_slot(call, buy, package)) or Shown()


def _commitment(metric: JsonObject) -> tuple[str, bytes]:
    return as_text(metric.get("metric_id"))[:MAX_TEXT], digest(metric.get("qualifier") or None)


def _standard_metrics(holder: JsonObject, key: str, at: str = "") -> list[tuple[str, JsonObject]]:
    return [each for each in entries(holder, key, at) if each[1].get("scope") == "standard"]


@rule.after("result", CREATE, READ)
def note_packages(call: Call) -> None:
    for _, buy in buys_in(call):
        if call.task == READ and not remembered(call, buy.get("media_buy_id")):
            continue
        for package in objects_in(buy.get("packages"))[:MAX_ITEMS]:
            shown = call.state(Packages).shown.setdefault(_slot(call, buy, package), Shown())
            if call.task == READ:
                present = (name for name in _SETTINGS if package.get(name) is not None)
                shown.read = {name: digest(package[name]) for name in present}
            if metrics := _standard_metrics(package, "committed_metrics")[:MAX_ITEMS]:
                shown.commitments = [_commitment(metric) for _, metric in metrics]
            goals = strings_in(paths.resolve_all(package, "optimization_goals[*].metric"))
            shown.wants_viewed_seconds |= "viewed_seconds" in goals
            deadline = package.get("creative_deadline") or buy.get("creative_deadline")
            shown.creative_deadline = as_text(deadline)[:MAX_TEXT] or shown.creative_deadline


@rule.after("request", UPDATE)
def note_package_changes(call: Call) -> None:
    """Even a refused change is forgotten: whether it left a trace is another rule's to say."""
    request = call.request
    if request.keys() & {"total_budget", "start_time", "end_time", "budget_allocation", "bidding"}:
        for slot, shown in call.state(Packages).shown.items():
            if slot[:2] == (call.scope, request.get("media_buy_id")):
                shown.creative_deadline = ""
                shown.read.pop("budget", None)
                shown.read.pop("bid_price", None)
    for change in objects_in(request.get("packages")):
        shown = _shown(call, request, change)
        for name in change:
            shown.read.pop("targeting_overlay" if "keyword" in name else name, None)
        if change.keys() & {"canceled", "impressions", "bidding"}:
            shown.read.clear()
        if change.keys() & {"start_time", "end_time"}:
            shown.creative_deadline = ""
        if change.keys() & {"committed_metrics", "optimization_goals"}:
            shown.commitments, shown.wants_viewed_seconds = [], False


@rule.on("result", "An update leaves the settings that it does not name", READ)
def update_leaves_the_rest(call: Call) -> Findings:
    for buy_at, buy in entries(call.reply, "media_buys"):
        known = remembered(call, buy.get("media_buy_id"))
        if not known or not known.updated or known.state == "canceled" or "fields" in call.request:
            continue
        for at, package in entries(buy, "packages", buy_at):
            for name, earlier in _shown(call, buy, package).read.items():
                value, message = package.get(name), "No update named it, and it is lost or changed."
                yield expect(digest(value) == earlier, f"{at}.{name}", message, actual=value)


@rule.on(
    "result",
    "A package in an update's reply is still the one that was ordered",
    UPDATE,
    page="media-buy/task-reference/create_media_buy",
    since="3.1",
)
def affected_package_keeps_its_order(call: Call) -> Findings:
    buy = remembered(call, call.request.get("media_buy_id"))
    changes = {as_text(c.get("package_id")): c for c in objects_in(call.request.get("packages"))}
    for at, package in entries(call.reply, "affected_packages") if buy else ():
        name = as_text(package.get("package_id"))
        terms = buy.packages.get(name, {}) if buy else {}
        if "product_id" in terms:
            values = terms["product_id"], package.get("product_id")
            yield expect(same(*values), f"{at}.product_id", "It is not echoed.", *values)
        if "context" in terms and "context" in package and "context" not in changes.get(name, {}):
            values = terms["context"], package["context"]
            yield expect(same(*values), f"{at}.context", "It has changed.", *values)


@rule.on("result", "No creative is changed after its package's deadline", UPDATE)
def late_creative_is_refused(call: Call) -> Findings:
    memory, request = call.subject.memory, call.request
    buy = remembered(call, request.get("media_buy_id"))
    # A buy that starts at once is past its deadline from the first, and needs its creatives.
    if not buy or buy.terms.get("start_time") in (None, "asap") or not is_applied(call.reply):
        return
    long_ago = call.exchange.started_at - FLIGHT_SLACK.total_seconds()
    for change in () if request.get("canceled") else objects_in(request.get("packages")):
        deadline = _shown(call, request, change).creative_deadline
        if deadline and any(change.get(name) for name in _CREATIVE_CHANGES):
            is_late = is_past(deadline, long_ago)
            if is_late and memory.simulated:
                continue  # a creative that the controller rejected may be sent again late
            message = "The deadline has passed, so that is CREATIVE_DEADLINE_EXCEEDED."
            yield expect(not is_late, "", message, actual=deadline)


def _reported(call: Call) -> Iterator[tuple[str, JsonObject, Shown]]:
    for buy_at, delivery in entries(call.reply, "media_buy_deliveries"):
        if remembered(call, delivery.get("media_buy_id")):
            for at, row in entries(delivery, "by_package", buy_at):
                yield at, row, _shown(call, delivery, row)


reports = Group("delivery", "media-buy/task-reference/get_media_buy_delivery")


@reports.on("result", "A missing metric has the qualifier of its commitment", REPORT, since="3.1")
def missing_metric_matches_commitment(call: Call) -> Findings:
    for row_at, row, shown in _reported(call):
        for at, metric in _standard_metrics(row, "missing_metrics", row_at):
            if any(name == metric.get("metric_id") for name, _ in shown.commitments):
                holds = _commitment(metric) in shown.commitments
                message = "The package committed to this metric with another qualifier."
                yield expect(holds, f"{at}.qualifier", message, actual=metric.get("qualifier"))


@reports.on("result", "Delivery towards a goal of viewed seconds reports them", REPORT, since="3.1")
def viewed_seconds_are_reported(call: Call) -> Findings:
    for at, row, shown in _reported(call):
        if shown.wants_viewed_seconds and row.get("impressions"):
            is_given = "viewed_seconds" in as_object(row.get("viewability"))
            yield expect(is_given, f"{at}.viewability.viewed_seconds", "The field is missing.")
