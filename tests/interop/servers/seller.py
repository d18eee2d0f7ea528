"""A thin seller on the `adcp` package, over MCP or A2A. It does not fully conform, nor need to.

What is being tried is the SDK: its transports, validation, idempotency and test controller.
"""

import os
from collections import Counter
from dataclasses import dataclass, field
from datetime import UTC, datetime
from uuid import uuid4

from adcp.server import ADCPHandler, auth, helpers, responses, serve
from adcp.server.idempotency import IdempotencyStore, MemoryBackend
from adcp.server.test_controller import TestControllerError, TestControllerStore

BANNER = {"agent_url": "https://formats.example/", "id": "display_300x250"}
REPORTING = {
    "timezone": "UTC",
    "available_metrics": ["impressions", "spend", "clicks"],
    "available_reporting_frequencies": ["daily"],
    "date_range_support": "date_range",
    "expected_delay_minutes": 0,
    "supports_webhooks": False,
}
KEPT_OF_A_PACKAGE = {
    *("product_id", "pricing_option_id", "budget"),
    *("paused", "targeting_overlay", "context"),
}


@dataclass
class Listing:
    delivery_type: str = "non_guaranteed"
    prices: list[str] = field(default_factory=lambda: ["test-pricing"])

    def as_product(self, product_id):
        cpm = {"pricing_model": "cpm", "fixed_price": 8, "currency": "USD"}
        return {
            "product_id": product_id,
            "name": f"Banner {product_id}",
            "description": "A banner on every page",
            "publisher_properties": [{"selection_type": "all", "publisher_domain": "news.example"}],
            "delivery_type": self.delivery_type,
            "format_ids": [BANNER],
            "pricing_options": [{"pricing_option_id": price, **cpm} for price in self.prices],
            "reporting_capabilities": REPORTING,
        }


@dataclass
class Order:
    id: str = field(default_factory=lambda: f"buy-{uuid4()}")
    confirmed_at: str = field(default_factory=lambda: datetime.now(UTC).isoformat())
    status: str = "pending_creatives"
    revision: int = 1
    packages: dict[str, dict] = field(default_factory=dict)
    delivered: Counter = field(default_factory=lambda: Counter(impressions=0, spend=0))

    def put_package(self, package_id, asked):
        package = self.packages.setdefault(package_id, {"package_id": package_id})
        package.update({name: asked[name] for name in KEPT_OF_A_PACKAGE & asked.keys()})
        return dict(package)

    def as_media_buy(self):
        return {
            "media_buy_id": self.id,
            "confirmed_at": self.confirmed_at,
            "status": self.status,
            "valid_actions": helpers.valid_actions_for_status(self.status),
            "revision": self.revision,
            "packages": list(self.packages.values()),
            "total_budget": sum(package.get("budget", 0) for package in self.packages.values()),
            "currency": "USD",
        }

    def as_delivery(self):
        totals = dict(self.delivered)
        return {"media_buy_id": self.id, "status": self.status, "totals": totals, "by_package": []}


catalogue = {"test-product": Listing(), "front-page": Listing("guaranteed")}
orders: dict[str, Order] = {}
replays = IdempotencyStore(backend=MemoryBackend(), ttl_seconds=86400)


def orders_named_in(request):
    return [orders[each] for each in request.get("media_buy_ids", orders) if each in orders]


