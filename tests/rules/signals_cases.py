"""Conforming and faulty traffic for the rules on signals."""

from tests.rules.cases import MISSING, Turn, case, refusal

DEPLOYMENT = {"platform": "dsp", "is_live": True, "activation_key": {"segment_id": "7"}}
ACTIVATE = Turn(
    "activate_signal",
    {"signal_agent_segment_id": "s1", "destinations": [{"platform": "dsp"}]},
    {"deployments": [DEPLOYMENT]},
)
REFERENCE = {"scope": "product", "signal_id": "hikers"}
SIGNAL = {
    "signal_agent_segment_id": "s1",
    "signal_ref": REFERENCE,
    "deployments": [DEPLOYMENT],
    "coverage_forecast": {
        "points": [{"dimensions": [{"kind": "signal", "signal_ref": REFERENCE}]}]
    },
    "demographic_predicate": {"age": {"min": 18}},
    "restricted_attributes": ["age"],
}
WHOLESALE = {"discovery_mode": "wholesale"}
FEED = Turn(
    "get_signals",
    WHOLESALE,
    {"status": "completed", "signals": [SIGNAL], "wholesale_feed_version": "v1"},
)
QUOTE = Turn(
    "get_signals",
    {"account": {"account_id": "a1"}},
    {"signals": [SIGNAL | {"pricing_options": [{"model": "cpm", "cpm": 2}]}]},
)
UNCHANGED = Turn(
    "get_signals",
    WHOLESALE | {"if_wholesale_feed_version": "v1", "if_pricing_version": "p1"},
    {"unchanged": True, "wholesale_feed_version": "v1", "pricing_version": "p1"},
)
DIMENSION = "signals[0].coverage_forecast.points[0].dimensions[0]"
KEY = "signals[0].deployments[0].activation_key"

LABELS = {"wholesale_feed_version": "v1", "pricing_version": "p1", "cache_scope": "public"}

CASES = {
    "unchanged_repeats_the_feed": case(
        Turn("get_signals", WHOLESALE, LABELS),
        Turn("get_signals", UNCHANGED.request, LABELS | {"unchanged": True}),
        breaks=[{"pricing_version": MISSING}, {"cache_scope": "account"}],
        allows=[{"cache_scope": "account", "request:account": {"account_id": "a1"}}],
    ),
    "conditional_feed_has_version": case(
        UNCHANGED,
        FEED,
        breaks=[{"wholesale_feed_version": MISSING}],
        allows=[
            {"wholesale_feed_version": MISSING, "request:discovery_mode": "brief"},
            {"wholesale_feed_version": MISSING, "request:pagination": {"cursor": "2"}},
        ],
    ),
    "local_signal_ids_match": case(
        Turn("get_products", {}, {"products": [{"signal_targeting_options": [SIGNAL]}]}),
        FEED,
        breaks=[{"signals[0].signal_ref.signal_id": "skiers"}],
        allows=[{"signals[0].signal_ref": {"scope": "data_provider", "signal_id": "skiers"}}],
    ),
    "signals_protocol_declared": case(
        capabilities={"supported_protocols": ["signals"]},
        breaks=[{"capabilities:supported_protocols": ["creative"]}],
    ),
    "each_destination_answered": case(ACTIVATE, breaks=[{"deployments": []}]),
    "live_deployment_has_key": case(ACTIVATE, breaks=[{"deployments[0].activation_key": MISSING}]),
    "failed_activation_has_no_deployments": case(
        refusal(task="activate_signal"), breaks=[{"deployments": []}]
    ),
    "key_is_still_given": case(
        ACTIVATE,
        FEED,
        breaks=[{KEY: MISSING}],
        allows=[{KEY: MISSING, "signals[0].deployments[0].account": "another seat"}],
    ),
    "signal_feed_is_synchronous": case(
        FEED,
        breaks=[{"status": "submitted"}],
        allows=[{"status": "submitted", "request:discovery_mode": "brief"}],
    ),
    "signal_feed_has_version": case(
        FEED,
        capabilities={"wholesale_feed_versioning.supported": True},
        breaks=[{"wholesale_feed_version": MISSING}],
    ),
    "quoted_signal_is_priced": case(
        QUOTE,
        QUOTE,
        breaks=[{"signals[0].pricing_options": MISSING}, {"signals[0].pricing_options": []}],
        allows=[
            {"signals[0]": {"signal_agent_segment_id": "s2"}},
            {"signals[0]": SIGNAL, "@request": {}},
            {"signals[0]": SIGNAL, "@request": {"account": {"account_id": "a2"}}},
            {"signals[0]": SIGNAL, "@request": QUOTE.request | {"fields": ["name"]}},
        ],
    ),
    "unchanged_signals_match": case(
        UNCHANGED,
        breaks=[
            {"@request": WHOLESALE},
            {"wholesale_feed_version": "v2"},
            {"pricing_version": "p2"},
        ],
    ),
    "unchanged_keeps_pricing_version": case(
        UNCHANGED,
        capabilities={"wholesale_feed_versioning.pricing_version_separate": True},
        breaks=[{"pricing_version": MISSING}],
    ),
    "forecast_is_of_its_signal": case(
        FEED,
        breaks=[
            {f"{DIMENSION}.signal_ref.signal_id": "skiers"},
            {DIMENSION: {"signal_id": "x"}},
            {
                DIMENSION: {"signal_id": "hikers"},
                "signals[0].signal_id": {"id": "x"},
                "signals[0].signal_ref": MISSING,
            },
        ],
    ),
    "age_signal_is_restricted": case(
        FEED,
        breaks=[{"signals[0].restricted_attributes": value} for value in (MISSING, ["health"])],
    ),
}
