"""What a run has shown and what it has not, so that a pass is not taken for more than it is."""

from adcp_grade.core.text import count
from adcp_grade.report.miss_rows import Row
from adcp_grade.results.records import Origin, RunResult, StepResult

_STEPS: dict[Origin, tuple[str, str]] = {
    "official": ("official step", "official steps"),
    "builtin": ("built-in step", "built-in steps"),
    "file": ("step from files", "steps from files"),
}


def graded_official_steps(result: RunResult) -> bool:
    official = (board for board in result.storyboards if board.origin == "official")
    return any(not step.skipped for board in official for step in board.steps())


def is_untested_rule(step: StepResult) -> bool:
    """No exchange put it to the test, which does not say that it is for another kind of agent."""
    return step.skipped and step.is_rule


def scope_rows(result: RunResult) -> list[Row]:
    summary = result.run_summary
    if not summary.total_steps:
        return []
    shown = [
        f"{count(each.steps.passed, *_STEPS[each.origin])} passed."
        for each in summary.origins
        if each.steps.passed
    ]
    unshown = []
    if not graded_official_steps(result):
        unshown.append("No step of the official suite, which defines conformance, was graded.")
    rules = sum(map(is_untested_rule, result.steps()))
    skipped = sum(s.skipped and s.applies and not is_untested_rule(s) for s in result.steps())
    if skipped:
        unshown.append(
            f"{count(skipped, 'step that applies was', 'steps that apply were')} skipped."
        )
    if rules:
        unshown.append(f"Nothing put {count(rules, 'rule')} to the test.")
    if musts := summary.requirements:
        owed = f"{count(musts.applicable, 'requirement')} for this agent"
        shown.append(f"{musts.shown:,} of the spec's {owed} held.")
        if musts.untested:
            unshown.append(
                f"{count(musts.untested, 'requirement is', 'requirements are')} untested."
            )
    rows = {"Shown": shown, "Not shown": unshown}
    return [(label, " ".join(sentences)) for label, sentences in rows.items() if sentences]
