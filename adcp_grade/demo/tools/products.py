"""Product discovery: by brief, wholesale, or by refining an earlier answer."""

import re
from typing import Literal

import msgspec

from adcp_grade.core.jsonvalue import JsonObject, as_object, objects_in
from adcp_grade.demo.call import Call, Filled, FormatId, Listing, Shape, page_of, plain, tool
from adcp_grade.demo.errors import error, invalid
from adcp_grade.demo.tools.accounts import active_account
from adcp_grade.demo.tools.catalogue import format_key, known_products, listed_products
from adcp_grade.demo.tools.tasks import deferred


class Filters(Shape):
    delivery_type: Literal["guaranteed", "non_guaranteed"] | None = None
    is_fixed_price: bool | None = None
    pricing_currencies: Filled[str] | None = None
    channels: Filled[str] | None = None
    format_ids: Filled[FormatId] | None = None
    required_metrics: list[str] = []
    required_vendor_metrics: list[JsonObject] = []


class Refinement(Shape):
    scope: Literal["request", "product", "proposal"]
    product_id: str | None = None
    proposal_id: str | None = None
    action: Literal["include", "omit", "more_like_this", "finalize"] = "include"


class GetProducts(Listing):
    buying_mode: Literal["brief", "wholesale", "refine"] = "brief"  # absent before AdCP 3
    brief: str | None = None
    refine: Filled[Refinement] | None = None
    filters: Filters = msgspec.field(default_factory=Filters)


@tool(GetProducts)
def get_products(call: Call, request: GetProducts) -> JsonObject:
    """Finds products, best match first."""
    _check_mode(call, request)
    account = active_account(call, request.account, even_unpaid=True) if request.account else None
    if account and request.buying_mode != "wholesale" and (task := deferred(call, account)):
        return task

    products = listed_products(call.state, account)
    reply: JsonObject = {"cache_scope": "account" if account and account.sandbox else "public"}
    if request.refine:
        known = known_products(call.state, account)
        products = _refined(products, known, request.refine)
        reply["refinement_applied"] = [_outcome(ask, known) for ask in request.refine]
    wanted = _words(request.brief or "")
    products.sort(key=lambda p: -len(wanted & _words(" ".join([p["name"], *p["channels"]]))))
    matches = [offer for product in products if (offer := _offer(product, request.filters))]
    reply["products"], reply["pagination"] = page_of(matches, request.pagination)

    warnings = [_divergence(product) for product in reply["products"] if _diverges(product)]
    if account and (upstream := account.outages.pop(call.tool, "")):
        details = {
            "served_from_cache": True,
            "cache_age_seconds": 0,
            "upstream": {"name": upstream},
        }
        warnings.insert(0, error("STALE_RESPONSE", "Served from a cache.", details=details))
    return reply | ({"errors": warnings} if warnings else {})


def _check_mode(call: Call, request: GetProducts) -> None:
    if request.brief is not None and request.buying_mode != "brief":
        raise invalid("brief", "A brief goes only with buying_mode 'brief'.")
    if request.brief is None and call.arguments.get("buying_mode") == "brief":
        raise invalid("brief", "buying_mode 'brief' needs a brief.")
    if (request.refine is None) == (request.buying_mode == "refine"):
        raise invalid("refine", "refine and buying_mode 'refine' go together.")


def _words(text: str) -> set[str]:
    return set(re.findall(r"[a-z0-9]+", text.lower()))


def _refined(
    listed: list[JsonObject], known: dict[str, JsonObject], asks: list[Refinement]
) -> list[JsonObject]:
    actions = {ask.product_id: ask.action for ask in asks if ask.product_id in known}
    named = [known[name] for name, action in actions.items() if name and action != "omit"]
    return named + [product for product in listed if product["product_id"] not in actions]


def _outcome(ask: Refinement, known: dict[str, JsonObject]) -> JsonObject:
    target = {name: value for name, value in plain(ask).items() if name != "action"}
    return {**target, "status": "applied" if ask.product_id in known else "unable"}


def _offer(product: JsonObject, filters: Filters) -> JsonObject | None:
    """The product with only the prices that pass the filters, if it passes them at all."""
    options = [
        option
        for option in product["pricing_options"]
        if filters.is_fixed_price in (None, "fixed_price" in option) and _payable([option], filters)
    ]
    formats = {format_key(entry) for entry in product.get("format_ids", [])}
    reporting = product["reporting_capabilities"]
    passes = (
        options
        and filters.delivery_type in (None, product["delivery_type"])
        and (not filters.channels or set(filters.channels) & set(product["channels"]))
        and (not filters.format_ids or formats & {format_key(plain(f)) for f in filters.format_ids})
        and set(filters.required_metrics) <= set(reporting["available_metrics"])
        and all(
            any(metric | wanted == metric for metric in objects_in(reporting.get("vendor_metrics")))
            for wanted in filters.required_vendor_metrics
        )
        and all(_payable(prices, filters) for prices in _mandatory_signal_prices(product))
    )
    return {**product, "pricing_options": options} if passes else None


def _payable(prices: list[JsonObject], filters: Filters) -> bool:
    currencies = filters.pricing_currencies
    return not currencies or not prices or any(p.get("currency") in currencies for p in prices)


def _mandatory_signal_prices(product: JsonObject) -> list[list[JsonObject]]:
    if as_object(product.get("signal_targeting_rules")).get("selection_mode") != "fixed":
        return []
    signals = objects_in(product.get("signal_targeting_options"))
    return [objects_in(s.get("pricing_options")) for s in signals if s.get("default_selected")]


def _diverges(product: JsonObject) -> bool:
    """Whether its two ways of declaring formats disagree."""
    named = {format_key(entry) for entry in product.get("format_ids", [])}
    return bool(named) and any(
        format_key(reference) not in named
        for option in objects_in(product.get("format_options"))
        for reference in objects_in(option.get("v1_format_ref"))
    )


def _divergence(product: JsonObject) -> JsonObject:
    message = "format_ids and format_options name different formats."
    details = {"product_id": product["product_id"]}
    return error("FORMAT_DECLARATION_DIVERGENT", message, source="producer", details=details)
