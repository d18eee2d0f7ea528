"""Runs the hooks of one storyboard's invariants. Their order and their errors are handled here."""

from collections.abc import Callable, Collection, Coroutine, Iterable

import msgspec

from adcp_grade.core.errors import UsageError, did_you_mean
from adcp_grade.core.jsonvalue import JsonObject
from adcp_grade.results.records import AssertionResult
from adcp_grade.rules.base import Subject
from adcp_grade.spec.profile import AgentProfile
from adcp_grade.storyboard.invariants.assertion import (
    ASSERTIONS,
    Assertion,
    AssertionContext,
    Finding,
    Findings,
    resolve_assertions,
)
from adcp_grade.storyboard.observation import Observation
from adcp_grade.suite.model import Step, Storyboard


class InvariantSet:
    """The invariants of one pass over one storyboard. Making one runs no hook."""

    def __init__(
        self,
        storyboard: Storyboard,
        *,
        version: str,
        secrets: Collection[str],
        capabilities: JsonObject | None = None,
    ) -> None:
        try:
            assertions = resolve_assertions(storyboard.invariants)
            for _, step in storyboard.steps():
                check_opt_outs(step, [assertion.id for assertion in assertions])
        except UsageError as error:
            raise UsageError(f"Storyboard '{storyboard.id}': {error}") from None
        profile = AgentProfile(capabilities=capabilities or {})
        self._subject = Subject(profile, version, None, "strict", secrets)
        shared = AssertionContext(
            storyboard=storyboard,
            version=version,
            secrets=secrets,
            capabilities=profile.capabilities,
            subject=self._subject,
        )
        self._running = [(each, msgspec.structs.replace(shared, state={})) for each in assertions]

    def start(self) -> list[AssertionResult]:
        return [
            result
            for assertion, context in self._running
            for result in _run(assertion, "on_start", None, context)
        ]

    def step(self, observation: Observation) -> list[AssertionResult]:
        step = observation.step
        results = [
            result
            for assertion, context in self._running
            if assertion.id not in _opt_outs(step)
            for result in _run(assertion, "on_step", step.id, context, observation)
        ]
        if observation.exchange:
            subject = self._subject
            subject.memory.note_keys_and_statuses(observation.exchange, subject.version)
        return results

    def end(self) -> list[AssertionResult]:
        return [
            result
            for assertion, context in self._running
            for result in _run(assertion, "on_end", None, context)
        ]


def check_opt_outs(step: Step, running: list[str]) -> None:
    """Refuse a step-level `disable` that would have no effect."""
    for name in _opt_outs(step):
        if name in running:
            continue
        if name in ASSERTIONS:
            why = "which is already off for the whole storyboard."
        else:
            why = f"which is not a known invariant.{did_you_mean(name, running)}"
        raise UsageError(f"Step '{step.id}' disables '{name}', {why}")


def _opt_outs(step: Step) -> list[str]:
    return step.invariants.disable if step.invariants else []


def _run(
    assertion: Assertion, hook_name: str, step_id: str | None, *arguments: object
) -> list[AssertionResult]:
    hook: Callable[..., Findings] | None = getattr(assertion, hook_name)
    if hook is None:
        return []
    is_broken = False
    try:
        findings = _checked(hook(*arguments))
    except (Exception, SystemExit) as error:  # a hook's `sys.exit(0)` must not end a run green
        problem = f"The {hook_name} hook of '{assertion.id}' raised {type(error).__name__}: {error}"
        findings, is_broken = [Finding(passed=False, error=problem)], True
    return [
        AssertionResult(
            assertion_id=assertion.id,
            passed=finding.passed,
            description=finding.description or assertion.description,
            scope="storyboard" if step_id is None else "step",
            step_id=step_id,
            error=finding.error,
            hint=finding.hint,
            grader_fault=is_broken,
        )
        for finding in findings
    ]


def _checked(returned: object) -> list[Finding]:
    """What a hook returned, as findings that a report can hold."""
    if returned is None:
        return []
    if isinstance(returned, Coroutine):
        returned.close()
        raise TypeError("a hook must be a plain function, not an async one")
    if not isinstance(returned, Iterable) or isinstance(returned, str | dict):
        returned = [returned]
    findings = []
    for item in returned:
        if not isinstance(item, Finding):
            raise TypeError(f"a hook must return Finding objects, not {type(item).__name__}")
        if item.hint is not None and not {"kind", "message"} <= item.hint.keys():
            raise TypeError("a hint needs a kind and a message")
        findings.append(msgspec.json.decode(msgspec.json.encode(item), type=Finding))
    return findings
