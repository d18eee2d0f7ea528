"""The check kinds of `validations`. Importing a module here registers its checks."""

from adcp_grade.checks import (  # noqa: F401
    a2a,
    dispatches,
    fields,
    formats,
    oauth,
    outcome,
    references,
    refusals,
    schema,
    upstream,
)
from adcp_grade.checks.base import CHECKS, Check, Evidence, failed, not_graded, passed
from adcp_grade.checks.running import run_check

__all__ = ["CHECKS", "Check", "Evidence", "failed", "not_graded", "passed", "run_check"]
