"""For each rule: conforming traffic, and the edits to its last reply that must break the rule."""

from dataclasses import dataclass, field

from adcp_grade.core.exchange import Round
from adcp_grade.core.jsonvalue import MISSING
from adcp_grade.rules.media_buy.booking import OPEN_STATUSES

ACCOUNT = {"brand": {"domain": "a.example"}, "operator": "b.example", "sandbox": True}
START, END = "2099-01-01T00:00:00Z", "2099-02-01T00:00:00Z"
CONFIRMED = "2030-01-01T10:00:00.123456Z"
CONTEXT = {"trace": "t", "count": 1}


@dataclass
class Turn:
    task: str
    request: dict
    reply: dict
    exchange: dict = field(default_factory=dict)
    purpose: dict = field(default_factory=dict)


def case(*turns, **fields):
    """See test_cases.py for the fields."""
    return {"turns": turns, **fields}


def refusal(code="INVALID_REQUEST", request=None, task="get_products", **fields):
    error = {"code": code, "message": "No.", "recovery": "correctable", **fields}
    reply = {"status": "failed", "adcp_error": error, "errors": [error], "context": CONTEXT}
    return Turn(task, {"context": CONTEXT, **(request or {})}, reply, {"is_error": True})


OPTION = {"pricing_option_id": "cpm", "currency": "EUR", "fixed_price": 5}
PRODUCT = {
    "product_id": "p1",
    "delivery_type": "guaranteed",
    "channels": ["ctv", "olv"],
    "pricing_options": [OPTION],
    "reporting_capabilities": {"available_metrics": ["clicks"]},
}


def products(request=None, **reply):
    reply = {"products": [PRODUCT, {**PRODUCT, "product_id": "p2"}], **reply}
    return Turn("get_products", request or {}, reply)


ORDERED = [
    {"product_id": "p1", "pricing_option_id": "cpm", "budget": 100, "context": {"line": 1}},
    {"product_id": "p2", "pricing_option_id": "cpm", "budget": 50, "pacing": "even"},
]
PACKAGES = [{"package_id": f"k{n}", **each, "end_time": END} for n, each in enumerate(ORDERED)]
BOOKED = {"media_buy_id": "b1", "revision": 3, "confirmed_at": CONFIRMED, "total_budget": 150}


def book(key="key-1", request=None, **reply):
    order = {"idempotency_key": key, "account": ACCOUNT, "start_time": START, "end_time": END}
    order |= {"packages": ORDERED, "context": CONTEXT, **(request or {})}
    booked = BOOKED | {"media_buy_status": "active", "creative_deadline": START}
    return Turn("create_media_buy", order, booked | {"packages": PACKAGES} | reply)


def update(change, **reply):
    request = {"account": ACCOUNT, "media_buy_id": "b1", **change}
    return Turn("update_media_buy", request, {"media_buy_id": "b1", "revision": 4, **reply})


def read(request=None, **shown):
    buy = BOOKED | {"status": "active", "currency": "EUR", "start_time": START, "end_time": END}
    buy |= {"packages": PACKAGES, "context": CONTEXT, **shown}
    request = {"account": ACCOUNT, "media_buy_ids": ["b1"]} if request is None else request
    return Turn("get_media_buys", request, {"media_buys": [buy]})


def page(after, *names, **pagination):
    request = {"pagination": {"max_results": 2, **({"cursor": after} if after else {})}}
    accounts = [{"account_id": name} for name in names]
    return Turn("list_accounts", request, {"accounts": accounts, "pagination": pagination})


