"""What a step handler works with: the run, the storyboard's pass, and the step's own turn."""

import asyncio
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import TYPE_CHECKING, NamedTuple

from msgspec.structs import replace

from adcp_grade.client.agents import Agent
from adcp_grade.client.offers import Offer
from adcp_grade.core import paths
from adcp_grade.core.exchange import Caller, Exchange, Expectation, Purpose
from adcp_grade.core.ids import IdSource
from adcp_grade.core.jsonvalue import MISSING, Json, JsonObject, as_text, objects_in
from adcp_grade.core.options import Credential, RunOptions
from adcp_grade.core.redaction import Redactor
from adcp_grade.results.records import Provenance, StepResult
from adcp_grade.results.skips import Skip
from adcp_grade.storyboard import templates
from adcp_grade.storyboard.checks.upstream import Window
from adcp_grade.storyboard.plan.accounts import Accounts
from adcp_grade.storyboard.plan.branches import Branches
from adcp_grade.storyboard.plan.captures import Capture
from adcp_grade.storyboard.plan.identity import Names
from adcp_grade.storyboard.plan.planned import Planned, RunFacts
from adcp_grade.storyboard.plan.request_rules import expects_success
from adcp_grade.storyboard.steps.webhooks.receiver_urls import Receiving
from adcp_grade.suite.model import Phase, Step, StepAuth
from adcp_grade.wire.http import HttpClient
from adcp_grade.wire.transport import Transport

if TYPE_CHECKING:
    from adcp_grade.suite import Suite


@dataclass
class Declaration:
    """What came of declaring one account."""

    is_sent: bool = False
    is_active: bool = False
    obstacle: Skip | None = None  # why the agent may rightly refuse calls on it
    lock: asyncio.Lock = field(default_factory=asyncio.Lock)


@dataclass
class RunEnv:
    """What every storyboard of a run shares."""

    facts: RunFacts
    agents: dict[str, Agent]
    suite: "Suite | None"
    http: HttpClient
    redactor: Redactor
    receiving: Receiving
    on_exchange: Callable[[str, Exchange], None]  # given the test id
    # By agent key, then by natural key.
    declarations: dict[str, dict[str, Declaration]] = field(
        default_factory=lambda: defaultdict(dict)
    )

    def __post_init__(self) -> None:
        self.ids = IdSource(self.options.seed)
        self.tag = self.ids.tag()  # marks the accounts that belong to the run as a whole

    def forget_agent_state(self) -> None:
        """After a reset, what the agents told of their accounts and products may not hold."""
        self.declarations.clear()
        for agent in self.agents.values():
            agent.offers = agent.sandbox_accounts = None
            agent.ledger.forget()

    @property
    def options(self) -> RunOptions:
        return self.facts.options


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
            loaded = replace(planned.loaded, storyboard=names.in_storyboard(planned.storyboard))
            planned = replace(planned, loaded=loaded)
        storyboard = planned.storyboard
        self.names = names or Names()
        self.ids = env.ids.branch(f"{storyboard.id}/{offset}/{bool(names)}")
        self.env, self.planned, self.storyboard = env, planned, storyboard
        self.id = self.ids.uuid().replace("-", "")
        self.clock = datetime.now(UTC)
        self.context: JsonObject = {**storyboard.context, **env.options.context}
        self.provenance: dict[str, Provenance] = {}
        self.aliases: dict[str, str] = {}
        self.branches = Branches(storyboard)
        self.history: dict[str, Trace] = {}  # by step id
        self.last_exchange: Exchange | None = None
        self.products: dict[str, JsonObject] = {}
        self.offer: Offer | None = None
        self.accounts: dict[str, Accounts] = {}  # by agent key
        self.fixture_resolutions: list[JsonObject] = []
        self.traffic_windows: dict[str, Window] = {}  # by the id of the step that opens one
        self.halt: Skip | None = planned.skip  # skips every step that is left
        self.phase_halt: Skip | None = None  # skips the rest of the current phase
        self.transports: dict[tuple[str, int, str | None, bool], Transport] = {}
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
        from_receiver = self.env.receiving.resolve(self, placeholder)
        if from_receiver is not MISSING or placeholder.kind == "runner":
            return from_receiver
        try:
            return paths.resolve(self._quoted_replies, name)
        except paths.PathError:  # braces may hold any text
            return MISSING

    def _generated(self, alias: str) -> str:
        fresh = self.ids.uuid()
        return self.aliases.setdefault(alias, fresh) if alias else fresh

    def transport(
        self, key: str, replica: int, credential: Credential | None, same_session: bool
    ) -> Transport:
        """This storyboard's own conversation with a replica, as the operator or another."""
        slot = (key, replica, None if credential is None else credential.secret or "", same_session)
        if slot not in self.transports:
            first = self.env.agents[key].replicas[replica]
            self.transports[slot] = first.fork(credential, same_session=same_session)
        return self.transports[slot]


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
    def principal(self) -> Credential | None:
        """The credential that its calls carry, if not the operator's."""
        planned, credential = self.run.planned, self.credential
        # An official kit's key is public; one in the user's own kit is for one agent alone.
        shares_key = self.agent_key == planned.home or planned.loaded.origin != "file"
        if credential is None and shares_key and self.agent.credential.is_anonymous:
            credential = planned.kit.demo_credential
        return credential

    @property
    def transport(self) -> Transport:
        same_session = self.step.same_session
        return self.run.transport(self.agent_key, self.replica, self.principal, same_session)

    @property
    def test_id(self) -> str:
        return f"{self.run.storyboard.id}/{self.phase.id}/{self.step.id}"

    @property
    def purpose(self) -> Purpose:
        step = self.step
        expects: Expectation = "either"
        if step.expect_error:
            expects = "refusal"
        elif expects_success(step):
            expects = "success"
        key = (step.sample_request or {}).get("idempotency_key", "$generate:")
        return Purpose(
            test_id=self.test_id,
            scope=self.run.storyboard.id,
            expects=expects,
            is_malformed=step.expect_error and step.negative_path != "payload_well_formed",
            has_fresh_key=as_text(key).startswith("$generate:"),
            is_racing=step.parallel_dispatch is not None,
        )

    @property
    def caller(self) -> Caller:
        if self.credential is None:
            return "operator"
        if self.credential.is_anonymous:
            return "anonymous"
        auth = self.step.auth
        return "bad_credential" if isinstance(auth, StepAuth) and auth.value_strategy else "kit"

    def fill(self, template: Json) -> Json:
        """Raises UnresolvedError, which skips the step."""
        return templates.fill(template, self.run.resolve)
