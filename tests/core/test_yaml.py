"""YAML as users save it, and as nobody should."""

import json
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from adcp_grade.core import yaml_reader
from adcp_grade.core.document import parse_yaml, read_document
from adcp_grade.core.errors import FileError
from adcp_grade.core.jsonvalue import same, walk
from adcp_grade.core.yaml_scalars import ScalarError, scalar_value

seeded = settings(derandomize=True, max_examples=120, deadline=None, database=None)
whole_numbers = st.integers(-(2**63), 2**64 - 1)
numbers = whole_numbers | st.floats(allow_nan=False, allow_infinity=False)
json_values = st.recursive(
    st.none() | st.booleans() | numbers | st.text(max_size=12),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=5), inner),
    max_leaves=8,
)
TOKENS = [*"[]{},:-?#&*!|>'\"%@`\t\n\r a1", "\n  ", ": ", "- ", "&a ", "*a", "<<: ", "---", "\\u"]


def parse(content):
    content = content if isinstance(content, bytes) else content.encode()
    return parse_yaml(content, Path("f.yaml"))


@pytest.fixture(params=["C", "Python"])
def either_parser(request, monkeypatch):
    if request.param == "Python":
        monkeypatch.setattr(yaml_reader, "CParser", None)


TEXTS = ["yes", "no", "off", "NO", "2026-01-01", "2026-01-01T00:00:00Z", "12:30", "1_000", "3.1.0"]
MEANINGS = {
    **{text: text for text in TEXTS},
    "": None,
    "~": None,
    "True": True,
    "false": False,
    "010": 10,
    "0x1F": 31,
    "0o17": 15,
    "1e3": 1000.0,
    "-.5": -0.5,
    "'1'": "1",
    "!!str 1": "1",
    "!!float 1": 1,
    "|\n  1": "1",
    '"\\ud83d\\ude00"': "😀",
    "{404: a, true: b}": {"404": "a", "true": "b"},
    "{url: https://a.example/x?y}": {"url": "https://a.example/x?y"},
    "[a?x, $generate:uuid_v4#a]": ["a?x", "$generate:uuid_v4#a"],
    "[&a {x: 1, y: 1}, {y: 2, <<: *a}]": [{"x": 1, "y": 1}, {"x": 1, "y": 2}],
    "{<<: [{x: 1}, {x: 2}], '<<': 3}": {"x": 1, "<<": 3},
}


@pytest.mark.parametrize(("text", "value"), MEANINGS.items())
def test_values_mean_what_yaml_1_2_says(either_parser, text, value):
    found = parse(f"key: {text}").data["key"]
    assert same(found, value) and type(found) is type(value)


CLEAN = "id: café\nnote: |\n  one\n  two\nlist:\n  - 1\n"


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.rstrip(),
        CLEAN + "\n   \n# the end\n",
        CLEAN + "---\n",
        CLEAN + "...\n",
    ],
)
def test_a_file_reads_the_same_however_it_was_saved(either_parser, content):
    document = parse(content)
    assert document.data == {"id": "café", "note": "one\ntwo\n", "list": [1]}
    assert document.line_of(["list", 0]) == 6


TABS = {
    "a: 1\n\t # note\nb: 2": {"a": 1, "b": 2},
    "a:\n  b: x\n\t\n  c:\t'y'\t# note\n": {"a": {"b": "x", "c": "y"}},
    "a: one\ttwo\t\n \tthree": {"a": "one\ttwo three"},
    "-\ta\n- \t[b,\tc\td]\t": ["a", ["b", "c\td"]],
    "a: |-\t# note\n  \tx\t# text\n": {"a": "\tx\t# text"},
    "a\t: !!str\t1\nb: &b\t2\nc: *b\t": {"a": "1", "b": 2, "c": 2},
    "%YAML\t1.2\t# note\n---\t\na:\n \tb": {"a": "b"},
    '\t{\n\t"a":\t1\n}': {"a": 1},
}


@pytest.mark.parametrize(("text", "data"), TABS.items())
def test_a_tab_is_white_space_wherever_it_is_no_indentation(either_parser, text, data):
    assert parse(text).data == data


@pytest.mark.parametrize(
    "text", ["- x\n\t- y", "a:\n  \tb: 1", "a:\n  b:\n  \tc: 1", "a:\n \t- b", "a: x\n\ty"]
)
def test_a_tab_as_indentation_is_refused(either_parser, text):
    with pytest.raises(FileError, match="not tabs"):
        parse(text)


