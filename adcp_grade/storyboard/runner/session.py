"""Everything between the options and the first step: connect, discover, load and plan."""

from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, asynccontextmanager
from typing import NamedTuple

from msgspec.structs import replace

from adcp_grade.client import Agents, connected
from adcp_grade.client.agents import discover
from adcp_grade.core.exchange import Exchange
from adcp_grade.core.options import RunOptions
from adcp_grade.core.redaction import Redactor
from adcp_grade.results.events import Note, Observer, exchange_made
from adcp_grade.results.records import RULES_STORYBOARD, RunInfo
from adcp_grade.spec.schemas import Schemas
from adcp_grade.storyboard.plan.amendments import AmendedSchemas
from adcp_grade.storyboard.plan.kits import credential_in
from adcp_grade.storyboard.plan.planned import RunFacts
from adcp_grade.storyboard.plan.selection import check_names, unused_settings
from adcp_grade.storyboard.runner.catalog import load_catalog
from adcp_grade.storyboard.runner.planning import Plan, make_plan
from adcp_grade.storyboard.steps.receiving import Receiving
from adcp_grade.storyboard.steps.signing.entry import discover_verifier
from adcp_grade.storyboard.steps.state import RunEnv
from adcp_grade.suite import load_kit

CLEAN_UP_SECONDS = 2


class Session(NamedTuple):
    env: RunEnv
    plan: Plan
    agents: Agents


@asynccontextmanager
async def open_session(
    options: RunOptions,
    redactor: Redactor,
    observer: Observer,
    *,
    verbose: bool = False,
    on_exchange: Callable[[Exchange], None] = lambda _: None,
) -> AsyncIterator[Session]:
    """What the block makes on the agents stays there, unless it is under `undoing`."""
    operator_kit = load_kit(options.test_kit) if options.test_kit else {}
    as_connected = options
    if from_kit := credential_in(operator_kit):
        redactor.add_credential(from_kit)
        if options.credential.is_anonymous:
            as_connected = replace(options, credential=from_kit)

    def publish(exchange: Exchange) -> None:
        on_exchange(exchange)
        if verbose and exchange.purpose.test_id:
            observer(exchange_made(exchange, redactor))

    reach = discover_verifier if options.signing.vectors_only else discover
    async with AsyncExitStack() as stack:
        connection = connected(as_connected, redactor, publish, undo=False, reach=reach)
        everyone = await stack.enter_async_context(connection)
        agents = everyone.by_key
        profiles = {key: agent.profile for key, agent in agents.items()}
        declared = next(iter(profiles.values())).versions
        is_raw = not everyone.default.replicas  # and so may have no way to declare
        suite, available = await load_catalog(
            options,
            None if is_raw and not declared else declared,
            lambda text: observer(Note(redactor.text(text))),
        )
        check_names(available, options, also=[RULES_STORYBOARD])
        for text in unused_settings(available, options):
            observer(Note(redactor.text(text)))
        receiving = Receiving(options, profiles.values(), everyone.shared.http)
        stack.push_async_callback(receiving.close)
        await receiving.start_if_asked_for()
        read_schemas = AmendedSchemas if options.errata else Schemas
        facts = RunFacts(
            options=options,
            profiles=profiles,
            version=suite.version if suite else everyone.default.version,
            schemas=read_schemas(suite.schemas_dir, suite.version) if suite else None,
            receiver_on=receiving.on,
            known_ids=frozenset(each.storyboard.id for each in available),
        )
        for agent in agents.values():
            agent.speak(facts.version)
        credentials = {key: agent.credential for key, agent in agents.items()}
        plan = make_plan(available, suite, facts, operator_kit, credentials)
        yield Session(RunEnv(facts, everyone, suite, receiving), plan, everyone)


@asynccontextmanager
async def undoing(session: Session, info: RunInfo) -> AsyncIterator[None]:
    """However the block ends, undo what it made, and record in `info` how that went."""
    try:
        async with session.agents.undoing():
            yield
    finally:
        info.clean_up = session.agents.clean_up
