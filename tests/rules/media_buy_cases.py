"""Cases for the rules on products, media buys, reports, proposals and a buyer's data."""

from tests.rules.cases import (
    ACCOUNT,
    BUY,
    CONFIRMED,
    DELIVERY,
    END,
    MISSING,
    OPTION,
    ORDERED,
    PACKAGE,
    PACKAGES,
    PRODUCT,
    START,
    Turn,
    book,
    case,
    products,
    read,
    refusal,
    update,
)

P0 = "products[0]"
ROW = f"{DELIVERY}.by_package[0]"
VENDOR = {"vendor": {"domain": "meter.example"}, "metric_id": "attention"}
OTHER_VENDOR = VENDOR | {"vendor": {"domain": "gauge.example"}}
WHOLESALE = {"buying_mode": "wholesale"}
FEATURES = "media_buy.features"
HAS_AVAILABILITY = {f"{FEATURES}.catalog_item_availability_updates": True}


def offered(request=None, **terms):
    return Turn("get_products", request or {}, {"products": [PRODUCT | terms]})


def proposed(*allocations):
    return products(proposals=[{"proposal_id": "plan", "allocations": list(allocations)}])


def ordered(asked, confirmed, **reply):
    """An order of one package."""
    request = {"packages": [ORDERED[0] | asked]}
    return book(request=request, packages=[PACKAGES[0] | confirmed], **reply)


def report(request=None, row=None, **delivery):
    rows = [{"package_id": "k0", **(row or {})}]
    deliveries = [
        {"media_buy_id": "b1", "totals": {"impressions": 5}, "by_package": rows} | delivery
    ]
    reply = {"reporting_period": {"start": START, "end": END}, "media_buy_deliveries": deliveries}
    return Turn("get_media_buy_delivery", {"media_buy_ids": ["b1"], **(request or {})}, reply)


def day(number):
    return f"2099-01-{number:02}T00:00:00Z"


DEADLINES = {
    "booking_deadline": day(2),
    "cancellation_deadline": day(3),
    "material_deadlines": [{"due_at": day(4)}, {"due_at": day(6)}],
}
AT_DEADLINES = f"{P0}.installments[0].deadlines"
WINDOW = {"kind": "time", "start_time": START, "end_time": END}
FORECAST = {"points": [{"dimensions": [WINDOW, {"kind": "geo"}]}]}
AT_DIMENSIONS = f"{P0}.forecast.points[0].dimensions"
ADJUSTMENTS = [
    {"kind": "fee", "amount": 2},
    {"kind": "discount", "rate": 0.15},
    {"kind": "commission", "rate": 0.1},
]
BROKEN_DOWN = {
    "fixed_price": 11.9,
    "price_breakdown": {"list_price": 12, "adjustments": ADJUSTMENTS},
}
FINALIZE = [{"scope": "proposal", "proposal_id": name, "action": "finalize"} for name in "ab"]

