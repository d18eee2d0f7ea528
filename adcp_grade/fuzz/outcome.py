"""A fuzz run in the shape of every result: a step for each task, and one for each finding."""

import hashlib
import re
from collections import defaultdict
from pathlib import Path

from msgspec.structs import replace

from adcp_grade.core import defects
from adcp_grade.core.files import write_file
from adcp_grade.core.finding import Defect, Finding
from adcp_grade.core.options import RunOptions
from adcp_grade.core.redaction import Redactor
from adcp_grade.core.rerun import command_line
from adcp_grade.fuzz.player import Reach
from adcp_grade.fuzz.regression import as_yaml, regression_storyboard
from adcp_grade.fuzz.sightings import Findings, Sighting, Symptom
from adcp_grade.results import assembly
from adcp_grade.results.records import (
    FUZZ_STORYBOARD,
    StepResult,
    StoryboardResult,
    TaskReach,
    ValidationResult,
)
from adcp_grade.results.skips import Skip
from adcp_grade.results.tallies import Tally, rules_storyboard
from adcp_grade.rules.base import RULES
from adcp_grade.spec.tasks import CAPABILITIES

_MAX_CAUSES, _MAX_CAUSE_CHARS = 8, 600


def task_reach(task: str, reach: Reach, fields: set[str]) -> TaskReach:
    return TaskReach(
        task=task,
        valid_cases=reach.valid,
        served_cases=reach.served,
        invalid_cases=reach.broken,
        fields=len(fields),
        fields_sent=len(fields & reach.fields_sent),
        fields_served=len(fields & reach.fields_served),
    )


def tasks_storyboard(
    reached: list[TaskReach], withheld: dict[str, Skip], agent_url: str, tested_at: str
) -> StoryboardResult:
    """A task passes only as far as it was reached. Its findings are reported by rule."""
    steps = [_task_step(each, withheld.get(each.task)) for each in reached]
    name = track = FUZZ_STORYBOARD
    return assembly.own_storyboard(name, "Generated requests", track, steps, agent_url, tested_at)


def served_only_discovery(reached: list[TaskReach]) -> bool:
    """Such a run has fuzzed nothing that the agent is for, unless it was asked for no more."""
    return len(reached) > 1 and [each.task for each in reached if each.served_cases] == [
        CAPABILITIES
    ]


def _task_step(reach: TaskReach, skip: Skip | None) -> StepResult:
    if not skip and not reach.served_cases:
        skip = Skip("nothing_served", f"The agent served no generated {reach.task} request.")
    title = f"{reach.task} serves generated requests"
    step = assembly.step_result(f"{FUZZ_STORYBOARD}/tasks/{reach.task}", title, reach.task, [])
    if skip:
        step.mark_skipped(skip)
    else:
        step.validations.append(ValidationResult(check="served", passed=True, description=title))
    return step


def findings_storyboard(
    findings: Findings, options: RunOptions, redactor: Redactor, agent_url: str, tested_at: str
) -> StoryboardResult:
    """Also saves a regression storyboard for each finding that fails the run."""
    tallies = [_tally(symptom, seen) for symptom, seen in findings.by_symptom.items()]
    result = rules_storyboard(tallies, agent_url, tested_at)
    by_task = defaultdict(list)
    for symptom in findings.by_symptom:
        by_task[symptom.task].append(symptom)
    symptoms = (symptom for listed in by_task.values() for symptom in listed)
    for step, symptom in zip(result.steps(), symptoms, strict=True):
        if not step.passed:
            file = _save(symptom, findings.by_symptom[symptom], options.fuzz.folder, redactor)
            again = replace(options, files=(file,), max_time=None, fuzz=RunOptions().fuzz)
            step.rerun = command_line("run", again, redactor)
    return result


def _tally(symptom: Symptom, sightings: list[Sighting]) -> Tally:
    rule = RULES[sightings[0].finding.rule]
    tally = Tally(
        rule=rule.id, group=symptom.task, title=rule.title, page=rule.page, task=symptom.task
    )
    alike: dict[Defect, list[Sighting]] = defaultdict(list)
    for sighting in sightings:
        alike[_named(sighting).defect].append(sighting)
    for first, *others in alike.values():
        finding = _named(first)
        causes = ". Also by ".join(map(_cause, [first, *others][:_MAX_CAUSES]))
        message = f"{finding.message.removesuffix('.')}. Set off by {causes}."
        tally.add([replace(finding, message=message)], symptom.task, first.exchanges[-1])
    return tally


def _cause(sighting: Sighting) -> str:
    return ", then ".join(map(str, sighting.cases))[:_MAX_CAUSE_CHARS]


def _named(sighting: Sighting) -> Finding:
    """The finding, named by what set it off if that is all that tells it from others."""
    finding = sighting.finding
    if not sighting.is_about_request:
        return finding
    fields = [" + ".join(dict.fromkeys(case.fields)) for case in sighting.cases]
    if len(fields) > 1 or sighting.cases[0].task != finding.defect.task:
        fields = [f"{c.task}({named})" for c, named in zip(sighting.cases, fields, strict=True)]
    name = defects.name(finding.rule, finding.case, finding.defect.task, " > ".join(fields))
    return replace(finding, defect=name, path="")


def _save(symptom: Symptom, sightings: list[Sighting], folder: Path, redactor: Redactor) -> Path:
    digest = hashlib.sha256(repr(symptom).encode()).hexdigest()[:6]
    name = re.sub(r"\W", "_", f"{symptom.task}_{sightings[0].finding.rule}_{digest}")
    file = folder / f"{name}.yaml"
    write_file(file, as_yaml(redactor.clean(regression_storyboard(name, sightings))))
    return file
