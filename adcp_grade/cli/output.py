"""Running with progress, judging by the baseline, writing the reports, and exiting."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal, NoReturn

import typer
from typer import Option

from adcp_grade.cli.printing import plugins_printing_aside, print_note, print_page, write_out
from adcp_grade.core.errors import UsageError
from adcp_grade.core.options import RunOptions

if TYPE_CHECKING:
    from adcp_grade.results.records import RunResult


@dataclass
class ReportFlags:
    format: Annotated[
        Literal["table", "json", "junit", "html", "markdown"], Option(help="What goes to stdout.")
    ] = "table"
    json: Annotated[bool, Option("--json", help="Short for --format json.")] = False
    report: Annotated[
        list[Path] | None,
        Option(metavar="FILE", help="Also write a .json, .xml, .html, .md or .txt. Repeatable."),
    ] = None
    baseline: Annotated[
        Path | None, Option(metavar="FILE", help="Accepted failures and gaps, and what is graded.")
    ] = None
    write_baseline: Annotated[
        Path | None, Option(metavar="FILE", help="Accept this run as the baseline.")
    ] = None


@dataclass
class OutputFlags(ReportFlags):
    verbose: Annotated[bool, Option("-v", "--verbose", help="Stream every exchange.")] = False


class Outputs:
    """Where a result goes. Made before the run, so that a bad path costs no run."""

    def __init__(self, flags: ReportFlags, inputs: Iterable[Path | None] = ()) -> None:
        from adcp_grade import report
        from adcp_grade.core.files import check_distinct, check_writable

        self._format = "json" if flags.json else flags.format
        self._files = {path: report.format_for(path) for path in flags.report or ()}
        self._new_baseline = new = flags.write_baseline
        check_distinct(self._files, [*inputs, flags.baseline, new])
        for path in filter(None, [*self._files, new]):
            check_writable(path)
        self._baseline = None
        if flags.baseline or new:
            from adcp_grade.results.baseline import read_baseline

            if new and new.exists():
                read_baseline(new)  # any other kind of file is refused, not overwritten
            old = flags.baseline
            if old and not (new and old.resolve() == new.resolve() and not new.exists()):
                self._baseline = read_baseline(old)

    def judged(self, result: "RunResult") -> "RunResult":
        if self._baseline is None:
            return result
        from adcp_grade.results.baseline import apply_baseline

        return apply_baseline(result, self._baseline)

    def publish_and_exit(self, result: "RunResult") -> NoReturn:
        """One file that cannot be written does not cost the others, nor the printed report."""
        from adcp_grade import report
        from adcp_grade.core.files import write_file
        from adcp_grade.results import verdict

        problems = []
        for path, name in self._files.items():
            try:
                write_file(path, report.render(result, name))
            except UsageError as error:
                problems.append(str(error))
        _append_job_summary(result)
        if self._format == "table":
            from adcp_grade.report.table import print_report

            print_page(lambda console: print_report(result, console))
        else:
            write_out(report.render(result, self._format), "utf-8")
        if self._new_baseline:
            _record_baseline(self._new_baseline, result)
        if problems:
            raise UsageError("\n".join(problems))
        raise typer.Exit(verdict.exit_code(result))


def grade_and_exit(options: RunOptions, output: OutputFlags) -> NoReturn:
    outputs = Outputs(output, [options.test_kit])
    outputs.publish_and_exit(outputs.judged(grade_with_progress(options, output.verbose)))


def grade_with_progress(options: RunOptions, verbose: bool) -> "RunResult":
    from adcp_grade.api import runs
    from adcp_grade.report.progress import Progress

    with plugins_printing_aside(), Progress(verbose) as progress:
        return runs.run(options, progress, verbose=verbose)


def _append_job_summary(result: "RunResult") -> None:
    from adcp_grade import report
    from adcp_grade.core.files import append_file

    if name := os.environ.get("GITHUB_STEP_SUMMARY"):
        try:
            append_file(Path(name), "\n" + report.render(result, "markdown"))
        except UsageError as error:  # nobody asked for it, so it does not change the exit code
            print_note(f"GITHUB_STEP_SUMMARY: {error}")


def _record_baseline(path: Path, result: "RunResult") -> None:
    from adcp_grade.core.text import count
    from adcp_grade.results.baseline import read_baseline, write_baseline

    entries = write_baseline(path, result)
    if entries is None:
        print_note(f"{path} was not written, because the run has no whole verdict.")
    else:
        written = read_baseline(path)
        known, gaps = count(entries, "known failure"), count(len(written.gaps), "accepted gap")
        steps = count(len(written.graded), "graded step")
        print_note(f"{path} lists {known}, {gaps} and {steps}. Use it with --baseline.")
