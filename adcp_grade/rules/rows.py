"""The conditions that rows of rules are made of. `Group.row` registers a row.

A condition names a field by its path from the place that the row is about. A prefix starts the
path elsewhere: `reply:`, `request:`, `capabilities:`, `parent:` (the object that holds the place)
or `asked:` (the place's match in the request). A null counts as absent.

To add an operator, write a function like `equals` or `matches` below.
"""

import operator
import re
from collections.abc import Callable, Iterator, Sequence
from datetime import datetime
from itertools import pairwise
from typing import NamedTuple

from adcp_grade.core import jsonvalue, paths
from adcp_grade.core.finding import Breach
from adcp_grade.core.jsonvalue import Json, JsonObject, as_list, as_text, is_number, same
from adcp_grade.rules.values import agree, digest

ROOTS = ("reply", "request", "capabilities", "parent", "asked")


class Place(NamedTuple):
    path: str
    value: Json  # None if absent
    roots: JsonObject
    parent: "Place | None" = None


# None for each field that meets it. Nothing where it cannot tell, as when the field is absent.
Outcomes = Iterator[Breach | None]
Condition = Callable[[Place], Outcomes]


class Path:
    def __init__(self, text: str) -> None:
        self.text = text
        *self.starts, path = text.split(":")
        if not set(self.starts) <= set(ROOTS):
            raise paths.PathError(f"'{text}' starts from none of {', '.join(ROOTS)}")
        self.segments = paths.parse(path)
        self.is_plural = None in self.segments

    def places(self, start: Place) -> list[Place]:
        """One for each item that a wildcard meets, whether or not the field is there."""
        for root in self.starts:
            if root == "parent" and start.parent:
                start = start.parent._replace(roots=start.roots)
            else:
                start = Place("", start.roots.get(root), start.roots)
        found = [start]
        for segment in self.segments:
            found = [child for place in found for child in _children(place, segment)]
        return found

    def present(self, start: Place) -> list[Place]:
        return [place for place in self.places(start) if place.value is not None]

    def value(self, start: Place) -> Json:
        """The value, or a list of them if the path has a wildcard. None if there is none."""
        values = [place.value for place in self.present(start)]
        if not values:
            return None
        return values if self.is_plural else values[0]


def _children(place: Place, segment: paths.Segment) -> list[Place]:
    at, value, roots, parent = place
    if segment is None:
        return [Place(f"{at}[{n}]", item, roots, parent) for n, item in enumerate(as_list(value))]
    child = paths.child(value, segment)
    if child is jsonvalue.MISSING:
        child = None
    if isinstance(segment, int):
        return [Place(f"{at}[{segment}]", child, roots, parent)]
    return [Place(f"{at}.{segment}".removeprefix("."), child, roots, place)]


def field(path: str) -> Path:
    """As an operand: the value of another field, and not this text."""
    return Path(path)


def holds(condition: Condition, place: Place) -> bool:
    outcomes = list(condition(place))
    return bool(outcomes) and not any(outcomes)


def _operand(operand: Json, place: Place) -> Json:
    return operand.value(place) if isinstance(operand, Path) else operand


def _compare(
    path: str, operand: Json, test: Callable[[Json, Json], bool | None], case: str, complaint: str
) -> Condition:
    """A test of each value at the path against an operand. It gives None if it cannot tell."""
    subject = Path(path)
    message = complaint.format(operand.text if isinstance(operand, Path) else "what is expected")

    def condition(start: Place) -> Outcomes:
        expected = _operand(operand, start)
        if expected is None:
            return
        for place in subject.present(start):
            verdict = test(place.value, expected)
            if verdict is not None:
                yield None if verdict else Breach(place.path, message, expected, place.value, case)

    return condition


def satisfies(path: str, test: Callable[[Json], object], form: str) -> Condition:
    """`form` ends the sentence "It is not ..."."""
    message = f"It is not {form}.".replace("{", "{{").replace("}", "}}")
    return _compare(path, form, lambda value, _: bool(test(value)), "form", message)


# Presence


def required(*names: str) -> Condition:
    return _presence(names, True, "missing", "The field is missing.")


def forbidden(*names: str) -> Condition:
    return _presence(names, False, "forbidden", "The field must be left out.")


present, absent = required, forbidden  # as they read in `when`


def _presence(names: Sequence[str], wanted: bool, case: str, message: str) -> Condition:
    subjects = [Path(name) for name in names]

    def condition(start: Place) -> Outcomes:
        for subject in subjects:
            for place in subject.places(start):
                is_met = (place.value is not None) == wanted
                yield None if is_met else Breach(place.path, message, None, place.value, case)

    return condition


def not_empty(path: str) -> Condition:
    filled = satisfies(path, lambda value: value not in ("", [], {}), "filled in")
    return all_of(required(path), filled)


# Against a value, or against `field(path)`


def equals(path: str, operand: Json) -> Condition:
    return _compare(path, operand, same, "differs", "It differs from {}.")


def differs(path: str, operand: Json) -> Condition:
    return _compare(path, operand, lambda a, b: not same(a, b), "same", "It must not be this.")


def among(path: str, operand: Json) -> Condition:
    return _compare(path, operand, _is_among, "not_among", "It is not among {}.")


def not_among(path: str, operand: Json) -> Condition:
    message = "It is one of those ruled out."
    return _compare(path, operand, lambda a, b: not _is_among(a, b), "among", message)


def contains(path: str, operand: Json) -> Condition:
    """The array has the operand, or each of them if that is an array too."""

    def test(value: Json, wanted: Json) -> bool:
        return all(_is_among(each, value) for each in _several(wanted))

    return _compare(path, operand, test, "lacks", "It lacks some of {}.")


