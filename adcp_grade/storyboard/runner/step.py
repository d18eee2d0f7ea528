"""One step, top to bottom: route, gate, act, judge, capture, record."""

import asyncio
import time
from collections.abc import Callable

from msgspec.structs import replace

from adcp_grade.core.exchange import INTERIM_STATUSES
from adcp_grade.core.hints import ReplicaState
from adcp_grade.core.jsonvalue import as_object
from adcp_grade.results.records import AssertionResult, Extraction, StepResult, ValidationResult
from adcp_grade.results.skips import Skip, SkipStep
from adcp_grade.spec import tasks
from adcp_grade.storyboard import templates
from adcp_grade.storyboard.checks import failed
from adcp_grade.storyboard.hints import hints_for
from adcp_grade.storyboard.invariants import InvariantSet
from adcp_grade.storyboard.observation import Observation
from adcp_grade.storyboard.plan.captures import Capture
from adcp_grade.storyboard.plan.cascade import Cascade, ending_of, mark_ungraded
from adcp_grade.storyboard.plan.routing import Dispatcher, UnroutedError, Write, route
from adcp_grade.storyboard.plan.webhook_needs import NO_WEBHOOK
from adcp_grade.storyboard.runner.evidence import ContextView, attach_evidence
from adcp_grade.storyboard.runner.judge import judge, pardon
from adcp_grade.storyboard.runner.planning import static_gate
from adcp_grade.storyboard.runner.rereading import Rereader
from adcp_grade.storyboard.runner.revisions import Attempt, on_both_revisions
from adcp_grade.storyboard.steps import STEPS, StepOutcome
from adcp_grade.storyboard.steps.actor import Actor
from adcp_grade.storyboard.steps.auth import (
    credential_for,
    second_credential,
    skip_if_certificate_admits,
)
from adcp_grade.storyboard.steps.call import may_be_tolerated
from adcp_grade.storyboard.steps.state import StoryboardRun, Turn
from adcp_grade.suite.model import Phase, Step

Pending = tuple[Turn, StepResult, "asyncio.Task[list[ValidationResult]]"]


