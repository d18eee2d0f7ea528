"""Requests to a Trusted Match router's publisher-facing endpoints."""

import secrets
from collections.abc import Iterator

import orjson
from msgspec.structs import replace

from adcp_grade.core import urls
from adcp_grade.core.exchange import Exchange
from adcp_grade.core.jsonvalue import as_object
from adcp_grade.core.options import TrustedMatchOptions
from adcp_grade.results.records import ValidationResult
from adcp_grade.results.skips import Skip, SkipStep
from adcp_grade.storyboard.checks import failed, passed
from adcp_grade.storyboard.checks.schema import schema_result
from adcp_grade.storyboard.steps.base import STEPS, StepOutcome
from adcp_grade.storyboard.steps.call import unanswered
from adcp_grade.storyboard.steps.sending import operator_headers
from adcp_grade.storyboard.steps.state import Turn

_SCHEMA_FOLDERS = ("trusted-match", "tmp")  # the second in early releases


@STEPS.register(
    "trusted_match_missing_auth_context_probe",
    "trusted_match_invalid_auth_context_probe",
    "trusted_match_missing_auth_identity_probe",
    "trusted_match_invalid_auth_identity_probe",
)
async def probe_publisher_auth(turn: Turn) -> StepOutcome:
    headers = {}
    if "_invalid_" in turn.task:
        made_up = {"Authorization": f"Bearer invalid-{secrets.token_hex(32)}"}
        headers = _router(turn).invalid_headers or made_up
    # A client certificate would be a valid publisher credential.
    reply = await _post(turn, headers, identified=False)
    return unanswered(reply) if reply.fault else StepOutcome(reply)


@STEPS.register("trusted_match_context_request", "trusted_match_identity_request")
async def request_match(turn: Turn) -> StepOutcome:
    """As the publisher. A router may answer a well-formed request with an error of its own."""
    reply = await _post(turn, await _publishers_headers(turn), identified=True)
    if reply.fault:
        return unanswered(reply)
    if reply.status in (401, 403):
        detail = f"The router answered {reply.status}. Give a credential in --trusted-match-header."
        raise SkipStep("probe_skipped", detail)
    if turn.step.expect_error:
        return StepOutcome(reply)
    findings = list(_reply_findings(turn, reply))
    code = reply.fields.get("code")
    if reply.fields.get("type") == "error" and code != "unknown_package":
        excuse = Skip("probe_skipped", f"The router answered with the error {code}.")
        return StepOutcome(reply, findings=findings, checks_apply=False, excuse=excuse)
    return StepOutcome(reply, findings=findings)


def _router(turn: Turn) -> TrustedMatchOptions:
    router = turn.env.options.trusted_match
    if router is None:
        raise SkipStep("requirement_unmet", "trusted_match_publisher_auth_runner")
    return router


def _operation(turn: Turn) -> str:
    return "context" if "_context_" in turn.task else "identity"


def _endpoint(turn: Turn) -> str:
    router = _router(turn)
    return router.context_url if _operation(turn) == "context" else router.identity_url


async def _post(turn: Turn, credential: dict[str, str], *, identified: bool) -> Exchange:
    url, http = _endpoint(turn), turn.env.http
    http.check(url)
    return await http.probe(
        turn.task,
        "POST",
        url,
        headers={"Content-Type": "application/json", "Accept": "application/json"} | credential,
        body=orjson.dumps(turn.fill(turn.step.sample_request or {})),
        identified=identified,
        purpose=turn.purpose,
    )


async def _publishers_headers(turn: Turn) -> dict[str, str]:
    """The agent's own credential goes to no other origin than the agent's."""
    given = _router(turn).headers
    if given or urls.origin(_endpoint(turn)) != urls.origin(turn.agent_url):
        return given
    return await operator_headers(turn)


def _reply_findings(turn: Turn, reply: Exchange) -> Iterator[ValidationResult]:
    sent, echoed = as_object(reply.request).get("request_id"), reply.fields.get("request_id")
    details = {"check": "trusted_match", "description": "The reply is a 200 with the request_id"}
    if reply.status != 200:
        yield failed(
            f"It answered HTTP {reply.status}.", expected=200, actual=reply.status, **details
        )
        return
    if echoed == sent:
        yield passed(**details)
    else:
        yield failed("It has another request_id.", expected=sent, actual=echoed, **details)
    name = "error" if reply.fields.get("type") == "error" else f"{_operation(turn)}-match-response"
    schemas = turn.env.facts.schemas
    for folder in _SCHEMA_FOLDERS:
        if schemas and (judgement := schemas.judge(f"{folder}/{name}.json", reply.data)):
            result = schema_result(judgement, turn.env.options.schema_mode)
            yield replace(result, check="response_schema", description="The reply fits its schema")
            return
