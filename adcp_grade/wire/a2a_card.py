"""Finding an A2A agent card, and the JSON-RPC interface that it names."""

from urllib.parse import urljoin, urlsplit

from msgspec import Struct

from adcp_grade.core.errors import NoVerdictError
from adcp_grade.core.exchange import Exchange
from adcp_grade.core.jsonvalue import JsonObject, as_object, as_text, objects_in
from adcp_grade.core.urls import (
    CARD_PATHS,
    is_loopback,
    is_unspecified,
    normalised,
    origin,
    request_target,
)
from adcp_grade.wire.channel import Channel
from adcp_grade.wire.http import HttpFault
from adcp_grade.wire.jsonrpc import record_error

PROFILE = "https://adcontextprotocol.org/extensions/adcp/v3"


class Interface(Struct, frozen=True):
    url: str
    is_v1: bool  # else 0.3
    has_profile: bool  # the card lists AdCP's extension of A2A 1.0
    tenant: str
    skills: frozenset[str]
    card: JsonObject  # the public one

    @property
    def has_extended_card(self) -> bool:
        in_v1 = as_object(self.card.get("capabilities")).get("extendedAgentCard")
        return in_v1 is True or self.card.get("supportsAuthenticatedExtendedCard") is True


def is_card_url(url: str) -> bool:
    return urlsplit(url).path.endswith(".json")


def card_urls(url: str) -> list[str]:
    if is_card_url(url):
        return [url]
    query = f"?{urlsplit(url).query}".rstrip("?")
    bases = dict.fromkeys([normalised(url), origin(url)])
    return [base + path + query for base in bases for path in CARD_PATHS]


async def read_card(channel: Channel, card_url: str) -> Interface | Exchange:
    """The interface in the card at a URL, or the exchange that shows why there is none."""
    attempt = Exchange(transport="a2a", operation="agent card", url=card_url)
    with channel.recording(attempt):
        headers = {"accept": "application/json", "a2a-version": "1.0"}
        reply = await channel.send("GET", card_url, headers, channel.terms())
        attempt.status, attempt.headers = reply.status, reply.headers
        if reply.status >= 400:
            record_error(attempt, reply.json_or_text())
            return attempt
        interface = _interface(as_object(reply.json()), reply.url, channel.agent_url)
        # A host's own card speaks for a URL with a path only if it leads there.
        given = f"{normalised(channel.agent_url)}/"
        beside = card_url == channel.agent_url or card_url.startswith(given)
        if not beside and not f"{normalised(interface.url)}/".startswith(given):
            raise HttpFault("malformed", f"the card is for another endpoint, {interface.url}")
        if (
            origin(interface.url) != origin(card_url)
            and not channel.principal.credential.is_anonymous
        ):
            raise NoVerdictError(
                "unreachable",
                f"The agent card at {card_url} names the endpoint {interface.url}. Credentials"
                f" go only to {origin(card_url)}: correct the card, or grade that URL instead.",
            )
        return interface
    return attempt


def _interface(card: JsonObject, card_url: str, agent_url: str) -> Interface:
    preferred = {"url": card.get("url"), "transport": card.get("preferredTransport") or "JSONRPC"}
    in_old_form = [preferred, *objects_in(card.get("additionalInterfaces"))]
    offered = objects_in(card.get("supportedInterfaces"))
    offered += [{"protocolVersion": "0.3"} | entry for entry in in_old_form]
    known = [e for e in offered if as_text(e.get("url")) and _major_version(e) in ("0", "1")]
    usable = [entry for entry in known if _binding(entry) == "JSONRPC"]
    if not usable:  # a rule fails such a card, and the agent behind it can be graded all the same
        usable = [entry for entry in known if not _binding(entry)]
    if not usable:
        raise HttpFault("malformed", "the card names no JSON-RPC endpoint for A2A 0.3 or 1.0")
    chosen = max(usable, key=_major_version)
    extensions = objects_in(as_object(card.get("capabilities")).get("extensions"))
    is_v1 = _major_version(chosen) == "1"
    return Interface(
        url=_endpoint(chosen["url"], card_url, agent_url),
        is_v1=is_v1,
        has_profile=is_v1 and any(each.get("uri") == PROFILE for each in extensions),
        tenant=as_text(chosen.get("tenant")),
        skills=skills_in(card),
        card=card,
    )


def skills_in(card: JsonObject) -> frozenset[str]:
    names = (as_text(s.get("id")) or as_text(s.get("name")) for s in objects_in(card.get("skills")))
    return frozenset(filter(None, names))


def _binding(entry: JsonObject) -> str:
    return as_text(entry.get("protocolBinding") or entry.get("transport")).upper()


def _major_version(entry: JsonObject) -> str:
    return (as_text(entry.get("protocolVersion")) or "1").partition(".")[0]


def _endpoint(named: str, card_url: str, agent_url: str) -> str:
    try:
        url = urljoin(card_url, named)
    except ValueError:
        url = ""
    if not origin(url):
        raise HttpFault("malformed", f"the card's endpoint is not an HTTP URL: {named}")
    there, here = urlsplit(url), urlsplit(agent_url)
    # A local server calls itself localhost or 127.0.0.1 as it pleases.
    both_local = is_loopback(agent_url) and is_loopback(url)
    is_alias = both_local and (there.scheme, there.port) == (here.scheme, here.port)
    # One that names the address it binds knows nothing of the proxy or port mapping before it.
    if is_alias or is_unspecified(url):
        return origin(agent_url) + request_target(url)
    return url
