"""The OAuth discovery probes: an agent's metadata (RFC 9728) and its issuers' (RFC 8414)."""

import asyncio

from msgspec.structs import replace

from adcp_grade.core.exchange import Exchange
from adcp_grade.core.jsonvalue import as_list, as_text, show
from adcp_grade.core.urls import ISSUER_DOCUMENT, RESOURCE_DOCUMENT, origin, well_known
from adcp_grade.results.skips import SkipStep
from adcp_grade.storyboard.checks import failed
from adcp_grade.storyboard.checks.oauth import (
    MAX_REDIRECTS,
    MAX_REQUESTS,
    METADATA_GRAPH,
    Graph,
    redirect_target,
)
from adcp_grade.storyboard.steps.base import GATHERERS, STEPS, StepOutcome
from adcp_grade.storyboard.steps.call import unanswered
from adcp_grade.storyboard.steps.fetching import fetch_page
from adcp_grade.storyboard.steps.state import Turn

_RESOURCE_STEP = "protected_resource_metadata"
_AT_ONCE, _MAX_SECONDS, _MAX_BYTES = 4, 60, 2 * 2**20


@STEPS.register(_RESOURCE_STEP)
async def protected_resource_metadata(turn: Turn) -> StepOutcome:
    page = await _resource_metadata(turn)
    run, claimed = turn.run, turn.agent.profile.capability("oauth.supported") is True
    if _is_served(page) or claimed:
        # Buyers act on what is advertised, so another mechanism that works is no excuse.
        run.branches.binding.add(turn.phase.id)
    elif turn.phase.optional:
        answer = page.fault_or_status
        absent = SkipStep("oauth_not_advertised", f"There is no metadata at {page.url} ({answer}).")
        run.phase_halt = absent.skip
        raise absent
    walks_graph = bool(turn.step.checks_of(METADATA_GRAPH))
    return StepOutcome(page) if walks_graph else _outcome(page)


@STEPS.register("oauth_auth_server_metadata")
async def auth_server_metadata(turn: Turn) -> StepOutcome:
    resource = turn.run.last_exchange
    if not resource or resource.operation != _RESOURCE_STEP:
        resource = await _resource_metadata(turn)
    issuer = next(iter(as_list(resource.fields.get("authorization_servers"))), None)
    if not origin(as_text(issuer)):
        finding = failed(
            "The agent's metadata names no authorization server by its URL.",
            check="authorization_server",
            description="There is an issuer to ask",
            expected="an issuer URL",
            actual=issuer,
            json_pointer="/authorization_servers/0",
        )
        return StepOutcome(resource, findings=[finding], checks_apply=False)
    return _outcome(await _document(turn, well_known(as_text(issuer), ISSUER_DOCUMENT)))


def _outcome(page: Exchange) -> StepOutcome:
    if page.fault:
        return unanswered(page)
    return StepOutcome(page)


def _is_served(page: Exchange) -> bool:
    """A site that answers every path with its home page does not advertise OAuth."""
    claims_json = "json" in page.headers.get("content-type", "")
    names_resource = not page.fields.keys().isdisjoint(("resource", "authorization_servers"))
    return page.status == 200 and (names_resource or (claims_json and not page.fields))


async def _resource_metadata(turn: Turn) -> Exchange:
    """The resource is where calls go or, failing that, the URL that the operator gave."""
    pages = []
    for url in dict.fromkeys((turn.transport.endpoint, turn.agent_url)):
        pages.append(await _document(turn, well_known(url, RESOURCE_DOCUMENT)))
        if _is_served(pages[-1]):
            return pages[-1]
    return pages[0]


async def _document(turn: Turn, url: str) -> Exchange:
    """The page that a URL leads to, under that URL."""
    page = await fetch_page(turn, url)
    for _ in range(MAX_REDIRECTS):
        if (target := redirect_target(page)) is not None:
            page = await fetch_page(turn, target)
    return replace(page, url=url)


@GATHERERS.register(METADATA_GRAPH)
async def gather_graph(turn: Turn, outcome: StepOutcome) -> Graph | None:
    if turn.task != _RESOURCE_STEP or outcome.exchange is None:
        return None
    graph = Graph(resource=outcome.exchange, allow_http=turn.env.options.network.allow_http)
    try:
        async with asyncio.timeout(_MAX_SECONDS):
            graph.overrun = await _fill(turn, graph)
    except TimeoutError:
        graph.overrun = f"{_MAX_SECONDS} s"
    return graph


async def _fill(turn: Turn, graph: Graph) -> str | None:
    """Fetch every page of the graph, or name the limit that stands in the way."""
    size = 0
    while urls := graph.lacking()[:_AT_ONCE]:
        if 1 + len(graph.pages) + len(urls) > MAX_REQUESTS:
            return f"{MAX_REQUESTS} requests"
        pages = await asyncio.gather(*(fetch_page(turn, url) for url in urls))
        graph.pages.update(zip(urls, pages, strict=True))
        size += sum(len(show(page.data)) for page in pages)
        if size > _MAX_BYTES:
            return "2 MiB"
    return None
