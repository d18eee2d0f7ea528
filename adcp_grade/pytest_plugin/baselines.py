"""The baseline under pytest: each test answers for its storyboard, and a last one for the rest."""

import pytest
from msgspec.structs import replace

from adcp_grade.core.text import plain
from adcp_grade.pytest_plugin.late_tests import report_test
from adcp_grade.results import verdict
from adcp_grade.results.baseline import Baseline
from adcp_grade.results.defect_ledger import storyboard_of
from adcp_grade.results.records import RULES_STORYBOARD, RunResult


def is_pinned(baseline: Baseline | None, storyboard_id: str) -> bool:
    return baseline is not None and storyboard_id in map(storyboard_of, baseline.graded)


def only_for(storyboard_id: str, result: RunResult) -> RunResult:
    """Without the steps that other storyboards have lost."""
    summary = result.run_summary
    record = summary.run.baseline
    if record is None:
        return result
    own = {k: why for k, why in record.lost_steps.items() if storyboard_of(k) == storyboard_id}
    info = replace(summary.run, baseline=replace(record, lost_steps=own))
    return verdict.conclude(info, result.storyboards, summary.not_selected, summary.notices)


def report_baseline(
    session: pytest.Session, node_id: str, whole: RunResult, tested: set[str]
) -> None:
    """What only the whole run shows: a mended rule, or a storyboard that no longer applies."""
    record = whole.run_summary.run.baseline
    if record is None:
        return
    problems = [
        f"This known failure now passes, so remove it: {entry}"
        for entry in record.now_passing
        if entry.startswith(f"{RULES_STORYBOARD}:")
    ]
    problems += [
        f"No longer graded: {test_id}: {why}"
        for test_id, why in record.lost_steps.items()
        if storyboard_of(test_id) not in tested
    ]
    if problems:
        report_test(session, node_id, "failed", "\n".join(map(plain, problems)))