PRODUCT_CASES = {
    "format_lists_agree": case(
        offered(format_ids=[{"id": "a"}], format_options=[{"v1_format_ref": [{"id": "a"}]}]),
        breaks=[{f"{P0}.format_ids[0].id": "b"}],
        allows=[
            {f"{P0}.format_ids": MISSING},
            {f"{P0}.format_ids[0].id": "b", "errors[0].code": "FORMAT_DECLARATION_DIVERGENT"},
        ],
    ),
    "placement_narrows_formats": case(
        offered(
            format_ids=[{"id": "a"}, {"id": "b"}],
            format_options=[{"format_kind": "image"}],
            placements=[
                {"format_ids": [{"id": "b"}], "format_options": [{"format_kind": "image"}]}
            ],
        ),
        breaks=[
            {f"{P0}.placements[0].format_ids[0].id": "c"},
            {f"{P0}.placements[0].format_options[0].format_kind": "html5"},
        ],
    ),
    "allowed_actions_are_unique": case(
        offered(allowed_actions=[{"action": "pause"}, {"action": "cancel"}]),
        breaks=[{f"{P0}.allowed_actions[1].action": "pause"}],
    ),
    "vendor_metrics_are_declared_once": case(
        offered(reporting_capabilities={"vendor_metrics": [VENDOR, OTHER_VENDOR]}),
        breaks=[
            {f"{P0}.reporting_capabilities.vendor_metrics[1]": VENDOR},
            {f"{P0}.vendor_metric_optimization.supported_metrics": [VENDOR, VENDOR]},
        ],
    ),
    "forecast_windows_run_forward": case(
        offered(forecast=FORECAST), breaks=[{f"{AT_DIMENSIONS}[0].end_time": START}]
    ),
    "deadlines_are_ordered": case(
        offered(installments=[{"scheduled_at": day(7), "deadlines": DEADLINES}]),
        breaks=[
            {f"{AT_DEADLINES}.cancellation_deadline": day(1)},
            {f"{AT_DEADLINES}.cancellation_deadline": day(5)},
            {f"{AT_DEADLINES}.material_deadlines[0].due_at": day(7)},
            {f"{P0}.installments[0].scheduled_at": day(5)},
        ],
    ),
    "installment_names_collection": case(
        offered(
            collections=[{"collection_ids": ["a", "b"]}], installments=[{"collection_id": "a"}]
        ),
        breaks=[{f"{P0}.installments[0].collection_id": MISSING}],
        allows=[{f"{P0}.installments[0]": {}, f"{P0}.collections[0].collection_ids": ["a"]}],
    ),
    "products_have_format_options": case(
        offered(format_options=[{}]),
        breaks=[{f"{P0}.format_options": MISSING}],
        allows=[{f"{P0}.format_options": MISSING, "request:fields": ["name"]}],
    ),
    "modified_product_is_custom": case(
        offered(targeting_resolution={"modifications": [{}]}, is_custom=True, expires_at=END),
        breaks=[{f"{P0}.is_custom": False}, {f"{P0}.expires_at": MISSING}],
    ),
    "included_placement_is_fixed": case(
        offered(placements=[{"mode": "targetable"}, {"mode": "included"}]),
        breaks=[{f"{P0}.overlay_support.placement_selection": True}],
    ),
    "allocation_names_a_product": case(
        proposed({"product_id": "p2"}), breaks=[{"proposals[0].allocations[0].product_id": "p9"}]
    ),
    "allocation_bounds_are_feasible": case(
        proposed(*[{"min_spend_target_percentage": 40, "max_spend_percentage": 60}] * 2),
        breaks=[
            {"proposals[0].allocations[0].min_spend_target_percentage": 70},
            {"proposals[0].allocations[0].max_spend_percentage": 30},
        ],
    ),
    "price_follows_breakdown": case(
        offered(pricing_options=[OPTION | BROKEN_DOWN]),
        breaks=[{f"{P0}.pricing_options[0].fixed_price": 10.71}],
    ),
    "exclusivity_filter": case(
        offered({"filters": {"exclusivity": "exclusive"}}, exclusivity="exclusive"),
        breaks=[{f"{P0}.exclusivity": "none"}],
    ),
    "vendor_metrics_filter": case(
        offered(
            {"filters": {"required_vendor_metrics": [VENDOR]}},
            reporting_capabilities={"vendor_metrics": [VENDOR]},
        ),
        breaks=[
            {f"{P0}.reporting_capabilities": {"timezone": "UTC"}},
            {"request:filters.required_vendor_metrics[0]": OTHER_VENDOR},
        ],
        allows=[{"request:filters.required_vendor_metrics[0].vendor": MISSING}],
    ),
    "pricing_structure_filter": case(
        Turn(
            "list_products",
            {"criteria": {"offer_filters": {"pricing_structures": ["fixed"]}}},
            {"products": [PRODUCT]},
        ),
        breaks=[
            {f"{P0}.pricing_options[0].fixed_price": MISSING},
            {
                "request:criteria.offer_filters": {"is_fixed_price": False},
                f"{P0}.pricing_options": [{"pricing_model": "revenue_share"}],
            },
        ],
    ),
    "overlay_support_is_covered": case(
        offered(
            {"required_overlay_support": {"language": True}}, overlay_support={"language": True}
        ),
        breaks=[{f"{P0}.overlay_support": MISSING}],
    ),
    "wholesale_is_synchronous": case(
        products(WHOLESALE, status="completed"),
        breaks=[{"status": "submitted"}],
        allows=[{"status": "submitted", "request:buying_mode": "brief"}],
    ),
    "unchanged_echoes_version": case(
        Turn(
            "get_products",
            WHOLESALE | {"if_wholesale_feed_version": "7"},
            {"unchanged": True, "wholesale_feed_version": "7"},
        ),
        breaks=[{"wholesale_feed_version": "8"}],
        allows=[{"wholesale_feed_version": "8", "unchanged": MISSING}],
    ),
    "forecast_is_never_unchanged": case(
        Turn("list_products", {"fields": ["forecast"]}, {"outcome": "listed"}),
        breaks=[{"outcome": "unchanged"}],
    ),
    "included_comes_back": case(
        products(),
        offered({"buying_mode": "refine", "refine": [{"scope": "product", "product_id": "p1"}]}),
        breaks=[{"products": []}, {f"{P0}.pricing_options": MISSING}],
        allows=[
            {"products": [], "refinement_applied": [{"product_id": "p1", "status": "unable"}]},
            {"products": [], "request:refine[0].product_id": "never listed"},
            {"products": [], "request:filters.channels": ["radio"]},
        ],
    ),
    "finalized_is_committed": case(
        products(
            {"buying_mode": "refine", "refine": FINALIZE},
            proposals=[{"proposal_id": "b", "proposal_status": "committed"}],
        ),
        breaks=[
            {"proposals[0].proposal_status": "draft"},
            {"refinement_applied": [{"status": "applied"}, {"status": "unable"}]},
        ],
    ),
}

