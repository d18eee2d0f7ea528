"""Conforming and faulty traffic for the rules on creatives and their formats."""

from tests.rules.cases import ACCOUNT, MISSING, Turn, case, refusal

BANNER = {"agent_url": "https://studio.example", "id": "banner"}
SHARED = {"agent_url": "https://creative.adcontextprotocol.org", "id": "display_300x250_image"}
SIZE = {"width": 300, "height": 250}
FORMAT = {
    "format_id": BANNER,
    "renders": [{"dimensions": SIZE}],
    "assets": [{"asset_id": "image", "asset_type": "image"}],
    "disclosure_capabilities": [{"position": "footer"}, {"position": "overlay"}],
    "canonical": {"kind": "image"},
    "canonical_parameters": {"format_kind": "image", "params": SIZE},
}
FORMATS = Turn("list_creative_formats", {}, {"formats": [FORMAT], "source": "publisher"})
SYNTHESIS = {"synthesis_nondeterministic": True, "asset_source": "agent_synthesized"}
OPTIONS = [
    {"format_kind": "image", "format_option_id": "box", "params": SIZE | SYNTHESIS},
    {"format_kind": "image", "format_option_id": "wide", "params": {"width": 728, "height": 90}},
]
PRODUCTS = Turn(
    "get_products", {}, {"products": [{"format_ids": [SHARED], "format_options": OPTIONS}]}
)
CHARGES = {"creative.bills_through_adcp": True}
PRICES = [{"pricing_option_id": "each", "model": "per_unit"}]
LIBRARY = Turn(
    "list_creatives",
    {"include_pricing": True},
    {"creatives": [{"pricing_options": PRICES}]},
)
CONTRADICTION = {
    "code": "PROVENANCE_CLAIM_CONTRADICTED",
    "field": "creatives[0].provenance",
    "details": {"confidence": 0.9},
}
CONTRADICTED = Turn("sync_creatives", {}, {"creatives": [{"errors": [CONTRADICTION]}]})
DELIVERY = Turn(
    "get_creative_delivery",
    {"creative_ids": ["c1"]},
    {"creatives": [{"creative_id": "c1"}], "pagination": {"total": 1, "total_count": 1}},
)
PREVIEW = Turn(
    "preview_creative",
    {"request_type": "single", "quality": "draft"},
    {
        "status": "completed",
        "response_type": "single",
        "previews": [{"renders": [{"preview_url": "https://studio.example/p"}]}],
        "expires_at": "2099-01-01T00:00:00Z",
        "quality_used": "draft",
    },
    exchange={"started_at": 1_800_000_000},
)
INLINE_VAST = {"asset_type": "vast", "content": "<VAST><Ad><InLine/></Ad></VAST>"}
MANIFEST = {"format_id": BANNER, "assets": {"tag": INLINE_VAST}, "provenance": {"c2pa": {}}}
BUILD = Turn(
    "build_creative",
    {"account": ACCOUNT, "target_format_id": BANNER},
    {
        "creative_manifest": MANIFEST,
        "pricing_option_id": "each",
        "vendor_cost": 2,
        "currency": "EUR",
    },
)
LEAVES = [
    {
        "build_variant_id": name,
        "vendor_cost": 1.5,
        "eval": {"features": [{"feature_id": "clarity"}]},
    }
    for name in ("v1", "v2")
]
VARIANTS = Turn(
    "build_creative",
    {"evaluator": {"evaluator_id": "house"}},
    {"creatives": [{"variants": LEAVES}], "vendor_cost": 3},
)
LEAF = "creatives[0].variants[1]"
TRANSFORMER = {
    "params": [{"field": "voice", "value_source": "enumerable", "options": []}],
    "pricing_options": PRICES,
    "multiplicity": {"max_variants_limit": 2, "variant_dimensions": ["voice"]},
    "output_capability_ids": ["banner"],
}
TRANSFORMERS = Turn(
    "list_transformers", {"expand_params": ["voice"]}, {"transformers": [TRANSFORMER]}
)
CAPABILITY = {
    "capability_id": "banner",
    "operations": ["build", "preview"],
    "format": {"params": {"provenance_required": True}},
}
SUPPORTS = {
    "creative.supported_formats": [CAPABILITY],
    "creative.preview.routes": [{"capability_id": "banner"}],
}
SUPPORTED = "capabilities:creative.supported_formats"
NOT_A_SELLER = {"supported_protocols": ["creative"]}
MARKUP = "<script>note(1)</script>"

