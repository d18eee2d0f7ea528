"""Styled lines for a terminal. Wrapped here, because rich's layout costs a millisecond a line."""

import textwrap
from collections.abc import Iterable

from rich.console import Console
from rich.segment import Segment, Segments
from rich.style import Style

_WIDTHS = (40, 120)


class Page:
    """Takes only text that `report.text` has made safe. Nothing on it is read as markup."""

    def __init__(self, console: Console) -> None:
        self._console = console
        self._segments: list[Segment] = []
        self.width = min(max(console.width, _WIDTHS[0]), _WIDTHS[1])

    def line(self, *spans: tuple[str, str]) -> None:
        """One line of (text, style) spans, never wrapped."""
        self._segments += [Segment(text, Style.parse(style)) for text, style in spans]
        self._segments.append(Segment.line())

    def paragraph(self, text: str, style: str = "", lead: str = "", lead_style: str = "") -> None:
        """Wrapped text that hangs after `lead`. Ids and URLs stay whole, so they can be copied."""
        room = max(self.width - len(lead), 20)
        if len(text) <= room:
            lines = [text]
        else:
            lines = textwrap.wrap(text, room, break_long_words=False, break_on_hyphens=False)
        for line in lines:
            self.line((lead, lead_style), (line, style))
            lead, lead_style = " " * len(lead), ""

    def heading(self, title: str, style: str = "bold") -> None:
        self.line()
        self.line((title, style), (" " + "─" * (self.width - len(title) - 1), "dim"))

    def rows(self, rows: Iterable[tuple[str, str]], indent: int = 0) -> None:
        styles = {"expected": "green", "actual": "red", "hint": "cyan", "fix": "cyan"}
        for label, text in rows:
            lead = f"{'':{indent}}{label:<8} "
            self.paragraph(text, styles.get(label, ""), lead, "dim")

    def flush(self) -> None:
        self._console.print(Segments(self._segments), end="", crop=False)
        self._segments = []
