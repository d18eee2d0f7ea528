"""Each check on a reply: an agent that conforms passes it, and a faulty one fails it."""

import pytest

from adcp_grade.results import verdict
from tests.support import Http, ScriptedAgent, error, grade, outcomes, step, steps_by_id, storyboard

CONTEXT = {"kept": 5, "ids": ["a", "b"]}

# The check, replies that pass it, and replies that fail it.
CASES = [
    (
        {"check": "field_present", "path": "a.b"},
        [{"a": {"b": 0}}, {"a": {"b": ""}}],
        [{"a": {}}, {"a": {"b": None}}],
    ),
    ({"check": "field_present", "path": "a[*].b"}, [{"a": [{"b": 1}]}], [{"a": []}, {"a": [{}]}]),
    ({"check": "envelope_field_present", "path": "status"}, [{"status": "completed"}], [{"a": 1}]),
    ({"check": "field_absent", "path": "a"}, [{"b": 1}, {"a": None}], [{"a": False}]),
    ({"check": "field_absent", "path": "a[*].b"}, [{"a": [{}]}], [{"a": [{}, {"b": 1}]}]),
    ({"check": "envelope_field_absent", "path": "a"}, [{"b": 1}], [{"a": 1}]),
    (
        {"check": "field_value", "path": "a", "value": 1},
        [{"a": 1.0}],
        [{"a": True}, {"a": "1"}, {"b": 1}],
    ),
    ({"check": "field_value", "path": "a", "value": None}, [{"a": None}], [{"b": 1}]),
    ({"check": "field_value", "path": "a", "value": [1, 2]}, [{"a": [1, 2]}], [{"a": [2, 1]}]),
    (
        {"check": "field_value", "path": "a", "allowed_values": ["x", "y"]},
        [{"a": "y"}],
        [{"a": "z"}],
    ),
    ({"check": "field_value", "path": "a", "value": "$context.kept"}, [{"a": 5}], [{"a": "5"}]),
    ({"check": "field_value", "path": "a.length", "value": 2}, [{"a": [0, 0]}], [{"a": "ab"}]),
    ({"check": "envelope_field_value", "path": "a", "value": "x"}, [{"a": "x"}], [{"a": "y"}]),
    (
        {"check": "field_value_or_absent", "path": "status", "value": "pending_creatives"},
        [
            {"a": 1},
            {"status": "pending_creatives"},
            {"status": "completed", "media_buy_status": "x"},
        ],
        [{"status": None}, {"status": "active"}],
    ),
    (
        {"check": "envelope_field_value_or_absent", "path": "a", "value": False},
        [{"b": 1}],
        [{"a": 0}],
    ),
    (
        {"check": "field_pattern", "path": "a", "pattern": "^\\d+$"},
        [{"a": "12"}],
        [{"a": "١٢"}, {"a": "1\n"}, {"a": 12}],
    ),
    (
        {"check": "envelope_field_pattern", "path": "a", "pattern": "b"},
        [{"a": "abc"}],
        [{"a": "c"}],
    ),
    (
        {"check": "field_contains", "path": "a[*]", "value": {"k": 1}},
        [{"a": [{"k": 1, "j": 2}]}],
        [{"a": [{"k": 2}]}],
    ),
    ({"check": "field_contains", "path": "a", "value": "x"}, [{"a": ["y", "x"]}], [{"a": "xyz"}]),
    (
        {"check": "field_contains", "path": "a", "value": [{"k": 1}, {"k": 1, "j": 2}]},
        [{"a": [{"k": 1, "j": 2}, {"k": 1}]}],
        [{"a": [{"k": 1, "j": 2}]}],
    ),
    ({"check": "array_length", "path": "a", "value": 1}, [{"a": [0]}], [{"a": []}, {"a": "x"}]),
    (
        {"check": "array_length", "path": "a", "min": 1, "max": 2},
        [{"a": [0, 0]}],
        [{"a": []}, {"a": [0] * 3}],
    ),
    (
        {"check": "field_less_than", "path": "a", "context_key": "kept"},
        [{"a": 4}],
        [{"a": 5}, {"a": True}],
    ),
    (
        {"check": "field_greater_than", "path": "a", "value": 5},
        [{"a": 5.5}],
        [{"a": 5}, {"a": "6"}],
    ),
    ({"check": "field_equals_context", "path": "a", "context_key": "kept"}, [{"a": 5}], [{"a": 6}]),
    (
        {"check": "field_in_context_array", "path": "a", "context_key": "ids"},
        [{"a": "b"}],
        [{"a": "c"}],
    ),
    (
        {"check": "all_fields_in_context_array", "path": "a[*]", "context_key": "ids"},
        [{"a": ["a", "b"]}],
        [{"a": ["a", "c"]}],
    ),
    ({"check": "status_code"}, [{"a": 1}], [error("INVALID_REQUEST"), {"status": "failed"}]),
    ({"check": "http_status", "value": 200}, [{"a": 1}], [Http(500)]),
]


def verdicts(check, replies, **fields):
    steps = [step(f"s{n}", "get_products", check, **fields) for n in range(len(replies))]
    with ScriptedAgent({"get_products": replies}) as agent:
        return list(outcomes(grade(agent, storyboard(*steps, context=CONTEXT))).values())


