"""YAML to JSON data, built from ruamel's events with no recursion, so limits apply as it reads."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML, events
from ruamel.yaml.error import MarkedYAMLError
from ruamel.yaml.main import CParser  # type: ignore[attr-defined]
from ruamel.yaml.reader import ReaderError

from adcp_grade.core.errors import FileError
from adcp_grade.core.jsonvalue import Json, LineTable, one_or_more
from adcp_grade.core.yaml_scalars import (
    CORE_TAG,
    UNKNOWN_TAG,
    ScalarError,
    scalar_value,
    whole_characters,
)
from adcp_grade.core.yaml_scanner import Yaml12Scanner

MAX_DEPTH = 100
MAX_ALIASED_VALUES = 1_000_000
_CHARACTERS_PER_VALUE = 32  # a long string counts as several values

_COLLECTION_TAGS = (None, "!", f"{CORE_TAG}map", f"{CORE_TAG}seq")
# The C parser would accept these and give them their YAML 1.1 meaning: `[?x]`, `&a:b`.
_NEEDS_YAML_1_2 = re.compile(rb"[\[{,]\s*\?\S|&[\w-]+[:?]\S|%YAML")
# Text that is copied from a web page or a chat brings these with it.
_NO_BREAK_SPACE = "\N{NO-BREAK SPACE}"
_NO_BREAK_SYNTAX = re.compile(f"(?m)(?:^|[:-]){_NO_BREAK_SPACE}".encode())
_TAB_INDENT = re.compile(rb"[ -]*\t")
_ADVICE = {
    "character '?'": " Put text that starts with ? in quotes.",
    "character '`'": " Remove any Markdown fence, and quote text that starts with `.",
}


def read_yaml(content: bytes, path: Path) -> tuple[Json, LineTable]:
    try:
        return _parse(content, path)
    except MarkedYAMLError as error:
        raise _syntax_error(error, content, path) from None
    except ReaderError as error:
        problem = f"The file is not plain UTF-8 text: {error.reason}. Save it as UTF-8."
        raise FileError(path, _line_at(content, error.position), problem) from None


def _parse(content: bytes, path: Path) -> tuple[Json, LineTable]:
    """ruamel's C parser is some 30 times faster, but knows only the syntax of YAML 1.1.

    It refuses `{url: https://a.example}`, for one. So the Python parser has the last word.
    """
    if CParser and not _NEEDS_YAML_1_2.search(content):
        try:
            return _Builder(path).build(iter(CParser(content).get_event, None))
        except MarkedYAMLError:
            pass
    yaml = YAML(typ="safe", pure=True)
    yaml.Scanner = Yaml12Scanner
    return _Builder(path).build(yaml.parse(content))


def _syntax_error(error: MarkedYAMLError, content: bytes, path: Path) -> FileError:
    problem = f"Broken YAML: {error.problem}"
    if error.context and error.context_mark:
        problem += f", {error.context} from line {error.context_mark.line + 1}"
    advice = next((text for sign, text in _ADVICE.items() if sign in problem), "")
    mark = error.problem_mark or error.context_mark
    if mark and any(map(_TAB_INDENT.match, content.splitlines()[mark.line : mark.line + 1])):
        advice = advice or " Indent with spaces, not tabs."
    if not advice and (lookalike := _NO_BREAK_SYNTAX.search(content)):
        advice = f" Line {_line_at(content, lookalike.start())} has a no-break space: retype it."
    return FileError(path, mark.line + 1 if mark else None, f"{problem}.{advice}")


def _line_at(content: bytes, position: int) -> int:
    return content.count(b"\n", 0, position) + 1


@dataclass(slots=True)
class _Node:
    """A value, with its measures once every alias in it is written out."""

    value: Json
    line: int
    anchor: str | None = None
    size: int = 1
    height: int = 0
    # while an object or an array is open
    lines: dict[Any, int] = field(default_factory=dict)
    key: str | None = None
    merging: bool = False  # the key is `<<`
    merged: list[tuple[Json, int]] = field(default_factory=list)


class _Builder:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._open = [_Node([], 1)]  # the file, as an array of documents
        self._anchors: dict[str, _Node] = {}
        self._aliased = 0
        self._lines: LineTable = {}
        self._line = 1

    def build(self, stream: Iterable[Any]) -> tuple[Json, LineTable]:
        handlers = {
            events.ScalarEvent: self._scalar,
            events.MappingStartEvent: self._start,
            events.SequenceStartEvent: self._start,
            events.MappingEndEvent: self._end,
            events.SequenceEndEvent: self._end,
            events.AliasEvent: self._alias,
        }
        try:
            for event in stream:
                if handler := handlers.get(type(event)):
                    self._line = event.start_mark.line + 1
                    handler(event)
        except ScalarError as error:
            raise self._error(str(error)) from None
        return self._only_document(), self._lines

    def _error(self, problem: str) -> FileError:
        return FileError(self._path, self._line, problem)

    def _only_document(self) -> Json:
        file = self._open[0]
        filled = [index for index, data in enumerate(file.value) if data is not None]
        if len(filled) > 1:
            problem = "A second YAML document starts here. Give each its own file."
            raise FileError(self._path, file.lines[filled[1]], problem)
        return file.value[filled[0]] if filled else None

    def _wants_key(self) -> bool:
        return self._open[-1].key is None and isinstance(self._open[-1].value, dict)

    def _scalar(self, event: Any) -> None:
        text, size = event.value, 1 + len(event.value) // _CHARACTERS_PER_VALUE
        if text.startswith(_NO_BREAK_SPACE) and not event.style:
            # As indentation, it would move a key up a level and so silently out of use.
            raise self._error("This line has a no-break space where a space belongs: retype it.")
        if self._wants_key():
            # JSON's keys are text, so `404:` is the key "404".
            value = whole_characters(text)
            self._set_key(value, merging=text == "<<" and not event.style)
        else:
            value = scalar_value(text, event.tag, quoted=bool(event.style))
            self._add(value, self._line, size, 0)
        if event.anchor:
            self._anchors[event.anchor] = _Node(value, self._line, size=size)

    def _set_key(self, key: str, merging: bool) -> None:
        parent = self._open[-1]
        if not merging:
            if key in parent.lines:
                raise self._error(f"The key '{key}' is already set on line {parent.lines[key]}.")
            parent.lines[key] = self._line
        parent.key, parent.merging = key, merging
        parent.size += 1 + len(key) // _CHARACTERS_PER_VALUE

    def _start(self, event: Any) -> None:
        self._admit(height=1)
        if event.tag not in _COLLECTION_TAGS:
            raise self._error(UNKNOWN_TAG)
        self._anchors.pop(event.anchor, None)
        value: Json = {} if isinstance(event, events.MappingStartEvent) else []
        self._open.append(_Node(value, self._line, event.anchor, height=1))

    def _end(self, _event: Any) -> None:
        node = self._open.pop()
        for sources, line in node.merged:
            self._merge(node, sources, line)
        self._lines[id(node.value)] = node.lines
        if node.anchor:
            self._anchors[node.anchor] = node
        self._add(node.value, node.line, node.size, node.height)

    def _merge(self, node: _Node, sources: Json, line: int) -> None:
        """`<<: *base`: the object's own keys win, then those of the earlier source."""
        for source in one_or_more(sources):
            if not isinstance(source, dict):
                raise FileError(self._path, line, "Only a mapping can be merged with `<<`.")
            for key in source:
                node.value.setdefault(key, source[key])
                node.lines.setdefault(key, self._lines[id(source)][key])

    def _alias(self, event: Any) -> None:
        node = self._anchors.get(event.anchor)
        if node is None:
            raise self._error(
                "This alias names no finished anchor. If it is text, put it in quotes."
            )
        self._aliased += node.size
        if self._aliased > MAX_ALIASED_VALUES:
            raise self._error(f"Aliases expand past the limit of {MAX_ALIASED_VALUES:,} values.")
        self._admit(node.height)
        self._add(node.value, self._line, node.size, node.height)

    def _admit(self, height: int) -> None:
        if self._wants_key():
            raise self._error(
                "A key must be plain text. Put a value that starts with {{ in quotes."
            )
        if len(self._open) - 1 + height > MAX_DEPTH:
            raise self._error(f"Nesting goes past the limit of {MAX_DEPTH} levels.")

    def _add(self, value: Json, line: int, size: int, height: int) -> None:
        parent = self._open[-1]
        parent.size += size
        parent.height = max(parent.height, height + 1)
        if parent.key is None:
            parent.lines[len(parent.value)] = line
            parent.value.append(value)
        elif parent.merging:
            parent.merged.append((value, line))
        else:
            parent.value[parent.key] = value
        parent.key = None
