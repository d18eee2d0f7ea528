"""The verdict on each claim, once every storyboard has had its turn as a test."""

import msgspec
import pytest
from msgspec.structs import replace

from adcp_grade.api import runs
from adcp_grade.core.options import RunOptions
from adcp_grade.pytest_plugin.late_tests import Outcome, report_test
from adcp_grade.report.claims import claim_lines
from adcp_grade.results.baseline import Baseline, apply_baseline
from adcp_grade.results.merging import joined
from adcp_grade.results.records import RunResult

# A storyboard's id, how many were collected, and its result as JSON unless it was never begun.
Share = tuple[str, int, str | None]


def whole_result(
    shares: list[Share], options: RunOptions, baseline: Baseline | None
) -> RunResult | None:
    """None when pytest left storyboards out, or when one could not be finished."""
    saved = {name: text for name, _, text in shares}
    if not shares or len(saved) < shares[0][1] or options.shard:
        return None
    results = [msgspec.json.decode(text, type=RunResult) for text in saved.values() if text]
    if any(each.run_summary.run.stopped for each in results):
        return None
    if never_begun := frozenset(name for name, text in saved.items() if not text):
        results.append(runs.run(replace(options, only=never_begun)))  # only to learn their skips
    whole = joined(results, are_all=True)
    return apply_baseline(whole, baseline) if baseline else whole


def report_claims(session: pytest.Session, root: str, result: RunResult) -> None:
    """A claim that is not shown has no failing step to stand for it, so it is a test itself."""
    summary = result.run_summary
    for claim, line in zip(summary.claims, claim_lines(summary), strict=True):
        if not claim.shown:
            outcome: Outcome = "xfailed" if claim.accepted else "failed"
            node_id = f"{root}::claims/{line.name}"
            report_test(session, node_id, outcome, line.why_not_shown)
