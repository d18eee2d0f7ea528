"""Names for failures that hold from run to run, and what a later run made of each."""

from collections import Counter
from collections.abc import Iterator
from typing import Literal, NamedTuple

from adcp_grade.model import RULES_STORYBOARD
from adcp_grade.report.findings import (
    generalised,
    invariant_id,
    schema_issues,
    with_a_reason,
)
from adcp_grade.report.text import plain
from adcp_grade.results import RunResult, StepResult, ValidationResult

# `left_out`: the operator's selection did not ask for it, so the run says nothing about it.
Fate = Literal["failing", "fixed", "not_graded", "left_out"]

INVARIANT = "invariant"


class Failure(NamedTuple):
    test_id: str
    check: str

    def __str__(self) -> str:
        return f"{self.test_id}: {self.check}"


def storyboard_of(test_id: str) -> str:
    return test_id.rsplit("/", 2)[0]  # a storyboard's id may hold a slash


def named_checks(step: StepResult) -> Iterator[tuple[ValidationResult, list[str]]]:
    """Each check with its names: one for each schema issue, so that a new issue is new."""
    seen: Counter[str] = Counter()
    for check in step.validations:
        if not check.passed and (issues := schema_issues(check)):
            parts = (
                [generalised(i.instance_path) or "/", i.keyword, i.missing_field] for i in issues
            )
            yield check, list(dict.fromkeys(_words(check.check, *each) for each in parts))
            continue
        name = _words(check.check, check.id or generalised(check.path or ""))
        seen[name] += 1
        repeat = f"#{seen[name]}" if seen[name] > 1 else None
        yield check, [_words(name, repeat, None if check.passed else check.error_code)]


def _words(*words: str | None) -> str:
    """One tidy line, since a name may hold an agent's keys and must survive a text editor."""
    return " ".join(plain(" ".join(filter(None, words))).split())


class Ledger:
    """What one run shows about each failure, its own or another run's."""

    def __init__(self, result: RunResult) -> None:
        self.counted: dict[Failure, str] = {}  # what fails the run, each with its message
        self.graded: dict[str, list[StepResult]] = {}  # by test id, once for each pass
        self._missed: set[Failure] = set()
        self._invariants_held: set[str] = set()
        self._ran = {storyboard.storyboard_id for storyboard in result.storyboards}
        self._summary = summary = result.run_summary
        self._excluded = {each.storyboard_id: each.reason for each in summary.not_selected}
        for storyboard in result.storyboards:
            for step in storyboard.steps():
                self._note(step)
            for assertion in storyboard.assertions:
                name = invariant_id(storyboard, assertion)
                was_graded = storyboard.passed_count + storyboard.failed_count > 0
                if assertion.passed and was_graded and not storyboard.cut_short:
                    self._invariants_held.add(name)
                elif not assertion.passed and assertion.scope == "storyboard":
                    self.counted[Failure(name, INVARIANT)] = assertion.error or ""

    def _note(self, step: StepResult) -> None:
        if step.skipped:
            return
        self.graded.setdefault(step.test_id, []).append(step)
        for check, names in named_checks(with_a_reason(step)):
            missed = [] if check.passed else [Failure(step.test_id, name) for name in names]
            self._missed.update(missed)
            if check.blocks and step.outcome == "failed":
                self.counted.update(dict.fromkeys(missed, check.error or check.description))

    def fate(self, failure: Failure) -> Fate:
        if failure in self.counted or failure in self._missed:
            return "failing"
        if self.leaves_out(failure.test_id):
            return "left_out"
        steps = self.graded.get(failure.test_id, [])
        if failure.test_id in self._invariants_held or any(_clears(s, failure) for s in steps):
            return "fixed"
        return "not_graded"

    def leaves_out(self, test_id: str) -> bool:
        """Whether the operator's selection keeps this run from speaking for the test."""
        return self.leaves_out_storyboard(storyboard_of(test_id))

    def leaves_out_storyboard(self, storyboard_id: str) -> bool:
        run = self._summary.run
        if storyboard_id == RULES_STORYBOARD:
            # A rule that holds over part of the traffic may still be broken in the rest.
            narrowed = "explicit_scope_excluded" in self._excluded.values()
            return bool(run.shard or run.stopped or narrowed)
        if storyboard_id in self._excluded:
            return self._excluded[storyboard_id] == "explicit_scope_excluded"
        return bool(run.shard) and storyboard_id not in {*self._ran, *run.not_run}


def _clears(step: StepResult, failure: Failure) -> bool:
    """Whether the step's silence on a check is a pass, and not a check that never ran."""
    kind = failure.check.partition(" ")[0]
    same_kind = [check for check in step.validations if check.check == kind]
    for check, names in named_checks(step):
        if check.not_applicable and failure.check.startswith(names[0]):
            return False
    return step.passed or bool(same_kind)
