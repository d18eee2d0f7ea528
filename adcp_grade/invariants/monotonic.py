"""`status.monotonic`: a resource moves only along its lifecycle."""

from typing import NamedTuple

from adcp_grade.invariants.assertion import (
    Assertion,
    AssertionContext,
    Finding,
    Findings,
    judged,
    summarise,
)
from adcp_grade.invariants.lifecycles import enum_url, graph_of, reachable
from adcp_grade.invariants.sightings import Resource, sightings
from adcp_grade.jsonvalue import as_text, show
from adcp_grade.observation import Observation


class _Anchor(NamedTuple):
    status: str
    step_id: str


def _on_step(context: AssertionContext, observation: Observation) -> Findings:
    if _repeats_a_write(context, observation):
        return None
    anchors: dict[Resource, _Anchor] = context.state.setdefault("anchors", {})
    findings: list[Finding] = []
    for resource, status, arranged in sightings(observation):
        graph = graph_of(resource.type, context.version)
        if not status or arranged:
            anchors.pop(resource, None)
        if status not in graph:
            continue  # an unknown status is for the schema check to report
        if anchor := anchors.get(resource):
            legal = status in reachable(graph, anchor.status)
            findings += judged(
                context, [] if legal else [_violation(resource, anchor, status, context.version)]
            )
        anchors[resource] = _Anchor(status, observation.step.id)
    return findings


def _repeats_a_write(context: AssertionContext, observation: Observation) -> bool:
    """A resent key is answered with the first reply, whatever has happened since."""
    key = as_text(observation.request.get("idempotency_key"))
    if not key or not observation.exchange or not observation.exchange.succeeded:
        return False
    used: set[tuple[str, str]] = context.state.setdefault("keys", set())
    write = observation.exchange.operation, key
    is_repeat = write in used
    used.add(write)
    return is_repeat


def _violation(resource: Resource, anchor: _Anchor, status: str, version: str) -> Finding:
    legal = sorted(graph_of(resource.type, version)[anchor.status])
    rule = f"may be followed by {', '.join(legal)}" if legal else "is terminal"
    message = (
        f"The {resource.type} {show(resource.id)} went from {anchor.status} "
        f"(step '{anchor.step_id}') to {status}, but {anchor.status} {rule}."
    )
    hint = {
        "kind": "monotonic_violation",
        "message": message,
        "resource_type": resource.type,
        "resource_id": resource.id,
        "from_status": anchor.status,
        "to_status": status,
        "from_step_id": anchor.step_id,
        "legal_next_states": legal,
        "enum_url": enum_url(resource.type, version),
    }
    return Finding(passed=False, error=message, hint=hint)


ASSERTION = Assertion(
    id="status.monotonic",
    description="Statuses move only along the lifecycle that the spec gives their resource",
    default=True,
    on_step=_on_step,
    on_end=summarise,
)
