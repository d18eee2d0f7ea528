"""A case is a working request with some edits."""

from functools import lru_cache
from typing import NamedTuple

from adcp_grade.probes.drafts import Edit
from adcp_grade.spec.resources import Resource
from adcp_grade.spec.sites import Site
from adcp_grade.spec.variations import PRESENT

# Many tasks carry these alike, and an agent reads little of what is inside them.
_SHARED_PARTS = frozenset(
    {"account", "brand", "provenance", "brand_kit_override", "invoice_recipient", "billing_entity"}
)


class Case(NamedTuple):
    task: str
    edits: tuple[Edit, ...] = ()
    pick: int = 0  # which of the agent's products, formats or signals it is about
    reuses_name: bool = False  # a sync of what this run has synced before
    is_retry: bool = False  # the task's last request once more, under the same key
    forces: tuple[Resource, str] | None = None  # the status that the test controller is to give it

    @property
    def fields(self) -> list[str]:
        return [edit.site.field for edit in self.edits]

    @property
    def breaks_schema(self) -> bool:
        return any(edit.variation.breaks for edit in self.edits)

    def __str__(self) -> str:
        changes = list(map(_in_words, self.edits))
        words = self.task + (" with " + " and ".join(changes) if changes else "")
        if self.forces:
            return f"{words} making the {self.forces[0].name} {self.forces[1]}"
        return words + (" sent again" if self.is_retry else "")


def _in_words(edit: Edit) -> str:
    field = edit.site.field or "another form of the request"
    return field if edit.variation is PRESENT else f"{field} set to {edit.variation.name}"


def remoteness(site: Site) -> int:
    """How far a field is from what its task is about. Faults are mostly near."""
    return _remoteness(site.names)


@lru_cache(maxsize=2**15)
def _remoteness(names: tuple[str, ...]) -> int:
    return len(names) + 2 * sum(name in _SHARED_PARTS for name in names[:-1])
