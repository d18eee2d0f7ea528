"""An OAuth login in the operator's browser, with PKCE and a redirect to loopback (RFC 8252)."""

import asyncio
import contextlib
import re
import secrets
import socket
import sys
import threading
import webbrowser
from collections.abc import AsyncIterator
from typing import NamedTuple

import orjson
from aiohttp import web
from authlib.oauth2.rfc6749.parameters import prepare_grant_uri
from authlib.oauth2.rfc7636 import create_s256_code_challenge

from adcp_grade.core.jsonvalue import JsonObject, as_object, as_text, strings_in
from adcp_grade.wire.oauth_discovery import Directory, TokenRefusedError, error_in

WAIT_SECONDS = 300
_PATH = "/callback"


class Login(NamedTuple):
    client: JsonObject  # its id, and the rest of its registration if it was made for this login
    grant: dict[str, str]  # what the token request must show


async def log_in(
    directory: Directory, issuer: JsonObject, client_id: str, wanted: dict[str, str]
) -> Login:
    if "S256" not in strings_in(issuer.get("code_challenge_methods_supported")):
        raise TokenRefusedError(f"{issuer['issuer']} does not list S256 among its PKCE methods")
    page = as_text(issuer.get("authorization_endpoint"))
    # It is printed and handed to another program, so it must be a web address and no more.
    if not re.fullmatch(r"[!-~]+", page) or directory.http.objection(page):
        raise TokenRefusedError(f"the authorization endpoint is not an HTTPS URL: {page}")
    state, verifier = secrets.token_urlsafe(32), secrets.token_urlsafe(64)
    client: JsonObject = {"client_id": client_id}
    async with _listening(state) as (redirect_uri, response):
        if not client_id:
            client = await _register(directory, issuer, redirect_uri, wanted.get("scope"))
            client_id = client["client_id"]
        challenge = create_s256_code_challenge(verifier)
        asked = {**wanted, "code_challenge": challenge, "code_challenge_method": "S256"}
        _show(prepare_grant_uri(page, client_id, "code", redirect_uri, state=state, **asked))
        try:
            code = _code_in(await asyncio.wait_for(response, WAIT_SECONDS), issuer)
        except TimeoutError:
            raise TokenRefusedError(f"nobody logged in within {WAIT_SECONDS} s") from None
    grant = {"code": code, "code_verifier": verifier, "redirect_uri": redirect_uri}
    return Login(client, grant)


@contextlib.asynccontextmanager
async def _listening(state: str) -> AsyncIterator[tuple[str, "asyncio.Future[JsonObject]"]]:
    response: asyncio.Future[JsonObject] = asyncio.get_running_loop().create_future()

    async def receive(request: web.Request) -> web.Response:
        if request.query.get("state") != state or response.done():
            return web.Response(status=400, text="adcp-grade is not waiting for this login.")
        response.set_result(dict(request.query))
        return web.Response(text="You can close this page and go back to adcp-grade.")

    app = web.Application()
    app.router.add_get(_PATH, receive)
    runner = web.AppRunner(app, access_log=None, shutdown_timeout=1)
    await runner.setup()
    try:
        listener = socket.create_server(("127.0.0.1", 0))
        await web.SockSite(runner, listener).start()
        yield f"http://127.0.0.1:{listener.getsockname()[1]}{_PATH}", response
    finally:
        await runner.cleanup()


async def _register(
    directory: Directory, issuer: JsonObject, redirect_uri: str, scope: str | None
) -> JsonObject:
    """A client for this login alone (RFC 7591)."""
    url = as_text(issuer.get("registration_endpoint"))
    if not url:
        raise TokenRefusedError(f"{issuer['issuer']} registers no clients. Pass --oauth-client-id")
    client = {
        "client_name": "adcp-grade",
        "application_type": "native",
        "redirect_uris": [redirect_uri],
        "grant_types": ["authorization_code", "refresh_token"],
        "response_types": ["code"],
        "token_endpoint_auth_method": "none",
    }
    if scope:
        client["scope"] = scope
    reply = await directory.http.request(
        "POST",
        url,
        headers={"content-type": "application/json", "accept": "application/json"},
        body=orjson.dumps(client),
        supplied_by=directory.supplier_of(url),
    )
    issued = as_object(reply.json_or_text())
    if reply.status >= 300 or not as_text(issued.get("client_id")):
        cause = f"HTTP {reply.status}, {error_in(issued) or 'no client_id'}"
        raise TokenRefusedError(f"{url} registered no client ({cause}). Pass --oauth-client-id")
    return issued


def _show(url: str) -> None:
    print(f"Log in to the agent in your browser:\n{url}", file=sys.stderr, flush=True)
    # Some browsers do not return until they are closed.
    threading.Thread(target=webbrowser.open, args=(url,), daemon=True).start()


def _code_in(response: JsonObject, issuer: JsonObject) -> str:
    """A response from another issuer must not be acted on or shown, even an error (RFC 9207)."""
    promised = issuer.get("authorization_response_iss_parameter_supported") is True
    if (promised or "iss" in response) and response.get("iss") != issuer["issuer"]:
        raise TokenRefusedError(f"the login's response does not come from {issuer['issuer']}")
    if not (code := as_text(response.get("code"))):
        raise TokenRefusedError(f"the login failed ({error_in(response) or 'no code'})")
    return code
