"""Webhooks that a buyer could not match, de-duplicate or trust."""

import uuid
from collections.abc import Callable
from dataclasses import replace

from msgspec import structs

from adcp_grade.core.jsonvalue import MISSING, Json, JsonObject
from adcp_grade.demo.call import Call
from adcp_grade.demo.faults.define import Answer, Faults
from adcp_grade.demo.seams import PUBLISH, SEAL, Attempt
from adcp_grade.demo.tools import tasks
from adcp_grade.signing.message import Message
from adcp_grade.signing.profiles import WEBHOOK

Seal = Callable[[Attempt], Message | None]
official = Faults("webhooks", official=True)


def _saying(attempt: Attempt, **changes: Json) -> Attempt:
    payload = {k: v for k, v in (attempt.payload | changes).items() if v is not MISSING}
    return replace(attempt, payload=payload)


def _signed_with(message: Message | None, attempt: Attempt, **params: Json) -> Message | None:
    """The message, signed again with other parameters. `digest=False` leaves the body uncovered."""
    from adcp_grade.signing.sign import conforming_input, sign

    proper = conforming_input(attempt.key, WEBHOOK, cover_digest=params.pop("digest", True))
    proper.params.update(params)
    return message and structs.replace(
        message, headers=sign(message, attempt.key, WEBHOOK, proper).headers
    )


@official.at(SEAL)
def webhook_never_sent(honest: Seal, attempt: Attempt) -> Message | None:
    """A submitted task ends without a webhook."""
    return None


@official.at(SEAL)
def webhook_not_retried(honest: Seal, attempt: Attempt) -> Message | None:
    """A delivery that gets a 503 is not tried again."""
    return honest(attempt) if attempt.number == 1 else None


@official.at(SEAL)
def webhook_key_missing(honest: Seal, attempt: Attempt) -> Message | None:
    """Webhooks have no idempotency key."""
    return honest(_saying(attempt, idempotency_key=MISSING))


@official.at(SEAL)
def webhook_key_changes_on_retry(honest: Seal, attempt: Attempt) -> Message | None:
    """Each retry of a webhook has a new idempotency key."""
    return honest(_saying(attempt, idempotency_key=str(uuid.uuid4())))


@official.at(SEAL)
def webhook_operation_id_invented(honest: Seal, attempt: Attempt) -> Message | None:
    """Webhooks do not echo the buyer's operation_id."""
    return honest(_saying(attempt, operation_id=attempt.payload["task_id"]))


@official.at(SEAL)
def webhook_timestamp_missing(honest: Seal, attempt: Attempt) -> Message | None:
    """Webhooks have no timestamp."""
    return honest(_saying(attempt, timestamp=MISSING))


@official.handles("create_media_buy")
def webhook_repeated_on_replay(honest: Answer, call: Call) -> JsonObject:
    """A replayed request fires its webhook again, as a new event."""
    reply = honest(call)
    if not reply.get("replayed"):
        return reply
    for account in call.state.accounts.values():
        if (task := account.tasks.get(reply.get("task_id", ""))) and task.result:
            tasks.finish(call, task, task.result)
    return reply


@official.at(SEAL)
def webhook_unsigned(honest: Seal, attempt: Attempt) -> Message | None:
    """Webhooks are not signed."""
    message = honest(attempt)
    return message and structs.replace(message, headers={"content-type": "application/json"})


@official.at(SEAL)
def webhook_body_changed_after_signing(honest: Seal, attempt: Attempt) -> Message | None:
    """The body that is sent is not the one that was signed."""
    message = honest(attempt)
    return message and structs.replace(message, body=message.body + b"\n")


@official.at(SEAL)
def webhook_digest_uncovered(honest: Seal, attempt: Attempt) -> Message | None:
    """A webhook's signature does not cover its body."""
    return _signed_with(honest(attempt), attempt, digest=False)


@official.at(SEAL)
def webhook_tag_wrong(honest: Seal, attempt: Attempt) -> Message | None:
    """Webhooks are signed with the tag for requests."""
    return _signed_with(honest(attempt), attempt, tag="adcp/request-signing/v1")


@official.at(SEAL)
def webhook_signature_expired(honest: Seal, attempt: Attempt) -> Message | None:
    """A webhook's signature ran out long before it was sent."""
    return _signed_with(honest(attempt), attempt, created=1_700_000_000, expires=1_700_000_300)


@official.at(SEAL)
def webhook_key_unpublished(honest: Seal, attempt: Attempt) -> Message | None:
    """Webhooks are signed under a key id that is not in the JWKS."""
    return _signed_with(honest(attempt), attempt, keyid="retired-key")


@official.at(PUBLISH)
def webhook_key_for_another_purpose(honest: Callable[[None], JsonObject], _: None) -> JsonObject:
    """The key that signs webhooks is published for governance."""
    return {"keys": [key | {"adcp_use": "governance-signing"} for key in honest(None)["keys"]]}
