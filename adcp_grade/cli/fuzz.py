"""`adcp-grade fuzz`."""

from functools import partial
from typing import TYPE_CHECKING

from msgspec.structs import replace

from adcp_grade.cli.commands import takes
from adcp_grade.cli.output import agent_running, grade_and_exit
from adcp_grade.core.option_table import CONNECTION, FUZZING, OUTPUT, STARTING, SUITE, WRITES
from adcp_grade.core.options import Job

if TYPE_CHECKING:
    from adcp_grade.results.records import RunResult


@takes(CONNECTION, FUZZING, "max-time", STARTING, WRITES, SUITE, OUTPUT)
def fuzz(job: Job) -> None:
    """Find the requests that break an agent, and shrink them.

    It runs for a minute, or for --max-time.

    \b
    Examples:
      adcp-grade fuzz https://sandbox.example/mcp --auth "$TOKEN"
      adcp-grade fuzz http://localhost:3001/mcp --allow-http --start 'npm start' --max-time 120
    """
    grade_and_exit(replace(job, start=None), partial(_fuzz, job))


def _fuzz(job: Job, _: Job) -> "RunResult":
    """It starts the agent itself, so that it can start it again."""
    from adcp_grade.api import runs
    from adcp_grade.report.progress import Progress

    with agent_running(job) as process, Progress(job.verbose) as progress:
        restart = process.restart if process else None
        return runs.run_fuzz(job.options, progress, verbose=job.verbose, restart=restart)
