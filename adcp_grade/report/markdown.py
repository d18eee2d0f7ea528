"""A Markdown summary for a pull request or a CI job page.

Text that an agent or a storyboard wrote appears only inside code, as the output contract asks.
"""

import re
from itertools import accumulate

from adcp_grade.core.text import command, count, plain, some
from adcp_grade.report.causes import Cause
from adcp_grade.report.claims import ABOUT_COUNTS, TITLES
from adcp_grade.report.miss_rows import explain, rerun_command
from adcp_grade.report.overview import SECTIONS, Overview, overview
from adcp_grade.report.roadmap import HEADINGS
from adcp_grade.results.misses import TAGS
from adcp_grade.results.records import RunResult

_MARKS = {"passed": "✅", "failed": "❌", "skipped": "➖", "known": "⚠️", "undecided": "⚠️"}
_MAX_BYTES = 900_000  # GitHub drops a job summary of over 1 MiB
_MAX_CAUSES = 50
_MAX_CHECKS = 3
_MAX_ITEMS = 200


def render(result: RunResult) -> str:
    view = overview(result)
    untrusted = result.run_summary.run.stop_detail is not None or bool(view.claims)
    blocks = [
        f"## {_MARKS[view.tone]} AdCP compliance: {view.verdict}",
        _code(view.explanation) if untrusted else view.explanation,
        *(f"> **{banner}**" for banner in view.banners),
        "\n".join(f"- {label}: {_code(text)}" for label, text in view.facts + view.totals),
        _claims(view),
        _tracks(view),
    ]
    for kind, found in view.sections.items():
        blocks += [f"### {SECTIONS[kind]}", *map(_cause, found[:_MAX_CAUSES])]
        if unshown := len(found[_MAX_CAUSES:]):
            blocks.append(f"And {unshown:,} more, which the HTML and JSON reports hold.")
    for title, items in view.listings:
        blocks += [f"### {title}", "\n".join(f"- {_code(i)}" for i in some(items, _MAX_ITEMS))]
    for need, heading in HEADINGS.items():
        gaps = [gap for gap in view.roadmap if gap.need == need][:_MAX_ITEMS]
        lines = [f"- {_code(gap.name)}: {count(gap.steps, 'step')}" for gap in gaps]
        if lines:
            blocks += [f"### {heading}", "\n".join(lines)]
    sizes = accumulate(len(block.encode()) + 2 for block in blocks)
    kept = [block for block, size in zip(blocks, sizes, strict=True) if size < _MAX_BYTES]
    if len(kept) < len(blocks):
        kept.append("The rest is in the HTML and JSON reports.")
    return "\n\n".join(filter(None, kept)) + "\n"


def _claims(view: Overview) -> str:
    rows = [
        f"| {_cell(claim.name)} | {_MARKS[claim.tone]} {claim.verdict} | {claim.official} "
        f"| {claim.builtin} | {' '.join(map(_cell, claim.missing))} |"
        for claim in view.claims
    ]
    head = [f"| {' | '.join(TITLES)} | Missing |", "|-|-|-:|-:|-|"]
    return "\n".join([*head, *rows, "", ABOUT_COUNTS]) if rows else ""


def _cell(text: str) -> str:
    return _code(text.replace("|", "¦"))


def _tracks(view: Overview) -> str:
    rows = [
        f"| {origin} | {_cell(track.name)} "
        f"| {_MARKS[track.status]} {track.status} "
        f"| {track.passed:,} | {track.failed:,} | {track.skipped:,} |"
        for origin, tracks in view.tracks.items()
        for track in tracks
    ]
    head = ["| Storyboards | Track | Result | Passed | Failed | Skipped |", "|-|-|-|-:|-:|-:|"]
    return "\n".join(head + rows) if rows else ""


def _cause(cause: Cause) -> str:
    rows = explain(cause.misses[:_MAX_CHECKS])
    rows += [("step", each) for each in some(map(plain, cause.test_ids), 5)]
    blocks = [
        f"**[{TAGS[cause.kind]}]** {_code(cause.title)} ({cause.extent})",
        _fenced("\n".join(f"{label:<8} {text}" for label, text in rows), "text"),
    ]
    if cause.kind == "failure" and (rerun := rerun_command(cause.example)):
        blocks.append(_fenced(command(rerun), "sh"))
    return "\n\n".join(blocks)


def _backticks(text: str, least: int) -> str:
    """A run of backticks that nothing in the text can close."""
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", text))])


def _code(text: str) -> str:
    ticks, pad = _backticks(text, 1), " " if "`" in text or not text else ""
    return f"{ticks}{pad}{text}{pad}{ticks}"


def _fenced(text: str, language: str) -> str:
    fence = _backticks(text, 3)
    return f"{fence}{language}\n{text}\n{fence}"
