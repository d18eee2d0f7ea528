"""Known failures: they stay visible and do not fail the run, until they pass."""

from adcp_grade.baseline.applying import apply_baseline
from adcp_grade.baseline.file import Baseline, read_baseline, write_baseline

__all__ = ["Baseline", "apply_baseline", "read_baseline", "write_baseline"]
