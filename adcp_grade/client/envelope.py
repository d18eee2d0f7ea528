"""Reading an AdCP reply that is not all in the payload which its transport extracted."""

from msgspec.structs import replace

from adcp_grade.core import a2a_task
from adcp_grade.core.exchange import INTERIM_STATUSES, Exchange
from adcp_grade.core.jsonvalue import JsonObject, as_object, as_text
from adcp_grade.core.options import ProtocolName
from adcp_grade.spec.tasks import CAPABILITIES
from adcp_grade.spec.versions import minor_release
from adcp_grade.wire import a2a_extraction, mcp_extraction


def lift_task_fields(exchange: Exchange, version: str) -> None:
    """Give the payload the Task's state as `status`, unless it has its own.

    Before AdCP 3.2, receivers must read it so (`core/protocol-envelope.json`). In 3.0 most bodies
    have a `status` of another meaning, which the Task's state must not stand in for.
    """
    release = minor_release(version)
    applies = release == "3.1" or (release == "3.0" and exchange.operation == CAPABILITIES)
    if not applies or exchange.transport != "a2a" or exchange.is_error or not exchange.fields:
        return
    task = a2a_task.task_in(exchange.rpc_result)
    carried = {"status": a2a_task.state_of(task)}
    if carried["status"] in INTERIM_STATUSES and as_text(task.get("id")):
        carried["task_id"] = task["id"]
    exchange.data = carried | exchange.fields


def as_task_call(raw: Exchange, request: JsonObject, protocol: ProtocolName | None) -> Exchange:
    """A plain HTTP exchange as the task call that it carried, to see what that made."""
    call = replace(raw, request=request)
    result = as_object(raw.fields.get("result"))
    if not (result and protocol and "jsonrpc" in as_object(raw.request)):
        return call
    call.data = None
    if protocol == "mcp":
        mcp_extraction.extract(call, result)
    else:
        a2a_extraction.extract(call, a2a_task.task_in(result))
    return call
