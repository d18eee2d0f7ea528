"""From a step's sample to a call of the client."""

from adcp_grade.core import paths
from adcp_grade.core.exchange import Exchange
from adcp_grade.core.jsonvalue import JsonObject, as_object
from adcp_grade.results.skips import SkipStep
from adcp_grade.spec.versions import is_between, is_version
from adcp_grade.storyboard.plan.assets import AssetBuilder, uses_directive, with_listed_formats
from adcp_grade.storyboard.plan.handles import Handles
from adcp_grade.storyboard.steps.state import StoryboardRun, Turn
from adcp_grade.wire.credentials import Principal
from adcp_grade.wire.http import HttpFault

_SINCE = "$since"
# Who the official governance checks claim to be. `--context caller=URL` says who we really are.
_MADE_UP_CALLER = "https://pinnacle-agency.example"


async def build_request(turn: Turn, task: str, sample: JsonObject | None) -> JsonObject:
    """The sample with its placeholders filled, its assets built, and the client's defaults."""
    run = turn.run
    request: JsonObject = turn.fill(_for_release(sample or {}, run.env.facts.version))
    for entry in turn.step.context_inputs:
        if entry.key in run.context:
            request = paths.assign(request, entry.inject_at, run.context[entry.key])
    if uses_directive(turn.step):
        request = asset_builder(run).expand(request)
    request = with_listed_formats(request, run.context.get("formats"))
    if request.get("caller") == _MADE_UP_CALLER:
        request = {**request, "caller": run.context.get("caller", _MADE_UP_CALLER)}
    request = Handles(run.fixture_resolutions, run.env.facts.schemas).replaced(task, request)
    return await turn.client.with_defaults(
        task, request, turn.purpose, turn.route, turn.rules_applied
    )


def _for_release(sample: JsonObject, version: str) -> JsonObject:
    """`$since: {"3.1": {...}}` holds fields that the schemas of earlier releases forbid."""
    request = {name: value for name, value in sample.items() if name != _SINCE}
    for release, fields in as_object(sample.get(_SINCE)).items():
        if is_version(str(release)) and is_between(version, str(release)):
            request |= as_object(fields)
    return request


def asset_builder(run: StoryboardRun) -> AssetBuilder:
    return AssetBuilder(run.planned.kit.values, run.context, run.env.facts.schemas)


async def send(turn: Turn, task: str, request: JsonObject, *, retry: bool = True) -> Exchange:
    """Raises SkipStep for a write that may not be sent, and NoVerdictError if the agent is gone."""
    return await turn.client.send(task, request, turn.purpose, turn.route, retry=retry)


async def ask(turn: Turn, task: str, request: JsonObject) -> Exchange:
    """A call of the grader's own, such as a poll or a controller query."""
    return await turn.client.ask(task, request, turn.purpose, turn.route)


async def operator_headers(turn: Turn) -> dict[str, str]:
    """The operator's credential, for a request to the agent that no transport sends."""
    env = turn.env
    principal = Principal(turn.agent.credential, turn.agent_url, env.http, env.redactor)
    try:
        return await principal.headers(env.http.deadline())
    except HttpFault as error:
        raise SkipStep("probe_skipped", f"There is no credential to send: {error}.") from None


async def controller_scenarios(turn: Turn) -> set[str]:
    return await turn.client.scenarios(turn.purpose, turn.route)
