"""Cases for the rules of `rules/security` and `rules/webhooks`."""

import hashlib
import hmac
import json

from adcp_grade.core.exchange import Round
from tests.rules.cases import MISSING, Turn, case, products, refusal

HSTS = "strict-transport-security"
HOOK, SECRET, NOW = "https://buyer.example/hook", "s" * 32, 1_900_000_000
CONFIG = {"url": HOOK, "operation_id": "op", "token": "t" * 16}
EVENT = {
    "idempotency_key": "0b0e7f6c-52c1-4a0e-9d35-6f1f0c2b7a11",
    "operation_id": "op",
    "token": CONFIG["token"],
    "task_id": "task",
    "task_type": "create_media_buy",
    "status": "completed",
    "timestamp": "2030-01-01T00:00:00Z",
    "context": {"trace": 1},
}
OTHER_EVENT = EVENT | {
    "idempotency_key": "c41d2a9e-8b77-4f03-a6c4-19e5d08f3b62",
    "status": "working",
}
BODY = json.dumps(EVENT, separators=(",", ":")).encode()
SIGNED = {"content-type": "application/json", "signature-input": 'sig1=();alg="ed25519"'}


def registration(scheme=None, **reply):
    legacy = {"authentication": {"schemes": [scheme], "credentials": SECRET}} if scheme else {}
    request = {"push_notification_config": CONFIG | legacy, "context": {"trace": 1}}
    return Turn("create_media_buy", request, reply or {"status": "submitted", "task_id": "task"})


def sent(headers=SIGNED, body=BODY):
    return [Round(method="POST", url=HOOK, request_headers=headers, request_body=body)]


def delivery(payload=EVENT, headers=SIGNED, url=HOOK):
    exchange = {"transport": "http", "caller": "agent", "url": url, "started_at": NOW}
    return Turn("webhook", payload, payload, exchange | {"rounds": sent(headers)})


def with_hmac(body=BODY, stamp=NOW, secret=SECRET):
    mac = hmac.new(secret.encode(), b"%d.%s" % (stamp, body), hashlib.sha256).hexdigest()
    return {"x-adcp-signature": f"sha256={mac}", "x-adcp-timestamp": str(stamp)}


def echo_case(name):
    breaks = [{f"request:{name}": MISSING}, {f"request:{name}": "another"}]
    return case(registration(), delivery(), breaks=breaks)


def subscriber_refusal(message):
    error = {"code": "VALIDATION_ERROR", "field": "notification_configs[0].url", "message": message}
    request = {"accounts": [{"notification_configs": [{"url": HOOK}]}]}
    return Turn("sync_accounts", request, {"accounts": [{"action": "failed", "errors": [error]}]})


KEYED_READ = Turn("list_creatives", {"idempotency_key": "k", "ext": {"n": 1}}, {"creatives": []})
FORMAT = {"format_id": {"agent_url": "https://creative.example:8443/mcp", "id": "f"}}
INLINE = {"status": "completed", "media_buy_id": "b1"}
SECOND_HOOK = "https://buyer.example/second"
FINISHED_INLINE = registration(**INLINE)
FINISHED_INLINE.request["push_notification_config"] = CONFIG | {"url": SECOND_HOOK}

