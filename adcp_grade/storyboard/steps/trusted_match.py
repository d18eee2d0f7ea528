"""Probes of a Trusted Match router's publisher-facing endpoints, with no valid credential."""

import secrets

import orjson

from adcp_grade.results.skips import SkipStep
from adcp_grade.storyboard.steps.base import STEPS, StepOutcome
from adcp_grade.storyboard.steps.call import unanswered
from adcp_grade.storyboard.steps.state import Turn


@STEPS.register(
    "trusted_match_missing_auth_context_probe",
    "trusted_match_invalid_auth_context_probe",
    "trusted_match_missing_auth_identity_probe",
    "trusted_match_invalid_auth_identity_probe",
)
async def probe_publisher_auth(turn: Turn) -> StepOutcome:
    router, http = turn.env.options.trusted_match, turn.env.http
    if router is None:
        raise SkipStep("requirement_unmet", "trusted_match_publisher_auth_runner")
    url = router.context_url if "_context_" in turn.task else router.identity_url
    http.check(url)
    headers = {"Content-Type": "application/json", "Accept": "application/json"}
    if "_invalid_" in turn.task:
        made_up = {"Authorization": f"Bearer invalid-{secrets.token_hex(32)}"}
        headers |= router.invalid_headers or made_up
    body = orjson.dumps(turn.fill(turn.step.sample_request or {}))
    # A client certificate would be a valid publisher credential.
    reply = await http.probe(
        turn.task, "POST", url, headers=headers, body=body, identified=False, purpose=turn.purpose
    )
    if reply.fault:
        return unanswered(reply)
    return StepOutcome(reply)
