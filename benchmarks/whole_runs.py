"""Both graders in turn on one warm agent, each on what suite 3.1.18 selects for that agent."""

from collections.abc import Callable
from dataclasses import replace
from statistics import geometric_mean, median
from typing import NamedTuple

from benchmarks.figures import COST_COLUMNS, RATIO_COLUMNS, Cost, median_cost, print_table
from tests.interop import differences
from tests.interop.agents import Running, running
from tests.interop.graders import Graded, grade, peer, peer_command, peer_grade
from tests.interop.processes import Finished
from tests.support.distance import at_a_distance

AGENTS = ("signals", "seller-guaranteed", "python-seller")
PEER, OFFICIAL, DEFAULT = "the peer", "--suite official", "default"
DISTANT_AGENTS, DELAY_SECONDS = AGENTS[1:], 0.1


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
        DEFAULT: grade(agent),
    }
    commands: dict[str, Callable[[], Finished]] = {
        PEER: lambda: peer(*peer_command(agent)),
        OFFICIAL: lambda: grade(agent, *OFFICIAL.split()).process,
        DEFAULT: lambda: grade(agent).process,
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


def _measure_at_a_distance(agent: Running) -> dict[str, Cost]:
    """Once, since the delay takes most of the time and does not vary."""
    with at_a_distance(agent.url, DELAY_SECONDS) as url:
        far = replace(agent, url=url)
        return {
            PEER: median_cost([peer(*peer_command(far))]),
            DEFAULT: median_cost([grade(far).process]),
        }


def against_the_peer(rounds: int) -> None:
    results, distant = {}, {}
    for name in AGENTS:
        with running(name) as agent:
            results[name] = _measure(agent, rounds)
            if name in DISTANT_AGENTS:
                distant[name] = _measure_at_a_distance(agent)
    print_table(
        ("Agent", "Grader", *COST_COLUMNS, "Requests", "Storyboards graded", "Steps graded"),
        (
            (name, grader, *each.cost.cells(), *each[1:])
            for name, graders in results.items()
            for grader, each in graders.items()
        ),
    )
    print_table(
        ("Agent, 100 ms away", "Grader", *COST_COLUMNS),
        (
            (name, grader, *cost.cells())
            for name, graders in distant.items()
            for grader, cost in graders.items()
        ),
    )
    near = {name: {grader: by[grader].cost for grader in by} for name, by in results.items()}
    print_table(
        ("The peer's cost over ours", *RATIO_COLUMNS),
        [
            ("default, 100 ms on each reply, the two sellers", *_mean_ratios(distant, DEFAULT)),
            ("default, loopback, the three agents", *_mean_ratios(near, DEFAULT)),
            (f"`{OFFICIAL}`, loopback, the three agents", *_mean_ratios(near, OFFICIAL)),
        ],
    )


def _mean_ratios(costs: dict[str, dict[str, Cost]], ours: str) -> list[str]:
    ratios = [by[PEER].times(by[ours]) for by in costs.values()]
    return Cost(*map(geometric_mean, zip(*ratios, strict=True))).ratio_cells()
