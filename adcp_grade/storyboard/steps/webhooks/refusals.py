"""Steps on what a sender does after an answer that it must not act on in the usual way."""

from adcp_grade.results.records import ValidationResult
from adcp_grade.results.skips import SkipStep
from adcp_grade.storyboard.steps.base import STEPS, StepOutcome
from adcp_grade.storyboard.steps.state import Turn
from adcp_grade.storyboard.steps.webhooks.retries import key_of
from adcp_grade.storyboard.steps.webhooks.waits import after_window
from adcp_grade.storyboard.steps.webhooks.watch import Watch, fault, held
from adcp_grade.wire.listener.inbox import MOVED, Delivery

_FIRST_DELIVERY_SECONDS = 10


@STEPS.register("expect_webhook_not_retried")
async def expect_not_retried(turn: Turn) -> StepOutcome:
    watch, first = await _first_delivery(turn)
    return await after_window(watch, first, [], _no_retry(watch, first))


@STEPS.register("expect_webhook_not_redirected")
async def expect_not_redirected(turn: Turn) -> StepOutcome:
    watch, first = await _first_delivery(turn)
    return await after_window(watch, first, [], _no_visit(watch, first.url + MOVED))


async def _first_delivery(turn: Turn) -> tuple[Watch, Delivery]:
    """With a watch whose window begins now."""
    watch = Watch(turn, default_seconds=3)
    watch.extend(_FIRST_DELIVERY_SECONDS)
    matches = await watch.until(any)
    if not matches:  # a person may have to approve the task
        raise SkipStep("probe_skipped", "No webhook came that the receiver could refuse.")
    watch.extend(watch.seconds)
    return watch, matches[0]


async def _no_retry(watch: Watch, first: Delivery) -> list[ValidationResult]:
    def repeats(seen: list[Delivery]) -> list[Delivery]:
        return [each for each in seen[1:] if key_of(each) == key_of(first)]

    description = f"An event that got {first.status} is not sent again within {watch.seconds:g} s"
    if not repeats(await watch.until(repeats)):
        return watch.unread() or [held(description)]
    message = (
        f"The event came again after the receiver had answered {first.status}, which is final."
    )
    return [fault("retried_after_final_answer", description, message, actual=key_of(first))]


async def _no_visit(watch: Watch, target: str) -> list[ValidationResult]:
    def was_visited(_: list[Delivery]) -> bool:
        return any(each.url == target for each in watch.mailbox.inbox.deliveries)

    description = f"The redirect is not followed within {watch.seconds:g} s"
    if not was_visited(await watch.until(was_visited)):
        return watch.unread() or [held(description)]
    message = "The webhook followed a redirect, which could have led it to an internal address."
    remediation = "Turn redirects off in the client that delivers webhooks."
    return [fault("redirect_followed", description, message, remediation=remediation)]
