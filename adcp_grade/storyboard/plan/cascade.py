"""When an earlier step's outcome means that later stateful steps have no state to work on."""

from adcp_grade.results.records import StepResult
from adcp_grade.results.skips import UNSENT_WRITES, Skip, SkipReason
from adcp_grade.storyboard.plan.webhook_needs import subscribes
from adcp_grade.suite.model import Phase, Step, Storyboard

_MISSING: tuple[SkipReason, ...] = ("missing_tool", "missing_test_controller")
# A change of state was held back, so what follows cannot be fair even if the step is stateless.
_WITHHELD: tuple[SkipReason, ...] = (
    *UNSENT_WRITES,
    "live_side_effect_opt_in_required",
    "force_scenario_unsupported",
    "signature_required",
    "signature_refused",
    "scope_insufficient",
)
_NO_RECEIVER: tuple[SkipReason, ...] = ("receiver_required", "receiver_unusable")
_UNMET: tuple[SkipReason, ...] = (
    "prerequisite_failed",
    "kit_credential_required",
    "suite_request_refused",
)


class Cascade:
    """The `cascade_rules` of the suite's output contract, for one pass of one storyboard."""

    def __init__(self, storyboard: Storyboard) -> None:
        self._tripped: dict[str, StepResult] = {}  # by phase id
        self._flags = {phase.id: phase.branch_flags for phase in storyboard.phases}
        self._stood_in_for = {
            (phase.id, name) for phase, step in storyboard.steps() for name in step.stands_in_for
        }

    def blocks(self, phase: Phase, step: Step) -> Skip | None:
        if not step.stateful:
            return None
        sources = self._tripped if phase.depends_on is None else (*phase.depends_on, phase.id)
        for source in sources:
            if source in self._tripped and not self._are_alternatives(source, phase.id):
                return Skip("prerequisite_failed", ending_of(self._tripped[source]))
        return None

    def _are_alternatives(self, one: str, other: str) -> bool:
        return one != other and not self._flags[one].isdisjoint(self._flags[other])

    def record(self, phase: Phase, step: Step, result: StepResult) -> None:
        """Take note of a step that the cascade did not itself block."""
        reason = result.why_skipped
        if reason in _MISSING:
            trips = (
                step.stateful
                and (phase.id, step.id) not in self._stood_in_for
                and any(other.stateful and other is not step for other in phase.steps)
            )
        elif reason in _NO_RECEIVER:
            trips = subscribes(step) and not step.expect_error
        else:
            is_unmet = reason in _UNMET and not step.triggered_by  # a wait makes no state
            is_withheld = reason in _WITHHELD or (result.skipped and result.deferred)
            trips = is_withheld or (step.stateful and (result.missed or is_unmet))
        if trips:
            self._tripped.setdefault(phase.id, result)

    def end_phase(self, phase: Phase, results: list[StepResult]) -> None:
        """Settle what had to wait for the phase's other steps. May relabel a skip."""
        stateful = [(s, r) for s, r in zip(phase.steps, results, strict=True) if s.stateful]
        providers = {name: s for s, r in stateful if r.passed for name in s.stands_in_for}
        any_passed = any(result.passed for _, result in stateful)
        for step, result in stateful:
            if result.why_skipped in _MISSING and step.id in providers:
                detail = f"{step.id} state provided by {phase.id}.{providers[step.id].id}"
                result.mark_skipped(Skip("peer_substituted", detail))
            elif len(stateful) > 1 and (
                (result.why_skipped == "not_applicable" and not any_passed)
                or (result.why_skipped in _MISSING and (phase.id, step.id) in self._stood_in_for)
            ):
                self._tripped.setdefault(phase.id, result)


def ending_of(cause: StepResult) -> str:
    """Why a step that others rest on gave them nothing."""
    how = f"was skipped ({cause.skip_reason})" if cause.skipped else "failed"
    return f"{cause.phase_id}/{cause.step_id} {how}."


def mark_ungraded(result: StepResult, skip: Skip) -> None:
    """Skip a step after all, because what it was failed for cannot be held against the agent."""
    result.mark_skipped(skip)
    result.validations, result.hints, result.error = [], [], None
