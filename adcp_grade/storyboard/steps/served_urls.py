"""`url_is_served`: an address in a reply, such as a preview's, leads to something."""

from adcp_grade.core import paths
from adcp_grade.core.exchange import Exchange
from adcp_grade.core.jsonvalue import Json, as_text
from adcp_grade.results.records import ValidationResult
from adcp_grade.storyboard.checks import CHECKS, Evidence, failed, not_graded, passed
from adcp_grade.storyboard.steps.base import GATHERERS, StepOutcome
from adcp_grade.storyboard.steps.fetching import fetch_page
from adcp_grade.storyboard.steps.state import Turn
from adcp_grade.suite.model import Validation

_KIND = "url_is_served"
_GONE = (404, 410)


def _address(check: Validation, data: Json, value: Json) -> str:
    """With no path it is the check's value, which an earlier reply gave."""
    return as_text(paths.resolve(data, check.path) if check.path else value)


@GATHERERS.register(_KIND)
async def fetch_urls(turn: Turn, outcome: StepOutcome) -> dict[str, Exchange]:
    data = outcome.exchange.data if outcome.exchange else None
    pages = {}
    for check in turn.step.checks_of(_KIND):
        url = _address(check, data, turn.fill(check.value))
        if url.startswith(("https://", "http://")):
            pages[url] = await fetch_page(turn, url, accept="*/*")
    return pages


@CHECKS.register(_KIND)
def url_is_served(validation: Validation, evidence: Evidence) -> ValidationResult:
    """Only an answer counts: a host that is out of reach may be so only from here."""
    page = evidence.gathered[_KIND].get(_address(validation, evidence.data, validation.value))
    if page is None:
        return not_graded("The reply has no web address there.")
    if page.status in _GONE:
        return failed("Nothing is served at that address.", expected=200, actual=page.status)
    if page.status and page.status < 400:
        return passed()
    return not_graded(f"The address could not be read: {page.fault_or_status}")
