"""Cases for the rules on brand agents. See test_cases.py for their form."""

import json

from tests.agents.signer import b64, hashed
from tests.rules.cases import MISSING, Turn, case

NOW = 1_900_000_000
TYP = "adcp-response-payload+jws"
SIGNED = "signed_response.payload."
CLAIM = {"claim_type": "subsidiary", "claim": {"subsidiary_domain": "child.invalid"}}
ANSWER = {"claim_type": "subsidiary", "verification_status": "pending_review"}
ANSWER |= {"details": {"expected_resolution_window_days": 7}}
DECLARED = "brand.verify_brand_claim.supported_claim_types"


def protected(**members):
    return b64(json.dumps({"alg": "ES256", "kid": "k1", "typ": TYP, **members}).encode())


def verify(request=CLAIM, body=ANSWER, task="verify_brand_claim", kid="k1", **payload):
    binding = {"brand_domain": "a.example", "agent_url": "https://a.example", "request_hash": "h1"}
    payload = {"typ": TYP, "task": task, "iat": NOW, "exp": NOW + 60, **binding, **payload}
    envelope = {"protected": protected(kid=kid), "payload": {**payload, "response": body}}
    reply = {**body, "status": "completed", "signed_response": envelope}
    return Turn(task, request, reply, {"started_at": NOW})


PARENT = {"claim_type": "parent"}
BATCH = verify({"claims": [CLAIM, PARENT]}, {"results": [ANSWER, PARENT]}, "verify_brand_claims")
IDENTITY = Turn(
    "get_brand_identity",
    {"brand_id": "a"},
    {"brand_id": "a", "available_fields": ["tone", "logos"]},
)
FILTERS = {"brand_id": "a", "right_type": "talent"}
SEARCH = Turn("get_rights", FILTERS, {"rights": [FILTERS]})
TERMS = {"end_date": "2099-01-01", "impression_cap": 9, "pricing_option_id": "o"}
TURNED_AWAY = Turn(
    "verify_brand_claim", CLAIM, {}, {"caller": "anonymous", "status": 401, "is_error": True}
)
UNBOUND = {"task": "verify_brand_claim", "brand_domain": "a.example", "request": CLAIM}
UNBOUND |= {"agent_url": "https://a.example", "caller_identity": None}

CASES = {
    "identity_is_of_brand": case(IDENTITY, breaks=[{"brand_id": "b"}]),
    "withheld_sections_are_absent": case(
        IDENTITY, breaks=[{"tone.voice": "dry"}], allows=[{"logos": [{}]}]
    ),
    "offers_fit_search": case(
        SEARCH, breaks=[{"rights[0].brand_id": "b"}, {"rights[0].right_type": "music"}]
    ),
    "exclusions_are_asked_for": case(
        SEARCH,
        breaks=[{"excluded": [{}]}],
        allows=[{"excluded": []}, {"excluded": [{}], "request:include_excluded": True}],
    ),
    "grant_is_as_ordered": case(
        Turn(
            "acquire_rights",
            {"rights_id": "r", **TERMS},
            {"rights_id": "g", "terms": TERMS, "rights_constraint": {"rights_id": "g"}},
        ),
        breaks=[{"terms.pricing_option_id": "p"}, {"rights_constraint.rights_id": "h"}],
        allows=[{"rights_constraint.rights_id": "r"}],
    ),
    "rights_update_is_applied": case(
        Turn(
            "update_rights",
            {"rights_id": "g", "paused": True, **TERMS},
            {"rights_id": "g", "paused": True, "terms": TERMS},
        ),
        breaks=[
            {"rights_id": "h"},
            {"paused": False},
            *({f"terms.{name}": "old"} for name in TERMS),
        ],
        allows=[{"terms.end_date": "2098-01-01", "implementation_date": None}],
    ),
    "answer_is_signed": case(
        verify(), breaks=[{"signed_response": MISSING}, {SIGNED + "exp": MISSING}]
    ),
    "answer_header_fits_profile": case(
        verify(),
        breaks=[
            {"signed_response.protected": protected(**each)}
            for each in ({"alg": "none"}, {"kid": None}, {"typ": "JWT"}, {"b64": False})
        ],
    ),
    "signed_answer_matches": case(
        verify(),
        breaks=[
            {"verification_status": "owned"},
            {"context_note": "Unsigned."},
            {SIGNED + "task": "verify_brand_claims"},
        ],
        allows=[{"context": {"a": 1}, "context_note": None}],
    ),
    "signed_answer_is_in_date": case(
        verify(),
        breaks=[
            {SIGNED + "iat": 1, SIGNED + "exp": 2},
            {SIGNED + "iat": NOW * 1000, SIGNED + "exp": NOW * 1001},
        ],
    ),
    "request_hash_differs": case(
        verify(PARENT),
        verify(request_hash="h2"),
        breaks=[{SIGNED + "request_hash": "h1"}],
        allows=[{SIGNED + "request_hash": "h1", "@request": verify(PARENT).request | {"new": 1}}],
    ),
    "request_hash_binds_caller": case(
        TURNED_AWAY,
        verify(),
        verify(),
        breaks=[
            {SIGNED + "request_hash": f"sha256:{hashed(UNBOUND)}"},
            {"@caller": "second_principal"},
        ],
        allows=[{"@caller": "second_principal", SIGNED + "request_hash": "h2"}],
    ),
    "brand_domain_is_not_copied": case(
        verify(), breaks=[{SIGNED + "brand_domain": "child.invalid"}]
    ),
    "brands_have_own_keys": case(
        verify(),
        verify(kid="k2", brand_domain="b.example"),
        breaks=[{"signed_response.protected": protected()}],
    ),
    "answers_follow_claims": case(
        BATCH,
        breaks=[{"results": [PARENT, ANSWER]}, {"results": [ANSWER]}],
        allows=[{"results[1]": {"error": {"code": "AMBIGUOUS_MATCH"}}}],
    ),
    "undeclared_claim_type_is_refused": case(
        verify(
            BATCH.request,
            {"results": [ANSWER, {"error": {"code": "UNSUPPORTED_CLAIM_TYPE"}}]},
            BATCH.task,
        ),
        capabilities={DECLARED: ["subsidiary"]},
        breaks=[{"results[1]": PARENT}, {"results[1].error.code": "INVALID_INPUT"}],
    ),
    "pending_claim_has_window": case(verify(), breaks=[{"details": MISSING}]),
    "other_tasks_are_unsigned": case(
        IDENTITY,
        breaks=[
            {"signed_response": {"signature": "s"}},
            {"@headers": {"signature-input": "sig1=()"}},
        ],
    ),
}
