"""One task request, and the table of tools that can answer it."""

import base64
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Annotated, Any, TypeVar

import msgspec
from msgspec import Meta, Struct

from adcp_grade.core.jsonvalue import Json, JsonObject
from adcp_grade.core.registry import Registry
from adcp_grade.demo.errors import AdcpError, invalid
from adcp_grade.demo.state import State

T = TypeVar("T")
Filled = Annotated[list[T], Meta(min_length=1)]
Amount = Annotated[float, Meta(ge=0)]
Moment = Annotated[datetime, Meta(tz=True)]
Domain = Annotated[str, Meta(pattern=r"^[a-z0-9-]+(\.[a-z0-9-]+)*\Z")]


@dataclass(frozen=True)
class Deployment:
    """One running copy of the seller."""

    state: State
    brand_json_url: str | None = None
    verifies_requests: bool = False
    send_webhook: Callable[[str, JsonObject], None] | None = None


@dataclass(frozen=True)
class Call:
    tool: str
    arguments: JsonObject
    deployment: Deployment
    live: bool = False  # the caller's key is for production, so it may not use the controller

    @property
    def state(self) -> State:
        return self.deployment.state


class Shape(Struct, kw_only=True, omit_defaults=True):
    """The fields of a request that the seller acts on. Any others are allowed and ignored."""


class Brand(Shape):
    domain: Domain
    brand_id: Annotated[str, Meta(pattern=r"^[a-z0-9_]+\Z")] | None = None


class AccountRef(Shape):
    account_id: str | None = None
    brand: Brand | None = None
    operator: Domain | None = None
    sandbox: bool = False


class FormatId(Shape):
    agent_url: str
    id: str


class Paging(Shape):
    max_results: Annotated[int, Meta(ge=1, le=100)] = 50
    cursor: str | None = None


class Listing(Shape, kw_only=True):
    account: AccountRef | None = None
    pagination: Paging = msgspec.field(default_factory=Paging)


@dataclass(frozen=True)
class Tool:
    description: str
    shape: type
    handler: Callable[[Call, Any], JsonObject]
    writes: bool


TOOLS: Registry[Tool] = Registry("tool")
Handler = Callable[[Call, T], JsonObject]


def tool(shape: type[T], *, writes: bool = False) -> Callable[[Handler[T]], Handler[T]]:
    """Registers a function as the tool of the same name, described by its docstring."""

    def register(handler: Handler[T]) -> Handler[T]:
        TOOLS.add(handler.__name__, Tool(handler.__doc__ or "", shape, handler, writes))
        return handler

    return register


def parse(value: Json, shape: type[T]) -> T:
    try:
        return msgspec.convert(value, shape)
    except msgspec.ValidationError as problem:
        message, _, where = str(problem).partition(" - at `$")
        missing = re.findall(r"missing required field `(\w+)`", message)
        field = ".".join([where.rstrip("`"), *missing]).strip(".")
        raise AdcpError("INVALID_REQUEST", f"{message}.", field=field) from None


def plain(shape: Shape) -> JsonObject:
    """The fields of a parsed request that were given."""
    fields: JsonObject = msgspec.to_builtins(shape)
    return fields


def page_of(items: Sequence[T], paging: Paging) -> tuple[list[T], JsonObject]:
    """One page, and the `pagination` object that goes with it."""
    start = 0 if paging.cursor is None else _offset(paging.cursor)
    end = start + paging.max_results
    pagination: JsonObject = {"has_more": end < len(items), "total_count": len(items)}
    if pagination["has_more"]:
        pagination["cursor"] = base64.b16encode(b"offset:%d" % end).decode()
    return list(items[start:end]), pagination


def _offset(cursor: str) -> int:
    try:
        return abs(int(base64.b16decode(cursor).removeprefix(b"offset:")))
    except ValueError:
        raise invalid("pagination.cursor", "This seller did not issue that cursor.") from None
