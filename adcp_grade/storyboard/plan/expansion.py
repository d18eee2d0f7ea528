"""Steps and gates that a storyboard implies but does not spell out."""

from typing import TYPE_CHECKING

from msgspec.structs import replace

from adcp_grade.storyboard.plan.gates import capability_gate
from adcp_grade.storyboard.plan.planned import Planned, RunFacts
from adcp_grade.suite.model import CapabilityGate

if TYPE_CHECKING:
    from adcp_grade.suite import Suite

# Phases that a suite leaves empty, to be filled from its request-signing vectors of this kind.
_VECTOR_PHASES = {"positive_vectors": "positive", "negative_vectors": "negative"}
_VERIFIES_REQUESTS = CapabilityGate(path="request_signing.supported", equals=True)


def expand(planned: Planned, suite: "Suite | None", facts: RunFacts) -> Planned:
    """Called before the storyboard's own gates, which apply unless this sets `skip`."""
    phases = planned.storyboard.phases
    empty = [phase.id for phase in phases if phase.id in _VECTOR_PHASES and not phase.steps]
    if not empty or suite is None:
        return planned
    profile, vectors_only = facts.profiles[planned.home], facts.options.signing.vectors_only
    if not vectors_only and (skip := capability_gate(_VERIFIES_REQUESTS, profile, facts)):
        return replace(planned, skip=skip)
    from adcp_grade.storyboard.plan.signing_steps import vector_steps

    steps = vector_steps(suite.compliance_dir, profile, facts)
    phases = [
        replace(phase, steps=steps[_VECTOR_PHASES[phase.id]]) if phase.id in empty else phase
        for phase in phases
        if phase.id in empty or not vectors_only
    ]
    return planned.with_storyboard(replace(planned.storyboard, phases=phases))