CASES = {
    "format_lists_its_assets": case(
        Turn("comply_test_controller", {"params": {"format_id": "seeded"}}, {"success": True}),
        FORMATS,
        breaks=[{"formats[0].assets": MISSING}, {"formats[0].assets": []}],
        allows=[
            {"formats[0].assets": [], "capabilities:supported_protocols": ["media_buy"]},
            {"formats[0].assets": [], "formats[0].format_id.id": "seeded"},
        ],
    ),
    "format_states_constraints": case(
        FORMATS,
        breaks=[{"formats[0].renders": MISSING}],
        allows=[{"formats[0].renders": MISSING, "formats[0].assets[0].requirements": SIZE}],
    ),
    "disclosure_positions_are_unique": case(
        FORMATS, breaks=[{"formats[0].disclosure_capabilities[1].position": "footer"}]
    ),
    "canonical_annotation_agrees": case(
        FORMATS,
        breaks=[
            {"formats[0].canonical.kind": "html5"},
            {"formats[0].canonical_parameters.params.width": 728},
            {"formats[0].renders[0].dimensions": {"max_height": 100}},
        ],
    ),
    "supported_formats_are_listed": case(
        PRODUCTS,
        FORMATS,
        breaks=[{"formats": []}],
        allows=[
            {"formats": [], "creative_agents": [{"agent_url": SHARED["agent_url"]}]},
            {"formats": [], "request:name_search": "none"},
        ],
    ),
    "own_formats_are_listed": case(
        Turn("get_products", {}, {"products": [{"format_ids": [BANNER, SHARED]}]}),
        FORMATS,
        breaks=[{"formats[0].format_id.id": "another"}],
        allows=[
            {"formats[0].format_id": SHARED | {"id": "another"}},
            {"formats[0].format_id.id": "another", "creative_agents": [BANNER]},
            {"formats": [], "request:name_search": "none"},
            {"formats": [], "request:account": ACCOUNT},
            {"formats": [], "pagination": {"has_more": True}},
        ],
    ),
    "format_source_not_derived": case(FORMATS, breaks=[{"source": "agent_derived"}]),
    "missing_format_is_attributed": case(
        refusal(
            "REFERENCE_NOT_FOUND",
            {"format_ids": [BANNER]},
            "list_creative_formats",
            field="format_ids[0]",
        ),
        breaks=[{"adcp_error.field": MISSING}, {"adcp_error.field": "name_search"}],
    ),
    "synthesis_fits_source": case(
        PRODUCTS, breaks=[{"products[0].format_options[0].params.asset_source": "buyer_uploaded"}]
    ),
    "format_id_is_not_synthetic": case(
        PRODUCTS, breaks=[{"products[0].format_ids[0].id": "aao-synth/image"}]
    ),
    "format_options_are_told_apart": case(
        PRODUCTS,
        breaks=[{"products[0].format_options[1].format_option_id": MISSING}],
        allows=[{"products[0].format_options[1]": {"format_kind": "html5"}}],
    ),
    "format_shapes_agree": case(
        Turn("list_creative_formats", {}, {"formats": [FORMAT]}),
        PRODUCTS,
        breaks=[
            {"products[0].format_options[1].v1_format_ref": [BANNER]},
            {"products[0].format_ids[0].id": "display_160x600_image"},
            {"products[0].format_ids[0]": BANNER | {"width": 1, "height": 1}},
        ],
        allows=[
            {"products[0].format_ids[0]": BANNER | {"id": "display_160x600"}},
            {"products[0].format_options[0].params": {"min_width": 100}},
            {"products[0].format_options[0].v1_format_ref": [BANNER]},
            {"products[0].format_options[1].v1_format_ref": [BANNER | {"id": "unlisted"}]},
        ],
    ),
    "filter_extension_not_echoed": case(
        refusal(request={"filters": {"ext": {"a": {"b": MARKUP}}}}, task="list_creatives"),
        breaks=[{"adcp_error.message": f"Bad filter {MARKUP}"}, {"errors[0].message": MARKUP}],
    ),
    "creative_protocol_declared": case(
        tools=["build_creative"],
        capabilities=NOT_A_SELLER,
        breaks=[{"capabilities:supported_protocols": ["signals"]}],
    ),
    "capability_is_complete": case(
        capabilities=SUPPORTS,
        breaks=[
            {f"{SUPPORTED}[0].capability_id": MISSING},
            {f"{SUPPORTED}[0].operations": MISSING},
            {f"{SUPPORTED}[1]": CAPABILITY},
        ],
    ),
    "preview_routes_match": case(
        capabilities=SUPPORTS,
        breaks=[{"capabilities:creative.preview": MISSING}, {f"{SUPPORTED}[0].operations": []}],
    ),
    "rejection_has_reason": case(
        Turn(
            "list_creatives", {}, {"creatives": [{"status": "rejected", "rejection_reason": "x"}]}
        ),
        breaks=[{"creatives[0].rejection_reason": MISSING}],
        allows=[{"creatives[0].rejection_reason": MISSING, "request:fields": ["status"]}],
    ),
    "purged_only_when_asked": case(
        LIBRARY,
        breaks=[{"creatives[0].purge": {"kind": "soft"}}],
        allows=[{"creatives[0].purge": {"kind": "soft"}, "request:include_purged": True}],
    ),
    "priced_when_asked": case(
        LIBRARY,
        capabilities=CHARGES,
        breaks=[
            {"creatives[0].pricing_options": MISSING},
            {"creatives[1]": {}, "capabilities:creative": {}},
        ],
        allows=[{"creatives[0].pricing_options": MISSING, "capabilities:creative": {}}],
    ),
    "provenance_error_has_field": case(
        CONTRADICTED, breaks=[{"creatives[0].errors[0].field": MISSING}]
    ),
    "contradiction_details_are_limited": case(
        CONTRADICTED, breaks=[{"creatives[0].errors[0].details.detail_url": "https://v.example"}]
    ),
    "delivery_is_for_those_asked": case(DELIVERY, breaks=[{"creatives[0].creative_id": "c2"}]),
    "delivery_totals_agree": case(
        DELIVERY, breaks=[{"pagination.total_count": MISSING}, {"pagination.total_count": 2}]
    ),
    "preview_has_content": case(PREVIEW, breaks=[{"previews[0].renders[0].preview_url": ""}]),
    "preview_has_not_expired": case(
        PREVIEW,
        breaks=[
            {"expires_at": "2020-01-01T00:00:00Z"},
            {"results": [{"response": {"expires_at": "2020-01-01T00:00:00Z"}}]},
        ],
    ),
    "preview_is_synchronous": case(
        PREVIEW,
        breaks=[{"status": "submitted"}],
        allows=[{"status": "submitted", "request:allow_async": True}],
    ),
    "preview_states_quality": case(
        PREVIEW, breaks=[{"quality_used": MISSING}, {"results": [{"response": {}}]}]
    ),
    "build_answers_target": case(
        BUILD,
        breaks=[
            {"creative_manifest.format_id.id": "other"},
            {"request:target_format_id": MISSING, "request:target_format_ids": [BANNER, SHARED]},
        ],
        allows=[{"creative_manifest.format_id.id": "other", "request:message": "A sale"}],
    ),
    "built_vast_is_no_wrapper": case(
        BUILD,
        capabilities=NOT_A_SELLER,
        breaks=[
            {"creative_manifest.assets.tag.content": "<VAST><Ad><Wrapper></Wrapper></Ad></VAST>"}
        ],
    ),
    "build_is_priced": case(
        BUILD,
        breaks=[
            {"currency": MISSING},
            {
                "@data": {"creative_manifest": MANIFEST},
                "capabilities:creative.bills_through_adcp": True,
            },
        ],
        allows=[{"@data": {"creative_manifest": MANIFEST}, "capabilities:creative": {}}],
    ),
    "quoted_build_is_priced": case(
        Turn(
            "list_creatives",
            {"account": ACCOUNT},
            {"creatives": [{"creative_id": "c1", "pricing_options": [{"unit_price": 2}]}]},
        ),
        Turn("build_creative", {"account": ACCOUNT, "creative_id": "c1"}, BUILD.reply),
        breaks=[{"@data": {"creative_manifest": MANIFEST}}, {"currency": MISSING}],
        allows=[{"currency": MISSING, "@request": {"account": ACCOUNT, "creative_id": "c2"}}],
    ),
    "built_manifest_has_provenance": case(
        BUILD, capabilities=SUPPORTS, breaks=[{"creative_manifest.provenance": MISSING}]
    ),
    "variant_costs_add_up": case(VARIANTS, breaks=[{"vendor_cost": 4}]),
    "variant_ids_are_their_own": case(
        VARIANTS,
        breaks=[
            {f"{LEAF}.build_variant_id": "v1"},
            {"build_variant_id": "p", "preview.previews[0].preview_id": "p"},
        ],
    ),
    "evaluation_is_declared": case(
        VARIANTS,
        capabilities={"experimental_features": ["creative.evaluator"]},
        breaks=[{"capabilities:experimental_features": value} for value in (MISSING, ["other"])],
    ),
    "evaluated_features_are_declared": case(
        VARIANTS,
        capabilities={"governance.creative_features": [{"feature_id": "clarity"}]},
        breaks=[{f"{LEAF}.eval.features[0].feature_id": "charm"}],
    ),
    "options_are_expanded": case(
        TRANSFORMERS, breaks=[{"transformers[0].params[0].options": MISSING}]
    ),
    "transformer_is_priced_by_unit": case(
        TRANSFORMERS, breaks=[{"transformers[0].pricing_options[0].model": "cpm"}]
    ),
    "transformer_limits_within_agents": case(
        TRANSFORMERS,
        capabilities={"creative.multiplicity": TRANSFORMER["multiplicity"]},
        breaks=[
            {"transformers[0].multiplicity.max_variants_limit": 3},
            {"transformers[0].multiplicity.variant_dimensions": ["theme"]},
        ],
    ),
    "no_count_parameter": case(
        TRANSFORMERS, breaks=[{"transformers[0].params[0].field": "sample_count"}]
    ),
    "transformer_outputs_are_declared": case(
        TRANSFORMERS,
        capabilities=SUPPORTS,
        breaks=[{"transformers[0].output_capability_ids": ["video"]}],
    ),
}
