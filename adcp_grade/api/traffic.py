"""Grading traffic that others make: a recording, or what a buyer sends through the proxy."""

import asyncio
import time
from pathlib import Path

from adcp_grade.api import runs
from adcp_grade.api.shell_process import ShellProcess, show_output
from adcp_grade.client.tap import current_tap
from adcp_grade.core.errors import NoVerdictError, UsageError
from adcp_grade.core.exchange import Round
from adcp_grade.core.options import RunOptions
from adcp_grade.core.redaction import Redactor
from adcp_grade.core.text import count
from adcp_grade.results.ending import work_until
from adcp_grade.results.events import Activity, Observer
from adcp_grade.results.records import RunResult
from adcp_grade.traffic.entries import Entry
from adcp_grade.traffic.grading import Grading, TrafficOptions
from adcp_grade.traffic.har_writer import Recorder
from adcp_grade.wire.http import HttpClient

URL_VARIABLE = "ADCP_AGENT_URL"
_POLL_SECONDS = 0.05


def grade_traffic(
    options: RunOptions, recording: Path, traffic: TrafficOptions | None = None
) -> RunResult:
    """Grade a HAR file. Of `options`, only the suite, the network and the schema mode count."""
    grader = Traffic(options, traffic or TrafficOptions(), lambda _: None, verbose=False)
    return grader.grade_file(recording)


class Traffic:
    """Raises UsageError for bad input. Ctrl-C, SIGTERM and SIGHUP end the work early."""

    def __init__(
        self, options: RunOptions, traffic: TrafficOptions, observer: Observer, *, verbose: bool
    ) -> None:
        self._options, self._traffic = options, traffic
        self._observer, self._verbose = observer, verbose

    def grade_file(self, path: Path) -> RunResult:
        from adcp_grade.traffic.har_reader import read_har

        async def read(grading: Grading) -> None:
            paused_at = time.monotonic()
            for entry in read_har(path):
                await grading.add(entry)
                if time.monotonic() - paused_at > 10 * _POLL_SECONDS:
                    self._observer(Activity(count(grading.record.calls, "call")))
                    await asyncio.sleep(0)  # for a signal to take effect
                    paused_at = time.monotonic()
            await grading.finish()

        async def grade(stop: asyncio.Event) -> None:
            await work_until(read(grading), stop, None, grading.info)

        with runs.prepared(self._options) as redactor:
            grading = self._grading(redactor)
            runs.until_signalled(grade)
            return grading.result()

    def grade_live(self, upstream: str, port: int, buyer: str | None) -> RunResult:
        """Until a signal, or until the shell command `buyer` has ended."""
        from adcp_grade.traffic.proxy import Proxy

        async def serve(stop: asyncio.Event) -> None:
            rounds: asyncio.Queue[Round | None] = asyncio.Queue()
            proxy = Proxy(upstream, self._options.network, rounds.put_nowait)
            await proxy.start(port)
            grading.note(f"Passing calls from {proxy.url} on to {upstream}")
            async with asyncio.TaskGroup() as group:
                group.create_task(judge(rounds))
                try:
                    problem = await _buyers_turn(buyer, proxy.url, stop, grading, redactor)
                finally:
                    await proxy.close()
                    rounds.put_nowait(None)
            if proxy.failure and grading.record.calls == grading.record.unanswered:
                raise NoVerdictError("unreachable", proxy.failure)
            if problem:
                raise NoVerdictError("cut_short", problem)

        async def judge(rounds: asyncio.Queue[Round | None]) -> None:
            while round := await rounds.get():
                await grading.add(Entry(round))
                self._observer(Activity(count(grading.record.calls, "call")))
            await grading.finish()

        async def grade(stop: asyncio.Event) -> None:
            await work_until(serve(stop), asyncio.Event(), None, grading.info)

        with runs.prepared(self._options) as redactor:
            redactor.add_url(upstream)
            if objection := HttpClient(self._options.network).objection(upstream):
                raise UsageError(f"--upstream: {objection}.")
            grading = self._grading(redactor)
            grading.announces, grading.info.agent_urls = True, [upstream]
            runs.until_signalled(grade)
            return grading.result()

    def _grading(self, redactor: Redactor) -> Grading:
        tap = current_tap()
        return Grading(
            self._options,
            self._traffic,
            redactor,
            self._observer,
            verbose=self._verbose,
            recorder=tap if isinstance(tap, Recorder) else None,
        )


async def _buyers_turn(
    command: str | None, url: str, stop: asyncio.Event, grading: Grading, redactor: Redactor
) -> str:
    """Returns why the traffic may be only a part of what the buyer had to send, or nothing."""
    if command is None:
        grading.note("Ctrl-C ends it, and gives the report.")
        await stop.wait()
        return ""
    process = ShellProcess(command, {URL_VARIABLE: url})
    try:
        while (status := process.shell.poll()) is None and not stop.is_set():
            await asyncio.sleep(_POLL_SECONDS)
    finally:
        await asyncio.to_thread(process.stop)
    if status is None:
        grading.info.stopped = "interrupted"
    elif status:
        show_output(redactor.text(process.output()), "buyer")
        return f"The --start command ended with status {status}."
    return ""
