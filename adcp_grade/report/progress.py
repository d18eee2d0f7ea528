"""Progress on standard error: one live line on a terminal, a few plain lines anywhere else."""

import os
import sys
import time
from typing import TYPE_CHECKING, Self

from adcp_grade.core.text import count, plain, value
from adcp_grade.results.events import (
    Activity,
    Event,
    ExchangeMade,
    Note,
    RunPlanned,
    StoryboardFinished,
    StoryboardStarted,
)

if TYPE_CHECKING:
    from rich.status import Status

_MAX_PAYLOAD_CHARS = 4000
_SECONDS_BETWEEN_LINES = 15


class Progress:
    """An `events.Observer`. Use it as a context manager, so that the live line is cleared."""

    def __init__(self, verbose: bool = False) -> None:
        self.wants_exchanges = verbose
        self._live: Status | None = None
        self._planned = self._finished = self._failed = 0
        self._printed_at = time.monotonic()

    def __enter__(self) -> Self:
        if sys.stderr.isatty() and os.environ.get("TERM") != "dumb":
            from rich.console import Console
            from rich.status import Status

            self._live = Status("Connecting", console=Console(stderr=True), refresh_per_second=8)
            self._live.start()
        return self

    def __exit__(self, *_: object) -> None:
        if self._live:
            self._live.stop()
            self._live = None

    def __call__(self, event: Event) -> None:
        match event:
            case Note():
                self._print(plain(event.message, 1000))
            case Activity():
                self._show_activity(plain(event.message))
            case RunPlanned():
                self._planned = event.storyboards
                if not self._live:
                    self._print(f"Running {count(event.storyboards, 'storyboard')}")
            case StoryboardStarted():
                self._show(plain(event.storyboard_id))
            case ExchangeMade() if self.wants_exchanges:
                self._print(_exchange(event))
            case StoryboardFinished():
                result = event.result
                self._finished += 1
                self._failed += result.status == "failed"
                if self.wants_exchanges or (result.status == "failed" and not self._live):
                    self._print(f"{self._position()} {plain(result.storyboard_id)} {result.status}")

    def _show_activity(self, text: str) -> None:
        if self._live:
            self._live.update(text)
        elif time.monotonic() - self._printed_at > _SECONDS_BETWEEN_LINES:
            self._printed_at = time.monotonic()
            self._print(text)

    def _position(self) -> str:
        return f"[{self._finished}/{max(self._planned, self._finished)}]"

    def _show(self, storyboard_id: str) -> None:
        if self._live:
            from rich.text import Text

            failed = f" {self._failed} failed" if self._failed else ""
            self._live.update(Text.assemble(self._position(), (failed, "red"), " ", storyboard_id))

    def _print(self, text: str) -> None:
        if self._live:
            self._live.console.out(text, highlight=False)
        else:
            print(text, file=sys.stderr, flush=True)


def _exchange(event: ExchangeMade) -> str:
    request, reply = event.request, event.response
    status = "no reply" if reply.status is None else reply.status
    sent, received = (value(each.payload, _MAX_PAYLOAD_CHARS) for each in (request, reply))
    return (
        f"{plain(event.test_id)}\n"
        f"  > {plain(request.operation)} {sent}\n"
        f"  < {status} in {reply.duration_ms or 0:.0f} ms {received}"
    )
