"""The keys that an agent signs webhooks with: finding them, and the steps that grade that."""

from pathlib import Path
from typing import NamedTuple

from adcp_grade.core import paths, urls
from adcp_grade.core.errors import UsageError
from adcp_grade.core.exchange import Exchange
from adcp_grade.core.jsonvalue import JsonObject, as_text, objects_in, show, strings_in
from adcp_grade.results.skips import SkipStep
from adcp_grade.signing import jws
from adcp_grade.signing.profiles import WEBHOOK_3_0, webhook_profile
from adcp_grade.storyboard.steps.base import STEPS, StepOutcome
from adcp_grade.storyboard.steps.fetching import fetch_page
from adcp_grade.storyboard.steps.state import Turn
from adcp_grade.storyboard.steps.webhooks.watch import fault, held

REVOCATIONS = "/.well-known/governance-revocations.json"  # one list for keys of every purpose
_AGENT_LISTS = ("agents[*]", "house.agents[*]", "brands[*].agents[*]")
_KEY_ORIGIN = "identity.key_origins.webhook_signing"
_PUBLISHED = "brand.json leads to the agent's JWKS"


class KeysNotFoundError(Exception):
    """The agent's own chain of documents breaks off. `exchange` is the last one fetched."""

    def __init__(self, code: str, message: str, exchange: Exchange | None = None) -> None:
        super().__init__(message)
        self.code, self.exchange = code, exchange


class Jwks(NamedTuple):
    keys: list[JsonObject]
    exchange: Exchange | None = None


def is_revoked(jwk: JsonObject) -> bool:
    return jwk.get("status") == "revoked" or jwk.get("revoked") is True


@STEPS.register("fetch_brand_jwks")
async def fetch_brand_jwks(turn: Turn) -> StepOutcome:
    if turn.env.options.webhooks.jwks:
        raise SkipStep("probe_skipped", "The keys come from --webhook-jwks, not from brand.json.")
    try:
        jwks = await signing_keys(turn)
    except KeysNotFoundError as error:
        remediation = "To grade signatures before the keys are published, pass --webhook-jwks."
        finding = fault(error.code, _PUBLISHED, str(error), remediation=remediation)
        return StepOutcome(error.exchange, findings=[finding], checks_apply=False)
    return StepOutcome(jwks.exchange, findings=[held(_PUBLISHED)])


@STEPS.register("assert_jwks_purpose")
async def assert_jwks_purpose(turn: Turn) -> StepOutcome:
    description = "The JWKS has a key that may sign webhooks"
    purposes = webhook_profile(turn.env.facts.version).key_purposes
    try:
        keys, exchange = await signing_keys(turn)
    except KeysNotFoundError as error:
        finding = fault("webhook_signing_keys_unpublished", description, str(error))
        return StepOutcome(error.exchange, findings=[finding], checks_apply=False)
    fitting = [key for key in keys if key.get("adcp_use") in purposes]
    if not keys:
        finding = fault("webhook_signing_keys_unpublished", description, "The JWKS is empty.")
    elif not fitting:
        details = {"expected": list(purposes), "actual": [key.get("adcp_use") for key in keys]}
        message = "No key has an adcp_use that may sign webhooks."
        finding = fault("webhook_signing_keys_wrong_purpose", description, message, **details)
    elif all(map(is_revoked, fitting)):
        finding = fault(
            "webhook_signing_keys_all_revoked", description, "Each such key is revoked."
        )
    else:
        finding = held(description)
    return StepOutcome(exchange, findings=[finding])


async def signing_keys(turn: Turn) -> Jwks:
    """Fetched at each need, so that a key rotated in mid-run is found."""
    if given := turn.env.options.webhooks.jwks:
        return await _operators_keys(turn, given)
    brand = await _brand_document(turn)
    entry = _own_entry(turn, brand)
    if not as_text(entry.get("jwks_uri")):
        url = f"{urls.origin(entry['url'])}/.well-known/jwks.json"  # the spec's default
        jwks = await _fetch(turn, "jwks", url, "agents_jwks_uri_missing", "agents_jwks_uri_missing")
    else:
        jwks = await _fetch(turn, "jwks", entry["jwks_uri"], "jwks_unreachable", "jwks_malformed")
    if not isinstance(jwks.fields.get("keys"), list):
        raise KeysNotFoundError("jwks_malformed", f"{jwks.url} has no `keys` array.", jwks)
    _check_key_origin(turn, jwks)
    return Jwks(objects_in(jwks.fields["keys"]), jwks)


