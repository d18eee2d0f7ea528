"""The run's webhook receiver, as steps and placeholders see it."""

import asyncio
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec.structs import replace

from adcp_grade.core import urls
from adcp_grade.core.exchange import Exchange, Purpose
from adcp_grade.core.ids import IdSource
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
from adcp_grade.wire.http import HttpClient
from adcp_grade.wire.listener.inbox import Delivery, Inbox

if TYPE_CHECKING:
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
    def __init__(
        self, options: RunOptions, profiles: Iterable[AgentProfile], http: HttpClient
    ) -> None:
        self._http = http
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

    async def open_mailbox(self, agent: AgentProfile, key: str, ids: IdSource) -> Mailbox | Skip:
        """For one pass of a storyboard; or else why the agent could not deliver to one."""
        receiver, asked = await self._started(), self._options.webhooks
        only_local = not asked.public_url and urls.is_loopback(receiver.base_url)
        if only_local and not urls.is_loopback(agent.url):
            detail = f"{agent.url} cannot reach a receiver on loopback. {HOW_TO_BE_REACHED}"
            return Skip("receiver_unusable", detail)

        def publish(delivery: Delivery) -> None:
            exchange = delivery.as_exchange()
            exchange.agent = key
            self._http.publish(exchange)

        replays = MemoryReplayStore() if asked.replay_store is None else asked.replay_store
        return Mailbox(receiver.open_inbox(ids, publish), replays)

    async def skip_if_out_of_reach(self) -> None:
        """Unless the public URL is known to work, silence shows nothing about the agent."""
        receiver = self._receiver
        if not receiver or receiver.contacted or not self._options.webhooks.public_url:
            return
        reply = await self._http.probe("webhook_receiver", "POST", receiver.probe_url)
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


class PassReceiving:
    """The receiver, as one pass of a storyboard uses it."""

    def __init__(self, receiving: Receiving, storyboard: Storyboard) -> None:
        self._receiving, self._storyboard = receiving, storyboard
        self._mailbox: Mailbox | None = None
        self._given_up: Skip | None = None  # why the pass goes on without the receiver

    async def prepare(self, agent: AgentProfile, key: str, ids: IdSource) -> Skip | None:
        """Called before the first step. Returns why the whole pass must be skipped, if it must."""
        if not self._receiving.on or not uses_receiver(self._storyboard):
            return None
        mailbox = await self._receiving.open_mailbox(agent, key, ids)
        if isinstance(mailbox, Skip):
            return None if self.give_up(mailbox) else mailbox
        self._mailbox = mailbox
        # Armed now, since the first delivery may come before the step that waits for it.
        for _, step in self._storyboard.steps():
            if step.task == RETRY_STEP or step.retry_trigger:
                refusal = step.retry_trigger or RetryTrigger()
                own_urls = mailbox.urls_of(trigger_of(self._storyboard, step) or step)
                mailbox.inbox.refuse(own_urls, refusal.count, refusal.http_status)
        return None

    def give_up(self, why: Skip) -> bool:
        """Go on without the receiver. False if the whole storyboard requires it."""
        if "webhook_receiver" in (self._storyboard.requires or ()):
            return False
        self._given_up = why
        return True

    def fitted(self, step: Step) -> Step:
        """The step as it can be sent. Raises SkipStep if it needs a receiver that is of no use."""
        if self._given_up and needs_receiver(self._storyboard, step):
            raise self._given_up.error()
        if self._receiving.on and not self._given_up:
            return step
        return without_optional_webhook(step)

    def mailbox(self) -> Mailbox:
        if self._mailbox is None:
            detail = "No step gives the agent a {{runner.webhook_url:STEP}} to deliver to."
            raise SkipStep("probe_skipped", detail)
        return self._mailbox

    def deliveries(self) -> list[Exchange]:
        """What has come so far, as exchanges of this storyboard."""
        received = self._mailbox.inbox.deliveries if self._mailbox else []
        purpose = Purpose(
            test_id=f"{self._storyboard.id}/webhooks/delivery", scope=self._storyboard.id
        )
        return [replace(each.as_exchange(), purpose=purpose) for each in received]

    def resolve(self, placeholder: Placeholder) -> Json:
        """The value of `{{runner.*}}`, or MISSING if it is not ours."""
        mailbox, name = self._mailbox, placeholder.name
        if mailbox is None or placeholder.kind != "runner":
            return MISSING
        if name.startswith(_STEP_URL):
            return mailbox.inbox.url_for(name.removeprefix(_STEP_URL))
        return mailbox.inbox.base_url if name == "webhook_base" else MISSING

    def skip_if_url_refused(self, exchange: Exchange) -> None:
        """A careful agent refuses to deliver to a local or plain-HTTP URL. That is no failure."""
        mailbox = self._mailbox
        if mailbox is None or mailbox.inbox.base_url not in show(exchange.request):
            return
        url = urls.origin(mailbox.inbox.base_url)
        if mailbox.inbox.challenges or (url.startswith("https:") and not urls.is_loopback(url)):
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
