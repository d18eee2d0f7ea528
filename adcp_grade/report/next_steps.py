"""The section "Do this next": the fixes and gaps that are worth most, and how to learn more."""

from adcp_grade.core.text import count, some
from adcp_grade.report.overview import Overview
from adcp_grade.report.roadmap import HEADINGS, Gap, Need
from adcp_grade.report.terminal import Page

# How many gaps of each kind the short report names.
_MAX_GAPS: dict[Need, int] = {"tool": 7, "scenario": 5, "setting": 2, "capability": 1, "other": 0}
_FIRST_FIXES = 3


def print_next_steps(page: Page, view: Overview, *, is_short: bool) -> None:
    actions = [*_fixes(view), *_unserved(view)]
    groups = {need: [gap for gap in view.roadmap if gap.need == need] for need in HEADINGS}
    groups = {n: gaps for n, gaps in groups.items() if gaps and (_MAX_GAPS[n] or not is_short)}
    if not actions and not groups:
        return
    page.heading("Do this next")
    for action in actions:
        page.paragraph(action, lead="- ")
    if groups and view.tone == "passed":
        page.paragraph("Nothing more is needed to pass. To have more steps graded:")
    for need, gaps in groups.items():
        if is_short:
            named = ", ".join(some(map(_with_steps, gaps), _MAX_GAPS[need]))
            page.paragraph(f"{HEADINGS[need]}: {named}.", lead="- ")
        else:
            page.paragraph(f"{HEADINGS[need]}:", lead="- ")
            for gap in gaps:
                page.paragraph(_with_steps(gap), lead="    ")
    page.paragraph(
        "`adcp-grade explain NAME` says what a tool, TOOL.FIELD, error code, scenario or step "
        "needs, with an example.",
        lead="- ",
    )


def _with_steps(gap: Gap) -> str:
    return f"{gap.name} ({count(gap.steps, 'step')})"


def _fixes(view: Overview) -> list[str]:
    first = view.sections.get("failure", [])[:_FIRST_FIXES]
    if not first:
        return []
    which = "cause 1" if len(first) == 1 else f"causes 1 to {len(first)}"
    failing = len({test_id for cause in first for test_id in cause.test_ids})
    if not view.is_of_storyboards:
        return [f"Fix {which}, and grade again."]
    return [f"Fix {which} ({count(failing, 'step')}), and run again with --last-failed."]


def _unserved(view: Overview) -> list[str]:
    if not view.unserved:
        return []
    return [f"The agent's claims need a successful call of: {', '.join(view.unserved)}."]
