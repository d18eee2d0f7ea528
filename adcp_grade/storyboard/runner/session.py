"""Everything between the options and the first step: connect, discover, load and plan."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from typing import NamedTuple

from adcp_grade.client.agents import Agent, close_all, discover, guard_writes, targets
from adcp_grade.client.clean_up import CleanUp
from adcp_grade.client.signed_calls import CallSigner, read_signing_key
from adcp_grade.core.exchange import Exchange
from adcp_grade.core.options import RunOptions
from adcp_grade.core.redaction import Redactor
from adcp_grade.results.clipping import records
from adcp_grade.results.events import ExchangeMade, Note, Observer
from adcp_grade.results.records import RULES_STORYBOARD, RunInfo, combined_clean_up
from adcp_grade.spec.schemas import Schemas
from adcp_grade.spec.versions import is_version, newest_first
from adcp_grade.storyboard.plan.amendments import AmendedSchemas
from adcp_grade.storyboard.plan.kits import credential_in
from adcp_grade.storyboard.plan.planned import RunFacts
from adcp_grade.storyboard.plan.selection import check_names, unused_settings
from adcp_grade.storyboard.runner.catalog import load_catalog
from adcp_grade.storyboard.runner.planning import Plan, make_plan
from adcp_grade.storyboard.steps.signing.entry import discover_verifier
from adcp_grade.storyboard.steps.state import RunEnv
from adcp_grade.storyboard.steps.webhooks.receiver_urls import Receiving
from adcp_grade.suite import load_kit
from adcp_grade.wire.http import HttpClient

CLEAN_UP_SECONDS = 2
HURRIED_UNDO_SECONDS = 6  # once a run is cut. A CI runner kills a job some 10 s after its signal


class Session(NamedTuple):
    env: RunEnv
    plan: Plan


@asynccontextmanager
async def open_session(
    options: RunOptions, redactor: Redactor, observer: Observer, *, verbose: bool = False
) -> AsyncIterator[Session]:
    """What the block makes on the agents stays there, unless it is under `undoing`."""
    operator_kit = load_kit(options.test_kit) if options.test_kit else {}
    credential = options.credential
    if from_kit := credential_in(operator_kit):
        redactor.add_credential(from_kit)
        credential = from_kit if credential.is_anonymous else credential
    everyone = targets(options, credential)
    signing_key = options.signing_key and read_signing_key(options.signing_key, redactor)

    def on_exchange(test_id: str, exchange: Exchange) -> None:
        if verbose:
            request, response = records(exchange)
            observer(ExchangeMade(test_id, redactor.clean(request), redactor.clean(response)))

    async with AsyncExitStack() as stack:
        http = HttpClient(options.network)
        stack.push_async_callback(http.aclose)
        for url in options.all_urls:  # a mistake in any, before a request goes to the first
            http.check(url)
        agents: dict[str, Agent] = {}
        reach = discover_verifier if options.signing.vectors_only else discover
        for key, (urls, own) in everyone.items():
            agents[key] = await reach(urls, own, options, http, redactor)
            stack.push_async_callback(_say_goodbye, agents[key])
            is_default = len(agents) == 1
            await guard_writes(agents[key], options, options.account if is_default else None)
        profiles = {key: agent.profile for key, agent in agents.items()}
        declared = next(iter(profiles.values())).versions
        is_raw = not next(iter(agents.values())).replicas  # and so may have no way to declare
        suite, available = await load_catalog(
            options,
            None if is_raw and not declared else declared,
            lambda text: observer(Note(redactor.text(text))),
        )
        check_names(available, options, also=[RULES_STORYBOARD])
        for text in unused_settings(available, options):
            observer(Note(redactor.text(text)))
        receiving = Receiving(options, profiles.values())
        stack.push_async_callback(receiving.close)
        await receiving.start_if_asked_for()
        read_schemas = AmendedSchemas if options.errata else Schemas
        facts = RunFacts(
            options=options,
            profiles=profiles,
            version=suite.version
            if suite
            else [*newest_first(filter(is_version, declared)), "3.0"][0],
            schemas=read_schemas(suite.schemas_dir, suite.version) if suite else None,
            receiver_on=receiving.on,
            known_ids=frozenset(each.storyboard.id for each in available),
        )
        if signing_key:
            from adcp_grade.storyboard.plan.signing_fit import Policy

            for agent in agents.values():
                policy = Policy.of(agent.profile, facts)
                agent.signer = CallSigner(signing_key, policy, agent.profile)
        credentials = {key: agent.credential for key, agent in agents.items()}
        plan = make_plan(available, suite, facts, operator_kit, credentials)
        yield Session(RunEnv(facts, agents, suite, http, redactor, receiving, on_exchange), plan)


@asynccontextmanager
async def undoing(session: Session, info: RunInfo) -> AsyncIterator[None]:
    """However the block ends, undo what it made, and record in `info` how that went."""
    env = session.env

    def on_exchange(exchange: Exchange) -> None:
        env.redactor.learn(exchange.data)
        with suppress(OSError):  # after SIGHUP there is no terminal to show it on
            env.on_exchange("clean-up", exchange)

    clean_ups = [CleanUp(agent, on_exchange) for agent in env.agents.values()]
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
            info.clean_up = combined_clean_up(each.record() for each in clean_ups)


async def _say_goodbye(agent: Agent) -> None:
    with suppress(TimeoutError):  # a hung agent must not hold up the report
        async with asyncio.timeout(CLEAN_UP_SECONDS):
            await close_all(agent.replicas)
