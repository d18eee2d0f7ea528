"""The edits of one task, in the order in which they are worth sending."""

from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator
from random import Random

from adcp_grade.core.jsonvalue import MISSING, JsonObject
from adcp_grade.probes.cases import remoteness
from adcp_grade.probes.drafts import Edit
from adcp_grade.spec.sites import Site, value_at
from adcp_grade.spec.variations import (
    ABSENT,
    PRESENT,
    UNLISTED_VALUE,
    Variation,
    allowed_variations,
    broken_variations,
)

Edits = dict[Site, list[Edit]]  # the most telling first

_ENVELOPE = ("adcp_version", "adcp_major_version", "idempotency_key")
_ACCOUNT_KEY = ("account", "account_id", "brand", "domain", "brand_id", "operator", "sandbox")
_OVERRIDING = ("canceled", "dry_run")
_MOST_RETURNS = 2
_REMOTE, _REMOTE_STRIDE = 5, 6
_SHUFFLED = 6  # of the awkward values, of which the first are the likeliest to tell


def allowed_edits(sites: Iterable[Site], working: JsonObject) -> Edits:
    found: Edits = {}
    for site in sites:
        variations = [PRESENT, *(allowed_variations(site) if site.path else ())]
        is_optional = isinstance(site.route[-1], str) and not site.is_required
        if is_optional and value_at(working, site.path) is not MISSING:
            variations.append(ABSENT)
        found[site] = _edits(site, variations, len(found))
    return found


def broken_edits(sites: Iterable[Site]) -> Edits:
    fields = enumerate(site for site in sites if site.path)
    return {site: _edits(site, list(broken_variations(site)), number) for number, site in fields}


def parted(edits: Edits, working: JsonObject) -> tuple[Edits, Edits]:
    """Those of the fields that the working request has, which every agent reads, and the rest."""
    core = {
        site: each
        for site, each in edits.items()
        if each and not goes_alone(each[0]) and value_at(working, site.path) is not MISSING
    }
    return core, {site: each for site, each in edits.items() if site not in core}


def _edits(site: Site, variations: list[Variation], number: int) -> list[Edit]:
    """Neighbours get the awkward values in another order, and a remote field gets only some."""
    telling = [each for each in variations if not each.rank]
    others = sorted((each for each in variations if each.rank), key=lambda each: each.rank)
    if remoteness(site) > _REMOTE:
        others = others[number % _REMOTE_STRIDE :: _REMOTE_STRIDE]
    first = [each for each in others if each.rank == 1][:_SHUFFLED]
    others[: len(first)] = Random(number).sample(first, len(first))
    return [Edit(site, each) for each in (*telling, *others)]


def goes_alone(edit: Edit) -> bool:
    """It would turn the whole request away, or make the agent ignore the rest."""
    site = edit.site
    if not site.path or site.path[0] in _ENVELOPE or overrides_the_rest(edit):
        return True
    return site.path[0] in ("account", "accounts") and site.name in _ACCOUNT_KEY


def overrides_the_rest(edit: Edit) -> bool:
    """A reply that `fields` has cut down is not held to its schema, so it hides what others do."""
    return edit.site.name in _OVERRIDING or edit.site.path[:1] == ("fields",)


def ends_resource(edit: Edit) -> bool:
    return edit.site.name == "canceled"


def _wait(edit: Edit, place: int) -> float:
    """A deep field's listed values come before a near one's tenth text."""
    site, rank = edit.site, edit.variation.rank
    if edit.variation.name == UNLISTED_VALUE:
        return remoteness(site) / 3  # the check that is most often left out
    if site.shape.members and site.path[-1:] == (0,) and place > 1:
        rank = 1  # the list gets every allowed item at once
    return remoteness(site) * (1 + rank) + place / (3 if rank else 8)


def in_order(edits: Edits) -> list[Edit]:
    waits = [(_wait(edit, at), edit) for each in edits.values() for at, edit in enumerate(each)]
    return [edit for _, edit in sorted(waits, key=lambda pair: pair[0])]


class Deck:
    """What is still to be sent, in a queue for each field."""

    def __init__(self, edits: Edits) -> None:
        self._queues = {site: deque(each) for site, each in edits.items() if each}
        self._dealt, self._returns = Counter[Site](), Counter[Edit]()
        self._waits = {site: _wait(queue[0], 0) for site, queue in self._queues.items()}

    def __bool__(self) -> bool:
        return bool(self._queues)

    def tops(self, delay: Callable[[Site], float] = lambda _site: 1) -> Iterator[Edit]:
        """The next edit of each field, the most urgent first."""
        for site in sorted(self._queues, key=lambda site: self._waits[site] * delay(site)):
            yield self._queues[site][0]

    def remove(self, edit: Edit) -> None:
        site, queue = edit.site, self._queues[edit.site]
        queue.popleft()
        self._dealt[site] += 1
        if queue:
            self._waits[site] = _wait(queue[0], self._dealt[site])
        else:
            del self._queues[site]

    def put_back(self, edit: Edit) -> None:
        """It gave way to others. If it does so again and again, it may fit nowhere."""
        self._returns[edit] += 1
        if self._returns[edit] <= _MOST_RETURNS:
            queue = self._queues.setdefault(edit.site, deque())
            queue.insert(0 if edit.variation is PRESENT else 1, edit)
