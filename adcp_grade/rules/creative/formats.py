"""Rules on the named formats that an agent lists."""

from collections.abc import Iterator

import msgspec

from adcp_grade.core import paths, urls
from adcp_grade.core.jsonvalue import JsonObject, as_object, as_text, objects_in
from adcp_grade.core.recent import Recent
from adcp_grade.rules.base import Call, Findings, Group, expect
from adcp_grade.rules.format_fit import declaration_conflicts
from adcp_grade.rules.rows import (
    at_least,
    at_most,
    differs,
    equals,
    field,
    present,
    required,
    unique,
)
from adcp_grade.rules.values import entries

rule = Group("formats", "creative/specification")
_LIST = "list_creative_formats"
_STANDARD_FORMATS = urls.agent_identity("https://creative.adcontextprotocol.org")
_MEDIA = ("image", "video", "audio", "html", "zip")
_NOT_FILTERS = {"account", "pagination", "context", "adcp_version", "adcp_major_version"}


class Catalogue(msgspec.Struct):
    names_formats: bool = False
    # The agent and the id of each format that a product names.
    formats: Recent[tuple[str, str], None] = msgspec.field(default_factory=Recent)


@rule.after("result", "get_products")
def note_named_formats(call: Call) -> None:
    if paths.resolve_all(call.reply, "products[*].format_ids[*].id"):
        call.state(Catalogue).names_formats = True
    if "account" in call.request:  # an account may have formats that no other is shown
        return
    for product in objects_in(call.reply.get("products")):
        is_fixture = as_text(product.get("product_id")) in call.subject.memory.simulated
        if is_fixture or product.get("is_custom"):
            continue
        for named in objects_in(product.get("format_ids")):
            agent = urls.agent_identity(as_text(named.get("agent_url")))
            call.state(Catalogue).formats[agent, as_text(named.get("id"))] = None


def _agents_at(reply: JsonObject, path: str) -> set[str]:
    return {urls.agent_identity(as_text(url)) for url in paths.resolve_all(reply, path)}


def _own_names(call: Call) -> set[str]:
    """Behind a proxy, a seller's formats carry its public URL and not the one that is graded."""
    named = _agents_at(call.reply, "formats[*].format_id.agent_url")
    others = _agents_at(call.reply, "creative_agents[*].agent_url") | {_STANDARD_FORMATS}
    return {urls.agent_identity(call.exchange.url)} | (named - others if len(named) == 1 else set())


def _is_whole_list(call: Call) -> bool:
    is_part = call.request.keys() - _NOT_FILTERS or paths.resolve(call.request, "pagination.cursor")
    is_excused = call.reply.get("errors") or paths.resolve(call.reply, "pagination.has_more")
    return not is_part and not is_excused


@rule.on(
    "result",
    "A seller whose products name formats lists some, or the agents that have them",
    _LIST,
    page="media-buy/specification",
    until="3.1",
)
def supported_formats_are_listed(call: Call) -> Findings:
    if call.state(Catalogue).names_formats and _is_whole_list(call):
        offers_any = call.reply.get("formats") or call.reply.get("creative_agents")
        yield expect(offers_any, "formats", "It is empty, and no creative agent is named.")


@rule.on(
    "result",
    "A seller lists each format of its own that its products name",
    _LIST,
    page="media-buy/specification",
    until="3.1",
)
def own_formats_are_listed(call: Call) -> Findings:
    if "account" not in call.request and _is_whole_list(call):
        listed = set(map(as_text, paths.resolve_all(call.reply, "formats[*].format_id.id")))
        own = _own_names(call)
        for agent, name in call.state(Catalogue).formats:
            if agent in own:
                yield expect(name in listed, "formats", "A product's format is left out.", name)


def _defined_formats(call: Call) -> Iterator[tuple[str, JsonObject]]:
    """Those of a creative agent, but for any that a storyboard's fixture left incomplete."""
    if "creative" in call.subject.profile.protocols:
        for at, described in entries(call.reply, "formats"):
            name = as_text(paths.resolve(described, "format_id.id"))
            if name not in call.subject.memory.simulated:
                yield at, described


