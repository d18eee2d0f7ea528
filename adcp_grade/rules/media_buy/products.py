"""Rules on get_products: filters, refinement, proposals and caching."""

from collections.abc import Iterator

from adcp_grade.core import paths
from adcp_grade.core.jsonvalue import JsonObject, as_list, as_object, objects_in, same, strings_in
from adcp_grade.rules.base import Call, Findings, Group, expect
from adcp_grade.rules.media_buy.product_terms import LISTS
from adcp_grade.rules.values import entries, total

rule = Group("products", "media-buy/task-reference/get_products")
FIND = "get_products"
REFINEMENT = "media-buy/product-discovery/refinement"
EXCLUDED = "The filter excludes it."


def filters_of(call: Call) -> JsonObject:
    filters = call.request.get("filters") or paths.resolve(call.request, "criteria.offer_filters")
    return as_object(filters)


def _options(call: Call) -> Iterator[tuple[str, JsonObject]]:
    for at, product in entries(call.reply, "products"):
        yield from entries(product, "pricing_options", at)


@rule.on("result", "Products have the delivery type asked for", *LISTS)
def delivery_type_filter(call: Call) -> Findings:
    if wanted := filters_of(call).get("delivery_type"):
        yield None
        for at, product in entries(call.reply, "products"):
            given = product.get("delivery_type", wanted)
            yield expect(given == wanted, f"{at}.delivery_type", EXCLUDED, wanted, given)


@rule.on("result", "Products are in a channel asked for", *LISTS)
def channel_filter(call: Call) -> Findings:
    if wanted := strings_in(filters_of(call).get("channels")):
        yield None
        for at, product in entries(call.reply, "products"):
            if given := strings_in(product.get("channels")):
                yield expect({*given} & {*wanted}, f"{at}.channels", EXCLUDED, wanted, given)


@rule.on("result", "Products have the kind of price asked for", *LISTS)
def fixed_price_filter(call: Call) -> Findings:
    if isinstance(wanted := filters_of(call).get("is_fixed_price"), bool):
        yield None
        # Since 3.1 the options that do not match are pruned too.
        enough = all if call.subject.speaks("3.1") else any
        for at, product in entries(call.reply, "products"):
            if options := objects_in(product.get("pricing_options")):
                holds = enough(("fixed_price" in option) == wanted for option in options)
                kind = "fixed prices" if wanted else "auctions"
                yield expect(
                    holds,
                    f"{at}.pricing_options",
                    f"Only {kind} were asked for.",
                    case="fixed" if wanted else "auction",
                )


@rule.on("result", "Prices are in a currency asked for", *LISTS, since="3.1")
def currency_filter(call: Call) -> Findings:
    if wanted := strings_in(filters_of(call).get("pricing_currencies")):
        yield None
        for at, option in _options(call):
            given = option.get("currency")
            yield expect(given in wanted, f"{at}.currency", EXCLUDED, wanted, given)


@rule.on("result", "Products report every metric asked for", *LISTS, since="3.1")
def metrics_filter(call: Call) -> Findings:
    if wanted := strings_in(filters_of(call).get("required_metrics")):
        yield None
        path = "reporting_capabilities.available_metrics"
        for at, product in entries(call.reply, "products"):
            if given := strings_in(paths.resolve(product, path)):
                holds = {*wanted} <= {"impressions", "spend", *given}  # those two are implied
                yield expect(holds, f"{at}.{path}", EXCLUDED, wanted, given)


def refinements(call: Call) -> list[JsonObject]:
    """In another mode the list is not valid, and the seller owes it nothing."""
    is_refining = call.request.get("buying_mode") == "refine"
    return objects_in(call.request.get("refine")) if is_refining else []


@rule.on("result", "What a refinement omits does not come back", FIND, page=REFINEMENT)
def omitted_stays_out(call: Call) -> Findings:
    for ask in refinements(call):
        if ask.get("action") == "omit" and (scope := ask.get("scope")) in ("product", "proposal"):
            name = ask.get(f"{scope}_id")
            listed = paths.resolve_all(call.reply, f"{scope}s[*].{scope}_id")
            yield expect(name not in listed, f"{scope}s", "It was to be omitted.", actual=name)


@rule.on("result", "refinement_applied answers each ask, in order", FIND, page=REFINEMENT)
def refinement_answers_each_ask(call: Call) -> Findings:
    if refinements(call) and "refinement_applied" in call.reply:
        asked, answered = (
            [
                [entry.get(key) for key in ("scope", "product_id", "proposal_id")]
                for entry in objects_in(entries_of)
            ]
            for entries_of in (call.request["refine"], call.reply["refinement_applied"])
        )
        message = "Its scopes and ids are not those of refine."
        yield expect(same(asked, answered), "refinement_applied", message, asked, answered)


@rule.on("result", "A proposal's allocations add up to 100 percent", FIND)
def allocations_add_up(call: Call) -> Findings:
    for at, proposal in entries(call.reply, "proposals"):
        shares = objects_in(proposal.get("allocations"))
        if (summed := total(shares, "allocation_percentage")) is not None:
            is_whole = abs(summed - 100) <= 0.5 * len(shares)  # each may be a rounded figure
            yield expect(is_whole, f"{at}.allocations", "The sum is not 100.", 100, summed)


@rule.on("result", "unchanged answers only a conditional request", FIND, since="3.1")
def unchanged_needs_condition(call: Call) -> Findings:
    if call.reply.get("unchanged") is True:
        was_asked = "if_wholesale_feed_version" in call.request
        yield expect(was_asked, "unchanged", "The request named no version.")
        yield expect(not as_list(call.reply.get("products")), "products", "It must be left out.")
