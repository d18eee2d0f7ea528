"""Building one request from a task's schema, with the agent's own ids wherever it takes them."""

from collections.abc import Callable, Sequence
from datetime import datetime
from typing import NamedTuple

from adcp_grade.core.jsonvalue import (
    MISSING,
    Json,
    JsonObject,
    as_list,
    as_object,
    is_number,
    objects_in,
)
from adcp_grade.probes.knowledge import Knowledge, Record, keys_of
from adcp_grade.spec import samples, tasks
from adcp_grade.spec.examples import Examples
from adcp_grade.spec.resources import RESOURCES, Resource, resource_made_by
from adcp_grade.spec.shapes import Shape
from adcp_grade.spec.sites import Site, value_at, with_value
from adcp_grade.spec.variations import PRESENT, Variation

_BUDGET = 5000
_MANY_EDITS = 8
_ASSET_SIZES = ("width", "height", "duration_ms")
_WORDS = "Outdoor equipment for hikers and campers"
# The schemas take any text here, but an agent can act only on text that means something.
_PLAIN_VALUES: JsonObject = {
    **dict.fromkeys(("brief", "signal_spec", "query", "message", "intent", "policy"), _WORDS),
    "languages_any": "en",
    "tool": "create_media_buy",
    "width": 300,
    "height": 250,
    "context": {"trace_id": samples.WORD},
    "platform": "pinnacle-dsp",  # the one that the official storyboards ask for
}


class Edit(NamedTuple):
    site: Site
    variation: Variation = PRESENT


class Buyer(NamedTuple):
    """Who the requests come from."""

    fields: JsonObject  # values that are the same wherever they stand: `account` and `brand`
    envelope: JsonObject  # what every request has: the version
    clock: datetime
    unique: Callable[[], str]  # gives text that no earlier run has used