@rule.on("result", "A creative agent's format says which assets it takes", _LIST, until="3.1")
def format_lists_its_assets(call: Call) -> Findings:
    for at, described in _defined_formats(call):
        yield expect(described.get("assets"), f"{at}.assets", "It is missing or empty.")


@rule.on("result", "A creative agent's format for media states its limits", _LIST, until="3.1")
def format_states_constraints(call: Call) -> Findings:
    for at, described in _defined_formats(call):
        slots = objects_in(described.get("assets"))
        if any(slot.get("asset_type") in _MEDIA for slot in slots):
            limits = [described.get("renders"), described.get("accepts_parameters")]
            limits += [slot.get("requirements") for slot in slots]
            yield expect(any(limits), at, "It states no size, length or file type.")


rule.row(
    "disclosure_positions_are_unique",
    "A format lists each disclosure position once",
    _LIST,
    each="formats[*]",
    then=unique("disclosure_capabilities[*].position"),
)
rule.row(
    "canonical_annotation_agrees",
    "A format's canonical parameters are of its canonical kind, and within its size",
    _LIST,
    each="formats[*]",
    when=present("canonical_parameters"),
    then=[
        equals("canonical_parameters.format_kind", field("canonical.kind")),
        *(
            compare(f"canonical_parameters.params.{side}", field(f"renders[0].dimensions.{bound}"))
            for side in ("width", "height")
            for compare, bound in (
                (equals, side),
                (at_least, f"min_{side}"),
                (at_most, f"max_{side}"),
            )
        ),
    ],
    since="3.1",
)
rule.row(
    "custom_annotation_is_described",
    "A format whose canonical kind is custom gives its shape and its schema",
    _LIST,
    each="formats[*]",
    when=equals("canonical.kind", "custom"),
    then=required("canonical_format_shape", "canonical_format_schema"),
    since="3.1",
)


@rule.on("result", "A format's canonical form fits its assets", _LIST, since="3.1")
def canonical_form_fits_assets(call: Call) -> Findings:
    for at, described in entries(call.reply, "formats"):
        annotation, slots = as_object(described.get("canonical")), described.get("assets")
        if not annotation or not slots:
            continue
        yield None
        params = as_object(paths.resolve(described, "canonical_parameters.params"))
        projected = {"format_kind": annotation.get("kind"), "params": annotation | params}
        overrides = list(entries(annotation, "slots_override", f"{at}.canonical"))
        for conflict in declaration_conflicts(projected, described):
            if conflict.case != "kind":
                yield conflict._replace(path=f"{at}.canonical_parameters.{conflict.path}")
            elif not overrides:
                yield conflict._replace(path=f"{at}.canonical.kind")
        kinds = paths.resolve_all(slots, "[*].asset_type")
        kinds += paths.resolve_all(slots, "[*].assets[*].asset_type")
        for slot_at, slot in overrides:
            if slot.get("required") is True:
                kind, message = slot.get("asset_type"), "The format has no asset of this type."
                yield expect(kind in kinds, slot_at, message, kinds, kind, case="slot")


rule.row(
    "format_source_not_derived",
    "A list of formats is not derived from the agent's products",
    _LIST,
    then=differs("source", "agent_derived"),
    since="3.2",
)


@rule.on(
    "refusal",
    "The error for a format that is not found names the parameter",
    _LIST,
    page="creative/task-reference/list_creative_formats",
    until="3.1",
)
def missing_format_is_attributed(call: Call) -> Findings:
    if call.exchange.error_code == "REFERENCE_NOT_FOUND" and "format_ids" in call.request:
        named = paths.resolve(call.exchange.error, "field")
        message = "It names no parameter of the request."
        is_named = any(word in as_text(named) for word in ("format_id", "account"))
        yield expect(is_named, "adcp_error.field", message, "format_ids", named or None)
