"""Reading `adcp-grade.toml`. No error here quotes a value that could be a secret."""

import os
import re
import tomllib
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

from adcp_grade.core.document import read_text
from adcp_grade.core.errors import FileError, did_you_mean
from adcp_grade.core.jsonvalue import one_or_more, same
from adcp_grade.core.option_rows import Row
from adcp_grade.core.option_table import OPTIONS

FORMAT_VERSION = 1

_VERSION_KEY = "format-version"
_MAX_CHARS = 2**16
_WHERE = re.compile(r" \(at (?:line (\d+), column \d+|end of document)\)$")
_WANTED = {bool: "true or false", int: "a whole number", float: "a number"}
_ADVICE = {
    "\r": "End its lines with LF or CRLF.",
    "```": "Remove the Markdown fence.",
    "\xa0": "Replace the no-break space with a plain one.",
    "\\": "Put text that has a backslash in single quotes.",
    "Invalid value": "Put text in straight quotes, and write true or false.",
}
_FILE_PREFIX = re.compile(r"^((?:[\w.-]+\s*[:=]\s*)?\$FILE:)(.+)")


class ConfigFile:
    """A relative path starts from the file's folder."""

    def __init__(self, path: Path) -> None:
        self._path, self._text = path, read_text(path)
        self.settings: dict[str, Any] = {}
        data = self._parsed()
        if not same(data.pop(_VERSION_KEY, FORMAT_VERSION), FORMAT_VERSION):
            problem = f"This release reads only {_VERSION_KEY} = {FORMAT_VERSION}, with no quotes."
            raise self.error(_VERSION_KEY, problem)
        for key, value in data.items():
            if key not in OPTIONS:
                raise self._unknown(key, value)
            row = OPTIONS[key]
            if row.setting_for == "none":
                raise self.error(key, f"{row.flag} can be given only on the command line.")
            self.settings[key] = self._typed(row, value, row.spelling.given)

    def _unknown(self, key: str, value: Any) -> FileError:
        known = [row.name for row in OPTIONS.values() if row.setting_for != "none"]
        advice = did_you_mean(key.lower(), [*known, _VERSION_KEY])
        if isinstance(value, dict):
            advice = " Settings go at the top of the file, under no [table]."
        return self.error(key, f"Unknown setting '{key}'.{advice}")

    def error(self, key: str, problem: str) -> FileError:
        start = re.compile(rf"""[\s\["']*{re.escape(key)}["']?\s*[=.\]]""")
        lines = enumerate(self._text.split("\n"), 1)
        return FileError(self._path, next((n for n, x in lines if start.match(x)), None), problem)

    def _parsed(self) -> dict[str, Any]:
        if len(self._text) > _MAX_CHARS:
            raise FileError(self._path, None, f"The file is over {_MAX_CHARS >> 10} KB.")
        try:
            return tomllib.loads(self._text)
        except ValueError as error:
            at = _WHERE.search(str(error))
            lines = self._text.rstrip("\n").split("\n")
            number = min(int(at[1]), len(lines)) if at and at[1] else len(lines)
            problem = _WHERE.sub("", str(error))
            signs = lines[number - 1].removesuffix("\r") + problem
            advice = next((f" {text}" for sign, text in _ADVICE.items() if sign in signs), "")
            raise FileError(self._path, number, f"Broken TOML: {problem}.{advice}") from None
        except RecursionError:
            raise FileError(self._path, None, "The TOML is nested too deeply.") from None

    def _typed(self, row: Row, value: Any, kind: Any) -> Any:
        key = row.name
        if get_origin(kind) is list:
            items = one_or_more(value)
            if not items and row.rivals == "selection":
                raise self.error(key, f"{key} names nothing.")
            return [self._typed(row, item, get_args(kind)[0]) for item in items]
        if get_origin(kind) is Literal:
            if value not in (choices := get_args(kind)):
                advice = did_you_mean(str(value).lower(), choices)
                raise self.error(key, f"{key} must be one of {', '.join(choices)}.{advice}")
            return value
        if kind in _WANTED:
            if type(value) is not kind and (kind, type(value)) != (float, int):
                raise self.error(key, f"{key} must be {_WANTED[kind]}, with no quotes.")
            return value
        if not isinstance(value, str) or "\0" in value:
            raise self.error(key, f"{key} must be text in quotes.")
        if kind is Path:
            return self._beside(value)
        mark = row.spelling.file_mark
        if mark is not None and value.startswith(mark) and "://" not in value:
            return mark + self._beside(value.removeprefix(mark))
        return _FILE_PREFIX.sub(lambda match: match[1] + self._beside(match[2]), value)

    def _beside(self, name: str) -> str:
        return str(self._path.parent / os.path.expanduser(name))  # noqa: PTH111 (never raises)
