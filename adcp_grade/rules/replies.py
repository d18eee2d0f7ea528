"""Reading replies: what became of an order or a change."""

from collections import defaultdict, deque
from itertools import compress, product

from adcp_grade.core import paths
from adcp_grade.core.exchange import INTERIM_STATUSES
from adcp_grade.core.jsonvalue import Json, JsonObject, as_object, objects_in
from adcp_grade.rules.values import digest

MAX_ITEMS = 500  # kept or compared from any one list
MAX_TEXT = 200  # of any text that is kept
PACKAGE_TERMS = ("product_id", "pricing_option_id", "budget", "bid_price", "pacing", "paused")


_NATURAL_KEY = ("brand.domain", "brand.brand_id", "operator", "operator_unit.id")
_NATURAL_KEY_SETTINGS = ("currency", "timezone", "sandbox")


def account_named(request: JsonObject) -> JsonObject:
    """Only what tells one account from another."""
    account = as_object(request.get("account"))
    if "account_id" in account:
        return {"account_id": account["account_id"]}
    if "brand" not in account:
        return {}
    parts = (*_NATURAL_KEY, *_NATURAL_KEY_SETTINGS)
    return {path: paths.resolve(account, path) or None for path in parts}


def may_be_one_account(one: JsonObject, other: JsonObject) -> bool:
    """An id and a natural key, or no name at all, may stand for the same account."""
    return one.keys() != other.keys() or one == other


def is_applied(reply: JsonObject) -> bool:
    """A null `implementation_date` means that a change still awaits approval."""
    is_pending = reply.get("implementation_date", "") is None
    return reply.get("status") not in INTERIM_STATUSES and not is_pending


def buy_status(reply: JsonObject) -> Json:
    """The lifecycle status in the reply to a write, where `completed` speaks of the task."""
    status = reply.get("status")
    return reply.get("media_buy_status", None if status == "completed" else status)


def paired(request: JsonObject, reply: JsonObject) -> list[tuple[JsonObject, int, JsonObject]]:
    """Each requested package, with the index and content of the returned one most like it."""
    left = dict(enumerate(objects_in(reply.get("packages"))[:MAX_ITEMS]))
    asked = dict(enumerate(objects_in(request.get("packages"))))
    if len(left) == len(asked) == 1:
        return [(asked[0], 0, left[0])]
    keys = ("context", *PACKAGE_TERMS[:3])
    marks = {
        id(each): [digest(each.get(key)) for key in keys]
        for each in (*asked.values(), *left.values())
    }
    pairs = []
    # Those that agree in all keys first, then in fewer. An earlier key counts for more.
    for agreeing in product((True, False), repeat=len(keys)):
        alike: dict[tuple[bytes, ...], deque[int]] = defaultdict(deque)
        for index, given in left.items():
            alike[tuple(compress(marks[id(given)], agreeing))].append(index)
        for position, wanted in list(asked.items()):
            if candidates := alike[tuple(compress(marks[id(wanted)], agreeing))]:
                index = candidates.popleft()
                pairs.append((asked.pop(position), index, left.pop(index)))
    return pairs
