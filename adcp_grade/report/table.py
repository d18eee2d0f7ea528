"""The terminal report. What matters most comes last, where the cursor stops."""

from io import StringIO

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from adcp_grade.report.findings import TAGS, Cause, check_rows, explain, rerun_command
from adcp_grade.report.overview import SECTIONS, Overview, overview
from adcp_grade.report.page import Page
from adcp_grade.report.text import command, count, plain, some
from adcp_grade.results import RunResult

_COLOURS = {"passed": "green", "failed": "red", "skipped": "dim", "undecided": "yellow"}
_MAX_CHECKS = 3  # of one cause; the other formats list them all
_MAX_STEPS = 5
_MAX_MINOR_CAUSES = 10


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
    if "failure" in view.sections:
        page.heading(SECTIONS["failure"], "bold red")
        for number, cause in enumerate(view.sections["failure"], 1):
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
                Text(plain(track.track, 40)),
                Text(track.status, _COLOURS[track.status]),
                Text(f"{track.steps_passed:,}", "" if track.steps_passed else "dim"),
                Text(f"{track.steps_failed:,}", "red" if track.steps_failed else "dim"),
                Text(f"{track.steps_skipped:,}", "dim"),
            )
    return table


def _failure(page: Page, number: int, cause: Cause) -> None:
    page.line()
    page.paragraph(f"{cause.title} ({cause.extent})", "bold", f"{number:>2}. ", "bold red")
    first, *others = map(plain, cause.test_ids)
    page.rows([("step", first), *explain(cause.findings[:_MAX_CHECKS])], indent=4)
    if unshown := len(cause.findings[_MAX_CHECKS:]):
        page.rows([("", f"and {count(unshown, 'more missed check')}")], indent=4)
    also = some(others, _MAX_STEPS)
    page.rows((("" if index else "also", each) for index, each in enumerate(also)), indent=4)
    if rerun := rerun_command(cause.example):
        page.line(("    rerun    ", "dim"), (command(rerun), ""))


def _minor_section(page: Page, title: str, found: list[Cause]) -> None:
    page.heading(title)
    for cause in found[:_MAX_MINOR_CAUSES]:
        page.paragraph(cause.title, "", f"  [{TAGS[cause.kind]}] ", "yellow")
        reasons = [row for row in check_rows(cause.example.check) if row[0] == "reason"]
        more = len(cause.test_ids) - 1
        where = plain(cause.test_ids[0]) + (f" and {more:,} more" if more else "")
        for text in (cause.example.message, *(reason for _, reason in reasons), where):
            page.paragraph(text, "dim", "    ")
    if unshown := len(found[_MAX_MINOR_CAUSES:]):
        page.paragraph(f"and {unshown:,} more: --report FILE.html shows all", "dim", "  ")


def _summary(page: Page, view: Overview) -> None:
    page.heading("Summary")
    page.rows(view.totals)
    for index, skip in enumerate(view.skips[:3]):
        text = f"{skip.steps:,} {skip.reason} → {skip.unlock}"
        page.rows([("" if index else "Skipped", text)])
    page.line()
    for banner in view.banners:
        page.paragraph(banner, "yellow", "! ", "bold yellow")
    colour = _COLOURS[view.tone]
    page.paragraph(view.explanation, "bold", f"{view.verdict}: ", f"bold {colour}")
