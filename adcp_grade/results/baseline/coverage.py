"""The steps that a baseline pins. Grading more than those is never a fault."""

from adcp_grade.results.baseline.file import Baseline
from adcp_grade.results.comparing import NO_LOSS
from adcp_grade.results.defect_ledger import Fate, Ledger, Name, storyboard_of
from adcp_grade.results.records import RunResult
from adcp_grade.spec.versions import minor_release, sort_key


def steps_to_pin(result: RunResult) -> set[str]:
    """Not the rules: whether one is put to the test follows from the steps."""
    return {
        step.test_id
        for step in result.steps()
        if step.outcome in ("passed", "failed") and not step.is_rule
    }


def lost_steps(baseline: Baseline, result: RunResult, ledger: Ledger) -> dict[str, str]:
    """Each pinned step that this run should have graded and did not, with the cause."""
    summary = result.run_summary
    if summary.run.stopped:
        return {}
    skipped = {step.test_id: step for step in result.steps() if step.skipped}
    excluded = {each.storyboard_id: each.detail for each in summary.not_selected}
    lost = {}
    for test_id in baseline.graded:
        if test_id in ledger.graded or ledger.leaves_out(test_id):
            continue
        step, storyboard = skipped.get(test_id), storyboard_of(test_id)
        if step and step.skip:
            if step.skip.reason not in NO_LOSS and step.why_skipped != "suite_defect":
                lost[test_id] = step.skip.detail
        elif storyboard in excluded:
            lost[test_id] = excluded[storyboard]
        elif _has_older_suite(result, baseline):
            lost[test_id] = f"This run's suite is of an earlier release than {baseline.suite}."
        # Otherwise the suite or the grader no longer has the step, which is not the agent's doing.
    return lost


def _has_older_suite(result: RunResult, baseline: Baseline) -> bool:
    """An agent chooses its suite, by the versions that it declares."""
    suite = result.run_summary.run.suite
    if suite is None or baseline.suite is None:
        return False
    return sort_key(minor_release(suite.version)) < sort_key(minor_release(baseline.suite))


def fates(baseline: Baseline, ledger: Ledger) -> dict[Name, Fate]:
    """A rule is not taken as mended on less traffic than the baseline was written from."""
    has_less_traffic = any(map(ledger.leaves_out, baseline.graded))
    found: dict[Name, Fate] = {}
    for name in baseline.reasons:
        found[name] = ledger.fate(name)
        if not name.step and has_less_traffic and found[name] != "failing":
            found[name] = "left_out"
    return found
