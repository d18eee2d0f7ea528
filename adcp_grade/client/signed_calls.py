"""Signing the operator's calls, for an agent that wants some of them signed."""

import re
from pathlib import Path
from typing import TYPE_CHECKING, get_args

import msgspec

from adcp_grade.core.document import read_text
from adcp_grade.core.errors import UsageError
from adcp_grade.core.exchange import Exchange
from adcp_grade.core.jsonvalue import JsonObject, as_text, objects_in, strings_in
from adcp_grade.core.options import DigestPolicy, RunOptions
from adcp_grade.core.redaction import Redactor
from adcp_grade.results.skips import Skip
from adcp_grade.signing.profiles import REQUEST, Profile, SignatureError, request_profile
from adcp_grade.spec.profile import AgentProfile
from adcp_grade.wire.http import HttpFault

if TYPE_CHECKING:
    from adcp_grade.signing.keys import SigningKey

SIGNATURE_REQUIRED = "request_signature_required"

# A scheme, or one of its parameters (RFC 9110, 11.6.1).
_CHALLENGE_PART = re.compile(r'([^\s,="]+)(?:\s*=\s*(?:"((?:[^"\\]|\\.)*)"?|([^\s,]*)))?')


def signature_error(exchange: Exchange) -> str | None:
    """The code in the reply's `Signature` challenge, which may be one of several."""
    scheme = ""
    for part in _CHALLENGE_PART.finditer(exchange.headers.get("www-authenticate", "")):
        name, value = part[1].lower(), part[2] if part[2] is not None else part[3]
        if value is None:
            scheme = name
        elif (scheme, name) == ("signature", "error"):
            return value
    return None


def signature_refusal(exchange: Exchange) -> str | None:
    """As `signature_error`, but some agents give the code in the body alone."""
    if not exchange.refused:
        return None
    code = signature_error(exchange) or exchange.error_code or ""
    return code if code.startswith("request_signature_") else None


def signature_skip(exchange: Exchange, profile: AgentProfile, *, has_key: bool) -> Skip | None:
    """An agent may refuse a call that it asks to be signed, and a key that it does not trust."""
    code, task = signature_refusal(exchange), exchange.operation
    if code is None:
        return None
    if has_key:
        return Skip("signature_refused", f"The agent refused the signed {task} with {code}.")
    if code == SIGNATURE_REQUIRED and task in _signed_only(profile):
        return Skip("signature_required", f"The agent takes {task} only when signed.")
    return None


def _signed_only(profile: AgentProfile) -> list[str]:
    return strings_in(profile.capability("request_signing.required_for"))


def read_signing_key(
    path: Path, redactor: Redactor, option: str = "--signing-key", kid: str | None = None
) -> "SigningKey":
    """No message here quotes the file, since any part of it may be the key."""
    from adcp_grade.signing.keys import SigningKey

    wanted = "one private Ed25519 or P-256 key as a JWK, with 'kid', 'crv', 'x' and 'd'"
    unusable = UsageError(f"{path}: {option} needs {wanted}.")
    try:
        document = msgspec.json.decode(read_text(path), type=JsonObject)
        [jwk] = [each for each in objects_in(document.get("keys")) or [document] if "d" in each]
        redactor.add_secret(as_text(jwk["d"]))
        return SigningKey(jwk | {"kid": kid} if kid else jwk)
    except (ValueError, RecursionError, msgspec.MsgspecError):
        raise unusable from None


def digest_policy(profile: AgentProfile, options: RunOptions) -> DigestPolicy:
    declared = profile.capability("request_signing.covers_content_digest")
    stated = options.signing.covers_content_digest or declared
    return next((policy for policy in get_args(DigestPolicy) if policy == stated), "either")


def signing_profile(digest: DigestPolicy, version: str) -> Profile:
    """Under 3.2, an endpoint that can do without the digest is a 3.1 compatibility endpoint."""
    return request_profile(version) if digest == "required" else REQUEST


class CallSigner:
    """The operator's key, used as one agent's verifier asks."""

    def __init__(self, key: "SigningKey", profile: AgentProfile, options: RunOptions) -> None:
        self._key, self._digest = key, digest_policy(profile, options)
        # Only these, since a verifier has room for only so many of one key's nonces.
        self.tasks = set(_signed_only(profile))

    def sign(self, version: str, url: str, headers: dict[str, str], body: bytes) -> dict[str, str]:
        from adcp_grade.signing.message import Message, combined_headers
        from adcp_grade.signing.sign import conforming_input, sign

        key, profile = self._key, signing_profile(self._digest, version)
        message = Message("POST", url, combined_headers(headers.items()), body)
        covered = conforming_input(key, profile, cover_digest=self._digest != "forbidden")
        try:
            return sign(message, key, profile, covered).headers
        except SignatureError as error:
            raise HttpFault("blocked", f"the request cannot be signed: {error}") from None
