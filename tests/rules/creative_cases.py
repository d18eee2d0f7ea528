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

FILM_SLOT = {
    "asset_id": "film",
    "asset_type": "video",
    "required": True,
    "requirements": {"max_duration_ms": 30_000, "containers": ["mp4"]},
}
CTA_SLOT = {"asset_id": "cta", "asset_type": "text", "requirements": {"allowed_values": ["Shop"]}}
SPOT = {"agent_url": "https://studio.example", "id": "spot"}
SPOT_OPTION = {"format_kind": "video_hosted", "params": {"duration_ms_exact": 15_000}}
SPOT_FORMAT = {
    "format_id": SPOT,
    "assets": [FILM_SLOT, CTA_SLOT],
    "canonical": {"kind": "video_hosted"},
    "canonical_parameters": SPOT_OPTION,
}
SPOTS = Turn("list_creative_formats", {}, {"formats": [SPOT_FORMAT]})
FILM = {"asset_type": "video", "duration_ms": 15_000}
SPOT_MANIFEST = {"format_id": SPOT, "assets": {"film": FILM}}
SPOT_PRODUCT = {"format_ids": [SPOT], "format_options": [SPOT_OPTION]}
OPTION = "products[0].format_options[0]"
BY_TRANSFORMER = Turn("build_creative", {"account": ACCOUNT, "transformer_id": "t1"}, BUILD.reply)


def transformers(**fields):
    request = {"account": ACCOUNT, "include_pricing": True}
    listed = [{"transformer_id": "t1", "pricing_options": [{"unit_price": 2}]}, fields]
    return Turn("list_transformers", request, {"transformers": listed})


