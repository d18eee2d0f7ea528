"""What the rules remember of one agent: ids, amounts and digests, and never a whole reply."""

from typing import NamedTuple

from msgspec import Struct

from adcp_grade.core import paths
from adcp_grade.core.exchange import Exchange
from adcp_grade.core.jsonvalue import (
    Json,
    JsonObject,
    as_list,
    as_object,
    as_text,
    is_number,
    objects_in,
)
from adcp_grade.rules.replies import (
    MAX_ITEMS,
    PACKAGE_TERMS,
    buy_status,
    is_applied,
    paired,
)
from adcp_grade.rules.values import digest, is_past
from adcp_grade.spec import tasks
from adcp_grade.spec.tasks import CONTROLLER, LISTINGS

MAX_TEXT = 200

# They describe one reply, so a replay need not repeat them.
_ENVELOPE = frozenset(
    {"context", "context_id", "replayed", "timestamp", "message", "governance_context"}
    | {"adcp_version", "adcp_major_version", "idempotency_key", "push_notification_config"}
)
_NOT_STORED = ("working", "input-required")  # only `completed` and `submitted` replies are
_NOT_PAYLOAD = ("idempotency_key", "context", "governance_context")


class KeyUse(NamedTuple):
    """The first success under an idempotency key."""

    account: bytes
    payload: bytes
    reply: dict[str, bytes]  # a digest of each field


class Buy(Struct):
    """A media buy as its seller confirmed it, with the changes that it has accepted since."""

    terms: JsonObject  # start_time, end_time, confirmed_at, currency, context
    packages: dict[str, JsonObject]
    account: Json
    is_summed: bool  # its budget is that of its packages, and not one that the buyer set
    revision: Json
    state: str = ""  # `canceled`, `paused` or `resumed`, once the seller has confirmed one
    actions: frozenset[str] = frozenset()  # the `valid_actions` of the last write's reply
    updated: bool = False
    added: int = 0  # packages, whose ids the seller need not have told


class Memory(Struct):
    keys: dict[str, KeyUse | None] = {}  # None: its outcome is unknown
    buy_ids: set[str] = set()
    simulated: set[str] = set()  # ids that the test controller has touched
    currencies: dict[tuple[str, str], str] = {}  # by product and option
    # The rest is by storyboard too, since storyboards may run side by side.
    buys: dict[tuple[str, str], Buy] = {}
    creatives: dict[tuple[str, str], bytes] = {}  # to their account
    last_page: dict[tuple[str, str], tuple[bytes, set[bytes]]] = {}

    def is_replay(self, exchange: Exchange) -> bool:
        request = as_object(exchange.request)
        is_write = tasks.is_write(exchange.operation, request)
        was_used = as_text(request.get("idempotency_key")) in self.keys
        return is_write and (was_used or exchange.fields.get("replayed") is True)

    def note(self, exchange: Exchange) -> None:
        storyboard = exchange.purpose.scope
        task, request, reply = exchange.operation, as_object(exchange.request), exchange.fields
        if task == CONTROLLER:
            self._note_controller(storyboard, as_object(request.get("params")))
        elif exchange.succeeded and not tasks.is_write(task, request):
            self._note_read(storyboard, task, reply)
        elif tasks.is_write(task, request):
            if not exchange.refused and not self.is_replay(exchange):
                self._note_write(storyboard, exchange)
            key = as_text(request.get("idempotency_key"))
            if key and not exchange.refused:
                # A batch whose every item failed may count as an error, which is not stored.
                actions = paths.resolve_all(list(reply.values()), "[*][*].action")
                is_unsure = exchange.fault or (actions and all(a == "failed" for a in actions))
                is_unsure = is_unsure or reply.get("status") in _NOT_STORED
                self.keys.setdefault(key, None if is_unsure else key_use(request, reply))

    def _note_controller(self, storyboard: str, params: JsonObject) -> None:
        buy_id, creative_id = (as_text(params.get(key)) for key in ("media_buy_id", "creative_id"))
        self.simulated |= {buy_id, creative_id}
        self.buys.pop((storyboard, buy_id), None)
        self.creatives.pop((storyboard, creative_id), None)
        if product := params.get("product_id"):
            self.currencies = {k: v for k, v in self.currencies.items() if k[0] != product}

    def _note_read(self, storyboard: str, task: str, reply: JsonObject) -> None:
        if task not in LISTINGS:
            return
        items = objects_in(reply.get(LISTINGS[task].items))[:MAX_ITEMS]
        if cursor := paths.resolve(reply, "pagination.cursor"):
            ids = {digest(item.get(LISTINGS[task].id_key)) for item in items}
            self.last_page[storyboard, task] = digest(cursor), ids
        for product in items if task == "get_products" else ():
            for option in objects_in(product.get("pricing_options"))[:MAX_ITEMS]:
                name = _short(product.get("product_id")), _short(option.get("pricing_option_id"))
                if name in self.currencies or len(self.currencies) < 10 * MAX_ITEMS:
                    self.currencies[name] = _short(option.get("currency"))

    def _note_write(self, storyboard: str, exchange: Exchange) -> None:
        task, request, reply = exchange.operation, as_object(exchange.request), exchange.fields
        applied = exchange.succeeded and is_applied(reply)
        named = storyboard, as_text(request.get("media_buy_id"))
        self.last_page.clear()  # a list may have moved under its cursor
        if task == "create_media_buy":
            if applied and (buy_id := _short(reply.get("media_buy_id"))):
                self.buy_ids.add(buy_id)
                self.buys[storyboard, buy_id] = _booked(request, reply, exchange.started_at)
        elif task == "update_media_buy" and applied and named in self.buys:
            _update(self.buys[named], request, reply)
        elif task == "sync_creatives":
            self._note_creatives(storyboard, request, reply)
        elif task != "provide_performance_feedback":
            self.buys.pop(named, None)  # what became of it is unknown

    def _note_creatives(self, storyboard: str, request: JsonObject, reply: JsonObject) -> None:
        if request.get("delete_missing"):
            self.creatives = {k: v for k, v in self.creatives.items() if k[0] != storyboard}
        for creative in objects_in(reply.get("creatives"))[:MAX_ITEMS]:
            if creative.get("action") in ("created", "updated") and not request.get("dry_run"):
                name = storyboard, _short(creative.get("creative_id"))
                self.creatives[name] = digest(request.get("account"))


