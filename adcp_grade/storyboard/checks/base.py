"""What a check is: a pure function from a validation and the evidence to a result."""

from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any

from msgspec import Struct

from adcp_grade.core.exchange import Exchange
from adcp_grade.core.jsonvalue import MISSING, Json, JsonObject
from adcp_grade.core.options import SchemaMode
from adcp_grade.core.registry import Registry
from adcp_grade.results.records import ValidationResult
from adcp_grade.spec.schemas import Schemas
from adcp_grade.suite.model import Step, Validation


class Evidence(Struct, kw_only=True):
    step: Step
    task: str
    agent_url: str
    exchange: Exchange | None = None  # None when the step sends nothing
    exchanges: Sequence[Exchange] = ()  # every reply, for a step that sends several requests
    context: Mapping[str, Json] = {}  # with this step's own captures
    contributions: Collection[str] = ()
    products: dict[str, JsonObject] = {}  # each product as the agent last returned it
    schemas: Schemas | None = None
    schema_mode: SchemaMode = "strict"
    gathered: dict[str, Any] = {}  # by check kind: what its gatherer fetched

    @property
    def data(self) -> Json:
        """The payload that the agent sent."""
        return self.exchange.data if self.exchange else None


Check = Callable[[Validation, Evidence], ValidationResult]

CHECKS: Registry[Check] = Registry("check kind")


def _result(details: dict[str, Any], **found: Any) -> ValidationResult:
    """A check says what it found; `run_check` adds the kind, description, path and severity."""
    return ValidationResult(**{"check": "", "description": "", **details}, **found)


def passed(**details: Any) -> ValidationResult:
    return _result(details, passed=True)


def failed(
    error: str, *, expected: Json = None, actual: Json = None, **details: Any
) -> ValidationResult:
    return _result(
        details,
        passed=False,
        error=error,
        expected=None if expected is MISSING else expected,
        actual=None if actual is MISSING else actual,
    )


def not_graded(note: str, **details: Any) -> ValidationResult:
    return _result(details, passed=False, not_applicable=True, note=note)


def grader_fault(note: str, **details: Any) -> ValidationResult:
    """Our code, or a plugin's, broke. That says nothing of the agent, so the run has no verdict."""
    return not_graded(note, grader_fault=True, **details)
