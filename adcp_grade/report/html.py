"""One self-contained page. Its policy lets only our own script run, and nothing be fetched."""

import base64
import hashlib
from collections.abc import Iterator
from importlib.resources import files
from urllib.parse import quote

from adcp_grade.core.jsonvalue import MISSING
from adcp_grade.core.paths import pointer_segments
from adcp_grade.core.text import command, plain
from adcp_grade.core.urls import origin
from adcp_grade.report.causes import Cause
from adcp_grade.report.claims import ABOUT_COUNTS, TITLES
from adcp_grade.report.markup import Html, Trail, join, marked_json, tag
from adcp_grade.report.miss_rows import Row, explain, reply_of, rerun_command
from adcp_grade.report.overview import SECTIONS, Overview, TrackLine, overview
from adcp_grade.results.misses import (
    ORIGINS,
    TAGS,
    Miss,
    invariant_misses,
    named_steps,
    schema_issues,
    step_misses,
)
from adcp_grade.results.records import RunResult, StepResult, StoryboardResult

_STANDINGS = ("failed", "known", "tolerated", "passed", "skipped")


def render(result: RunResult) -> str:
    view = overview(result)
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
        tag("title", f"{view.verdict}: AdCP compliance"),
        tag("style", style),
    )
    main = tag("main", _header(view), *_sections(view), _steps(result))
    page = tag("html", head, tag("body", main, tag("script", script)), lang="en")
    return f"<!doctype html>\n{page}\n"


