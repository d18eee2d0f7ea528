"""The values that are worth trying at one place in a request: awkward ones, then broken ones."""

import math
from collections.abc import Callable, Iterator
from datetime import datetime, timedelta, timezone
from functools import partial
from typing import NamedTuple

from adcp_grade.core.jsonvalue import MISSING, Json, as_list, as_object, as_text, is_number
from adcp_grade.core.redaction import is_secret_key
from adcp_grade.spec import awkward, samples
from adcp_grade.spec.awkward import LONG_LIST, LONG_TEXT, NO_DAY
from adcp_grade.spec.shapes import Shape
from adcp_grade.spec.sites import Site

UNLISTED_VALUE = "an unlisted value"

_PLAIN_TEXT = samples.WORD.ljust(36, "0")  # as long as an id
_ANY_TIME = datetime(2030, 1, 1)
_MOST_ARMS = 6  # in one list


class Variation(NamedTuple):
    name: str  # reads after "with PATH set to"
    make: Callable[[Json], Json]  # from the value that stands there; MISSING takes the field out
    breaks: bool = False  # the schema forbids it, so nothing around it is adjusted
    rank: int = 1  # 0 for the values that tell the most, such as those that the schema names
    adds: tuple[Shape, ...] = ()  # a list gets a further item of each, about another thing
    keeps_inside: bool = False  # what stands inside the value stays, so that may be varied too


def fixed(name: str, value: Json, *, breaks: bool = False, rank: int = 1) -> Variation:
    return Variation(name, lambda _: value, breaks, rank)


def _same(value: Json) -> Json:
    return value


PRESENT = Variation("a plain value", _same, rank=0, keeps_inside=True)
ABSENT = fixed("nothing", MISSING, rank=0)


def is_reference(site: Site) -> bool:
    """Text here names something. It keeps its start, so that it never names a stranger's."""
    return bool(site.shape.get("x-entity")) or site.name.endswith(("_id", "_ids", "_key"))


def keeps_its_start(site: Site) -> bool:
    """A secret does too: a text that it shared with other fields would be masked in them."""
    return is_reference(site) or is_secret_key(site.name)


def is_address(site: Site) -> bool:
    """The agent may connect to it, so it stays under a name that is reserved for examples."""
    return samples.names_a_host(site.shape, site.name)


def allowed_variations(site: Site) -> Iterator[Variation]:
    """Most pass the schema. The caller checks, since that depends on the whole request."""
    shape = site.shape
    if shape.members is not None:
        for member in shape.members:
            yield fixed(repr(member), member, rank=0)
        return
    if "boolean" in shape.types:
        yield from (fixed("true", True, rank=0), fixed("false", False, rank=0))
    if "number" in shape.types or "integer" in shape.types:
        yield from _numbers(shape)
    if "string" in shape.types:
        yield from _texts(site)
    if "array" in shape.types:
        yield from _lists(site)
    if "object" in shape.types and shape.takes("unlisted_field"):
        # An object with fields of its own is seldom searched for others.
        for name, fields in list(awkward.UNLISTED.items())[: 1 if shape.names else None]:
            yield Variation(name, partial(_with_fields, fields), keeps_inside=True)
    if "null" in shape.types:
        yield fixed("null", None)


def _numbers(shape: Shape) -> Iterator[Variation]:
    low, high = samples.range_of(shape)
    middle = (low + high) // 2 if math.isfinite(low + high) else low
    for number in dict.fromkeys((low, high, *awkward.NUMBERS, middle)):
        if math.isfinite(number) and shape.admits(number) and not _is_fraction_for(shape, number):
            yield fixed(repr(number), number, rank=int(number not in (low, high)))
    if "number" in shape.types and high == math.inf:
        yield Variation("a little more", partial(_scaled, 1, awkward.SMALL_STEP))
        for name, factor in awkward.FACTORS.items():
            yield Variation(name, partial(_scaled, factor, 0), rank=int(name not in awkward.MILD))


def _is_fraction_for(shape: Shape, number: float) -> bool:
    return "number" not in shape.types and number != int(number)


def _texts(site: Site) -> Iterator[Variation]:
    shape, kind = site.shape, site.shape.get("format")
    plain = samples.text_for(shape, site.name, _ANY_TIME)
    if kind == "date-time":
        yield from _times()
    elif kind == "date" or (shape.admits(awkward.DAYS[0]) and not shape.admits(samples.WORD)):
        yield from (fixed(day, day) for day in (NO_DAY, *awkward.DAYS) if shape.admits(day))
    elif "example.com" in plain or is_address(site):
        texts = awkward.ADDRESSES if "/" in plain else awkward.DOMAINS
        texts = awkward.EMAILS if "@" in plain else texts
        yield from (fixed(name, text) for name, text in texts.items() if shape.admits(text))
    else:
        codes = () if is_reference(site) else awkward.CODES.get(plain, ())
        yield from (fixed(repr(code), code) for code in codes if shape.admits(code))
        yield from (each for each in _free_texts(site) if _may_fit(shape, each))


