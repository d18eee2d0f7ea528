"""What the client adds to a request. Each default has a name, which results list."""

import hashlib
from collections.abc import Callable
from datetime import datetime, timedelta

from msgspec import Struct

from adcp_grade.client.accounts import Accounts
from adcp_grade.client.offers import BUDGET, Offer, cheapest_offer, offer_of
from adcp_grade.core.exchange import Purpose
from adcp_grade.core.ids import IdSource
from adcp_grade.core.jsonvalue import (
    JsonObject,
    as_object,
    as_text,
    is_number,
    objects_in,
)
from adcp_grade.core.registry import Registry
from adcp_grade.signing import jws
from adcp_grade.spec import tasks
from adcp_grade.spec.profile import AgentProfile
from adcp_grade.spec.versions import release_of

# Stand-ins that storyboards use for "any product" and "any of its pricing options".
ANY_PRODUCT, ANY_PRICING = "test-product", "test-pricing"
_BRIEF = "Display advertising for an outdoor equipment brand"


class Facts(Struct, kw_only=True):
    task: str
    purpose: Purpose
    profile: AgentProfile
    version: str
    accounts: Accounts
    clock: datetime  # one for the whole scope, so that a replay is identical
    ids: IdSource
    products: dict[str, JsonObject]  # seeded or discovered
    offer: Offer | None  # what to buy when the request does not care
    payers: list[str]  # whom the seller can bill, if that is known

    def may_change(self, field: str) -> bool:
        """A value that is given stands, unless it would only spoil a call that should succeed."""
        return self.purpose.expects == "success" and field not in self.purpose.fixes


Default = Callable[[JsonObject, Facts], JsonObject]
DEFAULTS: Registry[Default] = Registry("request default")


def apply_defaults(request: JsonObject, facts: Facts, applied: list[str]) -> JsonObject:
    for name, default in DEFAULTS.items():
        changed = default(request, facts)
        if changed == request:
            continue
        request = changed
        if name not in applied:
            applied.append(name)
    return request


def version_fields(version: str) -> JsonObject:
    release = release_of(version)
    fields: JsonObject = {"adcp_major_version": int(release.partition(".")[0])}
    return fields if release == "3.0" else {**fields, "adcp_version": release}


@DEFAULTS.register("version")
def _version(request: JsonObject, facts: Facts) -> JsonObject:
    # Either field, once authored, is the whole claim: adding the other could contradict it.
    authored = "adcp_version" in request or "adcp_major_version" in request
    if not authored:
        request = {**request, **version_fields(facts.version)}
    if request.get("adcp_version") != release_of(facts.version):
        return request
    return {**request, "adcp_version": facts.profile.release_for(facts.version)}


@DEFAULTS.register("idempotency_key")
def _idempotency_key(request: JsonObject, facts: Facts) -> JsonObject:
    is_omitted = "idempotency_key" in facts.purpose.omits
    if is_omitted or not tasks.needs_idempotency_key(facts.task, request):
        return request
    return {"idempotency_key": facts.ids.uuid(), **request}


@DEFAULTS.register("sandbox_account")
def _sandbox_account(request: JsonObject, facts: Facts) -> JsonObject:
    return facts.accounts.apply(facts.task, request, facts.purpose)


@DEFAULTS.register("supported_billing")
def _supported_billing(request: JsonObject, facts: Facts) -> JsonObject:
    """Storyboards bill the operator without asking, and a seller must refuse what it lacks."""
    supported, entries = facts.payers, request.get("accounts")
    if facts.task != "sync_accounts" or not supported or not isinstance(entries, list):
        return request
    if "operator" in supported or "billing" in facts.purpose.fixes or facts.purpose.is_malformed:
        return request
    accounts = []
    for entry in entries:
        bills_operator = as_object(entry).get("billing") == "operator"
        accounts.append({**entry, "billing": supported[0]} if bills_operator else entry)
    return {**request, "accounts": accounts}


@DEFAULTS.register("signed_webhooks")
def _signed_webhooks(request: JsonObject, facts: Facts) -> JsonObject:
    """An agent that verifies signatures must refuse an unsigned request for legacy webhook auth."""
    verifies = facts.profile.capability("request_signing.supported") is True
    if facts.purpose.expects == "refusal" or not verifies:
        return request
    config = as_object(request.get("push_notification_config"))
    if "authentication" not in config:
        return request
    kept = {key: value for key, value in config.items() if key != "authentication"}
    return {**request, "push_notification_config": kept}


