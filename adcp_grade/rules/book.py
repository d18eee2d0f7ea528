"""Puts each exchange to the rules, and reports them as one storyboard with a step for each."""

from itertools import groupby

import msgspec
from msgspec import Struct

from adcp_grade.core import defects, paths, urls
from adcp_grade.core.errors import UsageError
from adcp_grade.core.exchange import Exchange
from adcp_grade.core.jsonvalue import MISSING, Json
from adcp_grade.core.options import SchemaMode
from adcp_grade.results import verdict
from adcp_grade.results.clipping import clipped, records
from adcp_grade.results.records import (
    RULES_STORYBOARD,
    Defect,
    Extraction,
    SkipRecord,
    StepResult,
    StoryboardResult,
    ValidationResult,
)
from adcp_grade.rules.base import RULES, Breach, Call, Findings, Occasion, Rule, Subject
from adcp_grade.rules.memory import Memory
from adcp_grade.rules.values import tokens_of
from adcp_grade.spec import DOCS_URL, tasks
from adcp_grade.spec.profile import AgentProfile
from adcp_grade.spec.schemas import Schemas
from adcp_grade.spec.tasks import CAPABILITIES, CONTROLLER
from adcp_grade.storyboard.checks.base import grader_fault
from adcp_grade.storyboard.observation import Observation

MAX_DEFECTS = 50  # shown with their evidence, for one rule
MAX_PLACES = 5  # named for one defect

_EVIDENCE_VALUES = 150


class _Evidence(Struct):
    check: ValidationResult
    places: list[str] = []
    exchanges: int = 0

    def reported(self) -> ValidationResult:
        more = self.exchanges - len(self.places)
        where = ", ".join(self.places) + (f" and {more} more" if more else "")
        self.check.observations = list(self.places)
        self.check.note = f"Seen in {where}." if self.places else None
        return self.check


class _Tally(Struct):
    rule: Rule
    judged: int = 0
    shown: dict[Defect, _Evidence] = {}
    unshown: dict[Defect, None] = {}
    fault: ValidationResult | None = None  # the rule's own first error
    first_reply: Json = MISSING  # of the first defect, for reports to point into
    first_curl: str | None = None

    def judge(self, shown_to_it: Call | Subject, task: str) -> None:
        call = shown_to_it if isinstance(shown_to_it, Call) else None
        try:
            self._add(self.rule.judge(shown_to_it), task, call)
        except UsageError:
            raise
        except Exception as error:
            problem = f"On {task}, the rule raised {type(error).__name__}: {error}"
            self.fault = self.fault or grader_fault(
                problem, check=self.rule.id, description=self.rule.title
            )

    def _add(self, findings: Findings, task: str, call: Call | None) -> None:
        looked, counted = False, set[Defect]()
        for breach in findings:
            looked = True
            if breach is None:
                continue
            name = defects.name(self.rule.id, breach.case, task, breach.path)
            if call and not self.shown:
                self.first_reply = clipped(call.exchange.data, _EVIDENCE_VALUES)
                self.first_curl = call.observation.curl()
            if name not in self.shown:
                self._note(name, breach, call)
            if call and name in self.shown and name not in counted:
                counted.add(name)
                evidence, place = self.shown[name], call.observation.result.test_id
                evidence.exchanges += 1
                evidence.places += [place] if len(evidence.places) < MAX_PLACES else []
        self.judged += looked

    def _note(self, name: Defect, breach: Breach, call: Call | None) -> None:
        if len(self.shown) < MAX_DEFECTS:
            self.shown[name] = _Evidence(self._check(name, breach, call))
        elif len(self.unshown) < defects.MAX_NAMED:
            self.unshown[name] = None
        elif name not in self.unshown:
            self.unshown[defects.name(self.rule.id, defects.UNLISTED)] = None

    def checks(self) -> list[ValidationResult]:
        checks = [evidence.reported() for evidence in self.shown.values()]
        if self.unshown:
            names = list(self.unshown)
            rest = self._check(names[0], Breach("", ""), None)
            rest.error, rest.defects = f"There are {len(names):,} more defects.", names
            checks.append(rest)
        return checks

    def _check(self, name: Defect, breach: Breach, call: Call | None) -> ValidationResult:
        check = ValidationResult(
            check=self.rule.id,
            id=" ".join(filter(None, (name.task, name.field, breach.case))),
            defects=[name],
            passed=False,
            severity="advisory" if self.rule.advisory else "required",
            description=self.rule.title,
            path=breach.path or None,
            error=f"{name.task}: {breach.message}",
            json_pointer=paths.pointer(tokens_of(breach.path)) or None,
            expected=clipped(breach.expected, _EVIDENCE_VALUES),
            actual=clipped(breach.actual, _EVIDENCE_VALUES),
            schema_id=None,
            schema_url=None,
        )
        if call:
            check.request, check.response = records(call.exchange)
            check.response.payload = clipped(check.response.payload, _EVIDENCE_VALUES)
        return check


