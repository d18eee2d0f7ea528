"""What a step handler works with: the run, the storyboard's pass, and the step's own turn."""

import asyncio
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from msgspec.structs import replace

from adcp_grade.client import Agent, Agents, Client, Route
from adcp_grade.core import paths
from adcp_grade.core.exchange import Exchange, Purpose
from adcp_grade.core.jsonvalue import MISSING, Json, JsonObject, as_text, objects_in
from adcp_grade.core.options import Credential
from adcp_grade.results.records import Provenance, StepResult
from adcp_grade.results.skips import Skip
from adcp_grade.storyboard import templates
from adcp_grade.storyboard.checks.upstream import Window
from adcp_grade.storyboard.plan.branches import Branches
from adcp_grade.storyboard.plan.captures import Capture
from adcp_grade.storyboard.plan.identity import Names
from adcp_grade.storyboard.plan.intent import Intent
from adcp_grade.storyboard.plan.planned import Planned, RunFacts
from adcp_grade.storyboard.steps.receiving import PassReceiving, Receiving
from adcp_grade.suite.model import Phase, Step
from adcp_grade.wire.transport import Transport

if TYPE_CHECKING:
    from adcp_grade.probes.examiner import Examiner
    from adcp_grade.suite import Suite


class RunEnv:
    """What every storyboard of a run shares."""

    def __init__(
        self, facts: RunFacts, agents: Agents, suite: "Suite | None", receiving: Receiving
    ) -> None:
        shared = agents.shared
        self.facts, self.options, self.suite = facts, facts.options, suite
        self.agents, self.receiving = agents.by_key, receiving
        self.http, self.redactor, self.ids = shared.http, shared.redactor, shared.ids
        self.tag = self.ids.tag()  # marks the accounts that belong to the run as a whole

    def forget_agent_state(self) -> None:
        for agent in self.agents.values():
            agent.forget()


class Trace(NamedTuple):
    """What is remembered of an earlier step. Its reply is not, since replies can be large."""

    result: StepResult
    request: Json
    started_at: float


