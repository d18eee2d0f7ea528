"""Storyboards and schemas with their errata applied, before anything is sent."""

from pathlib import Path
from typing import TypeVar

from msgspec.structs import replace

from adcp_grade.core.jsonvalue import Json, JsonObject, overlay
from adcp_grade.spec.profile import AgentProfile
from adcp_grade.spec.schemas import SchemaJudgement, Schemas
from adcp_grade.spec.versions import release_of
from adcp_grade.storyboard.plan.errata import (
    Amend,
    Detach,
    Erratum,
    Omit,
    Rewrite,
    admitted_fields,
    errata_for,
    remedies,
)
from adcp_grade.storyboard.plan.gates import capability_gate
from adcp_grade.storyboard.plan.planned import Planned, RunFacts
from adcp_grade.suite.model import Phase, Step, Storyboard

Part = TypeVar("Part", Storyboard, Step)


class AmendedSchemas(Schemas):
    """Judges a reply without the well-formed fields that its schema is wrong to refuse."""

    def __init__(self, directory: Path, version: str) -> None:
        super().__init__(directory, version)
        self._admitted = admitted_fields(version)

    def judge(
        self, ref: str, payload: Json, variant: str = "sync", at: tuple[str, ...] = ()
    ) -> SchemaJudgement | None:
        admitted = self._admitted.get(ref)
        if admitted and isinstance(payload, dict):
            import jsonschema_rs

            payload = {
                name: value
                for name, value in payload.items()
                if name not in admitted or not jsonschema_rs.is_valid(admitted[name], value)
            }
        return super().judge(ref, payload, variant, at)


def amend(planned: Planned, facts: RunFacts) -> Planned:
    """The plan with the errata whose conditions hold of its agent."""
    if not facts.options.errata:
        return planned
    profile, storyboard = facts.profiles[planned.home], planned.storyboard
    errata = [
        erratum
        for erratum in errata_for(planned.loaded, facts.version)
        if _holds(erratum, profile, facts)
    ]
    release, skip = release_of(facts.version), planned.skip
    for erratum in errata:
        remedy = erratum.remedy
        if erratum.names_steps:
            continue
        if isinstance(remedy, Omit):
            skip = erratum.omission
        elif isinstance(remedy, Amend):
            storyboard = _overlaid(storyboard, remedy.fields)
        elif isinstance(remedy, Rewrite):
            fixtures = _rewritten(storyboard.fixtures, remedy, release)
            phases = [
                replace(each, skip_if=_rewritten(each.skip_if, remedy, release, "skip_if"))
                for each in storyboard.phases
            ]
            storyboard = replace(storyboard, fixtures=fixtures, phases=phases)
    detached = {name for each in errata if isinstance(each.remedy, Detach) for name in each.phases}
    phases = [
        replace(
            phase,
            steps=[_amended(phase, step, errata, release) for step in phase.steps],
            depends_on=[] if phase.id in detached else phase.depends_on,
        )
        for phase in storyboard.phases
    ]
    amended = planned.with_storyboard(replace(storyboard, phases=phases))
    return replace(amended, errata=errata, skip=skip)


def _holds(erratum: Erratum, profile: AgentProfile, facts: RunFacts) -> bool:
    if erratum.unless and not capability_gate(erratum.unless, profile, facts):
        return False
    return not any(capability_gate(gate, profile, facts) for gate in erratum.when)


def _amended(phase: Phase, step: Step, errata: list[Erratum], release: str) -> Step:
    for erratum, amendment in remedies(Amend, errata, phase, step):
        if erratum.names_steps:
            step = _overlaid(step, amendment.fields)
    for _, rewrite in remedies(Rewrite, errata, phase, step):
        step = replace(step, sample_request=_rewritten(step.sample_request, rewrite, release))
    return step


def _overlaid(part: Part, fields: JsonObject) -> Part:
    present = {name: getattr(part, name) for name in fields}
    return replace(part, **overlay(present, fields))


def _rewritten(node: Json, rewrite: Rewrite, release: str, key: str = "") -> Json:
    if isinstance(node, dict):
        if key in rewrite.keys:
            node = {**rewrite.defaults, **node}
        return {name: _rewritten(value, rewrite, release, name) for name, value in node.items()}
    if isinstance(node, list):
        items = [_rewritten(item, rewrite, release, key) for item in node]
        if key in rewrite.keys and items != node:  # a corrected value may be there already
            return [item for index, item in enumerate(items) if item not in items[:index]]
        return items
    if key not in rewrite.keys or not isinstance(node, str):
        return node
    if node in rewrite.values:
        return rewrite.values[node].replace("$release", release)
    for old, new in rewrite.beginnings.items():
        if node.startswith(old):
            return new + node.removeprefix(old)
    return node
