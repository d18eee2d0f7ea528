"""What went wrong in a run, grouped so that one bug is one cause however many steps it fails."""

import re
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator
from typing import Literal

from msgspec import Struct, convert
from msgspec.structs import replace

from adcp_grade.jsonvalue import MISSING, Json, show, strings_in
from adcp_grade.model import Origin
from adcp_grade.report.text import command, count, plain, some, value
from adcp_grade.results import (
    AssertionResult,
    RunResult,
    SchemaIssue,
    StepResult,
    StoryboardResult,
    ValidationResult,
)

Kind = Literal["failure", "known", "tolerated", "advisory", "not_graded"]
Row = tuple[str, str]  # a label, and text that is safe to show

ORIGINS: dict[Origin, str] = {"official": "Official", "builtin": "Built-in", "file": "From files"}
TAGS: dict[Kind, str] = {
    "failure": "FAILED",
    "known": "KNOWN",
    "tolerated": "TOLERATED",
    "advisory": "ADVISORY",
    "not_graded": "NOT GRADED",
}
RULES_STORYBOARD = "protocol_rules"
_MAX_ISSUES = 5
_INDEX = re.compile(r"(?<=[/\[.])\d+(?=[/\].]|$)")
_VARIABLE = re.compile(r"[\w-]*\d[\w-]*")  # an id, a count or a time


class Finding(Struct, kw_only=True):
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


class Cause(Struct, kw_only=True):
    kind: Kind
    findings: list[Finding]  # those of its first step
    test_ids: list[str]
    tasks: list[str]

    @property
    def example(self) -> Finding:
        return self.findings[0]

    @property
    def extent(self) -> str:
        steps = count(len(self.test_ids), "step" if self.example.step else "storyboard")
        return f"{steps}, {ORIGINS[self.example.storyboard.origin].lower()}"

    @property
    def title(self) -> str:
        check = self.example.check
        subject = " ".join(filter(None, [check.check, _field(check)]))
        return plain(f"{subject} in {', '.join(some(self.tasks, 2))}" if self.tasks else subject)


def invariant_id(storyboard: StoryboardResult, assertion: AssertionResult) -> str:
    return f"{storyboard.storyboard_id}/invariants/{assertion.assertion_id}"


def seen_at(finding: Finding) -> list[str]:
    """The steps whose exchanges broke a rule that is judged over the whole run."""
    is_rule = finding.storyboard.storyboard_id == RULES_STORYBOARD
    return strings_in(finding.check.observations) if is_rule else []


def schema_issues(check: ValidationResult) -> list[SchemaIssue]:
    """The issues behind a missed schema check, in the schema mode that decided it."""
    return convert(check.actual, list[SchemaIssue]) if check.strict and check.actual else []


def generalised(path: str) -> str:
    """A path or pointer with `*` for each index: which item is wrong varies between runs."""
    return _INDEX.sub("*", path)


def with_a_reason(step: StepResult) -> StepResult:
    """The step, given a missed check if it failed with none to blame."""
    if step.passed or step.skipped or any(check.blocks for check in step.validations):
        return step
    error = step.error or "The step failed."
    reason = ValidationResult(check="step", passed=False, description="", error=error)
    return replace(step, validations=[reason, *step.validations])


