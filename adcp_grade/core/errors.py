"""The two ways a command ends without a verdict. Both print as one message, with no traceback."""

import difflib
from collections.abc import Iterable
from pathlib import Path
from typing import Literal


class UsageError(Exception):
    """The command, a storyboard, a test kit or the suite is wrong or missing (exit 2)."""


class NoVerdictError(Exception):
    """The agent could not be graded at all (exit 3)."""

    def __init__(
        self, status: Literal["unreachable", "auth_required", "cut_short"], message: str
    ) -> None:
        super().__init__(message)
        self.status = status


def did_you_mean(word: str, known: Iterable[str], cutoff: float = 0.6) -> str:
    """A sentence to append to an error about `word`, or nothing if no known word is close."""
    close = difflib.get_close_matches(word, list(known), n=1, cutoff=cutoff)
    return f" Did you mean '{close[0]}'?" if close else ""


class FileError(UsageError):
    """Bad input at a line of a file."""

    def __init__(self, file: Path, line: int | None, problem: str) -> None:
        super().__init__(f"{file}:{line}: {problem}" if line else f"{file}: {problem}")
        self.file = file
        self.line = line
        self.problem = problem
