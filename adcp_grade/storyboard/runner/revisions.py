"""Errors and credentials on both kinds of MCP, which servers often handle in separate code."""

from dataclasses import replace
from typing import NamedTuple

from adcp_grade.core.exchange import RATE_LIMITED
from adcp_grade.core.jsonvalue import as_object
from adcp_grade.results.records import ValidationResult
from adcp_grade.results.skips import SkipStep
from adcp_grade.spec import tasks
from adcp_grade.storyboard.runner.judge import judge
from adcp_grade.storyboard.steps import STEPS, StepOutcome
from adcp_grade.storyboard.steps.call import call_task
from adcp_grade.storyboard.steps.state import Turn


class Attempt(NamedTuple):
    turn: Turn
    outcome: StepOutcome
    checks: list[ValidationResult]

    @property
    def fails(self) -> bool:
        return not self.outcome.excuse and any(check.blocks for check in self.checks)


async def on_both_revisions(first: Attempt) -> Attempt:
    """The attempt to report: the first, unless the step fails when the older revision is spoken."""
    if not _is_worth_repeating(first):
        return first
    turn = first.turn
    older = replace(turn, on_older_revision=True)
    try:
        second = await _attempt(older)
        # An error that an agent gives only once, as a controller can arrange, shows no difference.
        if not second.fails or (await _attempt(turn)).fails:
            return first
    except SkipStep:
        return first
    difference = f"This passes on MCP {turn.transport.revision}, but not {older.transport.revision}"
    for check in second.checks:
        if check.missed:
            check.error = f"{check.error} ({difference}.)"
    return second


def _is_worth_repeating(first: Attempt) -> bool:
    """Only a call that changed nothing is sent again."""
    turn, exchange = first.turn, first.outcome.exchange
    if exchange is None or turn.task in STEPS or turn.step.parallel_dispatch or turn.step.probes:
        return False
    if first.fails or first.outcome.excuse or turn.transport.older_revision is None:
        return False
    if exchange.refused:
        return exchange.error_code != RATE_LIMITED and exchange.status != 429
    return bool(turn.step.auth) and not tasks.is_write(turn.task, as_object(exchange.request))


async def _attempt(turn: Turn) -> Attempt:
    outcome = await call_task(turn)
    checks, _ = await judge(turn, outcome)
    return Attempt(turn, outcome, checks)
