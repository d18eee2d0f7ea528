"""Cases for the rules on accounts."""

from tests.rules.cases import ACCOUNT, MISSING, Turn, case, products, refusal

PAUSED = {"subscriber_id": "s", "active": False}
ENTITY = {"legal_name": "Pinnacle"}
ENTRY = ACCOUNT | {"billing": "agent", "billing_entity": ENTITY, "notification_configs": [PAUSED]}
SHOWN = ENTRY | {"account_id": "a1", "status": "active", "revision": 1, "timezone": "UTC"}
VERIFIER = {
    "scope_name": "attestation_verifier",
    "field_scopes": {"update_media_buy": ["reporting_webhook"]},
    "allowed_tasks": [
        *("get_adcp_capabilities", "get_products", "get_media_buys", "get_media_buy_delivery"),
        *("list_creatives", "update_media_buy"),
    ],
}
UNKNOWN = refusal("ACCOUNT_NOT_FOUND").reply
BAD_EVENT = {"code": "VALIDATION_ERROR", "field": "notification_configs[0].event_types[1]"}
AT_ERROR = "accounts[0].errors[0]"
SCOPE = "accounts[0].authorization"


def sync(entry=ENTRY, action="created", **request):
    reply = {"accounts": [SHOWN | {"action": action}]}
    return Turn("sync_accounts", {"accounts": [entry], **request}, reply)


def listed(request=None, **shown):
    return Turn("list_accounts", request or {}, {"accounts": [SHOWN | shown]})


def updated(**fields):
    request = {"account": {"account_id": "a1"}, "media_buy_id": "b", "revision": 1, **fields}
    return Turn("update_media_buy", request, {"media_buy_id": "b"})


