"""What a schema asks of one value, with `$ref` and `allOf` folded in. Children load on demand."""

from collections.abc import Iterable
from functools import cache, cached_property, lru_cache
from typing import NamedTuple

from adcp_grade.core.jsonvalue import (
    MISSING,
    Json,
    JsonObject,
    among,
    as_list,
    as_object,
    strings_in,
)
from adcp_grade.core.patterns import pattern_finds
from adcp_grade.spec.schemas import Schemas

ANY_KEY = "*"  # stands for the keys of a map, which the sender chooses

# Where several parts of a schema give the same bound, the tightest holds.
_LOWER_BOUNDS = ("minimum", "exclusiveMinimum", "minLength", "minItems", "minProperties")
_UPPER_BOUNDS = ("maximum", "exclusiveMaximum", "maxLength", "maxItems", "maxProperties")
_SCALAR_LIMITS = frozenset({*_LOWER_BOUNDS, *_UPPER_BOUNDS, "pattern", "format"})
_IMPLIED_TYPES = {"properties": "object", "required": "object", "items": "array"}
_JSON_TYPES = {
    dict: ("object",),
    list: ("array",),
    str: ("string",),
    bool: ("boolean",),
    int: ("integer", "number"),
    float: ("integer", "number"),  # 3.0 is an integer
    type(None): ("null",),
}


class Part(NamedTuple):
    """One schema object, and the file that its references start from."""

    node: JsonObject
    source: str

    def child(self, node: Json) -> "Part":
        return Part(as_object(node), self.source)


Choice = tuple[Part, ...]  # the arms of a `oneOf` or an `anyOf`


class Shapes:
    """The shapes of one suite. Equal parts give the same Shape, so each is worked out once."""

    def __init__(self, schemas: Schemas) -> None:
        self.schemas = schemas
        self._made: dict[tuple[int, ...], Shape] = {}

    def of_file(self, ref: str) -> "Shape":
        return self.of([Part(self.schemas.document(ref) or {}, ref)])

    def of(self, parts: Iterable[Part]) -> "Shape":
        folded: dict[int, Part] = {}
        for part in parts:
            self._fold(part, folded)
        key = tuple(folded)
        if key not in self._made:
            self._made[key] = Shape(self, tuple(folded.values()))
        return self._made[key]

    def _fold(self, part: Part, folded: dict[int, Part]) -> None:
        if not part.node or id(part.node) in folded:
            return
        folded[id(part.node)] = part
        if isinstance(part.node.get("$ref"), str):
            target, source = self.schemas.follow(part.node["$ref"], part.source)
            self._fold(Part(as_object(target), source), folded)
        for member in as_list(part.node.get("allOf")):
            self._fold(part.child(member), folded)


