"""What a seller has said of its products, and the rules that hold its orders to that."""

from collections.abc import Iterator
from typing import NamedTuple

import msgspec
from msgspec import Struct

from adcp_grade.core import paths
from adcp_grade.core.jsonvalue import Json, JsonObject, as_object, as_text, objects_in, strings_in
from adcp_grade.core.recent import Recent
from adcp_grade.rules.base import Call, Findings, Group, expect
from adcp_grade.rules.media_buy.booking import CREATE, UPDATE
from adcp_grade.rules.replies import MAX_ITEMS, MAX_TEXT, paired
from adcp_grade.rules.values import digest, entries

rule = Group("booking", "media-buy/task-reference/create_media_buy")
_SIGNALS = "media-buy/product-discovery/media-products"
_GOALS = "media-buy/media-buys/optimization-reporting"
_MAX_NAMES = 50  # kept of any one list in a product
# With any of these, a seller has a reason of its own to answer an order later.
_DEFERRING = frozenset({"push_notification_config", "plan_id", "governance_context", "proposal_id"})


class Offer(NamedTuple):
    is_non_guaranteed: bool
    granularities: list[str]
    goal_metrics: list[str]
    reach_units: list[str]
    vendor_goals: list[bytes]
    signal_mode: str
    default_signals: list[str]


class Offers(Struct):
    products: Recent[str, Offer] = msgspec.field(default_factory=Recent)
    # The tasks with which the test controller has told the seller to answer an order.
    forced_tasks: set[str] = set()
    awaited_tasks: set[str] = set()  # those of them that no order has got yet


def _names(parent: JsonObject, path: str) -> list[str]:
    return [name[:MAX_TEXT] for name in strings_in(paths.resolve_all(parent, path))[:_MAX_NAMES]]


def _vendor_metric(entry: JsonObject) -> bytes:
    return digest([paths.resolve(entry, "vendor.domain") or None, entry.get("metric_id")])


def _offer(product: JsonObject) -> Offer:
    vendor_goals = paths.resolve(product, "vendor_metric_optimization.supported_metrics")
    signals = objects_in(product.get("signal_targeting_options"))
    defaults = {"signals": [signal for signal in signals if signal.get("default_selected")]}
    return Offer(
        product.get("delivery_type") == "non_guaranteed",
        _names(product, "reporting_capabilities.windowed_pull_granularities[*]"),
        _names(product, "metric_optimization.supported_metrics[*]"),
        _names(product, "metric_optimization.supported_reach_units[*]"),
        [_vendor_metric(entry) for entry in objects_in(vendor_goals)[:MAX_ITEMS]],
        as_text(paths.resolve(product, "signal_targeting_rules.selection_mode"))[:MAX_TEXT],
        _names(defaults, "signals[*].signal_ref.signal_id"),
    )


@rule.after("result", "get_products")
def note_offers(call: Call) -> None:
    if "fields" in call.request:  # what a projection leaves out is unknown
        return
    for product in objects_in(call.reply.get("products"))[:MAX_ITEMS]:
        name = as_text(product.get("product_id"))
        if 0 < len(name) <= MAX_TEXT:
            call.state(Offers).products[name] = _offer(product)


@rule.after("controller")
def note_staging(call: Call) -> None:
    offers = call.state(Offers)
    offers.products.pop(as_text(paths.resolve(call.request, "params.product_id")), None)
    if call.request.get("scenario") == "force_create_media_buy_arm":
        task = as_text(paths.resolve(call.request, "params.task_id"))[:MAX_TEXT]
        offers.forced_tasks.add(task)
        offers.awaited_tasks.add(task)


@rule.after("success", CREATE)
def note_forced_answer(call: Call) -> None:
    """A directive holds for one order, so the orders after it are the seller's own again."""
    if task := as_text(call.reply.get("task_id"))[:MAX_TEXT]:
        call.state(Offers).awaited_tasks.discard(task)


def _may_be_forced(call: Call) -> bool:
    offers, task = call.state(Offers), as_text(call.reply.get("task_id"))[:MAX_TEXT]
    return bool(offers.awaited_tasks) or task in offers.forced_tasks


def offer_of(call: Call, package: JsonObject) -> Offer | None:
    return call.state(Offers).products.get(as_text(package.get("product_id")))


