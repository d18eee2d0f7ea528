"""A result judged again, against a baseline."""

from msgspec.structs import replace

from adcp_grade.baseline.file import Baseline
from adcp_grade.report.failures import INVARIANT, Failure, Ledger, named_checks
from adcp_grade.report.findings import invariant_id, with_a_reason
from adcp_grade.results import BaselineRecord, PhaseResult, RunResult, StepResult, StoryboardResult
from adcp_grade.suite.document import path_as_text
from adcp_grade.verdict import conclude

_NO_REASON = "no reason given"


def apply_baseline(result: RunResult, baseline: Baseline) -> RunResult:
    """The result with its known failures marked. Marks from another baseline are dropped."""
    ledger = Ledger(result)
    fates = {str(failure): ledger.fate(failure) for failure in baseline.reasons}
    record = BaselineRecord(
        file=path_as_text(baseline.path),
        now_passing=[name for name, fate in fates.items() if fate == "fixed"],
        not_graded=[name for name, fate in fates.items() if fate == "not_graded"],
    )
    summary = result.run_summary
    storyboards = [_storyboard(each, baseline) for each in result.storyboards]
    info = replace(summary.run, baseline=record)
    return conclude(info, storyboards, summary.not_selected, summary.notices)


def _storyboard(storyboard: StoryboardResult, baseline: Baseline) -> StoryboardResult:
    def marked(phases: list[PhaseResult]) -> list[PhaseResult]:
        return [replace(p, steps=[_step(step, baseline) for step in p.steps]) for p in phases]

    assertions = [
        replace(each, known_failure=_reason(baseline, invariant_id(storyboard, each), [INVARIANT]))
        if not each.passed
        else each
        for each in storyboard.assertions
    ]
    return replace(
        storyboard,
        phases=marked(storyboard.phases),
        passes=[replace(each, phases=marked(each.phases)) for each in storyboard.passes],
        assertions=assertions,
    )


def _step(step: StepResult, baseline: Baseline) -> StepResult:
    if step.outcome != "failed":
        return step
    checks = [
        replace(check, known_failure=_reason(baseline, step.test_id, names))
        if check.blocks
        else check
        for check, names in named_checks(with_a_reason(step))
    ]
    return replace(step, validations=checks)


def _reason(baseline: Baseline, test_id: str, names: list[str]) -> str | None:
    """Why a check is known to fail; None unless the baseline lists every one of its names."""
    reasons = [baseline.reasons.get(Failure(test_id, name)) for name in names]
    if None in reasons:
        return None
    return "; ".join(dict.fromkeys(filter(None, reasons))) or _NO_REASON
