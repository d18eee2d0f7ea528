"""Facts about AdCP tasks that must hold even when no suite is at hand."""

from adcp_grade.core.jsonvalue import JsonObject, as_text, objects_in

CONTROLLER = "comply_test_controller"
CAPABILITIES = "get_adcp_capabilities"

_READ_PREFIXES = ("get_", "list_", "search_", "validate_", "preview_", "check_", "si_get_")
_POLLS = ("tasks_get", "tasks/get")
# Writes that are idempotent by nature, and so take no key.
_KEYLESS_WRITES = (CONTROLLER, "si_terminate_session", "verify_brand_claim", "verify_brand_claims")

POLLING_TASKS = ("get_task_status", *_POLLS)

# Tasks that take a top-level `account` and act on that account's own state.
ACCOUNT_TASKS = frozenset(
    {"create_media_buy", "update_media_buy", "get_media_buys", "get_media_buy_delivery"}
    | {"buy_products", "accept_proposal", "control_media_buy", "request_proposals"}
    | {"sync_creatives", "list_creatives", "build_creative", "get_creative_delivery"}
    | {"sync_audiences", "sync_catalogs", "sync_event_sources", "activate_signal"}
    | {"acquire_rights", "update_rights", "get_account_financials", CONTROLLER}
    | {
        f"{verb}_{kind}_list"
        for verb in ("create", "get", "update", "delete")
        for kind in ("property", "collection")
    }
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
# Reads of what an agent has for sale. It may serve them to anyone.
CATALOG_TASKS = ("get_products", "list_products", "list_creative_formats", "list_transformers")

# Each protocol, with the words that its tasks' names have. The first match counts.
PROTOCOLS = {
    "sponsored_intelligence": ("si_",),
    "accounts": ("account", "report_usage", "sync_governance"),
    "governance": ("_list", "content", "governance", "plan", "property", "artifacts"),
    "creative": ("creative", "transformers", "validate_input"),
    "signals": ("signal",),
    "brand": ("brand", "rights"),
    "media_buy": ("media_buy", "product", "proposal", "event", "audiences", "catalogs", "feedback"),
}


def protocol_of(task: str) -> str:
    """Empty for a task that belongs to every agent, or to none."""
    for protocol, words in PROTOCOLS.items():
        if any(word in task for word in words):
            return protocol
    return ""


def is_write(task: str, request: JsonObject) -> bool:
    """Whether a call may change the agent's state. A task of unknown kind counts as a write."""
    if task == CONTROLLER:
        return not as_text(request.get("scenario")).startswith(("list_", "query_"))
    if task == "get_products":
        return any(entry.get("action") == "finalize" for entry in objects_in(request.get("refine")))
    return not task.startswith(_READ_PREFIXES) and task not in _POLLS


def needs_idempotency_key(task: str, request: JsonObject) -> bool:
    return is_write(task, request) and task not in _KEYLESS_WRITES
