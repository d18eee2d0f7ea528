"""Which steps cannot do without the webhook receiver, and how the others are sent without it."""

from msgspec.structs import replace

from adcp_grade.core.jsonvalue import show
from adcp_grade.storyboard import templates
from adcp_grade.suite.model import Step, Storyboard

NO_WEBHOOK = "no_webhook"  # among the defaults that a result lists
# A buyer with no receiver leaves these out of a request, and polls.
_OPTIONAL_WEBHOOKS = ("push_notification_config", "reporting_webhook")
_REGISTERED = "has_webhook"  # how a list of tasks shows, and filters on, the first of them


def uses_receiver(storyboard: Storyboard) -> bool:
    samples = [(step.sample_request, step.rate_limit_trip) for _, step in storyboard.steps()]
    return templates.mentions(samples, "runner")


def needs_receiver(storyboard: Storyboard, step: Step) -> bool:
    if step.task.startswith(("expect_webhook", "expect_no_webhook")) or subscribes(step):
        return True
    asks_after_webhook = _REGISTERED in show((step.sample_request, step.validations))
    return asks_after_webhook and uses_receiver(storyboard)


def subscribes(step: Step) -> bool:
    """Whether the step gives the agent a URL of the receiver that cannot be left out."""
    plain = without_optional_webhook(step)
    return templates.mentions((plain.sample_request, step.rate_limit_trip), "runner")


def without_optional_webhook(step: Step) -> Step:
    """The step itself if it has none, or if the webhook may be what it tests."""
    sample = step.sample_request or {}
    ours = [name for name in _OPTIONAL_WEBHOOKS if templates.mentions(sample.get(name), "runner")]
    is_checked = any(name in (check.path or "") for check in step.validations for name in ours)
    is_only_a_trigger = step.task.startswith("$test_kit.")  # any task would do
    if not ours or is_checked or is_only_a_trigger or step.expect_error:
        return step
    kept = {name: value for name, value in sample.items() if name not in ours}
    return replace(step, sample_request=kept)
