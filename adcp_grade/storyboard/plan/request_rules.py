"""What the grader adds to an authored request. Each rule has a name, which results list."""

from collections.abc import Callable
from datetime import datetime, timedelta

from msgspec import Struct

from adcp_grade.client.offers import BUDGET, Offer, cheapest_offer, offer_of
from adcp_grade.core import paths
from adcp_grade.core.ids import IdSource
from adcp_grade.core.jsonvalue import (
    Json,
    JsonObject,
    as_object,
    as_text,
    is_number,
    objects_in,
    show,
    strings_in,
)
from adcp_grade.core.registry import Registry
from adcp_grade.spec import tasks
from adcp_grade.spec.profile import AgentProfile
from adcp_grade.spec.versions import release_of
from adcp_grade.storyboard import templates
from adcp_grade.storyboard.plan.accounts import Accounts, is_auth_probe
from adcp_grade.suite.model import Step, Storyboard

# Stand-ins that storyboards use for "any product" and "any of its pricing options".
ANY_PRODUCT, ANY_PRICING = "test-product", "test-pricing"
_BRIEF = "Display advertising for an outdoor equipment brand"


class RequestFacts(Struct, kw_only=True):
    task: str
    step: Step
    storyboard: Storyboard
    profile: AgentProfile
    version: str
    accounts: Accounts
    clock: datetime  # one for the whole storyboard, so that a replay is identical
    ids: IdSource
    products: dict[str, JsonObject]  # seeded or discovered
    offer: Offer | None  # what to buy when the storyboard does not care

    @property
    def is_malformed_on_purpose(self) -> bool:
        return self.step.expect_error and self.step.negative_path != "payload_well_formed"

    @property
    def expects_success(self) -> bool:
        return expects_success(self.step)

    @property
    def is_governed(self) -> bool:
        """An approval covers the very amounts that were put to the governance agent."""
        return "governance_context" in (self.step.sample_request or {})

    def checks_read(self, field: str) -> bool:
        """Whether a check of the storyboard compares this field with a value of its own."""
        return any(
            (check.path or "").endswith(field) and check.candidates
            for _, step in self.storyboard.steps()
            for check in step.validations
        )


def expects_success(step: Step) -> bool:
    examines_error = any(check.check == "error_code" for check in step.validations)
    return not (step.expect_error or step.negative_path or examines_error)


Rule = Callable[[JsonObject, RequestFacts], JsonObject]
RULES: Registry[Rule] = Registry("request rule")


def apply_rules(request: JsonObject, facts: RequestFacts) -> tuple[JsonObject, list[str]]:
    applied = []
    for name, rule in RULES.items():
        changed = rule(request, facts)
        if changed != request:
            request = changed
            applied.append(name)
    return request, applied


def version_fields(version: str) -> JsonObject:
    release = release_of(version)
    fields: JsonObject = {"adcp_major_version": int(release.partition(".")[0])}
    return fields if release == "3.0" else {**fields, "adcp_version": release}


@RULES.register("version")
def _version(request: JsonObject, facts: RequestFacts) -> JsonObject:
    # Either field, once authored, is the whole claim: adding the other could contradict it.
    authored = "adcp_version" in request or "adcp_major_version" in request
    return request if authored else {**request, **version_fields(facts.version)}


@RULES.register("idempotency_key")
def _idempotency_key(request: JsonObject, facts: RequestFacts) -> JsonObject:
    if facts.step.omit_idempotency_key or not tasks.needs_idempotency_key(facts.task, request):
        return request
    return {"idempotency_key": facts.ids.uuid(), **request}


@RULES.register("sandbox_account")
def _sandbox_account(request: JsonObject, facts: RequestFacts) -> JsonObject:
    return facts.accounts.apply(facts.task, request, facts.step)


@RULES.register("supported_billing")
def _supported_billing(request: JsonObject, facts: RequestFacts) -> JsonObject:
    """Storyboards bill the operator without asking, and a seller must refuse what it lacks."""
    supported = strings_in(facts.profile.capability("account.supported_billing"))
    entries = request.get("accounts")
    if facts.task != "sync_accounts" or not supported or not isinstance(entries, list):
        return request
    checked = [(check.path, check.candidates) for check in facts.step.validations]
    is_as_authored = not any(templates.placeholders(_billing_of(facts.step.sample_request)))
    if "billing" in show(checked).lower() or facts.is_malformed_on_purpose or not is_as_authored:
        return request
    accounts = [
        {**entry, "billing": supported[0]}
        if as_object(entry).get("billing") == "operator" and "operator" not in supported
        else entry
        for entry in entries
    ]
    return {**request, "accounts": accounts}


