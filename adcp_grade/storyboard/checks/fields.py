"""Checks on the value at a path of the reply. The AdCP envelope is flat, so it is read alike."""

from collections.abc import Callable
from functools import wraps

from adcp_grade.core import paths
from adcp_grade.core.exchange import INTERIM_STATUSES
from adcp_grade.core.jsonvalue import (
    MISSING,
    Json,
    among,
    as_list,
    as_object,
    is_number,
    same,
    strings_in,
)
from adcp_grade.core.patterns import pattern_finds
from adcp_grade.results.records import ValidationResult
from adcp_grade.spec.advice import advice_for_absent
from adcp_grade.storyboard.checks.base import CHECKS, Check, Evidence, failed, not_graded, passed
from adcp_grade.suite.model import Validation

_ValueCheck = Callable[[Json, Validation, Evidence], ValidationResult]


def _on_value(*kinds: str) -> Callable[[_ValueCheck], Check]:
    """Register a check of the one value at `path`, which may be MISSING."""

    def register(check: _ValueCheck) -> Check:
        @wraps(check)
        def run(validation: Validation, evidence: Evidence) -> ValidationResult:
            if validation.path is None or paths.has_wildcard(validation.path):
                return failed("This check needs a path to one value, with no wildcard.")
            return check(paths.resolve(evidence.data, validation.path), validation, evidence)

        return CHECKS.register(*kinds)(run)

    return register


def _mismatch(value: Json, expected: Json, problem: str) -> ValidationResult:
    error = "The field is missing." if value is MISSING else f"The field {problem}."
    return failed(error, expected=expected, actual=value)


def _comparand(validation: Validation, evidence: Evidence) -> Json:
    key = validation.context_key
    return evidence.context.get(key, MISSING) if key else validation.value


def _never_captured(validation: Validation) -> ValidationResult:
    note = f"context_key_absent: no earlier step captured '{validation.context_key}'."
    return not_graded(note, observations=[note])


@CHECKS.register("field_present", "envelope_field_present")
def field_present(validation: Validation, evidence: Evidence) -> ValidationResult:
    values = paths.resolve_all(evidence.data, validation.path or "")
    if any(value is not None for value in values):
        return passed()
    result = _mismatch(None if values else MISSING, validation.path, "is null")
    path, schemas = validation.path, evidence.schemas
    was_served = evidence.exchange is not None and evidence.exchange.succeeded
    if schemas and path and was_served and not paths.has_wildcard(path):
        result.remediation = advice_for_absent(schemas, evidence.task, path, evidence.data) or None
    return result


@CHECKS.register("field_absent", "envelope_field_absent")
def field_absent(validation: Validation, evidence: Evidence) -> ValidationResult:
    for value in paths.resolve_all(evidence.data, validation.path or ""):
        if value is not None:
            return failed("The field must be absent.", actual=value)
    return passed()


@_on_value("field_value", "envelope_field_value")
def field_value(value: Json, validation: Validation, _: Evidence) -> ValidationResult:
    if among(value, validation.candidates):
        return passed()
    return _mismatch(value, validation.expected, "has another value")


@_on_value("field_value_or_absent", "envelope_field_value_or_absent")
def field_value_or_absent(
    value: Json, validation: Validation, evidence: Evidence
) -> ValidationResult:
    # Beside `media_buy_status`, a task status in `status` is not the deprecated lifecycle field.
    is_task_status = (
        validation.check == "field_value_or_absent"
        and validation.path == "status"
        and "media_buy_status" in as_object(evidence.data)
        and value in ("completed", *INTERIM_STATUSES)
    )
    return passed() if value is MISSING or is_task_status else field_value(validation, evidence)


@_on_value("field_pattern", "envelope_field_pattern")
def field_pattern(value: Json, validation: Validation, _: Evidence) -> ValidationResult:
    if isinstance(value, str) and pattern_finds(validation.pattern or "", value):
        return passed()
    return _mismatch(value, {"pattern": validation.pattern}, "does not match the pattern")


