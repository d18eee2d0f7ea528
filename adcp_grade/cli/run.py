"""`adcp-grade run`."""

from collections import Counter
from typing import TYPE_CHECKING

from msgspec.structs import replace

from adcp_grade.cli.commands import takes
from adcp_grade.cli.output import Outputs, agent_running, grade_storyboards
from adcp_grade.cli.printing import plugins_printing_aside, print_columns, print_json, print_note
from adcp_grade.core import option_table as table
from adcp_grade.core.options import Job, RunOptions
from adcp_grade.core.text import count, plain

if TYPE_CHECKING:
    from adcp_grade.results.records import RunResult
    from adcp_grade.storyboard.runner.dry_run import PlannedStoryboard

# The pytest plugin takes these too.
RUN_OPTIONS = (
    *table.CONNECTION,
    *table.STARTING,
    *table.SUITE,
    *table.SELECTION,
    *table.PACING,
    *table.OUTPUT,
    *table.WRITES,
    *table.GRADING,
    *table.AGENTS,
    *table.WEBHOOKS,
    *table.SIGNING,
    *table.TRUSTED_MATCH,
)


@takes(RUN_OPTIONS, reads="all")
def run(job: Job) -> None:
    """Grade an agent.

    Options can also be set in adcp-grade.toml, or as ADCP_GRADE_<OPTION>.

    \b
    Examples:
      adcp-grade run https://agent.example/mcp --auth "$TOKEN"
      adcp-grade run "$URL" --report junit.xml --report report.html
      adcp-grade run "$URL" --storyboards idempotency -v
      adcp-grade run "$URL" --write-baseline baseline.yaml
      adcp-grade run "$URL" --baseline baseline.yaml
      adcp-grade run http://localhost:3001/mcp --allow-http --start "npm start"
    """
    from adcp_grade.report.last_failed import remember_failures

    if job.last_failed:
        job = replace(job, options=_only_last_failed(job.options))
    if job.dry_run:
        with agent_running(job):
            _print_plan(job.options, as_json=job.printed_format == "json")
        return
    outputs = Outputs(job)
    result = outputs.result_of(job, lambda job: _grade(job, outputs))
    remember_failures(job.options, result)
    outputs.publish_and_exit(result)


def _only_last_failed(options: RunOptions) -> RunOptions:
    from adcp_grade.report.last_failed import last_failed

    if names := last_failed(options):
        print_note(f"Repeating the {count(len(names), 'storyboard')} that failed last time.")
        return replace(options, only=names)
    print_note("No failure is on record for this agent, so everything runs.")
    return options


def _grade(job: Job, outputs: Outputs) -> "RunResult":
    """What failed last time comes first. If that passes, the rest of the run follows."""
    from adcp_grade.results.merging import joined
    from adcp_grade.storyboard.plan.selection import OUTSIDE_SUBSET

    options = job.options
    first = grade_storyboards(job)
    summary = first.run_summary
    if options.only is None or summary.run.stopped or outputs.judged(first).status == "failing":
        return first
    if options.max_time:
        left = options.max_time - summary.run.duration_ms / 1000
        options = replace(options, max_time=max(round(left, 1), 0.1))
    if not first.storyboards or options.shard:  # a shard is dealt from the whole selection
        print_note("None of them fails in this selection, so all of it runs.")
        return grade_storyboards(replace(job, options=replace(options, only=None)))
    rest = frozenset(e.storyboard_id for e in summary.not_selected if e.detail == OUTSIDE_SUBSET)
    if not rest:
        return joined([first], are_all=True)
    print_note(f"They pass now, so the other {count(len(rest), 'storyboard')} will run.")
    second = grade_storyboards(replace(job, options=replace(options, only=rest)))
    return joined([first, second], are_all=True)


def _print_plan(options: RunOptions, *, as_json: bool) -> None:
    from adcp_grade.api import runs
    from adcp_grade.report.progress import Progress

    with plugins_printing_aside(), Progress() as progress:
        plan = runs.dry_run(options, progress)
    if as_json:
        print_json(plan)
        return
    print_columns([("STORYBOARD", "RUNS", "WHY NOT THE REST"), *map(_plan_row, plan.storyboards)])
    steps = [step for each in plan.storyboards for step in each.steps]
    runnable = sum(step.skip is None for step in steps)
    suite = f"suite {plain(plan.suite.version)}" if plan.suite else "no official suite"
    print(f"\nWith {suite}, up to {runnable} of {count(len(steps), 'step')} would run.")
    for detail, number in Counter(each.detail for each in plan.not_selected).items():
        print(f"Not selected, {count(number, 'storyboard')}: {plain(detail)}")
    print("This was a dry run: nothing was graded.")


def _plan_row(storyboard: "PlannedStoryboard") -> tuple[str, str, str]:
    skips = [f"{step.skip_reason}: {step.skip.detail}" for step in storyboard.steps if step.skip]
    total = len(storyboard.steps)
    return storyboard.storyboard_id, f"{total - len(skips)}/{total}", " ".join(dict.fromkeys(skips))
