"""Rules on the named formats that an agent lists."""

from adcp_grade.core import paths
from adcp_grade.core.jsonvalue import Json, as_text, objects_in
from adcp_grade.rules.base import Call, Findings, Group, expect
from adcp_grade.rules.rows import (
    any_of,
    at_least,
    at_most,
    contains,
    differs,
    equals,
    field,
    not_empty,
    present,
    satisfies,
    unique,
)

rule = Group("formats", "creative/specification")
_LIST = "list_creative_formats"
_IS_CREATIVE_AGENT = contains("capabilities:supported_protocols", "creative")


def _has_media(slots: Json) -> bool:
    return any(slot.get("asset_type") in ("image", "video", "audio") for slot in objects_in(slots))


def _has_limits(slots: Json) -> bool:
    return any(slot.get("requirements") for slot in objects_in(slots))


rule.row(
    "format_lists_its_assets",
    "A creative agent's format says which assets it takes",
    _LIST,
    each="formats[*]",
    when=_IS_CREATIVE_AGENT,
    then=not_empty("assets"),
    until="3.1",
)
rule.row(
    "format_states_constraints",
    "A creative agent's format for media states a size, a length or a file type",
    _LIST,
    each="formats[*]",
    when=[_IS_CREATIVE_AGENT, satisfies("assets", _has_media, "for media")],
    then=any_of(
        satisfies("assets", _has_limits, "given any limits, and the format has no size either"),
        not_empty("renders"),
        not_empty("accepts_parameters"),
    ),
    until="3.1",
)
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
