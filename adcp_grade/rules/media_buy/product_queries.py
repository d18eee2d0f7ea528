"""Rules that hold a list of products to what was asked: metrics, refinements and feed versions."""

from adcp_grade.core import paths
from adcp_grade.core.jsonvalue import JsonObject, as_object, as_text, objects_in, strings_in
from adcp_grade.rules.base import Call, Findings, Group, expect
from adcp_grade.rules.media_buy.offers import Offers
from adcp_grade.rules.media_buy.product_terms import LISTS
from adcp_grade.rules.media_buy.products import EXCLUDED, FIND, REFINEMENT, filters_of, refinements
from adcp_grade.rules.rows import contains, differs, equals, required
from adcp_grade.rules.values import entries
from adcp_grade.rules.wholesale import ECHOES_VERSIONS, add_synchronous_rule

rule = Group("products", "media-buy/task-reference/get_products")

rule.row(
    "exclusivity_filter",
    "Products have the exclusivity asked for",
    FIND,
    when=equals("request:filters.exclusivity", "exclusive"),
    then=equals("products[*].exclusivity", "exclusive"),
)
add_synchronous_rule(rule, "wholesale_is_synchronous", FIND)
rule.row(
    "unchanged_echoes_version",
    "unchanged comes with the versions that the request named",
    *LISTS,
    when=required("request:if_wholesale_feed_version", "unchanged"),
    then=ECHOES_VERSIONS,
    since="3.1",
)
rule.row(
    "forecast_is_never_unchanged",
    "A request for forecasts is never answered with unchanged",
    "list_products",
    when=contains("request:fields", "forecast"),
    then=differs("outcome", "unchanged"),
    page="media-buy/task-reference/list_products",
    since="3.2",
)


def _is_pinned(metric: JsonObject, wanted: JsonObject) -> bool:
    """A filter may pin the vendor, the metric or both."""
    for path in ("vendor.domain", "vendor.brand_id", "metric_id"):
        pinned = as_text(paths.resolve(wanted, path))
        if pinned and pinned != paths.resolve(metric, path):
            return False
    return True


@rule.on("result", "Products report every vendor metric asked for", *LISTS, since="3.1")
def vendor_metrics_filter(call: Call) -> Findings:
    for wanted in objects_in(filters_of(call).get("required_vendor_metrics")):
        yield None
        for at, product in entries(call.reply, "products"):
            if reporting := as_object(product.get("reporting_capabilities")):
                given = objects_in(reporting.get("vendor_metrics"))
                holds = any(_is_pinned(metric, wanted) for metric in given)
                path = f"{at}.reporting_capabilities.vendor_metrics"
                yield expect(holds, path, EXCLUDED, wanted, given)


def _structure_of(option: JsonObject) -> str:
    if option.get("pricing_model") == "revenue_share":
        return "contingent"
    return "fixed" if "fixed_price" in option else "auction"


@rule.on("result", "Prices have a structure asked for", *LISTS, since="3.2")
def pricing_structure_filter(call: Call) -> Findings:
    filters = filters_of(call)
    wanted = strings_in(filters.get("pricing_structures"))
    if not wanted and "is_fixed_price" in filters:
        wanted = ["fixed", "auction"]
    if not wanted:
        return
    yield None
    for product_at, product in entries(call.reply, "products"):
        for at, option in entries(product, "pricing_options", product_at):
            given = _structure_of(option)
            yield expect(given in wanted, at, EXCLUDED, wanted, given)


@rule.on("result", "Products support the targeting that was required", FIND, since="3.2")
def overlay_support_is_covered(call: Call) -> Findings:
    for name in as_object(call.request.get("required_overlay_support")).keys() - {"ext"}:
        yield None
        for at, product in entries(call.reply, "products"):
            is_supported = as_object(product.get("overlay_support")).get(name)
            yield expect(is_supported, f"{at}.overlay_support", "It lacks a required field.", name)


@rule.on("result", "A product that a refinement includes comes back", FIND, page=REFINEMENT)
def included_comes_back(call: Call) -> Findings:
    narrowing = {"filters", "pagination", "fields", "targeting_overlay", "property_list"}
    if call.request.keys() & narrowing or paths.resolve(call.reply, "pagination.has_more"):
        return
    listed = {as_text(each.get("product_id")): each for _, each in entries(call.reply, "products")}
    outcomes = objects_in(call.reply.get("refinement_applied"))
    unable = [each.get("product_id") for each in outcomes if each.get("status") == "unable"]
    for ask in refinements(call):
        name = as_text(ask.get("product_id"))
        # An `ask` may be met with another product, made to measure.
        is_plain = ask.get("action", "include") == "include" and "ask" not in ask
        if is_plain and name in call.state(Offers).products and name not in unable:
            prices = listed.get(name, {}).get("pricing_options")
            yield expect(prices, "products", "It is left out, or has no prices.", name, [*listed])


@rule.on("result", "A finalized proposal is committed", FIND, page=REFINEMENT, since="3.1")
def finalized_is_committed(call: Call) -> Findings:
    asks = refinements(call)
    finalized = [ask.get("proposal_id") for ask in asks if ask.get("action") == "finalize"]
    if len(finalized) < 2:  # a seller may say that it is unable to finalize a single one
        return
    outcomes = paths.resolve_all(call.reply, "refinement_applied[*].status")
    message = "The call succeeded, and a proposal was not finalized."
    yield expect("unable" not in outcomes, "refinement_applied", message, actual=outcomes)
    for at, proposal in entries(call.reply, "proposals"):
        if proposal.get("proposal_id") in finalized:
            status = proposal.get("proposal_status")
            yield expect(status != "draft", f"{at}.proposal_status", message, "committed", status)


class Feed:
    answers_conditionally = False


@rule.after("result", FIND)
def note_conditional_answer(call: Call) -> None:
    call.state(Feed).answers_conditionally |= call.reply.get("unchanged") is True


@rule.on("result", "A seller that answers unchanged versions each feed", FIND, since="3.1")
def conditional_feed_has_a_version(call: Call) -> Findings:
    request = call.request
    # Only a seller that declares versions owes one on later pages.
    is_start = not paths.resolve(request, "pagination.cursor") and "fields" not in request
    is_feed = request.get("buying_mode") == "wholesale" and is_start
    if is_feed and call.state(Feed).answers_conditionally:
        version = call.reply.get("wholesale_feed_version")
        yield expect(version, "wholesale_feed_version", "The field is missing.")
