"""The things that a buyer makes on an agent, and the tasks that act on each."""

from typing import NamedTuple


class Resource(NamedTuple):
    name: str  # its `x-entity` in the schemas
    id_field: str
    made_by: tuple[str, ...]
    batch: str = ""  # the list of a sync task. The buyer names such a resource itself
    changed_by: tuple[str, ...] = ()
    read_by: str = ""  # shows one, given its id
    listed_by: str = ""
    ended_by: str = ""


def _list_of(kind: str) -> Resource:
    return Resource(
        f"{kind}_list",
        "list_id",
        made_by=(f"create_{kind}_list",),
        changed_by=(f"update_{kind}_list",),
        read_by=f"get_{kind}_list",
        listed_by=f"list_{kind}_lists",
        ended_by=f"delete_{kind}_list",
    )


def _synced(name: str, id_field: str, batch: str, listed_by: str = "") -> Resource:
    return Resource(name, id_field, made_by=(f"sync_{batch}",), batch=batch, listed_by=listed_by)


RESOURCES = (
    Resource(
        "media_buy",
        "media_buy_id",
        made_by=("create_media_buy", "buy_products", "accept_proposal"),
        changed_by=("update_media_buy", "control_media_buy"),
        read_by="get_media_buys",
        listed_by="get_media_buys",
    ),
    _synced("creative", "creative_id", "creatives", listed_by="list_creatives"),
    _synced("audience", "audience_id", "audiences"),
    _synced("catalog", "catalog_id", "catalogs"),
    _synced("event_source", "event_source_id", "event_sources"),
    _synced("governance_plan", "plan_id", "plans"),
    _list_of("property"),
    _list_of("collection"),
    Resource(
        "content_standards",
        "standards_id",
        made_by=("create_content_standards",),
        changed_by=("update_content_standards",),
        read_by="get_content_standards",
        listed_by="list_content_standards",
    ),
    Resource(
        "si_session",
        "session_id",
        made_by=("si_initiate_session",),
        changed_by=("si_send_message",),
        ended_by="si_terminate_session",
    ),
    Resource("rights_grant", "rights_id", ("acquire_rights",), changed_by=("update_rights",)),
)


ENDING_TASKS = frozenset(each.ended_by for each in RESOURCES if each.ended_by)


def resource_made_by(task: str) -> Resource | None:
    return next((each for each in RESOURCES if task in each.made_by), None)


def resource_changed_by(task: str) -> Resource | None:
    return next((each for each in RESOURCES if task in (*each.changed_by, each.ended_by)), None)
