"""Where the store and the cache live, and writing any file whole or not at all."""

import contextlib
import os
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path

from platformdirs import PlatformDirs

from adcp_grade.core.errors import UsageError


def data_home() -> Path:
    return _override() or _platform().user_data_path


def cache_home() -> Path:
    return (_override() or _platform().user_cache_path) / "cache"


def _override() -> Path | None:
    home = os.environ.get("ADCP_GRADE_HOME")
    return Path(os.path.expanduser(home)).absolute() if home else None  # noqa: PTH111 (never raises)


def _platform() -> PlatformDirs:
    return PlatformDirs("adcp-grade", appauthor=False)


def write_atomically(path: Path, content: bytes, mode: int | None = None) -> None:
    """A reader, in this process or another, sees the old file or the new one."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{os.urandom(8).hex()}.tmp")
    try:
        if mode is not None:  # before the content, so that a private file is never readable
            draft.touch(mode)
            draft.chmod(mode)  # whatever the umask
        draft.write_bytes(content)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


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
