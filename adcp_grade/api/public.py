"""The names that `adcp_grade` exports. Programs should import them from `adcp_grade` itself."""

from adcp_grade.api.runs import dry_run, run, run_async, run_fuzz, run_step
from adcp_grade.api.signer import SignerOptions, grade_signer
from adcp_grade.api.traffic import grade_traffic
from adcp_grade.core import paths
from adcp_grade.core.errors import NoVerdictError, UsageError
from adcp_grade.core.options import (
    Credential,
    FuzzOptions,
    NamedAgent,
    Network,
    RunOptions,
    SigningOptions,
    SuiteOptions,
    TrustedMatchOptions,
    WebhookOptions,
)
from adcp_grade.report import render
from adcp_grade.results.baseline import apply_baseline, read_baseline, write_baseline
from adcp_grade.results.comparing import compare
from adcp_grade.results.loading import load_result
from adcp_grade.results.merging import merge
from adcp_grade.results.records import RunResult, StepResult, StoryboardResult, ValidationResult
from adcp_grade.results.verdict import exit_code
from adcp_grade.storyboard.checks import CHECKS, Evidence, failed, not_graded, passed
from adcp_grade.storyboard.invariants import (
    Assertion,
    AssertionContext,
    Finding,
    clear_assertion_registry,
    get_assertion,
    list_assertions,
    register_assertion,
    register_default_assertions,
    resolve_assertions,
)
from adcp_grade.storyboard.observation import Observation
from adcp_grade.storyboard.runner.single_step import StepState
from adcp_grade.suite import load_kit, load_storyboard_file
from adcp_grade.suite.model import Storyboard, Validation
from adcp_grade.traffic.grading import TrafficOptions

register_check = CHECKS.register

__all__ = [
    "Assertion", "AssertionContext", "Credential", "Evidence", "Finding", "FuzzOptions",
    "NamedAgent", "Network", "NoVerdictError", "Observation", "RunOptions", "RunResult",
    "SignerOptions", "SigningOptions", "StepResult", "StepState", "Storyboard", "StoryboardResult",
    "SuiteOptions", "TrafficOptions", "TrustedMatchOptions", "UsageError", "Validation",
    "ValidationResult", "WebhookOptions", "apply_baseline", "clear_assertion_registry", "compare",
    "dry_run", "exit_code", "failed", "get_assertion", "grade_signer", "grade_traffic",
    "list_assertions", "load_kit", "load_result", "load_storyboard_file", "merge", "not_graded",
    "passed", "paths", "read_baseline", "register_assertion", "register_check",
    "register_default_assertions", "render", "resolve_assertions", "run", "run_async", "run_fuzz",
    "run_step", "write_baseline",
]  # fmt: skip
