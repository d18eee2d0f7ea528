"""Finds the resources, and their statuses, that a reply reports."""

from collections.abc import Iterator
from typing import NamedTuple

from adcp_grade.core import paths
from adcp_grade.core.jsonvalue import Json, JsonObject, as_object, as_text, objects_in
from adcp_grade.spec.tasks import CONTROLLER
from adcp_grade.storyboard.observation import Observation


class Resource(NamedTuple):
    agent: str | None  # ids are unique only within one agent
    type: str
    id: str
    parent: str = ""  # the package of an approval, or the catalog of an item


class Sighting(NamedTuple):
    resource: Resource
    status: str
    arranged: bool = False  # the storyboard set it through the test controller


class _Place(NamedTuple):
    type: str
    path: str
    id_key: str
    status_path: str = "status"


_CREATIVES = _Place("creative", "creatives[*]", "creative_id")
_ACCOUNTS = _Place("account", "accounts[*]", "account_id")
_SESSION = _Place("si_session", "", "session_id", "session_status")
_PROPOSALS = _Place("proposal", "proposals[*]", "proposal_id", "proposal_status")
_PLACES = {
    "get_media_buys": _Place("media_buy", "media_buys[*]", "media_buy_id"),
    "sync_creatives": _CREATIVES,
    "list_creatives": _CREATIVES,
    "sync_accounts": _ACCOUNTS,
    "list_accounts": _ACCOUNTS,
    "si_initiate_session": _SESSION,
    "si_send_message": _SESSION,
    "si_terminate_session": _SESSION,
    "get_products": _PROPOSALS,
    "request_proposals": _PROPOSALS,
    "refine_proposals": _PROPOSALS._replace(path="results[*].proposal"),
    "sync_audiences": _Place("audience", "audiences[*]", "audience_id"),
    "sync_event_sources": _Place(
        "event_source", "event_sources[*]", "event_source_id", "health.status"
    ),
}
BUY_WRITES = frozenset(
    {"create_media_buy", "update_media_buy", "buy_products", "accept_proposal", "control_media_buy"}
)
# The id that a controller call names, and the kind of resource that it is.
_CONTROLLED = {
    "media_buy_id": "media_buy",
    "creative_id": "creative",
    "account_id": "account",
    "session_id": "si_session",
    "audience_id": "audience",
    "catalog_item_id": "catalog_item",
}


def is_current(observation: Observation) -> bool:
    """Whether the reply tells how things stand now. A replay or a dry run does not."""
    if not observation.exchange or not observation.exchange.succeeded:
        return False
    stale = observation.response.get("replayed"), observation.request.get("dry_run")
    return not any(flag is True for flag in stale)


def sightings(observation: Observation) -> Iterator[Sighting]:
    """An empty status means that what was known of the resource no longer holds."""
    if not observation.exchange or not is_current(observation):
        return
    task = observation.exchange.operation
    found = _arranged(observation.request) if task == CONTROLLER else _read(task, observation)
    for kind, parent, resource_id, status in found:
        if as_text(resource_id) and isinstance(status, str):
            resource = Resource(observation.step.agent, kind, resource_id, as_text(parent))
            yield Sighting(resource, status, arranged=task == CONTROLLER)


_Found = Iterator[tuple[str, Json, Json, Json]]  # type, parent, id, status


def _read(task: str, observation: Observation) -> _Found:
    reply = observation.response
    if task in BUY_WRITES:
        yield "media_buy", "", reply.get("media_buy_id"), _status_after_write(reply)
    if place := _PLACES.get(task):
        for item in objects_in(paths.resolve_all(reply, place.path)):
            status = paths.resolve(item, place.status_path)
            if item.get("action") != "failed":
                gone = item.get("action") == "deleted"
                yield place.type, "", item.get(place.id_key), "" if gone else status
    if task == "get_media_buys":
        for package in objects_in(paths.resolve_all(reply, "media_buys[*].packages[*]")):
            for approval in objects_in(package.get("creative_approvals")):
                ids = package.get("package_id"), approval.get("creative_id")
                yield "creative_approval", *ids, approval.get("approval_status")
    if task == "sync_catalogs":
        for catalog in objects_in(reply.get("catalogs")):
            for item in objects_in(catalog.get("item_issues")):
                ids = catalog.get("catalog_id"), item.get("item_id")
                yield "catalog_item", *ids, item.get("status")


def _status_after_write(reply: JsonObject) -> Json:
    if "media_buy_status" in reply:
        return reply["media_buy_status"]
    # Before 3.1 the buy's status is in `status`, where `completed` may only mean that the task is.
    return None if reply.get("status") == "completed" else reply.get("status")


def _arranged(request: JsonObject) -> _Found:
    scenario, params = as_text(request.get("scenario")), as_object(request.get("params"))
    if scenario.startswith(("force_", "seed_")):
        status = params.get("status") or as_object(params.get("fixture")).get("status")
        for key, kind in _CONTROLLED.items():
            if kind.removeprefix("si_") in scenario:
                yield kind, "", params.get(key), as_text(status)
