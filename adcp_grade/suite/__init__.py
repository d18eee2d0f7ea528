"""Where storyboards come from: the store of official suites, our own folder, a user's file."""

from adcp_grade.suite.files import load_kit
from adcp_grade.suite.loading import Suite, builtin_storyboards, load_storyboard_file
from adcp_grade.suite.obtain import obtain_suite

__all__ = ["Suite", "builtin_storyboards", "load_kit", "load_storyboard_file", "obtain_suite"]
