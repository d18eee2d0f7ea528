"""Each kind of erratum lets a conforming agent off, and a faulty agent beside it still fails."""

import pytest

from adcp_grade.storyboard.plan.errata import Forgive, Omit, Waive, all_errata
from tests.support import ScriptedAgent, error, grade, outcomes, step, steps_by_id, storyboard

CAPABILITIES, CONTROLLER = "get_adcp_capabilities", "comply_test_controller"
NOT_FOR_IT = "capability_unsupported"
BETA = "3.2.0-beta.5"


def graded(board, tools=None, capabilities=None, **options):
    with ScriptedAgent(tools, capabilities=capabilities) as agent:
        return grade(agent, board, **options), agent


def verdicts(*arguments, **options):
    return outcomes(graded(*arguments, **options)[0])


def present(path):
    return {"check": "field_present", "path": path}


def equals(path, value):
    return {"check": "field_value", "path": path, "value": value}


def seeded_product(agent):
    seeds = [each for each in agent.requests_to(CONTROLLER) if each["scenario"] == "seed_product"]
    return seeds[0]["params"]["fixture"]


def test_no_row_excuses_everything():
    for erratum in all_errata():
        remedy = erratum.remedy
        if isinstance(remedy, Omit):
            assert erratum.storyboards
            assert erratum.when or erratum.unless
        if isinstance(remedy, Waive):
            assert erratum.storyboards
        if isinstance(remedy, Forgive):
            assert remedy.checks or remedy.refused_with


@pytest.mark.parametrize(
    ("declared", "errata", "outcome"),
    [
        ({"supported": False}, True, NOT_FOR_IT),
        ({"supported": False}, False, "failed"),
        ({"supported": True}, True, "failed"),
        ({}, True, "failed"),
    ],
)
def test_replays_are_not_tested_on_an_agent_that_keeps_none(declared, errata, outcome):
    board = storyboard(step("replay", "get_products", present("replayed")), id="idempotency")
    adcp = {"major_versions": [3], "idempotency": declared}
    result = verdicts(board, {"get_products": {"products": []}}, {"adcp": adcp}, errata=errata)
    assert result == {"replay": outcome}


@pytest.mark.parametrize(("has_library", "outcome"), [(False, NOT_FOR_IT), (True, "failed")])
def test_an_omitted_phase_leaves_the_next_one_graded(has_library, outcome):
    phases = [
        {"id": "creative_sync", "steps": [step("sync", "get_products", present("x"))]},
        {"id": "delivery", "steps": [step("later", "get_products", present("x"))]},
    ]
    board = storyboard(phases=phases, id="media_buy_seller")
    declared = {"creative": {"has_creative_library": has_library}}
    result = verdicts(board, {"get_products": {"products": []}}, declared)
    assert result == {"sync": outcome, "later": "failed"}


@pytest.mark.parametrize(
    ("errata", "path", "outcome"),
    [(True, "products", "passed"), (True, "x", "failed"), (False, "x", "prerequisite_failed")],
)
def test_a_detached_phase_is_graded_after_a_failure(errata, path, outcome):
    first = step("first", "get_products", present("x"), stateful=True)
    later = step("later", "get_products", present(path), stateful=True)
    phases = [
        {"id": "canonical_format_inline_path", "steps": [first]},
        {"id": "legacy_format_inline_path", "steps": [later]},
    ]
    board = storyboard(phases=phases, id="media_buy_seller/inline_creatives_without_sync")
    assert verdicts(board, {"get_products": {"products": []}}, errata=errata)["later"] == outcome


@pytest.mark.parametrize(
    ("protocol", "wanted", "outcome"),
    [
        ("signals", "completed", "passed"),
        ("signals", "another", "failed"),  # the step's other checks still count
        ("media_buy", "completed", "failed"),  # a seller does owe the field
    ],
)
def test_a_waiver_covers_one_field_of_one_kind_of_agent(protocol, wanted, outcome):
    checks = present("account.supported_billing"), equals("status", wanted)
    board = storyboard(step("get_capabilities", CAPABILITIES, *checks), id="billing_gate_dispatch")
    result, _ = graded(board, capabilities={"supported_protocols": [protocol]})
    assert outcomes(result) == {"get_capabilities": outcome}
    billing = steps_by_id(result)["get_capabilities"].validations[0]
    assert billing.not_applicable == (protocol == "signals")


