"""Reading a user's file: as bytes, as text, or as YAML data that remembers its lines."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeAlias

from adcp_grade.core.errors import FileError
from adcp_grade.core.jsonvalue import Json, LineTable

MAX_FILE_BYTES = 32 * 2**20

Trail: TypeAlias = Sequence[str | int]


@dataclass(frozen=True)
class Document:
    path: Path
    data: Json
    lines: LineTable

    def line_of(self, trail: Trail) -> int:
        """The line of the value at a trail of keys, or of the nearest thing that holds it."""
        node, line = self.data, 1
        for key in trail:
            lines = self.lines.get(id(node), {})
            if key not in lines:
                break
            node, line = node[key], lines[key]
        return line

    def error(self, trail: Trail, problem: str) -> FileError:
        return FileError(self.path, self.line_of(trail), problem)


def path_as_text(path: Path) -> str:
    """For a saved record: a file's name may hold bytes that JSON cannot."""
    return os.fsencode(path).decode(errors="replace")


def read_bytes(path: Path, limit: int = MAX_FILE_BYTES) -> bytes:
    try:
        with path.open("rb") as file:
            size = os.fstat(file.fileno()).st_size or limit  # a pipe has no size
            content = file.read(min(size, limit) + 1)
    except OSError as error:
        raise FileError(path, None, f"Cannot read the file: {error.strerror}.") from None
    if len(content) > limit:
        raise FileError(path, None, f"The file is over the limit of {limit >> 20} MB.")
    return content


def read_text(path: Path, limit: int = MAX_FILE_BYTES) -> str:
    try:
        return read_bytes(path, limit).decode("utf-8-sig")
    except UnicodeDecodeError:
        raise FileError(path, None, "The file is not UTF-8 text. Save it as UTF-8.") from None


def broken_json(path: Path, text: str, error: Exception) -> FileError:
    """msgspec's complaint, with its byte offset as a line."""
    at = re.search(r" \(byte (\d+)\)$", str(error))
    line = text.encode().count(b"\n", 0, int(at[1]) if at else None) + 1
    problem = str(error).removeprefix("JSON is malformed: ").removesuffix(at[0] if at else "")
    return FileError(path, line, f"Broken JSON: {problem}.")


def read_document(path: Path) -> Document:
    return parse_yaml(read_bytes(path), path)


def parse_yaml(content: bytes, path: Path) -> Document:
    from adcp_grade.core.yaml_reader import read_yaml  # a warm cache never needs ruamel

    return Document(path, *read_yaml(content, path))
