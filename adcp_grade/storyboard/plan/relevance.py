"""Which skipped steps were never meant for this agent, and when only set-up was graded."""

from collections.abc import Container, Sequence

from adcp_grade.results.records import PhaseResult, StepResult, StoryboardResult
from adcp_grade.results.skips import SkipReason
from adcp_grade.spec.tasks import CAPABILITIES, CONTROLLER
from adcp_grade.storyboard.plan.cascade import ending_of
from adcp_grade.storyboard.plan.planned import Planned, RunFacts
from adcp_grade.suite.model import Step

# Skips that say by themselves that the step is for another kind of agent.
_FOR_OTHERS: tuple[SkipReason, ...] = (
    "not_applicable",
    "capability_unsupported",
    "capability_profile_mismatch",
    "peer_branch_taken",
    "peer_substituted",
    "oauth_not_advertised",
    "grader_skipped",
    "mcp_mode_flattens_url_edges",
)

# Tasks that lead up to a test, in the order in which a storyboard needs them.
_SET_UP_STAGES = (
    {CAPABILITIES},
    {CONTROLLER, "sync_accounts", "list_accounts", "sync_governance"},
    {"get_products", "list_products", "get_signals", "list_creative_formats", "si_get_offering"},
)
_BROWSING, _TEST = 2, 3


class Relevance:
    """Judges the results of one storyboard. `pseudo_tasks` are steps that call no tool."""

    def __init__(
        self, planned: Planned, facts: RunFacts, owed: frozenset[str], pseudo_tasks: Container[str]
    ) -> None:
        self._planned, self._profile = planned, facts.profiles[planned.home]
        self._pseudo_tasks, self._schemas = pseudo_tasks, facts.schemas
        self._offered = facts.tools
        self._expected = self._offered | owed
        self._authored = {(p.id, s.id): s for p, s in planned.storyboard.steps()}
        self._conditions = {phase.id: phase.skip_if or "" for phase in planned.storyboard.phases}

    def mark(self, result: StoryboardResult) -> None:
        for phases in [each.phases for each in result.passes] or [result.phases]:
            self._mark_pass(phases)
        if result.status == "passed" and _only_set_up_passed(list(result.steps())):
            result.status, result.overall_passed = "skipped", False
            for each in result.passes:
                each.overall_passed = False

    def _mark_pass(self, phases: list[PhaseResult]) -> None:
        steps = [step for phase in phases for step in phase.steps]
        is_for_others = self._is_for_others()
        ruled_out: list[StepResult] = []
        has_gap = False
        for step in steps:
            is_moot = step.why_skipped == "skip_if" and self._is_other_case(step, has_gap)
            if step.skipped and (is_for_others or is_moot or not self._applies(step, ruled_out)):
                step.applies = False
                ruled_out.append(step)
            elif not step.passed:
                has_gap = True
        for group in (*(phase.steps for phase in phases), steps):
            # With its every test ruled out, what leads up to them or follows them is moot too.
            tests = [step for step in group if self._is_test(step)]
            if tests and not any(step.applies for step in tests):
                for step in group:
                    step.applies = not step.skipped

    def _is_for_others(self) -> bool:
        """Whether the storyboard is about tools that the agent neither offers nor owes."""
        about = set(self._planned.storyboard.required_tools)
        if about == {CONTROLLER}:
            declared = bool(self._profile.capabilities.get("compliance_testing"))
            return CONTROLLER not in self._offered and not declared
        about -= {CAPABILITIES, CONTROLLER}
        loaded = self._planned.loaded
        if loaded.origin == "official" and "/scenarios/" in loaded.file:  # one flow needs them all
            return not about <= self._expected
        return bool(about) and about.isdisjoint(self._expected)

    def _is_other_case(self, step: StepResult, has_gap: bool) -> bool:
        """Whether a phase's condition ruled it out, and not the want of a kit or a reply."""
        if "context." in self._conditions.get(step.phase_id, ""):
            return not has_gap
        return step.optional

    def _applies(self, result: StepResult, ruled_out: Sequence[StepResult]) -> bool:
        reason, step = result.why_skipped, self._step_of(result)
        if reason in _FOR_OTHERS:
            return False
        detail = result.skip.detail if result.skip else ""
        for earlier in ruled_out:
            rests_on_it = reason == "prerequisite_failed" and detail.endswith(ending_of(earlier))
            if rests_on_it or earlier.step_id == step.triggered_by:
                return False
        task = self._planned.kit.task_of(step, self._profile, self._schemas)
        if task is None:
            return False
        needed = {task, step.requires_tool or task} - {CONTROLLER, "none"}
        return all(each in self._expected or each in self._pseudo_tasks for each in needed)

    def _is_test(self, result: StepResult) -> bool:
        is_helper = result.task in self._pseudo_tasks or result.task in (CAPABILITIES, CONTROLLER)
        return not is_helper

    def _step_of(self, result: StepResult) -> Step:
        """Seeding steps are not authored."""
        implied = Step(id=result.step_id, task=result.task)
        return self._authored.get((result.phase_id, result.step_id), implied)


def _stage(step: StepResult) -> int:
    stages = (stage for stage, tasks in enumerate(_SET_UP_STAGES) if step.task in tasks)
    return _TEST if step.expect_error else next(stages, _TEST)


def _only_set_up_passed(steps: list[StepResult]) -> bool:
    reached = max(_stage(step) for step in steps if step.passed)
    missed = [step for step in steps if step.skipped]
    if reached == _BROWSING:  # that is a test in itself, unless it was to lead to a further one
        missed = [step for step in missed if step.applies and not step.optional]
    return any(_stage(step) > reached for step in missed)
