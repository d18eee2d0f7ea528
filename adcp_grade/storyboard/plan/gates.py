"""Why a storyboard, a phase or a step will not be graded. Each gate gives a Skip or None."""

from collections.abc import Callable
from typing import NamedTuple

from adcp_grade.client.write_gate import write_gate
from adcp_grade.core.jsonvalue import MISSING, JsonObject, among, same, show
from adcp_grade.core.urls import is_loopback
from adcp_grade.results.skips import Skip, SkipReason
from adcp_grade.spec import tasks
from adcp_grade.spec.profile import AgentProfile
from adcp_grade.spec.tasks import CAPABILITIES, CONTROLLER
from adcp_grade.spec.versions import is_between
from adcp_grade.storyboard import expressions
from adcp_grade.storyboard.plan.errata import Omit, remedies
from adcp_grade.storyboard.plan.planned import Planned, RunFacts
from adcp_grade.storyboard.plan.webhook_needs import needs_receiver
from adcp_grade.suite.model import CapabilityGate, Phase, Step, Storyboard


def storyboard_gate(planned: Planned, facts: RunFacts) -> Skip | None:
    storyboard, profile = planned.storyboard, facts.profiles[planned.home]
    if not any(storyboard.steps()):
        return Skip("no_phases", f"{storyboard.id} {storyboard.version} has no steps.")
    for gate in (storyboard.requires_capability, *(storyboard.requires_all_capabilities or ())):
        if skip := capability_gate(gate, profile, facts):
            return skip
    tools = facts.tools
    if storyboard.required_tools and tools.isdisjoint(storyboard.required_tools):
        return _missing(storyboard.required_tools)
    if planned.loaded.unreadable:
        return Skip("storyboard_unreadable", planned.loaded.unreadable)
    for family in storyboard.required_any_of_tools or ():
        if tools.isdisjoint(family.tools):
            why = f" ({family.rationale})" if family.rationale else ""
            detail = f"missing_required_tool_family: needs {' or '.join(family.tools)}{why}"
            return Skip("requirement_unmet", detail)
    for name in storyboard.requires or ():
        requirement = REQUIREMENTS.get(name, _UNKNOWN_REQUIREMENT)
        if not requirement.is_met(planned, facts):
            return Skip(requirement.skip_reason, name)
    unknown = [name for name in storyboard.requires_scenarios if name not in facts.known_ids]
    if unknown:
        sentence = 'requires_scenarios reference "{}" did not resolve against the source tree'
        return Skip("unresolved_scenario_reference", ", ".join(map(sentence.format, unknown)))
    if seeds_fixtures(storyboard, facts) and not storyboard.fixture_resolution:
        return seeding_gate(profile, facts)
    return None


def seeds_fixtures(storyboard: Storyboard, facts: RunFacts) -> bool:
    asked = storyboard.prerequisites.controller_seeding and any(storyboard.fixtures.values())
    return asked and not facts.options.skip_controller_seeding


def seeding_gate(profile: AgentProfile, facts: RunFacts) -> Skip | None:
    if CONTROLLER not in profile.tools:
        return Skip("missing_test_controller", f"Its fixtures are seeded through {CONTROLLER}.")
    return write_gate(profile, facts.options)


def _is_routable(planned: Planned, facts: RunFacts) -> bool:
    storyboard = planned.storyboard
    keys = {storyboard.default_agent, *(step.agent for _, step in storyboard.steps())} - {None}
    return len(facts.profiles) > 1 and keys <= facts.profiles.keys()


def _takes_no_local_webhooks(planned: Planned, facts: RunFacts) -> bool:
    """An agent that is set up to reach a local receiver has rightly relaxed its checks of URLs."""
    profile = facts.profiles[planned.home]
    if (facts.options.webhooks.public_url or "").startswith("https:"):
        return True
    signs = profile.capability("webhook_signing.supported") is True
    return not facts.receiver_on and not (signs and is_loopback(profile.url))


class Requirement(NamedTuple):
    is_met: Callable[[Planned, RunFacts], bool]
    skip_reason: SkipReason = "requirement_unmet"


