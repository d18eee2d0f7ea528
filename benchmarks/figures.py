"""Repeating a measurement, and printing the results as a Markdown table."""

from collections.abc import Callable, Iterable, Sequence
from statistics import median
from typing import NamedTuple

from tests.interop.installs import HarnessError
from tests.interop.processes import Finished

COST_COLUMNS = ("Wall s", "CPU s", "Peak MB")
RATIO_COLUMNS = ("Wall", "CPU", "Memory")


class Cost(NamedTuple):
    wall: float
    cpu: float
    peak_mb: float

    def cells(self) -> list[str]:
        return [f"{self.wall:.2f}", f"{self.cpu:.2f}", f"{self.peak_mb:.0f}"]

    def times(self, other: "Cost") -> "Cost":
        return Cost(*(mine / theirs for mine, theirs in zip(self, other, strict=True)))

    def ratio_cells(self) -> list[str]:
        return [f"{ratio:.2f}x" for ratio in self]


def median_cost(runs: Iterable[Finished]) -> Cost:
    """Of runs that reached a verdict: one that gave up early would look fast."""
    runs = list(runs)
    for run in runs:
        if run.exit_code not in (0, 1) or "Traceback" in run.stderr:
            raise HarnessError(f"a measured command exited {run.exit_code}:\n{run.stderr[-2000:]}")
    return Cost(*(median(getattr(run, name) for run in runs) for name in Cost._fields))


def warm_cost(command: Callable[[], Finished], rounds: int) -> Cost:
    command()
    return median_cost(command() for _ in range(rounds))


def print_table(heads: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    cells = [heads, *([str(cell) for cell in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    cells.insert(1, ["-" * width for width in widths])
    for row in cells:
        print("|", " | ".join(map(str.ljust, row, widths)), "|")
    print()
