"""Rules on canonical format declarations, which products and creative agents both have."""

import re
from collections import Counter
from collections.abc import Iterator

from adcp_grade.core import paths
from adcp_grade.core.jsonvalue import JsonObject, as_object, as_text, is_number, objects_in
from adcp_grade.rules.base import Call, Findings, Group, expect
from adcp_grade.rules.common.listed_formats import definition_of, name_of
from adcp_grade.rules.format_fit import declaration_conflicts, medium_of_assets, medium_of_kind
from adcp_grade.rules.rows import among, differs, equals, not_among, satisfies
from adcp_grade.rules.values import entries

rule = Group("formats", "creative/canonical-formats")
_PRODUCT_LISTS = ("get_products", "list_products")
# The shared catalogue's ids say their size, as `display_300x250_image` does.
_SIZE_IN_ID = re.compile(r"display_([0-9]{1,5})x([0-9]{1,5})(?:_|$)")
_DECLARATIONS = ("products[*].format_options[*]", "creative.supported_formats[*].format")
_SHARED_CATALOGUE = "creative.adcontextprotocol.org"

rule.row(
    "synthesis_fits_source",
    "A format whose assets are uploaded or recorded is not marked as nondeterministic",
    *_PRODUCT_LISTS,
    "get_adcp_capabilities",
    each=[f"{path}.params" for path in _DECLARATIONS],
    when=equals("synthesis_nondeterministic", True),
    then=not_among("asset_source", ["buyer_uploaded", "publisher_host_recorded"]),
    since="3.1",
)
rule.row(
    "asset_source_fits_kind",
    "Only an audio format is recorded by the publisher's host",
    *_PRODUCT_LISTS,
    "get_adcp_capabilities",
    each=_DECLARATIONS,
    when=among("format_kind", ["image", "video_hosted"]),
    then=differs("params.asset_source", "publisher_host_recorded"),
    since="3.1",
)
rule.row(
    "format_id_is_not_synthetic",
    "A seller makes up no format id in a shared namespace",
    *_PRODUCT_LISTS,
    each="products[*].format_ids[*]",
    then=[
        satisfies(part, lambda text: "aao-synth" not in as_text(text), "the seller's own")
        for part in ("agent_url", "id")
    ],
    since="3.1",
)


def _own_products(call: Call) -> Iterator[tuple[str, JsonObject]]:
    """A storyboard may seed a product that is faulty on purpose."""
    for at, product in entries(call.reply, "products"):
        if as_text(product.get("product_id")) not in call.subject.memory.simulated:
            yield at, product


@rule.on("result", "Format options of one kind each have an id", *_PRODUCT_LISTS, since="3.1")
def format_options_are_told_apart(call: Call) -> Findings:
    for product_at, product in _own_products(call):
        options = list(entries(product, "format_options", product_at))
        kinds = Counter(as_text(option.get("format_kind")) for _, option in options)
        for at, option in options:
            is_alone = kinds[as_text(option.get("format_kind"))] == 1
            message = "Another option is of the same kind, so it needs an id."
            yield expect(
                is_alone or option.get("format_option_id"), f"{at}.format_option_id", message
            )


def _listed_size(described: JsonObject) -> str | None:
    boxes = [as_object(each.get("dimensions")) for each in objects_in(described.get("renders"))]
    is_fixed = len(boxes) == 1 and boxes[0].get("unit", "px") == "px"
    is_fixed = is_fixed and not any(as_object(boxes[0].get("responsive")).values())
    return _size(boxes[0]) if is_fixed else None


def _links(
    product_at: str, product: JsonObject
) -> Iterator[tuple[str, str, JsonObject, JsonObject]]:
    """Each option with each format id that stands for it, after the paths of the two."""
    options = list(entries(product, "format_options", product_at))
    named = list(entries(product, "format_ids", product_at))
    for at, option in options:
        refs = list(entries(option, "v1_format_ref", at))
        for ref_at, ref in refs or (named if len(options) == len(named) == 1 else ()):
            yield at, ref_at, option, ref


