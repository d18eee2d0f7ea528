"""The check kinds of `validations`. Importing a module here registers its checks."""

from adcp_grade.storyboard.checks import (  # noqa: F401
    a2a,
    dispatches,
    fields,
    formats,
    governance,
    guessing,
    item_errors,
    manifests,
    oauth,
    outcome,
    references,
    refusals,
    schema,
    upstream,
)
from adcp_grade.storyboard.checks.authored import run_check
from adcp_grade.storyboard.checks.base import CHECKS, Check, Evidence, failed, not_graded, passed

__all__ = ["CHECKS", "Check", "Evidence", "failed", "not_graded", "passed", "run_check"]