RAISED = {**PACKAGES[0], "budget": 200}
RAISE = update({"packages": [{"package_id": "k0", "budget": 200}]}, affected_packages=[RAISED])
CANCEL = update({"canceled": True}, media_buy_status="canceled")
PAUSE = update({"paused": True}, media_buy_status="paused")
CANCELED = read(status="canceled", cancellation={"canceled_at": START, "canceled_by": "buyer"})
RETRY = book(request={"context": {"attempt": 2}}, replayed=True)
CONFLICT = refusal("IDEMPOTENCY_CONFLICT")
ROWS = [{"package_id": f"k{n}", "impressions": 10, "spend": 0.333} for n in (0, 1)]
TOTALS = {"impressions": 20, "spend": 0.67}
REPORT = Turn(
    "get_media_buy_delivery",
    {"media_buy_ids": ["b1"]},
    {
        "reporting_period": {"start": START, "end": END},
        "currency": "EUR",
        "aggregated_totals": {**TOTALS, "media_buy_count": 1},
        "media_buy_deliveries": [{"media_buy_id": "b1", "totals": TOTALS, "by_package": ROWS}],
    },
)
CREATIVE = {"creative_id": "c1", "action": "created"}
SYNC = Turn(
    "sync_creatives", {"account": ACCOUNT, "creatives": [CREATIVE]}, {"creatives": [CREATIVE]}
)
VERSIONED = products({"adcp_version": "3.1"}, adcp_version="3.0")
OMIT = {"scope": "product", "product_id": "p3", "action": "omit"}
REFINED = products(
    {"buying_mode": "refine", "refine": [OMIT]},
    refinement_applied=[{"scope": "product", "product_id": "p3"}],
)
BANK = {"accounts": [{"billing_entity": {"bank": {"iban": "GB82WEST12345698765432"}}}]}
BUY, PACKAGE, DELIVERY = "media_buys[0]", "media_buys[0].packages[0]", "media_buy_deliveries[0]"
MCP_RESULT = {"content": [{"type": "text", "text": "Done."}], "isError": False}
MCP_HEADERS = {"content-type": "Application/JSON; charset=utf-8"}
TERMS = {**ACCOUNT, "billing": "agent", "payment_terms": "net_30"}
ALL_OPEN = ["pending_creatives", "pending_start", "active", "paused"]
LEAKS = [
    'Traceback (most recent call last):\n  File "x.py", line 3',
    "TypeError: x is undefined\n    at handle (server.js:10:5)",
    "java.lang.NullPointerException at com.acme.Orders.book(Orders.java:42)",
    "cannot open /var/lib/seller/db.sqlite",
    "SELECT * FROM orders WHERE id = 1",
    'duplicate key value violates unique constraint "orders_pkey"',
    "TypeError: x\n    at new Promise (<anonymous>:1:2)",
    "cannot read /app/config/prod.yaml",
    "no route to 10.2.3.4:5432",
    "orders-db.prod.internal timed out",
    "postgres://app@db/orders refused",
    "select id, name from orders where tenant = 4",
    "no such table: orders",
    "UNIQUE constraint failed: orders.id",
    "Seq Scan on orders (cost=0.00..1.05)",
    "GET /orders?api_key=9f86d081884c failed",
    "orders.corp:8443 timed out",
]
SESSION = "0b6f3c1e-session-8a41"
IN_SESSION = Round(method="POST", url="", request_headers={"mcp-session-id": SESSION})
HARMLESS = (
    "Select a product from the catalog at https://seller.example/app/v1.2/list; /packages/0/budget "
    "is low at 10:30:00; 10.0.0.0/8 and http://192.168.1.9/hook are refused; "
    "see docs.internal.example, ext.acme.internal, /app/product/123 and /home/index.html; "
    "invalid date at start_time (got 2099-05-01T00:00:00)"
)

