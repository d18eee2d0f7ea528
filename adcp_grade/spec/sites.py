"""Every place in a request where a value can stand, and how to put one there."""

from collections import Counter, deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property

from adcp_grade.core import paths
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
    parent: "Site | None" = None

    @cached_property
    def path(self) -> Trail:
        return tuple(step for step in self.route if not isinstance(step, Part))

    @cached_property
    def names(self) -> tuple[str, ...]:
        return tuple(key for key in self.path if isinstance(key, str))

    @cached_property
    def field(self) -> str:
        return paths.path_of(map(str, self.path))

    @cached_property
    def steps(self) -> tuple[str | int, ...]:
        """The route in a form that can be hashed."""
        return tuple(id(step.node) if isinstance(step, Part) else step for step in self.route)

    @cached_property
    def arms(self) -> dict[tuple[str | int, ...], int]:
        """Each arm that the route takes, by the steps that lead to its choice."""
        taken = ((at, step) for at, step in enumerate(self.route) if isinstance(step, Part))
        return {self.steps[:at]: id(step.node) for at, step in taken}

    @cached_property
    def ancestors(self) -> tuple["Site", ...]:
        """The outermost first, and without the request itself."""
        return (*self.parent.ancestors, self.parent) if self.parent and self.parent.route else ()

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


def sites_of(
    shape: Shape, examples: Examples, openings: Callable[[Site], int] = lambda _site: 1
) -> Iterator[Site]:
    """Shallow ones first. A type that stands in many places is opened in the first `openings`."""
    queue, opened = deque([Site(shape, shape)]), Counter[tuple[int, str]]()
    places: set[tuple[tuple[int, str], Trail]] = set()
    while queue:
        site = queue.popleft()
        if site.route:
            yield site
        for child, declaration in _children(site, examples):
            # An arm repeats the fields of its object, which are open already.
            if opened[declaration] < openings(child) and (declaration, child.path) not in places:
                places.add((declaration, child.path))
                opened[declaration] += 1
                queue.append(child)


def _children(site: Site, examples: Examples) -> Iterator[tuple[Site, tuple[int, str]]]:
    """Each with the place in the schema that declares it."""
    shape = site.shape

    def child(of: Shape, step: str | int | Part, name: str = site.name) -> Site:
        return Site(site.root, of, (*site.route, step), name, step in shape.required, site)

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
