"""Every distinct way in which a payload breaks its schema, found in bounded time and memory."""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, NamedTuple

import msgspec

from adcp_grade.core import defects, paths
from adcp_grade.core.finding import SchemaIssue
from adcp_grade.core.jsonvalue import Json, as_list, as_object, show

if TYPE_CHECKING:
    from jsonschema_rs import ValidationError, Validator

MAX_ISSUES = 20  # shown
# An arm of a reply that requires one of these fields is the arm for that status.
STATUS_OF_FIELD = {"errors": "failed", "task_id": "submitted"}
_MAX_ERRORS = 200_000  # looked at
_MAX_PASSES = 16  # over the payload; every piece repeats what surrounds its items
_SMALL_BYTES = 2**16
_STUB_ITEMS = 2
_OF_WHOLE_LISTS = ("minItems", "contains")

Trail = tuple[str | int, ...]


class _Cause(NamedTuple):
    error: "ValidationError"
    message: str


class _Piece(NamedTuple):
    """A payload with some of the items of its long lists."""

    value: Json
    starts: tuple[tuple[Trail, int], ...] = ()  # each list that was cut, and its first real index

    def under(self, key: str | int, parent: Json) -> "_Piece":
        return _Piece(parent, tuple(((key, *trail), start) for trail, start in self.starts))

    def real_trail(self, trail: list[str | int]) -> list[str | int]:
        real = list(trail)
        for place, start in self.starts:
            if len(trail) > len(place) and tuple(trail[: len(place)]) == place:
                real[len(place)] = int(real[len(place)]) + start
        return real


def find_issues(
    validator: "Validator", payload: Json, at: tuple[str, ...]
) -> tuple[list[SchemaIssue], bool]:
    """The first issue of each kind, then some repeats; and whether a limit ended the search."""
    firsts: dict[tuple[object, ...], SchemaIssue] = {}
    repeats: dict[tuple[object, ...], SchemaIssue] = {}
    has_more = False
    for number, found in enumerate(_errors(validator, payload)):
        if found is None or number >= _MAX_ERRORS or len(firsts) >= defects.MAX_NAMED:
            has_more = True
            break
        (error, message), trail = found
        kind = (*("*" if isinstance(part, int) else part for part in trail), *_fault(error))
        if kind not in firsts:
            firsts[kind] = _issue(error, message, (*at, *trail))
        elif len(firsts) + len(repeats) < MAX_ISSUES:
            issue = _issue(error, message, (*at, *trail))
            if issue != firsts[kind]:
                repeats[issue.instance_path, issue.message] = issue
    return [*firsts.values(), *repeats.values()], has_more


def _errors(
    validator: "Validator", payload: Json
) -> Iterator[tuple[_Cause, list[str | int]] | None]:
    """Each error with its place in the payload. None means that some were never looked for."""
    start = _failing_part(validator, payload)
    for cause in _causes(validator.iter_errors(start)):
        yield cause, cause.error.instance_path
    if start is payload:
        return
    bytes_left = _MAX_PASSES * _size(payload)
    for piece in _pieces(payload):
        bytes_left -= _size(piece.value)
        if bytes_left < 0:
            yield None
        if validator.is_valid(piece.value):
            continue
        for cause in _causes(validator.iter_errors(piece.value)):
            trail = piece.real_trail(cause.error.instance_path)
            if not _comes_of_cutting(cause.error, payload, trail):
                yield cause, trail


def _comes_of_cutting(error: "ValidationError", payload: Json, trail: list[str | int]) -> bool:
    if error.kind.name not in _OF_WHOLE_LISTS:
        return False
    whole = paths.resolve_pointer(payload, paths.pointer(trail))
    return len(as_list(whole)) != len(as_list(error.instance))