SIGNAL = {"signal_ref": {"scope": "product", "signal_id": "hikers"}}
SIGNALLED = {"targeting_overlay": {"signal_targeting_groups": {"groups": [{"signals": [SIGNAL]}]}}}
FIXED_SIGNALS = offered(
    signal_targeting_rules={"selection_mode": "fixed"},
    signal_targeting_options=[SIGNAL | {"default_selected": True}],
)
GOALS = [
    {"kind": "metric", "metric": "reach", "reach_unit": "households"},
    {"kind": "vendor_metric", **VENDOR},
]
PLACES = {"targeting_overlay": {"geo_countries": ["US"], "geo_regions_exclude": ["US-AK"]}}
COMMITTED = {"committed_metrics": [{"metric_id": "spend", "committed_at": CONFIRMED}]}
IMPAIRED = read(health="impaired", impairments=[{"package_ids": ["k1"]}])
ENTRIES = [{"revision": number, "action": "updated"} for number in (3, 2, 1)]
WITH_HISTORY = {"account": ACCOUNT, "media_buy_ids": ["b1"], "include_history": 3}
RAISE = {"packages": [{"package_id": "k0", "budget": 200}]}
NOW = 4.07e9  # a few days before START

BUY_CASES = {
    "non_guaranteed_is_synchronous": case(
        offered(delivery_type="non_guaranteed"),
        Turn(
            "comply_test_controller",
            {"scenario": "force_create_media_buy_arm", "params": {"task_id": "forced"}},
            {"success": True},
        ),
        ordered({}, {}, status="submitted", task_id="forced"),
        ordered({}, {}),
        breaks=[{"status": "submitted"}],
        allows=[
            {"status": "submitted", "task_id": "forced"},
            {"status": "submitted", "request:packages[0].product_id": "never listed"},
            {"status": "submitted", "request:push_notification_config.url": "https://a.example"},
        ],
    ),
    "signal_groups_are_echoed": case(
        FIXED_SIGNALS,
        Turn(
            "get_products",
            {},
            {
                "products": [
                    {"product_id": "p3", "signal_targeting_rules": {"selection_mode": "required"}}
                ]
            },
        ),
        ordered({}, SIGNALLED),
        breaks=[
            {"packages[0].targeting_overlay": MISSING},
            {"packages[0].targeting_overlay": MISSING, "request:packages[0].product_id": "p3"},
            {"packages[0]": {"package_id": "k0"}, "request:packages[0]": SIGNALLED},
        ],
    ),
    "goal_fits_product": case(
        offered(
            metric_optimization={
                "supported_metrics": ["reach"],
                "supported_reach_units": ["households"],
            },
            vendor_metric_optimization={"supported_metrics": [VENDOR]},
        ),
        ordered(
            {"optimization_goals": GOALS},
            {"optimization_goals": GOALS, "committed_metrics": [VENDOR]},
        ),
        breaks=[
            {"packages[0].optimization_goals[0].metric": "clicks"},
            {"packages[0].optimization_goals[0].reach_unit": "devices"},
            {"packages[0].committed_metrics": MISSING},
            {
                "request:packages[0].optimization_goals[1].vendor": OTHER_VENDOR["vendor"],
                "packages[0].committed_metrics": [OTHER_VENDOR],
            },
        ],
    ),
    "targeting_is_not_dropped": case(
        ordered(PLACES, PLACES),
        capabilities={"media_buy": {"execution": {"targeting": {"language": True}}}},
        breaks=[
            {"packages[0].targeting_overlay.geo_regions_exclude": MISSING},
            {"request:packages[0].targeting_overlay.language": ["en"]},
        ],
        allows=[
            {"packages[0].targeting_overlay": MISSING},
            {"request:packages[0].targeting_overlay.device_type": ["ctv"]},
        ],
    ),
    "status_fields_agree": case(
        book(status="active"), breaks=[{"status": "paused"}], allows=[{"status": "completed"}]
    ),
    "metrics_are_committed": case(
        ordered({}, COMMITTED),
        capabilities={f"{FEATURES}.committed_metrics_supported": True},
        breaks=[{"packages[0].committed_metrics": MISSING}],
        allows=[{"packages[0].committed_metrics": MISSING, "confirmed_at": None}],
    ),
    "metrics_date_from_confirmation": case(
        ordered({}, COMMITTED),
        breaks=[{"confirmed_at": START}],
        allows=[{"confirmed_at": "2030-01-01T11:00:00.123+01:00"}],
    ),
    "provisional_buy_is_idle": case(
        book(confirmed_at=None, media_buy_status="pending_creatives"),
        breaks=[{"media_buy_status": "active"}, {"packages[0].committed_metrics": []}],
    ),
    "available_actions_are_unique": case(
        read(available_actions=[{"action": "pause"}, {"action": "cancel"}]),
        breaks=[{f"{BUY}.available_actions[1].action": "pause"}],
    ),
    "package_cancellation_recorded": case(
        read(
            packages=[
                {"canceled": True, "cancellation": {"canceled_at": END, "canceled_by": "buyer"}}
            ]
        ),
        breaks=[{f"{PACKAGE}.cancellation": MISSING}],
    ),
    "health_follows_impairments": case(
        IMPAIRED,
        breaks=[{f"{BUY}.health": "ok"}, {f"{BUY}.health": MISSING}, {f"{BUY}.impairments": []}],
        allows=[{f"{BUY}.health": "ok", f"{BUY}.status": "completed"}],
    ),
    "impairment_names_own_packages": case(
        IMPAIRED, breaks=[{f"{BUY}.impairments[0].package_ids": ["k9"]}]
    ),
    "read_names_product": case(book(), read(), breaks=[{f"{PACKAGE}.product_id": MISSING}]),
    "buy_starts_on_time": case(
        Turn("get_media_buys", {}, read(status="pending_start").reply, {"started_at": NOW}),
        breaks=[{f"{BUY}.start_time": CONFIRMED}],
        allows=[{f"{BUY}.start_time": CONFIRMED, f"{BUY}.status_as_of": CONFIRMED}],
    ),
    "status_age_is_not_future": case(
        Turn("get_media_buys", {}, read(status_as_of=CONFIRMED).reply, {"started_at": NOW}),
        breaks=[{f"{BUY}.status_as_of": END}],
    ),
    "name_is_echoed": case(
        book(request={"name": "Spring"}, name="Spring"),
        breaks=[{"name": MISSING}, {"name": "spring"}],
    ),
    "daily_cap_is_echoed": case(
        book(request={"daily_budget_cap": 9}, daily_budget_cap=9, budget_cap_timezone="UTC"),
        breaks=[{"daily_budget_cap": 10}, {"budget_cap_timezone": MISSING}],
    ),
    "bidding_keeps_its_scope": case(
        book(request={"bidding": {"automatic": True}}),
        breaks=[{"packages[0].bidding.automatic": True}],
    ),
    "indicators_were_evaluated": case(
        read(indicators=[{"type": "pacing_risk"}], indicator_types_evaluated=["pacing_risk"]),
        breaks=[{f"{BUY}.indicators[0].type": "creative_fatigue"}],
    ),
    "warning_has_its_indicator": case(
        book(warnings=[{"code": "flight_change_creates_pacing_risk"}]),
        capabilities={"media_buy.supported_indicator_types": ["pacing_risk"]},
        breaks=[{"warnings[0].code": "inventory_shortfall_forecast"}],
    ),
    "stale_revision_is_refused": case(
        book(), update({"revision": 3, "paused": True}), breaks=[{"request:revision": 2}]
    ),
    "unoffered_action_is_refused": case(
        book(available_actions=[{"action": "increase_budget"}, {"action": "update_dates"}]),
        update(RAISE),
        breaks=[
            {"request:packages[0].budget": 10},
            {"request:packages[0].canceled": True},
            {"request:paused": True},
            {"request:canceled": True},
            {"request:new_packages": ORDERED},
            {"request:packages[0].pacing": "asap"},
        ],
        allows=[
            {"request:end_time": "2099-06-01T00:00:00Z"},
            {"request:paused": False},
            {"request:paused": True, "implementation_date": None},
        ],
    ),
    "self_serve_action_is_taken": case(
        book(
            available_actions=[
                {"action": "update_pacing", "mode": "self_serve"},
                {"action": "pause", "mode": "requires_approval"},
                {"action": "cancel", "mode": "self_serve", "terms_ref": "notice"},
            ]
        ),
        refusal(
            "UNSUPPORTED_FEATURE",
            update({"packages": [{"package_id": "k0", "pacing": "asap"}]}).request,
            "update_media_buy",
        ),
        breaks=[{"adcp_error.code": "INVALID_STATE"}, {"adcp_error.code": "ACTION_NOT_ALLOWED"}],
        allows=[
            {"adcp_error.code": "INVALID_STATE", "request:packages[0].bid_price": 2},
            {"adcp_error.code": "INVALID_STATE", "request:packages": [], "request:paused": True},
            {"adcp_error.code": "INVALID_STATE", "request:packages": [], "request:canceled": True},
        ],
    ),
    "adding_packages_is_advertised": case(
        book(valid_actions=["cancel"]),
        update({"new_packages": ORDERED}, valid_actions=["add_packages"]),
        breaks=[
            {"valid_actions": ["cancel"]},
            {"valid_actions": ["cancel"], "available_actions": [{"action": "add_packages"}]},
        ],
    ),
    "new_total_is_shared_out": case(
        book(),
        update(
            {"total_budget": {"amount": 300}}, affected_packages=[{"budget": 200}, {"budget": 100}]
        ),
        breaks=[{"affected_packages[1].budget": 50}, {"affected_packages": []}],
    ),
    "active_buy_is_not_rejected": case(book(), read(), breaks=[{f"{BUY}.status": "rejected"}]),
    "history_only_grows": case(
        book(),
        read(WITH_HISTORY, history=ENTRIES),
        read(WITH_HISTORY, history=ENTRIES),
        breaks=[{f"{BUY}.history[1].action": "paused"}, {f"{BUY}.history": ENTRIES[:2]}],
        allows=[{f"{BUY}.history": [{"revision": 4}, *ENTRIES[:2]]}],
    ),
}

