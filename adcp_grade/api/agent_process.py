"""Starting the agent under test, waiting until it answers, and stopping all that it started."""

import asyncio
import contextlib
import signal
import threading
import time
from collections.abc import Awaitable, Callable, Iterator, Sequence

from msgspec.structs import replace

from adcp_grade.api.shell_process import ShellProcess, show_output
from adcp_grade.core.errors import NoVerdictError, UsageError
from adcp_grade.core.options import Network, RunOptions
from adcp_grade.core.redaction import Redactor
from adcp_grade.storyboard.plan.kits import credential_in
from adcp_grade.storyboard.steps.agent_output import read_with
from adcp_grade.suite import load_kit
from adcp_grade.wire.http import HttpClient

_POLL_SECONDS = 0.05
_PROBE_SECONDS = 2.0


@contextlib.contextmanager
def started(command: str, options: RunOptions, wait: float) -> Iterator["AgentProcess"]:
    """Run a shell command while the block lasts, which begins once each started URL answers.

    If the agent never comes up, or the block sets `show_output`, the end of the agent's
    output goes to stderr.
    """
    if not 0 < wait < float("inf"):
        raise UsageError("--start-timeout must be a number above 0.")
    urls = options.started_urls
    if not urls:
        raise UsageError("--start needs the URL at which the agent will answer.")
    network, redactor = replace(options.network, timeout=_PROBE_SECONDS), _redactor(options)
    for url in urls:
        if asyncio.run(_answers(url, network)):
            raise UsageError(
                f"Something already answers at {redactor.text(url)}, and it would be graded in"
                " place of what --start starts. Stop it, or leave out --start."
            )
    with _interrupted_by(signal.SIGTERM, signal.SIGHUP):
        agent = AgentProcess(command, lambda process: _wait(process, urls, network, wait), redactor)
        try:
            asyncio.run(agent.wait())
            with read_with(agent.printed_since):
                yield agent
        finally:
            agent.stop()


class AgentProcess:
    def __init__(
        self, command: str, wait: Callable[[ShellProcess], Awaitable[str]], redactor: Redactor
    ) -> None:
        self._command, self._wait, self._redactor = command, wait, redactor
        self._process = ShellProcess(command)
        self.show_output = False  # once it is stopped

    async def wait(self) -> None:
        if problem := await self._wait(self._process):
            self.show_output = True
            raise NoVerdictError("unreachable", self._redactor.text(problem))

    def printed_since(self, moment: float) -> str:
        return self._redactor.text(self._process.output(since=moment))

    async def restart(self) -> None:
        self._process.stop()
        self._process = ShellProcess(self._command)
        await self.wait()

    def stop(self) -> None:
        self._process.stop()
        if self.show_output:
            show_output(self._redactor.text(self._process.output()))


def _redactor(options: RunOptions) -> Redactor:
    redactor = Redactor.for_run(options)
    if options.test_kit and (credential := credential_in(load_kit(options.test_kit))):
        redactor.add_credential(credential)
    return redactor


@contextlib.contextmanager
def _interrupted_by(*numbers: int) -> Iterator[None]:
    """These would otherwise end the grader at once, and leave the agent running."""
    wanted = numbers if threading.current_thread() is threading.main_thread() else ()
    unhandled = [each for each in wanted if signal.getsignal(each) == signal.SIG_DFL]
    for number in unhandled:
        signal.signal(number, signal.default_int_handler)
    try:
        yield
    finally:
        for number in unhandled:
            signal.signal(number, signal.SIG_DFL)


async def _wait(process: ShellProcess, urls: Sequence[str], network: Network, wait: float) -> str:
    """What kept the agent from answering, or nothing."""
    deadline = time.monotonic() + wait
    for url in urls:
        while not await _answers(url, network):
            if (status := process.exit_status()) is not None:
                return f"The --start command ended with status {status} before {url} answered."
            if time.monotonic() > deadline:
                return f"{url} did not answer within {wait:g} s of --start (see --start-timeout)."
            await asyncio.sleep(_POLL_SECONDS)
    return ""


async def _answers(url: str, network: Network) -> bool:
    """An open port is not enough: a container's or a proxy's opens before the agent is up."""
    client = HttpClient(network)
    try:
        client.check(url)
        reply = await client.probe("ready", "OPTIONS", url)
    finally:
        await client.aclose()
    if reply.fault:  # something is there, and the run will say what is wrong with it
        return reply.fault.kind in ("certificate", "too_large")
    return reply.status not in (502, 503, 504)
