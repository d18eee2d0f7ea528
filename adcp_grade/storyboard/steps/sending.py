"""Building a request and sending it, past the sandbox gate. Signing vectors, which are sent raw,
apply that gate themselves."""

import asyncio

from adcp_grade.client.offers import Offer, cheapest_offer
from adcp_grade.client.signed_calls import signature_skip
from adcp_grade.core import paths
from adcp_grade.core.exchange import Exchange
from adcp_grade.core.jsonvalue import JsonObject, as_object, as_text, objects_in, strings_in
from adcp_grade.spec.tasks import CONTROLLER
from adcp_grade.storyboard.checks.dispatches import RATE_LIMITED
from adcp_grade.storyboard.plan.accounts import Accounts
from adcp_grade.storyboard.plan.request_rules import RequestFacts, apply_rules, needs_offer
from adcp_grade.storyboard.steps.declaring import declare_accounts, skip_if_account_unusable
from adcp_grade.storyboard.steps.directives import fit_to_agent
from adcp_grade.storyboard.steps.state import Turn
from adcp_grade.suite.model import Step
from adcp_grade.wire.channel import MAX_FRUITLESS_CALLS, MAX_RETRIES

_ASIDE = Step(id="aside", task="aside")  # stands for a call that no storyboard authored


async def build_request(turn: Turn, task: str, sample: JsonObject | None) -> JsonObject:
    """The step's sample with placeholders filled and the request rules applied."""
    run = turn.run
    request: JsonObject = turn.fill(sample or {})
    for entry in turn.step.context_inputs:
        if entry.key in run.context:
            request = paths.assign(request, entry.inject_at, run.context[entry.key])
    request = fit_to_agent(turn, task, request)
    if not run.offer and needs_offer(task, request, run.products):
        run.offer = cheapest_offer(list(run.products.values())) or await _offer(turn)
    request, applied = apply_rules(request, await _facts(turn, task, turn.step))
    turn.rules_applied += [name for name in applied if name not in turn.rules_applied]
    return request


async def send(turn: Turn, task: str, request: JsonObject, *, retry: bool = True) -> Exchange:
    """Raises SkipStep for a write that may not be sent, and NoVerdictError if the agent is gone."""
    _pass_gate(turn, task, request)  # before an account is declared for it
    await declare_accounts(turn, task, request, ask)
    exchange = await (_call_patiently if retry else _call)(turn, task, request)
    skip_if_account_unusable(turn, task, exchange)
    skip = signature_skip(exchange, turn.agent.profile, has_key=turn.agent.signer is not None)
    # To a probe with another credential, this refusal is as good as any other.
    if skip and turn.credential is None:
        raise skip.error()
    return exchange


async def ask(turn: Turn, task: str, request: JsonObject) -> Exchange:
    """A call of the grader's own, such as a poll or a controller query."""
    request, _ = apply_rules(request, await _facts(turn, task, _ASIDE))
    return await send(turn, task, request)


async def controller_scenarios(turn: Turn) -> set[str]:
    """What the agent's test controller says it can do; empty if it has none or will not say."""
    agent = turn.agent
    if agent.scenarios is None:
        listed = None
        if CONTROLLER in agent.profile.tools:
            reply = await ask(turn, CONTROLLER, {"scenario": "list_scenarios"})
            listed = reply.fields.get("scenarios")
        agent.scenarios = {*strings_in(listed), *as_object(listed)}
    return agent.scenarios


async def accounts_of(turn: Turn) -> Accounts:
    run = turn.run
    if turn.agent_key not in run.accounts:
        given = turn.agent.gate.account or await _listed_sandbox(turn)
        run.accounts[turn.agent_key] = Accounts(
            run.storyboard, run.planned.kit.values, turn.agent.profile, given, run.names
        )
    return run.accounts[turn.agent_key]


async def _listed_sandbox(turn: Turn) -> JsonObject | None:
    """An agent that assigns account ids has no sandbox but those that it lists."""
    agent, profile = turn.agent, turn.agent.profile
    can_list = profile.assigns_account_ids and "list_accounts" in profile.tools
    if agent.sandbox_accounts is None and can_list:
        reply = await agent.call(agent.replicas[0], "list_accounts", {"sandbox": True})
        agent.gate.learn(reply)
        agent.sandbox_accounts = [
            {"account_id": account["account_id"]}
            for account in objects_in(reply.fields.get("accounts"))
            if account.get("sandbox") is True
            and account.get("status", "active") == "active"
            and as_text(account.get("account_id"))
        ]
    return next(iter(agent.sandbox_accounts or ()), None)


async def _offer(turn: Turn) -> Offer | None:
    agent = turn.agent
    # What a seller offered to one account, it need not sell to another.
    is_unknown = agent.offers is None or turn.run.names.operators
    if is_unknown and "get_products" in agent.profile.tools:
        reply = await ask(turn, "get_products", {"account": {}})
        offer = cheapest_offer(objects_in(reply.fields.get("products")))
        agent.offers = [offer] if offer else []
    offer = next(iter(agent.offers or ()), None)
    if offer:
        turn.run.note_products([offer.product])
    return offer


async def _facts(turn: Turn, task: str, step: Step) -> RequestFacts:
    run = turn.run
    return RequestFacts(
        task=task,
        step=step,
        storyboard=run.storyboard,
        profile=turn.agent.profile,
        version=turn.env.facts.version,
        accounts=await accounts_of(turn),
        clock=run.clock,
        ids=run.ids,
        products=run.products,
        offer=run.offer,
    )


def _pass_gate(turn: Turn, task: str, request: JsonObject) -> None:
    if skip := turn.agent.gate.check(task, request, as_operator=turn.credential is None):
        raise skip.error()


async def _call_patiently(turn: Turn, task: str, request: JsonObject) -> Exchange:
    """The transport waits out an HTTP 429. This waits out AdCP's own form of it, likewise."""
    agent, deadline = turn.agent, turn.env.http.deadline()
    for retries_left in range(MAX_RETRIES, -1, -1):
        exchange = await _call(turn, task, request, retry=True)
        if exchange.error_code != RATE_LIMITED or exchange.status == 429:
            agent.throttled_calls = 0
            return exchange
        wait = exchange.retry_after
        if not (wait and retries_left and agent.throttled_calls < MAX_FRUITLESS_CALLS):
            break
        if asyncio.get_running_loop().time() + wait >= deadline:
            break
        await asyncio.sleep(wait)
    agent.throttled_calls += 1
    return exchange


async def _call(turn: Turn, task: str, request: JsonObject, *, retry: bool = False) -> Exchange:
    agent, accounts = turn.agent, await accounts_of(turn)
    _pass_gate(turn, task, request)  # any reply meanwhile may have closed it
    sent = agent.ledger.sending(task, request, turn.principal, turn.replica)
    exchange = await agent.call(
        turn.transport, task, request, retry=retry, may_sign=turn.credential is None
    )
    exchange.agent, exchange.caller, exchange.purpose = turn.agent_key, turn.caller, turn.purpose
    agent.ledger.answered(sent, exchange)
    accounts.note_sandboxes(agent.gate.learn(exchange))
    turn.env.redactor.learn((request, exchange.data))
    turn.env.on_exchange(turn.test_id, exchange)
    exchange.drop_large_bodies()
    await turn.agent.watch.stop_if_gone(exchange, turn.replica)
    if turn.credential is None:
        expects_error = turn.step.expect_error
        await turn.agent.watch.stop_if_refused(exchange, turn.replica, expects_error=expects_error)
    return exchange
