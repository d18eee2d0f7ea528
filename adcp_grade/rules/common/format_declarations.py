"""Rules on canonical format declarations, which products and creative agents both have."""

import re
from collections import Counter
from collections.abc import Iterator

import msgspec
from msgspec import Struct

from adcp_grade.core import paths
from adcp_grade.core.jsonvalue import Json, JsonObject, as_object, as_text, is_number, objects_in
from adcp_grade.core.recent import Recent
from adcp_grade.rules.base import Call, Findings, Group, expect
from adcp_grade.rules.replies import MAX_TEXT
from adcp_grade.rules.rows import equals, not_among, satisfies
from adcp_grade.rules.values import entries

rule = Group("formats", "creative/canonical-formats")
_PRODUCT_LISTS = ("get_products", "list_products")
# The shared catalogue's ids say their size, as `display_300x250_image` does.
_SIZE_IN_ID = re.compile(r"display_([0-9]{1,5})x([0-9]{1,5})(?:_|$)")
_BANNERS = ("image", "html5", "display_tag")
_SHARED_CATALOGUE = "creative.adcontextprotocol.org"

rule.row(
    "synthesis_fits_source",
    "A format whose assets are uploaded or recorded is not marked as nondeterministic",
    *_PRODUCT_LISTS,
    "get_adcp_capabilities",
    each=["products[*].format_options[*].params", "creative.supported_formats[*].format.params"],
    when=equals("synthesis_nondeterministic", True),
    then=not_among("asset_source", ["buyer_uploaded", "publisher_host_recorded"]),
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


class NamedSizes(Struct):
    """The size of each format that the agent has listed, or None if it has no single size."""

    by_name: Recent[tuple[str, str], str | None] = msgspec.field(
        default_factory=lambda: Recent(1000)
    )


def _name(format_id: Json) -> tuple[str, str]:
    named = as_object(format_id)
    return as_text(named.get("agent_url"))[:MAX_TEXT], as_text(named.get("id"))[:MAX_TEXT]


@rule.after("result", "list_creative_formats")
def note_sizes(call: Call) -> None:
    for listed in objects_in(call.reply.get("formats")):
        boxes = [as_object(each.get("dimensions")) for each in objects_in(listed.get("renders"))]
        is_fixed = len(boxes) == 1 and boxes[0].get("unit", "px") == "px"
        is_fixed = is_fixed and not any(as_object(boxes[0].get("responsive")).values())
        size = _size(boxes[0]) if is_fixed else None
        call.state(NamedSizes).by_name[_name(listed.get("format_id"))] = size


def _options_fit_their_formats(call: Call, product_at: str, product: JsonObject) -> Findings:
    """Only for banners: a video may be asked for in another size than it plays in."""
    for at, option in entries(product, "format_options", product_at):
        sizes = _sizes_of(option)
        if sizes and option.get("format_kind") in _BANNERS:
            for ref_at, ref in entries(option, "v1_format_ref", at):
                if size := _size(ref) or call.state(NamedSizes).by_name.get(_name(ref)):
                    message = "The option does not have the size of the format that it names."
                    yield expect(size in sizes, ref_at, message, sizes, size, case="named")


@rule.on("result", "A product's two lists of formats agree", *_PRODUCT_LISTS, since="3.1")
def format_shapes_agree(call: Call) -> Findings:
    # An agent that passes on a publisher's product may report the divergence instead.
    if "FORMAT_DECLARATION_DIVERGENT" in paths.resolve_all(call.reply, "errors[*].code"):
        return
    for product_at, product in _own_products(call):
        yield from _options_fit_their_formats(call, product_at, product)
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
