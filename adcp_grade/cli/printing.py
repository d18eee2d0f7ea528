"""Standard output for the commands that list things."""

import sys
from collections.abc import Sequence

import msgspec

from adcp_grade.report.text import inert_json, plain


def print_json(value: object) -> None:
    print(inert_json(msgspec.json.format(msgspec.json.encode(value)).decode()))


def print_note(text: str) -> None:
    print(plain(text, 1000), file=sys.stderr)


def print_columns(rows: Sequence[Sequence[str]]) -> None:
    """One line a row, however long, so that grep and cut work on it."""
    cells = [[plain(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    lines = ("  ".join(map(str.ljust, row, widths)).rstrip() + "\n" for row in cells)
    sys.stdout.write("".join(lines))
