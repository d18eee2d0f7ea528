"""Cases for the rules on a package's state, on offered actions and on fields that go together."""

from tests.rules.cases import (
    ACCOUNT,
    BUY,
    DELIVERY,
    MISSING,
    OPTION,
    ORDERED,
    PACKAGE,
    PACKAGES,
    RAISE,
    Turn,
    book,
    case,
    products,
    read,
    refusal,
    update,
)
from tests.rules.media_buy_cases import P0, ROW, WHOLESALE, offered, ordered, report

LONG_AGO = "1969-01-01T00:00:00Z"
MRC = {"viewability_standard": "mrc"}
VIEWABLE = {"scope": "standard", "metric_id": "viewable_rate", "qualifier": MRC}
LIFT = {"scope": "standard", "metric_id": "brand_lift", "qualifier": {"lift_dimension": "recall"}}
BOX = {"format_kind": "image", "params": {"width": 300, "height": 250}}
RANGE = {"groups": [{"signals": [{"min_value": 1, "max_value": 2}]}]}
AT_RANGE = "packages[0].targeting_overlay.signal_targeting_groups.groups[0].signals[0]"
PROVIDER = {"identity_match": True, "countries": ["US"], "uid_types": ["uid2"]}
ASSIGN = {"packages": [{"package_id": "k1", "creative_assignments": [{"creative_id": "c"}]}]}
PAUSING = {"account": ACCOUNT, "media_buy_id": "b1", "paused": True}
ADDING = {"request:paused": MISSING, "request:new_packages": ORDERED}
UNSUPPORTED = refusal("UNSUPPORTED_FEATURE").reply

CASES = {
    "reach_goal_has_units": case(
        offered(metric_optimization={"supported_metrics": ["reach"], "supported_reach_units": []}),
        breaks=[{f"{P0}.metric_optimization.supported_reach_units": MISSING}],
        allows=[{f"{P0}.metric_optimization": {"supported_metrics": ["clicks"]}}],
    ),
    "package_forecast_has_labels": case(
        offered(forecast={"forecast_range_unit": "package", "points": [{"label": "Gold"}]}),
        breaks=[{f"{P0}.forecast.points[0].label": MISSING}],
        allows=[{f"{P0}.forecast": {"points": [{}]}}],
    ),
    "identity_provider_has_scope": case(
        offered(trusted_match={"providers": [PROVIDER]}),
        breaks=[{f"{P0}.trusted_match.providers[0].countries": MISSING}],
    ),
    "custom_event_is_named": case(
        offered(pricing_options=[OPTION | {"event_type": "custom", "custom_event_name": "demo"}]),
        breaks=[{f"{P0}.pricing_options[0].custom_event_name": MISSING}],
    ),
    "viewability_has_a_standard": case(
        offered(performance_standards=[{"metric": "viewability", "standard": "mrc"}]),
        breaks=[{f"{P0}.performance_standards[0].standard": MISSING}],
        allows=[{f"{P0}.performance_standards[0]": {"metric": "ivt"}}],
    ),
    "signal_range_runs_upward": case(
        ordered({}, {"targeting_overlay": {"signal_targeting_groups": RANGE}}),
        breaks=[{f"{AT_RANGE}.min_value": 3}],
    ),
    "reach_has_a_unit": case(
        report(row={"reach": 4, "reach_unit": "devices"}),
        breaks=[{f"{ROW}.reach_unit": MISSING}, {f"{DELIVERY}.totals.reach": 4}],
    ),
    "lift_has_a_dimension": case(
        Turn("get_media_buy_delivery", {}, {"aggregated_totals": {"metric_aggregates": [LIFT]}}),
        breaks=[{"aggregated_totals.metric_aggregates[0].qualifier": MISSING}],
    ),
    "placement_narrows_sizes": case(
        offered(format_options=[BOX], placements=[{"format_options": [BOX | {"name": "Top"}]}]),
        breaks=[{f"{P0}.placements[0].format_options[0].params": {"width": 728, "height": 90}}],
        allows=[{f"{P0}.format_options": [{"format_kind": "image"}]}],
    ),
    "conditional_feed_has_a_version": case(
        Turn("get_products", WHOLESALE, {"unchanged": True}),
        products(WHOLESALE, wholesale_feed_version="7"),
        breaks=[{"wholesale_feed_version": MISSING}],
        allows=[{"wholesale_feed_version": MISSING, "request:pagination": {"cursor": "2"}}],
    ),
    "update_leaves_the_rest": case(
        book(),
        read(),
        RAISE,
        read(),
        breaks=[{f"{BUY}.packages[1].pacing": MISSING}, {f"{PACKAGE}.pricing_option_id": "x"}],
        allows=[{f"{PACKAGE}.budget": 200}, {f"{PACKAGE}.pacing": "even"}],
    ),
    "affected_package_keeps_its_order": case(
        book(),
        RAISE,
        breaks=[
            {"affected_packages[0].product_id": MISSING},
            {"affected_packages[0].context": {"line": 2}},
        ],
        allows=[{"affected_packages[0].context": {}, "request:packages[0].context": {}}],
    ),
    "late_creative_is_refused": case(
        book(packages=[PACKAGES[0] | {"creative_deadline": LONG_AGO}, PACKAGES[1]]),
        update(ASSIGN),
        breaks=[{"request:packages[0].package_id": "k0"}],
        allows=[{"request:packages[0]": {"package_id": "k0", "budget": 200}}],
    ),
    "missing_metric_matches_commitment": case(
        ordered({}, {"committed_metrics": [VIEWABLE]}),
        report(row={"missing_metrics": [VIEWABLE]}),
        breaks=[
            {f"{ROW}.missing_metrics[0].qualifier": MISSING},
            {f"{ROW}.missing_metrics[0].qualifier": {"viewability_standard": "groupm"}},
        ],
    ),
    "viewed_seconds_are_reported": case(
        ordered({}, {"optimization_goals": [{"kind": "metric", "metric": "viewed_seconds"}]}),
        report(row={"impressions": 5, "viewability": {"viewed_seconds": 2}}),
        breaks=[{f"{ROW}.viewability": MISSING}],
        allows=[{f"{ROW}.viewability": MISSING, f"{ROW}.impressions": 0}],
    ),
    "unoffered_action_has_its_code": case(
        book(available_actions=[{"action": "cancel"}]),
        refusal("ACTION_NOT_ALLOWED", PAUSING, "update_media_buy"),
        breaks=[UNSUPPORTED, refusal().reply | ADDING],
        allows=[UNSUPPORTED | ADDING, refusal("INVALID_STATE").reply],
    ),
    "open_buy_offers_something": case(
        read(valid_actions=["cancel"]),
        breaks=[{f"{BUY}.valid_actions": []}],
        allows=[
            {f"{BUY}.valid_actions": [], f"{BUY}.status": "completed"},
            {f"{BUY}.valid_actions": [], f"{BUY}.available_actions": [{"action": "pause"}]},
        ],
    ),
    "impairment_is_of_an_offline_state": case(
        read(impairments=[{"resource_type": "audience", "transition": {"to": "suspended"}}]),
        breaks=[{f"{BUY}.impairments[0].transition.to": "withdrawn"}],
    ),
    "rejected_items_are_explained": case(
        Turn(
            "sync_catalogs",
            {},
            {"catalogs": [{"action": "created", "items_rejected": 1, "item_issues": [{}]}]},
        ),
        breaks=[{"catalogs[0].item_issues": MISSING}, {"catalogs[0].item_issues": []}],
        allows=[{"catalogs[0].item_issues": MISSING, "catalogs[0].items_rejected": 0}],
    ),
}
