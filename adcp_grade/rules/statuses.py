"""The statuses that replies report of resources, and what is remembered of them."""

from collections.abc import Iterator
from typing import NamedTuple

from adcp_grade.core import paths
from adcp_grade.core.exchange import Exchange
from adcp_grade.core.jsonvalue import Json, JsonObject, as_object, as_text, objects_in
from adcp_grade.core.recent import Recent
from adcp_grade.rules.replies import account_named, may_be_one_account
from adcp_grade.spec.lifecycles import graph_of
from adcp_grade.spec.tasks import CONTROLLER


class Resource(NamedTuple):
    scope: str  # storyboards may run side by side
    agent: str  # ids are unique only within one agent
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


_MAX_RESOURCES = 10_000


class Anchor(NamedTuple):
    """A status in a resource's lifecycle, and where it was seen."""

    status: str
    step_id: str
    account: JsonObject  # as the request named it; empty if it named none


class Statuses:
    def __init__(self) -> None:
        self._latest: Recent[Resource, str] = Recent(_MAX_RESOURCES)
        self._anchors: Recent[Resource, list[Anchor]] = Recent(_MAX_RESOURCES)

    def latest(self, asker: Exchange, kind: str, resource_id: str) -> str:
        """As last reported to the calls that the asker belongs with. Empty if it never was."""
        return self._latest.get(Resource(asker.purpose.scope, asker.agent, kind, resource_id), "")

    def anchors(self, resource: Resource, request: JsonObject) -> list[Anchor]:
        """Those that may be of the request's account: two may each have a resource of one id."""
        account = _owner(resource, request)
        earlier = self._anchors.get(resource, [])
        return [each for each in earlier if may_be_one_account(each.account, account)]

    def note(self, exchange: Exchange, version: str) -> None:
        request, step_id = as_object(exchange.request), step_id_of(exchange)
        for resource, status, arranged in sightings(exchange):
            self._latest[resource._replace(parent="")] = status
            if not status or arranged:
                self._anchors.pop(resource, None)
            if status not in graph_of(resource.type, version):
                continue
            own, account = self.anchors(resource, request), _owner(resource, request)
            if len(own) == 1:
                account = account or own[0].account
            others = [each for each in self._anchors.get(resource, []) if each not in own]
            self._anchors[resource] = [*others, Anchor(status, step_id, account)]


def _owner(resource: Resource, request: JsonObject) -> JsonObject:
    return {} if resource.type == "account" else account_named(request)


def step_id_of(exchange: Exchange) -> str:
    return exchange.purpose.test_id.rpartition("/")[2]


def is_current(exchange: Exchange) -> bool:
    """Whether the reply tells how things stand now. A replay or a dry run does not."""
    stale = exchange.fields.get("replayed"), as_object(exchange.request).get("dry_run")
    return exchange.succeeded and not any(flag is True for flag in stale)


def sightings(exchange: Exchange) -> Iterator[Sighting]:
    """An empty status means that what was known of the resource no longer holds."""
    if not is_current(exchange):
        return
    is_arranged = exchange.operation == CONTROLLER
    if is_arranged:
        found = _arranged(as_object(exchange.request))
    else:
        found = _read(exchange.operation, exchange.fields)
    where = exchange.purpose.scope, exchange.agent
    for kind, parent, resource_id, status in found:
        if as_text(resource_id) and isinstance(status, str):
            resource = Resource(*where, kind, resource_id, as_text(parent))
            yield Sighting(resource, status, is_arranged)


_Found = Iterator[tuple[str, Json, Json, Json]]  # type, parent, id, status


def _read(task: str, reply: JsonObject) -> _Found:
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
