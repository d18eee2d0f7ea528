"""From a handler's outcome to a step's checks and captures."""

from collections import ChainMap

from adcp_grade.core import paths
from adcp_grade.core.jsonvalue import MISSING, Json, as_list
from adcp_grade.results.records import ValidationResult
from adcp_grade.results.skips import Skip
from adcp_grade.storyboard.checks import Evidence, failed, run_check
from adcp_grade.storyboard.checks.dispatches import run_on_each_reply
from adcp_grade.storyboard.plan import captures
from adcp_grade.storyboard.plan.captures import Capture
from adcp_grade.storyboard.plan.excuses import Excuses
from adcp_grade.storyboard.steps import GATHERERS, STEPS, StepOutcome
from adcp_grade.storyboard.steps.state import Turn
from adcp_grade.storyboard.templates import Placeholder


async def judge(turn: Turn, outcome: StepOutcome) -> tuple[list[ValidationResult], list[Capture]]:
    """Every check of the step, and what it captures if it turns out to have passed."""
    checks, captured = await _checks_and_captures(turn, outcome)
    if turn.task in STEPS and any(check.missed for check in checks):
        await _rule_out_outage(turn, outcome)
    return checks, captured


async def _rule_out_outage(turn: Turn, outcome: StepOutcome) -> None:
    """A probe is no task call, so the agent's watch may not have seen its reply."""
    exchange, watch = outcome.exchange, turn.agent.watch
    if exchange is None:
        return
    await watch.stop_if_down(exchange, turn.replica)
    await watch.stop_if_lapsed(exchange, turn.replica)


async def _checks_and_captures(
    turn: Turn, outcome: StepOutcome
) -> tuple[list[ValidationResult], list[Capture]]:
    if not outcome.checks_apply:
        return outcome.findings, []
    run, exchange = turn.run, outcome.exchange
    excuses = Excuses(run.planned.errata, turn.phase, turn.step, exchange)
    step = excuses.step_to_judge(run.storyboard.fixtures.get("products", []))
    data = exchange.data if exchange else None
    explicit = list(captures.explicit(step, turn.task, data, outcome.completion))
    if any(finding.blocks for finding in outcome.findings):
        explicit = [capture for capture in explicit if capture.usable]  # one cause is enough
    # A step's checks may read its own captures, but never in place of an earlier value.
    own = {capture.key: capture.value for capture in explicit if capture.usable}
    evidence = Evidence(
        step=step,
        task=turn.task,
        agent_url=turn.agent_url,
        exchange=exchange,
        exchanges=outcome.exchanges,
        context=ChainMap(run.context, own),
        contributions=run.branches.contributions,
        products=run.products,
        schemas=turn.env.facts.schemas,
        schema_mode=turn.env.options.schema_mode,
        gathered={
            kind: await GATHERERS[kind](turn, outcome)
            for kind in dict.fromkeys(check.check for check in step.validations)
            if kind in GATHERERS
        },
    )

    def resolve(placeholder: Placeholder) -> Json:
        is_own = placeholder.kind == "context" and placeholder.root not in run.context
        return paths.resolve(own, placeholder.name) if is_own else run.resolve(placeholder)

    run_one = run_on_each_reply if step.parallel_dispatch else run_check
    results = [run_one(check, evidence, resolve) for check in step.validations]
    results += [_unresolvable(capture) for capture in explicit if not capture.usable]
    results = [excuses.waived(result) for result in results]
    succeeded = exchange is not None and exchange.succeeded
    conventional = captures.conventional(step, turn.task, data) if succeeded else ()
    usable = [capture for capture in explicit if capture.usable]
    return [*outcome.findings, *results], [*conventional, *usable]


def pardon(turn: Turn, outcome: StepOutcome, checks: list[ValidationResult]) -> Skip | None:
    """Why a failed step is not graded after all, if a suite defect explains it."""
    run = turn.run
    declared = turn.agent.profile.capability("creative.supported_formats")
    formats = [*as_list(declared), *as_list(run.context.get("formats"))]
    results = [trace.result for trace in run.history.values()]
    served = {result.task for result in results if result.served}
    called = {result.task: result.task in served for result in results if not result.skipped}
    excuses = Excuses(run.planned.errata, turn.phase, turn.step, outcome.exchange)
    return excuses.pardon(checks, formats, called)


def _unresolvable(capture: Capture) -> ValidationResult:
    path = capture.provenance.response_path or ""
    state = "missing" if capture.value is MISSING else "empty"
    return failed(
        f"The field is {state}, and later steps need it as $context.{capture.key}.",
        check="capture_path_not_resolvable",
        description=f"The reply has a value at {path}",
        path=path,
        json_pointer=paths.pointer(paths.parse(path)),
        expected=path,
        actual=capture.value,
    )
