"""Checks on the A2A Task that carries a reply. Over MCP there is none, so they are not graded."""

from adcp_grade.core import a2a_task
from adcp_grade.core.exchange import Exchange
from adcp_grade.core.jsonvalue import JsonObject, as_object, as_text
from adcp_grade.results.records import ValidationResult
from adcp_grade.storyboard.checks.base import CHECKS, Evidence, failed, not_graded, passed
from adcp_grade.suite.model import Validation

_NOT_A2A = "The step did not go over A2A."


def _task(exchange: Exchange) -> JsonObject:
    return a2a_task.task_in(exchange.rpc_result)


@CHECKS.register("a2a_submitted_artifact")
def submitted_artifact(_: Validation, evidence: Evidence) -> ValidationResult:
    exchange = evidence.exchange
    if not exchange or exchange.transport != "a2a":
        return not_graded(_NOT_A2A)
    task = _task(exchange)
    for name in ("id", "contextId"):
        if not as_text(task.get(name)):
            return failed(
                f"The reply is not a Task with {name}.",
                expected="a string",
                actual=task.get(name),
                json_pointer=f"/result/{name}",
            )
    if (state := a2a_task.state_of(task)) != "completed":
        return failed(
            "The A2A Task ends with the call. Only the AdCP task inside it is still submitted.",
            expected="completed",
            actual=state or None,
            json_pointer="/result/status/state",
        )
    status = (a2a_task.artifact_payload(task) or {}).get("status")
    if status != "submitted":
        return failed(
            "The artifact's last DataPart does not say that the work was submitted.",
            expected="submitted",
            actual=status,
            json_pointer="/result/artifacts/0/parts",
        )
    return passed()


@CHECKS.register("a2a_context_continuity")
def context_continuity(_: Validation, evidence: Evidence) -> ValidationResult:
    exchange = evidence.exchange
    if not exchange or exchange.transport != "a2a":
        return not_graded(_NOT_A2A)
    if not exchange.sent_context_id:
        return not_graded("No earlier step opened a conversation to continue.")
    if "result" not in as_object(exchange.envelope):
        return not_graded("A JSON-RPC error belongs to no conversation.")
    context_id = _task(exchange).get("contextId")
    if context_id == exchange.sent_context_id:
        return passed()
    return failed(
        "The reply does not continue the conversation that the request named.",
        expected=exchange.sent_context_id,
        actual=context_id,
        json_pointer="/result/contextId",
    )
