"""A key that was used before gets the first reply again, and never a second execution."""

import hashlib
import time
from collections.abc import Callable

import orjson
import rfc8785

from adcp_grade.core.jsonvalue import JsonObject, as_object, overlay
from adcp_grade.demo.call import Call
from adcp_grade.demo.errors import AdcpError

REPLAY_TTL_SECONDS = 86_400
_WRITES_A_SECOND, _READS_A_SECOND = 180, 1500
_NOT_COMPARED = ("idempotency_key", "context", "governance_context")


def once(call: Call, scope: str, writes: bool, execute: Callable[[], JsonObject]) -> JsonObject:
    """Handlers never await, so two calls with one key cannot interleave."""
    slot = (scope, call.arguments["idempotency_key"])
    digest = digest_of(call)
    if slot in call.state.replies:
        first_digest, first_reply = call.state.replies[slot]
        if digest != first_digest:
            raise AdcpError("IDEMPOTENCY_CONFLICT", "That key was used for a different request.")
        return {**orjson.loads(first_reply), "replayed": True}

    recent = call.state.inserts[scope, writes]
    while recent and recent[0] < time.monotonic() - 1:
        recent.popleft()
    if len(recent) >= (_WRITES_A_SECOND if writes else _READS_A_SECOND):
        raise AdcpError("RATE_LIMITED", "Too many new idempotency keys.", retry_after=1)

    reply = execute()  # an error leaves the key unused
    call.state.replies[slot] = (digest, orjson.dumps(reply))
    recent.append(time.monotonic())
    return reply


def digest_of(call: Call) -> bytes:
    request = {name: value for name, value in call.arguments.items() if name not in _NOT_COMPARED}
    if "authentication" in as_object(request.get("push_notification_config")):
        rotated = {"push_notification_config": {"authentication": {"credentials": None}}}
        request = overlay(request, rotated)
    try:
        return hashlib.sha256(rfc8785.dumps([call.tool, request])).digest()
    except rfc8785.CanonicalizationError:
        raise AdcpError("INVALID_REQUEST", "The request has no canonical JSON form.") from None
