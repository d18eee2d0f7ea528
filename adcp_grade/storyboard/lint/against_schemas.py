"""Rules that need a suite: samples, paths and error codes against its schemas."""

from collections.abc import Iterator

from adcp_grade.core import paths
from adcp_grade.core.errors import did_you_mean
from adcp_grade.core.jsonvalue import Json, as_object, as_text, strings_in
from adcp_grade.spec.schemas import Schemas
from adcp_grade.spec.shapes import Shape, shapes_of
from adcp_grade.spec.tasks import CONTROLLER
from adcp_grade.storyboard import templates
from adcp_grade.storyboard.lint.findings import Problem, Problems, Trail, placed_steps, warning
from adcp_grade.suite.model import Step, Storyboard

_NEAR = 0.8  # the schemas are open, so only a near miss of a listed name is surely a slip
_ERROR_ENVELOPE = ("adcp_error", "errors")
# `run` fills in what a sample leaves out, and a placeholder stands for any part.
_NOT_THE_AUTHORS = ("required", "oneOf", "anyOf", "not", "dependencies", "minProperties")


def against_schemas(storyboard: Storyboard, schemas: Schemas) -> Problems:
    for at, phase, step in placed_steps(storyboard):
        if phase.releases:
            continue  # it may be for other schemas than these
        entry = schemas.task_entry(step.task)
        request_ref = step.schema_ref or as_text(entry.get("request_schema"))
        reply_ref = step.response_schema_ref or as_text(entry.get("response_schema"))
        is_meant_to_fit = step.negative_path != "schema_invalid"
        if step.sample_request and is_meant_to_fit and schemas.document(request_ref):
            yield from _sample((*at, "sample_request"), step, request_ref, schemas)
        if schemas.document(reply_ref):
            reply = shapes_of(schemas).of_file(reply_ref)
            for place, path in _reply_paths(at, step):
                yield from _path(place, path, reply)
        if step.task != CONTROLLER:  # it has codes of its own
            yield from _error_codes(at, step, schemas)


def _sample(at: Trail, step: Step, ref: str, schemas: Schemas) -> Problems:
    sample = step.sample_request
    yield from _names(at, sample, shapes_of(schemas).of_file(ref))
    if step.expect_error or step.negative_path or not (judgement := schemas.judge(ref, sample)):
        return
    for issue in judgement.lenient.issues:
        value = paths.resolve_pointer(sample, issue.instance_path)
        if issue.keyword not in _NOT_THE_AUTHORS and not any(templates.placeholders(value)):
            tokens = paths.pointer_segments(issue.instance_path)
            trail = (int(token) if token.isdecimal() else token for token in tokens)
            message = f"{paths.path_of(tokens)} breaks the schema: {issue.message}."
            yield Problem((*at, *trail), message, known_in_suites=True)


def _names(at: Trail, value: Json, shape: Shape) -> Problems:
    if isinstance(value, list):
        for index, item in enumerate(value):
            yield from _names((*at, index), item, shape.with_arms_for(value).items)
    for name, item in as_object(value).items():
        if name in shape.names_in_any_arm:
            yield from _names((*at, name), item, shape.field_in_any_arm(name))
        else:
            yield from _near_miss((*at, name), name, shape, taken=value)


def _near_miss(at: Trail, name: str, shape: Shape, taken: Json = ()) -> Problems:
    listed = [each for each in shape.names_in_any_arm if each not in taken]
    if not shape.is_map and (hint := did_you_mean(name, listed, cutoff=_NEAR)):
        yield Problem(at, f"The schema has no field '{name}' here.{hint}", known_in_suites=True)


def _reply_paths(at: Trail, step: Step) -> Iterator[tuple[Trail, str]]:
    for index, check in enumerate(step.validations):
        if check.path and ("field" in check.check or check.check == "array_length"):
            yield (*at, "validations", index, "path"), check.path
    for index, output in enumerate(step.context_outputs):
        if output.path:
            yield (*at, "context_outputs", index, "path"), output.path


def _path(at: Trail, path: str, shape: Shape) -> Problems:
    try:
        segments = paths.parse(path)
    except paths.PathError:
        return  # another rule says so
    for segment in segments:
        if not isinstance(segment, str) or segment.isdecimal():
            shape = shape.with_arms_for([]).items
        elif segment in shape.names_in_any_arm:
            shape = shape.field_in_any_arm(segment)
        else:
            if segment not in _ERROR_ENVELOPE:
                yield from _near_miss(at, segment, shape)
            return


def _error_codes(at: Trail, step: Step, schemas: Schemas) -> Problems:
    known = strings_in(as_object(schemas.document("enums/error-code.json")).get("enum"))
    for index, check in enumerate(step.validations):
        wanted = strings_in(check.candidates) if known and check.check == "error_code" else []
        for code in wanted:
            # Codes in lower case are those of signatures, which the enum does not hold.
            if code in known or not code.isupper():
                continue
            place, message = (*at, "validations", index), f"'{code}' is not an AdCP error code."
            if hint := did_you_mean(code, known, cutoff=0.9):
                yield Problem(place, message + hint, known_in_suites=True)
            else:
                yield warning(place, f"{message} Only an agent that has it as its own can pass.")
