"""What every format says about a run, worded once. All of it is safe to show."""

from collections import Counter
from typing import Literal, NamedTuple

from msgspec import Struct

from adcp_grade.core.text import count, plain, some
from adcp_grade.report import traffic
from adcp_grade.report.causes import Cause, causes
from adcp_grade.report.claims import ClaimLine, claim_lines, claim_sentences
from adcp_grade.report.miss_rows import Row
from adcp_grade.report.roadmap import Gap, roadmap, steps_waiting
from adcp_grade.report.scope import is_untested_rule
from adcp_grade.results.misses import ORIGINS, Kind, Miss, all_misses
from adcp_grade.results.records import (
    FuzzRecord,
    OriginSummary,
    RequirementCounts,
    RunInfo,
    RunResult,
    RunSummary,
)
from adcp_grade.results.skips import REASONS, UNSENT_WRITES
from adcp_grade.results.verdict import exit_code

Tone = Literal["passed", "failed", "undecided"]

_MAX_IDS = 5  # of one kind of thing left on the agent; the JSON result has them all
NOTICES = "Notices"
FUZZED = "Fields of each task that were fuzzed"

SECTIONS: dict[Kind, str] = {
    "failure": "Failures",
    "known": "Known failures (listed in the baseline)",
    "tolerated": "Tolerated failures (in optional phases, not counted)",
    "advisory": "Advisory findings (not counted)",
    "not_graded": "Checks not graded",
}
_VERDICTS = {
    "passing": "PASSED",
    "failing": "FAILED",
    "not_shown": "NOT SHOWN",
    "incomplete": "INCOMPLETE",
    "nothing_graded": "NOTHING GRADED",
    "unreachable": "UNREACHABLE",
    "auth_required": "CREDENTIALS REFUSED",
}
_EXCLUSIONS = {
    "explicit_scope_excluded": "not asked for",
    "version_excluded": "of a later AdCP version",
    "profile_excluded": "of protocols and specialisms it does not declare",
}
_STOPS = {
    "interrupted": "The run was interrupted.",
    "grader_fault": "The grader itself failed.",
    "cut_short": "The run was cut short.",
    "unreachable": "The agent could not be reached.",
    "auth_required": "The agent refused the credentials.",
}


class SkipLine(NamedTuple):
    steps: int
    reason: str
    unlock: str
    example: str  # its commonest detail


class TrackLine(NamedTuple):
    name: str
    status: Literal["passed", "failed", "known", "skipped"]
    passed: int
    failed: int
    skipped: int


class Listing(NamedTuple):
    title: str
    items: list[str]


class Overview(Struct, kw_only=True):
    tone: Tone
    verdict: str
    explanation: str
    banners: list[str]
    facts: list[Row]
    claims: list[ClaimLine]
    tracks: dict[str, list[TrackLine]]  # by origin
    sections: dict[Kind, list[Cause]]
    listings: list[Listing]
    totals: list[Row]
    skips: list[SkipLine]  # commonest first
    roadmap: list[Gap]
    is_of_storyboards: bool  # and not of fuzzing or of recorded traffic
    unserved: list[str]  # tasks that a claim requires

    @property
    def headline(self) -> str:
        return f"{self.verdict}: {self.explanation}"


def overview(result: RunResult) -> Overview:
    summary = result.run_summary
    misses = list(all_misses(result))
    gaps = roadmap(result)
    found = causes(misses, steps_waiting(result, misses, gaps))
    unserved = (t for claim in summary.claims if not claim.accepted for t in claim.tasks_not_served)
    sections = {}
    for kind in SECTIONS:
        if of_kind := [cause for cause in found if cause.kind == kind]:
            sections[kind] = of_kind
    skips = _skips(result)
    tones: dict[int, Tone] = {0: "passed", 1: "failed"}
    return Overview(
        tone=tones.get(exit_code(result), "undecided"),
        verdict=_VERDICTS[result.status],
        explanation=_explanation(result, sections.get("failure", []), skips),
        banners=_banners(summary),
        facts=_facts(summary),
        claims=claim_lines(summary),
        tracks=_tracks(summary, misses),
        sections=sections,
        listings=_listings(result),
        totals=_totals(result) + _clean_up_total(summary.run),
        skips=skips,
        roadmap=gaps,
        is_of_storyboards=not (summary.run.fuzz or summary.run.traffic),
        unserved=[plain(task, 80) for task in dict.fromkeys(unserved)],
    )


