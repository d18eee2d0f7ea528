"""The ordinary step: call a task on the agent, and see whether it ended as the step expects."""

from adcp_grade.core.exchange import Exchange
from adcp_grade.core.jsonvalue import MISSING, as_text
from adcp_grade.results.records import ValidationResult
from adcp_grade.results.skips import SkipStep
from adcp_grade.rules.breakdowns import asks_for_credential, breakdown
from adcp_grade.spec.tasks import CONTROLLER
from adcp_grade.storyboard.checks import failed
from adcp_grade.storyboard.checks.outcome import describe_refusal
from adcp_grade.storyboard.plan.captures import awaits_completion
from adcp_grade.storyboard.plan.webhook_needs import NO_WEBHOOK, without_optional_webhook
from adcp_grade.storyboard.steps.base import StepOutcome
from adcp_grade.storyboard.steps.completion import await_completion
from adcp_grade.storyboard.steps.sending import build_request, send
from adcp_grade.storyboard.steps.state import Turn
from adcp_grade.storyboard.templates import UnresolvedError
from adcp_grade.suite.model import Step

_THROTTLING = (429, 503, "RATE_LIMITED", "SERVICE_UNAVAILABLE")
_UNKNOWN_SCENARIO = "UNKNOWN_SCENARIO"
_OUT_OF_SCOPE = ("SCOPE_INSUFFICIENT", "READ_ONLY_SCOPE")
_UNROUTED = (404, 405)


async def call_task(turn: Turn) -> StepOutcome:
    """A declined request falls back to plainer values, which later steps then use too."""
    outcome, declined = await _call_once(turn), []
    for values in turn.step.if_declined:
        exchange = outcome.exchange
        if not exchange or outcome.excuse or not _is_declined(turn.step, exchange):
            break
        try:
            turn.run.context |= turn.fill(values)
        except UnresolvedError:
            continue
        declined.append(exchange)
        outcome = await _call_once(turn)
    if declined and outcome.exchange:
        turn.rules_applied.append("if_declined")
        outcome.exchanges = [*declined, outcome.exchange]
    return outcome


def _is_declined(step: Step, exchange: Exchange) -> bool:
    """Refused for what it asks, so that asking for less could help."""
    if step.expect_error or not exchange.refused:
        return False
    return not _says_nothing_of_request(step, exchange) and breakdown(exchange) is None


async def _call_once(turn: Turn) -> StepOutcome:
    step = turn.step
    request = await build_request(turn, turn.task, step.sample_request)
    exchange = await send(turn, turn.task, request, retry=not _accepts(step, _THROTTLING))
    try:
        _skip_if_unsupported(turn, exchange)
        turn.run.receiving.skip_if_url_refused(exchange)
    except SkipStep as excused:
        plain = without_optional_webhook(step)
        can_resend = excused.skip.reason == "receiver_unusable" and plain is not step
        if can_resend and turn.run.receiving.give_up(excused.skip):
            turn.step = plain
            turn.rules_applied.append(NO_WEBHOOK)
            return await _call_once(turn)
        return StepOutcome(exchange, checks_apply=False, excuse=excused.skip)
    if finding := unexpected_ending(step, exchange):
        # After an error that was not expected, the other checks would only repeat the news.
        is_empty = exchange.succeeded and not step.expect_error  # a check may say what it lacks
        return StepOutcome(exchange, findings=[finding], checks_apply=is_empty)
    outcome = StepOutcome(exchange)
    if exchange.succeeded and any(map(awaits_completion, step.context_outputs)):
        outcome.completion, failure = await await_completion(turn, exchange)
        if failure:
            outcome.findings.append(failure)
    return outcome


def unexpected_ending(step: Step, exchange: Exchange) -> ValidationResult | None:
    if exchange.fault:
        return _no_answer(exchange)
    unrelated = _says_nothing_of_request(step, exchange)
    if step.expect_error and exchange.refused and not unrelated:
        return None
    if step.expect_error and not exchange.refused:
        wanted = step.values_accepted_by("error_code")
        which = f' ("{step.title}")' if step.title else ""  # only the title says what was wrong
        return failed(
            f"The agent accepted a request that it must refuse{which}.",
            check="expect_error",
            description="The agent refuses the request",
            expected=wanted or "an error",
            actual="success",
            json_pointer=None,
        )
    # A step that examines the error itself leaves the verdict to its checks.
    examines = step.checks_of("error_code") or step.negative_path
    if exchange.succeeded:
        return _no_payload(exchange) if exchange.data is None else None
    if _accepts_status(step, exchange) or (examines and not unrelated):
        return None
    return failed(
        f"The agent answered with {describe_refusal(exchange)}",
        remediation=breakdown(exchange),
        check="task_success",
        description="The call ends as the step expects",
        expected="an AdCP error about the request" if step.expect_error else "success",
        actual=exchange.error_code or "an error with no AdCP code",
        json_pointer=None,
    )


