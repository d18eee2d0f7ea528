"""Rules on what `build_creative` returns."""

import re
from collections.abc import Iterator

import msgspec
from msgspec import Struct

from adcp_grade.core import paths
from adcp_grade.core.jsonvalue import Json, JsonObject, as_list, as_object, as_text, objects_in
from adcp_grade.core.recent import Recent
from adcp_grade.rules.base import Call, Findings, Group, expect
from adcp_grade.rules.common.listed_formats import definition_of
from adcp_grade.rules.format_fit import manifest_faults
from adcp_grade.rules.rows import (
    Path,
    Place,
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
    some,
    unique,
)
from adcp_grade.rules.values import digest

rule = Group("builds", "creative/task-reference/build_creative")
_BUILD = "build_creative"
_SPECIFICATION = "creative/specification"
_VARIANTS = "creatives[*].variants[*]"
_MANIFESTS = ("creative_manifest", "creative_manifests[*]", f"{_VARIANTS}.creative_manifest")
_PREVIEW_IDS = tuple(
    f"{holder}previews[*].preview_id"
    for holder in ("", "preview.", "results[*].response.", f"{_VARIANTS}.preview.")
)
_WRAPPER = re.compile(r"<Wrapper[\s>]")


def _found(call: Call, *places: str) -> Iterator[tuple[str, Json]]:
    for place in places:
        for found in Path(place).present(Place("", call.reply, {})):
            yield found.path, found.value


def _manifests(call: Call) -> list[tuple[str, JsonObject]]:
    return [(at, as_object(manifest)) for at, manifest in _found(call, *_MANIFESTS)]


@rule.on("result", "A build has a manifest for each format asked for", _BUILD, page=_SPECIFICATION)
def build_answers_target(call: Call) -> Findings:
    several = as_list(call.request.get("target_format_ids"))
    asked = objects_in([call.request.get("target_format_id"), *several])
    manifests = [manifest for _, manifest in _manifests(call)]
    if not asked or not manifests or "errors" in call.reply:
        return
    count = len(manifests)
    yield expect(count >= len(asked), "creative_manifests", "It is short.", len(asked), count)
    # A generative format is built into one of its output formats, which only its definition names.
    built = paths.resolve_all(manifests, "[*].format_id.id")
    is_plain = "message" not in call.request and _has_no_brief(call)
    if len(built) == count and (is_plain or "transformer_id" in call.request):
        for name in paths.resolve_all(asked, "[*].id"):
            message = "No manifest is of a format that was asked for."
            yield expect(name in built, "format_id", message, name, built, case="other_format")


def _has_no_brief(call: Call) -> bool:
    assets = paths.resolve(call.request, "creative_manifest.assets")
    kinds = [each.get("asset_type") for each in objects_in(_values(assets))]
    return "brief" not in kinds


def _values(assets: Json) -> list[Json]:
    return list(assets.values()) if isinstance(assets, dict) else []


@rule.on("result", "What is built fits the format that it names", _BUILD, page=_SPECIFICATION)
def built_manifest_fits(call: Call) -> Findings:
    # Another's faults may come back in the result. Taking those in is a breach of its own.
    if "creative_id" in call.request or not _has_sound_input(call):
        return
    for at, manifest in _manifests(call):
        described = definition_of(call, manifest.get("format_id"))
        if described and not described.get("output_format_ids"):
            yield None
            for fault in manifest_faults(manifest, described):
                yield fault._replace(path=f"{at}.{fault.path}")


def _has_sound_input(call: Call) -> bool:
    given = as_object(call.request.get("creative_manifest"))
    described = definition_of(call, given.get("format_id"))
    return not given or bool(described and not any(manifest_faults(given, described)))


@rule.on(
    "result",
    "A creative agent builds no VAST Wrapper",
    _BUILD,
    since="3.1",
    page="creative/asset-types",
)
def built_vast_is_no_wrapper(call: Call) -> Findings:
    for at, manifest in () if call.subject.profile.sells else _manifests(call):  # a seller may wrap
        assets = manifest.get("assets")
        texts = [as_text(each.get("content")) for each in objects_in(_values(assets))]
        is_wrapped = any("<VAST" in text and _WRAPPER.search(text) for text in texts)
        message = "It is not free of a VAST Wrapper."
        yield expect(not is_wrapped, f"{at}.assets", message, actual=assets, case="form")


@rule.on("result", "A built carousel has its cards in one array", _BUILD, since="3.1")
def built_cards_are_an_array(call: Call) -> Findings:
    for at, manifest in _manifests(call):
        if manifest.get("format_kind") == "image_carousel":
            is_array = isinstance(paths.resolve(manifest, "assets.cards"), list)
            yield expect(is_array, f"{at}.assets.cards", "It is not an array of cards.")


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


class OtherIds(Struct):
    """Those of previews and of served variants."""

    seen: Recent[bytes, bool] = msgspec.field(default_factory=lambda: Recent(1000))


@rule.after("result", _BUILD, "preview_creative", "get_creative_delivery")
def note_other_ids(call: Call) -> None:
    served = () if call.task == _BUILD else (f"{_VARIANTS}.variant_id",)
    for _, value in _found(call, *_PREVIEW_IDS, *served):
        call.state(OtherIds).seen[digest(value)] = True


@rule.on("result", "A variant's id is none that a preview or a served ad has", _BUILD, since="3.1")
def variant_ids_are_new(call: Call) -> Findings:
    beside = {digest(value) for _, value in _found(call, *_PREVIEW_IDS)}
    for at, value in _found(call, f"{_VARIANTS}.build_variant_id"):
        is_taken = digest(value) in beside or digest(value) in call.state(OtherIds).seen
        yield expect(not is_taken, at, "A preview or a served variant has this id.", actual=value)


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
