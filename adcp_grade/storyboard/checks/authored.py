"""Running one authored check: its placeholders, its severity, and the fields of its result."""

from msgspec.structs import replace

from adcp_grade.core import paths
from adcp_grade.core.errors import UsageError
from adcp_grade.core.jsonvalue import MISSING
from adcp_grade.results.records import ValidationResult
from adcp_grade.results.verdict import RUNNER_CAPABILITY_VERSION
from adcp_grade.spec.versions import sort_key
from adcp_grade.storyboard import templates
from adcp_grade.storyboard.checks.base import CHECKS, Evidence, grader_fault, not_graded
from adcp_grade.suite.model import Validation


def run_check(
    validation: Validation, evidence: Evidence, resolve: templates.Resolver
) -> ValidationResult:
    result = _outcome(validation, evidence, resolve)
    result.check, result.id = validation.check, validation.id
    result.description = validation.description or result.description
    result.path = result.path or validation.path
    result.severity = validation.severity
    expiry = validation.expires_after_version
    if validation.severity == "advisory" and expiry and not result.not_applicable:
        expired = sort_key(RUNNER_CAPABILITY_VERSION) >= sort_key(expiry)
        result.severity_promoted_from_advisory = expired
        result.severity = "required" if expired else "advisory"
    if result.missed and result.json_pointer is MISSING:
        result.json_pointer = _pointer(result.path)
    return result


def _outcome(
    validation: Validation, evidence: Evidence, resolve: templates.Resolver
) -> ValidationResult:
    check = CHECKS.get(validation.check)
    if check is None:
        return not_graded(f"This grader does not implement the check kind '{validation.check}'.")
    try:
        if validation.candidates:
            value, allowed = templates.fill([validation.value, validation.allowed_values], resolve)
            validation = replace(validation, value=value, allowed_values=allowed)
    except templates.UnresolvedError as error:
        return not_graded(f"{error}, so there is nothing to compare with.")
    try:
        result: object = check(validation, evidence)
    except UsageError:
        raise
    except (Exception, SystemExit) as error:  # a check may be the user's own code
        return grader_fault(f"The check raised {type(error).__name__}: {error}")
    if not isinstance(result, ValidationResult):
        return grader_fault("The check must return passed(), failed(...) or not_graded(...).")
    return result


def _pointer(path: str | None) -> str | None:
    try:
        return None if path is None else paths.pointer(paths.parse(path))
    except paths.PathError:
        return None
