"""Which of the caller's accounts an agent holds to be live."""

from collections.abc import Awaitable, Callable
from typing import NamedTuple

from adcp_grade.client.live_signs import is_called_live
from adcp_grade.core import paths
from adcp_grade.core.exchange import Exchange
from adcp_grade.core.jsonvalue import JsonObject, as_text, objects_in

_MAX_PAGES = 20

ListAccounts = Callable[[JsonObject], Awaitable[Exchange]]


class LiveAccounts(NamedTuple):
    ids: frozenset[str]
    are_all: bool  # the list was read to its end


async def live_accounts(ask: ListAccounts) -> LiveAccounts:
    """A live account need carry no flag, and an agent may ignore the filter.

    So one with no flag is live if it is listed among the live ones, and not among the sandboxes.
    """
    rows, are_all = await _listed(ask, {"sandbox": False})
    if not rows and not are_all:  # it may have refused only the filter
        rows, are_all = await _listed(ask, {})
    live = _ids([row for row in rows if is_called_live(row)])
    if unflagged := _ids([row for row in rows if row.get("sandbox") is not True]) - live:
        sandboxes, has_all_sandboxes = await _listed(ask, {"sandbox": True})
        if has_all_sandboxes:
            live |= unflagged - _ids(sandboxes)
    return LiveAccounts(live, are_all)


async def _listed(ask: ListAccounts, wanted: JsonObject) -> tuple[list[JsonObject], bool]:
    rows: list[JsonObject] = []
    request, cursors = wanted, {""}
    for _ in range(_MAX_PAGES):
        reply = await ask(request)
        rows += objects_in(reply.fields.get("accounts"))
        if paths.resolve(reply.fields, "pagination.has_more") is not True:
            return rows, reply.succeeded
        cursor = as_text(paths.resolve(reply.fields, "pagination.cursor"))
        if cursor in cursors:
            break
        cursors.add(cursor)
        request = {**wanted, "pagination": {"cursor": cursor}}
    return rows, False


def _ids(rows: list[JsonObject]) -> frozenset[str]:
    return frozenset(as_text(row.get("account_id")) for row in rows) - {""}
