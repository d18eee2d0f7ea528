"""The JSON result: the one format that is also read back."""

import re
import uuid
from typing import Any

import msgspec
from msgspec.structs import replace

from adcp_grade.core.text import inert_json
from adcp_grade.report.overview import overview
from adcp_grade.results.records import PhaseResult, RunResult, StepResult


def render(result: RunResult) -> str:
    """Indented, but with each step on one line: indenting their evidence would double the size."""
    view, mark = overview(result), uuid.uuid4().hex
    steps: list[StepResult] = []

    def outlined(phases: list[PhaseResult]) -> list[PhaseResult]:
        outlines = []
        for phase in phases:
            marks: list[Any] = [f"{mark}{len(steps) + at}" for at in range(len(phase.steps))]
            steps.extend(step.as_saved() for step in phase.steps)
            outlines.append(replace(phase, steps=marks))
        return outlines

    storyboards = []
    for storyboard in result.storyboards:
        passes = [replace(each, phases=outlined(each.phases)) for each in storyboard.passes]
        assertions = [each.as_saved() for each in storyboard.assertions]
        phases = outlined(storyboard.phases)
        storyboards.append(replace(storyboard, phases=phases, passes=passes, assertions=assertions))
    summary = replace(result.run_summary, headline=view.headline, banners=view.banners)
    outline = _formatted(replace(result, run_summary=summary, storyboards=storyboards), indent=2)
    return re.sub(rf'"{mark}(\d+)"', lambda at: _formatted(steps[int(at[1])]), outline) + "\n"


def _formatted(value: msgspec.Struct, indent: int = 0) -> str:
    return msgspec.json.format(inert_json(msgspec.json.encode(value).decode()), indent=indent)
