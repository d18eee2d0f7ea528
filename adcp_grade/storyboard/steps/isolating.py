"""Choosing the names that one pass of a storyboard goes by, as far as its agents allow."""

from msgspec.structs import replace

from adcp_grade.client.client import takes_declarations
from adcp_grade.core import paths
from adcp_grade.core.exchange import Purpose
from adcp_grade.core.jsonvalue import as_text
from adcp_grade.storyboard.plan.footprint import CATALOG, RECORDS, Reach, footprint_of
from adcp_grade.storyboard.plan.identity import Names, operators_in, own_names
from adcp_grade.storyboard.steps.state import StoryboardRun


async def names_for(run: StoryboardRun) -> Names:
    """`run` is of the storyboard as authored, and serves only to ask the agents."""
    storyboard, env = run.storyboard, run.env
    preloaded = env.options.skip_controller_seeding and any(storyboard.fixtures.values())
    if run.halt or run.planned.loaded.origin == "file" or preloaded:
        return Names()
    footprint = footprint_of(storyboard)
    # Storyboards that only read can share an account, which spares the seller a few dozen.
    tag = env.tag if footprint.reach is Reach.NOTHING else run.ids.branch("names").tag()
    operators, brands = set[str](), set[str]()
    if RECORDS in footprint.reads | footprint.changes or operators_in(storyboard):
        operators, brands = await _replaceable(run, new_brand=CATALOG in footprint.changes)
    return own_names(storyboard, tag, operators, brands)


async def _replaceable(run: StoryboardRun, *, new_brand: bool) -> tuple[set[str], set[str]]:
    """The operators and brands that may be replaced, going by what the agents make of a trial.

    An agent may know only the suite's names, or want each new account approved. A brand is the
    likelier to be looked up, so it changes only to keep fixtures from the brand's other accounts.
    """
    if not run.may_declare_accounts or not all(map(takes_declarations, run.env.agents.values())):
        return set(), set()
    main = run.client(next(iter(run.env.agents))).account
    operator, domain = as_text(main.get("operator")), as_text(paths.resolve(main, "brand.domain"))
    if not operator or not domain:
        return set(), set()
    operators = {operator, *operators_in(run.storyboard)}
    trial = Names(operators={operator: f"{run.env.tag}.{operator}"})
    if not await _is_opened(run, trial):
        return set(), set()
    trial = replace(trial, brands={domain: f"{run.env.tag}.{domain}"})
    if new_brand and await _is_opened(run, trial):
        return operators, {domain}
    return operators, set()


async def _is_opened(run: StoryboardRun, trial: Names) -> bool:
    purpose = Purpose(test_id=f"{run.storyboard.id}/__account__/declare_account")
    for client in map(run.client, run.env.agents):
        if not await client.declare(trial.in_value(client.account), purpose):
            return False
    return True