@pytest.mark.parametrize(
    ("creative", "outcome"), [({}, "skip_if"), ({"supports_evaluator": True}, "failed")]
)
def test_an_evaluator_is_graded_though_other_captures_are_absent(creative, outcome):
    outputs = [
        {"name": "supports_evaluator", "path": "creative.supports_evaluator"},
        {"name": "capability", "path": "creative.supported_formats[0].capability_id"},
        {"name": "feature", "path": "governance.creative_features[0].feature_id"},
    ]
    first = step("get_capabilities", CAPABILITIES, present("status"), context_outputs=outputs)
    second = step("contract", CAPABILITIES, present("experimental_features"))
    phases = [
        {"id": "discovery", "steps": [first]},
        {"id": "contract", "skip_if": "context.supports_evaluator != true", "steps": [second]},
    ]
    board = storyboard(phases=phases, id="creative/evaluator_auth")
    result = verdicts(board, capabilities={"creative": creative})
    assert result == {"get_capabilities": "passed", "contract": outcome}


@pytest.mark.parametrize(
    ("reply", "outcome"), [({}, "passed"), ({"sponsored_context": {}}, "failed")]
)
def test_an_optional_block_is_graded_once_it_is_there(reply, outcome):
    checks = present("session_id"), present("sponsored_context.paying_principal")
    board = storyboard(
        step("s", "si_get_offering", *checks), id="si_sponsored_context_accountability"
    )
    assert verdicts(board, {"si_get_offering": {"session_id": "s", **reply}}) == {"s": outcome}


@pytest.mark.parametrize(
    ("reply", "outcome"),
    [
        (error("INVALID_REQUEST", field="refine"), "passed"),
        (error("INVALID_REQUEST", field="brief"), "failed"),
        (error("INVALID_REQUEST"), "failed"),
        ({**error("INVALID_REQUEST", field="refine"), "errors": [{"field": "brief"}]}, "failed"),
    ],
)
def test_an_error_is_read_in_either_layer(reply, outcome):
    only = step("s", "get_products", equals("errors[0].field", "refine"), expect_error=True)
    assert verdicts(storyboard(only), {"get_products": reply}) == {"s": outcome}


def test_a_capture_is_read_where_the_schema_puts_it():
    outputs = [{"name": "id", "path": "offering_id"}]
    only = step("si_get_offering", "si_get_offering", context_outputs=outputs)
    tools = {"si_get_offering": {"offering": {"offering_id": "o1"}}}
    result, _ = graded(storyboard(only, id="si_baseline"), tools, version="3.0.6")
    assert steps_by_id(result)["si_get_offering"].context["id"] == "o1"


@pytest.mark.parametrize(
    ("reply", "outcome"),
    [
        ({"status": "submitted", "task_id": "t"}, "suite_defect"),
        ({"status": "submitted"}, "failed"),
        ({"status": "completed", "task_id": "t"}, "failed"),
        ({"status": "submitted", "task_id": "t", "id": "x"}, "passed"),
    ],
)
def test_one_way_of_failing_is_forgiven(reply, outcome):
    outputs = [{"key": "id", "path": "id"}]
    only = step("create_media_buy", "get_products", present("task_id"), context_outputs=outputs)
    board = storyboard(only, id="media_buy_seller")
    assert verdicts(board, {"get_products": reply}) == {"create_media_buy": outcome}


PLACEHOLDER = {"agent_url": "https://your-platform.example.com", "id": "native_in_feed"}
OWN = {"agent_url": "https://native.example", "id": "native_in_feed"}


def native(formats, reply, *steps, id="creative/native_in_feed"):
    board = storyboard(step("list", "list_creative_formats"), *steps, id=id)
    return graded(board, {"list_creative_formats": {"formats": formats}, "sync_creatives": reply})


