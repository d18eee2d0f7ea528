"""What each rule found over a run, and the storyboard that reports show it as."""

from collections.abc import Iterable

from msgspec import Struct

from adcp_grade.core import defects, paths
from adcp_grade.core.exchange import Exchange
from adcp_grade.core.finding import Defect, Finding
from adcp_grade.core.jsonvalue import MISSING, Json
from adcp_grade.results import assembly
from adcp_grade.results.clipping import clipped, records
from adcp_grade.results.records import (
    RULES_STORYBOARD,
    StepResult,
    StoryboardResult,
    ValidationResult,
)
from adcp_grade.results.skips import Skip
from adcp_grade.spec import DOCS_URL

MAX_DEFECTS = 50  # shown with their evidence, for one rule
MAX_PLACES = 5  # named for one defect

_EVIDENCE_VALUES = 150
_MAX_TASKS = 200


class _Evidence(Struct):
    check: ValidationResult
    places: list[str] = []
    exchanges: int = 0

    def add(self, place: str) -> None:
        self.exchanges += 1
        if place and len(self.places) < MAX_PLACES:
            self.places.append(place)

    def reported(self) -> ValidationResult:
        self.check.observations = list(self.places)
        if self.places:
            more = self.exchanges - len(self.places)
            rest = f" and {more} more" if more else ""
            self.check.note = f"Seen in {', '.join(self.places)}{rest}."
        return self.check


class Tally(Struct, kw_only=True):
    """Of one rule. It stays small however many exchanges are added."""

    rule: str
    group: str
    title: str
    page: str
    task: str  # empty unless the rule is about one alone
    why_untested: str = "Nothing in this run put the rule to the test."
    judged: int = 0
    tasks: set[str] = set()  # that it has judged
    fault: str | None = None  # the rule's own first error
    shown: dict[Defect, _Evidence] = {}
    unshown: dict[Defect, None] = {}
    first_reply: Json = MISSING  # of the first defect, for reports to point into
    first_curl: str | None = None

    def add(self, findings: list[Finding], task: str, exchange: Exchange | None) -> None:
        """The rule has judged an exchange, or what the agent declares."""
        self.judged += 1
        if len(self.tasks) < _MAX_TASKS:
            self.tasks.add(task)
        if exchange and findings and not self.shown:
            self.first_reply = clipped(exchange.data, _EVIDENCE_VALUES)
            self.first_curl = exchange.curl()
        for finding in findings:
            name = finding.defect
            if name not in self.shown:
                self._note(finding, exchange)
            if exchange and name in self.shown:
                self.shown[name].add(exchange.purpose.test_id)

    def _note(self, finding: Finding, exchange: Exchange | None) -> None:
        if len(self.shown) < MAX_DEFECTS:
            self.shown[finding.defect] = _Evidence(self._check(finding, exchange))
        elif len(self.unshown) < defects.MAX_NAMED:
            self.unshown[finding.defect] = None
        elif finding.defect not in self.unshown:
            self.unshown[defects.name(self.rule, defects.UNLISTED)] = None

    def _check(self, finding: Finding, exchange: Exchange | None) -> ValidationResult:
        name = finding.defect
        check = ValidationResult(
            check=self.rule,
            id=" ".join(filter(None, (name.task, name.field, finding.case))),
            defects=[name],
            passed=False,
            severity=finding.severity,
            description=self.title,
            path=finding.path or None,
            error=f"{name.task}: {finding.message}",
            json_pointer=paths.pointer(paths.tokens_of(finding.path)) or None,
            expected=clipped(finding.expected, _EVIDENCE_VALUES),
            actual=clipped(finding.actual, _EVIDENCE_VALUES),
            schema_id=None,
            schema_url=None,
        )
        if exchange:
            check.request, check.response = records(exchange)
            check.response.payload = clipped(check.response.payload, _EVIDENCE_VALUES)
        return check

    def _misses(self) -> list[ValidationResult]:
        checks = [evidence.reported() for evidence in self.shown.values()]
        if self.unshown:
            names = list(self.unshown)
            first = Finding(
                defect=names[0], rule=self.rule, severity=checks[0].severity, message=""
            )
            rest = self._check(first, None)
            rest.error, rest.defects = f"There are {len(names):,} more defects.", names
            checks.append(rest)
        return checks

    def step(self) -> StepResult:
        checks = self._misses()
        step = assembly.step_result(
            f"{RULES_STORYBOARD}/{self.group}/{self.rule}", self.title, self.task, checks
        )
        was_graded = not step.passed or (self.judged > 0 and self.fault is None)
        if checks:
            step.spec_url, step.response = f"{DOCS_URL}/{self.page}", self.first_reply
            step.request, step.response_record = checks[0].request, checks[0].response
            step.curl = self.first_curl
        elif was_graded:
            checks.append(self._summary(f"Times judged: {self.judged}.", passed=True))
        if self.fault:
            checks.append(
                self._summary(self.fault, passed=False, not_applicable=True, grader_fault=True)
            )
        if not was_graded:
            detail = "The rule itself failed." if self.fault else self.why_untested
            step.mark_skipped(Skip("not_applicable", detail))
            step.applies = False
        return step

    def _summary(self, note: str, **details: Json) -> ValidationResult:
        return ValidationResult(check=self.rule, description=self.title, note=note, **details)


def rules_storyboard(tallies: Iterable[Tally], agent_url: str, tested_at: str) -> StoryboardResult:
    """A step for each rule, and a phase for each group of them."""
    steps = (tally.step() for tally in tallies)
    title = "Rules over every exchange"
    return assembly.own_storyboard(RULES_STORYBOARD, title, "extra", steps, agent_url, tested_at)
