"""What a team accepts of its agent today: known failures, gaps, and the steps that are graded."""

from adcp_grade.results.baseline.file import Baseline, read_baseline
from adcp_grade.results.baseline.known_failures import apply_baseline
from adcp_grade.results.baseline.writing import write_baseline

__all__ = ["Baseline", "apply_baseline", "read_baseline", "write_baseline"]
