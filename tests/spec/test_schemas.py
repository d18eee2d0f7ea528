"""`response_schema`: both verdicts, the async variants, and what a failure points at."""

import pytest

from tests.support import ScriptedAgent, error, grade, step, steps_by_id, storyboard

REF = "media-buy/get-products-response.json"
SCHEMAS = {
    "manifest.json": {"tools": {"get_products": {"response_schema": REF}}},
    REF: {
        "$id": f"/schemas/3.1.0/{REF}",
        "required": ["products"],
        "properties": {"products": {"items": {"$ref": "/schemas/3.1.0/core/product.json"}}},
    },
    "media-buy/get-products-async-response-submitted.json": {"required": ["task_id"]},
    "core/error.json": {"required": ["code", "recovery"]},
    "core/product.json": {
        "additionalProperties": False,
        "properties": {
            "id": {"format": "uuid"},
            "expires": {"format": "date-time"},
            "price": {
                "oneOf": [
                    {"properties": {"kind": {"const": "flat"}}, "required": ["kind", "fee"]},
                    {"properties": {"kind": {"const": "cpm"}}, "required": ["kind", "rate"]},
                ]
            },
        },
    },
}


def judged(reply, expect_error=False, **options):
    only = step("only", "get_products", {"check": "response_schema"}, expect_error=expect_error)
    with ScriptedAgent({"get_products": reply}) as agent:
        result = grade(agent, storyboard(only), schemas=SCHEMAS, **options)
    return result, steps_by_id(result)["only"].validations[0]


def test_a_valid_reply_passes_and_its_schema_is_listed():
    product = {"id": "0b0e9f0e-7a51-4c57-9d53-1f7d1c1a2b3c", "expires": "2030-01-01T00:00:00Z"}
    result, check = judged({"products": [product]})
    assert check.passed
    assert [each.schema_id for each in result.run_summary.schemas_used] == [f"/schemas/3.1.0/{REF}"]


@pytest.mark.parametrize("product", [{"id": "x"}, {"expires": "tomorrow"}, {"extra": 1}])
@pytest.mark.parametrize(("mode", "passes"), [("strict", False), ("lenient", True)])
def test_the_mode_decides_and_both_verdicts_are_kept(product, mode, passes):
    result, check = judged({"products": [product]}, schema_mode=mode)
    assert (check.passed, check.strict.valid, check.lenient.valid) == (passes, False, True)
    assert result.storyboards[0].strict_validation_summary.strict_only_failures == 1


def test_lenient_still_fails_a_missing_field():
    _, check = judged({"other": 1}, schema_mode="lenient")
    assert (check.passed, check.json_pointer) == (False, "/products")


def test_a_failed_one_of_reports_only_the_branch_that_was_meant():
    _, check = judged({"products": [{"price": {"kind": "cpm"}}]})
    assert check.json_pointer == "/products/0/price/rate"
    assert len(check.strict.issues) == 1


@pytest.mark.parametrize(
    ("reply", "passes", "variant"),
    [
        ({"status": "submitted", "task_id": "t"}, True, "submitted"),
        ({"status": "submitted", "products": []}, False, "submitted"),
        ({"status": "working", "products": []}, True, "sync"),
    ],
)
def test_an_interim_reply_is_judged_by_its_own_variant(reply, passes, variant):
    _, check = judged(reply)
    assert (check.passed, check.strict.variant) == (passes, variant)
    assert check.strict.variant_fallback_applied == (reply["status"] == "working")


def test_an_envelope_error_is_judged_as_an_error():
    assert judged(error("X", recovery="terminal"), expect_error=True)[1].passed
    assert judged(error("X"), expect_error=True)[1].json_pointer == "/adcp_error/recovery"


@pytest.mark.parametrize("first_fault", [0, 4321])
def test_a_large_reply_is_explained_from_its_first_fault(first_fault):
    products = [{"expires": "2030-01-01T00:00:00Z"}] * first_fault + [{"id": "x"}] * 20_000
    _, check = judged({"products": products})
    assert check.json_pointer == f"/products/{first_fault}/id"
    assert len(check.strict.issues) <= 20
