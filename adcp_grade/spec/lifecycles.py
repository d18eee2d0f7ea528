"""The status graph of each kind of resource, by AdCP release."""

from functools import cache

from adcp_grade.spec.versions import minor_release

Graph = dict[str, list[str]]

# Each state and the states that directly follow it. A state with none is terminal.
_IN_3_0 = {
    "media_buy": {
        "pending_creatives": "pending_start canceled rejected",
        "pending_start": "active canceled rejected",
        "active": "paused completed canceled",
        "paused": "active completed canceled",
    },
    "creative": {
        "processing": "pending_review rejected",
        "pending_review": "approved rejected",
        "approved": "archived pending_review",
        "archived": "approved pending_review",
        "rejected": "processing",
    },
    "creative_approval": {
        "pending_review": "approved rejected",
        "approved": "rejected",
        "rejected": "pending_review",
    },
    "account": {
        "pending_approval": "active rejected",
        "active": "payment_required suspended closed",
        "payment_required": "active",
        "suspended": "active closed",
    },
    "si_session": {
        "active": "pending_handoff complete terminated",
        "pending_handoff": "complete terminated",
    },
    "catalog_item": {
        "pending": "approved warning rejected",
        "approved": "warning rejected",
        "warning": "approved rejected",
        "rejected": "pending",
    },
    "proposal": {"draft": "committed"},
    "audience": {
        "processing": "ready too_small",
        "ready": "processing too_small",
        "too_small": "processing ready",
    },
}
_ADDED_IN_3_1 = {
    "media_buy": {"pending_creatives": "paused", "pending_start": "paused"},
    "creative": {"approved": "suspended rejected", "suspended": "approved rejected"},
    "catalog_item": {"approved": "withdrawn", "withdrawn": "approved"},
    "audience": {"ready": "suspended", "suspended": "processing ready"},
}
_ADDED_IN_3_2 = {
    "creative_approval": {
        "pending_review": "partially_approved",
        "partially_approved": "approved rejected",
    },
    "proposal": {"committed": "accepted"},
}


@cache
def graph_of(resource_type: str, version: str) -> Graph:
    """Empty for a resource that has no lifecycle."""
    editions = [_IN_3_0, _ADDED_IN_3_1, _ADDED_IN_3_2]
    in_force = {"3.0": 1, "3.1": 2}.get(minor_release(version), 3)
    graph: Graph = {}
    for edition in editions[:in_force]:
        for state, successors in edition.get(resource_type, {}).items():
            graph.setdefault(state, []).extend(successors.split())
            for successor in successors.split():
                graph.setdefault(successor, [])
    return graph


def reachable(graph: Graph, start: str) -> set[str]:
    """`start` and all that may follow it: a resource can pass through states between two reads."""
    found, frontier = {start}, [start]
    while frontier:
        new = set(graph[frontier.pop()]) - found
        found |= new
        frontier.extend(new)
    return found


def enum_url(resource_type: str, version: str) -> str:
    name = resource_type.replace("_", "-")
    return f"https://adcontextprotocol.org/schemas/{version}/enums/{name}-status.json"