class Shape:
    """All the parts that a value must satisfy at once."""

    def __init__(self, shapes: Shapes, parts: tuple[Part, ...]) -> None:
        self.shapes, self.parts = shapes, parts
        self._nodes = {id(part.node) for part in parts}
        self._fields: dict[str, Shape] = {}
        self._narrowed: dict[int, Shape] = {}
        # Each is asked many times over for every request that is built.
        self.each, self.below, self.takes = (
            cache(self._each),
            cache(self._below),
            cache(self._takes),
        )

    def narrowed(self, part: Part) -> "Shape":
        """This shape with one more part, such as an arm of a choice."""
        if not part.node:
            return self
        if id(part.node) not in self._narrowed:
            self._narrowed[id(part.node)] = self.shapes.of((*self.parts, part))
        return self._narrowed[id(part.node)]

    def has(self, part: Part) -> bool:
        return not part.node or id(part.node) in self._nodes

    def holds(self, part: Part, value: Json) -> bool:
        """Whether a value satisfies one part, such as an `if`, taken alone."""
        return self.shapes.schemas.accepts(part.node, part.source, value)

    def _each(self, keyword: str) -> list[Json]:
        return [part.node[keyword] for part in self.parts if keyword in part.node]

    def get(self, keyword: str, default: Json = None) -> Json:
        values = self.each(keyword)
        if not values:
            return default
        if keyword in _LOWER_BOUNDS:
            return max(values)
        if keyword in _UPPER_BOUNDS:
            return min(values)
        return values[0]

    def _below(self, keyword: str) -> list[Part]:
        """The schemas that the parts give under a keyword such as `not`."""
        found = (part.child(part.node.get(keyword)) for part in self.parts)
        return [part for part in found if part.node]

    @cached_property
    def types(self) -> list[str]:
        """The JSON types that it allows. Empty if it does not say."""
        allowed: list[str] | None = None
        for stated in self.each("type"):
            names = strings_in(stated) or [stated]
            if allowed is None or ("integer" in names and "number" in allowed):
                allowed = names
            else:
                allowed = [name for name in allowed if name in names] or allowed
        if allowed:
            return allowed
        return [kind for keyword, kind in _IMPLIED_TYPES.items() if self.each(keyword)][:1]

    def allows_type_of(self, value: Json) -> bool:
        return not self.types or any(kind in self.types for kind in _JSON_TYPES[type(value)])

    def admits(self, value: Json) -> bool:
        """Whether a value fits at its own level. What it contains is not looked at."""
        if not self.allows_type_of(value):
            return False
        if self.members is not None:
            return among(value, self.members)
        if isinstance(value, dict | list):
            return True
        return all(self.holds(part, value) for part in self._limits)

    @cached_property
    def _limits(self) -> list[Part]:
        return [part for part in self.parts if not _SCALAR_LIMITS.isdisjoint(part.node)]

    def _takes(self, name: str) -> bool:
        """Whether an object of this shape may have the field at all."""
        if any(as_object(listed).get(name) is False for listed in self.each("properties")):
            return False
        closed = (part for part in self.parts if part.node.get("additionalProperties") is False)
        return all(any(each.node for each in _parts_for(name, part)) for part in closed)

    @cached_property
    def members(self) -> list[Json] | None:
        """Every value that it allows, where `const` or `enum` lists them. The default is first."""
        listings = [[value] for value in self.each("const")] + self.each("enum")
        if not listings:
            return None
        members = [value for value in listings[0] if all(among(value, each) for each in listings)]
        for part in self.below("not"):
            members = [value for value in members if not self.holds(part, value)]
        return sorted(members, key=lambda value: value != self.get("default"))

    @cached_property
    def contradicts_itself(self) -> bool:
        """Whether two parts cannot both hold, as when one rules out another's arm."""
        stated = [strings_in(each) or [each] for each in self.each("type")]
        if not all(set(names) & {*self.types, "number"} for names in stated):
            return True
        return any(not self.takes(name) or self.field(name).members == [] for name in self.required)

    @cached_property
    def required(self) -> list[str]:
        names = (name for listed in self.each("required") for name in strings_in(listed))
        return list(dict.fromkeys(names))

    @cached_property
    def names(self) -> list[str]:
        """The fields that it describes, in the schema's order."""
        names = (name for listed in self.each("properties") for name in as_object(listed))
        return list(dict.fromkeys(names))

    @cached_property
    def is_map(self) -> bool:
        return bool(self.each("patternProperties") or self.below("additionalProperties"))

    @cached_property
    def choices(self) -> list[Choice]:
        """Those of which no arm has been taken yet."""
        found = []
        for part in self.parts:
            for keyword in ("oneOf", "anyOf"):
                arms = tuple(map(part.child, as_list(part.node.get(keyword))))
                if arms and not any(map(self.has, arms)):
                    found.append(arms)
        return found

    @cached_property
    def conditionals(self) -> list[Part]:
        return [part for part in self.parts if "if" in part.node]

    @cached_property
    def items(self) -> "Shape":
        return self.shapes.of(self.below("items"))

    @cached_property
    def keys(self) -> "Shape":
        """What the keys of a map must be."""
        patterns = [pattern for listed in self.each("patternProperties") for pattern in listed]
        matching = [Part({"pattern": pattern}, "") for pattern in patterns[:1]]
        return self.shapes.of(self.below("propertyNames") + matching)

    def field(self, name: str) -> "Shape":
        if name not in self._fields:
            parts = [found for part in self.parts for found in _parts_for(name, part)]
            self._fields[name] = self.shapes.of(parts)
        return self._fields[name]

    # The rest is for reading annotations and giving advice, not for judging.

    @cached_property
    def _with_each_arm(self) -> list["Shape"]:
        """Itself, then each of its arms, and the arms of those."""
        arms = [self.shapes.of([arm]) for choice in self.choices for arm in choice]
        return [self, *(each for arm in arms for each in arm._with_each_arm)]

    @cached_property
    def names_in_any_arm(self) -> list[str]:
        return list(dict.fromkeys(name for each in self._with_each_arm for name in each.names))

    def field_in_any_arm(self, name: str) -> "Shape":
        return next((each for each in self._with_each_arm if name in each.names), self).field(name)

    def with_arms_for(self, value: Json) -> "Shape":
        """With the arms that a value's type and discriminators point to."""
        shape = self
        while shape.choices:
            arms = [shape.narrowed(arm) for arm in shape.choices[0]]
            shape = next((arm for arm in arms if arm._is_meant_by(value)), arms[0])
        return shape

    def _is_meant_by(self, value: Json) -> bool:
        fields = as_object(value).items()
        pinned = ((self.field(k).each("const"), item) for k, item in fields if k in self.names)
        return self.allows_type_of(value) and all(among(v, c) for c, v in pinned if c)


@lru_cache(maxsize=4)
def shapes_of(schemas: Schemas) -> Shapes:
    return Shapes(schemas)


def _parts_for(name: str, part: Part) -> list[Part]:
    named = as_object(part.node.get("properties")).get(name, MISSING)
    found = [] if named is MISSING else [named]
    for pattern, node in as_object(part.node.get("patternProperties")).items():
        if name == ANY_KEY or pattern_finds(pattern, name):
            found.append(node)
    return [part.child(node) for node in found or [part.node.get("additionalProperties")]]
