"""python catalogue.py PRODUCTS: an MCP agent on $PORT that answers at once, with that many."""

import os
import sys

import orjson
from aiohttp import web

CAPABILITIES = {
    "adcp": {
        "major_versions": [3],
        "supported_versions": ["3.1"],
        "idempotency": {"supported": False},
    },
    "supported_protocols": ["media_buy"],
}
REPORTING = {
    "available_reporting_frequencies": ["daily"],
    "available_metrics": ["impressions", "spend"],
    "expected_delay_minutes": 30,
    "timezone": "UTC",
    "supports_webhooks": False,
    "date_range_support": "date_range",
}


def product(number: int) -> dict:
    price = {"pricing_model": "cpm", "currency": "USD", "fixed_price": 5 + number % 20}
    return {
        "product_id": f"section-{number}",
        "name": f"Section {number}",
        "description": f"Banners across section {number} of the site, on desktop and mobile.",
        "delivery_type": "guaranteed",
        "publisher_properties": [{"publisher_domain": "news.example", "selection_type": "all"}],
        "format_ids": [{"agent_url": "https://formats.example/", "id": "display_300x250"}],
        "pricing_options": [{"pricing_option_id": f"cpm-{number}", **price}],
        "reporting_capabilities": REPORTING,
    }


def tool_result(payload: dict) -> dict:
    """With a copy of the payload as text, as the SDKs' servers send it."""
    text = {"type": "text", "text": orjson.dumps(payload).decode()}
    return {"content": [text], "structuredContent": payload}


def application(size: int) -> web.Application:
    replies = {
        "get_adcp_capabilities": CAPABILITIES,
        "get_products": {"products": list(map(product, range(size))), "cache_scope": "public"},
    }
    results = {
        "initialize": {"protocolVersion": "2025-11-25", "capabilities": {"tools": {}}},
        "tools/list": {"tools": [{"name": name, "inputSchema": {}} for name in replies]},
    } | {name: tool_result({"status": "completed", **reply}) for name, reply in replies.items()}
    encoded = {name: orjson.Fragment(orjson.dumps(result)) for name, result in results.items()}

    async def answer(request: web.Request) -> web.Response:
        call = await request.json()
        if "id" not in call:
            return web.Response(status=202)
        result = encoded.get(call.get("params", {}).get("name") or call["method"])
        outcome = {"result": result} if result else {"error": {"code": -32601, "message": "No"}}
        body = orjson.dumps({"jsonrpc": "2.0", "id": call["id"], **outcome})
        return web.Response(body=body, content_type="application/json")

    app = web.Application()
    app.router.add_post("/mcp", answer)
    return app


if __name__ == "__main__":
    web.run_app(application(int(sys.argv[1])), host="127.0.0.1", port=int(os.environ["PORT"]))
