"""Redaction that leaves a recording fit to grade: each secret gets a stand-in of its own.

Under one mask, all sessions would be one session, and a rotated credential the old one.
"""

import hmac
import os
import re

import orjson

from adcp_grade.core.jsonvalue import Json, is_number
from adcp_grade.core.redaction import STAND_IN, Redactor, is_secret_header, is_secret_key
from adcp_grade.wire.http import HttpFault, parse_json

_SHORTEST_REPLACED = 16  # a shorter secret may be part of a word, which the redactor allows for
_PUBLIC_HEADER = re.compile(r"(www|proxy)-authenticate|signature-input|access-control-.*")
_SCHEME = re.compile(r"(?:bearer|basic|dpop) ", re.IGNORECASE)


def holds_secret(header: str) -> bool:
    return is_secret_header(header) and not _PUBLIC_HEADER.fullmatch(header)


def scheme_and_secret(value: str) -> tuple[str, str]:
    scheme = _SCHEME.match(value)
    return (scheme[0], value[scheme.end() :]) if scheme else ("", value)


class Masking:
    """The salt is never saved, so a guess at a secret cannot be checked against its stand-in."""

    def __init__(self) -> None:
        self.redactor = Redactor()
        self._salt = os.urandom(16)

    def text(self, text: str) -> str:
        echoed = [s for s in self.redactor.secrets if len(s) >= _SHORTEST_REPLACED and s in text]
        for secret in sorted(echoed, key=len, reverse=True):
            text = text.replace(secret, self._stand_in(secret))
        return self.redactor.text(text)

    def header(self, name: str, value: str) -> str:
        if not holds_secret(name):
            return self.text(value)
        scheme, secret = scheme_and_secret(value)
        return scheme + self._stand_in(secret)

    def body(self, raw: bytes) -> bytes:
        """Byte for byte if it holds no secret."""
        try:
            parsed = parse_json(raw)
        except HttpFault:
            return self._bytes(raw)
        masked = self._value(parsed)
        if masked != parsed:
            return orjson.dumps(masked)
        return self._bytes(raw)  # a repeated key may hide a value from the parser

    def _bytes(self, raw: bytes) -> bytes:
        # The redactor knows a secret in a form's field only after `?` or `&`.
        text = self.text("&" + raw.decode(errors="surrogateescape"))
        return text[1:].encode(errors="surrogateescape")

    def _value(self, value: Json, is_secret: bool = False) -> Json:
        if isinstance(value, list):
            return [self._value(item, is_secret) for item in value]
        if isinstance(value, dict):
            return {self.text(k): self._value(v, is_secret_key(k)) for k, v in value.items()}
        if is_secret and value and (isinstance(value, str) or is_number(value)):
            return self._stand_in(str(value))
        if not isinstance(value, str):
            return value
        if value.startswith("{"):  # MCP repeats the payload as text
            return self.body(value.encode()).decode()
        return self.text(value)

    def _stand_in(self, secret: str) -> str:
        raw = secret.encode(errors="replace")
        return STAND_IN + hmac.digest(self._salt, raw, "sha256").hex()[:24]
