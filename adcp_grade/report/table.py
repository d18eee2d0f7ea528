"""The terminal report: the claims, the causes that matter most, what to do next, the verdict."""

from io import StringIO

from rich.console import Console

from adcp_grade.core.text import count, plain, some
from adcp_grade.report.cause_text import print_cause, print_cause_line
from adcp_grade.report.causes import Cause
from adcp_grade.report.next_steps import print_next_steps
from adcp_grade.report.overview import FUZZED, NOTICES, SECTIONS, Overview, overview
from adcp_grade.report.terminal import Page
from adcp_grade.results.misses import TAGS
from adcp_grade.results.records import RunResult

MAX_LINES = 120

_COLOURS = {"passed": "green", "failed": "red", "skipped": "dim"}
_COLOURS |= {"known": "yellow", "undecided": "yellow"}
_CAUSE_LINES = 12  # that the short report keeps room for, after the causes that it explains
_SHORT_ITEMS, _SHORT_ITEM_CHARS = 2, 140
_SHORT_CLAIMS = 12
_SHORT_FUZZED_TASKS = 30
_LEFT_OUT_WHEN_SHORT = ("Digest", "Also", "Checks", "Left out")


def render(result: RunResult) -> str:
    """For a file, which has room for everything."""
    text = StringIO()
    console = Console(file=text, width=80, color_system=None, force_terminal=False)
    print_report(result, console, full=True)
    return text.getvalue()


def print_report(
    result: RunResult, console: Console, *, full: bool = False, cause: int | None = None
) -> None:
    view = overview(result)
    if cause is not None:
        page = _one_cause(view, console, cause)
    else:
        page = _everything(view, console)
        if page.lines > MAX_LINES and not full:
            page = _short(view, console)
    page.flush()


def _one_cause(view: Overview, console: Console, number: int) -> Page:
    page, failures = Page(console), view.sections.get("failure", [])
    if number <= len(failures):
        print_cause(page, number, failures[number - 1], "evidence")
    else:
        page.paragraph(f"There is no cause {number}: this run has {count(len(failures), 'cause')}.")
    _verdict(page, view)
    return page


def _everything(view: Overview, console: Console) -> Page:
    page = Page(console)
    page.rows(view.facts)
    _claims(page, view, is_short=False)
    _tracks(page, view)
    for kind, found in view.sections.items():
        if kind == "failure":
            page.heading(SECTIONS[kind], "bold red")
            for number, cause in enumerate(found, 1):
                print_cause(page, number, cause, "full")
        else:
            _minor_section(page, SECTIONS[kind], found)
    for title, items in view.listings:
        page.heading(title)
        for item in items:
            page.paragraph(item, lead="  - ")
    if view.tracks or view.skips:
        page.heading("Summary")
        page.rows(view.totals)
    print_next_steps(page, view, is_short=False)
    _verdict(page, view)
    return page


def _short(view: Overview, console: Console) -> Page:
    """The failures get the lines that the rest leaves."""
    page, end = Page(console), Page(console)
    page.rows(row for row in view.facts if row[0] not in _LEFT_OUT_WHEN_SHORT)
    _claims(page, view, is_short=True)
    _short_summary(end, view)
    print_next_steps(end, view, is_short=True)
    more = "--full shows everything"
    if "failure" in view.sections:
        more += ", and --cause N one cause with its request and reply"
    end.paragraph(f"{more}, here or on `adcp-grade report FILE.json`.", lead="- ")
    _verdict(end, view)
    if failures := view.sections.get("failure"):
        _worst_failures(page, failures, MAX_LINES - end.lines)
    page.extend(end)
    return page


