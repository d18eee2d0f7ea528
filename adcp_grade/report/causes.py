"""Misses grouped so that one bug is one cause, however many steps and checks it fails."""

import re
from collections.abc import Hashable, Iterable

from msgspec import Struct

from adcp_grade.core.defects import generalised
from adcp_grade.core.jsonvalue import show
from adcp_grade.core.text import count, plain, some
from adcp_grade.results.misses import (
    ORIGINS,
    Kind,
    Miss,
    absent_field,
    is_rule,
    schema_issues,
)
from adcp_grade.results.records import Origin

_VARIABLE = re.compile(r"(?<![\w-])(?=[\w-]*\d)[\w-]+")  # an id, a count or a time
_MAX_TITLE_CHARS = 140


class Cause(Struct, kw_only=True):
    kind: Kind
    misses: list[Miss]  # those of its first step
    test_ids: list[str]
    tasks: list[str]

    @property
    def example(self) -> Miss:
        return self.misses[0]

    @property
    def origin(self) -> Origin:
        return self.example.storyboard.origin

    @property
    def reach(self) -> str:
        example = self.example
        noun = "rule" if is_rule(example) else "step" if example.step else "storyboard"
        return count(len(self.test_ids), noun)

    @property
    def extent(self) -> str:
        return f"{self.reach}, {ORIGINS[self.origin].lower()}"

    @property
    def title(self) -> str:
        """Where the fault is, and what it is, in words."""
        tasks = plain(", ".join(some(self.tasks, 2)), _MAX_TITLE_CHARS)
        fault = plain(_fault(self.example), _MAX_TITLE_CHARS, counted=False)
        return f"{tasks}: {fault}" if tasks else fault


def causes(misses: Iterable[Miss]) -> list[Cause]:
    """Official first, then widest first. Checks that miss on just the same steps are one cause."""
    alike: dict[Hashable, dict[str, Miss]] = {}
    for miss in misses:
        key = (miss.kind, miss.storyboard.origin, _signature(miss))
        alike.setdefault(key, {}).setdefault(miss.test_id, miss)
    merged: dict[Hashable, Cause] = {}
    for by_step in alike.values():
        first = next(iter(by_step.values()))
        tasks = dict.fromkeys(filter(None, map(_task, by_step.values())))
        blank = Cause(kind=first.kind, misses=[], test_ids=list(by_step), tasks=list(tasks))
        merged.setdefault((first.kind, *by_step), blank).misses.append(first)
    order = list(ORIGINS)
    return sorted(merged.values(), key=lambda c: (order.index(c.origin), -len(c.test_ids)))


def _task(miss: Miss) -> str:
    if is_rule(miss) and miss.check.request:
        return miss.check.request.operation
    return miss.step.task if miss.step else ""


def _signature(miss: Miss) -> Hashable:
    check = miss.check
    if check.not_applicable:
        return check.check, _steady(check.note or "")
    if issues := schema_issues(check):
        return frozenset((generalised(i.instance_path), i.keyword, i.missing_field) for i in issues)
    if check.check == "invariant":
        return check.path
    if absent := absent_field(miss):
        return "absent", generalised(absent)
    if field := _field(miss):
        # The expected value is often the step's own id, so what the agent sent tells bugs apart.
        return check.check, field, _steady(show(check.actual))
    # Two tools that each accept a bad request have two bugs, though the message is the same.
    task = _task(miss) if check.check == "expect_error" else ""
    return check.check, task, _steady(check.error or check.description)


def _steady(text: str) -> str:
    return _VARIABLE.sub("", text[:200])


def _field(miss: Miss) -> str:
    return generalised(miss.check.path or miss.check.json_pointer or "")


def _fault(miss: Miss) -> str:
    check = miss.check
    if check.not_applicable:
        return check.check
    if is_rule(miss):
        return f"rule broken: {check.description}"
    if issues := schema_issues(check):
        where, missing = generalised(issues[0].instance_path), issues[0].missing_field
        if missing:
            return f"{where}/{missing} is missing"
        return f"{where or 'the reply'} breaks the schema"
    if check.check == "invariant":
        return f"{check.path} does not hold"
    if absent := absent_field(miss):
        if absent.endswith("]"):
            return f"{generalised(absent.rpartition('[')[0])} has too few items"
        return f"{generalised(absent)} is missing"
    if check.check.endswith("field_absent"):
        if re.search(r"\[\d+\]$", check.path or ""):
            return f"{_field(miss).rpartition('[')[0]} has too many items"
        return f"{_field(miss)} must be absent"
    if "field_" in check.check and check.path:
        return f"{_field(miss)} is wrong"
    if check.check == "error_code" and isinstance(check.actual, str):
        return f"the error code {check.actual} is wrong"
    return (check.error or check.description or check.check).removesuffix(".")
