"""What a YAML scalar means: the core schema of YAML 1.2, less what JSON cannot hold.

So `yes`, `no`, `12:30` and `2026-01-01` are strings.
"""

import math
import re

from adcp_grade.core.jsonvalue import Json

CORE_TAG = "tag:yaml.org,2002:"
# Errors never quote the file: in a test kit, the text could be a password.
UNKNOWN_TAG = "This tag has no meaning in JSON. If it is text, put it in quotes."

_WORDS: dict[str, bool | None] = {
    **dict.fromkeys(("", "~", "null", "Null", "NULL")),
    **dict.fromkeys(("true", "True", "TRUE"), True),
    **dict.fromkeys(("false", "False", "FALSE"), False),
}
_NUMBER = re.compile(
    r"(?P<whole>[-+]?[0-9]+)|(?P<prefixed>0o[0-7]+|0x[0-9a-fA-F]+)"
    r"|[-+]?(?:\.[0-9]+|[0-9]+(?:\.[0-9]*)?)(?:[eE][-+]?[0-9]+)?"
    r"|(?P<endless>[-+]?\.(?:inf|Inf|INF)|\.(?:nan|NaN|NAN))"
)
_MAX_NUMBER_LENGTH = 400
_TAGGED_TYPES: dict[str, list[type]] = {
    "null": [type(None)],
    "bool": [bool],
    "int": [int],
    "float": [float, int],
}


class ScalarError(ValueError):
    """The scalar has no JSON value."""


def scalar_value(text: str, tag: str | None, quoted: bool) -> Json:
    if tag is None:
        return whole_characters(text) if quoted else _plain(text)
    kind = tag.removeprefix(CORE_TAG)
    if kind in ("!", "str", "timestamp"):
        return whole_characters(text)
    if kind not in _TAGGED_TYPES:
        raise ScalarError(UNKNOWN_TAG)
    value = _plain(text)
    if type(value) not in _TAGGED_TYPES[kind]:
        raise ScalarError(f"The value does not fit its tag, !!{kind}.")
    return value


def whole_characters(text: str) -> str:
    """Join the surrogate pairs in which JSON writers escape an emoji."""
    if text.isascii():
        return text
    try:
        return text.encode("utf-16", "surrogatepass").decode("utf-16")
    except UnicodeDecodeError:
        raise ScalarError("A \\u escape here is half of a surrogate pair.") from None


def _plain(text: str) -> Json:
    if text in _WORDS:
        return _WORDS[text]
    match = _NUMBER.fullmatch(text)
    if not match:
        return text
    if not match["endless"] and len(text) <= _MAX_NUMBER_LENGTH:
        if match["whole"] or match["prefixed"]:
            if -(2**63) <= (whole := int(text, 10 if match["whole"] else 0)) < 2**64:
                return whole
        elif math.isfinite(number := float(text)):
            return number
    raise ScalarError("This number does not fit a 64-bit JSON number. If it is text, quote it.")
