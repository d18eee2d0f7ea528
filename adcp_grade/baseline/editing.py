"""Adding and removing entries in a baseline's text, so that the rest stays as it was written."""

import json
import re
from collections.abc import Collection

from adcp_grade.jsonvalue import Json, JsonObject, show

_NEEDS_NO_QUOTES = re.compile(r"[A-Za-z][\w./*\[\]-]*[_/ ][\w./*\[\] -]*[\w/*\]]", re.ASCII)


def edited(
    text: str, key_line: int, starts: list[int], dropped: Collection[int], added: list[JsonObject]
) -> str:
    """Lines count from 0: the list's key is on `key_line`, and its entries begin at `starts`.

    An entry that goes takes the comment above it along. Only a block list comes out right.
    """
    lines = text.rstrip("\r\n").split("\n")
    ends = [_end(lines, start) for start in starts]
    gone: set[int] = set()
    for index in dropped:
        first = starts[index]
        while index and lines[first - 1].lstrip().startswith("#") and first > ends[index - 1]:
            first -= 1
        gone.update(range(first, ends[index]))
    if added and not starts:
        lines[key_line] = re.sub(r":\s*(\[\s*\]|null|~)", ":", lines[key_line], count=1)
    indent = " " * (_indent(lines[starts[-1]]) if starts else 2)
    new = [
        f"{indent}{' ' if position else '-'} {key}: {_scalar(value)}"
        for entry in added
        for position, (key, value) in enumerate(entry.items())
    ]
    after = ends[-1] if starts else key_line + 1
    kept = [(number, line) for number, line in enumerate(lines) if number not in gone]
    whole = [*(x for n, x in kept if n < after), *new, *(x for n, x in kept if n >= after)]
    ending = "\r\n" if "\r\n" in text else "\n"
    return "".join(line.removesuffix("\r") + ending for line in whole)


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
    if not isinstance(value, str):
        return show(value)
    return value if _NEEDS_NO_QUOTES.fullmatch(value) else json.dumps(value, ensure_ascii=False)
