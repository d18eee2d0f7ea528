"""The smallest value that a schema accepts, built from nothing or around a part that is given."""

from collections.abc import Callable
from datetime import datetime

from adcp_grade.core.jsonvalue import (
    MISSING,
    Json,
    JsonObject,
    among,
    as_list,
    as_object,
    strings_in,
)
from adcp_grade.spec import samples
from adcp_grade.spec.shapes import ANY_KEY, Choice, Part, Shape

# Gives a real value for a field of this shape and name, such as an id of the agent's, or MISSING.
Known = Callable[[Shape, str], Json]
# The way to one place in a value: its keys and indexes, and the arms that are taken on the way.
Route = tuple[str | int | Part, ...]

_MAX_DEPTH = 16  # a schema may require itself
_MAX_ROUNDS = 4  # of adding a field, which sets off a condition that asks for another


class Examples:
    """The result is a best effort: check it against the schema where that matters."""

    def __init__(self, clock: datetime, known: Known = lambda _shape, _name: MISSING) -> None:
        self._clock, self._known = clock, known
        self._depth = 0
        self._completed: dict[tuple[int, int], Json] = {}  # by the ids of the shape and the value

    def complete(
        self, shape: Shape, name: str = "", value: Json = MISSING, keep: Route | None = None
    ) -> Json:
        """`value`, with what the shape asks for added and what it forbids taken out.

        What stands at the end of `keep` stays. With no value, this is the smallest example.
        """
        if keep is None and (id(shape), id(value)) in self._completed:
            return value
        if self._depth > _MAX_DEPTH:
            return None if value is MISSING else value
        self._depth += 1
        try:
            value = self._complete(shape, name, value, keep)
        finally:
            self._depth -= 1
        if isinstance(value, dict | list):
            self._completed[id(shape), id(value)] = value
        return value

    def key_for(self, shape: Shape) -> str:
        """A key that a map of this shape takes."""
        return str(self.complete(shape.keys))

    def _complete(self, shape: Shape, name: str, value: Json, keep: Route | None) -> Json:
        while keep and isinstance(keep[0], Part):
            shape, keep = shape.narrowed(keep[0]), keep[1:]
        if value is MISSING and not keep:
            value = self._known(shape, name)
        elif keep == () and not isinstance(value, dict | list):
            return value
        if keep and isinstance(keep[0], str) and keep[0] not in as_object(value):
            # The kept field decides which arms fit, so it comes first.
            kept = self.complete(shape.field(keep[0]), keep[0], MISSING, keep[1:])
            value = {**as_object(value), keep[0]: kept}
        shape = _with_arms_taken(shape, value, keep)
        if shape.members:
            return value if among(value, shape.members) else shape.members[0]
        if value is MISSING or not shape.admits(value):
            value = self._blank(shape, name)
        if isinstance(value, dict):
            return self._object(shape, value, keep)
        if isinstance(value, list):
            return self._array(shape, name, value, keep)
        return value

    def _blank(self, shape: Shape, name: str) -> Json:
        match next((kind for kind in shape.types if kind != "null"), None):
            case "object":
                return {}
            case "array":
                return []
            case "boolean":
                return shape.get("default", False)
            case "number" | "integer":
                return samples.number_for(shape)
            case None if shape.types:
                return None
        return samples.text_for(shape, name, self._clock)

    def _object(self, shape: Shape, given: JsonObject, keep: Route | None) -> JsonObject:
        value = dict(given)
        for _ in range(_MAX_ROUNDS):
            for name in _wanted(shape, value):
                current = value.get(name, MISSING)
                value[name] = self.complete(shape.field(name), name, current, _below(keep, name))
            if len(value) < shape.get("minProperties", 0):
                unused = next((name for name in shape.names if name not in value), None)
                value[unused or self.key_for(shape)] = self.complete(shape.field(unused or ANY_KEY))
            conditioned = _with_arms_taken(_under_conditions(shape, value), value, keep)
            if conditioned is shape and value.keys() >= set(_wanted(shape, value)):
                break
            shape = conditioned
        return _without_forbidden(shape, value, keep)

    def _array(self, shape: Shape, name: str, given: list[Json], keep: Route | None) -> list[Json]:
        items = [
            self.complete(shape.items, name, item, _below(keep, index))
            for index, item in enumerate(given or ([MISSING] if keep else []))
        ]
        for part in shape.below("contains"):
            if not any(shape.holds(part, item) for item in items):
                items.append(self.complete(shape.items.narrowed(part), name))
        unused = [member for member in shape.items.members or () if member not in items]
        while len(items) < shape.get("minItems", 0):
            items.append(unused.pop(0) if unused else self.complete(shape.items, name))
        return items