def only_step(reply, *checks, **fields):
    with ScriptedAgent({"get_products": reply}) as agent:
        result = grade(agent, storyboard(step("only", "get_products", *checks, **fields)))
    return result, steps_by_id(result)["only"]


@pytest.mark.parametrize(("check", "good", "bad"), CASES, ids=[case[0]["check"] for case in CASES])
def test_a_check_passes_a_conforming_reply_and_fails_a_faulty_one(check, good, bad):
    assert verdicts(check, [*good, *bad]) == ["passed"] * len(good) + ["failed"] * len(bad)


def test_error_code_is_read_from_each_place_that_the_spec_allows():
    check = {"check": "error_code", "allowed_values": ["INVALID_REQUEST"]}
    good = [
        error("INVALID_REQUEST"),
        {"errors": [{"code": "INVALID_REQUEST", "message": "no"}]},
        {"success": False, "error": "INVALID_REQUEST"},
    ]
    bad = [
        error("OTHER"),
        {"status": "failed", "message": "INVALID_REQUEST"},
        {"products": [], "errors": [{"code": "INVALID_REQUEST"}]},  # a warning beside a result
        {"products": []},
        Http(500),
    ]
    assert verdicts(check, [*good, *bad], expect_error=True) == ["passed"] * 3 + ["failed"] * 5


def test_only_the_agents_own_refusal_meets_expect_error():
    replies = [error("ANY"), {"products": []}, Http(200, b"{broken"), Http(502)]
    check = {"check": "field_absent", "path": "products"}
    assert verdicts(check, replies, expect_error=True) == ["passed", "failed", "failed", "failed"]


def test_a_failure_names_the_field_and_keeps_the_exchange():
    _, only = only_step({"a": [{"b": 2}]}, {"check": "field_value", "path": "a[0].b", "value": 1})
    (check,) = only.validations
    assert (check.json_pointer, check.expected, check.actual) == ("/a/0/b", 1, 2)
    assert only.response == {"a": [{"b": 2}]}
    assert check.request.operation == "get_products"
    assert "--storyboards board" in only.rerun


def test_a_passing_step_keeps_no_body():
    _, only = only_step({"a": "x" * 1000}, {"check": "field_present", "path": "a"})
    assert only.passed
    assert only.request is None
    assert not only.response


def test_an_advisory_miss_is_shown_and_counted_apart():
    required = {"check": "field_present", "path": "a"}
    advisory = {"check": "field_present", "path": "b", "severity": "advisory"}
    result, only = only_step({"a": 1}, required, advisory)
    assert only.passed
    assert [(each.passed, each.severity) for each in only.validations] == [
        (True, "required"),
        (False, "advisory"),
    ]
    assert result.run_summary.validations_advisory_failed == 1
    assert verdict.exit_code(result) == 0


@pytest.mark.parametrize(("expiry", "outcome"), [("3.0.0", "failed"), ("9.0.0", "passed")])
def test_an_advisory_becomes_required_once_it_expires(expiry, outcome):
    check = {"check": "field_present", "path": "b", "severity": "advisory"}
    assert verdicts({**check, "expires_after_version": expiry}, [{"a": 1}]) == [outcome]


@pytest.mark.parametrize(
    "check",
    [
        {"check": "invented_next_year"},
        {"check": "response_schema"},
        {"check": "field_equals_context", "path": "a", "context_key": "never_captured"},
    ],
)
def test_a_check_that_cannot_run_is_never_a_pass(check):
    result, only = only_step({"a": 1}, check)
    assert only.skip_reason == "checks_not_graded"
    assert result.run_summary.validations_not_applicable == 1
    assert verdict.exit_code(result) == 3


@pytest.mark.parametrize(
    ("cited", "outcome"),
    [("listed", "passed"), ("unlisted", "failed"), ("foreign", "checks_not_graded")],
)
def test_refs_resolve_knows_the_agent_without_its_transport_suffix(cited, outcome):
    check = {
        "check": "refs_resolve",
        "source": {"from": "context", "path": "products[*].format_ids[*]"},
        "target": {"from": "current_step", "path": "formats[*].format_id"},
        "match_keys": ["agent_url", "id"],
        "scope": {"key": "agent_url", "equals": "$agent_url"},
    }
    with ScriptedAgent() as agent:
        home = "https://elsewhere.example" if cited == "foreign" else agent.origin
        agent.tools |= {
            "get_products": {"products": [{"format_ids": [{"agent_url": home, "id": cited}]}]},
            "list_creative_formats": {
                "formats": [{"format_id": {"agent_url": f"{agent.origin}/", "id": "listed"}}]
            },
        }
        board = storyboard(step("products"), step("formats", "list_creative_formats", check))
        assert outcomes(grade(agent, board))["formats"] == outcome


def test_a_request_that_should_have_been_refused_is_named_by_its_title():
    _, only = only_step({"a": 1}, expect_error=True, title="Reject a negative budget")
    assert only.error.endswith('must refuse ("Reject a negative budget").')
