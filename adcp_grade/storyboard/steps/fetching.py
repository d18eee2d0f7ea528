"""Fetching a public page that the agent named, on behalf of a step."""

from adcp_grade.client.published_keys import fetch_public_page
from adcp_grade.core.exchange import Exchange
from adcp_grade.storyboard.steps.state import Turn


async def fetch_page(turn: Turn, url: str, accept: str = "application/json") -> Exchange:
    return await fetch_public_page(
        turn.env.http,
        url,
        turn.agent_url,
        operation=turn.task,
        accept=accept,
        purpose=turn.purpose,
        agent=turn.agent_key,
    )
