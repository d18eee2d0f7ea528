"""The facts that gates are judged on, for the run and for one storyboard."""

from msgspec import Struct
from msgspec.structs import replace

from adcp_grade.core.options import RunOptions
from adcp_grade.results.skips import Skip
from adcp_grade.spec.profile import AgentProfile
from adcp_grade.spec.schemas import Schemas
from adcp_grade.spec.tasks import CAPABILITIES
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
        contracts = set(self.options.contracts)
        if self.receiver_on:
            contracts.add("webhook_receiver_runner")
        return contracts

    @property
    def tools(self) -> set[str]:
        """Those that any agent offers."""
        return {CAPABILITIES}.union(*(each.tools for each in self.profiles.values()))


class Planned(Struct, kw_only=True):
    loaded: LoadedStoryboard
    kit: Kit
    home: str  # the key of the agent that the storyboard is about
    errata: list[Erratum] = []  # those whose conditions hold of the agent
    skip: Skip | None = None  # of the whole storyboard

    @property
    def storyboard(self) -> Storyboard:
        return self.loaded.storyboard

    def with_storyboard(self, storyboard: Storyboard) -> "Planned":
        return replace(self, loaded=replace(self.loaded, storyboard=storyboard))
