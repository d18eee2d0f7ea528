"""Which misses have one root. Each gets marks, and misses that share a mark are one bug."""

import re
from collections.abc import Hashable, Iterator

from adcp_grade.core.defects import generalised
from adcp_grade.core.jsonvalue import show
from adcp_grade.core.paths import COMPLETION_PREFIX
from adcp_grade.results.misses import Miss, absent_field, is_rule, schema_issues, seen_in
from adcp_grade.results.records import StepResult
from adcp_grade.results.requirements import SCHEMA_RULE

_VARIABLE = re.compile(r"(?<![\w-])(?=[\w-]*\d)[\w-]+")  # an id, a count or a time
_CONTEXT, _BARE_ERROR = "the context is not echoed", "an error has no AdCP code"
# Rules that say of every reply what storyboards check step by step.
_ROOT_OF_RULE = {"context_echoed": _CONTEXT, "error_is_structured": _BARE_ERROR}
_ON_THE_OUTCOME = ("expect_error", "task_success")


def task_of(miss: Miss) -> str:
    if is_rule(miss) and miss.check.request:
        return miss.check.request.operation
    return miss.step.task if miss.step else ""


def field_of(miss: Miss) -> str:
    return generalised(miss.check.path or miss.check.json_pointer or "")


def field_of_task_result(miss: Miss) -> str:
    """The field, if a capture looked for it in the result of a finished task."""
    path = miss.check.path or ""
    return path.removeprefix(COMPLETION_PREFIX) if path.startswith(COMPLETION_PREFIX) else ""


def is_about_context(miss: Miss) -> bool:
    if is_rule(miss):
        return _ROOT_OF_RULE.get(miss.check.check) == _CONTEXT
    is_echo = miss.check.check.endswith(("field_present", "field_value"))
    return is_echo and (miss.check.path or "").partition(".")[0] == "context"


def is_schema_rule(miss: Miss) -> bool:
    return is_rule(miss) and miss.check.check == SCHEMA_RULE


def is_bare_error(miss: Miss) -> bool:
    """A refusal with no AdCP code. Only then does the check have a remedy and no actual code."""
    check = miss.check
    return check.check == "error_code" and bool(check.remediation) and not check.actual


def is_other_branch(step: StepResult | None) -> bool:
    """One of several alternatives, and not the way that the agent went. It is no advice."""
    if step is None or step.alternative_for is None:
        return False
    return any(check.blocks and check.check in _ON_THE_OUTCOME for check in step.validations)


def with_one_root(misses: list[Miss]) -> list[list[Miss]]:
    """Groups of misses, each in the order of the run."""
    leaders = list(range(len(misses)))

    def leader_of(index: int) -> int:
        while leaders[index] != index:
            leaders[index] = leaders[leaders[index]]
            index = leaders[index]
        return index

    marker = _Marker(misses)
    first_with: dict[Hashable, int] = {}
    for index, miss in enumerate(misses):
        for mark in marker.marks(miss):
            other = first_with.setdefault((miss.kind, mark), index)
            leaders[leader_of(index)] = leader_of(other)
    groups: dict[int, list[Miss]] = {}
    for index, miss in enumerate(misses):
        groups.setdefault(leader_of(index), []).append(miss)
    return list(groups.values())


class _Marker:
    def __init__(self, misses: list[Miss]) -> None:
        self._in_schemas = {mark for miss in misses for mark in _schema_marks(miss)}
        self._seen_by_rules = {
            (test_id, field_of(miss)) for miss in misses for test_id in seen_in(miss)
        }
        self._seen_by_steps = {(miss.test_id, field_of(miss)) for miss in misses}
        self._signatures: set[Hashable] = set()
        self._branch_sets: set[Hashable] = set()  # those that have their cause

    def marks(self, miss: Miss) -> Iterator[Hashable]:
        check, step = miss.check, miss.step
        if check.not_applicable:
            yield check.check, _steady(check.note or "")
            return
        board = miss.storyboard.storyboard_id
        if check.check == "any_of" and isinstance(check.expected, list):
            yield from (("branches", board, str(flag)) for flag in check.expected)
            return
        if step and step.alternative_for:
            branches = "branches", board, step.alternative_for
            if is_other_branch(step):
                yield branches
                return
            if branches not in self._branch_sets:
                self._branch_sets.add(branches)
                yield branches
        if in_schema := _schema_marks(miss):
            yield from in_schema
        elif is_rule(miss):
            yield _ROOT_OF_RULE.get(check.check, miss.test_id)
            if field := field_of(miss):
                places = ((test_id, field) for test_id in seen_in(miss))
                yield from (("seen", *place) for place in places if place in self._seen_by_steps)
                # A step may send many requests, so two rules share a root only in the same one.
                if check.request:
                    yield "request", show(check.request.payload), field
        else:
            signature = self._signature(miss)
            yield signature
            if self._is_first_of_a_field(miss, signature):
                yield "fields", miss.test_id
            if (miss.test_id, field_of(miss)) in self._seen_by_rules:
                yield "seen", miss.test_id, field_of(miss)

    def _is_first_of_a_field(self, miss: Miss, signature: Hashable) -> bool:
        """Wrong fields that first show in one reply are mostly one bug, such as the wrong item."""
        is_new = signature not in self._signatures
        self._signatures.add(signature)
        is_general = signature == _CONTEXT or signature in self._in_schemas
        return is_new and not is_general and miss.check.check.startswith("field_")

    def _signature(self, miss: Miss) -> Hashable:
        check, task = miss.check, task_of(miss)
        if check.check == "invariant":
            return check.path
        if is_about_context(miss):
            return _CONTEXT
        if is_bare_error(miss):
            return _BARE_ERROR
        absent = generalised(absent_field(miss))
        if (in_schema := ("schema", task, absent or field_of(miss))) in self._in_schemas:
            return in_schema
        if absent:
            return "absent", absent
        if field := field_of(miss):
            # The expected value is often the step's own id: what the agent sent tells bugs apart.
            return check.check, field, _steady(show(check.actual))
        if check.check == "expect_error" and check.requirements:
            return check.check, task, check.requirements[0].id
        # Two tools that each accept a bad request have two bugs, though the message is the same.
        own_task = task if check.check == "expect_error" else ""
        return check.check, own_task, _steady(check.error or check.description)


def _schema_marks(miss: Miss) -> list[Hashable]:
    fields = [path for issue in schema_issues(miss.check) for path in issue.paths]
    if is_schema_rule(miss):
        fields = [miss.check.path or ""]
    return [("schema", task_of(miss), generalised(field)) for field in fields if field]


def _steady(text: str) -> str:
    return _VARIABLE.sub("", text[:200])
