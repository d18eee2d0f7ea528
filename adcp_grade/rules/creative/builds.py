"""Rules on what `build_creative` returns."""

import re

from adcp_grade.core import paths
from adcp_grade.core.jsonvalue import Json, as_list, as_text, objects_in
from adcp_grade.rules.base import Call, Findings, Group, expect
from adcp_grade.rules.rows import (
    above,
    adds_up,
    among,
    any_of,
    contains,
    equals,
    field,
    not_among,
    present,
    required,
    satisfies,
    some,
    unique,
)

rule = Group("builds", "creative/task-reference/build_creative")
_BUILD = "build_creative"
_SPECIFICATION = "creative/specification"
_VARIANTS = "creatives[*].variants[*]"
_MANIFESTS = ("creative_manifest", "creative_manifests[*]", f"{_VARIANTS}.creative_manifest")
_WRAPPER = re.compile(r"<Wrapper[\s>]")


def _manifests(call: Call) -> list[Json]:
    return [each for path in _MANIFESTS for each in paths.resolve_all(call.reply, path)]


@rule.on("result", "A build has a manifest for each format asked for", _BUILD, page=_SPECIFICATION)
def build_answers_target(call: Call) -> Findings:
    several = as_list(call.request.get("target_format_ids"))
    asked = objects_in([call.request.get("target_format_id"), *several])
    manifests = _manifests(call)
    if not asked or not manifests or "errors" in call.reply:
        return
    count = len(manifests)
    yield expect(count >= len(asked), "creative_manifests", "It is short.", len(asked), count)
    # A generative format is built into one of its output formats, which only its definition names.
    built = paths.resolve_all(manifests, "[*].format_id.id")
    if len(built) == count and "message" not in call.request and _has_no_brief(call):
        for name in paths.resolve_all(asked, "[*].id"):
            message = "No manifest is of a format that was asked for."
            yield expect(name in built, "format_id", message, name, built, case="other_format")


def _has_no_brief(call: Call) -> bool:
    assets = paths.resolve(call.request, "creative_manifest.assets")
    kinds = [each.get("asset_type") for each in objects_in(_values(assets))]
    return "brief" not in kinds


def _values(assets: Json) -> list[Json]:
    return list(assets.values()) if isinstance(assets, dict) else []


def _has_no_wrapper(assets: Json) -> bool:
    documents = [as_text(each.get("content")) for each in objects_in(_values(assets))]
    return not any("<VAST" in text and _WRAPPER.search(text) for text in documents)


rule.row(
    "built_vast_is_no_wrapper",
    "A creative agent builds no VAST Wrapper",
    _BUILD,
    each=_MANIFESTS,
    unless=contains("capabilities:supported_protocols", "media_buy"),  # a seller may wrap
    then=satisfies("assets", _has_no_wrapper, "free of a VAST Wrapper"),
    since="3.1",
    page="creative/asset-types",
)
rule.row(
    "build_is_priced",
    "A build that is charged to an account gives its price",
    _BUILD,
    when=[
        any_of(
            equals("capabilities:creative.bills_through_adcp", True),
            above("vendor_cost", 0),
            present("pricing_option_id"),
        ),
        present("request:account"),
        any_of(present("creative_manifest"), present("creative_manifests")),
    ],
    then=required("pricing_option_id", "vendor_cost", "currency"),
    page=_SPECIFICATION,
)
rule.row(
    "variant_costs_add_up",
    "A build's cost is the sum of its variants' costs",
    _BUILD,
    then=adds_up(f"{_VARIANTS}.vendor_cost", field("vendor_cost")),
    since="3.1",
)
rule.row(
    "variant_ids_are_their_own",
    "A variant's id is no other variant's, and no preview's",
    _BUILD,
    then=[
        unique(f"{_VARIANTS}.build_variant_id"),
        not_among("build_variant_id", field("preview.previews[*].preview_id")),
    ],
    since="3.1",
)
rule.row(
    "evaluation_is_declared",
    "An agent that evaluates variants declares that as experimental",
    _BUILD,
    when=some(present(f"{_VARIANTS}.eval")),
    then=[
        required("capabilities:experimental_features"),
        contains("capabilities:experimental_features", "creative.evaluator"),
    ],
    since="3.1",
)
rule.row(
    "evaluated_features_are_declared",
    "An evaluation reports only features that the agent declares",
    _BUILD,
    each=f"{_VARIANTS}.eval.features[*]",
    when=present("request:evaluator.evaluator_id"),
    then=among("feature_id", field("capabilities:governance.creative_features[*].feature_id")),
    since="3.1",
)


@rule.on("result", "What is built has provenance where its format demands it", _BUILD, since="3.1")
def built_manifest_has_provenance(call: Call) -> Findings:
    by_format = paths.resolve(call.request, "target_format_id.id")
    target = call.request.get("target_capability_id") or by_format
    manifest = call.reply.get("creative_manifest")
    for entry in objects_in(call.subject.profile.capability("creative.supported_formats")):
        is_demanded = paths.resolve(entry, "format.params.provenance_required") is True
        if is_demanded and manifest and entry.get("capability_id") == target:
            holders = objects_in([manifest, *_values(paths.resolve(manifest, "assets"))])
            has_it = any(holder.get("provenance") for holder in holders)
            yield expect(has_it, "creative_manifest.provenance", "The field is missing.")
