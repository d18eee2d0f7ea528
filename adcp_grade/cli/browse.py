"""`adcp-grade list` and `adcp-grade show`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from adcp_grade.cli import values
from adcp_grade.cli.flags import Many, SuiteFlags
from adcp_grade.cli.printing import print_columns, print_json, print_note
from adcp_grade.errors import UsageError, did_you_mean
from adcp_grade.jsonvalue import show as as_json_text
from adcp_grade.model import LoadedStoryboard, Step
from adcp_grade.options import RunOptions
from adcp_grade.report.text import plain

AsJson = Annotated[bool, Option("--json", help="Print JSON.")]


def list_storyboards(
    *,
    tracks: Annotated[Many, Option(metavar="A,B", help="Only these tracks.")] = None,
    json: AsJson = False,
    suites: SuiteFlags,
) -> None:
    """List the storyboards."""
    from adcp_grade.plan.selection import check_names

    options = suites.apply(RunOptions(tracks=values.names(tracks, "--tracks")))
    available = _available(options)
    check_names(available, options)
    rows = [
        {
            "id": each.storyboard.id,
            "origin": each.origin,
            "track": each.storyboard.track,
            "steps": sum(len(phase.steps) for phase in each.storyboard.phases),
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


def show(
    *,
    storyboard: Annotated[str, Argument(help="Its id, or a YAML file.")],
    json: AsJson = False,
    suites: SuiteFlags,
) -> None:
    """Show a storyboard's phases, steps and checks."""
    source = storyboard_source(storyboard)
    available = _available(
        suites.apply(RunOptions(files=(source,) if isinstance(source, Path) else ()))
    )
    by_id = {each.storyboard.id: each for each in available}
    loaded = available[0] if isinstance(source, Path) else by_id.get(source)
    if loaded is None:
        raise UsageError(f"No storyboard is named '{storyboard}'.{did_you_mean(storyboard, by_id)}")
    if json:
        print_json(loaded.storyboard)
        return
    found = loaded.storyboard
    lines = [f"{found.id}: {found.title}", f"{loaded.origin}, track {found.track}, {loaded.file}"]
    lines += [found.summary.strip()] if found.summary else []
    lines += [f"Needs one of: {', '.join(found.required_tools)}"] if found.required_tools else []
    for phase in found.phases:
        lines += ["", f"{phase.id}{' (optional)' if phase.optional else ''}: {phase.title}"]
        lines += [line for step in phase.steps for line in _step_lines(step)]
    print("\n".join(plain(line, 1000) for line in lines))


def storyboard_source(argument: str) -> str | Path:
    """Ids may hold slashes, so only the extension tells a file."""
    return Path(argument) if argument.endswith((".yaml", ".yml")) else argument


def _step_lines(step: Step) -> list[str]:
    expects = ", expecting an error" if step.expect_error else ""
    lines = [f"  {step.id} ({step.task}{expects}): {step.title}"]
    for check in step.validations:
        accepted = " or ".join(map(as_json_text, check.candidates))
        lines.append("    - " + " ".join(filter(None, (check.check, check.path, accepted))))
    return lines


def _available(options: RunOptions) -> list[LoadedStoryboard]:
    import asyncio

    from adcp_grade.engine.catalog import load_catalog

    return asyncio.run(load_catalog(options, None, print_note, with_smoke=True)).storyboards
