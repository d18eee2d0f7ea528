"""The catalogue of what AdCP requires, and of what enforces each requirement.

The entries are in `requirements/`, one file for each area.
"""

import re
from functools import cache
from pathlib import Path
from typing import Literal

import msgspec
from msgspec import Struct

from adcp_grade.spec import DOCS_URL, tasks
from adcp_grade.spec.profile import AgentProfile
from adcp_grade.spec.versions import is_between

Side = Literal["agent", "buyer"]

SCHEMA = "schema"  # the enforcer that stands for the check of a reply against its schema
_SCHEMAS_URL = "https://adcontextprotocol.org/schemas"


class Requirement(Struct, kw_only=True, frozen=True):
    id: str
    text: str
    source: str  # a page of the spec with its anchor, or `schema:FILE#POINTER`
    binds: Side = "agent"
    level: Literal["must", "should"] = "must"
    since: str = "3.0"
    until: str = ""
    tasks: tuple[str, ...] = ()  # it applies to an agent that offers any of them,
    claims: tuple[str, ...] = ()  # that declares any of these protocols or specialisms,
    capability: str = ""  # and that declares this
    needs: str = ""  # of the run
    # `rule:NAME`, `step:STORYBOARD/STEP`, `official:STORYBOARD/STEP` or `schema`
    enforced_by: tuple[str, ...] = ()
    fields: tuple[str, ...] = ()  # of a rule's findings, only one at a path that ends so breaks it
    untestable: str = ""  # why no outside grader can see it
    gap: str = ""  # why it is not enforced, though it could be

    def url(self, version: str) -> str:
        if self.source.startswith("schema:"):
            return f"{_SCHEMAS_URL}/{version}/{self.source.removeprefix('schema:')}"
        return f"{DOCS_URL}/{self.source}"

    def holds_in(self, version: str) -> bool:
        return is_between(version, self.since, self.until)

    def is_about(self, path: str) -> bool:
        names = "." + re.sub(r"\[[^]]*\]", "", path)
        return not self.fields or any(names.endswith(f".{each}") for each in self.fields)

    def applies_to(self, profile: AgentProfile) -> bool:
        if self.tasks and profile.tools.isdisjoint(self.tasks):
            return False
        if self.claims and set(self.claims).isdisjoint(profile.protocols + profile.specialisms):
            return False
        if not self.capability:
            return True
        declared = profile.capability(self.capability)
        return bool(declared) or declared == {}  # an empty block declares a feature too


class _Area(Struct):
    requirements: list[Requirement]


@cache
def requirements() -> tuple[Requirement, ...]:
    files = sorted((Path(__file__).parent / "requirements").glob("*.json"))
    areas = [msgspec.json.decode(file.read_bytes(), type=_Area) for file in files]
    return tuple(each for area in areas for each in area.requirements)


@cache
def _by_enforcer() -> dict[str, list[Requirement]]:
    index: dict[str, list[Requirement]] = {}
    for requirement in requirements():
        for enforcer in requirement.enforced_by:
            index.setdefault(enforcer, []).append(requirement)
    return index


def enforced_by(enforcer: str) -> list[Requirement]:
    return _by_enforcer().get(enforcer, [])


def about(task: str, candidates: list[Requirement]) -> list[Requirement]:
    """Those of one rule's requirements that bear on a task, the most specific first."""
    named = [each for each in candidates if task in each.tasks]
    general = [each for each in candidates if not each.tasks]
    if named or general:
        return named + general
    if task == tasks.CAPABILITIES:  # what an agent declares bears on all that it offers
        return candidates
    # A requirement on a write may be seen in a later read.
    protocol = tasks.protocol_of(task)
    return [each for each in candidates if protocol in map(tasks.protocol_of, each.tasks)]
