"""Properties of the three small languages: paths, `skip_if` and placeholders."""

from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from adcp_grade.core import paths
from adcp_grade.core.jsonvalue import MISSING, same, walk
from adcp_grade.storyboard import expressions, templates

seeded = settings(derandomize=True, max_examples=100, deadline=None, database=None)
keys = st.text("abc_", min_size=1, max_size=3)
scalars = st.none() | st.booleans() | st.integers(-9, 9) | st.text("xy", max_size=3)
values = st.recursive(
    scalars, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(keys, inner, max_size=3)
)
objects = st.dictionaries(keys, values, max_size=3)


def written(trail):
    return "".join(f"[{s}]" if isinstance(s, int) else f".{s}" for s in trail).removeprefix(".")


@seeded
@given(objects)
def test_every_value_is_found_by_its_path_and_its_pointer(document):
    for trail, value in walk(document):
        assert paths.parse(written(trail)) == trail
        assert paths.resolve(document, written(trail)) is value
        assert paths.resolve_all(document, written(trail)) == [value]
        assert paths.resolve_pointer(document, paths.pointer(trail)) is value


@seeded
@given(objects, keys, st.lists(keys | st.integers(0, 3), max_size=3), values)
def test_what_is_assigned_is_read_back_and_the_original_is_kept(document, head, rest, value):
    before, path = repr(document), written([head, *rest])
    assert paths.resolve(paths.assign(document, path, value), path) is value
    assert repr(document) == before


@seeded
@given(st.text("a0.[]*-é ", max_size=12), objects)
def test_any_text_is_a_path_or_a_path_error(text, document):
    with suppress(paths.PathError):
        found = paths.resolve_all(document, text)
        assert paths.has_wildcard(text) or found in ([], [paths.resolve(document, text)])


def _joined(inner):
    def join(parts):
        (left, x), operator, (right, y) = parts
        return f"({left} {operator} {right})", {"&&": x and y, "||": x or y}[operator]

    negated = inner.map(lambda each: (f"!({each[0]})", not each[1]))
    return negated | st.tuples(inner, st.sampled_from(["&&", "||"]), inner).map(join)


FACTS = {
    "context.yes": True,
    "context.no": False,
    "context.absent": False,
    "context.empty": True,
    "context.yes == 1": False,
    "context.one == 1.0": True,
    "context.absent != false": True,
    "test_kit.mode == 'a || b'": True,
    'test_kit.mode != "c"': True,
    "(true || true && false)": True,
}
SCOPE = {
    "context": {"yes": True, "no": False, "empty": [], "one": 1},
    "test_kit": {"mode": "a || b"},
}


@seeded
@given(st.recursive(st.sampled_from(sorted(FACTS.items())), _joined, max_leaves=8))
def test_skip_if_agrees_with_boolean_algebra(case):
    text, truth = case
    assert expressions.parse(text).holds(**SCOPE) is truth


@seeded
@given(st.lists(st.sampled_from([*"!()'\"&|=1 .[", "==", "||", "context.", "yes"])).map("".join))
def test_any_text_is_an_expression_or_an_expression_error(text):
    with suppress(expressions.ExpressionError):
        assert expressions.parse(text).holds(**SCOPE) in (True, False)


@pytest.mark.parametrize("text", ["", "context.a ==", "(true", "yes", "true true", "!" * 10_000])
def test_a_broken_expression_is_refused(text):
    with pytest.raises(expressions.ExpressionError):
        expressions.parse(text)


@seeded
@given(values, values)
def test_filling_changes_only_placeholders(plain, value):
    filled = templates.fill([plain, {"k": "$context.a"}], lambda _: value)
    assert same(filled, [plain, {"k": value}])


PIECES = [
    "$context.",
    "$generate:",
    "$test_kit.",
    "{{",
    "}}",
    "runner.",
    "a",
    ".",
    "#",
    "[0]",
    "\n",
]


@seeded
@given(st.lists(st.sampled_from(PIECES), max_size=8).map("".join))
def test_finding_and_filling_see_the_same_placeholders(text):
    asked = []
    templates.fill(text, lambda placeholder: asked.append(placeholder) or "x")
    assert asked == list(templates.placeholders(text))


def test_a_value_from_the_agent_is_never_filled_again():
    assert templates.fill("<$context.a>", lambda _: "$context.b") == "<$context.b>"
    with pytest.raises(templates.UnresolvedError):
        templates.fill("$context.a", lambda _: MISSING)
