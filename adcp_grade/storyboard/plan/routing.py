"""Which agent a storyboard is about, and which agent and replica each step goes to."""

from collections.abc import Iterable
from typing import NamedTuple

from adcp_grade.core.jsonvalue import as_text
from adcp_grade.core.options import Strategy
from adcp_grade.results.records import ReplicaCoverage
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


class Write(NamedTuple):
    step_id: str
    replica: int


class Dispatcher:
    """Chooses among one agent's replicas for one pass, and counts the reads that crossed."""

    def __init__(self, strategy: Strategy, replicas: int, offset: int) -> None:
        self.coverage = ReplicaCoverage(dependent_pairs=0, crossed_pairs=0)
        self._strategy, self._replicas, self._turn = strategy, replicas, offset
        self._writes: dict[str, Write] = {}

    def writes_behind(self, source_steps: Iterable[str], stateful: bool) -> list[Write]:
        """The writes that made the state a step uses, given where its context values came from.

        A stateful step that takes no value from a write is taken to rest on the latest one.
        """
        named = [self._writes[step] for step in dict.fromkeys(source_steps) if step in self._writes]
        if named or not stateful:
            return named
        return list(self._writes.values())[-1:]

    def choose(self, writes: list[Write]) -> int:
        order = [(self._turn + ahead) % self._replicas for ahead in range(self._replicas)]
        self._turn += 1
        if self._strategy != "dependency-aware":
            return order[0]
        return min(order, key=[write.replica for write in writes].count)

    def served(self, step_id: str, replica: int, writes: list[Write], *, wrote: bool) -> None:
        self.coverage.dependent_pairs += len(writes)
        self.coverage.crossed_pairs += sum(write.replica != replica for write in writes)
        if wrote:
            self._writes[step_id] = Write(step_id, replica)