class StoryboardRun:
    """The state of one pass of one storyboard."""

    def __init__(
        self, env: RunEnv, planned: Planned, names: Names | None = None, offset: int = 0
    ) -> None:
        """With `names`, the pass is of the storyboard with those in place of the authored ones."""
        if names:
            planned = planned.with_storyboard(names.in_storyboard(planned.storyboard))
        storyboard = planned.storyboard
        self.names = names or Names()
        self.ids = env.ids.branch(f"{storyboard.id}/{offset}/{bool(names)}")
        self.env, self.planned, self.storyboard = env, planned, storyboard
        self.receiving = PassReceiving(env.receiving, storyboard)
        self.clock = datetime.now(UTC)
        self.context: JsonObject = {**storyboard.context, **env.options.context}
        self.provenance: dict[str, Provenance] = {}
        self.aliases: dict[str, str] = {}
        self.branches = Branches(storyboard)
        self.history: dict[str, Trace] = {}  # by step id
        self.last_exchange: Exchange | None = None
        self.products: dict[str, JsonObject] = {}
        self.fixture_resolutions: list[JsonObject] = []
        self.traffic_windows: dict[str, Window] = {}  # by the id of the step that opens one
        self.halt: Skip | None = planned.skip  # skips every step that is left
        self.phase_halt: Skip | None = None  # skips the rest of the current phase
        self.examiners: dict[str, Examiner] = {}  # by agent key
        self._clients: dict[str, Client] = {}  # by agent key
        self._quoted_replies: dict[str, Json] = {}
        if not self.halt:
            self._prepare()

    def _prepare(self) -> None:
        for _, step in self.storyboard.steps():
            for placeholder in templates.placeholders((step.sample_request, step.filter)):
                if placeholder.kind == "prior_step":
                    self._quoted_replies[placeholder.root] = MISSING
            for output in step.context_outputs:
                if output.generate and output.target not in self.context:
                    source = Provenance(source_step_id=step.id, source_kind="generator")
                    self.capture(Capture(output.target, self._generated(output.target), source))

    def capture(self, capture: Capture) -> None:
        """Store a value. A convention never replaces what an author or operator set."""
        earlier = self.provenance.get(capture.key)
        is_free = capture.key not in self.context or (
            earlier and earlier.source_kind == "convention"
        )
        if is_free or capture.provenance.source_kind != "convention":
            self.context[capture.key] = capture.value
            self.provenance[capture.key] = capture.provenance

    def remember(self, result: StepResult, exchange: Exchange | None) -> None:
        sent = (exchange.request, exchange.started_at) if exchange else (None, 0.0)
        self.history[result.step_id] = Trace(result, *sent)
        self.last_exchange = exchange or self.last_exchange
        if exchange and result.passed and result.step_id in self._quoted_replies:
            self._quoted_replies[result.step_id] = exchange.data

    def note_products(self, products: Json) -> None:
        for product in objects_in(products):
            self.products[as_text(product.get("product_id"))] = product

    def resolve(self, placeholder: templates.Placeholder) -> Json:
        name = placeholder.name
        if placeholder.kind == "context":
            return paths.resolve(self.context, name)
        if placeholder.kind == "test_kit":
            return paths.resolve(self.planned.kit.values, name)
        if placeholder.kind == "generate":
            generator, _, alias = name.partition("#")
            return self._generated(alias) if generator in templates.GENERATORS else MISSING
        from_receiver = self.receiving.resolve(placeholder)
        if from_receiver is not MISSING or placeholder.kind == "runner":
            return from_receiver
        try:
            return paths.resolve(self._quoted_replies, name)
        except paths.PathError:  # braces may hold any text
            return MISSING

    def _generated(self, alias: str) -> str:
        fresh = self.ids.uuid()
        return self.aliases.setdefault(alias, fresh) if alias else fresh

    @cached_property
    def intent(self) -> Intent:
        return Intent(self.storyboard)

    @property
    def may_declare_accounts(self) -> bool:
        """The user's own storyboards and principals are theirs to set up."""
        return self.planned.loaded.origin != "file" and not self.planned.kit.special_principal

    def client(self, key: str) -> Client:
        """This pass's own client of an agent."""
        if key not in self._clients:
            planned = self.planned
            # An official kit's key is public; one in the user's own kit is for one agent alone.
            shares_key = key == planned.home or planned.loaded.origin != "file"
            self._clients[key] = Client(
                self.env.agents[key],
                self.storyboard.id,
                self.ids,
                self.intent.accounts(planned.kit.values, self.names),
                products=self.products,
                declares=self.may_declare_accounts and not self.intent.expects_new_account,
                public_credential=planned.kit.demo_credential if shares_key else None,
            )
        return self._clients[key]

    def take_over(self, other: "StoryboardRun") -> None:
        """Go on in the sessions that the other has opened."""
        for key, client in other._clients.items():
            self.client(key).conversations = client.conversations

    async def close(self) -> None:
        clients = [*self._clients.values(), *(each.client for each in self.examiners.values())]
        await asyncio.gather(*(client.close() for client in clients))


@dataclass
class Turn:
    """One step, routed to one replica of one agent."""

    run: StoryboardRun
    phase: Phase
    step: Step
    task: str  # after any `$test_kit` reference
    agent_key: str
    replica: int = 0
    credential: Credential | None = None  # in place of the operator's
    rules_applied: list[str] = field(default_factory=list)
    on_older_revision: bool = False  # of MCP, where the agent speaks two

    @property
    def env(self) -> RunEnv:
        return self.run.env

    @property
    def agent(self) -> Agent:
        return self.env.agents[self.agent_key]

    @property
    def agent_url(self) -> str:
        return self.agent.urls[self.replica]

    @property
    def client(self) -> Client:
        return self.run.client(self.agent_key)

    @property
    def route(self) -> Route:
        route = Route(
            credential=self.credential,
            role="bad_credential" if self.step.has_bad_credential else "kit",
            replica=self.replica,
            same_session=self.step.same_session,
            new_session=self.step.new_session,
            older_revision=self.on_older_revision,
        )
        if self.step.headers and self.step.auth is None:
            return replace(route, role="operator")
        if self.step.auth == "second_principal":
            return replace(route, role="second_principal")
        return route

    @property
    def transport(self) -> Transport:
        return self.client.transport(self.route)

    @property
    def test_id(self) -> str:
        return f"{self.run.storyboard.id}/{self.phase.id}/{self.step.id}"

    @property
    def purpose(self) -> Purpose:
        return self.run.intent.purpose(self.step, self.test_id)

    def fill(self, template: Json) -> Json:
        """Raises UnresolvedError, which skips the step."""
        return templates.fill(template, self.run.resolve)
