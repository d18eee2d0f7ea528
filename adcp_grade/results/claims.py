"""The verdict on each claim, derived from its terms and the results of the steps."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from adcp_grade.results.records import (
    Claim,
    ClaimTerms,
    ClaimVerdict,
    Coverage,
    NotSelected,
    RequiredTask,
    RunInfo,
    StepResult,
    StoryboardResult,
)
from adcp_grade.results.skips import REASONS, UNSENT_WRITES, SkipReason
from adcp_grade.spec.protocols import UNIVERSAL
from adcp_grade.spec.tasks import CAPABILITIES

_Placed = tuple[StoryboardResult, StepResult]

# These skips only repeat an earlier one, or are of storyboards that ask for more than the task.
_SECOND_HAND: tuple[SkipReason, ...] = (
    "prerequisite_failed",
    "skip_if",
    "missing_test_controller",
    "controller_required",
    "receiver_required",
)
_HELD_BACK: tuple[SkipReason, ...] = (
    *UNSENT_WRITES,
    "account_not_active",
    "missing_tool",
    "nothing_served",
    "scope_insufficient",
    "signature_refused",
    "signature_required",
)


class _Share(NamedTuple):
    """The results that belong to one claim."""

    storyboards: list[StoryboardResult]
    steps: list[_Placed]


def coverage_of(steps: Iterable[StepResult]) -> Coverage:
    counts = Counter(step.outcome for step in steps if step.applies)
    return Coverage(
        applicable=counts.total(),
        graded=counts.total() - counts["skipped"],
        passed=counts["passed"],
        failed=counts["failed"],
    )


def judge_claims(
    info: RunInfo, storyboards: list[StoryboardResult], not_selected: Sequence[NotSelected]
) -> list[Claim]:
    shares = _shares(info.claim_terms, storyboards)
    everything = [step for storyboard in storyboards for step in storyboard.steps()]
    left_out = {e.storyboard_id for e in not_selected if e.reason == "explicit_scope_excluded"}
    claims = []
    for terms in info.claim_terms:
        share = shares[terms.claim]
        # A rule sends nothing, so it does not bring a claim into a narrowed run unless it broke.
        was_asked = any(
            step.applies and (not board.is_rules or step.outcome == "failed")
            for board, step in share.steps
        )
        if was_asked or info.is_whole:
            unrun = len({*left_out, *info.not_run}.intersection(terms.storyboards))
            claims.append(_judge(terms, share, everything, unrun, info))
    return claims


def _shares(claims: list[ClaimTerms], storyboards: list[StoryboardResult]) -> dict[str, _Share]:
    """An official step belongs where its storyboard does, and any other where its task does."""
    shares = {terms.claim: _Share([], []) for terms in claims}
    fallback = [UNIVERSAL] if UNIVERSAL in shares else []
    for board in storyboards:
        owners = []
        if board.origin == "official":
            owners = [each.claim for each in claims if board.storyboard_id in each.storyboards]
        for name in owners or fallback:
            shares[name].storyboards.append(board)
        for step in board.steps():
            task = step.request.operation if step.request and not step.task else step.task
            for name in owners or [each.claim for each in claims if task in each.tasks] or fallback:
                shares[name].steps.append((board, step))
    return shares


def _judge(
    terms: ClaimTerms, share: _Share, everything: list[StepResult], unrun: int, info: RunInfo
) -> Claim:
    steps = [step for _, step in share.steps]
    official = coverage_of(step for board, step in share.steps if board.origin == "official")
    served = {step.task for step in everything if step.served and step.outcome != "tolerated"}
    tried = {step.task for step in everything if _was_tried(step)}
    required = [r for r in terms.required if not r.if_tried or not tried.isdisjoint(r.any_of)]
    if info.narrowed_by:
        asked = {step.task for step in steps if _must_be_served(step)}
        required = [each for each in required if not asked.isdisjoint(each.any_of)]
    unserved = [each for each in required if served.isdisjoint(each.any_of)]
    unshown = _unserved_in_words(unserved, everything)
    if not unserved and not _was_tested(terms, share):
        unshown.append("Nothing of it could be tested.")
    if info.is_part:  # another part of the run may show it
        unserved, unshown = [], []
    gaps = _gaps(official, unrun, info)

    broken = [a for board in share.storyboards for a in board.assertions if a.fails_storyboard]
    is_new = any(step.is_new_failure for step in steps) or any(
        each.known_failure is None for each in broken
    )
    accepted = False
    verdict: ClaimVerdict = "partial" if gaps else "full"
    if is_new:
        verdict = "failed"
    elif unshown:
        verdict = "not_shown"
        accepted = bool(info.baseline and terms.claim in info.baseline.accepted_claims)
    elif broken or any(step.outcome == "failed" for step in steps):
        verdict, accepted = "failed", True
    return Claim(
        claim=terms.claim,
        verdict=verdict,
        shown=not unshown,
        accepted=accepted,
        official=official,
        builtin=coverage_of(step for board, step in share.steps if board.origin != "official"),
        tasks_not_served=[each.any_of[0] for each in unserved],
        missing=unshown + gaps,
    )


def _must_be_served(step: StepResult) -> bool:
    """Other steps allow a refusal, or ask for one."""
    was_rightly_refused = step.passed and not step.served
    return step.applies and not (step.expect_error or step.optional or was_rightly_refused)


def _was_tried(step: StepResult) -> bool:
    """It wanted the task served, and neither an earlier step nor the suite stood in its way."""
    is_held_back = step.why_skipped in _HELD_BACK
    return step.applies and not step.expect_error and (is_held_back or not step.skipped)


def _was_tested(terms: ClaimTerms, share: _Share) -> bool:
    """Neither set-up nor making a claim tests it, and the rules pass on any traffic."""
    required = {task for each in terms.required if not each.if_tried for task in each.any_of}
    return any(
        not board.is_rules and (board.status != "skipped" or step.task in required)
        for board, step in share.steps
        if not step.skipped and (step.task != CAPABILITIES or terms.claim == UNIVERSAL)
    )


def _unserved_in_words(unserved: list[RequiredTask], steps: list[StepResult]) -> list[str]:
    """One sentence for each cause."""
    by_cause: dict[str, list[str]] = {}
    for required in unserved:
        by_cause.setdefault(_why_unserved(required, steps), []).append(" or ".join(required.any_of))
    return [f"Never served: {', '.join(names)}. {why}" for why, names in by_cause.items()]


def _why_unserved(required: RequiredTask, steps: list[StepResult]) -> str:
    if not required.offered:
        return "Not among the tools that the agent offers."
    tries = [step for step in steps if step.task in required.any_of and not step.expect_error]
    if any(step.deferred for step in tries):
        return "The agent took it on as a task, and none was seen to complete."
    if any(not step.skipped for step in tries):
        return "The agent turned down each call."
    skips = [step for step in tries if step.applies] or tries
    direct = [step for step in skips if step.why_skipped not in _SECOND_HAND] or skips
    causes = Counter((step.why_skipped, step.skip.detail) for step in direct if step.skip)
    if not causes:
        return "No step of this run calls it."
    (reason, detail), _ = causes.most_common(1)[0]
    unlock = f" To unlock: {REASONS[reason].unlock}." if reason else ""
    return f"{detail.rstrip('.')}.{unlock}"


def _gaps(official: Coverage, unrun: int, info: RunInfo) -> list[str]:
    gaps = []
    if ungraded := official.applicable - official.graded:
        gaps.append(f"Official steps that apply and were not graded: {ungraded:,}.")
    if tolerated := official.graded - official.passed - official.failed:
        gaps.append(f"Official steps that failed in optional phases: {tolerated:,}.")
    if unrun:
        gaps.append(f"Official storyboards not in this run: {unrun:,}.")
    elif info.is_part:
        gaps.append("This is one part of a run.")
    elif not official.applicable:
        gaps.append("No official step was graded.")
    return gaps
