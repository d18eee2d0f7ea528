"""Unpacking a suite from the protocol's tarball or from the npm package. Neither is trusted.

Only plain data files are written, and only under names that are checked here.
"""

import gzip
import re
import tarfile
import zlib
from collections.abc import Collection, Iterator
from pathlib import Path

from adcp_grade.core.document import MAX_FILE_BYTES
from adcp_grade.core.errors import UsageError
from adcp_grade.spec.versions import release_of
from adcp_grade.suite.contents import is_needed, stated_version

MAX_ENTRIES = 100_000
MAX_EXPANDED_BYTES = 2**30
MAX_KEPT_BYTES = 2**28
MAX_HEADER_BYTES = 2**13

# `label` tells apart the suites of the npm package, which has schemas under `3.1` for `3.1.18`.
_LAYOUTS = (
    re.compile(r"package/(?P<part>compliance)/cache/(?P<label>[^/]+)/(?P<name>.+)"),
    re.compile(r"package/dist/lib/(?P<part>schemas)-data/(?P<label>[^/]+)/(?P<name>.+)"),
    re.compile(r"(?!package/)(?:(?P<label>[^/]+)/)??(?P<part>compliance|schemas)/(?P<name>.+)"),
)
_UNSAFE_NAME = re.compile(r"^/|(?:^|/)\.\.(?:/|$)|//|[\\:\x00-\x1f]")


class _RefusedError(Exception):
    """The archive is readable, and no suite would look like it."""


class _BoundedGzip(gzip.GzipFile):
    """tarfile reads and skips whatever sizes an archive claims, its own long headers included."""

    def read(self, size: int | None = -1) -> bytes:
        """For tarfile, whose time on one header grows with the square of its size."""
        if size is None or not 0 <= size <= MAX_HEADER_BYTES:
            raise _RefusedError(f"a header is over the limit of {MAX_HEADER_BYTES >> 10} kB")
        return self.content(size)

    def content(self, size: int) -> bytes:
        if size > MAX_FILE_BYTES:
            raise _RefusedError(f"a file is over the limit of {MAX_FILE_BYTES >> 20} MB")
        self._reach(self.tell() + size)
        return super().read(size)

    def seek(self, offset: int, whence: int = 0) -> int:
        if whence == 0:
            self._reach(offset)
        return super().seek(offset, whence)

    @staticmethod
    def _reach(position: int) -> None:
        if position > MAX_EXPANDED_BYTES:
            raise _RefusedError(f"it expands past the limit of {MAX_EXPANDED_BYTES >> 20} MB")


def unpack(archive: Path, name: str, into: Path, labels: Collection[str] = ()) -> list[Path]:
    """The root of each suite in an archive. `labels` picks among those of the npm package."""
    try:
        for file, content in _needed_files(archive, labels):
            (into / file).parent.mkdir(parents=True, exist_ok=True)
            (into / file).write_bytes(content)
    except (gzip.BadGzipFile, tarfile.TarError, zlib.error, EOFError, ValueError) as error:
        raise UsageError(f"{name} is corrupt, or is not a .tgz archive: {error}.") from None
    except (_RefusedError, RecursionError) as error:
        raise UsageError(f"{name} is refused: {error}.") from None
    roots = _paired(into)
    if not roots:
        raise UsageError(f"{name} holds no suite: no compliance/ with the schemas/ of its version.")
    return roots


def _needed_files(archive: Path, labels: Collection[str]) -> Iterator[tuple[str, bytes]]:
    kept = 0
    with _BoundedGzip(archive) as stream, tarfile.open(fileobj=stream, mode="r:") as tar:
        for count, entry in enumerate(tar, 1):
            if count > MAX_ENTRIES or entry.size < 0:
                raise _RefusedError(f"it has over {MAX_ENTRIES:,} entries, or one of negative size")
            if entry.isdir() or not (file := _destination(entry.name, labels)):
                continue
            kept += entry.size
            if kept > MAX_KEPT_BYTES:
                raise _RefusedError(f"its suite is over the limit of {MAX_KEPT_BYTES >> 20} MB")
            if not entry.isreg() or entry.issparse():
                raise _RefusedError(f"{entry.name!r} is a link or a device, not a plain file")
            stream.seek(entry.offset_data)
            yield file, stream.content(entry.size)
        # tarfile takes a damaged header for the end, and gzip checks its CRC only at the real end.
        while rest := stream.content(2**20):
            if rest.count(0) != len(rest):
                raise tarfile.ReadError("a header is damaged")


def _destination(entry_name: str, labels: Collection[str]) -> str | None:
    if _UNSAFE_NAME.search(entry_name):
        raise _RefusedError(f"the name {entry_name[:200]!r} could lead outside the store")
    name = entry_name.removeprefix("./")
    match = next(filter(None, (layout.fullmatch(name) for layout in _LAYOUTS)), None)
    if not match or (labels and match["label"] not in labels):
        return None
    file = f"{match['part']}/{match['name']}"
    return f"_{match['label'] or ''}/{file}" if is_needed(file) else None


def _paired(unpacked: Path) -> list[Path]:
    """Each compliance/ that has schemas/, moving those of the same version beside it if need be."""
    roots = []
    for compliance in sorted(unpacked.glob("*/compliance")):
        root = compliance.parent
        if not (root / "schemas").is_dir():
            version = stated_version(compliance)
            spare = unpacked / f"_{release_of(version)}" / "schemas"
            if not spare.is_dir() or stated_version(spare) != version:
                continue
            spare.rename(root / "schemas")
        roots.append(root)
    return roots
