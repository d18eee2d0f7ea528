"""A webhook's idempotency key, and whether it stays the same when a delivery is retried."""

import re

import orjson

from adcp_grade.core.jsonvalue import Json, as_object, show
from adcp_grade.results.records import ValidationResult
from adcp_grade.storyboard.steps.webhooks.signatures import check_retry_signatures
from adcp_grade.storyboard.steps.webhooks.watch import Watch, fault, held
from adcp_grade.wire.listener.inbox import ACCEPTED, Delivery

_KEY = re.compile(r"[A-Za-z0-9_.:-]{16,255}")
_PER_ATTEMPT_FIELDS = {"idempotency_key": None, "timestamp": None}


async def follow_retries(watch: Watch) -> list[ValidationResult]:
    """Until a refused event gets through or changes its key. One delivery must have come."""
    minimum = watch.turn.step.expect_min_deliveries
    events = _Events()

    def is_certain(matches: list[Delivery]) -> bool:
        return any(
            not _check_key_is_stable(attempts).passed
            or (len(attempts) >= minimum and attempts[-1].status == ACCEPTED)
            for attempts in events.grown_by(matches)
        )

    matches = await watch.until(is_certain)
    events.grown_by(matches)
    stability = min(map(_check_key_is_stable, events.all), key=lambda finding: finding.passed)
    findings = [stability]
    if stability.passed:  # a sender may drop a progress event that a later one has replaced
        findings.append(_check_retry_count(max(events.all, key=len), minimum, watch))
    return findings + await check_retry_signatures(watch, matches)


class _Events:
    """Deliveries, grouped as the attempts at each event."""

    def __init__(self) -> None:
        self.all: list[list[Delivery]] = []
        self._by_key: dict[str, list[Delivery]] = {}
        self._by_content: dict[bytes, list[Delivery]] = {}
        self._seen = 0

    def grown_by(self, deliveries: list[Delivery]) -> list[list[Delivery]]:
        """Take in those that are new since the last call, and give their events."""
        new, self._seen = deliveries[self._seen :], len(deliveries)
        return list(map(self._add, new))

    def _add(self, delivery: Delivery) -> list[Delivery]:
        key, fields = show(key_of(delivery)), as_object(delivery.payload) | _PER_ATTEMPT_FIELDS
        content = orjson.dumps(fields, option=orjson.OPT_SORT_KEYS)
        alike = self._by_content.get(content, [])
        # Under a new key, the same content is a retry only if the earlier attempt was refused.
        is_retry = bool(alike) and alike[-1].status != ACCEPTED
        attempts = self._by_key.get(key) or (alike if is_retry else [])
        if not attempts:
            self.all.append(attempts)
        attempts.append(delivery)
        self._by_key[key] = self._by_content[content] = attempts
        return attempts


def key_of(delivery: Delivery) -> Json:
    return as_object(delivery.payload).get("idempotency_key")


def _is_key(value: Json) -> bool:
    return isinstance(value, str) and _KEY.fullmatch(value) is not None


def check_key(delivery: Delivery) -> ValidationResult:
    description, key = "The webhook has an idempotency_key", key_of(delivery)
    if _is_key(key):
        return held(description)
    code = "missing_idempotency_key" if key in (None, "") else "invalid_idempotency_key_format"
    return fault(
        code,
        description,
        "A receiver needs a key of 16 to 255 plain characters to recognise a retry.",
        json_pointer="/idempotency_key",
        expected=f"^{_KEY.pattern}$",
        actual=key,
    )


def _check_key_is_stable(attempts: list[Delivery]) -> ValidationResult:
    first = check_key(attempts[0])
    if not first.passed:
        return first
    description, keys = "Every retry has the same idempotency_key", list(map(key_of, attempts))
    changed = [key for key in keys if key != keys[0]]
    if not changed:
        return held(description)
    return fault(
        "idempotency_key_rotated" if _is_key(changed[0]) else "idempotency_key_format_changed",
        description,
        "A retry has another idempotency_key than the first attempt.",
        json_pointer="/idempotency_key",
        expected=keys[0],
        actual=keys,
        remediation="Make the key once for each event, outside the retry loop.",
    )


def _check_retry_count(attempts: list[Delivery], minimum: int, watch: Watch) -> ValidationResult:
    description = "A refused webhook is sent again"
    if len(attempts) >= minimum:
        return held(description)
    message = (
        f"The event was delivered {len(attempts)} time(s) in {watch.seconds:g} s, though the "
        f"receiver answered {attempts[0].status}."
    )
    details = {"expected": f"at least {minimum}", "actual": len(attempts)}
    return fault("insufficient_retries", description, message, **details)
