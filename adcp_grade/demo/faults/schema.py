"""Replies of the wrong shape, and a surface that falls short of what is declared."""

from collections.abc import Callable

from adcp_grade.core.jsonvalue import JsonObject, as_object, show
from adcp_grade.demo.call import Call
from adcp_grade.demo.faults.define import Faults
from adcp_grade.demo.seams import OFFER

fault = Faults("schema")
official = Faults("schema", official=True)


@fault.edits()
def context_dropped(reply: JsonObject, call: Call) -> None:
    """A successful reply does not echo the request's context."""
    reply.pop("context", None)


@fault.edits()
def context_extended(reply: JsonObject, call: Call) -> None:
    """The echoed context gains a field of the seller's own."""
    if "context" in reply:
        reply["context"]["served_by"] = "node-7"


@fault.edits()
def context_retyped(reply: JsonObject, call: Call) -> None:
    """Values in the echoed context are all turned into strings."""
    for name, value in as_object(reply.get("context")).items():
        reply["context"][name] = value if isinstance(value, str) else show(value)


@fault.edits()
def context_invented(reply: JsonObject, call: Call) -> None:
    """A request without a context gets one back."""
    reply.setdefault("context", {"trace_id": "made-up"})


@official.edits()
def status_missing(reply: JsonObject, call: Call) -> None:
    """Replies have no envelope status."""
    del reply["status"]


@official.edits()
def legacy_status_field(reply: JsonObject, call: Call) -> None:
    """Replies carry task_status, which AdCP 3 forbids."""
    reply["task_status"] = reply["status"]


@official.edits()
def patch_version_echoed(reply: JsonObject, call: Call) -> None:
    """adcp_version is echoed with a patch number."""
    reply["adcp_version"] += ".0"


@fault.edits("get_products")
def product_without_name(reply: JsonObject, call: Call) -> None:
    """Products have no name."""
    for product in reply["products"]:
        del product["name"]


@fault.edits("get_products")
def delivery_type_unknown(reply: JsonObject, call: Call) -> None:
    """A product's delivery_type is not one of the spec's."""
    for product in reply["products"]:
        product["delivery_type"] = "preemptible"


@official.edits("get_products")
def price_as_string(reply: JsonObject, call: Call) -> None:
    """Fixed prices are strings."""
    for product in reply["products"]:
        for option in product["pricing_options"]:
            if "fixed_price" in option:
                option["fixed_price"] = f"{option['fixed_price']:.2f}"


@official.edits("get_products")
def cache_scope_missing(reply: JsonObject, call: Call) -> None:
    """get_products does not say how its reply may be cached."""
    del reply["cache_scope"]


@fault.edits("list_creative_formats")
def format_id_as_string(reply: JsonObject, call: Call) -> None:
    """A format's id is a bare string, as it was before AdCP 3."""
    for entry in reply["formats"]:
        entry["format_id"] = entry["format_id"]["id"]


@official.edits("get_media_buys")
def timestamps_without_offset(reply: JsonObject, call: Call) -> None:
    """A media buy's flight dates have no time zone."""
    for buy in reply["media_buys"]:
        buy |= {name: buy[name].removesuffix("Z") for name in ("start_time", "end_time")}


@fault.edits("get_media_buy_delivery")
def delivery_without_currency(reply: JsonObject, call: Call) -> None:
    """Delivery reports name no currency."""
    del reply["currency"]


@official.edits("list_accounts")
def account_status_unknown(reply: JsonObject, call: Call) -> None:
    """A listed account's status is not one of the spec's."""
    for account in reply["accounts"]:
        account["status"] = "enabled"


@fault.at(OFFER)
def update_tool_missing(honest: Callable[[None], list[str]], _: None) -> list[str]:
    """It declares media_buy and does not offer update_media_buy."""
    return [name for name in honest(None) if name != "update_media_buy"]


@fault.at(OFFER)
def delivery_tool_missing(honest: Callable[[None], list[str]], _: None) -> list[str]:
    """It declares media_buy and does not offer get_media_buy_delivery."""
    return [name for name in honest(None) if name != "get_media_buy_delivery"]
