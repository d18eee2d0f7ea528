"""What the rules remember of one agent: ids, amounts and digests, and never a whole reply."""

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
from adcp_grade.core.recent import Recent
from adcp_grade.rules.keys import Keys
from adcp_grade.rules.replies import (
    MAX_ITEMS,
    MAX_TEXT,
    PACKAGE_TERMS,
    buy_status,
    is_applied,
    paired,
)
from adcp_grade.rules.statuses import Statuses
from adcp_grade.rules.values import digest, is_past
from adcp_grade.spec import tasks
from adcp_grade.spec.tasks import CONTROLLER, LISTINGS

_MAX_BUYS = 500
_MAX_IDS = 10_000


class Buy(Struct):
    """A media buy as its seller confirmed it, with the changes that it has accepted since."""

    terms: JsonObject  # start_time, end_time, confirmed_at, currency, context
    packages: dict[str, JsonObject]
    account: Json
    is_summed: bool  # its budget is that of its packages, and not one that the buyer set
    revision: Json
    state: str = ""  # `canceled`, `paused` or `resumed`, once the seller has confirmed one
    actions: frozenset[str] = frozenset()  # the `valid_actions` of the last reply
    updated: bool = False
    added: int = 0  # packages, whose ids the seller need not have told


class Memory:
    """Each part is bounded, and forgets what is oldest."""

    def __init__(self) -> None:
        self.keys = Keys()
        self.statuses = Statuses()
        self.buy_ids: Recent[str, None] = Recent(_MAX_IDS)
        self.simulated: Recent[str, None] = Recent(_MAX_IDS)  # touched by the test controller
        self.currencies: Recent[tuple[str, str], str] = Recent(_MAX_IDS)  # by product and option
        # The rest is by scope too, since storyboards may run side by side.
        self.buys: Recent[tuple[str, str], Buy] = Recent(_MAX_BUYS)
        self.creatives: Recent[tuple[str, str], bytes] = Recent()  # to their account
        self.last_page: Recent[tuple[str, str], tuple[bytes, set[bytes]]] = Recent(100)

    def is_replay(self, exchange: Exchange) -> bool:
        return self.keys.may_be_replay(exchange)

    def note(self, exchange: Exchange, version: str) -> None:
        task, request, scope = (
            exchange.operation,
            as_object(exchange.request),
            exchange.purpose.scope,
        )
        if task == CONTROLLER:
            self._note_controller(scope, as_object(request.get("params")))
        elif not tasks.is_write(task, request):
            self._note_read(scope, task, exchange.fields if exchange.succeeded else {})
        elif not exchange.refused and not self.is_replay(exchange):
            self._note_write(scope, exchange)
        self.note_keys_and_statuses(exchange, version)

    def note_keys_and_statuses(self, exchange: Exchange, version: str) -> None:
        """All that the invariants read."""
        if not self.keys.repeats_a_success(exchange):
            self.statuses.note(exchange, version)
        self.keys.note(exchange)

    def _note_controller(self, scope: str, params: JsonObject) -> None:
        buy_id, creative_id = (as_text(params.get(key)) for key in ("media_buy_id", "creative_id"))
        self.simulated[buy_id] = self.simulated[creative_id] = None
        for key in ("product_id", "format_id"):
            self.simulated[as_text(params.get(key))] = None
        self.buys.pop((scope, buy_id), None)
        self.creatives.pop((scope, creative_id), None)
        if product := params.get("product_id"):
            _forget(self.currencies, product)

    def _note_read(self, scope: str, task: str, reply: JsonObject) -> None:
        if task not in LISTINGS:
            return
        items = objects_in(reply.get(LISTINGS[task].items))[:MAX_ITEMS]
        if cursor := paths.resolve(reply, "pagination.cursor"):
            ids = {digest(item.get(LISTINGS[task].id_key)) for item in items}
            self.last_page[scope, task] = digest(cursor), ids
        for shown in items if task == "get_media_buys" else ():
            buy = self.buys.get((scope, as_text(shown.get("media_buy_id"))))
            if buy and "valid_actions" in shown:
                buy.actions = _actions(shown)
        if task != "get_products":
            return
        for product in items:
            for option in objects_in(product.get("pricing_options"))[:MAX_ITEMS]:
                name = _short(product.get("product_id")), _short(option.get("pricing_option_id"))
                self.currencies[name] = _short(option.get("currency"))

    def _note_write(self, scope: str, exchange: Exchange) -> None:
        task, request, reply = exchange.operation, as_object(exchange.request), exchange.fields
        applied = exchange.succeeded and is_applied(reply)
        named = scope, as_text(request.get("media_buy_id"))
        self.last_page.clear()  # a list may have moved under its cursor
        if task == "create_media_buy":
            if applied and (buy_id := _short(reply.get("media_buy_id"))):
                self.buy_ids[buy_id] = None
                self.buys[scope, buy_id] = _booked(request, reply, exchange.started_at)
        elif task == "update_media_buy" and applied and named in self.buys:
            _update(self.buys[named], request, reply)
        elif task == "sync_creatives":
            self._note_creatives(scope, request, reply)
        elif task != "provide_performance_feedback":
            self.buys.pop(named, None)  # what became of it is unknown

    def _note_creatives(self, scope: str, request: JsonObject, reply: JsonObject) -> None:
        if request.get("delete_missing"):
            _forget(self.creatives, scope)
        for creative in objects_in(reply.get("creatives"))[:MAX_ITEMS]:
            if creative.get("action") in ("created", "updated") and not request.get("dry_run"):
                name = scope, _short(creative.get("creative_id"))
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


def _forget(entries: dict[tuple[str, str], Json], owner: Json) -> None:
    for name in [name for name in entries if name[0] == owner]:
        del entries[name]


def _update(buy: Buy, request: JsonObject, reply: JsonObject) -> None:
    buy.updated, buy.revision = True, _revision(reply) or buy.revision
    buy.actions = _actions(reply)
    if request.get("canceled") is True:  # it overrides every other field
        buy.state = "canceled"
        return
    if buy.state != "canceled" and "paused" in request:
        if not request["paused"]:
            buy.state = "resumed"
        else:  # a buy that is still pending may stay so when it is paused
            buy.state = "paused" if buy_status(reply) == "paused" else ""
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
