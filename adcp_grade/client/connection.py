"""Connecting to the agents of a run, and leaving them as they were found."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AsyncExitStack, asynccontextmanager, suppress

from msgspec.structs import replace

from adcp_grade.client.agents import Agent, Shared, Target, close_all, discover
from adcp_grade.client.clean_up import CleanUp
from adcp_grade.client.pace import Pace
from adcp_grade.client.signed_calls import CallSigner, read_signing_key
from adcp_grade.client.tap import current_tap
from adcp_grade.core.errors import UsageError, did_you_mean
from adcp_grade.core.exchange import Exchange
from adcp_grade.core.ids import IdSource
from adcp_grade.core.options import RunOptions, variable_for
from adcp_grade.core.redaction import Redactor
from adcp_grade.results.records import CleanUpRecord, combined_clean_up
from adcp_grade.wire.http import HttpClient

GOODBYE_SECONDS = 2
HURRIED_UNDO_SECONDS = 6  # once a run is cut. A CI runner kills a job some 10 s after its signal
_UNNAMED = "default"


class Agents:
    def __init__(self, shared: Shared) -> None:
        self.shared = shared
        self.by_key: dict[str, Agent] = {}  # the default agent first
        self.clean_up: CleanUpRecord | None = None  # how it went, once `undoing` has ended

    @property
    def default(self) -> Agent:
        return next(iter(self.by_key.values()))

    @asynccontextmanager
    async def undoing(self) -> AsyncIterator[None]:
        """However the block ends, undo what it made."""
        clean_ups = [CleanUp(agent) for agent in self.by_key.values()]
        work = None
        try:
            yield
            work = asyncio.gather(*(each.run() for each in clean_ups))
            await asyncio.shield(work)
        finally:
            try:
                with suppress(TimeoutError):
                    work = work or asyncio.gather(*(each.run() for each in clean_ups))
                    await asyncio.wait_for(work, HURRIED_UNDO_SECONDS)
            finally:
                self.clean_up = combined_clean_up(each.record() for each in clean_ups)


@asynccontextmanager
async def connected(
    options: RunOptions,
    redactor: Redactor,
    on_exchange: Callable[[Exchange], None],
    *,
    undo: bool = True,
    reach: Callable[[Target, Shared], Awaitable[Agent]] = discover,
) -> AsyncIterator[Agents]:
    """The agents, discovered and guarded. `on_exchange` is shown every exchange, unredacted."""
    targets = _targets(options)
    signing_key = options.signing_key and read_signing_key(options.signing_key, redactor)
    tap, pace = current_tap(), Pace(options.jobs, options.network.timeout)

    def publish(exchange: Exchange) -> None:
        if tap:
            called = agents.by_key.get(exchange.agent)
            tap.add(exchange, redactor, called.version if called else "")
        if exchange.caller != "agent":
            pace.note(exchange)
        on_exchange(exchange)

    async with AsyncExitStack() as stack:
        http = HttpClient(options.network, publish)
        stack.push_async_callback(http.aclose)
        for url in options.all_urls:  # a mistake in any, before a request goes to the first
            http.check(url)
        agents = Agents(Shared(options, http, redactor, IdSource(options.seed), pace))
        for target in targets:
            agent = agents.by_key[target.key] = await reach(target, agents.shared)
            stack.push_async_callback(_say_goodbye, agent)
            if options.agent_tools is not None and agent is agents.default:
                agent.profile = replace(agent.profile, tools=frozenset(options.agent_tools))
            if signing_key:
                agent.signer = CallSigner(signing_key, agent.profile, options)
            await agent.guard_writes(options.account if agent is agents.default else None)
        if undo:
            await stack.enter_async_context(agents.undoing())
        yield agents


def _targets(options: RunOptions) -> list[Target]:
    """With the run's default agent first."""
    found: dict[str, Target] = {}
    if options.urls:
        found[_UNNAMED] = Target(_UNNAMED, options.urls, options.credential)
    for key, agent in options.agents.items():
        if key in found:
            raise UsageError(f"'{_UNNAMED}' is the key of the URL given without --agent.")
        credential = replace(agent.credential, variable=variable_for(key))
        found[key] = Target(key, (agent.url,), credential)
    second, first = options.second_credential, options.credential
    if second and second.secret and second.secret == first.secret:
        raise UsageError("--second-auth must be another buyer's credential than --auth.")
    if not found:
        raise UsageError("Give the URL of the agent to grade.")
    default = options.default_agent or next(iter(found))
    if default not in found:
        raise UsageError(f"No --agent is named '{default}'.{did_you_mean(default, found)}")
    return [found.pop(default), *found.values()]


async def _say_goodbye(agent: Agent) -> None:
    with suppress(TimeoutError):  # a hung agent must not hold up the report
        async with asyncio.timeout(GOODBYE_SECONDS):
            await close_all(agent.replicas)
