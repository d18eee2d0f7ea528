"""Fetching a public page that the agent named: guarded, bounded, and with no credential."""

from adcp_grade.exchange import Exchange
from adcp_grade.skips import SkipStep
from adcp_grade.steps.state import Turn

MAX_PAGE_BYTES = 256 * 1024


async def fetch_page(turn: Turn, url: str, accept: str = "application/json") -> Exchange:
    """Redirects are not followed."""
    page = await turn.env.http.probe(
        turn.task,
        "GET",
        url,
        headers={"Accept": accept, "Accept-Encoding": "identity"},
        supplied_by=turn.agent_url,
        max_bytes=MAX_PAGE_BYTES,
    )
    turn.env.on_exchange(turn.test_id, page)
    if page.fault and page.fault.kind == "certificate":  # the operator's trust, not compliance
        raise SkipStep("probe_skipped", page.fault.message)
    return page
