"""Branch sets: optional phases of which the agent must satisfy one."""

from adcp_grade.results.records import StepResult
from adcp_grade.results.skips import Skip, SkipReason
from adcp_grade.storyboard import expressions
from adcp_grade.storyboard.plan.cascade import mark_ungraded
from adcp_grade.suite.model import Phase, Step, Storyboard

# Skips that rule a branch out, as opposed to leaving it untried.
_RULED_OUT: tuple[SkipReason, ...] = ("skip_if", "capability_unsupported", "oauth_not_advertised")


class Branches:
    def __init__(self, storyboard: Storyboard) -> None:
        self.contributions: dict[str, str] = {}  # each flag's first contributor, as `phase.step`
        self.passed_steps: set[str] = set()
        self.binding: set[str] = set()  # optional phases whose failures count after all
        self._contributors: set[str] = set()
        self._results: dict[str, list[StepResult]] = {}
        self._members: dict[str, dict[str, None]] = {}  # each flag's phases
        for phase in storyboard.phases:
            if phase.optional:
                for flag in sorted(phase.branch_flags):
                    self._members.setdefault(flag, {})[phase.id] = None

    def record(self, phase: Phase, step: Step, result: StepResult) -> None:
        self._results.setdefault(phase.id, []).append(result)
        if not result.passed:
            return
        self.passed_steps.add(step.id)
        flag, condition = phase.flag_of(step), step.contributes_if
        if flag and (not condition or expressions.prior_step(condition) in self.passed_steps):
            self.contributions.setdefault(flag, f"{phase.id}.{step.id}")
            self._contributors.add(phase.id)

    def untried(self, flags: list[str]) -> Skip | None:
        """Why "no branch was satisfied" cannot be held against the agent, if it cannot."""
        if any(flag in self.contributions for flag in flags):
            return None
        phases = [self._results.get(p, []) for flag in flags for p in self._members.get(flag, ())]
        skips = [r for results in phases if not _has_failure(results) for r in results if r.skipped]
        cause = next((result for result in skips if result.why_skipped not in _RULED_OUT), None)
        # Asking for OAuth metadata and finding none is an attempt; other skips are not.
        attempted = any(
            not result.skipped or result.why_skipped == "oauth_not_advertised"
            for results in phases
            for result in results
        )
        cause = cause or (skips[0] if skips and not attempted else None)
        if cause is None:
            return None
        detail = f"The branch {cause.phase_id} could not be tried ({cause.skip_reason})."
        if cause.why_skipped == "prerequisite_failed":
            return Skip("prerequisite_failed", detail)
        return Skip("not_applicable", detail)

    def settle(self) -> None:
        """Once every phase has run: drop the branches not taken, and count those that matter."""
        for flag, phases in self._members.items():
            contributor = self.contributions.get(flag)
            if not contributor and not self.untried([flag]):
                self.binding.update(phases)
                for result in (each for name in phases for each in self._results.get(name, ())):
                    result.alternative_for = flag
            if not contributor:
                continue
            for phase_id in phases.keys() - self._contributors - self.binding:
                detail = f"{flag} contributed by {contributor} — {phase_id} is moot"
                for result in self._results.get(phase_id, ()):
                    if result.outcome == "tolerated":
                        mark_ungraded(result, Skip("peer_branch_taken", detail))
        for phase_id in self.binding:
            for result in self._results.get(phase_id, ()):
                result.optional = False


def _has_failure(results: list[StepResult]) -> bool:
    return any(result.missed for result in results)
