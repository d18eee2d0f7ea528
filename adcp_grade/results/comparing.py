"""What changed between two runs."""

from msgspec import Struct

from adcp_grade.core.text import count
from adcp_grade.results.defect_ledger import Failure, Ledger
from adcp_grade.results.records import RunResult

# The agent met the storyboard in another way, so nothing has gone untested.
NO_LOSS = ("peer_branch_taken", "peer_substituted")


class Change(Struct, omit_defaults=True):
    id: str
    check: str = ""
    detail: str = ""


class ClaimChange(Struct):
    claim: str
    before: str  # a verdict, or "not_claimed"
    after: str


class Comparison(Struct, kw_only=True):
    broke: list[Change]
    fixed: list[Change]
    no_longer_graded: list[Change]
    newly_graded: list[Change]
    still_failing: list[Change]
    claims: list[ClaimChange]
    caveats: list[str]
    exit_code: int


def compare(old: RunResult, new: RunResult) -> Comparison:
    """A step that is no longer graded is a regression: dropping a tool must not look like a fix."""
    before, after = Ledger(old), Ledger(new)
    broke = [
        _change(after, f, text) for f, text in after.counted.items() if f not in before.counted
    ]
    fates = {failure: after.fate(failure) for failure in before.counted}
    lost = _lost_steps(before, after, new)
    lost_ids = {change.id for change in lost}
    lost += [
        _change(before, failure, "This check did not run.")
        for failure, fate in fates.items()
        if fate == "not_graded" and before.test_id(failure) not in lost_ids
    ]
    uncompared = sum(name not in after.graded and after.leaves_out(name) for name in before.graded)
    return Comparison(
        broke=broke,
        fixed=[_change(before, failure) for failure, fate in fates.items() if fate == "fixed"],
        no_longer_graded=lost,
        newly_graded=[Change(name) for name in after.graded if name not in before.graded],
        still_failing=[_change(after, f) for f in after.counted if f in before.counted],
        caveats=_caveats(old, new, uncompared),
        claims=_claim_changes(old, new),
        exit_code=_exit_code(new, has_broken=bool(broke), has_lost=bool(lost)),
    )


def _exit_code(new: RunResult, *, has_broken: bool, has_lost: bool) -> int:
    if has_broken or (has_lost and new.has_verdict):
        return 1
    return 3 if not new.has_verdict or _unshown(new) else 0


def _unshown(result: RunResult) -> list[str]:
    """A claim that failed is left to the comparison of its failures."""
    claims = result.run_summary.claims
    return [each.claim for each in claims if each.verdict == "not_shown" and not each.accepted]


def _claim_changes(old: RunResult, new: RunResult) -> list[ClaimChange]:
    summaries = old.run_summary, new.run_summary
    if not all(each.claims and each.run.is_whole and not each.run.stopped for each in summaries):
        return []
    before, after = ({each.claim: each.verdict for each in s.claims} for s in summaries)
    changes = [
        ClaimChange(name, before.get(name, "not_claimed"), after.get(name, "not_claimed"))
        for name in before | after
    ]
    return [change for change in changes if change.before != change.after]


def _change(ledger: Ledger, failure: Failure, detail: str = "") -> Change:
    return Change(ledger.test_id(failure), failure.name, detail)


def _lost_steps(before: Ledger, after: Ledger, new: RunResult) -> list[Change]:
    skips = {step.test_id: step.skip for step in new.steps() if step.skip}
    lost = []
    for name in before.graded:
        skip = skips.get(name)
        if name in after.graded or after.leaves_out(name) or (skip and skip.reason in NO_LOSS):
            continue
        why = f"{skip.reason}: {skip.detail}" if skip else "It is not in the run."
        lost.append(Change(name, detail=why))
    return lost


def _caveats(old: RunResult, new: RunResult, uncompared: int) -> list[str]:
    caveats = [
        f"The {name} run has no verdict: its status is {result.status}."
        for name, result in (("first", old), ("second", new))
        if not result.has_verdict
    ]
    if new.has_verdict and (unshown := _unshown(new)):
        caveats.append(f"Not shown in the second run: {', '.join(unshown)}.")
    if uncompared and not new.run_summary.run.stopped:
        caveats.append(f"Not compared: {count(uncompared, 'step')} that the second run left out.")
    first, second = _suite_of(old), _suite_of(new)
    if first != second:
        caveats.append(f"The official suite changed from {first} to {second}.")
    return caveats


def _suite_of(result: RunResult) -> str:
    suite = result.run_summary.run.suite
    return f"{suite.version} ({suite.digest})" if suite else "none"
