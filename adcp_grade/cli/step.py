"""`adcp-grade step`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import msgspec
import typer
from msgspec.structs import replace
from typer import Argument, Option

from adcp_grade.cli.browse import storyboard_source
from adcp_grade.cli.commands import takes
from adcp_grade.cli.output import agent_running
from adcp_grade.cli.printing import plugins_printing_aside, print_json
from adcp_grade.core import option_table as table
from adcp_grade.core.errors import UsageError
from adcp_grade.core.jsonvalue import indented
from adcp_grade.core.option_forms import json_object
from adcp_grade.core.options import Job, WebhookOptions

if TYPE_CHECKING:
    from adcp_grade.storyboard.runner.single_step import StepState

_EXIT_CODES = {"passed": 0, "failed": 1, "tolerated": 1, "skipped": 3}


@takes(
    table.CONNECTION,
    table.STARTING,
    table.SUITE,
    table.WRITES,
    table.GRADING,
    table.AGENTS,
    table.TRUSTED_MATCH,
)
def step(
    job: Job,
    storyboard: Annotated[str, Argument(help="Its id, or a YAML file.")],
    step_id: Annotated[str, Argument(metavar="STEP", help="Its id, or PHASE/STEP.")],
    state: Annotated[
        Path | None,
        Option(help="Read the state from this file if it exists, and save the new state to it."),
    ] = None,
    request: Annotated[
        str | None, Option(metavar="JSON|@FILE", help="Send this in place of the sample.")
    ] = None,
    json: Annotated[bool, Option("--json", help="The output is always JSON.")] = False,
) -> None:
    """Run one step. Prints its result, the context and the next step as JSON.

    Exits 0 if the step passed, 1 if it failed and 3 if it was skipped.
    The URL may be left to adcp-grade.toml.

    \b
    Example:
      adcp-grade step "$URL" idempotency get_capabilities --state state.json
    """
    from adcp_grade.api import runs
    from adcp_grade.core.files import write_file

    if "://" in storyboard:
        raise UsageError("Name the storyboard and the step after the URL.")
    # A receiver would not outlive the command, so no later step could see what it got.
    options = replace(job.options, webhooks=WebhookOptions(receiver=False))
    before = _read_state(state) if state else None
    body = None if request is None else json_object(request, "--request")
    with agent_running(job), plugins_printing_aside():
        result, after = runs.run_step(
            options, storyboard_source(storyboard), step_id, state=before, request=body
        )
    print_json(result.as_saved())
    if state:  # it holds real secrets
        write_file(state, indented(after), mode=0o600)
    raise typer.Exit(_EXIT_CODES[result.outcome])


def _read_state(path: Path) -> "StepState | None":
    """The file will be replaced, so any other kind of file is refused before the step is sent."""
    from adcp_grade.core.files import check_writable
    from adcp_grade.storyboard.runner.single_step import StepState

    check_writable(path)
    if not path.exists() or not path.stat().st_size:
        return None
    saved = json_object(f"@{path}", "--state")
    is_printed_result = {"step_id", "context"} <= saved.keys()
    if not is_printed_result and (foreign := saved.keys() - StepState.__struct_fields__):
        raise UsageError(f"{path}: not a state file: it has the key '{min(foreign)}'.")
    try:
        return msgspec.convert(saved, StepState)
    except msgspec.ValidationError as error:
        raise UsageError(f"{path}: not a state file: {error}") from None