def _worst_failures(page: Page, failures: list[Cause], last_line: int) -> None:
    page.heading("Failures, by what a fix clears and unlocks", "bold red")
    explained = 0
    for number, cause in enumerate(failures, 1):
        block = page.blank()
        print_cause(block, number, cause, "brief")
        kept_free = min(2 * (len(failures) - number), _CAUSE_LINES if explained else 1) + 1
        if page.lines + block.lines + kept_free > last_line:
            break
        page.extend(block)
        explained = number
    rest = failures[explained:]
    if not rest:
        return
    page.line()
    for number, cause in enumerate(rest, explained + 1):
        block = page.blank()
        print_cause_line(block, number, cause)
        left = len(failures) - number
        if number > 1 and page.lines + block.lines + min(left, 1) > last_line:
            page.paragraph(f"and {count(left + 1, 'more cause')}", "dim", "    ")
            return
        page.extend(block)


def _short_summary(page: Page, view: Overview) -> None:
    page.heading("Summary")
    page.rows(row for row in view.totals if row[0] not in _LEFT_OUT_WHEN_SHORT)
    minor = {kind: found for kind, found in view.sections.items() if kind != "failure"}
    counts = [f"{len(found):,} {TAGS[kind].lower()}" for kind, found in minor.items()]
    listings = dict(view.listings)
    if notices := listings.pop(NOTICES, None):
        counts.append(count(len(notices), "notice"))
    if counts:
        page.rows([("Besides", f"{', '.join(counts)} (these fail nothing)")])
    for title, items in listings.items():
        page.paragraph(f"{title}:", "bold")
        limit = _SHORT_ITEM_CHARS if len(items) == 1 else page.width - 5
        for item in some(items, _SHORT_FUZZED_TASKS if title == FUZZED else _SHORT_ITEMS):
            page.paragraph(plain(item, limit, counted=False), lead="  - ")


def _tracks(page: Page, view: Overview) -> None:
    rows = [(origin, track) for origin, tracks in view.tracks.items() for track in tracks]
    if not rows:
        return
    page.heading("Tracks")
    names = max(len(track.name) for _, track in rows)
    for origin, track in rows:
        page.line(
            (f"{origin:<11}", "dim"),
            (f"{track.name:<{names}}  ", "bold"),
            (f"{track.status:<9}", _COLOURS[track.status]),
            (f"{track.passed:,} passed, {track.failed:,} failed, {track.skipped:,} skipped", "dim"),
        )


def _minor_section(page: Page, title: str, found: list[Cause]) -> None:
    page.heading(title)
    for cause in found:
        check = cause.example.check
        reach = f" ({cause.reach})" if len(cause.test_ids) > 1 else ""
        page.paragraph(cause.title + reach, "", f"  [{TAGS[cause.kind]}] ", "yellow")
        about = check.known_failure or (check.description if check.missed else check.note)
        for text in (about, cause.test_ids[0]):
            if text and not cause.title.endswith(text):
                page.paragraph(plain(text), "dim", "    ")


def _claims(page: Page, view: Overview, *, is_short: bool) -> None:
    claims = view.claims
    if not claims:
        return
    if is_short and len(claims) > _SHORT_CLAIMS:
        claims = sorted(claims, key=lambda c: (c.tone != "failed", c.is_shown))[:_SHORT_CLAIMS]
    page.heading("Claims (steps graded, of those that apply)")
    names = max(len(claim.name) for claim in claims)
    verdicts = max(len(claim.verdict) for claim in claims)
    # Beside failures, "Do this next" names the tasks that were never served.
    says_why = not is_short or "failure" not in view.sections
    for claim in claims:
        page.line(
            (f"{claim.name:<{names}}  ", "bold"),
            (f"{claim.verdict:<{verdicts}}  ", _COLOURS[claim.tone]),
            (f"official {claim.official}, built-in {claim.builtin}", "dim"),
        )
        if says_why and not claim.is_shown:
            missing = claim.missing[:_SHORT_ITEMS] if is_short else claim.missing
            for text in missing:
                page.paragraph(text, lead="  - ")
    if unlisted := len(view.claims) - len(claims):
        page.paragraph(f"and {count(unlisted, 'more claim')}", "dim")


def _verdict(page: Page, view: Overview) -> None:
    page.line()
    for banner in view.banners:
        page.paragraph(banner, "yellow", "! ", "bold yellow")
    colour = _COLOURS[view.tone]
    page.paragraph(view.explanation, "bold", f"{view.verdict}: ", f"bold {colour}")
