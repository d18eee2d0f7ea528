"""Steps on the documents that a signer publishes: its key set and its revocation list."""

import time
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress

from adcp_grade.client.published_keys import KeysNotFoundError
from adcp_grade.core import urls
from adcp_grade.core.jsonvalue import JsonObject, as_text, show
from adcp_grade.results.skips import SkipStep
from adcp_grade.rules.values import instant
from adcp_grade.signing import jws
from adcp_grade.storyboard.checks import failed
from adcp_grade.storyboard.steps.attestations import outcome_of, signature_problems
from adcp_grade.storyboard.steps.base import STEPS, StepOutcome
from adcp_grade.storyboard.steps.state import Turn
from adcp_grade.storyboard.steps.webhooks.keys import (
    fetch_revocations,
    signing_keys,
)

_TRANSPORT_PURPOSES = ("request-signing", "webhook-signing")
_GOVERNANCE = "governance-signing"
_MOST_KEYS = 100  # that are examined
# Verifiers poll every 30 minutes at the slowest, and allow four such intervals of grace.
_LONGEST_GRACE_SECONDS = 4 * 30 * 60


@STEPS.register("assert_jwks_well_formed")
async def assert_jwks_well_formed(turn: Turn) -> StepOutcome:
    try:
        keys, page = await signing_keys(turn)
    except KeysNotFoundError as error:
        # An agent that only verifies needs no keys, and a local copy is in no public brand.json.
        signs = turn.agent.profile.capability("webhook_signing.supported") is True
        if not signs or urls.is_loopback(turn.agent_url):
            raise SkipStep("probe_skipped", str(error)) from None
        return outcome_of(turn, [str(error)], error.exchange)
    problems = list(_key_problems(keys))
    if page and any("d" in key for key in keys):
        problems.append("The JWKS publishes the private part, `d`, of a key.")
        page = None  # which no report may hold
    outcome = outcome_of(turn, problems, page)
    purposes = [key.get("adcp_use") for key in keys]
    if _GOVERNANCE in purposes and any(each in purposes for each in _TRANSPORT_PURPOSES):
        # One section of the spec forbids this, and two others describe it as the usual way.
        message = "Governance keys share their origin with the keys that sign requests or webhooks."
        details = {"check": turn.task, "description": "Governance keys have an origin of their own"}
        outcome.findings.append(failed(message, severity="advisory", **details))
    return outcome


def _key_problems(keys: list[JsonObject]) -> Iterator[str]:
    from adcp_grade.signing.keys import ALGORITHMS, VerifyingKey
    from adcp_grade.signing.profiles import SignatureError

    kids = Counter(as_text(key.get("kid")) for key in keys)
    transport_keys = [key for key in keys if key.get("adcp_use") in _TRANSPORT_PURPOSES]
    algorithms = {algorithm.crv: name for name, algorithm in ALGORITHMS.items()}
    for key in transport_keys[:_MOST_KEYS]:
        kid = as_text(key.get("kid"))
        if not kid or kids[kid] > 1:
            yield f"A signing key has the kid {show(kid)}, which is empty or not its alone."
        try:
            VerifyingKey(
                key, algorithms.get(as_text(key.get("crv")), "ed25519"), _TRANSPORT_PURPOSES
            )
        except SignatureError as error:
            yield f"In the JWKS, {error}."


@STEPS.register("assert_revocation_list_sound")
async def assert_revocation_list_sound(turn: Turn) -> StepOutcome:
    page = await fetch_revocations(turn)
    listing = jws.from_document(page.envelope) if page else None
    if page and "revoked_kids" in page.fields:
        return outcome_of(turn, [f"{page.url} is not signed."], page)
    if page is None or listing is None:
        raise SkipStep("not_applicable", "The agent's operator publishes no revocation list.")
    problems = list(_listing_problems(listing.claims, urls.origin(page.url)))
    with suppress(KeysNotFoundError):
        keys = (await signing_keys(turn)).keys
        # The signer may be another of the operator's agents, whose keys are elsewhere.
        signers = [key for key in keys if key.get("kid") == listing.header.get("kid")]
        if signers:
            purpose = as_text(signers[0].get("adcp_use")) or _GOVERNANCE
            problems += signature_problems(listing, signers, purpose)
    return outcome_of(turn, problems, page)


def _listing_problems(claims: JsonObject, origin: str) -> Iterator[str]:
    if urls.origin(as_text(claims.get("issuer"))) != origin:
        yield f"The list's issuer is {show(claims.get('issuer'))}, not {origin}."
    due = instant(claims.get("next_update"))
    if due is None or due.timestamp() + _LONGEST_GRACE_SECONDS < time.time():
        yield f"next_update is {show(claims.get('next_update'))}, so verifiers refuse every key."