def _pieces(value: Json) -> Iterator[_Piece]:
    """Small copies of a value that hold, between them, every item of its lists."""
    size = _size(value)
    if size <= _SMALL_BYTES or not isinstance(value, list | dict):
        yield _Piece(_cut(value, _STUB_ITEMS) if isinstance(value, str) else value)
    elif isinstance(value, dict):
        containers = [key for key, item in value.items() if isinstance(item, list | dict)]
        large = [key for key in containers if _size(value[key]) > _SMALL_BYTES // 8]
        stub = {**value, **{key: _cut(value[key], _STUB_ITEMS) for key in large}}
        if not large:
            yield _Piece(stub)
        for key in large:
            for piece in _pieces(value[key]):
                yield piece.under(key, {**stub, key: piece.value})
    elif len(value) == 1:
        for piece in _pieces(value[0]):
            yield piece.under(0, [piece.value])
    else:
        step = max(1, len(value) * _SMALL_BYTES // (2 * size))
        for start in range(0, len(value), step):
            for piece in _pieces(value[start : start + step]):
                yield _Piece(piece.value, (*piece.starts, ((), start)))


def _size(value: Json) -> int:
    return len(msgspec.json.encode(value))


def _failing_part(validator: "Validator", payload: Json) -> Json:
    """A large invalid payload, cut short after its first faults. The validator gathers every
    error before it yields one, each with a copy of its value: gigabytes, for a large reply."""
    size = _size(payload)
    if size <= _SMALL_BYTES:
        return payload
    valid, invalid = 0, MAX_ISSUES
    while invalid < size and validator.is_valid(_cut(payload, invalid)):
        valid, invalid = invalid, invalid * 8
    while invalid - valid > MAX_ISSUES:
        middle = (valid + invalid) // 2
        is_valid = validator.is_valid(_cut(payload, middle))
        valid, invalid = (middle, invalid) if is_valid else (valid, middle)
    return _cut(payload, invalid)


def _cut(value: Json, items: int) -> Json:
    if isinstance(value, list):
        return [_cut(item, items) for item in value[:items]]
    if isinstance(value, dict):
        return {key: _cut(item, items) for key, item in value.items()}
    return value[: _SMALL_BYTES + items] if isinstance(value, str) else value


def _fault(error: "ValidationError") -> tuple[object, ...]:
    kind = error.kind
    return kind.name, getattr(kind, "property", None), *_unexpected_fields(error)


def _unexpected_fields(error: "ValidationError") -> list[str]:
    if error.kind.name != "additionalProperties":
        return []
    return list(getattr(error.kind, "unexpected", ()))[: defects.MAX_NAMED + 1]


def _issue(error: "ValidationError", message: str, trail: Trail) -> SchemaIssue:
    return SchemaIssue(
        instance_path=paths.pointer(trail),
        schema_path=_ref_with_fragment(error),
        keyword=error.kind.name,
        message=message,
        missing_field=getattr(error.kind, "property", None),
        unexpected_fields=_unexpected_fields(error),
    )


def ref_of(uri: str) -> str:
    """`…/schemas/3.1.18/core/x.json#/y` as `core/x.json`."""
    return uri.partition("#")[0].partition("/schemas/")[2].partition("/")[2]


def _ref_with_fragment(error: "ValidationError") -> str:
    location = error.absolute_keyword_location or ""
    return f"{ref_of(location)}#{location.partition('#')[2]}"


def _causes(errors: Iterable["ValidationError"]) -> Iterator[_Cause]:
    """The errors, with each failed `oneOf` or `anyOf` replaced by the branch that was meant."""
    for error in errors:
        branches = getattr(error.kind, "context", None)
        if branches and all(branches):  # an empty branch matched, so the fault is the ambiguity
            depth = len(error.instance_path)
            nearest = min(branches, key=lambda branch: _distance(branch, depth))
            for cause, message in _causes(nearest):
                yield _Cause(cause, _none_of(cause, branches) or message)
        else:
            yield _Cause(error, error.message)


def _none_of(cause: "ValidationError", branches: list[list["ValidationError"]]) -> str:
    """Words for a discriminator that fits no branch. One branch alone would name one value."""
    if cause.kind.name != "const":
        return ""
    wanted = dict.fromkeys(
        show(getattr(error.kind, "expected_value", None))
        for branch in branches
        for error in branch
        if error.kind.name == "const" and error.instance_path == cause.instance_path
    )
    return f"the value is not one of {', '.join(wanted)}" if len(wanted) > 1 else ""


def _distance(branch: list["ValidationError"], depth: int) -> tuple[int, int, int]:
    """How unlikely a branch is. Another type or discriminator rules it out, and a forbidden field
    all but does. So does the status of a reply that is not the one for this branch."""
    ruled_out = forbidden = shallow = 0
    for error in branch:
        below, keyword = len(error.instance_path) - depth, error.kind.name
        ruled_out += (below, keyword) in ((1, "const"), (0, "type"))
        forbidden += (below, keyword) == (0, "not") or (depth == 0 and _is_for_other_status(error))
        shallow += below == 0
    return ruled_out, forbidden, shallow


def _is_for_other_status(error: "ValidationError") -> bool:
    """Such a branch asks for little, so it would be the nearest to any reply that lacks much."""
    status = STATUS_OF_FIELD.get(getattr(error.kind, "property", ""))
    if status is None or error.instance_path:
        return False
    return bool(as_object(error.instance).get("status") != status)
