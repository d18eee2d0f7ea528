"""Steps that wait for an agent's webhooks, or for their absence."""

import asyncio
import re

from msgspec.structs import replace

from adcp_grade.checks import not_graded, passed
from adcp_grade.checks.schema import schema_result
from adcp_grade.jsonvalue import MISSING, Json, as_object, same, show
from adcp_grade.results import ValidationResult
from adcp_grade.steps.base import STEPS, StepOutcome
from adcp_grade.steps.receiving import RETRY_STEP
from adcp_grade.steps.state import Turn
from adcp_grade.steps.webhook_signatures import check_retry_signatures, check_signatures
from adcp_grade.steps.webhook_watch import Watch, as_exchange, fault
from adcp_grade.webhooks.inbox import ACCEPTED, Delivery

_KEY = re.compile(r"[A-Za-z0-9_.:-]{16,255}")
_PER_ATTEMPT_FIELDS = {"idempotency_key": None, "timestamp": None}


@STEPS.register("expect_webhook")
async def expect_webhook(turn: Turn) -> StepOutcome:
    step, watch = turn.step, Watch(turn, default_seconds=30)
    matches = await watch.until(any)
    if not matches:
        return await _nothing_came(watch)
    findings = [_held("A matching webhook arrives"), *_check_payload(turn, matches[0])]
    if step.expect_idempotency_key and matches[0].payload is not MISSING:
        findings.append(_check_key(matches[0]))
    outcome = StepOutcome(as_exchange(matches[0]), findings=findings)
    limit = step.expect_max_deliveries_per_logical_event
    if limit is not None and not any(finding.blocks for finding in findings):
        if watch.can_wait_behind:
            outcome.pending = asyncio.create_task(_count_events(watch, limit))
        else:
            findings += await _count_events(watch, limit)
    return outcome


@STEPS.register("expect_no_webhook")
async def expect_no_webhook(turn: Turn) -> StepOutcome:
    await turn.env.receiving.skip_if_out_of_reach(turn.env)
    watch = Watch(turn, default_seconds=5)
    if watch.can_wait_behind and not watch.matches():
        return StepOutcome(pending=asyncio.create_task(_hear_silence(watch)))
    findings, matches = await _hear_silence(watch), watch.matches()
    return StepOutcome(as_exchange(matches[0]) if matches else None, findings=findings)


@STEPS.register(RETRY_STEP)
async def expect_retry_keys_stable(turn: Turn) -> StepOutcome:
    watch, minimum = Watch(turn, default_seconds=90), turn.step.expect_min_deliveries

    def is_certain(matches: list[Delivery]) -> bool:
        attempts = _attempts(matches)
        is_over = len(attempts) >= max(minimum, 1) and attempts[-1].status == ACCEPTED
        return is_over or bool(attempts and not _check_key_is_stable(attempts).passed)

    attempts = _attempts(await watch.until(is_certain))
    if not attempts:
        return await _nothing_came(watch)
    findings = [_check_key_is_stable(attempts)]
    if findings[0].passed:
        findings.append(_check_retry_count(attempts, minimum, watch))
    findings += await check_retry_signatures(watch, attempts)
    return StepOutcome(as_exchange(attempts[-1]), findings=findings)


@STEPS.register("expect_webhook_signature_valid")
async def expect_signature_valid(turn: Turn) -> StepOutcome:
    watch = Watch(turn, default_seconds=30)
    matches = await watch.until(any)
    if not matches:
        return await _nothing_came(watch)
    return StepOutcome(as_exchange(matches[0]), findings=[await check_signatures(watch, matches)])


async def _nothing_came(watch: Watch) -> StepOutcome:
    await watch.turn.env.receiving.skip_if_out_of_reach(watch.turn.env)
    return StepOutcome(findings=[watch.nothing_came()], checks_apply=False)


def _held(description: str) -> ValidationResult:
    return passed(check="webhook", description=description)


