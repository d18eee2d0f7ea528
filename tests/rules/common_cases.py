"""Cases for the rules on every agent's envelope, errors, capabilities and records."""

from tests.rules.cases import MISSING, START, Turn, case, products, refusal
from tests.rules.judging import SCHEMAS


def noted(**constraints):
    return {"x-adcp-validation": constraints}


SIGNS = {"any_of": [{"field": "signing.supported", "non_empty": True}, {"field": "x", "new": 1}]}
HOOKS = {"all_of": [{"field": "signing.supported", "contains_item": "a"}], "value": True}
WHOLESALE = {"task": "list_products", "request_field": "mode", "equals": "wholesale"}
ANNOTATED = {
    "definitions": {
        "place": noted(
            member_of={"field": "current", "array_field": "versions"},
            map_keys_subset_of_array={"map_field": "labels", "array_field": "versions"},
        )
        | {"properties": {"within": {"$ref": "#/definitions/place"}}}
    },
    "allOf": [{"properties": {"places": {"items": {"$ref": "#/definitions/place"}}}}],
    "properties": {
        "signing": {
            "properties": {
                "required": noted(subset_of="signing.supported"),
                "warned": noted(disjoint_with="required", from_a_later_release=True),
            }
        },
        "identity": {"properties": {"url": noted(required_when=SIGNS)}},
        "unsigned": noted(forbidden_when=SIGNS),
        "hooks": noted(verifier_constraints={"must_equal_when": HOOKS}),
        "feed": noted(verifier_constraints={"required_for_wholesale_request": WHOLESALE}),
        "dimensions": noted(unique_item_properties=["kind"]),
    },
}
SCHEMAS["annotated.json"] = ANNOTATED
SCHEMAS["query.json"] = {"properties": {"buying_mode": {"enum": ["brief", "wholesale"]}}}
MANIFEST = SCHEMAS["manifest.json"]
MANIFEST["tools"]["get_products"]["request_schema"] = "query.json"
MANIFEST["tools"]["list_products"] = {"response_schema": "annotated.json"}
MANIFEST["error_codes"]["REFERENCE_NOT_FOUND"] = {"recovery": "correctable"}
CONSTRAINED = {
    "signing": {"supported": ["a", "b"], "required": ["a"], "warned": ["b"]},
    "identity": {"url": "https://seller.example"},
    "hooks": True,
    "dimensions": [{"kind": "geo"}, {"kind": "age"}],
    "places": [{"current": "2", "versions": ["1", "2"], "labels": {"1": "One"}}],
}
ISSUE = {
    "pointer": "/buying_mode",
    "message": "No.",
    "keyword": "enum",
    "schema_id": "/schemas/3.1.0/query.json",
    "discriminator": [{"property_name": "buying_mode", "value": "other"}],
}
INVALID = refusal("VALIDATION_ERROR", {"buying_mode": "other"}, issues=[ISSUE])
AT = "adcp_error.issues[0]"
STALE = {
    "code": "STALE_RESPONSE",
    "details": {"cache_age_seconds": 90, "freshness_target_seconds": 60},
}
PROFILE = {"uri": "https://adcontextprotocol.org/extensions/adcp/v3"}
CARD = {"capabilities": {"extensions": [PROFILE]}, "skills": [{"id": "get_adcp_capabilities"}]}
ARTIFACT = {"parts": [{"data": {"products": []}}]}
ATTEMPT = {
    "idempotency_key": "k",
    "attempt": 1,
    "status": "success",
    "url": "https://buyer.example/hook",
    "error_message": None,
}
ACTIVITY = Turn(
    "get_media_buys",
    {"webhook_activity_limit": 2},
    {"media_buys": [{"webhook_activity": [ATTEMPT, ATTEMPT | {"attempt": 2}]}]},
)
RECORD = "media_buys[0].webhook_activity[0]"
CLAIMS = "governance.runtime_attestations.signal_activation.claim_types"


def a2a_task(*artifacts, state="completed"):
    return {"result": {"status": {"state": state}, "artifacts": list(artifacts)}}


def over_a2a(**reply):
    exchange = {"transport": "a2a", "envelope": a2a_task(ARTIFACT)}
    return Turn("get_products", {}, {"products": [], **reply}, exchange)


def poll(**reply):
    request = {"task_id": "t", "include_result": True}
    return Turn("get_task_status", request, {"task_id": "t", "task_type": "x", **reply})


