"""`explain`, and `lint` against a suite's schemas."""

import json

import pytest

from adcp_grade.spec.schemas import Schemas
from tests.support.grading import step, storyboard, write_suite

TEXT = {"type": "string"}
PACKAGE = {"type": "object", "properties": {"budget": {"type": "number"}, "product_id": TEXT}}
PRODUCT = {"type": "object", "required": ["product_id"], "properties": {"product_id": TEXT}}
SCHEMAS = {
    "manifest.json": {
        "tools": {"get_products": {"request_schema": "ask.json", "response_schema": "answer.json"}},
        "error_codes": {"RATE_LIMITED": {"recovery": "transient", "description": "Too many."}},
    },
    "ask.json": {
        "description": "Asks what is for sale.",
        "required": ["brief"],
        "properties": {"brief": TEXT, "packages": {"type": "array", "items": PACKAGE}},
    },
    "answer.json": {
        "oneOf": [{"required": ["products", "count"]}, {"required": ["errors"]}],
        "properties": {
            "count": {"type": "integer"},
            "products": {"type": "array", "items": PRODUCT},
        },
    },
    "enums/error-code.json": {"enum": ["BUDGET_TOO_LOW", "INVALID_REQUEST"]},
}


@pytest.fixture
def suite(tmp_path):
    browse = step("browse", narrative="A buyer looks around.", sample_request={"brief": "shoes"})
    return "--compliance-dir", write_suite(tmp_path / "suite", storyboard(browse), schemas=SCHEMAS)


def test_a_task_is_explained_with_a_request_and_a_reply(command, suite):
    [task] = json.loads(command("explain", "get_products", *suite, "--json").out)
    assert task["summary"] == "Asks what is for sale."
    examples = [section["example"] for section in task["sections"][:2]]
    assert examples == [{"brief": "example"}, {"products": [{"product_id": "example"}], "count": 1}]


@pytest.mark.parametrize(
    ("name", "says"),
    [
        ("board/main/browse", "A buyer looks around."),
        ("envelope.reply-fits-schema", "A MUST for the agent"),
        ("reply_fits_schema", "envelope.reply-fits-schema"),
        ("errors", "isError: true"),
        ("RATE_LIMITED", '"recovery": "transient"'),
        ("get_products.packages", "budget, product_id"),
        ("get_products.products[0].product_id", "field of the reply"),
    ],
)
def test_each_kind_of_name_is_explained(command, suite, name, says):
    assert says in command("explain", name, *suite).out


def test_an_unknown_name_is_bad_input(command, suite):
    done = command("explain", "get_prodcuts", *suite)
    assert done.code == 2 and "get_products" in done.err
    done = command("explain", "get_products.packages.budgte", *suite)
    assert done.code == 2 and "'get_products.packages.budget'" in done.err


@pytest.mark.official
def test_the_official_claims_and_scenarios_are_explained_with_valid_examples(
    command, official_suite
):
    root = official_suite("3.1.18")
    schemas = Schemas(root / "schemas", "3.1.18")

    def sections(name):
        done = command("explain", name, "--compliance-dir", root, "--json")
        return json.loads(done.out)[0]["sections"]

    assert "create_media_buy" in sections("sales-guaranteed")[0]["lines"]
    _, offered, others = (each["lines"] for each in sections("media_buy")[:3])
    assert "update_media_buy" in offered and "buy_products" not in others
    assert "product_id" in sections("create_media_buy")[0]["example"]["packages"][0]
    for task in ("create_media_buy", "update_media_buy"):
        reply = sections(task)[1]["example"]
        assert "media_buy_id" in reply and schemas.judge_response(task, reply).strict.valid
    assert schemas.judge_response(task, sections("errors")[0]["example"]).strict.valid
    for name in ("seed_product", "force_media_buy_status", "simulate_delivery"):
        request, reply = (each["example"] for each in sections(name)[:2])
        assert schemas.is_valid("compliance/comply-test-controller-request.json", request)
        assert schemas.is_valid("compliance/comply-test-controller-response.json", reply)


def linted(command, suite, tmp_path, *checks, **fields):
    file = tmp_path / "own.yaml"
    own = step("one", "get_products", {"check": "status_code"}, *checks, **fields)
    file.write_text(json.dumps(storyboard(own)))
    return command("lint", file, *suite)


@pytest.mark.parametrize(
    ("check", "fields", "says"),
    [
        (None, {"sample_request": {"packages": [{"budgte": 5}]}}, "Did you mean 'budget'?"),
        (None, {"sample_request": {"packages": [{"budget": "lots"}]}}, "packages[0].budget breaks"),
        ({"check": "field_absent", "path": "prodcuts[0].x"}, {}, "Did you mean 'products'?"),
        ({"check": "field_present", "path": "products[0].prodct_id"}, {}, "'product_id'?"),
        (None, {"context_outputs": [{"name": "p", "path": "product[0]"}]}, "'products'?"),
        ({"check": "error_code", "value": "BUDGET_TO_LOW"}, {}, "'BUDGET_TOO_LOW'?"),
    ],
)
def test_lint_refuses_a_slip_that_the_schemas_show(command, suite, tmp_path, check, fields, says):
    done = linted(command, suite, tmp_path, *filter(None, [check]), **fields)
    assert done.code == 2 and says in done.out


@pytest.mark.parametrize(
    "fields",
    [
        {"sample_request": {"packages": [{"budget": "$generate:uuid_v4", "vendor_note": 1}]}},
        {"sample_request": {"packages": [{"budget": "lots"}]}, "expect_error": True},
    ],
)
def test_lint_allows_placeholders_extensions_and_requests_meant_to_fail(
    command, suite, tmp_path, fields
):
    check = {"check": "field_absent", "path": "products[0].internal_margin"}
    assert linted(command, suite, tmp_path, check, **fields).code == 0
