"""Asking the agent's test controller which upstream calls a step caused."""

from datetime import UTC, datetime, timedelta

from adcp_grade.core.exchange import Exchange
from adcp_grade.core.jsonvalue import Json, objects_in
from adcp_grade.spec.tasks import CONTROLLER
from adcp_grade.storyboard.checks.upstream import (
    UPSTREAM_TRAFFIC,
    Traffic,
    Window,
    digest_of,
    identifiers,
    is_digest,
)
from adcp_grade.storyboard.steps.base import GATHERERS, StepOutcome
from adcp_grade.storyboard.steps.sending import ask, controller_scenarios
from adcp_grade.storyboard.steps.state import Turn
from adcp_grade.suite.model import Step

_SCENARIO = "query_upstream_traffic"
_CLOCK_SKEW = timedelta(milliseconds=250)
_MAX_CALLS, _MAX_DIGESTS = 1000, 64  # the controller's own limits


def window_starts(steps: list[Step]) -> set[str]:
    """The steps from which some check counts traffic."""
    return {check.since or step.id for step in steps for check in step.checks_of(UPSTREAM_TRAFFIC)}


async def open_window(turn: Turn) -> None:
    """Many steps fit in the allowance for clock skew, so note the calls that it already holds."""
    if _SCENARIO in await controller_scenarios(turn):
        start = (datetime.now(UTC) - _CLOCK_SKEW).isoformat(timespec="milliseconds")
        since = start.replace("+00:00", "Z")
        earlier = objects_in((await _query(turn, since)).fields.get("recorded_calls"))
        turn.run.traffic_windows[turn.step.id] = Window(since, earlier)


@GATHERERS.register(UPSTREAM_TRAFFIC)
async def gather_traffic(turn: Turn, outcome: StepOutcome) -> dict[str | None, Traffic] | None:
    if _SCENARIO not in await controller_scenarios(turn):
        return None
    checks = turn.step.checks_of(UPSTREAM_TRAFFIC)
    request = outcome.exchange.request if outcome.exchange else None
    digests = sorted({digest_of(value) for c in checks for value in identifiers(c, request)})
    found = {}
    for since in dict.fromkeys(check.since for check in checks):
        if window := turn.run.traffic_windows.get(since or turn.step.id):
            query = await _query(turn, window.since)
            calls = objects_in(query.fields.get("recorded_calls"))
            # A controller that withholds payloads can still prove that they held an identifier.
            if digests and calls and all(map(is_digest, calls)):
                proof = {"identifier_value_digests": digests[:_MAX_DIGESTS]}
                query = await _query(turn, window.since, attestation_mode="digest", **proof)
            found[since] = Traffic(query, window.earlier)
    return found


async def _query(turn: Turn, since: str, **more: Json) -> Exchange:
    params = {"since_timestamp": since, "limit": _MAX_CALLS, "attestation_mode": "raw", **more}
    return await ask(turn, CONTROLLER, {"scenario": _SCENARIO, "params": params})
