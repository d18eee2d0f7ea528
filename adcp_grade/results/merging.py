"""Several saved results of one agent, as one."""

from collections.abc import Callable, Hashable, Sequence
from itertools import chain, zip_longest
from pathlib import Path

from msgspec.structs import replace

from adcp_grade.core.errors import UsageError
from adcp_grade.results import assembly, verdict
from adcp_grade.results.records import (
    BaselineRecord,
    Notice,
    NotSelected,
    RunInfo,
    RunResult,
    StepResult,
    StoryboardResult,
    combined_clean_up,
)
from adcp_grade.results.requirements import combined_requirements

Part = tuple[Path, RunResult]

_UNLIKE = "they were dealt from different selections of storyboards"
_PRECEDENCE = ("skipped", "passed", "tolerated", "failed")


def merge(parts: Sequence[Part]) -> RunResult:
    """Raises `UsageError` for results that do not belong together."""
    parts = sorted(parts, key=lambda part: part[1].run_summary.run.shard or (0, 0))
    results = [result for _, result in parts]
    if len(results) == 1 and not results[0].run_summary.run.shard:
        return results[0]
    _check_they_match(parts)
    return _concluded(results, _info(parts))


def joined(subsets: Sequence[RunResult], *, are_all: bool) -> RunResult:
    """Subsets of one selection that were graded in turn. Only the last can have been stopped."""
    results, last = list(subsets), subsets[-1].run_summary.run
    info = replace(
        _info([(Path(), each) for each in results]),
        subset=not are_all,
        stopped=last.stopped,
        stop_detail=last.stop_detail,
    )
    return _concluded(results, info)


def _concluded(results: list[RunResult], info: RunInfo) -> RunResult:
    storyboards = _storyboards(results)
    ran = {each.storyboard_id for each in storyboards} | set(info.not_run)
    return verdict.conclude(info, storyboards, _not_selected(results, ran), _notices(results))


def _check_they_match(parts: Sequence[Part]) -> None:
    def require_same(among: Sequence[Part], what: str, of: Callable[[RunResult], Hashable]) -> None:
        for path, result in among[1:]:
            if of(result) != of(among[0][1]):
                raise UsageError(f"{among[0][0]} and {path} cannot be merged: {what}.")

    def suite(result: RunResult) -> Hashable:
        record = result.run_summary.run.suite
        return record and (record.version, record.digest)

    def selection(result: RunResult) -> Hashable:
        summary = result.run_summary
        return summary.run.shard and frozenset(e.storyboard_id for e in summary.not_selected)

    require_same(parts, "they are not shards of one set", lambda r: _shard(r)[1])
    begun = [part for part in parts if part[1].storyboards or not part[1].run_summary.run.stopped]
    require_same(begun, "they were graded on different suites", suite)
    require_same(begun, "their schema modes differ", lambda r: r.run_summary.run.schema_mode)
    require_same(begun, _UNLIKE, selection)
    _check_sizes([part for part in begun if part[1].run_summary.run.shard])
    holders: dict[str, int] = {}
    for position, (path, result) in enumerate(parts):
        held = [f"shard {_shard(result)[0]}"] if result.run_summary.run.shard else []
        held += [f"the storyboard {each.storyboard_id}" for each in _ordinary(result)]
        for name in held:
            if holders.setdefault(name, position) != position:
                raise UsageError(f"{parts[holders[name]][0]} and {path} both hold {name}.")


def _check_sizes(shards: Sequence[Part]) -> None:
    """Shards dealt from one list never grow, and differ by one storyboard at most."""
    sizes = [
        len({*(each.storyboard_id for each in _ordinary(result)), *result.run_summary.run.not_run})
        for _, result in shards
    ]
    for (path, _), before, size in zip(shards[1:], sizes, sizes[1:], strict=False):
        if not sizes[0] - 1 <= size <= before:
            raise UsageError(f"{path} cannot be merged with the shards before it: {_UNLIKE}.")


def _shard(result: RunResult) -> tuple[int, int]:
    return result.run_summary.run.shard or (0, 0)


def _ordinary(result: RunResult) -> list[StoryboardResult]:
    return [each for each in result.storyboards if not each.is_rules]


