"""The ids that an agent has shown, kept together with those that they belong with."""

from collections import defaultdict, deque
from collections.abc import Iterator

from adcp_grade.core.jsonvalue import MISSING, Json, JsonObject, as_list, is_number, show
from adcp_grade.spec.shapes import Shape

MAX_RECORDS = 12  # of one key, so that memory stays flat however long a run is
_MAX_ITEMS, _MAX_DEPTH, _MAX_BYTES, _MAX_KEYS = 12, 4, 4000, 500

# Besides ids, what a later request must repeat or stay within.
_CARRIED = frozenset(
    {"signal_ref", "governance_context", "offering_token", "platform", "currency", "assets"}
    | {"min_spend_per_package", "feed_version", "available_uses"}
)
_NOT_CARRIED = frozenset({"context", "ext", "context_id", "account_id", "account", "errors"})
_PART = "package_id"  # of what a change can add to a resource

# Values that belong together, such as a product and one of its pricing options. Each stands
# under its field's name, and under its entity where the schema gives one.
Record = JsonObject


def keys_of(shape: Shape, name: str) -> list[str]:
    """What a field's value is known by, the most exact first. A list is known by its items."""
    singular = name.removesuffix("s") if name.endswith(("_ids", "_refs")) else name
    entity = shape.get("x-entity")
    return [f"entity:{entity}", singular] if entity else [singular]


class Knowledge:
    def __init__(self) -> None:
        self._shown: dict[str, list[Record]] = defaultdict(list)
        self._made: dict[str, deque[Record]] = defaultdict(lambda: deque(maxlen=MAX_RECORDS))
        self._latest: dict[tuple[str, str], Json] = {}

    def learn_latest(self, task: str, name: str, value: Json) -> None:
        """What the task's next request may repeat, such as a cursor."""
        self._latest[task, name] = value

    def latest(self, task: str, name: str) -> Json:
        return self._latest.get((task, name), MISSING)

    def learn_shown(self, shape: Shape, reply: JsonObject) -> None:
        """The first that the agent shows stay, so that a request is built alike each time."""
        for record in _records(shape, reply, {}, _MAX_DEPTH):
            if len(self._shown) < _MAX_KEYS:
                for key in record:
                    kept = self._shown[key]
                    if len(kept) < MAX_RECORDS and not any(_covers(each, record) for each in kept):
                        kept.append(record)

    def learn_made(self, task: str, shape: Shape, reply: JsonObject) -> None:
        for record in reversed(list(_records(shape, reply, {"made_by": task}, _MAX_DEPTH))):
            self._note_made(record)

    def learn_added(self, id_field: str, shape: Shape, read: JsonObject) -> None:
        """The packages that the newest thing has gained. Later requests name the last of them."""
        for own in self.made(id_field)[:1]:
            known = [each[_PART] for each in self.made(_PART)]
            for record in _records(shape, read, {"made_by": own["made_by"]}, _MAX_DEPTH):
                is_own = record.get(id_field) == own[id_field]
                if is_own and _PART in record and record[_PART] not in known:
                    known.append(record[_PART])
                    self._note_made(record)

    def _note_made(self, record: Record) -> None:
        for key in record:
            self._made[key].appendleft(record)

    def forget_made(self) -> None:
        """Later requests then act on things that are made for them."""
        self._made.clear()
        self._latest.clear()

    def made(self, key: str) -> list[Record]:
        """The newest first."""
        return list(self._made.get(key, ()))

    def shown(self, key: str) -> list[Record]:
        return self._shown.get(key, [])


def _covers(kept: Record, record: Record) -> bool:
    return all(kept.get(key) == value for key, value in record.items())


def _records(shape: Shape, value: JsonObject, around: Record, depth: int) -> Iterator[Record]:
    """One for each innermost object that has an id, with the ids of the objects around it."""
    if value.get("action") in ("failed", "deleted"):
        return
    own: Record = {}
    inner: list[tuple[Shape, JsonObject]] = []
    for name, item in value.items():
        if name in _NOT_CARRIED:
            continue
        field = shape.field_in_any_arm(name)
        if _is_carried(name, item):
            single = item[0] if name.endswith("_ids") else item
            own |= dict.fromkeys(keys_of(field, name), single)
        elif depth and isinstance(item, dict):
            inner.append((field, item))
        elif depth:
            items = as_list(item)[:_MAX_ITEMS]
            inner += [(field.items, each) for each in items if isinstance(each, dict)]
    record = around | own
    # Each kind of inner object adds its first to the others: a pricing option and a deployment.
    below = [list(_records(field, item, record, depth - 1)) for field, item in inner]
    for found in reversed(below):
        record = found[0] | record if found else record
    records = [record | each for found in below for each in found]
    yield from records or ([record] if own else [])


def _is_carried(name: str, value: Json) -> bool:
    if name == "assets" and not isinstance(value, list):
        return False  # a creative's own, and not the slots of a format
    if not (name in _CARRIED or name.endswith(("_id", "_ids"))):
        return False
    if name.endswith("_ids") and not as_list(value):
        return False
    return (bool(value) or is_number(value)) and len(show(value)) <= _MAX_BYTES
