"""Lists that page or filter wrongly."""

from adcp_grade.core.jsonvalue import MISSING, JsonObject, as_object, objects_in
from adcp_grade.demo.call import Call
from adcp_grade.demo.faults.define import Answer, Faults, altered

fault = Faults("listing")
official = Faults("listing", official=True)


def _without(call: Call, field: str, member: str) -> Call:
    rest = {k: v for k, v in as_object(call.arguments.get(field)).items() if k != member}
    return altered(call, **{field: rest or MISSING})


@fault.handles()
def page_size_ignored(honest: Answer, call: Call) -> JsonObject:
    """Pages are longer than max_results."""
    return honest(_without(call, "pagination", "max_results"))


@fault.handles()
def cursor_ignored(honest: Answer, call: Call) -> JsonObject:
    """Every cursor leads back to the first page."""
    return honest(_without(call, "pagination", "cursor"))


@fault.edits()
def cursor_missing(reply: JsonObject, call: Call) -> None:
    """A page says that there is more, and gives no cursor."""
    as_object(reply.get("pagination")).pop("cursor", None)


@fault.edits()
def cursor_on_last_page(reply: JsonObject, call: Call) -> None:
    """The last page has a cursor."""
    as_object(reply.get("pagination")).setdefault("cursor", "end")


@official.edits("list_creatives")
def match_count_wrong(reply: JsonObject, call: Call) -> None:
    """total_matching counts one page, and not all matches."""
    reply["query_summary"]["total_matching"] = len(reply["creatives"])


@fault.handles("get_media_buys")
def buy_ids_ignored(honest: Answer, call: Call) -> JsonObject:
    """get_media_buys returns buys that were not asked for."""
    if "media_buy_ids" not in call.arguments:
        return honest(call)
    every = [name for account in call.state.accounts.values() for name in account.buys]
    return honest(altered(call, media_buy_ids=every or MISSING))


@fault.edits("get_media_buys")
def canceled_buys_hidden(reply: JsonObject, call: Call) -> None:
    """A canceled media buy cannot be read, even by its id."""
    reply["media_buys"] = [buy for buy in reply["media_buys"] if buy["status"] != "canceled"]


@fault.handles("get_media_buys")
def status_filter_ignored(honest: Answer, call: Call) -> JsonObject:
    """get_media_buys returns buys of every status, whatever is asked for."""
    every = ["pending_creatives", "pending_start", "active", "paused", "completed", "canceled"]
    return honest(altered(call, status_filter=every))


@fault.handles("get_products")
def product_filters_ignored(honest: Answer, call: Call) -> JsonObject:
    """get_products returns products that the filters exclude."""
    return honest(altered(call, filters=MISSING))


@fault.handles("get_products")
def omitted_product_returned(honest: Answer, call: Call) -> JsonObject:
    """A product that a refinement omits comes back."""
    asks = [ask | {"action": "include"} for ask in objects_in(call.arguments.get("refine"))]
    return honest(altered(call, refine=asks or MISSING))


@fault.handles("list_creative_formats")
def format_filters_ignored(honest: Answer, call: Call) -> JsonObject:
    """list_creative_formats returns formats that the filters exclude."""
    return honest(altered(call, format_ids=MISSING, name_search=MISSING))


@official.edits("get_products")
def product_format_unlisted(reply: JsonObject, call: Call) -> None:
    """Products name a format of the seller's that it does not list."""
    for product in reply["products"]:
        product["format_ids"] = [{"agent_url": call.state.url, "id": "retired_banner"}]


@fault.edits("list_creative_formats")
def entry_listed_twice(reply: JsonObject, call: Call) -> None:
    """A page of formats repeats its first entry in place of its last."""
    reply["formats"][-1:] = reply["formats"][:1]