def _below(keep: Route | None, key: str | int) -> Route | None:
    """The rest of the route, if it goes through this key."""
    return keep[1:] if keep and keep[0] == key else None


def _wanted(shape: Shape, value: JsonObject) -> list[str]:
    """The fields that the object has, then those that it must have."""
    names = [*value, *shape.required]
    for dependencies in shape.each("dependencies"):
        for name in value:
            names += strings_in(dependencies.get(name))
    return list(dict.fromkeys(names))


def _under_conditions(shape: Shape, value: JsonObject) -> Shape:
    """The shape with the `then` or the `else` of each of its conditions, as the value has it."""
    for part in shape.conditionals:
        is_met = shape.holds(part.child(part.node["if"]), value)
        branch = part.child(part.node.get("then" if is_met else "else"))
        if not shape.has(branch):
            shape = shape.narrowed(branch)
    for part in shape.below("dependencies"):
        for name in value:
            shape = shape.narrowed(part.child(part.node.get(name)))
    return shape


def _with_arms_taken(shape: Shape, value: Json, keep: Route | None) -> Shape:
    while shape.choices:
        shape = _best_arm(shape, shape.choices[0], value, keep)
    return shape


def _best_arm(shape: Shape, choice: Choice, value: Json, keep: Route | None) -> Shape:
    """The first of the arms that need the least change to the value."""
    arms = [shape.narrowed(arm) for arm in choice]
    possible = [arm for arm in arms if not arm.contradicts_itself] or arms
    if value is MISSING:
        return possible[0]
    misfits = {}
    for arm in possible:
        misfits[arm] = _misfit(arm, value, keep)
        if not any(misfits[arm]):
            break
    return min(misfits, key=misfits.__getitem__)


def _misfit(arm: Shape, value: Json, keep: Route | None) -> tuple[int, int, int]:
    """What would have to give: the kept field, other fields, and how many are lacking."""
    if not arm.admits(value):
        return 2, 0, 0
    if not isinstance(value, dict):
        return 0, 0, 0
    clashing = [name for name in value if _clashes(arm, name, value[name])]
    lacking = sum(name not in value for name in arm.required)
    return any(_below(keep, name) is not None for name in clashing), len(clashing), lacking


def _clashes(shape: Shape, name: str, value: Json) -> bool:
    if not shape.takes(name) or not shape.field(name).admits(value):
        return True
    field = shape.field(name)
    for key, inner in as_object(value).items():  # an arm may pin a discriminator one level down
        members = field.field(key).members if key in field.names else None
        if members is not None and not among(inner, members):
            return True
    return any(shape.holds(part, {name: value}) for part in shape.below("not"))


def _without_forbidden(shape: Shape, value: JsonObject, keep: Route | None) -> JsonObject:
    spare = [name for name in value if _below(keep, name) is None and name not in shape.required]
    for name in spare:
        if _clashes(shape, name, value[name]):
            del value[name]
    for part in _ruled_out(shape):
        for name in spare:
            rest = {key: item for key, item in value.items() if key != name}
            if shape.holds(part, value) and not shape.holds(part, rest):
                value = rest
    return value


def _ruled_out(shape: Shape) -> list[Part]:
    """What the value must not match: each `not`, and the arms of a `oneOf` that were not taken."""
    parts = list(shape.below("not"))
    if shape.each("oneOf"):
        for part in shape.parts:
            arms = map(part.child, as_list(part.node.get("oneOf")))
            # An arm that describes fields of its own is told apart by them, and is slow to compile.
            parts += [arm for arm in arms if not shape.has(arm) and set(arm.node) == {"required"}]
    return parts