@DEFAULTS.register("discovery_query")
def _discovery_query(request: JsonObject, facts: Facts) -> JsonObject:
    if facts.purpose.expects == "refusal" and not facts.purpose.tests_credential:
        return request
    if facts.task == "get_products" and request.keys().isdisjoint(("buying_mode", "refine")):
        return {"buying_mode": "brief", "brief": _BRIEF, **request}
    queries = ("signal_spec", "signal_ids", "signal_refs", "discovery_mode")
    if facts.task == "get_signals" and request.keys().isdisjoint(queries):
        return {**request, "signal_spec": "People interested in outdoor equipment"}
    return request


@DEFAULTS.register("statement_digest")
def _statement_digest(request: JsonObject, facts: Facts) -> JsonObject:
    """It covers ids that are made anew in each run, so no author can write it down."""
    metrics = as_object(request.get("delivery_metrics"))
    if "statement_id" not in metrics or "statement_digest" in metrics or facts.purpose.is_malformed:
        return request
    buy = as_object(request.get("planned_delivery")).get("media_buy_id")
    statement = jws.canonical({"seller_reference": buy, "delivery_metrics": metrics}) or b""
    digest = f"sha256:{hashlib.sha256(statement).hexdigest()}"
    return {**request, "delivery_metrics": {**metrics, "statement_digest": digest}}


@DEFAULTS.register("buy_defaults")
def _buy_defaults(request: JsonObject, facts: Facts) -> JsonObject:
    if facts.task != "create_media_buy" or facts.purpose.is_malformed:
        return request
    defaults: JsonObject = {
        "brand": facts.accounts.brand,
        "start_time": f"{facts.clock + timedelta(days=1):%Y-%m-%dT%H:%M:%SZ}",
        "end_time": f"{facts.clock + timedelta(days=31):%Y-%m-%dT%H:%M:%SZ}",
    }
    if "proposal_id" not in request:
        package = {"product_id": ANY_PRODUCT, "pricing_option_id": ANY_PRICING, "budget": BUDGET}
        defaults["packages"] = [package]
    return {**defaults, **request}


def _package_default(name: str, change: Default) -> None:
    def in_each_package(request: JsonObject, facts: Facts) -> JsonObject:
        packages = request.get("packages")
        if facts.task != "create_media_buy" or not isinstance(packages, list):
            return request
        changed = [change(p, facts) if isinstance(p, dict) else p for p in packages]
        return {**request, "packages": changed}

    DEFAULTS.add(name, in_each_package)


def _real_product(package: JsonObject, facts: Facts) -> JsonObject:
    product_id = as_text(package.get("product_id"))
    if product_id == ANY_PRODUCT and product_id not in facts.products:
        offer = facts.offer
    elif _has_made_up_pricing(package, facts):
        offer = cheapest_offer([facts.products.get(product_id)])
    else:
        offer = None
    if not offer:
        return package
    package = {**package, "product_id": offer.product_id}
    if _has_made_up_pricing(package, facts):
        package["pricing_option_id"] = offer.pricing["pricing_option_id"]
    return _affording(package, offer)


def _has_made_up_pricing(package: JsonObject, facts: Facts) -> bool:
    """A storyboard cannot know the pricing options of a product that the seller chose."""
    if offer_of(package, facts.products).pricing or "pricing_option_id" not in package:
        return False
    return package["pricing_option_id"] == ANY_PRICING or facts.may_change("pricing_option_id")


def _minimum_spend(package: JsonObject, facts: Facts) -> JsonObject:
    if not facts.may_change("budget"):
        return package
    return _affording(package, offer_of(package, facts.products))


def _affording(package: JsonObject, offer: Offer) -> JsonObject:
    if is_number(package.get("budget")) and 1 < package["budget"] < offer.minimum_spend:
        # Added, so that unequal budgets stay unequal.
        return {**package, "budget": package["budget"] + offer.minimum_spend}
    return package


def _auction_bid(package: JsonObject, facts: Facts) -> JsonObject:
    """Even in an order that must be refused, which would else be refused for its lack of a bid."""
    offer = offer_of(package, facts.products)
    if "bid_price" in facts.purpose.omits or not offer.takes_bid or "bidding" in package:
        return package
    floor = offer.pricing["floor_price"] if is_number(offer.pricing.get("floor_price")) else 0
    if "bid_price" in package:
        is_too_low = is_number(package["bid_price"]) and package["bid_price"] < floor
        if not is_too_low or not facts.may_change("bid_price"):
            return package
    return {**package, "bid_price": round(1.5 * (floor or 5), 4)}


_package_default("real_product", _real_product)
_package_default("minimum_spend", _minimum_spend)
_package_default("auction_bid", _auction_bid)


def needs_offer(task: str, request: JsonObject, products: dict[str, JsonObject]) -> bool:
    """Whether the request leaves the choice of product to the grader."""
    if task != "create_media_buy" or "proposal_id" in request or ANY_PRODUCT in products:
        return False
    named = [package.get("product_id") for package in objects_in(request.get("packages"))]
    return "packages" not in request or ANY_PRODUCT in named
