"""What an agent claims, and what each claim asks of it."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from adcp_grade.core.jsonvalue import JsonObject, as_object, as_text
from adcp_grade.results.records import ClaimTerms, RequiredTask
from adcp_grade.spec.profile import AgentProfile
from adcp_grade.spec.protocols import (
    MAIN_WORK,
    MAY_BE_DECLINED,
    UNIVERSAL,
    Role,
    role_of_specialism,
    roles_of,
)
from adcp_grade.spec.tasks import CAPABILITIES
from adcp_grade.suite.model import LoadedStoryboard, Storyboard

# Of one kind. AdCP has far fewer, so a list that is cut still holds claims that cannot be shown.
_MAX_CLAIMS = 100


class Claims(NamedTuple):
    terms: list[ClaimTerms]
    owed: frozenset[str]  # the tools whose absence is a gap, and not a feature left unclaimed


class _Demand(NamedTuple):
    protocol: str
    required: list[str]
    storyboards: list[Storyboard]


def plan_claims(
    official: Sequence[LoadedStoryboard], profiles: Sequence[AgentProfile], manifest: JsonObject
) -> Claims:
    """`official` is every storyboard of the suite, selected or not. It is empty with no suite."""
    tools = {CAPABILITIES}.union(*(profile.tools for profile in profiles))
    declared = _distinct(name for profile in profiles for name in profile.specialisms)
    specialisms = {name: _of_specialism(name, official) for name in declared}
    universal = [each.storyboard for each in official if each.file.startswith(f"{UNIVERSAL}/")]
    was_served = all(profile.capabilities for profile in profiles)  # as the run began
    demands = {UNIVERSAL: _Demand("", [] if was_served else [CAPABILITIES], universal)}
    protocols = _distinct(name for profile in profiles for name in profile.protocols)
    for name in protocols:
        demands.setdefault(name, _of_protocol(name, official, tools, specialisms.values()))
    for name, demand in specialisms.items():
        demands.setdefault(name, demand)

    # A later release may have retired a task that the specification's table once required.
    retired = {name for name, tool in _tools_in(manifest).items() if tool.get("deprecated_in")}
    needed = {task for each in demands.values() for task in each.required}
    by_id = {each.storyboard.id: each.storyboard for each in official}
    terms, owed = [], set[str]()
    for name, demand in demands.items():
        required = [_required(task, tools, manifest) for task in demand.required]
        tasks = {task for each in required for task in each.any_of}
        roles = roles_of(demand.protocol)
        owed.update(each.any_of[0] for each in required if not each.offered)
        taken = [r for r in roles if not tasks.isdisjoint(r.core) and not tools.isdisjoint(r.core)]
        owed.update(task for role in taken for task in role.also_required)
        if name in protocols:
            required += [
                replace(_required(task, tools, manifest), if_tried=True)
                for task in _beyond_the_core(taken, tools)
                if task not in tasks and task not in retired
            ]
            tasks.update(task for role in roles for task in role.tasks)
        storyboards = _with_scenarios(demand.storyboards, by_id)
        terms.append(
            ClaimTerms(claim=name, required=required, storyboards=storyboards, tasks=sorted(tasks))
        )
    return Claims(terms, frozenset(owed - (retired - needed)))


def _beyond_the_core(roles: list[Role], tools: set[str]) -> list[str]:
    """A suite names only the tasks that select its storyboards. A protocol takes more."""
    required = [task for role in roles for task in role.also_required]
    offered = [task for role in roles for task in role.optional if task in tools]
    return [task for task in required if task not in MAY_BE_DECLINED] + [
        task for task in offered if task in MAIN_WORK
    ]


def _distinct(names: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(names))[:_MAX_CLAIMS]


def _of_protocol(
    name: str,
    official: Sequence[LoadedStoryboard],
    tools: set[str],
    specialisms: Iterable[_Demand],
) -> _Demand:
    storyboards, index = _bundle("protocols", name.replace("_", "-"), official)
    roles = roles_of(name)
    required = list(roles[0].core) if roles else []
    if index:
        required = _required_by(index)
    if not tools.isdisjoint(required) or not required:
        return _Demand(name, required, storyboards)
    # An agent with none of the baseline's tools implements the protocol in another way: a social
    # platform sells no products, and a keeper of property lists checks no campaigns.
    own = [each for each in specialisms if each.protocol == name and each.required]
    if own:
        required = list(dict.fromkeys(task for each in own for task in each.required))
        return _Demand(name, required, storyboards + [s for each in own for s in each.storyboards])
    taken = [role for role in roles[1:] if tools.issuperset(role.core)]
    if taken:
        required = [task for role in taken for task in role.core]
        about = [e.storyboard for e in official if {*e.storyboard.required_tools} & _tasks(taken)]
        storyboards += about
    return _Demand(name, required, storyboards)


def _of_specialism(name: str, official: Sequence[LoadedStoryboard]) -> _Demand:
    storyboards, index = _bundle("specialisms", name.replace("_", "-"), official)
    role = role_of_specialism(name)
    protocol = role.protocol if role else ""
    if not official:
        return _Demand(protocol, list(role.core) if role else [], [])
    if index is None:  # a later suite may grade it for everybody, as it does signed-requests
        named = [each.storyboard for each in official if each.file == f"{UNIVERSAL}/{name}.yaml"]
        return _Demand(protocol, [], named)
    protocol = index.protocol.replace("-", "_") or protocol
    if any(index.steps()) or index.requires_scenarios:
        return _Demand(protocol, _required_by(index), storyboards)
    # A specialism in preview has no steps yet, and rests on its protocol's.
    inherited, baseline = _bundle("protocols", protocol.replace("_", "-"), official)
    return _Demand(protocol, _required_by(baseline or index), storyboards + inherited)


def _bundle(
    kind: str, name: str, official: Sequence[LoadedStoryboard]
) -> tuple[list[Storyboard], Storyboard | None]:
    """The storyboards in a folder of the suite, and the one that is its index."""
    folder = f"{kind}/{name}/"
    members = {each.file: each.storyboard for each in official if each.file.startswith(folder)}
    return list(members.values()), members.get(f"{folder}index.yaml")


def _required_by(index: Storyboard) -> list[str]:
    return [task for task in index.required_tools if task != CAPABILITIES]


def _tasks(roles: list[Role]) -> set[str]:
    return {task for role in roles for task in role.tasks}


def _tools_in(manifest: JsonObject) -> dict[str, JsonObject]:
    return {name: as_object(tool) for name, tool in as_object(manifest.get("tools")).items()}


def _required(task: str, tools: set[str], manifest: JsonObject) -> RequiredTask:
    """An agent without the task may offer what the suite names as its successors."""
    if task in tools:
        return RequiredTask(any_of=[task], offered=True)
    successors = [
        name
        for name, tool in _tools_in(manifest).items()
        if name in tools and as_text(as_object(tool.get("legacy_fallback")).get("tool")) == task
    ]
    return RequiredTask(any_of=successors or [task], offered=bool(successors))


def _with_scenarios(storyboards: list[Storyboard], by_id: dict[str, Storyboard]) -> list[str]:
    names = list(dict.fromkeys(each.id for each in storyboards))
    for name in names:  # it grows as scenarios name further ones
        names += [s for s in by_id[name].requires_scenarios if s in by_id and s not in names]
    return names
