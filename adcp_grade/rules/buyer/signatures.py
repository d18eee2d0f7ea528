"""Rules on a buyer's RFC 9421 signatures, as far as they can be judged without its keys."""

from typing import TYPE_CHECKING

import msgspec
from msgspec import Struct

from adcp_grade.client.signed_calls import (
    SIGNATURE_REQUIRED,
    digest_policy,
    signature_refusal,
    signing_profile,
)
from adcp_grade.core import urls
from adcp_grade.core.jsonvalue import has_repeated_key, strings_in
from adcp_grade.core.options import RunOptions
from adcp_grade.core.recent import Recent
from adcp_grade.core.redaction import is_masked
from adcp_grade.rules.base import Breach, Call, Findings, Group, expect
from adcp_grade.signing.profiles import Profile, SignatureError

if TYPE_CHECKING:
    from adcp_grade.signing.message import Message

_PAGE = "building/by-layer/L1/security"
rule = Group("buyer_signatures", f"{_PAGE}#adcp-rfc-9421-profile", side="buyer")
_NO_KEY = "signature_key_unknown"


class Nonces(Struct):
    seen: Recent[str, None] = msgspec.field(default_factory=Recent)


def _headers(call: Call) -> dict[str, str]:
    return call.exchange.rounds[0].request_headers if call.exchange.rounds else {}


def _is_signed(call: Call) -> bool:
    return "signature" in _headers(call) or "signature-input" in _headers(call)


def signed_message(call: Call) -> "Message | None":
    """As the buyer signed it. None if it is unsigned, or if the recording masks the signature."""
    from adcp_grade.signing.message import Message

    if not _is_signed(call) or is_masked(_headers(call).get("signature", "")):
        return None
    sent = call.exchange.rounds[0]
    url, as_addressed = sent.url, f"http://{sent.request_headers.get('host')}"
    if urls.is_loopback(as_addressed) and not urls.origin(url).endswith(as_addressed[6:]):
        url = as_addressed + urls.request_target(url)  # it went through a proxy
    return Message(sent.method, url, sent.request_headers, sent.request_body)


def profile_for(call: Call) -> Profile:
    return signing_profile(digest_policy(call.subject.profile, RunOptions()), call.subject.version)


@rule.on("request", "A signature has the parameters, window and components of AdCP's profile")
def buyer_signature_is_well_formed(call: Call) -> Findings:
    from adcp_grade.signing.verify import Verifier

    message = signed_message(call)
    # From 3.2 the encoding depends on what the agent declares.
    if not message or (call.subject.speaks("3.2") and not call.subject.profile.capabilities):
        return
    policy = digest_policy(call.subject.profile, RunOptions())
    try:
        verifier = Verifier(profile_for(call), [], digest_policy=policy)
        verifier.verify(message, now=call.exchange.started_at)
    except SignatureError as error:  # the checklist has passed each step before the key
        yield expect(error.reason == _NO_KEY, "", f"It is refused: {error}.", case=error.reason)


@rule.on("request", "Content-Digest is the digest of a signed body, which repeats no key")
def buyer_digest_is_the_bodys(call: Call) -> Findings:
    from adcp_grade.signing.fields import content_digest

    if message := signed_message(call):
        yield expect(not has_repeated_key(message.body), "", "A key is repeated.", case="repeated")
        given = message.headers.get("content-digest", "")
        if "sha-256=" in given:
            right = [content_digest(message.body, each) for each in ("base64url", "base64")]
            is_right = any(each.rstrip("=:") in given for each in right)
            yield expect(is_right, "", "Content-Digest is another.", right[0], given, case="digest")


def nonce_in(headers: dict[str, str]) -> str:
    """With the id of its key. Empty if there is none."""
    from adcp_grade.signing.fields import parse_signature_input

    try:
        params = parse_signature_input(headers.get("signature-input", ""))[1].params
    except SignatureError:
        return ""
    return f"{params.get('keyid')} {params['nonce']}"[:500] if "nonce" in params else ""


@rule.on("request", "Each signature has a new nonce")
def buyer_nonce_is_fresh(call: Call) -> Findings:
    if _is_signed(call) and (nonce := nonce_in(_headers(call))):
        yield expect(nonce not in call.state(Nonces).seen, "", "The nonce was used before.")


@rule.after("request")
def note_nonce(call: Call) -> None:
    if _is_signed(call):
        call.state(Nonces).seen[nonce_in(_headers(call))] = None


@rule.on(
    "request",
    "A buyer signs what the agent takes only when signed",
    page=f"{_PAGE}#transport-capability-advertisement",
)
def buyer_signs_required_operations(call: Call) -> Findings:
    """An agent may take another credential in place of a signature, so its refusal decides."""
    if call.task in strings_in(call.subject.profile.capability("request_signing.required_for")):
        if _is_signed(call):
            yield None
        elif signature_refusal(call.exchange) == SIGNATURE_REQUIRED:
            yield Breach("", "The task is in request_signing.required_for, and was not signed.")


@rule.on(
    "request",
    "A request that registers a webhook credential is signed",
    page=f"{_PAGE}#webhook-callbacks",
)
def buyer_signs_webhook_credentials(call: Call) -> Findings:
    from adcp_grade.signing.verify import registers_webhook_credentials

    verifies = call.subject.profile.capability("request_signing.supported") is True
    if verifies and registers_webhook_credentials(call.request):
        yield expect(_is_signed(call), "", "The agent verifies signatures, and this has none.")
