"""Rules that each product and proposal must meet by itself, whatever was asked for."""

from adcp_grade.core import paths
from adcp_grade.core.jsonvalue import Json, JsonObject, as_object, as_text, is_number, objects_in
from adcp_grade.rules.base import Call, Findings, Group, expect
from adcp_grade.rules.rows import (
    above,
    among,
    ascending,
    at_least,
    at_most,
    equals,
    field,
    forbidden,
    present,
    required,
    some,
    unique,
)
from adcp_grade.rules.values import agree, entries, total

rule = Group("products", "media-buy/product-discovery/media-products")
LISTS = ("get_products", "list_products")
_PRODUCTS = "products[*]"
_INSTALLMENTS = "media-buy/product-discovery/collections-and-installments"
_VENDOR_METRIC = ("vendor.domain", "vendor.brand_id", "metric_id")
_FORECAST_POINTS = (
    "products[*].forecast.points[*]",
    "proposals[*].forecast.points[*]",
    "proposals[*].allocations[*].forecast.points[*]",
)
_SIGNS = {"fee": 1, "discount": -1}  # other adjustments leave the price as it is

rule.row(
    "format_lists_agree",
    "A product's format_options stand for formats among its format_ids",
    "get_products",
    each="products[*].format_options[*]",
    # The test controller seeds such a product, to see that the seller warns of it.
    unless=some(equals("reply:errors[*].code", "FORMAT_DECLARATION_DIVERGENT")),
    then=some(among("v1_format_ref[*].id", field("parent:format_ids[*].id"))),
    since="3.1",
)
rule.row(
    "placement_narrows_formats",
    "A placement offers only formats of its product",
    *LISTS,
    each="products[*].placements[*]",
    then=[
        among("format_ids[*].id", field("parent:format_ids[*].id")),
        among("format_options[*].format_kind", field("parent:format_options[*].format_kind")),
    ],
    since="3.1",
)
rule.row(
    "allowed_actions_are_unique",
    "A product lists each allowed action once",
    *LISTS,
    each=_PRODUCTS,
    then=unique("allowed_actions[*].action"),
    since="3.1",
)
rule.row(
    "vendor_metrics_are_declared_once",
    "A product lists each vendor metric once",
    *LISTS,
    each=_PRODUCTS,
    then=[
        unique("reporting_capabilities.vendor_metrics[*]", *_VENDOR_METRIC),
        unique("vendor_metric_optimization.supported_metrics[*]", *_VENDOR_METRIC),
    ],
    since="3.1",
)
rule.row(
    "forecast_windows_run_forward",
    "A forecast's time window ends after it starts",
    *LISTS,
    each=[f"{points}.dimensions[*]" for points in _FORECAST_POINTS],
    then=above("end_time", field("start_time")),
    since="3.2",
)
rule.row(
    "deadlines_are_ordered",
    "An installment's deadlines are in order",
    *LISTS,
    each="products[*].installments[*].deadlines",
    then=[
        at_least("cancellation_deadline", field("booking_deadline")),
        at_least("material_deadlines[*].due_at", field("booking_deadline")),
        at_least("material_deadlines[*].due_at", field("cancellation_deadline")),
        ascending("material_deadlines[*].due_at"),
        at_most("booking_deadline", field("parent:scheduled_at")),
        at_most("cancellation_deadline", field("parent:scheduled_at")),
        at_most("material_deadlines[*].due_at", field("parent:scheduled_at")),
    ],
    page=_INSTALLMENTS,
)
rule.row(
    "products_have_format_options",
    "A product publishes its formats as format_options",
    "get_products",
    each=_PRODUCTS,
    unless=present("request:fields"),
    then=required("format_options"),
    advisory=True,  # the schema, and the official suite, still allow format_ids alone
    page="media-buy/specification",
    since="3.2",
)
rule.row(
    "modified_product_is_custom",
    "A product with modified targeting is custom, and expires",
    "get_products",
    each=_PRODUCTS,
    when=present("targeting_resolution.modifications[0]"),
    then=[required("expires_at"), equals("is_custom", True)],
    since="3.2",
)
rule.row(
    "included_placement_is_fixed",
    "A product with an included placement offers no choice of placements",
    *LISTS,
    each=_PRODUCTS,
    when=some(equals("placements[*].mode", "included")),
    then=forbidden("overlay_support.placement_selection"),
    since="3.2",
)
rule.row(
    "allocation_names_a_product",
    "A proposal's allocations name products of the same reply",
    "get_products",
    each="proposals[*]",
    unless=[present("reply:pagination.cursor"), present("request:pagination.cursor")],
    then=among("allocations[*].product_id", field("reply:products[*].product_id")),
    advisory=True,
)


