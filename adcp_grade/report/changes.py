"""A comparison of two runs, on the terminal."""

from rich.console import Console

from adcp_grade.core.text import plain
from adcp_grade.report.terminal import Page
from adcp_grade.results.comparing import Change, Comparison

_VERDICTS = {0: ("NO REGRESSION", "green"), 1: ("REGRESSION", "red"), 3: ("NO VERDICT", "yellow")}


def print_changes(comparison: Comparison, console: Console) -> None:
    page = Page(console)
    groups = {
        "fixed": (comparison.fixed, "green"),
        "no longer graded": (comparison.no_longer_graded, "yellow"),
        "broke": (comparison.broke, "red"),
    }
    for title, (changes, colour) in groups.items():
        if changes:
            page.heading(title.capitalize(), f"bold {colour}")
            _list(page, changes)
    if comparison.claims:
        page.heading("Claims")
    for claim in comparison.claims:
        page.paragraph(f"{plain(claim.claim, 40)}: {claim.before} -> {claim.after}", lead="  ")
    counts = {title: len(changes) for title, (changes, _) in reversed(groups.items())}
    counts["newly graded"] = len(comparison.newly_graded)
    counts["still failing"] = len(comparison.still_failing)
    page.line()
    for caveat in comparison.caveats:
        page.paragraph(plain(caveat), "yellow", "! ", "bold yellow")
    verdict, colour = _VERDICTS[comparison.exit_code]
    totals = ", ".join(f"{number:,} {title}" for title, number in counts.items())
    page.paragraph(f"{totals}.", "bold", f"{verdict}: ", f"bold {colour}")
    page.flush()


def _list(page: Page, changes: list[Change]) -> None:
    last_id = None
    for change in changes:
        if change.id != last_id:
            page.paragraph(plain(change.id), lead="  ")
        rows = [("check", change.check), ("why", change.detail)]
        page.rows(((label, plain(text)) for label, text in rows if text), indent=4)
        last_id = change.id