def _options_fit_their_formats(call: Call, product_at: str, product: JsonObject) -> Findings:
    for at, ref_at, option, ref in _links(product_at, product):
        described, sizes = definition_of(call, ref), _sizes_of(option)
        for conflict in declaration_conflicts(option, described):
            yield conflict._replace(path=f"{at}.{conflict.path}")
        # Only for banners: a video may be asked for in another size than it plays in.
        is_banner = medium_of_kind(option.get("format_kind")) == "display"
        if is_banner and sizes and (size := _size_of(ref) or _listed_size(described)):
            message = "The option does not have the size of the format that it names."
            yield expect(size in sizes, ref_at, message, sizes, size, case="named")


def _lists_meet(call: Call, product_at: str, product: JsonObject) -> Findings:
    named, options = (
        objects_in(product.get("format_ids")),
        objects_in(product.get("format_options")),
    )
    if not named or not options:
        return
    at = f"{product_at}.format_ids"
    has_twin = not all(option.get("canonical_formats_only") is True for option in options)
    yield expect(has_twin, at, "Every option says that it has no named format.", case="made_up")
    ids = {name_of(each)[1] for each in named}
    for linked in paths.resolve_all(options, "[*].v1_format_ref"):
        if wanted := {name_of(ref)[1] for ref in objects_in(linked)}:
            message = "It has none of the formats that an option names."
            yield expect(wanted & ids, at, message, sorted(wanted), sorted(ids), case="unlinked")
    ours = {medium_of_kind(option.get("format_kind")) for option in options}
    theirs = {_medium_of(call, format_id) for format_id in named}
    if None not in ours | theirs:
        yield expect(ours & theirs, at, "The options are of another medium.", case="medium")


def _medium_of(call: Call, format_id: JsonObject) -> str | None:
    agent, name = name_of(format_id)
    prefix = name.partition("_")[0]
    if _SHARED_CATALOGUE in agent and prefix in ("display", "video", "audio"):
        return prefix
    described = definition_of(call, format_id)
    annotated = paths.resolve(described, "canonical.kind")
    return medium_of_kind(annotated) if annotated else medium_of_assets(described)


@rule.on("result", "A product's two lists of formats agree", *_PRODUCT_LISTS, since="3.1")
def format_shapes_agree(call: Call) -> Findings:
    # An agent that passes on a publisher's product may report the divergence instead.
    if "FORMAT_DECLARATION_DIVERGENT" in paths.resolve_all(call.reply, "errors[*].code"):
        return
    for product_at, product in _own_products(call):
        yield from _options_fit_their_formats(call, product_at, product)
        yield from _lists_meet(call, product_at, product)
        named = [_size_of(format_id) for format_id in objects_in(product.get("format_ids"))]
        declared = [_sizes_of(option) for option in objects_in(product.get("format_options"))]
        if named and declared and all(named) and all(declared):
            sizes = {size for each in declared for size in each}
            for (at, _), size in zip(
                entries(product, "format_ids", product_at), named, strict=True
            ):
                message = "No format option has this format's size."
                yield expect(size in sizes, at, message, sorted(sizes), size)


def _size_of(format_id: JsonObject) -> str | None:
    in_id = _SIZE_IN_ID.match(as_text(format_id.get("id")))
    if in_id and _SHARED_CATALOGUE in as_text(format_id.get("agent_url")):
        return f"{in_id[1]}x{in_id[2]}"
    return _size(format_id)


def _sizes_of(option: JsonObject) -> list[str]:
    params = as_object(option.get("params"))
    return list(filter(None, map(_size, [params, *objects_in(params.get("sizes"))])))


def _size(holder: JsonObject) -> str | None:
    width, height = holder.get("width"), holder.get("height")
    return f"{width:g}x{height:g}" if is_number(width) and is_number(height) else None
