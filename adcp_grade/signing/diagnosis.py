"""Why a signature fails. A usual mistake is named only if undoing it makes the signature verify."""

import base64
import hashlib
import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple
from urllib.parse import urlsplit

from cryptography.hazmat.primitives.asymmetric.utils import decode_dss_signature
from msgspec.structs import replace

from adcp_grade.core.jsonvalue import JsonObject, show
from adcp_grade.core.options import DigestPolicy
from adcp_grade.signing.fields import parse_byte_members, parse_signature_input
from adcp_grade.signing.keys import VerifyingKey
from adcp_grade.signing.message import Message, signature_base
from adcp_grade.signing.profiles import Profile, SignatureError
from adcp_grade.signing.verify import Verifier

# The step of the spec's verifier checklist that gives each error.
_STEPS = {
    "signature_header_malformed": 1,
    "signature_params_incomplete": 2,
    "signature_tag_invalid": 3,
    "signature_alg_not_allowed": 4,
    "signature_window_invalid": 5,
    "signature_components_incomplete": 6,
    "signature_components_unexpected": 6,
    "signature_key_unknown": 7,
    "signature_key_purpose_invalid": 8,
    "target_uri_malformed": 10,
    "signature_invalid": 10,
    "signature_digest_mismatch": 11,
    "body_malformed": 14,
}
_P256_BYTES = 32
_MAX_KEYS = 20
_FORWARDED_HOST = re.compile(r'host="?([^";,]+)')


class Diagnosis(NamedTuple):
    code: str  # that a verifier answers with
    step: int
    problem: str
    base: str  # the signature base that we built; empty if there is none
    cause: str  # empty unless a usual mistake explains it

    def __str__(self) -> str:
        failure = f"Checklist step {self.step} fails with {self.code}: {self.problem}."
        return f"{failure} {self.cause}".strip()


def diagnose(
    message: Message,
    keys: Sequence[JsonObject],
    profile: Profile,
    now: float,
    digest_policy: DigestPolicy = "either",
    other_urls: Sequence[str] = (),
) -> Diagnosis | None:
    """None if it verifies. `other_urls` are addresses that the signer may have meant."""

    def error_under(candidate: Profile) -> SignatureError | None:
        try:
            Verifier(candidate, keys, digest_policy=digest_policy).verify(message, now)
        except SignatureError as error:
            return error
        return None

    error = error_under(profile)
    if error is None:
        return None
    cause = base = ""
    with suppress(SignatureError, KeyError):
        base = signature_base(message, parse_signature_input(message.headers["signature-input"])[1])
    if error.reason == "signature_header_malformed":
        if not error_under(replace(profile, encoding="base64url", reads_base64=True)):
            wanted = "padded standard base64" if profile.encoding == "base64" else "base64url"
            cause = f"It is in the other base64 alphabet. This release needs {wanted}."
    elif error.reason == "signature_digest_mismatch":
        cause = _reserialised(message, profile)
    elif base and error.reason in ("signature_invalid", "target_uri_malformed"):
        cause = _signing_mistake(message, base, keys, profile, other_urls)
    problem = str(error).partition(" over this base")[0]
    return Diagnosis(error.code(profile), _STEPS.get(error.reason, 1), problem, base, cause)


def _signing_mistake(
    message: Message,
    base: str,
    keys: Sequence[JsonObject],
    profile: Profile,
    other_urls: Sequence[str],
) -> str:
    label, given = parse_signature_input(message.headers["signature-input"])
    value = parse_byte_members("Signature", message.headers["signature"], profile.encoding)[label]
    usable = {}
    for jwk in sorted(keys, key=lambda each: each.get("kid") != given.params["keyid"])[:_MAX_KEYS]:
        with suppress(SignatureError):
            usable[show(jwk.get("kid"))] = VerifyingKey(
                jwk, given.params["alg"], profile.key_purposes
            )
    key = usable.pop(show(given.params["keyid"]))
    for cause, signature in _other_encodings(value):
        if key.verifies(base.encode(), signature):
            return cause
    for cause, signed in _other_bases(base):
        if key.verifies(signed, value):
            return cause
    for url in dict.fromkeys((*other_urls, *_other_urls(message))):
        with suppress(SignatureError):
            if key.verifies(signature_base(replace(message, url=url), given).encode(), value):
                return f"It was signed for {url}, so the host or the path was rewritten after that."
    for kid, other in usable.items():
        if other.verifies(base.encode(), value):
            return f"It was made with the key {kid}, and names another."
    return ""


def _other_encodings(value: bytes) -> Iterator[tuple[str, bytes]]:
    with suppress(ValueError, OverflowError):
        numbers = decode_dss_signature(value)
        fixed = b"".join(number.to_bytes(_P256_BYTES, "big") for number in numbers)
        yield "The signature is in DER. Send r and s as 64 bytes (IEEE P1363).", fixed
    with suppress(ValueError):
        yield "The signature was turned to base64 twice.", base64.urlsafe_b64decode(value + b"==")
    with suppress(ValueError):
        yield "The signature is hex text. Send its bytes.", bytes.fromhex(value.decode())


def _other_bases(base: str) -> Iterator[tuple[str, bytes]]:
    text = base.encode()
    yield "A hash of the base was signed. Sign the base itself.", hashlib.sha256(text).digest()
    yield "The base was signed with a line break at its end, where it has none.", text + b"\n"
    yield "The base's lines were joined with CRLF, and not LF.", text.replace(b"\n", b"\r\n")
    yield "The base was signed as base64 text. Decode it first.", base64.b64encode(text)


def _other_urls(message: Message) -> Iterator[str]:
    """What a proxy or a router may have turned into this one."""
    url, headers = urlsplit(message.url), message.headers
    hosts = [url.netloc, url.hostname, headers.get("host"), headers.get("x-forwarded-host")]
    hosts += _FORWARDED_HOST.findall(headers.get("forwarded", ""))[:3]
    unprefixed = "/" + url.path.lstrip("/").partition("/")[2]
    prefixed = headers.get("x-forwarded-prefix", "").rstrip("/") + url.path
    targets = [url.path, url.path.rstrip("/"), f"{url.path}/", unprefixed, prefixed]
    targets += [f"{target}?{url.query}" for target in targets if url.query]
    for scheme in ("https", "http"):
        for host in filter(None, hosts):
            yield from (f"{scheme}://{host}{target}" for target in targets)


def _reserialised(message: Message, profile: Profile) -> str:
    digests = parse_byte_members(
        "Content-Digest", message.headers["content-digest"], profile.encoding
    )
    try:
        document = json.loads(message.body)  # and not orjson, which has but one layout
    except (ValueError, RecursionError):
        return ""
    layouts: list[JsonObject] = [{"separators": (",", ":")}, {}, {"indent": 2}, {"indent": 4}]
    for layout in layouts:
        for sort_keys, ensure_ascii in ((False, False), (False, True), (True, False), (True, True)):
            text = json.dumps(document, sort_keys=sort_keys, ensure_ascii=ensure_ascii, **layout)
            body = text.encode(errors="replace")
            if digests.get("sha-256") in [hashlib.sha256(b).digest() for b in (body, body + b"\n")]:
                return "The body was serialised again after it was signed. Send the signed bytes."
    return ""
