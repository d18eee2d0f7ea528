"""Each rule, on the smallest storyboard that breaks it."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from adcp_grade.core.jsonvalue import walk
from adcp_grade.storyboard.lint import lint_paths
from tests.support import step, storyboard


def lint(folder, board):
    (folder / "a.yaml").write_text(json.dumps(board))
    return lint_paths([folder / "a.yaml"])


def one(task="get_products", **fields):
    return storyboard(step("s", task, **fields))


def top(**fields):
    return one() | fields


def checking(kind, **arguments):
    return storyboard(step("s", "get_products", {"check": kind, **arguments}))


def asking(text, **fields):
    return one(sample_request={"brief": text}, **fields)


def phase(id="p", *steps, **fields):
    return {"id": id, "steps": list(steps or [step(f"in_{id}")]), **fields}


def phases(*each):
    return storyboard(phases=list(each))


def branch(id="a", optional=True, **fields):
    return phase(id, step(f"in_{id}", **fields), optional=optional, branch_set={"id": "either"})


def resolving(strategy="discover", **rule):
    return top(fixture_resolution={"products": [{"handle": "h", "strategies": [strategy], **rule}]})


def refs(source):
    target = {"from": "current_step", "path": "a[*]"}
    return checking("refs_resolve", source=source, target=target, match_keys=["id"])


def standing_in(*steps):
    return storyboard(*(step(a, stateful=True, provides_state_for=b) for a, b in steps))


CAPTURE = {"name": "item", "path": "products[0]"}
GATE = phase("gate", step("g", "assert_contribution", {"check": "any_of", "value": "either"}))
NO_ECHO = "context.no_secret_echo"

SOUND = {
    "id": "sound",
    "x-note": "The author's own key.",
    "required_tools": ["my_own_tool"],
    "requires": ["controller"],
    "requires_capability": {"path": "media_buy.features", "present": True},
    "invariants": {"disable": ["status.monotonic"]},
    "context": {"seeded": 1},
    "fixtures": {"products": [{"product_id": "p"}]},
    "phases": [
        phase(
            "first",
            step(
                "find",
                "get_products",
                {"check": "field_pattern", "path": "products[0].name", "pattern": "^(?<a>.)+$"},
                {"check": "array_length", "path": "products", "min": 1, "max": 5},
                {"check": "field_equals_context", "path": "products[0]", "context_key": "item"},
                context_outputs=[CAPTURE, {"key": "mint", "generate": "uuid_v4"}],
                sample_request={"brief": "$context.mint $context.seeded at $5 {{CLICK_URL}}"},
                auth={"type": "api_key", "from_test_kit": True},
                invariants={"disable": [NO_ECHO]},
            ),
            step("own", "my_own_tool", sample_request={"url": "{{runner.webhook_url:own}}"}),
            step("buy", "create_media_buy", context_inputs=[{"key": "item", "inject_at": "a[0]"}]),
            step("read", "get_media_buys", sample_request={"ids": ["$context.media_buy_id"]}),
        ),
        branch("a", contributes=True) | {"skip_if": "!context.item || test_kit.auth.basic"},
        branch("b", contributes_to="either", contributes_if="prior_step.find.passed"),
        GATE | {"depends_on": ["first"]},
    ],
}

ERRORS = [
    # shape
    (one(expect_eror=True), "Unknown key 'expect_eror'. Did you mean 'expect_error'?"),
    (storyboard({"id": "s"}), "The key `task` is missing."),
    (top(version=1.0), "`version` must be text. Put it in quotes."),
    (one(stateful="yes"), "`stateful` must be true or false."),
    (one(validations=["response_schema"]), "This item of `validations` must be a mapping."),
    (one(context_outputs=[{"name": "a", "generate": "uuid4"}]), "Did you mean 'uuid_v4'?"),
    (one(parallel_dispatch={"count": 11}), "`count` must be smaller than or equal to 10."),
    (one("expect_webhook", filter={"status": "done"}), "goes under `body`"),
    (one("expect_webhook", filter={"bdy": {}}), "Did you mean 'body'?"),
    # names
    (checking("field_presnt", path="a"), "Did you mean 'field_present'?"),
    (one("get_prodcuts"), "Did you mean 'get_products'?"),
    (one("expect_webhok"), "Did you mean 'expect_webhook'?"),
    (one(requires_tool="sync_creative"), "Did you mean 'sync_creatives'?"),
    (top(invariants=["status.monotone"]), "Did you mean 'status.monotonic'?"),
    (top(invariants={"disable": ["status.monotone"]}), "Did you mean 'status.monotonic'?"),
    (one(invariants={"disable": ["status.monotone"]}), "Did you mean 'status.monotonic'?"),
    (one(invariants={"disable": [NO_ECHO]}) | {"invariants": {"disable": [NO_ECHO]}}, NO_ECHO),
    (top(requires=["controler"]), "Did you mean 'controller'?"),
    # references
    (asking("$context.iten") | {"context": {"item": 1}}, "'iten'. Did you mean 'item'?"),
    (asking("$context.item", context_outputs=[CAPTURE]), "No earlier step captures"),
    (checking("field_value", path="a", value="$context.item"), "No earlier step captures"),
    (checking("field_equals_context", path="a", context_key="item"), "No earlier step captures"),
    (refs({"from": "context", "path": "items[*]"}), "the context key 'items'"),
    (one(context_inputs=[{"key": "item", "inject_at": "a"}]), "No earlier step captures"),
    (phases(phase(skip_if="context.item")), "No earlier step captures"),
    (phases(phase(skip_if="test_kit.a ==")), "`skip_if` does not parse"),
    (asking("$contxt.item"), "Did you mean '$context.'?"),
    (asking("{{context.item}}"), "Did you mean '$context.'?"),
    (asking("$generate:uuid4"), "Did you mean 'uuid_v4'?"),
    (asking("{{runner.webhook_bas}}"), "Did you mean 'webhook_base'?"),
    (asking("{{runner.webhook_url:other}}"), "'other' is not a step."),
    (asking("{{prior_step.s.operation_id}}"), "'s' is not an earlier step."),
    (one(sample_request={"a": {"$build_asset_from_format": {}}}), "is not a directive"),
    (one(sample_request={"$context.item": 1}), "not filled in a key"),
    (one("expect_webhook", triggered_by="later"), "'later' is not an earlier step."),
    # structure
    (storyboard(step("s"), step("s")), "already has the id 's'"),
    (phases(phase(), phase("p", step("s"))), "Another phase has the id 'p'."),
    (phases(phase(depends_on=["q"]), phase("q")), "'q' is not an earlier phase."),
    (top(requires_capability={"path": "a"}), "A gate takes exactly one of"),
    (top(introduced_in="next"), "must be a version"),
    (top(fixtures={"pricing_options": [{"product_id": "p"}]}), "needs `pricing_option_id`"),
    (top(prerequisites={"test_kit": "absent.yaml"}), "The test kit 'absent.yaml' is not"),
    (resolving(), "`discover` needs `match`"),
    (resolving(match=[{"path": "/a", "operator": "equals"}]), "takes `value` alone"),
    (resolving(match=[{"path": "a", "operator": "present"}]), "JSON pointer"),
    (standing_in(("a", "b")), "not a step of the same phase"),
    (standing_in(("a", "b"), ("b", "a")), "goes in a circle"),
    (storyboard(step("a"), step("b", provides_state_for="a")), "must both be `stateful: true`"),
    # branches
    (phases(branch(contributes=True, contributes_to="either"), GATE), "not both"),
    (one(contributes=True), "needs a phase with `branch_set`"),
    (phases(branch(optional=False, contributes=True), GATE), "must be `optional: true`"),
    (phases(branch(contributes=True), branch("b"), GATE), "No step of this branch"),
    (phases(branch(contributes=True), phase()), "nothing grades it"),
    (phases(GATE), "No earlier step contributes either."),
    (phases(branch(contributes=True, contributes_if="a && b"), GATE), "has one form"),
    # steps
    (one(context_outputs=[CAPTURE | {"generate": "uuid_v4"}]), "one of `path` and `generate`"),
    (one(context_outputs=[{"name": "a"}]), "one of `path` and `generate`"),
    (one(context_outputs=[{"path": "a"}]), "needs one `name`"),
    (one(context_outputs=[CAPTURE, CAPTURE]), "captures 'item' twice"),
    (one(auth={"type": "api_key"}), "`auth` takes exactly one of"),
    # checks
    (checking("field_present"), "needs `path`"),
    (checking("field_value", path="a"), "needs `value` or `allowed_values`"),
    (checking("field_value", path="a", value=1, allowed_values=[2]), "takes only one of"),
    (checking("field_present", path="a", value=1), "would ignore `value`"),
    (checking("field_absent", path="$.a"), "write it with no root"),
    (checking("field_absent", path="a[x]"), "is not a path"),
    (checking("field_absent", path="a.$context.key"), "not filled in `path`"),
    (checking("field_value", path="a[*].b", value=1), "takes no [*]"),
    (checking("field_pattern", path="a", pattern="(?P<a>.)"), "not an ECMAScript pattern"),
    (checking("http_status", value="401"), "compares with a number"),
    (checking("array_length", path="a", min=0), "cannot fail"),
    (checking("array_length", path="a", min=2, max=1), "No array has such a length."),
    (checking("cross_response_field_equal", path="a"), "needs a step with `parallel_dispatch`"),
    (checking("upstream_traffic", identifier_paths=["request.a"]), "relative to the request"),
    (
        checking("upstream_traffic", payload_must_contain=[{"path": "a", "match": "equals"}]),
        "needs",
    ),
]

WARNINGS = [
    (storyboard(), "has no steps"),
    (phases(phase(optional=True)), "Every phase is optional"),
    (one("brew_coffee"), "list it in `required_tools`"),
    (top(required_tools=["get_product"]), "Did you mean 'get_products'?"),
    (top(fixtures={"product": []}), "Did you mean 'products'?"),
    (one(auth={"type": "api_key", "value": "secret"}), "A credential is written"),
    (checking("field_pattern", path="a", pattern="x*"), "matches any text"),
    (checking("status_code", severity="advisory"), "`expires_after_version`"),
]


def test_a_sound_storyboard_has_no_findings(tmp_path):
    assert lint(tmp_path, SOUND) == []


@pytest.mark.parametrize(
    ("severity", "board", "message"),
    [pytest.param("error", *case, id=case[1]) for case in ERRORS]
    + [pytest.param("warning", *case, id=case[1]) for case in WARNINGS],
)
def test_one_mistake_is_one_finding(tmp_path, severity, board, message):
    findings = lint(tmp_path, board)
    assert [(each.severity, message in each.message) for each in findings] == [(severity, True)], (
        findings
    )


@settings(derandomize=True, max_examples=200, deadline=None, database=None)
@given(
    st.sampled_from([trail for trail, _ in walk(SOUND) if trail]),
    st.sampled_from(
        [None, True, -1, 1.5, "", ".", "[", "$context.", "a[*]", [], [[]], {}, {"": 1}]
    ),
)
def test_no_value_in_any_place_crashes_lint(tmp_path_factory, trail, value):
    board = holder = json.loads(json.dumps(SOUND))
    for key in trail[:-1]:
        holder = holder[key]
    holder[trail[-1]] = value
    assert all(each.line == 1 for each in lint(tmp_path_factory.getbasetemp(), board))
