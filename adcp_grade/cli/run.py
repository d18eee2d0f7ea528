"""`adcp-grade run`."""

import re
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, NamedTuple

from msgspec.structs import replace
from typer import Argument, Option

from adcp_grade.cli import values
from adcp_grade.cli.flags import (
    AgentFlags,
    ConnectionFlags,
    GradingFlags,
    Many,
    SigningFlags,
    SuiteFlags,
    Text,
    WebhookFlags,
)
from adcp_grade.cli.groups import with_groups
from adcp_grade.cli.output import OutputFlags, Outputs, grade_with_progress
from adcp_grade.cli.printing import print_note
from adcp_grade.core.errors import NoVerdictError, UsageError
from adcp_grade.core.options import DEFAULT_STALENESS, RunOptions, Strategy
from adcp_grade.core.text import count

if TYPE_CHECKING:
    from adcp_grade.results.records import RunResult, Stop


@dataclass
class ScopeFlags:
    storyboards: Annotated[
        Many, Option(metavar="A,B", help="Only these storyboards or bundles.")
    ] = None
    tracks: Annotated[Many, Option(metavar="A,B", help="Only these tracks.")] = None
    file: Annotated[
        list[Path] | None,
        Option("--file", metavar="FILE", help="Only this storyboard file. Repeatable."),
    ] = None
    shard: Annotated[Text, Option(metavar="I/N", help="Only the Ith of N parts of the run.")] = None
    jobs: Annotated[
        int, Option(metavar="N", help="Storyboards side by side. They share the agent's state.")
    ] = 1
    reset: Annotated[
        Text, Option(metavar="COMMAND", help="Empty the agent with this between storyboards.")
    ] = None
    max_time: Annotated[float | None, Option(metavar="SECONDS", help="For the whole run.")] = None
    max_staleness: Annotated[
        float, Option(metavar="SECONDS", help="How long a write may take to show in reads.")
    ] = DEFAULT_STALENESS
    multi_instance_strategy: Annotated[
        Strategy, Option(help="How steps are spread over several URLs.")
    ] = "round-robin"

    def apply(self, options: RunOptions) -> RunOptions:
        shard = re.fullmatch(r"([0-9]{1,6})/([0-9]{1,6})", self.shard or "")
        if self.shard is not None and not shard:
            raise UsageError("--shard must look like 1/3.")
        return replace(
            options,
            storyboards=values.names(self.storyboards, "--storyboards"),
            tracks=values.names(self.tracks, "--tracks"),
            files=tuple(self.file or ()),
            shard=(int(shard[1]), int(shard[2])) if shard else None,
            jobs=self.jobs,
            reset=self.reset or None,
            max_time=self.max_time,
            max_staleness=self.max_staleness,
            strategy=self.multi_instance_strategy,
        )


@dataclass
class StartFlags:
    start: Annotated[
        Text, Option(metavar="COMMAND", help="Start the agent with this, and stop it afterwards.")
    ] = None
    start_timeout: Annotated[
        float, Option(metavar="SECONDS", help="How long it may take to answer.")
    ] = 60.0

    def apply(self, options: RunOptions) -> RunOptions:
        if not self.start:
            return options
        # Beside a URL of its own, named agents are others' and may well be up already.
        return replace(options, started_urls=options.urls or tuple(options.all_urls))

    def agent_running(self, options: RunOptions) -> AbstractContextManager[Callable[[], None]]:
        if not self.start:
            return nullcontext(lambda: None)
        from adcp_grade.api.agent_process import started

        return started(self.start, options, self.start_timeout)


class Job(NamedTuple):
    """All that one `run` command asks for."""

    options: RunOptions
    output: OutputFlags
    starting: StartFlags
    dry_run: bool
    last_failed: bool


