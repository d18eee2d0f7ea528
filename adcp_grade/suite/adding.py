"""Putting a folder or an archive into the store: all of it, or on any error none of it."""

import os
import shutil
import tempfile
import time
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from adcp_grade.core.document import path_as_text, read_bytes
from adcp_grade.core.errors import FileError, UsageError
from adcp_grade.core.files import data_home
from adcp_grade.spec.versions import release_of
from adcp_grade.suite import store
from adcp_grade.suite.archives import unpack
from adcp_grade.suite.contents import files_under, version_of_suite
from adcp_grade.suite.store import StoredSuite

_STAGING = ".staging-"
_ABANDONED_SECONDS = 3600


@contextmanager
def staging(source: str) -> Iterator[Path]:
    """A scratch folder beside the store. Errors from inside it name the source in its place."""
    try:
        data_home().mkdir(parents=True, exist_ok=True)
        _sweep()
        with tempfile.TemporaryDirectory(prefix=_STAGING, dir=data_home()) as scratch:
            try:
                yield Path(scratch)
            except FileError as error:
                if not error.file.is_relative_to(scratch):
                    raise
                inside = Path(*error.file.relative_to(scratch).parts[1:])
                raise UsageError(
                    f"{source}: {FileError(inside, error.line, error.problem)}"
                ) from None
    except OSError as error:
        raise UsageError(
            f"Cannot add {source} to the store in {data_home()}: {error.strerror}. "
            "ADCP_GRADE_HOME names another place for it."
        ) from None


def _sweep() -> None:
    """Remove what killed installs left. A younger folder may belong to one that still runs."""
    for folder in data_home().glob(f"{_STAGING}*"):
        with suppress(OSError):
            if time.time() - folder.stat().st_mtime > _ABANDONED_SECONDS:
                shutil.rmtree(folder)


def add_path(path: Path) -> list[StoredSuite]:
    source = path_as_text(path.absolute())
    if not os.access(path, os.R_OK):
        raise UsageError(f"{path} does not exist, or cannot be read.")
    with staging(source) as scratch:
        if not path.is_dir():
            return _install_all(unpack(path, str(path), scratch), source)
        version_of_suite(path)
        for name in files_under(path):
            copy = scratch / "suite" / name
            copy.parent.mkdir(parents=True, exist_ok=True)
            copy.write_bytes(read_bytes(path / name))
        return _install_all([scratch / "suite"], source)


def add_download(
    archive: Path, scratch: Path, source: str, version: str, *, among_others: bool = False
) -> StoredSuite:
    """Install the one version that was asked for."""
    labels: Collection[str] = (version, release_of(version)) if among_others else ()
    roots = unpack(archive, source, scratch, labels)
    wanted = [root for root in roots if version_of_suite(root) == version]
    if not wanted:
        raise UsageError(f"{source} does not hold suite {version}.")
    return _install_all(wanted[:1], source)[0]


def _install_all(roots: list[Path], source: str) -> list[StoredSuite]:
    suites = [store.inspect(root, source) for root in roots]
    for root, suite in zip(roots, suites, strict=True):
        store.install(root, suite)
    return suites
