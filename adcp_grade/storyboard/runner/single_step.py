"""One step with nothing stored: what it needs of earlier steps goes in and comes out as data."""

from datetime import datetime

from msgspec import Struct
from msgspec.structs import replace

from adcp_grade.core.errors import UsageError, did_you_mean
from adcp_grade.core.jsonvalue import MISSING, Json, JsonObject
from adcp_grade.results.records import Provenance, StepPreview, StepResult
from adcp_grade.storyboard import templates
from adcp_grade.storyboard.plan.planned import Planned
from adcp_grade.storyboard.runner.planning import phase_skip
from adcp_grade.storyboard.runner.scheduler import Lane
from adcp_grade.storyboard.runner.session import Session
from adcp_grade.storyboard.runner.step import StepGrader
from adcp_grade.storyboard.runner.storyboard import Pass
from adcp_grade.storyboard.steps.state import StoryboardRun
from adcp_grade.suite.model import Phase, Step


class StepState(Struct, kw_only=True):
    """Holds the agent's real values, secrets included. A printed step result reads as one too."""

    context: JsonObject = {}
    context_provenance: dict[str, Provenance] = {}
    aliases: dict[str, str] = {}
    contributions: dict[str, str] = {}
    passed_steps: set[str] = set()
    fixture_resolutions: list[JsonObject] = []
    clock: datetime | None = None


async def grade_one_step(
    session: Session, name: str, step_id: str, state: StepState, request: JsonObject | None
) -> tuple[StepResult, StepState]:
    planned = _find_storyboard(session, name)
    steps = list(planned.storyboard.steps())
    ids = [(step.id, f"{phase.id}/{step.id}") for phase, step in steps]
    position = next((index for index, names in enumerate(ids) if step_id in names), None)
    if position is None:
        hint = did_you_mean(step_id, (short for short, _ in ids))
        raise UsageError(f"{planned.storyboard.id} has no step '{step_id}'.{hint}")
    phase, step = steps[position]
    run = _restored(StoryboardRun(session.env, planned), state)
    if position > 0:  # the first step sets the fixtures up afresh
        run.fixture_resolutions += state.fixture_resolutions
    current = Pass(StepGrader(run, lambda _: None, keep_evidence=True), Lane())
    try:
        await current.begin(seed=position == 0)
        run.phase_halt = phase_skip(planned, phase, session.env.facts, run.context)
        step = step if request is None else replace(step, sample_request=request)
        result = await current.grader.grade(phase, step)
        await current.wait_for_pending()
    finally:
        await run.close()
    result.context, result.context_provenance = run.context, run.provenance
    if position + 1 < len(steps):
        result.next = _preview(run, *steps[position + 1])
    return session.env.redactor.clean(result), StepState(
        context=run.context,
        context_provenance=run.provenance,
        aliases=run.aliases,
        contributions=run.branches.contributions,
        passed_steps=run.branches.passed_steps,
        fixture_resolutions=run.fixture_resolutions,
        clock=run.clock,
    )


def _find_storyboard(session: Session, name: str) -> Planned:
    for planned in session.plan.storyboards:
        if planned.storyboard.id == name:
            return planned
    for entry in session.plan.not_selected:
        if entry.storyboard_id == name:
            raise UsageError(f"{name} is not for this agent. {entry.detail}")
    raise UsageError(f"'{name}' names a bundle; give one storyboard's id.")


def _restored(run: StoryboardRun, state: StepState) -> StoryboardRun:
    run.context |= state.context | run.env.options.context
    run.provenance |= state.context_provenance
    run.aliases |= state.aliases
    run.branches.contributions |= state.contributions
    run.branches.passed_steps |= state.passed_steps
    run.clock = state.clock or run.clock
    run.note_products(run.context.get("products"))
    return run


def _preview(run: StoryboardRun, phase: Phase, step: Step) -> StepPreview:
    def known_or_as_written(placeholder: templates.Placeholder) -> Json:
        value = run.resolve(placeholder) if placeholder.kind == "context" else MISSING
        return placeholder.text if value is MISSING else value

    return StepPreview(
        step_id=step.id,
        phase_id=phase.id,
        title=step.title or step.id,
        task=step.task,
        narrative=step.narrative,
        expected=step.expected,
        sample_request=templates.fill(step.sample_request, known_or_as_written),
    )
