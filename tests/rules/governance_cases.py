"""Cases for the rules on governance agents. See test_cases.py for their form."""

import json

from tests.agents.signer import b64, hashed
from tests.rules.cases import MISSING, Turn, case, refusal

NOW = {"started_at": 1_900_000_000}
BUYER, SELLER = "https://buyer.example", "https://seller.example/mcp"
PLAN = {"plan_id": "spring_plan", "budget": {"total": 100.0}, "ext": {"unset": None}}
SYNCED = {"plan_id": "spring_plan", "status": "active", "version": 1}
SYNC = Turn("sync_plans", {"plans": [PLAN]}, {"plans": [SYNCED]})
AMENDED = {**PLAN, "budget": {"total": 200}}

PAYLOAD = {"packages": [{"budget": 10}]}
INTENT = {"plan_id": "spring_plan", "caller": BUYER, "target_agent": SELLER}
INTENT |= {"tool": "create_media_buy", "payload": {**PAYLOAD, "context": {"a": 1}}}
EXECUTION = {"plan_id": "spring_plan", "caller": BUYER, "planned_delivery": {"media_buy_id": "b"}}
LIMITS = {
    "authorized_task": "create_media_buy",
    "authorized_payload_hash": hashed(PAYLOAD),
    "authorized_commitment": {"amount": 10, "currency": "USD"},
}
HEADER = {"alg": "EdDSA", "kid": "k", "typ": "adcp-gov+jws", "crit": list(LIMITS)}
HEADER |= dict.fromkeys(LIMITS, True)
CLAIMS = {"iss": "https://governance.example", "sub": "spring_plan", "aud": SELLER, "jti": "t1"}
CLAIMS |= {"iat": NOW["started_at"], "exp": NOW["started_at"] + 900, "phase": "intent"}
CLAIMS |= {"plan_hash": hashed(PLAN), "caller": BUYER, "check_id": "c1", "policy_decisions": []}
PURCHASE = {"phase": "purchase", "media_buy_id": "b"}


def token(header=None, **claims):
    """The edit that gives a reply the usual token, but for these members."""
    parts = (HEADER | (header or {}), CLAIMS | LIMITS | claims)
    kept = ({k: v for k, v in part.items() if v is not MISSING} for part in parts)
    return {"governance_context": ".".join([*(b64(json.dumps(p).encode()) for p in kept), "c2ln"])}


def check(request=INTENT, check_id="c1", **claims):
    reply = {"check_id": check_id, "verdict": "approved", "plan_id": "spring_plan"}
    reply |= {"expires_at": "2030-03-18T00:00:00Z", **token(**claims)}
    return Turn("check_governance", request, reply, NOW)


ENTRY = {"id": "c1", "type": "check", "timestamp": "2030-01-01T00:00:00Z", "verdict": "approved"}
ENTRY |= {"tool": "create_media_buy", "plan_hash": hashed(PLAN), **token()}
LOG = {"plan_id": "spring_plan", "plan_version": 1, "summary": {"checks_performed": 1}}
LOG |= {"budget": {"authorized": 100, "committed": 10, "remaining": 90}, "entries": [ENTRY]}
AUDIT = Turn(
    "get_plan_audit_logs", {"plan_ids": ["spring_plan"], "include_entries": True}, {"plans": [LOG]}
)
AUDITED = (SYNC, check(), AUDIT)
LOGGED = "plans[0].entries[0]."

POLICED = {**PLAN, "policy_ids": ["coppa"]}
RESOLVED = {**SYNCED, "resolved_policies": [{"policy_id": "coppa", "enforcement": "must"}]}
WAIVER = Turn(
    "sync_plans",
    {"plans": [POLICED, {**POLICED, "plan_id": "waiver", "custom_policies": [{}]}]},
    {"plans": [RESOLVED, {**RESOLVED, "plan_id": "waiver"}]},
)
FAILURE = Turn(
    "report_plan_outcome",
    {"outcome": "failed"},
    {"outcome_state": "accepted", "committed_budget": 0},
)
BOUGHT = Turn(
    "report_plan_outcome",
    {"plan_id": "spring_plan", "outcome": "completed", "seller_response": {"committed_budget": 10}},
    {"committed_budget": 10},
)

