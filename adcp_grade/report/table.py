"""The terminal report. What matters most comes last, where the cursor stops."""

from io import StringIO
from itertools import groupby

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from adcp_grade.core.text import command, count, plain, some
from adcp_grade.report.causes import Cause
from adcp_grade.report.claims import ClaimLine
from adcp_grade.report.miss_rows import check_rows, rerun_command, step_rows
from adcp_grade.report.overview import SECTIONS, Overview, overview
from adcp_grade.report.terminal import Page
from adcp_grade.results.misses import ORIGINS, TAGS
from adcp_grade.results.records import RunResult

_COLOURS = {"passed": "green", "failed": "red", "skipped": "dim"}
_COLOURS |= {"known": "yellow", "undecided": "yellow"}
# Of one cause, or of one section. The HTML, JUnit and JSON reports hold everything.
_MAX_CHECKS = 2
_MAX_STEPS = 4
_MAX_MINOR_CAUSES = 10
_MAX_VALUE_CHARS = 160
_MAX_WIDEST = 3


def render(result: RunResult) -> str:
    text = StringIO()
    print_report(result, Console(file=text, width=80, color_system=None, force_terminal=False))
    return text.getvalue()


def print_report(result: RunResult, console: Console) -> None:
    view, page = overview(result), Page(console)
    page.rows(view.facts)
    page.flush()
    if view.tracks:
        console.line()
        console.print(_tracks(view))
    for kind, found in reversed(view.sections.items()):
        if kind != "failure":
            _minor_section(page, SECTIONS[kind], found)
    for title, items in view.listings:
        page.heading(title)
        for item in items:
            page.paragraph(item, lead="  - ")
    numbered = enumerate(view.sections.get("failure", []), 1)
    for origin, group in groupby(numbered, lambda pair: pair[1].origin):
        page.heading(f"{SECTIONS['failure']} ({ORIGINS[origin].lower()})", "bold red")
        for number, cause in group:
            _failure(page, number, cause)
    _summary(page, view)
    page.flush()


def _tracks(view: Overview) -> Table:
    table = Table("", "Track", "Result", box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for title in ("Passed", "Failed", "Skipped"):
        table.add_column(title, justify="right")
    for origin, tracks in view.tracks.items():
        for index, track in enumerate(tracks):
            table.add_row(
                Text("" if index else origin, "bold"),
                Text(track.name),
                Text(track.status, _COLOURS[track.status]),
                Text(f"{track.passed:,}", "" if track.passed else "dim"),
                Text(f"{track.failed:,}", "red" if track.failed else "dim"),
                Text(f"{track.skipped:,}", "dim"),
            )
    return table


def _title(cause: Cause) -> str:
    return f"{cause.title} ({cause.reach})" if len(cause.test_ids) > 1 else cause.title


def _failure(page: Page, number: int, cause: Cause) -> None:
    page.line()
    page.paragraph(_title(cause), "bold", f"{number:>2}. ", "bold red")
    shown = cause.misses[:_MAX_CHECKS]
    first, *others = map(plain, cause.test_ids)
    rows = [("step", first), *(row for each in shown for row in check_rows(each, _MAX_VALUE_CHARS))]
    title = cause.title
    rows = [
        (label, text)
        for label, text in rows
        if label not in ("check", "problem") or not title.endswith(f": {text.removesuffix('.')}")
    ]
    if unshown := len(cause.misses) - len(shown):
        rows.append(("check", f"and {count(unshown, 'more check')} of this step"))
    rows += step_rows(cause.example)
    page.rows([*rows, *(("also", each) for each in some(others, _MAX_STEPS))], indent=4)
    if rerun := rerun_command(cause.example):
        page.command(command(rerun), "    rerun    ")


def _minor_section(page: Page, title: str, found: list[Cause]) -> None:
    page.heading(title)
    for cause in found[:_MAX_MINOR_CAUSES]:
        check = cause.example.check
        page.paragraph(_title(cause), "", f"  [{TAGS[cause.kind]}] ", "yellow")
        about = check.known_failure or (check.note if check.passed else check.description)
        for text in (about, cause.test_ids[0]):
            if text and not cause.title.endswith(text):
                page.paragraph(plain(text), "dim", "    ")
    if unshown := len(found[_MAX_MINOR_CAUSES:]):
        page.paragraph(f"and {unshown:,} more: --report FILE.html shows all", "dim", "  ")


def _claims(page: Page, claims: list[ClaimLine]) -> None:
    page.heading("Claims (steps graded, of those that apply)")
    names = max(len(claim.name) for claim in claims)
    verdicts = max(len(claim.verdict) for claim in claims)
    for claim in claims:
        page.line(
            (f"{claim.name:<{names}}  ", "bold"),
            (f"{claim.verdict:<{verdicts}}  ", _COLOURS[claim.tone]),
            (f"official {claim.official}, built-in {claim.builtin}", "dim"),
        )
        for text in () if claim.is_shown else claim.missing:
            page.paragraph(text, lead="  - ")


def _summary(page: Page, view: Overview) -> None:
    if view.tracks or view.skips:
        page.heading("Summary")
        page.rows(view.totals)
    page.rows(("Skipped", f"{s.steps:,} {s.reason} -> {s.unlock}") for s in view.skips[:3])
    failures = view.sections.get("failure", [])
    # By now the first causes have scrolled away.
    if len(failures) > _MAX_WIDEST and len(failures[0].test_ids) > 1:
        lines = (f"{len(each.test_ids):,} × {each.title}" for each in failures[:_MAX_WIDEST])
        page.rows(("Widest", plain(line, page.width - 10, counted=False)) for line in lines)
    if failures:
        page.rows([("Evidence", "--report report.html has each request, reply and curl command")])
    if view.claims:
        _claims(page, view.claims)
    page.line()
    for banner in view.banners:
        page.paragraph(banner, "yellow", "! ", "bold yellow")
    colour = _COLOURS[view.tone]
    page.paragraph(view.explanation, "bold", f"{view.verdict}: ", f"bold {colour}")
