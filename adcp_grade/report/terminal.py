"""Styled lines for a terminal. Wrapped here, because rich's layout costs a millisecond a line."""

import re
import textwrap
from collections.abc import Iterable

from rich.console import Console
from rich.segment import Segment, Segments
from rich.style import Style

_WIDTHS = (40, 120)
# An option with its value: as far as the next " -" that is outside quotes.
_OPTION = re.compile(r"""(?s).(?:'[^']*'|"[^"]*"|\\.|(?! -).)*""")


class Page:
    """Takes only text that `core.text` has made safe. Nothing on it is read as markup."""

    def __init__(self, console: Console) -> None:
        self._console = console
        self._segments: list[Segment] = []
        self.width = min(max(console.width, _WIDTHS[0]), _WIDTHS[1])
        self.lines = 0

    def blank(self) -> "Page":
        """Another page of this width, on which to try how long something is."""
        return Page(self._console)

    def extend(self, other: "Page") -> None:
        self._segments += other._segments
        self.lines += other.lines

    def line(self, *spans: tuple[str, str]) -> None:
        """One line of (text, style) spans, never wrapped."""
        self._segments += [Segment(text, Style.parse(style)) for text, style in spans]
        self._segments.append(Segment.line())
        self.lines += 1

    def paragraph(self, text: str, style: str = "", lead: str = "", lead_style: str = "") -> None:
        """Wrapped text that hangs after `lead`. Ids and URLs stay whole, so they can be copied."""
        room = max(self.width - len(lead), 20)
        if len(text) <= room:
            lines = [text]
        else:
            is_json = text.startswith(("{", "[{", '["'))
            lines = textwrap.wrap(text, room, break_long_words=is_json, break_on_hyphens=False)
        for line in lines:
            self.line((lead, lead_style), (line, style))
            lead, lead_style = " " * len(lead), ""

    def command(self, text: str, lead: str) -> None:
        """A shell command, continued with backslashes so that it still works as pasted."""
        lines: list[str] = []
        for part in _OPTION.findall(text):
            if lines and len(lead) + len(lines[-1]) + len(part) + 2 <= self.width:
                lines[-1] += part
            else:
                lines.append(f" {part}" if lines else part)
        for number, line in enumerate(lines, 1):
            self.line((lead, "dim"), (line + (" \\" if number < len(lines) else ""), "dim"))
            lead = " " * len(lead)

    def heading(self, title: str, style: str = "bold") -> None:
        self.line()
        rule = "-" if self._console.options.ascii_only else "─"
        self.line((title, style), (" " + rule * (self.width - len(title) - 1), "dim"))

    def rows(self, rows: Iterable[tuple[str, str]], indent: int = 0) -> None:
        styles = {"expected": "green", "actual": "red", "hint": "cyan", "fix": "cyan"}
        last = None
        for label, text in rows:
            lead = f"{'':{indent}}{'' if label == last else label:<8} "
            self.paragraph(text, styles.get(label, ""), lead, "dim")
            last = label

    def flush(self) -> None:
        self._console.print(Segments(self._segments), end="", crop=False)
        self._segments = []
