"""Rules that verify recorded signatures against keys that the operator gives."""

from functools import partial
from typing import TYPE_CHECKING

from adcp_grade.client.signed_calls import digest_policy
from adcp_grade.core.jsonvalue import JsonObject
from adcp_grade.core.options import DigestPolicy, RunOptions
from adcp_grade.rules.base import Breach, Call, Findings, Rule
from adcp_grade.rules.buyer.signatures import profile_for, signed_message
from adcp_grade.signing.profiles import Profile, webhook_profile

if TYPE_CHECKING:
    from adcp_grade.signing.message import Message

_PAGE = "building/by-layer/L1/security"


def signature_rules(keys: list[JsonObject]) -> tuple[Rule, Rule]:
    requests = Rule(
        id="buyer_signature_verifies",
        area="common",
        group="buyer_signatures",
        title="A request's signature verifies",
        page=f"{_PAGE}#verifier-checklist-requests",
        occasion="request",
        tasks=(),
        side="buyer",
        judge=partial(_request_verifies, keys),
    )
    webhooks = Rule(
        id="webhook_signature_verifies",
        area="common",
        group="webhooks",
        title="A webhook's signature verifies",
        page=f"{_PAGE}#webhook-callbacks",
        occasion="http",
        tasks=(),
        callers=("agent",),
        judge=partial(_webhook_verifies, keys),
    )
    return requests, webhooks


def _request_verifies(keys: list[JsonObject], call: Call) -> Findings:
    profile = call.subject.profile
    # From 3.2 the encoding depends on what the agent declares.
    knows_encoding = bool(profile.capabilities) or not call.subject.speaks("3.2")
    if knows_encoding and (message := signed_message(call)):
        policy = digest_policy(profile, RunOptions())
        yield _failure(message, keys, profile_for(call), policy, call)


def _webhook_verifies(keys: list[JsonObject], call: Call) -> Findings:
    if message := signed_message(call):
        yield _failure(message, keys, webhook_profile(call.subject.version), "required", call)


def _failure(
    message: "Message", keys: list[JsonObject], profile: Profile, policy: DigestPolicy, call: Call
) -> Breach | None:
    from adcp_grade.signing.diagnosis import diagnose

    exchange = call.exchange  # its time is the recording's
    meant = (exchange.rounds[0].url, call.subject.profile.url)
    found = diagnose(message, keys, profile, exchange.started_at, policy, meant)
    if found is None:
        return None
    base = {"signature_base": found.base.split("\n")} if found.base else None
    return Breach("", str(found), base, case=found.code)
