"""Which requirements of the catalogue a run has shown, and which it has seen broken."""

from collections.abc import Collection, Iterable, Mapping, Sequence

from adcp_grade.results.naming import named_checks
from adcp_grade.results.records import (
    Citation,
    RequirementCounts,
    RequirementsRecord,
    StepResult,
    StoryboardResult,
    ValidationResult,
)
from adcp_grade.spec import catalogue
from adcp_grade.spec.catalogue import Requirement, Side
from adcp_grade.spec.profile import AgentProfile

SCHEMA_RULE = "reply_fits_schema"

_STEP_ENFORCERS = {"builtin": "step", "official": "official"}
# Such a miss says nothing of what its step is there to test.
_BESIDE_THE_POINT = ("assertion", "transport")


def cite_requirements(
    storyboards: Iterable[StoryboardResult],
    judged: Mapping[str, Collection[str]],
    profiles: Sequence[AgentProfile],
    version: str,
    sides: Sequence[Side] = ("agent",),
) -> RequirementsRecord:
    """Give each missed check its citations. `judged` has the tasks that each rule has judged."""
    audit = _Audit(profiles, version, sides)
    for storyboard in storyboards:
        for step in storyboard.steps():
            if step.skipped:
                continue
            if storyboard.is_rules:
                audit.add_rule(step, judged.get(step.step_id, ()))
            else:
                audit.add_step(step, _STEP_ENFORCERS.get(storyboard.origin, ""))
    return audit.record()


class _Audit:
    def __init__(
        self, profiles: Sequence[AgentProfile], version: str, sides: Collection[Side]
    ) -> None:
        self._version = version
        self._applicable = {
            each.id: each
            for each in catalogue.requirements()
            if each.binds in sides
            and each.holds_in(version)
            and any(map(each.applies_to, profiles))
        }
        self._shown: set[str] = set()
        self._broken: set[str] = set()
        self._fits_schema: dict[str, bool] = {}  # by task: whether every reply did

    def add_rule(self, step: StepResult, judged_tasks: Collection[str]) -> None:
        candidates = self._enforced_by(f"rule:{step.step_id}")
        clean_tasks = set(judged_tasks)
        for check, names in named_checks(step):
            if not check.missed:
                continue
            clean_tasks -= {name.task for name in names}
            of_task = catalogue.about(names[0].task, candidates)
            self._cite(step, check, [each for each in of_task if each.is_about(names[0].field)])
        for task in clean_tasks:
            self._shown.update(each.id for each in catalogue.about(task, candidates))
        if step.step_id == SCHEMA_RULE:
            for task in judged_tasks:
                self._note_schema(task, task in clean_tasks)

    def add_step(self, step: StepResult, kind: str) -> None:
        own = self._enforced_by(f"{kind}:{step.storyboard_id}/{step.step_id}")
        for check in step.validations:
            if check.check == "response_schema" and not check.not_applicable:
                self._note_schema(step.task, check.passed)
            if not check.missed or check.check in _BESIDE_THE_POINT:
                continue
            if check.check == "response_schema":
                fitting = self._enforced_by(f"rule:{SCHEMA_RULE}")
                self._cite(step, check, [each for each in fitting if not each.tasks][:1])
            else:
                self._cite(step, check, own)
        if step.passed and all(check.passed for check in step.validations):
            self._shown.update(each.id for each in own)

    def _enforced_by(self, enforcer: str) -> list[Requirement]:
        in_force = [r for r in catalogue.enforced_by(enforcer) if r.holds_in(self._version)]
        return [each for each in in_force if each.id in self._applicable] or in_force

    def _cite(self, step: StepResult, check: ValidationResult, cited: list[Requirement]) -> None:
        check.requirements = [
            Citation(id=each.id, text=each.text, url=each.url(self._version)) for each in cited
        ]
        if check.blocks and step.outcome == "failed":
            self._broken.update(each.id for each in cited)

    def _note_schema(self, task: str, fits: bool) -> None:
        self._fits_schema[task] = fits and self._fits_schema.get(task, True)

    def _shown_by_schema(self) -> set[str]:
        """Which of them a failed schema check breaks is unknown, so those stay untested."""
        shown = set()
        for requirement in catalogue.enforced_by(catalogue.SCHEMA):
            tasks = requirement.tasks or self._fits_schema
            verdicts = [self._fits_schema[task] for task in tasks if task in self._fits_schema]
            if verdicts and all(verdicts):
                shown.add(requirement.id)
        return shown

    def record(self) -> RequirementsRecord:
        owed = [each.id for each in self._applicable.values() if each.level == "must"]
        return _sorted_into(owed, self._shown | self._shown_by_schema(), self._broken)


def _sorted_into(owed: Iterable[str], shown: set[str], broken: set[str]) -> RequirementsRecord:
    record = RequirementsRecord(shown=[], broken=[], untested=[])
    for name in sorted(owed):
        if name in broken:
            record.broken.append(name)
        elif name in shown:
            record.shown.append(name)
        else:
            record.untested.append(name)
    return record


def combined_requirements(parts: Iterable[RequirementsRecord | None]) -> RequirementsRecord | None:
    """Of several shards."""
    records = [each for each in parts if each]
    shown = {name for each in records for name in each.shown}
    broken = {name for each in records for name in each.broken}
    untested = {name for each in records for name in each.untested}
    return _sorted_into(shown | broken | untested, shown, broken) if records else None


def counts_of(record: RequirementsRecord | None) -> RequirementCounts | None:
    if record is None:
        return None
    shown, broken, untested = len(record.shown), len(record.broken), len(record.untested)
    return RequirementCounts(
        applicable=shown + broken + untested, shown=shown, broken=broken, untested=untested
    )
