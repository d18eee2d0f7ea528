"""Defects of the official suites that fail agents which conform. They are data: errata.json.

A row says where the defect is, for which agents, and which remedy is the least that cures it.
`plan/amendments.py` applies the remedies that need no reply, and `plan/excuses.py` the others.
"""

from functools import cache
from pathlib import Path
from typing import TypeVar

import msgspec

from adcp_grade.core.jsonvalue import JsonObject
from adcp_grade.results.skips import Skip
from adcp_grade.spec.versions import minor_release
from adcp_grade.suite.model import CapabilityGate, LoadedStoryboard, Phase, Step


class Remedy(msgspec.Struct, forbid_unknown_fields=True, tag_field="do", tag=str.lower):
    """Base of the ways to cure a defect."""


class Omit(Remedy):
    """Do not send the steps."""


class Amend(Remedy):
    """Lay these fields over the steps, or over the storyboard if the row names no step."""

    fields: JsonObject


class Detach(Remedy):
    """Run these phases whatever became of the earlier ones."""


class Rewrite(Remedy):
    """Correct the values under some keys, in fixtures, requests and phases' `skip_if`.

    `$release` is the suite's.
    """

    keys: list[str]
    values: dict[str, str] = {}
    beginnings: dict[str, str] = {}
    defaults: JsonObject = {}  # for the objects there


class Admit(Remedy):
    """Let replies carry fields that these closed schemas refuse. Each has a schema of its own."""

    schemas: list[str]
    fields: JsonObject


class Waive(Remedy):
    """Do not grade the checks and captures at or under a path. The step's others still count."""

    if_absent: list[str] = []  # only if the reply has nothing there
    always: list[str] = []


class Reread(Remedy):
    """Where a path leads to nothing, try it with another beginning."""

    prefixes: dict[str, str]


class Focus(Remedy):
    """Count `products[N]` among the products that the storyboard seeded, if the reply has any."""


class Offer(msgspec.Struct, forbid_unknown_fields=True):
    """The creative formats that an agent must list, if a step is to be fair."""

    format: str | None = None
    named_at: list[str] = []  # paths into the request
    limits: list[str] = []  # the format states at least one of these


class Forgive(Remedy):
    """Send the step, and set it aside only if it fails in a way that fits every field here."""

    tasks: list[str] = []  # the step calls one of these; none means any
    checks: list[str] = []  # no check of another kind, or with another code, failed
    reply: JsonObject = {}  # the reply includes this
    reply_lacks: str | None = None  # a path
    refused_with: list[str] = []  # error codes; with none, the agent must not have refused
    request_mentions: str = ""
    request_lacks: str | None = None  # a field
    after: str | None = None  # a task that the storyboard has already called
    after_unserved: str | None = None  # a task that the storyboard called, and never had served
    unless_offered: Offer | None = None


class Erratum(msgspec.Struct, forbid_unknown_fields=True, kw_only=True):
    releases: list[str]  # such as "3.1"
    storyboards: list[str] = []  # none means all, and so for phases and steps
    phases: list[str] = []
    steps: list[str] = []
    when: list[CapabilityGate] = []  # all must hold of the agent
    unless: CapabilityGate | None = None
    remedy: Omit | Amend | Detach | Rewrite | Admit | Waive | Reread | Focus | Forgive
    defect: str
    contradicts: str

    @property
    def explanation(self) -> str:
        return f"A suite defect. {self.defect} {self.contradicts}"

    @property
    def omission(self) -> Skip:
        """Each `omit` row adds a capability gate that the suite forgot."""
        return Skip("capability_unsupported", self.explanation)

    @property
    def names_steps(self) -> bool:
        return bool(self.phases or self.steps)

    def covers(self, phase: Phase, step: Step) -> bool:
        return not self.names_steps or phase.id in self.phases or step.id in self.steps


Kind = TypeVar("Kind", bound=Remedy)


@cache
def all_errata() -> list[Erratum]:
    return msgspec.json.decode(Path(__file__).with_suffix(".json").read_bytes(), type=list[Erratum])


def errata_of_suite(version: str) -> list[Erratum]:
    release = minor_release(version)
    return [erratum for erratum in all_errata() if release in erratum.releases]


def errata_for(loaded: LoadedStoryboard, version: str) -> list[Erratum]:
    if loaded.origin != "official":
        return []
    return [
        erratum
        for erratum in errata_of_suite(version)
        if not erratum.storyboards or loaded.storyboard.id in erratum.storyboards
    ]


def remedies(
    kind: type[Kind], errata: list[Erratum], phase: Phase, step: Step
) -> list[tuple[Erratum, Kind]]:
    """The rows of one kind that cover a step."""
    return [
        (erratum, erratum.remedy)
        for erratum in errata
        if isinstance(erratum.remedy, kind) and erratum.covers(phase, step)
    ]


def admitted_fields(version: str) -> dict[str, JsonObject]:
    """By response schema, the fields that it wrongly refuses."""
    admitted: dict[str, JsonObject] = {}
    for erratum in errata_of_suite(version):
        if isinstance(erratum.remedy, Admit):
            for ref in erratum.remedy.schemas:
                admitted.setdefault(ref, {}).update(erratum.remedy.fields)
    return admitted
