"""The run's webhook receiver, as steps and placeholders see it."""

import asyncio
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from adcp_grade.core import urls
from adcp_grade.core.exchange import Exchange
from adcp_grade.core.jsonvalue import MISSING, Json, as_text, objects_in, show
from adcp_grade.core.options import RunOptions
from adcp_grade.results.skips import Skip, SkipStep
from adcp_grade.signing import MemoryReplayStore, ReplayStore
from adcp_grade.spec.profile import AgentProfile
from adcp_grade.storyboard import templates
from adcp_grade.storyboard.plan.webhook_needs import (
    needs_receiver,
    uses_receiver,
    without_optional_webhook,
)
from adcp_grade.storyboard.templates import Placeholder
from adcp_grade.suite.model import RetryTrigger, Step, Storyboard
from adcp_grade.wire.listener.inbox import Delivery, Inbox

if TYPE_CHECKING:
    from adcp_grade.storyboard.steps.state import RunEnv, StoryboardRun
    from adcp_grade.wire.listener.receiver import Receiver

RETRY_STEP = "expect_webhook_retry_keys_stable"
HOW_TO_BE_REACHED = (
    "Set --webhook-receiver-public-url to a URL that the agent can reach, and "
    "--webhook-receiver-host and --webhook-receiver-port to where that URL leads."
)

_STEP_URL = "webhook_url:"
_URL_FIELD = re.compile(r"(?:notification_configs?|webhook)[\w\[\]/.]{0,12}url", re.IGNORECASE)
_ABOUT_A_URL = re.compile(r"url|webhook|callback", re.IGNORECASE)
_ABOUT_REACH = re.compile(r"loopback|localhost|private|ssrf|\bhttps\b(?!:)", re.IGNORECASE)


@dataclass
class Mailbox:
    """What one pass of a storyboard has received, and what its verifier remembers."""

    inbox: Inbox
    replays: ReplayStore
    # With the tag that each had. A second look at one would take it for its own replay.
    verified: set[tuple[Delivery, str]] = field(default_factory=set)
    # A whole window after an inline result was empty, so the next need not be sat out.
    silent_after_inline: bool = False

    def urls_of(self, step: Step | None) -> list[str]:
        """The receiver's step URLs that a step gives to the agent."""
        return [self.inbox.url_for(name) for name in url_names(step)]


def url_names(step: Step | None) -> list[str]:
    found = templates.placeholders(step.sample_request if step else None)
    names = [each.name for each in found if each.kind == "runner"]
    return [name.removeprefix(_STEP_URL) for name in names if name.startswith(_STEP_URL)]


def trigger_of(storyboard: Storyboard, step: Step) -> Step | None:
    return next((each for _, each in storyboard.steps() if each.id == step.triggered_by), None)


