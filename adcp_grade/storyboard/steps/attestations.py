"""Steps that verify what an agent signed in a reply, with the keys that it publishes."""

import time
from collections.abc import Iterator
from contextlib import suppress

from adcp_grade.client.published_keys import KeysNotFoundError
from adcp_grade.core import urls
from adcp_grade.core.exchange import Exchange
from adcp_grade.core.jsonvalue import JsonObject, as_list, as_object, as_text, objects_in, show
from adcp_grade.results.skips import SkipStep
from adcp_grade.rules.values import instant
from adcp_grade.signing import jws
from adcp_grade.signing.jws import Jws
from adcp_grade.storyboard.checks import failed, passed
from adcp_grade.storyboard.steps.base import STEPS, StepOutcome
from adcp_grade.storyboard.steps.fetching import fetch_page
from adcp_grade.storyboard.steps.state import Turn
from adcp_grade.storyboard.steps.webhooks.keys import REVOCATIONS, signing_keys

_GOVERNANCE, _RESPONSES = "governance-signing", "response-signing"
_LONGEST_INTERVAL = 30 * 60 + 60  # seconds, with the minute that clocks may differ by


@STEPS.register("verify_governance_token")
async def verify_governance_token(turn: Turn) -> StepOutcome:
    token = _token_of(turn)
    keys = await _published_keys(turn, _issuer_of(token), token, _GOVERNANCE)
    return outcome_of(turn, list(signature_problems(token, keys, _GOVERNANCE)))


@STEPS.register("verify_signed_response")
async def verify_signed_response(turn: Turn) -> StepOutcome:
    answer = jws.from_signed_response(_given(turn).get("signed_response"))
    if answer is None:
        return outcome_of(turn, ["The signed_response is not a JWS."])
    home = urls.origin(as_text(answer.claims.get("agent_url"))) or urls.origin(turn.agent_url)
    keys = await _published_keys(turn, home, answer, _RESPONSES)
    return outcome_of(turn, list(signature_problems(answer, keys, _RESPONSES)))


@STEPS.register("verify_revocation_list")
async def verify_revocation_list(turn: Turn) -> StepOutcome:
    token = _token_of(turn)
    issuer = _issuer_of(token)
    page = await fetch_page(turn, issuer + REVOCATIONS)
    if page.fault and issuer != urls.origin(turn.agent_url):
        raise SkipStep("probe_skipped", f"The issuer is out of reach: {page.fault.message}.")
    if page.status != 200:
        return outcome_of(turn, [f"{page.url} cannot be fetched: {page.fault_or_status}."], page)
    listing = jws.from_document(page.envelope)
    if listing is None:
        return outcome_of(turn, [f"{page.url} is not a JWS."], page)
    problems = list(_listing_problems(listing, token))
    try:
        keys = await _published_keys(turn, issuer, listing, _GOVERNANCE)
    except SkipStep:
        if not problems:
            raise
    else:
        problems += signature_problems(listing, keys, _GOVERNANCE)
    return outcome_of(turn, problems, page)


def _given(turn: Turn) -> JsonObject:
    return as_object(turn.fill(turn.step.sample_request))


def _token_of(turn: Turn) -> Jws:
    token = jws.from_compact(_given(turn).get("token"))
    if token is None or not _issuer_of(token):
        raise SkipStep("probe_skipped", "The token is not a JWS that names its issuer's URL.")
    return token


def _issuer_of(token: Jws) -> str:
    return urls.origin(as_text(token.claims.get("iss")))


def outcome_of(turn: Turn, problems: list[str], page: Exchange | None = None) -> StepOutcome:
    details = {"check": turn.task, "description": turn.step.title}
    findings = [failed(problem, json_pointer=None, **details) for problem in problems]
    return StepOutcome(page, findings=findings or [passed(**details)])


async def _published_keys(turn: Turn, origin: str, signed: Jws, purpose: str) -> list[JsonObject]:
    """The set that has the signer's key, or else one that ought to have it."""
    page = await fetch_page(turn, f"{origin}/.well-known/jwks.json")
    sets = [objects_in(page.fields.get("keys"))]
    if not _named_by(signed, sets[0]):
        with suppress(KeysNotFoundError):
            sets.append((await signing_keys(turn)).keys)
    if _named_by(signed, sets[-1]):
        return sets[-1]
    for keys in sets:
        if any(key.get("adcp_use") == purpose for key in keys):
            return keys
    # A brand's own brand.json may name another place, and the grader does not know the brand.
    detail = f"Neither {page.url} nor the agent's brand.json leads to its {purpose} keys."
    raise SkipStep("probe_skipped", detail)


def _named_by(signed: Jws, keys: list[JsonObject]) -> list[JsonObject]:
    return [key for key in keys if key.get("kid") == signed.header.get("kid")]


def signature_problems(signed: Jws, keys: list[JsonObject], purpose: str) -> Iterator[str]:
    from adcp_grade.signing.keys import ALGORITHMS, VerifyingKey
    from adcp_grade.signing.profiles import SignatureError

    kid, alg = show(signed.header.get("kid")), signed.header.get("alg")
    named = _named_by(signed, keys)
    algorithm = next((name for name, each in ALGORITHMS.items() if each.alg == alg), None)
    if len(named) != 1:
        yield f"The JWKS has {len(named)} keys with the kid {kid}."
        return
    if algorithm is None:
        yield f"The algorithm {show(alg)} is not allowed."
        return
    # Neither is demanded of a governance key, but a wrong one is wrong.
    defaults = {"alg": alg, "adcp_use": _GOVERNANCE} if purpose == _GOVERNANCE else {"alg": alg}
    key = defaults | named[0]
    try:
        if not VerifyingKey(key, algorithm, (purpose,)).verifies(signed.signed, signed.signature):
            yield f"The signature does not verify under the key {kid}."
    except SignatureError as error:
        yield f"In the JWKS, {error}."
    for other in keys:
        if other.get("x") == key.get("x") and other.get("adcp_use", purpose) != purpose:
            yield f"The key {kid} is also published for {show(other.get('adcp_use'))}."
            return


def _listing_problems(listing: Jws, token: Jws) -> Iterator[str]:
    claims = listing.claims
    for name, wanted in jws.header_problems(listing.header, "adcp-gov-revocation+jws").items():
        yield f"The list's header has {name} {show(listing.header.get(name))}, not {show(wanted)}."
    if urls.origin(as_text(claims.get("issuer"))) != _issuer_of(token):
        yield f"The list's issuer is {show(claims.get('issuer'))}, not {_issuer_of(token)}."
    due = instant(claims.get("next_update"))
    if due is None or due.timestamp() > time.time() + _LONGEST_INTERVAL:
        yield f"next_update is {show(claims.get('next_update'))}, and must be within 30 minutes."
    used = {"revoked_jtis": token.claims.get("jti"), "revoked_kids": token.header.get("kid")}
    for name, value in used.items():
        if value in as_list(claims.get(name)):
            yield f"The token that was just issued is revoked by {name}."
