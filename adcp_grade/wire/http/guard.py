"""Keeps a URL that an agent supplied from reaching into the operator's own network."""

import asyncio
import ipaddress
import socket
from urllib.parse import urlsplit

from adcp_grade.core.urls import is_loopback
from adcp_grade.wire.http.reply import HttpFault

Address = ipaddress.IPv4Address | ipaddress.IPv6Address

_NAT64 = ipaddress.IPv6Network("64:ff9b::/96")


async def resolve(host: str) -> list[str]:
    found = await asyncio.get_running_loop().getaddrinfo(host, None, type=socket.SOCK_STREAM)
    return list(dict.fromkeys(str(entry[4][0]) for entry in found))


async def vetted_addresses(url: str, agent_url: str) -> list[str]:
    """Where `url` may be fetched from; empty if its host has no address.

    The caller must connect to one of these and not to the name, which could resolve elsewhere
    the second time.
    """
    host = urlsplit(url).hostname or ""
    try:
        addresses = await resolve(host)
    except (OSError, UnicodeError):
        return []
    for address in addresses:
        if not is_allowed(address, agent_is_local=is_loopback(agent_url)):
            raise HttpFault(
                "blocked",
                f"{url} was not fetched: the agent supplied it, and {host} is at the private"
                f" address {address}",
            )
    return addresses


def is_allowed(text: str, *, agent_is_local: bool) -> bool:
    address = _unwrapped(ipaddress.ip_address(text))
    if address.is_link_local or address.is_multicast:  # clouds serve credentials on link-local
        return False
    if agent_is_local:
        return True
    site_local = isinstance(address, ipaddress.IPv6Address) and address.is_site_local
    return address.is_global and not address.is_reserved and not site_local


def _unwrapped(address: Address) -> Address:
    """The IPv4 address that an IPv6 one stands for, if it does."""
    if isinstance(address, ipaddress.IPv4Address):
        return address
    if address in _NAT64:
        return ipaddress.IPv4Address(address.packed[-4:])
    return address.ipv4_mapped or address.sixtofour or address
