"""Wiring the seller to its sockets."""

import socket
import ssl
import tempfile
from collections.abc import Sequence
from contextlib import AsyncExitStack
from dataclasses import replace
from functools import partial
from pathlib import Path

from aiohttp import web

from adcp_grade.core.errors import UsageError
from adcp_grade.core.jsonvalue import JsonObject
from adcp_grade.core.urls import CARD_PATHS
from adcp_grade.demo import a2a
from adcp_grade.demo.call import Deployment
from adcp_grade.demo.door import TOKEN, admit_bearer
from adcp_grade.demo.endpoint import json_response
from adcp_grade.demo.mcp import Mcp
from adcp_grade.demo.seams import PUBLISH, Fault
from adcp_grade.demo.state import Agent, State

_HOST = "127.0.0.1"  # its tokens are public
_BRAND_JSON, _JWKS = "/.well-known/brand.json", "/.well-known/jwks.json"


async def start(
    stack: AsyncExitStack,
    faults: Sequence[Fault],
    port: int,
    state: State,
    *,
    webhooks: bool,
    signing: bool,
) -> Agent:
    """Cryptography is imported only where a feature needs it."""
    listener, base = _listen(stack, "http", port)
    state.url = state.url or base
    agent = Agent(f"{base}/mcp", base + a2a.PATH, state, TOKEN)
    app, deployment, admit = web.Application(), Deployment(state), admit_bearer

    if webhooks or signing:
        from adcp_grade.demo.certificate import self_signed
        from adcp_grade.signing.keys import SigningKey

        key = state.webhook_key = state.webhook_key or SigningKey.generate("demo-seller-1")
        jwks = PUBLISH.wrap(lambda _: {"keys": [dict(key.public_jwk)]}, faults)(None)
        site_listener, site_url = _listen(stack, "https", 0)
        site = web.Application()
        _publish(site, _BRAND_JSON, _brand(agent, site_url + _JWKS))
        _publish(site, _JWKS, jwks)
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="adcp-grade-demo-")))
        tls, ca_file = self_signed(_HOST, folder)
        await _run(stack, site, site_listener, tls)
        agent = replace(agent, ca_file=ca_file)
        deployment = replace(deployment, brand_json_url=site_url + _BRAND_JSON)
    if webhooks:
        from adcp_grade.demo.webhooks import Courier

        courier = Courier(key, faults)
        stack.push_async_callback(courier.close)
        deployment = replace(deployment, send_webhook=courier.send)
    if signing:
        from adcp_grade.demo.signed_requests import admit_signed

        admit = partial(admit_signed, state)
        deployment = replace(deployment, verifies_requests=True)

    _route(app, Mcp(deployment, admit, faults), a2a.A2a(deployment, admit, faults))
    await _run(stack, app, listener, None)
    return agent


def _listen(stack: AsyncExitStack, scheme: str, port: int) -> tuple[socket.socket, str]:
    try:
        listener = stack.enter_context(socket.create_server((_HOST, port)))
    except (OSError, OverflowError) as problem:
        raise UsageError(f"The demo agent cannot listen on {_HOST}:{port}: {problem}") from None
    return listener, f"{scheme}://{_HOST}:{listener.getsockname()[1]}"


def _brand(agent: Agent, jwks_uri: str) -> JsonObject:
    return {
        "agents": [
            {"type": "sales", "id": name, "url": url, "jwks_uri": jwks_uri}
            for name, url in (("demo_mcp", agent.url), ("demo_a2a", agent.a2a_url))
        ]
    }


def _publish(app: web.Application, path: str, document: JsonObject) -> None:
    async def get(_: web.Request) -> web.Response:
        return json_response(document)

    app.router.add_get(path, get)


def _route(app: web.Application, over_mcp: Mcp, over_a2a: a2a.A2a) -> None:
    app.router.add_post("/mcp", over_mcp.post)
    app.router.add_delete("/mcp", over_mcp.delete)
    app.router.add_post(a2a.PATH, over_a2a.post)
    for prefix in ("", a2a.PATH):
        for card_path in CARD_PATHS:
            app.router.add_get(prefix + card_path, over_a2a.card)


async def _run(
    stack: AsyncExitStack, app: web.Application, listener: socket.socket, tls: ssl.SSLContext | None
) -> None:
    runner = web.AppRunner(app, access_log=None, shutdown_timeout=1)
    await runner.setup()
    stack.push_async_callback(runner.cleanup)
    await web.SockSite(runner, listener, ssl_context=tls).start()