def run_command(then: Callable[[Job], None]) -> Callable[..., None]:
    """The command, which hands its job to `then`. The pytest plugin takes the same options."""

    def run(
        *,
        urls: Annotated[
            Many, Argument(metavar="URL", help="The agent. Several URLs are its replicas.")
        ] = None,
        connection: ConnectionFlags,
        starting: StartFlags,
        suites: SuiteFlags,
        scope: ScopeFlags,
        last_failed: Annotated[
            bool, Option("--last-failed", help="What failed last time, then the rest.")
        ] = False,
        dry_run: Annotated[
            bool, Option("--dry-run", help="Show what would run, and why the rest would not.")
        ] = False,
        output: OutputFlags,
        grading: GradingFlags,
        agents: AgentFlags,
        webhooks: WebhookFlags,
        signing: SigningFlags,
    ) -> None:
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
        options = RunOptions(urls=values.urls(urls))
        for flags in (connection, suites, scope, grading, agents, webhooks, signing, starting):
            options = flags.apply(options)
        then(Job(options, output, starting, dry_run, last_failed))

    return with_groups(run)


def execute(job: Job) -> None:
    from adcp_grade.report.last_failed import remember_failures

    options = _only_last_failed(job.options) if job.last_failed else job.options
    if job.dry_run:
        from adcp_grade.cli.dry_run import print_plan

        with job.starting.agent_running(options):
            print_plan(options, as_json=job.output.json or job.output.format == "json")
        return
    outputs = Outputs(job.output, [options.test_kit, *options.files])
    result = None
    try:
        with job.starting.agent_running(options) as show_its_output:
            result = _grade(options, outputs, job.output.verbose)
            if result.status == "unreachable":
                show_its_output()
    except NoVerdictError as error:
        result = _never_started(options, error.status, str(error))
    except KeyboardInterrupt:  # while the agent was starting or stopping
        result = result or _never_started(options, "interrupted", "The run was interrupted.")
    result = outputs.judged(result)
    remember_failures(options, result)
    outputs.publish_and_exit(result)


def _only_last_failed(options: RunOptions) -> RunOptions:
    from adcp_grade.report.last_failed import last_failed

    if names := last_failed(options):
        print_note(f"Repeating the {count(len(names), 'storyboard')} that failed last time.")
        return replace(options, only=names)
    print_note("No failure is on record for this agent, so everything runs.")
    return options


def _grade(options: RunOptions, outputs: Outputs, verbose: bool) -> "RunResult":
    """What failed last time comes first. If that passes, the rest of the run follows."""
    from adcp_grade.results.merging import joined
    from adcp_grade.storyboard.plan.selection import OUTSIDE_SUBSET

    first = grade_with_progress(options, verbose)
    summary = first.run_summary
    if options.only is None or summary.run.stopped or outputs.judged(first).status == "failing":
        return first
    if options.max_time:
        left = options.max_time - summary.run.duration_ms / 1000
        options = replace(options, max_time=max(round(left, 1), 0.1))
    if not first.storyboards or options.shard:  # a shard is dealt from the whole selection
        print_note("None of them fails in this selection, so all of it runs.")
        return grade_with_progress(replace(options, only=None), verbose)
    rest = frozenset(e.storyboard_id for e in summary.not_selected if e.detail == OUTSIDE_SUBSET)
    if not rest:
        return joined([first], are_all=True)
    print_note(f"They pass now, so the other {count(len(rest), 'storyboard')} will run.")
    return joined([first, grade_with_progress(replace(options, only=rest), verbose)], are_all=True)


def _never_started(options: RunOptions, why: "Stop", detail: str) -> "RunResult":
    """CI still gets its reports, and no earlier run's are left to be taken for this one's."""
    from datetime import UTC, datetime

    from adcp_grade.core.redaction import Redactor
    from adcp_grade.results.records import RunInfo
    from adcp_grade.results.verdict import conclude

    info = RunInfo(
        agent_urls=options.all_urls,
        started_at=datetime.now(UTC).isoformat(timespec="seconds"),
        allow_http=options.network.allow_http,
        shard=options.shard,
        stopped=why,
        stop_detail=detail,
    )
    return conclude(Redactor.for_run(options).clean(info), [])
