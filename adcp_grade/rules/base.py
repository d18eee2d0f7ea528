"""What a rule is, what it is shown, and how it is registered."""

import sys
from collections.abc import Callable, Collection, Iterator, Sequence
from typing import Any, Literal, TypedDict, TypeVar, Unpack, get_args

from msgspec import Struct

from adcp_grade.core.exchange import INTERIM_STATUSES, Caller, Exchange, Purpose
from adcp_grade.core.finding import Breach as Breach
from adcp_grade.core.jsonvalue import Json, JsonObject, as_object
from adcp_grade.core.options import SchemaMode
from adcp_grade.core.registry import Registry
from adcp_grade.rules.memory import Memory
from adcp_grade.rules.rows import Condition, Row
from adcp_grade.spec.catalogue import Side as Side
from adcp_grade.spec.profile import AgentProfile
from adcp_grade.spec.schemas import Schemas
from adcp_grade.spec.versions import is_between, release_of

Occasion = Literal[
    "any",  # every exchange
    "request",  # any task call, answered or not
    "reply",  # any AdCP reply
    "refusal",
    "success",
    "result",  # a finished success that is no replay, of a request that was not meant to fail
    "controller",  # a call of the test controller, which is scaffolding and none of the above
    "http",  # a plain HTTP exchange, or a webhook if the caller is `agent`
    "declaration",  # the agent's profile, once
]
State = TypeVar("State")


class Subject(Struct, frozen=True):
    """One agent under the rules."""

    profile: AgentProfile
    version: str
    schemas: Schemas | None
    schema_mode: SchemaMode
    secrets: Collection[str] = ()  # the run's credentials, in every form that is sent
    states: dict[type, Any] = {}

    def speaks(self, release: str) -> bool:
        """Whether the graded version is this release, one of its betas, or a later one."""
        return is_between(self.version, release)

    def state(self, kind: type[State]) -> State:
        """This agent's one instance of the class. It is made anew when the agent is reset."""
        if kind not in self.states:
            self.states[kind] = kind()
        state: State = self.states[kind]
        return state

    @property
    def memory(self) -> Memory:
        return self.state(Memory)


class Call(Struct, frozen=True):
    """One exchange. No state holds it yet."""

    subject: Subject
    exchange: Exchange
    task: str
    request: JsonObject
    reply: JsonObject

    @classmethod
    def of(cls, subject: Subject, exchange: Exchange) -> "Call":
        request = as_object(exchange.request)
        return cls(subject, exchange, exchange.operation, request, exchange.fields)

    @property
    def purpose(self) -> Purpose:
        return self.exchange.purpose

    @property
    def scope(self) -> str:
        return self.exchange.purpose.scope

    @property
    def is_interim(self) -> bool:
        return self.reply.get("status") in INTERIM_STATUSES

    @property
    def asks_for_graded_release(self) -> bool:
        """Any other release has other schemas."""
        version = self.subject.version
        graded = release_of(version), self.subject.profile.release_for(version)
        return self.request.get("adcp_version", graded[0]) in graded

    def state(self, kind: type[State]) -> State:
        return self.subject.state(kind)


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


class Terms(TypedDict, total=False):
    """The fields of `Rule` that a registration may set."""

    page: str
    since: str
    until: str
    advisory: bool
    callers: tuple[Caller, ...]


class Rule(Struct, kw_only=True, frozen=True):
    id: str
    area: str  # its folder
    group: str
    title: str
    page: str  # of the spec, under /docs/
    occasion: Occasion
    tasks: tuple[str, ...]  # none means all
    judge: Callable[..., Findings]
    side: Side = "agent"  # whom it binds
    callers: tuple[Caller, ...] = ("operator",)  # whose calls it judges
    since: str = "3.0"
    until: str = ""  # the last release in which it holds
    advisory: bool = False  # a SHOULD

    def holds_in(self, version: str) -> bool:
        return is_between(version, self.since, self.until)


RULES: Registry[Rule] = Registry("protocol rule")
# What keeps the rules' own states. They bind nobody and yield nothing.
KEEPERS: list[Rule] = []


def invariant(id: str, title: str, page: str, judge: CallJudge) -> Rule:
    """A rule on every exchange, whoever called. It is in no registry: see `rules/invariants`."""
    return Rule(
        id=id,
        area="invariants",
        group="invariants",
        title=title,
        page=page,
        occasion="any",
        tasks=(),
        judge=judge,
        callers=get_args(Caller),
    )


class Group:
    """Registers the rules of one module, which reports show as one phase."""

    def __init__(self, id: str, page: str, *, side: Side = "agent") -> None:
        self.id, self._page, self._side = id, page, side
        module: str = sys._getframe(1).f_globals["__name__"]
        self._area = module.split(".")[-2]

    def on(
        self, occasion: Occasion, title: str, *tasks: str, **terms: Unpack[Terms]
    ) -> Callable[[CallJudge | DeclarationJudge], None]:
        """A function's name is its rule's id."""

        def register(judge: CallJudge | DeclarationJudge) -> None:
            name = judge.__name__
            RULES.add(name, self._rule(name, title, occasion, tasks, judge, terms))

        return register

    def row(
        self,
        id: str,
        title: str,
        *tasks: str,
        on: Occasion | None = None,
        each: str | Sequence[str] = "",
        asked: tuple[str, str] | None = None,
        when: Condition | Sequence[Condition] = (),
        unless: Condition | Sequence[Condition] = (),
        then: Condition | Sequence[Condition],
        **terms: Unpack[Terms],
    ) -> None:
        """A rule as data. Its paths start in the reply, a buyer's request, or the capabilities."""
        row = Row(each, when, unless, then, asked)
        is_buyers = self._side == "buyer"

        def judge(shown: Call | Subject) -> Findings:
            if isinstance(shown, Subject):
                document = shown.profile.capabilities
                roots = {"capabilities": document}
            else:
                document = shown.request if is_buyers else shown.reply
                roots = {"request": shown.request, "reply": shown.reply}
                roots["capabilities"] = shown.subject.profile.capabilities
            if document:
                yield from row.outcomes(document, roots)

        occasion = on or ("request" if is_buyers else "result")
        RULES.add(id, self._rule(id, title, occasion, tasks, judge, terms))

    def after(
        self, occasion: Occasion, *tasks: str, callers: tuple[Caller, ...] = ("operator",)
    ) -> Callable[[Callable[[Call], None]], None]:
        """The function updates `call.state(...)`, once every rule has judged the call."""

        def register(keep: Callable[[Call], None]) -> None:
            def judge(call: Call) -> Findings:
                keep(call)
                yield from ()

            title = "The rules keep track of the agent"
            terms = Terms(callers=callers)
            KEEPERS.append(self._rule(keep.__name__, title, occasion, tasks, judge, terms))

        return register

    def _rule(
        self,
        id: str,
        title: str,
        occasion: Occasion,
        tasks: tuple[str, ...],
        judge: Callable[..., Findings],
        terms: Terms,
    ) -> Rule:
        return Rule(
            id=id,
            area=self._area,
            group=self.id,
            title=title,
            occasion=occasion,
            tasks=tasks,
            judge=judge,
            side=self._side,
            **(Terms(page=self._page) | terms),
        )