CASES = {
    "annotated_constraints_hold": case(
        Turn("list_products", {}, CONSTRAINED),
        capabilities={"wholesale_feed_versioning.supported": True},
        breaks=[
            {"signing.required": ["c"]},
            {"signing.warned": ["a"]},
            {"identity": MISSING},
            {"unsigned": True},
            {"hooks": MISSING},
            {"request:mode": "wholesale"},
            {"dimensions[1].kind": "geo"},
            {"places[0].current": "3"},
            {"places[0].labels": {"3": "Three"}},
        ],
        allows=[
            {"signing": {}, "identity": MISSING, "hooks": False, "unsigned": True},
            {"request:mode": "wholesale", "feed": "v1"},
            {"request:mode": "wholesale", "capabilities:wholesale_feed_versioning": MISSING},
            {"request:protocols": ["signals"], "identity": MISSING},
        ],
    ),
    "experimental_features_declared": case(
        tools=["sync_plans"],
        capabilities={
            "experimental_features": ["governance.campaign", "sponsored_intelligence.core"]
        },
        breaks=[
            {"capabilities:experimental_features": ["sponsored_intelligence.core"]},
            {"capabilities:creative.supports_evaluator": True},
            {"capabilities:supported_protocols": ["measurement"]},
        ],
        allows=[{"capabilities:creative.supports_evaluator": False}],
    ),
    "capability_blocks_are_declared": case(
        capabilities={"signals": {"features": {}}},
        breaks=[{"capabilities:supported_protocols": ["media_buy"]}],
    ),
    "controller_is_declared": case(
        tools=["comply_test_controller"],
        capabilities={"compliance_testing": {"scenarios": []}},
        breaks=[{"capabilities:compliance_testing": MISSING}],
    ),
    "key_origins_are_anchored": case(
        capabilities={"identity.key_origins.webhook_signing": "https://keys.example"},
        breaks=[
            {"capabilities:webhook_signing.supported": False},
            {"capabilities:identity.key_origins.request_signing": "https://keys.example"},
        ],
    ),
    "signed_operations_are_tasks": case(
        capabilities={"request_signing.required_for": ["list_products", "create_media_buy"]},
        breaks=[{"capabilities:request_signing.supported_for": ["createMediaBuy"]}],
    ),
    "feed_events_have_a_read": case(
        capabilities={
            "wholesale_feed_webhooks.event_types": ["product.priced", "wholesale_feed.bulk_change"],
            "media_buy.buying_modes": ["wholesale"],
        },
        breaks=[
            {"capabilities:media_buy.buying_modes": ["brief"]},
            {"capabilities:wholesale_feed_webhooks.event_types": ["signal.priced"]},
        ],
    ),
    "in_flight_bound_fits_window": case(
        capabilities={"adcp.idempotency": {"in_flight_max_seconds": 60, "replay_ttl_seconds": 60}},
        breaks=[{"capabilities:adcp.idempotency.in_flight_max_seconds": 61}],
    ),
    "webhook_signing_is_described": case(
        breaks=[{"capabilities:webhook_signing.algorithms": MISSING}],
        allows=[{"capabilities:webhook_signing": {"supported": False}}],
    ),
    "retry_horizon_is_declared": case(
        breaks=[{"capabilities:webhook_signing.delivery_retry_horizon_seconds": MISSING}],
    ),
    "declared_ids_are_unique": case(
        capabilities={"measurement.metrics": [{"metric_id": "a"}, {"metric_id": "b"}]},
        breaks=[
            {"capabilities:measurement.metrics[1].metric_id": "a"},
            {"capabilities:adcp.governance_enforcement.tasks": [{"task": "a"}] * 2},
        ],
    ),
    "attestation_claims_are_accepted": case(
        capabilities={CLAIMS: ["a"], "adcp.attestations.accepted_claim_types": ["a", "b"]},
        breaks=[{f"capabilities:{CLAIMS}": ["c"]}, {"capabilities:adcp.attestations": MISSING}],
    ),
    "retry_after_is_whole": case(
        refusal(retry_after=2.0), breaks=[{"adcp_error.retry_after": 1.5}]
    ),
    "sdk_id_matches_source": case(
        refusal(source="sdk", sdk_id="kit@1"),
        breaks=[{"adcp_error.sdk_id": MISSING}, {"adcp_error.source": "producer"}],
    ),
    "error_issues_are_well_formed": case(INVALID, breaks=[{f"{AT}.keyword": MISSING}]),
    "issue_keyword_is_standard": case(INVALID, breaks=[{f"{AT}.keyword": "instanceof"}]),
    "issue_schema_is_published": case(
        INVALID,
        breaks=[{f"{AT}.schema_id": "/schemas/3.1.0/private.json"}, {f"{AT}.schema_id": "urn:x"}],
        allows=[{f"{AT}.schema_id": "/schemas/3.2.0/newer.json"}],
    ),
    "issue_discriminator_was_sent": case(INVALID, breaks=[{"request:buying_mode": MISSING}]),
    "narrowing_is_not_validation": case(INVALID, breaks=[{"request:buying_mode": "wholesale"}]),
    "not_found_code_is_standard": case(
        refusal("REFERENCE_NOT_FOUND"),
        breaks=[{"adcp_error.code": "LIST_NOT_FOUND"}, {"errors[0].code": "X_ACME_AD_NOT_FOUND"}],
    ),
    "reference_error_is_generic": case(
        refusal("REFERENCE_NOT_FOUND", {"task_id": "no-such-task"}, field="format_ids"),
        breaks=[
            {"adcp_error.message": "Property list not found"},
            {"adcp_error.message": "No such signal"},
            {"adcp_error.details": {"resource_type": "property_list"}},
            {"adcp_error.field": "format_ids[2]"},
        ],
        allows=[{"adcp_error.message": "Nothing is called no-such-task."}],
    ),
    "fatal_code_fills_both_layers": case(
        refusal("READ_ONLY_SCOPE"),
        breaks=[{"errors": MISSING}, {"adcp_error": MISSING}],
        allows=[{"errors": MISSING, "@status": 403}],
    ),
    "failure_lists_errors": case(
        refusal(task="create_media_buy"),
        breaks=[{"errors": MISSING}],
        allows=[
            {"errors": MISSING, "@status": 400},
            {"errors": MISSING, "adcp_error.code": "IDEMPOTENCY_CONFLICT"},
            {"errors": MISSING, "adcp_error.code": "PRODUCT_UNAVAILABLE"},
        ],
    ),
    "forbidden_field_is_named": case(
        refusal("FIELD_NOT_PERMITTED", field="end_time"), breaks=[{"adcp_error.field": MISSING}]
    ),
    "agent_standing_is_kept_private": case(
        refusal("BILLING_NOT_PERMITTED_FOR_AGENT", details={"rejected_billing": "agent"}),
        breaks=[
            {"adcp_error.details.credit_limit": 5},
            {"adcp_error.details.suggested_billing": ["operator", "advertiser"]},
            {"adcp_error.code": "AGENT_SUSPENDED"},
            {"adcp_error.code": "PERMISSION_DENIED", "adcp_error.details.scope": "agent"},
        ],
        allows=[{"adcp_error.code": "PERMISSION_DENIED"}],
    ),
    "stranger_learns_no_standing": case(
        Turn("get_products", {}, refusal().reply, {"is_error": True, "caller": "anonymous"}),
        breaks=[
            {"adcp_error.code": "AGENT_BLOCKED"},
            {"adcp_error.code": "BILLING_NOT_SUPPORTED", "adcp_error.details.scope": "account"},
        ],
    ),
    "misplaced_credential_is_handled": case(
        refusal("CREDENTIAL_IN_ARGS", {"ext": {"api_key": "sesame-0123456789"}}),
        breaks=[
            {"adcp_error.field": "sesame-0123..."},
            {"request:ext": {}, "request:push_notification_config.authentication.credentials": "s"},
        ],
        allows=[{"adcp_error.field": "ext.api_key"}],
    ),
    "times_have_offsets": case(
        Turn("list_accounts", {}, {"accounts": [{"created_at": "2030-01-01T00:00:00Z"}]}),
        breaks=[{"accounts[0].created_at": "2030-01-01T00:00:00.5"}],
        allows=[
            {"ext.acme.created_at": "2030-01-01T00:00:00"},
            {"accounts[0].name": "2030-01-01T00:00:00"},
        ],
    ),
    "error_names_a_release": case(
        Turn("get_products", {}, refusal().reply | {"adcp_version": "3.1"}, {"is_error": True}),
        breaks=[{"adcp_version": "3.1.2"}],
        allows=[{"adcp_version": "3.1-beta.1"}],
    ),
    "companion_tools_offered": case(
        tools=["sync_event_sources", "log_event"],
        breaks=[{"capabilities:creative.has_creative_library": True}],
    ),
    "capabilities_name_no_alias_header": case(
        breaks=[{"capabilities:ext.acme.auth_header": "X-ADCP-Auth"}],
        allows=[{"capabilities:ext.acme.auth_header": "Authorization"}],
    ),
    "a2a_error_is_in_artifact": case(
        Turn(
            "get_products",
            {},
            refusal().reply,
            {"transport": "a2a", "is_error": True, "envelope": a2a_task(ARTIFACT, state="failed")},
        ),
        breaks=[{"@envelope": a2a_task(state="failed")}],
        allows=[{"@envelope": a2a_task(state="failed"), "@data": None}],
    ),
    "warning_stays_in_payload": case(
        products(errors=[STALE]),
        breaks=[{"adcp_error": STALE}, {"adcp_error": {"code": "X", "severity": "warning"}}],
    ),
    "stale_reply_is_stale": case(
        products(errors=[STALE]),
        breaks=[{"errors[0].details.cache_age_seconds": 5}, {"products": MISSING}],
    ),
    "no_legacy_status": case(refusal(), breaks=[{"task_status": "x"}, {"response_status": "x"}]),
    "finished_read_is_completed": case(
        products(status="completed"),
        breaks=[{"status": "working"}, {"status": "submitted"}],
        allows=[
            {"status": "submitted", "task_id": "t"},
            {"status": "working", "products": MISSING},
        ],
    ),
    "reply_is_flat": case(
        products(status="completed"),
        breaks=[{"products": MISSING, "payload": {"products": []}}],
        allows=[{"payload": {"products": []}}],
    ),
    "ext_is_namespaced": case(
        products(ext={"acme": {"test_mode": True}}),
        breaks=[{"ext.test_mode": True}, {"products[0].ext": {"app_ids": ["1"]}}],
        allows=[{"request:ext.test_mode": True, "ext.test_mode": True}],
    ),
    "release_is_not_served_as_prerelease": case(
        products({"adcp_version": "3.1"}, adcp_version="3.1"),
        breaks=[{"adcp_version": "3.1-beta"}],
        allows=[{"request:adcp_version": "3.1-beta", "adcp_version": "3.1-beta"}],
    ),
    "a2a_result_is_in_artifact": case(over_a2a(), breaks=[{"@envelope": a2a_task()}]),
    "a2a_has_one_artifact": case(over_a2a(), breaks=[{"@envelope": a2a_task(ARTIFACT, {})}]),
    "a2a_profile_is_advertised_plainly": case(
        card=CARD,
        breaks=[
            {"card:capabilities.extensions[0].params": {"version": "3.2"}},
            {"card:skills[0].id": "capabilities"},
        ],
    ),
    "a2a_submitted_can_be_polled": case(
        over_a2a(status="submitted"),
        card=CARD,
        tools=["get_task_status"],
        breaks=[{"@envelope": a2a_task(ARTIFACT | {"metadata": {"adcp_task_id": "t"}})}],
    ),
    "poll_names_its_task": case(poll(status="working"), breaks=[{"task_id": "other"}]),
    "completed_task_has_result": case(
        poll(status="completed", result={}),
        breaks=[{"result": MISSING}],
        allows=[{"result": MISSING, "request:include_result": False}],
    ),
    "task_error_agrees_with_result": case(
        poll(status="failed", error={"code": "A"}, result={"errors": [{"code": "A"}]}),
        breaks=[{"error.code": "B"}],
    ),
    "webhook_activity_is_well_kept": case(
        ACTIVITY,
        breaks=[
            {f"{RECORD}.url": "https://buyer.example/hook?token=1"},
            {f"{RECORD}.error_message": MISSING},
            {f"{RECORD}.status": "timeout"},
            {f"{RECORD}.attempt": 2},
            {"request:webhook_activity_limit": 1},
        ],
    ),
    "webhook_activity_is_declared": case(
        ACTIVITY,
        capabilities={"media_buy.propagation_surfaces": ["webhook"]},
        breaks=[{"capabilities:media_buy.propagation_surfaces": ["snapshot"]}],
    ),
    "recorded_traffic_is_well_kept": case(
        Turn(
            "comply_test_controller",
            {},
            {"recorded_calls": [{"timestamp": START, "payload": {"api_key": "[redacted]"}}] * 2},
        ),
        breaks=[
            {"recorded_calls[0].payload.api_key": "open"},
            {"recorded_calls[1].timestamp": "2020-01-01T00:00:00Z"},
        ],
    ),
}
