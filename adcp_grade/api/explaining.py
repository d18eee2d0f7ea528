"""What a name in a report stands for, and what it asks of an agent. All of it is from the suite."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from adcp_grade import rules
from adcp_grade.core.errors import UsageError, did_you_mean
from adcp_grade.core.jsonvalue import Json, JsonObject, as_object, as_text, show, strings_in
from adcp_grade.spec import DOCS_URL, catalogue
from adcp_grade.spec.advice import examples_for
from adcp_grade.spec.catalogue import Requirement
from adcp_grade.spec.profile import AgentProfile
from adcp_grade.spec.schema_issues import STATUS_OF_FIELD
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
_REQUIRED_IN_PROSE: dict[str, JsonObject] = {"create_media_buy": {"packages": []}}
_REFUSAL_NOTES = [
    "Over MCP this is the structuredContent of a result with isError: true, and its text content"
    " too. Over A2A it is a DataPart in the artifact of a failed Task.",
    "recovery is transient (retry later), correctable (change the request) or terminal.",
    "An error may also have: field (the path in the request that is at fault), suggestion,"
    " retry_after, details.",
    "Echo the request's context, as in any other reply.",
]
_OTHER_REFUSALS = [
    "A missing or wrong credential: HTTP 401, with a WWW-Authenticate header.",
    "A tool that the agent does not have: a JSON-RPC error, which is -32602 in MCP.",
    "One item of a sync: the call succeeds, and that item has action: failed and its own errors.",
]
_INDEX = re.compile(r"\[[\d*]*\]")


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


def _subject(kind: str, describe: Callable[..., Json], *given: Json) -> _Subject:
    return _Subject(kind, lambda: describe(*given))


def explain(name: str, suite: Suite) -> list[Explanation]:
    """One for each thing that has the name. Raises UsageError if nothing has."""
    subjects: dict[str, list[_Subject]] = {}
    explainer = _Explainer(suite)
    for known, subject in (*explainer.subjects(), *explainer.fields_near(name)):
        subjects.setdefault(known, []).append(subject)
    if name not in subjects:
        kinds = "task, field, error code, protocol, specialism, scenario, requirement, rule or step"
        raise UsageError(f"No {kinds} is named '{name}'.{did_you_mean(name, subjects)}")
    return [Explanation(name, each.kind, *each.describe()) for each in subjects[name]]


def _refusal(code: str, recovery: str) -> Section:
    error = {"code": code, "message": "What is wrong, in words.", "recovery": recovery}
    reply = {"status": "failed", "adcp_error": error, "errors": [error]}
    return Section("A refusal", _REFUSAL_NOTES, reply)


def _item_of(shape: Shape) -> Shape:
    return shape.items if "array" in shape.types else shape


def _with_result_arm(shape: Shape) -> Shape:
    """The arm of a refusal is smaller, but it is not what a task is asked for."""
    for choice in shape.choices[:1]:
        arms = [shape.narrowed(arm) for arm in choice]
        results = [arm for arm in arms if STATUS_OF_FIELD.keys().isdisjoint(arm.required)]
        if 0 < len(results) < len(arms):
            return results[0]
    return shape


class _Explainer:
    def __init__(self, suite: Suite) -> None:
        self._suite, self._schemas = suite, Schemas(suite.schemas_dir, suite.version)
        self._manifest = as_object(self._schemas.document("manifest.json"))
        self._examples = examples_for(self._schemas)

    def subjects(self) -> Iterator[tuple[str, _Subject]]:
        for name in ("error", "errors", "adcp_error"):
            yield name, _subject("topic", self._errors)
        for code, entry in as_object(self._manifest.get("error_codes")).items():
            yield code, _subject("error code", self._error_code, code, as_object(entry))
        for task in as_object(self._manifest.get("tools")):
            yield task, _subject("task", self._task, task)
        capabilities = self._shape(CAPABILITIES, "response_schema")
        for field, kind in (("supported_protocols", "protocol"), ("specialisms", "specialism")):
            for name in strings_in(capabilities.field(field).items.members):
                yield name, _subject(kind, self._claim, field, name)
        for scenario, uses in self._scenario_uses().items():
            yield scenario, _subject("controller scenario", self._scenario, scenario, uses)
        for requirement in catalogue.requirements():
            yield requirement.id, _subject("requirement", self._requirement, requirement)
        for rule in rules.all_rules().values():
            for name in (rule.id, f"protocol_rules/{rule.group}/{rule.id}"):
                yield name, _subject("rule", self._rule, rule.id, rule.title, rule.page)
        for loaded in (*self._suite.storyboards, *builtin_storyboards()):
            for phase, step in loaded.storyboard.steps():
                name = f"{loaded.storyboard.id}/{phase.id}/{step.id}"
                yield name, _subject("step", self._step, loaded, step)

    def fields_near(self, name: str) -> Iterator[tuple[str, _Subject]]:
        """The field that a name such as `get_signals.signals[0].name` means, and its siblings."""
        task, *keys = _INDEX.sub("", name).split(".")
        if not keys:
            return
        for side, which in (("request", "request_schema"), ("reply", "response_schema")):
            holder = self._shape(task, which)
            for key in keys[:-1]:
                holder = _item_of(holder.field_in_any_arm(key))
            for key in holder.names_in_any_arm:
                known = name if key == keys[-1] else f"{name.rpartition('.')[0]}.{key}"
                field = holder.field_in_any_arm(key)
                yield known, _subject(f"field of the {side}", self._field, key, field)

    def _field(self, name: str, shape: Shape) -> tuple[str, list[Section]]:
        item = _item_of(shape)
        value = self._examples.complete(shape, name, keep=None if item is shape else (0,))
        sections = [Section("Smallest valid value", example={name: value})]
        if item.members:
            sections.append(Section("Allowed values", [", ".join(map(show, item.members))]))
        if item.names_in_any_arm:
            sections.append(Section("All its fields", [", ".join(item.names_in_any_arm)]))
        return as_text(shape.get("description")), sections

    def _errors(self) -> tuple[str, list[Section]]:
        codes = as_object(self._manifest.get("error_codes"))
        listed = [Section("Standard codes", [", ".join(codes)])] if codes else []
        return "How an agent refuses a request.", [
            _refusal("INVALID_REQUEST", "correctable"),
            Section("Refusals that take another form", _OTHER_REFUSALS),
            *listed,
        ]

    def _error_code(self, code: str, entry: JsonObject) -> tuple[str, list[Section]]:
        return as_text(entry.get("description")), [_refusal(code, as_text(entry.get("recovery")))]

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
        shape = _with_result_arm(shape)
        reply = self._smallest(shape, start)
        optional = [name for name in shape.with_arms_for(reply).names if name not in reply]
        return [
            Section("Smallest valid reply", [f"It may also have: {', '.join(optional)}"], reply)
        ]

    def _task(self, task: str) -> tuple[str, list[Section]]:
        shape = self._shape(task, "request_schema")
        request = self._smallest(shape, _REQUIRED_IN_PROSE.get(task, {}))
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
        profile = AgentProfile(capabilities={field: [name]})
        claims = plan_claims(self._suite.storyboards, [profile], self._manifest)
        terms = next(each for each in claims.terms if each.claim == name)
        needed = {task for each in terms.required for task in each.any_of}
        # Which other tools are owed depends on those that the agent has, so suppose it has these.
        minimal = replace(profile, tools=frozenset(needed))
        owed = plan_claims(self._suite.storyboards, [minimal], self._manifest).owed
        in_suite = as_object(self._manifest.get("tools")).keys() & terms.tasks
        sections = [
            Section("Tasks that must be served", [" or ".join(t.any_of) for t in terms.required]),
            Section("Tasks that must be offered too", sorted(owed - needed)),
            Section("Other tasks of it", sorted(in_suite - needed - owed)),
            Section("Official storyboards", terms.storyboards),
        ]
        summary = f"An agent claims it by listing it in `{field}` of {CAPABILITIES}."
        return summary, [section for section in sections if section.lines]

    def _scenario_uses(self) -> dict[str, list[tuple[LoadedStoryboard, Step | None]]]:
        """The step that calls each, or None where a storyboard's fixtures do."""
        uses: dict[str, list[tuple[LoadedStoryboard, Step | None]]] = {"list_scenarios": []}
        for loaded in self._suite.storyboards:
            storyboard = loaded.storyboard
            if storyboard.prerequisites.controller_seeding:
                for kind in storyboard.fixtures:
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
            checks.append(": ".join(filter(None, (check.in_brief, check.description))))
        if checks:
            sections.append(Section("It checks", checks))
        if not step.expect_error:
            sections += self._reply(step.task)
        kind = "official" if loaded.origin == "official" else "step"
        cited = catalogue.enforced_by(f"{kind}:{loaded.storyboard.id}/{step.id}")
        return step.title or step.id, sections + self._cited(cited)