def _tracks(summary: RunSummary, misses: list[Miss]) -> dict[str, list[TrackLine]]:
    kinds = {(each.storyboard.origin, each.storyboard.track, each.kind) for each in misses}
    lines: dict[str, list[TrackLine]] = {title: [] for title in ORIGINS.values()}
    for track in summary.tracks:
        new, known = ((track.origin, track.track, kind) in kinds for kind in ("failure", "known"))
        skipped = track.steps_skipped - track.steps_not_applicable
        counts = track.steps_passed, track.steps_failed, skipped
        if track.status == "skipped" and track.steps_not_applicable and not skipped:
            continue  # it is about what the agent does not claim
        line = TrackLine(plain(track.track, 40), track.status, *counts)
        lines[ORIGINS[track.origin]].append(
            line._replace(status="known") if known and not new else line
        )
    return {title: tracks for title, tracks in lines.items() if tracks}


def _explanation(result: RunResult, failures: list[Cause], skips: list[SkipLine]) -> str:
    summary, run = result.run_summary, result.run_summary.run
    sentences = []
    if run.stopped:
        detail = plain(run.stop_detail or _STOPS[run.stopped], 1000)
        sentences.append(detail if detail.endswith((".", "?")) else f"{detail}.")
    if run.fuzz and run.fuzz.ended_by:
        sentences.append(plain(run.fuzz.ended_by, 1000))
    if run.not_run:
        sentences.append(f"{count(len(run.not_run), 'storyboard')} not run.")
    if failures:
        sentences.append(f"{_failed(summary, failures)}, from {count(len(failures), 'cause')}.")
    if run.baseline and run.baseline.lost_steps:
        steps = count(len(run.baseline.lost_steps), "step")
        sentences.append(f"Less is graded than the baseline records: {steps} lost.")
    if run.baseline and (stale := len(run.baseline.now_passing)):
        entries = count(stale, "baseline entry now passes", "baseline entries now pass")
        sentences.append(f"{entries}: remove {'it' if stale == 1 else 'them'}.")
    if result.status == "passing":
        passed = f"{count(summary.steps_passed, 'step')} passed"
        known = summary.steps_failed_known
        sentences.append(f"{passed}, {count(known, 'known failure')}." if known else f"{passed}.")
    if run.baseline and (lost := len(run.baseline.not_graded)):
        sentences.append(f"{count(lost, 'baseline entry', 'baseline entries')} no longer graded.")
    if result.status == "nothing_graded":
        graded = "Only set-up was" if summary.steps_passed else "No step was"
        sentences.append(f"{graded} graded, so there is no verdict.")
    if not run.stopped:
        sentences += claim_sentences(summary, is_passing=result.status == "passing")
    for reason, why in UNSENT_WRITES.items():
        if unsent := sum(skip.steps for skip in skips if skip.reason == reason):
            sentences.append(f"{count(unsent, 'write')} not graded, because {why}.")
    return " ".join(sentences)


def _failed(summary: RunSummary, failures: list[Cause]) -> str:
    steps = summary.steps_failed - summary.steps_failed_known
    invariants = len({each for c in failures if c.example.step is None for each in c.test_ids})
    parts = [count(n, noun) for n, noun in ((steps, "step"), (invariants, "invariant")) if n]
    beyond = " beyond the baseline" if summary.run.baseline else ""
    return f"{' and '.join(parts)} failed{beyond}"