class Seller(ADCPHandler):
    async def get_adcp_capabilities(self, params, context=None):
        testing = {"scenarios": ["simulate_delivery", "force_media_buy_status"]}
        return responses.capabilities_response(
            ["media_buy"], compliance_testing=testing, idempotency=replays.capability()
        )

    async def get_products(self, params, context=None):
        products = [listing.as_product(name) for name, listing in catalogue.items()]
        # Not through the SDK's builder, which refuses the format_ids that 3.1 storyboards read.
        return responses.products_response([], cache_scope="public") | {
            "products": products,
            "item_count": len(products),
        }

    @replays.wrap
    async def sync_accounts(self, params, context=None):
        opened = {"action": "created", "status": "active"}
        return responses.sync_accounts_response(
            [
                {"account_id": brand["domain"], "brand": brand, "operator": operator, **opened}
                for brand, operator in ((a["brand"], a["operator"]) for a in params["accounts"])
            ]
        )

    @replays.wrap
    async def create_media_buy(self, params, context=None):
        wanted, start = params.get("packages"), params["start_time"]
        if not wanted or (start != "asap" and start >= params["end_time"]):
            return helpers.adcp_error("INVALID_REQUEST", "a buy needs packages and a flight")
        if unknown := {package["product_id"] for package in wanted} - catalogue.keys():
            return helpers.adcp_error("PRODUCT_NOT_FOUND", f"not on sale: {sorted(unknown)}")
        order = Order()
        orders[order.id] = order
        packages = [order.put_package(f"line-{uuid4()}", asked) for asked in wanted]
        return responses.media_buy_response(
            order.id, packages, confirmed_at=order.confirmed_at, status=order.status
        )

    @replays.wrap
    async def update_media_buy(self, params, context=None):
        order, edits = orders.get(params["media_buy_id"]), params.get("packages", [])
        if order is None:
            return helpers.adcp_error("MEDIA_BUY_NOT_FOUND", "unknown media_buy_id")
        if helpers.is_terminal_status(order.status):
            code = "NOT_CANCELLABLE" if "canceled" in params else "INVALID_STATE"
            return helpers.adcp_error(code, "this buy is over")
        if {edit["package_id"] for edit in edits} - order.packages.keys():
            return helpers.adcp_error("PACKAGE_NOT_FOUND", "unknown package_id")
        order.revision += 1
        if "canceled" in params:
            order.status = "canceled"
        else:
            order.status = {True: "paused", False: "active"}.get(params.get("paused"), order.status)
        edited = [order.put_package(edit["package_id"], edit) for edit in edits]
        return responses.update_media_buy_response(
            order.id, status=order.status, revision=order.revision, affected_packages=edited
        )

    async def get_media_buys(self, params, context=None):
        return responses.media_buys_response([o.as_media_buy() for o in orders_named_in(params)])

    async def get_media_buy_delivery(self, params, context=None):
        return responses.delivery_response([o.as_delivery() for o in orders_named_in(params)])


class Controller(TestControllerStore):
    async def seed_product(self, fixture=None, product_id=None):
        catalogue[product_id] = Listing((fixture or {}).get("delivery_type", "non_guaranteed"))
        return {"product_id": product_id}

    async def seed_pricing_option(self, fixture=None, product_id=None, pricing_option_id=None):
        listing = catalogue.setdefault(product_id, Listing())
        listing.prices = list(dict.fromkeys([pricing_option_id, *listing.prices]))
        return {"pricing_option_id": pricing_option_id}

    async def force_media_buy_status(self, media_buy_id, status, rejection_reason=None):
        order = self._order(media_buy_id)
        was = order.status
        if was != status and helpers.is_terminal_status(was):
            raise TestControllerError("INVALID_TRANSITION", "this buy is over", current_state=was)
        order.status = status
        return {"current_state": status, "previous_state": was}

    async def simulate_delivery(
        self, media_buy_id, impressions=None, clicks=None, reported_spend=None, **unused
    ):
        spend = reported_spend["amount"] if reported_spend else 0
        batch = {"impressions": impressions or 0, "clicks": clicks or 0, "spend": spend}
        totals = self._order(media_buy_id).delivered
        totals.update(batch)
        return {"cumulative": dict(totals), "simulated": batch}

    def _order(self, media_buy_id):
        try:
            return orders[media_buy_id]
        except KeyError:
            raise TestControllerError("NOT_FOUND", "unknown media_buy_id") from None


if __name__ == "__main__":
    port = int(os.environ["PORT"])
    tokens = {os.environ["ADCP_AUTH_TOKEN"]: auth.Principal("buyer")}
    serve(
        Seller(),
        test_controller=Controller(),
        transport={"mcp": "streamable-http", "a2a": "a2a"}[os.environ["PROTOCOL"]],
        auth=auth.BearerTokenAuth(auth.validator_from_token_map(tokens)),
        context_factory=auth.auth_context_factory,
        host="127.0.0.1",
        port=port,
        public_url=f"http://127.0.0.1:{port}/",
    )