DAILY = offered(reporting_capabilities={"windowed_pull_granularities": ["daily"]})
WINDOWS = [{"window_start": START, "by_package": [{"package_id": "k0"}]}]
BY_DAY = report({"time_granularity": "daily", "include_window_breakdown": True}, windows=WINDOWS)
UNSUPPORTED = refusal(
    "UNSUPPORTED_GRANULARITY",
    {"media_buy_ids": ["b1"], "time_granularity": "hourly"},
    "get_media_buy_delivery",
    field="time_granularity",
)

REPORT_CASES = {
    "report_is_in_utc": case(
        BY_DAY,
        breaks=[
            {"reporting_period.end": "2099-02-01T00:00:00-05:00"},
            {f"{DELIVERY}.windows[0].window_start": "2099-01-01T00:00:00+01:00"},
        ],
        allows=[{"reporting_period.end": "2099-02-01T00:00:00+00:00"}],
    ),
    "windows_need_granularity": case(report(), breaks=[{f"{DELIVERY}.windows": WINDOWS}]),
    "window_packages_match": case(BY_DAY, breaks=[{f"{ROW}.package_id": "k1"}]),
    "vendor_values_are_unique": case(
        report(row={"vendor_metric_values": [VENDOR, OTHER_VENDOR]}),
        breaks=[{f"{ROW}.vendor_metric_values[1]": VENDOR | {"value": 2}}],
    ),
    "spots_are_in_order": case(
        report(row={"by_spot": [{"aired_at": day(2)}, {"aired_at": day(3)}]}),
        breaks=[{f"{ROW}.by_spot[1].aired_at": day(1)}],
    ),
    "breakdown_says_if_truncated": case(
        report(row={"by_geo": [], "by_geo_truncated": False}),
        breaks=[{f"{ROW}.by_geo_truncated": MISSING}, {f"{ROW}.by_placement": []}],
    ),
    "aggregate_has_one_source": case(
        Turn(
            "get_media_buy_delivery",
            {},
            {
                "aggregated_totals": {
                    "spend": 1,
                    "metric_aggregates": [{"metric_id": "completion_rate"}],
                }
            },
        ),
        breaks=[{"aggregated_totals.completion_rate": 0}],
    ),
    "final_needs_final_packages": case(
        report(row={"is_final": True}, is_final=True),
        breaks=[{f"{ROW}.is_final": False}, {f"{ROW}.is_final": MISSING}],
        allows=[{f"{DELIVERY}.by_package[1]": {"package_id": "k0", "is_final": False}}],
    ),
    "dates_bound_the_report": case(
        report({"start_date": START[:10], "end_date": END[:10]}),
        breaks=[{"reporting_period.end": "2099-02-01T23:59:59Z"}],
    ),
    "declared_granularity_is_served": case(
        DAILY,
        ordered({}, {}),
        BY_DAY,
        breaks=[
            {f"{DELIVERY}.windows": MISSING},
            {f"{DELIVERY}.windows": [{"window_start": START, "window_end": END}]},
            {"@is_error": True, "media_buy_deliveries": MISSING, **UNSUPPORTED.reply},
        ],
        allows=[{f"{DELIVERY}.windows": MISSING, f"{DELIVERY}.totals.impressions": 0}],
    ),
    "undeclared_granularity_is_refused": case(
        DAILY,
        ordered({}, {}),
        UNSUPPORTED,
        breaks=[
            {"adcp_error.code": "INVALID_REQUEST", "errors[0].code": "INVALID_REQUEST"},
            {"@is_error": False, "@data": BY_DAY.reply},
        ],
    ),
    "feedback_has_a_receipt": case(
        Turn("provide_performance_feedback", {}, {"success": True, "feedback_id": "f"}),
        capabilities={"media_buy.performance_feedback": {}},
        breaks=[{"feedback_id": MISSING}],
    ),
}

