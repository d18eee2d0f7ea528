"""`adcp-grade run`."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from msgspec.structs import replace
from typer import Argument, Option

from adcp_grade.cli import values
from adcp_grade.cli.flags import (
    AgentFlags,
    ConnectionFlags,
    GradingFlags,
    Many,
    SuiteFlags,
    Text,
    WebhookFlags,
)
from adcp_grade.cli.grade import SigningFlags
from adcp_grade.cli.output import OutputFlags, grade_and_exit
from adcp_grade.errors import UsageError
from adcp_grade.options import RunOptions, Strategy


@dataclass
class ScopeFlags:
    storyboards: Annotated[
        Many, Option(metavar="A,B", help="Only these storyboards or bundles.")
    ] = None
    tracks: Annotated[Many, Option(metavar="A,B", help="Only these tracks.")] = None
    file: Annotated[list[Path] | None, Option(help="Only this storyboard file. Repeatable.")] = None
    shard: Annotated[Text, Option(metavar="I/N", help="Only the Ith of N parts of the run.")] = None
    jobs: Annotated[
        int, Option(metavar="N", help="Storyboards side by side. They share the agent's state.")
    ] = 1
    max_time: Annotated[float | None, Option(metavar="SECONDS", help="For the whole run.")] = None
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
            max_time=self.max_time,
            strategy=self.multi_instance_strategy,
        )


def run(
    *,
    urls: Annotated[
        Many, Argument(metavar="URL...", help="The agent. Several URLs are its replicas.")
    ] = None,
    connection: ConnectionFlags,
    suites: SuiteFlags,
    scope: ScopeFlags,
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

    \b
    Examples:
      adcp-grade run https://agent.example/mcp --auth "$TOKEN"
      adcp-grade run http://localhost:3001/mcp --allow-http --storyboards idempotency
      adcp-grade run https://agent.example/mcp --report results.xml --report report.html
    """
    options = RunOptions(urls=tuple(urls or ()))
    for flags in (connection, suites, scope, grading, agents, webhooks, signing):
        options = flags.apply(options)
    if dry_run:
        from adcp_grade.cli.plan import print_plan

        print_plan(options, as_json=output.json or output.format == "json")
    else:
        grade_and_exit(options, output)
