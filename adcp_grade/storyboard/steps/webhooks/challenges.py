"""Steps on the challenge by which a seller proves that a subscriber controls its endpoint."""

from adcp_grade.core import paths
from adcp_grade.core.ids import are_sequential
from adcp_grade.core.jsonvalue import JsonObject, as_object, as_text, same, strings_in
from adcp_grade.results.records import ValidationResult
from adcp_grade.results.skips import SkipStep
from adcp_grade.storyboard.steps.base import STEPS, StepOutcome
from adcp_grade.storyboard.steps.state import Turn
from adcp_grade.storyboard.steps.webhooks.signatures import check_signatures
from adcp_grade.storyboard.steps.webhooks.waits import check_payload
from adcp_grade.storyboard.steps.webhooks.watch import Watch, fault, held
from adcp_grade.wire.listener.inbox import Delivery


@STEPS.register("expect_webhook_challenge")
async def expect_challenge(turn: Turn) -> StepOutcome:
    """It comes before its trigger is answered, so there is nothing to wait for."""
    watch = Watch(turn, default_seconds=0)
    challenges = _challenges(watch)
    if not challenges:
        raise SkipStep(
            "probe_skipped", "No challenge came. A seller may prove control another way."
        )
    request = turn.run.history[turn.step.triggered_by or ""].request
    subscriber = as_object(paths.resolve(request, "accounts[0].notification_configs[0]"))
    findings = [
        *check_payload(turn, challenges[0]),
        _names_registration(as_object(challenges[0].payload), subscriber),
        *_check_freshness(watch.mailbox.inbox.challenges),
        await check_signatures(watch, challenges),
    ]
    return StepOutcome(challenges[0].as_exchange(), findings=findings)


@STEPS.register("expect_no_webhook_challenge")
async def expect_no_challenge(turn: Turn) -> StepOutcome:
    description, challenges = "No challenge is sent", _challenges(Watch(turn, default_seconds=0))
    if not challenges:
        return StepOutcome(findings=[held(description)])
    finding = fault(
        "unexpected_webhook_received", description, "A challenge came, though none was due."
    )
    return StepOutcome(challenges[0].as_exchange(), findings=[finding])


def _challenges(watch: Watch) -> list[Delivery]:
    urls = watch.mailbox.urls_of(watch.trigger)
    return [each for each in watch.mailbox.inbox.challenges if each.url in urls]


def _names_registration(challenge: JsonObject, subscriber: JsonObject) -> ValidationResult:
    def terms(fields: JsonObject) -> JsonObject:
        events = sorted(strings_in(fields.get("event_types")))
        return {"subscriber_id": fields.get("subscriber_id"), "event_types": events}

    description = "The challenge names the subscriber and its events"
    if same(terms(challenge), terms(subscriber)):
        return held(description)
    details = {"expected": terms(subscriber), "actual": terms(challenge)}
    return fault("challenge_mismatch", description, "It names another registration.", **details)


def _check_freshness(challenges: list[Delivery]) -> list[ValidationResult]:
    """One value for each URL, since a seller may repeat a challenge that went unanswered."""
    values = list(
        {each.url: as_text(each.payload.get("challenge")) for each in challenges}.values()
    )
    description = "Each registration gets a random challenge of its own"
    if len(values) < 2:
        return []
    if len(set(values)) == len(values) and not are_sequential(values):
        return [held(description)]
    message = "The challenge is used again, or follows a counter or a clock."
    return [fault("challenge_predictable", description, message, actual=values)]
