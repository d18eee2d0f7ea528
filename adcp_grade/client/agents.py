"""One agent under test: what a run knows of it, and the path that every call to it takes."""

import asyncio
from collections import defaultdict
from collections.abc import Awaitable, Callable, Iterable
from functools import partial
from typing import Any, Literal, TypeVar, cast

from msgspec import Struct
from msgspec.structs import replace

from adcp_grade.client.declarations import Declarations
from adcp_grade.client.envelope import lift_task_fields
from adcp_grade.client.first_writes import FirstWrites
from adcp_grade.client.ledger import Ledger
from adcp_grade.client.live_accounts import LiveAccounts, live_accounts
from adcp_grade.client.outages import OutageWatch
from adcp_grade.client.pace import Pace
from adcp_grade.client.signed_calls import SIGNATURE_REQUIRED, CallSigner, signature_refusal
from adcp_grade.client.write_evidence import ask_capabilities, with_evidence
from adcp_grade.client.write_gate import WriteGate, is_throwaway
from adcp_grade.core.exchange import ASIDE, Caller, Exchange, Purpose
from adcp_grade.core.ids import IdSource
from adcp_grade.core.jsonvalue import JsonObject, as_text, objects_in
from adcp_grade.core.options import Credential, RunOptions
from adcp_grade.core.redaction import Redactor
from adcp_grade.spec import tasks
from adcp_grade.spec.profile import AgentProfile
from adcp_grade.spec.versions import is_version, newest_first
from adcp_grade.wire import connect
from adcp_grade.wire.http import HttpClient
from adcp_grade.wire.patience import Patience
from adcp_grade.wire.transport import Transport

_Answer = TypeVar("_Answer")


class Shared(Struct, frozen=True):
    """What all the agents of a run have in common."""

    options: RunOptions
    http: HttpClient
    redactor: Redactor
    ids: IdSource
    pace: Pace


class Target(Struct, frozen=True):
    key: str
    urls: tuple[str, ...]  # of its replicas
    credential: Credential


class Route(Struct, kw_only=True, frozen=True):
    """Who sends a call, and which way it goes."""

    credential: Credential | None = None  # in place of the operator's
    role: Literal["operator", "second_principal", "kit", "bad_credential"] = "second_principal"
    replica: int = 0
    same_session: bool = False  # start on the operator's MCP session
    new_session: bool = False  # keep off the operator's MCP session or A2A conversation
    older_revision: bool = False  # of MCP, where the agent speaks two

    @property
    def caller(self) -> Caller:
        if self.credential is None or self.role == "operator":
            return "operator"
        if self.credential.is_anonymous:
            return "anonymous"
        return self.role


AS_OPERATOR = Route()


