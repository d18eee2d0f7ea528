"""Loading a user's own invariants and check kinds, which register themselves on import."""

import runpy
import traceback
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from adcp_grade.core.errors import UsageError

ENTRY_POINT_GROUP = "adcp_grade.plugins"


def load_plugins(files: Iterable[Path] = ()) -> None:
    _load_installed()
    for file in files:
        _load_file(file.resolve())


@cache
def _load_installed() -> None:
    from importlib.metadata import entry_points

    for entry in entry_points(group=ENTRY_POINT_GROUP):
        try:
            entry.load()
        except Exception as error:
            raise UsageError(f"The plugin {entry.name} failed to load: {error}") from None


@cache  # a second run in one process must not register the same ids again
def _load_file(file: Path) -> None:
    try:
        runpy.run_path(str(file))
    except (Exception, SystemExit) as error:
        frames = traceback.extract_tb(error.__traceback__)
        lines = [frame.lineno for frame in frames if frame.filename == str(file)]
        line = lines[-1] if lines else getattr(error, "lineno", None)
        place = f"{file}:{line}" if line else file
        raise UsageError(f"{place}: {type(error).__name__}: {error}") from None
