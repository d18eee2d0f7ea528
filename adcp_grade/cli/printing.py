"""Standard output and standard error of the commands."""

import sys
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, redirect_stdout
from typing import TYPE_CHECKING

from adcp_grade.core.jsonvalue import indented
from adcp_grade.core.text import inert_json, plain

if TYPE_CHECKING:
    from rich.console import Console


def write_out(text: str, encoding: str | None = None) -> None:
    """By default in the terminal's encoding."""
    sys.stdout.buffer.write(text.encode(encoding or sys.stdout.encoding, "replace"))


def plugins_printing_aside() -> AbstractContextManager[object]:
    """What a user's own invariant prints must not end up inside the document on stdout."""
    return redirect_stdout(sys.stderr)


def print_page(draw: Callable[["Console"], None]) -> None:
    from rich.console import Console

    console = Console()
    with console.capture() as capture:
        draw(console)
    write_out(capture.get())


def print_json(value: object) -> None:
    write_out(inert_json(indented(value)) + "\n", "utf-8")


def print_note(text: str) -> None:
    print(plain(text, 1000), file=sys.stderr)


def print_columns(rows: Sequence[Sequence[str]]) -> None:
    """One line a row, however long, so that grep and cut work on it."""
    cells = [[plain(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    write_out("".join("  ".join(map(str.ljust, row, widths)).rstrip() + "\n" for row in cells))
