"""Misses grouped so that one bug is one cause, however many steps and checks it fails."""

import re
from collections import Counter
from collections.abc import Hashable, Iterable, Mapping

from msgspec import Struct

from adcp_grade.core.defects import generalised
from adcp_grade.core.text import count, plain, some
from adcp_grade.report.roots import (
    field_of,
    field_of_task_result,
    is_about_context,
    is_other_branch,
    is_schema_rule,
    task_of,
    with_one_root,
)
from adcp_grade.results.misses import (
    ORIGINS,
    Kind,
    Miss,
    absent_field,
    is_rule,
    schema_issues,
)
from adcp_grade.results.records import Origin, SchemaIssue

_MAX_TITLE_CHARS = 140
_MISSING, _BROKEN = "is missing", "breaks the schema"


class Cause(Struct, kw_only=True):
    kind: Kind
    misses: list[Miss]  # those of the step that shows it best
    test_ids: list[str]  # that step first
    tasks: list[str]
    origins: list[Origin]
    elsewhere: list[Miss] = []  # those of its other steps
    unlocks: int = 0  # skipped steps that wait for its steps

    @property
    def example(self) -> Miss:
        return self.misses[0]

    @property
    def origin(self) -> Origin:
        return self.origins[0]

    @property
    def reach(self) -> str:
        example = self.example
        noun = "step" if example.step else "storyboard"
        if is_rule(example) and len(self.test_ids) == 1:
            noun = "rule"
        return count(len(self.test_ids), noun)

    @property
    def extent(self) -> str:
        origins = " and ".join(ORIGINS[each].lower() for each in self.origins)
        blocked = f", blocks {self.unlocks:,} more" if self.unlocks else ""
        return f"{self.reach}, {origins}{blocked}"

    @property
    def other_faults(self) -> list[str]:
        """What its other steps found that its example does not show."""
        shown = {each for miss in self.misses for each in _faults(miss)}
        advice = (
            m for m in self.elsewhere if m.check.check != "any_of" and not is_other_branch(m.step)
        )
        found = dict.fromkeys(each for miss in advice for each in _faults(miss))
        return [plain(each) for each in found if each not in shown]

    @property
    def title(self) -> str:
        """Where the fault is, and what it is, in words."""
        tasks = plain(", ".join(some(self.tasks, 2)), _MAX_TITLE_CHARS)
        fault = plain(_fault(self.example), _MAX_TITLE_CHARS, counted=False)
        return f"{tasks}: {fault}" if tasks else fault


def causes(misses: Iterable[Miss], waiting: Mapping[str, int] | None = None) -> list[Cause]:
    """Those whose fix clears and unlocks the most steps come first, and official ones in a tie.

    `waiting` counts the skipped steps behind each failed one.
    """
    merged: dict[Hashable, list[Miss]] = {}
    for group in with_one_root(list(misses)):
        # Checks that miss on just the same steps are one cause.
        steps = frozenset(miss.test_id for miss in group)
        merged.setdefault((group[0].kind, steps), []).extend(group)
    found = [_cause(group, Counter(waiting)) for group in merged.values()]
    order = list(ORIGINS)
    return sorted(found, key=lambda c: (-len(c.test_ids) - c.unlocks, order.index(c.origin)))


def _cause(group: list[Miss], waiting: Counter[str]) -> Cause:
    ranked = sorted(group, key=_poorness_as_example)
    best = ranked[0]
    test_ids = list(dict.fromkeys(miss.test_id for miss in ranked))
    origins = {miss.storyboard.origin for miss in group}
    tasks = [task_of(miss) for miss in ranked if miss.check.check != "any_of"]
    return Cause(
        kind=best.kind,
        misses=[miss for miss in ranked if _is_beside(miss, best)],
        elsewhere=[miss for miss in ranked if not _is_beside(miss, best)],
        test_ids=test_ids,
        tasks=list(dict.fromkeys(filter(None, tasks))),
        origins=[each for each in ORIGINS if each in origins],
        unlocks=sum(waiting[each] for each in test_ids),
    )


def _is_beside(miss: Miss, other: Miss) -> bool:
    return miss.test_id == other.test_id and miss.step is other.step


def _poorness_as_example(miss: Miss) -> tuple[bool, bool, int, bool]:
    is_any_of = miss.check.check == "any_of"
    return is_other_branch(miss.step), is_any_of, -len(schema_issues(miss.check)), is_rule(miss)


def _faults(miss: Miss) -> list[str]:
    if issues := schema_issues(miss.check):
        return [_schema_fault([issue]) for issue in issues]
    return [_fault(miss)]


def _schema_fault(issues: list[SchemaIssue]) -> str:
    fields = dict.fromkeys(generalised(issue.paths[0]) for issue in issues)
    first = next(iter(fields)) or "the reply"
    if len(fields) > 1:
        return f"{first} and {count(len(fields) - 1, 'more field')} break the schema"
    return f"{first} {_MISSING if issues[0].missing_field else _BROKEN}"


def _fault(miss: Miss) -> str:
    check = miss.check
    if check.not_applicable:
        return check.check
    if is_schema_rule(miss):
        is_missing = any(each.code.endswith(":required") for each in check.defects)
        return f"{field_of(miss) or 'the reply'} {_MISSING if is_missing else _BROKEN}"
    if is_rule(miss):
        # With no call to blame, the words of the finding say more than the rule's title.
        broken = check.description if task_of(miss) else check.error or check.description
        return f"rule broken: {broken.removesuffix('.')}"
    if issues := schema_issues(check):
        return _schema_fault(issues)
    if check.check == "invariant":
        return f"{check.path} does not hold"
    if check.check == "any_of":
        return check.description.removesuffix(".")
    if is_about_context(miss):
        return "the request's context is not echoed"
    if fault := _field_fault(miss):
        return fault
    if check.check == "error_code" and isinstance(check.actual, str):
        return f"the error code {check.actual} is wrong"
    if check.check == "expect_error" and miss.step and miss.step.title in (check.error or ""):
        return f"not refused: {miss.step.title}"
    return (check.error or check.description or check.check).removesuffix(".")


def _field_fault(miss: Miss) -> str:
    check = miss.check
    if in_result := field_of_task_result(miss):
        return f"the result of the finished task has no {in_result}"
    if absent := absent_field(miss):
        if absent.endswith("]"):
            return f"{generalised(absent.rpartition('[')[0])} has too few items"
        return f"{generalised(absent)} is missing"
    if check.check.endswith("field_absent"):
        if re.search(r"\[\d+\]$", check.path or ""):
            return f"{field_of(miss).rpartition('[')[0]} has too many items"
        return f"{field_of(miss)} must be absent"
    if "field_" in check.check and check.path:
        return f"{field_of(miss)} is wrong"
    return ""