CASES = {
    "reply_has_payload": case(products(), breaks=[{"@data": None}]),
    "mcp_reply_is_well_formed": case(
        Turn(
            "get_signals",
            {},
            {"signals": []},
            {"envelope": {"result": MCP_RESULT}, "headers": MCP_HEADERS},
        ),
        breaks=[
            {"@headers": {"content-type": "text/html"}},
            {"@envelope": {"result": {}}},
            {"@envelope": {"result": {"content": ["Done."]}}},
            {"@envelope": {"result": MCP_RESULT | {"isError": "false"}}},
        ],
    ),
    "reply_fits_schema": case(
        products(status="completed"), breaks=[{"products": MISSING}, {"products[0]": 5}]
    ),
    "context_echoed": case(
        products({"context": CONTEXT}, context={"count": 1.0, "trace": "t"}),
        breaks=[{"context": MISSING}, {"context.count": True}, {"context.node": "n"}],
    ),
    "adapter_state_withheld": case(
        book(),
        breaks=[{"ctx_metadata": {"order": 1}}, {"packages[0].ctx_metadata": {}}],
        allows=[{"ext": {"acme": {"ctx_metadata": 1}}}],
    ),
    "context_echoed_on_error": case(refusal(), breaks=[{"context": MISSING}]),
    "context_not_invented": case(products(context=None), breaks=[{"context": {"a": 1}}]),
    "sandbox_acknowledged": case(book(sandbox=True), breaks=[{"sandbox": False}]),
    "major_version_served": case(VERSIONED, breaks=[{"adcp_version": "2.5"}]),
    "release_not_later": case(VERSIONED, breaks=[{"adcp_version": "3.2"}]),
    "write_only_fields_withheld": case(
        Turn("sync_accounts", BANK, {"accounts": []}),
        breaks=[BANK],
        allows=[{"note": "GB82WEST12345698765432", "request:note": "GB82WEST12345698765432"}],
    ),
    "error_is_structured": case(refusal(), breaks=[{"@data": None}, {"@data": {"error": "no"}}]),
    "error_is_well_formed": case(
        refusal(retry_after=5),
        breaks=[
            {"adcp_error.message": MISSING},
            {"errors[0].code": 400},
            {"adcp_error.recovery": "later"},
            {"adcp_error.source": "gateway"},
            {"adcp_error.issues": "many"},
            {"adcp_error.retry_after": 86400},
        ],
    ),
    "error_states_recovery": case(refusal(), breaks=[{"adcp_error.recovery": MISSING}]),
    "recovery_fits_code": case(refusal(), breaks=[{"adcp_error.recovery": "transient"}]),
    "error_code_form": case(refusal("X_ACME_SHUT"), breaks=[{"adcp_error.code": "not found"}]),
    "error_code_known": case(refusal("X_ACME_SHUT"), breaks=[{"adcp_error.code": "SHUT"}]),
    "error_is_flagged": case(refusal(), breaks=[{"@is_error": False}]),
    "error_status_is_failure": case(refusal(), breaks=[{"status": "completed"}]),
    "error_in_right_layer": case(refusal(), breaks=[{"@envelope": {"error": {"code": -32602}}}]),
    "error_in_both_layers": case(
        refusal(), breaks=[{"errors": MISSING}, {"adcp_error": MISSING}, {"errors[0].code": "X"}]
    ),
    "error_field_names_issue": case(
        refusal(field="packages[0].budget", issues=[{"pointer": "/packages/0/budget"}]),
        breaks=[
            {"adcp_error.field": "packages[1].budget"},
            {"adcp_error.field": "/packages/0/budget"},
            {"adcp_error.field": MISSING},
        ],
    ),
    "error_size": case(refusal(), breaks=[{"adcp_error.message": "long " * 1000}]),
    "error_hides_internals": case(
        refusal(message=HARMLESS, request={"url": "http://192.168.1.9/hook"}),
        breaks=[
            *({"adcp_error.message": leak} for leak in LEAKS),
            {"errors[0].details": {"stack": [LEAKS[0]]}},
            {"@error_text": LEAKS[1]},
            {"adcp_error.message": f"Lost in {SESSION}.", "@rounds": [IN_SESSION]},
        ],
    ),
    "retry_gets_first_reply": case(
        book(), RETRY, breaks=[{"media_buy_id": "b2"}, {"revision": 4}, {"@data": CONFLICT.reply}]
    ),
    "retry_is_marked": case(book(), RETRY, breaks=[{"replayed": MISSING}]),
    "first_reply_is_unmarked": case(book(replayed=False), breaks=[{"replayed": True}]),
    "key_reuse_is_refused": case(book(), RETRY, breaks=[{"@request": RETRY.request | {"po": "1"}}]),
    "unused_key_is_free": case(
        refusal(request=book().request, task="create_media_buy"),
        book(),
        breaks=[{"@data": CONFLICT.reply}],
    ),
    "buy_id_is_new": case(
        book(), book("key-2", media_buy_id="b2"), breaks=[{"media_buy_id": "b1"}]
    ),
    "buy_is_confirmed": case(book(confirmed_at=None), breaks=[{"revision": MISSING}]),
    "creative_deadline_given": case(book(), breaks=[{"creative_deadline": MISSING}]),
    "opening_status": case(
        book(request={"paused": True}, media_buy_status="pending_start"),
        breaks=[{"media_buy_status": "canceled"}, {"media_buy_status": "active"}],
    ),
    "packages_booked": case(
        book(), breaks=[{"packages": PACKAGES[:1]}, {"packages[1].package_id": "k0"}]
    ),
    "product_as_ordered": case(
        book(packages=PACKAGES[::-1]),
        breaks=[{"packages[0].product_id": "p9"}, {"packages[0].product_id": MISSING}],
    ),
    "budget_as_ordered": case(book(packages=PACKAGES[::-1]), breaks=[{"packages[0].budget": 51}]),
    "pricing_as_ordered": case(book(), breaks=[{"packages[0].pricing_option_id": "flat"}]),
    "flight_as_ordered": case(
        book(start_time="2099-01-01T00:00:00-05:00"),
        breaks=[{"packages[0].end_time": START}, {"start_time": END}],
    ),
    "package_context_echoed": case(book(), breaks=[{"packages[0].context": MISSING}]),
    "update_names_buy": case(PAUSE, breaks=[{"media_buy_id": "b2"}]),
    "offered_action_is_taken": case(
        book(valid_actions=["pause"]),
        refusal("CONFLICT", PAUSE.request, "update_media_buy"),
        breaks=[{"adcp_error.code": "INVALID_STATE"}, {"adcp_error.code": "MEDIA_BUY_NOT_FOUND"}],
    ),
    "update_changes_status": case(CANCEL, breaks=[{"media_buy_status": "active"}]),
    "revision_increases": case(book(), RAISE, breaks=[{"revision": 3}, {"revision": MISSING}]),
    "affected_packages_listed": case(RAISE, breaks=[{"affected_packages": []}]),
    "affected_packages_current": case(
        RAISE,
        breaks=[
            {"affected_packages[0].budget": 100},
            {"affected_packages[0]": {"package_id": "k0"}},
        ],
    ),
    "buy_is_readable": case(book(), CANCEL, CANCELED, breaks=[{"media_buys": []}]),
    "open_buy_is_listed": case(
        book(),
        PAUSE,
        read({"account": ACCOUNT, "status_filter": ALL_OPEN}),
        breaks=[{"media_buys": []}, {"media_buys": [], "request:status_filter": "paused"}],
        allows=[{"media_buys": [], "request:status_filter": ["active", "canceled"]}],
    ),
    "added_packages_kept": case(
        book(),
        update({"new_packages": ORDERED[:1]}),
        read(packages=[*PACKAGES, {"package_id": "k2"}]),
        breaks=[{f"{BUY}.packages": PACKAGES}],
    ),
    "packages_kept": case(
        book(), read(), breaks=[{f"{BUY}.packages": []}, {f"{PACKAGE}.product_id": "p9"}]
    ),
    "budget_kept": case(
        book(),
        RAISE,
        read(packages=[RAISED, PACKAGES[1]]),
        breaks=[{f"{PACKAGE}.budget": 100}, {f"{BUY}.packages[1].budget": 200}],
    ),
    "settings_kept": case(book(), read(), breaks=[{f"{BUY}.packages[1].pacing": "asap"}]),
    "flight_kept": case(book(), read(), breaks=[{f"{BUY}.end_time": "2099-03-01T00:00:00Z"}]),
    "status_kept": case(book(), PAUSE, read(status="paused"), breaks=[{f"{BUY}.status": "active"}]),
    "revision_kept": case(book(), RAISE, read(revision=5), breaks=[{f"{BUY}.revision": 3}]),
    "confirmation_time_kept": case(
        book(),
        read(confirmed_at="2030-01-01T11:00:00.123+01:00"),
        breaks=[{f"{BUY}.confirmed_at": "2030-01-01T10:00:00.126Z"}, {f"{BUY}.confirmed_at": None}],
    ),
    "buy_context_kept": case(book(), read(), breaks=[{f"{BUY}.context": MISSING}]),
    "package_context_kept": case(book(), read(), breaks=[{f"{PACKAGE}.context": {}}]),
    "currency_kept": case(products(), book(), read(), breaks=[{f"{BUY}.currency": "USD"}]),
    "total_budget_adds_up": case(book(), read(), breaks=[{f"{BUY}.total_budget": 100}]),
    "cancellation_recorded": case(
        book(), CANCEL, CANCELED, breaks=[{f"{BUY}.cancellation": MISSING}]
    ),
    "ended_buy_offers_nothing": case(CANCELED, breaks=[{f"{BUY}.valid_actions": ["resume"]}]),
    "flight_is_ordered": case(book(), read(), breaks=[{f"{BUY}.end_time": CONFIRMED}]),
    "history_is_ordered": case(
        read({"include_history": 2}, history=[{"revision": 2}, {"revision": 1}]),
        breaks=[{f"{BUY}.history[1].revision": 3}, {f"{BUY}.history[2]": {"revision": 0}}],
    ),
    "snapshot_or_reason": case(
        read({"include_snapshot": True}, packages=[{"snapshot_unavailable_reason": "LATER"}]),
        breaks=[{PACKAGE: {"package_id": "k0"}}],
    ),
    "period_is_ordered": case(REPORT, breaks=[{"reporting_period.end": CONFIRMED}]),
    "named_buy_is_reported": case(
        book(),
        Turn(
            REPORT.task,
            {**REPORT.request, "account": ACCOUNT, "status_filter": [*OPEN_STATUSES]},
            REPORT.reply,
        ),
        breaks=[{"media_buy_deliveries": []}, {f"{DELIVERY}.media_buy_id": "b2"}],
        allows=[
            {"media_buy_deliveries": [], "request:status_filter": MISSING},
            {"media_buy_deliveries": [], "request:start_date": "2020-01-01"},
        ],
    ),
    "delivery_by_package": case(
        book(),
        REPORT,
        breaks=[
            {f"{DELIVERY}.by_package": []},
            {f"{DELIVERY}.by_package": [], f"{DELIVERY}.totals.impressions": 0},
            {f"{DELIVERY}.by_package": [], f"{DELIVERY}.status": "pending_start"},
        ],
        allows=[
            {
                f"{DELIVERY}.by_package": [],
                f"{DELIVERY}.totals.impressions": 0,
                f"{DELIVERY}.status": "pending_creatives",
            }
        ],
    ),
    "delivery_packages_belong": case(
        book(), REPORT, breaks=[{f"{DELIVERY}.by_package[0].package_id": "k9"}]
    ),
    "delivery_currency": case(products(), book(), REPORT, breaks=[{"currency": "USD"}]),
    "totals_add_up": case(REPORT, breaks=[{f"{DELIVERY}.totals.spend": 2}]),
    "aggregate_adds_up": case(
        REPORT,
        breaks=[{"aggregated_totals.impressions": 21}, {"aggregated_totals.media_buy_count": 2}],
    ),
    "ids_are_unique": case(
        products(),
        breaks=[{"products[1].product_id": "p1"}, {"products[0].pricing_options[1]": OPTION}],
    ),
    "page_size_honoured": case(page("", "a", "b", has_more=False), breaks=[{"accounts[2]": {}}]),
    "cursor_matches_has_more": case(
        page("", "a", has_more=True, cursor="c"),
        breaks=[{"pagination.cursor": MISSING}, {"pagination.has_more": False}],
    ),
    "cursor_advances": case(
        page("", "a", cursor="c"), page("c", "b"), breaks=[{"accounts[0].account_id": "a"}]
    ),
    "counts_agree": case(
        page("", "a", has_more=False, total_count=1),
        breaks=[
            {"pagination.total_count": 2},
            {"pagination.has_more": True},
            {"query_summary.returned": 0},
        ],
    ),
    "id_filter_honoured": case(read(), breaks=[{f"{BUY}.media_buy_id": "b2"}]),
    "status_filter_honoured": case(
        read({"status_filter": "active"}), breaks=[{f"{BUY}.status": "paused"}]
    ),
    "default_status_filter": case(read({}), breaks=[{f"{BUY}.status": "paused"}]),
    "name_search_honoured": case(
        Turn("list_creative_formats", {"name_search": "BAN"}, {"formats": [{"name": "A banner"}]}),
        breaks=[{"formats[0].name": "Video"}],
    ),
    "synced_creative_is_listed": case(
        SYNC,
        Turn(
            "list_creatives", {"account": ACCOUNT, "filters": {"creative_ids": ["c1"]}}, SYNC.reply
        ),
        breaks=[{"creatives": []}],
    ),
    "delivery_type_filter": case(
        products({"filters": {"delivery_type": "guaranteed"}}),
        breaks=[{"products[1].delivery_type": "non_guaranteed"}],
    ),
    "channel_filter": case(
        products({"filters": {"channels": ["ctv", "radio"]}}),
        breaks=[{"products[1].channels": ["olv"]}],
    ),
    "fixed_price_filter": case(
        products({"filters": {"is_fixed_price": True}}),
        breaks=[{"products[0].pricing_options[1]": {"floor_price": 1}}],
    ),
    "currency_filter": case(
        products({"filters": {"pricing_currencies": ["EUR"]}}),
        breaks=[{"products[0].pricing_options[0].currency": "USD"}],
    ),
    "metrics_filter": case(
        products({"filters": {"required_metrics": ["clicks", "spend"]}}),
        breaks=[{"products[0].reporting_capabilities.available_metrics": ["views"]}],
    ),
    "omitted_stays_out": case(
        REFINED,
        breaks=[{"products[0].product_id": "p3"}],
        allows=[{"products[0].product_id": "p3", "request:buying_mode": "wholesale"}],
    ),
    "refinement_answers_each_ask": case(REFINED, breaks=[{"refinement_applied": []}]),
    "allocations_add_up": case(
        products(proposals=[{"allocations": [{"allocation_percentage": 33.3}] * 3}]),
        breaks=[{"proposals[0].allocations[0].allocation_percentage": 20}],
    ),
    "anonymous_catalogue_is_public": case(
        products(cache_scope="public"), breaks=[{"cache_scope": "account"}]
    ),
    "unchanged_needs_condition": case(
        Turn("get_products", {"if_wholesale_feed_version": "v"}, {"unchanged": True}),
        breaks=[{"@request": {}}, {"products": [PRODUCT]}],
    ),
    "each_item_answered": case(SYNC, breaks=[{"creatives[0].creative_id": "c2"}]),
    "account_terms_as_asked": case(
        Turn("sync_accounts", {"accounts": [TERMS]}, {"accounts": [TERMS]}),
        breaks=[
            {"accounts[0].billing": "operator"},
            {"accounts[0].payment_terms": "prepay"},
            {"accounts[0].billing": "operator", "request:accounts[0].brand.industries": ["toys"]},
        ],
    ),
    "events_are_counted": case(
        Turn("log_event", {"events": [{}, {}]}, {"events_received": 2, "events_processed": 1}),
        breaks=[{"events_received": 1}, {"events_processed": 3}],
    ),
}

