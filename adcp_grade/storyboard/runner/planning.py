"""From the storyboards at hand and the agents' profiles to a plan, with nothing sent."""

from contextlib import suppress
from typing import TYPE_CHECKING, NamedTuple

from adcp_grade.core.jsonvalue import JsonObject
from adcp_grade.core.options import Credential
from adcp_grade.results.records import NotSelected
from adcp_grade.results.skips import Skip
from adcp_grade.storyboard.invariants import InvariantSet
from adcp_grade.storyboard.plan import gates
from adcp_grade.storyboard.plan.amendments import amend
from adcp_grade.storyboard.plan.claims import Claims, plan_claims
from adcp_grade.storyboard.plan.each_task import for_each_task
from adcp_grade.storyboard.plan.expansion import expand
from adcp_grade.storyboard.plan.kits import kit_for_run
from adcp_grade.storyboard.plan.order import in_order
from adcp_grade.storyboard.plan.planned import Planned, RunFacts
from adcp_grade.storyboard.plan.routing import UnroutedError, home_agent, route
from adcp_grade.storyboard.plan.selection import select
from adcp_grade.storyboard.steps import STEPS
from adcp_grade.suite.contents import read_index
from adcp_grade.suite.model import LoadedStoryboard, Phase, Step

if TYPE_CHECKING:
    from adcp_grade.suite import Suite


class Plan(NamedTuple):
    storyboards: list[Planned]
    not_selected: list[NotSelected]
    claims: Claims


def make_plan(
    available: list[LoadedStoryboard],
    suite: "Suite | None",
    facts: RunFacts,
    operator_kit: JsonObject,
    credentials: dict[str, Credential],
) -> Plan:
    options = facts.options
    selection = select(available, list(facts.profiles.values()), options, facts.version)
    storyboards = []
    for loaded in selection.selected:
        # Built only so that an unknown invariant stops the run before any step is sent.
        InvariantSet(loaded.storyboard, version=facts.version, secrets=())
        home = home_agent(loaded, facts)
        planned = Planned(
            loaded=loaded,
            kit=kit_for_run(loaded.kit, operator_kit, credentials[home], options),
            home=home,
        )
        planned = for_each_task(expand(amend(planned, facts), suite, facts), facts)
        planned.skip = planned.skip or gates.storyboard_gate(planned, facts)
        storyboards.append(planned)
    official = [each for each in available if each.origin == "official"]
    manifest = _manifest(suite) if suite else {}
    claims = plan_claims(official, list(facts.profiles.values()), manifest)
    # Dealt like cards, so that shards are even and together hold each storyboard once.
    index, count = options.shard or (1, 1)
    return Plan(in_order(storyboards)[index - 1 :: count], selection.not_selected, claims)


def _manifest(suite: "Suite") -> JsonObject:
    name = "manifest.json"
    return read_index(suite.schemas_dir, name) if (suite.schemas_dir / name).is_file() else {}


def phase_skip(planned: Planned, phase: Phase, facts: RunFacts, context: JsonObject) -> Skip | None:
    """A phase's gates are judged on the agent that its first step goes to."""
    key = planned.home
    with suppress(UnroutedError):  # the step itself will report it
        key = route(planned, phase.steps[0], facts) if phase.steps else key
    return gates.phase_gate(planned, phase, facts.profiles[key], facts, context)


def static_gate(
    planned: Planned, phase: Phase, step: Step, key: str, facts: RunFacts
) -> tuple[str, Skip | None]:
    """The step's task, and any reason to skip it that does not depend on earlier steps."""
    profile = facts.profiles[key]
    task = planned.kit.task_of(step, profile, facts.schemas)
    skip = gates.step_gate(planned, phase, step, profile, facts)
    if task not in STEPS:
        skip = skip or gates.task_gate(task, step, profile, facts)
    return task or step.task, skip
