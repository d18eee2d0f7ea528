"""What a run asks each replica before its first write, for the write gate to go by."""

from msgspec.structs import replace

from adcp_grade.client.accounts import FALLBACK_KEY
from adcp_grade.client.outages import Ask, is_no_answer
from adcp_grade.client.write_gate import is_local
from adcp_grade.core.exchange import Exchange
from adcp_grade.core.jsonvalue import JsonObject, as_object, strings_in
from adcp_grade.spec.profile import AgentProfile
from adcp_grade.spec.tasks import CAPABILITIES, CONTROLLER

_NO_SCENARIO = "no_such_scenario"
_NOTHING = "adcp_grade_no_such_id"
# By scenario, valid params that name nothing, so that no state changes.
_IDLE_PARAMS: dict[str, JsonObject] = {
    "force_media_buy_status": {"media_buy_id": _NOTHING, "status": "paused"},
    "force_creative_status": {"creative_id": _NOTHING, "status": "archived"},
    "force_account_status": {"account_id": _NOTHING, "status": "active"},
    "force_session_status": {"session_id": _NOTHING, "status": "complete"},
    "simulate_delivery": {"media_buy_id": _NOTHING, "impressions": 0},
    "simulate_budget_spend": {"media_buy_id": _NOTHING, "spend_percentage": 0},
}
_DENIALS = ("FORBIDDEN", "PERMISSION_DENIED")


async def ask_capabilities(ask: Ask, replica: int) -> Exchange:
    reply = await ask(CAPABILITIES, {}, replica)
    if is_no_answer(reply):  # the whole run rests on this reply, so one blip must not lose it
        reply = await ask(CAPABILITIES, {}, replica)
    if reply.refused:  # some agents will not answer a caller that names no version
        reply = await ask(CAPABILITIES, {"adcp_major_version": 3}, replica)
    return reply


async def with_evidence(
    profile: AgentProfile, ask: Ask, replicas: int, account: JsonObject | None
) -> AgentProfile:
    """`profile` is that of the first replica, and `account` the operator's sandbox."""
    if profile.declares_sandbox:
        alike = [await _has_the_same_sandbox(profile, ask, at) for at in range(1, replicas)]
        profile = replace(profile, replicas_share_sandbox=all(alike))
    if CONTROLLER in profile.tools and is_local(profile):
        served = [await _controller_serves(ask, at, account) for at in range(replicas)]
        profile = replace(profile, controller_serves_us=all(served))
    return profile


async def _has_the_same_sandbox(first: AgentProfile, ask: Ask, replica: int) -> bool:
    """During a roll-out, a replica may still run a release that ignores the flag."""
    other = replace(first, capabilities=(await ask_capabilities(ask, replica)).fields)
    return other.declares_sandbox and other.assigns_account_ids == first.assigns_account_ids


async def _controller_serves(ask: Ask, replica: int, account: JsonObject | None) -> bool:
    """One controller wants a whole account, and another refuses one that it does not know."""
    for ref in (account or FALLBACK_KEY, {}):
        request = {"scenario": "list_scenarios", "account": {**ref, "sandbox": True}}
        reply = await ask(CONTROLLER, request, replica)
        has_listed = reply.succeeded and reply.fields.get("success") is True
        if not (has_listed or _is_unknown(reply)):  # it need not list its scenarios
            continue
        # Some list them for anybody, and turn a live caller away only from the rest.
        for call in _idle_calls(reply):
            reply = await ask(CONTROLLER, request | call, replica)
            if not _is_unknown(reply):
                break
        if not reply.fault and reply.error_code not in _DENIALS and reply.status not in (401, 403):
            return True
    return False


def _is_unknown(reply: Exchange) -> bool:
    return reply.fields.get("success") is False and reply.fields.get("error") == "UNKNOWN_SCENARIO"


def _idle_calls(listing: Exchange) -> list[JsonObject]:
    """A controller may check the scenario and its params before it looks at the caller."""
    scenarios = listing.fields.get("scenarios")
    listed = [*strings_in(scenarios), *as_object(scenarios)] or _IDLE_PARAMS
    calls: list[JsonObject] = [
        {"scenario": scenario, "params": params}
        for scenario, params in _IDLE_PARAMS.items()
        if scenario in listed
    ]
    return calls or [{"scenario": _NO_SCENARIO}]
