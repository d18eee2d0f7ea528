"""Fetching a public page that the agent named: guarded, bounded, and with no credential."""

from adcp_grade.core.exchange import Exchange
from adcp_grade.core.urls import origin
from adcp_grade.results.skips import SkipStep
from adcp_grade.storyboard.steps.state import Turn
from adcp_grade.wire.http import HttpFault, guard

MAX_PAGE_BYTES = 256 * 1024


async def fetch_page(turn: Turn, url: str, accept: str = "application/json") -> Exchange:
    """Redirects are not followed. Raises SkipStep if the set-up keeps the page out of reach."""
    page = await turn.env.http.probe(
        turn.task,
        "GET",
        url,
        headers={"Accept": accept, "Accept-Encoding": "identity"},
        supplied_by=turn.agent_url,
        max_bytes=MAX_PAGE_BYTES,
        purpose=turn.purpose,
        agent=turn.agent_key,
    )
    if page.fault and page.fault.kind == "certificate":  # the operator's trust, not compliance
        raise SkipStep("probe_skipped", page.fault.message)
    if page.fault and page.fault.kind == "blocked" and origin(url):
        await _skip_if_private(url, turn.agent_url)
    return page


async def _skip_if_private(url: str, agent_url: str) -> None:
    """An agent on a private network may rightly keep its documents there, out of our reach."""
    try:
        await guard.vetted_addresses(url, agent_url)
    except HttpFault as refusal:
        advice = "Serve it from a public address or from the agent's own origin."
        raise SkipStep("probe_skipped", f"{refusal.fault.message}. {advice}") from None
