"""Cases for the rules that judge the probes of `extra_every_task`."""

from dataclasses import replace

from adcp_grade.core.exchange import Round
from adcp_grade.core.jsonvalue import MISSING
from adcp_grade.rules import probe_labels as labels
from tests.rules.cases import ACCOUNT, Turn, case, refusal

LIST = {"list_id": "l1", "name": "One", "description": "Ours"}
ASK = {"account": ACCOUNT, "list_id": "l1"}
ORDER = {"idempotency_key": "k1", "name": "One", "description": "Ours"}
SHOWN = {"@data": {"list": LIST}, "@is_error": False}
STRANGER = {"caller": "second_principal"}


def probe(label, task, request, reply, field="", **exchange):
    return Turn(task, request, reply, exchange, {"probe": label, "field": field})


def refused(label, task, request, code, field="", **exchange):
    reply = refusal(code).reply
    return probe(label, task, request, reply, field, is_error=True, **exchange)


def not_found(label, request=ASK, **exchange):
    code = "REFERENCE_NOT_FOUND"
    return refused(label, "get_property_list", request, code, "list_id", **exchange)


def listing(label, *names, after=None, **page):
    request = {"pagination": {"cursor": after}} if after else {}
    reply = {"lists": [{"list_id": name} for name in names], "pagination": page}
    return probe(label, "list_property_lists", request, reply)


def read_back(**shown):
    return probe(labels.READ_BACK, "get_property_list", ASK, {"list": LIST | shown})


def presenting(token):
    return [Round(method="POST", url="", request_headers={"authorization": f"Bearer {token}"})]


MADE_UP = "invalid-0123456789abcdef"
IMPOSTOR = {"caller": "bad_credential", "status": 401, "rounds": presenting(MADE_UP)}
UNSUPPORTED = {"adcp_error.code": "VERSION_UNSUPPORTED"}
MAKE = probe("plain", "create_property_list", ORDER, {"list": LIST})
RENAME = probe(labels.CHANGE, "update_property_list", ASK | {"name": "Two"}, {"list": LIST})
DELETE = probe("plain", "delete_property_list", ASK, {"deleted": True})
RACING = probe(labels.RACE, "create_property_list", ORDER, {"list": LIST})
NO_BUYS = {"media_buy_ids": ["b1"]}, {"media_buys": []}, "media_buy_ids"

