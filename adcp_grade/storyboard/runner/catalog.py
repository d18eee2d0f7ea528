"""The storyboards that a run may choose from: official, built-in, or the user's own files."""

from collections.abc import Callable
from typing import NamedTuple

from adcp_grade.core.errors import UsageError
from adcp_grade.core.options import RunOptions
from adcp_grade.suite import Suite, builtin_storyboards, load_storyboard_file, obtain_suite
from adcp_grade.suite.model import LoadedStoryboard

SMOKE_TRACK = "smoke"


class Catalog(NamedTuple):
    suite: Suite | None
    storyboards: list[LoadedStoryboard]


async def load_catalog(
    options: RunOptions,
    declared_versions: list[str] | None,
    note: Callable[[str], None],
) -> Catalog:
    choice = options.suite.choice
    is_named = bool(options.suite.directory or options.suite.version)

    async def official() -> Suite:
        return await obtain_suite(options.suite, declared_versions, options.network, note)

    if options.is_only_files:
        own = None if is_named else _self_contained(options, must_be=choice == "builtin")
        suite = None if own else await official()
        return Catalog(
            suite, _distinct(own or [load_storyboard_file(f, suite) for f in options.files])
        )
    suite = await official() if choice != "builtin" or is_named else None
    storyboards = _ready_made(suite, options)
    if options.files:
        files = [load_storyboard_file(file, suite) for file in options.files]
        storyboards = _distinct([*storyboards, *files])
    return Catalog(suite, storyboards)


def _ready_made(suite: Suite | None, options: RunOptions) -> list[LoadedStoryboard]:
    if suite and options.suite.choice == "official":
        return suite.storyboards
    if not suite or options.suite.choice == "builtin":
        return builtin_storyboards()
    # The smoke tour repeats the official suite, so beside that it runs only when asked for.
    asked = {*options.storyboards, *options.tracks}
    builtin = [
        each
        for each in builtin_storyboards()
        if each.storyboard.track != SMOKE_TRACK or asked & {SMOKE_TRACK, each.storyboard.id}
    ]
    return [*suite.storyboards, *builtin]


def _self_contained(options: RunOptions, *, must_be: bool) -> list[LoadedStoryboard] | None:
    """The user's storyboards, unless they need a suite's schemas, kits or vectors."""
    try:
        own = [load_storyboard_file(file) for file in options.files]
    except UsageError:
        if must_be:
            raise
        return None
    needs_suite = any(
        step.webhook_payload_schema_ref
        or step.response_schema_webhook_ref
        or step.vector_ref
        or step.catalog_bindings
        or bool(step.checks_of("response_schema"))
        for each in own
        for _, step in each.storyboard.steps()
    )
    return own if must_be or not needs_suite else None


def _distinct(storyboards: list[LoadedStoryboard]) -> list[LoadedStoryboard]:
    by_id: dict[str, LoadedStoryboard] = {}
    for each in storyboards:
        first = by_id.setdefault(each.storyboard.id, each)
        if first.file != each.file:
            raise UsageError(
                f"{first.file} and {each.file} have the same id, {each.storyboard.id}."
            )
    return list(by_id.values())
