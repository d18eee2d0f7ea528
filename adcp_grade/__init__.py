"""adcp-grade: a compliance grader for AdCP agents. See docs/python-api.md."""

from importlib import import_module
from typing import TYPE_CHECKING

from adcp_grade.version import VERSION as __version__  # noqa: F401

if TYPE_CHECKING:
    from adcp_grade.api.public import *  # noqa: F403
else:

    def __getattr__(name: str) -> object:
        # Imported on first use, so that `--help` and the pytest plugin do not load the engine.
        from importlib.util import find_spec

        if name.startswith("_") or find_spec(f"{__name__}.{name}"):
            raise AttributeError(name)  # `from adcp_grade import api` then imports the module
        return getattr(import_module("adcp_grade.api.public"), name)
