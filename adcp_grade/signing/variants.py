"""Signed requests that differ from a correct one in a single way, and the answer that each is owed.

They cover the parts of the verifier's checklist that the official vectors leave out.
"""

import re
from collections.abc import Callable
from typing import Any, NamedTuple

from msgspec.structs import replace

from adcp_grade.signing.fields import LABEL, SignatureInput
from adcp_grade.signing.keys import SigningKey
from adcp_grade.signing.message import Message
from adcp_grade.signing.profiles import REQUEST, Profile
from adcp_grade.signing.sign import Signed, sign

ACCEPTED = "accepted"
ANY_CODE = "refused with a signature error"  # the spec demands a refusal, and names no code
ANY_REFUSAL = "refused"  # the spec tolerates even a crash
# A member of each request's arguments, which a variant can repeat.
MARKER = "adcp_grade_probe"

_MALFORMED = "request_signature_header_malformed"
_INCOMPLETE = "request_signature_params_incomplete"
_UNCOVERED = "request_signature_components_incomplete"
_WRONG_TAG = "request_signature_tag_invalid"
_INVALID = "request_signature_invalid"
_OTHER_HOST = "other-seller.example"

Headers = dict[str, str]


class Variant(NamedTuple):
    owed: str  # an error code, or one of the three constants above
    params: dict[str, Any] = {}  # noqa: RUF012 (never changed). None leaves a parameter out
    seconds_ahead: int = 0
    uncovered: str = ""
    signed_for: str = ""  # a host in place of the agent's
    repeats_key: bool = False
    spoil: Callable[[Headers], Headers] | None = None  # after signing
    with_token: bool = False  # the operator's credential goes with it


def forged(headers: Headers) -> Headers:
    prefix = f"{LABEL}=:"
    value = headers["signature"].removeprefix(prefix)
    other = "B" if value.startswith("A") else "A"
    return headers | {"signature": prefix + other + value[1:]}


def _without_signature(headers: Headers) -> Headers:
    return {name: value for name, value in headers.items() if name != "signature"}


def _garbled(headers: Headers) -> Headers:
    return headers | {"signature-input": f"{LABEL}=(("}


def _mixed_alphabets(headers: Headers) -> Headers:
    return headers | {"signature": re.sub("=:..", "=:+_", headers["signature"], count=1)}


def _tag_twice(headers: Headers) -> Headers:
    return headers | {"signature-input": f'{headers["signature-input"]};tag="{REQUEST.tag}"'}


VARIANTS = {
    "correct": Variant(ACCEPTED),
    "clock_ahead": Variant(ACCEPTED, seconds_ahead=20),
    "from_the_future": Variant("request_signature_window_invalid", seconds_ahead=900),
    "no_created": Variant(_INCOMPLETE, {"created": None}),
    "no_keyid": Variant(_INCOMPLETE, {"keyid": None}),
    "no_alg": Variant(_INCOMPLETE, {"alg": None}),
    "no_tag": Variant(_INCOMPLETE, {"tag": None}),
    "tag_in_capitals": Variant(_WRONG_TAG, {"tag": REQUEST.tag.upper()}),
    "tag_with_suffix": Variant(_WRONG_TAG, {"tag": f"{REQUEST.tag}0"}),
    "tag_twice": Variant(ANY_CODE, spoil=_tag_twice),
    "short_nonce": Variant(ANY_CODE, {"nonce": lambda nonce: nonce[:16]}),
    "padded_nonce": Variant(ANY_CODE, {"nonce": lambda nonce: f"{nonce}=="}),
    "method_uncovered": Variant(_UNCOVERED, uncovered="@method"),
    "target_uncovered": Variant(_UNCOVERED, uncovered="@target-uri"),
    "content_type_uncovered": Variant(_UNCOVERED, uncovered="content-type"),
    "no_signature": Variant(_MALFORMED, spoil=_without_signature),
    "mixed_alphabets": Variant(_MALFORMED, spoil=_mixed_alphabets),
    "other_authority": Variant(ANY_CODE, signed_for=_OTHER_HOST),
    "repeated_key": Variant(ANY_REFUSAL, repeats_key=True),
    "malformed_beside_token": Variant(_MALFORMED, spoil=_garbled, with_token=True),
    "forged_beside_token": Variant(_INVALID, spoil=forged, with_token=True),
}


def sign_variant(
    variant: Variant, message: Message, key: SigningKey, profile: Profile, usual: SignatureInput
) -> tuple[bytes, Signed]:
    """The body to send, and its headers. `usual` is what a correct signature would cover."""
    if variant.repeats_key:
        member = f'"{MARKER}":true'.encode()
        message = replace(message, body=message.body.replace(member, member + b"," + member))
    if variant.signed_for:
        message = replace(
            message, url=re.sub("//[^/]*", f"//{variant.signed_for}", message.url, count=1)
        )
    signed = sign(message, key, profile, _changed(usual, variant))
    if variant.spoil:
        signed = signed._replace(headers=variant.spoil(signed.headers))
    return message.body, signed


def _changed(usual: SignatureInput, variant: Variant) -> SignatureInput:
    params = dict(usual.params)
    params["created"] += variant.seconds_ahead
    params["expires"] += variant.seconds_ahead
    for name, value in variant.params.items():
        if value is None:
            del params[name]
        else:
            params[name] = value(params[name]) if callable(value) else value
    components = tuple(name for name in usual.components if name != variant.uncovered)
    return SignatureInput(components, params)
