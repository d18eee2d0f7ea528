"""What the grader needs to know about a URL, with no network access."""

import ipaddress
import re
import string
from collections.abc import Iterator
from functools import lru_cache
from urllib.parse import quote, urlsplit

DEFAULT_PORTS = {"http": 80, "https": 443}
CARD_PATHS = ("/.well-known/agent-card.json", "/.well-known/agent.json")
RESOURCE_DOCUMENT, ISSUER_DOCUMENT = "oauth-protected-resource", "oauth-authorization-server"

# For finding the parts of an operator's URL that could be a credential, whatever they are called.
_SHORTEST_VALUE, _SHORTEST_SEGMENT = 4, 8
# What people write in an ordinary path: short words, versions and dates, joined by punctuation.
_WORD = re.compile(r"[A-Z]?[a-z]{1,15}|[0-9]{1,4}|v[0-9]{1,2}(?:[a-z]{4,5}[0-9]?)?|\w{0,3}")
_MOST_WORDS = 4
_ANNOUNCES_SECRET = re.compile(r"(?:^|[^a-z])(?:sk|(?:api)?key|token|secret)s?(?:$|[^a-z])", re.I)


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
    address = f"{origin(url)}/.well-known/{name}{path}"
    return f"{address}?{query}" if query else address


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


def query_members(url: str) -> Iterator[tuple[str, str]]:
    """Each name, with its `=`, and value that is long enough to be a key. The name may be empty."""
    query = url.partition("#")[0].partition("?")[2]
    for member in query.split("&"):
        name, equals, value = member.partition("=")
        if not value.strip("="):  # a bare key, perhaps with the padding of base64
            name, equals, value = "", "", member
        if len(value) >= _SHORTEST_VALUE:
            yield name + equals, value


def path_keys(url: str) -> Iterator[str]:
    """Each segment of the path that reads as a key, or follows a word such as `token`."""
    segments = re.split(r"[?#]", url)[0].partition("://")[2].split("/")[1:]
    for before, segment in zip(["", *segments], segments, strict=False):
        is_announced = _ANNOUNCES_SECRET.search(f"{before}/{segment}")
        if len(segment) >= _SHORTEST_SEGMENT and (is_announced or not is_ordinary(segment)):
            yield segment


def is_ordinary(text: str) -> bool:
    words = re.split(r"[-_.]", text)
    return len(words) <= _MOST_WORDS and all(map(_WORD.fullmatch, words))
