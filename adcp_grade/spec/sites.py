"""Every place in a request where a value can stand, and how to put one there."""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from adcp_grade.core.jsonvalue import MISSING, Json, JsonObject, as_list, as_object
from adcp_grade.spec.examples import Examples, Route
from adcp_grade.spec.shapes import ANY_KEY, Part, Shape

Trail = tuple[str | int, ...]


@dataclass(frozen=True, eq=False)
class Site:
    """A field, the first item of a list, or one arm of either."""

    root: Shape
    shape: Shape
    route: Route = ()
    name: str = ""  # of the nearest field
    is_required: bool = False

    @cached_property
    def path(self) -> Trail:
        return tuple(step for step in self.route if not isinstance(step, Part))

    def placed(self, request: JsonObject, examples: Examples) -> JsonObject:
        """The request with a value here, and with all that the schema then asks for around it.

        The request's own value stays, if it has one.
        """
        return as_object(examples.complete(self.root, "", request, self.route))


def value_at(document: Json, path: Trail) -> Json:
    for key in path:
        if isinstance(key, int):
            document = next(iter(as_list(document)[key:]), MISSING)
        else:
            document = as_object(document).get(key, MISSING)
    return document


def with_value(document: Json, path: Trail, value: Json) -> Json:
    """A copy with the value at the path, and nothing else changed. MISSING takes it out."""
    if not path:
        return value
    key = path[0]
    child = with_value(value_at(document, path[:1]), path[1:], value)
    if isinstance(key, int):
        items = list(as_list(document))
        items[key : key + 1] = [] if child is MISSING else [child]
        return items
    fields = {**as_object(document), key: child}
    return {name: item for name, item in fields.items() if item is not MISSING}


def sites_of(shape: Shape, examples: Examples) -> Iterator[Site]:
    """Shallow ones first. A type that stands in many places is opened only in the first."""
    queue, opened = deque([Site(shape, shape)]), set[tuple[int, str]]()
    while queue:
        site = queue.popleft()
        if site.route:
            yield site
        for child, declaration in _children(site, examples):
            if declaration not in opened:
                opened.add(declaration)
                queue.append(child)


def _children(site: Site, examples: Examples) -> Iterator[tuple[Site, tuple[int, str]]]:
    """Each with the place in the schema that declares it."""
    shape = site.shape

    def child(of: Shape, step: str | int | Part, name: str = site.name) -> Site:
        return Site(site.root, of, (*site.route, step), name, step in shape.required)

    for part in shape.parts:
        for name in filter(shape.takes, as_object(part.node.get("properties"))):
            yield child(shape.field(name), name, name), (id(part.node), name)
    for part in shape.below("items")[:1]:
        yield child(shape.items, 0), (id(part.node), "")
    if shape.is_map:
        values = shape.field(ANY_KEY)
        for part in values.parts[:1]:
            yield child(values, examples.key_for(shape)), (id(part.node), ANY_KEY)
    for choice in shape.choices:
        for arm in choice:
            if not shape.narrowed(arm).contradicts_itself:
                yield child(shape.narrowed(arm), arm), (id(arm.node), "")