CASES = {
    "https_reply_has_hsts": case(
        Turn("get_adcp_capabilities", {}, {}, {"headers": {HSTS: "max-age=31536000; preload"}}),
        breaks=[{"@headers": {"server": "x"}}, {"@headers": {HSTS: "max-age=3600"}}],
        allows=[
            {"@headers": {"server": "x"}, "@url": url}
            for url in ("http://seller.example/", "https://localhost/", "https://192.0.2.1/")
        ],
    ),
    "reply_is_not_signed": case(
        Turn("get_products", {}, {}, {"headers": {"server": "x"}}),
        breaks=[{"@headers": {"signature-input": 'sig1=("@status")'}}],
    ),
    "agent_urls_are_comparable": case(
        Turn("list_creative_formats", {}, {"formats": [FORMAT]}),
        breaks=[
            {"formats[0].format_id.agent_url": url}
            for url in (
                "https:///p",
                "https://user@/p",
                "https://[::1%25lo]/",
                "https://bü.example",
            )
        ],
        allows=[{"formats[0].format_id.agent_url": "HTTPS://user@[::1]:8443"}],
    ),
    "fetch_errors_are_hidden": case(
        subscriber_refusal("Control of the endpoint was not proved."),
        breaks=[{"accounts[0].errors[0].message": "connect ECONNREFUSED"}],
    ),
    "signing_lists_keep_namespaces": case(
        capabilities={
            "request_signing.required_for": ["create_media_buy"],
            "request_signing.protocol_methods_required_for": ["tasks/cancel", "CancelTask"],
        },
        breaks=[
            {"capabilities:request_signing.required_for": ["tasks/cancel"]},
            {"capabilities:request_signing.warn_for": ["createMediaBuy"]},
            {"capabilities:request_signing.protocol_methods_required_for": ["create_media_buy"]},
        ],
    ),
    "governance_keys_are_apart": case(
        capabilities={
            "identity.key_origins.governance_signing": "https://governance.seller.example",
            "identity.key_origins.webhook_signing": "https://keys.seller.example",
        },
        breaks=[
            {
                "capabilities:identity.key_origins.webhook_signing": "https://GOVERNANCE.seller.example:443"
            }
        ],
    ),
    "trusted_match_is_declared": case(
        products(products=[{"trusted_match": {"context_match": True}}]),
        capabilities={"experimental_features": ["trusted_match.core"]},
        breaks=[{"capabilities:experimental_features": MISSING}],
    ),
    "keyed_read_is_replayed": case(
        KEYED_READ,
        Turn(
            "list_creatives",
            {"idempotency_key": "k", "ext": {"n": 1.0}},
            {"creatives": [], "replayed": True},
        ),
        breaks=[{"replayed": MISSING}, {"creatives": [{"creative_id": "new"}]}],
        allows=[{"replayed": MISSING, "request:idempotency_key": "another"}],
    ),
    "in_flight_says_when": case(
        refusal("IDEMPOTENCY_IN_FLIGHT", retry_after=2),
        capabilities={"adcp.idempotency.replay_ttl_seconds": 3600},
        breaks=[{"adcp_error.retry_after": MISSING}, {"adcp_error.retry_after": 3601}],
    ),
    "key_limit_says_when": case(
        refusal("RATE_LIMITED", {"idempotency_key": "k"}, retry_after=2),
        breaks=[{"adcp_error.retry_after": MISSING}],
        allows=[{"adcp_error.retry_after": MISSING, "@status": 429}],
    ),
    "webhook_fits_schema": case(
        registration(),
        delivery(),
        breaks=[{"request:timestamp": "2030-01-01T00:00:00"}, {"@request": "text"}],
    ),
    "webhook_echoes_operation_id": echo_case("operation_id"),
    "webhook_echoes_token": echo_case("token"),
    "webhook_echoes_context": echo_case("context")
    | {"allows": [{"request:context": MISSING, "request:notification_id": "impairment-1"}]},
    "webhook_names_its_task": case(
        registration(),
        delivery(),
        breaks=[{"request:task_id": "another"}, {"request:task_type": "sync_creatives"}],
        allows=[{"request:task_id": "another", "request:task_type": "update_media_buy"}],
    ),
    "no_webhook_after_inline_result": case(
        registration(),
        Turn("update_media_buy", {}, {}, {"started_at": NOW + 1}),
        FINISHED_INLINE,
        Turn("update_media_buy", {}, {}, {"started_at": NOW + 5}),
        delivery(),
        breaks=[{"@url": SECOND_HOOK}],
        allows=[
            {"@url": SECOND_HOOK, "@started_at": NOW + 6},
            {"@url": SECOND_HOOK, "request:result": {"notification_type": "impairment"}},
        ],
    ),
    "webhook_key_is_random": case(
        delivery(OTHER_EVENT),
        delivery(),
        breaks=[{"request:idempotency_key": OTHER_EVENT["idempotency_key"][:-1] + "3"}],
    ),
    "webhook_key_is_not_reused": case(
        delivery(),
        delivery(),
        breaks=[{"request:status": "working"}, {"request:task_id": "another"}],
        allows=[{"request:timestamp": "2030-01-01T00:00:05Z"}],
    ),
    "webhook_retry_is_identical": case(
        delivery(), delivery(), breaks=[{"request:timestamp": "2030-01-01T00:00:05Z"}]
    ),
    "webhook_is_json": case(
        delivery(),
        breaks=[{"@rounds": sent({"content-type": "text/plain"})}],
        allows=[{"@rounds": sent({"content-type": "Application/JSON; charset=utf-8"})}],
    ),
    "webhook_has_no_repeated_key": case(
        delivery(), breaks=[{"@rounds": sent(body=b'{"result":[{"a":1,"a":2}]}')}]
    ),
    "webhook_has_one_mode": case(
        registration("Bearer"),
        delivery(headers={"authorization": f"Bearer {SECRET}"}),
        breaks=[
            {"@rounds": sent(headers)}
            for headers in (
                SIGNED,
                SIGNED | {"authorization": f"Bearer {SECRET}"},
                {"authorization": "Bearer other"},
            )
        ],
    ),
    "webhook_hmac_verifies": case(
        registration("HMAC-SHA256"),
        delivery(headers=with_hmac()),
        breaks=[
            {"@rounds": sent(with_hmac(secret="another"))},
            {"@rounds": sent(with_hmac(stamp=NOW * 1000))},
            {"@rounds": sent(with_hmac(b'{"a": 1}'), b'{"a": 1}')},
        ],
        allows=[{"@rounds": sent(with_hmac(b'{"a":"b \\" c"}'), b'{"a":"b \\" c"}')}],
    ),
    "webhook_algorithm_is_declared": case(
        delivery(),
        capabilities={"webhook_signing.algorithms": ["ed25519"]},
        breaks=[{"capabilities:webhook_signing.algorithms": ["ecdsa-p256-sha256"]}],
    ),
}