def _banners(summary: RunSummary) -> list[str]:
    banners = []
    if summary.run.allow_http:
        banners.append("Plain HTTP was allowed (--allow-http): not a result to publish.")
    if summary.run.shard:
        index, total = summary.run.shard
        banners.append(f"Shard {index} of {total}: merge all shards for the agent's verdict.")
    narrowing = list(summary.run.narrowed_by)
    if summary.run.subset:
        narrowing.append("a choice of storyboards")
    if summary.run.fuzz:
        banners.append("Fuzzing looks for faults. `adcp-grade run` shows conformance.")
    elif summary.run.traffic:
        return banners + traffic.banners(summary.run.traffic)
    elif narrowing:
        by = plain(" and ".join(narrowing), 80)
        banners.append(f"Narrowed by {by}: this answers only for what was asked.")
    coverage = summary.replica_coverage
    if len(summary.run.agent_urls) > 1 and not (coverage and coverage.crossed_pairs):
        banners.append("No write and its read crossed replicas: shared state was not tested.")
    return banners


def _facts(summary: RunSummary) -> list[Row]:
    run = summary.run
    spoken = f"{run.protocol or ''} {run.protocol_revision or ''}".strip().upper()
    agent = ", ".join(run.agent_urls) + (f" ({spoken})" if spoken else "")
    facts = [("Agent", agent)]
    if run.suite:
        facts.append(("Suite", f"{run.suite.version} from {run.suite.source}"))
        facts.append(("Digest", run.suite.digest))
    elif summary.total_steps or not run.stopped:
        facts.append(("Suite", "no official suite"))
    effort = f"{run.duration_ms / 1000:.1f} s, {count(run.requests, 'request')}"
    facts.append(("Run", f"{run.started_at}, {effort}, {run.schema_mode} schemas"))
    if run.fuzz:
        facts.append(("Cases", _fuzzed(run.fuzz)))
    if run.traffic:
        facts.append(("Traffic", traffic.extent(run.traffic)))
    if run.baseline:
        facts.append(("Baseline", run.baseline.file))
    return [(label, plain(text)) for label, text in facts]


def _fuzzed(fuzz: FuzzRecord) -> str:
    valid = sum(each.valid_cases for each in fuzz.tasks)
    served = sum(each.served_cases for each in fuzz.tasks)
    invalid = sum(each.invalid_cases for each in fuzz.tasks)
    return f"{valid:,} valid ({served:,} served) and {invalid:,} invalid, with --seed {fuzz.seed}"


def _totals(result: RunResult) -> list[Row]:
    summary = result.run_summary
    known = f" ({summary.steps_failed_known:,} known)" if summary.steps_failed_known else ""
    steps = [
        f"{summary.steps_passed:,} passed",
        f"{summary.steps_failed:,} failed{known}",
        f"{summary.steps_tolerated:,} tolerated" if summary.steps_tolerated else "",
        f"{summary.steps_skipped - summary.steps_not_applicable:,} skipped",
    ]
    totals = [("Steps", ", ".join(filter(None, steps)))]
    others = {"invariant": summary.invariants_failed}
    others["advisory check"] = summary.validations_advisory_failed
    if also := [f"{count(number, noun)} failed" for noun, number in others.items() if number]:
        totals.append(("Also", ", ".join(also)))
    totals += [_origin_row(each) for each in summary.origins]
    if summary.requirements:
        totals.append(_requirements_row(summary.requirements))
    if summary.validations_not_applicable:
        totals.append(("Checks", f"{summary.validations_not_applicable:,} not graded"))
    left_out = {_EXCLUSIONS[why]: n for why, n in summary.not_selected_by_reason.items()}
    rules = sum(is_untested_rule(step) and not step.applies for step in result.steps())
    left_out["of features that do not apply to it"] = summary.steps_not_applicable - rules
    left_out["for rules that nothing put to the test"] = rules
    if parts := [f"{count(steps, 'step')} {why}" for why, steps in left_out.items() if steps]:
        totals.append(("Left out", ", ".join(parts)))
    if coverage := summary.replica_coverage:
        pairs = count(coverage.dependent_pairs, "write and read pair")
        totals.append(("Replicas", f"{coverage.crossed_pairs:,} of {pairs} crossed replicas"))
    return totals


def _requirements_row(counts: RequirementCounts) -> Row:
    split = f"{counts.shown:,} shown, {counts.broken:,} broken, {counts.untested:,} untested"
    return "Spec", f"{count(counts.applicable, 'requirement')} for this agent: {split}"


