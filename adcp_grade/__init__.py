"""adcp-grade: a compliance grader for AdCP agents. See docs/python-api.md."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from adcp_grade.version import VERSION as __version__  # noqa: F401

if TYPE_CHECKING:
    from adcp_grade.public import *  # noqa: F403


def __getattr__(name: str) -> Any:
    # Imported on first use, so that `--help` and the pytest plugin do not load the engine.
    if name.startswith("_") or _is_submodule(name):
        raise AttributeError(name)
    return getattr(import_module("adcp_grade.public"), name)


def _is_submodule(name: str) -> bool:
    from importlib.util import find_spec

    return find_spec(f"{__name__}.{name}") is not None