def _times() -> Iterator[Variation]:
    for offset in awkward.OFFSETS:
        yield Variation(f"a time in {timezone(offset)}", partial(_in_zone, offset))
    yield from (fixed(day, f"{day}T23:59:59Z") for day in awkward.DAYS)
    for name, digits in (("milliseconds", ".120"), ("nanoseconds", ".123456789")):
        yield Variation(f"a time with {name}", partial(_with_fraction, digits))
    for name, by in awkward.SHIFTS.items():
        yield Variation(name, partial(_shifted, by), rank=int(name not in awkward.MILD))
    yield from (fixed(name, moment) for name, moment in awkward.MOMENTS.items())
    yield Variation("a time in small letters", lambda text: as_text(text).lower())


def _may_fit(shape: Shape, variation: Variation) -> bool:
    return any(shape.admits(variation.make(text)) for text in (samples.WORD, _PLAIN_TEXT))


def _free_texts(site: Site) -> Iterator[Variation]:
    longest = min(site.shape.get("maxLength", LONG_TEXT), LONG_TEXT)
    yield fixed("empty text", "")
    yield Variation("long text", lambda text: as_text(text).ljust(longest, "x"))
    for name, ending in awkward.ENDINGS.items():
        yield Variation(f"text with {name}", partial(_followed_by, ending))
    if not keeps_its_start(site):
        yield from (fixed(name, text) for name, text in awkward.TEXTS.items())


def _lists(site: Site) -> Iterator[Variation]:
    shape, items = site.shape, site.shape.items
    most = shape.get("maxItems", LONG_LIST)
    if not shape.get("minItems"):
        yield fixed("an empty list", [])
    if most == 1:
        return
    if not shape.get("uniqueItems"):
        yield Variation("an item given twice", _twice, keeps_inside=True)
    arms = [items.narrowed(arm) for choice in items.choices[:1] for arm in choice]
    if members := items.members or next((arm.members for arm in arms if arm.members), None):
        yield fixed("every allowed item", members[:most], rank=0)
        yield fixed("the last two items, reversed", members[:-3:-1])
        return
    arms = [arm for arm in arms if not arm.contradicts_itself][: min(most - 1, _MOST_ARMS)]
    if len(arms) > 1:
        yield Variation("an item of each kind", _same, rank=0, adds=(*arms[1:],), keeps_inside=True)
        yield Variation("each kind, the last first", _turned, adds=(*arms[1:],))
    yield Variation("two different items", _unalike, rank=0, adds=(items,), keeps_inside=True)
    if most > 2:
        yield Variation(
            "three items, the first last", _turned, adds=(items, items), keeps_inside=True
        )
    if is_reference(site) and items.types == ["string"]:
        yield Variation("a known id and an unknown one", _with_unknown_id)
    for size in dict.fromkeys((2, min(most, 12), min(most, LONG_LIST))):
        yield Variation(f"{size} items", partial(_grown, size))


def broken_variations(site: Site) -> Iterator[Variation]:
    """Each breaks one constraint. Rank 0 is for those that no check of types would catch."""
    yield from (each._replace(rank=0) for each in _wrong_values(site))
    yield from _wrong_types(site)
    yield fixed("null", None, breaks=True)
    yield from (each._replace(rank=2) for each in _near_misses(site))


def _wrong_values(site: Site) -> Iterator[Variation]:
    shape = site.shape
    if site.is_required:
        yield fixed("nothing", MISSING, breaks=True)
    if shape.members is not None:
        yield fixed(UNLISTED_VALUE, awkward.UNLISTED_TEXT, breaks=True)
    if shape.get("pattern") or shape.get("format"):
        yield fixed("text of the wrong form", "not the right form!", breaks=True)
    if shape.get("format") == "date":
        yield fixed(NO_DAY, NO_DAY, breaks=True)
    if shape.get("format") == "date-time":
        yield fixed(f"a time on {NO_DAY}", f"{NO_DAY}T12:00:00Z", breaks=True)
        yield Variation("a time with no zone", lambda text: as_text(text)[:19], breaks=True)
    low, high = samples.range_of(shape)
    for name, number in (("too little", low - 1), ("too much", high + 1)):
        if math.isfinite(number):
            yield fixed(name, number, breaks=True)
    if shape.types == ["integer"]:
        yield fixed("a fraction", samples.number_for(shape) + 0.5, breaks=True)
    yield from _wrong_sizes(shape)


