"""`is_unpredictable`: an id cannot be guessed from those that the agent gave before it."""

from adcp_grade.core import paths
from adcp_grade.core.ids import are_sequential
from adcp_grade.core.jsonvalue import as_text, strings_in
from adcp_grade.results.records import ValidationResult
from adcp_grade.storyboard.checks.base import CHECKS, Evidence, failed, not_graded, passed
from adcp_grade.suite.model import Validation


@CHECKS.register("is_unpredictable")
def is_unpredictable(validation: Validation, evidence: Evidence) -> ValidationResult:
    """The earlier ids are the check's values. `params.may_repeat` lets an agent reuse one."""
    latest = as_text(paths.resolve(evidence.data, validation.path or ""))
    ids = [*strings_in(validation.candidates), latest]
    if not latest or len(ids) < 2:
        return not_graded("There are no two ids to compare.")
    if len(set(ids)) < len(ids):
        if validation.params.get("may_repeat"):
            return not_graded("The agent gave the same one again.")
        return failed("The id is not unique.", expected="a new id", actual=ids)
    if are_sequential(ids):
        return failed("The ids follow a counter or a clock.", expected="random ids", actual=ids)
    return passed()
