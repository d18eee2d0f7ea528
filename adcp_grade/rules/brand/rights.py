"""Rules on a brand's identity, and on the offers and grants of its rights."""

from adcp_grade.core.jsonvalue import JsonObject, strings_in
from adcp_grade.rules.base import Call, Findings, Group, expect
from adcp_grade.rules.rows import any_of, equals, field, forbidden, satisfies

rule = Group("brand_rights", "brand-protocol/tasks/acquire_rights")
_IDENTITY, _IDENTITY_PAGE = "get_brand_identity", "brand-protocol/tasks/get_brand_identity"
_SEARCH_PAGE = "brand-protocol/tasks/get_rights"


def _awaits_approval(reply: JsonObject) -> bool:
    return "implementation_date" in reply and reply["implementation_date"] is None


rule.row(
    "identity_is_of_brand",
    "An identity is that of the brand asked for",
    _IDENTITY,
    then=equals("brand_id", field("request:brand_id")),
    page=_IDENTITY_PAGE,
)
rule.row(
    "offers_fit_search",
    "Offers are of the brand and the type asked for",
    "get_rights",
    each="rights[*]",
    then=[equals(name, field(f"request:{name}")) for name in ("brand_id", "right_type")],
    page=_SEARCH_PAGE,
)
rule.row(
    "exclusions_are_asked_for",
    "Excluded offers are listed only on request",
    "get_rights",
    unless=equals("request:include_excluded", True),
    then=forbidden("excluded[0]"),
    page=_SEARCH_PAGE,
)
rule.row(
    "grant_is_as_ordered",
    "A grant is on the pricing that was chosen",
    "acquire_rights",
    then=[
        equals("terms.pricing_option_id", field("request:pricing_option_id")),
        any_of(
            equals("rights_constraint.rights_id", field("rights_id")),
            equals("rights_constraint.rights_id", field("request:rights_id")),
        ),
    ],
)
rule.row(
    "rights_update_is_applied",
    "An update of rights shows in its reply",
    "update_rights",
    unless=satisfies("", _awaits_approval, "pending"),
    then=[
        *(equals(name, field(f"request:{name}")) for name in ("rights_id", "paused")),
        *(
            equals(f"terms.{name}", field(f"request:{name}"))
            for name in ("end_date", "impression_cap", "pricing_option_id")
        ),
    ],
    page="brand-protocol/tasks/update_rights",
)


@rule.on("result", "available_fields lists only what was withheld", _IDENTITY, page=_IDENTITY_PAGE)
def withheld_sections_are_absent(call: Call) -> Findings:
    # Logos come in a public and a fuller form, so they may be both given and withheld.
    for name in sorted(set(strings_in(call.reply.get("available_fields"))) - {"logos"}):
        message = "A section is listed as withheld, and is in the reply."
        yield expect(not call.reply.get(name), "available_fields", message, actual=name)
