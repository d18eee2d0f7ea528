"""The conditions that rows are made of."""

import pytest

from adcp_grade.core.paths import PathError
from adcp_grade.rules import rows as r
from adcp_grade.rules.rows import Row, field

EARLY, LATE = "2030-01-01T03:00:00+05:00", "2030-01-01T00:00:00Z"
ITEMS = [{"id": "a", "n": 1, "at": EARLY}, {"id": "b", "n": 2, "at": LATE, "note": None}]
REPLY = {"items": ITEMS, "total": 3, "yes": True, "url": "HTTPS://a.example", "day": "2030-01-01"}
REQUEST = {"ids": ["a"], "items": [{"id": "b", "n": 5}]}


def outcomes(then, each="", when=(), unless=(), asked=None):
    found = Row(each, when, unless, then, asked).outcomes(REPLY, {"request": REQUEST})
    return [breach and breach.path for breach in found]


@pytest.mark.parametrize(
    ("condition", "expected"),
    [
        (r.required("total", "items[*].note"), [None, "items[0].note", "items[1].note"]),
        (r.forbidden("total", "items[1].note"), ["total", None]),
        (r.not_empty("other"), ["other"]),
        (r.equals("yes", 1), ["yes"]),
        (r.equals("other", 1), []),
        (r.equals("total", field("other")), []),
        (r.differs("items[*].n", 1), ["items[0].n", None]),
        (r.among("items[*].id", field("request:ids")), [None, "items[1].id"]),
        (r.not_among("items[*].id", ("a",)), ["items[0].id", None]),
        (r.contains("request:ids", field("items[*].id")), ["ids"]),
        (r.below("items[*].at", LATE), [None, "items[1].at"]),
        (r.at_most("items[*].n", 1), [None, "items[1].n"]),
        (r.at_least("items[*].n", 2), ["items[0].n", None]),
        (r.above("items.length", 2), ["items.length"]),
        (r.above("day", LATE), []),
        (r.unique("items[*].id"), [None, None]),
        (r.unique("items[*]", "note"), [None, "items[1]"]),
        (r.ascending("items[*].at"), [None]),
        (r.adds_up("items[*].n", field("total")), [None]),
        (r.adds_up("items[*].n", field("items[0].n")), ["items[0].n"]),
        (r.adds_up("items[*].note", 3), []),
        (r.all_of(r.matches("url", "(?i)https:.*", "a URL"), r.equals("day", 1)), [None, "day"]),
        (r.matches("items[*].id", "a", "an a"), [None, "items[1].id"]),
        (r.any_of(r.required("other"), r.required("total")), [None]),
        (r.any_of(r.required("other"), r.required("more")), ["other"]),
        (r.some(r.equals("items[*].n", 2)), [None]),
        (r.some(r.equals("items[*].n", 3)), ["items[0].n"]),
    ],
)
def test_a_condition(condition, expected):
    assert outcomes(condition) == expected


def test_a_row_looks_only_where_its_conditions_hold():
    then = r.required("note")

    assert outcomes(then, "items[*]", when=r.equals("n", 2)) == ["items[1].note"]
    assert outcomes(then, "items[*]", unless=r.equals("n", 2)) == ["items[0].note"]
    assert outcomes(then, "items[*]", when=r.equals("other", 2)) == []


def test_a_place_is_compared_with_its_parent_and_with_its_match_in_the_request():
    assert outcomes(r.below("n", field("parent:total")), "items[*]") == [None, None]
    as_asked = r.equals("n", field("asked:n"))
    assert outcomes(as_asked, "items[*]", asked=("items[*]", "id")) == ["items[1].n"]


def test_a_misspelt_root_is_refused():
    with pytest.raises(PathError):
        r.required("requests:ids")
