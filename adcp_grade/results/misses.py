"""What went wrong in a run, as reports show it: each check that missed or was not graded."""

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from typing import Literal

from msgspec import Struct, convert
from msgspec.structs import replace

from adcp_grade.core import paths
from adcp_grade.core.jsonvalue import MISSING, as_object, strings_in
from adcp_grade.core.text import plain
from adcp_grade.results.clipping import was_clipped
from adcp_grade.results.records import (
    AssertionResult,
    Origin,
    RunResult,
    SchemaIssue,
    StepResult,
    StoryboardResult,
    ValidationResult,
)

Kind = Literal["failure", "known", "tolerated", "advisory", "not_graded"]

ORIGINS: dict[Origin, str] = {"official": "Official", "builtin": "Built-in", "file": "From files"}
TAGS: dict[Kind, str] = {
    "failure": "FAILED",
    "known": "KNOWN",
    "tolerated": "TOLERATED",
    "advisory": "ADVISORY",
    "not_graded": "NOT GRADED",
}
_SEGMENT_END = re.compile(r"(?<=.)(?:[.\[]|$)")


class Miss(Struct, kw_only=True):
    """One missed check, one failed invariant, or one step that failed with no check to blame."""

    kind: Kind
    test_id: str
    storyboard: StoryboardResult
    check: ValidationResult
    step: StepResult | None = None

    @property
    def message(self) -> str:
        check = self.check
        return plain(check.error or check.note or check.description or check.check, 200)


def invariant_id(storyboard: StoryboardResult, assertion: AssertionResult) -> str:
    return f"{storyboard.storyboard_id}/invariants/{assertion.assertion_id}"


def is_rule(miss: Miss) -> bool:
    """Whether it comes from the rules that are judged over every exchange of the run."""
    return miss.storyboard.is_rules


def seen_in(miss: Miss) -> list[str]:
    """The steps whose exchanges broke a rule."""
    return strings_in(miss.check.observations) if is_rule(miss) else []


def absent_field(miss: Miss) -> str:
    """The outermost part of a check's path that the reply lacks, which is what to add."""
    check, reply = miss.check, miss.step.response if miss.step else MISSING
    reads_a_path = "field_" in check.check or check.check.startswith("capture_")
    if not (reads_a_path and check.path and check.actual is None and isinstance(reply, dict)):
        return ""
    if was_clipped(reply):  # a gap in it then proves nothing
        return ""
    with suppress(paths.PathError):  # a plugin's check may name its field in another way
        for boundary in _SEGMENT_END.finditer(check.path):
            part = check.path[: boundary.start()]
            if not paths.resolve_all(reply, part):
                return part
    return ""


def schema_issues(check: ValidationResult) -> list[SchemaIssue]:
    """The issues behind a missed schema check, in the schema mode that decided it."""
    return convert(check.actual, list[SchemaIssue]) if check.strict and check.actual else []


def with_a_reason(step: StepResult) -> StepResult:
    """The step, given a missed check if it failed with none to blame."""
    if not step.missed or any(check.blocks for check in step.validations):
        return step
    error = step.error or "The step failed."
    reason = ValidationResult(check="step", passed=False, description="", error=error)
    return replace(step, validations=[reason, *step.validations])


def step_misses(storyboard: StoryboardResult, step: StepResult) -> list[Miss]:
    """A skipped step may carry a missed check that says why. That is no fault of the agent."""
    checks = [
        check
        for check in with_a_reason(step).validations
        if check.not_applicable or (check.missed and not step.skipped)
    ]
    return [
        Miss(
            kind=_kind(step, check),
            test_id=step.test_id,
            storyboard=storyboard,
            check=check,
            step=step,
        )
        for check in checks
    ]


def named_steps(storyboard: StoryboardResult) -> Iterator[tuple[str, StepResult]]:
    """Each step with a name of its own: its id, numbered when a later pass repeats it."""
    seen: Counter[str] = Counter()
    for step in storyboard.steps():
        seen[step.test_id] += 1
        repeat = seen[step.test_id]
        yield step.test_id + (f" (pass {repeat})" if repeat > 1 else ""), step


def invariant_misses(storyboard: StoryboardResult) -> list[Miss]:
    """Failed invariants of the whole storyboard. One of a single step is a check of that step."""
    return [
        Miss(
            kind="failure" if assertion.known_failure is None else "known",
            test_id=invariant_id(storyboard, assertion),
            storyboard=storyboard,
            check=ValidationResult(
                check="invariant",
                passed=False,
                path=assertion.assertion_id,
                description=assertion.description,
                error=assertion.error,
                remediation=(assertion.hint or {}).get("message"),
                known_failure=assertion.known_failure,
            ),
        )
        for assertion in storyboard.assertions
        if assertion.fails_storyboard
    ]


def all_misses(result: RunResult) -> Iterator[Miss]:
    for storyboard in result.storyboards:
        for step in storyboard.steps():
            yield from step_misses(storyboard, step)
        yield from invariant_misses(storyboard)


def by_exchange(misses: list[Miss]) -> list[list[Miss]]:
    """The misses of one step in groups, each with a step that holds the group's own exchange.

    A rule's findings come from many calls, while its step holds only the first of them.
    """
    step = misses[0].step
    if step is None or not is_rule(misses[0]):
        return [misses]
    groups: list[list[Miss]] = []
    for miss in misses:
        group = next((each for each in groups if _call_of(each[0]) == _call_of(miss)), None)
        if group is None:
            groups.append([replace(miss, step=_with_call_of(step, miss.check))])
        else:
            group.append(replace(miss, step=group[0].step))
    return groups


def _call_of(miss: Miss) -> tuple[object, object]:
    return miss.check.request, miss.check.response


def _with_call_of(step: StepResult, check: ValidationResult) -> StepResult:
    """A check keeps the whole message. If its payload is not plain to see, nothing is marked."""
    if (check.request, check.response) == (step.request, step.response_record):
        return step
    message = as_object(check.response.payload) if check.response else {}
    return replace(
        step,
        request=check.request,
        response_record=check.response,
        response=message.get("structuredContent", MISSING),
        curl=None,
    )


def _kind(step: StepResult, check: ValidationResult) -> Kind:
    if check.not_applicable:
        return "not_graded"
    if not check.blocks:
        return "advisory"
    if step.outcome == "tolerated":
        return "tolerated"
    return "failure" if check.known_failure is None else "known"
