"""Turning a requested package into a booked one, or saying why not."""

from typing import Literal

from adcp_grade.core.jsonvalue import JsonObject, as_object, is_number, objects_in
from adcp_grade.demo.call import Amount, Call, Filled, FormatId, Moment, Shape, plain
from adcp_grade.demo.errors import AdcpError, invalid
from adcp_grade.demo.state import Account, State, new_id
from adcp_grade.demo.tools.catalogue import format_key, known_products

Pacing = Literal["even", "asap", "front_loaded"]
_MIN_BUDGET = 100
_MIN_VARIANCE_PERCENT = 5
_NOT_OFFERED = ("targeting_overlay", "catalogs")


class Assignment(Shape):
    creative_id: str
    weight: Amount | None = None


class PackageRequest(Shape):
    product_id: str
    pricing_option_id: str
    budget: Amount
    bid_price: Amount | None = None
    pacing: Pacing | None = None
    paused: bool = False
    format_ids: Filled[FormatId] | None = None
    format_option_refs: Filled[JsonObject] | None = None
    format_kind: str | None = None
    params: JsonObject = {}
    creative_assignments: list[Assignment] = []
    measurement_terms: JsonObject = {}
    targeting_overlay: JsonObject = {}
    catalogs: list[JsonObject] = []
    optimization_goals: list[JsonObject] = []
    end_time: Moment | None = None
    context: JsonObject | None = None


def pricing_option(state: State, account: Account, package: JsonObject) -> JsonObject:
    product = known_products(state, account).get(package.get("product_id", ""), {})
    options = {option["pricing_option_id"]: option for option in product.get("pricing_options", [])}
    return as_object(options.get(package.get("pricing_option_id")))


def book(call: Call, account: Account, request: PackageRequest, where: str) -> JsonObject:
    product = known_products(call.state, account).get(request.product_id)
    if product is None:
        raise AdcpError("PRODUCT_NOT_FOUND", "No such product.", field=f"{where}.product_id")
    package = {"package_id": new_id("pkg"), **plain(request)}
    option = pricing_option(call.state, account, package)
    if not option:
        raise invalid(f"{where}.pricing_option_id", "The product has no such pricing option.")
    check_price(package, option, where)
    for entry in request.creative_assignments:
        check_not_rejected(account, entry.creative_id, f"{where}.creative_assignments")
    options = [each.get("format_option_id") for each in objects_in(product.get("format_options"))]
    for index, ref in enumerate(request.format_option_refs or []):
        if ref.get("format_option_id", "") not in options:
            message, field = "No such format option.", f"{where}.format_option_refs[{index}]"
            raise AdcpError("UNSUPPORTED_FEATURE", message, field=field)
    if not request.format_option_refs and not _runs_formats(product, request):
        message = "The product does not run that format selector."
        raise AdcpError("UNSUPPORTED_FEATURE", message, field=where)
    for field in _NOT_OFFERED:
        if getattr(request, field):
            message = f"This seller takes no {field} on a package."
            raise AdcpError("UNSUPPORTED_FEATURE", message, field=f"{where}.{field}")
    if not all(_offers_goal(product, goal) for goal in request.optimization_goals):
        message = "The product does not optimize for that vendor's metric."
        raise AdcpError("TERMS_REJECTED", message, field=f"{where}.optimization_goals")
    billing = as_object(request.measurement_terms.get("billing_measurement"))
    variance = billing.get("max_variance_percent", _MIN_VARIANCE_PERCENT)
    if not is_number(variance) or variance < _MIN_VARIANCE_PERCENT:
        message = f"The least variance on offer is {_MIN_VARIANCE_PERCENT}%."
        raise AdcpError("TERMS_REJECTED", message, field=f"{where}.measurement_terms")
    return package


def check_price(package: JsonObject, option: JsonObject, where: str) -> None:
    least = option.get("min_spend_per_package", _MIN_BUDGET)
    if package.get("budget", least) < least:
        raise AdcpError("BUDGET_TOO_LOW", f"The least budget is {least}.", field=f"{where}.budget")
    floor = option.get("floor_price", 0)
    if package.get("bid_price", floor) < floor:
        raise invalid(f"{where}.bid_price", f"The floor price is {floor}.")


def check_not_rejected(account: Account, creative_id: str, field: str) -> None:
    if account.creatives.get(creative_id, {}).get("status") == "rejected":
        raise AdcpError("CREATIVE_REJECTED", "The creative was rejected.", field=field)


def _offers_goal(product: JsonObject, goal: JsonObject) -> bool:
    offered = as_object(product.get("vendor_metric_optimization")).get("supported_metrics")
    return goal.get("kind") != "vendor_metric" or any(
        (each.get("vendor"), each.get("metric_id")) == (goal.get("vendor"), goal.get("metric_id"))
        for each in objects_in(offered)
    )


def _runs_formats(product: JsonObject, request: PackageRequest) -> bool:
    if request.format_ids:
        offered = {format_key(entry) for entry in product.get("format_ids", [])}
        return all(format_key(plain(entry)) in offered for entry in request.format_ids)
    # A canonical selector must pin every size that the product fixes.
    return request.format_kind is None or any(
        option.get("format_kind") == request.format_kind
        and all(
            as_object(option.get("params")).get(side) in (None, request.params.get(side))
            for side in ("width", "height")
        )
        for option in objects_in(product.get("format_options"))
    )
