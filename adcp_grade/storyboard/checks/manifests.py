"""Checks that hold a reply to the formats which the agent listed earlier in the storyboard."""

from adcp_grade.core import paths
from adcp_grade.core.jsonvalue import JsonObject, as_object, objects_in, strings_in
from adcp_grade.results.records import ValidationResult
from adcp_grade.rules.format_fit import manifest_faults
from adcp_grade.storyboard.checks.base import CHECKS, Evidence, failed, not_graded, passed
from adcp_grade.storyboard.checks.formats import listed_format
from adcp_grade.suite.model import Validation

_PARAMETERS = {"dimensions": "width", "duration": "duration_ms"}


def _definition(format_id: JsonObject, evidence: Evidence) -> JsonObject:
    return listed_format(evidence.context.get("formats"), format_id)


@CHECKS.register("manifest_fits_format")
def manifest_fits_format(validation: Validation, evidence: Evidence) -> ValidationResult:
    manifest = as_object(paths.resolve(evidence.data, validation.path or ""))
    described = _definition(as_object(manifest.get("format_id")), evidence)
    if not described:
        return not_graded("The reply has no manifest of a listed format.")
    if fault := next(manifest_faults(manifest, described), None):
        return failed(fault.message, expected=fault.expected, actual=fault.actual)
    return passed()


@CHECKS.register("templates_are_filled")
def templates_are_filled(validation: Validation, evidence: Evidence) -> ValidationResult:
    """Each format id at `path` that names a template format gives a parameter of it."""
    outcome = not_graded("No template format is named.")
    for format_id in objects_in(paths.resolve_all(evidence.data, validation.path or "")):
        accepted = strings_in(_definition(format_id, evidence).get("accepts_parameters"))
        fields = [_PARAMETERS[name] for name in accepted if name in _PARAMETERS]
        if fields and format_id.keys().isdisjoint(fields):
            return failed("A template format has no parameters.", expected=fields, actual=format_id)
        if fields:
            outcome = passed()
    return outcome
