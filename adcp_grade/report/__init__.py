"""Reports, made from results alone. A format's module is imported only when it is asked for."""

from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import NamedTuple

from adcp_grade.core.errors import UsageError
from adcp_grade.core.registry import Registry
from adcp_grade.results.records import RunResult


class Format(NamedTuple):
    render: Callable[[RunResult], str]
    extensions: tuple[str, ...] = ()


RECORDING = ".har"  # written as the run goes, and so no format of a result
FORMATS: Registry[Format] = Registry("report format")


def _built_in(name: str, module: str, *extensions: str) -> None:
    def render_late(result: RunResult) -> str:
        text: str = import_module(f"{__name__}.{module}").render(result)
        return text

    FORMATS.add(name, Format(render_late, extensions))


_built_in("table", "table", ".txt")
_built_in("json", "json_result", ".json")
_built_in("junit", "junit", ".xml")
_built_in("html", "html", ".html")
_built_in("markdown", "markdown", ".md")


def render(result: RunResult, format: str) -> str:
    return FORMATS.require(format).render(result)


def format_for(path: Path | str) -> str:
    """The name of the format that a file's extension stands for."""
    known = {extension: name for name, each in FORMATS.items() for extension in each.extensions}
    extension = Path(path).suffix.lower()
    if extension not in known:
        endings = ", ".join([*known, RECORDING])
        raise UsageError(f"{path}: a report's name must end in one of {endings}.")
    return known[extension]
