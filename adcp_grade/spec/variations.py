"""The values that are worth trying at one place in a request: awkward ones, then broken ones."""

import math
from collections.abc import Callable, Iterator
from datetime import datetime, timedelta, timezone
from functools import partial
from typing import NamedTuple

from adcp_grade.core.jsonvalue import MISSING, Json, as_list, as_object, as_text
from adcp_grade.spec import samples
from adcp_grade.spec.shapes import Shape
from adcp_grade.spec.sites import Site

LONG_LIST = 101  # past a round limit
LONG_TEXT = 5000

_NUMBERS = (0, -1, 0.001, 2.0, 1234.567, 2**31, 10**15, 1e300)
_TEXTS = {
    "accents and emoji": "Café 広告 \U0001f3d4",
    "quotes and markup": 'O\'Neil "x" <b>&amp;</b> \\ ; --',
    "format marks": "%s %d {0} {name} ${x} (a[b*",
    "line breaks": " a\tb\r\nc ",
    "a NUL": "a\x00b",
    "slashes": "a/../b:c,d|e?f#g",
}
_URL_ENDINGS = ("?a=1&b=%20#top", "/café", "/{MACRO}")
_OFFSETS = (timedelta(hours=5, minutes=30), timedelta(hours=-8))
_DAYS = ("2032-02-29", "9999-12-31", "1970-01-01")
_PLAIN_TEXT = samples.WORD.ljust(36, "0")  # as long as an id
_NO_DAY = "2031-02-30"  # it fits a pattern, but no `format`
_FREE_FORM = {"a": None, "b": [1, "two", {"c": [[]]}], "": 0.5, "é": {"d": {"e": {"f": True}}}}


class Variation(NamedTuple):
    name: str  # reads after "with PATH set to"
    make: Callable[[Json], Json]  # from the value that stands there; MISSING takes the field out
    breaks: bool = False  # the schema forbids it, so nothing around it is adjusted
    rank: int = 1  # 0 for the values that the schema itself names, which tell the most


def fixed(name: str, value: Json, *, breaks: bool = False, rank: int = 1) -> Variation:
    return Variation(name, lambda _: value, breaks, rank)


PRESENT = Variation("a plain value", lambda value: value, rank=0)


def is_reference(site: Site) -> bool:
    """Text here names something. It keeps its start, so that it never names a stranger's."""
    return bool(site.shape.get("x-entity")) or site.name.endswith(("_id", "_ids", "_key"))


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
        for number in dict.fromkeys((*samples.range_of(shape), *_NUMBERS)):
            if math.isfinite(number) and shape.admits(number):
                yield fixed(repr(number), number, rank=int(number not in samples.range_of(shape)))
    if "string" in shape.types:
        yield from _texts(site)
    if "array" in shape.types:
        yield from _lists(shape)
    if "object" in shape.types and shape.takes("unlisted_field"):
        yield Variation("unlisted fields", lambda value: as_object(value) | _FREE_FORM)
    if "null" in shape.types:
        yield fixed("null", None)


def _texts(site: Site) -> Iterator[Variation]:
    shape, kind = site.shape, site.shape.get("format")
    if kind == "date-time":
        for offset in _OFFSETS:
            yield Variation(f"a time in {timezone(offset)}", partial(_in_zone, offset))
        yield Variation("fractional seconds", lambda text: as_text(text).replace("Z", ".123456Z"))
        yield from (fixed(day, f"{day}T23:59:59Z") for day in _DAYS)
    elif kind == "date" or (shape.admits(_DAYS[0]) and not shape.admits(samples.WORD)):
        yield from (fixed(day, day) for day in (_NO_DAY, *_DAYS))
    elif is_address(site):
        for ending in _URL_ENDINGS:
            yield fixed(f"a URL with {ending}", samples.URL + ending)
    else:
        yield from (each for each in _free_texts(site) if _may_fit(shape, each))


def _may_fit(shape: Shape, variation: Variation) -> bool:
    return any(shape.admits(variation.make(text)) for text in (samples.WORD, _PLAIN_TEXT))


def _free_texts(site: Site) -> Iterator[Variation]:
    longest = min(site.shape.get("maxLength", LONG_TEXT), LONG_TEXT)
    yield fixed("empty text", "")
    yield Variation("long text", lambda text: as_text(text).ljust(longest, "x"))
    for name, awkward in _TEXTS.items():
        yield Variation(f"text with {name}", partial(_followed_by, awkward))
    if not is_reference(site):
        yield from (fixed("a space", " "), fixed("digits", "12345"))


def _lists(shape: Shape) -> Iterator[Variation]:
    if not shape.get("minItems"):
        yield fixed("an empty list", [])
    if not shape.get("uniqueItems") and shape.get("maxItems") != 1:
        yield Variation("an item given twice", lambda items: as_list(items)[:1] * 2)
    if shape.items.members:
        yield fixed("every allowed item", shape.items.members, rank=0)
        return
    for size in dict.fromkeys((2, 12, min(shape.get("maxItems", LONG_LIST), LONG_LIST))):
        yield Variation(f"{size} items", partial(_grown, size))


def broken_variations(site: Site) -> Iterator[Variation]:
    """Each breaks one constraint."""
    shape = site.shape
    if site.is_required:
        yield fixed("nothing", MISSING, breaks=True)
    yield from _wrong_types(site)
    yield fixed("null", None, breaks=True)
    if shape.members is not None:
        yield fixed("an unlisted value", "not_a_listed_value", breaks=True)
    if shape.get("pattern") or shape.get("format"):
        yield fixed("text of the wrong form", "not the right form!", breaks=True)
    if shape.get("format") == "date":
        yield fixed(_NO_DAY, _NO_DAY, breaks=True)
    if shape.get("format") == "date-time":
        yield fixed(f"a time on {_NO_DAY}", f"{_NO_DAY}T12:00:00Z", breaks=True)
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
        yield Variation("an item given twice", lambda items: as_list(items)[:1] * 2, breaks=True)


def _followed_by(ending: str, text: Json) -> str:
    return as_text(text) + ending


def _in_zone(offset: timedelta, text: Json) -> Json:
    """The same moment."""
    try:
        return datetime.fromisoformat(text).astimezone(timezone(offset)).isoformat()
    except (TypeError, ValueError, OverflowError):
        return text


def _grown(size: int, items: Json) -> list[Json]:
    """Copies of the first item, told apart where the grader chose the name."""
    first = as_list(items)[:1]
    return first + [_numbered(item, index) for item in first for index in range(1, size)]


def _numbered(value: Json, index: int) -> Json:
    if isinstance(value, dict):
        return {key: _numbered(item, index) for key, item in value.items()}
    if isinstance(value, str) and value.startswith(samples.WORD) and "." not in value:
        return f"{value}_{index}"
    return value
