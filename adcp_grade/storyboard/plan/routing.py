"""Which of several agents a storyboard is about, and which one each step goes to."""

from adcp_grade.core.jsonvalue import as_text
from adcp_grade.storyboard.plan.planned import Planned, RunFacts
from adcp_grade.storyboard.plan.selection import declares_bundle
from adcp_grade.suite.model import LoadedStoryboard, Step


class UnroutedError(Exception):
    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code


def home_agent(loaded: LoadedStoryboard, facts: RunFacts) -> str:
    storyboard, profiles = loaded.storyboard, facts.profiles
    if storyboard.default_agent in profiles:
        return storyboard.default_agent
    return max(  # the first of equals is the run's default agent
        profiles,
        key=lambda key: (
            declares_bundle(profiles[key], loaded),
            not profiles[key].tools.isdisjoint(storyboard.required_tools),
        ),
    )


def route(planned: Planned, step: Step, facts: RunFacts) -> str:
    """The key of the step's agent, in the order that the suite's storyboard schema gives."""
    profiles = facts.profiles
    if len(profiles) == 1:
        return planned.home
    if step.agent:
        if step.agent not in profiles:
            raise UnroutedError("unrouted_step", f"No --agent is named '{step.agent}'.")
        return step.agent
    entry = facts.schemas.task_entry(step.task) if facts.schemas else {}
    protocol = as_text(entry.get("protocol")).replace("-", "_")
    claimants = [key for key, profile in profiles.items() if protocol in profile.protocols]
    if len(claimants) > 1:
        message = f"{' and '.join(claimants)} all declare {protocol}; the step must name its agent."
        raise UnroutedError("unrouted_step", message)
    if claimants:
        return claimants[0]
    default = planned.storyboard.default_agent
    if default and default not in profiles:
        raise UnroutedError("default_agent_unresolved", f"No --agent is named '{default}'.")
    return planned.home
