"""A step with `probes`: requests made from the task's schema. It sends, and the rules judge."""

from typing import TYPE_CHECKING

from adcp_grade.core.exchange import is_served
from adcp_grade.results.skips import Skip
from adcp_grade.storyboard.checks import passed
from adcp_grade.storyboard.plan.each_task import EACH_TASK, why_unprobed
from adcp_grade.storyboard.steps.base import STEPS, StepOutcome
from adcp_grade.storyboard.steps.state import Turn

if TYPE_CHECKING:
    from adcp_grade.probes.examiner import Examiner


@STEPS.register(EACH_TASK)
async def no_task_to_probe(turn: Turn) -> StepOutcome:
    unsuited = Skip("not_applicable", "The agent offers no task that these probes are for.")
    raise (why_unprobed(turn.step, turn.env.facts) or unsuited).error()


async def probe_task(turn: Turn) -> StepOutcome:
    from adcp_grade.probes.battery import examine

    if skip := why_unprobed(turn.step, turn.env.facts):
        raise skip.error()
    examiner = await _examiner(turn)
    examiner.begin(turn.test_id)
    exchange = await examine(examiner, turn.task, turn.step.probes)
    outcome = StepOutcome(exchange, examiner.sent)
    if turn.task in examiner.served:
        description = f"A plain request is served. The rules judge all {len(examiner.sent)} calls"
        outcome.findings = [passed(check="probes", description=description)]
    elif not is_served(exchange):
        answer = exchange.error_code or "no result"
        detail = f"The agent answered each plain request of {turn.task} with {answer}."
        outcome.excuse = Skip("nothing_served", detail)
    return outcome


async def _examiner(turn: Turn) -> "Examiner":
    """One for each pass and agent, so that later steps act on what earlier ones made."""
    from adcp_grade.probes.examiner import Examiner

    run, schemas = turn.run, turn.env.facts.schemas
    if turn.agent_key not in run.examiners:
        assert schemas
        opened = await Examiner.open(turn.agent, schemas, f"{run.storyboard.id}/{run.ids.tag()}")
        assert isinstance(opened, Examiner)
        run.examiners[turn.agent_key] = opened
    return run.examiners[turn.agent_key]
