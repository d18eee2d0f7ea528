"""Grading an agent: a whole run, a dry run, or one step."""

import asyncio
import signal
import threading
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

from msgspec.structs import replace

from adcp_grade.api.plugins import load_plugins
from adcp_grade.core.errors import NoVerdictError, UsageError
from adcp_grade.core.jsonvalue import JsonObject
from adcp_grade.core.options import RunOptions
from adcp_grade.core.redaction import Redactor
from adcp_grade.results.events import Event, Note, Observer
from adcp_grade.results.records import RunResult, StepResult
from adcp_grade.storyboard.runner.dry_run import DryRun, describe_plan
from adcp_grade.storyboard.runner.run import Run
from adcp_grade.storyboard.runner.session import open_session
from adcp_grade.storyboard.runner.single_step import StepState, grade_one_step
from adcp_grade.suite import load_storyboard_file

T = TypeVar("T")


def run(
    options: RunOptions, observer: Observer | None = None, *, verbose: bool = False
) -> RunResult:
    """Grade an agent. Ctrl-C, SIGTERM and SIGHUP end the run early, with an incomplete result.

    Raises UsageError for bad input. An agent that cannot be reached is a result, not an error.
    With `verbose`, the observer is also shown every exchange.
    """
    return until_signalled(lambda stop: run_async(options, observer, verbose=verbose, stop=stop))


async def run_async(
    options: RunOptions,
    observer: Observer | None = None,
    *,
    verbose: bool = False,
    stop: asyncio.Event | None = None,
) -> RunResult:
    """`run`, inside a running event loop. Setting `stop` ends it early."""
    with prepared(options, observer) as redactor:
        grading = Run(options, redactor, observer or _ignore, verbose=verbose)
        return await grading.until(stop or asyncio.Event())


def run_fuzz(
    options: RunOptions,
    observer: Observer | None = None,
    *,
    verbose: bool = False,
    restart: Callable[[], Awaitable[None]] | None = None,
) -> RunResult:
    """Send generated requests until `max_time`, and shrink those that break the agent.

    If the agent dies, `restart` is awaited and the run goes on.
    """
    from adcp_grade.fuzz.run import Fuzzing

    with prepared(options, observer) as redactor:
        fuzzing = Fuzzing(options, redactor, observer or _ignore, verbose=verbose, restart=restart)
        return until_signalled(fuzzing.until)


def dry_run(options: RunOptions, observer: Observer | None = None) -> DryRun:
    """What `run` would grade and skip. Raises NoVerdictError if the agent cannot be asked."""

    async def plan(redactor: Redactor) -> DryRun:
        async with open_session(options, redactor, observer or _ignore) as session:
            return describe_plan(session)

    with prepared(options, observer) as redactor:
        return _wait_for(plan(redactor))


def run_step(
    options: RunOptions,
    storyboard: str | Path,
    step: str,
    *,
    state: StepState | None = None,
    request: JsonObject | None = None,
) -> tuple[StepResult, StepState]:
    """Grade one step of a storyboard, named by id or by file. Pass the state on to the next.

    The result is redacted and the state is not. `request` replaces the step's sample.
    Raises NoVerdictError if the agent cannot be reached.
    """
    if isinstance(storyboard, Path):
        options = replace(options, files=(storyboard,), storyboards=())
    else:
        options = replace(options, storyboards=(storyboard,))

    async def grade(redactor: Redactor) -> tuple[StepResult, StepState]:
        async with open_session(options, redactor, _ignore) as session:
            name = storyboard
            if isinstance(name, Path):
                name = load_storyboard_file(name, session.env.suite).storyboard.id
            redactor.learn(state)
            return await grade_one_step(session, name, step, state or StepState(), request)

    with prepared(options) as redactor:
        return _wait_for(grade(redactor))


def until_signalled(work: Callable[[asyncio.Event], Awaitable[T]]) -> T:
    """Do the work, which is handed an event that Ctrl-C, SIGTERM and SIGHUP set."""

    async def main() -> T:
        stop = asyncio.Event()
        with _stopping_on_signals(stop):
            return await work(stop)

    return _wait_for(main())


def _wait_for(work: Awaitable[T]) -> T:
    """`asyncio.run`, but for its slow habit of taking the repr of the main task's result."""
    results = []

    async def main() -> None:
        results.append(await work)

    asyncio.run(main())
    return results[0]


def _ignore(_: Event) -> None:
    pass


@contextmanager
def prepared(options: RunOptions, observer: Observer | None = None) -> Iterator[Redactor]:
    """Check the input before anything is sent, and keep credentials out of any error."""
    redactor = Redactor.for_run(options)
    try:
        _check_numbers(options)
        load_plugins(options.plugins)
        if options.files:
            _lint(options)
        if options.test_kit and observer:
            from adcp_grade.storyboard.lint import misspelt_kit_keys

            for finding in misspelt_kit_keys(options.test_kit):
                observer(Note(redactor.text(str(finding))))
        yield redactor
    except (UsageError, NoVerdictError) as error:
        error.args = (redactor.text(str(error)),)
        raise


def _check_numbers(options: RunOptions) -> None:
    index, count = options.shard or (1, 1)
    if not 1 <= index <= count:
        raise UsageError(f"--shard {index}/{count} is not one of 1/{count} to {count}/{count}.")
    limits = {
        "--jobs": options.jobs,
        "--timeout": options.network.timeout,
        "--max-time": options.max_time,
    }
    for name, value in limits.items():
        if value is not None and not 0 < value < float("inf"):
            raise UsageError(f"{name} must be a number above 0.")
    if not 0 <= options.max_staleness < float("inf"):
        raise UsageError("--max-staleness must be a number, 0 or above.")


def _lint(options: RunOptions) -> None:
    from adcp_grade.storyboard.lint import lint_paths

    findings = lint_paths(options.files, options.context)
    errors = [finding for finding in findings if finding.severity == "error"]
    if errors:
        raise UsageError("\n".join(f"{each.file}:{each.line}: {each.message}" for each in errors))


@contextmanager
def _stopping_on_signals(stop: asyncio.Event) -> Iterator[None]:
    loop = asyncio.get_running_loop()
    in_main_thread = threading.current_thread() is threading.main_thread()
    numbers = [signal.SIGINT, signal.SIGTERM]
    if hasattr(signal, "SIGHUP") and signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # nohup
        numbers.append(signal.SIGHUP)
    earlier = {
        number: signal.signal(number, lambda *_: loop.call_soon_threadsafe(stop.set))
        for number in (numbers if in_main_thread else ())
    }
    try:
        yield
    finally:
        for number, handler in earlier.items():
            signal.signal(number, handler)
