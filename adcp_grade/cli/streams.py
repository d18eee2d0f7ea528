"""Standard streams that cannot change a verdict, whoever writes to them."""

import io
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from typing import Any, TextIO

from adcp_grade.core.errors import UsageError


@contextmanager
def guarded_streams() -> Iterator[None]:
    """Left alone, `2>&1 | head` ends a run with exit 1 and no reports, and `é` can crash one."""
    out, err = _guarded(sys.stdout, is_result=True), _guarded(sys.stderr, is_result=False)
    with redirect_stdout(out), redirect_stderr(err):
        yield


def _guarded(stream: TextIO | None, *, is_result: bool) -> TextIO:
    stream = stream or io.TextIOWrapper(io.BytesIO(), "utf-8")  # closed, as by `>&-`
    sink = _Sink(stream, is_result=is_result)
    return io.TextIOWrapper(sink, stream.encoding, "backslashreplace", write_through=True)


class _Sink(io.RawIOBase):
    """Drops what has no reader. Only a result that is lost in another way is an error."""

    name = "<standard stream>"

    def __init__(self, stream: TextIO, *, is_result: bool) -> None:
        self._stream, self._is_result = stream, is_result

    def write(self, content: Any) -> int:
        unwritten = memoryview(content)
        try:
            while unwritten:  # under PYTHONUNBUFFERED, one write may take only a part
                unwritten = unwritten[self._stream.buffer.write(unwritten) :]
            self._stream.buffer.flush()
        except OSError as error:
            os.dup2(os.open(os.devnull, os.O_WRONLY), self.fileno())
            if self._is_result and not isinstance(error, BrokenPipeError):
                raise UsageError(f"Cannot write to standard output: {error.strerror}.") from None
        return len(content)

    def writable(self) -> bool:
        return True

    def isatty(self) -> bool:
        return self._stream.isatty()

    def fileno(self) -> int:
        return self._stream.fileno()