def _check_payload(turn: Turn, delivery: Delivery) -> list[ValidationResult]:
    step, schemas = turn.step, turn.env.facts.schemas
    if not isinstance(delivery.payload, dict):
        return [fault("schema_violation", "The body is JSON", "The body is not a JSON object.")]
    ref = step.webhook_payload_schema_ref or step.response_schema_webhook_ref
    if not ref:
        return []
    judgement = schemas.judge(ref, delivery.payload) if schemas else None
    result = (
        schema_result(judgement, turn.env.options.schema_mode)
        if judgement
        else not_graded(f"The schema {ref} is not at hand.")
    )
    result = replace(result, check="webhook_payload_schema", description=f"The payload fits {ref}")
    if result.passed:
        return [result]
    return [
        replace(result, error_code="schema_violation", error=f"schema_violation: {result.error}")
    ]


def _key_of(delivery: Delivery) -> Json:
    return as_object(delivery.payload).get("idempotency_key")


def _is_key(value: Json) -> bool:
    return isinstance(value, str) and _KEY.fullmatch(value) is not None


def _check_key(delivery: Delivery) -> ValidationResult:
    description, key = "The webhook has an idempotency_key", _key_of(delivery)
    if _is_key(key):
        return _held(description)
    code = "missing_idempotency_key" if key in (None, "") else "invalid_idempotency_key_format"
    return fault(
        code,
        description,
        "A receiver needs a key of 16 to 255 plain characters to recognise a retry.",
        json_pointer="/idempotency_key",
        expected=f"^{_KEY.pattern}$",
        actual=key,
    )


def _distinct_keys(deliveries: list[Delivery]) -> list[Json]:
    """One for each event. A delivery with no key cannot be a retry, so it counts as one."""
    keys = {show(_key_of(d)) if _key_of(d) else id(d): _key_of(d) for d in deliveries}
    return list(keys.values())


async def _count_events(watch: Watch, limit: int) -> list[ValidationResult]:
    description = f"At most {limit} distinct event(s) arrive within {watch.seconds:g} s"
    keys = _distinct_keys(await watch.until(lambda seen: len(_distinct_keys(seen)) > limit))
    if len(keys) <= limit:
        return watch.unread() or [_held(description)]
    message = f"{len(keys)} events came, each under its own idempotency_key."
    remediation = "Answer a replayed request from the stored result, and do not run it again."
    details = {"expected": limit, "actual": keys, "remediation": remediation}
    return [fault("duplicate_webhook_on_replay", description, message, **details)]


async def _hear_silence(watch: Watch) -> list[ValidationResult]:
    description = f"No matching webhook arrives within {watch.seconds:g} s"
    matches = await watch.until(any)
    if not matches:
        return watch.unread() or [_held(description)]
    actual = as_exchange(matches[0]).data
    message = "A webhook came, though none was due."
    return [fault("unexpected_webhook_received", description, message, actual=actual)]


def _attempts(matches: list[Delivery]) -> list[Delivery]:
    """The deliveries of the first event. Another event, such as progress, has its own key."""

    def content(delivery: Delivery) -> Json:
        return as_object(delivery.payload) | _PER_ATTEMPT_FIELDS

    return [
        delivery
        for delivery in matches
        if _key_of(delivery) == _key_of(matches[0]) or same(content(delivery), content(matches[0]))
    ]


def _check_key_is_stable(attempts: list[Delivery]) -> ValidationResult:
    first = _check_key(attempts[0])
    if not first.passed:
        return first
    description, keys = "Every retry has the same idempotency_key", list(map(_key_of, attempts))
    changed = [key for key in keys if key != keys[0]]
    if not changed:
        return _held(description)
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
        return _held(description)
    message = (
        f"The event was delivered {len(attempts)} time(s) in {watch.seconds:g} s, though the "
        f"receiver answered {attempts[0].status}."
    )
    details = {"expected": f"at least {minimum}", "actual": len(attempts)}
    return fault("insufficient_retries", description, message, **details)
