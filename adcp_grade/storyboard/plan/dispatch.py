"""Which replica serves each step, and whether reads really crossed to another replica."""

from collections.abc import Iterable
from typing import NamedTuple

from adcp_grade.core.options import Strategy
from adcp_grade.results.records import ReplicaCoverage


class Write(NamedTuple):
    step_id: str
    replica: int


class Dispatcher:
    """For one agent in one pass of one storyboard."""

    def __init__(self, strategy: Strategy, replicas: int, offset: int) -> None:
        self.coverage = ReplicaCoverage(dependent_pairs=0, crossed_pairs=0)
        self._strategy, self._replicas, self._turn = strategy, replicas, offset
        self._writes: dict[str, Write] = {}

    def writes_behind(self, source_steps: Iterable[str], stateful: bool) -> list[Write]:
        """The writes that made the state a step uses, given where its context values came from.

        A stateful step that takes no value from a write is taken to rest on the latest one.
        """
        named = [self._writes[step] for step in dict.fromkeys(source_steps) if step in self._writes]
        return named or (
            [next(reversed(self._writes.values()))] if stateful and self._writes else []
        )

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