def _storyboards(results: list[RunResult]) -> list[StoryboardResult]:
    """In the order of one run: shards are dealt like cards."""
    dealt = chain.from_iterable(zip_longest(*map(_ordinary, results)))
    rules = [s for r in results for s in r.storyboards if s.is_rules]
    return [*filter(None, dealt), *([combined_rules(rules)] if rules else [])]


def combined_rules(copies: list[StoryboardResult]) -> StoryboardResult:
    """Each part judged the rules on its own traffic."""
    titles: dict[str, str] = {}
    steps: dict[str, dict[str, list[StepResult]]] = {}
    for phase in (phase for each in copies for phase in each.phases):
        titles[phase.phase_id] = phase.phase_title
        for step in phase.steps:
            steps.setdefault(phase.phase_id, {}).setdefault(step.step_id, []).append(step)
    phases = [
        assembly.phase_result(name, titles[name], [_worst(each) for each in by_id.values()])
        for name, by_id in steps.items()
    ]
    first = copies[0]
    return assembly.storyboard_result(
        first.storyboard_id,
        title=first.storyboard_title,
        track=first.track,
        origin=first.origin,
        agent_url=first.agent_url,
        tested_at=first.tested_at,
        passes=[assembly.pass_result(0, phases, ())],
    )


def _worst(copies: list[StepResult]) -> StepResult:
    """Failed beats passed beats skipped, and each defect that any part saw is kept, once."""
    checks = (check for step in reversed(copies) for check in step.validations if check.missed)
    missed = list({(check.check, check.id): check for check in checks}.values())
    worst = max(copies, key=lambda s: (_PRECEDENCE.index(s.outcome), s.request is not None))
    return replace(worst, validations=missed or worst.validations)


def _info(parts: Sequence[Part]) -> RunInfo:
    runs = [result.run_summary.run for _, result in parts]
    total = _shard(parts[0][1])[1]
    present = {run.shard[0] for run in runs if run.shard}
    absent = [str(index) for index in range(1, min(total, 1000) + 1) if index not in present]
    problems = [f"No result for shard {', '.join(absent)} of {total}"] if absent else []
    problems += [
        f"{path} did not finish: {(run.stop_detail or run.stopped).rstrip('.')}"
        for (path, _), run in zip(parts, runs, strict=True)
        if run.stopped
    ]
    return replace(
        next((run for run in runs if run.protocol), runs[0]),
        started_at=min(run.started_at for run in runs),
        duration_ms=sum(run.duration_ms for run in runs),
        requests=sum(run.requests for run in runs),
        clean_up=combined_clean_up(run.clean_up for run in runs),
        requirements=combined_requirements(run.requirements for run in runs),
        allow_http=any(run.allow_http for run in runs),
        shard=None,
        narrowed_by=list(dict.fromkeys(flag for run in runs for flag in run.narrowed_by)),
        subset=any(run.subset for run in runs),
        claim_terms=list({each.claim: each for run in runs for each in run.claim_terms}.values()),
        stopped="cut_short" if problems else None,
        stop_detail=". ".join(problems) or None,
        not_run=[name for run in runs for name in run.not_run],
        baseline=_baseline([run.baseline for run in runs if run.baseline]),
    )


def _baseline(records: list[BaselineRecord]) -> BaselineRecord | None:
    if not records:
        return None
    return BaselineRecord(
        file=", ".join(dict.fromkeys(each.file for each in records)),
        accepted_claims=list(dict.fromkeys(n for each in records for n in each.accepted_claims)),
        lost_steps={name: why for each in records for name, why in each.lost_steps.items()},
        now_passing=list(dict.fromkeys(name for each in records for name in each.now_passing)),
        not_graded=list(dict.fromkeys(name for each in records for name in each.not_graded)),
    )


def _not_selected(results: list[RunResult], ran: set[str]) -> list[NotSelected]:
    entries = {e.storyboard_id: e for result in results for e in result.run_summary.not_selected}
    return [entry for name, entry in entries.items() if name not in ran]


def _notices(results: list[RunResult]) -> list[Notice]:
    notices = {(n.code, n.message): n for result in results for n in result.run_summary.notices}
    agents = dict.fromkeys(" ".join(result.run_summary.run.agent_urls) for result in results)
    if len(agents) == 1:
        return list(notices.values())
    message = f"The merged results were graded at different addresses: {', '.join(agents)}"
    return [*notices.values(), Notice(severity="info", code="merged_addresses", message=message)]
