"""The HTML page's list of every step, and the controls that filter it."""

from collections.abc import Container
from urllib.parse import urlencode

from adcp_grade.core.text import plain
from adcp_grade.report.html_evidence import anchor, evidence, step_link
from adcp_grade.report.markup import Html, badge, breakable, section, tag
from adcp_grade.report.scope import is_untested_rule
from adcp_grade.results.misses import (
    ORIGINS,
    TAGS,
    Miss,
    invariant_misses,
    named_steps,
    step_misses,
)
from adcp_grade.results.records import RunResult, StepResult, StoryboardResult

_STANDINGS = {
    "failed": "failed",
    "known": "known",
    "tolerated": "tolerated",
    "passed": "passed",
    "skipped": "skipped",
    "untested": "untested",
    "inapplicable": "does not apply",
}
_MAX_TRACK_CHARS = 40  # as in the table of tracks, whose rows link here


def track_key(origin_title: str, track: str) -> str:
    return f"{origin_title}: {track}"


def filter_link(text: str, **filters: str) -> Html:
    """A link that page.js follows by setting the filters."""
    return tag("a", breakable(text), href=f"#steps?{urlencode(filters)}")


def step_list(result: RunResult, step_ids: Container[str]) -> Html:
    nothing_applies = not any(step.applies for step in result.steps())
    rows = _Rows(step_ids, nothing_applies)
    cards = [rows.card(storyboard) for storyboard in result.storyboards]
    tracks = sorted({_track_of(storyboard) for storyboard in result.storyboards})
    return section("All steps", _filters(tracks, rows.standings), *cards, anchor="steps")


def _track_of(storyboard: StoryboardResult) -> str:
    return track_key(ORIGINS[storyboard.origin], plain(storyboard.track, _MAX_TRACK_CHARS))


def _filters(tracks: list[str], standings: Container[str]) -> Html:
    """The script restores the controls after Back, so the browser must not do so as well."""
    boxes = [
        tag("label", tag("input", type="checkbox", value=name, checked=""), label)
        for name, label in _STANDINGS.items()
        if name in standings
    ]
    options = [tag("option", "All tracks", value="")]
    options += [tag("option", each, value=each) for each in tracks]
    hint = "Search ids, titles and findings"
    return tag(
        "form",
        tag("input", type="search", placeholder=hint, aria_label=hint, id="search"),
        tag("select", *options, id="track", aria_label="Track"),
        tag("button", "Failures only", type="button", id="failures"),
        tag("button", "Clear", type="button", id="clear"),
        tag("div", *boxes, tag("output", id="shown")),
        id="filters",
        autocomplete="off",
    )


class _Rows:
    def __init__(self, step_ids: Container[str], nothing_applies: bool) -> None:
        self._step_ids, self._nothing_applies = step_ids, nothing_applies
        self.standings: set[str] = set()  # of the rows drawn so far

    def card(self, storyboard: StoryboardResult) -> Html:
        rows = [
            self._step(name, step, step_misses(storyboard, step))
            for name, step in named_steps(storyboard)
        ]
        for miss in invariant_misses(storyboard):
            standing = "failed" if miss.kind == "failure" else "known"
            rows.append(self._row(miss.test_id, standing, miss.message, [miss]))
        about = f"{ORIGINS[storyboard.origin].lower()}, {plain(storyboard.track)}"
        summary = tag(
            "summary",
            _storyboard_badge(storyboard),
            tag("strong", breakable(plain(storyboard.storyboard_id))),
            tag("small", f"{plain(storyboard.storyboard_title)} ({about})"),
        )
        track = _track_of(storyboard)
        return tag("details", summary, *rows, class_="card storyboard", data_track=track)

    def _step(self, test_id: str, step: StepResult, misses: list[Miss]) -> Html:
        about = plain(": ".join(filter(None, (step.task, step.title))))
        reason = None
        if step.skip:
            why = plain(step.skip_reason or step.skip.reason)
            named = "" if is_untested_rule(step) else f"{why}: "
            about += f" ({named}{plain(step.skip.detail)})"
            if step.applies or self._nothing_applies:  # as the table of skips counts them
                reason = why
        return self._row(test_id, _standing(step, misses), about, misses, reason)

    def _row(
        self, test_id: str, standing: str, about: str, misses: list[Miss], reason: str | None = None
    ) -> Html:
        self.standings.add(standing)
        minor = dict.fromkeys(f.kind for f in misses if f.kind in ("advisory", "not_graded"))
        line = [badge(standing, _STANDINGS[standing]), step_link(test_id)]
        line += [*(badge(kind, TAGS[kind]) for kind in minor), tag("small", about)]
        name, content = "div", [tag("p", *line)]
        if misses:
            name, content = "details", [tag("summary", *line), evidence(misses, self._step_ids)]
        data = {"data_standing": standing, "data_reason": reason}
        return tag(name, *content, id=anchor(test_id), class_="step", **data)


def _standing(step: StepResult, misses: list[Miss]) -> str:
    if is_untested_rule(step):
        return "untested"
    if not step.applies:
        return "inapplicable"
    if step.outcome == "failed" and all(miss.kind != "failure" for miss in misses):
        return "known"
    return step.outcome


def _storyboard_badge(storyboard: StoryboardResult) -> Html:
    if {_standing(step, []) for step in storyboard.steps()} == {"inapplicable"}:
        return badge("inapplicable", _STANDINGS["inapplicable"])
    return badge(storyboard.status)
