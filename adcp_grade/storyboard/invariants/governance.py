"""`governance.denial_blocks_mutation`: what was denied is not then acquired."""

from adcp_grade.core.exchange import Exchange
from adcp_grade.core.jsonvalue import as_text, show
from adcp_grade.storyboard.invariants.assertion import (
    Assertion,
    AssertionContext,
    Findings,
    judged,
    summarise,
)
from adcp_grade.storyboard.invariants.sightings import BUY_WRITES, is_current
from adcp_grade.storyboard.observation import Observation
from adcp_grade.suite.model import Step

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


def _on_step(context: AssertionContext, observation: Observation) -> Findings:
    exchange = observation.exchange
    if not exchange:
        return None
    denials: dict[str, str] = context.state.setdefault("denials", {})  # step ids, by plan
    plan = as_text(observation.response.get("plan_id") or observation.request.get("plan_id"))
    verdict = _verdict(exchange)
    if verdict == "denied" or exchange.error_code in _DENIAL_CODES:
        # A denial that the storyboard asked for is the first half of a recovery.
        if not _expects(observation.step, exchange.error_code):
            denials.setdefault(plan, observation.step.id)
            judged(context, [])
    elif verdict in ("approved", "conditions"):
        denials.pop(plan, None)  # the governance agent itself has changed its answer
    elif (denied_at := denials.get(plan) or denials.get(_EVERY_PLAN)) and _acquires(observation):
        scope = f"plan {show(plan)}" if plan and plan in denials else "the request"
        problem = f"{exchange.operation} succeeded after step '{denied_at}' denied {scope}."
        return judged(context, [problem])
    return None


def _expects(step: Step, code: str | None) -> bool:
    asserted = (check.candidates for check in step.validations if check.check == "error_code")
    return step.expect_error or any(code in codes for codes in asserted)


def _verdict(exchange: Exchange) -> str:
    if exchange.operation != "check_governance":
        return ""
    return as_text(exchange.fields.get("verdict") or exchange.fields.get("status"))


def _acquires(observation: Observation) -> bool:
    if not observation.exchange or not is_current(observation):
        return False
    reply, member = observation.response, _ACQUIRED.get(observation.exchange.operation)
    statuses = [reply.get(name) for name in ("media_buy_status", "rights_status", "status")]
    released = any(status in ("rejected", "canceled") for status in statuses)
    return bool(member and reply.get(member)) and not released


ASSERTION = Assertion(
    id="governance.denial_blocks_mutation",
    description="Nothing is acquired after a denial that the storyboard did not expect",
    default=True,
    on_step=_on_step,
    on_end=summarise,
)
