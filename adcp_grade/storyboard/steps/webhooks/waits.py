"""Steps that wait for an agent's webhooks, or for their absence."""

import asyncio
from collections.abc import Coroutine

from adcp_grade.core.jsonvalue import MISSING, Json, show
from adcp_grade.results.records import ValidationResult
from adcp_grade.storyboard.checks import not_graded
from adcp_grade.storyboard.checks.schema import schema_result
from adcp_grade.storyboard.steps.base import STEPS, StepOutcome
from adcp_grade.storyboard.steps.receiving import RETRY_STEP
from adcp_grade.storyboard.steps.state import Turn
from adcp_grade.storyboard.steps.webhooks.retries import check_key, follow_retries, key_of
from adcp_grade.storyboard.steps.webhooks.signatures import check_signatures
from adcp_grade.storyboard.steps.webhooks.watch import Watch, fault, held
from adcp_grade.wire.listener.inbox import Delivery


@STEPS.register("expect_webhook")
async def expect_webhook(turn: Turn) -> StepOutcome:
    step, watch = turn.step, Watch(turn, default_seconds=30)
    matches = await watch.until(any)
    if not matches:
        return await _nothing_came(watch)
    findings = [held("A matching webhook arrives"), *check_payload(turn, matches[0])]
    if step.expect_idempotency_key and matches[0].payload is not MISSING:
        findings.append(check_key(matches[0]))
    limit = step.expect_max_deliveries_per_logical_event
    if limit is None or any(finding.blocks for finding in findings):
        return StepOutcome(matches[0].as_exchange(), findings=findings)
    return await after_window(watch, matches[0], findings, _count_events(watch, limit))


@STEPS.register("expect_no_webhook")
async def expect_no_webhook(turn: Turn) -> StepOutcome:
    await turn.env.receiving.skip_if_out_of_reach()
    watch = Watch(turn, default_seconds=5)
    if watch.can_wait_behind and not watch.matches():
        return StepOutcome(pending=asyncio.create_task(_hear_silence(watch)))
    findings, matches = await _hear_silence(watch), watch.matches()
    return StepOutcome(matches[0].as_exchange() if matches else None, findings=findings)


@STEPS.register(RETRY_STEP)
async def expect_retry_keys_stable(turn: Turn) -> StepOutcome:
    watch = Watch(turn, default_seconds=90)
    matches = await watch.until(any)
    if not matches:
        return await _nothing_came(watch)
    return await after_window(watch, matches[0], [], follow_retries(watch))


@STEPS.register("expect_webhook_signature_valid")
async def expect_signature_valid(turn: Turn) -> StepOutcome:
    watch = Watch(turn, default_seconds=30)
    matches = await watch.until(any)
    if not matches:
        return await _nothing_came(watch)
    return StepOutcome(matches[0].as_exchange(), findings=[await check_signatures(watch, matches)])


async def after_window(
    watch: Watch,
    first: Delivery,
    findings: list[ValidationResult],
    rest: Coroutine[None, None, list[ValidationResult]],
) -> StepOutcome:
    if watch.can_wait_behind:
        return StepOutcome(
            first.as_exchange(), findings=findings, pending=asyncio.create_task(rest)
        )
    return StepOutcome(first.as_exchange(), findings=[*findings, *await rest])


async def _nothing_came(watch: Watch) -> StepOutcome:
    watch.skip_if_none_was_due()
    await watch.turn.env.receiving.skip_if_out_of_reach()
    return StepOutcome(findings=[watch.nothing_came()], checks_apply=False)


def check_payload(turn: Turn, delivery: Delivery) -> list[ValidationResult]:
    step, schemas = turn.step, turn.env.facts.schemas
    if not isinstance(delivery.payload, dict):
        return [fault("schema_violation", "The body is JSON", "The body is not a JSON object.")]
    ref = step.webhook_payload_schema_ref or step.response_schema_webhook_ref
    if not ref:
        return []
    judgement = schemas.judge(ref, delivery.payload) if schemas else None
    if judgement:
        result = schema_result(judgement, turn.env.options.schema_mode)
    else:
        result = not_graded(f"The schema {ref} is not at hand.")
    result.check, result.description = "webhook_payload_schema", f"The payload fits {ref}"
    if result.missed:
        result.error_code, result.error = "schema_violation", f"schema_violation: {result.error}"
    return [result]


def _distinct_keys(deliveries: list[Delivery]) -> list[Json]:
    """One for each event. A delivery with no key cannot be a retry, so it counts as one."""
    keys = {show(key_of(d)) if key_of(d) else id(d): key_of(d) for d in deliveries}
    return list(keys.values())


async def _count_events(watch: Watch, limit: int) -> list[ValidationResult]:
    description = f"At most {limit} distinct event(s) arrive within {watch.seconds:g} s"
    keys = _distinct_keys(await watch.until(lambda seen: len(_distinct_keys(seen)) > limit))
    if len(keys) <= limit:
        return watch.unread() or [held(description)]
    message = f"{len(keys)} events came, each under its own idempotency_key."
    remediation = "Answer a replayed request from the stored result, and do not run it again."
    details = {"expected": limit, "actual": keys, "remediation": remediation}
    return [fault("duplicate_webhook_on_replay", description, message, **details)]


async def _hear_silence(watch: Watch) -> list[ValidationResult]:
    description = f"No matching webhook arrives within {watch.seconds:g} s"
    matches = await watch.until(any)
    if not matches:
        return watch.unread() or [held(description)]
    actual = matches[0].as_exchange().data
    message = "A webhook came, though none was due."
    return [fault("unexpected_webhook_received", description, message, actual=actual)]
