"""Both graders in turn on one warm agent, each on what suite 3.1.18 selects for that agent."""

from collections.abc import Callable
from statistics import geometric_mean, median
from typing import NamedTuple

from benchmarks.figures import COST_COLUMNS, RATIO_COLUMNS, Cost, median_cost, print_table
from tests.interop import differences
from tests.interop.agents import Running, running
from tests.interop.graders import Graded, grade, peer, peer_command, peer_grade
from tests.interop.processes import Finished

AGENTS = ("signals", "seller-guaranteed", "python-seller")
PEER, OFFICIAL, ALL = "the peer", "--suite official", "--suite all"


class Measured(NamedTuple):
    cost: Cost
    requests: int
    storyboards_graded: int
    steps_graded: int


def _measure(agent: Running, rounds: int) -> dict[str, Measured]:
    # The first run of each warms the agent and the caches, and is not timed.
    first: dict[str, Graded] = {
        PEER: peer_grade(agent),
        OFFICIAL: grade(agent, *OFFICIAL.split()),
        ALL: grade(agent),
    }
    commands: dict[str, Callable[[], Finished]] = {
        PEER: lambda: peer(*peer_command(agent)),
        OFFICIAL: lambda: grade(agent, *OFFICIAL.split()).process,
        ALL: lambda: grade(agent).process,
    }
    runs, requests = {name: [] for name in commands}, {name: [] for name in commands}
    for _ in range(rounds):
        for name, command in commands.items():
            before = agent.requests_served()
            runs[name].append(command())
            requests[name].append(agent.requests_served() - before)
    graded = {name: differences.graded(result.verdicts) for name, result in first.items()}
    return {
        name: Measured(
            median_cost(runs[name]),
            round(median(requests[name])),
            len({step.rsplit("/", 2)[0] for step in graded[name]}),
            len(graded[name]),
        )
        for name in commands
    }


def against_the_peer(rounds: int) -> None:
    results = {}
    for name in AGENTS:
        with running(name) as agent:
            results[name] = _measure(agent, rounds)
    print_table(
        ("Agent", "Grader", *COST_COLUMNS, "Requests", "Storyboards graded", "Steps graded"),
        (
            (name, grader, *each.cost.cells(), *each[1:])
            for name, graders in results.items()
            for grader, each in graders.items()
        ),
    )
    for over in (PEER, ALL):
        ratios = {name: by[over].cost.times(by[OFFICIAL].cost) for name, by in results.items()}
        ratios["geometric mean"] = Cost(*map(geometric_mean, zip(*ratios.values(), strict=True)))
        print_table(
            (f"{over} / {OFFICIAL}", *RATIO_COLUMNS),
            ((name, *ratio.ratio_cells()) for name, ratio in ratios.items()),
        )
