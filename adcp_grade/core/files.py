"""Writing a report or a baseline, and knowing before the run that it can be written."""

import contextlib
import os
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path

from adcp_grade.core.errors import UsageError
from adcp_grade.core.home import write_atomically


def check_writable(path: Path) -> None:
    with _explained(path):
        target = Path(os.path.realpath(path))
        if target.exists() and not target.is_file():
            raise UsageError(f"{path}: Cannot write there: it is not a regular file.")
        if target.exists() and not os.access(target, os.W_OK):
            raise UsageError(f"{path}: Cannot write there: the file is read-only.")
        # Missing folders are made only when there is something to put in them.
        folder = next(parent for parent in target.parents if parent.exists())
        tempfile.TemporaryFile(dir=folder).close()


def check_distinct(reports: Iterable[Path], others: Iterable[Path | None]) -> None:
    """Refuse a report that would replace another file of the same command."""
    taken = {os.path.realpath(path) for path in others if path}
    for path in reports:
        if os.path.realpath(path) in taken:
            raise UsageError(f"{path}: The report would replace a file that this command uses.")


def write_file(path: Path, text: str, mode: int | None = None) -> None:
    """All of the text or none of it. A symbolic link stays one, and a private file private."""
    with _explained(path):
        target = Path(os.path.realpath(path))
        if mode is None and target.exists():
            mode = target.stat().st_mode
        write_atomically(target, text.encode(), mode)


def append_file(path: Path, text: str) -> None:
    with _explained(path), path.open("a", encoding="utf-8") as file:
        file.write(text)


@contextlib.contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise UsageError(f"{path}: Cannot write there: {error.strerror}.") from None
