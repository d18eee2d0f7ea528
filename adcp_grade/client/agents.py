"""The agents under test: connecting to them, and what is asked of each only once a run."""

import asyncio
from dataclasses import dataclass, field
from functools import partial

from msgspec.structs import replace

from adcp_grade.client.ledger import Ledger
from adcp_grade.client.offers import Offer
from adcp_grade.client.outages import OutageWatch
from adcp_grade.client.signed_calls import SIGNATURE_REQUIRED, CallSigner, signature_refusal
from adcp_grade.client.write_gate import WriteGate, is_local, is_throwaway
from adcp_grade.core.errors import UsageError, did_you_mean
from adcp_grade.core.exchange import Exchange
from adcp_grade.core.jsonvalue import JsonObject
from adcp_grade.core.options import Credential, RunOptions, variable_for
from adcp_grade.core.redaction import Redactor
from adcp_grade.spec import tasks
from adcp_grade.spec.profile import AgentProfile
from adcp_grade.spec.tasks import CAPABILITIES, CONTROLLER
from adcp_grade.storyboard.plan.accounts import FALLBACK_DOMAIN
from adcp_grade.wire import connect
from adcp_grade.wire.http import HttpClient
from adcp_grade.wire.transport import Transport

_UNNAMED = "default"


@dataclass
class Agent:
    urls: tuple[str, ...]
    credential: Credential
    replicas: list[Transport]  # none for a raw request verifier
    profile: AgentProfile
    gate: WriteGate = field(init=False)  # set by `guard_writes`
    ledger: Ledger = field(default_factory=Ledger)
    signer: CallSigner | None = None  # with --signing-key
    # Asked for on first need, by `steps/sending.py`.
    scenarios: set[str] | None = None
    offers: list[Offer] | None = None
    sandbox_accounts: list[JsonObject] | None = None
    lasting_faults: set[str] = field(default_factory=set)  # of reads, that waiting did not mend
    throttled_calls: int = 0  # in a row, that waiting did not get through
    watch: OutageWatch = field(init=False)

    def __post_init__(self) -> None:
        self.watch = OutageWatch(self.urls, self.replicas)

    async def call(
        self,
        transport: Transport,
        task: str,
        request: JsonObject,
        *,
        retry: bool = True,
        may_sign: bool = True,
    ) -> Exchange:
        """Signed, if there is a key and the agent asks for that, in advance or by refusing."""
        repeatable = not tasks.is_write(task, request)
        call = partial(transport.call, task, request, repeatable=repeatable, retry=retry)
        if not (self.signer and may_sign):
            return await call()
        if task not in self.signer.tasks:
            exchange = await call()
            if signature_refusal(exchange) != SIGNATURE_REQUIRED:
                return exchange
            self.signer.tasks.add(task)
        return await call(signer=self.signer)


def targets(
    options: RunOptions, credential: Credential
) -> dict[str, tuple[tuple[str, ...], Credential]]:
    """Each agent's URLs and credential by its key, with the run's default agent first."""
    found = {
        key: ((agent.url,), replace(agent.credential, variable=variable_for(key)))
        for key, agent in options.agents.items()
    }
    unnamed = {_UNNAMED: (options.urls, credential)} if options.urls else {}
    everyone: dict[str, tuple[tuple[str, ...], Credential]] = {**unnamed, **found}
    if unnamed and _UNNAMED in found:
        raise UsageError(f"'{_UNNAMED}' is the key of the URL given without --agent.")
    if not everyone:
        raise UsageError("Give the URL of the agent to grade.")
    default = options.default_agent or next(iter(everyone))
    if default not in everyone:
        raise UsageError(f"No --agent is named '{default}'.{did_you_mean(default, everyone)}")
    return {default: everyone[default], **everyone}


async def discover(
    urls: tuple[str, ...],
    credential: Credential,
    options: RunOptions,
    http: HttpClient,
    redactor: Redactor,
) -> Agent:
    replicas: list[Transport] = []
    try:
        for url in urls:
            pinned = (options.protocol, options.mcp_revision)
            replicas.append(await connect(url, credential, http, redactor, *pinned))
        first = replicas[0]
        reply = await first.call(CAPABILITIES, {}, repeatable=True)
        if reply.refused:  # some agents will not answer a caller that names no version
            reply = await first.call(CAPABILITIES, {"adcp_major_version": 3}, repeatable=True)
        profile = AgentProfile(
            url=urls[0],
            tools=first.tools,
            capabilities=reply.fields if reply.succeeded else {},
            endpoints=tuple(replica.endpoint for replica in replicas),
            card=first.card,
            rejected_tools=first.rejected_tools if first.name == "mcp" else None,
        )
        agent = Agent(urls, credential, replicas, profile)
        await agent.watch.stop_if_gone(reply, 0)
        await agent.watch.stop_if_refused(reply, 0)
    except Exception:
        await close_all(replicas)
        raise
    return agent


async def guard_writes(agent: Agent, options: RunOptions, account: JsonObject | None) -> None:
    """Give the agent its gate. `account` is the operator's sandbox on this agent."""
    profile = agent.profile
    needs_evidence = not is_throwaway(profile, options)
    if needs_evidence and CONTROLLER in profile.tools and is_local(profile):
        served = [await _controller_serves(each, account) for each in agent.replicas]
        agent.profile = replace(profile, controller_serves_us=all(served))
    agent.gate = WriteGate(agent.profile, options, account, agent.ledger)
    if needs_evidence and account and "list_accounts" in profile.tools:
        # The operator may have named a live account by mistake.
        agent.gate.learn(await agent.call(agent.replicas[0], "list_accounts", {}))


async def _controller_serves(replica: Transport, account: JsonObject | None) -> bool:
    """One controller wants a whole account, and another refuses one that it does not know."""
    key = {"brand": {"domain": FALLBACK_DOMAIN}, "operator": FALLBACK_DOMAIN}
    for ref in (account or key, {}):
        request = {"scenario": "list_scenarios", "account": {**ref, "sandbox": True}}
        reply = await replica.call(CONTROLLER, request, repeatable=True)
        fields = reply.fields
        # It need not list its scenarios, and then says so in its own form.
        cannot_list = fields.get("success") is False and fields.get("error") == "UNKNOWN_SCENARIO"
        if cannot_list or (reply.succeeded and fields.get("success") is True):
            return True
    return False


async def close_all(transports: list[Transport]) -> None:
    await asyncio.gather(*(transport.close() for transport in transports))
