"""Rules on the proposal tasks of AdCP 3.2."""

from adcp_grade.core import paths
from adcp_grade.core.jsonvalue import JsonObject, as_object, is_number, objects_in, same, strings_in
from adcp_grade.rules.base import Call, Findings, Group, expect
from adcp_grade.rules.rows import differs, forbidden, unique
from adcp_grade.rules.values import entries

rule = Group("negotiation", "media-buy/task-reference/refine_proposals")
_REFINE = "refine_proposals"
# Each task's list of asks, and the field by which a result names its ask.
_ASKS = {
    _REFINE: ("refinements", "source_proposal_id"),
    "decline_proposals": ("declines", "proposal_id"),
}

rule.row(
    "native_seller_proposes",
    "A seller does not use the outcome that is kept for adapters",
    "request_proposals",
    then=[differs("outcome", "products_available"), forbidden("purchase_continuation")],
    page="media-buy/task-reference/request_proposals",
    since="3.2",
)
rule.row(
    "alternatives_differ",
    "Alternative drafts have different terms",
    _REFINE,
    each="results[*]",
    then=unique("proposals[*].terms_digest"),
    since="3.2",
)


@rule.on("result", "Results name the proposals of the request, in order", *_ASKS, since="3.2")
def results_follow_request(call: Call) -> Findings:
    asks, key = _ASKS[call.task]
    asked = paths.resolve_all(call.request, f"{asks}[*].proposal_id")
    answered = paths.resolve_all(call.reply, f"results[*].{key}")
    yield expect(same(asked, answered), "results", "They are not those asked for.", asked, answered)


def _is_within(budget: JsonObject, bounds: JsonObject) -> bool:
    amount = budget.get("amount")
    if not is_number(amount) or budget.get("currency") != bounds.get("currency"):
        return False
    is_too_low = is_number(bounds.get("min")) and amount < bounds["min"]
    is_too_high = is_number(bounds.get("max")) and amount > bounds["max"]
    return not is_too_low and not is_too_high


@rule.on("result", "A revised draft keeps to the budget that was set", _REFINE, since="3.2")
def revision_meets_budget(call: Call) -> Findings:
    asks = objects_in(call.request.get("refinements"))
    for ask, (result_at, result) in zip(asks, entries(call.reply, "results"), strict=False):
        bounds = as_object(paths.resolve(ask, "constraints.total_budget"))
        if not bounds or "total_budget" in strings_in(result.get("unsatisfied_constraints")):
            continue
        for at, draft in entries(result, "proposals", result_at):
            budget = as_object(paths.resolve(draft, "commercial_terms.total_budget"))
            path = f"{at}.commercial_terms.total_budget"
            message = "It breaks the constraint, and the result does not say so."
            yield expect(_is_within(budget, bounds), path, message, bounds, budget)
