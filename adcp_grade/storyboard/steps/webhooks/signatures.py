"""The RFC 9421 signatures of the webhooks that a step has seen."""

from msgspec.structs import replace

from adcp_grade.client.published_keys import KeysNotFoundError
from adcp_grade.core.jsonvalue import JsonObject
from adcp_grade.results.records import ValidationResult
from adcp_grade.results.skips import SkipStep
from adcp_grade.signing import MemoryRevocationStore, RevocationStore
from adcp_grade.signing.profiles import SignatureError, webhook_profile
from adcp_grade.storyboard.checks import not_graded, passed
from adcp_grade.storyboard.steps.webhooks.keys import revoked_kids, signing_keys
from adcp_grade.storyboard.steps.webhooks.watch import Watch, fault
from adcp_grade.wire.listener.inbox import Delivery

_CHECK = {"check": "webhook_signature", "description": "The RFC 9421 signature verifies"}
_SHOWN_HEADERS = ("signature-input", "signature", "content-digest", "content-type")
_NO_KEY = "signature_key_unknown"


async def check_signatures(watch: Watch, deliveries: list[Delivery]) -> ValidationResult:
    """Raises SkipStep if the operator's setup keeps the keys out of reach."""
    try:
        keys, no_keys = (await signing_keys(watch.turn)).keys, None
    except KeysNotFoundError as error:
        keys, no_keys = [], error  # whatever is checked before the key can still be wrong
    revocations = watch.turn.env.options.webhooks.revocation_store
    if revocations is None:
        revocations = MemoryRevocationStore(await revoked_kids(watch.turn, keys) if keys else ())
    for number, delivery in enumerate(deliveries, 1):
        if refusal := _verdict(watch, delivery, keys, revocations):
            which = (
                f"Delivery {number} of {len(deliveries)}" if len(deliveries) > 1 else "The webhook"
            )
            cause = no_keys if no_keys and refusal.reason == _NO_KEY else refusal
            headers = delivery.headers
            return fault(
                f"signature_{refusal.reason.removeprefix('signature_')}",
                message=f"{which} was refused: {cause}",
                expected="a valid signature",
                actual={name: headers[name] for name in _SHOWN_HEADERS if name in headers},
                **_CHECK,
            )
    return passed(**_CHECK)


async def check_retry_signatures(watch: Watch, attempts: list[Delivery]) -> list[ValidationResult]:
    """Each attempt needs its own nonce, unless the trigger asked for a legacy scheme."""
    from adcp_grade.signing.verify import registers_webhook_credentials

    registration = watch.trigger.sample_request if watch.trigger else None
    is_legacy = registers_webhook_credentials(registration or {})
    if is_legacy or not watch.turn.step.verify_signature_on_every_delivery:
        return []
    try:
        return [await check_signatures(watch, attempts)]
    except SkipStep as skipped:
        return [not_graded(skipped.skip.detail, **_CHECK)]


def _verdict(
    watch: Watch, delivery: Delivery, keys: list[JsonObject], revocations: RevocationStore
) -> SignatureError | None:
    from adcp_grade.signing.message import Message
    from adcp_grade.signing.verify import Verifier

    env, mailbox = watch.turn.env, watch.mailbox
    profile = webhook_profile(env.facts.version)
    tag = watch.turn.step.require_tag or env.options.webhooks.required_tag or profile.tag
    profile = replace(profile, tag=tag)
    if (delivery, profile.tag) in mailbox.verified:
        return None
    verifier = Verifier(profile, keys, replays=mailbox.replays, revocations=revocations)
    try:
        message = Message("POST", delivery.url, delivery.headers, delivery.body)
        verifier.verify(message, now=delivery.arrived_at)
    except SignatureError as error:
        return error
    mailbox.verified.add((delivery, profile.tag))
    return None
