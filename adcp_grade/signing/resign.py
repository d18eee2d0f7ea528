"""A recorded vector made live: signed now, for a real URL and body, with its fault intact."""

import hashlib
import time

from msgspec.structs import replace

from adcp_grade.core.errors import UsageError
from adcp_grade.core.jsonvalue import JsonObject
from adcp_grade.signing.fields import (
    LABEL,
    SignatureInput,
    byte_sequence,
    content_digest,
    parse_byte_members,
)
from adcp_grade.signing.keys import SigningKey
from adcp_grade.signing.message import Message
from adcp_grade.signing.profiles import Encoding, Profile, SignatureError
from adcp_grade.signing.sign import Signed, new_nonce, sign
from adcp_grade.signing.vectors import Vector


def published_key(keys: list[JsonObject], preferred: tuple[str, ...]) -> SigningKey:
    """The first of the `preferred` ids that a suite's test keys have, or else their first."""
    named = [key for keyid in preferred for key in keys if key.get("kid") == keyid]
    try:
        return SigningKey([*named, *keys, {}][0])
    except ValueError as error:
        raise UsageError(f"The suite's keys.json has no usable test key: {error}.") from None


class Resigner:
    """`add_digest` also covers the body, for a verifier that refuses anything less."""

    def __init__(
        self, vector: Vector, keys: list[JsonObject], profile: Profile, *, add_digest: bool = False
    ) -> None:
        self._vector = vector
        self._keys = keys
        self._profile = profile
        self._add_digest = add_digest

    def signed(
        self, message: Message, *, forged: bool = False, lifetime: int | None = None
    ) -> Signed:
        """`message` with the vector's headers.

        `forged` spoils the signature and nothing else, and `lifetime` replaces its window.
        """
        vector = self._vector
        headers = message.headers | vector.headers
        recorded = vector.signature_input
        if recorded is None:
            return Signed(headers, "")
        if "content-digest" in headers:
            headers["content-digest"] = self._digest(message.body)
        message = replace(message, headers=headers)
        key = published_key(self._keys, (str(recorded.params.get("keyid")), *vector.jwks_ref))
        forged = forged or vector.expects("signature_invalid")
        while True:  # each round has a new nonce, and so a new signature
            signed = sign(message, key, self._profile, self._refreshed(recorded, lifetime))
            if signature := self._respelled(signed.headers["signature"], forged):
                break
        signed.headers["signature"] = signature
        for name in ("signature-input", "signature"):  # keep any further labels
            signed.headers[name] += "".join(headers.get(name, "").partition(", ")[1:])
        return signed

    def _refreshed(self, recorded: SignatureInput, lifetime: int | None) -> SignatureInput:
        params, components = dict(recorded.params), recorded.components
        now = int(time.time())  # read once, so that a window of exactly 300 s stays one
        for name in ("created", "expires"):
            if isinstance(params.get(name), int):
                params[name] += now - self._vector.reference_now
        if lifetime:
            params |= {"created": now, "expires": now + lifetime}
        if "nonce" in params:
            params["nonce"] = new_nonce()
        if self._add_digest and "content-digest" not in components:
            components += ("content-digest",)
        return SignatureInput(components, params)

    def _digest(self, body: bytes) -> str:
        """A Content-Digest as right, as wrong or as malformed as the recorded one."""
        vector = self._vector
        header = vector.headers["content-digest"]
        try:
            claimed = parse_byte_members("Content-Digest", header, "base64url").get("sha-256")
        except SignatureError:
            return header
        was_right = claimed == hashlib.sha256(vector.request.body.encode()).digest()
        # Older suites spell digests in standard base64, whatever their profile says.
        encoding: Encoding = "base64" if header.endswith("=:") else self._profile.encoding
        return content_digest(body if was_right else body + b" ", encoding)

    def _respelled(self, header: str, forged: bool) -> str | None:
        """None if the fault is the alphabet and this signature happens to read alike in both."""
        encoding: Encoding = self._profile.encoding
        value = parse_byte_members("Signature", header, encoding)[LABEL]
        if forged:
            value = bytes([value[0] ^ 1]) + value[1:]
        recorded = self._vector.headers.get("signature", "")
        if self._vector.profile.encoding == "base64" and _has_url_alphabet(recorded):
            spelled = byte_sequence(value, "base64url")
            return f"{LABEL}={spelled}" if _has_url_alphabet(spelled) else None
        return f"{LABEL}={byte_sequence(value, encoding)}"


def _has_url_alphabet(text: str) -> bool:
    return "-" in text or "_" in text
