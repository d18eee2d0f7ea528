"""Running with progress, printing the result, writing the reports, and exiting."""

import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal, NoReturn

import typer
from typer import Option

from adcp_grade.options import RunOptions


@dataclass
class OutputFlags:
    format: Annotated[Literal["table", "json", "junit"], Option(help="What goes to stdout.")] = (
        "table"
    )
    json: Annotated[bool, Option("--json", help="Short for --format json.")] = False
    report: Annotated[
        list[Path] | None, Option(help="Also write a .json, .xml, .html or .md file. Repeatable.")
    ] = None
    verbose: Annotated[bool, Option("-v", "--verbose", help="Stream every exchange.")] = False


def grade_and_exit(options: RunOptions, output: OutputFlags) -> NoReturn:
    from adcp_grade import api, report, verdict
    from adcp_grade.report.progress import Progress

    files = {path: report.format_for(path) for path in output.report or ()}
    with Progress(output.verbose) as progress:
        result = api.run(options, progress, verbose=output.verbose)
    for path, name in files.items():
        path.write_text(report.render(result, name), encoding="utf-8")
    if output.json or output.format != "table":
        sys.stdout.write(report.render(result, "json" if output.json else output.format))
    else:
        from rich.console import Console

        from adcp_grade.report.table import print_report

        print_report(result, Console())
    raise typer.Exit(verdict.exit_code(result))
