"""Rules on every list: ids, pages, and the filters that any list has."""

from collections.abc import Iterable, Iterator

from adcp_grade.core import paths
from adcp_grade.core.jsonvalue import (
    Json,
    JsonObject,
    as_list,
    as_object,
    as_text,
    is_number,
    objects_in,
    same,
    strings_in,
)
from adcp_grade.rules.base import Call, Findings, Group, expect
from adcp_grade.rules.values import digest, entries
from adcp_grade.spec.tasks import LISTINGS

rule = Group("listing", "building/verification/conformance")
_SPECIFICATION = "media-buy/specification"
_BUYS = "media-buy/task-reference/get_media_buys"

# Where each task takes a list of ids, and a status or a list of them.
_ID_FILTERS = {
    "get_media_buys": "media_buy_ids",
    "get_media_buy_delivery": "media_buy_ids",
    "list_creatives": "filters.creative_ids",
    "list_creative_formats": "format_ids",
}
_STATUS_FILTERS = {"get_media_buys": "status_filter", "list_accounts": "status"}


def _items(call: Call) -> Iterator[tuple[str, JsonObject]]:
    return entries(call.reply, LISTINGS[call.task].items)


def _count(call: Call) -> int:
    return len(as_list(call.reply.get(LISTINGS[call.task].items)))


def _unique(items: Iterable[tuple[str, JsonObject]], key: str) -> Findings:
    seen: set[str | bytes] = set()
    for at, item in items:
        if name := item.get(key):
            identity = name if isinstance(name, str) else digest(name)
            yield expect(identity not in seen, f"{at}.{key}", "The id is repeated.", actual=name)
            seen.add(identity)


@rule.on("result", "No two items of a list share an id", *LISTINGS, page=_SPECIFICATION)
def ids_are_unique(call: Call) -> Findings:
    id_key = LISTINGS[call.task].id_key
    asked = strings_in(call.request.get(f"{id_key}s"))
    if len(set(asked)) == len(asked):  # what is asked for twice may be answered twice
        yield from _unique(_items(call), id_key)
    for at, item in _items(call):
        yield from _unique(entries(item, "pricing_options", at), "pricing_option_id")
        yield from _unique(entries(item, "packages", at), "package_id")


@rule.on("result", "A page is no longer than max_results", *LISTINGS)
def page_size_honoured(call: Call) -> Findings:
    most = paths.resolve(call.request, "pagination.max_results")
    may_not_page = call.task == "list_accounts" and "pagination" not in call.reply
    if is_number(most) and most >= 1 and not may_not_page:
        path, count = LISTINGS[call.task].items, _count(call)
        yield expect(count <= most, path, "The page is too long.", f"{most} at most", count)


@rule.on("result", "A page has a cursor exactly when there is more", *LISTINGS)
def cursor_matches_has_more(call: Call) -> Findings:
    page = as_object(call.reply.get("pagination"))
    if page.get("has_more") is True:
        yield expect(
            page.get("cursor"), "pagination.cursor", "There is more, and no cursor.", case="missing"
        )
    elif page.get("has_more") is False:
        yield expect(not page.get("cursor"), "pagination.cursor", "The last page has a cursor.")


@rule.on("result", "A cursor leads to other items", *LISTINGS)
def cursor_advances(call: Call) -> Findings:
    sent = paths.resolve(call.request, "pagination.cursor")
    slot = call.scope, call.task
    cursor, earlier = call.subject.memory.last_page.get(slot, (b"", set()))
    if sent and digest(sent) == cursor:
        key = LISTINGS[call.task].id_key
        for at, item in _items(call):
            is_new = key not in item or digest(item[key]) not in earlier
            yield expect(is_new, at, "It was on the page before.", actual=item.get(key))


@rule.on("result", "A list's counts agree with its items", *LISTINGS)
def counts_agree(call: Call) -> Findings:
    count, page = _count(call), as_object(call.reply.get("pagination"))
    is_first = not paths.resolve(call.request, "pagination.cursor")
    if call.reply.get("unchanged") is True:  # a conditional fetch leaves the items out
        return
    for path in ("pagination.total_count", "query_summary.total_matching"):
        if is_number(stated := paths.resolve(call.reply, path)):
            if is_first and page.get("has_more") is False:
                yield expect(stated == count, path, "It is not the list's length.", count, stated)
            else:
                least = count + (page.get("has_more") is True)
                yield expect(
                    stated >= least,
                    path,
                    "It is too low.",
                    f"{least} or more",
                    stated,
                    case="too_low",
                )
    if is_number(stated := paths.resolve(call.reply, path := "query_summary.returned")):
        yield expect(stated == count, path, "It is not the page's length.", count, stated)


def _name(identity: Json) -> Json:
    """A format's agent may be spelled in several ways, so formats are told apart by `id`."""
    return identity.get("id") if isinstance(identity, dict) else identity


@rule.on("result", "A request for some ids gets no others", *_ID_FILTERS, page=_BUYS)
def id_filter_honoured(call: Call) -> Findings:
    asked = list(map(_name, as_list(paths.resolve(call.request, _ID_FILTERS[call.task]))))
    key = LISTINGS[call.task].id_key
    if asked:
        yield None
        for at, item in _items(call):
            name = _name(item.get(key))
            yield expect(name in asked, f"{at}.{key}", "It was not asked for.", asked, name)


@rule.on("result", "A request for some statuses gets no others", *_STATUS_FILTERS, page=_BUYS)
def status_filter_honoured(call: Call) -> Findings:
    given = paths.resolve(call.request, _STATUS_FILTERS[call.task])
    if asked := strings_in(given) or strings_in([given]):
        yield None
        for at, item in _items(call):
            status = item.get("status")
            yield expect(status in asked, f"{at}.status", "It was not asked for.", asked, status)


@rule.on("result", "With no ids and no filter, only active buys", "get_media_buys", page=_BUYS)
def default_status_filter(call: Call) -> Findings:
    if call.request.keys().isdisjoint(("media_buy_ids", "status_filter")):
        for at, item in _items(call):
            status = item.get("status")
            yield expect(status == "active", f"{at}.status", "It is not active.", "active", status)


@rule.on(
    "result",
    "A search of formats by name gets only formats of that name",
    "list_creative_formats",
    page="creative/task-reference/list_creative_formats",
    advisory=True,
)
def name_search_honoured(call: Call) -> Findings:
    if words := as_text(call.request.get("name_search")):
        yield None
        for at, item in _items(call):
            name = as_text(item.get("name"))
            matches = words.casefold() in name.casefold()
            yield expect(matches, f"{at}.name", "It does not match name_search.", words, name)


@rule.on(
    "result",
    "A creative can be listed as soon as it is synced",
    "list_creatives",
    page="creative/task-reference/sync_creatives",
    since="3.1",
)
def synced_creative_is_listed(call: Call) -> Findings:
    filters, known = as_object(call.request.get("filters")), call.subject.memory.creatives
    if filters.keys() == {"creative_ids"} and "pagination" not in call.request:
        listed = [item.get("creative_id") for item in objects_in(call.reply.get("creatives"))]
        for name in strings_in(filters["creative_ids"]):
            account = known.get((call.scope, name))
            if same(account, digest(call.request.get("account"))):
                yield expect(name in listed, "creatives", "It is left out.", name, listed)
