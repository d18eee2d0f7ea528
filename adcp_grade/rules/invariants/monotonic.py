"""`status.monotonic`: a resource moves only along its lifecycle."""

from adcp_grade.core.hints import MonotonicViolation
from adcp_grade.core.jsonvalue import show
from adcp_grade.rules.base import Breach, Call, Findings, invariant
from adcp_grade.rules.statuses import Anchor, Resource, sightings
from adcp_grade.spec.lifecycles import enum_url, graph_of, reachable


def _judge(call: Call) -> Findings:
    memory, version = call.subject.memory, call.subject.version
    if memory.keys.repeats_a_success(call.exchange):
        return
    for resource, status, arranged in sightings(call.exchange):
        graph = graph_of(resource.type, version)
        if arranged or status not in graph:
            continue  # an unknown status is for the schema check to report
        earlier = memory.statuses.anchors(resource, call.request)
        if any(status in reachable(graph, each.status) for each in earlier):
            yield None
        elif earlier:
            yield _violation(resource, earlier[-1], status, version)


def _violation(resource: Resource, anchor: Anchor, status: str, version: str) -> Breach:
    legal = sorted(graph_of(resource.type, version)[anchor.status])
    rule = f"may be followed by {', '.join(legal)}" if legal else "is terminal"
    message = (
        f"The {resource.type} {show(resource.id)} went from {anchor.status} "
        f"(step '{anchor.step_id}') to {status}, but {anchor.status} {rule}."
    )
    advice = MonotonicViolation(
        message,
        resource_type=resource.type,
        resource_id=resource.id,
        from_status=anchor.status,
        to_status=status,
        from_step_id=anchor.step_id,
        legal_next_states=legal,
        enum_url=enum_url(resource.type, version),
    )
    return Breach("", message, legal, status, case=resource.type, hint=advice)


RULE = invariant(
    "status.monotonic",
    "Statuses move only along the lifecycle that the spec gives their resource",
    "media-buy/specification",
    _judge,
)
