"""Cases of the rules on generated requests."""

from adcp_grade.spec.awkward import UNLISTED_TEXT
from tests.rules.cases import MISSING, Turn, case

PROBE = {"probe": "a generated request", "expects": "either"}
ORDER = {"packages": [{"product_id": "p", "budget": "lots"}]}
READ = {"media_buy_ids": ["b"]}
BOOKED = {"adcp_error": MISSING, "media_buy_id": "b"}


def broken(field, expects):
    return PROBE | {"is_malformed": True, "field": field, "expects": expects}


def shown(budget):
    buy = {"media_buy_id": "b", "packages": [{"package_id": "k", "budget": budget}]}
    return Turn("get_media_buys", READ, {"media_buys": [buy]}, purpose=PROBE)


def refused(task, request, purpose):
    return Turn(task, request, {"adcp_error": {"code": "INVALID_REQUEST"}}, purpose=purpose)


def synced(name, action="updated"):
    request = {"creatives": [{"creative_id": "c", "name": name}]}
    reply = {"creatives": [{"creative_id": "c", "action": action}]}
    return Turn("sync_creatives", request, reply, purpose=PROBE | {"has_fresh_key": True})


def listed(name):
    return Turn("list_creatives", {}, {"creatives": [{"creative_id": "c", "name": name}]})


CASES = {
    "agent_does_not_crash": case(
        refused("get_products", {"brief": ""}, PROBE),
        breaks=[{"adcp_error.code": "INTERNAL_ERROR"}],
        allows=[{"adcp_error.code": "UNSUPPORTED_FEATURE"}],
    ),
    "invalid_write_is_refused": case(
        refused("create_media_buy", ORDER, broken("packages[0].budget", "refusal")),
        breaks=[BOOKED],
    ),
    "unread_field_is_validated": case(
        refused("create_media_buy", {"po_number": 7}, broken("po_number", "either")),
        breaks=[BOOKED],
    ),
    "read_is_validated": case(
        refused("list_accounts", {"status": UNLISTED_TEXT}, broken("status", "either")),
        breaks=[{"adcp_error": MISSING, "accounts": []}],
        allows=[{"adcp_error": MISSING, "accounts": [], "request:status": None}],
    ),
    "synced_name_is_kept": case(
        synced("One", "created"),
        synced("Two"),
        listed("Two"),
        breaks=[{"creatives[0].name": "One"}],
        allows=[
            {"creatives[0].name": "Two (300x250)"},
            {"creatives[0].name": "One", "request:account": {"account_id": "another"}},
        ],
    ),
    "refused_write_changes_nothing": case(
        shown(1000),
        refused("update_media_buy", {"media_buy_id": "b", "packages": [{"budget": 5}]}, PROBE),
        shown(1000),
        breaks=[{"media_buys[0].packages[0].budget": 5}],
        allows=[{"media_buys[0].status": "active"}],
    ),
}