def _billing_of(request: JsonObject | None) -> list[Json]:
    return paths.resolve_all(request, "accounts[*].billing")


@RULES.register("signed_webhooks")
def _signed_webhooks(request: JsonObject, facts: RequestFacts) -> JsonObject:
    """An agent that verifies signatures must refuse an unsigned request for legacy webhook auth."""
    if facts.step.expect_error or facts.profile.capability("request_signing.supported") is not True:
        return request
    config = as_object(request.get("push_notification_config"))
    if "authentication" not in config:
        return request
    kept = {key: value for key, value in config.items() if key != "authentication"}
    return {**request, "push_notification_config": kept}


@RULES.register("discovery_query")
def _discovery_query(request: JsonObject, facts: RequestFacts) -> JsonObject:
    # A probe must be wrong in nothing but its credential.
    if facts.step.expect_error and not is_auth_probe(facts.step):
        return request
    if facts.task == "get_products" and request.keys().isdisjoint(("buying_mode", "refine")):
        return {"buying_mode": "brief", "brief": _BRIEF, **request}
    queries = ("signal_spec", "signal_ids", "signal_refs", "discovery_mode")
    if facts.task == "get_signals" and request.keys().isdisjoint(queries):
        return {**request, "signal_spec": "People interested in outdoor equipment"}
    return request


@RULES.register("buy_defaults")
def _buy_defaults(request: JsonObject, facts: RequestFacts) -> JsonObject:
    if facts.task != "create_media_buy" or facts.is_malformed_on_purpose:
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


def _package_rule(name: str, change: Rule) -> None:
    def rule(request: JsonObject, facts: RequestFacts) -> JsonObject:
        packages = request.get("packages")
        if facts.task != "create_media_buy" or not isinstance(packages, list):
            return request
        changed = [change(p, facts) if isinstance(p, dict) else p for p in packages]
        return {**request, "packages": changed}

    RULES.add(name, rule)


def _real_product(package: JsonObject, facts: RequestFacts) -> JsonObject:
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


def _has_made_up_pricing(package: JsonObject, facts: RequestFacts) -> bool:
    """A storyboard cannot know the pricing options of a product that the seller chose."""
    if offer_of(package, facts.products).pricing:
        return False
    if package.get("pricing_option_id") == ANY_PRICING:
        return True
    authored = paths.resolve_all(facts.step.sample_request, "packages[*].pricing_option_id")
    is_literal = package.get("pricing_option_id") in authored
    return is_literal and facts.expects_success and not facts.checks_read("pricing_option_id")


def _minimum_spend(package: JsonObject, facts: RequestFacts) -> JsonObject:
    if not facts.expects_success or facts.checks_read("budget") or facts.is_governed:
        return package
    return _affording(package, offer_of(package, facts.products))


def _affording(package: JsonObject, offer: Offer) -> JsonObject:
    if is_number(package.get("budget")) and 1 < package["budget"] < offer.minimum_spend:
        # Added, so that unequal budgets stay unequal.
        return {**package, "budget": package["budget"] + offer.minimum_spend}
    return package


def _auction_bid(package: JsonObject, facts: RequestFacts) -> JsonObject:
    offer = offer_of(package, facts.products)
    if facts.is_malformed_on_purpose or not offer.takes_bid or "bidding" in package:
        return package
    floor = offer.pricing["floor_price"] if is_number(offer.pricing.get("floor_price")) else 0
    if "bid_price" in package:
        is_too_low = is_number(package["bid_price"]) and package["bid_price"] < floor
        if not is_too_low or not facts.expects_success or facts.checks_read("bid_price"):
            return package
    return {**package, "bid_price": round(1.5 * (floor or 5), 4)}


_package_rule("real_product", _real_product)
_package_rule("minimum_spend", _minimum_spend)
_package_rule("auction_bid", _auction_bid)


def needs_offer(task: str, request: JsonObject, products: dict[str, JsonObject]) -> bool:
    """Whether the request leaves the choice of product to the grader."""
    if task != "create_media_buy" or "proposal_id" in request or ANY_PRODUCT in products:
        return False
    named = [package.get("product_id") for package in objects_in(request.get("packages"))]
    return "packages" not in request or ANY_PRODUCT in named
