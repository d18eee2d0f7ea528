"""One pytest session: its options, the agent's process, and a verdict that needs a graded step."""

import shlex
from collections.abc import Generator
from contextlib import ExitStack

import pytest
import typer

from adcp_grade.cli.commands import takes
from adcp_grade.cli.output import agent_running
from adcp_grade.cli.run import RUN_OPTIONS
from adcp_grade.core.errors import NoVerdictError, UsageError
from adcp_grade.core.options import Job
from adcp_grade.pytest_plugin.baselines import report_baseline
from adcp_grade.pytest_plugin.claims import Share, report_claims, whole_result
from adcp_grade.pytest_plugin.items import ROOT, Storyboards, StoryboardTest, safe_message
from adcp_grade.pytest_plugin.rules import report_rules
from adcp_grade.report.claims import ClaimLine, claim_lines
from adcp_grade.results.baseline import read_baseline
from adcp_grade.results.records import RULES_STORYBOARD


class Grading:
    def __init__(self, arguments: str) -> None:
        try:
            self._job = job = _parse(arguments)
            self._baseline = read_baseline(job.baseline) if job.baseline else None
        except UsageError as error:
            raise pytest.UsageError(safe_message(error)) from None
        self._agent = ExitStack()
        self._graded: list[bool] = []
        self._rule_shares: list[str] = []
        self._shares: list[Share] = []
        self._claims: list[ClaimLine] = []

    @pytest.hookimpl(tryfirst=True)  # before xdist starts the workers, which ask the agent
    def pytest_sessionstart(self, session: pytest.Session) -> None:
        if not hasattr(session.config, "workerinput"):
            try:
                self._agent.enter_context(agent_running(self._job))
            except (UsageError, NoVerdictError) as error:
                raise pytest.UsageError(safe_message(error)) from None

    def pytest_unconfigure(self) -> None:
        self._agent.close()

    @pytest.hookimpl(wrapper=True)
    def pytest_make_collect_report(
        self, collector: pytest.Collector
    ) -> Generator[None, pytest.CollectReport, pytest.CollectReport]:
        report = yield
        if isinstance(collector, pytest.Session):
            storyboards = Storyboards.from_parent(
                collector, name=ROOT, nodeid=ROOT, options=self._job.options, known=self._baseline
            )
            report.result = [*report.result, storyboards]
        return report

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item
    ) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        report = yield
        if report.when == "call" and isinstance(item, StoryboardTest):
            vars(report)["adcp_rules"] = item.rules  # xdist sends a report's attributes along
            vars(report)["adcp_share"] = item.share
        return report

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if "adcp_rules" in vars(report):
            self._graded.append(not report.skipped or hasattr(report, "wasxfail"))
            self._rule_shares += filter(None, [report.adcp_rules])
            self._shares += filter(None, [report.adcp_share])

    @pytest.hookimpl(wrapper=True, trylast=True)
    def pytest_runtestloop(self, session: pytest.Session) -> Generator[None, object, object]:
        outcome = yield
        if hasattr(session.config, "workerinput"):
            return outcome
        if self._rule_shares:
            report_rules(session, f"{ROOT}::{RULES_STORYBOARD}", self._rule_shares)
        if whole := whole_result(self._shares, self._job.options, self._baseline):
            self._claims = claim_lines(whole.run_summary)
            report_claims(session, ROOT, whole)
            tested = {name for name, _, _ in self._shares}
            report_baseline(session, f"{ROOT}::baseline", whole, tested)
        return outcome

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        if self._graded_nothing() and session.exitstatus == pytest.ExitCode.OK:
            session.exitstatus = pytest.ExitCode.TESTS_FAILED

    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> None:
        if self._graded_nothing():
            line = "adcp-grade: every storyboard was skipped, so there is no verdict."
            terminalreporter.write_line(line, red=True)
        for claim in self._claims:
            terminalreporter.write_line(f"adcp-grade: claim {claim.name}: {claim.verdict}")
        if self._shares and not self._claims:
            line = "adcp-grade: only some storyboards ran, so this answers only for those."
            terminalreporter.write_line(line, yellow=True)

    def _graded_nothing(self) -> bool:
        return bool(self._graded) and not any(self._graded)


def _parse(arguments: str) -> Job:
    jobs: list[Job] = []
    app = typer.Typer(add_completion=False)

    @app.command(add_help_option=False)
    @takes(RUN_OPTIONS, reads="all", but_not=["report", "format"])
    def keep(job: Job) -> None:
        jobs.append(job)

    try:
        words = shlex.split(arguments)
    except ValueError as error:
        raise UsageError(f"--adcp-args: {error}.") from None
    try:
        app(words, prog_name="--adcp-args", standalone_mode=False)
    except typer.TyperException as error:
        raise UsageError(f"--adcp-args: {error.format_message()}") from None
    job = jobs[0]
    if job.dry_run or job.last_failed or job.reports or job.write_baseline or job.json:
        raise UsageError(
            "Pytest selects and reports in its own way: use --collect-only, --lf and --junitxml,"
            " and `adcp-grade run` to write a report or a baseline."
        )
    return job
