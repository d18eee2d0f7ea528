"""One OAuth client's access token for one agent. Tokens are kept in memory only."""

import asyncio
import math
import re
import time
from urllib.parse import quote_plus

from authlib.oauth2.auth import ClientAuth
from authlib.oauth2.rfc6749.parameters import prepare_token_request

from adcp_grade.core.jsonvalue import JsonObject, as_object, as_text, strings_in
from adcp_grade.core.options import Credential
from adcp_grade.core.redaction import Redactor
from adcp_grade.core.urls import origin
from adcp_grade.wire.http import HttpReply
from adcp_grade.wire.oauth_discovery import Directory, Resource, TokenRefusedError, error_in

_RENEW_AT = 0.9  # of a token's lifetime
_FORM = {"content-type": "application/x-www-form-urlencoded", "accept": "application/json"}


class Tokens:
    def __init__(self, credential: Credential, directory: Directory, redactor: Redactor) -> None:
        self._credential, self._directory, self._redactor = credential, directory, redactor
        self._client_id, self._secret = credential.client_id or "", credential.secret or ""
        self._lock = asyncio.Lock()
        self._token = self._refresh_token = ""
        self._renew_at = 0.0
        self.url = credential.token_url or ""
        self.wanted: dict[str, str] = {}  # the scope, resource and audience
        self.secret_in_body = False  # how the token endpoint wants the client secret

    async def current(self, deadline: float | None = None) -> str:
        async with self._lock:
            if not self._token:
                await self._sign_in()
            elif time.monotonic() >= self._renew_at and self._can_renew:
                await self._renew(deadline)
            return self._token

    def discard(self, refused: str | None) -> bool:
        """Forget a token that got a 401. True if another can be had."""
        if refused == self._token:
            self._renew_at = 0.0
        return self._can_renew

    @property
    def _can_renew(self) -> bool:
        return self._credential.scheme == "oauth" or bool(self._refresh_token)

    async def _sign_in(self) -> None:
        credential, in_browser = self._credential, self._credential.scheme == "browser"
        needs_issuer = in_browser or not self.url
        resource = Resource(credential.resource or "")
        if needs_issuer or not resource.name:
            resource = await self._directory.resource()
        name = credential.resource or resource.name
        wanted = {
            "scope": credential.scope or (resource.scope if needs_issuer else None),
            "resource": None if name == "none" else name,
            "audience": credential.audience,
        }
        self.wanted = {key: value for key, value in wanted.items() if value}
        issuer = await self._directory.issuer(resource) if needs_issuer else {}
        self.url = self.url or self._endpoint_of(issuer)
        methods = strings_in(issuer.get("token_endpoint_auth_methods_supported"))
        self.secret_in_body = (
            "client_secret_post" in methods and "client_secret_basic" not in methods
        )
        await (self._log_in(issuer) if in_browser else self._first_client_token())

    def _endpoint_of(self, issuer: JsonObject) -> str:
        url = as_text(issuer.get("token_endpoint"))
        # The agent chose this server, and only the operator knows who issued the secret.
        if self._secret and origin(url) != origin(self._directory.agent_url):
            raise TokenRefusedError(
                f"the agent's token endpoint is {url}, on another origin, so the client secret was"
                " not sent. If that server issued it, pass that URL as --oauth-token-url"
            )
        return url

    async def _first_client_token(self) -> None:
        reply = await self._ask("client_credentials", self.wanted)
        if reply.status in (400, 401) and not self.secret_in_body and not _blames_resource(reply):
            self.secret_in_body = True  # RFC 6749 prefers Basic, but some servers take only this
            reply = await self._ask("client_credentials", self.wanted)
        if _blames_resource(reply) and not self._credential.resource:
            del self.wanted["resource"]  # our own choice, which some servers refuse outright
            reply = await self._ask("client_credentials", self.wanted)
        self._take(reply)

    async def _log_in(self, issuer: JsonObject) -> None:
        from adcp_grade.wire.oauth_login import log_in

        login = await log_in(self._directory, issuer, self._client_id, self.wanted)
        self._client_id = login.client["client_id"]
        method = login.client.get("token_endpoint_auth_method")
        if method != "none" and as_text(login.client.get("client_secret")):
            self._secret = login.client["client_secret"]
            self.secret_in_body = method == "client_secret_post"
        for secret in (self._secret, login.grant["code"], login.grant["code_verifier"]):
            self._redactor.add_secret(secret)
        self.wanted.pop("scope", None)  # it was settled at the login
        self._take(await self._ask("authorization_code", self.wanted | login.grant))

    async def _renew(self, deadline: float | None) -> None:
        if self._credential.scheme == "oauth":
            self._take(await self._ask("client_credentials", self.wanted, deadline))
        else:
            fields = {**self.wanted, "refresh_token": self._refresh_token}
            self._take(await self._ask("refresh_token", fields, deadline))

    async def _ask(
        self, grant_type: str, fields: dict[str, str], deadline: float | None = None
    ) -> HttpReply:
        method = "client_secret_post" if self.secret_in_body else "client_secret_basic"
        client = ClientAuth(self._client_id, self._secret, method if self._secret else "none")
        form = prepare_token_request(grant_type, "", **fields)
        _, headers, body = client.prepare("POST", self.url, dict(_FORM), form)
        self._redactor.add_secret(headers.get("Authorization", "").removeprefix("Basic "))
        self._redactor.add_secret(quote_plus(self._secret))
        return await self._directory.http.request(
            "POST",
            self.url,
            headers=headers,
            body=body.encode(),
            supplied_by=self._directory.supplier_of(self.url),
            deadline=deadline,
        )

    def _take(self, reply: HttpReply) -> None:
        grant = as_object(reply.json_or_text())
        token, refresh = as_text(grant.get("access_token")), as_text(grant.get("refresh_token"))
        for issued in (token, refresh, as_text(grant.get("id_token"))):
            self._redactor.add_secret(issued)
        if reply.status != 200 or not re.fullmatch(r"[!-~]+", token):
            cause = error_in(grant) or "no usable access_token"
            raise TokenRefusedError(
                f"the token endpoint {reply.url} gave no token (HTTP {reply.status}, {cause})"
            )
        self._token, self._refresh_token = token, refresh or self._refresh_token
        try:
            self._renew_at = time.monotonic() + float(grant["expires_in"]) * _RENEW_AT
        except (KeyError, TypeError, ValueError):
            self._renew_at = math.inf  # then it is renewed when the agent refuses it


def _blames_resource(reply: HttpReply) -> bool:
    """Servers from before RFC 8707 have no code for it, and say so in prose."""
    said = error_in(as_object(reply.json_or_text())).lower()
    return reply.status >= 400 and ("invalid_target" in said or "resource" in said)