def sync(id, **fields):
    request = {"creatives": [{"format_id": PLACEHOLDER}]}
    return step(id, "sync_creatives", sample_request=request, **fields)


@pytest.mark.parametrize("id", ["creative/native_in_feed", "any_other"])
@pytest.mark.parametrize(
    ("formats", "code", "outcome"),
    [
        ([], "FORMAT_NOT_SUPPORTED", "suite_request_refused"),
        ([], "SERVICE_UNAVAILABLE", "failed"),
        ([{"format_id": OWN}], "FORMAT_NOT_SUPPORTED", "failed"),
    ],
)
def test_a_placeholder_format_may_be_refused_unless_it_is_listed(id, formats, code, outcome):
    steps = sync("sync", stateful=True), sync("later", stateful=True)
    result, agent = native(formats, error(code), *steps, id=id)
    assert outcomes(result) == {"list": "passed", "sync": outcome, "later": "prerequisite_failed"}
    sent = agent.requests_to("sync_creatives")[0]["creatives"][0]["format_id"]
    assert sent == (OWN if formats else PLACEHOLDER)


@pytest.mark.parametrize(
    ("limits", "outcome"), [({}, "suite_defect"), ({"max_length": 80}, "failed")]
)
def test_only_a_stated_limit_must_be_enforced(limits, outcome):
    formats = [{"format_id": OWN, "assets": [{"asset_id": "title", "requirements": limits}]}]
    too_long = sync("reject_title_too_long", expect_error=True)
    result, _ = native(formats, {"creatives": [{"action": "created"}]}, too_long)
    assert outcomes(result)["reject_title_too_long"] == outcome


@pytest.mark.parametrize(
    ("sent", "outcome"),
    [
        ({"target_capability_id": "theirs"}, "suite_request_refused"),
        ({"target_capability_ids": ["ours", "theirs"]}, "suite_request_refused"),
        ({"target_capability_id": "ours"}, "failed"),
        ({"message": "m"}, "failed"),
    ],
)
def test_only_a_listed_capability_must_be_built(sent, outcome):
    board = storyboard(step("s", "build_creative", sample_request=sent))
    declared = {"creative": {"supported_formats": [{"capability_id": "ours"}]}}
    tools = {"build_creative": error("FORMAT_NOT_SUPPORTED")}
    assert verdicts(board, tools, declared, version=BETA) == {"s": outcome}


@pytest.mark.parametrize(
    ("code", "outcome"),
    [("PERMISSION_DENIED", "suite_request_refused"), ("PLAN_NOT_FOUND", "failed")],
)
def test_a_made_up_caller_may_be_turned_away(code, outcome):
    request = {"caller": "https://pinnacle-agency.example"}
    board = storyboard(step("s", "check_governance", sample_request=request))
    assert verdicts(board, {"check_governance": error(code)}) == {"s": outcome}


@pytest.mark.parametrize(
    ("governs", "token", "outcome"),
    [
        ({"sync_governance": {"accounts": []}}, {}, "suite_request_refused"),
        ({"sync_governance": {"accounts": []}}, {"governance_context": "t"}, "failed"),
        ({}, {}, "failed"),
    ],
)
def test_a_buy_with_no_token_may_be_refused_once_governance_is_registered(governs, token, outcome):
    steps = step("govern", "sync_governance"), step("create_media_buy", sample_request=token)
    tools = {"get_products": error("PERMISSION_DENIED"), **governs}
    assert verdicts(storyboard(*steps, id="sales_guaranteed"), tools)["create_media_buy"] == outcome


@pytest.mark.parametrize(
    ("controller", "outcome"),
    [({}, "controller_required"), ({CONTROLLER: {"success": True}}, "failed")],
)
def test_a_forced_reply_is_expected_only_with_a_controller(controller, outcome):
    forced = step("s", "get_products", equals("status", "submitted"))
    board = storyboard(forced, id="media_buy_seller/get_products_async")
    assert verdicts(board, {"get_products": {"products": []}, **controller}) == {"s": outcome}