BOMB = "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(30))
MERGES = "a0: &a0 {x: 1}\n" + "".join(
    f"a{n + 1}: &a{n + 1} {{<<: [{f'*a{n}, ' * 9}]}}\n" for n in range(30)
)
REFUSED = {
    "unclosed": ("a: 1\nb: [1\nc: 2", 3, "from line 2"),
    "tab": ("a:\n\tb: 1", 2, "not tabs"),
    "fence": ("```yaml\na: 1\n```", 1, "Markdown fence"),
    "no-break space after a key": ("a: 1\nb:\xa0x\nc: 2", 3, "Line 2 has a no-break space"),
    "no-break space as indent": ("auth:\n\xa0\xa0api_key: x", 2, "no-break space"),
    "Windows-1252": ("a: 1\nb: café au lait".encode("cp1252"), 2, "Save it as UTF-8"),
    "repeated key": ("a: 1\nb: 2\na: 3", 3, "already set on line 1"),
    "two documents": ("a: 1\n---\nb: 2", 3, "second YAML document"),
    "YAML 1.1": ("%YAML 1.1\n---\na: no", 1, "only 1.2"),
    "YAML 1.3": ("%YAML 1.3\n---\na: no", 1, "only 1.2"),
    "bare placeholder": ("a: {{runner.webhook_base}}", 1, "in quotes"),
    "query string": ("a: [?x=1]", 1, "in quotes"),
    "Python tag": ("a: !!python/object/apply:print [1]", 1, "tag has no meaning"),
    "wrong tag": ("a: !!int x", 1, "does not fit its tag"),
    "infinity": ("a: .inf", 1, "64-bit"),
    "long number": ("a: " + "9" * 5000, 1, "64-bit"),
    "half an emoji": ('a: "\\ud83d"', 1, "surrogate"),
    "no such character": ('a: "\\UFFFFFFFF"', 1, "escape"),
    "merged text": ("a:\n  <<: x", 2, "Only a mapping"),
    "cycle": ("a: &a [*a]", 1, "no finished anchor"),
    "alias bomb": (BOMB, 7, "Aliases expand"),
    "merge bomb": (MERGES, 7, "Aliases expand"),
    "text bomb": (f"a: &a {'x' * 100_000}\nb: [{'*a, ' * 400}]", 2, "Aliases expand"),
    "deep list": ("[" * 10_000 + "]" * 10_000, 1, "Nesting"),
    "deep block": ("- " * 10_000 + "a", 1, "Nesting"),
    "deep by alias": (f"a: &a {'[' * 60}{']' * 60}\nb: {'[' * 60}*a{']' * 60}", 2, "Nesting"),
}


@pytest.mark.parametrize(("content", "line", "message"), REFUSED.values(), ids=REFUSED)
def test_a_refusal_names_the_line_and_the_cause(content, line, message):
    with pytest.raises(FileError, match=f"^f.yaml:{line}: .*{message}"):
        parse(content)


def test_a_100_mb_file_is_refused_unparsed(tmp_path):
    with (tmp_path / "big.yaml").open("wb") as file:
        file.truncate(100 * 2**20)
    with pytest.raises(FileError, match="over the limit of 32 MB"):
        read_document(tmp_path / "big.yaml")


@pytest.mark.parametrize(
    "value", ["*hunter2", "!hunter2 x", "!a!hunter2 x", "hunter2: x", '"hunter2', "!!int hunter2"]
)
def test_an_error_does_not_quote_what_may_be_a_password(value):
    with pytest.raises(FileError) as refusal:
        parse(f"api_key: {value}\n")
    assert "hunter2" not in str(refusal.value)


@seeded
@given(json_values, st.sampled_from([None, 2]))
def test_json_reads_as_itself(value, indent):
    assert same(parse(json.dumps(value, indent=indent)).data, value)


@seeded
@given(numbers)
def test_a_number_keeps_its_value_and_type(number):
    found = scalar_value(repr(number), None, quoted=False)
    assert found == number and type(found) is type(number)


@seeded
@given(st.text("0123456789+-._exoE:Nafin", max_size=8))
def test_a_plain_scalar_is_its_own_text_or_the_number_that_it_spells(text):
    assert scalar_value(text, None, quoted=True) == text
    try:
        value = scalar_value(text, None, quoted=False)
    except ScalarError:
        assert "e" in text.lower() or "n" in text.lower()
    else:
        if text and value != text:
            assert value == (int(text, 0) if text[:2] in ("0x", "0o") else float(text))


@settings(seeded, max_examples=400)
@given(st.lists(st.sampled_from(TOKENS), max_size=12).map("".join))
def test_any_text_gives_json_with_lines_or_a_file_error(text):
    try:
        document = parse(text)
    except FileError as error:
        assert error.line >= 1
    else:
        json.dumps(document.data, allow_nan=False)
        lines = [document.line_of(trail) for trail, _ in walk(document.data)]
        assert max(lines) <= len(text.splitlines()) + 1
