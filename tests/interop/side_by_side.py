"""A default run gives each step the verdict that `--jobs 1` gives it."""

import os
from collections.abc import Iterator
from dataclasses import replace

from tests.interop.agents import running
from tests.interop.graders import Verdict, grade
from tests.support.distance import at_a_distance

AGENTS = ("demo", "signals", "python-seller", "seller-guaranteed")
RUNS = int(os.environ.get("ADCP_GRADE_INTEROP_RUNS", "20"))
DELAYS = (0, 0.005, 0.02)  # each gives the steps another order


def same_verdicts() -> Iterator[str]:
    for name in AGENTS:
        expected, differences = _verdicts(name, 0, "--jobs", "1"), []
        for run in range(RUNS):
            found = _verdicts(name, DELAYS[run % len(DELAYS)])
            differences += [
                f"{name}, run {run + 1}: {step} was {expected.get(step)}, not {found.get(step)}"
                for step in sorted(expected.keys() | found.keys())
                if expected.get(step) != found.get(step)
            ]
        print(f"{name:26} {len(expected)} steps; {len(differences)} verdicts differ in {RUNS} runs")
        yield from differences


def _verdicts(name: str, delay: float, *options: str) -> dict[str, Verdict]:
    """Of a fresh agent, and without a failure's words, which quote ids that differ each time."""
    with running(name) as agent, at_a_distance(agent.url, delay) as url:
        verdicts = grade(replace(agent, url=url), *options).verdicts
    return {
        step: Verdict("fail") if verdict.outcome == "fail" else verdict
        for step, verdict in verdicts.items()
    }
