"""`adcp-grade step`."""

import os
import tempfile
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import msgspec
import typer
from typer import Argument, Option

from adcp_grade.cli import values
from adcp_grade.cli.browse import storyboard_source
from adcp_grade.cli.flags import (
    AgentFlags,
    ConnectionFlags,
    File,
    GradingFlags,
    SuiteFlags,
    Text,
)
from adcp_grade.cli.printing import print_json
from adcp_grade.errors import UsageError
from adcp_grade.options import RunOptions, WebhookOptions

if TYPE_CHECKING:
    from adcp_grade.engine.single_step import StepState

_EXIT_CODES = {"passed": 0, "failed": 1, "tolerated": 1, "skipped": 3}


def step(
    *,
    url: Annotated[str, Argument(help="The agent.")],
    storyboard: Annotated[str, Argument(help="Its id, or a YAML file.")],
    step_id: Annotated[str, Argument(metavar="STEP", help="Its id, or PHASE/STEP.")],
    state: Annotated[
        File,
        Option(help="Read the state from this file if it exists, and save the new state to it."),
    ] = None,
    request: Annotated[
        Text, Option(metavar="JSON|@FILE", help="Send this in place of the sample.")
    ] = None,
    json: Annotated[bool, Option("--json", help="The output is always JSON.")] = False,
    connection: ConnectionFlags,
    suites: SuiteFlags,
    grading: GradingFlags,
    agents: AgentFlags,
) -> None:
    """Run one step. Prints its result, the context and the next step as JSON.

    Exits 0 if the step passed, 1 if it failed and 3 if it was skipped.

    \b
    Example:
      adcp-grade step "$URL" idempotency get_capabilities --state state.json
    """
    from adcp_grade import api

    # A receiver would not outlive the command, so no later step could see what it got.
    options = RunOptions(urls=(url,), webhooks=WebhookOptions(receiver=False))
    for flags in (connection, suites, grading, agents):
        options = flags.apply(options)
    before = _read_state(state) if state else None
    body = None if request is None else values.json_object(request, "--request")
    result, after = api.run_step(
        options, storyboard_source(storyboard), step_id, state=before, request=body
    )
    print_json(result)
    if state:
        _write_state(state, after)
    raise typer.Exit(_EXIT_CODES[result.outcome])


def _read_state(path: Path) -> "StepState | None":
    from adcp_grade.engine.single_step import StepState

    if not path.parent.is_dir():
        raise UsageError(f"{path}: its folder does not exist.")
    if not path.exists() or not path.stat().st_size:
        return None
    try:
        return msgspec.convert(values.json_object(f"@{path}", "--state"), StepState)
    except msgspec.ValidationError as error:
        raise UsageError(f"{path}: not a state file: {error}") from None


def _write_state(path: Path, state: "StepState") -> None:
    """It holds real secrets, so it is private from its first byte: mkstemp gives mode 0600."""
    try:
        descriptor, name = tempfile.mkstemp(dir=path.parent, prefix=f".{path.name}.")
        with os.fdopen(descriptor, "wb") as file:
            file.write(msgspec.json.format(msgspec.json.encode(state)))
        Path(name).replace(path)
    except OSError as error:
        raise UsageError(f"{path}: {error.strerror}.") from None
