"""The structured header fields of a signature: Signature-Input, Signature and Content-Digest."""

import hashlib
import re
from typing import Any, NamedTuple, cast

import http_sf

from adcp_grade.signing import jws
from adcp_grade.signing.profiles import Encoding, SignatureError

LABEL = "sig1"

_BASE64URL_MEMBER = re.compile(r"=:[A-Za-z0-9_-]*:")
_TO_BASE64 = str.maketrans("-_", "+/")


class SignatureInput(NamedTuple):
    components: tuple[str, ...]
    params: dict[str, Any]

    def serialise(self) -> str:
        inner_list: Any = [([(name, {}) for name in self.components], self.params)]
        return http_sf.ser(inner_list)


def byte_sequence(value: bytes, encoding: Encoding) -> str:
    if encoding == "base64":
        return http_sf.ser(value)
    return f":{jws.encode(value)}:"


def content_digest(body: bytes, encoding: Encoding) -> str:
    return f"sha-256={byte_sequence(hashlib.sha256(body).digest(), encoding)}"


def parse_signature_input(header: str) -> tuple[str, SignatureInput]:
    """The one signature that a verifier reads, `sig1` or else the first, with its label."""
    members = _dictionary("Signature-Input", header)
    label = LABEL if LABEL in members else next(iter(members))
    items, params = members[label]
    if not isinstance(items, list) or any(type(name) is not str or more for name, more in items):
        raise malformed("Signature-Input does not list its components as plain strings")
    components = tuple(name for name, _ in items)
    if len(set(components)) < len(components):
        raise malformed("Signature-Input lists a component twice")
    return label, SignatureInput(components, params)


def parse_byte_members(name: str, header: str, encoding: Encoding) -> dict[str, bytes]:
    """The byte sequences of Signature or Content-Digest, by label or algorithm.

    A base64url verifier also reads standard base64, but not a mixture: that stays untranslated,
    and so fails to parse.
    """
    if encoding == "base64url":
        header = _BASE64URL_MEMBER.sub(lambda member: member[0].translate(_TO_BASE64), header)
    members = _dictionary(name, header)
    return {key: value for key, (value, _) in members.items() if isinstance(value, bytes)}


def malformed(message: str) -> SignatureError:
    return SignatureError("signature_header_malformed", message)


def _dictionary(name: str, header: str) -> dict[str, tuple[Any, dict[str, Any]]]:
    def refuse_duplicate(key: str, _where: str) -> None:
        raise malformed(f"{name} has '{key}' twice")

    try:
        text = header.encode("ascii")
        members = http_sf.parse(text, tltype="dictionary", on_duplicate_key=refuse_duplicate)
    except ValueError as error:
        raise malformed(f"{name} is not a structured field: {error}") from error
    if not members:
        raise malformed(f"{name} is empty")
    return cast(dict[str, tuple[Any, dict[str, Any]]], members)
