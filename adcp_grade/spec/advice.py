"""What to write in place of a value that breaks its schema."""

from datetime import UTC, datetime

from adcp_grade.core import paths
from adcp_grade.core.finding import SchemaIssue
from adcp_grade.core.jsonvalue import MISSING, Json, as_list, show
from adcp_grade.spec.examples import Examples, Route
from adcp_grade.spec.schema_issues import MAX_ISSUES, ref_of
from adcp_grade.spec.schemas import SchemaJudgement, Schemas
from adcp_grade.spec.shapes import Shape, shapes_of
from adcp_grade.spec.versions import release_of

_MAX_EXAMPLE_CHARS = 400
_SELF_EXPLAINING = ("not", "uniqueItems", "maxItems", "maxLength", "oneOf", "anyOf")


def examples_for(schemas: Schemas) -> Examples:
    """Examples for people to copy, so a version in them is the suite's own."""
    release = release_of(schemas.version)
    major = release.partition(".")[0]

    def known(_: Shape, name: str) -> Json:
        if name == "major_versions" and major.isdecimal():
            return [int(major)]
        return MISSING

    return Examples(datetime.now(UTC), known)


def advice_for_absent(schemas: Schemas, task: str, path: str, payload: Json) -> str:
    """What to add to a reply that lacks this path. Empty if the schema does not describe it."""
    route = tuple(paths.parse(path))
    shape, value = shapes_of(schemas).of_file(schemas.response_ref(task) or ""), payload
    for depth, key in enumerate(route):
        if not isinstance(key, str):
            shape, value = shape.items, next(iter(as_list(value)[key:]), MISSING)
            continue
        if not isinstance(value, dict) or key not in shape.names_in_any_arm:
            return ""
        shape, value = shape.field_in_any_arm(key), value.get(key, MISSING)
        if value is MISSING:
            # A later item of a list needs the same as the first.
            rest = tuple(each if isinstance(each, str) else 0 for each in route[depth + 1 :])
            return f"add {key}: {_what_fits(shape, key, rest or None)}"
    return ""


def add_advice(schemas: Schemas, judgement: SchemaJudgement, payload: Json) -> None:
    """Fill in `fix` on the issues that a report may show. No fix holds a value of the agent's."""
    root = shapes_of(schemas).of_file(ref_of(judgement.schema_url))
    above = 1 if judgement.strict.variant == "error" else 0  # that schema is of `adcp_error` alone
    for verdict in (judgement.strict, judgement.lenient):
        for issue in verdict.issues[:MAX_ISSUES]:
            issue.fix = issue.fix or _fix(issue, root, above, payload)


def _fix(issue: SchemaIssue, root: Shape, above: int, payload: Json) -> str:
    tokens = paths.pointer_segments(issue.pointer)
    holder = shape = root
    for depth, token in enumerate(tokens[above:], above):
        value = paths.resolve_pointer(payload, paths.pointer(tokens[:depth]))
        holder = shape.with_arms_for(value)
        shape = holder.items if isinstance(value, list) else holder.field_in_any_arm(token)
    name = next((token for token in reversed(tokens) if not token.isdecimal()), "")
    if issue.missing_field:
        return f"add {name}: {_what_fits(shape, name)}"
    if issue.unexpected_fields:
        return "leave out the fields that the schema does not list"
    if tokens and paths.resolve_pointer(payload, issue.pointer) is None:
        if tokens[-1] not in holder.required and not tokens[-1].isdecimal():
            return "null is not allowed: leave the field out"
        return f"null is not allowed: write {_what_fits(shape, name)}"
    return "" if issue.keyword in _SELF_EXPLAINING else f"write {_what_fits(shape, name)}"


def _what_fits(shape: Shape, name: str, keep: Route | None = None) -> str:
    members = shape.members or []
    if name == "status" and "completed" in members and "working" in members:
        return '"completed", unless the task is still going on'
    if members:
        listed = ", ".join(map(show, members))
        return f"one of {listed}" if len(members) > 1 else listed
    example = show(examples_for(shape.shapes.schemas).complete(shape, name, keep=keep))
    if len(example) > _MAX_EXAMPLE_CHARS:
        return "a value like that in `adcp-grade explain TASK.FIELD`"
    return f"a value such as {example}"
