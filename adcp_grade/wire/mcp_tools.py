"""What a tool's definition says about how to call it."""

from collections.abc import Iterator

from msgspec import Struct
from msgspec.structs import replace

from adcp_grade.core.jsonvalue import Json, JsonObject, as_list, as_object, as_text, show
from adcp_grade.wire.credentials import HEADER_NAME

RESUMING_REVISION = "2025-11-25"
STATELESS_REVISION = "2026-07-28"

_MARK = "x-mcp-header"
_MAPS_OF_SCHEMAS = ("properties", "patternProperties", "dependentSchemas", "$defs", "definitions")
_NOT_SCHEMAS = ("default", "const", "enum", "examples", "example", "dependentRequired")

Trail = tuple[str, ...]  # the keys that lead to an argument


class Tool(Struct, frozen=True):
    mirrors: dict[Trail, str] = {}  # arguments that are repeated in a header, and its name
    needs_task: bool = False  # it may be called only as an MCP task
    flaw: str = ""  # why a client must not use it
    lacks_schema: bool = False


def read_tool(definition: JsonObject, revision: str) -> Tool:
    lacks_schema = as_object(definition.get("inputSchema")).get("type") != "object"
    return replace(_terms_of_calling(definition, revision), lacks_schema=lacks_schema)


def _terms_of_calling(definition: JsonObject, revision: str) -> Tool:
    if revision == RESUMING_REVISION:
        support = as_object(definition.get("execution")).get("taskSupport")
        return Tool(needs_task=support == "required")
    if revision != STATELESS_REVISION:
        return Tool()
    mirrors: dict[Trail, str] = {}
    taken: set[str] = set()
    for trail, schema in _marked(definition.get("inputSchema"), ()):
        name = as_text(schema[_MARK]).lower()
        kinds = as_list(schema.get("type")) or [schema.get("type")]
        if not trail:
            flaw = "is on no property that `properties` alone leads to"
        elif not HEADER_NAME.fullmatch(name):
            flaw = "is no header name"
        elif name in taken:
            flaw = "is used twice"
        elif any(kind in ("number", "object", "array") for kind in kinds):
            flaw = "is on a property that is no string, integer or boolean"
        else:
            taken.add(name)
            mirrors[trail] = f"mcp-param-{name}"
            continue
        return Tool(flaw=f"{_MARK} {show(schema[_MARK])} {flaw}")
    return Tool(mirrors)


def _marked(schema: Json, trail: Trail | None) -> Iterator[tuple[Trail | None, JsonObject]]:
    """Each schema with the mark, and the way to it if that is through `properties` alone."""
    for member in as_list(schema):
        yield from _marked(member, None)
    for keyword, value in as_object(schema).items():
        if keyword == _MARK:
            yield trail, schema
        elif keyword == "properties" and trail is not None:
            for key, child in as_object(value).items():
                yield from _marked(child, (*trail, key))
        elif keyword in _MAPS_OF_SCHEMAS:
            yield from _marked(list(as_object(value).values()), None)
        elif keyword not in _NOT_SCHEMAS and isinstance(value, dict | list):
            yield from _marked(value, None)