CAPABILITIES = {
    "adcp": {
        "major_versions": [3],
        "supported_versions": ["3.1"],
        "idempotency": {"supported": True},
    },
    "supported_protocols": ["media_buy", "signals"],
    "specialisms": ["signal-marketplace"],
    "media_buy": {"audience_targeting": {}, "reporting_delivery_methods": ["webhook"]},
    "creative": {"bills_through_adcp": True},
    "webhook_signing": {
        "supported": True,
        "profile": "adcp/webhook-signing/v1",
        "algorithms": ["ed25519"],
        "delivery_retry_horizon_seconds": 86400,
    },
    "account": {"sandbox": True},
}
TOOLS = {
    *("get_adcp_capabilities", "get_products", "list_creative_formats", "create_media_buy"),
    *("update_media_buy", "get_media_buys", "get_media_buy_delivery", "sync_accounts"),
    *("provide_performance_feedback", "sync_audiences", "get_signals", "activate_signal"),
}
# What breaks each rule on declarations: a tool that is taken away, or an edit to the capabilities.
DECLARATIONS = {
    "protocol_tools_offered": "get_media_buy_delivery",
    "formats_tool_offered": "list_creative_formats",
    "feedback_tool_offered": "provide_performance_feedback",
    "account_tool_offered": "sync_accounts",
    "charging_agent_has_accounts": "sync_accounts",
    "specialism_tools_offered": "activate_signal",
    "capability_tools_offered": "sync_audiences",
    "protocols_declared": {"supported_protocols": ["signals"]},
    "specialism_protocols_declared": {"supported_protocols": ["media_buy"]},
    "versions_agree": {"adcp.major_versions": [2]},
}
