"""`status.monotonic`: a resource moves only along its lifecycle."""

from typing import NamedTuple

from adcp_grade.core import paths
from adcp_grade.core.jsonvalue import JsonObject, as_object, as_text, show
from adcp_grade.spec.lifecycles import enum_url, graph_of, reachable
from adcp_grade.storyboard.invariants.assertion import (
    Assertion,
    AssertionContext,
    Finding,
    Findings,
    judged,
    summarise,
)
from adcp_grade.storyboard.invariants.sightings import Resource, sightings
from adcp_grade.storyboard.observation import Observation

_NATURAL_KEY = (
    "brand.domain",
    "brand.brand_id",
    "operator",
    "operator_unit.id",
    "currency",
    "timezone",
    "sandbox",
)


class _Anchor(NamedTuple):
    status: str
    step_id: str
    account: JsonObject  # as the request named it; empty if it named none


def _on_step(context: AssertionContext, observation: Observation) -> Findings:
    if _repeats_a_write(context, observation):
        return None
    anchors: dict[Resource, list[_Anchor]] = context.state.setdefault("anchors", {})
    findings: list[Finding] = []
    for resource, status, arranged in sightings(observation):
        graph = graph_of(resource.type, context.version)
        if not status or arranged:
            anchors.pop(resource, None)
        if status not in graph:
            continue  # an unknown status is for the schema check to report
        # Two accounts may each have a resource of one id.
        account = {} if resource.type == "account" else _account_of(observation)
        earlier = anchors.setdefault(resource, [])
        own = [each for each in earlier if _may_be_one(each.account, account)]
        if own:
            legal = any(status in reachable(graph, each.status) for each in own)
            findings += judged(
                context, [] if legal else [_violation(resource, own[-1], status, context.version)]
            )
        if len(own) == 1:
            account = account or own[0].account
        others = [each for each in earlier if each not in own]
        anchors[resource] = [*others, _Anchor(status, observation.step.id, account)]
    return findings


def _account_of(observation: Observation) -> JsonObject:
    """Only what tells one account from another."""
    account = as_object(observation.request.get("account"))
    if "account_id" in account:
        return {"account_id": account["account_id"]}
    if "brand" not in account:
        return {}
    return {path: paths.resolve(account, path) or None for path in _NATURAL_KEY}


def _may_be_one(one: JsonObject, other: JsonObject) -> bool:
    """An id and a natural key, or no name at all, may stand for the same account."""
    return one.keys() != other.keys() or one == other


def _repeats_a_write(context: AssertionContext, observation: Observation) -> bool:
    """A resent key is answered with the first reply, whatever has happened since."""
    key = as_text(observation.request.get("idempotency_key"))
    if not key or not observation.exchange or not observation.exchange.succeeded:
        return False
    used: dict[tuple[str, str], list[JsonObject]] = context.state.setdefault("keys", {})
    accounts = used.setdefault((observation.exchange.operation, key), [])
    account = _account_of(observation)
    if any(_may_be_one(each, account) for each in accounts):
        return True
    accounts.append(account)
    return False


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