SITE = {"type": "domain", "value": "news.example"}
WRITTEN = {
    "list_id": "l",
    "name": "News",
    "base_properties": [{"identifiers": [SITE]}],
    "filters": {"countries_all": ["US"]},
}
RECORDS = [{"identifier": SITE, "impressions": 7}, {"identifier": SITE, "impressions": 2}]
SUMMARY = {
    "total": (2, 9),
    "compliant": (1, 7),
    "non_compliant": (1, 2),
    "not_covered": (0, 0),
    "unidentified": (0, 0),
}
VALIDATED = {
    "compliant": False,
    "results": [{"status": "non_compliant"}],
    "summary": {
        f"{status}_{unit}": count
        for status, counts in SUMMARY.items()
        for unit, count in zip(("records", "impressions"), counts, strict=True)
    },
}
VERDICTS = [{"record_id": "a", "verdict": "pass"}, {"record_id": "b", "verdict": "fail"}]
ARTIFACTS = Turn(
    "get_media_buy_artifacts",
    {"media_buy_id": "b", "package_ids": ["k"], "failures_only": True},
    {"media_buy_id": "b", "artifacts": [{"package_id": "k", "local_verdict": "fail"}]},
)


def created(secret):
    return Turn("create_collection_list", {}, {"auth_token": secret})