CASES = {
    "declared_account_is_accepted": case(
        sync(),
        products({"account": ACCOUNT}),
        breaks=[UNKNOWN],
        allows=[
            UNKNOWN | {"request:account.operator": "other.example"},
            UNKNOWN | {"request:proposal_id": "of-another-account"},
        ],
    ),
    "rehearsed_account_is_not_kept": case(
        sync(dry_run=True),
        listed(operator="other.example"),
        breaks=[{"accounts[0].operator": ACCOUNT["operator"]}],
    ),
    "subscribers_as_sent": case(
        sync(),
        listed(),
        breaks=[
            {"accounts[0].notification_configs": []},
            {"accounts[0].notification_configs": [PAUSED, {"subscriber_id": "old"}]},
            {"accounts[0].notification_configs[0].active": True},
            {"accounts[0].notification_configs": [PAUSED, PAUSED]},
            {"accounts[0].notification_configs[0].event_types": ["creative.purged"]},
            {"accounts[0].notification_configs[0].url": "https://buyer.example/old"},
        ],
        allows=[{"accounts[0].account_id": "a2", "accounts[0].notification_configs": []}],
    ),
    "invalid_subscriber_is_named": case(
        sync(),
        Turn(
            "sync_accounts",
            {"accounts": [ENTRY | {"notification_configs": [{"event_types": ["x", "final"]}]}]},
            {"accounts": [{"action": "failed", "errors": [BAD_EVENT]}]},
        ),
        breaks=[
            {f"{AT_ERROR}.code": "UNSUPPORTED_FEATURE"},
            {f"{AT_ERROR}.field": "notification_configs[0].event_types[0]"},
            {f"{AT_ERROR}.field": MISSING},
            {"request:accounts[0].notification_configs": [PAUSED, PAUSED]},
            {f"{AT_ERROR}.field": "notification_configs[0].authentication"},  # none was sent
            {
                f"{AT_ERROR}.field": "notification_configs[0].active",
                "request:accounts[0].notification_configs[0].active": False,
            },
        ],
        allows=[
            {f"{AT_ERROR}.field": "/accounts/0/notification_configs/0/event_types/1"},
            {
                f"{AT_ERROR}.field": "notification_configs[0].url",
                "request:accounts[0].notification_configs[0].url": "http://example.com/",
            },
            {
                f"{AT_ERROR}.field": "notification_configs[0].event_types[0]",
                "request:accounts[0].notification_configs": [PAUSED | {"event_types": ["x"]}] * 2,
            },
            {f"{AT_ERROR}.field": "notification_configs[0].active"},
            {
                f"{AT_ERROR}.field": "notification_configs[0].authentication",
                "request:accounts[0].notification_configs[0].authentication": {},
            },
            {AT_ERROR: {"code": "BILLING_NOT_SUPPORTED"}},
        ],
    ),
    "blocked_account_is_refused": case(
        listed(account_id="a2", status="suspended"),
        sync(),
        products({"account": ACCOUNT}),
        breaks=[{"request:account": {"account_id": "a2"}}],
        allows=[{"request:account": {"account_id": "a1"}}],
    ),
    "many_accounts_are_listed": case(
        sync(),
        Turn("get_media_buys", {}, {"media_buys": [{"account": {"account_id": "a1"}}]}),
        capabilities={"account.require_operator_auth": True},
        without_tools=["list_accounts"],
        breaks=[{"media_buys[0].account.account_id": "a2"}],
        allows=[
            {
                "media_buys[0].account.account_id": "a2",
                "capabilities:account.require_operator_auth": False,
            }
        ],
    ),
    "settings_update_creates_nothing": case(
        sync({"account": ACCOUNT}, "updated"), breaks=[{"accounts[0].action": "created"}]
    ),
    "billing_entity_is_the_one_sent": case(
        sync(),
        breaks=[{"accounts[0].billing_entity.legal_name": "Nova"}],
        allows=[{"accounts[0].billing_entity.legal_name": "PINNACLE Ltd"}],
    ),
    "sandbox_account_is_accepted": case(
        sync(),
        breaks=[{"accounts[0].sandbox": False}, {"accounts[0].errors": [{"field": "sandbox"}]}],
        allows=[{"accounts[0].errors": [{"field": "billing"}]}],
    ),
    "account_secrets_withheld": case(
        listed(),
        breaks=[
            {"accounts[0].billing_entity.bank": {"iban": "x"}},
            {"accounts[0].notification_configs[0].authentication.credentials": "secret"},
        ],
        allows=[{"accounts[0].notification_configs[0].authentication.credentials": "****"}],
    ),
    "billing_is_a_declared_one": case(
        sync(),
        capabilities={"account.supported_billing": ["agent"]},
        breaks=[{"accounts[0].billing": "advertiser"}],
        allows=[{"accounts[0].billing": "advertiser", "accounts[0].action": "failed"}],
    ),
    "account_filter_honoured": case(
        listed({"account": ACCOUNT, "sandbox": True}),
        breaks=[
            {"accounts[0].brand.domain": "other.example"},
            {"accounts[0].sandbox": False},
            {"request:account": {"account_id": "a2"}},
        ],
    ),
    "natural_key_is_listed": case(
        listed({"account": ACCOUNT}), breaks=[{"accounts[0].operator": MISSING}]
    ),
    "account_has_revision": case(
        listed(),
        capabilities={"account.identity_updates.supported": True},
        breaks=[{"accounts[0].revision": MISSING}],
    ),
    "account_has_timezone": case(
        listed(),
        capabilities={"account.timezone.mode": "account_fixed"},
        breaks=[{"accounts[0].timezone": MISSING}],
    ),
    "usage_is_counted": case(
        Turn("report_usage", {"usage": [{}]}, {"accepted": 1}), breaks=[{"accepted": 2}]
    ),
    "financials_name_the_account": case(
        Turn("get_account_financials", {"account": ACCOUNT}, {"account": ACCOUNT}),
        breaks=[{"account.brand.domain": "other.example"}],
    ),
    "authorization_is_consistent": case(
        listed(authorization=VERIFIER),
        breaks=[
            {f"{SCOPE}.field_scopes.create_media_buy": []},
            {f"{SCOPE}.field_scopes.update_media_buy": ["paused"]},
            {f"{SCOPE}.read_only": True},
        ],
    ),
    "authorization_is_stable": case(
        listed(authorization=VERIFIER),
        listed(authorization=VERIFIER),
        breaks=[{f"{SCOPE}.read_only": True}],
        allows=[{f"{SCOPE}.read_only": True, "@started_at": 301.0}],
    ),
    "authorization_is_enforced": case(
        listed(authorization=VERIFIER),
        listed(account_id="a2", authorization={"allowed_tasks": ["get_products"]}),
        listed(account_id="a3", authorization=VERIFIER | {"read_only": True}),
        updated(reporting_webhook={}),
        breaks=[
            {"request:paused": True},
            {"request:account.account_id": "a2"},
            {"request:account.account_id": "a3"},
        ],
        allows=[{"request:paused": True, "request:account.account_id": "a4"}],
    ),
}