CASES = {
    "built_manifest_fits": case(
        SPOTS,
        Turn("build_creative", {}, {"creative_manifests": [SPOT_MANIFEST]}),
        breaks=[
            {"creative_manifests[0].assets": assets}
            for assets in (
                {},
                {"film": [FILM]},
                {"film": FILM | {"asset_type": "image"}},
                {"film": FILM | {"duration_ms": 60_000}},
                {"film": FILM, "extra": FILM},
                {"film": FILM, "cta": {"asset_type": "text", "content": "shop"}},
            )
        ],
        allows=[
            {"creative_manifests[0].assets": {"tag": INLINE_VAST}},
            {"creative_manifests[0].assets.cta": {"asset_type": "text", "content": "{{cta}}"}},
            {"creative_manifests[0].assets": {}, "request:creative_manifest": {"format_id": SPOT}},
            {"creative_manifests[0].assets": {}, "request:creative_id": "c1"},
        ],
    ),
    "built_cards_are_an_array": case(
        Turn(
            "build_creative",
            {},
            {"creative_manifest": {"format_kind": "image_carousel", "assets": {"cards": [{}]}}},
        ),
        breaks=[{"creative_manifest.assets": assets} for assets in ({"cards": {}}, {"card_0": {}})],
    ),
    "variant_ids_are_new": case(
        Turn("preview_creative", {}, {"previews": [{"preview_id": "p1"}]}),
        Turn("get_creative_delivery", {}, {"creatives": [{"variants": [{"variant_id": "s1"}]}]}),
        VARIANTS,
        breaks=[
            {f"{LEAF}.build_variant_id": "p1"},
            {f"{LEAF}.build_variant_id": "s1"},
            {f"{LEAF}.preview": {"previews": [{"preview_id": "v2"}]}},
        ],
    ),
    "charged_build_was_quoted": case(
        transformers(transformer_id="t2"),
        BY_TRANSFORMER,
        breaks=[{"request:transformer_id": "t2"}],
        allows=[
            {"request:transformer_id": "t2", "vendor_cost": 0},
            {"request:transformer_id": "t3"},
        ],
    ),
    "priced_agent_has_accounts": case(
        BUILD,
        breaks=[{"without:sync_accounts": True}],
        allows=[{"without:sync_accounts": True, "vendor_cost": 0}],
    ),
    "asset_source_fits_kind": case(
        PRODUCTS,
        breaks=[{f"{OPTION}.params.asset_source": "publisher_host_recorded"}],
        allows=[
            {
                f"{OPTION}.params.asset_source": "publisher_host_recorded",
                f"{OPTION}.format_kind": "audio_hosted",
            }
        ],
    ),
    "custom_annotation_is_described": case(
        Turn(
            "list_creative_formats",
            {},
            {
                "formats": [
                    {
                        "canonical": {"kind": "custom"},
                        "canonical_format_shape": "roadblock",
                        "canonical_format_schema": {"uri": "https://studio.example/s"},
                    }
                ]
            },
        ),
        breaks=[{f"formats[0].canonical_format_{part}": MISSING} for part in ("shape", "schema")],
    ),
    "canonical_form_fits_assets": case(
        SPOTS,
        breaks=[
            {"formats[0].canonical.kind": "image"},
            {"formats[0].canonical.slots_override": [{"asset_type": "audio", "required": True}]},
            {"formats[0].canonical_parameters.params.duration_ms_exact": 60_000},
            {"formats[0].canonical_parameters.params.containers": ["webm"]},
        ],
        allows=[
            {"formats[0].canonical": {"kind": "image", "asset_source": "agent_synthesized"}},
            {"formats[0].canonical.slots_override": [{"asset_type": "text", "required": True}]},
            {"formats[0].canonical_parameters.params.containers": ["MP4"]},
        ],
    ),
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
        Turn("list_creative_formats", {}, {"formats": [FORMAT, SPOT_FORMAT]}),
        PRODUCTS,
        breaks=[
            {"products[0]": SPOT_PRODUCT | {"format_options": [SPOT_OPTION | changed]}}
            for changed in (
                {"format_kind": "video_vast"},
                {"params": {"duration_ms_range": [6000, 60_000]}},
                {"canonical_formats_only": True},
                {"v1_format_ref": [SPOT | {"id": "another"}]},
            )
        ]
        + [
            {"products[0].format_ids": [SPOT]},
            {"products[0].format_options[1].v1_format_ref": [BANNER]},
            {"products[0].format_ids[0].id": "display_160x600_image"},
            {"products[0].format_ids[0]": BANNER | {"width": 1, "height": 1}},
        ],
        allows=[
            {"products[0].format_ids[0]": BANNER | {"id": "display_160x600"}},
            {"products[0].format_options[0].params": {"min_width": 100}},
            {"products[0]": SPOT_PRODUCT},
            {f"{OPTION}.v1_format_ref": [BANNER], "products[0].format_ids": [BANNER]},
            {f"{OPTION}.v1_format_ref": [SPOT | {"id": "x"}], "products[0].format_ids": MISSING},
        ],
    ),
    "filter_extension_not_echoed": case(
        refusal(request={"filters": {"ext": {"a": {"b": MARKUP}}}}, task="list_creatives"),
        breaks=[{"adcp_error.message": f"Bad filter {MARKUP}"}, {"errors[0].message": MARKUP}],
    ),
    "creative_protocol_declared": case(
        tools=["build_creative"],
        capabilities=NOT_A_SELLER,
        without_tools=["get_products", "create_media_buy"],
        breaks=[{"capabilities:supported_protocols": [name]} for name in ("signals", "media_buy")],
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
            {
                "creative_manifest.format_id.id": "other",
                "request:message": "A sale",
                "request:transformer_id": "t1",
            },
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
        transformers(),
        Turn(
            "list_creatives",
            {"account": ACCOUNT},
            {"creatives": [{"creative_id": "c1", "pricing_options": [{"unit_price": 2}]}]},
        ),
        Turn("build_creative", {"account": ACCOUNT, "creative_id": "c1"}, BUILD.reply),
        breaks=[
            {"@data": {"creative_manifest": MANIFEST}},
            {"currency": MISSING},
            {"currency": MISSING, "@request": BY_TRANSFORMER.request},
        ],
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
