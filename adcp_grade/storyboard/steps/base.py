"""What a step handler is. A task with no handler of its own is called on the agent."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import Any

from adcp_grade.core.exchange import Exchange
from adcp_grade.core.jsonvalue import MISSING, Json
from adcp_grade.core.registry import Registry
from adcp_grade.results.records import ValidationResult
from adcp_grade.results.skips import Skip
from adcp_grade.storyboard.steps.state import Turn


@dataclass
class StepOutcome:
    """What a handler found. The runner then runs the authored checks on it."""

    exchange: Exchange | None = None  # what the checks read
    exchanges: list[Exchange] = field(default_factory=list)  # all of them, if there were several
    findings: list[ValidationResult] = field(default_factory=list)  # the handler's own checks
    checks_apply: bool = True  # off when a finding makes the authored checks pointless
    excuse: Skip | None = None  # the reply skips the step, unless it breaks an invariant
    completion: Json = MISSING  # the result of a task that was waited for
    # Findings that take time, such as a window in which nothing may arrive. Later steps go on
    # meanwhile, and the storyboard's result waits for them.
    pending: "asyncio.Task[list[ValidationResult]] | None" = None


# A handler raises SkipStep when it finds that its step cannot be graded.
StepHandler = Callable[[Turn], Awaitable[StepOutcome]]
# Fetches what one kind of check needs beyond the reply; it arrives in `Evidence.gathered`.
Gatherer = Callable[[Turn, StepOutcome], Awaitable[Any]]

STEPS: Registry[StepHandler] = Registry("step kind")
GATHERERS: Registry[Gatherer] = Registry("gatherer")
