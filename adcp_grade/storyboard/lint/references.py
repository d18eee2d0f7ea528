"""Rules on what a step takes from before it: context keys, earlier steps, and the test kit."""

import re
from collections.abc import Collection, Iterator

import msgspec

from adcp_grade.core import paths
from adcp_grade.core.errors import did_you_mean
from adcp_grade.core.jsonvalue import Json, walk
from adcp_grade.storyboard import expressions, templates
from adcp_grade.storyboard.lint.findings import Problem, Problems, Trail, bad_path, unknown
from adcp_grade.storyboard.plan.assets import DIRECTIVE
from adcp_grade.storyboard.plan.captures import CONVENTIONS
from adcp_grade.suite.model import Phase, Step, Storyboard, Validation

_KINDS = ("$context.", "$test_kit.", "$generate:", "{{runner.", "{{prior_step.")
# What starts like a placeholder. Ad macros such as {{CLICK_URL}} and prices such as $5 do not.
_LOOKALIKE = re.compile(r"\$\{?[A-Za-z_]{4,12}(?:[.:]|$)|\{\{\s*\$?[A-Za-z_]{4,12}[.:]")


class _Scope:
    """What has a name so far, in the order that the storyboard runs."""

    def __init__(self, storyboard: Storyboard, seeded: Collection[str]) -> None:
        self.all_steps = {step.id for _, step in storyboard.steps()}
        self.steps: set[str] = set()
        self.keys = {*storyboard.context, *seeded}

    def key(self, at: Trail, name: str) -> Problems:
        if name not in self.keys:
            hint = did_you_mean(name, self.keys) or " Set it in `context`, or with --context."
            message = f"No earlier step captures the context key '{name}'.{hint}"
            yield Problem(at, message, known_in_suites=True)

    def step(self, at: Trail, name: str | None) -> Problems:
        if name is not None:
            yield from unknown(at, name, self.steps, "an earlier step")


def references(storyboard: Storyboard, seeded: Collection[str]) -> Problems:
    scope = _Scope(storyboard, seeded)
    yield from _placeholders(("context",), storyboard.context, scope)
    yield from _placeholders(("fixtures",), storyboard.fixtures, scope)
    for p, phase in enumerate(storyboard.phases):
        yield from _skip_if(("phases", p, "skip_if"), phase, scope)
        for s, step in enumerate(phase.steps):
            at = ("phases", p, "steps", s)
            scope.keys.update(output.target for output in step.context_outputs if output.generate)
            yield from _request(at, step, scope)
            scope.keys.update(output.target for output in step.context_outputs)
            for task in (step.task, step.task_default or ""):
                scope.keys.update(CONVENTIONS.get(task, ()))
            for index, validation in enumerate(step.validations):
                yield from _check((*at, "validations", index), validation, scope)
            scope.steps.add(step.id)
            yield from _contributes_if((*at, "contributes_if"), step, scope)


def _skip_if(at: Trail, phase: Phase, scope: _Scope) -> Problems:
    try:
        names = () if phase.skip_if is None else expressions.parse(phase.skip_if).names
    except expressions.ExpressionError as error:
        yield Problem(at, f"`skip_if` does not parse: {error}.")
        return
    for root, key, *_ in map(paths.parse, names):
        if root == "context":
            yield from scope.key(at, str(key))


def _contributes_if(at: Trail, step: Step, scope: _Scope) -> Problems:
    if step.contributes_if is None:
        return
    if name := expressions.prior_step(step.contributes_if):
        yield from scope.step(at, name)
    else:
        yield Problem(at, "`contributes_if` has one form: prior_step.STEP_ID.passed.")


def _request(at: Trail, step: Step, scope: _Scope) -> Problems:
    for name in ("triggered_by", "same_event_as"):
        yield from scope.step((*at, name), getattr(step, name))
    for index, entry in enumerate(step.context_inputs):
        yield from scope.key((*at, "context_inputs", index, "key"), entry.key)
        try:
            paths.assign({}, entry.inject_at, None)
        except paths.PathError as error:
            yield Problem((*at, "context_inputs", index, "inject_at"), f"{error}.")
    yield from _placeholders((*at, "sample_request"), step.sample_request, scope)
    yield from _request_keys((*at, "sample_request"), step.sample_request)
    for name in ("filter", "rate_limit_trip"):
        yield from _placeholders((*at, name), msgspec.to_builtins(getattr(step, name)), scope)
    if step.filter:
        for path in step.filter.body:
            yield from bad_path((*at, "filter", "body", path), path)


def _request_keys(at: Trail, request: Json) -> Problems:
    for trail, _ in walk(request):
        key = trail[-1] if trail else None
        if not isinstance(key, str) or key == DIRECTIVE or not key.startswith(("$", "{{")):
            continue
        if any(templates.placeholders(key)):
            yield Problem((*at, *trail), "A placeholder is not filled in a key.")
        elif hint := did_you_mean(key, [DIRECTIVE]):
            yield Problem((*at, *trail), f"'{key}' is not a directive.{hint}")


def _check(at: Trail, validation: Validation, scope: _Scope) -> Problems:
    yield from _placeholders((*at, "value"), validation.value, scope)
    yield from _placeholders((*at, "allowed_values"), validation.allowed_values, scope)
    yield from scope.step((*at, "since"), validation.since)
    if validation.context_key is not None:
        yield from scope.key((*at, "context_key"), validation.context_key)
    for name, refs in (("source", validation.source), ("target", validation.target)):
        if refs and refs.root == "context" and refs.path:
            yield from scope.key((*at, name, "path"), re.split(r"[.\[]", refs.path)[0])
    for name in ("path", "pattern"):
        if any(templates.placeholders(getattr(validation, name))):
            yield Problem((*at, name), f"A placeholder is not filled in `{name}`.")


def _texts(at: Trail, template: Json) -> Iterator[tuple[Trail, str]]:
    for trail, value in walk(template):
        if isinstance(value, str) and ("$" in value or "{{" in value):
            yield (*at, *trail), value


def _placeholders(at: Trail, template: Json, scope: _Scope) -> Problems:
    for place, text in _texts(at, template):
        for placeholder in templates.placeholders(text):
            yield from _placeholder(place, placeholder, scope)
        for start in _LOOKALIKE.findall(templates.fill(text, lambda _: "")):
            if hint := did_you_mean(start, _KINDS, cutoff=0.75):
                hint = " What follows it is missing or malformed." if start in _KINDS else hint
                yield Problem(place, f"'{start}' here does not make a placeholder.{hint}")


def _placeholder(at: Trail, placeholder: templates.Placeholder, scope: _Scope) -> Problems:
    kind, name = placeholder.kind, placeholder.name
    if kind == "context":
        yield from scope.key(at, placeholder.root)
    elif kind == "generate":
        yield from unknown(at, name.partition("#")[0], templates.GENERATORS, "a generator")
    elif kind == "prior_step":
        yield from scope.step(at, placeholder.root)
    elif kind == "runner" and name.startswith("webhook_url:"):
        for problem in unknown(at, name.partition(":")[2], scope.all_steps, "a step"):
            yield problem._replace(known_in_suites=True)
    elif kind == "runner":
        yield from unknown(at, name, ("webhook_base", "webhook_url:STEP_ID"), "a runner value")
