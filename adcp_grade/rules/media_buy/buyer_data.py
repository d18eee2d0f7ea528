"""Rules on what a buyer syncs to a seller: audiences, catalogs and event sources."""

import msgspec
from msgspec import Struct

from adcp_grade.core import paths
from adcp_grade.core.jsonvalue import as_text, objects_in, same
from adcp_grade.core.recent import Recent
from adcp_grade.rules.base import Call, Findings, Group, expect
from adcp_grade.rules.replies import MAX_ITEMS, MAX_TEXT
from adcp_grade.rules.rows import (
    above,
    among,
    any_of,
    below,
    differs,
    equals,
    field,
    not_empty,
    required,
)
from adcp_grade.rules.values import digest

rule = Group("buyer_data", "media-buy/specification")
_CATALOGS = "media-buy/task-reference/sync_catalogs"
_IS_STORED = among("action", ["created", "updated", "unchanged"])
_AUDIENCES = "media-buy/task-reference/sync_audiences"
_DECLARED_MINIMUM = field("capabilities:media_buy.audience_targeting.minimum_audience_size")
_IS_SMALL = any_of(
    below("matched_count", field("minimum_size")), below("matched_count", _DECLARED_MINIMUM)
)
_ITEM = ("catalog_id", "catalog_generation", "item_id")
# Each list of a request on item availability, its list in the reply, and the fields echoed.
_AVAILABILITY = (
    ("item_availability_updates", "item_availability_updates", (*_ITEM, "action")),
    ("item_availability_queries", "item_availability_states", _ITEM),
)

rule.row(
    "audience_has_status",
    "An audience that is stored has a matching status",
    "sync_audiences",
    each="audiences[*]",
    when=_IS_STORED,
    then=required("status"),
)
rule.row(
    "small_audience_says_so",
    "An audience below the minimum size is not ready",
    "sync_audiences",
    each="audiences[*]",
    when=_IS_SMALL,
    then=differs("status", "ready"),
    page=_AUDIENCES,
)
rule.row(
    "small_audience_is_not_suspended",
    "A new audience below the minimum size is not called suspended",
    "sync_audiences",
    each="audiences[*]",
    when=[equals("action", "created"), _IS_SMALL],
    then=differs("status", "suspended"),
    page=_AUDIENCES,
    since="3.1",
)
rule.row(
    "rejected_items_are_explained",
    "A catalog whose items were rejected lists their issues",
    "sync_catalogs",
    each="catalogs[*]",
    when=[among("action", ["created", "updated"]), above("items_rejected", 0)],
    then=not_empty("item_issues"),
)
rule.row(
    "catalog_is_counted",
    "A catalog that is stored has an item_count",
    "sync_catalogs",
    each="catalogs[*]",
    when=_IS_STORED,
    then=required("item_count"),
    page=_CATALOGS,
)
rule.row(
    "catalog_has_a_generation",
    "A seller with item availability gives each catalog a generation",
    "sync_catalogs",
    each="catalogs[*]",
    when=[
        equals("capabilities:media_buy.features.catalog_item_availability_updates", True),
        _IS_STORED,
    ],
    unless=equals("request:dry_run", True),
    then=required("catalog_generation"),
    page=_CATALOGS,
    since="3.2",
)


@rule.on(
    "success",
    "Item availability is answered at once, item by item",
    "sync_catalogs",
    page=_CATALOGS,
    since="3.2",
)
def availability_follows_request(call: Call) -> Findings:
    if not call.subject.profile.capability("media_buy.features.catalog_item_availability_updates"):
        return
    for asked_at, given_at, names in _AVAILABILITY:
        asked, given = objects_in(call.request.get(asked_at)), objects_in(call.reply.get(given_at))
        if asked:
            wanted = [[index, *map(item.get, names)] for index, item in enumerate(asked)]
            answered = [[item.get("request_index"), *map(item.get, names)] for item in given]
            message = "It does not answer each item of the request, in its place."
            yield expect(same(wanted, answered), given_at, message, wanted, answered)


class Sources(Struct):
    """The event sources that the seller manages, by storyboard and account."""

    managed: Recent[tuple[str, bytes], list[str]] = msgspec.field(default_factory=Recent)


def _account_of(call: Call) -> tuple[str, bytes]:
    return call.scope, digest(call.request.get("account"))


@rule.after("result", "sync_event_sources")
def note_managed_sources(call: Call) -> None:
    call.state(Sources).managed[_account_of(call)] = [
        as_text(source.get("event_source_id"))
        for source in objects_in(call.reply.get("event_sources"))[:MAX_ITEMS]
        if source.get("managed_by") == "seller"
        and len(as_text(source.get("event_source_id"))) <= MAX_TEXT
    ]


@rule.on("result", "The seller's own event sources are in every reply", "sync_event_sources")
def seller_sources_are_listed(call: Call) -> Findings:
    listed = paths.resolve_all(call.reply, "event_sources[*].event_source_id")
    for name in call.state(Sources).managed.get(_account_of(call), ()):
        message = "A source that the seller manages is left out."
        yield expect(name in listed, "event_sources", message, name, listed)
