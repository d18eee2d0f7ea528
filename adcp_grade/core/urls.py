"""What the grader needs to know about a URL, with no network access."""

import ipaddress
import string
from functools import lru_cache
from urllib.parse import quote, urlsplit

DEFAULT_PORTS = {"http": 80, "https": 443}
CARD_PATHS = ("/.well-known/agent-card.json", "/.well-known/agent.json")
RESOURCE_DOCUMENT, ISSUER_DOCUMENT = "oauth-protected-resource", "oauth-authorization-server"


def origin(url: str) -> str:
    """`scheme://host[:port]` in lower case, less a default port; empty if there is none."""
    try:
        parts = urlsplit(url)
        host, port = parts.hostname, parts.port
    except ValueError:
        return ""
    if not host or parts.scheme not in DEFAULT_PORTS:
        return ""
    host = f"[{host}]" if ":" in host else host
    suffix = "" if port in (None, DEFAULT_PORTS[parts.scheme]) else f":{port}"
    return f"{parts.scheme}://{host}{suffix}"


def normalised(url: str) -> str:
    """Origin and path, less a trailing slash. Text that is not an HTTP URL is returned as it is."""
    return origin(url) + urlsplit(url).path.rstrip("/") if origin(url) else url


def request_target(url: str) -> str:
    """Path and query as written, with only spaces, controls and non-ASCII text escaped."""
    parts = urlsplit(url)
    query = f"?{parts.query}" if "?" in url.partition("#")[0] else ""
    return quote((parts.path or "/") + query, safe=string.punctuation, errors="surrogateescape")


def well_known(url: str, name: str) -> str:
    """RFC 8414 and RFC 9728 put the well-known segment between the host and the path."""
    path, query = urlsplit(url)[2:4]
    if name == ISSUER_DOCUMENT or path == "/":
        path = path.rstrip("/")
    return f"{origin(url)}/.well-known/{name}{path}{f'?{query}' if query else ''}"


def agent_identity(url: str) -> str:
    """The agent that a URL names, whichever of its transport endpoints the URL is."""
    identity = normalised(url)
    for suffix in ("/mcp", "/a2a", "/sse", *CARD_PATHS):
        if identity.endswith(suffix) and identity != origin(url):
            return identity.removesuffix(suffix)
    return identity


def is_unspecified(url: str) -> bool:
    """Whether the host is `0.0.0.0` or `[::]`, which a server binds and nobody can call."""
    try:
        address = ipaddress.ip_address(urlsplit(url).hostname or "")
    except ValueError:
        return False
    return (getattr(address, "ipv4_mapped", None) or address).is_unspecified


@lru_cache(maxsize=64)
def is_loopback(url: str) -> bool:
    host = (urlsplit(url).hostname or "") if origin(url) else ""
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
