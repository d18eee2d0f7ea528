"""Defects of the official suites that no conforming agent can pass. They are data: errata.json."""

from functools import cache
from pathlib import Path

import msgspec

from adcp_grade.checks.fields import includes
from adcp_grade.exchange import Exchange
from adcp_grade.jsonvalue import JsonObject
from adcp_grade.model import CapabilityGate, LoadedStoryboard
from adcp_grade.results import StepResult
from adcp_grade.skips import Skip
from adcp_grade.suite.versions import minor_release


class Failure(msgspec.Struct, forbid_unknown_fields=True):
    checks: list[str]  # no check of another kind failed
    reply: JsonObject  # the reply includes this


class Erratum(msgspec.Struct, forbid_unknown_fields=True):
    storyboard: str
    steps: list[str]
    releases: list[str]  # such as "3.1"
    defect: str
    contradicts: str
    when: list[CapabilityGate] = []  # all must hold of the agent
    # With this, the step is sent, and set aside only if it fails in just this way.
    when_failed: Failure | None = None

    @property
    def skip(self) -> Skip:
        return Skip("suite_defect", f"{self.defect} {self.contradicts}")


@cache
def all_errata() -> list[Erratum]:
    return msgspec.json.decode(Path(__file__).with_suffix(".json").read_bytes(), type=list[Erratum])


def errata_for(loaded: LoadedStoryboard, version: str) -> list[Erratum]:
    release = minor_release(version)
    return [
        erratum
        for erratum in all_errata()
        if loaded.origin == "official"
        and erratum.storyboard == loaded.storyboard.id
        and release in erratum.releases
    ]


def defect_in_grading(
    errata: list[Erratum], result: StepResult, exchange: Exchange | None
) -> Skip | None:
    """The erratum that explains all of a step's failure, if one does."""
    missed = {check.check for check in result.validations if check.blocks}
    for erratum in errata if missed and exchange else ():
        failure = erratum.when_failed
        if (
            failure
            and result.step_id in erratum.steps
            and missed.issubset(failure.checks)
            and includes(exchange and exchange.data, failure.reply)
        ):
            return erratum.skip
    return None
