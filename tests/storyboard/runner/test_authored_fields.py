"""A walk through the core storyboard language: each authored field and run option takes effect."""

import re
import uuid

import pytest

from adcp_grade import Credential, Network, UsageError
from tests.storyboard.steps.webhooks import sender
from tests.support import Http, ScriptedAgent, error, grade, outcomes, step, storyboard
from tests.support.playing import CONTROLLER, OK, check, last_step, play

PRODUCTS = {
    **OK,
    "products": [{"product_id": "p", "name": "Banner"}],
    "wanted": [{"product_id": "q"}],
}
TOOLS = {
    "get_products": PRODUCTS,
    "get_signals": error("AUTH_SCOPE"),
    "sync_audiences": OK,
    "get_media_buys": [
        {"media_buys": [{"media_buy_id": "m", "status": s}]} for s in ("canceled", "active")
    ],
    CONTROLLER: {"success": False},
}
KIT = {"id": "kit", "flag": True, "probe": "get_signals", "auth": {"api_key": "kit-key"}}
FILES = {"test-kits/kit.yaml": KIT}
WITH_KIT = {"prerequisites": {"test_kit": "test-kits/kit.yaml"}}
SCHEMAS = {"own.json": {"required": ["lacking"]}}
FAILS = step("first", "get_signals")
SEEDED = {"prerequisites": {"controller_seeding": True}, "fixtures": {"plans": [{"plan_id": "x"}]}}
NO_MONOTONY = {"invariants": {"disable": ["status.monotonic"]}}
REGRESSES = {"before": [step("first", "get_media_buys")], "step": {"task": "get_media_buys"}}
GATE = {"step": {"task": "assert_contribution", "validations": [check("any_of", value="flag")]}}
REFS = {
    "source": {"from": "current_step", "path": "wanted[*]"},
    "target": {"from": "current_step", "path": "products[*]"},
    "match_keys": ["product_id"],
}
ELSEWHERE = REFS | {"scope": {"key": "product_id", "equals": "z"}}


def subject_outcome(case):
    """How the storyboard's last step ends. `case` holds fields by the level that they go on."""
    earlier = {"id": "earlier", "steps": case.get("before", []), **case.get("earlier", {})}
    last = {
        "id": "last",
        "steps": [step("subject") | case.get("step", {})],
        **case.get("phase", {}),
    }
    board = storyboard(phases=[earlier, last], **case.get("board", {}))
    with ScriptedAgent(TOOLS) as agent:
        result = grade(agent, board, files=FILES, schemas=SCHEMAS, **case.get("run", {}))
    excluded = [entry.reason for entry in result.run_summary.not_selected]
    return outcomes(result).get("subject") or excluded[0]


def checking(kind, path=None, **fields):
    return {"step": {"validations": [check(kind, path, **fields)]}}


def contributing(**fields):
    return GATE | {"before": [step("first", **fields)]}


def branch(*steps):
    return {"before": list(steps), "earlier": {"optional": True, "branch_set": {"id": "flag"}}}


