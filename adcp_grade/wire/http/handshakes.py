"""TLS handshakes that offer a server only what it should refuse. No request follows one."""

import asyncio
import ssl
import warnings
from typing import Literal, NamedTuple
from urllib.parse import urlsplit

from adcp_grade.core.options import Network

Offer = Literal["usual", "old_versions", "weak_suites"]

# Security level 0 lets this machine's OpenSSL offer what its own policy forbids.
_EVERY_SUITE = "ALL:COMPLEMENTOFALL:@SECLEVEL=0"
_AEAD_MODES = ("GCM", "CHACHA20", "CCM")
_OWN_REFUSALS = ("NO_PROTOCOLS_AVAILABLE", "NO_CIPHERS_AVAILABLE", "NO_CIPHER_MATCH")


class Handshake(NamedTuple):
    version: str
    suite: str
    certificate: bytes  # DER


class NotOfferedError(Exception):
    """The offer never reached the server, so its silence shows nothing."""


async def shake_hands(url: str, offer: Offer, network: Network) -> Handshake | None:
    """What was agreed, or None if the server refused."""
    parts, context = urlsplit(url), _context(offer, network)
    try:
        async with asyncio.timeout(network.timeout):
            _, writer = await asyncio.open_connection(parts.hostname, parts.port or 443)
    except OSError as error:
        raise NotOfferedError(f"no connection could be made ({error})") from None
    try:
        async with asyncio.timeout(network.timeout):
            await writer.start_tls(context, server_hostname=parts.hostname)
        session = writer.get_extra_info("ssl_object")
        certificate = session.getpeercert(binary_form=True) or b""
        return Handshake(session.version(), session.cipher()[0], certificate)
    except OSError as error:
        if isinstance(error, ssl.SSLError) and error.reason in _OWN_REFUSALS:
            raise NotOfferedError("this machine's OpenSSL cannot offer it") from None
        return None
    finally:
        writer.transport.abort()


def _context(offer: Offer, network: Network) -> ssl.SSLContext:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    # Nothing is sent, and the run's own connections have already checked who the server is.
    context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    try:
        context.set_ciphers(_EVERY_SUITE)
        if network.client_cert:
            context.load_cert_chain(network.client_cert, network.client_key)
        if offer == "old_versions":
            with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
                context.minimum_version = ssl.TLSVersion.TLSv1
                context.maximum_version = ssl.TLSVersion.TLSv1_1
        elif offer == "weak_suites":
            context.maximum_version = ssl.TLSVersion.TLSv1_2
            names = [suite["name"] for suite in context.get_ciphers()]
            context.set_ciphers(":".join([*filter(_is_forbidden, names), "@SECLEVEL=0"]))
    except (OSError, ValueError):
        raise NotOfferedError("this machine's OpenSSL cannot offer it") from None
    return context


def _is_forbidden(suite: str) -> bool:
    """OpenSSL's name for a suite begins with its key exchange, unless that is static RSA."""
    is_ephemeral = suite.startswith(("ECDHE-", "DHE-"))
    is_aead = any(mode in suite for mode in _AEAD_MODES)
    return not suite.startswith("TLS_") and not (is_ephemeral and is_aead)
