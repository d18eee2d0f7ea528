"""Defining a fault: the function's name is its name, and the docstring its description."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, TypeVar

from adcp_grade.core.jsonvalue import MISSING, Json, JsonObject, as_object, as_text
from adcp_grade.core.registry import Registry
from adcp_grade.demo.call import Call
from adcp_grade.demo.errors import error
from adcp_grade.demo.seams import ANSWER, Area, Fault, Seam

A = TypeVar("A")
R = TypeVar("R")
Answer = Callable[[Call], JsonObject]
Wrapper = Callable[[Callable[[A], R], A], R]
Edit = Callable[[JsonObject, Call], None]

FAULTS: Registry[Fault] = Registry("fault")


@dataclass(frozen=True)
class Faults:
    """Decorators for the faults of one area. `official` marks one that needs the official suite."""

    area: Area
    official: bool = False

    def at(self, seam: Seam[A, R]) -> Callable[[Wrapper[A, R]], None]:
        """The function gets the honest behaviour and its argument, and stands in for it."""
        return lambda wrapper: self._add(wrapper, seam, wrapper)

    def handles(self, *tools: str) -> Callable[[Wrapper[Call, JsonObject]], None]:
        """The function answers calls to these tools, or to all if none is named."""

        def register(wrapper: Wrapper[Call, JsonObject]) -> None:
            self._add(wrapper, ANSWER, _only(tools, wrapper))

        return register

    def edits(self, *tools: str, failures: bool = False) -> Callable[[Edit], None]:
        """The function changes these tools' finished replies, or else their failures, in place."""

        def register(edit: Edit) -> None:
            def wrapper(honest: Answer, call: Call) -> JsonObject:
                reply = honest(call)
                if reply.get("status") == ("failed" if failures else "completed"):
                    edit(reply, call)
                return reply

            self._add(edit, ANSWER, _only(tools, wrapper))

        return register

    def _add(self, named: Callable[..., Any], seam: Seam[A, R], wrapper: Wrapper[A, R]) -> None:
        fault = Fault(named.__doc__ or "", self.area, seam, wrapper, self.official)
        FAULTS.add(named.__name__.replace("_", "-"), fault)


def _only(tools: tuple[str, ...], wrapper: Wrapper[Call, JsonObject]) -> Wrapper[Call, JsonObject]:
    def chosen(honest: Answer, call: Call) -> JsonObject:
        return wrapper(honest, call) if not tools or call.tool in tools else honest(call)

    return chosen


def altered(call: Call, **changes: Json) -> Call:
    """The call with some arguments replaced. MISSING removes one."""
    arguments = {k: v for k, v in (call.arguments | changes).items() if v is not MISSING}
    return replace(call, arguments=arguments)


class Problem(NamedTuple):
    code: str
    field: str


def problem_in(reply: JsonObject) -> Problem:
    """Of a reply's error; empty where it has none."""
    problem = as_object(reply.get("adcp_error"))
    return Problem(as_text(problem.get("code")), as_text(problem.get("field")))


def errors_in(reply: JsonObject) -> list[JsonObject]:
    """Both copies of a failure's error."""
    return [reply["adcp_error"], *reply["errors"]]


def in_place_of(reply: JsonObject, payload: JsonObject) -> JsonObject:
    """A successful reply with the payload, in the envelope of another."""
    envelope = {name: value for name, value in reply.items() if name in ("adcp_version", "context")}
    return {"status": "completed", **payload, **envelope}


def refusal(reply: JsonObject, code: str, message: str) -> JsonObject:
    problem = error(code, message)
    return in_place_of(reply, {"status": "failed", "adcp_error": problem, "errors": [problem]})
