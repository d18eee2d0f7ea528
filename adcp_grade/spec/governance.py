"""Reading the replies of governance and brand agents, in any release."""

from adcp_grade.core.jsonvalue import JsonObject, as_text

# Seconds. The spec allows a minute between two agents, and the clock of the grader may be off too.
CLOCK_SKEW = 300

_VERDICTS = ("approved", "denied", "conditions")
_ENVELOPE = frozenset(
    {"status", "context_id", "task_id", "message", "timestamp", "replayed", "context", "ext"}
    | {"adcp_version", "adcp_major_version", "idempotency_key", "governance_context"}
    | {"push_notification_config", "operation_id", "sandbox", "signed_response"}
)


def verdict_of(check: JsonObject) -> str:
    """Of a check's reply or its entry in the audit log. 3.0 calls it `status`."""
    verdict = as_text(check.get("verdict") or check.get("status"))
    return verdict if verdict in _VERDICTS else ""


def task_body(message: JsonObject) -> JsonObject:
    """What a signed response covers: the task's own fields, without the envelope."""
    return {name: value for name, value in message.items() if name not in _ENVELOPE}
