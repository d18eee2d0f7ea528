"""Static checks on storyboards and test kits. An error is something that could not be run truly."""

from adcp_grade.storyboard.lint.files import lint_paths, misspelt_kit_keys
from adcp_grade.storyboard.lint.findings import Finding
from adcp_grade.storyboard.lint.shape import storyboard_schema

__all__ = ["Finding", "lint_paths", "misspelt_kit_keys", "storyboard_schema"]
