"""What an invariant is made of, and the registry that storyboards name it in."""

from collections.abc import Callable, Collection, Iterable, Iterator
from typing import Any, TypeAlias

from msgspec import Struct

from adcp_grade.core.errors import UsageError, did_you_mean
from adcp_grade.core.hints import SavedHint
from adcp_grade.core.jsonvalue import JsonObject
from adcp_grade.core.registry import Registry
from adcp_grade.rules.base import Call, Rule, Subject
from adcp_grade.storyboard.observation import Observation
from adcp_grade.suite.model import InvariantChoice, Storyboard


class Finding(Struct, kw_only=True, frozen=True):
    """One thing that a hook concluded."""

    passed: bool
    description: str = ""  # by default, the assertion's own
    error: str | None = None
    hint: SavedHint | None = None


class AssertionContext(Struct, kw_only=True):
    """Given to every hook. `state` is the assertion's own, and empty when a storyboard starts."""

    storyboard: Storyboard
    version: str  # of the graded suite
    secrets: Collection[str]  # the run's credentials, in every form that is sent
    capabilities: JsonObject
    subject: Subject  # what the default invariants share
    state: dict[str, Any] = {}


Findings: TypeAlias = Finding | Iterable[Finding] | None


class Assertion(Struct, kw_only=True, frozen=True):
    id: str
    description: str
    default: bool = False  # whether it runs on storyboards that do not name it
    on_start: Callable[[AssertionContext], Findings] | None = None
    on_step: Callable[[AssertionContext, Observation], Findings] | None = None
    on_end: Callable[[AssertionContext], Findings] | None = None


ASSERTIONS: Registry[Assertion] = Registry("invariant")


def register_assertion(assertion: Assertion) -> Assertion:
    if not isinstance(assertion, Assertion) or not assertion.id:
        raise UsageError("register_assertion takes an Assertion with an id.")
    if not (assertion.on_start or assertion.on_step or assertion.on_end):
        raise UsageError(f"The invariant '{assertion.id}' has no hook, so it would check nothing.")
    return ASSERTIONS.add(assertion.id, assertion)


def get_assertion(assertion_id: str) -> Assertion | None:
    return ASSERTIONS.get(assertion_id)


def list_assertions() -> list[str]:
    return list(ASSERTIONS)


def clear_assertion_registry() -> None:
    """Forget every assertion, the default ones too."""
    ASSERTIONS.clear()


def resolve_assertions(invariants: list[str] | InvariantChoice | None = None) -> list[Assertion]:
    """What a storyboard's `invariants` selects: the defaults, less and plus what it names."""
    choice = invariants
    if not isinstance(choice, InvariantChoice):
        choice = InvariantChoice(enable=choice or [])
    defaults = [name for name, assertion in ASSERTIONS.items() if assertion.default]
    for name in choice.disable:
        if name not in defaults:
            raise UsageError(
                f"'{name}' is not a default invariant, so it cannot be disabled."
                + did_you_mean(name, defaults)
            )
        if name in choice.enable:
            raise UsageError(f"The invariant '{name}' is both enabled and disabled.")
    names = dict.fromkeys([*defaults, *choice.enable])
    return [ASSERTIONS.require(name) for name in names if name not in choice.disable]


def as_assertion(rule: Rule) -> Assertion:
    """A default invariant. It passes once, at the end, if it had something to judge."""

    def on_step(context: AssertionContext, observation: Observation) -> Iterator[Finding]:
        if observation.exchange is None:
            return
        for breach in rule.judge(Call.of(context.subject, observation.exchange)):
            context.state["judged"] = True
            if breach:
                context.state["broken"] = True
                hint = breach.hint.as_saved() if breach.hint else None
                yield Finding(passed=False, error=breach.message, hint=hint)

    def on_end(context: AssertionContext) -> Findings:
        has_held = context.state.keys() == {"judged"}
        return Finding(passed=True) if has_held else None

    return Assertion(
        id=rule.id, description=rule.title, default=True, on_step=on_step, on_end=on_end
    )
