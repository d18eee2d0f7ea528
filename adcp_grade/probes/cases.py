"""A case is a working request with some edits. The systematic ones are the same each time."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import zip_longest
from operator import itemgetter
from typing import NamedTuple, TypeVar

from adcp_grade.core import paths
from adcp_grade.probes.drafts import Edit
from adcp_grade.spec.sites import Site, Trail
from adcp_grade.spec.variations import PRESENT, allowed_variations, broken_variations, is_reference

T = TypeVar("T")

# Many tasks carry these alike, and an agent reads little of what is inside them.
_SHARED_PARTS = frozenset(
    {"account", "brand", "provenance", "brand_kit_override", "invoice_recipient", "billing_entity"}
)


class Case(NamedTuple):
    task: str
    edits: tuple[Edit, ...] = ()
    pick: int = 0  # which of the agent's products, formats or signals it is about
    reuses_name: bool = False  # a sync of what this run has synced before

    @property
    def fields(self) -> list[str]:
        return [field_of(edit.site) for edit in self.edits]

    @property
    def breaks_schema(self) -> bool:
        return any(edit.variation.breaks for edit in self.edits)

    def __str__(self) -> str:
        changes = list(map(_in_words, self.edits))
        return self.task + (" with " + " and ".join(changes) if changes else "")


def field_of(site: Site) -> str:
    return paths.path_of(map(str, site.path))


def _in_words(edit: Edit) -> str:
    field = field_of(edit.site) or "another form of the request"
    return field if edit.variation is PRESENT else f"{field} set to {edit.variation.name}"


def remoteness(site: Site) -> int:
    """How far a field is from what its task is about. Faults are mostly near."""
    names = [key for key in site.path if isinstance(key, str)]
    return len(names) + 2 * sum(name in _SHARED_PARTS for name in names[:-1])


def systematic_cases(task: str, sites: list[Site]) -> Iterator[Case]:
    """Each field, then each value of each. Shallow ones come first, since time may run out."""
    sites = sorted(sites, key=remoteness)
    present = (Edit(site, PRESENT) for site in sites)
    fields = [site for site in sites if site.path]  # and not the arms of the request itself
    allowed = (edit for _, edit in sorted(_allowed_edits(fields), key=itemgetter(0)))
    broken = (Edit(site, each) for site in fields for each in broken_variations(site))
    # A stream that is listed twice is drawn on twice as often.
    for edit in in_turn([present, allowed, present, allowed, broken, allowed]):
        yield Case(task, (edit,))


def sweeps(task: str, sites: list[Site]) -> Iterator[Case]:
    """One awkward value in all the fields of an object at once, which reaches deep ones sooner."""
    alike: dict[tuple[Trail, str], list[Edit]] = defaultdict(list)
    for site in sorted(sites, key=remoteness):
        if site.path and not is_reference(site):
            for variation in allowed_variations(site):
                if variation.rank:
                    alike[holder_of(site), variation.name].append(Edit(site, variation))
    return (Case(task, tuple(edits)) for edits in alike.values() if len(edits) > 1)


def holder_of(site: Site) -> Trail:
    """The path of the object that has the field. A list's items count as the list itself."""
    last_name = max((at for at, key in enumerate(site.path) if isinstance(key, str)), default=0)
    return site.path[:last_name]


def _allowed_edits(sites: list[Site]) -> Iterator[tuple[float, Edit]]:
    """Each with how long it can wait. A deep field's bounds come before a near one's tenth text."""
    for site in sites:
        depth = remoteness(site)
        for index, variation in enumerate(allowed_variations(site)):
            wait = depth * (1 + variation.rank) + index / (3 if variation.rank else 8)
            yield wait, Edit(site, variation)


def in_turn(streams: Iterable[Iterator[T]]) -> Iterator[T]:
    """One from each, round and round, until all have ended."""
    for row in zip_longest(*streams):
        yield from (item for item in row if item is not None)