CASES = {
    "plan_version_rises": case(
        SYNC,
        Turn("sync_plans", {"plans": [AMENDED]}, {"plans": [{**SYNCED, "version": 2}]}),
        breaks=[{"plans[0].version": 1}],
        allows=[{"plans[0].version": 1, "request:plans": [PLAN]}],
    ),
    "registry_policy_is_not_relaxed": case(
        WAIVER,
        breaks=[
            {"plans[1].resolved_policies[0].enforcement": "may"},
            {"plans[1].resolved_policies": []},
        ],
        allows=[{"plans[1].status": "error", "plans[1].resolved_policies": []}],
    ),
    "missing_reference_is_named": case(
        refusal("REFERENCE_NOT_FOUND", task="sync_plans", field="plans[0].brand"),
        breaks=[{"adcp_error.field": MISSING}, {"adcp_error.field": "plans"}],
    ),
    "check_names_plan": case(check(), breaks=[{"plan_id": "other"}]),
    "check_id_is_new": case(
        check(),
        check(check_id="c2"),
        breaks=[{"check_id": "c1"}],
        allows=[{"check_id": "c1", "replayed": True}],
    ),
    "approval_is_current": case(check(), breaks=[{"expires_at": "2030-03-17T00:00:00Z"}]),
    "outcome_state_fits_findings": case(
        FAILURE,
        breaks=[{"outcome_state": "findings"}, {"findings": [{}]}],
        allows=[{"outcome_state": "findings", "findings": [{}]}],
    ),
    "confirmed_amount_is_committed": case(BOUGHT, breaks=[{"committed_budget": 12}]),
    "audit_counts_commitments": case(
        SYNC,
        BOUGHT,
        AUDIT,
        breaks=[{"plans[0].budget.committed": 0}],
        allows=[{"plans[0].budget.committed": 0, "plans[0].budget.gross_committed": 10}],
    ),
    "feature_value_fits_type": case(
        Turn("get_creative_features", {}, {"results": [{"feature_id": "a", "value": 1}]}),
        capabilities={
            "governance.creative_features": [{"feature_id": "a", "type": "quantitative"}]
        },
        breaks=[{"results[0].value": True}, {"results[0].value": "1"}],
    ),
    "failure_commits_nothing": case(FAILURE, breaks=[{"committed_budget": 5}]),
    "audit_lists_each_check": case(
        *AUDITED,
        breaks=[
            {"plans[0].entries": MISSING},
            {LOGGED + "verdict": "denied"},
            {"plans[0].summary.checks_performed": 0},
        ],
        allows=[{"plans[0].entries": [], "request:purchase_types": ["rights_license"]}],
    ),
    "audit_entry_is_complete": case(
        *AUDITED,
        breaks=[
            {LOGGED + "timestamp": "2030-01-01T00:00:00"},
            {LOGGED + "verdict": MISSING},
            {LOGGED + "tool": MISSING},
        ],
        allows=[{LOGGED + "verdict": MISSING, LOGGED + "status": "approved"}],
    ),
    "audit_keeps_plan_hash": case(
        AUDIT,
        breaks=[{LOGGED + "plan_hash": MISSING}, {LOGGED + "plan_hash": hashed(AMENDED)}],
        allows=[{LOGGED + "plan_hash": hashed(AMENDED), LOGGED + "id": "c2"}],
    ),
    "audit_shows_plan": case(
        *AUDITED,
        breaks=[
            {"plans": []},
            {"plans[1]": {"plan_id": "other"}},
            {"plans[0].plan_version": 2},
            {"plans[0].budget.authorized": 90},
        ],
    ),
    "audit_budget_adds_up": case(
        AUDIT,
        breaks=[{"plans[0].budget.remaining": 100}],
        allows=[{"plans[0].budget.committed": 120, "plans[0].budget.remaining": 0}],
    ),
    "audit_error_names_no_plan": case(
        refusal("PLAN_NOT_FOUND", AUDIT.request, AUDIT.task),
        breaks=[
            {"adcp_error.message": "There is no spring_plan."},
            {"adcp_error.message": "Not spring_plan.", "adcp_error.code": "PERMISSION_DENIED"},
        ],
    ),
    "audit_hides_plans_of_others": case(
        SYNC,
        Turn(
            AUDIT.task,
            {"governance_contexts": ["t"]},
            {"plans": [{"plan_id": "its_own"}]},
            {"caller": "second_principal"},
        ),
        breaks=[
            {"plans": [LOG]},
            {
                "plans": [LOG],
                "request:governance_contexts": MISSING,
                "request:portfolio_plan_ids": ["p"],
            },
        ],
    ),
    "finding_policy_is_known": case(
        WAIVER,
        Turn(
            "check_governance",
            INTENT,
            {"policies_evaluated": ["hfss"], "findings": [{"policy_id": "hfss"}]},
        ),
        breaks=[{"findings[0].policy_id": "invented"}, {"policies_evaluated": []}],
        allows=[
            {"findings[0].policy_id": "coppa"},
            {"policies_evaluated": MISSING},
            {"policies_evaluated": [], "request:payload.filter": {"policy_id": "hfss"}},
            {"policies_evaluated": [], "findings[0].source_plan_id": "other_plan"},
        ],
    ),
    "audit_entry_is_of_its_check": case(
        *AUDITED,
        breaks=[
            {LOGGED + "tool": "acquire_rights"},
            {LOGGED + "verdict": "denied"},
            {LOGGED + "id": "e1", LOGGED + "governance_context": MISSING},
        ],
        allows=[{LOGGED + "id": "e1"}, {"plans[0].entries": []}],
    ),
    "approval_has_token": case(
        check(EXECUTION),
        breaks=[
            {"governance_context": MISSING},
            {
                "governance_context": MISSING,
                "request:planned_delivery": MISSING,
                "request:tool": "t",
            },
        ],
        allows=[{"governance_context": MISSING, "verdict": "denied"}],
    ),
    "token_is_jws": case(
        check(), breaks=[{"governance_context": each} for each in ("opaque", "a.b.c", "e30.e30.=")]
    ),
    "token_header_fits_profile": case(
        check(),
        breaks=[
            token({"alg": "HS256"}),
            token({"kid": MISSING}),
            token({"typ": "JWT"}),
            token({"crit": ["plan_hash"]}),
            token(budget_cap=10),
        ],
    ),
    "token_has_claims": case(
        check(),
        breaks=[
            *(token(**{name: MISSING}) for name in CLAIMS if name != "policy_decisions"),
            token(iss="http://governance.example"),
            token(aud=[SELLER]),
            token(aud="seller"),
            token(status="valid"),
        ],
        allows=[token(iss="http://127.0.0.1:9/mcp") | {"@url": "http://localhost:9/mcp"}],
    ),
    "token_records_decisions": case(
        check(),
        breaks=[token(policy_decisions=MISSING)],
        allows=[token(policy_decisions=MISSING, policy_decision_hash="ab")],
    ),
    "token_matches_check": case(
        check(),
        breaks=[
            token(sub="other"),
            token(caller=SELLER),
            token(check_id="c2"),
            token(phase="purchase"),
        ],
    ),
    "token_names_media_buy": case(
        check(EXECUTION, **PURCHASE),
        breaks=[
            token(phase="purchase"),
            token(phase="purchase", media_buy_id="c"),
            token(media_buy_id="b"),
        ],
    ),
    "token_is_in_date": case(
        check(EXECUTION, **PURCHASE),
        breaks=[
            token(iat=1_900_000_000_000, exp=1_900_000_900_000),
            token(iat=1, exp=2),
            token(iat=CLAIMS["iat"] - 3600),
            token(**PURCHASE, exp=CLAIMS["iat"] + 31 * 86400),
        ],
        allows=[token(**PURCHASE, exp=CLAIMS["iat"] + 30 * 86400)],
    ),
    "intent_token_is_brief": case(check(), breaks=[token(exp=CLAIMS["iat"] + 3600)]),
    "token_is_fresh": case(check(), check(jti="t2"), breaks=[token()]),
    "token_hashes_plan": case(
        SYNC,
        Turn("sync_plans", {"plans": [AMENDED]}, SYNC.reply),
        check(plan_hash=hashed(AMENDED)),
        breaks=[
            token(),
            token(plan_hash=hashed(AMENDED) + "="),
            token(plan_hash=hashed({**AMENDED, "ext": {}})),
        ],
        allows=[token(plan_hash=hashed({**AMENDED, "human_review_required": True}))],
    ),
    "token_binds_action": case(
        check(),
        breaks=[
            *(token(**{name: MISSING}) for name in LIMITS),
            token(aud=BUYER),
            token(authorized_payload_hash=hashed(INTENT["payload"])),
            {"request:proposed_commitment": {"amount": 5, "currency": "USD"}},
        ],
    ),
    "token_marks_extensions": case(
        check(),
        breaks=[
            token({"crit": []}),
            token({"authorized_task": MISSING}),
            token(authorized_task=MISSING),
        ],
    ),
    "token_subject_is_opaque": case(
        check(EXECUTION | token(sub="a1"), sub="a1"),
        breaks=[
            token(sub="a2"),
            token(sub="x_spring_plan") | {"request:governance_context": MISSING},
        ],
    ),
    "list_is_as_written": case(
        Turn("update_property_list", WRITTEN, {"list": WRITTEN}),
        breaks=[
            {"list.list_id": "m"},
            {"list.name": "Old"},
            {"list.base_properties[1]": {"tags": ["old"]}},
            {"list.filters": {}},
            {"list.filters.channels_any": ["ctv"]},
        ],
        allows=[{"list.filters.countries_all": ["us"]}, {"list.filters.channels_any": []}],
    ),
    "list_token_is_new": case(created("one"), created("two"), breaks=[{"auth_token": "one"}]),
    "list_token_is_shown_once": case(
        Turn("list_property_lists", {}, {"lists": [WRITTEN]}),
        breaks=[{"lists[0].auth_token": "one"}, {"auth_token": "one"}],
    ),
    "excluded_property_is_absent": case(
        Turn(
            "get_property_list",
            {},
            {"list": {"filters": {"exclude_identifiers": [SITE]}}, "identifiers": [{"value": "a"}]},
        ),
        breaks=[{"identifiers[1]": SITE}],
    ),
    "property_summary_adds_up": case(
        Turn("validate_property_delivery", {"records": RECORDS}, VALIDATED),
        breaks=[
            {"summary.total_records": 1, "summary.compliant_records": 0},
            {"summary.compliant_impressions": 9},
            {"results": []},
            {"results[1]": {"status": "compliant"}},
            {"compliant": True},
        ],
        allows=[{"results[1]": {"status": "compliant"}, "request:include_compliant": True}],
    ),
    "content_summary_adds_up": case(
        Turn(
            "validate_content_delivery",
            {"records": VERDICTS},
            {
                "summary": {"total_records": 2, "passed_records": 1, "failed_records": 1},
                "results": VERDICTS,
            },
        ),
        breaks=[
            {"summary.total_records": 3},
            {"results[0].record_id": "z"},
            {"results[1].verdict": "pass"},
            {"request:include_passed": False},
        ],
    ),
    "artifacts_are_those_asked": case(
        ARTIFACTS, breaks=[{"media_buy_id": "c"}, {"artifacts[0].package_id": "j"}]
    ),
    "artifacts_are_failures": case(ARTIFACTS, breaks=[{"artifacts[0].local_verdict": "pass"}]),
    "paid_evaluator_has_accounts": case(
        Turn("get_creative_features", {}, {"results": []}),
        without_tools=["list_accounts", "sync_accounts", "report_usage"],
        breaks=[{"vendor_cost": 0.5}],
    ),
    "features_are_those_asked": case(
        Turn("get_creative_features", {"feature_ids": ["a"]}, {"results": [{"feature_id": "a"}]}),
        breaks=[{"results[1].feature_id": "b"}],
    ),
}
