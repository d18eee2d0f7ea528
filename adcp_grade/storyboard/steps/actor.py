"""Choosing a step's handler, and what later steps need done before it acts."""

from adcp_grade.client.offers import ruled_out
from adcp_grade.core.jsonvalue import as_object
from adcp_grade.results.skips import Skip, SkipStep
from adcp_grade.rules.breakdowns import breakdown
from adcp_grade.storyboard.plan.assets import uses_directive
from adcp_grade.storyboard.plan.intent import expects_success
from adcp_grade.storyboard.steps import agent_output, upstream
from adcp_grade.storyboard.steps.base import STEPS, StepOutcome
from adcp_grade.storyboard.steps.call import call_task
from adcp_grade.storyboard.steps.parallel import call_in_parallel
from adcp_grade.storyboard.steps.probing import probe_task
from adcp_grade.storyboard.steps.sending import asset_builder
from adcp_grade.storyboard.steps.state import StoryboardRun, Turn


class Actor:
    """Acts out the steps of one pass of one storyboard."""

    def __init__(self, run: StoryboardRun) -> None:
        steps = [step for _, step in run.storyboard.steps()]
        self._window_starts = upstream.window_starts(steps)
        self._asset_steps = [step for step in steps if uses_directive(step)]

    async def act(self, turn: Turn) -> StepOutcome:
        self._stop_if_assets_lack(turn)
        if turn.step.id in self._window_starts:
            await upstream.open_window(turn)
        ordinary = call_in_parallel if turn.step.parallel_dispatch else call_task
        if turn.step.probes:
            ordinary = probe_task
        agent_output.catch_up()
        outcome = await STEPS.get(turn.task, ordinary)(turn)
        return _excused_order(turn, outcome) or outcome

    def _stop_if_assets_lack(self, turn: Turn) -> None:
        """Stop once a later creative is known to be unbuildable, before anything is bought."""
        run, tools = turn.run, turn.agent.profile.tools
        ahead = [s for s in self._asset_steps if s.id not in run.history and s.task in tools]
        try:
            asset_builder(run).preflight(ahead, run.resolve)
        except SkipStep as stopped:
            run.halt = stopped.skip
            raise


def _excused_order(turn: Turn, outcome: StepOutcome) -> StepOutcome | None:
    """A seller is right to refuse an order that goes against what it has stated."""
    exchange = outcome.exchange
    if not exchange or not exchange.error_code:
        return None
    if turn.step.probes or not expects_success(turn.step):
        return None
    clauses = ruled_out(as_object(exchange.request), turn.run.products, turn.agent.profile)
    clause = next(clauses, None)
    if clause is None or breakdown(exchange):
        return None
    detail = f"The agent refused the order, having stated that {clause}."
    return StepOutcome(exchange, checks_apply=False, excuse=Skip("order_ruled_out", detail))
