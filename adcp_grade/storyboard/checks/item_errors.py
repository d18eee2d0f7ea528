"""Checks on a fault that an agent may report for the whole call, or for one item of its reply."""

from adcp_grade.core import paths
from adcp_grade.core.exchange import INTERIM_STATUSES
from adcp_grade.core.jsonvalue import JsonObject, among, as_object, as_text, objects_in, show
from adcp_grade.results.records import ValidationResult
from adcp_grade.storyboard.checks.base import CHECKS, Evidence, failed, not_graded, passed
from adcp_grade.suite.model import Validation

# How an item of a sync, of a batch of previews or of a validation says that it was turned down.
_TURNED_DOWN = (
    ("action", "failed"),
    ("status", "rejected"),
    ("success", False),
    ("result_kind", "validated_fail"),
)
_ERROR_LISTS = ("errors[*]", "creatives[*].errors[*]", "results[*].errors[*]")
_NO_ERROR = "The reply has no error to read."


@CHECKS.register("refused_or_item_failed")
def refused_or_item_failed(validation: Validation, evidence: Evidence) -> ValidationResult:
    """The call is refused, or the item at `path` is."""
    exchange = evidence.exchange
    if exchange is None or exchange.refused:
        return passed()
    item = as_object(paths.resolve(exchange.data, validation.path or ""))
    if paths.resolve(item, "errors[0].recovery") == "transient":
        return not_graded("It failed for a passing reason, which a good one would have met too.")
    if any(item.get(key) == value for key, value in _TURNED_DOWN):
        return passed()
    if exchange.fields.get("status") in INTERIM_STATUSES or item.get("status") == "processing":
        return not_graded("The agent has not finished with it, and may yet refuse it.")
    message = f'The agent accepted what it must refuse ("{evidence.step.title}").'
    return failed(message, expected="an error", actual=item.get("action", "success"))


def _errors(evidence: Evidence) -> list[JsonObject]:
    found = [error for path in _ERROR_LISTS for error in paths.resolve_all(evidence.data, path)]
    return list(filter(None, objects_in([evidence.exchange and evidence.exchange.error, *found])))


@CHECKS.register("some_error_has")
def some_error_has(validation: Validation, evidence: Evidence) -> ValidationResult:
    """`path` is within an error. With no error at all, the fault is another check's to report."""
    values = [paths.resolve(error, validation.path or "") for error in _errors(evidence)]
    if not values:
        return not_graded(_NO_ERROR)
    if any(among(value, validation.candidates) for value in values):
        return passed()
    expected = validation.expected
    message = f"No error has the right {validation.path}."
    return failed(message, expected=expected, actual=values[0], json_pointer=None)


@CHECKS.register("some_error_mentions")
def some_error_mentions(validation: Validation, evidence: Evidence) -> ValidationResult:
    values = [paths.resolve(error, validation.path or "") for error in _errors(evidence)]
    if not values:
        return not_graded(_NO_ERROR)
    word = as_text(validation.value)
    if any(value and word in show(value) for value in values):
        return passed()
    message = f"No error names it in its {validation.path or 'text'}."
    return failed(message, expected=word, actual=values[0], json_pointer=None)


@CHECKS.register("not_refused_with")
def not_refused_with(validation: Validation, evidence: Evidence) -> ValidationResult:
    """The agent may have other reasons to refuse the call, which leave the question open."""
    exchange = evidence.exchange
    if exchange is None or not exchange.refused:
        return passed()
    if among(exchange.error_code, validation.candidates):
        message = "The agent must not refuse the request for that reason."
        return failed(message, expected="success", actual=exchange.error_code)
    return not_graded(f"The agent refused the request with {exchange.error_code or 'no code'}.")
