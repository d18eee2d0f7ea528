"""Finding the hints for a step that missed a check."""

import re
from collections.abc import Iterator
from itertools import islice

from adcp_grade.core import a2a_task, paths
from adcp_grade.core.exchange import Exchange
from adcp_grade.core.hints import (
    ContextValueRejected,
    FormatMismatch,
    Hint,
    MissingRequiredField,
    ShapeDrift,
)
from adcp_grade.core.jsonvalue import (
    Json,
    JsonObject,
    among,
    as_object,
    as_text,
    objects_in,
    same,
    show,
    strings_in,
    walk,
)
from adcp_grade.results.records import Provenance, SchemaIssue, ValidationResult
from adcp_grade.spec.tasks import task_of
from adcp_grade.storyboard.observation import Observation

MAX_HINTS_OF_A_KIND = 5
_ARRAY_OF_OBJECTS = re.compile(r"\s*\[\s*[{\]]")

# For tasks with no list: the members of a right reply, those of a common wrong one, and its name.
_UNWRAPPED = {
    "build_creative": (
        {"creative_manifest", "creative_manifests", "creatives"},
        {"tag_url", "tag_type", "media_type", "creative_id"},
        "platform_native_fields",
        "{ creative_manifest: { format_id, assets } }",
    ),
    "preview_creative": (
        {"response_type", "previews", "results"},
        {"preview_url", "preview_html"},
        "raw_render_fields",
        "{ response_type, previews: [{ renders: [...] }] }",
    ),
}


def hints_for(
    observation: Observation, context: JsonObject, provenance: dict[str, Provenance]
) -> list[Hint]:
    exchange = observation.exchange
    if exchange is None:
        return []
    hints = list(islice(_rejected_values(exchange, context, provenance), MAX_HINTS_OF_A_KIND))
    if exchange.succeeded:
        hints += _shape_drift(exchange.operation, _payload(exchange))
    check = next((c for c in observation.result.validations if c.strict and c.strict.issues), None)
    if check and check.strict:
        hints += _missing_fields(exchange.operation, check, check.strict.issues)
        hints += _format_mismatches(exchange.operation, check, check.strict.issues)
    return hints


def _rejected_values(
    exchange: Exchange, context: JsonObject, provenance: dict[str, Provenance]
) -> Iterator[Hint]:
    unblamed = {key: context[key] for key in provenance if context.get(key) is not None}
    errors = [exchange.error, *objects_in(exchange.fields.get("errors"))]
    for error in errors[: MAX_HINTS_OF_A_KIND + 1]:
        facts = {**error, **as_object(error.get("details"))}
        lists = (facts.get(name) for name in ("available", "allowed", "accepted_values"))
        accepted = next((values for values in lists if isinstance(values, list)), None)
        if accepted is None:
            continue
        field = _dotted(as_text(error.get("field") or facts.get("field") or facts.get("pointer")))
        suspects = _suspects(exchange.request, field)
        for key, value in list(unblamed.items()):
            if any(same(value, sent) for sent in suspects) and not among(value, accepted):
                del unblamed[key]
                yield _rejection(key, value, provenance[key], field, accepted, error)


def _dotted(field: str) -> str:
    """A field as a storyboard path, whether the agent wrote a path or an RFC 6901 pointer."""
    if not field.startswith("/"):
        return field
    return paths.path_of_pointer(field)


def _suspects(request: Json, field: str) -> list[Json]:
    """The value that the error points to; with no pointer, every value of the request."""
    if not field:
        return [value for _, value in walk(request)]
    try:
        return paths.resolve_all(request, field)
    except paths.PathError:
        return []