class Receiving:
    def __init__(self, options: RunOptions, profiles: Iterable[AgentProfile]) -> None:
        self._options, asked = options, options.webhooks
        settings = (asked.host, asked.port, asked.public_url, asked.tls_cert, asked.tls_key)
        self._is_asked_for = bool(asked.receiver or asked.jwks) or settings != (None,) * 5
        is_called_for = any(
            urls.is_loopback(each.url) and each.capability("webhook_signing.supported") is True
            for each in profiles
        )
        self.on = asked.receiver is not False and (self._is_asked_for or is_called_for)
        self._receiver: Receiver | None = None
        self._starting = asyncio.Lock()
        self._mailboxes: dict[str, Mailbox] = {}  # by the id of a pass
        self._given_up: dict[str, Skip] = {}  # why a pass goes on without the receiver

    async def start_if_asked_for(self) -> None:
        """So that a wrong option stops the run before its first step. Otherwise it starts late."""
        if self.on and self._is_asked_for:
            await self._started()
        if (jwks := self._options.webhooks.jwks) and not urls.origin(jwks):
            from adcp_grade.signing.vectors import KeySet, read_json

            read_json(Path(jwks), KeySet)

    async def _started(self) -> "Receiver":
        from adcp_grade.wire.listener.receiver import Receiver

        async with self._starting:
            if self._receiver is None:
                receiver = Receiver(self._options.webhooks, self._options.network)
                await receiver.start()
                self._receiver = receiver
            return self._receiver

    async def prepare(self, run: "StoryboardRun") -> None:
        """Called before the first step of a pass that is not skipped."""
        if not self.on or not uses_receiver(run.storyboard):
            return
        receiver, asked = await self._started(), self._options.webhooks
        agent_url = run.env.facts.profiles[run.planned.home].url
        only_local = not asked.public_url and urls.is_loopback(receiver.base_url)
        if only_local and not urls.is_loopback(agent_url):
            detail = f"{agent_url} cannot reach a receiver on loopback. {HOW_TO_BE_REACHED}"
            if not self.give_up(run, unusable := Skip("receiver_unusable", detail)):
                run.halt = unusable
            return
        replays = MemoryReplayStore() if asked.replay_store is None else asked.replay_store
        mailbox = self._mailboxes[run.id] = Mailbox(receiver.open_inbox(), replays)
        # Armed now, since the first delivery may come before the step that waits for it.
        for _, step in run.storyboard.steps():
            if step.task == RETRY_STEP:
                refusal = step.retry_trigger or RetryTrigger()
                own_urls = mailbox.urls_of(trigger_of(run.storyboard, step))
                mailbox.inbox.refuse(own_urls, refusal.count, refusal.http_status)

    def give_up(self, run: "StoryboardRun", why: Skip) -> bool:
        """Go on without the receiver. False if the whole storyboard requires it."""
        if "webhook_receiver" in (run.storyboard.requires or ()):
            return False
        self._given_up[run.id] = why
        return True

    def fitted(self, run: "StoryboardRun", step: Step) -> Step:
        """The step as it can be sent. Raises SkipStep if it needs a receiver that is of no use."""
        why = self._given_up.get(run.id)
        if why and needs_receiver(run.storyboard, step):
            raise why.error()
        return step if self.on and not why else without_optional_webhook(step)

    def mailbox(self, run: "StoryboardRun") -> Mailbox:
        if run.id not in self._mailboxes:
            detail = "No step gives the agent a {{runner.webhook_url:STEP}} to deliver to."
            raise SkipStep("probe_skipped", detail)
        return self._mailboxes[run.id]

    def resolve(self, run: "StoryboardRun", placeholder: Placeholder) -> Json:
        """The value of `{{runner.*}}`, or MISSING if it is not ours."""
        mailbox, name = self._mailboxes.get(run.id), placeholder.name
        if mailbox is None or placeholder.kind != "runner":
            return MISSING
        if name.startswith(_STEP_URL):
            return mailbox.inbox.url_for(name.removeprefix(_STEP_URL))
        return mailbox.inbox.base_url if name == "webhook_base" else MISSING

    def skip_if_url_refused(self, run: "StoryboardRun", exchange: Exchange) -> None:
        """A careful agent refuses to deliver to a local or plain-HTTP URL. That is no failure."""
        mailbox = self._mailboxes.get(run.id)
        if mailbox is None or mailbox.inbox.base_url not in show(exchange.request):
            return
        url = urls.origin(mailbox.inbox.base_url)
        if url.startswith("https:") and not urls.is_loopback(url):
            return
        errors = [exchange.error or {"message": exchange.error_text}]
        for account in objects_in(exchange.fields.get("accounts")):
            errors += objects_in(account.get("errors"))
        for error in errors:
            words = as_text(error.get("message"))
            names_url = _URL_FIELD.search(f"{as_text(error.get('field'))} {words}")
            if names_url or (_ABOUT_A_URL.search(words) and _ABOUT_REACH.search(words)):
                detail = f"The agent refuses a webhook URL at {url}: {words} {HOW_TO_BE_REACHED}"
                raise SkipStep("receiver_unusable", detail)

    async def skip_if_out_of_reach(self, env: "RunEnv") -> None:
        """Unless the public URL is known to work, silence shows nothing about the agent."""
        receiver = self._receiver
        if not receiver or receiver.contacted or not self._options.webhooks.public_url:
            return
        reply = await env.http.probe("webhook_receiver", "POST", receiver.probe_url)
        if reply.data != receiver.probe_reply:
            cause = reply.fault.message if reply.fault else f"HTTP {reply.status} from elsewhere"
            raise SkipStep(
                "receiver_unusable",
                f"Nothing has reached the receiver, which listens on {receiver.listening_on}, and "
                f"{receiver.base_url} does not lead to it from here either ({cause}). "
                f"{HOW_TO_BE_REACHED} An https URL needs a proxy that ends TLS, or "
                "--webhook-receiver-tls-cert.",
            )

    async def close(self) -> None:
        """Called once, at the end of the run."""
        if self._receiver:
            await self._receiver.close()