CASES = {
    "task_needs_a_credential": case(
        refused(labels.NO_CREDENTIAL, "get_property_list", ASK, "AUTH_MISSING", caller="anonymous"),
        breaks=[SHOWN, {"adcp_error.code": "IDEMPOTENCY_CONFLICT"}],
    ),
    "auth_code_fits_the_cause": case(
        refused("", "get_property_list", ASK, "AUTH_INVALID", **IMPOSTOR),
        breaks=[
            {"adcp_error.code": "AUTH_MISSING"},
            {"adcp_error.code": "INVALID_REQUEST"},
            {"@caller": "anonymous"},
        ],
        allows=[
            {"adcp_error.code": "AUTH_REQUIRED"},
            {"adcp_error.code": "AUTH_MISSING", "@caller": "anonymous"},
            {"adcp_error.code": "AUTH_MISSING", "@rounds": presenting("")},
        ],
    ),
    "refused_credential_is_not_echoed": case(
        refused("", "get_property_list", ASK, "AUTH_INVALID", **IMPOSTOR),
        breaks=[
            {"@envelope": {"error": f"{MADE_UP} is unknown"}},
            {"@headers": {"www-authenticate": f'Bearer error_description="{MADE_UP}"'}},
        ],
    ),
    "validation_precedes_key": case(
        refused(labels.MALFORMED_RETRY, MAKE.task, {"idempotency_key": "k1"}, "INVALID_REQUEST"),
        breaks=[{"adcp_error.code": "IDEMPOTENCY_CONFLICT"}, {"replayed": True}],
    ),
    "failure_is_not_replayed": case(
        refused("plain", MAKE.task, ORDER, "INVALID_STATE"), breaks=[{"replayed": True}]
    ),
    "mistake_is_called_invalid": case(
        MAKE,
        replace(
            refusal(task=MAKE.task),
            purpose={"probe": labels.SHORT_KEY, "field": "idempotency_key", "is_malformed": True},
        ),
        breaks=[{"adcp_error.code": "IDEMPOTENCY_KEY_REQUIRED"}],
        allows=[{"adcp_error.code": "VALIDATION_ERROR"}, {"adcp_error.code": "RATE_LIMITED"}],
    ),
    "other_version_is_refused": case(
        refused(labels.OTHER_VERSION, "get_property_list", ASK, "VERSION_UNSUPPORTED"),
        breaks=[SHOWN, {"adcp_error.code": "INVALID_REQUEST"}],
        allows=[{"adcp_error.code": "RATE_LIMITED"}],
    ),
    "declared_version_is_served": case(
        refusal(request={"adcp_major_version": 3, "adcp_version": "3.1"}),
        breaks=[UNSUPPORTED, UNSUPPORTED | {"request:adcp_version": MISSING}],
        allows=[
            UNSUPPORTED | {"request:adcp_version": "3.2"},
            UNSUPPORTED | {"request:adcp_major_version": 2},
        ],
    ),
    "task_checks_the_credential": case(
        refused(
            labels.MADE_UP_CREDENTIAL,
            "get_property_list",
            ASK,
            "AUTH_INVALID",
            caller="bad_credential",
        ),
        breaks=[SHOWN],
    ),
    "foreign_account_is_refused": case(
        MAKE, listing(labels.OTHER_ACCOUNT, "l2"), breaks=[{"lists[0].list_id": "l1"}]
    ),
    "other_principal_is_kept_out": case(
        MAKE, not_found(labels.OTHER_PRINCIPAL, **STRANGER), breaks=[SHOWN]
    ),
    "not_yours_looks_like_not_found": case(
        not_found(labels.OTHER_PRINCIPAL, **STRANGER),
        not_found(labels.STRANGERS_UNKNOWN_ID, {"list_id": "l9"}, **STRANGER),
        breaks=[
            {"adcp_error.code": "PERMISSION_DENIED"},
            {"adcp_error.message": "There is none."},
            {"adcp_error.suggestion": "Ask for access."},
            {"@status": 404},
            {"@headers": {"etag": '"1"'}},
        ],
        allows=[{"@headers": {"set-cookie": "a=1", "x-b3-sampled": "1"}}],
    ),
    "unknown_id_is_refused": case(
        probe(labels.UNKNOWN_ID, "get_media_buys", *NO_BUYS),
        breaks=[{"media_buys": [{"media_buy_id": "b1"}]}],
        allows=[{"errors": [{"code": "MEDIA_BUY_NOT_FOUND", "media_buy_id": "b1"}]}],
    ),
    "unknown_id_gets_its_code": case(
        not_found(labels.UNKNOWN_ID),
        breaks=[{"adcp_error.code": "INVALID_STATE"}, {"adcp_error.field": "account"}],
        allows=[{"adcp_error.field": "list_id"}],
    ),
    "created_is_read_back": case(
        MAKE, read_back(), breaks=[{"list": MISSING}, {"@data": not_found("").reply}]
    ),
    "update_keeps_other_fields": case(
        MAKE,
        read_back(),
        RENAME,
        read_back(name="Two"),
        breaks=[{"list.description": MISSING}, {"list.name": "One"}],
        allows=[{"list.updated_at": "now"}],
    ),
    "created_is_listed": case(
        MAKE, listing(labels.WHOLE_LIST, "l0", "l1"), breaks=[{"lists[1].list_id": "l2"}]
    ),
    "ended_resource_is_refused": case(MAKE, DELETE, not_found(labels.AFTER_END), breaks=[SHOWN]),
    "pages_end_without_gaps": case(
        listing(labels.WHOLE_LIST, "a", "b", "c"),
        listing(labels.NEXT_PAGE, "a", has_more=True, cursor="n"),
        listing(labels.NEXT_PAGE, "b", "c", after="n", has_more=False),
        breaks=[{"lists": [{"list_id": "c"}]}, {"@data": refusal().reply}],
    ),
    "creative_status_filter_honoured": case(
        Turn(
            "list_creatives",
            {"filters": {"statuses": ["archived"]}},
            {"creatives": [{"status": "archived"}]},
        ),
        breaks=[{"creatives[0].status": "approved"}],
        allows=[{"creatives[0].status": "approved", "request:filters": {}}],
    ),
    "key_conflict_is_named": case(
        MAKE,
        refused(labels.KEY_REUSE, MAKE.task, ORDER | {"ext": {}}, "IDEMPOTENCY_CONFLICT"),
        breaks=[{"adcp_error.code": "INVALID_STATE"}],
        allows=[{"adcp_error.code": "RATE_LIMITED"}],
    ),
    "concurrent_retry_acts_once": case(
        RACING,
        probe(labels.RACE, RACING.task, ORDER, {"list": LIST, "replayed": True}),
        breaks=[{"replayed": MISSING}, {"@data": refusal("IDEMPOTENCY_CONFLICT").reply}],
        allows=[{"@data": refusal("IDEMPOTENCY_IN_FLIGHT").reply}],
    ),
    "envelope_field_is_accepted": case(
        probe(labels.ENVELOPE, "get_property_list", ASK, {"list": LIST}, "context_id"),
        breaks=[{"@data": refusal().reply}, {"@data": refusal("UNSUPPORTED_FEATURE").reply}],
        allows=[
            {"@data": refusal(message="That context has expired.").reply},
            {"@data": refusal("RATE_LIMITED").reply},
        ],
    ),
    "enum_value_is_accepted": case(
        refused(
            labels.ENUM_VALUE, "list_accounts", {"status": "closed"}, "INVALID_REQUEST", "status"
        ),
        breaks=[{"adcp_error.message": "status must be one of: active"}],
    ),
}