class Draft:
    """One request. Its ids belong together: the first that is taken decides the rest."""

    def __init__(
        self,
        task: str,
        shape: Shape,
        buyer: Buyer,
        knowledge: Knowledge,
        pick: int = 0,
        *,
        reuses_name: bool = False,
    ) -> None:
        """`pick` chooses among the things that the agent has shown."""
        self._task, self._shape, self._buyer, self._knowledge = task, shape, buyer, knowledge
        self._pick, self._reuses_name = pick, reuses_name
        self._makes = resource_made_by(task)
        self._examples = Examples(buyer.clock, self._known)
        self._focus: Record = {}
        self._nth = 0  # of the further items of a list, each of which is about another thing
        self.lacking: list[Resource] = []  # what it refers to, of which this run has made none

    def build(self, edits: Sequence[Edit]) -> JsonObject:
        """With each edit's site filled, and the allowed variations made."""
        request: JsonObject = self._examples.complete(self._shape, "", self._buyer.envelope)
        if len(edits) > _MANY_EDITS:
            return self._with_many(request, edits)
        for site, variation in edits:
            request = site.placed(request, self._examples)
            if variation is not PRESENT and not variation.breaks:
                value = self._varied(site, variation, value_at(request, site.path))
                request = with_value(request, site.path, value)
                if value is not MISSING:
                    request = site.placed(request, self._examples)
        return request

    def _with_many(self, request: JsonObject, edits: Sequence[Edit]) -> JsonObject:
        """Each is placed in the nearest object that is there, and the whole is completed once."""
        opened: set[Site] = set()
        for site, variation in edits:
            outer = next((each for each in reversed(site.ancestors) if each in opened), None)
            if isinstance(site.route[-1], str) and (outer is site.parent or len(site.route) == 1):
                outer = site
            if outer is None:
                request = site.placed(request, self._examples)
            else:
                rest, value = site.route[len(outer.route) :], value_at(request, outer.path)
                value = self._examples.complete(outer.shape, outer.name, value, rest)
                request = with_value(request, outer.path, value)
            opened.update((site, *site.ancestors))
            if variation is not PRESENT and not variation.breaks:
                value = self._varied(site, variation, value_at(request, site.path))
                request = with_value(request, site.path, value)
        return as_object(self._examples.complete(self._shape, "", request))

    def _varied(self, site: Site, variation: Variation, value: Json) -> Json:
        focus = self._focus
        for nth, shape in enumerate(variation.adds, 1):
            self._focus, self._nth = {}, nth
            value = as_list(value) or [self._examples.complete(site.shape.items, site.name)]
            value = [*value, self._examples.complete(shape, site.name)]
        self._focus, self._nth = focus, 0
        return variation.make(value)

    def _known(self, shape: Shape, name: str) -> Json:
        if "array" in shape.types:
            return MISSING  # each item is asked for by the list's name
        if name in self._buyer.fields:
            return self._buyer.fields[name]
        if (latest := self._knowledge.latest(self._task, name)) is not MISSING:
            return latest
        if name == "assets" and shape.is_map:
            return _assets_for(self._format_slots())
        if name in ("budget", "total", "amount") and "number" in shape.types:
            minimum: Json = self._focus.get("min_spend_per_package")
            return max(_BUDGET, minimum) if is_number(minimum) else _BUDGET
        keys = keys_of(shape, "format_id" if name.endswith(("_format_id", "_format_ids")) else name)
        resource = self._resource_named_by(keys)
        found = self._own_id(resource, keys[-1]) if resource else self._shown_value(shape, keys)
        if found is not MISSING:
            return found
        if keys[-1].endswith(("_id", "_key")) and shape.types == ["string"]:
            return self._fresh_name(shape)
        return _PLAIN_VALUES.get(name, MISSING)

    def _resource_named_by(self, keys: list[str]) -> Resource | None:
        field = "media_buy_id" if keys[-1] == "package_id" else keys[-1]
        named = [each for each in RESOURCES if each.id_field == field]
        if self._makes in named and not self._makes.batch:
            return None  # a right is offered under the id that it is then held by
        exact = [each for each in named if f"entity:{each.name}" in keys or each.name in self._task]
        return next(iter(exact or named), None)

    def _own_id(self, resource: Resource, field: str) -> Json:
        """The newest that this run made. A write never names anybody else's."""
        if resource is self._makes and not self._reuses_name:
            return MISSING
        made = [each for each in self._knowledge.made(field) if each["made_by"] in resource.made_by]
        if made:
            record = made[self._nth % len(made)]
            self._focus = record | self._focus
            return record[field]
        if resource not in self.lacking:
            self.lacking.append(resource)
        shown = [] if tasks.is_write(self._task, {}) else self._knowledge.shown(field)
        return shown[self._pick % len(shown)][field] if shown else MISSING

    def _shown_value(self, shape: Shape, keys: list[str]) -> Json:
        for key in keys:
            if key in self._focus:
                return self._focus[key]
            known = self._knowledge.shown(key) or self._knowledge.made(key)
            records = [record for record in known if shape.admits(record[key])]
            if keys[-1] in self._focus and not any(_agrees(r, self._focus) for r in records):
                continue  # they are of other products, and the plainer key has this one's
            if records:
                return self._take(records)[key]
        return MISSING

    def _format_slots(self) -> Json:
        """Taking them settles the request's format too."""
        formats = self._knowledge.shown("assets")
        return self._take(formats)["assets"] if formats else None

    def _take(self, records: list[Record]) -> Record:
        fitting = [record for record in records if _agrees(record, self._focus)] or records
        record = fitting[(self._pick + self._nth) % len(fitting)]
        self._focus = record | self._focus
        return record

    def _fresh_name(self, shape: Shape) -> Json:
        name = f"{samples.WORD}_{self._buyer.unique()}"
        return name[: shape.get("maxLength")]


def broken(request: JsonObject, edits: Sequence[Edit]) -> JsonObject:
    """The request with the variations that break it, and nothing adjusted around them."""
    for site, variation in edits:
        if variation.breaks:
            request = with_value(request, site.path, variation.make(value_at(request, site.path)))
    return request


def _agrees(record: Record, focus: Record) -> bool:
    return all(focus.get(key, value) == value for key, value in record.items() if "_id" in key)


def _assets_for(slots: Json) -> JsonObject:
    """The start of an asset for each slot that a format requires. The schema fills in the rest."""
    assets = {}
    for slot in objects_in(slots):
        if slot.get("required") and isinstance(slot.get("asset_id"), str):
            needs = as_object(slot.get("requirements"))
            sizes = {name: needs.get(name) or needs.get(f"min_{name}") for name in _ASSET_SIZES}
            known = {name: size for name, size in sizes.items() if is_number(size)}
            assets[slot["asset_id"]] = {"asset_type": slot.get("asset_type"), **known}
    return assets