def _booked(call: Call) -> Iterator[tuple[str, JsonObject, JsonObject, Offer | None]]:
    """Each package's path, what was ordered, what was confirmed, and its product's terms."""
    for asked, index, given in paired(call.request, call.reply):
        yield f"packages[{index}]", asked, given, offer_of(call, asked)


@rule.on("success", "Non-guaranteed products are booked at once", CREATE, since="3.1")
def non_guaranteed_is_synchronous(call: Call) -> Findings:
    if call.request.keys() & _DEFERRING or _may_be_forced(call):
        return
    offers = [offer_of(call, package) for package in objects_in(call.request.get("packages"))]
    if offers and all(offer and offer.is_non_guaranteed for offer in offers):
        status, message = call.reply.get("status"), "No product needs approval, yet it is a task."
        yield expect(status != "submitted", "status", message, "completed", status)


def _signals_in(package: JsonObject) -> list[Json]:
    path = "targeting_overlay.signal_targeting_groups.groups[*].signals[*].signal_ref.signal_id"
    return paths.resolve_all(package, path)


def _changed(call: Call) -> Iterator[tuple[str, JsonObject, JsonObject, Offer | None]]:
    """The same, of each package whose targeting an update replaced."""
    changes = {as_text(c.get("package_id")): c for c in objects_in(call.request.get("packages"))}
    for at, given in entries(call.reply, "affected_packages"):
        asked = changes.get(as_text(given.get("package_id")), {})
        if "targeting_overlay" in asked and not call.request.get("canceled"):
            yield at, asked, given, offer_of(call, given)


@rule.on(
    "result",
    "A package shows the signals applied to it",
    *(CREATE, UPDATE),
    page=_SIGNALS,
    since="3.1",
)
def signal_groups_are_echoed(call: Call) -> Findings:
    for at, asked, given, offer in _booked(call) if call.task == CREATE else _changed(call):
        applied, shown = _signals_in(asked), _signals_in(given)
        path, mode = f"{at}.targeting_overlay.signal_targeting_groups", offer and offer.signal_mode
        if offer and mode == "fixed":
            applied += offer.default_signals
        for signal in applied:
            yield expect(signal in shown, path, "An applied signal is not shown.", signal, shown)
        if mode == "required" and not applied:
            message = "The product requires a signal, and was booked with none."
            yield expect(shown, path, message, case="required")


@rule.on(
    "result", "A package's goals are ones that its product offers", CREATE, page=_GOALS, since="3.1"
)
def goal_fits_product(call: Call) -> Findings:
    for at, asked, given, offer in _booked(call):
        if offer is None:
            continue
        path, message = f"{at}.optimization_goals", "The product does not offer this goal."
        for goal in objects_in(given.get("optimization_goals")):
            if goal.get("kind") == "metric" and offer.goal_metrics:
                metric, unit = goal.get("metric"), goal.get("reach_unit")
                yield expect(
                    metric in offer.goal_metrics, path, message, offer.goal_metrics, metric
                )
                if unit and offer.reach_units:
                    holds = unit in offer.reach_units
                    yield expect(holds, path, message, offer.reach_units, unit, case="reach_unit")
        # A goal on a vendor's metric must be refused outright, so it need not be echoed to count.
        committed = [
            *objects_in(asked.get("committed_metrics")),
            *objects_in(given.get("committed_metrics")),
        ]
        for goal in objects_in(asked.get("optimization_goals")):
            if goal.get("kind") == "vendor_metric":
                metric = _vendor_metric(goal)
                yield expect(
                    metric in offer.vendor_goals, path, message, actual=goal, case="vendor"
                )
                is_reported = metric in map(_vendor_metric, committed)
                unreported = "The package does not commit to report the metric of this goal."
                yield expect(is_reported, path, unreported, actual=goal, case="uncommitted")


@rule.on(
    "result",
    "A package that shows its targeting shows each place and exclusion ordered",
    CREATE,
    page="media-buy/advanced-topics/targeting",
)
def targeting_is_not_dropped(call: Call) -> Findings:
    for at, asked, given, _ in _booked(call):
        shown = as_object(given.get("targeting_overlay"))
        if not shown:  # echoing it is optional
            continue
        for name, value in as_object(asked.get("targeting_overlay")).items():
            is_declared = call.subject.profile.capability(f"media_buy.execution.targeting.{name}")
            if name.startswith("geo_") or name.endswith("_exclude") or is_declared:
                message = "It was accepted, and then dropped."
                yield expect(shown.get(name), f"{at}.targeting_overlay.{name}", message, value)
