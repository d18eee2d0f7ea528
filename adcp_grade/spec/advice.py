"""What to write in place of a value that breaks its schema."""

from datetime import UTC, datetime

from adcp_grade.core import paths
from adcp_grade.core.finding import SchemaIssue
from adcp_grade.core.jsonvalue import Json, show
from adcp_grade.spec.examples import Examples
from adcp_grade.spec.schema_issues import MAX_ISSUES, ref_of
from adcp_grade.spec.schemas import SchemaJudgement, Schemas
from adcp_grade.spec.shapes import Shape, shapes_of

_MAX_EXAMPLE_CHARS = 400
_SELF_EXPLAINING = ("not", "uniqueItems", "maxItems", "maxLength", "oneOf", "anyOf")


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


def _what_fits(shape: Shape, name: str) -> str:
    if (
        name == "status"
        and "completed" in (shape.members or ())
        and "working" in (shape.members or ())
    ):
        return '"completed", unless the task is still going on'
    if shape.members:
        listed = ", ".join(map(show, shape.members))
        return f"one of {listed}" if len(shape.members) > 1 else listed
    example = show(Examples(datetime.now(UTC)).complete(shape, name))
    if len(example) > _MAX_EXAMPLE_CHARS:
        return "a value like that in `adcp-grade explain TASK`"
    return f"a value such as {example}"
