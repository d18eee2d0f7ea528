"""Which storyboards belong to a run, and why the others do not."""

from collections.abc import Iterator, Sequence
from pathlib import PurePosixPath
from typing import NamedTuple

from adcp_grade.core.errors import UsageError, did_you_mean
from adcp_grade.core.jsonvalue import as_text
from adcp_grade.core.options import RunOptions
from adcp_grade.results.records import ExclusionReason, NotSelected
from adcp_grade.spec.profile import AgentProfile
from adcp_grade.spec.versions import minor_release, sort_key
from adcp_grade.suite.model import LoadedStoryboard

_Exclusion = tuple[ExclusionReason, str]

OUTSIDE_SUBSET = "Not among the storyboards to repeat."


class Selection(NamedTuple):
    selected: list[LoadedStoryboard]
    not_selected: list[NotSelected]


def select(
    available: Sequence[LoadedStoryboard],
    profiles: Sequence[AgentProfile],
    options: RunOptions,
    version: str,
) -> Selection:
    exclusions = {
        each.storyboard.id: _by_operator(each, options)
        or _by_version(each, profiles, version)
        or (None if options.storyboards else _by_profile(each, profiles))
        for each in available
    }
    by_id = {each.storyboard.id: each for each in available}
    chosen: dict[str, LoadedStoryboard] = {}
    seen: set[str] = set()

    def choose(loaded: LoadedStoryboard) -> None:
        if loaded.storyboard.id in seen:
            return
        seen.add(loaded.storyboard.id)
        for name in loaded.storyboard.requires_scenarios:
            # A scenario that is selected anyway keeps its own place in the order.
            if name in by_id and exclusions[name] and _in_tracks(by_id[name], options):
                choose(by_id[name])
        chosen[loaded.storyboard.id] = loaded

    for each in available:
        if not exclusions[each.storyboard.id]:
            choose(each)
    if options.only is not None:
        for name in chosen.keys() - options.only:
            exclusions[name] = "explicit_scope_excluded", OUTSIDE_SUBSET
            del chosen[name]
    not_selected = [
        NotSelected(
            storyboard_id=name,
            reason=exclusion[0],
            detail=exclusion[1],
            steps=by_id[name].storyboard.step_count,
        )
        for name, exclusion in exclusions.items()
        if exclusion and name not in chosen
    ]
    return Selection(list(chosen.values()), not_selected)


def check_names(
    available: Sequence[LoadedStoryboard], options: RunOptions, also: Sequence[str] = ()
) -> None:
    """Refuse a storyboard or track name that matches nothing."""
    names = {*also, *(name for each in available for name in names_of(each))}
    tracks = {each.storyboard.track for each in available}
    for noun, asked, known in (
        ("storyboard", options.storyboards, names),
        ("track", options.tracks, tracks),
    ):
        for name in asked:
            if name not in known:
                hint = did_you_mean(name, known)
                raise UsageError(f"No {noun} is named '{name}'.{hint} See `adcp-grade list`.")


def unused_settings(available: Sequence[LoadedStoryboard], options: RunOptions) -> Iterator[str]:
    """A misspelt name would leave its steps skipped. It is no error: another suite may use it."""
    kits = {as_text(each.kit.get("id")) for each in available}
    contracts = {
        s.requires_contract or "" for each in available for _, s in each.storyboard.steps()
    }
    for flag, asked, known in (
        ("--kit-auth", options.kit_credentials, kits),
        ("--contract", options.contracts, contracts),
    ):
        for name in (name for name in asked if name not in known):
            yield f"No storyboard here uses {flag} {name}.{did_you_mean(name, known)}"


def names_of(loaded: LoadedStoryboard) -> set[str]:
    """A storyboard answers to its id, and an official one to its bundle's name as well."""
    parts = PurePosixPath(loaded.file).with_suffix("").parts
    return {loaded.storyboard.id, *(parts[1:2] if loaded.origin == "official" else ())}


def declares_bundle(profile: AgentProfile, loaded: LoadedStoryboard) -> bool:
    kind, _, rest = loaded.file.partition("/")
    declared = {"protocols": profile.protocols, "specialisms": profile.specialisms}.get(kind)
    if loaded.origin != "official" or declared is None:
        return True
    return rest.partition("/")[0] in (name.replace("_", "-") for name in declared)


def _in_tracks(loaded: LoadedStoryboard, options: RunOptions) -> bool:
    return not options.tracks or loaded.storyboard.track in options.tracks


def _by_operator(loaded: LoadedStoryboard, options: RunOptions) -> _Exclusion | None:
    if options.storyboards and names_of(loaded).isdisjoint(options.storyboards):
        return "explicit_scope_excluded", "Not among those named by --storyboards."
    if not _in_tracks(loaded, options):
        return "explicit_scope_excluded", f"Not in the tracks {', '.join(options.tracks)}."
    return None


def _by_version(
    loaded: LoadedStoryboard, profiles: Sequence[AgentProfile], version: str
) -> _Exclusion | None:
    introduced = loaded.storyboard.introduced_in
    if not introduced:
        return None
    majors = {major for profile in profiles for major in profile.major_versions}
    if majors and introduced.partition(".")[0] not in majors:
        declared = ", ".join(sorted(majors))
        return "version_excluded", f"Introduced in {introduced}; the agent declares {declared}."
    if sort_key(introduced) > sort_key(minor_release(version)):
        return "version_excluded", f"Introduced in {introduced}; this run grades {version}."
    return None


def _by_profile(loaded: LoadedStoryboard, profiles: Sequence[AgentProfile]) -> _Exclusion | None:
    if any(declares_bundle(profile, loaded) for profile in profiles):
        return None
    kind, bundle, *_ = loaded.file.split("/")
    return "profile_excluded", f"The agent does not declare the {kind.removesuffix('s')} {bundle}."