@pytest.mark.parametrize(
    ("returned", "outcome"),
    [
        (["own", "in_usd", "own_too"], "passed"),
        (["own", "in_usd", "in_eur"], "failed"),
        (["own", "in_eur"], "failed"),
        (["own"], "failed"),
    ],
)
def test_seeded_products_are_judged_apart_from_the_agents_own(returned, outcome):
    checks = (
        equals("products[0].product_id", "in_usd"),
        {"check": "field_absent", "path": "products[1]"},
    )
    board = storyboard(
        step("s", "get_products", *checks),
        id="media_buy_seller/pricing_currency_filter",
        prerequisites={"controller_seeding": True},
        fixtures={"products": [{"product_id": "in_usd"}, {"product_id": "in_eur"}]},
    )
    products = [{"product_id": each} for each in returned]
    tools = {"get_products": {"products": products}, CONTROLLER: {"success": True}}
    assert verdicts(board, tools)["s"] == outcome


def test_a_fixture_gets_the_field_that_its_schema_requires():
    properties = [{"publisher_domain": "a.example"}, {"selection_type": "by_id"}]
    board = storyboard(
        step("s"),
        id="get_products_pagination_integrity",
        prerequisites={"controller_seeding": True},
        fixtures={"products": [{"product_id": "p", "publisher_properties": properties}]},
    )
    _, agent = graded(board, {"get_products": {"products": []}, CONTROLLER: {"success": True}})
    sent = seeded_product(agent)["publisher_properties"]
    assert [each["selection_type"] for each in sent] == ["all", "by_id"]


@pytest.mark.parametrize(
    ("reply", "outcome"),
    [
        (error("VALIDATION_ERROR"), "passed"),
        (error("INVALID_STATE"), "failed"),
        ({"products": []}, "failed"),
    ],
)
def test_a_step_that_checks_for_an_error_expects_one(reply, outcome):
    name = "reject_empty_delivery_range"
    only = step(name, "get_products", equals("errors[0].code", "VALIDATION_ERROR"))
    board = storyboard(only, id="media_buy_seller/read_filter_behavior")
    assert verdicts(board, {"get_products": reply}, version=BETA) == {name: outcome}


@pytest.mark.parametrize(("year", "sent"), [("2026", "2096"), ("2020", "2020")])
def test_a_flight_that_has_gone_by_is_moved_unless_it_is_meant_to_be_past(year, sent):
    request = {"start_time": f"{year}-06-01T00:00:00Z"}
    board = storyboard(step("s", "create_media_buy", sample_request=request))
    _, agent = graded(board, {"create_media_buy": {"media_buy_id": "m"}}, version="3.0.6")
    assert agent.requests_to("create_media_buy")[0]["start_time"] == f"{sent}-06-01T00:00:00Z"


def test_channels_and_versions_that_do_not_exist_are_corrected():
    request = {"adcp_version": "3.2-beta.4", "brief": "video", "filters": {"channels": ["video"]}}
    board = storyboard(
        step("s", sample_request=request),
        id="media_buy_seller/get_products_rejected",
        prerequisites={"controller_seeding": True},
        fixtures={"products": [{"product_id": "p", "channels": ["audio", "display", "native"]}]},
    )
    tools = {"get_products": {"products": []}, CONTROLLER: {"success": True}}
    _, agent = graded(board, tools, version=BETA)
    sent = agent.requests_to("get_products")[-1]
    assert (sent["adcp_version"], sent["brief"]) == ("3.2-beta.5", "video")
    assert sent["filters"] == {"channels": ["olv"]}
    assert seeded_product(agent)["channels"] == ["streaming_audio", "display"]


def previewed(**render):
    return {"preview": {"previews": [{"renders": [render]}]}}


