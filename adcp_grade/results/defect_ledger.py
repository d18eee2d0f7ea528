"""Where each defect showed in a run, and what a later run made of it."""

import math
from collections import Counter
from collections.abc import Iterator
from typing import Literal, NamedTuple

from msgspec.structs import replace

from adcp_grade.core import defects
from adcp_grade.results import naming
from adcp_grade.results.format1_names import OldName, old_names, rule_defect
from adcp_grade.results.misses import invariant_id, schema_issues, with_a_reason
from adcp_grade.results.records import (
    RULES_STORYBOARD,
    AssertionResult,
    Defect,
    RunResult,
    SchemaVerdict,
    StepResult,
    StoryboardResult,
    ValidationResult,
)

# `left_out`: the operator's selection did not ask for it, so the run says nothing about it.
Fate = Literal["failing", "fixed", "not_graded", "left_out"]

INVARIANT = "invariant"


class Failure(NamedTuple):
    step: str  # empty for a rule, which is judged over all the traffic
    code: str
    task: str = ""
    field: str = ""

    @property
    def name(self) -> str:
        return " ".join(filter(None, (self.code, self.task, self.field)))

    def __str__(self) -> str:
        return f"{self.step or RULES_STORYBOARD}: {self.name}"


Name = Failure | OldName
Names = dict[Failure, OldName | None]  # each with the name that format 1 had for it


def storyboard_of(test_id: str) -> str:
    return test_id.rsplit("/", 2)[0] or RULES_STORYBOARD  # a storyboard's id may hold a slash


def named_checks(step: StepResult) -> Iterator[tuple[ValidationResult, Names]]:
    place = "" if step.is_rule else step.test_id
    checks = step.validations
    named = replace(step, validations=[_with_defects(check, step.is_rule) for check in checks])
    for check, (_, found), old in zip(
        checks, naming.named_checks(named), old_names(named), strict=True
    ):
        yield check, {Failure(place, d.code, d.task, d.field): old.get(d) for d in found}


def _with_defects(check: ValidationResult, is_rule: bool) -> ValidationResult:
    """Release 0.1.0 saved its results without them."""
    if not check.missed or check.defects:
        return check
    found: list[Defect] = []
    if is_rule:
        found = [rule_defect(check.check, check.id or "")]
    elif issues := schema_issues(check):
        found = defects.in_schema_verdict(SchemaVerdict(valid=False, variant="", issues=issues))
    return replace(check, defects=found)


def named_invariants(storyboard: StoryboardResult) -> Iterator[tuple[AssertionResult, Names]]:
    """Only a failure of the whole storyboard has a name. That of a step is one of its checks."""
    passes = max(1, len(storyboard.passes))
    missed = [a for a in storyboard.assertions if a.fails_storyboard]
    totals = Counter(assertion.assertion_id for assertion in missed)
    seen: Counter[str] = Counter()
    for assertion in storyboard.assertions:
        names: Names = {}
        if assertion.fails_storyboard:
            key, place = assertion.assertion_id, invariant_id(storyboard, assertion)
            in_one_pass = math.ceil(totals[key] / passes)  # passes repeat one another
            number = seen[key] % in_one_pass + 1
            seen[key] += 1
            code = INVARIANT if number == 1 else f"{INVARIANT}#{number}"
            names[Failure(place, code)] = OldName(place, INVARIANT)
        yield assertion, names


class Ledger:
    """What one run shows about each failure, its own or another run's."""

    def __init__(self, result: RunResult) -> None:
        self.counted: dict[Failure, str] = {}  # what fails the run, each with its message
        self.missed: Names = {}  # with those that are tolerated or advisory
        self.graded: dict[str, list[StepResult]] = {}  # by test id, once for each pass
        self._rule_ids: dict[str, str] = {}  # the test id of each rule
        self._invariants_judged: set[str] = set()
        self._ran = {storyboard.storyboard_id for storyboard in result.storyboards}
        self._summary = summary = result.run_summary
        self._excluded = {each.storyboard_id: each.reason for each in summary.not_selected}
        for storyboard in result.storyboards:
            for step in storyboard.steps():
                self._note_step(step)
            self._note_invariants(storyboard)
        self._missed_old = set(self.missed.values())

    def _note_step(self, step: StepResult) -> None:
        if step.is_rule:
            self._rule_ids[step.step_id] = step.test_id
        if step.skipped:
            return
        self.graded.setdefault(step.test_id, []).append(step)
        if step.passed and not any(check.missed for check in step.validations):
            return
        for check, names in named_checks(with_a_reason(step)):
            if check.missed:
                self.missed.update(names)
            if check.blocks and step.outcome == "failed":
                self.counted.update(dict.fromkeys(names, check.error or check.description))

    def _note_invariants(self, storyboard: StoryboardResult) -> None:
        was_graded = storyboard.passed_count + storyboard.failed_count > 0
        for assertion, names in named_invariants(storyboard):
            self.missed.update(names)
            self.counted.update(dict.fromkeys(names, assertion.error or ""))
            has_verdict = bool(names) or assertion.passed
            if has_verdict and was_graded and not storyboard.cut_short:
                self._invariants_judged.add(invariant_id(storyboard, assertion))

    def test_id(self, name: Name) -> str:
        rule = defects.kind_of(name.code)
        return name.step or self._rule_ids.get(rule, f"{RULES_STORYBOARD}/rules/{rule}")

    def fate(self, name: Name) -> Fate:
        if name in self.missed or name in self._missed_old:
            return "failing"
        test_id = self.test_id(name)
        if self.leaves_out(test_id):
            return "left_out"
        steps = self.graded.get(test_id, [])
        if test_id in self._invariants_judged or any(_clears(step, name) for step in steps):
            return "fixed"
        return "not_graded"

    def leaves_out(self, test_id: str) -> bool:
        """Whether the operator's selection keeps this run from speaking for the test."""
        return self.leaves_out_storyboard(storyboard_of(test_id))

    def leaves_out_storyboard(self, storyboard_id: str) -> bool:
        run = self._summary.run
        is_chosen = not run.is_whole or run.suite_choice != "all"
        if storyboard_id == RULES_STORYBOARD and storyboard_id in self._ran:
            # A rule that holds over part of the traffic may still be broken in the rest.
            narrowed = "explicit_scope_excluded" in self._excluded.values()
            return bool(run.stopped) or narrowed or not run.is_whole
        if storyboard_id in self._excluded:
            return self._excluded[storyboard_id] == "explicit_scope_excluded"
        return is_chosen and storyboard_id not in {*self._ran, *run.not_run}


def _clears(step: StepResult, name: Name) -> bool:
    """Whether the step's silence on a check is a pass, and not a check that never ran."""
    kind, ran = defects.kind_of(name.code), step.passed
    for check, names in named_checks(step):
        if check.check != kind:
            continue
        if any(map(is_unlisted, names)) or (check.not_applicable and _may_be(name, names)):
            return False
        ran = True
    return ran


def _may_be(name: Name, names: Names) -> bool:
    """A check that was not graded knows its kind, and perhaps its field, but not its case."""
    if isinstance(name, OldName):
        return any(old and name.code.startswith(old.code) for old in names.values())
    return any(each.field in ("", name.field) for each in names)


def is_unlisted(failure: Failure) -> bool:
    return failure.code.partition(":")[2] == defects.UNLISTED
