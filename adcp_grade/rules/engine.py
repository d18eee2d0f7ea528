"""Puts each exchange to the rules that are due. It sends nothing, and keeps no exchange."""

from collections.abc import Collection, Iterable, Mapping, Sequence

from msgspec.structs import replace

from adcp_grade.core import defects, urls
from adcp_grade.core.errors import UsageError
from adcp_grade.core.exchange import Caller, Exchange
from adcp_grade.core.finding import Defect, Finding
from adcp_grade.core.options import SchemaMode
from adcp_grade.results.records import StoryboardResult
from adcp_grade.results.tallies import Tally, rules_storyboard
from adcp_grade.rules import loading
from adcp_grade.rules.base import KEEPERS, Breach, Call, Occasion, Rule, Side, Subject
from adcp_grade.spec import tasks
from adcp_grade.spec.profile import AgentProfile
from adcp_grade.spec.schemas import Schemas
from adcp_grade.spec.tasks import CAPABILITIES, CONTROLLER

_MAX_SITUATIONS = 2000  # a recording may name any number of tasks
_Situation = tuple[str, Caller, tuple[Occasion, ...], bool]


class RuleEngine:
    def __init__(
        self,
        profiles: Iterable[AgentProfile],
        schemas: Schemas | None,
        version: str,
        schema_mode: SchemaMode = "strict",
        *,
        sides: Sequence[Side] = ("agent",),
        only: Collection[str] | None = None,
        extra: Iterable[Rule] = (),
        secrets: Collection[str] = (),
    ) -> None:
        """`only` names the rules to judge by. `extra` adds some, such as invariants."""
        self._subjects = [
            Subject(each, version, schemas, schema_mode, secrets) for each in profiles
        ]
        self._version, self._sides, self._only = version, sides, only
        self._areas: set[str] = set()
        self._rules: list[Rule] = []
        self._keepers: list[Rule] = []
        self._due: dict[_Situation, list[Rule]] = {}
        self._tallies: dict[str, Tally] = {}
        self.declared: list[Finding] = []  # what is wrong with the agents' profiles
        for area in loading.areas_for(subject.profile for subject in self._subjects):
            self._load(area)
        self._add(extra)

    def observe(
        self, exchange: Exchange, *, settled: Mapping[str, bool] = {}, tally: bool = True
    ) -> list[Finding]:
        """The exchange's findings, one for each defect.

        `settled` names the rules whose work the caller has done and will report, each with
        whether it held. Without `tally`, the findings stay out of `result`.
        """
        call = Call.of(self._subject_at(exchange.url), exchange)
        findings: list[Finding] = []
        for rule in self._rules_due(call):
            if rule.id not in settled:
                findings += self._judge(rule, call, tally)
            elif settled[rule.id]:
                self._tallies[rule.id].add([], call.task, exchange)
        if exchange.transport != "http" and exchange.caller == "operator":
            call.subject.memory.note(exchange, self._version)
        return findings

    def forget(self) -> None:
        """The agents have been emptied, so they may give out the same ids again."""
        self._subjects = [replace(subject, states={}) for subject in self._subjects]

    def result(self, agent_url: str, tested_at: str) -> StoryboardResult:
        return rules_storyboard(self._tallies.values(), agent_url, tested_at)

    def judged(self) -> dict[str, set[str]]:
        """The tasks that each rule has judged."""
        return {name: tally.tasks for name, tally in self._tallies.items()}

    def _load(self, area: str) -> None:
        self._areas.add(area)
        if area == "buyer" and area not in self._sides:
            return
        self._add(loading.rules_of(area))
        self._keepers += [each for each in KEEPERS if each.area == area]

    def _add(self, rules: Iterable[Rule]) -> None:
        self._due.clear()
        for rule in rules:
            if rule.side not in self._sides or (self._only and rule.id not in self._only):
                continue
            self._tallies[rule.id] = _tally_for(rule, self._version)
            if not rule.holds_in(self._version):
                continue
            self._rules.append(rule)
            for subject in self._subjects:
                if rule.occasion == "declaration" and subject.profile.tools:
                    self.declared += self._judge(rule, subject)

    def _rules_due(self, call: Call) -> list[Rule]:
        """In order: those that judge, then those that keep state."""
        caller, occasions = call.exchange.caller, _occasions(call)
        # A protocol's own rules presume a request that has got past the schema.
        is_garbled = bool(call.purpose.probe) and call.purpose.is_malformed
        situation = call.task, caller, occasions, is_garbled
        if situation in self._due:
            return self._due[situation]
        # A recording may have no list of tools, and a later suite may have tasks that we lack.
        protocol = tasks.task_of(call.task, call.subject.schemas).protocol
        if protocol in loading.areas() and protocol not in self._areas:
            self._load(protocol)
        if len(self._due) > _MAX_SITUATIONS:
            self._due.clear()
        self._due[situation] = [
            rule
            for rule in (*self._rules, *self._keepers)
            if rule.occasion in ("any", *occasions)
            and caller in rule.callers
            and not (is_garbled and rule.area != "common" and rule in self._rules)
            and (call.task in rule.tasks or not rule.tasks)
        ]
        return self._due[situation]

    def _judge(self, rule: Rule, shown: Call | Subject, tally: bool = True) -> list[Finding]:
        exchange = shown.exchange if isinstance(shown, Call) else None
        task = exchange.operation if exchange else CAPABILITIES
        found: dict[Defect, Finding] = {}
        has_looked = False
        try:
            for breach in rule.judge(shown):
                has_looked = True
                if breach is not None:
                    finding = _finding(rule, task, breach)
                    found.setdefault(finding.defect, finding)
        except UsageError:
            raise
        except Exception as error:
            faulty = self._tallies.setdefault(rule.id, _tally_for(rule, self._version))
            problem = f"On {task}, the rule raised {type(error).__name__}: {error}"
            faulty.fault = faulty.fault or problem
        findings = list(found.values())
        if has_looked and tally:
            self._tallies[rule.id].add(findings, task, exchange)
        return findings

    def _subject_at(self, url: str) -> Subject:
        """An A2A endpoint, or another replica, is not at the very address of its profile."""
        if len(self._subjects) == 1:
            return self._subjects[0]

        def nearness(subject: Subject) -> tuple[bool, bool]:
            home = subject.profile.url
            return url.startswith(home), urls.origin(url) == urls.origin(home)

        return max(self._subjects, key=nearness)


