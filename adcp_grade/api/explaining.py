"""What a name in a report stands for, and what it asks of an agent. All of it is from the suite."""

from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from typing import NamedTuple

from msgspec import Struct

from adcp_grade import rules
from adcp_grade.core.errors import UsageError, did_you_mean
from adcp_grade.core.jsonvalue import Json, JsonObject, as_object, as_text, show, strings_in
from adcp_grade.spec import DOCS_URL, catalogue
from adcp_grade.spec.catalogue import Requirement
from adcp_grade.spec.examples import Examples
from adcp_grade.spec.profile import AgentProfile
from adcp_grade.spec.schemas import Schemas
from adcp_grade.spec.shapes import Shape, shapes_of
from adcp_grade.spec.tasks import CAPABILITIES, CONTROLLER
from adcp_grade.storyboard.plan.claims import plan_claims
from adcp_grade.suite import Suite, builtin_storyboards
from adcp_grade.suite.model import LoadedStoryboard, Step

# The arm of the controller's reply that answers a scenario is the one that requires this field.
_SCENARIO_REPLIES = {
    "list_": "scenarios",
    "_arm": "forced",
    "force_": "current_state",
    "simulate_": "simulated",
    "_upstream_": "recorded_calls",
    "_audit_": "audit_observations",
}


class Section(Struct, omit_defaults=True):
    heading: str
    lines: list[str] = []
    example: JsonObject | None = None


class Explanation(Struct):
    name: str
    kind: str
    summary: str
    sections: list[Section]


class _Subject(NamedTuple):
    kind: str
    describe: Callable[[], tuple[str, list[Section]]]


def explain(name: str, suite: Suite) -> list[Explanation]:
    """One for each thing that has the name. Raises UsageError if nothing has."""
    subjects: dict[str, list[_Subject]] = {}
    for known, subject in _Explainer(suite).subjects():
        subjects.setdefault(known, []).append(subject)
    if name not in subjects:
        kinds = "task, protocol, specialism, controller scenario, requirement, rule or step"
        raise UsageError(f"No {kinds} is named '{name}'.{did_you_mean(name, subjects)}")
    return [Explanation(name, each.kind, *each.describe()) for each in subjects[name]]


