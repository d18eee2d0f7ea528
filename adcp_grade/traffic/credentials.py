"""The credentials in recorded requests, which no report may show."""

import base64
import hashlib
from contextlib import suppress

from adcp_grade.core.exchange import Round
from adcp_grade.core.redaction import Redactor
from adcp_grade.traffic.masking import holds_secret, scheme_and_secret

_PRINCIPAL_HEADERS = ("authorization", "x-adcp-auth", "x-api-key")
_SHORTEST = 6  # masking anything shorter would garble ordinary words
_MAX_PASSING = 200


def principal_secrets(round: Round) -> set[str]:
    """What identifies the caller, in each form that an agent might echo."""
    secrets = set()
    for name in _PRINCIPAL_HEADERS:
        scheme, secret = scheme_and_secret(round.request_headers.get(name, ""))
        secrets.add(secret)
        if scheme.lower() == "basic ":
            with suppress(ValueError):
                secrets.add(base64.b64decode(secret).decode().partition(":")[2])
    return secrets - {""}


def scope_of(round: Round) -> str:
    """Calls with one credential belong together."""
    return hashlib.sha256(repr(sorted(principal_secrets(round))).encode()).hexdigest()[:12]


class Credentials:
    """Teaches a redactor the latest secrets, and for good those of calls that a report shows."""

    def __init__(self, redactor: Redactor) -> None:
        self._redactor = redactor
        self._passing: dict[str, None] = {}

    def note(self, round: Round, *, for_good: bool = False) -> None:
        headers = round.request_headers
        others = {value for name, value in headers.items() if holds_secret(name)}
        for secret in principal_secrets(round) | {scheme_and_secret(v)[1] for v in others}:
            if len(secret) < _SHORTEST:
                continue
            if secret not in self._redactor.secrets:
                self._redactor.add_secret(secret)
                self._passing[secret] = None
            if for_good:
                self._passing.pop(secret, None)
        while len(self._passing) > _MAX_PASSING:
            oldest = next(iter(self._passing))
            del self._passing[oldest]
            self._redactor.secrets.discard(oldest)
