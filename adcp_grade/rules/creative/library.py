"""Rules on the creative library: what is listed, what it costs, and why a sync failed."""

from adcp_grade.core.jsonvalue import as_object, as_text
from adcp_grade.rules.base import Call, Findings, Group, expect
from adcp_grade.rules.rows import (
    all_of,
    among,
    any_of,
    equals,
    field,
    forbidden,
    matches,
    not_empty,
    present,
    required,
    satisfies,
    some,
)
from adcp_grade.rules.values import entries

rule = Group("library", "creative/specification")
_LIST, _SYNC, _DELIVERY = "list_creatives", "sync_creatives", "get_creative_delivery"
_PROVENANCE = "creative/provenance"
_ERRORS = ("adcp_error", "errors[*]", "creatives[*].errors[*]")
_AUDIT_SAFE = {
    *("agent_url", "feature_id", "claimed_value", "observed_value", "confidence"),
    "substituted_for",
}


@rule.on("result", "A rejected creative comes with a reason", _LIST)
def rejection_has_reason(call: Call) -> Findings:
    if "fields" in call.request:  # no value of it asks for the reason
        return
    for at, creative in entries(call.reply, "creatives"):
        is_staged = as_text(creative.get("creative_id")) in call.subject.memory.simulated
        if creative.get("status") == "rejected" and not is_staged:
            reason = creative.get("rejection_reason")
            yield expect(reason, f"{at}.rejection_reason", "The field is missing.")


rule.row(
    "purged_only_when_asked",
    "A purged creative is listed only with include_purged",
    _LIST,
    each="creatives[*]",
    unless=equals("request:include_purged", True),
    then=forbidden("purge"),
    since="3.1",
)
rule.row(
    "priced_when_asked",
    "An agent that charges prices each creative and transformer on request",
    _LIST,
    "list_transformers",
    when=[
        any_of(
            equals("capabilities:creative.bills_through_adcp", True),
            some(present("creatives[*].pricing_options[0]")),
            some(present("transformers[*].pricing_options[0]")),
        ),
        equals("request:include_pricing", True),
    ],
    unless=[present("request:fields"), equals("request:include_purged", True)],
    then=[not_empty("creatives[*].pricing_options"), not_empty("transformers[*].pricing_options")],
)
rule.row(
    "provenance_error_has_field",
    "A provenance error points at the provenance that was read",
    _SYNC,
    on="reply",
    each=_ERRORS,
    when=matches("code", "PROVENANCE_.*", "about provenance"),
    then=not_empty("field"),
    since="3.1",
    page=_PROVENANCE,
)
rule.row(
    "contradiction_details_are_limited",
    "A contradicted claim's details hold nothing else of the verifier's answer",
    _SYNC,
    on="reply",
    each=_ERRORS,
    when=equals("code", "PROVENANCE_CLAIM_CONTRADICTED"),
    then=satisfies(
        "details", lambda details: as_object(details).keys() <= _AUDIT_SAFE, "safe for an audit"
    ),
    since="3.1",
    page=_PROVENANCE,
)
rule.row(
    "delivery_is_for_those_asked",
    "A delivery report is about the creatives and buys asked for",
    _DELIVERY,
    each="creatives[*]",
    then=[
        among("creative_id", field("request:creative_ids")),
        among("media_buy_id", field("request:media_buy_ids")),
    ],
)
rule.row(
    "delivery_totals_agree",
    "A delivery report's total comes with an equal total_count",
    _DELIVERY,
    each="pagination",
    when=present("total"),
    then=all_of(required("total_count"), equals("total_count", field("total"))),
    since="3.1",
)


rule.row(
    "creative_status_filter_honoured",
    "A request for creatives of some statuses gets no others",
    _LIST,
    each="creatives[*]",
    when=present("request:filters.statuses"),
    then=among("status", field("request:filters.statuses[*]")),
    page="creative/task-reference/list_creatives",
    since="3.2",
)