@rule.on(
    "result", "Among several collections, an installment names its own", *LISTS, page=_INSTALLMENTS
)
def installment_names_collection(call: Call) -> Findings:
    for product_at, product in entries(call.reply, "products"):
        if len(paths.resolve_all(product, "collections[*].collection_ids[*]")) > 1:
            for at, installment in entries(product, "installments", product_at):
                name = installment.get("collection_id")
                yield expect(name, f"{at}.collection_id", "The field is missing.")


def _adjusted_price(breakdown: JsonObject) -> float | None:
    if not is_number(breakdown.get("list_price")):
        return None
    price: float = breakdown["list_price"]
    for adjustment in objects_in(breakdown.get("adjustments")):
        sign = _SIGNS.get(as_text(adjustment.get("kind")), 0)
        if is_number(adjustment.get("rate")):
            price += sign * price * adjustment["rate"]
        elif is_number(adjustment.get("amount")):
            price += sign * adjustment["amount"]
    return price


@rule.on(
    "result",
    "A fixed price is its list price after fees and discounts",
    *LISTS,
    page="media-buy/advanced-topics/pricing-models",
    advisory=True,
)
def price_follows_breakdown(call: Call) -> Findings:
    for product_at, product in entries(call.reply, "products"):
        for at, option in entries(product, "pricing_options", product_at):
            breakdown, stated = as_object(option.get("price_breakdown")), option.get("fixed_price")
            price = _adjusted_price(breakdown)
            if price is not None and is_number(stated):
                roundings = 1 + len(objects_in(breakdown.get("adjustments")))
                if option["fixed_price"] % 1 == 0:  # some currencies are rounded to whole units
                    roundings *= 50
                holds = agree(price, stated, roundings)
                message = "It is not what price_breakdown comes to."
                yield expect(holds, f"{at}.fixed_price", message, round(price, 2), stated)


@rule.on("result", "A proposal's bounds allow its whole budget", "get_products", since="3.2")
def allocation_bounds_are_feasible(call: Call) -> Findings:
    for at, proposal in entries(call.reply, "proposals"):
        shares, path = objects_in(proposal.get("allocations")), f"{at}.allocations"
        bounded = [share for share in shares if "min_spend_target_percentage" in share]
        least = total(bounded, "min_spend_target_percentage")
        most = total(shares, "max_spend_percentage")
        if least is not None:
            message = "The minimums come to over 100 percent."
            yield expect(round(least) <= 100, path, message, 100, least, case="minimum")
        if most is not None:
            message = "The maximums come to under 100 percent."
            yield expect(round(most) >= 100, path, message, 100, most, case="maximum")


def _fixed_size(option: JsonObject) -> tuple[Json, Json] | None:
    params = as_object(option.get("params"))
    size = params.get("width"), params.get("height")
    return size if all(map(is_number, size)) and "sizes" not in params else None


@rule.on("result", "A placement offers only sizes of its product", *LISTS, since="3.1")
def placement_narrows_sizes(call: Call) -> Findings:
    for product_at, product in entries(call.reply, "products"):
        accepted = objects_in(product.get("format_options"))
        for placement_at, placement in entries(product, "placements", product_at):
            for at, option in entries(placement, "format_options", placement_at):
                kind, size = option.get("format_kind"), _fixed_size(option)
                sizes = [_fixed_size(each) for each in accepted if each.get("format_kind") == kind]
                if size and sizes and all(sizes):
                    yield expect(size in sizes, at, "The product has no such size.", sizes, size)
