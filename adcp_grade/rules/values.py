"""Comparing amounts and times that an agent may round, and finding the items of a reply."""

import hashlib
from collections.abc import Iterator
from datetime import datetime, timedelta

import msgspec

from adcp_grade.core.jsonvalue import MISSING, Json, JsonObject, as_list, as_text, is_number, same

_CENT = 0.0101
_SORTED = msgspec.json.Encoder(order="sorted")
_WHOLE_AS_INT = msgspec.json.Decoder(float_hook=lambda n: int(f) if (f := float(n)) % 1 == 0 else f)


def entries(parent: JsonObject, key: str, at: str = "") -> Iterator[tuple[str, JsonObject]]:
    """The objects of an array field, each with its path. `at` is the parent's path."""
    prefix = f"{at}.{key}" if at else key
    for index, item in enumerate(as_list(parent.get(key))):
        if isinstance(item, dict):
            yield f"{prefix}[{index}]", item


def agree(left: Json, right: Json, roundings: int = 1) -> bool:
    """JSON equality, with a cent of slack for each time that an amount may have been rounded."""
    if is_number(left) and is_number(right):
        return bool(abs(left - right) <= _CENT * roundings)
    return same(left, right)


def total(items: list[JsonObject], key: str) -> float | None:
    """The sum of a field, if there are items and each has a number there."""
    values: list[Json] = [item.get(key) for item in items]
    return sum(values) if values and all(map(is_number, values)) else None


def instant(value: Json) -> datetime | None:
    try:
        moment = datetime.fromisoformat(as_text(value))
    except ValueError:
        return None
    return moment if moment.tzinfo else None


def is_past(value: Json, now: float) -> bool:
    """A seller of 3.0 may move a flight forward if it starts in the past."""
    moment = instant(value)
    return moment is not None and moment.timestamp() < now


def within(left: Json, right: Json, slack: timedelta) -> bool | None:
    """Whether two timestamps are less than `slack` apart; None unless both are timestamps."""
    first, second = instant(left), instant(right)
    return abs(first - second) < slack if first and second else None


def same_moment(left: Json, right: Json) -> bool:
    """Equal to the precision of the coarser one, since a store may round what it keeps."""
    moments = [moment for moment in map(instant, (left, right)) if moment]
    steps = (10**6, 10**3, 1)
    step = next((s for s in steps if any(each.microsecond % s == 0 for each in moments)), 1)
    return bool(within(left, right, timedelta(microseconds=step)))


def digest(value: Json) -> bytes:
    """The same for any two spellings of one JSON value."""
    plain = None if value is MISSING else value
    text = _SORTED.encode(_WHOLE_AS_INT.decode(_SORTED.encode(plain)))
    return hashlib.blake2b(text, digest_size=16).digest()
