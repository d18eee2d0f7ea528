"""Totals, status and exit code, always derived from step results."""

from collections import Counter
from collections.abc import Iterable, Sequence

from adcp_grade.core.jsonvalue import MISSING
from adcp_grade.results.claims import coverage_of, judge_claims
from adcp_grade.results.records import (
    FORMAT_VERSION,
    AssertionResult,
    Extraction,
    Notice,
    NotSelected,
    Origin,
    OriginSummary,
    PassResult,
    PhaseResult,
    ReplicaCoverage,
    RunInfo,
    RunResult,
    RunSummary,
    SchemaUsed,
    Standing,
    Status,
    StepResult,
    StoryboardResult,
    StrictSummary,
    TrackSummary,
    ValidationResult,
)
from adcp_grade.results.requirements import counts_of

# The newest AdCP release whose storyboard language this grader implements.
RUNNER_CAPABILITY_VERSION = "3.2.0-beta.5"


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
        schemas_used=_schemas_used(steps),
        assertions=list(assertions),
    )


def conclude(
    info: RunInfo,
    storyboards: list[StoryboardResult],
    not_selected: Sequence[NotSelected] = (),
    notices: Sequence[Notice] = (),
) -> RunResult:
    steps = [step for storyboard in storyboards for step in storyboard.steps()]
    counts = Counter(step.outcome for step in steps)
    checks = [check for step in steps for check in step.validations]
    excluded: Counter[str] = Counter()
    for entry in not_selected:
        excluded[entry.reason] += entry.steps
    summary = RunSummary(
        total_steps=len(steps),
        steps_passed=counts["passed"],
        steps_failed=counts["failed"],
        steps_failed_known=sum(s.outcome == "failed" and not s.is_new_failure for s in steps),
        steps_tolerated=counts["tolerated"],
        steps_skipped=counts["skipped"],
        steps_not_selected=excluded.total(),
        invariants_failed=sum(a.missed for each in storyboards for a in each.assertions),
        validations_advisory_failed=sum(c.missed and not c.blocks for c in checks),
        validations_not_applicable=sum(c.not_applicable for c in checks),
        skipped_by_reason=dict(Counter(s.skip.reason for s in steps if s.skip).most_common()),
        not_selected_by_reason=dict(excluded),
        tracks=_tracks(storyboards),
        schemas_used=_schemas_used(steps),
        runner_capability_version=RUNNER_CAPABILITY_VERSION,
        not_selected=list(not_selected),
        notices=list(notices),
        run=info,
        claims=judge_claims(info, storyboards, not_selected),
        origins=_origins(storyboards),
        requirements=counts_of(info.requirements),
        steps_not_applicable=sum(not step.applies for step in steps),
        replica_coverage=summed_coverage(
            [each.replica_coverage for each in storyboards if each.replica_coverage]
        ),
        fixture_resolutions=[entry for each in storyboards for entry in each.fixture_resolutions],
    )
    return RunResult(
        format_version=FORMAT_VERSION,
        status=_status(summary, storyboards),
        run_summary=summary,
        storyboards=storyboards,
    )


def exit_code(result: RunResult) -> int:
    if result.run_summary.run.stopped == "interrupted":
        return 130
    if _has_failed(result.run_summary, result.storyboards):
        return 1
    return 0 if result.status == "passing" else 3


def _has_failed(summary: RunSummary, storyboards: list[StoryboardResult]) -> bool:
    baseline = summary.run.baseline
    return (
        summary.steps_failed > summary.steps_failed_known
        or bool(baseline and (baseline.now_passing or baseline.lost_steps))
        or any(
            a.fails_storyboard and a.known_failure is None
            for each in storyboards
            for a in each.assertions
        )
    )


def _status(summary: RunSummary, storyboards: list[StoryboardResult]) -> Status:
    stopped = summary.run.stopped
    if stopped == "unreachable" or stopped == "auth_required":
        return stopped
    if stopped:
        return "incomplete"
    if _has_failed(summary, storyboards):
        return "failing"
    # The rules pass on the traffic of set-up too, so beside storyboards they earn no pass.
    proper = [each for each in storyboards if not each.is_rules]
    if _joint_standing(proper or storyboards) == "skipped":
        return "nothing_graded"
    is_shown = all(claim.shown or claim.accepted for claim in summary.claims)
    return "passing" if is_shown else "not_shown"


def _joint_standing(storyboards: Iterable[StoryboardResult]) -> Standing:
    statuses = {each.status for each in storyboards}
    if "failed" in statuses:
        return "failed"
    return "passed" if "passed" in statuses else "skipped"


def _origins(storyboards: list[StoryboardResult]) -> list[OriginSummary]:
    groups: dict[Origin, list[StoryboardResult]] = {}
    for storyboard in storyboards:
        groups.setdefault(storyboard.origin, []).append(storyboard)
    return [
        OriginSummary(
            origin=origin,
            status=_joint_standing(members),
            steps=coverage_of(step for each in members for step in each.steps()),
        )
        for origin, members in groups.items()
    ]


def _tracks(storyboards: list[StoryboardResult]) -> list[TrackSummary]:
    groups: dict[tuple[Origin, str], list[StoryboardResult]] = {}
    for storyboard in storyboards:
        groups.setdefault((storyboard.origin, storyboard.track), []).append(storyboard)
    return [
        TrackSummary(
            track=track,
            origin=origin,
            status=_joint_standing(members),
            steps_passed=sum(each.passed_count for each in members),
            steps_failed=sum(each.failed_count for each in members),
            steps_skipped=sum(each.skipped_count for each in members),
            steps_not_applicable=sum(not s.applies for each in members for s in each.steps()),
        )
        for (origin, track), members in groups.items()
    ]


def summed_coverage(covered: list[ReplicaCoverage]) -> ReplicaCoverage | None:
    if not covered:
        return None
    return ReplicaCoverage(
        dependent_pairs=sum(each.dependent_pairs for each in covered),
        crossed_pairs=sum(each.crossed_pairs for each in covered),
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


def _schemas_used(steps: list[StepResult]) -> list[SchemaUsed]:
    used = {
        check.schema_id: check.schema_url
        for step in steps
        for check in step.validations
        if check.schema_id not in (MISSING, None)
    }
    return [SchemaUsed(schema_id=name, schema_url=url) for name, url in sorted(used.items())]


def _duration(steps: list[StepResult]) -> float:
    return round(sum(step.duration_ms for step in steps), 1)
