"""Defects of the official suites that no conforming agent can pass. They are data: errata.json."""

from functools import cache
from pathlib import Path

import msgspec

from adcp_grade.model import CapabilityGate, LoadedStoryboard
from adcp_grade.suite.versions import release_of


class Erratum(msgspec.Struct, forbid_unknown_fields=True):
    storyboard: str
    steps: list[str]
    releases: list[str]  # such as "3.1"
    when: list[CapabilityGate]  # all must hold of the agent
    defect: str
    contradicts: str


@cache
def all_errata() -> list[Erratum]:
    return msgspec.json.decode(Path(__file__).with_suffix(".json").read_bytes(), type=list[Erratum])


def errata_for(loaded: LoadedStoryboard, version: str) -> list[Erratum]:
    release = release_of(version).partition("-")[0]
    return [
        erratum
        for erratum in all_errata()
        if loaded.origin == "official"
        and erratum.storyboard == loaded.storyboard.id
        and release in erratum.releases
    ]