# For each feature: a case in which the step passes, one that differs by it, and how that one ends.
FEATURES = {
    "introduced_in": (
        {"board": {"introduced_in": "3.0"}},
        {"board": {"introduced_in": "4.0"}},
        "version_excluded",
    ),
    "required_tools": (
        {"board": {"required_tools": ["log_event", "get_signals"]}},
        {"board": {"required_tools": ["log_event"]}},
        "missing_tool",
    ),
    "requires_capability": (
        {"board": {"requires_capability": {"path": "status", "equals": "completed"}}},
        {"board": {"requires_capability": {"path": "status", "equals": "other"}}},
        "capability_unsupported",
    ),
    "requires_scenarios": (
        {},
        {"board": {"requires_scenarios": ["absent"]}},
        "unresolved_scenario_reference",
    ),
    "controller_seeding": (
        {"board": {"fixtures": SEEDED["fixtures"]}},
        {"board": SEEDED},
        "controller_seeding_failed",
    ),
    "skip_controller_seeding": (
        {"board": SEEDED, "run": {"skip_controller_seeding": True}},
        {"board": SEEDED},
        "controller_seeding_failed",
    ),
    "storyboard invariants": (REGRESSES | {"board": NO_MONOTONY}, REGRESSES, "failed"),
    "step invariants": (REGRESSES | {"step": REGRESSES["step"] | NO_MONOTONY}, REGRESSES, "failed"),
    "optional": ({}, {"step": {"task": "get_signals"}, "phase": {"optional": True}}, "tolerated"),
    "skip_if and test_kit": (
        {"phase": {"skip_if": "!test_kit.flag"}, "board": WITH_KIT},
        {"phase": {"skip_if": "!test_kit.flag"}},
        "skip_if",
    ),
    "task_default": (
        {"step": {"task": "$test_kit.probe", "task_default": "get_products"}},
        {"step": {"task": "$test_kit.probe", "task_default": "get_products"}, "board": WITH_KIT},
        "failed",
    ),
    "stateful": (
        {"before": [FAILS | {"stateful": True}]},
        {"before": [FAILS | {"stateful": True}], "step": {"stateful": True}},
        "prerequisite_failed",
    ),
    "expect_error": (
        {"step": {"task": "get_signals", "expect_error": True}},
        {"step": {"expect_error": True}},
        "failed",
    ),
    "requires_tool": (
        {"step": {"requires_tool": "get_signals"}},
        {"step": {"requires_tool": "log_event"}},
        "missing_tool",
    ),
    "requires_contract and contracts": (
        {"step": {"requires_contract": "own"}, "run": {"contracts": ("own",)}},
        {"step": {"requires_contract": "own"}},
        "missing_test_kit_contract",
    ),
    "context": (
        {"step": {"sample_request": {"a": "$context.k"}}, "run": {"context": {"k": 1}}},
        {"step": {"sample_request": {"a": "$context.k"}}},
        "prerequisite_failed",
    ),
    "contributes_to": (
        contributing(contributes_to="flag"),
        contributing(contributes_to="other"),
        "failed",
    ),
    "contributes_if": (
        contributing(contributes_to="flag", contributes_if="prior_step.first.passed"),
        GATE
        | {
            "before": [
                FAILS,
                step("b", contributes_to="flag", contributes_if="prior_step.first.passed"),
            ]
        },
        "failed",
    ),
    "branch_set and contributes": (
        GATE | branch(step("b", contributes=True)),
        GATE | branch(step("b", contributes=False)),
        "failed",
    ),
    "peer branches": (
        branch(step("b", contributes=True)),
        branch(step("b", contributes=True))
        | {"phase": branch()["earlier"], "step": {"task": "get_signals"}},
        "peer_branch_taken",
    ),
    "response_schema_ref": (
        {},
        {"step": {"response_schema_ref": "own.json", "validations": [check("response_schema")]}},
        "failed",
    ),
    **{
        prefix + kind: (
            checking(prefix + kind, good, **fields),
            checking(prefix + kind, bad, **fields),
            "failed",
        )
        for prefix in ("", "envelope_")
        for kind, good, bad, fields in [
            ("field_present", "status", "lacking", {}),
            ("field_absent", "lacking", "status", {}),
            ("field_value", "status", "lacking", {"value": "completed"}),
            ("field_value_or_absent", "lacking", "status", {"allowed_values": ["working"]}),
        ]
    },
    "status_code": (
        checking("status_code"),
        {
            "step": FAILS
            | {"id": "subject", "expect_error": True, "validations": [check("status_code")]}
        },
        "failed",
    ),
    "error_code": (
        {"step": {"task": "get_signals", "validations": [check("error_code", value="AUTH_SCOPE")]}},
        {"step": {"task": "get_signals", "validations": [check("error_code", value="OTHER")]}},
        "failed",
    ),
    "http_status": (
        checking("http_status", value=200),
        checking("http_status", value=401),
        "failed",
    ),
    "http_status_in": (
        checking("http_status_in", allowed_values=[200]),
        checking("http_status_in", allowed_values=[401]),
        "failed",
    ),
    "refs_resolve and scope": (
        checking("refs_resolve", **REFS | {"source": REFS["target"]}),
        checking("refs_resolve", **REFS),
        "failed",
    ),
    "on_out_of_scope": (
        checking("refs_resolve", **REFS | {"source": REFS["target"]}, on_out_of_scope="fail"),
        checking("refs_resolve", **ELSEWHERE, on_out_of_scope="fail"),
        "failed",
    ),
}


@pytest.mark.parametrize("feature", FEATURES)
def test_a_feature_decides_a_steps_outcome(feature):
    passing, other, outcome = FEATURES[feature]
    assert (subject_outcome(passing), subject_outcome(other)) == ("passed", outcome)


