"""A result judged again, against a baseline."""

from msgspec.structs import replace

from adcp_grade.core.document import path_as_text
from adcp_grade.results.baseline import coverage
from adcp_grade.results.baseline.file import Baseline
from adcp_grade.results.defect_ledger import (
    Ledger,
    Names,
    is_unlisted,
    named_checks,
    named_invariants,
)
from adcp_grade.results.misses import with_a_reason
from adcp_grade.results.records import (
    BaselineRecord,
    PhaseResult,
    RunResult,
    StepResult,
    StoryboardResult,
)
from adcp_grade.results.verdict import conclude

_NO_REASON = "no reason given"


def apply_baseline(result: RunResult, baseline: Baseline) -> RunResult:
    """The result with its known failures marked. Marks from another baseline are dropped."""
    ledger = Ledger(result)
    fates = {str(name): fate for name, fate in coverage.fates(baseline, ledger).items()}
    record = BaselineRecord(
        file=path_as_text(baseline.path),
        now_passing=[name for name, fate in fates.items() if fate == "fixed"],
        not_graded=[name for name, fate in fates.items() if fate == "not_graded"],
        accepted_claims=list(baseline.gaps),
        lost_steps=coverage.lost_steps(baseline, result, ledger),
    )
    summary = result.run_summary
    storyboards = [_storyboard(each, baseline) for each in result.storyboards]
    info = replace(summary.run, baseline=record)
    return conclude(info, storyboards, summary.not_selected, summary.notices)


def _storyboard(storyboard: StoryboardResult, baseline: Baseline) -> StoryboardResult:
    def marked(phases: list[PhaseResult]) -> list[PhaseResult]:
        return [replace(p, steps=[_step(step, baseline) for step in p.steps]) for p in phases]

    assertions = [
        replace(each, known_failure=_reason(baseline, names)) if names else each
        for each, names in named_invariants(storyboard)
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
        replace(check, known_failure=_reason(baseline, names)) if check.blocks else check
        for check, names in named_checks(with_a_reason(step))
    ]
    return replace(step, validations=checks)


def _reason(baseline: Baseline, names: Names) -> str | None:
    """Why a check is known to fail; None unless the baseline lists every one of its defects."""
    reasons = []
    for failure, old_name in names.items():
        name = failure if failure in baseline.reasons else old_name
        if name is None or name not in baseline.reasons or is_unlisted(failure):
            return None
        reasons.append(baseline.reasons[name])
    return "; ".join(dict.fromkeys(filter(None, reasons))) or _NO_REASON
