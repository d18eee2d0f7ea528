"""Before AdCP 3.2, an A2A Task carries part of the reply's envelope, and receivers must read it."""

from adcp_grade.core import a2a_task
from adcp_grade.core.exchange import INTERIM_STATUSES, Exchange
from adcp_grade.core.jsonvalue import as_object, as_text
from adcp_grade.spec.tasks import CAPABILITIES
from adcp_grade.spec.versions import minor_release


def lift_task_fields(exchange: Exchange, version: str) -> None:
    """Give the payload the Task's state as `status`, unless it has its own.

    The source is the notes of `core/protocol-envelope.json`. In 3.0 most bodies have a `status` of
    another meaning, which the Task's state must not stand in for.
    """
    release = minor_release(version)
    applies = release == "3.1" or (release == "3.0" and exchange.operation == CAPABILITIES)
    if not applies or exchange.transport != "a2a" or exchange.is_error or not exchange.fields:
        return
    task = a2a_task.task_in(as_object(exchange.envelope).get("result"))
    carried = {"status": a2a_task.state_of(task)}
    if carried["status"] in INTERIM_STATUSES and as_text(task.get("id")):
        carried["task_id"] = task["id"]
    exchange.data = carried | exchange.fields
