"""Whether a read proves by itself that it is not stale: it shows the last write to each record."""

from collections.abc import Sequence

from adcp_grade.core import paths
from adcp_grade.core.exchange import Exchange
from adcp_grade.core.jsonvalue import Json, JsonObject, as_object, as_text, is_number, walk
from adcp_grade.spec.resources import RESOURCES, Resource, resource_made_by
from adcp_grade.spec.tasks import CONTROLLER

_SHOWS = {task: each for each in RESOURCES for task in (each.read_by, each.listed_by) if task}
_SHOWS["get_media_buy_delivery"] = _SHOWS["get_media_buys"]
_MAKES_NO_RECORD = "sync_accounts"


def is_fresh(read: Exchange, writes: Sequence[Exchange]) -> bool:
    """`writes` are those that the read's storyboard has made, oldest first. False if in doubt."""
    resource = _SHOWS.get(read.operation)
    changes = [each for each in writes if _may_change_records(each)]
    if resource is None or not changes:
        return False
    field = resource.id_field
    asked = set(_names(read.request, field))
    for name in asked or _written_to(changes[-1], field) or [""]:
        # A write that names no such record, as the upload of a creative, may change any.
        bearing = [each for each in changes if name in (_written_to(each, field) or [name])]
        record = _record(read.data, field, name)
        if not (bearing and record and _shows_last(record, bearing, resource)):
            return False
    return True


def unshown_maker(read: Exchange, writes: Sequence[Exchange]) -> str | None:
    """The task or scenario that made a record which the read asks for by its id, and lacks."""
    if (resource := _SHOWS.get(read.operation)) is None:
        return None
    field = resource.id_field
    lacking = {name for name in _names(read.request, field) if not _record(read.data, field, name)}
    for write in writes:
        if _makes(write, resource) and lacking.intersection(_written_to(write, field)):
            return as_text(as_object(write.request).get("scenario")) or write.operation
    return None


def _may_change_records(write: Exchange) -> bool:
    return write.operation != _MAKES_NO_RECORD and write.fields.get("replayed") is not True


def _shows_last(record: JsonObject, writes: Sequence[Exchange], resource: Resource) -> bool:
    *earlier, last = writes
    if not _written_to(last, resource.id_field):
        return False
    earlier = [each for each in earlier if _written_to(each, resource.id_field)]
    if not earlier and _makes(last, resource):
        return True
    simulated = paths.resolve(last.request, "params.impressions")
    if last.operation == CONTROLLER and simulated:
        return bool(simulated == paths.resolve(record, "totals.impressions"))
    # An agent may give every revision the same number, and then it proves nothing.
    revisions: list[Json] = [each.fields.get("revision") for each in writes[-2:]]
    revisions.append(record.get("revision"))
    if len(revisions) < 3 or not all(map(is_number, revisions)):
        return False
    before, written, shown = revisions
    return bool(before < written <= shown)


def _makes(write: Exchange, resource: Resource) -> bool:
    if write.operation == CONTROLLER:
        return as_object(write.request).get("scenario") == f"seed_{resource.name}"
    # A sync may as well have changed one that was there.
    return resource_made_by(write.operation) is resource and not resource.batch


def _written_to(write: Exchange, field: str) -> list[str]:
    return _names([write.request, write.data], field)


def _names(value: Json, field: str) -> list[str]:
    """Each id in the field of that name, or in a list of such ids."""
    return [
        node
        for keys, node in walk(value)
        if as_text(node) and (keys[-1:] == (field,) or keys[-2:-1] == (f"{field}s",))
    ]


def _record(reply: Json, field: str, name: str) -> JsonObject:
    records = (node for _, node in walk(reply) if as_object(node).get(field) == name)
    return next(records, {})
