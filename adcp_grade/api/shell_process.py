"""A command of the operator's that runs beside the grader: an agent, or a buyer."""

import os
import selectors
import signal
import subprocess
import sys
import threading
import time
from collections import deque
from collections.abc import Mapping

from adcp_grade.core.errors import UsageError
from adcp_grade.core.text import plain

_POLL_SECONDS = 0.01
_GRACE_SECONDS = 5.0  # between SIGTERM and SIGKILL
_LAST_OUTPUT_SECONDS = 0.5
_KEPT_LINES = 40
_MAX_LINE_BYTES = 65536


class ShellProcess:
    """A shell command in a process group of its own, with the end of its output kept."""

    def __init__(self, command: str, variables: Mapping[str, str] = {}) -> None:
        if not hasattr(os, "killpg"):
            raise UsageError("--start needs Linux or macOS. Run the command yourself.")
        self.shell = subprocess.Popen(
            command,
            shell=True,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            start_new_session=True,
            # Buffered, a Python program that hangs would show nothing.
            env={"PYTHONUNBUFFERED": "1", **os.environ, **variables},
        )
        assert self.shell.stdout
        self._pipe, self._reading = self.shell.stdout, threading.Lock()
        os.set_blocking(self._pipe.fileno(), False)
        self._reader = threading.Thread(target=self._drain, daemon=True)
        self._lines: deque[tuple[float, bytes]] = deque(maxlen=_KEPT_LINES)
        self._reader.start()

    def _drain(self) -> None:
        with selectors.DefaultSelector() as selector:
            selector.register(self._pipe, selectors.EVENT_READ)
            while self._take():
                selector.select()
        with self._reading:
            self._pipe.close()

    def _take(self) -> bool:
        """Keep what is in the pipe now. False once nothing more can come."""
        with self._reading:
            try:
                chunk = b"" if self._pipe.closed else os.read(self._pipe.fileno(), _MAX_LINE_BYTES)
            except BlockingIOError:
                return True
            for line in chunk.splitlines(keepends=True)[-_KEPT_LINES:]:
                last = self._lines[-1][1] if self._lines else b"\n"
                if not last.endswith((b"\n", b"\r")) and len(last) < _MAX_LINE_BYTES:
                    self._lines[-1] = time.time(), last + line
                else:
                    self._lines.append((time.time(), line))
            return bool(chunk)

    def exit_status(self) -> int | None:
        """None while it runs, and while children of a command that ended well still do."""
        status = self.shell.poll()
        return None if status == 0 and self._is_running() else status

    def output(self, since: float = 0.0) -> str:
        self._take()  # on a busy machine, the thread may be behind
        lines = [line for read_at, line in self._lines.copy() if read_at >= since]
        return b"".join(lines).decode(errors="replace").rstrip()

    def stop(self) -> None:
        try:
            self._signal(signal.SIGTERM)
            deadline = time.monotonic() + _GRACE_SECONDS
            while self._is_running() and time.monotonic() < deadline:
                time.sleep(_POLL_SECONDS)
        finally:
            self._signal(signal.SIGKILL)
            self.shell.wait()
            self._reader.join(_LAST_OUTPUT_SECONDS)

    def _is_running(self) -> bool:
        # A child that has ended stays in the group until it is reaped, which in a container with
        # no init is never. It has closed its output, though.
        return self.shell.poll() is None or (self._reader.is_alive() and self._signal(0))

    def _signal(self, number: int) -> bool:
        try:
            os.killpg(self.shell.pid, number)
        except (ProcessLookupError, PermissionError):
            return False
        return True


def show_output(output: str, who: str = "agent") -> None:
    lines = [f"  | {plain(line.rstrip())}" for line in output.split("\n")] if output else []
    title = f"The end of the {who}'s output:" if lines else f"The {who} printed nothing."
    print(title, *lines, sep="\n", file=sys.stderr)