class Agent:
    gate: WriteGate  # these two are set by `guard_writes`
    declarations: Declarations

    def __init__(
        self, target: Target, replicas: list[Transport], profile: AgentProfile, shared: Shared
    ) -> None:
        self.key, self.urls, self.credential = target.key, target.urls, target.credential
        self.replicas = replicas  # none for a raw request verifier
        self.profile, self.shared = profile, shared
        self.signer: CallSigner | None = None  # with --signing-key
        self.ledger, self.patience = Ledger(), Patience()
        self.first_writes = FirstWrites()
        self.watch = OutageWatch(self.urls, self.ask if replicas else None)
        self.lasting_faults: set[str] = set()  # of reads, that waiting did not mend
        self._spoken: str | None = None
        self._answers: dict[str, Any] = {}
        self._asking: dict[str, asyncio.Lock] = defaultdict(asyncio.Lock)

    @property
    def version(self) -> str:
        """The AdCP version that it is spoken to in; by default the newest that it declares."""
        if self._spoken:
            return self._spoken
        return next(iter(newest_first(filter(is_version, self.profile.versions))), "3.0")

    def speak(self, version: str) -> None:
        self._spoken = version

    async def call(
        self,
        transport: Transport,
        task: str,
        request: JsonObject,
        *,
        retry: bool = True,
        may_sign: bool = True,
        timeout: float | None = None,
    ) -> Exchange:
        """Signed, if there is a key and the agent asks for that. `record` must follow."""
        repeatable = not tasks.is_write(task, request)
        call = partial(
            transport.call, task, request, repeatable=repeatable, retry=retry, timeout=timeout
        )
        if not (self.signer and may_sign):
            return await call()
        if task not in self.signer.tasks:
            unsigned = await call()
            if signature_refusal(unsigned) != SIGNATURE_REQUIRED:
                return unsigned
            self.record(unsigned)
            self.signer.tasks.add(task)
        return await call(signer=partial(self.signer.sign, self.version))

    def record(
        self, exchange: Exchange, purpose: Purpose = ASIDE, caller: Caller = "operator"
    ) -> None:
        exchange.agent, exchange.purpose, exchange.caller = self.key, purpose, caller
        if not purpose.is_aside:
            lift_task_fields(exchange, self.version)
        self.shared.redactor.learn((exchange.request, exchange.data))
        self.shared.http.publish(exchange)

    async def ask(self, task: str, request: JsonObject, replica: int = 0) -> Exchange:
        """A read that the run makes for itself, on the conversation that discovery opened."""
        exchange = await self.call(self.replicas[replica], task, request)
        self.record(exchange)
        return exchange

    async def once(self, question: str, ask: Callable[[], Awaitable[_Answer]]) -> _Answer:
        """The answer to something that is asked once a run, however many want it at a time."""
        async with self._asking[question]:
            if question not in self._answers:
                self._answers[question] = await ask()
            return cast("_Answer", self._answers[question])

    def forget(self) -> None:
        """After a reset, what the agent told of its accounts and products may not hold."""
        self._answers.clear()
        self.declarations.forget()
        self.ledger.forget()

    async def given_account(self) -> JsonObject | None:
        """The operator's account. An agent that assigns ids has no sandbox but those it lists."""
        can_list = self.profile.assigns_account_ids and "list_accounts" in self.profile.tools
        if self.gate.account or not can_list:
            return self.gate.account
        return await self.once("sandbox", self._listed_sandbox)

    async def _listed_sandbox(self) -> JsonObject | None:
        reply = await self.ask("list_accounts", {"sandbox": True})
        self.gate.learn(reply)
        for account in objects_in(reply.fields.get("accounts")):
            is_active = account.get("status", "active") == "active"
            if is_active and account.get("sandbox") is True and as_text(account.get("account_id")):
                return {"account_id": account["account_id"]}
        return None

    async def guard_writes(self, account: JsonObject | None) -> None:
        """Give the agent its gate. `account` is the operator's sandbox on this agent."""
        options, live = self.shared.options, frozenset[str]()
        if not is_throwaway(self.profile, options):
            self.profile = await with_evidence(self.profile, self.ask, len(self.replicas), account)
            # One deployment may serve both kinds of account, and so be production too. And the
            # operator may have named a live account by mistake.
            if "list_accounts" in self.profile.tools and (
                account or self.profile.controller_serves_us
            ):
                live, are_all = await self._live_accounts()
                self.profile = replace(
                    self.profile, may_have_live_account=bool(live) or not are_all
                )
        self.gate = WriteGate(self.profile, options, account, self.ledger)
        self.gate.note_live(live)
        self.declarations = Declarations(self.profile)

    async def _live_accounts(self) -> LiveAccounts:
        return await live_accounts(partial(self.ask, "list_accounts"))

    async def confirm_sandbox(self) -> None:
        """Where the agent has said nothing of a sandbox, make the reads in which it still may."""

        async def look(task: str, request: JsonObject, replica: int) -> None:
            self.gate.learn(await self.ask(task, request, replica))

        if not self.gate.needs_confirming:
            return
        if self.gate.has_assumed_accounts and "list_accounts" in self.profile.tools:
            live = await self.once("live accounts", self._live_accounts)
            self.gate.note_live(live.ids)
        poll = self.profile.polling_task
        for call in self.ledger.unsettled:
            if poll and call.task_id and call.credential is None:
                question = partial(look, poll, call.poll_request, call.replica)
                await self.once(f"result of {call.task_id}", question)


class Conversations:
    """One client's transports to an agent, one for each principal and replica."""

    def __init__(self, agent: Agent) -> None:
        self._agent = agent
        self._open: dict[tuple[int, str | None, bool, bool], Transport] = {}

    def transport(self, route: Route) -> Transport:
        credential = route.credential
        secret = None
        if credential is not None:
            secret = credential.secret or credential.headers.get("authorization", "")
        slot = (route.replica, secret, route.same_session, route.new_session)
        first = self._agent.replicas[route.replica]
        # An MCP session costs three round trips. Over A2A, a conversation is free and has state.
        if credential is None and first.name == "mcp" and not route.new_session:
            newest = first
        elif slot in self._open:
            newest = self._open[slot]
        else:
            newest = self._open[slot] = first.fork(credential, same_session=route.same_session)
        if route.older_revision and newest.older_revision:
            return newest.older_revision
        return newest

    async def close(self) -> None:
        await close_all(self._open.values())


async def discover(target: Target, shared: Shared) -> Agent:
    options, replicas = shared.options, list[Transport]()
    try:
        for url in target.urls:
            transport = await connect(
                url,
                target.credential,
                shared.http,
                shared.redactor,
                options.protocol,
                options.mcp_revision,
                key=target.key,
                ids=shared.ids.branch(f"messages/{target.key}/{len(replicas)}"),
            )
            replicas.append(transport)
        agent = Agent(target, replicas, _advertised(target, replicas), shared)
        reply = await ask_capabilities(agent.ask, 0)
        if reply.succeeded:
            agent.profile = replace(agent.profile, capabilities=reply.fields)
        await agent.watch.stop_if_gone(reply, 0)
        await agent.watch.stop_if_refused(reply, 0)
    except Exception:
        await close_all(replicas)
        raise
    return agent


def _advertised(target: Target, replicas: list[Transport]) -> AgentProfile:
    first = replicas[0]
    return AgentProfile(
        url=target.urls[0],
        tools=first.tools,
        capabilities={},
        endpoints=tuple(replica.endpoint for replica in replicas),
        card=first.card,
        rejected_tools=first.rejected_tools if first.name == "mcp" else None,
    )


async def close_all(transports: Iterable[Transport]) -> None:
    await asyncio.gather(*(transport.close() for transport in transports))
