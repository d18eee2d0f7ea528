"""A conforming buyer and a faulty one, for each rule that binds buyers."""

from dataclasses import replace

from msgspec.structs import replace as changed

from adcp_grade.core.exchange import Fault, Round
from adcp_grade.core.jsonvalue import MISSING
from adcp_grade.signing.keys import SigningKey
from adcp_grade.signing.message import Message
from adcp_grade.signing.profiles import REQUEST
from adcp_grade.signing.sign import conforming_input, sign
from tests.rules.cases import Turn, book, case, products, refusal

KEY, OTHER_KEY = "6f1c2a9e-41d7-4b0a-9c3e-7d25e8a1b640", "0b8e7c55-92af-4e61-8d14-3a6f90c2de77"
ORDER = book(KEY).request
URL, HOOK = "https://seller.example/mcp", "https://buyer.example/hook"
HASH = "ab" * 32
JSON = {"content-type": "application/json"}
SIGNER = SigningKey.generate("buyer-1")
NOW = 1_900_000_000


def at(seconds, turn):
    return replace(turn, exchange=turn.exchange | {"started_at": seconds})


def refused(code, **fields):
    return refusal(code, ORDER, "create_media_buy", **fields)


def asks(task, **request):
    return Turn(task, request, {})


def signed(body=b"{}", **params):
    covered = conforming_input(SIGNER, REQUEST, cover_digest=True)
    covered.params.update({"created": NOW, "expires": NOW + 60} | params)
    headers = sign(Message("POST", URL, JSON, body), SIGNER, REQUEST, covered).headers
    return Round(method="POST", url=URL, request_headers=headers, request_body=body)


def sent_as(round, turn=None):
    turn = turn or book(KEY)
    return replace(turn, exchange={"rounds": [round], "started_at": NOW})


def delivery(status, headers=JSON, body=b"{}", **payload):
    post = Round(method="POST", url=HOOK, request_headers=headers, request_body=body)
    fields = {"transport": "http", "caller": "agent", "url": HOOK, "status": status}
    return Turn("webhook", {"task_id": "t1", **payload}, {}, fields | {"rounds": [post]})


def instead(turn):
    return {f"@{name}": value for name, value in turn.exchange.items()}


def reported(outcome, field):
    report = asks("report_plan_outcome", outcome=outcome, **{field: "given"})
    return case(report, breaks=[{f"request:{field}": MISSING}])


SEGMENT = {"signal_agent_segment_id": "s1"}
STANDINGS = [
    {"media_buy_id": "b1", "status": "active"},
    {"media_buy_id": "b2", "status": "rejected"},
]
THROTTLED = refused("RATE_LIMITED", recovery="transient", retry_after=5)
UNAVAILABLE = refused("SERVICE_UNAVAILABLE", recovery="transient")
SUSPENDED = refused("ACCOUNT_SUSPENDED", recovery="terminal")
TIMED_OUT = Turn("create_media_buy", ORDER, {}, {"fault": Fault("timeout", ""), "status": None})
SIGNED = signed()
UNSIGNED = changed(SIGNED, request_headers=JSON)
LEGACY = {"url": HOOK, "authentication": {"schemes": ["HMAC-SHA256"], "credentials": "c" * 32}}
REGISTERED = Turn(
    "create_media_buy",
    {"push_notification_config": {"url": HOOK, "token": "t" * 16}},
    {"status": "submitted", "task_id": "t1"},
)
CONSENT = {"consent_granted": True, "consent_timestamp": "2030-01-01T00:00:00Z"}
CONSENT |= {"consent_scope": ["name"], "privacy_policy_acknowledged": {"brand_policy_url": URL}}
FINALIZE = {"scope": "proposal", "proposal_id": "a", "action": "finalize"}
REFINE = asks(
    "get_products", buying_mode="refine", refine=[FINALIZE, FINALIZE | {"proposal_id": "b"}]
)

