"""One self-contained page. Its policy lets only our own script run, and nothing be fetched."""

import base64
import hashlib
from collections.abc import Container, Iterator
from importlib.resources import files

from adcp_grade.core.text import count
from adcp_grade.report.causes import Cause
from adcp_grade.report.claims import ABOUT_COUNTS, TITLES
from adcp_grade.report.html_evidence import evidence, labelled, step_link
from adcp_grade.report.html_steps import filter_link, step_list, track_key
from adcp_grade.report.markup import Html, badge, breakable, section, tag
from adcp_grade.report.miss_rows import Row
from adcp_grade.report.overview import SECTIONS, Overview, SkipLine, Tone, TrackLine, overview
from adcp_grade.report.roadmap import HEADINGS, Gap
from adcp_grade.report.scope import graded_official_steps, scope_rows
from adcp_grade.results.misses import TAGS
from adcp_grade.results.records import RunResult


def render(result: RunResult) -> str:
    view = overview(result)
    verdict, tone = view.verdict, view.tone
    if tone == "passed" and not graded_official_steps(result):
        verdict, tone = f"{verdict} without the official suite", "undecided"
    style, script = (
        Html(files(__package__).joinpath(name).read_text("utf-8"))
        for name in ("page.css", "page.js")
    )
    policy = f"default-src 'none'; style-src {_hash(style)}; script-src {_hash(script)}"
    head = tag(
        "head",
        tag("meta", charset="utf-8"),
        tag("meta", http_equiv="Content-Security-Policy", content=policy),
        tag("meta", name="viewport", content="width=device-width, initial-scale=1"),
        tag("title", f"{verdict}: AdCP compliance"),
        tag("style", style),
    )
    step_ids = {step.test_id for step in result.steps()}
    header = _header(view, verdict, tone, scope_rows(result))
    main = tag("main", header, *_sections(view, step_ids), step_list(result, step_ids))
    page = tag("html", head, tag("body", main, tag("script", script)), lang="en")
    return f"<!doctype html>\n{page}\n"


def _hash(source: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"


def _header(view: Overview, verdict: str, tone: Tone, scope: list[Row]) -> Html:
    headline = [tag("h1", verdict), tag("p", view.explanation)]
    if scope:
        headline.append(labelled(scope))
    return tag(
        "header",
        tag("p", "AdCP compliance", tag("button", "Light / dark", id="theme"), class_="top"),
        tag("div", *headline, class_=f"verdict {tone}"),
        *(tag("p", banner, class_="banner") for banner in view.banners),
        tag("div", labelled(view.totals), labelled(view.facts), class_="pair facts"),
    )


def _sections(view: Overview, step_ids: Container[str]) -> Iterator[Html]:
    """Claims and failures come first. Several failures stay folded, to show all their titles."""
    found = {}
    for kind, causes in view.sections.items():
        is_open = kind == "failure" and len(causes) == 1
        found[kind] = section(SECTIONS[kind], *(_cause(c, is_open, step_ids) for c in causes))
    if view.claims:
        claims = [
            [c.name, badge(c.tone, c.verdict), c.official, c.builtin, " ".join(c.missing)]
            for c in view.claims
        ]
        table = _table([*TITLES, "Missing"], claims, "claims")
        yield section("Claims", table, tag("small", ABOUT_COUNTS))
    if "failure" in found:
        yield found.pop("failure")
    if view.tracks:
        rows = [_track(name, track) for name, tracks in view.tracks.items() for track in tracks]
        titles = ["Storyboards", "Track", "Result", "Coverage", "Passed", "Failed", "Skipped"]
        yield section("Coverage by track", _table(titles, rows, "tracks"))
    yield from found.values()
    for title, items in view.listings:
        yield section(title, tag("ul", *(tag("li", item) for item in items)))
    if view.roadmap:
        yield section("To have more steps graded", *_roadmap(view.roadmap))
    if view.skips:
        titles = ["Steps", "Reason", "What unlocks them", "For example"]
        table = _table(titles, [_skip(each) for each in view.skips], "skips")
        yield section("Why steps were skipped", table)


def _table(titles: list[str], rows: list[list[str]], name: str) -> Html:
    """Each cell carries its title, which a narrow screen shows in place of the head."""
    lines = [tag("tr", *(tag("th", title) for title in titles))]
    for row in rows:
        cells = (tag("td", cell, data_title=title) for title, cell in zip(titles, row, strict=True))
        lines.append(tag("tr", *cells))
    return tag("div", tag("table", *lines, class_=name), class_="scroll")


def _track(origin: str, track: TrackLine) -> list[str]:
    counts = {"passed": track.passed, "failed": track.failed, "skipped": track.skipped}
    parts, start = [], 0
    for standing, steps in counts.items():
        parts.append(tag("rect", x=str(start), width=str(steps), height="1", class_=standing))
        start += steps
    bar = tag("svg", *parts, viewBox=f"0 0 {start or 1} 1", preserveAspectRatio="none")
    link = filter_link(track.name, track=track_key(origin, track.name))
    return [origin, link, badge(track.status), bar, *(f"{n:,}" for n in counts.values())]


def _skip(skip: SkipLine) -> list[str]:
    link = tag("code", filter_link(skip.reason, reason=skip.reason))
    return [f"{skip.steps:,}", link, skip.unlock, breakable(skip.example)]


def _roadmap(gaps: list[Gap]) -> Iterator[Html]:
    for need, heading in HEADINGS.items():
        items = [
            tag("li", breakable(gap.name), " ", tag("small", count(gap.steps, "step")))
            for gap in gaps
            if gap.need == need
        ]
        if items:
            summary = tag("summary", tag("strong", heading), tag("small", f"{len(items):,}"))
            yield tag("details", summary, tag("ul", *items), class_="card roadmap")


def _cause(cause: Cause, is_open: bool, step_ids: Container[str]) -> Html:
    kind = badge("failed" if cause.kind == "failure" else cause.kind, TAGS[cause.kind])
    return tag(
        "details",
        tag("summary", kind, tag("strong", breakable(cause.title)), tag("small", cause.extent)),
        tag("ul", *(tag("li", step_link(each)) for each in cause.test_ids), class_="ids"),
        evidence(cause.misses, step_ids),
        class_="card cause",
        open="" if is_open else None,
    )
