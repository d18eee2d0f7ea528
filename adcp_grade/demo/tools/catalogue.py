"""The seller's own formats and products, and the fixtures that a test adds to them."""

from adcp_grade.core.jsonvalue import JsonObject, as_object, objects_in, strings_in
from adcp_grade.core.urls import normalised
from adcp_grade.demo.call import Call, Filled, FormatId, Listing, page_of, tool
from adcp_grade.demo.state import Account, State
from adcp_grade.demo.tools.accounts import account_for

PUBLISHER = "trailhead-news.example"
# id -> name, asset type, width, height
_FORMATS = {
    "display_300x250": ("Medium rectangle", "image", 300, 250),
    "display_728x90": ("Leaderboard", "image", 728, 90),
    "native_post": ("Sponsored post", "image", 1200, 628),
    "video_15s": ("Short pre-roll", "video", 1920, 1080),
    "video_30s": ("Long pre-roll", "video", 1920, 1080),
}
# id -> channel, format, delivery type, price
_PRODUCTS = {
    "trailhead_display": ("display", "display_300x250", "guaranteed", {"fixed_price": 9.0}),
    "trailhead_video": ("olv", "video_30s", "guaranteed", {"fixed_price": 24.0}),
    "trailhead_ctv": ("ctv", "video_15s", "guaranteed", {"fixed_price": 38.0}),
    "trailhead_auction": ("display", "display_728x90", "non_guaranteed", {"floor_price": 2.0}),
}
_REPORTING = {
    "available_reporting_frequencies": ["daily"],
    "expected_delay_minutes": 60,
    "timezone": "UTC",
    "supports_webhooks": False,
    "date_range_support": "lifetime_only",
}


def format_key(format_id: JsonObject) -> tuple[str, str]:
    return normalised(str(format_id.get("agent_url"))), str(format_id.get("id"))


def complete_format(
    state: State, name: str, title: str, asset: str = "image", width: int = 300, height: int = 250
) -> JsonObject:
    return {
        "format_id": {"agent_url": state.url, "id": name},
        "name": title,
        "renders": [{"role": "primary", "dimensions": {"width": width, "height": height}}],
        "assets": [
            _slot(asset, asset, required=True),
            _slot("headline", "text", required=False),
            _slot("click_url", "url", required=False),
        ],
    }


def _slot(name: str, kind: str, *, required: bool) -> JsonObject:
    return {"item_type": "individual", "asset_id": name, "asset_type": kind, "required": required}


def complete_option(option_id: str, given: JsonObject) -> JsonObject:
    option = {"pricing_model": "cpm", "currency": "EUR", **given, "pricing_option_id": option_id}
    if "rate" in option:  # the name of `fixed_price` before AdCP 3
        option["fixed_price"] = option.pop("rate")
    return option


def complete_product(state: State, product_id: str, given: JsonObject) -> JsonObject:
    """A whole product from the few fields that matter. It is not on sale until it has a price."""
    name = product_id.replace("_", " ").replace("-", " ").capitalize()
    channels = ["olv" if c == "video" else c for c in strings_in(given.get("channels"))]
    metrics = ["impressions", "spend"]
    if "olv" in channels or "ctv" in channels:
        metrics.append("completed_views")
    product = {
        "name": name,
        "description": f"{name}, sold by {PUBLISHER}.",
        "delivery_type": "non_guaranteed",
        **given,
        "product_id": product_id,
        "channels": channels,
        "publisher_properties": [
            {"publisher_domain": PUBLISHER, "selection_type": "all", **selector}
            for selector in objects_in(given.get("publisher_properties")) or [{}]
        ],
        "pricing_options": [
            complete_option(str(option.get("pricing_option_id")), option)
            for option in objects_in(given.get("pricing_options"))
        ],
        "reporting_capabilities": {
            **_REPORTING,
            "available_metrics": metrics,
            **as_object(given.get("reporting_capabilities")),
        },
    }
    if "format_ids" in given or "format_options" not in given:
        formats = objects_in(given.get("format_ids")) or [{"id": "display_300x250"}]
        product["format_ids"] = [{"agent_url": state.url, **entry} for entry in formats]
    return product


def house_products(state: State) -> list[JsonObject]:
    return [
        complete_product(
            state,
            product_id,
            {
                "channels": [channel],
                "format_ids": [{"id": format_name}],
                "delivery_type": delivery_type,
                "pricing_options": [{"pricing_option_id": f"{product_id}_cpm", **price}],
            },
        )
        for product_id, (channel, format_name, delivery_type, price) in _PRODUCTS.items()
    ]


def listed_products(state: State, account: Account | None) -> list[JsonObject]:
    return [each for each in known_products(state, account).values() if each["pricing_options"]]


def known_products(state: State, account: Account | None) -> dict[str, JsonObject]:
    house = {product["product_id"]: product for product in house_products(state)}
    return house | account.products if account else house


def known_formats(state: State, account: Account | None) -> dict[str, JsonObject]:
    house = {name: complete_format(state, name, *spec) for name, spec in _FORMATS.items()}
    return house | account.formats if account else house


class ListFormats(Listing):
    format_ids: Filled[FormatId] | None = None
    asset_types: list[str] = []
    name_search: str = ""
    min_width: int = 0
    min_height: int = 0
    max_width: int | None = None
    max_height: int | None = None

    def admits(self, candidate: JsonObject) -> bool:
        size = candidate["renders"][0]["dimensions"]
        wanted = [(normalised(entry.agent_url), entry.id) for entry in self.format_ids or []]
        return (
            (not wanted or format_key(candidate["format_id"]) in wanted)
            and set(self.asset_types) <= {asset["asset_type"] for asset in candidate["assets"]}
            and self.name_search.casefold() in candidate["name"].casefold()
            and self.min_width <= size["width"] <= (self.max_width or size["width"])
            and self.min_height <= size["height"] <= (self.max_height or size["height"])
        )


@tool(ListFormats)
def list_creative_formats(call: Call, request: ListFormats) -> JsonObject:
    """Lists the creative formats that this seller runs."""
    account = account_for(call, request.account) if request.account else None
    matches = list(filter(request.admits, known_formats(call.state, account).values()))
    page, pagination = page_of(matches, request.pagination)
    return {"formats": page, "pagination": pagination}
