"""Rules on checks: a known kind, the arguments that it needs, and none that it would ignore."""

import re

import msgspec

from adcp_grade.core import paths
from adcp_grade.core.jsonvalue import MISSING, is_number
from adcp_grade.spec.versions import is_version
from adcp_grade.storyboard import templates
from adcp_grade.storyboard.checks import CHECKS
from adcp_grade.storyboard.lint.findings import (
    Problem,
    Problems,
    Trail,
    bad_path,
    placed_steps,
    unknown,
    warning,
)
from adcp_grade.suite.model import Step, Storyboard, Validation

_VALUES = "value|allowed_values"
# `a|b` is one of the two, and `a?` is optional. A kind that is not here may take anything.
# An `envelope_` kind takes what its plain form takes.
_ARGUMENTS = {
    "response_schema": "",
    "status_code": "",
    "field_present": "path",
    "field_absent": "path",
    "field_value": f"path {_VALUES}",
    "field_value_or_absent": f"path {_VALUES}",
    "field_contains": f"path {_VALUES}",
    "field_pattern": "path pattern",
    "field_less_than": "path value|context_key",
    "field_greater_than": "path value|context_key",
    "field_equals_context": "path context_key",
    "field_in_context_array": "path context_key",
    "all_fields_in_context_array": "path context_key",
    "array_length": "path value|min|max",
    "error_code": f"{_VALUES}?",
    "http_status": _VALUES,
    "http_status_in": _VALUES,
    "on_401_require_header": "value?",
    "any_of": _VALUES,
    "refs_resolve": "source target match_keys scope? on_out_of_scope?",
    "canonical_format_satisfaction": "value path?",
    "cross_response_field_equal": "path",
    "cross_response_count_distinct": f"path {_VALUES}",
}
_COMMON = {"check", "id", "description", "severity", "expires_after_version", "permanent_advisory"}
_ONE_VALUE = (
    *("array_length", "field_pattern", "field_value", "field_value_or_absent", "field_less_than"),
    *("field_greater_than", "field_equals_context", "field_in_context_array"),
)
_NEEDS_OF_THE_STEP = {
    "cross_response_field_equal": "parallel_dispatch",
    "cross_response_count_distinct": "parallel_dispatch",
    "replay_not_cached_rate_limit": "rate_limit_trip",
}
_SEGMENT = r"[A-Za-z_][\w-]*(?:\[\*\])?"
_IDENTIFIER_PATH = re.compile(rf"(?!(?:request|response|context)\.){_SEGMENT}(?:\.{_SEGMENT})*")


def checks(storyboard: Storyboard) -> Problems:
    for step_at, _, step in placed_steps(storyboard):
        for index, validation in enumerate(step.validations):
            at = (*step_at, "validations", index)
            kind = validation.check.removeprefix("envelope_")
            yield from unknown((*at, "check"), validation.check, CHECKS, "a known check kind")
            yield from _arguments(at, kind, validation, step)
            yield from _paths(at, kind, validation)
            yield from _numbers(at, kind, validation)
            yield from _pattern(at, validation.pattern)
            yield from _advisory(at, validation)


def _arguments(at: Trail, kind: str, validation: Validation, step: Step) -> Problems:
    if (need := _NEEDS_OF_THE_STEP.get(kind)) and not getattr(step, need):
        yield Problem(at, f"{kind} needs a step with `{need}`.")
    if kind not in _ARGUMENTS:
        return
    given = {name for name, value in msgspec.to_builtins(validation).items() if name not in _COMMON}
    if validation.path == "" and kind in ("field_present", "field_absent"):
        given.remove("path")  # the whole reply is always there
    for group in _ARGUMENTS[kind].split():
        names = group.removesuffix("?").split("|")
        if given.isdisjoint(names) and not group.endswith("?"):
            yield Problem(at, f"{validation.check} needs `{'` or `'.join(names)}`.")
        if "value" in given.intersection(names) and len(given.intersection(names)) > 1:
            yield Problem(at, f"{validation.check} takes only one of `{'` and `'.join(names)}`.")
        given.difference_update(names)
    for name in sorted(given):
        yield Problem((*at, name), f"{validation.check} would ignore `{name}`.")


def _paths(at: Trail, kind: str, validation: Validation) -> Problems:
    broken = list(bad_path((*at, "path"), validation.path))
    yield from broken
    if not broken and kind in _ONE_VALUE and paths.has_wildcard(validation.path or ""):
        yield Problem((*at, "path"), f"{validation.check} reads one value, so it takes no [*].")
    for name, refs in (("source", validation.source), ("target", validation.target)):
        yield from bad_path((*at, name, "path"), refs.path if refs else None)
    for index, path in enumerate(validation.identifier_paths):
        if not _IDENTIFIER_PATH.fullmatch(path):
            message = "Write it relative to the request, with only names and [*]: a[*].b."
            yield Problem((*at, "identifier_paths", index), message)
    for index, match in enumerate(validation.payload_must_contain):
        place = (*at, "payload_must_contain", index)
        if match.match == "equals" and match.value is MISSING:
            yield Problem(place, "The match `equals` needs `value`.")
        if match.match == "contains_any" and not match.allowed_values:
            yield Problem(place, "The match `contains_any` needs `allowed_values`.")


def _numbers(at: Trail, kind: str, validation: Validation) -> Problems:
    if kind in ("field_less_than", "field_greater_than", "array_length") or "http_status" in kind:
        for value in validation.candidates:
            if not is_number(value) and not any(templates.placeholders(value)):
                yield Problem(at, f"{kind} compares with a number, written with no quotes.")
    if kind != "array_length":
        return
    least, most, exact = validation.min, validation.max, validation.value
    if least == 0 and most is None:
        yield Problem((*at, "min"), "Every array has 0 items or more, so this bound cannot fail.")
    never_exact = is_number(exact) and (exact < 0 or exact % 1)
    if never_exact or (least is not None and most is not None and least > most):
        yield Problem(at, "No array has such a length.")


def _pattern(at: Trail, pattern: str | None) -> Problems:
    if pattern is None:
        return
    import regress

    try:
        regex = regress.Regex(pattern)
    except regress.RegressError as error:
        yield Problem((*at, "pattern"), f"This is not an ECMAScript pattern: {error}.")
        return
    if regex.find("") and regex.find("\x00"):
        message = "The pattern matches any text. Anchor it with ^ and $, or use field_present."
        yield warning((*at, "pattern"), message)


def _advisory(at: Trail, validation: Validation) -> Problems:
    expiry, permanent = validation.expires_after_version, validation.permanent_advisory
    if expiry is not None and not is_version(expiry):
        yield Problem((*at, "expires_after_version"), 'This must be a version, such as "3.2.0".')
    if validation.severity == "advisory" and (expiry is None) == (permanent is None):
        message = "An advisory check takes one of `expires_after_version` and `permanent_advisory`."
        yield warning((*at, "severity"), message)
