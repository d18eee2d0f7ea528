"""One cause of failure on the terminal, at each of three depths."""

from itertools import chain
from typing import Literal

from adcp_grade.core.jsonvalue import MISSING
from adcp_grade.core.text import command, count, plain, some, value
from adcp_grade.report.causes import Cause
from adcp_grade.report.miss_rows import Row, check_rows, reply_of, rerun_command, step_rows
from adcp_grade.report.roots import is_about_context, is_schema_rule
from adcp_grade.report.terminal import Page
from adcp_grade.results.misses import Miss, by_exchange, is_rule

Depth = Literal["brief", "full", "evidence"]

_MAX_CHECKS = {"brief": 1, "full": 3, "evidence": 1000}
_MAX_STEPS = {"brief": 8, "full": 8, "evidence": 1000}
_MAX_FINDINGS = {"brief": 3, "full": 50, "evidence": 1000}
_MAX_VALUE_CHARS = {"brief": 140, "full": 400, "evidence": 4000}
_BRIEF_CHARS = {"why": 135, "sent": 135, "said": 200, "problem": 270, "requires": 135}
_MAX_LINE_CHARS = 130
_BRIEF_OUTPUT_LINES = 4
_MAX_EVIDENCE_CHARS = 20_000


def print_cause(page: Page, number: int, cause: Cause, depth: Depth) -> None:
    page.line()
    page.paragraph(f"{cause.title} ({cause.extent})", "bold", f"{number:>2}. ", "bold red")
    shown, *further = by_exchange(cause.misses[: _MAX_CHECKS[depth]])
    if depth != "evidence":  # no exchange is printed, so their findings can stand together
        shown, further = list(chain(shown, *further)), []
    page.rows(_rows(cause, shown, number, depth), indent=4)
    if depth == "brief":
        return
    if rerun := rerun_command(cause.example):
        page.command(command(rerun), "    rerun    ")
    if depth == "evidence":
        _print_evidence(page, shown[0])
    for group in further:
        page.line()
        page.rows(_exchange_rows(cause, group, depth), indent=4)
        _print_evidence(page, group[0])


def print_cause_line(page: Page, number: int, cause: Cause) -> None:
    steps = len(cause.test_ids) + cause.unlocks
    reach = f" ({count(steps, 'step')})" if steps > 1 else ""
    title = plain(cause.title, _MAX_LINE_CHARS, counted=False)
    page.paragraph(title + reach, "", f"{number:>2}. ", "red")


def _exchange_rows(cause: Cause, misses: list[Miss], depth: Depth) -> list[Row]:
    """Of the misses of one exchange, less what the cause's title says."""
    rows = []
    for miss in misses:
        rows += check_rows(miss, _MAX_VALUE_CHARS[depth], with_links=depth != "brief")
    title = cause.title
    rows = [
        (label, text)
        for label, text in rows
        if label not in ("check", "problem") or not title.endswith(f": {text.removesuffix('.')}")
    ]
    return rows + step_rows(misses[0])


def _rows(cause: Cause, shown: list[Miss], number: int, depth: Depth) -> list[Row]:
    is_brief = depth == "brief"
    first, *others = map(plain, cause.test_ids)
    rows = [("step", first), *_exchange_rows(cause, shown, depth)]
    unshown = cause.misses[_MAX_CHECKS[depth] :]
    if unshown and is_rule(cause.example):  # each finding of a rule is a fix of its own
        findings = dict.fromkeys(map(_in_one_line, unshown))
        rows += [("also", each) for each in some(findings, _MAX_FINDINGS[depth])]
    elif unshown and not is_about_context(cause.example):
        more = count(len(unshown), "more check")
        rows.append(("also", f"{more} of this step (--cause {number})"))
    if not is_brief or is_schema_rule(cause.example):  # that rule finds one field at a time
        rows += [("related", each) for each in some(cause.other_faults, _MAX_STEPS[depth])]
    if is_brief:
        return _shortened(rows)
    return rows + [("also", each) for each in some(others, _MAX_STEPS[depth])]


def _in_one_line(miss: Miss) -> str:
    field = f" ({miss.check.path})" if miss.check.path else ""
    return plain(f"{miss.check.error or miss.check.description}{field}")


def _shortened(rows: list[Row]) -> list[Row]:
    kept = [
        (label, plain(text, _BRIEF_CHARS.get(label, len(text)), counted=False))
        for label, text in rows
        if label not in ("spec", "output")
    ]
    return kept + [row for row in rows if row[0] == "output"][-_BRIEF_OUTPUT_LINES:]


def _print_evidence(page: Page, miss: Miss) -> None:
    check, step = miss.check, miss.step
    if step is None:
        return
    request = check.request or step.request
    reply = check.response.payload if is_rule(miss) and check.response else reply_of(step)
    exchange = {"request": request.payload if request else MISSING, "reply": reply}
    for label, payload in exchange.items():
        if payload is not MISSING:
            # On one line, so that it can be pasted or piped.
            page.line((f"    {label:<9}", "dim"), (value(payload, _MAX_EVIDENCE_CHARS), ""))
    if step.curl:
        page.line(("    curl", "dim"))
        for line in command(step.curl).split("\n"):
            page.line((line, "dim"))
