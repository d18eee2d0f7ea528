"""The agents under test: connecting to them, and what is asked of each only once a run."""

import asyncio
from dataclasses import dataclass, field

from msgspec.structs import replace

from adcp_grade.errors import NoVerdictError, UsageError, did_you_mean
from adcp_grade.exchange import AUTH_CODES, Exchange
from adcp_grade.http import HttpClient
from adcp_grade.jsonvalue import JsonObject
from adcp_grade.model import CAPABILITIES, CONTROLLER
from adcp_grade.options import Credential, RunOptions, variable_for
from adcp_grade.plan.accounts import FALLBACK_DOMAIN
from adcp_grade.plan.request_rules import Offer
from adcp_grade.plan.sandbox import WriteGate, is_local, is_throwaway
from adcp_grade.profile import AgentProfile
from adcp_grade.redaction import Redactor
from adcp_grade.transports import connect
from adcp_grade.transports.base import Transport

MAX_TIMEOUTS_IN_A_ROW = 3
_UNNAMED = "default"


@dataclass
class Agent:
    urls: tuple[str, ...]
    credential: Credential
    replicas: list[Transport]  # none for a raw request verifier
    profile: AgentProfile
    gate: WriteGate = field(init=False)  # set by `guard_writes`
    # Asked for on first need, by `steps/sending.py`.
    scenarios: set[str] | None = None
    offers: list[Offer] | None = None
    sandbox_accounts: list[JsonObject] | None = None
    throttled_calls: int = 0  # in a row, that waiting did not get through
    _timeouts: int = field(default=0, init=False)
    _credential_accepted: bool = field(default=False, init=False)

    async def stop_if_gone(self, exchange: Exchange, replica: int) -> None:
        """End the run, once, in place of failing every remaining step of a dead agent."""
        fault = exchange.fault
        self._timeouts = self._timeouts + 1 if fault and fault.kind == "timeout" else 0
        if fault is None:
            return
        if fault.kind in ("unreachable", "certificate") and self.replicas:
            again = await self.replicas[replica].call(CAPABILITIES, {}, repeatable=True)
            gone = again.fault is not None and again.fault.kind != "malformed"
        else:
            gone = self._timeouts >= MAX_TIMEOUTS_IN_A_ROW
        if gone:
            where = f"{self.urls[replica]} stopped answering at {exchange.operation}"
            raise NoVerdictError("unreachable", f"{where}: {fault.message}")

    def stop_if_refused(self, exchange: Exchange) -> None:
        """An agent may let anyone discover it, and refuse the credential only later."""
        challenge = exchange.headers.get("www-authenticate", "")
        refused = exchange.status == 401 and "signature" not in challenge.lower()
        if exchange.succeeded and exchange.operation != CAPABILITIES:
            self._credential_accepted = True
        elif (refused or exchange.error_code in AUTH_CODES) and not self._credential_accepted:
            raise NoVerdictError(
                "auth_required",
                f"{self.urls[0]} refused the credential at {exchange.operation}. "
                "Pass a valid one with --auth or ADCP_AUTH_TOKEN.",
            )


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
            replicas.append(await connect(url, credential, http, redactor, options.protocol))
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
        )
        agent = Agent(urls, credential, replicas, profile)
        await agent.stop_if_gone(reply, 0)
        agent.stop_if_refused(reply)
    except Exception:
        await close_all(replicas)
        raise
    return agent


async def guard_writes(agent: Agent, options: RunOptions, account: JsonObject | None) -> None:
    """Give the agent its gate. `account` is the operator's sandbox on this agent."""
    profile = agent.profile
    if CONTROLLER in profile.tools and is_local(profile) and not is_throwaway(profile, options):
        key = {"brand": {"domain": FALLBACK_DOMAIN}, "operator": FALLBACK_DOMAIN}
        request = {"scenario": "list_scenarios", "account": {**(account or key), "sandbox": True}}
        replies = [await each.call(CONTROLLER, request, repeatable=True) for each in agent.replicas]
        serves_us = all(each.succeeded and each.fields.get("success") is True for each in replies)
        agent.profile = replace(profile, controller_serves_us=serves_us)
    agent.gate = WriteGate(agent.profile, options, account)


async def close_all(transports: list[Transport]) -> None:
    await asyncio.gather(*(transport.close() for transport in transports))
