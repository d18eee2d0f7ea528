"""Files against the JSON Schemas that are generated from the model."""

from collections.abc import Callable
from functools import cache

import fastjsonschema
import msgspec
import orjson

from adcp_grade.core.errors import did_you_mean
from adcp_grade.core.jsonvalue import Json, JsonObject, is_number
from adcp_grade.storyboard.lint.findings import Problem, Problems, Trail, warning
from adcp_grade.suite.files import KitShape
from adcp_grade.suite.model import Storyboard

OWN_KEY_PREFIX = "x-"  # for an author's notes, and to hold anchors

_DRAFT = "http://json-schema.org/draft-07/schema#"
_NOT_OF_THE_VALUE = ("items", "additionalProperties", "patternProperties", "properties", "required")
_CONTAINERS: dict[type, str] = {dict: "object", list: "array"}
_WORDS = {"object": "a mapping", "array": "a list", "string": "text", "null": "empty"}


@cache
def storyboard_schema() -> JsonObject:
    """The schema that is published for editors. Unlike the loader, it refuses unknown keys."""
    schema = _schema_of(Storyboard)
    for definition in schema["definitions"].values():
        definition["patternProperties"] = {f"^{OWN_KEY_PREFIX}": {}}
        definition["additionalProperties"] = False
    return schema


@cache
def kit_schema() -> JsonObject:
    return _schema_of(KitShape)


def _schema_of(kind: type) -> JsonObject:
    (root,), definitions = msgspec.json.schema_components(
        [kind], ref_template="#/definitions/{name}"
    )
    return {"$schema": _DRAFT, "allOf": [root], "definitions": definitions}


def shape_problems(data: Json, schema: JsonObject) -> Problems:
    """fastjsonschema stops at its first error, so each value is put to it on its own."""
    return _problems(data, schema["allOf"][0], (), schema["definitions"])


def _problems(value: Json, schema: JsonObject, at: Trail, definitions: JsonObject) -> Problems:
    options = [
        definitions[option["$ref"].rpartition("/")[2]] if "$ref" in option else option
        for option in schema.get("anyOf", [schema])
    ]
    schema = _meant(value, options)
    if complaint := _complaint(value, schema):
        subject = next((f"`{key}`" for key in reversed(at) if isinstance(key, str)), "The file")
        subject = f"This item of {subject}" if at and isinstance(at[-1], int) else subject
        yield Problem(at, f"{subject} {complaint}")
    elif isinstance(value, list) and "items" in schema:
        for index, item in enumerate(value):
            yield from _problems(item, schema["items"], (*at, index), definitions)
    elif isinstance(value, dict):
        yield from _key_problems(value, schema, at)
        for key, child in value.items():
            if inner := schema.get("properties", {}).get(key, schema.get("additionalProperties")):
                yield from _problems(child, inner, (*at, key), definitions)


def _meant(value: Json, options: list[JsonObject]) -> JsonObject:
    """The branch of an `anyOf` that is for values of this type."""
    if len(options) == 1:
        return options[0]
    if value is None:
        return options[-1]
    kind = _CONTAINERS.get(type(value))
    return next((option for option in options if option.get("type") == kind), options[0])


def _complaint(value: Json, schema: JsonObject) -> str | None:
    own = {key: rule for key, rule in schema.items() if key not in _NOT_OF_THE_VALUE}
    try:
        _validator(orjson.dumps(own | {"default": None, "title": "", "description": ""}))(value)
    except fastjsonschema.JsonSchemaValueException as error:
        if error.rule == "enum":
            choices = [str(choice) for choice in schema["enum"]]
            return f"must be one of {', '.join(choices)}.{did_you_mean(str(value), choices)}"
        if error.rule != "type":
            return f"{error.message.removeprefix('data ')}."
        quotable = schema["type"] == "string" and (is_number(value) or isinstance(value, bool))
        wanted = _WORDS.get(schema["type"], schema["type"])
        if schema["type"] == "boolean":
            wanted = "true or false"
        return f"must be {wanted}." + (" Put it in quotes." if quotable else "")
    return None


@cache
def _validator(schema: bytes) -> Callable[[Json], Json]:
    validate: Callable[[Json], Json] = fastjsonschema.compile(orjson.loads(schema))
    return validate


def _key_problems(value: JsonObject, schema: JsonObject, at: Trail) -> Problems:
    known = schema.get("properties", {})
    unused = [key for key in known if key not in value]
    for key in value:
        if not known or key in known or key.startswith(OWN_KEY_PREFIX):
            continue
        if at[-1:] == ("filter",) and not did_you_mean(key, unused, cutoff=0.8):
            message = f"The filter ignores '{key}'. A field of the payload goes under `body`."
            yield Problem((*at, key), message, known_in_suites=True)
        elif schema.get("additionalProperties") is False:
            yield Problem((*at, key), f"Unknown key '{key}'.{did_you_mean(key, unused)}")
        elif hint := did_you_mean(key, unused, cutoff=0.8):
            yield warning((*at, key), f"The grader does not read the key '{key}'.{hint}")
    for key in schema.get("required", ()):
        if key not in value:
            yield Problem(at, f"The key `{key}` is missing.")
