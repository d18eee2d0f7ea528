"""The facts that gates are judged on, for the run and for one storyboard."""

from msgspec import Struct

from adcp_grade.core.options import RunOptions
from adcp_grade.results.skips import Skip
from adcp_grade.spec.profile import AgentProfile
from adcp_grade.spec.schemas import Schemas
from adcp_grade.storyboard.plan.errata import Erratum
from adcp_grade.storyboard.plan.kits import Kit
from adcp_grade.suite.model import LoadedStoryboard, Storyboard


class RunFacts(Struct, kw_only=True, frozen=True):
    options: RunOptions
    profiles: dict[str, AgentProfile]  # by agent key, the default agent first
    version: str  # of the suite; with no suite, the newest that the agent declares
    schemas: Schemas | None
    receiver_on: bool
    known_ids: frozenset[str]  # of every storyboard at hand

    @property
    def contracts(self) -> set[str]:
        return {*self.options.contracts, *(["webhook_receiver_runner"] if self.receiver_on else [])}


class Planned(Struct, kw_only=True):
    loaded: LoadedStoryboard
    kit: Kit
    home: str  # the key of the agent that the storyboard is about
    errata: list[Erratum] = []  # those whose conditions hold of the agent
    skip: Skip | None = None  # of the whole storyboard

    @property
    def storyboard(self) -> Storyboard:
        return self.loaded.storyboard
