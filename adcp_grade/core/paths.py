"""Storyboard paths (`a.b[0].c`, `a[*].b`, `a.0.b`, `a.length`) and RFC 6901 pointers."""

import re
from collections.abc import Iterable
from functools import lru_cache

from adcp_grade.core.jsonvalue import MISSING, Json, JsonObject, as_list

Segment = str | int | None  # a key, an index, or None for "every item"

MAX_ASSIGNED_INDEX = 1000
_PART = re.compile(r"([^.\[\]]*)((?:\[(?:[0-9]{1,9}|\*|)\])*)")
_INDEX = re.compile(r"[0-9]{1,9}")
# A capture whose path begins so reads the result of the task, once that has finished.
COMPLETION_PREFIX = "task_completion."


class PathError(ValueError):
    """The text is not a path."""


@lru_cache(maxsize=4096)
def parse(path: str) -> tuple[Segment, ...]:
    """The segments of a path. The empty path is the whole document."""
    if not path:
        return ()
    segments: list[Segment] = []
    for part in path.split("."):
        match = _PART.fullmatch(part)
        if not part or not match:
            raise PathError(f"'{path}' is not a path; write it like products[0].name or a[*].b")
        key, brackets = match.groups()
        if key:
            segments.append(key)
        for index in re.findall(r"\[(.*?)\]", brackets):
            segments.append(None if index in ("", "*") else int(index))
    return tuple(segments)


def has_wildcard(path: str) -> bool:
    return None in parse(path)


def resolve(document: Json, path: str) -> Json:
    """The one value at a path, or MISSING."""
    for segment in parse(path):
        document = child(document, segment)
    return document


def resolve_all(document: Json, path: str) -> list[Json]:
    """Every value at a path, with wildcards flattened."""
    found = [document]
    for segment in parse(path):
        if segment is None:
            found = [item for node in found for item in as_list(node)]
        else:
            found = [each for node in found if (each := child(node, segment)) is not MISSING]
    return found


def child(node: Json, segment: Segment) -> Json:
    if isinstance(node, dict):
        return node.get(segment, MISSING)
    if not isinstance(node, list) or segment is None:
        return MISSING
    if segment == "length":
        return len(node)
    if isinstance(segment, str) and not _INDEX.fullmatch(segment):
        return MISSING
    return node[int(segment)] if int(segment) < len(node) else MISSING


def assign(document: JsonObject, path: str, value: Json) -> JsonObject:
    """A copy of the document with `value` at the path; missing containers are created."""
    segments = parse(path)
    too_far = any(isinstance(s, int) and s > MAX_ASSIGNED_INDEX for s in segments)
    if not segments or None in segments or isinstance(segments[0], int) or too_far:
        raise PathError(f"'{path}' does not name one place in a request")
    assigned: JsonObject = _with_value(document, segments, value)
    return assigned


def _with_value(node: Json, segments: tuple[Segment, ...], value: Json) -> Json:
    if not segments:
        return value
    head, rest = segments[0], segments[1:]
    if isinstance(head, int):
        items = as_list(node) + [None] * (head + 1 - len(as_list(node)))
        items[head] = _with_value(items[head], rest, value)
        return items
    fields = node if isinstance(node, dict) else {}
    return {**fields, head: _with_value(fields.get(head), rest, value)}


def pointer(segments: Iterable[Segment]) -> str:
    """The RFC 6901 pointer for some segments. A wildcard is written as `*`."""
    tokens = ("*" if s is None else str(s).replace("~", "~0").replace("/", "~1") for s in segments)
    return "".join(f"/{token}" for token in tokens)


def pointer_segments(json_pointer: str) -> list[str]:
    return [token.replace("~1", "/").replace("~0", "~") for token in json_pointer.split("/")[1:]]


def resolve_pointer(document: Json, json_pointer: str) -> Json:
    for token in pointer_segments(json_pointer):
        document = child(document, token)
    return document


def path_of(tokens: Iterable[str]) -> str:
    """A JSON pointer's tokens, written like `packages[0].budget`."""
    return "".join(f"[{t}]" if t.isdecimal() else f".{t}" for t in tokens).removeprefix(".")


def path_of_pointer(json_pointer: str) -> str:
    return path_of(pointer_segments(json_pointer))


def tokens_of(path: str) -> list[str]:
    """The keys and indexes in any text that is written like a path."""
    return re.findall(r"[^.\[\]]+", path)
