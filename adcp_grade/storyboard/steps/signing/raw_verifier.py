"""A raw request verifier: an endpoint for each operation, with neither MCP nor A2A."""

from adcp_grade.client.signed_calls import signature_error
from adcp_grade.client.write_gate import write_gate
from adcp_grade.core.errors import NoVerdictError, UsageError
from adcp_grade.core.exchange import Exchange
from adcp_grade.core.jsonvalue import as_object
from adcp_grade.core.options import DigestPolicy, RunOptions
from adcp_grade.signing.keys import SigningKey
from adcp_grade.signing.message import Message
from adcp_grade.signing.profiles import REQUEST, SignatureError
from adcp_grade.signing.sign import conforming_input, sign
from adcp_grade.spec.profile import AgentProfile
from adcp_grade.spec.tasks import CAPABILITIES
from adcp_grade.storyboard.steps.signing.probe import raw_url
from adcp_grade.wire.credentials import Principal
from adcp_grade.wire.http import HttpClient, HttpFault

_JSON = {"content-type": "application/json"}


async def raw_verifier(
    url: str, principal: Principal, options: RunOptions, http: HttpClient
) -> tuple[AgentProfile, bool]:
    """What can be learnt of it, and whether it answered as a raw endpoint would."""
    http.check(url)
    profile = await _raw_profile(url, principal, http)
    bare = await _knock(url, principal, options, http, cover_digest=False)
    covered = await _knock(url, principal, options, http, cover_digest=True)
    declared = as_object(profile.capability("request_signing"))
    inferred = {"covers_content_digest": _digest_policy(bare, covered)}
    profile.capabilities["request_signing"] = inferred | declared
    return profile, bool(signature_error(bare)) or bare.succeeded


async def _raw_profile(url: str, principal: Principal, http: HttpClient) -> AgentProfile:
    try:
        headers = _JSON | await principal.headers(http.deadline())
    except HttpFault as error:
        raise NoVerdictError("unreachable", f"Cannot reach the agent: {error}.") from None
    target = raw_url(url, f"/adcp/{CAPABILITIES}")
    reply = await http.probe(CAPABILITIES, "POST", target, headers=headers, body=b"{}")
    if reply.fault:
        raise NoVerdictError("unreachable", f"Cannot reach the agent: {reply.fault.message}.")
    capabilities = reply.fields if reply.status == 200 else {}
    return AgentProfile(url=url, capabilities=capabilities)


async def _knock(
    base: str, principal: Principal, options: RunOptions, http: HttpClient, *, cover_digest: bool
) -> Exchange:
    """A signature by a key that nobody trusts. A verifier checks its digest policy first."""
    declares_nothing = AgentProfile(url=base)
    operation = CAPABILITIES if write_gate(declares_nothing, options) else "create_media_buy"
    url, key = raw_url(base, f"/adcp/{operation}"), SigningKey.generate("adcp-grade-probe")
    message = Message("POST", url, principal.routing_headers | _JSON, b"{}")
    signature_input = conforming_input(key, REQUEST, cover_digest=cover_digest)
    try:
        signed = sign(message, key, REQUEST, signature_input)
    except SignatureError as error:
        raise UsageError(f"No request to {base} can be signed: {error}.") from None
    return await http.probe(operation, "POST", url, headers=signed.headers, body=message.body)


def _digest_policy(bare: Exchange, covered: Exchange) -> DigestPolicy:
    if signature_error(covered) == "request_signature_components_unexpected":
        return "forbidden"
    # Only a 3.2 verifier, which always wants the digest, cannot read a base64url signature.
    wants_more = ("request_signature_components_incomplete", "request_signature_header_malformed")
    return "required" if signature_error(bare) in wants_more else "either"