def _origin_row(each: OriginSummary) -> Row:
    steps = each.steps
    share = f" ({steps.graded * 100 // steps.applicable}%)" if steps.applicable else ""
    graded = f"graded {steps.graded:,} of {count(steps.applicable, 'step')}{share}"
    failed = f", {steps.failed:,} failed" if steps.failed else ""
    return ORIGINS[each.origin], f"{each.status}: {graded}{failed}"


def _skips(result: RunResult) -> list[SkipLine]:
    """The gaps to close. Steps that do not apply are named only when they are all there is."""
    summary = result.run_summary
    is_empty = result.status == "nothing_graded" and (
        summary.steps_skipped == summary.steps_not_applicable
    )
    details: dict[str, Counter[str]] = {}
    for step in result.steps():
        if step.skip and (step.applies or is_empty):
            reason = step.skip_reason or step.skip.reason
            details.setdefault(reason, Counter())[step.skip.detail] += 1
    lines = [
        SkipLine(
            steps=seen.total(),
            reason=plain(reason),
            unlock=REASONS[reason].unlock if reason in REASONS else "see the step's detail",
            example=plain(seen.most_common(1)[0][0], 200),
        )
        for reason, seen in details.items()
    ]
    return sorted(lines, key=lambda line: -line.steps)


def _listings(result: RunResult) -> list[Listing]:
    run = result.run_summary.run
    notices = result.run_summary.notices
    listings = {
        NOTICES: [f"{notice.code}: {notice.message}" for notice in notices],
        "Storyboards not run": run.not_run,
        "Left on the agent": _left_behind(run),
    }
    if run.fuzz:
        listings[FUZZED] = [
            f"{each.task}: {each.fields_sent:,} of {each.fields:,} sent, {each.fields_served:,} "
            f"served, in {count(each.valid_cases + each.invalid_cases, 'case')}"
            for each in run.fuzz.tasks
        ]
    if run.baseline:
        by_cause = Counter(run.baseline.lost_steps.values())
        examples = {why: name for name, why in reversed(run.baseline.lost_steps.items())}
        listings["Steps of the baseline that are no longer graded"] = [
            f"{count(steps, 'step')}, such as {examples[why]}: {why}"
            for why, steps in by_cause.most_common()
        ]
        listings["Baseline entries no longer graded (not taken as fixed)"] = run.baseline.not_graded
        listings["Baseline entries that now pass (remove them)"] = run.baseline.now_passing
    return [
        Listing(title, [plain(item) for item in dict.fromkeys(items)])
        for title, items in listings.items()
        if items
    ]


def summary_text(view: Overview) -> str:
    """The run in plain lines, for formats that show each test by themselves."""
    lines = [view.headline, *view.banners]
    lines += [f"{label}: {text}" for label, text in view.facts + view.totals]
    for claim in view.claims:
        lines.append(" ".join([f"Claim {claim.name}: {claim.verdict}.", *claim.missing]))
    lines += [f"Skipped: {s.steps:,} {s.reason}. To unlock: {s.unlock}" for s in view.skips[:3]]
    for title, items in view.listings:
        lines += [f"{title}:", *(f"  {item}" for item in items)]
    return "\n".join(lines)


def _clean_up_total(run: RunInfo) -> list[Row]:
    if run.clean_up is None:
        return []
    undone, left = count(run.clean_up.undone, "thing"), len(run.clean_up.left)
    return [("Clean-up", f"{undone} undone, {left:,} left on the agent")]


def _left_behind(run: RunInfo) -> list[str]:
    """A line for each kind of thing and cause."""
    left = run.clean_up.left if run.clean_up else []
    several_agents = len({each.agent_url for each in left}) > 1
    groups: dict[str, list[str]] = {}
    for each in left:
        where = f" on {each.agent_url}" if several_agents else ""
        groups.setdefault(f"{each.kind}{where} ({each.why})", []).append(plain(each.name, 80))
    return [
        f"{title}: {', '.join(some(dict.fromkeys(ids), _MAX_IDS))}" for title, ids in groups.items()
    ]