AUDIENCE = {"action": "created", "status": "too_small", "matched_count": 5, "minimum_size": 100}
AUDIENCES = Turn("sync_audiences", {}, {"audiences": [AUDIENCE]})
CATALOG = {"action": "updated", "item_count": 1, "catalog_generation": "g"}
CATALOGS = Turn("sync_catalogs", {}, {"catalogs": [CATALOG]})
ITEM = {"catalog_id": "c", "catalog_generation": "g", "item_id": "i", "action": "suppress"}
SOURCES = Turn(
    "sync_event_sources",
    {"account": ACCOUNT},
    {"event_sources": [{"event_source_id": "shop", "managed_by": "seller"}]},
)
DRAFTS = [
    {"terms_digest": name, "commercial_terms": {"total_budget": {"amount": 90, "currency": "EUR"}}}
    for name in "xy"
]
ASK = {"proposal_id": "a", "constraints": {"total_budget": {"max": 100, "currency": "EUR"}}}
REVISED = Turn(
    "refine_proposals",
    {"refinements": [ASK]},
    {"results": [{"source_proposal_id": "a", "outcome": "revised", "proposals": DRAFTS}]},
)
AT_TOTAL = "results[0].proposals[1].commercial_terms.total_budget"

DATA_AND_PROPOSAL_CASES = {
    "audience_has_status": case(
        AUDIENCES,
        breaks=[{"audiences[0].status": MISSING}],
        allows=[{"audiences[0]": {"action": "deleted"}}],
    ),
    "small_audience_says_so": case(
        AUDIENCES,
        breaks=[
            {"audiences[0].status": "ready"},
            {
                "audiences[0].status": "ready",
                "audiences[0].minimum_size": MISSING,
                "capabilities:media_buy.audience_targeting.minimum_audience_size": 100,
            },
        ],
        allows=[{"audiences[0].status": "ready", "audiences[0].matched_count": 100}],
    ),
    "small_audience_is_not_suspended": case(
        AUDIENCES,
        breaks=[{"audiences[0].status": "suspended"}],
        allows=[{"audiences[0].status": "suspended", "audiences[0].action": "unchanged"}],
    ),
    "catalog_is_counted": case(CATALOGS, breaks=[{"catalogs[0].item_count": MISSING}]),
    "catalog_has_a_generation": case(
        CATALOGS,
        capabilities=HAS_AVAILABILITY,
        breaks=[{"catalogs[0].catalog_generation": MISSING}],
    ),
    "availability_follows_request": case(
        Turn(
            "sync_catalogs",
            {"item_availability_updates": [ITEM]},
            {"item_availability_updates": [ITEM | {"request_index": 0}]},
        ),
        capabilities=HAS_AVAILABILITY,
        breaks=[
            {"item_availability_updates[0].request_index": 1},
            {"item_availability_updates": MISSING, "status": "submitted"},
            {"request:item_availability_queries": [ITEM]},
        ],
    ),
    "seller_sources_are_listed": case(
        SOURCES,
        SOURCES,
        breaks=[{"event_sources": []}],
        allows=[{"event_sources": [], "request:account": {"account_id": "other"}}],
    ),
    "native_seller_proposes": case(
        Turn("request_proposals", {}, {"outcome": "proposed"}),
        breaks=[{"outcome": "products_available"}, {"purchase_continuation": {}}],
    ),
    "alternatives_differ": case(REVISED, breaks=[{"results[0].proposals[1].terms_digest": "x"}]),
    "results_follow_request": case(
        REVISED, breaks=[{"results[0].source_proposal_id": "b"}, {"results": []}]
    ),
    "revision_meets_budget": case(
        REVISED,
        breaks=[{f"{AT_TOTAL}.amount": 101}, {f"{AT_TOTAL}.currency": "USD"}],
        allows=[
            {f"{AT_TOTAL}.amount": 101, "results[0].unsatisfied_constraints": ["total_budget"]}
        ],
    ),
}

CASES = PRODUCT_CASES | BUY_CASES | REPORT_CASES | DATA_AND_PROPOSAL_CASES
