"""Cases of the rules on generated requests."""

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
    "refused_write_changes_nothing": case(
        shown(1000),
        refused("update_media_buy", {"media_buy_id": "b", "packages": [{"budget": 5}]}, PROBE),
        shown(1000),
        breaks=[{"media_buys[0].packages[0].budget": 5}],
        allows=[{"media_buys[0].status": "active"}],
    ),
}