def _booked(request: JsonObject, reply: JsonObject, sent_at: float) -> Buy:
    returned = objects_in(reply.get("packages"))[:MAX_ITEMS]
    packages = {_short(each.get("package_id")): _terms_of(each) for each in returned}
    for asked, _, given in paired(request, reply):
        context = {"context": asked["context"]} if "context" in asked else {}
        packages[_short(given.get("package_id"))] = _terms_of(asked | given) | context
    terms = {k: v for k, v in request.items() if k in ("start_time", "end_time", "context")}
    if is_past(terms.get("start_time"), sent_at):
        terms = {k: v for k, v in terms.items() if k == "context"}
    terms |= {key: _short(reply.get(key)) for key in ("confirmed_at", "currency")}
    is_summed = "total_budget" not in request
    return Buy(
        terms,
        packages,
        request.get("account"),
        is_summed,
        _revision(reply),
        actions=_actions(reply),
    )


def key_use(request: JsonObject, reply: JsonObject) -> KeyUse:
    payload = {key: value for key, value in request.items() if key not in _NOT_PAYLOAD}
    rotating = "push_notification_config.authentication.credentials"
    if paths.resolve(payload, rotating):
        payload = paths.assign(payload, rotating, None)
    names = sorted(reply.keys() - _ENVELOPE)[:MAX_ITEMS]
    fields = {name[:MAX_TEXT]: digest(reply[name]) for name in names}
    return KeyUse(digest(request.get("account")), digest(payload), fields)


def _update(buy: Buy, request: JsonObject, reply: JsonObject) -> None:
    buy.updated, buy.revision = True, _revision(reply) or buy.revision
    buy.actions = _actions(reply)
    if request.get("canceled") is True:  # it overrides every other field
        buy.state = "canceled"
        return
    if buy.state != "canceled" and "paused" in request:
        # A buy that is still pending may stay so when it is paused.
        is_paused = buy_status(reply) == "paused"
        buy.state = "resumed" if not request["paused"] else "paused" if is_paused else ""
    buy.added += len(objects_in(request.get("new_packages")))
    buy.is_summed = buy.is_summed and "total_budget" not in request
    buy.terms |= {key: request[key] for key in ("start_time", "end_time") if key in request}
    if "total_budget" in request and not request.keys() & {"packages", "new_packages"}:
        _redistribute(buy, reply)
    for change in objects_in(request.get("packages")):
        package_id = as_text(change.get("package_id"))
        if change.get("canceled"):
            buy.packages.pop(package_id, None)
            buy.is_summed = False
        elif package_id in buy.packages:
            buy.packages[package_id] |= _terms_of(change)
            for key, value in change.items():
                if key == "context" or value is None:  # null clears a term
                    buy.packages[package_id].pop(key, None)


def _redistribute(buy: Buy, reply: JsonObject) -> None:
    """A new total by itself may rescale every package. Only the reply tells to what."""
    for terms in buy.packages.values():
        terms.pop("budget", None)
    for package in objects_in(reply.get("affected_packages")):
        package_id = as_text(package.get("package_id"))
        if package_id in buy.packages and is_number(package.get("budget")):
            buy.packages[package_id]["budget"] = package["budget"]


def _terms_of(package: JsonObject) -> JsonObject:
    values = ((key, package.get(key)) for key in PACKAGE_TERMS)
    return {k: v for k, v in values if isinstance(v, int | float) or _short(v)}


def _actions(reply: JsonObject) -> frozenset[str]:
    """Nothing beside `available_actions`, which overrides the list and has conditions."""
    listed = [] if "available_actions" in reply else as_list(reply.get("valid_actions"))
    return frozenset(map(_short, listed[:MAX_ITEMS]))


def _revision(reply: JsonObject) -> Json:
    return reply["revision"] if is_number(reply.get("revision")) else None


def _short(value: Json) -> str:
    """Text that is small enough to keep; nothing for any other value."""
    return value if isinstance(value, str) and len(value) <= MAX_TEXT else ""