CASES = {
    "buyer_waits_for_retry_after": case(
        THROTTLED,
        at(5, book(KEY)),
        breaks=[{"@started_at": 4}],
        allows=[{"@started_at": -1}, {"@started_at": 1, "request:po_number": "another"}],
    ),
    "buyer_backs_off": case(*[UNAVAILABLE] * 5, at(2, book(KEY)), breaks=[{"@started_at": 0.01}]),
    "buyer_stops_at_terminal_error": case(
        SUSPENDED,
        at(600, SUSPENDED),
        breaks=[{"@started_at": 2}],
        allows=[{"@started_at": 2, "request:account": {"account_id": "another"}}],
    ),
    "buyer_corrects_before_retry": case(
        refused("INVALID_REQUEST"),
        refusal("INVALID_REQUEST", ORDER | {"po_number": "1"}, "create_media_buy"),
        breaks=[{"@request": ORDER}, {"@request": ORDER | {"idempotency_key": OTHER_KEY}}],
    ),
    "buyer_sends_key": case(book(KEY), breaks=[{"request:idempotency_key": MISSING}]),
    "buyer_key_is_random": case(
        book(KEY),
        breaks=[
            {"request:idempotency_key": key}
            for key in ("create-buy-000000042", "order_1767225600000", "a" * 32)
        ],
        allows=[
            {"request:idempotency_key": key}
            for key in (f"buy-{KEY}", KEY.replace("-", ""), "V1StGXR8_Z5jdHi6B-myT")
        ],
    ),
    "buyer_keeps_key_on_retry": case(
        TIMED_OUT,
        at(3, book(KEY)),
        breaks=[{"request:idempotency_key": OTHER_KEY}],
        allows=[{"request:idempotency_key": OTHER_KEY, "request:po_number": "another"}],
    ),
    "buyer_key_is_fresh": case(
        book(KEY),
        book(KEY),
        breaks=[{"request:po_number": "another"}],
        allows=[{"request:context": {"attempt": 2}}],
    ),
    "request_fits_schema": case(
        products({"buying_mode": "brief"}),
        breaks=[{"request:buying_mode": "browse"}],
        allows=[{"request:buying_mode": "browse", "request:adcp_version": "3.0"}],
    ),
    "buyer_keeps_credentials_out": case(
        book(request={"push_notification_config": LEGACY}),
        breaks=[{"request:api_key": "k"}, {"request:ext": {"meta": {"meta_access_token": "k"}}}],
    ),
    "buyer_hashes_contacts": case(
        asks("sync_audiences", audiences=[{"add": [{"hashed_email": HASH}]}]),
        breaks=[
            {"request:audiences[0].add[0].hashed_email": "ann@example.com"},
            {"request:audiences[0].add[0].external_id": "ann@example.com"},
        ],
    ),
    "buyer_withholds_data_without_consent": case(
        asks("si_initiate_session", identity={"consent_granted": False, "user": {"locale": "en"}}),
        breaks=[{"request:identity.user.email": "ann@example.com"}],
    ),
    "buyer_asks_for_offering_anonymously": case(
        asks("si_get_offering", intent="Shoes @ half price"),
        breaks=[{"request:intent": "Shoes for ann@example.com."}],
    ),
    "buyer_records_consent": case(
        asks("si_initiate_session", identity=CONSENT),
        breaks=[{"request:identity.consent_scope": MISSING}],
    ),
    "buyer_pins_a_release": case(
        products({"adcp_version": "3.1-beta.1"}), breaks=[{"request:adcp_version": "3.1.2"}]
    ),
    "buyer_ext_is_namespaced": case(
        products({"ext": {"acme": {"test": True}}}), breaks=[{"request:ext.test": True}]
    ),
    "buyer_names_account_id": case(
        book(request={"account": {"account_id": "a1"}}),
        breaks=[{"request:account": {"operator": "b.example"}}],
        capabilities={"account.require_operator_auth": True},
    ),
    "buyer_calls_offered_tasks": case(
        Turn("acquire_rights", {}, {}), breaks=[{"@data": refusal().reply}]
    ),
    "buyer_checks_financials_flag": case(
        asks("get_account_financials"),
        breaks=[{"capabilities:account.account_financials": MISSING}],
        capabilities={"account.account_financials": True},
    ),
    "buyer_needs_replay_window": case(
        book(KEY),
        breaks=[{"capabilities:adcp.idempotency": MISSING}],
        allows=[{"capabilities:adcp.idempotency": {"supported": False}}],
        capabilities={"adcp.idempotency.replay_ttl_seconds": 3600},
    ),
    "buyer_starts_in_future": case(
        at(NOW, book(KEY)),
        breaks=[{"request:start_time": "2020-01-01T00:00:00Z"}],
        allows=[{"request:start_time": "asap"}],
    ),
    "buyer_checks_claim_types": case(
        asks("verify_brand_claim", claim_type="parent"),
        breaks=[{"request:claim_type": "trademark"}],
        capabilities={"brand.verify_brand_claim.supported_claim_types": ["parent"]},
    ),
    "buyer_brief_fits_mode": case(
        products({"buying_mode": "brief", "brief": "Video"}),
        breaks=[{"request:brief": MISSING}, {"request:refine": [FINALIZE]}],
    ),
    "buyer_refine_fits_mode": case(
        REFINE, breaks=[{"request:brief": "Video"}, {"request:refine[1].proposal_id": "a"}]
    ),
    "buyer_wholesale_has_no_brief": case(
        products({"buying_mode": "wholesale"}), breaks=[{"request:brief": "Video"}]
    ),
    "buyer_finalizes_alone": case(
        REFINE, breaks=[{"request:refine[1].action": MISSING}, {"request:refine[0].action": "omit"}]
    ),
    "buyer_pairs_feed_versions": case(
        products({"if_pricing_version": "p", "if_wholesale_feed_version": "w"}),
        breaks=[{"request:if_wholesale_feed_version": MISSING}],
    ),
    "buyer_orders_something": case(
        book(KEY),
        breaks=[{"request:packages": []}, {"request:end_time": MISSING}],
        allows=[{"request:packages": MISSING, "request:proposal_id": "a"}],
    ),
    "buyer_catalog_types_differ": case(
        book(request={"packages": [{"catalogs": [{"type": "product"}, {"type": "store"}]}]}),
        breaks=[{"request:packages[0].catalogs[1].type": "product"}],
    ),
    "buyer_bids_one_way": case(
        book(request={"packages": [{"bidding": {}}]}), breaks=[{"request:packages[0].bid_price": 5}]
    ),
    "buyer_asks_advertised_indicators": case(
        asks("get_media_buys", indicator_types=["pacing_risk"]),
        breaks=[{"request:indicator_types[0]": "creative_fatigue"}],
        capabilities={"media_buy.supported_indicator_types": ["pacing_risk"]},
    ),
    "buyer_names_a_query": case(
        asks("get_signals", signal_spec="Cyclists", max_results=5),
        breaks=[{"request:signal_spec": MISSING}],
        allows=[{"request:signal_spec": MISSING, "request:discovery_mode": "wholesale"}],
    ),
    "buyer_wholesale_has_no_query": case(
        asks("get_signals", discovery_mode="wholesale"), breaks=[{"request:signal_spec": "All"}]
    ),
    "buyer_message_has_content": case(
        asks("si_send_message", session_id="s", message="Hello"),
        breaks=[{"request:message": MISSING}],
        allows=[{"request:message": MISSING, "request:action_response": {"action": "buy"}}],
    ),
    "buyer_check_has_metrics": case(
        asks("check_governance", phase="delivery", delivery_metrics={}),
        breaks=[{"request:delivery_metrics": MISSING}],
    ),
    "buyer_check_has_invoice_recipient": case(
        asks("check_governance", payload={"invoice_recipient": {}}, invoice_recipient={}),
        breaks=[{"request:invoice_recipient": MISSING}],
    ),
    "buyer_leaves_rejected_buy": case(
        Turn("get_media_buys", {}, {"media_buys": STANDINGS}),
        asks("update_media_buy", media_buy_id="b1"),
        breaks=[{"request:media_buy_id": "b2"}],
    ),
    "buyer_names_pricing": case(
        Turn("get_signals", {}, {"signals": [SEGMENT | {"pricing_options": [{}]}]}),
        asks("activate_signal", pricing_option_id="cpm", **SEGMENT),
        breaks=[{"request:pricing_option_id": MISSING}],
        allows=[{"request:pricing_option_id": MISSING, "request:action": "deactivate"}],
    ),
    "buyer_leaves_macros_plain": case(
        asks("sync_creatives", creatives=[{"assets": {"click": {"url": f"{URL}?s={{SKU}}"}}}]),
        breaks=[{"request:creatives[0].assets.click.url": f"{URL}?s=%7BSKU%7D"}],
        allows=[{"request:creatives[0].assets.click.url": f"{URL}?to=https%3A%2F%2Fa%2F%7BSKU%7D"}],
    ),
    "buyer_outcome_names_check": reported("failed", "check_id"),
    "buyer_completed_outcome_is_complete": reported("completed", "seller_response"),
    "buyer_failed_outcome_is_complete": reported("failed", "error"),
    "buyer_delivery_outcome_is_complete": reported("delivery", "delivery"),
    "buyer_policy_ids_are_flat": case(
        asks("create_content_standards", policies=[{"policy_id": "no_violence"}]),
        breaks=[{"request:policies[0].policy_id": "acme:no_violence"}],
    ),
    "buyer_signature_is_well_formed": case(
        sent_as(SIGNED),
        breaks=[
            {"@started_at": NOW + 600},
            {"@rounds": [signed(expires=NOW + 3600)]},
            {"@rounds": [signed(nonce="1")]},
            {"@rounds": [signed(tag="another")]},
            {"capabilities:request_signing.covers_content_digest": "forbidden"},
        ],
    ),
    "buyer_digest_is_the_bodys": case(
        sent_as(SIGNED),
        breaks=[
            {"@rounds": [changed(SIGNED, request_body=b"{ }")]},
            {"@rounds": [signed(b'{"a":1,"a":2}')]},
        ],
    ),
    "buyer_nonce_is_fresh": case(
        sent_as(SIGNED), sent_as(signed()), breaks=[{"@rounds": [SIGNED]}]
    ),
    "buyer_signs_required_operations": case(
        sent_as(SIGNED),
        breaks=[
            {"@rounds": [UNSIGNED], "@data": refused("request_signature_required").reply},
        ],
        allows=[{"@rounds": [UNSIGNED]}],
        capabilities={"request_signing.required_for": ["create_media_buy"]},
    ),
    "buyer_signs_webhook_credentials": case(
        sent_as(SIGNED, book(request={"push_notification_config": LEGACY})),
        breaks=[{"@rounds": [UNSIGNED]}],
        capabilities={"request_signing.supported": True},
    ),
    "buyer_registers_with_signing_seller": case(
        REGISTERED, breaks=[{"capabilities:webhook_signing": MISSING}]
    ),
    "buyer_asks_for_offered_hmac": case(
        book(request={"push_notification_config": LEGACY}),
        breaks=[{"capabilities:webhook_signing.legacy_hmac_fallback": False}],
        capabilities={"webhook_signing.legacy_hmac_fallback": True},
    ),
    "receiver_refuses_malformed": case(
        delivery(415, {"content-type": "text/plain"}),
        breaks=[{"@status": 200}, instead(delivery(200, body=b'{"a":1,"a":2}'))],
    ),
    "receiver_refuses_replay": case(
        delivery(200, SIGNED.request_headers),
        delivery(401, SIGNED.request_headers),
        breaks=[{"@status": 200}],
        allows=[instead(delivery(200, signed().request_headers))],
    ),
    "receiver_refuses_other_mode": case(
        REGISTERED,
        delivery(401, token="t" * 16),
        breaks=[
            {"@status": 200},
            instead(delivery(200, SIGNED.request_headers)) | {"request:token": "another"},
        ],
        allows=[instead(delivery(200, SIGNED.request_headers))],
    ),
    "receiver_accepts_duplicates": case(
        delivery(200), delivery(200), breaks=[{"@status": 409}], allows=[{"@status": 503}]
    ),
}
