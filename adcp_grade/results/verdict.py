"""Totals, status and exit code, always derived from step results."""

from collections import Counter
from collections.abc import Iterable, Sequence

from adcp_grade.results.assembly import schemas_used_by
from adcp_grade.results.claims import coverage_of, judge_claims
from adcp_grade.results.records import (
    FORMAT_VERSION,
    Notice,
    NotSelected,
    Origin,
    OriginSummary,
    ReplicaCoverage,
    RunInfo,
    RunResult,
    RunSummary,
    Standing,
    Status,
    StoryboardResult,
    TrackSummary,
)
from adcp_grade.results.requirements import counts_of

# The newest AdCP release whose storyboard language this grader implements.
RUNNER_CAPABILITY_VERSION = "3.2.0-beta.5"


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
        schemas_used=schemas_used_by(steps),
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
