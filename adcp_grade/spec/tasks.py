"""One row for each AdCP task.

The rows hold with no suite at hand, and tests compare them with each suite's manifest. A task
that has no row is described by the manifest, or failing that by its name.
"""

from typing import TYPE_CHECKING, Literal, NamedTuple

from adcp_grade.core.jsonvalue import JsonObject, as_object, as_text, objects_in, strings_in

if TYPE_CHECKING:
    from adcp_grade.spec.schemas import Schemas

CONTROLLER = "comply_test_controller"
CAPABILITIES = "get_adcp_capabilities"
POLLING_TASKS = ("get_task_status", "tasks_get", "tasks/get")

# A keyless write is idempotent by nature, and so takes no idempotency key.
Effect = Literal["read", "write", "keyless_write"]
Reach = Literal[
    "account",  # it takes a top-level `account`, and acts on that account's own state
    "catalog",  # it reads what the agent has for sale, which may be served to anyone
    "agent",  # a write that has no place for an account
    "",
]


class Task(NamedTuple):
    effect: Effect
    reach: Reach = ""
    items: str = ""  # the reply's list
    id_key: str = ""  # of an item of that list
    is_listing: bool = False  # the list is one of search results, which may come in pages
    protocol: str = ""  # empty for a task of every agent


def _listing(items: str, id_key: str, reach: Reach = "") -> Task:
    return Task("read", reach, items, id_key, is_listing=True)


def _list_tasks(kind: str) -> dict[str, Task]:
    return {
        f"create_{kind}_list": Task("write", "account"),
        f"get_{kind}_list": Task("read", "account"),
        f"update_{kind}_list": Task("write", "account"),
        f"delete_{kind}_list": Task("write", "account"),
        f"list_{kind}_lists": _listing("lists", "list_id"),
    }


_BY_PROTOCOL = {
    "": {
        CAPABILITIES: Task("read"),
        CONTROLLER: Task("keyless_write", "account"),
        **dict.fromkeys(POLLING_TASKS, Task("read")),
        "list_tasks": _listing("tasks", "task_id"),
        "sync_agent_notification_configs": Task("write", "agent"),
    },
    "accounts": {
        "sync_accounts": Task("write", "", "accounts", "account_id"),
        "list_accounts": _listing("accounts", "account_id"),
        "sync_governance": Task("write"),
        "get_account_financials": Task("read", "account"),
        "report_usage": Task("write"),
    },
    "media_buy": {
        "get_products": _listing("products", "product_id", "catalog"),
        "list_products": Task("read", "catalog", "products", "product_id"),
        "request_proposals": Task("write", "account"),
        "refine_proposals": Task("write"),
        "decline_proposals": Task("write"),
        "accept_proposal": Task("write", "account"),
        "buy_products": Task("write", "account"),
        "create_media_buy": Task("write", "account"),
        "update_media_buy": Task("write", "account"),
        "control_media_buy": Task("write", "account"),
        "get_media_buys": _listing("media_buys", "media_buy_id", "account"),
        "get_media_buy_delivery": _listing("media_buy_deliveries", "media_buy_id", "account"),
        "provide_performance_feedback": Task("write", "agent"),
        "sync_audiences": Task("write", "account", "audiences", "audience_id"),
        "sync_catalogs": Task("write", "account", "catalogs", "catalog_id"),
        "sync_event_sources": Task("write", "account", "event_sources", "event_source_id"),
        "log_event": Task("write", "agent"),
    },
    "creative": {
        "list_creative_formats": _listing("formats", "format_id", "catalog"),
        "list_transformers": Task("read", "catalog"),
        "build_creative": Task("write", "account"),
        "preview_creative": Task("read"),
        "validate_input": Task("read"),
        "sync_creatives": Task("write", "account", "creatives", "creative_id"),
        "list_creatives": _listing("creatives", "creative_id", "account"),
        "get_creative_delivery": Task("read", "account"),
        "get_creative_features": Task("read"),
    },
    "signals": {
        "get_signals": _listing("signals", "signal_agent_segment_id"),
        "activate_signal": Task("write", "account"),
    },
    "governance": {
        "sync_plans": Task("write", "agent", "plans", "plan_id"),
        "check_governance": Task("read"),
        "report_plan_outcome": Task("write", "agent"),
        "report_plan_adjustment": Task("write", "agent"),
        "get_plan_audit_logs": Task("read", "", "plans", "plan_id"),
        **_list_tasks("property"),
        **_list_tasks("collection"),
        "validate_property_delivery": Task("read"),
        "create_content_standards": Task("write", "agent"),
        "get_content_standards": Task("read"),
        "update_content_standards": Task("write", "agent"),
        "list_content_standards": _listing("standards", "standards_id"),
        "calibrate_content": Task("write", "agent"),
        "validate_content_delivery": Task("read"),
        "get_media_buy_artifacts": Task("read"),
    },
    "brand": {
        "get_brand_identity": Task("read"),
        "search_brands": Task("read"),
        "verify_brand_claim": Task("keyless_write"),
        "verify_brand_claims": Task("keyless_write"),
        "get_rights": Task("read"),
        "acquire_rights": Task("write", "account"),
        "update_rights": Task("write", "account"),
        "creative_approval": Task("write", "agent"),
    },
    "sponsored_intelligence": {
        "si_get_offering": Task("read"),
        "si_initiate_session": Task("write", "agent"),
        "si_send_message": Task("write", "agent"),
        "si_terminate_session": Task("keyless_write", "agent"),
    },
}
PROTOCOLS = tuple(name for name in _BY_PROTOCOL if name)
TASKS = {
    name: task._replace(protocol=protocol)
    for protocol, rows in _BY_PROTOCOL.items()
    for name, task in rows.items()
}
ACCOUNT_TASKS = frozenset(name for name, task in TASKS.items() if task.reach == "account")
CATALOG_TASKS = tuple(name for name, task in TASKS.items() if task.reach == "catalog")
LISTINGS = {name: task for name, task in TASKS.items() if task.is_listing}
ADDED_AFTER_3_0 = frozenset(
    {"get_task_status", "list_tasks", "sync_agent_notification_configs", "report_plan_adjustment"}
    | {"list_products", "buy_products", "control_media_buy", "list_transformers", "validate_input"}
    | {"request_proposals", "refine_proposals", "accept_proposal", "decline_proposals"}
    | {"search_brands", "verify_brand_claim", "verify_brand_claims"}
)

