"""The end of every grading command: judge by the baseline, write the reports, and exit."""

import os
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager, closing, nullcontext
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, NoReturn

import typer

from adcp_grade.cli.printing import plugins_printing_aside, print_note, print_page, write_out
from adcp_grade.core.errors import NoVerdictError, UsageError
from adcp_grade.core.options import Job, RunOptions

if TYPE_CHECKING:
    from adcp_grade.api.agent_process import AgentProcess
    from adcp_grade.results.baseline import Baseline
    from adcp_grade.results.records import RunResult, Stop

Grade = Callable[[Job], "RunResult"]


def grade_and_exit(job: Job, grade: Grade, inputs: Iterable[Path | None] = ()) -> NoReturn:
    """`inputs` are files that the command reads, which no report may overwrite."""
    outputs = Outputs(job, inputs)
    outputs.publish_and_exit(outputs.result_of(job, grade))


def grade_storyboards(job: Job) -> "RunResult":
    from adcp_grade.api import runs
    from adcp_grade.report.progress import Progress

    with plugins_printing_aside(), Progress(job.verbose) as progress:
        return runs.run(job.options, progress, verbose=job.verbose)


def agent_running(job: Job) -> AbstractContextManager["AgentProcess | None"]:
    """Starts the agent if the job says so."""
    if not job.start:
        return nullcontext()
    from adcp_grade.api.agent_process import started

    return started(job.start, job.options, job.start_timeout)


def result_of(job: Job, grade: Grade) -> "RunResult":
    """There is a result even if the agent never came up."""
    result = None
    try:
        with agent_running(job) as process:
            result = grade(job)
            if process and result.status == "unreachable":
                process.show_output = True
    except NoVerdictError as error:
        return _never_started(job.options, error.status, str(error))
    except KeyboardInterrupt:  # while the agent was starting or stopping
        return result or _never_started(job.options, "interrupted", "The run was interrupted.")
    return result


def _never_started(options: RunOptions, why: "Stop", detail: str) -> "RunResult":
    """CI still gets its reports, and no earlier run's are left to be taken for this one's."""
    from adcp_grade.core.redaction import Redactor
    from adcp_grade.results.records import RunInfo, timestamp
    from adcp_grade.results.verdict import conclude

    info = RunInfo(
        agent_urls=options.all_urls,
        started_at=timestamp(),
        allow_http=options.network.allow_http,
        shard=options.shard,
        stopped=why,
        stop_detail=detail,
    )
    return conclude(Redactor.for_run(options).clean(info), [])


class Outputs:
    """Where a result goes. Made before the run, so that a bad path costs no run."""

    def __init__(self, job: Job, inputs: Iterable[Path | None] = ()) -> None:
        from adcp_grade import report
        from adcp_grade.core.files import check_distinct, check_writable

        self._format = job.printed_format
        self._full, self._cause = job.full, job.cause
        self.recordings = [path for path in job.reports if path.suffix.lower() == report.RECORDING]
        self._files = {
            path: report.format_for(path) for path in job.reports if path not in self.recordings
        }
        self._problems: list[str] = []
        self._new_baseline = job.write_baseline
        inputs = [*inputs, job.options.test_kit, *job.options.files]
        check_distinct(job.reports, [*inputs, job.baseline, job.write_baseline])
        for path in filter(None, [*job.reports, job.write_baseline]):
            check_writable(path)
        self._baseline = _baseline_of(job)

    def result_of(self, job: Job, grade: Grade) -> "RunResult":
        """Judged by the baseline, and recorded if a report asks for that."""
        if not self.recordings:
            return self.judged(result_of(job, grade))
        from adcp_grade.client.tap import tapped
        from adcp_grade.traffic.har_writer import Recorder

        with closing(Recorder(self.recordings)) as recorder, tapped(recorder):
            result = result_of(job, grade)
            try:
                recorder.finish()
            except UsageError as error:
                self._problems.append(str(error))
        return self.judged(result)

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

        problems = self._problems
        for path, name in self._files.items():
            try:
                write_file(path, report.render(result, name))
            except UsageError as error:
                problems.append(str(error))
        _append_job_summary(result)
        if self._format == "table":
            from adcp_grade.report.table import print_report

            print_page(partial(print_report, result, full=self._full, cause=self._cause))
        else:
            write_out(report.render(result, self._format), "utf-8")
        if self._new_baseline:
            _record_baseline(self._new_baseline, result)
        if problems:
            raise UsageError("\n".join(problems))
        raise typer.Exit(verdict.exit_code(result))


def _baseline_of(job: Job) -> "Baseline | None":
    old, new = job.baseline, job.write_baseline
    if not old and not new:
        return None
    from adcp_grade.results.baseline import read_baseline

    if new and new.exists():
        read_baseline(new)  # any other kind of file is refused, not overwritten
    elif new and old and new.resolve() == old.resolve():
        return None  # this run writes it for the first time
    return read_baseline(old) if old else None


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
