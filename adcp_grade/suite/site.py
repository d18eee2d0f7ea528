"""Suites from the protocol's site, or from a mirror of it."""

import hashlib
import os

import orjson

from adcp_grade.core import urls
from adcp_grade.core.errors import UsageError
from adcp_grade.core.jsonvalue import JsonObject, as_object, as_text, objects_in
from adcp_grade.core.options import Network
from adcp_grade.spec.versions import is_version
from adcp_grade.suite.adding import add_download, staging
from adcp_grade.suite.site_memory import LISTING, Listing, mark_sought
from adcp_grade.suite.store import StoredSuite, mark_withheld
from adcp_grade.wire.http import HttpClient, HttpFault

_ADDRESS = "https://adcontextprotocol.org/protocol/"
_LIST_SECONDS = 10
_DOWNLOAD_SECONDS = 300
_MAX_BYTES = 128 * 2**20


class SiteUnreachableError(Exception):
    """The site gave no usable answer, so another source is worth trying."""


def site_url() -> str:
    return (os.environ.get("ADCP_GRADE_SUITE_URL") or _ADDRESS).rstrip("/") + "/"


async def ask_site(network: Network, seconds: float = _LIST_SECONDS) -> Listing:
    """The site's list of versions. The cache and the store take note of it."""
    body = await _get(site_url(), network, seconds)
    try:
        entries = objects_in(as_object(orjson.loads(body)).get("versions"))
    except orjson.JSONDecodeError:
        entries = []
    listing = Listing()
    for entry in entries:
        version = as_text(entry.get("version"))
        if is_version(version):
            (listing.withheld if _is_withheld(entry) else listing.offered).append(version)
    if not listing.offered and not listing.withheld:
        raise SiteUnreachableError(f"{site_url()} gave no list of versions")
    listing.remember()
    mark_sought(LISTING)
    mark_withheld(listing)
    return listing


def _is_withheld(entry: JsonObject) -> bool:
    return (
        entry.get("published") is False
        or entry.get("withdrawn") is True
        or entry.get("stability") in ("unpublished", "withdrawn")
    )


async def fetch_from_site(version: str, network: Network) -> StoredSuite:
    url = f"{site_url()}{version}.tgz"
    checksum = await _get(f"{url}.sha256", network, _LIST_SECONDS)
    tarball = await _get(url, network, _DOWNLOAD_SECONDS)
    if checksum.lower().split()[:1] != [hashlib.sha256(tarball).hexdigest().encode()]:
        raise UsageError(f"{url} does not match its checksum. Nothing was installed.")
    with staging(url) as scratch:
        archive = scratch / "download.tgz"
        archive.write_bytes(tarball)
        return add_download(archive, scratch, url, version)


async def _get(url: str, network: Network, seconds: float) -> bytes:
    if "@" in url.partition("://")[2].partition("/")[0]:
        raise UsageError("ADCP_GRADE_SUITE_URL has a user name in it. A mirror must need none.")
    # Of the run's settings, the client certificate and the timeout are for the agent alone.
    allow_http = url.startswith("http:") and (network.allow_http or urls.is_loopback(url))
    client = HttpClient(Network(allow_http=allow_http, timeout=seconds, ca_file=network.ca_file))
    try:
        client.check(url)
        reply = await client.request("GET", url, follow_redirects=True, max_bytes=_MAX_BYTES)
    except HttpFault as error:
        raise SiteUnreachableError(error.fault.message) from None
    except UsageError as error:
        raise UsageError(f"Cannot ask for a suite: {error}") from None
    finally:
        await client.aclose()
    if reply.status != 200:
        raise SiteUnreachableError(f"{url} answered HTTP {reply.status}")
    return reply.body
