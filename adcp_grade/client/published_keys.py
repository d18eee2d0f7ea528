"""An agent's public documents, and the way from its capabilities to its signing keys."""

from collections.abc import Awaitable, Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from adcp_grade.core import paths, urls
from adcp_grade.core.errors import UsageError
from adcp_grade.core.exchange import ASIDE, Exchange, Purpose
from adcp_grade.core.jsonvalue import JsonObject, as_text, objects_in, show
from adcp_grade.results.skips import SkipStep
from adcp_grade.signing.profiles import WEBHOOK_3_0, webhook_profile
from adcp_grade.spec.profile import AgentProfile
from adcp_grade.wire.http import HttpClient, HttpFault, guard

MAX_PAGE_BYTES = 256 * 1024
_AGENT_LISTS = ("agents[*]", "house.agents[*]", "brands[*].agents[*]")


class KeysNotFoundError(Exception):
    """The agent's own chain of documents breaks off. `exchange` is the last one fetched."""

    def __init__(self, code: str, message: str, exchange: Exchange | None = None) -> None:
        super().__init__(message)
        self.code, self.exchange = code, exchange


class Jwks(NamedTuple):
    keys: list[JsonObject]
    exchange: Exchange | None = None


async def fetch_public_page(
    http: HttpClient,
    url: str,
    agent_url: str,
    *,
    operation: str = "page",
    accept: str = "application/json",
    purpose: Purpose = ASIDE,
    agent: str = "",
) -> Exchange:
    """With no credential and no redirect. Raises SkipStep if the set-up keeps it out of reach."""
    page = await http.probe(
        operation,
        "GET",
        url,
        headers={"Accept": accept, "Accept-Encoding": "identity"},
        supplied_by=agent_url,
        max_bytes=MAX_PAGE_BYTES,
        purpose=purpose,
        agent=agent,
    )
    if page.fault and page.fault.kind == "certificate":  # the operator's trust, not compliance
        raise SkipStep("probe_skipped", page.fault.message)
    if page.fault and page.fault.kind == "blocked" and urls.origin(url):
        await _skip_if_private(url, agent_url)
    return page


async def _skip_if_private(url: str, agent_url: str) -> None:
    """An agent on a private network may rightly keep its documents there, out of our reach."""
    try:
        await guard.vetted_addresses(url, agent_url)
    except HttpFault as refusal:
        advice = "Serve it from a public address or from the agent's own origin."
        raise SkipStep("probe_skipped", f"{refusal.fault.message}. {advice}") from None


async def given_keys(http: HttpClient, source: str, option: str) -> Jwks:
    """From a file or a URL of the operator's."""
    from adcp_grade.signing.vectors import KeySet, read_json

    if not urls.origin(source):
        return Jwks(read_json(Path(source), KeySet).keys)
    reply = await http.probe("jwks", "GET", source, follow_redirects=True)
    if not isinstance(reply.fields.get("keys"), list):
        cause = reply.fault.message if reply.fault else f"HTTP {reply.status}, and no `keys` array"
        raise UsageError(f"{option} {source} is not a JWKS: {cause}.")
    return Jwks(objects_in(reply.fields["keys"]))


class KeyChain:
    """Capabilities name a brand.json, whose entry for the agent names a JWKS."""

    def __init__(
        self,
        fetch: Callable[[str], Awaitable[Exchange]],
        profile: AgentProfile,
        agent_urls: Sequence[str],
        version: str,
    ) -> None:
        """The first of `agent_urls` is the one that messages name."""
        self._fetch_page, self._profile, self._agent_urls = fetch, profile, agent_urls
        self._is_3_0 = webhook_profile(version) == WEBHOOK_3_0
        self.hops: list[Exchange] = []  # the documents that were found

    async def keys(self, use: str) -> Jwks:
        """`use` is a field of `identity.key_origins`. Raises KeysNotFoundError."""
        entry = self._own_entry(await self._brand_document())
        url, codes = as_text(entry.get("jwks_uri")), ("jwks_unreachable", "jwks_malformed")
        if not url:
            url = f"{urls.origin(entry['url'])}/.well-known/jwks.json"  # the spec's default
            codes = ("agents_jwks_uri_missing", "agents_jwks_uri_missing")
        jwks = await self._fetch("jwks", url, *codes)
        if not isinstance(jwks.fields.get("keys"), list):
            raise KeysNotFoundError("jwks_malformed", f"{jwks.url} has no `keys` array.", jwks)
        self._check_origin(f"identity.key_origins.{use}", jwks)
        return Jwks(objects_in(jwks.fields["keys"]), jwks)

    def _check_origin(self, capability: str, jwks: Exchange) -> None:
        """From 3.1, buyers refuse keys from another host than the one that the agent declares."""
        declared = as_text(self._profile.capability(capability))
        if declared and not self._is_3_0 and _host(declared) != _host(jwks.url):
            message = f"The keys are at {jwks.url}, but {capability} is {declared}."
            raise KeysNotFoundError("key_origin_mismatch", message, jwks)

    async def _brand_document(self) -> Exchange:
        codes = ("brand_json_unreachable", "brand_json_malformed")
        url = as_text(self._profile.capability("identity.brand_json_url"))
        if not url and not self._is_3_0:
            raise KeysNotFoundError(codes[0], "The capabilities have no identity.brand_json_url.")
        # 3.0 has no such field, and looks in the well-known place.
        url = url or f"{urls.origin(self._agent_urls[0])}/.well-known/brand.json"
        brand = await self._fetch("brand_json", url, *codes)
        moved_to = as_text(brand.fields.get("authoritative_location"))
        return await self._fetch("brand_json", moved_to, *codes) if moved_to else brand

    def _own_entry(self, brand: Exchange) -> JsonObject:
        listed = [entry for path in _AGENT_LISTS for entry in paths.resolve_all(brand.data, path)]
        entries = [entry for entry in objects_in(listed) if as_text(entry.get("url"))]
        ours = set(self._agent_urls)
        ours |= {url.partition("?")[0] for url in ours}  # a query may hold the operator's key
        own = [entry for entry in entries if entry["url"] in ours]
        if not own:
            others = show([entry["url"] for entry in entries])
            message = (
                f"{brand.url} has no agents[] entry for {self._agent_urls[0]}; it lists {others}. "
                "Buyers compare the URL byte for byte."
            )
            raise KeysNotFoundError("agents_jwks_uri_missing", message, brand)
        if len({show(entry.get("jwks_uri")) for entry in own}) > 1:
            message = f"{brand.url} gives {self._agent_urls[0]} more than one jwks_uri."
            raise KeysNotFoundError("brand_json_malformed", message, brand)
        return own[0]

    async def _fetch(self, what: str, url: str, unreachable: str, malformed: str) -> Exchange:
        reply = await self._fetch_page(url)
        reply.operation = what
        if reply.fault or reply.status != 200:
            cause = reply.fault_or_status
            raise KeysNotFoundError(unreachable, f"{url} cannot be fetched: {cause}.", reply)
        if not isinstance(reply.data, dict):
            raise KeysNotFoundError(malformed, f"{url} is not a JSON object.", reply)
        self.hops.append(reply)
        return reply


def _host(url: str) -> bytes:
    """In lower case and Punycode; empty if there is none."""
    import httpx

    try:
        return httpx.URL(url).raw_host
    except (httpx.InvalidURL, UnicodeError):
        return b""
