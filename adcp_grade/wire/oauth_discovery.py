"""What an agent says about how to get a token for it (RFC 9728), and its issuer (RFC 8414)."""

import contextlib
import re

from msgspec import Struct

from adcp_grade.core.jsonvalue import JsonObject, as_object, as_text, strings_in
from adcp_grade.core.urls import (
    CARD_PATHS,
    ISSUER_DOCUMENT,
    RESOURCE_DOCUMENT,
    normalised,
    origin,
    well_known,
)
from adcp_grade.wire.http import HttpClient, HttpFault

_MAX_BYTES = 2**20
_OPENID_DOCUMENT = "openid-configuration"
_PARAMETER = re.compile(r'(\w+) *= *(?:"((?:[^"\\]|\\.)*)"|([^\s,]*))')
_PING = b'{"jsonrpc":"2.0","id":0,"method":"ping"}'


class TokenRefusedError(HttpFault):
    """The servers answered, but there is no token to be had from them."""

    def __init__(self, message: str) -> None:
        super().__init__("unreachable", message)


def error_in(fields: JsonObject) -> str:
    said = [as_text(fields.get(key)) for key in ("error", "error_description")]
    return ": ".join(filter(None, said))


class Resource(Struct, frozen=True):
    name: str  # what a token is asked for
    issuers: list[str] = []
    scope: str = ""


class Directory(Struct, frozen=True):
    """Looks things up for one agent, with no credential."""

    http: HttpClient
    agent_url: str
    routing_headers: dict[str, str]
    token_url: str  # as the operator gave it, or empty

    def supplier_of(self, url: str) -> str | None:
        """The agent, unless the operator named this origin and so put it past the guard."""
        return None if origin(url) == origin(self.token_url) else self.agent_url

    async def resource(self) -> Resource:
        challenge = await self._challenge()
        own, home = normalised(self.agent_url), origin(self.agent_url)
        for card_path in CARD_PATHS:
            own = own.removesuffix(card_path)
        places = [well_known(each, RESOURCE_DOCUMENT) for each in (own, f"{own}/mcp", home)]
        if named := challenge.get("resource_metadata"):
            places = [named]
        for place in dict.fromkeys(places):
            document = await self._document(place)
            name = as_text(document.get("resource"))
            # An agent that could name any resource would be handed a token for another service.
            if origin(name) and f"{own}/mcp/".startswith(f"{normalised(name)}/"):
                scope = challenge.get("scope") or " ".join(
                    strings_in(document.get("scopes_supported"))
                )
                return Resource(name, strings_in(document.get("authorization_servers")), scope)
        return Resource(own)

    async def issuer(self, resource: Resource) -> JsonObject:
        """The metadata of the agent's first issuer. MCP 2025-03-26 has it on the agent itself."""
        name = next(iter(resource.issuers), origin(self.agent_url))
        if not origin(name):
            raise TokenRefusedError(f"the agent's authorization server is no URL: {name}")
        bare = normalised(name)
        places = (
            well_known(bare, ISSUER_DOCUMENT),
            well_known(bare, _OPENID_DOCUMENT),
            f"{bare}/.well-known/{_OPENID_DOCUMENT}",
        )
        for place in dict.fromkeys(places):
            document = await self._document(place)
            if "token_endpoint" not in document:
                continue
            if document.get("issuer") != name:
                found = as_text(document.get("issuer"))
                raise TokenRefusedError(f"{place} describes the issuer '{found}', not '{name}'")
            return document
        raise TokenRefusedError(
            f"{name} has no OAuth metadata that the grader can fetch. For client credentials,"
            " pass --oauth-token-url"
        )

    async def _challenge(self) -> dict[str, str]:
        """The parameters of the 401 that a stranger gets, if that is what a stranger gets."""
        headers = {
            **self.routing_headers,
            "content-type": "application/json",
            "accept": "application/json, text/event-stream",
        }
        reply = await self.http.probe("ping", "POST", self.agent_url, headers=headers, body=_PING)
        found = _PARAMETER.findall(reply.headers.get("www-authenticate", "")[:4096])
        return {name.lower(): quoted or bare for name, quoted, bare in found}

    async def _document(self, url: str) -> JsonObject:
        is_agents = origin(url) == origin(self.agent_url)
        with contextlib.suppress(HttpFault):
            reply = await self.http.request(
                "GET",
                url,
                headers={
                    **(self.routing_headers if is_agents else {}),
                    "accept": "application/json",
                },
                supplied_by=self.supplier_of(url),
                follow_redirects=True,
                max_bytes=_MAX_BYTES,
            )
            if reply.status == 200:
                return as_object(reply.json())
        return {}