def _several(value: Json) -> list[Json]:
    return list(value) if isinstance(value, list | tuple) else [value]


def _is_among(value: Json, candidates: Json) -> bool:
    return jsonvalue.among(value, _several(candidates))


# Order, of numbers or of times


def _ordered(test: Callable[[Json, Json], bool]) -> Callable[[Json, Json], bool | None]:
    def compare(left: Json, right: Json) -> bool | None:
        if is_number(left) and is_number(right):
            return test(left, right)
        first, second = _moment(left), _moment(right)
        if first and second and (first.tzinfo is None) == (second.tzinfo is None):
            return test(first, second)
        return None

    return compare


def _moment(value: Json) -> datetime | None:
    try:
        return datetime.fromisoformat(as_text(value))
    except ValueError:
        return None


def below(path: str, operand: Json) -> Condition:
    return _compare(path, operand, _ordered(operator.lt), "too_high", "It must come before {}.")


def at_most(path: str, operand: Json) -> Condition:
    return _compare(path, operand, _ordered(operator.le), "too_high", "It goes past {}.")


def at_least(path: str, operand: Json) -> Condition:
    return _compare(path, operand, _ordered(operator.ge), "too_low", "It falls short of {}.")


def above(path: str, operand: Json) -> Condition:
    return _compare(path, operand, _ordered(operator.gt), "too_low", "It must come after {}.")


# Over all the values that a path with a wildcard names


def unique(path: str, *keys: str) -> Condition:
    """No value twice. With keys: no two objects alike in all of them."""
    subject, parts = Path(path), [Path(key) for key in keys]

    def condition(start: Place) -> Outcomes:
        seen: set[bytes] = set()
        for place in subject.present(start):
            value = [part.value(place) for part in parts] or place.value
            identity = digest(value)
            miss = Breach(place.path, "It is repeated.", None, value, "repeated")
            yield miss if identity in seen else None
            seen.add(identity)

    return condition


def ascending(path: str) -> Condition:
    subject, compare = Path(path), _ordered(operator.le)
    message = "It is not in ascending order."

    def condition(start: Place) -> Outcomes:
        for earlier, later in pairwise(subject.present(start)):
            verdict = compare(earlier.value, later.value)
            if verdict is not None:
                values = [earlier.value, later.value]
                yield None if verdict else Breach(later.path, message, None, values, "order")

    return condition


def adds_up(path: str, operand: Json, *, cents: int = 1) -> Condition:
    """The values sum to the operand. Each may have been rounded by so many hundredths."""
    subject, message = Path(path), f"The sum of {path} is another."

    def condition(start: Place) -> Outcomes:
        parts, stated = [place.value for place in subject.places(start)], _operand(operand, start)
        if not parts or not all(map(is_number, (*parts, stated))):
            return
        at = operand.places(start)[0].path if isinstance(operand, Path) else start.path
        is_met = agree(sum(parts), stated, cents * len(parts))
        yield None if is_met else Breach(at, message, stated, sum(parts), "sum")

    return condition


# Forms


def matches(path: str, pattern: str, form: str) -> Condition:
    """The whole text matches one of Python's patterns, which `form` puts into words."""
    return satisfies(path, lambda v: isinstance(v, str) and re.fullmatch(pattern, v), form)


# Combining


def all_of(*conditions: Condition) -> Condition:
    def condition(start: Place) -> Outcomes:
        for each in conditions:
            yield from each(start)

    return condition


def any_of(*conditions: Condition) -> Condition:
    """It misses as the first does, and only if every one misses."""

    def condition(start: Place) -> Outcomes:
        if any(holds(each, start) for each in conditions):
            yield None
            return
        misses = [next(filter(None, each(start)), None) for each in conditions]
        if all(misses):
            yield misses[0]

    return condition


def some(inner: Condition) -> Condition:
    """At least one of the values that a wildcard names meets the condition."""

    def condition(start: Place) -> Outcomes:
        outcomes = list(inner(start))
        if outcomes:
            yield None if None in outcomes else outcomes[0]

    return condition


class Row:
    """At each place where `when` holds and `unless` does not, `then` must hold."""

    def __init__(
        self,
        each: str | Sequence[str],
        when: Condition | Sequence[Condition],
        unless: Condition | Sequence[Condition],
        then: Condition | Sequence[Condition],
        asked: tuple[str, str] | None,
    ) -> None:
        self._each = [Path(path) for path in _several(each)]
        self._when, self._unless = _several(when), _several(unless)
        self._then = all_of(*_several(then))
        self._asked = (Path(f"request:{asked[0]}"), Path(asked[1])) if asked else None

    def outcomes(self, document: Json, roots: JsonObject) -> Outcomes:
        top = Place("", document, roots)
        asked = self._asked_by_key(top)
        for path in self._each:
            for place in path.present(top):
                if self._asked:
                    match = asked.get(digest(self._asked[1].value(place)))
                    if match is None:
                        continue
                    place = place._replace(roots=roots | {"asked": match})
                if self._applies(place):
                    yield from self._then(place)

    def _applies(self, place: Place) -> bool:
        if not all(holds(condition, place) for condition in self._when):
            return False
        return not any(holds(condition, place) for condition in self._unless)

    def _asked_by_key(self, top: Place) -> dict[bytes, Json]:
        """A key that two of the request's items share matches neither."""
        found: dict[bytes, Json] = {}
        if self._asked:
            items, key = self._asked
            for item in items.present(top):
                if key.value(item) is not None:
                    identity = digest(key.value(item))
                    found[identity] = None if identity in found else item.value
        return found