def _tally_for(rule: Rule, version: str) -> Tally:
    task = rule.tasks[0] if len(rule.tasks) == 1 else ""
    tally = Tally(rule=rule.id, group=rule.group, title=rule.title, page=rule.page, task=task)
    if not rule.holds_in(version):
        until = f" to {rule.until}" if rule.until else ""
        tally.why_untested = f"The rule holds from AdCP {rule.since}{until}."
    return tally


def _finding(rule: Rule, task: str, breach: Breach) -> Finding:
    return Finding(
        defect=defects.name(rule.id, breach.case, task, breach.path),
        rule=rule.id,
        severity="advisory" if rule.advisory else "required",
        **breach._asdict(),
    )


def _occasions(call: Call) -> tuple[Occasion, ...]:
    exchange, purpose = call.exchange, call.purpose
    if exchange.transport == "http":
        return ("http",)
    if call.task == CONTROLLER:
        return ("controller",)
    if exchange.fault:  # a transport's own errors are not AdCP replies
        return ("request",)
    if exchange.refused and not _reports_failed_task(exchange):
        return ("request", "reply", "refusal")
    # The result of a request that should have been refused would only repeat that finding.
    is_mistake = purpose.expects == "refusal" or purpose.is_malformed
    if call.is_interim or is_mistake or call.subject.memory.is_replay(exchange):
        return ("request", "reply", "success")
    return ("request", "reply", "success", "result")


def _reports_failed_task(exchange: Exchange) -> bool:
    """A poll that worked has the status and the error of the task that it asked about."""
    is_poll = exchange.operation in tasks.POLLING_TASKS
    return is_poll and not exchange.is_error and "task_type" in exchange.fields
