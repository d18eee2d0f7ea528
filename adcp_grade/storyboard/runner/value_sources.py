"""Where the values that a failure is about came from: an earlier reply, or a seeded fixture."""

from collections.abc import Iterator

from adcp_grade.core.exchange import Exchange
from adcp_grade.core.jsonvalue import as_text, show, walk
from adcp_grade.results.records import ValidationResult
from adcp_grade.storyboard.steps.seeding import seeds_of
from adcp_grade.storyboard.steps.state import StoryboardRun

_MAX_SOURCES = 2
_MAX_VALUE_CHARS = 200


def value_sources(
    run: StoryboardRun, checks: list[ValidationResult], exchange: Exchange
) -> list[str]:
    """Of the values that missed checks expected, and of those in a request that was refused."""
    values = [check.expected for check in checks if check.missed]
    if exchange.refused and exchange.purpose.expects != "refusal":
        values += [item for _, item in walk(exchange.request)]
    wanted = {each for each in values if isinstance(each, str) and len(each) <= _MAX_VALUE_CHARS}
    sources: dict[str, str] = {}
    if wanted:
        for item, source in _known_values(run):
            if item and item in wanted:
                sources.setdefault(item, f"{show(item)} {source}.")
    return list(sources.values())[:_MAX_SOURCES]


def _known_values(run: StoryboardRun) -> Iterator[tuple[str, str]]:
    for key, origin in run.provenance.items():
        if origin.source_kind != "generator":
            where = f"{origin.response_path or key} in the agent's reply to {origin.source_task}"
            yield as_text(run.context.get(key)), f"was {where} (step {origin.source_step_id})"
    if not run.storyboard.prerequisites.controller_seeding:
        return
    for seed in seeds_of(run):
        for _, item in walk((seed.step.sample_request or {}).get("params")):
            yield as_text(item), f"is from a fixture, which {seed.scenario} gives to the agent"
