"""The few places where a fault can stand between the seller and the wire."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING, Any, Generic, Literal, TypeVar

from adcp_grade.core.jsonvalue import JsonObject
from adcp_grade.demo.call import Call
from adcp_grade.signing.message import Message

if TYPE_CHECKING:
    from adcp_grade.signing.keys import SigningKey

A = TypeVar("A")
R = TypeVar("R")
Area = Literal[
    "schema", "errors", "idempotency", "auth", "lifecycle", "listing", "webhooks", "signing"
]


@dataclass(frozen=True)
class Visit:
    """A request at the door, with the operation that its body asks for."""

    message: Message
    operation: str
    arguments: JsonObject


@dataclass(frozen=True)
class Admission:
    status: int = 200
    live: bool = False
    headers: dict[str, str] = field(default_factory=dict)
    body: JsonObject = field(default_factory=dict)


@dataclass(frozen=True)
class Attempt:
    """One try at delivering a webhook. `number` counts from 1."""

    url: str
    payload: JsonObject
    number: int
    key: "SigningKey"


@dataclass(frozen=True)
class Fault:
    description: str
    area: Area
    seam: "Seam[Any, Any]"
    wrapper: Callable[[Any, Any], Any]
    needs_official_suite: bool  # the built-in storyboards cannot see it without the suite's files


@dataclass(frozen=True)
class Seam(Generic[A, R]):
    name: str

    def wrap(self, honest: Callable[[A], R], faults: Iterable[Fault]) -> Callable[[A], R]:
        for fault in faults:
            if fault.seam is self:
                honest = partial(fault.wrapper, honest)
        return honest


ADMIT: Seam[Visit, Admission] = Seam("who is let in")
OFFER: Seam[None, list[str]] = Seam("which tools are offered")
ANSWER: Seam[Call, JsonObject] = Seam("the reply to a task")
FRAME: Seam[JsonObject, bool] = Seam("whether the transport marks a reply as failed")
PUBLISH: Seam[None, JsonObject] = Seam("the key set")
SEAL: Seam[Attempt, Message | None] = Seam("a webhook as it is sent; None gives up")
