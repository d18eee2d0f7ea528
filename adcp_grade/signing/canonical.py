"""AdCP's URL canonicalisation, which gives `@target-uri` and `@authority`."""

import ipaddress
import re
import string
from typing import NamedTuple

import idna

from adcp_grade.core.urls import DEFAULT_PORTS
from adcp_grade.signing.profiles import SignatureError

# Not urlsplit, which drops control characters and cannot tell an empty query from none.
_URL = re.compile(
    r"(https?)://(?:[^/?#]*@)?([^/?#@]*)((?:/[^?#]*)?)(\?[^#]*)?(?:#.*)?",
    re.I | re.ASCII | re.DOTALL,
)
_HOST_AND_PORT = re.compile(r"(\[[0-9A-Fa-f:.]+\]|[^:\[\]]+)(?::([0-9]{0,5}))?")
_PRINTABLE_ASCII = re.compile(r"[!-~]*")
_ESCAPE = re.compile(r"%([0-9A-Fa-f]{2})")
_UNRESERVED = frozenset(string.ascii_letters + string.digits + "-._~")
_MAX_PORT = 65535


class Target(NamedTuple):
    uri: str
    authority: str


def canonical_target(url: str) -> Target:
    parts = _URL.fullmatch(url)
    if not parts:
        raise _malformed(url, "it is not an HTTP URL")
    scheme, path, query = parts[1].lower(), parts[3], parts[4] or ""
    if not _PRINTABLE_ASCII.fullmatch(path + query):
        raise _malformed(url, "its path or query has a character that must be percent-encoded")
    authority = canonical_authority(scheme, parts[2])
    path = _ESCAPE.sub(_normal_escape, _without_dot_segments(path))
    return Target(f"{scheme}://{authority}{path}{query}", authority)


def canonical_authority(scheme: str, authority: str) -> str:
    parts = _HOST_AND_PORT.fullmatch(authority)
    if not parts:
        raise _malformed(authority, "it is not a host with an optional port")
    try:
        host = _canonical_host(parts[1])
    except ValueError as error:
        raise _malformed(authority, str(error)) from error
    port = int(parts[2]) if parts[2] else DEFAULT_PORTS[scheme]
    if port > _MAX_PORT:
        raise _malformed(authority, f"its port is over {_MAX_PORT}")
    return host if port == DEFAULT_PORTS[scheme] else f"{host}:{port}"


def _canonical_host(host: str) -> str:
    if host.startswith("["):
        ipaddress.IPv6Address(host[1:-1])
        return host.lower()
    if not host.isascii():
        host = idna.encode(host, uts46=True, std3_rules=True).decode()
    host = host.lower().removesuffix(".")
    if not _PRINTABLE_ASCII.fullmatch(host) or "" in host.split("."):
        raise ValueError("the host has an empty or unprintable label")
    return host


def _without_dot_segments(path: str) -> str:
    """RFC 3986, 5.2.4. Empty segments count, so that `//` is kept."""
    segments = path.split("/")[1:]
    kept: list[str] = []
    for segment in segments:
        if segment == "..":
            del kept[-1:]
        elif segment != ".":
            kept.append(segment)
    if segments and segments[-1] in (".", ".."):
        kept.append("")
    return "/" + "/".join(kept)


def _normal_escape(escape: re.Match[str]) -> str:
    character = chr(int(escape[1], 16))
    return character if character in _UNRESERVED else escape[0].upper()


def _malformed(text: str, why: str) -> SignatureError:
    return SignatureError("target_uri_malformed", f"{text!r} has no canonical form: {why}")
