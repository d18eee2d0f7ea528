"""`is_unpredictable`: an id cannot be guessed from those that the agent gave before it."""

from os.path import commonprefix

from adcp_grade.core import paths
from adcp_grade.core.jsonvalue import as_text, strings_in
from adcp_grade.results.records import ValidationResult
from adcp_grade.storyboard.checks.base import CHECKS, Evidence, failed, not_graded, passed
from adcp_grade.suite.model import Validation

_FEWEST_VARYING = 6  # characters, which hold 36 bits at the very most
_CLOCK_DIGITS = 6  # the leading digits of a timestamp, which stay the same through a storyboard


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
    prefix = commonprefix(ids)  # noqa: RUF071 - these are no paths
    rests = [each.removeprefix(prefix)[::-1] for each in ids]
    suffix = commonprefix(rests)  # noqa: RUF071
    varying = [rest.removeprefix(suffix) for rest in rests]
    is_clock = prefix[-_CLOCK_DIGITS:].isdecimal() and all(map(str.isdecimal, varying))
    if is_clock or max(map(len, varying)) < _FEWEST_VARYING:
        return failed("The ids follow a counter or a clock.", expected="random ids", actual=ids)
    return passed()
