"""ruamel's Python scanner, mended where it parts from YAML 1.2."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from ruamel.yaml.scanner import Scanner, ScannerError

_NOTHING_MORE_ON_THE_LINE = "#\r\n\0"


class Yaml12Scanner(Scanner):
    """Reads tabs as YAML does, and makes syntax errors of what ruamel would misread or crash on.

    ruamel takes only spaces for white space outside brackets. YAML takes tabs too, except as
    indentation.
    """

    _line_of_last_tab = -1
    _last_blank_line = -1

    def check_key(self) -> bool:
        return self.reader.peek(1) in "\0 \t\r\n"  # or else `[?x]` would be `[{x: null}]`

    def scan_yaml_directive_value(self, start_mark: Any) -> Any:
        version = super().scan_yaml_directive_value(start_mark)
        if version != (1, 2):
            raise ScannerError(None, None, "only 1.2 is read, so remove the %YAML line", start_mark)
        return version

    def fetch_more_tokens(self) -> None:
        try:
            super().fetch_more_tokens()
        except (ValueError, OverflowError):
            problem = "found an escape or a number that is out of range"
            raise ScannerError(None, None, problem, self.reader.get_mark()) from None

    def scan_to_next_token(self) -> None:
        with self._tabs_as_spaces():
            super().scan_to_next_token()
        if not self.flow_level and self.reader.line == self._line_of_last_tab:
            self.allow_simple_key = False  # a block that began here would be indented by the tab

    def scan_plain_spaces(self, indent: Any, start_mark: Any) -> Any:
        with self._tabs_as_spaces():
            return super().scan_plain_spaces(indent, start_mark)

    def scan_block_scalar_indicators(self, start_mark: Any) -> Any:
        with self._tabs_as_spaces():
            return super().scan_block_scalar_indicators(start_mark)

    def scan_block_scalar_ignored_line(self, start_mark: Any) -> Any:
        with self._tabs_as_spaces():
            return super().scan_block_scalar_ignored_line(start_mark)

    def scan_tag(self) -> Any:
        with self._tabs_as_spaces():
            return super().scan_tag()

    def scan_directive(self) -> Any:
        with self._tabs_as_spaces():
            return super().scan_directive()

    @contextmanager
    def _tabs_as_spaces(self) -> Iterator[None]:
        """Meanwhile, a tab that is no indentation looks like a space. Text keeps its tabs."""
        reader = self.reader
        real_peek = reader.peek

        def ends_the_line(ahead: int) -> bool:
            while self._last_blank_line != reader.line and real_peek(ahead) in " \t":
                ahead += 1
            if real_peek(ahead) in _NOTHING_MORE_ON_THE_LINE:
                self._last_blank_line = reader.line
            return bool(self._last_blank_line == reader.line)

        def peek(ahead: int = 0) -> str:
            character: str = real_peek(ahead)
            if character != "\t":
                return character
            if self.flow_level or reader.column + ahead > self.indent or ends_the_line(ahead):
                self._line_of_last_tab = reader.line
                return " "
            return character

        reader.peek = peek
        try:
            yield
        finally:
            reader.peek = real_peek
