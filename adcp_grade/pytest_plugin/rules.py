"""The protocol rules as one last test. They judge the exchanges of all the others.

Each storyboard's report carries its share to the main process, so this works under xdist too.
"""

import msgspec
import pytest
from msgspec.structs import replace

from adcp_grade import report
from adcp_grade.pytest_plugin.late_tests import report_test
from adcp_grade.report.overview import overview
from adcp_grade.results import verdict
from adcp_grade.results.merging import combined_rules
from adcp_grade.results.records import RunResult


def split_off_rules(result: RunResult) -> tuple[RunResult, str | None]:
    """The result of the storyboard alone, and that of the rules as JSON."""
    summary = result.run_summary
    own = [each for each in result.storyboards if not each.is_rules]
    rules = [each for each in result.storyboards if each.is_rules]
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
    if verdict.exit_code(result):
        report_test(session, node_id, "failed", failure_text(result))
    elif result.run_summary.steps_failed_known:
        report_test(session, node_id, "xfailed", overview(result).explanation)
    else:
        report_test(session, node_id, "passed", "")
