"""Which files make up a suite, and the digest of their content."""

import hashlib
import os
from collections.abc import Iterable
from pathlib import Path

import orjson

from adcp_grade.core.document import read_bytes
from adcp_grade.core.errors import FileError, UsageError
from adcp_grade.core.jsonvalue import JsonObject, as_text
from adcp_grade.spec.versions import is_version
from adcp_grade.suite.files import YAML_SUFFIXES

PARTS = ("compliance", "schemas")
# Copies of the other files in another shape. They are nine tenths of a suite, and never read.
_COPIES = ("compliance/domains/", "schemas/bundled/", "schemas/mcp/")


def is_needed(name: str) -> bool:
    """Whether grading can read the file that has this name under a suite's root."""
    return name.endswith((".json", *YAML_SUFFIXES)) and not _is_left_out(name)


def _is_left_out(name: str) -> bool:
    return name.startswith(_COPIES) or "/." in name


def files_under(root: Path, parts: Iterable[str] = PARTS) -> list[str]:
    """The needed files in some folders of `root`, by their names under it."""
    names, folders = [], [f"{part}/" for part in parts if (root / part).is_dir()]
    while folders:
        folder = folders.pop()
        try:
            entries = [(entry.name, entry.is_dir()) for entry in os.scandir(root / folder)]
        except OSError as error:
            raise FileError(root / folder, None, f"Cannot list it: {error.strerror}.") from None
        for name, is_folder in entries:
            if is_folder and not _is_left_out(f"{folder}{name}/"):
                folders.append(f"{folder}{name}/")
            elif not is_folder and is_needed(folder + name):
                names.append(folder + name)
    return sorted(names)


def digest_of(root: Path, names: Iterable[str]) -> str:
    """The SHA-256 of the list that `sha256sum` prints for these files."""
    listing = hashlib.sha256()
    for name in names:
        content = hashlib.sha256(read_bytes(root / name)).hexdigest()
        listing.update(os.fsencode(f"{content}  {name}\n"))
    return f"sha256:{listing.hexdigest()}"


def read_index(folder: Path, name: str = "index.json") -> JsonObject:
    file = folder / name
    try:
        index = orjson.loads(read_bytes(file))
    except orjson.JSONDecodeError as error:
        raise FileError(file, error.lineno, f"Broken JSON: {error.msg}.") from None
    if not isinstance(index, dict):
        raise FileError(file, 1, "The index must be a JSON object.")
    return index


def stated_version(folder: Path) -> str:
    """The version that the index of a `compliance/` or `schemas/` folder gives."""
    index = read_index(folder)
    for key in ("published_version", "adcp_version"):
        if is_version(version := as_text(index.get(key))):
            return version
    raise FileError(folder / "index.json", None, "It has no `adcp_version` such as 3.1.18.")


def version_of_suite(root: Path) -> str:
    if not all(os.path.isdir(root / part) for part in PARTS):  # noqa: PTH112 (never raises)
        raise UsageError(f"{root} is not a suite: a folder that holds compliance/ and schemas/.")
    return stated_version(root / "compliance")