def _wrong_types(site: Site) -> Iterator[Variation]:
    candidates: dict[str, Json] = {"text": "lots", "a number": 7, "a list": [{}], "an object": {}}
    if is_reference(site) or is_address(site):  # a lax agent would take them for an id or a host
        del candidates["text"], candidates["a number"]
    wrong = [name for name, value in candidates.items() if not site.shape.allows_type_of(value)]
    for name in wrong[:2]:
        yield fixed(name, candidates[name], breaks=True)


def _near_misses(site: Site) -> Iterator[Variation]:
    """What lax code converts or lets by, and then trips over."""
    shape = site.shape
    if shape.types in (["number"], ["integer"], ["boolean"]):
        yield Variation("its value in quotes", lambda value: str(value).lower(), breaks=True)
        other = 1 if shape.types == ["boolean"] else True
        yield fixed(repr(other).lower(), other, breaks=True)
    if shape.types == ["array"]:
        yield Variation("an item with no list", lambda items: [*as_list(items), 0][0], breaks=True)
        yield Variation("a list that ends in null", lambda v: [*as_list(v), None], breaks=True)
    if shape.types == ["string"] and (shape.get("pattern") or shape.get("format") or shape.members):
        yield fixed("no text", "", breaks=True)
        if not shape.get("format") and not is_reference(site):
            yield Variation("text in the other case", _in_other_case, breaks=True)
    if shape.get("format") == "date-time":
        yield Variation("a day with no time", lambda text: as_text(text)[:10], breaks=True)
    for bound in ("exclusiveMinimum", "exclusiveMaximum"):
        if is_number(shape.get(bound)):
            yield fixed(f"just {shape.get(bound)}", shape.get(bound), breaks=True)


def _wrong_sizes(shape: Shape) -> Iterator[Variation]:
    if shape.get("minLength"):
        yield fixed("empty text", "", breaks=True)
    if longest := shape.get("maxLength"):
        yield Variation("too long a text", lambda t: as_text(t).ljust(longest + 1, "x"), True)
    if shape.get("minItems"):
        yield fixed("an empty list", [], breaks=True)
    if 0 < shape.get("maxItems", 0) <= 10 * LONG_LIST:
        yield Variation("too many items", partial(_grown, shape.get("maxItems") + 1), breaks=True)
    if shape.get("uniqueItems"):
        yield Variation("an item given twice", _twice, breaks=True)


def _followed_by(ending: str, text: Json) -> str:
    return as_text(text) + ending


def _in_other_case(text: Json) -> str:
    return as_text(text).swapcase()


def _scaled(factor: float, step: float, number: Json) -> Json:
    return number * factor + step if is_number(number) else number


def _with_fields(fields: Json, value: Json) -> Json:
    return as_object(value) | as_object(fields)


def _with_fraction(digits: str, text: Json) -> str:
    return as_text(text).replace("Z", f"{digits}Z")


def _shifted(by: timedelta, text: Json) -> Json:
    try:
        return f"{datetime.fromisoformat(text) + by:%Y-%m-%dT%H:%M:%SZ}"
    except (TypeError, ValueError, OverflowError):
        return text


def _in_zone(offset: timedelta, text: Json) -> Json:
    """The same moment."""
    try:
        return datetime.fromisoformat(text).astimezone(timezone(offset)).isoformat()
    except (TypeError, ValueError, OverflowError):
        return text


def _twice(items: Json) -> list[Json]:
    return as_list(items)[:1] * 2


def _turned(items: Json) -> list[Json]:
    return _unalike(items)[::-1]


def _with_unknown_id(items: Json) -> list[Json]:
    return [*as_list(items), f"{samples.WORD}_unknown"]


def _unalike(items: Json) -> list[Json]:
    """An item that came out the same as the first gets other names and codes."""
    first, *others = as_list(items) or [None]
    return [first, *(_numbered(v, at) if v == first else v for at, v in enumerate(others, 1))]


def _grown(size: int, items: Json) -> list[Json]:
    """Copies of the first item, told apart where the grader chose the name."""
    first = as_list(items)[:1]
    return first + [_numbered(item, index) for item in first for index in range(1, size)]


def _numbered(value: Json, index: int) -> Json:
    if isinstance(value, dict):
        return {key: _numbered(item, index) for key, item in value.items()}
    if isinstance(value, str) and value in awkward.CODES:
        return awkward.CODES[value][(index - 1) % len(awkward.CODES[value])]
    if isinstance(value, str) and value.startswith(samples.WORD) and "." not in value:
        return f"{value}_{index}"
    return value
