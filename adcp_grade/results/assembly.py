"""Putting the results of steps together into phases, passes and storyboards."""

from collections import Counter
from collections.abc import Iterable, Sequence

from adcp_grade.core.jsonvalue import MISSING
from adcp_grade.results.records import (
    AssertionResult,
    Extraction,
    Origin,
    PassResult,
    PhaseResult,
    SchemaUsed,
    Standing,
    StepResult,
    StoryboardResult,
    StrictSummary,
    ValidationResult,
)


def standing(steps: Iterable[StepResult], assertions: Iterable[AssertionResult] = ()) -> Standing:
    outcomes = {step.outcome for step in steps}
    if "failed" in outcomes or any(assertion.missed for assertion in assertions):
        return "failed"
    return "passed" if "passed" in outcomes else "skipped"


def step_result(test_id: str, title: str, task: str, checks: list[ValidationResult]) -> StepResult:
    """For what was judged with no storyboard behind it, such as a rule."""
    storyboard_id, phase_id, step_id = test_id.split("/", 2)
    step = StepResult(
        storyboard_id=storyboard_id,
        phase_id=phase_id,
        step_id=step_id,
        title=title,
        task=task,
        passed=False,
        skipped=False,
        duration_ms=0,
        validations=checks,
        extraction=Extraction(path="none"),
        context={},
    )
    step.settle()
    return step


def own_storyboard(
    name: str, title: str, track: str, steps: Iterable[StepResult], agent_url: str, tested_at: str
) -> StoryboardResult:
    """Such steps in the shape of a storyboard, in phases as their ids say."""
    by_phase: dict[str, list[StepResult]] = {}
    for step in steps:
        by_phase.setdefault(step.phase_id, []).append(step)
    phases = [
        phase_result(phase_id, phase_id.replace("_", " ").capitalize(), members)
        for phase_id, members in by_phase.items()
    ]
    return storyboard_result(
        name,
        title=title,
        track=track,
        origin="builtin",
        agent_url=agent_url,
        tested_at=tested_at,
        passes=[pass_result(0, phases, ())],
    )


def phase_result(phase_id: str, title: str, steps: list[StepResult]) -> PhaseResult:
    return PhaseResult(
        phase_id=phase_id,
        phase_title=title,
        passed=standing(steps) == "passed" and all(s.outcome != "tolerated" for s in steps),
        duration_ms=_duration(steps),
        steps=steps,
    )


def pass_result(
    offset: int, phases: list[PhaseResult], assertions: Iterable[AssertionResult]
) -> PassResult:
    steps = [step for phase in phases for step in phase.steps]
    counts = Counter(step.outcome for step in steps)
    return PassResult(
        pass_index=offset + 1,
        dispatch_offset=offset,
        overall_passed=standing(steps, assertions) == "passed",
        passed_count=counts["passed"],
        failed_count=counts["failed"],
        skipped_count=counts["skipped"],
        duration_ms=_duration(steps),
        phases=phases,
    )


def storyboard_result(
    storyboard_id: str,
    *,
    title: str,
    track: str,
    origin: Origin,
    agent_url: str,
    tested_at: str,
    passes: Sequence[PassResult],
    assertions: Sequence[AssertionResult] = (),
) -> StoryboardResult:
    steps = [step for each in passes for phase in each.phases for step in phase.steps]
    status = standing(steps, assertions)
    return StoryboardResult(
        storyboard_id=storyboard_id,
        storyboard_title=title,
        track=track,
        origin=origin,
        agent_url=agent_url,
        status=status,
        overall_passed=status == "passed",
        passed_count=sum(each.passed_count for each in passes),
        failed_count=sum(each.failed_count for each in passes),
        skipped_count=sum(each.skipped_count for each in passes),
        total_duration_ms=_duration(steps),
        tested_at=tested_at,
        context=next((step.context for step in reversed(steps) if step.context), {}),
        strict_validation_summary=_strict_summary(steps),
        phases=passes[0].phases,
        passes=list(passes) if len(passes) > 1 else [],
        schemas_used=schemas_used_by(steps),
        assertions=list(assertions),
    )


def _strict_summary(steps: list[StepResult]) -> StrictSummary:
    verdicts = [
        (check.strict.valid, check.lenient.valid)
        for step in steps
        for check in step.validations
        if check.strict and check.lenient
    ]
    counts = Counter(verdicts)
    failed = counts[False, True] + counts[False, False]
    return StrictSummary(
        observable=bool(verdicts),
        checked=len(verdicts),
        passed=len(verdicts) - failed,
        failed=failed,
        strict_only_failures=counts[False, True],
        lenient_also_failed=counts[False, False],
    )


def schemas_used_by(steps: list[StepResult]) -> list[SchemaUsed]:
    used = {
        check.schema_id: check.schema_url
        for step in steps
        for check in step.validations
        if check.schema_id not in (MISSING, None)
    }
    return [SchemaUsed(schema_id=name, schema_url=url) for name, url in sorted(used.items())]


def _duration(steps: list[StepResult]) -> float:
    return round(sum(step.duration_ms for step in steps), 1)