# What a storyboard may name in `requires`.
REQUIREMENTS = {
    "real_wire": Requirement(lambda _, __: True),
    "controller": Requirement(
        lambda planned, facts: CONTROLLER in facts.profiles[planned.home].tools,
        "controller_required",
    ),
    "webhook_receiver": Requirement(lambda _, facts: facts.receiver_on, "receiver_required"),
    "no_local_webhooks": Requirement(_takes_no_local_webhooks, "not_applicable"),
    "mcp": Requirement(
        lambda planned, facts: facts.profiles[planned.home].card is None, "not_applicable"
    ),
    "multi_agent": Requirement(_is_routable, "agents_required"),
    "seeded_state": Requirement(lambda _, facts: facts.options.skip_controller_seeding),
    "trusted_match_publisher_auth_runner": Requirement(
        lambda _, facts: facts.options.trusted_match is not None
    ),
}
_UNKNOWN_REQUIREMENT = Requirement(lambda _, __: False)


def capability_gate(
    gate: CapabilityGate | None, profile: AgentProfile, facts: RunFacts
) -> Skip | None:
    if gate is None:
        return None
    value = profile.capability(gate.path)
    if gate.present is not None:
        holds = (value is not MISSING and value is not None) == gate.present
        wanted = "present" if gate.present else "absent"
    else:
        parent = profile.capability(gate.path.rpartition(".")[0])
        if value is MISSING and isinstance(parent, dict) and facts.schemas:
            value = facts.schemas.capability_default(gate.path)
        if gate.contains is not MISSING:
            holds = isinstance(value, list) and among(gate.contains, value)
            wanted = f"a list with {show(gate.contains)}"
        elif gate.not_contains is not MISSING:
            holds = isinstance(value, list) and not among(gate.not_contains, value)
            wanted = f"a list without {show(gate.not_contains)}"
        else:
            holds, wanted = same(value, gate.equals), show(gate.equals)
    if holds and profile.capabilities:
        return None
    detail = f"The capability {gate.path} must be {wanted}; the agent declares {show(value)}."
    return Skip("capability_unsupported", detail)


def phase_gate(
    planned: Planned, phase: Phase, profile: AgentProfile, facts: RunFacts, context: JsonObject
) -> Skip | None:
    if phase.releases and not any(_is_of(facts.version, each) for each in phase.releases):
        return Skip("not_applicable", f"The phase is for AdCP {', '.join(phase.releases)}.")
    if skip := capability_gate(phase.requires_capability, profile, facts):
        return skip
    try:
        condition = expressions.parse(phase.skip_if) if phase.skip_if else None
    except expressions.ExpressionError as error:  # in a suite: lint refuses a user's own file
        return Skip("storyboard_unreadable", f"The phase's skip_if cannot be read: {error}.")
    if condition and condition.holds(test_kit=planned.kit.values, context=context):
        return Skip("skip_if", f"The phase is skipped if {phase.skip_if}.")
    return None


def _is_of(version: str, release: str) -> bool:
    """A release that ends in `+` takes in the later ones."""
    if release.endswith("+"):
        return is_between(version, release.removesuffix("+"))
    return is_between(version, release, release)


def step_gate(
    planned: Planned, phase: Phase, step: Step, profile: AgentProfile, facts: RunFacts
) -> Skip | None:
    """The gates of every kind of step."""
    for erratum, _ in remedies(Omit, planned.errata, phase, step):
        return erratum.omission
    if step.requires_contract and step.requires_contract not in facts.contracts:
        return Skip("missing_test_kit_contract", f"Needs --contract {step.requires_contract}.")
    if step.requires_tool and step.requires_tool not in profile.tools:
        return _missing([step.requires_tool])
    if not facts.receiver_on and needs_receiver(planned.storyboard, step):
        return Skip("receiver_required", "webhook_receiver")
    kit = planned.kit
    if kit.needs_special_principal(phase, step) and not kit.special_credential:
        return Skip("kit_credential_required", f"Needs --kit-auth {kit.special_principal}=TOKEN.")
    return None


def task_gate(task: str | None, step: Step, profile: AgentProfile, facts: RunFacts) -> Skip | None:
    """The further gates of a step that calls a task."""
    if task is None:
        return Skip("not_applicable", f"The agent has no tool that can stand for {step.task}.")
    # Every agent must answer get_adcp_capabilities, so not listing it is no way out.
    if task not in profile.tools and task != CAPABILITIES:
        if task == "sync_accounts" and profile.assigns_account_ids:
            return Skip("not_applicable", "The agent provisions accounts itself.")
        return _missing([task])
    if tasks.is_write(task, step.sample_request or {}):
        return write_gate(profile, facts.options)
    return None


def _missing(tools: list[str]) -> Skip:
    reason: SkipReason = "missing_test_controller" if tools == [CONTROLLER] else "missing_tool"
    return Skip(reason, f"The agent does not advertise {' or '.join(tools)}.")
