"""The protocol rules as one last test. They judge the exchanges of all the others.

Each storyboard's report carries its share to the main process, so this works under xdist too.
"""

from typing import Literal

import msgspec
import pytest
from msgspec.structs import replace

from adcp_grade import report, verdict
from adcp_grade.model import RULES_STORYBOARD
from adcp_grade.report.merging import combined_rules
from adcp_grade.report.overview import overview
from adcp_grade.results import RunResult


def split_off_rules(result: RunResult) -> tuple[RunResult, str | None]:
    """The result of the storyboard alone, and that of the rules as JSON."""
    summary = result.run_summary
    own = [each for each in result.storyboards if each.storyboard_id != RULES_STORYBOARD]
    rules = [each for each in result.storyboards if each.storyboard_id == RULES_STORYBOARD]
    share = verdict.conclude(replace(summary.run, baseline=None, stopped=None, not_run=[]), rules)
    alone = verdict.conclude(summary.run, own, notices=summary.notices)
    return alone, msgspec.json.encode(share).decode() if rules else None


def failure_text(result: RunResult) -> str:
    return f"{overview(result).headline}\n\n{report.render(result, 'table')}"


def report_rules(session: pytest.Session, node_id: str, shares: list[str]) -> None:
    parts = [msgspec.json.decode(share, type=RunResult) for share in shares]
    rules = combined_rules([part.storyboards[0] for part in parts])
    result = verdict.conclude(parts[0].run_summary.run, [rules])
    if result.status == "nothing_graded":
        return
    location, hook = (node_id.partition("::")[0], 0, RULES_STORYBOARD), session.config.hook

    def passed(when: Literal["setup", "call", "teardown"]) -> pytest.TestReport:
        return pytest.TestReport(node_id, location, {}, "passed", None, when)

    call = passed("call")
    if verdict.exit_code(result):
        call.outcome, call.longrepr = "failed", failure_text(result)
    elif result.run_summary.steps_failed_known:
        call.outcome, call.wasxfail = "skipped", overview(result).explanation
    session.testscollected += 1
    hook.pytest_runtest_logstart(nodeid=node_id, location=location)
    for each in (passed("setup"), call, passed("teardown")):
        hook.pytest_runtest_logreport(report=each)
    hook.pytest_runtest_logfinish(nodeid=node_id, location=location)
