"""Where a schema, and those that it refers to, have `x-adcp-validation` annotations."""

from collections.abc import Callable
from typing import NamedTuple

from adcp_grade.core.jsonvalue import Json, JsonObject, as_list, as_object, as_text


class Annotated(NamedTuple):
    """A place in a document, with only those places below it that lead to an annotation."""

    constraints: list[JsonObject]
    children: list[tuple[str | None, "Annotated"]]  # by property; None stands for each item


class Annotations:
    def __init__(self, follow: Callable[[str, str], tuple[Json, str]]) -> None:
        self._follow = follow
        self._known: dict[str, Annotated | None] = {}

    def of(self, uri: str, source: str = "") -> Annotated | None:
        name = source + uri if uri.startswith("#") else uri
        if name not in self._known:
            self._known[name] = None  # ends a cycle of references
            self._known[name] = self._read(*self._follow(uri, source))
        return self._known[name]

    def _read(self, schema: Json, file: str) -> Annotated | None:
        if not isinstance(schema, dict):
            return None
        node = Annotated([], [])
        if own := as_object(schema.get("x-adcp-validation")):
            node.constraints.append(own | as_object(own.get("verifier_constraints")))
        alongside = [self.of(as_text(schema["$ref"]), file)] if "$ref" in schema else []
        for keyword in ("allOf", "oneOf", "anyOf"):
            alongside += [self._read(part, file) for part in as_list(schema.get(keyword))]
        for part in filter(None, alongside):
            node.constraints.extend(part.constraints)
            node.children.extend(part.children)
        below = [*as_object(schema.get("properties")).items(), (None, schema.get("items"))]
        for name, inner in below:
            if child := self._read(inner, file):
                node.children.append((name, child))
        return node if node.constraints or node.children else None
