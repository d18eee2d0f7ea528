"""Untrusted text, made safe to show: it cannot move a cursor, reorder a line or command a CI."""

import json
import re
from collections.abc import Iterable

from adcp_grade.core.jsonvalue import Json, show

MAX_CHARS = 400

# Controls, bidi and zero-width marks, line separators, tags, and what XML 1.0 forbids.
_INVISIBLE = (
    r"\x7f-\x9f\u061c\u200b\u200e\u200f\u2028-\u202e\u2060-\u2069\ud800-\udfff\ufeff\ufff9-\ufffb"
    r"\ufffe\uffff\U000e0000-\U000e007f"
)
_UNSAFE = re.compile(rf"[\x00-\x1f{_INVISIBLE}]")
# Each matches the first character of a command that a CI runner would find in its log.
_HASH_COMMAND = r"#(?=#\w{0,16}\[)"  # ##[error], ##vso[...], ##teamcity[...]
_COLON_COMMAND = r":(?=:[A-Za-z-]{4})"  # ::error, which wrapping may bring to a line's start
_ATTACHMENT = r"\[(?=\[ATTACHMENT\|)"  # Jenkins and GitLab publish the file that it names
_CI_COMMAND = re.compile(f"{_HASH_COMMAND}|{_COLON_COMMAND}|{_ATTACHMENT}")
_CI_COMMAND_IN_SHELL = re.compile(rf"{_HASH_COMMAND}|{_ATTACHMENT}|^\s*:(?=:)")
_INVISIBLE_CHARACTER = re.compile(f"[{_INVISIBLE}]")


def plain(text: str, limit: int = MAX_CHARS, *, counted: bool = True) -> str:
    """One line, cut at `limit`, with what cannot be seen written as an escape."""
    if len(text) > limit:
        rest = f" ({len(text) - limit:,} more characters)" if counted else ""
        text = f"{text[:limit]}…{rest}"
    if not text.isprintable():
        text = _UNSAFE.sub(_escape, text)
    may_command = "::" in text or "##" in text or "[[" in text
    return _CI_COMMAND.sub(r"\g<0> ", text) if may_command else text


def plain_lines(text: str) -> list[str]:
    """An error's message, which may have several lines."""
    return [plain(line, 2000) for line in text.split("\n")]


def value(item: Json, limit: int = MAX_CHARS) -> str:
    return plain(show(item), limit)


def command(text: str) -> str:
    """A shell command, whole and with the same meaning.

    Agent text reaches a command only as JSON in single quotes, where neither a `\\u` escape nor
    an added pair of quotes changes what is sent.
    """
    lines = (_UNSAFE.sub(_escape, line) for line in text.split("\n"))
    return "\n".join(_CI_COMMAND_IN_SHELL.sub(r"\g<0>''", line) for line in lines)


def inert_json(document: str) -> str:
    """The same JSON value, safe to print: these characters can only be inside its strings."""
    return re.sub(_HASH_COMMAND, r"\\u0023", _INVISIBLE_CHARACTER.sub(_escape, document))


def _escape(match: re.Match[str]) -> str:
    return r"\u007f" if match[0] == "\x7f" else json.dumps(match[0])[1:-1]


def count(number: int, noun: str, plural: str | None = None) -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def some(items: Iterable[str], limit: int) -> list[str]:
    """The first few items, and how many were left out."""
    listed = list(items)
    if len(listed) <= limit + 1:
        return listed
    return [*listed[:limit], f"and {len(listed) - limit:,} more"]