@pytest.mark.parametrize(
    ("reply", "outcome"),
    [
        (previewed(preview_html='<img src="https://t.example/i?sku=a%26b">'), "passed"),
        (previewed(preview_html='<img src="https://t.example/i?sku=a&b">'), "failed"),
        (previewed(), "failed"),
        ({}, "suite_defect"),
    ],
)
def test_a_built_preview_is_asked_for_as_html_and_read_where_the_schema_puts_it(reply, outcome):
    build = step("build_catalog_aware_creative", "build_creative", sample_request={"message": "m"})
    read = step(
        "expect_substitution_safe",
        "expect_substitution_safe",
        source_path="/creative_manifest/preview_html",
        macro_template="https://t.example/i?sku={SKU}",
        catalog_bindings=[{"macro": "{SKU}", "raw_value": "a&b"}],
    )
    board = storyboard(build, read, id="sales_catalog_driven")
    result, agent = graded(board, {"build_creative": {"creative_manifest": {}, **reply}})
    assert outcomes(result)["expect_substitution_safe"] == outcome
    sent = agent.requests_to("build_creative")[0]
    assert (sent["preview_output_format"], sent["message"]) == ("html", "m")


@pytest.mark.parametrize(
    ("extra", "errata", "outcome"),
    [
        ({}, True, "passed"),
        ({}, False, "failed"),
        ({"adcp_version": 3.2}, True, "failed"),
        ({"status": "done"}, True, "failed"),
        ({"surprise": 1}, True, "failed"),
    ],
)
def test_a_closed_schema_admits_a_well_formed_envelope(extra, errata, outcome):
    ref = "media-buy/list-products-response.json"
    schemas = {ref: {"properties": {"products": {}}, "additionalProperties": False}}
    only = step("s", "list_products", {"check": "response_schema"}, response_schema_ref=ref)
    reply = {"products": [], "status": "completed", "adcp_version": "3.2-beta.5", **extra}
    options = {"schemas": schemas, "version": BETA, "errata": errata}
    assert verdicts(storyboard(only), {"list_products": reply}, **options) == {"s": outcome}


@pytest.mark.parametrize(
    ("reply", "outcome"),
    [
        ({"status": "submitted", "task_id": "t"}, "suite_defect"),
        ({"status": "completed"}, "failed"),
    ],
)
def test_a_change_under_review_has_no_result_yet(reply, outcome):
    board = storyboard(step("change", "update_media_buy", present("affected_packages")))
    assert verdicts(board, {"update_media_buy": reply}) == {"change": outcome}


@pytest.mark.parametrize(
    ("action", "outcome"), [("failed", "suite_request_refused"), ("created", "failed")]
)
def test_only_a_creative_that_was_taken_must_be_found(action, outcome):
    tools = {
        "sync_creatives": {"creatives": [{"creative_id": "c", "action": action}]},
        "update_media_buy": error("CREATIVE_NOT_FOUND"),
    }
    board = storyboard(step("sync", "sync_creatives"), step("assign", "update_media_buy"))
    assert verdicts(board, tools)["assign"] == outcome


@pytest.mark.parametrize(
    ("brand", "outcome"), [("nova_motors", "suite_request_refused"), ("its_own", "failed")]
)
def test_a_brand_agent_need_not_hold_the_sample_brand(brand, outcome):
    task = "get_brand_identity"
    board = storyboard(step(task, task, sample_request={"brand_id": brand}), id="brand_baseline")
    assert verdicts(board, {task: error("REFERENCE_NOT_FOUND")}) == {task: outcome}


@pytest.mark.parametrize(
    ("reply", "outcome"),
    [
        ({"status": "submitted", "task_id": "t"}, "prerequisite_failed"),
        (error("READ_ONLY_SCOPE"), "prerequisite_failed"),
        ({"affected_packages": []}, "failed"),
    ],
)
def test_a_change_that_was_not_made_is_not_looked_for(reply, outcome):
    board = storyboard(
        step("change", "update_media_buy", present("affected_packages")),
        step("read", "get_media_buys", present("changed"), stateful=True),
    )
    tools = {"update_media_buy": reply, "get_media_buys": {"media_buys": []}}
    assert verdicts(board, tools)["read"] == outcome