def may_be_tolerated(turn: Turn, exchange: Exchange) -> bool:
    """Whether a step of an optional phase may fail on this reply without failing the run."""
    if exchange.fault:
        return exchange.fault.kind in ("blocked", "certificate")  # the grader's own refusals
    if _is_live_caller(turn):
        # The phase is optional for a sandbox that knows no live caller, and this one does.
        return asks_for_credential(exchange) or exchange.status == 403
    if exchange.succeeded:
        return exchange.data is not None
    is_unrouted = not exchange.error_code and exchange.status in _UNROUTED
    return not is_unrouted and breakdown(exchange) is None


def _is_live_caller(turn: Turn) -> bool:
    kit = turn.run.planned.kit
    return kit.values.get("sandbox") is False and kit.needs_special_principal(turn.phase, turn.step)


def _says_nothing_of_request(step: Step, exchange: Exchange) -> bool:
    """A crash, a busy agent or a lapsed credential refuses a good request as well as a bad one."""
    code, status = exchange.error_code, exchange.status or 0
    if _accepts_status(step, exchange) or (code and _accepts(step, (code,))):
        return False
    on_code = [check for check in step.checks_of("error_code") if check.severity == "required"]
    if code and any(check.candidates for check in on_code):
        return False  # that check will fail, and say which code it wants
    if asks_for_credential(exchange):
        return not step.auth
    if (code or status) in _THROTTLING or (step.expect_error and (code or status) in _UNROUTED):
        return True
    needs_code = step.negative_path == "payload_well_formed" and not on_code
    return breakdown(exchange, needs_code=needs_code) is not None


def _accepts_status(step: Step, exchange: Exchange) -> bool:
    """A JSON-RPC error comes with HTTP 200, which says nothing of it."""
    return (exchange.status or 0) >= 400 and _accepts(step, (exchange.status,))


def _no_payload(exchange: Exchange) -> ValidationResult:
    return failed(
        f"The reply has no AdCP payload: {exchange.extraction_note or 'it is empty'}.",
        check="task_success",
        description="The call ends as the step expects",
        expected="a JSON object",
        json_pointer=None,
    )


def unanswered(exchange: Exchange) -> StepOutcome:
    return StepOutcome(exchange, findings=[_no_answer(exchange)], checks_apply=False)


def _no_answer(exchange: Exchange) -> ValidationResult:
    fault = exchange.fault
    return failed(
        fault.message if fault else "There was no answer.",
        check="transport",
        description="The agent gives a readable answer in time",
        expected=MISSING,
        actual=fault.kind if fault else None,
        json_pointer=None,
    )


def _accepts(step: Step, values: tuple[object, ...]) -> bool:
    """Whether a check on the error or the HTTP status accepts one of these values."""
    return any(
        candidate in values
        for check in step.validations
        if check.check in ("error_code", "http_status", "http_status_in")
        or (check.path or "").endswith(("error", "code"))
        for candidate in check.candidates
    )


def _skip_if_unsupported(turn: Turn, exchange: Exchange) -> None:
    unknown = turn.task == CONTROLLER and exchange.error_code == _UNKNOWN_SCENARIO
    # Even a listed scenario may be served for some resources only. A live caller gets no answer.
    if unknown and not _accepts(turn.step, (_UNKNOWN_SCENARIO,)) and not _is_live_caller(turn):
        scenario = as_text(exchange.request.get("scenario"))
        raise SkipStep("force_scenario_unsupported", f"The controller has no {scenario}.")
    # A caller that is not let in at all shows nothing about isolation.
    if turn.step.auth == "second_principal" and asks_for_credential(exchange):
        raise SkipStep("second_auth_required", "The agent refuses the credential of --second-auth.")
    code = exchange.error_code
    if code in _OUT_OF_SCOPE and turn.credential is None and not _accepts(turn.step, (code,)):
        raise SkipStep("scope_insufficient", f"The agent answers this credential with {code}.")
