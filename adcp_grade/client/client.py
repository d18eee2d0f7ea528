"""Task calls to one agent: defaults, the write gate, patience, the ledger and the record."""

from contextlib import nullcontext
from datetime import UTC, datetime
from functools import partial
from typing import TYPE_CHECKING

from msgspec.structs import replace

from adcp_grade.client.accounts import (
    SYNC,
    Accounts,
    WrittenAccounts,
    accounts_in,
    natural_key,
)
from adcp_grade.client.agents import AS_OPERATOR, Agent, Conversations, Route
from adcp_grade.client.clean_up import CleanUp
from adcp_grade.client.declarations import payers_on_rehearsal
from adcp_grade.client.defaults import Facts, apply_defaults, needs_offer
from adcp_grade.client.envelope import as_task_call
from adcp_grade.client.given_account import excuse_for_given
from adcp_grade.client.offers import Offer, cheapest_offer
from adcp_grade.client.outages import is_from_gateway
from adcp_grade.client.signed_calls import signature_skip
from adcp_grade.core.exchange import ASIDE, RATE_LIMITED, Exchange, Purpose
from adcp_grade.core.ids import IdSource
from adcp_grade.core.jsonvalue import JsonObject, as_object, objects_in, strings_in
from adcp_grade.core.options import Credential
from adcp_grade.spec.profile import AgentProfile
from adcp_grade.spec.tasks import CONTROLLER, is_write
from adcp_grade.wire.transport import Transport

if TYPE_CHECKING:
    from adcp_grade.signing.message import Message

# The buyer of the official test kits. Many a sandbox knows no other.
_KIT_KEY: JsonObject = {
    "brand": {"domain": "acmeoutdoor.example"},
    "operator": "pinnacle-agency.example",
}

_REHEARSING_OPERATOR = "billing.pinnacle-agency.example"
_AT_ONCE = nullcontext()