async def fetch_revocations(turn: Turn) -> Exchange | None:
    """The operator's list, at the origin of its brand.json. An operator need not publish one."""
    if turn.env.options.webhooks.jwks:
        return None
    home = as_text(turn.agent.profile.capability("identity.brand_json_url")) or turn.agent_url
    if not urls.origin(home):
        return None
    page = await fetch_page(turn, urls.origin(home) + REVOCATIONS)
    return page if page.status == 200 and not page.fault else None


async def revoked_kids(turn: Turn, keys: list[JsonObject]) -> list[str]:
    """Those that the key set marks, and those that the operator lists."""
    page = await fetch_revocations(turn)
    listing = jws.from_document(page.envelope) if page else None
    listed = strings_in(listing.claims.get("revoked_kids")) if listing else []
    return [*listed, *(as_text(key.get("kid")) for key in keys if is_revoked(key))]


def _check_key_origin(turn: Turn, jwks: Exchange) -> None:
    """From 3.1, buyers refuse keys from another host than the one that the agent declares."""
    declared = as_text(turn.agent.profile.capability(_KEY_ORIGIN))
    is_checked = declared and webhook_profile(turn.env.facts.version) != WEBHOOK_3_0
    if is_checked and _host(declared) != _host(jwks.url):
        message = f"The keys are at {jwks.url}, but {_KEY_ORIGIN} is {declared}."
        raise KeysNotFoundError("key_origin_mismatch", message, jwks)


def _host(url: str) -> bytes:
    """In lower case and Punycode; empty if there is none."""
    import httpx

    try:
        return httpx.URL(url).raw_host
    except (httpx.InvalidURL, UnicodeError):
        return b""


async def _operators_keys(turn: Turn, source: str) -> Jwks:
    from adcp_grade.signing.vectors import KeySet, read_json

    if not urls.origin(source):
        return Jwks(read_json(Path(source), KeySet).keys)
    reply = await turn.env.http.probe("jwks", "GET", source, follow_redirects=True)
    if not isinstance(reply.fields.get("keys"), list):
        cause = reply.fault.message if reply.fault else f"HTTP {reply.status}, and no `keys` array"
        raise UsageError(f"--webhook-jwks {source} is not a JWKS: {cause}.")
    return Jwks(objects_in(reply.fields["keys"]))


async def _brand_document(turn: Turn) -> Exchange:
    codes = ("brand_json_unreachable", "brand_json_malformed")
    url = as_text(turn.agent.profile.capability("identity.brand_json_url"))
    if not url and webhook_profile(turn.env.facts.version) != WEBHOOK_3_0:
        raise KeysNotFoundError(codes[0], "The capabilities have no identity.brand_json_url.")
    # 3.0 has no such field, and looks in the well-known place.
    url = url or f"{urls.origin(turn.agent_url)}/.well-known/brand.json"
    brand = await _fetch(turn, "brand_json", url, *codes)
    moved_to = as_text(brand.fields.get("authoritative_location"))
    return await _fetch(turn, "brand_json", moved_to, *codes) if moved_to else brand


def _own_entry(turn: Turn, brand: Exchange) -> JsonObject:
    listed = [entry for path in _AGENT_LISTS for entry in paths.resolve_all(brand.data, path)]
    entries = [entry for entry in objects_in(listed) if as_text(entry.get("url"))]
    ours = {*turn.agent.urls, turn.transport.endpoint}
    ours |= {url.partition("?")[0] for url in ours}  # a query may hold the operator's key
    own = [entry for entry in entries if entry["url"] in ours]
    if not own:
        others = show([entry["url"] for entry in entries])
        message = (
            f"{brand.url} has no agents[] entry for {turn.agent_url}; it lists {others}. "
            "Buyers compare the URL byte for byte."
        )
        raise KeysNotFoundError("agents_jwks_uri_missing", message, brand)
    if len({show(entry.get("jwks_uri")) for entry in own}) > 1:
        message = f"{brand.url} gives {turn.agent_url} more than one jwks_uri."
        raise KeysNotFoundError("brand_json_malformed", message, brand)
    return own[0]


async def _fetch(turn: Turn, what: str, url: str, unreachable: str, malformed: str) -> Exchange:
    reply = await fetch_page(turn, url)
    reply.operation = what
    if reply.fault or reply.status != 200:
        cause = reply.fault.message if reply.fault else f"HTTP {reply.status}"
        raise KeysNotFoundError(unreachable, f"{url} cannot be fetched: {cause}.", reply)
    if not isinstance(reply.data, dict):
        raise KeysNotFoundError(malformed, f"{url} is not a JSON object.", reply)
    return reply
