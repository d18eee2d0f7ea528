"""`--reset`: the operator's command that empties an agent whose accounts share their state."""

import asyncio
import contextlib
import os
import signal
import subprocess
import tempfile
from collections.abc import Callable

from adcp_grade.client.tap import note_reset
from adcp_grade.core.errors import NoVerdictError
from adcp_grade.storyboard.plan.footprint import Reach, footprint_of
from adcp_grade.storyboard.plan.planned import Planned
from adcp_grade.storyboard.steps.state import RunEnv

LIMIT_SECONDS = 120
_SHOWN_BYTES = 2000


class Resetter:
    """Runs the command before each storyboard that could meet what another has left."""

    def __init__(self, env: RunEnv, on_reset: Callable[[], None]) -> None:
        self._env, self._on_reset = env, on_reset
        self._is_dirty = True  # an earlier run may have used the agent

    async def before(self, planned: Planned) -> None:
        command = self._env.options.reset
        if not command or planned.skip:
            return
        if self._is_dirty:
            if problem := await _run(command):
                raise NoVerdictError("cut_short", f"Before {planned.storyboard.id}, {problem}")
            self._env.forget_agent_state()
            self._on_reset()
            note_reset()
        self._is_dirty = footprint_of(planned.storyboard).reach is not Reach.NOTHING


async def _run(command: str) -> str:
    """What went wrong, or nothing."""
    # Not a pipe: an agent that the command restarts would hold it open.
    with tempfile.TemporaryFile() as output:
        process = await asyncio.create_subprocess_shell(
            command,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=subprocess.STDOUT,
            start_new_session=True,
        )
        try:
            async with asyncio.timeout(LIMIT_SECONDS):
                status = await process.wait()
        except TimeoutError:
            return f"the --reset command did not end within {LIMIT_SECONDS} s."
        finally:
            if process.returncode is None:
                await _kill(process)
        if status == 0:
            return ""
        output.seek(max(0, output.seek(0, os.SEEK_END) - _SHOWN_BYTES))
        lines = output.read().decode(errors="replace").strip().splitlines()
    return " ".join([f"the --reset command ended with status {status}.", *lines[-1:]])


async def _kill(process: asyncio.subprocess.Process) -> None:
    with contextlib.suppress(ProcessLookupError):
        if hasattr(os, "killpg"):
            os.killpg(process.pid, signal.SIGKILL)
        else:
            process.kill()
    await process.wait()