# Reads that need a credential and no argument, in the order that auth probes prefer them. A
# suite's schemas tell of any others.
PROBE_TASKS = (
    "list_creatives",
    "get_media_buy_delivery",
    "get_media_buys",
    "list_accounts",
    "list_property_lists",
    "list_collection_lists",
    "list_content_standards",
    "get_signals",
)

_READ_PREFIXES = ("get_", "list_", "search_", "validate_", "preview_", "check_", "si_get_")
_MANIFEST_PROTOCOLS = {
    "account": "accounts",
    **dict.fromkeys(("property", "collection", "content_standards"), "governance"),
}


def task_of(name: str, schemas: "Schemas | None" = None) -> Task:
    if name in TASKS:
        return TASKS[name]
    if schemas and schemas.task_entry(name):
        return from_manifest(name, schemas)
    return Task("read" if name.startswith(_READ_PREFIXES) else "write")


def from_manifest(name: str, schemas: "Schemas") -> Task:
    entry = schemas.task_entry(name)
    request = as_object(schemas.document(as_text(entry.get("request_schema"))))
    effect: Effect = "keyless_write"
    if entry.get("mutating") is False:
        effect = "read"
    elif "idempotency_key" in strings_in(request.get("required")):
        effect = "write"
    protocol = as_text(entry.get("protocol")).replace("-", "_")
    protocol = _MANIFEST_PROTOCOLS.get(protocol, protocol)
    return Task(effect, protocol=protocol if protocol in PROTOCOLS else "")


def protocol_of(task: str) -> str:
    return task_of(task).protocol


def is_write(task: str, request: JsonObject) -> bool:
    """Whether a call may change the agent's state. A task of unknown kind counts as a write."""
    if task == CONTROLLER:
        return not as_text(request.get("scenario")).startswith(("list_", "query_"))
    if task == "get_products":
        return any(entry.get("action") == "finalize" for entry in objects_in(request.get("refine")))
    return task_of(task).effect != "read"


def needs_idempotency_key(task: str, request: JsonObject) -> bool:
    return is_write(task, request) and task_of(task).effect != "keyless_write"
