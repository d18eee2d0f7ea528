"""When an earlier step's outcome means that later stateful steps have no state to work on."""

from adcp_grade.model import Phase, Step
from adcp_grade.results import SkipRecord, StepResult
from adcp_grade.skips import Skip

_MISSING = ("missing_tool", "missing_test_controller")
# A change of state was held back, so what follows cannot be fair even if the step is stateless.
_WITHHELD = ("no_sandbox", "force_scenario_unsupported", "signature_required", "receiver_unusable")
_UNMET = ("prerequisite_failed", "kit_credential_required")


class Cascade:
    """The `cascade_rules` of the suite's output contract, for one pass of one storyboard."""

    def __init__(self) -> None:
        self._tripped: dict[str, tuple[Phase, StepResult]] = {}  # by phase id

    def blocks(self, phase: Phase, step: Step) -> Skip | None:
        for source, cause in self._tripped.values() if step.stateful else ():
            if source is phase or _depends_on(phase, source):
                return Skip("prerequisite_failed", ending_of(cause))
        return None

    def record(self, phase: Phase, step: Step, result: StepResult) -> None:
        """Take note of a step that the cascade did not itself block."""
        reason = result.skip_reason
        if reason in _MISSING:
            has_peer = any(other.stateful and other is not step for other in phase.steps)
            trips = step.stateful and has_peer and not _has_stand_in(step, phase)
        else:
            has_failed = not result.passed and not result.skipped
            is_unmet = reason in _UNMET and not step.triggered_by  # a wait makes no state
            trips = reason in _WITHHELD or (step.stateful and (has_failed or is_unmet))
        if trips:
            self._tripped.setdefault(phase.id, (phase, result))

    def end_phase(self, phase: Phase, results: list[StepResult]) -> None:
        """Settle what had to wait for the phase's other steps. May relabel a skip."""
        stateful = [(s, r) for s, r in zip(phase.steps, results, strict=True) if s.stateful]
        providers = {name: s for s, r in stateful if r.passed for name in s.stands_in_for}
        any_passed = any(result.passed for _, result in stateful)
        for step, result in stateful:
            if result.skip_reason in _MISSING and step.id in providers:
                detail = f"{step.id} state provided by {phase.id}.{providers[step.id].id}"
                mark_skipped(result, Skip("peer_substituted", detail))
            elif len(stateful) > 1 and (
                (result.skip_reason == "not_applicable" and not any_passed)
                or (result.skip_reason in _MISSING and _has_stand_in(step, phase))
            ):
                self._tripped.setdefault(phase.id, (phase, result))


def ending_of(cause: StepResult) -> str:
    """Why a step that others rest on gave them nothing."""
    how = f"was skipped ({cause.skip_reason})" if cause.skipped else "failed"
    return f"{cause.phase_id}/{cause.step_id} {how}."


def mark_skipped(result: StepResult, skip: Skip) -> None:
    result.passed, result.skipped, result.skip_reason = False, True, skip.reason
    result.skip = SkipRecord(reason=skip.canonical, detail=skip.detail)


def mark_ungraded(result: StepResult, skip: Skip) -> None:
    """Skip a step after all, because what it was failed for cannot be held against the agent."""
    mark_skipped(result, skip)
    result.validations, result.hints, result.error = [], [], None


def _has_stand_in(step: Step, phase: Phase) -> bool:
    return any(step.id in other.stands_in_for for other in phase.steps)


def _depends_on(phase: Phase, earlier: Phase) -> bool:
    if phase.branch_set and earlier.branch_set and phase.branch_set.id == earlier.branch_set.id:
        return False  # alternatives, not prerequisites
    return phase.depends_on is None or earlier.id in phase.depends_on
