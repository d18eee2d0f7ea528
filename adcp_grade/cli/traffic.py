"""`adcp-grade grade traffic`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Option

from adcp_grade.cli.commands import takes
from adcp_grade.cli.output import grade_and_exit
from adcp_grade.core.errors import UsageError
from adcp_grade.core.option_table import OUTPUT, SUITE
from adcp_grade.core.options import Job

if TYPE_CHECKING:
    from adcp_grade.results.records import RunResult


@takes(SUITE, OUTPUT, "allow-http", "ca-file", "schema-mode", "max-staleness")
def traffic(
    job: Job,
    file: Annotated[Path | None, Argument(metavar="FILE.har", help="A recording.")] = None,
    upstream: Annotated[
        str | None, Option(metavar="URL", help="Or be a proxy on loopback for this agent.")
    ] = None,
    port: Annotated[
        int | None, Option(min=0, max=65535, metavar="N", help="Default: any free port.")
    ] = None,
    start: Annotated[
        str | None,
        Option(metavar="COMMAND", help="Run this buyer. $ADCP_AGENT_URL leads it to the proxy."),
    ] = None,
    side: Annotated[Literal["agent", "buyer", "both"], Option(help="Whom to judge.")] = "both",
    jwks: Annotated[
        str | None, Option(metavar="FILE|URL", help="Verify signatures with these public keys.")
    ] = None,
    complete: Annotated[
        bool, Option("--complete", help="No call that changed the agent is missing.")
    ] = False,
) -> None:
    """Grade an agent and its buyer on traffic, recorded or live. It sends nothing of its own.

    \b
    Examples:
      adcp-grade grade traffic staging.har
      adcp-grade grade traffic --upstream https://agent.example/mcp --port 4000
      adcp-grade grade traffic --upstream "$URL" --side buyer --start "npm test"
    """
    if (file is None) == (upstream is None):
        raise UsageError("Give either a .har file or --upstream URL.")
    if file and (start is not None or port is not None):
        raise UsageError("--start and --port go with --upstream, and not with a file.")

    def grade(job: Job) -> "RunResult":
        from adcp_grade.api.traffic import Traffic
        from adcp_grade.report.progress import Progress
        from adcp_grade.traffic.grading import TrafficOptions

        with Progress(job.verbose) as progress:
            terms = TrafficOptions(side=side, is_complete=complete, jwks=jwks)
            grader = Traffic(job.options, terms, progress, verbose=job.verbose)
            if file:
                return grader.grade_file(file)
            return grader.grade_live(upstream or "", port or 0, start)

    grade_and_exit(job, grade, [file])
