"""JSON values with JSON's semantics, and safe ways to look inside one of unknown shape."""

import json
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, Final, TypeAlias, TypeGuard

import msgspec

Json: TypeAlias = Any
JsonObject: TypeAlias = dict[str, Any]
# For each object and array of a file, by `id`: the line of each of its keys or items.
LineTable: TypeAlias = dict[int, dict[Any, int]]

# An absent value, as distinct from null. It is falsy, and a result field holding it is not written.
MISSING: Final[Any] = msgspec.UNSET


def same(left: Json, right: Json) -> bool:
    """JSON equality: `1 == 1.0`, but `true` is not `1`."""
    if isinstance(left, dict) and isinstance(right, dict):
        return left.keys() == right.keys() and all(same(v, right[k]) for k, v in left.items())
    if isinstance(left, list) and isinstance(right, list):
        return len(left) == len(right) and all(map(same, left, right))
    return isinstance(left, bool) == isinstance(right, bool) and bool(left == right)


def among(value: Json, candidates: list[Json]) -> bool:
    return any(same(value, candidate) for candidate in candidates)


def is_number(value: Json) -> TypeGuard[int | float]:
    return isinstance(value, int | float) and not isinstance(value, bool)


def whole(value: Json) -> Json:
    """A copy with `3` for each `3.0`, which is how protobuf writes an integer."""
    if isinstance(value, dict):
        return {key: whole(item) for key, item in value.items()}
    if isinstance(value, list):
        return [whole(item) for item in value]
    is_whole = isinstance(value, float) and value.is_integer() and abs(value) < 2**63
    return int(value) if is_whole else value


def as_object(value: Json) -> JsonObject:
    return value if isinstance(value, dict) else {}


def as_list(value: Json) -> list[Json]:
    return value if isinstance(value, list) else []


def as_text(value: Json) -> str:
    return value if isinstance(value, str) else ""


def objects_in(value: Json) -> list[JsonObject]:
    """The objects of an array; nothing for any other value."""
    return [item for item in as_list(value) if isinstance(item, dict)]


def one_or_more(value: Json) -> list[Json]:
    """The items of an array, or else the value alone."""
    return value if isinstance(value, list) else [value]


def one_or_more_objects(value: Json) -> list[JsonObject]:
    """The objects of an array, or else the value itself as an object."""
    return objects_in(value) or [as_object(value)]


def strings_in(value: Json) -> list[str]:
    """The strings of an array; nothing for any other value."""
    return [item for item in as_list(value) if isinstance(item, str)]


def walk(value: Json) -> Iterator[tuple[tuple[str | int, ...], Json]]:
    """Every value in a document, the root included, with the keys that lead to it."""
    stack: list[tuple[tuple[str | int, ...], Json]] = [((), value)]
    while stack:
        trail, node = stack.pop()
        yield trail, node
        if isinstance(node, dict):
            stack.extend(((*trail, key), child) for key, child in reversed(node.items()))
        elif isinstance(node, list):
            stack.extend(((*trail, i), node[i]) for i in reversed(range(len(node))))


def overlay(base: JsonObject, top: JsonObject) -> JsonObject:
    """`top` laid over `base`: objects merge, anything else is replaced."""
    merged = dict(base)
    for key, value in top.items():
        both_objects = isinstance(value, dict) and isinstance(base.get(key), dict)
        merged[key] = overlay(base[key], value) if both_objects else value
    return merged


def show(value: Json) -> str:
    """A value as compact JSON, for a message. Never cut it: redaction needs secrets whole."""
    return "nothing" if value is MISSING else msgspec.json.encode(value).decode()


def indented(value: object) -> str:
    """A value or a record as JSON for people to read."""
    return msgspec.json.format(msgspec.json.encode(value)).decode()


def has_repeated_key(text: bytes) -> bool:
    """Whether any object has a key twice, which two parsers may read differently."""
    repeats = []

    def note(pairs: list[tuple[str, Any]]) -> None:
        repeats.append(len(dict(pairs)) < len(pairs))

    with suppress(ValueError, RecursionError):
        json.loads(text, object_pairs_hook=note)  # what was read before the fault still counts
    return any(repeats)
