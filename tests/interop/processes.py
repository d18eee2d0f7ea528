"""Starting programs: servers that stay up, and commands that are measured."""

import atexit
import contextlib
import functools
import itertools
import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from tests.interop.installs import NODE_MODULES, HarnessError

HERE = Path(__file__).parent
START_SECONDS, COMMAND_SECONDS = 180, 1800

Command = Sequence[str | Path]
Environment = Mapping[str, str | Path | int]

_serial = itertools.count()
_scratch_root = Path(tempfile.mkdtemp(prefix="adcp-interop-"))
atexit.register(shutil.rmtree, _scratch_root, ignore_errors=True)


@dataclass(frozen=True)
class Finished:
    exit_code: int
    stdout: str
    stderr: str
    wall: float
    cpu: float
    peak_mb: float


def scratch(name: str = "") -> Path:
    """A path that nothing has used, or with no name the folder of them. Removed at exit."""
    return _scratch_root / f"{next(_serial)}-{name}" if name else _scratch_root


def environment(extra: Environment | None = None) -> dict[str, str]:
    """Nothing of the caller's: no credential, proxy, store or CI variable."""
    base = {
        "PATH": os.environ["PATH"],
        "LANG": "C.UTF-8",
        "HOME": scratch(),
        "ADCP_GRADE_HOME": scratch() / "store",
        "ADCP_GRADE_SUITE_URL": closed_url(),
        "ADCP_GRADE_DEBUG": 1,  # a crash prints its traceback
        "ADCP_SKIP_VERSION_CHECK": 1,
        "NODE_PATH": NODE_MODULES,
    }
    return {name: str(value) for name, value in {**base, **(extra or {})}.items()}


@functools.cache
def _held_socket() -> socket.socket:
    held = socket.socket()
    held.bind(("127.0.0.1", 0))
    return held


def closed_url() -> str:
    """A loopback address that refuses connections: the port is ours, and we do not listen."""
    return f"http://127.0.0.1:{_held_socket().getsockname()[1]}/"


def measure(command: Command, extra: Environment | None = None) -> Finished:
    record = scratch("cost")
    timed = [sys.executable, "-I", "-S", HERE / "stopwatch.py", record, *command]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "encoding": "utf-8"}
    with _started(timed, extra, **pipes) as process:
        try:
            stdout, stderr = process.communicate(timeout=COMMAND_SECONDS)
        except subprocess.TimeoutExpired:
            raise HarnessError(f"no end after {COMMAND_SECONDS} s: {command}") from None
    if not record.exists():
        raise HarnessError(f"could not run {command[0]}:\n{stderr}")
    return Finished(process.returncode, stdout, stderr, *map(float, record.read_text().split()))


@contextlib.contextmanager
def server(command: Command, port: int, extra: Environment | None = None) -> Iterator[Path]:
    """Keep a server up for the block, and give the file that holds its output."""
    log = scratch("server.log")
    with log.open("w") as output, _started(command, extra, stdout=output, stderr=output) as process:
        give_up = time.monotonic() + START_SECONDS
        while not _accepts(port):
            if process.poll() is not None or time.monotonic() > give_up:
                raise HarnessError(f"{command[-1]} did not start:\n{log.read_text()[-2000:]}")
            time.sleep(0.1)
        yield log


@contextlib.contextmanager
def _started(command: Command, extra: Environment | None, **streams) -> Iterator[subprocess.Popen]:
    options = {"cwd": scratch(), "env": environment(extra), "stdin": subprocess.DEVNULL}
    with subprocess.Popen(command, process_group=0, **options, **streams) as process:
        try:
            yield process
        finally:
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGKILL)


def _accepts(port: int) -> bool:
    try:
        socket.create_connection(("127.0.0.1", port)).close()
    except ConnectionRefusedError:
        return False
    return True