def _rejection(
    key: str, value: Json, source: Provenance, field: str, accepted: list[Json], error: JsonObject
) -> Hint:
    how = f" from {source.response_path}" if source.response_path else ""
    message = (
        f"The agent rejected {show(value)}, which is $context.{key}, set by step "
        f"'{source.source_step_id}'{how}. It accepts {show(accepted)}."
    )
    if source.source_task and source.source_kind != "generator":
        message += f" Check that {source.source_task} offers only what this task accepts."
    return ContextValueRejected(
        message,
        context_key=key,
        source_step_id=source.source_step_id,
        source_kind=source.source_kind,
        response_path=source.response_path,
        source_task=source.source_task,
        rejected_value=value,
        request_field=field or None,
        accepted_values=accepted,
        error_code=as_text(error.get("code")) or None,
    )


def _payload(exchange: Exchange) -> Json:
    """No transport extracts an array, so one sent as the payload is still in the message."""
    if exchange.data is not None:
        return exchange.data
    result = exchange.rpc_result
    parts = paths.resolve_all(a2a_task.task_in(result), "artifacts[*].parts[*].data")
    texts = strings_in(paths.resolve_all(result, "content[*].text"))
    is_array = any(isinstance(each, list) for each in (result.get("structuredContent"), *parts))
    return [] if is_array or any(_ARRAY_OF_OBJECTS.match(text) for text in texts) else None


def _shape_drift(tool: str, data: Json) -> list[Hint]:
    task = task_of(tool)
    drift = _list_drift(data, task.items, task.id_key) if task.items else None
    if tool in _UNWRAPPED:
        right, wrong, variant, shape = _UNWRAPPED[tool]
        members = as_object(data).keys()
        drift = (variant, shape, "") if members & wrong and not members & right else None
    if drift is None:
        return []
    observed, expected, where = drift
    return [
        ShapeDrift(
            f"The reply to {tool} has the wrong shape ({observed}); it must be {expected}.",
            tool=tool,
            observed_variant=observed,
            expected_variant=expected,
            instance_path=where,
        )
    ]


def _list_drift(data: Json, wrapper: str, id_key: str) -> tuple[str, str, str] | None:
    expected, fields = f"{{ {wrapper}: [...] }}", as_object(data)
    if isinstance(data, list):
        return "bare_array", expected, ""
    if wrapper in fields or "task_id" in fields:
        return None
    if id_key in fields:
        return "per_item_shape", expected, ""
    for other in ("results", "items", "data"):
        if any(id_key in item for item in objects_in(fields.get(other))):
            return "wrong_wrapper_key", expected, f"/{other}"
    return None


def _missing_fields(tool: str, check: ValidationResult, issues: list[SchemaIssue]) -> list[Hint]:
    groups: dict[tuple[str, str], list[str]] = {}
    for issue in issues:
        if issue.missing_field:
            place = issue.instance_path, issue.schema_path
            groups.setdefault(place, []).append(issue.missing_field)
    return [
        MissingRequiredField(
            f"The reply to {tool} lacks {', '.join(names)} at {where or 'the top level'}.",
            tool=tool,
            instance_path=where,
            schema_path=rule,
            missing_fields=names,
            schema_url=check.schema_url or None,
        )
        for (where, rule), names in islice(groups.items(), MAX_HINTS_OF_A_KIND)
    ]


def _format_mismatches(tool: str, check: ValidationResult, issues: list[SchemaIssue]) -> list[Hint]:
    """The messages hold none of the agent's values, so they are safe to pass to a model."""

    def mismatch(message: str, where: str, rule: str, keyword: str) -> Hint:
        return FormatMismatch(
            message,
            tool=tool,
            instance_path=where,
            schema_path=rule,
            keyword=keyword,
            schema_url=check.schema_url or None,
        )

    broken = [issue for issue in issues if issue.keyword != "required"]
    hints = [
        mismatch(
            f"In the reply to {tool}, {issue.instance_path or 'the top level'} breaks the "
            f"schema's '{issue.keyword}' rule at {issue.schema_path}.",
            issue.instance_path,
            issue.schema_path,
            issue.keyword,
        )
        for issue in broken[:MAX_HINTS_OF_A_KIND]
    ]
    if more := len(broken) - len(hints):
        hints.append(mismatch(f"{more} more schema rule(s) are broken.", "", "", "truncated"))
    return hints
