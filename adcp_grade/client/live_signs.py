"""What in a reply shows that the agent did not keep a call in its sandbox."""

from collections.abc import Callable

from adcp_grade.client.accounts import accounts_in
from adcp_grade.core.exchange import Exchange
from adcp_grade.core.jsonvalue import JsonObject, as_object, as_text, objects_in
from adcp_grade.spec import tasks


def is_called_live(thing: JsonObject) -> bool:
    return any(each.get("sandbox") is False for each in (thing, as_object(thing.get("account"))))


def outcome_of(exchange: Exchange) -> tuple[str, JsonObject]:
    """The task that a reply is about, and its result. A poll answers for another task."""
    task, reply = exchange.operation, exchange.fields
    if task in tasks.POLLING_TASKS:
        return as_text(reply.get("task_type")), as_object(reply.get("result"))
    return task, reply


def calls_a_write_live(exchange: Exchange) -> bool:
    task, reply = outcome_of(exchange)
    if not tasks.is_write(task, as_object(exchange.request)):
        return False
    return any(map(is_called_live, (reply, *objects_in(reply.get("accounts")))))


def serves_a_sandbox_as_live(exchange: Exchange, is_sandbox: Callable[[JsonObject], bool]) -> bool:
    """A read on a sandbox account, such as the search for a product before an order."""
    task = exchange.operation
    if task not in (*tasks.ACCOUNT_TASKS, *tasks.CATALOG_TASKS) or not exchange.succeeded:
        return False
    refs = accounts_in(task, as_object(exchange.request))
    return bool(refs) and all(map(is_sandbox, refs)) and is_called_live(exchange.fields)


def lists_our_own_as_live(exchange: Exchange, is_ours: Callable[[JsonObject], bool]) -> bool:
    """Others' live things may stand in the same list."""
    rows = (row for value in exchange.fields.values() for row in objects_in(value))
    return any(is_called_live(row) and is_ours(row) for row in rows)
