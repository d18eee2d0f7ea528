"""A miss on the HTML page: its rows, the exchange that it is about, and commands to repeat it."""

from collections.abc import Container, Iterator
from urllib.parse import quote

from adcp_grade.core.jsonvalue import MISSING
from adcp_grade.core.paths import pointer_segments
from adcp_grade.core.text import command, plain
from adcp_grade.core.urls import origin
from adcp_grade.report.markup import Html, Trail, breakable, join, marked_json, tag
from adcp_grade.report.miss_rows import Row, check_rows, reply_of, rerun_command, step_rows
from adcp_grade.results.misses import Miss, by_exchange, is_rule, schema_issues, seen_in
from adcp_grade.results.records import StepResult

_SEEN_IN = "seen in"
_BUYER_GROUPS = "buyer_"  # their rules find fault with requests


def anchor(test_id: str) -> str:
    return quote(test_id, safe="/")


def step_link(test_id: str) -> Html:
    return tag("a", breakable(plain(test_id)), href=f"#{anchor(test_id)}")


def labelled(rows: list[Row]) -> Html:
    cells = []
    for label, text in rows:
        if label == "spec" and origin(text):
            text = tag("a", breakable(text), href=text, rel="noreferrer")
        cells += [tag("dt", label), tag("dd", text, class_=label.replace(" ", "-") or None)]
    return tag("dl", *cells)


def evidence(misses: list[Miss], step_ids: Container[str]) -> Html:
    """`misses` are of one step. `step_ids` are those that the page can link to."""
    parts = []
    for group in by_exchange(misses):
        step = group[0].step
        rows = [row for miss in group for row in _check_rows(miss, step_ids)]
        parts.append(labelled(rows + step_rows(group[0])))
        if step and (step.request or reply_of(step) is not MISSING):
            parts.append(tag("div", *_exchange(step, group), class_="pair"))
        if step and step.curl:
            parts.append(_command("curl", step.curl))
    if rerun := rerun_command(misses[0]):
        parts.append(_command("Rerun", rerun))
    return join(parts)


def _check_rows(miss: Miss, step_ids: Container[str]) -> list[Row]:
    rows = [row for row in check_rows(miss) if row[0] != _SEEN_IN]
    places = [
        tag("div", step_link(place) if place in step_ids else plain(place))
        for place in dict.fromkeys(seen_in(miss))
    ]
    if places:
        rows.append((_SEEN_IN, join(places)))
    return rows


def _command(title: str, text: str) -> Html:
    heading = tag("h4", title, tag("button", "Copy", class_="copy", aria_live="polite"))
    return tag("div", heading, tag("pre", command(text), class_="command"))


def _exchange(step: StepResult, misses: list[Miss]) -> Iterator[Html]:
    marks = [mark for each in misses for mark in _marks(each)]
    is_of_buyer = is_rule(misses[0]) and step.phase_id.startswith(_BUYER_GROUPS)
    if request := step.request:
        title = tag("h4", f"Request: {plain(request.operation)}")
        yield tag("div", title, marked_json(request.payload, marks if is_of_buyer else ()))
    if (reply := reply_of(step)) is not MISSING:
        status = step.response_record.status if step.response_record else None
        was_checked = reply is step.response and not is_of_buyer
        title = tag("h4", f"Reply: HTTP {status}" if status else "Reply")
        yield tag("div", title, marked_json(reply, marks if was_checked else ()))


def _marks(miss: Miss) -> Iterator[Trail]:
    issues = schema_issues(miss.check)
    for issue in issues:
        yield tuple(pointer_segments(issue.pointer))
    if not issues and miss.check.json_pointer:
        segments = pointer_segments(miss.check.json_pointer)
        yield tuple(segments[: segments.index("*")] if "*" in segments else segments)
