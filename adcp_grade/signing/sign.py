"""Signing a request or a webhook."""

import secrets
import time
from typing import NamedTuple

from msgspec.structs import replace

from adcp_grade.signing.fields import LABEL, SignatureInput, byte_sequence, content_digest
from adcp_grade.signing.keys import SigningKey
from adcp_grade.signing.message import Message, signature_base
from adcp_grade.signing.profiles import MAX_WINDOW_SECONDS, Profile


class Signed(NamedTuple):
    headers: dict[str, str]  # the message's own, and those of the signature
    base: str


def new_nonce() -> str:
    return secrets.token_urlsafe(16)


def conforming_input(key: SigningKey, profile: Profile, *, cover_digest: bool) -> SignatureInput:
    """The components and parameters of a signature made now."""
    components = ("@method", "@target-uri", "@authority", "content-type")
    now = int(time.time())
    return SignatureInput(
        (*components, "content-digest") if cover_digest else components,
        {
            "created": now,
            "expires": now + MAX_WINDOW_SECONDS,
            "nonce": new_nonce(),
            "keyid": key.keyid,
            "alg": key.algorithm,
            "tag": profile.tag,
        },
    )


def sign(
    message: Message,
    key: SigningKey,
    profile: Profile,
    signature_input: SignatureInput | None = None,
) -> Signed:
    """Sign as the profile asks, or else exactly as `signature_input` says, right or wrong.

    Content-Digest is added where it is covered and the message has none.
    """
    if signature_input is None:
        signature_input = conforming_input(key, profile, cover_digest=profile.digest_required)
    headers = dict(message.headers)
    if "content-digest" in signature_input.components:
        headers.setdefault("content-digest", content_digest(message.body, profile.encoding))
    base = signature_base(replace(message, headers=headers), signature_input)
    headers["signature-input"] = f"{LABEL}={signature_input.serialise()}"
    headers["signature"] = f"{LABEL}={byte_sequence(key.sign(base.encode()), profile.encoding)}"
    return Signed(headers, base)