class _Explainer:
    def __init__(self, suite: Suite) -> None:
        self._suite, self._schemas = suite, Schemas(suite.schemas_dir, suite.version)
        self._manifest = as_object(self._schemas.document("manifest.json"))
        self._examples = Examples(datetime.now(UTC))

    def subjects(self) -> Iterator[tuple[str, _Subject]]:
        def subject(kind: str, describe: Callable[..., Json], *given: Json) -> _Subject:
            return _Subject(kind, lambda: describe(*given))

        for task in as_object(self._manifest.get("tools")):
            yield task, subject("task", self._task, task)
        capabilities = self._shape(CAPABILITIES, "response_schema")
        for field, kind in (("supported_protocols", "protocol"), ("specialisms", "specialism")):
            for name in strings_in(capabilities.field(field).items.members):
                yield name, subject(kind, self._claim, field, name)
        for scenario, uses in self._scenario_uses().items():
            yield scenario, subject("controller scenario", self._scenario, scenario, uses)
        for requirement in catalogue.requirements():
            yield requirement.id, subject("requirement", self._requirement, requirement)
        for rule in rules.all_rules().values():
            for name in (rule.id, f"protocol_rules/{rule.group}/{rule.id}"):
                yield name, subject("rule", self._rule, rule.id, rule.title, rule.page)
        for loaded in (*self._suite.storyboards, *builtin_storyboards()):
            for phase, step in loaded.storyboard.steps():
                name = f"{loaded.storyboard.id}/{phase.id}/{step.id}"
                yield name, subject("step", self._step, loaded, step)

    def _shape(self, task: str, which: str) -> Shape:
        ref = as_text(self._schemas.task_entry(task).get(which))
        return shapes_of(self._schemas).of_file(ref)

    def _smallest(self, shape: Shape, start: JsonObject) -> JsonObject:
        """With one item in each list that it must have, since the items are what matter."""
        value = as_object(self._examples.complete(shape, "", start))
        for name in [name for name, item in value.items() if item == []]:
            value = as_object(self._examples.complete(shape, "", value, (name, 0)))
        return value

    def _reply(self, task: str) -> list[Section]:
        shape = self._shape(task, "response_schema")
        if not shape.parts:
            return []
        start = {"status": "completed"} if "status" in shape.names else {}
        reply = self._smallest(shape, start)
        optional = [name for name in shape.with_arms_for(reply).names if name not in reply]
        return [
            Section("Smallest valid reply", [f"It may also have: {', '.join(optional)}"], reply)
        ]

    def _task(self, task: str) -> tuple[str, list[Section]]:
        shape = self._shape(task, "request_schema")
        request = self._smallest(shape, {})
        optional = ", ".join(name for name in shape.names if name not in request)
        sections = [Section("Smallest valid request", [f"It may also have: {optional}"], request)]
        sections += self._reply(task)
        own = [each for each in catalogue.requirements() if task in each.tasks]
        return as_text(shape.get("description")), sections + self._cited(own)

    def _cited(self, requirements: list[Requirement]) -> list[Section]:
        lines = [
            f"{each.id}: {each.text}"
            for each in requirements
            if each.binds == "agent" and each.enforced_by and each.holds_in(self._suite.version)
        ]
        return [Section("Requirements that are tested", lines)] if lines else []

    def _claim(self, field: str, name: str) -> tuple[str, list[Section]]:
        profile = AgentProfile(url="", tools=frozenset(), capabilities={field: [name]})
        claims = plan_claims(self._suite.storyboards, [profile], self._manifest)
        terms = next(each for each in claims.terms if each.claim == name)
        needed = {task for each in terms.required for task in each.any_of}
        sections = [
            Section("Tasks that must be served", [" or ".join(t.any_of) for t in terms.required]),
            Section("Other tasks of it", [task for task in terms.tasks if task not in needed]),
            Section("Official storyboards", terms.storyboards),
        ]
        summary = f"An agent claims it by listing it in `{field}` of {CAPABILITIES}."
        return summary, [section for section in sections if section.lines]

    def _scenario_uses(self) -> dict[str, list[tuple[LoadedStoryboard, Step | None]]]:
        """The step that calls each, or None where a storyboard's fixtures do."""
        uses: dict[str, list[tuple[LoadedStoryboard, Step | None]]] = {"list_scenarios": []}
        for loaded in self._suite.storyboards:
            storyboard = loaded.storyboard
            for kind in storyboard.fixtures if storyboard.prerequisites.controller_seeding else ():
                uses.setdefault(f"seed_{kind.removesuffix('s')}", []).append((loaded, None))
            for _, step in storyboard.steps():
                if step.task == CONTROLLER and not step.expect_error:
                    scenario = as_text(as_object(step.sample_request).get("scenario"))
                    uses.setdefault(scenario, []).append((loaded, step))
        return uses

    def _scenario(
        self, scenario: str, uses: list[tuple[LoadedStoryboard, Step | None]]
    ) -> tuple[str, list[Section]]:
        request = self._smallest(self._shape(CONTROLLER, "request_schema"), {"scenario": scenario})
        reply_shape = self._shape(CONTROLLER, "response_schema")
        field = next((name for word, name in _SCENARIO_REPLIES.items() if word in scenario), None)
        start = {"status": "completed", "success": True}
        arms = (reply_shape.narrowed(arm) for choice in reply_shape.choices for arm in choice)
        arm = next((each for each in arms if field in each.required), reply_shape)
        reply = self._examples.complete(arm, "", start)
        sections = [Section("Smallest valid request", example=request)]
        sections.append(Section("Smallest valid reply", example=reply))
        if sample := next((step.sample_request for _, step in uses if step), None):
            sections.append(Section("A request from the suite", example=sample))
        if users := list(dict.fromkeys(loaded.storyboard.id for loaded, _ in uses)):
            sections.append(Section("Storyboards that need it", users))
        return f"A `scenario` of the tool {CONTROLLER}, which only a sandbox may offer.", sections

    def _requirement(self, requirement: Requirement) -> tuple[str, list[Section]]:
        until = f" to {requirement.until}" if requirement.until else " on"
        facts = [
            f"A {requirement.level.upper()} for the {requirement.binds}, "
            f"from AdCP {requirement.since}{until}",
            requirement.url(self._suite.version),
        ]
        if requirement.tasks:
            facts.append(f"Tasks: {', '.join(requirement.tasks)}")
        sections = [Section("Source", facts)]
        if requirement.enforced_by:
            sections.append(Section("Tested by", list(requirement.enforced_by)))
        else:
            sections.append(Section("Not tested", [requirement.untestable or requirement.gap]))
        return requirement.text, sections

    def _rule(self, name: str, title: str, page: str) -> tuple[str, list[Section]]:
        cited = self._cited(catalogue.enforced_by(f"rule:{name}"))
        return f"{title}.", [Section("Source", [f"{DOCS_URL}/{page}"]), *cited]

    def _step(self, loaded: LoadedStoryboard, step: Step) -> tuple[str, list[Section]]:
        reasons = [" ".join(text.split()) for text in (step.narrative, step.expected) if text]
        sections = [Section("Why", reasons)] if reasons else []
        if step.sample_request is not None:
            sections.append(Section(f"It sends {step.task}", example=step.sample_request))
        checks = ["the agent refuses the request"] if step.expect_error else []
        for check in step.validations:
            accepted = " or ".join(map(show, check.candidates))
            what = " ".join(filter(None, (check.check, check.path, accepted)))
            checks.append(f"{what}: {check.description}" if check.description else what)
        sections += [Section("It checks", checks)] if checks else []
        sections += [] if step.expect_error else self._reply(step.task)
        kind = "official" if loaded.origin == "official" else "step"
        cited = catalogue.enforced_by(f"{kind}:{loaded.storyboard.id}/{step.id}")
        return step.title or step.id, sections + self._cited(cited)
