"""`adcp-grade list` and `adcp-grade show`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument

from adcp_grade.cli.commands import AsJson, takes
from adcp_grade.cli.printing import print_columns, print_json, print_note
from adcp_grade.core.errors import UsageError, did_you_mean
from adcp_grade.core.option_table import SUITE
from adcp_grade.core.options import Job, SuiteOptions
from adcp_grade.core.text import plain

if TYPE_CHECKING:
    from adcp_grade.suite.model import LoadedStoryboard, Step


@takes("tracks", SUITE)
def list_storyboards(job: Job, json: AsJson = False) -> None:
    """List the storyboards."""
    from adcp_grade.storyboard.plan.selection import check_names

    options = job.options
    available = _available(options.suite)
    check_names(available, options)
    rows = [
        {
            "id": each.storyboard.id,
            "origin": each.origin,
            "track": each.storyboard.track,
            "steps": each.storyboard.step_count,
            "title": each.storyboard.title,
        }
        for each in available
        if not options.tracks or each.storyboard.track in options.tracks
    ]
    if json:
        print_json(rows)
    else:
        header = ("ID", "ORIGIN", "TRACK", "STEPS", "TITLE")
        print_columns([header, *([str(cell) for cell in row.values()] for row in rows)])


@takes(SUITE)
def show(
    job: Job,
    storyboard: Annotated[str, Argument(help="Its id, or a YAML file.")],
    json: AsJson = False,
) -> None:
    """Show a storyboard's phases, steps and checks."""
    loaded = _find(storyboard_source(storyboard), job.options.suite)
    if json:
        print_json(loaded.storyboard)
        return
    found = loaded.storyboard
    lines = [_titled(found.id, found.title), f"{loaded.origin}, track {found.track}, {loaded.file}"]
    if found.summary:
        lines.append(found.summary.strip())
    if found.required_tools:
        lines.append(f"Needs one of: {', '.join(found.required_tools)}")
    for phase in found.phases:
        lines += ["", _titled(phase.id + " (optional)" * phase.optional, phase.title)]
        lines += [line for step in phase.steps for line in _step_lines(step)]
    print("\n".join(plain(line, 1000) for line in lines))


def storyboard_source(argument: str) -> str | Path:
    """Ids may hold slashes, so only the extension tells a file."""
    return Path(argument) if argument.lower().endswith((".yaml", ".yml")) else argument


def _titled(name: str, title: str) -> str:
    return f"{name}: {title}" if title else name


def _step_lines(step: "Step") -> list[str]:
    expects = ", expecting an error" if step.expect_error else ""
    lines = [_titled(f"  {step.id} ({step.task}{expects})", step.title)]
    return lines + [f"    - {check.in_brief}" for check in step.validations]


def _find(source: str | Path, options: SuiteOptions) -> "LoadedStoryboard":
    from adcp_grade.core.document import read_document
    from adcp_grade.suite.files import storyboard_of
    from adcp_grade.suite.model import LoadedStoryboard

    if isinstance(source, Path):  # its kit is not shown, so no suite is needed
        storyboard = storyboard_of(read_document(source))
        return LoadedStoryboard(storyboard=storyboard, origin="file", file=str(source))
    by_id = {each.storyboard.id: each for each in _available(options)}
    if source not in by_id:
        hint = did_you_mean(source, by_id)
        raise UsageError(f"No storyboard is named '{source}'.{hint} See `adcp-grade list`.")
    return by_id[source]


def _available(options: SuiteOptions) -> "list[LoadedStoryboard]":
    from adcp_grade.suite import builtin_storyboards
    from adcp_grade.suite.obtain import suite_to_browse

    available = []
    if options.choice != "builtin":
        available += suite_to_browse(options, print_note).storyboards
    if options.choice != "official":
        available += builtin_storyboards()
    return available