class RuleBook:
    def __init__(
        self,
        profiles: list[AgentProfile],
        schemas: Schemas | None,
        version: str,
        schema_mode: SchemaMode = "strict",
    ) -> None:
        self._subjects = [Subject(p, version, schemas, schema_mode, Memory()) for p in profiles]
        self._tallies = {name: _Tally(rule) for name, rule in RULES.items()}
        self._in_force = [t for t in self._tallies.values() if self._holds_here(t.rule)]
        self._due: dict[tuple[str, tuple[Occasion, ...]], list[_Tally]] = {}
        for subject in self._subjects:
            for tally in self._in_force:
                if tally.rule.occasion == "declaration" and subject.profile.tools:
                    tally.judge(subject, CAPABILITIES)

    def _holds_here(self, rule: Rule) -> bool:
        return self._subjects[0].speaks(rule.since)

    def forget(self) -> None:
        """The agents have been emptied, so they may give out the same ids again."""
        self._subjects = [msgspec.structs.replace(s, memory=Memory()) for s in self._subjects]

    def observe(self, observation: Observation) -> None:
        exchange = observation.exchange
        if exchange is None or exchange.transport == "http":
            return
        subject, task = self._subject_at(exchange.url), exchange.operation
        call = Call(subject, observation, exchange, task, observation.request, exchange.fields)
        occasions = _occasions(call)
        if (task, occasions) not in self._due:
            self._due[task, occasions] = [
                tally
                for tally in self._in_force
                if tally.rule.occasion in occasions and task in (tally.rule.tasks or (task,))
            ]
        for tally in self._due[task, occasions]:
            tally.judge(call, task)
        subject.memory.note(observation.result.storyboard_id, exchange)

    def _subject_at(self, url: str) -> Subject:
        """An A2A endpoint, or another replica, is not at the very address of its profile."""
        if len(self._subjects) == 1:
            return self._subjects[0]

        def nearness(subject: Subject) -> tuple[bool, bool]:
            home = subject.profile.url
            return url.startswith(home), urls.origin(url) == urls.origin(home)

        return max(self._subjects, key=nearness)

    def result(self, agent_url: str, tested_at: str) -> StoryboardResult:
        phases = [
            verdict.phase_result(
                group, group.replace("_", " ").capitalize(), [self._step(t) for t in tallies]
            )
            for group, tallies in groupby(self._tallies.values(), key=lambda t: t.rule.group)
        ]
        return verdict.storyboard_result(
            RULES_STORYBOARD,
            title="Rules over every exchange",
            track="extra",
            origin="builtin",
            agent_url=agent_url,
            tested_at=tested_at,
            passes=[verdict.pass_result(0, phases, ())],
        )

    def _step(self, tally: _Tally) -> StepResult:
        rule, checks = tally.rule, tally.checks()
        blocking = next((check for check in checks if check.blocks), None)
        was_graded = blocking is not None or (tally.judged > 0 and tally.fault is None)
        step = StepResult(
            storyboard_id=RULES_STORYBOARD,
            phase_id=rule.group,
            step_id=rule.id,
            title=rule.title,
            task=rule.tasks[0] if len(rule.tasks) == 1 else "",
            passed=was_graded and blocking is None,
            skipped=not was_graded,
            duration_ms=0,
            validations=checks,
            extraction=Extraction(path="none"),
            context={},
            error=blocking.error if blocking else None,
        )
        if checks:
            step.spec_url, step.response = f"{DOCS_URL}/{rule.page}", tally.first_reply
            step.request, step.response_record = checks[0].request, checks[0].response
            step.curl = tally.first_curl
        elif was_graded:
            note = f"Times judged: {tally.judged}."
            checks.append(
                ValidationResult(check=rule.id, passed=True, description=rule.title, note=note)
            )
        if tally.fault:
            checks.append(tally.fault)
        if not was_graded:
            detail = "Nothing in this run put the rule to the test."
            if tally.fault:
                detail = "The rule itself failed."
            if not self._holds_here(rule):
                detail = f"The rule holds from AdCP {rule.since}."
            step.skip_reason, step.applies = "not_applicable", False
            step.skip = SkipRecord(reason="not_applicable", detail=detail)
        return step


def _occasions(call: Call) -> tuple[Occasion, ...]:
    exchange = call.exchange
    # The test controller is scaffolding, and a transport's own errors are not AdCP replies.
    if call.task == CONTROLLER or exchange.fault:
        return ()
    if exchange.refused and not _reports_failed_task(exchange):
        return ("reply", "refusal")
    # The result of a request that should have been refused would only repeat that finding.
    is_mistake = call.observation.step.expect_error
    if call.is_interim or is_mistake or call.subject.memory.is_replay(exchange):
        return ("reply", "success")
    return ("reply", "success", "result")


def _reports_failed_task(exchange: Exchange) -> bool:
    """A poll that worked has the status and the error of the task that it asked about."""
    is_poll = exchange.operation in tasks.POLLING_TASKS
    return is_poll and not exchange.is_error and "task_type" in exchange.fields
