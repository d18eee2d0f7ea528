"""Changing a baseline's text, so that the rest stays as it was written. Lines count from 0."""

import re
from typing import NamedTuple

from adcp_grade.core.document import Document
from adcp_grade.core.jsonvalue import Json, JsonObject, show

_NEEDS_NO_QUOTES = re.compile(r"[A-Za-z](?:[\w./*\[\] -]|:(?=\w))*[\w/*\]]", re.ASCII)
_NOT_TEXT = ("true", "false", "null", "yes", "no", "on", "off")


class ListChange(NamedTuple):
    dropped: set[int]
    renamed: dict[int, JsonObject]  # the keys that take the place of an entry's `check`
    added: list[JsonObject]

    def applied_to(self, entries: list[Json]) -> list[Json]:
        kept = []
        for index, entry in enumerate(entries):
            if index in self.renamed:
                reason = {"reason": entry["reason"]} if "reason" in entry else {}
                kept.append({"id": entry["id"], **self.renamed[index], **reason})
            elif index not in self.dropped:
                kept.append(entry)
        return kept + self.added


def with_list_changed(text: str, document: Document, key: str, change: ListChange) -> str:
    """An entry that goes takes the comment above it along. Only a block list comes out right."""
    lines = _lines(text)
    key_line = document.line_of((key,)) - 1
    starts = [document.line_of((key, index)) - 1 for index in range(len(document.data[key] or ()))]
    ends = [_end(lines, start) for start in starts]
    if change.added and not starts:
        lines[key_line] = re.sub(r":\s*(\[\s*\]|null|~)", ":", lines[key_line], count=1)
    edited = [[line] for line in lines]
    for index in change.dropped:
        first = starts[index]
        while index and lines[first - 1].lstrip().startswith("#") and first > ends[index - 1]:
            first -= 1
        edited[first : ends[index]] = [[] for _ in range(first, ends[index])]
    for index, fields in change.renamed.items():
        number = document.line_of((key, index, "check")) - 1
        lead = lines[number].partition("check")[0]
        edited[number] = _mapping(fields, lead)
    indent = " " * (_indent(lines[starts[-1]]) if starts else 2)
    last = ends[-1] - 1 if starts else key_line
    edited[last] += _items(change.added, indent)
    return _joined([line for group in edited for line in group], like=text)


def with_section(text: str, document: Document, key: str, value: Json) -> str:
    """The text with one top-level key written afresh. An empty one is not added."""
    lines = _lines(text)
    section = [f"{key}: {_scalar(value)}"]
    if isinstance(value, list):
        section = [f"{key}:", *_items(value, "  ")]
    if key in document.data:
        start = document.line_of((key,)) - 1
        count = len(document.data[key]) if isinstance(document.data[key], list) else 0
        last = document.line_of((key, count - 1)) - 1 if count else start
        lines[start : _end(lines, last)] = section
    elif value:
        lines += section
    return _joined(lines, like=text)


def _items(entries: list[Json], indent: str) -> list[str]:
    lines = []
    for entry in entries:
        if isinstance(entry, dict):
            lines += _mapping(entry, f"{indent}- ")
        else:
            lines.append(f"{indent}- {_scalar(entry)}")
    return lines


def _mapping(fields: JsonObject, lead: str) -> list[str]:
    lines = []
    for key, value in fields.items():
        lines.append(f"{lead}{key}: {_scalar(value)}")
        lead = " " * len(lead)
    return lines


def _lines(text: str) -> list[str]:
    return [line.removesuffix("\r") for line in text.rstrip("\r\n").split("\n")]


def _joined(lines: list[str], like: str) -> str:
    ending = "\r\n" if "\r\n" in like else "\n"
    return "".join(line + ending for line in lines)


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip(" "))


def _end(lines: list[str], start: int) -> int:
    """The line after the last one that is indented under an entry's dash."""
    end = start + 1
    for number in range(start + 1, len(lines)):
        if lines[number].strip():
            is_inside = _indent(lines[number]) > _indent(lines[start])
            if not is_inside and not lines[number].lstrip().startswith("#"):
                break
            end = number + 1 if is_inside else end
    return end


def _scalar(value: Json) -> str:
    is_word = isinstance(value, str) and _NEEDS_NO_QUOTES.fullmatch(value)
    if is_word and value.lower() not in _NOT_TEXT:
        return str(value)
    return show(value)
