"""The deliveries that one webhook step is about, and the window in which it waits for them."""

import asyncio
from collections.abc import Callable

from adcp_grade.core import paths
from adcp_grade.core.exchange import INTERIM_STATUSES, Exchange
from adcp_grade.core.jsonvalue import MISSING, Json, JsonObject, same, show, walk
from adcp_grade.results.records import ValidationResult
from adcp_grade.results.skips import SkipStep
from adcp_grade.spec import tasks
from adcp_grade.storyboard import templates
from adcp_grade.storyboard.checks import failed, passed
from adcp_grade.storyboard.steps.base import STEPS
from adcp_grade.storyboard.steps.receiving import (
    HOW_TO_BE_REACHED,
    trigger_of,
    url_names,
)
from adcp_grade.storyboard.steps.state import Turn
from adcp_grade.suite.model import Step, WebhookFilter
from adcp_grade.wire.listener.inbox import Delivery

MAX_WAIT_SECONDS = 300


class Watch:
    """Raises SkipStep if there is no receiver, or if the trigger did not pass."""

    def __init__(self, turn: Turn, default_seconds: float) -> None:
        run, step = turn.run, turn.step
        self.turn, self.mailbox = turn, run.receiving.mailbox()
        self.trigger = trigger_of(run.storyboard, step)
        trace = run.history.get(step.triggered_by or "")
        if step.triggered_by and not (trace and trace.result.passed):
            raise SkipStep(
                "prerequisite_failed", f"Its trigger, {step.triggered_by}, did not pass."
            )
        # A trigger with no URL of its own uses one that an earlier step subscribed.
        self._roots = tuple(self.mailbox.urls_of(self.trigger))
        self._urls = {*self._roots, *self._urls_in(trace.request if trace else None)}
        self._since = trace.started_at if trace and not self._roots else 0.0
        wanted = step.filter or WebhookFilter()
        self._fields: JsonObject = turn.fill(wanted.body)
        self._capture_id = templates.fill(wanted.operation_id, self._capture_id_or_value)
        self.seconds = min(step.timeout_seconds or default_seconds, MAX_WAIT_SECONDS)
        self._none_is_due = self._ended_inline(run.last_exchange)
        is_settled = self._none_is_due and self.mailbox.silent_after_inline
        self._deadline = asyncio.get_running_loop().time() + (0 if is_settled else self.seconds)

    def extend(self, seconds: float) -> None:
        """Let the window end so long from now."""
        self._deadline = asyncio.get_running_loop().time() + seconds

    def _urls_in(self, request: Json) -> list[str]:
        """As they were sent, since a storyboard may add a path or a query to a step's URL."""
        texts = (value for _, value in walk(request) if isinstance(value, str))
        return [text for text in texts if text.startswith(self._roots)]

    def _ended_inline(self, reply: Exchange | None) -> bool:
        """A storyboard that leaves the task to the kit does nothing to make it asynchronous."""
        if not (self.trigger and self.trigger.task.startswith("$test_kit.") and reply):
            return False
        if paths.resolve(reply.request, "push_notification_config.url") not in list(self._urls):
            return False
        status = reply.fields.get("status")
        has_result = bool(status or (reply.fields and "task_id" not in reply.fields))
        return reply.succeeded and has_result and status not in INTERIM_STATUSES

    def _capture_id_or_value(self, placeholder: templates.Placeholder) -> Json:
        """In `filter.operation_id`, a step's operation id is the last segment of its URL."""
        if placeholder.kind == "prior_step" and placeholder.name.endswith(".operation_id"):
            return self.mailbox.inbox.url_for(placeholder.root).rpartition("/")[2]
        return self.turn.run.resolve(placeholder)

    def _in_scope(self) -> list[Delivery]:
        return [
            delivery
            for delivery in self.mailbox.inbox.deliveries
            if (not self._urls or delivery.url in self._urls)
            and (not self._capture_id or delivery.url.endswith(f"/{self._capture_id}"))
            and delivery.arrived_at >= self._since
        ]

    def matches(self) -> list[Delivery]:
        """A body that is not JSON cannot be told apart by a filter, so it always matches."""
        return [d for d in self._in_scope() if d.payload is MISSING or not self._differences(d)]

    def _differences(self, delivery: Delivery) -> JsonObject:
        found = {path: paths.resolve(delivery.payload, path) for path in self._fields}
        return {path: got for path, got in found.items() if not same(got, self._fields[path])}

    async def until(self, is_certain: Callable[[list[Delivery]], object]) -> list[Delivery]:
        """The matches, as soon as they settle the verdict, or else at the end of the window."""
        await self.mailbox.inbox.wait_until(lambda: is_certain(self.matches()), self._deadline)
        return self.matches()

    def skip_if_none_was_due(self) -> None:
        """The spec forbids a task webhook after an inline result, so silence is no fault."""
        inbox = self.mailbox.inbox
        if self._none_is_due and not (self._in_scope() or self._astray() or inbox.turned_away):
            self.mailbox.silent_after_inline = True
            raise SkipStep(
                "probe_skipped",
                f"The agent finished {self.turn.step.triggered_by} inline, so no webhook was due. "
                "Have the sandbox answer `submitted`, or name a task that does in the test kit's "
                "operations.primary_webhook_emitter.",
            )

    def _astray(self) -> list[str]:
        found = (delivery.url for delivery in self.mailbox.inbox.deliveries)
        return [url for url in found if url.startswith(self._roots) and url not in self._urls]

    def nothing_came(self) -> ValidationResult:
        message = f"No matching webhook came within {self.seconds:g} s."
        details: JsonObject = {"expected": self._fields or "a webhook"}
        if near := self._in_scope():
            differences = self._differences(near[-1])
            path, value = next(iter(differences.items()))
            message += (
                f" {len(near)} came that did not match; the last had {show(value)} at {path}."
            )
            details["actual"] = {k: None if v is MISSING else v for k, v in differences.items()}
        elif astray := self._astray():
            message += f" One came to {astray[0]}, which is not the URL that was given."
        elif why := self.mailbox.inbox.turned_away:
            message += f" One was turned away: {why}."
        else:
            details["remediation"] = (
                f"POST the event to the URL that was given, under {self.mailbox.inbox.base_url}. "
                f"Is the agent in a container or on another host? {HOW_TO_BE_REACHED}"
            )
        return fault("no_webhook_received", "A matching webhook arrives", message, **details)

    def unread(self) -> list[ValidationResult]:
        """A finding if something came that could not be examined, for steps that prove absence."""
        why = self.mailbox.inbox.turned_away
        if not why:
            return []
        message = f"A delivery was turned away unread: {why}."
        return [fault("unexpected_webhook_received", "Every delivery is read", message)]

    @property
    def can_wait_behind(self) -> bool:
        """Whether later work can go on during the window without changing any verdict."""
        turn = self.turn
        registration = self.trigger.sample_request if self.trigger else None
        is_own_url = "push_notification_config" in (registration or {})  # and no subscription
        if not self._urls or not is_own_url or turn.phase.optional or turn.phase.flag_of(turn.step):
            return False
        steps = [step for _, step in turn.run.storyboard.steps()]
        place = next(index for index, step in enumerate(steps) if step.id == turn.step.id)
        return not any(map(self._interferes, steps[place + 1 :]))

    def _interferes(self, later: Step) -> bool:
        """Whether a later step needs our verdict, watches our URL or might cause a webhook."""
        if self.turn.step.id in (later.contributes_if or ""):
            return True
        # A step that waits is about the URLs of its own trigger, or else about all of them.
        subject = trigger_of(self.turn.run.storyboard, later) or later
        if names := url_names(subject):
            return not set(names).isdisjoint(url_names(self.trigger))
        if later.triggered_by or later.filter:
            return True
        return later.task not in STEPS and tasks.is_write(later.task, later.sample_request or {})


def held(description: str) -> ValidationResult:
    return passed(check="webhook", description=description)


def fault(code: str, description: str, message: str, **details: Json) -> ValidationResult:
    details = {"check": "webhook", "description": description, "error_code": code} | details
    return failed(f"{code}: {message}", **details)
