"""What a fuzzed case costs, and whether memory stays flat over a long run."""

import json
import sys

from benchmarks.figures import print_table
from tests.interop.agents import PORT, Agent, serving
from tests.interop.installs import COMPARED_SUITE, OURS, SUITES, HarnessError
from tests.interop.processes import measure, scratch

SECONDS = (60, 540)
SUITE = ("--compliance-dir", SUITES / COMPARED_SUITE)
DEMO = Agent([sys.executable, "-m", "adcp_grade", "demo", "--serve", "--port", PORT, *SUITE])


def cost_of_a_case(_rounds: int) -> None:
    from adcp_grade.demo.door import TOKEN

    rows = []
    for seconds in SECONDS:
        with serving(DEMO) as agent:
            target = (
                agent.url,
                "--auth",
                TOKEN,
                "--allow-http",
                "--findings-dir",
                scratch("found"),
            )
            command = [OURS, "fuzz", *target, *SUITE, "--seed", 1, "--max-time", seconds, "--json"]
            run = measure(list(map(str, command)))
        if run.exit_code != 0:
            raise HarnessError(f"fuzz exited {run.exit_code} on the demo seller:\n{run.stderr}")
        tasks = json.loads(run.stdout)["run_summary"]["run"]["fuzz"]["tasks"]
        cases = sum(task["valid_cases"] + task["invalid_cases"] for task in tasks)
        rows.append([seconds, f"{cases:,}", f"{1000 * run.cpu / cases:.1f}", f"{run.peak_mb:.0f}"])
    print_table(("--max-time", "Cases", "CPU ms a case", "Peak MB"), rows)
