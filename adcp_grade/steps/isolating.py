"""Choosing the names that one pass of a storyboard goes by, as far as its agents allow."""

from adcp_grade.model import Phase, Step
from adcp_grade.plan.footprint import RECORDS, Reach, footprint_of
from adcp_grade.plan.identity import Names, operators_in, own_names
from adcp_grade.steps.declaring import SYNC, declare, takes_declarations
from adcp_grade.steps.sending import accounts_of, ask
from adcp_grade.steps.state import StoryboardRun, Turn

_PHASE = Phase(id="__account__", steps=[Step(id="declare_account", task=SYNC)])


async def names_for(run: StoryboardRun) -> Names:
    """`run` is of the storyboard as authored, and serves only to ask the agents."""
    storyboard, env = run.storyboard, run.env
    preloaded = env.options.skip_controller_seeding and any(storyboard.fixtures.values())
    if run.halt or run.planned.loaded.origin == "file" or preloaded:
        return Names()
    footprint = footprint_of(storyboard)
    # Storyboards that only read can share an account, which spares the seller a few dozen.
    tag = env.tag if footprint.reach is Reach.NOTHING else run.ids.branch("names").tag()
    operators: set[str] = set()
    names_accounts = RECORDS in footprint.reads | footprint.changes or operators_in(storyboard)
    if names_accounts and (main_operator := await _replaceable_operator(run)):
        operators = {main_operator, *operators_in(storyboard)}
    return own_names(storyboard, tag, operators)


async def _replaceable_operator(run: StoryboardRun) -> str | None:
    """The storyboard's operator, if every agent opens an account for one that it has never seen.

    An agent may know only the suite's operators, or want each new one approved.
    """
    operator = None
    for key in run.env.agents:
        turn = Turn(run, _PHASE, _PHASE.steps[0], SYNC, key)
        if not takes_declarations(turn):
            return None
        main = (await accounts_of(turn)).main
        operator = main.get("operator")
        trial = {**main, "operator": f"{run.env.tag}.{operator}"}
        if not operator or not (await declare(turn, trial, ask)).is_active:
            return None
    return operator
