"""Conforming and faulty traffic for the rules on Sponsored Intelligence."""

from hashlib import md5

from tests.rules.cases import MISSING, Turn, case

DECLARED = {
    "sponsored_intelligence": {
        "endpoint": {"transports": [{"type": "mcp", "url": "https://brand.example/mcp"}]},
        "capabilities": {"modalities": {"conversational": True}},
    }
}
BLOCK = "capabilities:sponsored_intelligence"
OFFERING = Turn(
    "si_get_offering",
    {"offering_id": "sale"},
    {"available": True, "offering_token": "sale.9f3Qx72b"},
)
MESSAGE = Turn(
    "si_send_message",
    {"session_id": "s1"},
    {
        "session_id": "s1",
        "session_status": "pending_handoff",
        "handoff": {"type": "transaction", "intent": {"action": "purchase"}},
        "response": {"ui_elements": [{"type": "text", "data": {"message": "Hello"}}]},
    },
)
ONLY_EXTENSION = {"response.ui_elements[0].type": "app_handoff"}

CASES = {
    "si_endpoint_is_declared": case(capabilities=DECLARED, breaks=[{BLOCK: MISSING}]),
    "si_is_conversational": case(
        capabilities=DECLARED, breaks=[{f"{BLOCK}.capabilities.modalities.conversational": False}]
    ),
    "si_endpoint_is_https": case(
        capabilities=DECLARED,
        breaks=[{f"{BLOCK}.endpoint.transports[0].url": "http://brand.example/mcp"}],
        allows=[{f"{BLOCK}.endpoint.transports[0].url": "http://localhost:4100/mcp"}],
    ),
    "available_offering_has_token": case(
        OFFERING,
        breaks=[{"offering_token": MISSING}],
        allows=[{"offering_token": MISSING, "available": False}],
    ),
    "offering_token_is_opaque": case(
        OFFERING,
        breaks=[
            {"offering_token": token}
            for token in ("token_sale", "sale_1", "c2FsZQ==", md5(b"sale").hexdigest())
        ],
    ),
    "session_is_conversational": case(
        Turn(
            "si_initiate_session",
            {},
            {"negotiated_capabilities": {"modalities": {"conversational": True}}},
        ),
        breaks=[{"negotiated_capabilities.modalities.conversational": False}],
    ),
    "session_opens_active": case(
        Turn("si_initiate_session", {}, {"session_status": "active"}),
        breaks=[{"session_status": "complete"}, {"@data": {"session_id": "s1"}}],
    ),
    "message_names_session": case(MESSAGE, breaks=[{"session_id": "s2"}]),
    "pending_handoff_is_given": case(MESSAGE, breaks=[{"handoff": MISSING}]),
    "transaction_has_intent": case(MESSAGE, breaks=[{"handoff.intent": MISSING}]),
    "components_have_data": case(MESSAGE, breaks=[{"response.ui_elements[0].data": MISSING}]),
    "reply_needs_no_extension": case(
        MESSAGE, breaks=[ONLY_EXTENSION], allows=[ONLY_EXTENSION | {"response.message": "Hello"}]
    ),
    "end_state_fits_reason": case(
        Turn("si_terminate_session", {"reason": "user_exit"}, {"session_status": "terminated"}),
        breaks=[{"session_status": "complete"}, {"request:reason": "handoff_complete"}],
    ),
}
