"""What a rule is, and what it is shown."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from adcp_grade.exchange import Exchange
from adcp_grade.jsonvalue import JsonObject
from adcp_grade.registry import Registry


@dataclass(frozen=True, slots=True)
class Call:
    task: str
    request: JsonObject
    reply: JsonObject
    exchange: Exchange


class Breach(NamedTuple):
    pointer: str
    message: str


Judge = Callable[[Call], Iterator[Breach | None]]


class Rule(NamedTuple):
    title: str
    judge: Judge


RULES: Registry[Rule] = Registry("protocol rule")
