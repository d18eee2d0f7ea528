"""What a seller has said that it sells: which offer to pick, and which orders it has ruled out."""

from collections.abc import Iterator
from typing import NamedTuple

from adcp_grade.core import paths
from adcp_grade.core.jsonvalue import (
    Json,
    JsonObject,
    as_list,
    as_object,
    as_text,
    is_number,
    objects_in,
    strings_in,
)
from adcp_grade.spec.profile import AgentProfile

BUDGET = 1000
# Paid on an outcome: these take no bid, and need an event source that a plain order lacks.
CONTINGENT_MODELS = ("cpa", "revenue_share")
# A product with any of these wants more of an order than a budget.
_DEMANDS = ("catalog_types", "signal_targeting_rules", "creative_policy.provenance_required")
# Each kind of targeting that a product can forbid, and the product's field that does so.
_PRODUCT_FLAGS = {
    "property_list": "property_targeting_allowed",
    "collection_list": "collection_targeting_allowed",
    "signal_targeting_groups": "signal_targeting_allowed",
}
# Those that `media_buy.execution.targeting` lists under the same name, if the seller has them.
_DECLARED_TARGETING = (
    *("geo_countries", "geo_regions", "geo_metros", "geo_postal_areas", "geo_proximity"),
    *("age_restriction", "language", "keyword_targets", "negative_keywords"),
)


class Offer(NamedTuple):
    product: JsonObject
    pricing: JsonObject

    @property
    def product_id(self) -> str:
        return as_text(self.product.get("product_id"))

    @property
    def minimum_spend(self) -> float:
        amounts: list[Json] = [self.pricing.get("min_spend_per_package")]
        if self.pricing.get("pricing_model") == "flat_rate":  # its price is that of the package
            amounts += [self.pricing.get("fixed_price"), self.pricing.get("floor_price")]
        least: float = max((amount for amount in amounts if is_number(amount)), default=0)
        return least

    @property
    def takes_bid(self) -> bool:
        is_contingent = self.pricing.get("pricing_model") in CONTINGENT_MODELS
        return bool(self.pricing) and "fixed_price" not in self.pricing and not is_contingent


def offer_of(package: JsonObject, products: dict[str, JsonObject]) -> Offer:
    """What a package orders. Either part is empty if the seller has not shown it."""
    product = products.get(as_text(package.get("product_id")), {})
    wanted = package.get("pricing_option_id")
    options = objects_in(product.get("pricing_options"))
    return Offer(product, next((o for o in options if o.get("pricing_option_id") == wanted), {}))


def cheapest_offer(products: list[Json]) -> Offer | None:
    """The first plain way to buy that a small budget affords, or else the one nearest to it."""
    offers = (
        Offer(product, pricing)
        for product in map(as_object, products)
        for pricing in objects_in(product.get("pricing_options"))
        if as_text(product.get("product_id")) and as_text(pricing.get("pricing_option_id"))
    )
    return min(offers, key=_effort, default=None)


def _effort(offer: Offer) -> tuple[bool, bool, float]:
    is_contingent = offer.pricing.get("pricing_model") in CONTINGENT_MODELS
    is_demanding = any(paths.resolve(offer.product, path) for path in _DEMANDS)
    return is_contingent, is_demanding, max(offer.minimum_spend, BUDGET)


def ruled_out(
    order: JsonObject, products: dict[str, JsonObject], profile: AgentProfile
) -> Iterator[str]:
    """Each way in which an order goes against what the seller stated, as a clause."""
    for package in objects_in(order.get("packages")) + objects_in(order.get("new_packages")):
        offer = offer_of(package, products)
        for clause in _against_product(order, package, offer):
            yield f"{offer.product_id} {clause}"
        for clause in _against_capabilities(package, profile):
            yield f"it {clause}"


def _against_product(order: JsonObject, package: JsonObject, offer: Offer) -> Iterator[str]:
    product = offer.product
    if is_number(package.get("budget")) and 0 < package["budget"] < offer.minimum_spend:
        yield f"needs a budget of {offer.minimum_spend}"
    floor = offer.pricing.get("floor_price")
    if is_number(floor) and is_number(package.get("bid_price")) and package["bid_price"] < floor:
        yield f"needs a bid of {floor}"
    currency = as_text(offer.pricing.get("currency"))
    if currency and as_text(paths.resolve(order, "total_budget.currency")) not in ("", currency):
        yield f"is priced in {currency}"
    for kind, flag in _PRODUCT_FLAGS.items():
        if kind in as_object(package.get("targeting_overlay")) and product.get(flag) is False:
            yield f"allows no {kind}"
    goals, most = as_list(package.get("optimization_goals")), product.get("max_optimization_goals")
    if isinstance(most, int) and len(goals) > most:
        yield f"takes at most {most} optimization goals"
    is_bare = any("provenance" not in each for each in objects_in(package.get("creatives")))
    if is_bare and paths.resolve(product, "creative_policy.provenance_required") is True:
        yield "needs provenance on each creative"
    choices = {
        "metric_optimization.supported_metrics": paths.resolve_all(goals, "[*].metric"),
        "reporting_capabilities.available_reporting_frequencies": [
            paths.resolve(order, "reporting_webhook.reporting_frequency")
        ],
    }
    for path, chosen in choices.items():
        offered = strings_in(paths.resolve(product, path))
        for choice in strings_in(chosen):
            if offered and choice not in offered:
                yield f"has no {choice} in {path}"


def _against_capabilities(package: JsonObject, profile: AgentProfile) -> Iterator[str]:
    declared = profile.capability("media_buy.execution.targeting")
    for kind in as_object(package.get("targeting_overlay")):
        if isinstance(declared, dict) and kind in _DECLARED_TARGETING and not declared.get(kind):
            yield f"has no {kind} targeting"
    takes_inline = profile.capability("media_buy.features.inline_creative_management")
    if package.get("creatives") and takes_inline is False:
        yield "takes no creatives inside a package"