def _hash(source: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"


def _header(view: Overview) -> Html:
    return tag(
        "header",
        tag("p", "AdCP compliance", tag("button", "Light / dark", id="theme"), class_="top"),
        tag(
            "div",
            tag("h1", view.verdict),
            tag("p", view.explanation),
            class_=f"verdict {view.tone}",
        ),
        *(tag("p", banner, class_="banner") for banner in view.banners),
        tag("div", _rows(view.totals), _rows(view.facts), class_="pair facts"),
    )


def _sections(view: Overview) -> Iterator[Html]:
    """Claims and failures come first. Several failures stay folded, to show all their titles."""
    found = {
        kind: _section(
            SECTIONS[kind], *(_cause(c, is_open=kind == "failure" and len(of) == 1) for c in of)
        )
        for kind, of in view.sections.items()
    }
    if view.claims:
        claims = [
            [c.name, _badge(c.tone, c.verdict), c.official, c.builtin, " ".join(c.missing)]
            for c in view.claims
        ]
        table = _table([*TITLES, "Missing"], claims, "claims")
        yield _section("Claims", table, tag("small", ABOUT_COUNTS))
    if "failure" in found:
        yield found.pop("failure")
    if view.tracks:
        rows = [_track(name, track) for name, tracks in view.tracks.items() for track in tracks]
        titles = ["Storyboards", "Track", "Result", "Coverage", "Passed", "Failed", "Skipped"]
        yield _section("Coverage by track", _table(titles, rows, "tracks"))
    yield from found.values()
    for title, items in view.listings:
        yield _section(title, tag("ul", *(tag("li", item) for item in items)))
    if view.skips:
        skips = [[f"{s.steps:,}", tag("code", s.reason), s.unlock, s.example] for s in view.skips]
        titles = ["Steps", "Reason", "What unlocks them", "For example"]
        yield _section("Why steps were skipped", _table(titles, skips, "skips"))


def _section(title: str, *children: Html) -> Html:
    return tag("section", tag("h2", title), *children)


def _table(titles: list[str], rows: list[list[str]], name: str) -> Html:
    head = tag("tr", *(tag("th", title) for title in titles))
    body = (tag("tr", *(tag("td", cell) for cell in row)) for row in rows)
    return tag("div", tag("table", head, *body, class_=name), class_="scroll")


def _track(name: str, track: TrackLine) -> list[str]:
    counts = {"passed": track.passed, "failed": track.failed, "skipped": track.skipped}
    parts, start = [], 0
    for standing, steps in counts.items():
        parts.append(tag("rect", x=str(start), width=str(steps), height="1", class_=standing))
        start += steps
    bar = tag("svg", *parts, viewBox=f"0 0 {start or 1} 1", preserveAspectRatio="none")
    return [
        name,
        track.name,
        _badge(track.status),
        bar,
        *(f"{n:,}" for n in counts.values()),
    ]


def _badge(standing: str, text: str | None = None) -> Html:
    return tag("span", text or standing, class_=f"badge {standing}")


def _rows(rows: list[Row]) -> Html:
    cells = []
    for label, text in rows:
        is_link = label == "spec" and origin(text)
        content = tag("a", text, href=text, rel="noreferrer") if is_link else text
        cells += [tag("dt", label), tag("dd", content, class_=label or None)]
    return tag("dl", *cells)


def _anchor(test_id: str) -> str:
    return quote(test_id, safe="/")


def _link(test_id: str) -> Html:
    return tag("a", plain(test_id), href=f"#{_anchor(test_id)}")


def _cause(cause: Cause, is_open: bool) -> Html:
    badge = _badge("failed" if cause.kind == "failure" else cause.kind, TAGS[cause.kind])
    return tag(
        "details",
        tag("summary", badge, tag("strong", cause.title), tag("small", cause.extent)),
        tag("ul", *(tag("li", _link(each)) for each in cause.test_ids), class_="ids"),
        _evidence(cause.misses),
        class_="card cause",
        open="" if is_open else None,
    )


def _evidence(misses: list[Miss]) -> Html:
    step = misses[0].step
    parts = [_rows(explain(misses))]
    if step and (step.request or reply_of(step) is not MISSING):
        parts.append(tag("div", *_exchange(step, misses), class_="pair"))
    commands = {"Rerun": rerun_command(misses[0]), "curl": step.curl if step else None}
    for title, text in commands.items():
        if text:
            heading = tag("h4", title, tag("button", "Copy", class_="copy"))
            parts.append(tag("div", heading, tag("pre", command(text), class_="command")))
    return join(parts)


def _exchange(step: StepResult, misses: list[Miss]) -> Iterator[Html]:
    if request := step.request:
        title = tag("h4", f"Request: {plain(request.operation)}")
        yield tag("div", title, marked_json(request.payload))
    if (reply := reply_of(step)) is not MISSING:
        status = step.response_record.status if step.response_record else None
        marks = [mark for each in misses for mark in _marks(each) if reply is step.response]
        title = tag("h4", f"Reply: HTTP {status}" if status else "Reply")
        yield tag("div", title, marked_json(reply, marks))


def _marks(miss: Miss) -> Iterator[Trail]:
    issues = schema_issues(miss.check)
    for issue in issues:
        yield tuple(pointer_segments(issue.pointer))
    if not issues and miss.check.json_pointer:
        segments = pointer_segments(miss.check.json_pointer)
        yield tuple(segments[: segments.index("*")] if "*" in segments else segments)


def _steps(result: RunResult) -> Html:
    boxes = (
        tag("label", tag("input", type="checkbox", value=each, checked=""), each)
        for each in _STANDINGS
    )
    search = tag("input", type="search", placeholder="Filter by id, task or text", id="search")
    filters = tag("div", search, *boxes, tag("output", id="shown"), id="filters")
    return _section("All steps", filters, *map(_storyboard, result.storyboards))


def _storyboard(storyboard: StoryboardResult) -> Html:
    rows = [_step(name, s, step_misses(storyboard, s)) for name, s in named_steps(storyboard)]
    for miss in invariant_misses(storyboard):
        standing = "failed" if miss.kind == "failure" else "known"
        rows.append(_row(miss.test_id, standing, miss.message, [miss]))
    about = f"{ORIGINS[storyboard.origin].lower()}, {plain(storyboard.track)}"
    summary = tag(
        "summary",
        _badge(storyboard.status),
        tag("strong", plain(storyboard.storyboard_id)),
        tag("small", f"{plain(storyboard.storyboard_title)} ({about})"),
    )
    return tag("details", summary, *rows, class_="card storyboard")


def _step(test_id: str, step: StepResult, misses: list[Miss]) -> Html:
    standing: str = step.outcome
    if standing == "failed" and all(miss.kind != "failure" for miss in misses):
        standing = "known"
    about = f"{step.skip_reason}: {step.skip.detail}" if step.skip else f"{step.task}: {step.title}"
    if not step.applies:
        about = f"Does not apply to this agent. {about}"
    return _row(test_id, standing, plain(about), misses)


def _row(test_id: str, standing: str, about: str, misses: list[Miss]) -> Html:
    minor = dict.fromkeys(f.kind for f in misses if f.kind in ("advisory", "not_graded"))
    badges = (_badge(kind, TAGS[kind]) for kind in minor)
    line = [_badge(standing), _link(test_id), *badges, tag("small", about)]
    content = [tag("summary", *line), _evidence(misses)] if misses else [tag("p", *line)]
    name = "details" if misses else "div"
    return tag(name, *content, id=_anchor(test_id), class_="step", data_standing=standing)
