"""`task: each_task`: one authored step stands for a step on each task that the agent offers."""

from msgspec.structs import replace

from adcp_grade.results.skips import Skip
from adcp_grade.storyboard.plan.planned import Planned, RunFacts
from adcp_grade.storyboard.plan.touches import probes_a_list
from adcp_grade.suite.model import Step

EACH_TASK = "each_task"


def for_each_task(planned: Planned, facts: RunFacts) -> Planned:
    """A step that stands for no task stays as it is, and is skipped with the reason."""
    storyboard = planned.storyboard
    if all(step.task != EACH_TASK for _, step in storyboard.steps()):
        return planned
    phases = [
        replace(phase, steps=[new for old in phase.steps for new in _steps(old, planned, facts)])
        for phase in storyboard.phases
    ]
    return planned.with_storyboard(replace(storyboard, phases=phases))


def why_unprobed(step: Step, facts: RunFacts) -> Skip | None:
    if facts.schemas is None:
        return Skip("suite_required", "Its requests are made from an official suite's schemas.")
    if "other_principal" in step.probes and not facts.options.second_credential:
        return Skip("second_auth_required", "It needs the credential of a second principal.")
    return None


def _steps(step: Step, planned: Planned, facts: RunFacts) -> list[Step]:
    if step.task != EACH_TASK or not facts.schemas or why_unprobed(step, facts):
        return [step]
    from adcp_grade.probes.battery import PROBES
    from adcp_grade.probes.prober import offered_tasks

    agent = step.agent or (planned.home if len(facts.profiles) > 1 else None)
    profile = facts.profiles.get(agent or "", facts.profiles[planned.home])
    probes = [PROBES[name] for name in step.probes if name in PROBES]
    steps = [
        replace(step, id=f"{step.id}_{task}", task=task, title=f"{task}: {step.title}", agent=agent)
        for task in offered_tasks(profile, facts.schemas)
        if any(probe.suits(task) for probe in probes)
    ]
    # A list waits for the other storyboards to finish, and the rest need not.
    return sorted(steps, key=probes_a_list) or [step]
