"""What a lint rule yields, and what the user is shown."""

from collections.abc import Collection, Iterator
from typing import Literal, NamedTuple, TypeAlias

from adcp_grade.core import paths
from adcp_grade.core.errors import did_you_mean
from adcp_grade.suite.model import Phase, Step, Storyboard

Level = Literal["error", "warning"]
Trail: TypeAlias = tuple[str | int, ...]


class Finding(NamedTuple):
    file: str
    line: int
    severity: Level
    message: str

    def __str__(self) -> str:
        return f"{self.file}:{self.line}: {self.severity}: {self.message}"


class Problem(NamedTuple):
    """A finding that has no file and line yet: rules see only the model."""

    at: Trail
    message: str
    severity: Level = "error"
    # Published suites have this flaw, and a run copes with it. In a suite it is only a warning.
    known_in_suites: bool = False


Problems: TypeAlias = Iterator[Problem]


def warning(at: Trail, message: str) -> Problem:
    return Problem(at, message, "warning")


def unknown(at: Trail, name: str, known: Collection[str], what: str) -> Problems:
    """An error unless `name` is known. `what` completes "'name' is not ..."."""
    if name not in known:
        yield Problem(at, f"'{name}' is not {what}.{did_you_mean(name, known)}")


def bad_path(at: Trail, path: str | None) -> Problems:
    if path and path.startswith(("$.", "/")):
        yield Problem(at, f"'{path}' is not a path; write it with no root, like products[0].name.")
        return
    try:
        paths.parse(path or "")
    except paths.PathError as error:
        yield Problem(at, f"{error}.")


def placed_steps(storyboard: Storyboard) -> Iterator[tuple[Trail, Phase, Step]]:
    for p, phase in enumerate(storyboard.phases):
        for s, step in enumerate(phase.steps):
            yield ("phases", p, "steps", s), phase, step