def test_context_flows_from_outputs_to_inputs_and_placeholders():
    outputs = [
        {"key": "name", "path": "products[0].name"},
        {"key": "ref", "generate": "uuid_v4"},
        {"key": "handle", "generate": "opaque_id"},
    ]
    agent, _ = play(
        TOOLS,
        step("a", context_outputs=outputs, sample_request={"ref": "$generate:uuid_v4#ref"}),
        step(
            "b",
            context_inputs=[{"key": "name", "inject_at": "filters.names[0]"}],
            sample_request={"ref": "$context.ref", "handle": "$context.handle"},
        ),
    )
    first, second = agent.requests_to("get_products")
    assert second["filters"] == {"names": ["Banner"]}
    assert uuid.UUID(first["ref"]) == uuid.UUID(second["ref"])
    assert second["handle"] not in ("", "$context.handle", second["ref"])


def test_omit_idempotency_key():
    steps = [step(name, "sync_audiences", omit_idempotency_key=name == "b") for name in "ab"]
    agent, _ = play(TOOLS, *steps)
    assert ["idempotency_key" in each for each in agent.requests_to("sync_audiences")] == [
        True,
        False,
    ]


@pytest.mark.parametrize(
    ("auth", "header"),
    [
        ("none", ""),
        ({"type": "api_key", "value": "literal"}, "Bearer literal"),
        ({"type": "api_key", "from_test_kit": True}, "Bearer kit-key"),
        ({"type": "api_key", "value_strategy": "random_invalid"}, "Bearer invalid-[0-9a-f]{64}"),
        ({"type": "oauth_bearer", "value": "literal"}, "Bearer literal"),
        (
            {"type": "oauth_bearer", "value_strategy": "random_invalid_jwt"},
            r"Bearer ey\S+\.ey\S+\.\S+",
        ),
    ],
)
def test_auth(auth, header):
    own = Credential() if header.endswith("kit-key") else Credential(secret="operator")
    agent, _ = play(TOOLS, step("a", auth=auth), board=WITH_KIT, files=FILES, credential=own)
    assert re.fullmatch(header, agent.calls[-1].headers.get("authorization", ""))


@pytest.mark.parametrize(
    ("headers", "passes"), [({"WWW-Authenticate": "Bearer"}, True), ({}, False)]
)
def test_on_401_require_header(headers, passes):
    challenged = check("on_401_require_header", value="www-authenticate")
    probe = step("a", "get_products", challenged, auth="none", expect_error=True)
    assert last_step(play({"get_products": Http(401, headers=headers)}, probe)[1]).passed is passes


def test_plain_http_needs_allow_http():
    with pytest.raises(UsageError, match="--allow-http"):
        play(TOOLS, step("a"), network=Network())


def twice(url):
    for _ in range(2):
        sender.send(url)


def keyless(url):
    sender.send(url, sender.event(idempotency_key=None))


def without_task(url):
    sender.send(url, sender.event(task_id=None))


def gives_up_on_429(url):
    payload = sender.event()
    while sender.send(url, payload) == 503:
        pass


RETRIES, SIGNATURE = "expect_webhook_retry_keys_stable", "expect_webhook_signature_valid"


@pytest.mark.parametrize(
    ("deliver", "task", "passing", "failing", "code"),
    [
        (
            sender.conforming,
            "expect_webhook",
            {},
            {"filter": {"body": {"status": "failed"}}},
            "no_webhook_received",
        ),
        (
            keyless,
            "expect_webhook",
            {"expect_idempotency_key": False},
            {},
            "missing_idempotency_key",
        ),
        (
            without_task,
            "expect_webhook",
            {},
            {"response_schema_webhook_ref": "payload.json"},
            "schema_violation",
        ),
        (
            twice,
            "expect_webhook",
            {},
            {"expect_max_deliveries_per_logical_event": 1},
            "duplicate_webhook_on_replay",
        ),
        (
            gives_up_on_429,
            RETRIES,
            {},
            {"retry_trigger": {"http_status": 429}},
            "insufficient_retries",
        ),
        (
            sender.conforming,
            RETRIES,
            {"retry_trigger": {"count": 2}, "expect_min_deliveries": 3},
            {"retry_trigger": {"count": 1}, "expect_min_deliveries": 3},
            "insufficient_retries",
        ),
        (sender.conforming, SIGNATURE, {}, {"require_tag": "other/v1"}, "signature_tag_invalid"),
    ],
)
def test_webhook_fields(deliver, task, passing, failing, code):
    def verdict(fields):
        return sender.verdict(sender.waited(deliver, sender.wait(task, sender.BRIEF, **fields)))

    assert (verdict(passing), verdict(failing)) == ("passed", code)