def step_findings(storyboard: StoryboardResult, step: StepResult) -> list[Finding]:
    checks = [c for c in with_a_reason(step).validations if not c.passed or c.not_applicable]
    return [
        Finding(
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


def invariant_findings(storyboard: StoryboardResult) -> list[Finding]:
    """Failed invariants of the whole storyboard. One of a single step is a check of that step."""
    return [
        Finding(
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
        if not assertion.passed and assertion.scope == "storyboard"
    ]


def all_findings(result: RunResult) -> Iterator[Finding]:
    for storyboard in result.storyboards:
        for step in storyboard.steps():
            yield from step_findings(storyboard, step)
        yield from invariant_findings(storyboard)


def _kind(step: StepResult, check: ValidationResult) -> Kind:
    if check.not_applicable:
        return "not_graded"
    if not check.blocks:
        return "advisory"
    if step.outcome == "tolerated":
        return "tolerated"
    return "failure" if check.known_failure is None else "known"


def causes(findings: Iterable[Finding]) -> list[Cause]:
    """Widest first. Checks that miss on exactly the same steps are taken for one cause."""
    alike: dict[Hashable, dict[str, Finding]] = {}
    for finding in findings:
        key = (finding.kind, _signature(finding))
        alike.setdefault(key, {}).setdefault(finding.test_id, finding)
    merged: dict[Hashable, Cause] = {}
    for by_step in alike.values():
        first = next(iter(by_step.values()))
        tasks = dict.fromkeys(f.step.task for f in by_step.values() if f.step and f.step.task)
        blank = Cause(kind=first.kind, findings=[], test_ids=list(by_step), tasks=list(tasks))
        merged.setdefault((first.kind, *by_step), blank).findings.append(first)
    return sorted(merged.values(), key=lambda cause: -len(cause.test_ids))


def _signature(finding: Finding) -> Hashable:
    check = finding.check
    if check.not_applicable:
        return check.check, _VARIABLE.sub("", check.note or "")
    if issues := schema_issues(check):
        return frozenset((generalised(i.instance_path), i.keyword, i.missing_field) for i in issues)
    if check.check == "invariant":
        return check.path
    if field := _field(check):
        # The expected value is often the step's own id, so what the agent sent tells bugs apart.
        return check.check, field, _VARIABLE.sub("", show(check.actual)[:200])
    return check.check, _VARIABLE.sub("", check.error or check.description)


def _field(check: ValidationResult) -> str:
    return generalised(check.path or check.json_pointer or "")


def check_rows(check: ValidationResult) -> list[Row]:
    """What was checked, and what was found."""
    promoted = "[REQUIRED, was advisory] " if check.severity_promoted_from_advisory else ""
    rows = [("check", promoted + check.description), ("problem", check.error or "")]
    if issues := schema_issues(check):
        lines = (f"{issue.instance_path or '/'}: {issue.message}" for issue in issues)
        rows = [rows[0], ("expected", f"a reply that fits {check.schema_id or 'its schema'}")]
        rows += [("actual", line) for line in some(lines, _MAX_ISSUES)]
    elif not check.not_applicable and check.check != "invariant":
        rows.append(("field", check.path or check.json_pointer or ""))
        if check.expected is not MISSING or check.actual is not MISSING:
            expected = "" if check.expected is MISSING else show(check.expected)
            rows += [("expected", expected), ("actual", show(check.actual))]
    rows += [("note", check.note or ""), ("fix", check.remediation or "")]
    rows.append(("reason", check.known_failure or ""))
    return [(label, plain(text)) for label, text in rows if text]


def step_rows(finding: Finding) -> list[Row]:
    """What the step as a whole adds to its checks."""
    step = finding.step
    if step is None:
        return []
    rows = []
    if step.error and all(step.error != check.error for check in step.validations):
        rows += [("error", plain(step.error))] if step.error != finding.check.error else []
    if step.agent_url and len(finding.storyboard.agent_urls) > 1:
        rows.append(("replica", plain(step.agent_url)))
    for hint in step.hints:
        message = hint.get("message")
        rows.append(("hint", plain(message) if isinstance(message, str) else value(hint)))
    if step.spec_url:
        rows.append(("spec", plain(step.spec_url)))
    return rows


def explain(findings: list[Finding]) -> list[Row]:
    """Everything to say about the findings of one step, short of its evidence."""
    rows = [row for finding in findings for row in check_rows(finding.check)]
    return rows + step_rows(findings[0])


def rerun_command(finding: Finding) -> str | None:
    """A storyboard's steps share one command, so an invariant can borrow theirs."""
    steps = [finding.step] if finding.step else finding.storyboard.steps()
    return next((step.rerun for step in steps if step.rerun), None)


def as_text(findings: list[Finding]) -> str:
    """The findings of one step as plain lines, with the commands that repeat it."""
    if not findings:
        return ""
    lines = []
    for finding in findings:
        lines.append(f"[{TAGS[finding.kind]}] {plain(finding.check.check)}")
        lines += [f"  {label}: {text}" for label, text in check_rows(finding.check)]
    first = findings[0]
    lines += [f"{label}: {text}" for label, text in step_rows(first)]
    if step := first.step:
        lines += [f"request: {value(step.request.payload, 2000)}"] if step.request else []
        lines += [f"reply: {value(reply_of(step), 2000)}"] if reply_of(step) is not MISSING else []
    commands = {"rerun": rerun_command(first), "curl": step.curl if step else None}
    lines += [f"{label}:\n{command(text)}" for label, text in commands.items() if text]
    return "\n".join(lines)


def reply_of(step: StepResult) -> Json:
    """The payload that was checked, or failing that whatever came back."""
    if step.response not in (MISSING, None) or step.response_record is None:
        return step.response
    return step.response_record.payload
