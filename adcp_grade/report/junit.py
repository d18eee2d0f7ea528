"""JUnit XML, to Jenkins's schema. It holds a failure or an error unless the run passed."""

from collections import Counter
from collections.abc import Iterator
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from adcp_grade.core.text import plain
from adcp_grade.report.miss_rows import as_text
from adcp_grade.report.overview import Overview, overview, summary_text
from adcp_grade.results.misses import (
    Miss,
    invariant_misses,
    named_steps,
    step_misses,
)
from adcp_grade.results.records import BaselineRecord, RunResult, StepResult, StoryboardResult

_NAME = "adcp-grade"
_UNCOUNTED = {"known": "Known failure", "tolerated": "Tolerated failure in an optional phase"}


def render(result: RunResult) -> str:
    suites = [_run_suite(result, overview(result)), *map(_storyboard_suite, result.storyboards)]
    root = Element("testsuites", name=_NAME, time=_seconds(result.run_summary.run.duration_ms))
    for total in ("tests", "failures", "errors"):  # the schema allows no `skipped` here
        root.set(total, str(sum(int(suite.attrib[total]) for suite in suites)))
    root.extend(suites)
    indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(root, encoding="unicode")}\n'


def _run_suite(result: RunResult, view: Overview) -> Element:
    """The run's summary, and a case for each thing that is wrong with the run as a whole."""
    run = result.run_summary.run
    cases = []
    if not result.has_verdict:
        cases.append(_case(f"{_NAME}/run", _NAME, "error", view.headline, type=result.status))
    for claim, line in zip(result.run_summary.claims, view.claims, strict=True):
        if not claim.shown and not run.stopped:
            name, message = f"claims/{line.name}", line.why_not_shown
            if claim.accepted:
                cases.append(_case(name, _NAME, "skipped", message))
            else:
                cases.append(_case(name, _NAME, "error", message, type="not_shown"))
    cases += [_case(each, _NAME, "skipped", "Not run") for each in run.not_run]
    if run.baseline:
        cases += _baseline_cases(run.baseline)
    facts = [("status", result.status), *view.facts, *(("banner", text) for text in view.banners)]
    facts += [(f"claim.{claim.name}", claim.verdict) for claim in view.claims]
    suite = _suite(_NAME, cases, facts, run.duration_ms if cases else 0)
    SubElement(suite, "system-out").text = summary_text(view)
    return suite


def _baseline_cases(baseline: BaselineRecord) -> Iterator[Element]:
    for test_id, cause in baseline.lost_steps.items():
        message = f"The baseline has this step graded, and now it is not: {cause}"
        yield _case(f"baseline/{test_id}", _NAME, "failure", message, type="baseline")
    for entry in baseline.now_passing:
        message = "This known failure now passes: remove it from the baseline."
        yield _case(f"baseline/{entry}", _NAME, "failure", message, type="baseline")


def _storyboard_suite(storyboard: StoryboardResult) -> Element:
    facts = [("origin", storyboard.origin), ("track", plain(storyboard.track))]
    cases = list(_cases(storyboard))
    return _suite(storyboard.storyboard_id, cases, facts, storyboard.total_duration_ms)


def _cases(storyboard: StoryboardResult) -> Iterator[Element]:
    group = f"{storyboard.origin}.{storyboard.storyboard_id}"
    for name, step in named_steps(storyboard):
        case = _step_case(name, group, step, step_misses(storyboard, step))
        case.set("time", _seconds(step.duration_ms))
        yield case
    for miss in invariant_misses(storyboard):
        yield _graded_case(miss.test_id, group, [miss])


def _step_case(name: str, group: str, step: StepResult, misses: list[Miss]) -> Element:
    if not step.skipped:
        return _graded_case(name, group, misses)
    why = f"{step.skip_reason or step.skip.reason}: {step.skip.detail}" if step.skip else "skipped"
    if not step.applies:
        why = f"Does not apply to this agent. {why}"
    return _case(name, group, "skipped", plain(why), as_text(misses))


def _graded_case(name: str, group: str, misses: list[Miss]) -> Element:
    text = as_text(misses)
    for miss in misses:
        if miss.kind == "failure":
            kind = plain(miss.check.check)
            return _case(name, group, "failure", miss.message, text, type=kind)
    for miss in misses:
        if miss.kind in _UNCOUNTED:
            message = f"{_UNCOUNTED[miss.kind]}: {miss.message}"
            return _case(name, group, "skipped", message, text)
    case = Element("testcase", name=plain(name), classname=plain(group))
    if text:
        SubElement(case, "system-out").text = text
    return case


def _case(name: str, group: str, tag: str, message: str, text: str = "", **more: str) -> Element:
    case = Element("testcase", name=plain(name), classname=plain(group))
    SubElement(case, tag, more, message=message).text = text or message
    return case


def _suite(name: str, cases: list[Element], facts: list[tuple[str, str]], ms: float) -> Element:
    tags = Counter(child.tag for case in cases for child in case)
    suite = Element(
        "testsuite",
        name=plain(name),
        tests=str(len(cases)),
        failures=str(tags["failure"]),
        errors=str(tags["error"]),
        skipped=str(tags["skipped"]),
        time=_seconds(ms),
    )
    properties = SubElement(suite, "properties")
    for label, text in facts:
        SubElement(properties, "property", name=label.lower(), value=text)
    suite.extend(cases)
    return suite


def _seconds(milliseconds: float) -> str:
    return f"{max(milliseconds, 0) / 1000:.3f}"
