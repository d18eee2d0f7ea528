"""The keys that an agent signs webhooks with: finding them, and the steps that grade that."""

from functools import partial

from adcp_grade.client.published_keys import Jwks, KeyChain, KeysNotFoundError, given_keys
from adcp_grade.core import urls
from adcp_grade.core.exchange import Exchange
from adcp_grade.core.jsonvalue import JsonObject, as_text, strings_in
from adcp_grade.results.skips import SkipStep
from adcp_grade.signing import jws
from adcp_grade.signing.profiles import webhook_profile
from adcp_grade.storyboard.steps.base import STEPS, StepOutcome
from adcp_grade.storyboard.steps.fetching import fetch_page
from adcp_grade.storyboard.steps.state import Turn
from adcp_grade.storyboard.steps.webhooks.watch import fault, held

REVOCATIONS = "/.well-known/governance-revocations.json"  # one list for keys of every purpose
_PUBLISHED = "brand.json leads to the agent's JWKS"


def is_revoked(jwk: JsonObject) -> bool:
    return jwk.get("status") == "revoked" or jwk.get("revoked") is True


@STEPS.register("fetch_brand_jwks")
async def fetch_brand_jwks(turn: Turn) -> StepOutcome:
    if turn.env.options.webhooks.jwks:
        raise SkipStep("probe_skipped", "The keys come from --webhook-jwks, not from brand.json.")
    try:
        jwks = await signing_keys(turn)
    except KeysNotFoundError as error:
        remediation = "To grade signatures before the keys are published, pass --webhook-jwks."
        finding = fault(error.code, _PUBLISHED, str(error), remediation=remediation)
        return StepOutcome(error.exchange, findings=[finding], checks_apply=False)
    return StepOutcome(jwks.exchange, findings=[held(_PUBLISHED)])


@STEPS.register("assert_jwks_purpose")
async def assert_jwks_purpose(turn: Turn) -> StepOutcome:
    description = "The JWKS has a key that may sign webhooks"
    purposes = webhook_profile(turn.env.facts.version).key_purposes
    try:
        keys, exchange = await signing_keys(turn)
    except KeysNotFoundError as error:
        finding = fault("webhook_signing_keys_unpublished", description, str(error))
        return StepOutcome(error.exchange, findings=[finding], checks_apply=False)
    fitting = [key for key in keys if key.get("adcp_use") in purposes]
    if not keys:
        finding = fault("webhook_signing_keys_unpublished", description, "The JWKS is empty.")
    elif not fitting:
        details = {"expected": list(purposes), "actual": [key.get("adcp_use") for key in keys]}
        message = "No key has an adcp_use that may sign webhooks."
        finding = fault("webhook_signing_keys_wrong_purpose", description, message, **details)
    elif all(map(is_revoked, fitting)):
        finding = fault(
            "webhook_signing_keys_all_revoked", description, "Each such key is revoked."
        )
    else:
        finding = held(description)
    return StepOutcome(exchange, findings=[finding])


async def signing_keys(turn: Turn) -> Jwks:
    """Fetched at each need, so that a key rotated in mid-run is found."""
    if given := turn.env.options.webhooks.jwks:
        return await given_keys(turn.env.http, given, "--webhook-jwks")
    addresses = (turn.agent_url, *turn.agent.urls, turn.transport.endpoint)
    chain = KeyChain(
        partial(fetch_page, turn), turn.agent.profile, addresses, turn.env.facts.version
    )
    return await chain.keys("webhook_signing")


async def fetch_revocations(turn: Turn) -> Exchange | None:
    """The operator's list, at the origin of its brand.json. An operator need not publish one."""
    if turn.env.options.webhooks.jwks:
        return None
    home = as_text(turn.agent.profile.capability("identity.brand_json_url")) or turn.agent_url
    if not urls.origin(home):
        return None
    page = await fetch_page(turn, urls.origin(home) + REVOCATIONS)
    return page if page.status == 200 and not page.fault else None


async def revoked_kids(turn: Turn, keys: list[JsonObject]) -> list[str]:
    """Those that the key set marks, and those that the operator lists."""
    page = await fetch_revocations(turn)
    listing = jws.from_document(page.envelope) if page else None
    listed = strings_in(listing.claims.get("revoked_kids")) if listing else []
    return [*listed, *(as_text(key.get("kid")) for key in keys if is_revoked(key))]
