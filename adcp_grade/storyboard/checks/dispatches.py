"""Checks over the several replies of one step: parallel copies, or a rate limit and its replay."""

from msgspec.structs import replace

from adcp_grade.core import paths
from adcp_grade.core.exchange import RATE_LIMITED
from adcp_grade.core.jsonvalue import MISSING, Json, among
from adcp_grade.results.records import ValidationResult
from adcp_grade.storyboard import templates
from adcp_grade.storyboard.checks.authored import run_check
from adcp_grade.storyboard.checks.base import CHECKS, Evidence, failed, not_graded, passed
from adcp_grade.suite.model import Validation

_NOT_PARALLEL = "The step has no parallel_dispatch, so there is only one reply."


def run_on_each_reply(
    validation: Validation, evidence: Evidence, resolve: templates.Resolver
) -> ValidationResult:
    """A check of a parallel step must hold of every reply."""
    views = [replace(evidence, exchange=each) for each in evidence.exchanges] or [evidence]
    results = [run_check(validation, view, resolve) for view in views]
    return next((result for result in results if result.missed), results[0])


def _observed(validation: Validation, evidence: Evidence) -> list[Json]:
    """The value in each reply, in dispatch order; null where there is none."""
    values = (
        paths.resolve(exchange.data, validation.path or "") if exchange.succeeded else None
        for exchange in evidence.exchanges
    )
    return [None if value is MISSING else value for value in values]


def _distinct(values: list[Json]) -> list[Json]:
    return [v for i, v in enumerate(values) if v is not None and not among(v, values[:i])]


@CHECKS.register("cross_response_field_equal")
def field_equal(validation: Validation, evidence: Evidence) -> ValidationResult:
    if not evidence.step.parallel_dispatch:
        return not_graded(_NOT_PARALLEL)
    values = _observed(validation, evidence)
    if None not in values and len(_distinct(values)) == 1:
        return passed()
    return failed(
        "A reply is an error or lacks the field." if None in values else "The replies disagree.",
        expected={"path": validation.path},
        actual={"observed_values": values},
    )


@CHECKS.register("cross_response_count_distinct")
def count_distinct(validation: Validation, evidence: Evidence) -> ValidationResult:
    if not evidence.step.parallel_dispatch:
        return not_graded(_NOT_PARALLEL)
    values = _distinct(_observed(validation, evidence))
    if among(len(values), validation.candidates):
        return passed()
    return failed(
        f"The replies hold {len(values)} distinct value(s).",
        expected={"path": validation.path, "allowed_values": validation.candidates},
        actual={"observed_cardinality": len(values), "observed_values": values},
    )


@CHECKS.register("replay_not_cached_rate_limit")
def replay_not_cached(_: Validation, evidence: Evidence) -> ValidationResult:
    if not evidence.step.rate_limit_trip:
        return not_graded("The step has no rate_limit_trip, so nothing was replayed.")
    if evidence.exchanges[-1].error_code != RATE_LIMITED:
        return passed()
    return failed(
        f"After its retry_after had passed, the same key was {RATE_LIMITED} again.",
        expected="the request to be executed",
        actual=RATE_LIMITED,
        error_code="rate_limit_response_cached_as_replay",
        remediation="Store only successful responses under an idempotency key.",
    )