@CHECKS.register("field_contains")
def field_contains(validation: Validation, evidence: Evidence) -> ValidationResult:
    values = paths.resolve_all(evidence.data, validation.path or "")
    # Some official checks name an array without `[*]`, and mean its members.
    members = [] if paths.has_wildcard(validation.path or "") else as_list(next(iter(values), None))
    if any(includes(v, wanted) for v in (*values, *members) for wanted in validation.candidates):
        return passed()
    return failed("No value at the path matches.", expected=validation.expected, actual=values)


def includes(actual: Json, wanted: Json) -> bool:
    """Deep subset. Each wanted array item needs an item of its own, in any order."""
    if isinstance(wanted, dict):
        return isinstance(actual, dict) and all(
            key in actual and includes(actual[key], value) for key, value in wanted.items()
        )
    if not isinstance(wanted, list) or not isinstance(actual, list) or not wanted:
        return same(actual, wanted)
    fits = [[i for i, item in enumerate(actual) if includes(item, each)] for each in wanted]
    owners: dict[int, int] = {}

    def seat(wanted_index: int, tried: set[int]) -> bool:  # bipartite matching
        for index in fits[wanted_index]:
            if index not in tried:
                tried.add(index)
                if index not in owners or seat(owners[index], tried):
                    owners[index] = wanted_index
                    return True
        return False

    return all(seat(index, set()) for index in range(len(wanted)))


@_on_value("array_length")
def array_length(value: Json, validation: Validation, _: Evidence) -> ValidationResult:
    if not isinstance(value, list):
        return _mismatch(value, "array", "is not an array")
    if validation.value is not MISSING:
        expected, holds = validation.value, same(len(value), validation.value)
    else:
        least, most = validation.min, validation.max
        expected = {"min": least, "max": most}
        holds = len(value) >= (least or 0) and (most is None or len(value) <= most)
    return passed() if holds else _mismatch(len(value), expected, "has the wrong number of items")


@_on_value("field_less_than", "field_greater_than")
def field_comparison(value: Json, validation: Validation, evidence: Evidence) -> ValidationResult:
    bound = _comparand(validation, evidence)
    if bound is MISSING:
        return _never_captured(validation)
    if not is_number(value) or not is_number(bound):
        return _mismatch(value, bound, "and its bound must both be numbers")
    if validation.check == "field_less_than":
        return passed() if value < bound else _mismatch(value, bound, "is not below the bound")
    return passed() if value > bound else _mismatch(value, bound, "is not above the bound")


@_on_value("field_equals_context")
def field_equals_context(
    value: Json, validation: Validation, evidence: Evidence
) -> ValidationResult:
    captured = _comparand(validation, evidence)
    if captured is MISSING:
        return _never_captured(validation)
    return passed() if same(value, captured) else _mismatch(value, captured, "has changed")


@_on_value("field_in_context_array")
def field_in_context_array(
    value: Json, validation: Validation, evidence: Evidence
) -> ValidationResult:
    captured = _comparand(validation, evidence)
    if captured is MISSING:
        return _never_captured(validation)
    if among(value, as_list(captured)):
        return passed()
    return _mismatch(value, captured, "is not among the captured values")


@CHECKS.register("all_fields_in_context_array")
def all_fields_in_context_array(validation: Validation, evidence: Evidence) -> ValidationResult:
    captured = _comparand(validation, evidence)
    if captured is MISSING:
        return _never_captured(validation)
    values = paths.resolve_all(evidence.data, validation.path or "")
    texts = set(strings_in(captured))  # ids, of which there may be a catalogue's worth
    if isinstance(captured, list) and all(
        value in texts if isinstance(value, str) else among(value, captured) for value in values
    ):
        return passed()
    return failed("A value is not among the captured values.", expected=captured, actual=values)