class Client:
    """One scope's calls to one agent. Any number of clients may call it side by side.

    A method that sends raises `SkipStep` for a call that may not be sent or cannot be judged,
    and `NoVerdictError` once the agent is gone or refuses the operator's credential.
    """

    def __init__(
        self,
        agent: Agent,
        scope: str,
        ids: IdSource,
        written: WrittenAccounts,
        *,
        products: dict[str, JsonObject] | None = None,
        declares: bool = True,
        public_credential: Credential | None = None,
    ) -> None:
        """`public_credential` stands in for the operator's, if the operator has none."""
        self.agent, self.scope, self.ids = agent, scope, ids
        self.products = {} if products is None else products  # seeded or discovered, by id
        self.conversations = Conversations(agent)
        self._written, self._declares = written, declares and takes_declarations(agent)
        self._public_credential = public_credential if agent.credential.is_anonymous else None
        self._accounts = Accounts(written, agent.profile, None)
        self._has_given_account = False
        self._offer: Offer | None = None
        self._clock = datetime.now(UTC)

    @classmethod
    async def open(
        cls, agent: Agent, *, scope: str, version: str | None = None, ids: IdSource | None = None
    ) -> "Client":
        """A client with a sandbox account of its own, declared, as far as the agent allows."""
        if version:
            agent.speak(version)
        ids = (ids or agent.shared.ids).branch(scope)
        if takes_declarations(agent):
            own = {**_KIT_KEY, "operator": f"{ids.tag()}.{_KIT_KEY['operator']}"}
            client = cls(agent, scope, ids, WrittenAccounts(key=own))
            if await client.declare(client.account):
                return client
            await client.close()
        client = cls(agent, scope, ids, WrittenAccounts(key=_KIT_KEY))
        await client.accounts()
        if takes_declarations(agent):
            await client.declare(client.account)
        return client

    @property
    def profile(self) -> AgentProfile:
        return self.agent.profile

    @property
    def account(self) -> JsonObject:
        return self._accounts.main

    @property
    def brand(self) -> JsonObject:
        return self._accounts.brand

    async def accounts(self) -> Accounts:
        """Settled on first need, since the agent may have to be asked for its sandbox."""
        if not self._has_given_account:
            given = await self.agent.given_account()
            if given and not self._has_given_account:
                self._accounts = Accounts(self._written, self.profile, given)
            self._has_given_account = True
        return self._accounts

    async def with_defaults(
        self,
        task: str,
        request: JsonObject,
        purpose: Purpose,
        route: Route = AS_OPERATOR,
        applied: list[str] | None = None,
    ) -> JsonObject:
        """The request with what it lacks. The names of the defaults used are added to `applied`."""
        if not self._offer and needs_offer(task, request, self.products):
            known = cheapest_offer(list(self.products.values()))
            self._offer = known or await self._find_offer(purpose, route)
        facts = Facts(
            task=task,
            purpose=purpose,
            profile=self.profile,
            version=self.agent.version,
            accounts=await self.accounts(),
            clock=self._clock,
            ids=self.ids,
            products=self.products,
            offer=self._offer,
            payers=await self._payers(task, purpose),
        )
        return apply_defaults(request, facts, [] if applied is None else applied)

    async def send(
        self,
        task: str,
        request: JsonObject,
        purpose: Purpose,
        route: Route = AS_OPERATOR,
        *,
        retry: bool = True,
        timeout: float | None = None,
    ) -> Exchange:
        """Send the request as it is given. With `retry` off, throttling is not waited out."""
        agent, is_operator = self.agent, route.caller == "operator"
        self.pass_gate(task, request, as_operator=is_operator)  # before an account is declared
        if self._declares and not purpose.tests_account:
            await self._declare_accounts(task, request, purpose, route)
        if task != SYNC and is_write(task, request):
            refusal = agent.declarations.refusal_of(task, request)
            if refusal and agent.gate.needs_confirming:
                raise refusal.error()
        if retry:
            exchange = await self._call_patiently(task, request, purpose, route, timeout)
        else:
            exchange = await self._call(task, request, purpose, route, False, timeout)
        if task == SYNC and not purpose.is_aside:
            agent.declarations.note_tested(exchange)
        skip = None
        # The account is never a second principal's, so how that caller is refused is the test.
        if not purpose.tests_account and route.caller != "second_principal":
            skip = agent.declarations.excuse_for(exchange)
            skip = skip or excuse_for_given(agent.gate.account, exchange)
        if is_operator and not skip:  # to another caller, this refusal is as good as any other
            skip = signature_skip(exchange, self.profile, has_key=agent.signer is not None)
        if skip:
            raise skip.error()
        return exchange

    async def ask(
        self, task: str, request: JsonObject, purpose: Purpose = ASIDE, route: Route = AS_OPERATOR
    ) -> Exchange:
        """A call that tests nothing, such as a poll, made on behalf of `purpose`."""
        aside = replace(
            ASIDE, test_id=purpose.test_id, scope=self.scope, tests_account=purpose.tests_account
        )
        request = await self.with_defaults(task, request, aside, route)
        return await self.send(task, request, aside, route)

    async def send_raw(
        self,
        task: str,
        request: JsonObject,
        message: "Message",
        purpose: Purpose,
        replica: int = 0,
        *,
        fresh_connection: bool = False,
    ) -> Exchange:
        """Send a message, byte for byte, that carries `request`. The reply is plain HTTP."""
        agent = self.agent
        self.pass_gate(task, request, as_operator=False)
        sent = agent.ledger.sending(task, request, None, replica, self.scope)
        exchange = await agent.shared.http.probe(
            task,
            message.method,
            message.url,
            headers=message.headers,
            body=message.body,
            fresh_connection=fresh_connection,
            supplied_by=agent.urls[replica],
            purpose=purpose,
            agent=agent.key,
        )
        call = as_task_call(exchange, request, agent.replicas[0].name if agent.replicas else None)
        agent.ledger.answered(sent, call)
        agent.gate.learn(call)
        await agent.watch.stop_if_gone(exchange, replica)
        return exchange

    def pass_gate(self, task: str, request: JsonObject, *, as_operator: bool = True) -> None:
        if skip := self.agent.gate.check(task, request, as_operator=as_operator):
            raise skip.error()

    async def declare(self, ref: JsonObject, purpose: Purpose = ASIDE, replica: int = 0) -> bool:
        """As the operator, and once in a run. Returns whether the account is active."""
        sync = partial(self.ask, SYNC, purpose=purpose, route=Route(replica=replica))
        return await self.agent.declarations.declare(ref, sync)

    async def scenarios(self, purpose: Purpose = ASIDE, route: Route = AS_OPERATOR) -> set[str]:
        """What the test controller says it can do; empty if there is none or it will not say."""

        async def ask() -> set[str]:
            reply = await self.ask(CONTROLLER, {"scenario": "list_scenarios"}, purpose, route)
            listed = reply.fields.get("scenarios")
            return {*strings_in(listed), *as_object(listed)}

        if CONTROLLER not in self.profile.tools:
            return set()
        return await self.agent.once("scenarios", ask)

    def transport(self, route: Route = AS_OPERATOR) -> Transport:
        return self.conversations.transport(self._resolved(route))

    async def clean_up(self) -> None:
        """Undo what this scope has made so far, and forget it."""
        await CleanUp(self.agent, self.scope).run()

    async def close(self) -> None:
        """End its sessions with the agent."""
        await self.conversations.close()

    def _resolved(self, route: Route) -> Route:
        if route.credential is None and self._public_credential:
            return replace(route, credential=self._public_credential, role="operator")
        return route

    async def _declare_accounts(
        self, task: str, request: JsonObject, purpose: Purpose, route: Route
    ) -> None:
        being_declared = objects_in(request.get("accounts")) if task == SYNC else []
        for ref in accounts_in(task, request):
            is_key = "brand" in ref and "operator" in ref and ref.get("sandbox") is True
            if is_key and ref not in being_declared and not purpose.probe:
                await self.declare(ref, purpose, route.replica)

    async def _payers(self, task: str, purpose: Purpose) -> list[str]:
        """Some sellers declare none, and still refuse to bill the operator."""
        declared = strings_in(self.profile.capability("account.supported_billing"))
        if declared or task != SYNC or purpose.is_aside:
            return declared
        # A seller may ignore `dry_run`, so the account is one that no test uses.
        ref = {**(await self.accounts()).main, "operator": _REHEARSING_OPERATOR}
        ask = partial(payers_on_rehearsal, ref, partial(self.ask, SYNC, purpose=purpose))
        return await self.agent.once("payers", ask) if "brand" in ref else []

    async def _find_offer(self, purpose: Purpose, route: Route) -> Offer | None:
        async def ask() -> Offer | None:
            reply = await self.ask("get_products", {"account": {}}, purpose, route)
            return cheapest_offer(objects_in(reply.fields.get("products")))

        if "get_products" not in self.profile.tools:
            return None
        # What a seller offered to one account, it need not sell to another.
        account = (await self.accounts()).main
        offer = await self.agent.once(f"offer to {natural_key(account)}", ask)
        if offer:
            self.products[offer.product_id] = offer.product
        return offer

    async def _call_patiently(
        self, task: str, request: JsonObject, purpose: Purpose, route: Route, timeout: float | None
    ) -> Exchange:
        """A gateway's error that comes again for the same request is the agent's own."""
        agent = self.agent

        async def call(purpose: Purpose) -> Exchange:
            attempt = partial(self._call, task, request, purpose, route, True, timeout)
            deadline = agent.shared.http.deadline(timeout)
            return await agent.patience.wait_out(attempt, _asked_wait, deadline)

        exchange = await call(purpose)
        if is_from_gateway(exchange):
            replays = agent.profile.replays_writes and request.get("idempotency_key")
            # One that is malformed on purpose must be refused, however often it is sent.
            if is_write(task, request) and not replays and not purpose.is_malformed:
                raise agent.watch.lost_at_gateway(exchange, route.replica)
            exchange = await call(replace(purpose, has_fresh_key=False))
        if route.caller == "operator":
            await agent.watch.stop_if_throttled(exchange, route.replica)
        return exchange

    async def _call(
        self,
        task: str,
        request: JsonObject,
        purpose: Purpose,
        route: Route,
        retry: bool,
        timeout: float | None,
    ) -> Exchange:
        agent, accounts, route = self.agent, await self.accounts(), self._resolved(route)
        is_operator = route.caller == "operator"
        writes = is_write(task, request)
        # Calls that race must leave together.
        async with agent.first_writes.turn(task) if writes and not purpose.is_racing else _AT_ONCE:
            if writes and task != SYNC:  # in its turn, so that it asks after the write before
                await agent.confirm_sandbox()
            self.pass_gate(task, request, as_operator=is_operator)  # a reply may have closed it
            sent = agent.ledger.sending(task, request, route.credential, route.replica, self.scope)
            call = partial(agent.call, self.transport(route), task, request)
            exchange = await call(retry=retry, may_sign=is_operator, timeout=timeout)
            agent.ledger.answered(sent, exchange)
            accounts.note_sandboxes(agent.gate.learn(exchange))
            if writes and exchange.succeeded and not agent.gate.may_turn_out_live(exchange):
                agent.first_writes.served.add(task)
        agent.record(exchange, replace(purpose, scope=purpose.scope or self.scope), route.caller)
        await agent.watch.stop_if_gone(exchange, route.replica)
        if is_operator:
            expects_error = purpose.expects == "refusal" or bool(purpose.probe)
            await agent.watch.stop_if_refused(exchange, route.replica, expects_error=expects_error)
        return exchange


def takes_declarations(agent: Agent) -> bool:
    """An account that the operator names is the operator's to set up."""
    profile = agent.profile
    return SYNC in profile.tools and not profile.assigns_account_ids and not agent.gate.account


def _asked_wait(exchange: Exchange) -> float | None:
    """The transport has already waited out an HTTP 429."""
    if exchange.error_code == RATE_LIMITED and exchange.status != 429:
        return exchange.retry_after
    return None
