"""Hints say why something probably failed. They never change a verdict."""

from msgspec import Struct, to_builtins

from adcp_grade.core.jsonvalue import Json, JsonObject

# A hint in a result: `kind` and `message`, then its own fields. Plugins add kinds, so it is open.
SavedHint = JsonObject


class Hint(Struct, frozen=True, omit_defaults=True, tag_field="kind"):
    message: str

    def as_saved(self) -> SavedHint:
        saved: SavedHint = to_builtins(self)
        return saved


class ContextValueRejected(Hint, frozen=True, kw_only=True, tag="context_value_rejected"):
    context_key: str
    source_step_id: str
    source_kind: str
    response_path: str | None = None
    source_task: str | None = None
    rejected_value: Json
    request_field: str | None = None
    accepted_values: list[Json]
    error_code: str | None = None


class ShapeDrift(Hint, frozen=True, kw_only=True, tag="shape_drift"):
    tool: str
    observed_variant: str
    expected_variant: str
    instance_path: str


class _AboutSchema(Hint, frozen=True, kw_only=True):
    tool: str
    instance_path: str
    schema_path: str


class MissingRequiredField(_AboutSchema, frozen=True, kw_only=True, tag="missing_required_field"):
    missing_fields: list[str]
    schema_url: str | None = None


class FormatMismatch(_AboutSchema, frozen=True, kw_only=True, tag="format_mismatch"):
    keyword: str
    schema_url: str | None = None


class MonotonicViolation(Hint, frozen=True, kw_only=True, tag="monotonic_violation"):
    resource_type: str
    resource_id: str
    from_status: str
    to_status: str
    from_step_id: str
    legal_next_states: list[str]
    enum_url: str


class ReplicaState(Hint, frozen=True, kw_only=True, tag="replica_state"):
    writer_step_id: str
    writer_url: str
    reader_url: str


def is_about_schema(hint: SavedHint) -> bool:
    tags = [kind.__struct_config__.tag for kind in (MissingRequiredField, FormatMismatch)]
    return hint.get("kind") in tags
