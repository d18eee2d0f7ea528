"""What a fuzzed case costs, and whether memory stays flat over a long run.

One run gives both: it is a process of its own, which notes its cost as it goes and then stops.
"""

import json
import resource
import signal
import subprocess
import sys
import time
from pathlib import Path

import adcp_grade
from adcp_grade.core.options import Credential, FuzzOptions, Network, RunOptions, SuiteOptions
from adcp_grade.results.events import Activity
from benchmarks.figures import print_table
from tests.interop.agents import PORT, Agent, serving
from tests.interop.installs import COMPARED_SUITE, OURS, SUITES, HarnessError
from tests.interop.processes import environment, scratch

CASES = 50_000
SUITE = SUITES / COMPARED_SUITE
DEMO = Agent((OURS, "demo", "--serve", "--port", PORT, "--compliance-dir", SUITE))
_ROWS = 5


def cost_of_a_case(cases: int) -> None:
    with serving(DEMO) as agent:
        command = [sys.executable, "-m", __name__, agent.url, SUITE, scratch("found"), cases]
        run = subprocess.run(
            list(map(str, command)),
            cwd=Path(__file__).parent.parent,
            env=environment(None),
            capture_output=True,
            text=True,
            check=False,
        )
    if run.returncode != 0:
        raise HarnessError(f"fuzz failed on the demo seller:\n{run.stderr[-2000:]}")
    print_table(("Cases", "Wall s", "CPU ms a case", "Peak MB"), json.loads(run.stdout))


def _fuzz(url: str, suite: str, folder: str, cases: str) -> None:
    from adcp_grade.demo.door import TOKEN

    rows: list[list[str]] = []
    began = time.monotonic()

    def observe(event: object) -> None:
        if not isinstance(event, Activity) or len(rows) == _ROWS:
            return
        sent = int(event.message.split()[0].replace(",", ""))
        if sent * _ROWS >= int(cases) * (len(rows) + 1):
            peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
            wall, cpu = time.monotonic() - began, 1000 * time.process_time() / sent
            rows.append([f"{sent:,}", f"{wall:.0f}", f"{cpu:.1f}", f"{peak:.0f}"])
            if len(rows) == _ROWS:
                signal.raise_signal(signal.SIGINT)

    options = RunOptions(
        urls=(url,),
        credential=Credential(secret=TOKEN),
        network=Network(allow_http=True),
        suite=SuiteOptions(directory=Path(suite)),
        fuzz=FuzzOptions(seed=1, folder=Path(folder)),
        max_time=24 * 3600,
    )
    result = adcp_grade.run_fuzz(options, observe)
    failed = [step.error or step.title for step in result.steps() if step.outcome == "failed"]
    if failed or len(rows) < _ROWS:
        print(rows, file=sys.stderr)  # a quarter of an hour's figures are worth keeping
        sys.exit("\n".join(failed) or "The run ended early.")
    print(json.dumps(rows))


if __name__ == "__main__":
    _fuzz(*sys.argv[1:])
