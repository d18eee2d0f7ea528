"""`adcp-grade report`, `annotate` and `diff`, which read saved JSON results."""

from functools import partial
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument

from adcp_grade.cli.commands import AsJson, takes
from adcp_grade.cli.output import Outputs
from adcp_grade.cli.printing import print_json, print_page, write_out
from adcp_grade.core.errors import UsageError
from adcp_grade.core.option_table import REPORTS
from adcp_grade.core.options import Job


@takes(REPORTS, reads="none")
def report(
    job: Job,
    files: Annotated[list[Path], Argument(metavar="FILE", help="A result, or each shard's.")],
) -> None:
    """Show saved JSON results in any format, and merge shards.

    Exits as the run would have. With a shard missing, the result is incomplete.

    \b
    Examples:
      adcp-grade report results.json --report report.html
      adcp-grade report shard-*.json --baseline baseline.yaml --report junit.xml
    """
    from adcp_grade.results.loading import load_result
    from adcp_grade.results.merging import merge

    outputs = Outputs(job, files)
    if outputs.recordings:
        path = outputs.recordings[0]
        raise UsageError(f"{path}: A saved result has no traffic. Ask the run itself for a .har.")
    merged = merge([(path, load_result(path)) for path in files])
    outputs.publish_and_exit(outputs.judged(merged))


def annotate(file: Annotated[Path, Argument(metavar="FILE", help="A saved JSON result.")]) -> None:
    """Print a result as annotations for GitHub Actions."""
    from adcp_grade.report.annotations import render
    from adcp_grade.results.loading import load_result

    write_out(render(load_result(file)), "utf-8")


def diff(
    before: Annotated[Path, Argument(metavar="BEFORE", help="The earlier result.")],
    after: Annotated[Path, Argument(metavar="AFTER", help="The later one.")],
    json: AsJson = False,
) -> None:
    """Compare two saved JSON results.

    Exits 1 if something broke or is no longer graded, and 3 if AFTER has no verdict or a claim
    that is not shown.

    \b
    Example:
      adcp-grade diff main.json branch.json
    """
    from adcp_grade.results.comparing import compare
    from adcp_grade.results.loading import load_result

    comparison = compare(load_result(before), load_result(after))
    if json:
        print_json(comparison)
    else:
        from adcp_grade.report.changes import print_changes

        print_page(partial(print_changes, comparison))
    raise typer.Exit(comparison.exit_code)