class StepGrader:
    """Grades the steps of one pass, in order."""

    def __init__(
        self,
        run: StoryboardRun,
        observe: Callable[[Observation], None],
        *,
        offset: int = 0,
        keep_evidence: bool = False,
    ) -> None:
        env = run.env
        self.run, self.cascade = run, Cascade(run.storyboard)
        self.invariants = InvariantSet(
            run.storyboard,
            version=env.facts.version,
            secrets=env.redactor.secrets,
            capabilities=env.facts.profiles[run.planned.home].capabilities,
        )
        self.assertions: list[AssertionResult] = []
        self.pending: list[Pending] = []
        self.dispatchers = {
            key: Dispatcher(env.options.strategy, len(agent.urls), offset)
            for key, agent in env.agents.items()
        }
        self._observe, self._keep_evidence = observe, keep_evidence
        self._actor, self._rereader = Actor(run), Rereader()
        self._producers: dict[str, StepResult] = {}  # of each context key that was not captured
        self._view = ContextView({}, {}).updated(run, run.context)

    async def grade(self, phase: Phase, step: Step, *, is_setup: bool = False) -> StepResult:
        run, started = self.run, time.perf_counter()
        result = self._blank(phase, step)
        if halt := run.halt or run.phase_halt:
            result.mark_skipped(halt)
        else:
            blocked = self.cascade.blocks(phase, step)
            try:
                await self._attempt(phase, step, result, blocked, is_setup)
            except SkipStep as skipped:
                result.mark_skipped(skipped.skip)
            except templates.UnresolvedError as error:
                _skip_unresolved(result, error.placeholder, self._producers)
            except UnroutedError as error:
                finding = failed(str(error), check=error.code, description="The step has an agent")
                result.validations, result.error = [finding], finding.error
            if not blocked and not is_setup:
                self.cascade.record(phase, step, result)
        if result.skipped:
            run.remember(result, None)
        else:
            result.duration_ms = round(1000 * (time.perf_counter() - started), 1)
        if not result.passed:
            self._producers |= {output.target: result for output in step.context_outputs}
        run.branches.record(phase, step, result)
        return result

    def _blank(self, phase: Phase, step: Step) -> StepResult:
        return StepResult(
            storyboard_id=self.run.storyboard.id,
            phase_id=phase.id,
            step_id=step.id,
            title=step.title or step.id,
            task=step.task,
            passed=False,
            skipped=False,
            duration_ms=0,
            validations=[],
            extraction=Extraction(path="none"),
            context={},
            expect_error=step.expect_error,
            optional=phase.optional or step.severity == "advisory",
        )

    async def _attempt(
        self, phase: Phase, step: Step, result: StepResult, blocked: Skip | None, is_setup: bool
    ) -> None:
        run, env = self.run, self.run.env
        key = route(run.planned, step, env.facts)
        task, skip = static_gate(run.planned, phase, step, key, env.facts)
        result.task = task
        dispatcher = self.dispatchers[key]
        writes = dispatcher.writes_behind(self._source_steps(step), step.stateful)
        replica = 0 if blocked or is_setup else dispatcher.choose(writes)
        if skip := skip or blocked:
            raise skip.error()
        operator = env.agents[key].credential
        skip_if_certificate_admits(step, operator, env.options.network)
        credential = credential_for(phase, step, run.planned.kit, operator, run.resolve)
        if step.auth == "second_principal":
            credential = second_credential(env.options)
        if credential and step.auth != "none":
            env.redactor.add_credential(credential)
        turn = Turn(run, phase, run.receiving.fitted(step), task, key, replica, credential)
        if turn.step is not step:
            turn.rules_applied.append(NO_WEBHOOK)
        outcome, captures = await self._act_and_judge(turn, result)
        while await self._rereader.waits_to_repeat(turn, result, outcome.exchange):
            outcome, captures = await self._act_and_judge(turn, result)
        self._rereader.note(turn, outcome.exchange)
        checks = result.validations
        turn, outcome, result.validations = await on_both_revisions(Attempt(turn, outcome, checks))
        self._conclude(turn, result, outcome, captures)
        if defect := pardon(turn, outcome, result.validations):
            mark_ungraded(result, defect)
        if (exchange := outcome.exchange) and task not in STEPS:
            wrote = exchange.succeeded and tasks.is_write(task, as_object(exchange.request))
            dispatcher.served(step.id, replica, writes, wrote=wrote)
        if len(turn.agent.urls) > 1 or len(env.agents) > 1:
            result.agent_url, result.agent_index = turn.agent_url, replica + 1
            if not result.passed:
                crossed = [write for write in writes if write.replica != replica]
                result.hints += [_crossing(turn, write).as_saved() for write in crossed]

    async def _act_and_judge(
        self, turn: Turn, result: StepResult
    ) -> tuple[StepOutcome, list[Capture]]:
        outcome = await self._actor.act(turn)
        result.validations, captures = await judge(turn, outcome)
        return outcome, captures

    def _source_steps(self, step: Step) -> list[str]:
        used = [p.root for p in templates.placeholders(step.sample_request) if p.kind == "context"]
        sources = map(self.run.provenance.get, [*used, *(each.key for each in step.context_inputs)])
        return [source.source_step_id for source in sources if source]

    def _conclude(
        self, turn: Turn, result: StepResult, outcome: StepOutcome, captures: list[Capture]
    ) -> None:
        run, step, exchange = self.run, turn.step, outcome.exchange
        result.rules_applied = turn.rules_applied
        if exchange:
            is_in_hand = exchange.fields.get("status") in INTERIM_STATUSES
            has_ended = not is_in_hand or isinstance(outcome.completion, dict)
            result.served = exchange.served and has_ended
            result.deferred = exchange.served and not has_ended
            result.extraction = Extraction(path=exchange.extraction, note=exchange.extraction_note)
        result.settle()
        is_call = turn.task not in STEPS
        if is_call and exchange and not result.passed and not may_be_tolerated(turn, exchange):
            result.optional = step.severity == "advisory"
        observation = Observation(
            step=step, result=result, exchange=exchange, origin=run.planned.loaded.origin
        )
        self._apply_invariants(observation)
        excuse = outcome.excuse if result.passed else None
        if is_call and (step.probes or not excuse):
            for each in outcome.exchanges or filter(None, [exchange]):
                self._observe(replace(observation, exchange=each))
        if excuse:
            raise excuse.error()
        missed = any(check.missed for check in result.validations)
        if missed or any(check.warning for check in result.validations):
            hints = hints_for(observation, run.context, run.provenance)
            result.hints += [hint.as_saved() for hint in hints]
        if missed or self._keep_evidence:
            attach_evidence(result, turn, exchange)
        if result.passed:
            for capture in captures:
                run.capture(capture)
            self._view = self._view.updated(run, [capture.key for capture in captures])
        if result.passed and exchange and turn.task in ("get_products", "list_products"):
            run.note_products(exchange.fields.get("products"))
        result.context, result.context_provenance = self._view
        run.remember(result, exchange)
        if outcome.pending:
            self.pending.append((turn, result, outcome.pending))
        elif result.passed and any(check.grader_fault for check in result.validations):
            result.mark_skipped(Skip("checks_not_graded", "A check raised an error of its own."))
        elif (
            result.passed
            and result.validations
            and all(c.not_applicable for c in result.validations)
        ):
            # The call worked, so its captures stand; but nothing that the step is for was graded.
            result.mark_skipped(Skip("checks_not_graded", result.validations[0].note or ""))

    def _apply_invariants(self, observation: Observation) -> None:
        result = observation.result
        for assertion in self.invariants.step(observation):
            self.assertions.append(assertion)
            result.validations.append(
                ValidationResult(
                    check="assertion",
                    id=assertion.assertion_id,
                    passed=assertion.passed,
                    description=f"{assertion.assertion_id}: {assertion.description}",
                    error=None if assertion.grader_fault else assertion.error,
                    note=assertion.error if assertion.grader_fault else None,
                    not_applicable=assertion.grader_fault,
                    grader_fault=assertion.grader_fault,
                )
            )
            if assertion.missed:
                result.optional = False  # no phase may break an invariant
                if assertion.hint:
                    result.hints.append(assertion.hint)
                result.settle()


def _skip_unresolved(
    result: StepResult, placeholder: templates.Placeholder, producers: dict[str, StepResult]
) -> None:
    """The step that should have captured the value carries the failure, not this one."""
    detail = f"No earlier step gave {placeholder.text} a value."
    if placeholder.root in producers:
        detail = f"{placeholder.text} has no value: {ending_of(producers[placeholder.root])}"
    result.mark_skipped(Skip("prerequisite_failed", detail))
    finding = failed(
        detail,
        check="unresolved_substitution",
        description=f"{placeholder.text} has a value",
        expected=placeholder.text,
        json_pointer=None,
    )
    result.validations = [finding]


def _crossing(turn: Turn, write: Write) -> ReplicaState:
    writer, reader = turn.agent.urls[write.replica], turn.agent_url
    message = (
        f"{write.step_id} wrote to replica {write.replica + 1} ({writer}), and this "
        f"step read from replica {turn.replica + 1} ({reader}). They may not share state."
    )
    return ReplicaState(message, writer_step_id=write.step_id, writer_url=writer, reader_url=reader)
