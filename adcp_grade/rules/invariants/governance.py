"""`governance.denial_blocks_mutation`: what was denied is not then acquired."""

from adcp_grade.core.exchange import Exchange
from adcp_grade.core.jsonvalue import as_text, show
from adcp_grade.rules.base import Breach, Call, Findings, invariant
from adcp_grade.rules.statuses import BUY_WRITES, is_current, step_id_of

_DENIAL_CODES = frozenset(
    {"GOVERNANCE_DENIED", "CAMPAIGN_SUSPENDED", "PERMISSION_DENIED", "POLICY_VIOLATION"}
    | {"TERMS_REJECTED", "COMPLIANCE_UNSATISFIED"}
)
# The member of a task's reply that shows something was acquired.
_ACQUIRED = {
    **dict.fromkeys(BUY_WRITES, "media_buy_id"),
    "activate_signal": "deployments",
    "acquire_rights": "rights_id",
    "create_property_list": "list",
    "update_property_list": "list",
    "create_collection_list": "list",
    "update_collection_list": "list",
}
_EVERY_PLAN = ""


class _Denials(dict[str, str]):
    """The id of the step that was denied, by plan."""


def _judge(call: Call) -> Findings:
    exchange, denials = call.exchange, call.state(_Denials)
    plan = as_text(call.reply.get("plan_id") or call.request.get("plan_id"))
    verdict = _verdict(exchange)
    denied_at = denials.get(plan) or denials.get(_EVERY_PLAN)
    if verdict == "denied" or exchange.error_code in _DENIAL_CODES:
        # A denial that the storyboard asked for is the first half of a recovery.
        if call.purpose.expects == "success":
            denials.setdefault(plan, step_id_of(exchange))
            yield None
    elif verdict in ("approved", "conditions"):
        denials.pop(plan, None)  # the governance agent itself has changed its answer
    elif denied_at and _acquires(exchange):
        scope = f"plan {show(plan)}" if plan and plan in denials else "the request"
        yield Breach("", f"{call.task} succeeded after step '{denied_at}' denied {scope}.")


def _verdict(exchange: Exchange) -> str:
    if exchange.operation != "check_governance":
        return ""
    return as_text(exchange.fields.get("verdict") or exchange.fields.get("status"))


def _acquires(exchange: Exchange) -> bool:
    if not is_current(exchange):
        return False
    reply, member = exchange.fields, _ACQUIRED.get(exchange.operation)
    statuses = [reply.get(name) for name in ("media_buy_status", "rights_status", "status")]
    released = any(status in ("rejected", "canceled") for status in statuses)
    return bool(member and reply.get(member)) and not released


RULE = invariant(
    "governance.denial_blocks_mutation",
    "Nothing is acquired after a denial that the storyboard did not expect",
    "governance/campaign/specification",
    _judge,
)
