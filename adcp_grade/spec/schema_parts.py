"""The parts of a suite's schemas that a payload can reach. Compiling the rest is most of the cost.

A schema under `properties.x` cannot apply to a payload that has no field `x` anywhere. So a file
that is only ever named in such places need not be read.
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from adcp_grade.core.jsonvalue import Json

_MAX_VALUES = 5000  # in a larger payload, looking for its fields costs more than it saves
_PROSE = frozenset({"description", "title", "examples", "enumDescriptions", "enumMetadata"})
_DATA = ("const", "enum", "default")
_BY_NAME = ("properties", "patternProperties", "dependencies", "definitions", "$defs")


class _Link(NamedTuple):
    file: str
    fragment: str
    under: frozenset[str]  # the fields in whose schemas it stands


class Parts:
    def __init__(self, read: Callable[[str], Json], locate: Callable[[str, str], str]) -> None:
        """`locate` gives the file that a `$ref` in another file names."""
        self._read, self._locate = read, locate
        self._links: dict[str, list[_Link]] = {}

    def out_of_reach(self, root: str, fields: set[str]) -> set[str]:
        """The files that the reachable ones name, but that no payload of these fields gets to."""
        named, reached = set[str](), set[tuple[str, bool]]()
        waiting = [(root, False)]
        while waiting:
            file, is_entered_midway = place = waiting.pop()
            if place in reached:
                continue
            reached.add(place)
            for link in self._links_in(file):
                named.add(link.file)
                # A fragment must resolve even where it does not apply, and may skip a field.
                if link.fragment or is_entered_midway or link.under <= fields:
                    waiting.append((link.file, "properties" in link.fragment))
        return named - {file for file, _ in reached}

    def _links_in(self, file: str) -> list[_Link]:
        if file not in self._links:
            self._links[file] = [
                _Link(self._locate(uri, file), uri.partition("#")[2], under)
                for uri, under in _references(self._read(file), frozenset())
            ]
        return self._links[file]


def _references(node: Json, under: frozenset[str]) -> Iterator[tuple[str, frozenset[str]]]:
    if isinstance(node, list):
        for item in node:
            yield from _references(item, under)
    elif isinstance(node, dict):
        for keyword, value in node.items():
            if keyword == "$ref" and isinstance(value, str):
                yield value, under
            elif keyword in _BY_NAME and isinstance(value, dict):
                for name, child in value.items():
                    inner = under | {name} if keyword == "properties" else under
                    yield from _references(child, inner)
            elif isinstance(value, list | dict):
                yield from _references(value, under)


def fields_in(payload: Json) -> set[str] | None:
    """At any depth. None if it is too large to tell."""
    fields: set[str] = set()
    values = [payload]
    for value in values:
        if isinstance(value, list | dict) and len(values) + len(value) > _MAX_VALUES:
            return None
        if isinstance(value, dict):
            fields.update(value)
            values += value.values()
        elif isinstance(value, list):
            values += value
    return fields


def for_compiling(node: Json, *, strict: bool) -> Json:
    """Without prose, which each validator would copy. If not strict, any other field is allowed."""
    if isinstance(node, list):
        return [for_compiling(item, strict=strict) for item in node]
    if not isinstance(node, dict):
        return node
    kept: dict[str, Json] = {}
    for keyword, value in node.items():
        if keyword in _BY_NAME and isinstance(value, dict):
            kept[keyword] = {name: for_compiling(value[name], strict=strict) for name in value}
        elif keyword in _DATA:
            kept[keyword] = value
        elif keyword == "additionalProperties" and value is False and not strict:
            continue
        elif keyword not in _PROSE:
            kept[keyword] = for_compiling(value, strict=strict)
    return kept
