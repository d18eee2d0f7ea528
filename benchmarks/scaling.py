"""Whether cost grows faster than the job, on an agent that takes no time of its own."""

import json
import sys
from functools import partial
from pathlib import Path

from benchmarks.figures import COST_COLUMNS, RATIO_COLUMNS, Cost, print_table, warm_cost
from tests.interop.agents import Agent, serving
from tests.interop.graders import add_suite, our_report, ours, target
from tests.interop.installs import COMPARED_SUITE, HarnessError
from tests.interop.processes import Finished, scratch

CATALOGUE = Path(__file__).with_name("catalogue.py")
STEPS_A_STORYBOARD = 100
# (products in each reply, steps). The last job shows whether passing steps keep their bodies.
JOBS = {
    "products": [(1_000, 10), (10_000, 10)],
    "steps": [(1, 1_000), (1, 10_000)],
    "large replies": [(1_000, 10), (1_000, 100)],
}


def _step(number: int) -> dict:
    return {
        "id": f"read_{number}",
        "title": "Read the catalogue",
        "task": "get_products",
        "sample_request": {"buying_mode": "wholesale"},
        "context_outputs": [{"name": "first", "path": "products[0].product_id"}],
        "validations": [
            {"check": "response_schema"},
            {"check": "field_contains", "path": "products[*].product_id", "value": "section-0"},
        ],
    }


def _storyboard_options(steps: int) -> list[str | Path]:
    options = []
    for first in range(0, steps, STEPS_A_STORYBOARD):
        numbers = range(first, min(steps, first + STEPS_A_STORYBOARD))
        phase = {"id": "reads", "title": "Reads", "steps": list(map(_step, numbers))}
        path = scratch("storyboard.yaml")
        path.write_text(json.dumps({"id": f"from_{first}", "title": "Reads", "phases": [phase]}))
        options += ["--file", path]
    return options


def _run(arguments: list[str | Path], steps: int) -> Finished:
    result = our_report(ours("run", *arguments, "--json"))
    if result.counts["pass"] < steps:
        raise HarnessError(f"{steps} steps should pass, and these are the counts: {result.counts}")
    return result.process


def _cost(products: int, steps: int, rounds: int) -> Cost:
    with serving(Agent((sys.executable, CATALOGUE, str(products)))) as agent:
        arguments = [*target(agent), *_storyboard_options(steps)]
        return warm_cost(partial(_run, arguments, steps), rounds)


def products_and_steps(rounds: int) -> None:
    add_suite(COMPARED_SUITE)
    sizes = dict.fromkeys(size for pair in JOBS.values() for size in pair)
    costs = {size: _cost(*size, rounds) for size in sizes}
    print_table(
        ("Products", "Steps", *COST_COLUMNS),
        ((f"{products:,}", f"{steps:,}", *c.cells()) for (products, steps), c in costs.items()),
    )
    print_table(
        ("Ten times the", *RATIO_COLUMNS),
        (
            (name, *costs[large].times(costs[small]).ratio_cells())
            for name, (small, large) in JOBS.items()
        ),
    )
