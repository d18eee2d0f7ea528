"""What a rule is, and what it is shown."""

from collections.abc import Callable, Iterator
from functools import cache
from typing import Literal, NamedTuple

from msgspec import Struct

from adcp_grade.core.exchange import INTERIM_STATUSES, Exchange
from adcp_grade.core.jsonvalue import Json, JsonObject
from adcp_grade.core.options import SchemaMode
from adcp_grade.core.registry import Registry
from adcp_grade.rules.memory import Memory
from adcp_grade.spec.profile import AgentProfile
from adcp_grade.spec.schemas import Schemas
from adcp_grade.spec.versions import minor_release, sort_key
from adcp_grade.storyboard.observation import Observation

# `result` is a finished success that is not a replay; `declaration` is the agent's profile.
Occasion = Literal["reply", "success", "result", "refusal", "declaration"]


@cache
def _reaches(version: str, release: str) -> bool:
    return sort_key(minor_release(version)) >= sort_key(release)


class Subject(Struct, frozen=True):
    """One agent under the rules."""

    profile: AgentProfile
    version: str
    schemas: Schemas | None
    schema_mode: SchemaMode
    memory: Memory

    def speaks(self, release: str) -> bool:
        """Whether the graded version is this release, one of its betas, or a later one."""
        return _reaches(self.version, release)


class Call(Struct, frozen=True):
    """One exchange. The subject's memory does not hold it yet."""

    subject: Subject
    observation: Observation
    exchange: Exchange
    task: str
    request: JsonObject
    reply: JsonObject

    @property
    def is_interim(self) -> bool:
        return self.reply.get("status") in INTERIM_STATUSES


class Breach(NamedTuple):
    path: str
    message: str
    expected: Json = None
    actual: Json = None
    # Breaches alike in rule, case, task and path are one defect, and users' baselines name it so.
    # A rule that can break in several ways at one path gives each a case. Never rename one.
    case: str = ""


# A rule yields None each time it looks and finds nothing wrong, and nothing if it cannot tell.
Findings = Iterator[Breach | None]
CallJudge = Callable[[Call], Findings]
DeclarationJudge = Callable[[Subject], Findings]


def expect(
    holds: object,
    path: str,
    message: str,
    expected: Json = None,
    actual: Json = None,
    *,
    case: str = "",
) -> Breach | None:
    return None if holds else Breach(path, message, expected, actual, case)


class Rule(NamedTuple):
    id: str
    group: str
    title: str
    page: str  # of the spec, under /docs/
    since: str
    advisory: bool  # a SHOULD
    occasion: Occasion
    tasks: tuple[str, ...]  # none means all
    judge: Callable[..., Findings]


RULES: Registry[Rule] = Registry("protocol rule")


class Group(Struct, frozen=True):
    """Registers rules. A function's name is its rule's id."""

    id: str
    page: str

    def on(
        self,
        occasion: Occasion,
        title: str,
        *tasks: str,
        page: str | None = None,
        since: str = "3.0",
        advisory: bool = False,
    ) -> Callable[[CallJudge | DeclarationJudge], None]:
        def register(judge: CallJudge | DeclarationJudge) -> None:
            name, source = judge.__name__, page or self.page
            RULES.add(
                name, Rule(name, self.id, title, source, since, advisory, occasion, tasks, judge)
            )

        return register
