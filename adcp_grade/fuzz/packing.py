"""Many edits in one request: which go together, which took effect, and which are to blame."""

from collections.abc import Iterable, Sequence

from adcp_grade.core.jsonvalue import Json, JsonObject, among, as_list
from adcp_grade.probes.cases import Case
from adcp_grade.probes.drafts import Edit
from adcp_grade.spec.sites import Trail
from adcp_grade.spec.variations import ABSENT, PRESENT

_MOST_EDITS = 80
_MOST_LONG_ONES = 6  # many servers take no more than 100 kB
LONG = ("long text", "101 items", "too many items", "too long a text", "many unlisted fields")


class Pack:
    """Edits that do not undo one another, as far as their places show."""

    def __init__(self, edits: Iterable[Edit] = ()) -> None:
        self.edits: list[Edit] = []
        self._arms: dict[Trail, int] = {}
        self._filled: set[Trail] = set()
        self._varied: set[Trail] = set()
        self._replaced: set[Trail] = set()
        self._long = 0
        for edit in edits:
            self.take(edit)

    @property
    def is_full(self) -> bool:
        return len(self.edits) >= _MOST_EDITS

    def take(self, edit: Edit) -> bool:
        site, variation = edit
        path, is_long = site.path, variation.name in LONG
        if variation is not PRESENT and path in self._varied:
            return False
        if not variation.keeps_inside and path in self._filled:
            return False
        places = [path[:end] for end in range(1, len(path) + 1)]
        if not self._replaced.isdisjoint(places) or self._long + is_long > _MOST_LONG_ONES:
            return False
        if any(self._arms.get(choice, arm) != arm for choice, arm in site.arms.items()):
            return False
        self.edits.append(edit)
        self._arms |= site.arms
        self._filled.update(places)
        self._long += is_long
        if variation is not PRESENT:
            (self._varied if variation.keeps_inside else self._replaced).add(path)
        return True


def case_of(task: str, edits: Iterable[Edit], pick: int = 0) -> Case:
    """Outer fields are filled first, but a list is grown only once its first item is whole."""

    def order(edit: Edit) -> tuple[bool, int]:
        wraps = edit.variation.keeps_inside and edit.variation is not PRESENT
        return wraps, len(edit.site.route) * (-1 if wraps else 1)

    return Case(task, tuple(sorted(edits, key=order)), pick)


def has_effect(edit: Edit, request: JsonObject) -> bool:
    """A field may have had to give way to another that the schema does not allow beside it."""
    site, variation = edit
    values: list[Json] = [request]
    for key in site.path:
        if isinstance(key, int):
            values = [item for value in values for item in as_list(value)]
        else:
            values = [value[key] for value in values if isinstance(value, dict) and key in value]
    if variation.breaks or variation is ABSENT:
        return True
    if site.shape.members is not None and variation is not PRESENT:
        return among(variation.make(None), values)
    return bool(values)


def nearest(edits: Sequence[Edit], tokens: Sequence[str]) -> list[Edit]:
    """The edits that share the most of a path, such as the field that an error names."""
    named = [token for token in tokens if not token.isdecimal()]

    def shared(edit: Edit) -> int:
        pairs = list(zip(edit.site.names, named, strict=False))
        return next((at for at, (one, other) in enumerate(pairs) if one != other), len(pairs))

    most = max(map(shared, edits), default=0)
    return [edit for edit in edits if shared(edit) == most]
