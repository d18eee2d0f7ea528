"""Reading the JWS of governance tokens, revocation lists and signed responses, and their hashes.

Nothing here verifies a signature, so nothing here loads the cryptography library.
"""

import base64
import hashlib
import re
from typing import NamedTuple

import orjson

from adcp_grade.core.jsonvalue import Json, JsonObject, as_object, as_text, objects_in

ALGORITHMS = ("EdDSA", "ES256")
MAX_CHARACTERS = 1 << 20

_BASE64URL = re.compile(r"[A-Za-z0-9_-]*")


class Jws(NamedTuple):
    header: JsonObject
    claims: JsonObject
    signed: bytes  # what the signature is over
    signature: bytes


def encode(raw: bytes) -> str:
    return base64.urlsafe_b64encode(raw).rstrip(b"=").decode()


def decode(text: str) -> bytes | None:
    """None unless the text is unpadded base64url."""
    if len(text) > MAX_CHARACTERS or len(text) % 4 == 1 or not _BASE64URL.fullmatch(text):
        return None
    return base64.urlsafe_b64decode(text + "==")


def decode_object(text: str) -> JsonObject | None:
    try:
        value = orjson.loads(decode(text) or b"")
    except orjson.JSONDecodeError:
        return None
    return value if isinstance(value, dict) else None


def canonical(value: Json) -> bytes | None:
    """RFC 8785's form of a value. None if it has none, as a very large integer has not."""
    import rfc8785

    try:
        return rfc8785.dumps(value)
    except (rfc8785.CanonicalizationError, RecursionError):
        return None


def canonical_hash(value: Json) -> str | None:
    text = canonical(value)
    return None if text is None else encode(hashlib.sha256(text).digest())


def from_compact(token: Json) -> Jws | None:
    parts = as_text(token).split(".", 3)
    if len(parts) != 3:
        return None
    header, claims, signature = decode_object(parts[0]), decode_object(parts[1]), decode(parts[2])
    if header is None or claims is None or signature is None:
        return None
    return Jws(header, claims, f"{parts[0]}.{parts[1]}".encode(), signature)


def from_document(document: Json) -> Jws | None:
    """Any of RFC 7515's three forms. Of several signatures, the first is taken."""
    if isinstance(document, str):
        return from_compact(document.strip())
    fields = as_object(document)
    signer = next(iter(objects_in(fields.get("signatures"))), fields)
    parts = (signer.get("protected"), fields.get("payload"), signer.get("signature"))
    return from_compact(".".join(map(as_text, parts)))


def from_signed_response(envelope: Json) -> Jws | None:
    """Its payload travels as JSON, and is signed in canonical form."""
    payload = canonical(as_object(envelope).get("payload"))
    if payload is None:
        return None
    return from_document({**as_object(envelope), "payload": encode(payload)})


def header_problems(header: JsonObject, typ: str) -> dict[str, Json]:
    """Each member that AdCP's profile does not allow as it is, with what it should be."""
    problems: dict[str, Json] = {}
    if header.get("alg") not in ALGORITHMS:
        problems["alg"] = list(ALGORITHMS)
    if not as_text(header.get("kid")):
        problems["kid"] = "the id of a key"
    if header.get("typ") != typ:
        problems["typ"] = typ
    if "b64" in header:
        problems["b64"] = "absent"
    return problems
