"""The parts of a request that depend on what the agent offers: its formats and its own ids."""

from adcp_grade.core.jsonvalue import JsonObject
from adcp_grade.storyboard.plan.assets import AssetBuilder, uses_directive, with_listed_formats
from adcp_grade.storyboard.plan.handles import Handles
from adcp_grade.storyboard.steps.state import StoryboardRun, Turn


def fit_to_agent(turn: Turn, task: str, request: JsonObject) -> JsonObject:
    """A filled request with its assets built and its fixture handles replaced."""
    run = turn.run
    if uses_directive(turn.step):
        request = asset_builder(run).expand(request)
    request = with_listed_formats(request, run.context.get("formats"))
    return Handles(run.fixture_resolutions, run.env.facts.schemas).replaced(task, request)


def asset_builder(run: StoryboardRun) -> AssetBuilder:
    return AssetBuilder(run.planned.kit.values, run.context, run.env.facts.schemas)
