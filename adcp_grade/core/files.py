"""Where the store and the cache live, and writing any file whole or not at all."""

import contextlib
import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import BinaryIO, cast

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


def write_atomically(path: Path, content: bytes | BinaryIO, mode: int | None = None) -> None:
    """A reader, in this process or another, sees the old file or the new one."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{os.urandom(8).hex()}.tmp")
    try:
        if mode is not None:  # before the content, so that a private file is never readable
            draft.touch(mode)
            draft.chmod(mode)  # whatever the umask
        with draft.open("wb") as file:
            if isinstance(content, bytes):
                file.write(content)
            else:
                shutil.copyfileobj(content, file)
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
        tempfile.TemporaryFile(dir=_nearest_folder(path)).close()


def check_distinct(reports: Iterable[Path], others: Iterable[Path | None]) -> None:
    """Refuse a report that would replace another file of the same command."""
    taken = {os.path.realpath(path) for path in others if path}
    for path in reports:
        if os.path.realpath(path) in taken:
            raise UsageError(f"{path}: The report would replace a file that this command uses.")


def write_file(path: Path, text: str | BinaryIO, mode: int | None = None) -> None:
    """All of the text or none of it. A symbolic link stays one, and a private file private."""
    with _explained(path):
        target = Path(os.path.realpath(path))
        if mode is None and target.exists():
            mode = target.stat().st_mode
        write_atomically(target, text.encode() if isinstance(text, str) else text, mode)


class Draft:
    """Text that is written bit by bit to a file with no name, and then to each of the paths."""

    def __init__(self, paths: list[Path]) -> None:
        self._paths = paths
        self._problem: UsageError | None = None
        with _explained(paths[0]):
            folder = _nearest_folder(paths[0])
            self.file = tempfile.TemporaryFile("w+", encoding="utf-8", dir=folder)  # noqa: SIM115

    @contextlib.contextmanager
    def writing(self) -> Iterator[None]:
        """A full disk does not stop the work. `publish` tells of it."""
        try:
            with _explained(self._paths[0]):
                yield
        except UsageError as error:
            self._problem = error

    def publish(self) -> None:
        with _explained(self._paths[0]), self.file:
            if self._problem:
                raise self._problem
            for path in self._paths:
                self.file.seek(0)
                write_file(path, cast(BinaryIO, self.file.buffer))


def _nearest_folder(path: Path) -> Path:
    """Missing folders are made only when there is something to put in them."""
    return next(parent for parent in Path(os.path.realpath(path)).parents if parent.exists())


def append_file(path: Path, text: str) -> None:
    with _explained(path), path.open("a", encoding="utf-8") as file:
        file.write(text)


@contextlib.contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise UsageError(f"{path}: Cannot write there: {error.strerror}.") from None
