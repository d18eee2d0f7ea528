"""The command that repeats some storyboards of a run."""

from pathlib import Path

from msgspec.structs import replace

from adcp_grade.core.options import DEFAULT_JOBS, RunOptions
from adcp_grade.core.redaction import Redactor
from adcp_grade.core.rerun import command_line
from adcp_grade.suite.model import LoadedStoryboard

Selection = tuple[str, ...] | Path  # the ids of storyboards, or the file of one


def selecting(loaded: LoadedStoryboard) -> Selection:
    if loaded.origin == "file":
        return Path(loaded.file)
    return (loaded.storyboard.id,)


def rerun_command(
    options: RunOptions, selection: Selection, version: str | None, redactor: Redactor
) -> str:
    """`version` is the release that was graded, which the command pins."""
    if options.suite.directory:
        version = None
    were_all_started = set(options.all_urls) == set(options.started_urls)
    options = replace(
        options,
        suite=replace(options.suite, version=version),
        allow_writes=options.allow_writes or were_all_started,  # `--start` is never written
        seed=None,  # a living agent already holds the ids that it gave
        storyboards=(),
        tracks=(),
        files=(),
        with_suite=False,
        shard=None,
        jobs=DEFAULT_JOBS,
    )
    if options.signing.vectors_only:
        return command_line("grade request-signing", options, redactor)
    if isinstance(selection, Path):
        return command_line("run", replace(options, files=(selection,)), redactor)
    return command_line("run", replace(options, storyboards=selection), redactor)
