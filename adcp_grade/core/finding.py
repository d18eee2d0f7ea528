"""What a rule found wrong, and the name that it goes by."""

from typing import Any, Literal, NamedTuple

from msgspec import Struct

from adcp_grade.core.jsonvalue import MISSING, Json

Severity = Literal["required", "advisory"]

HintKind = Literal[
    "context_value_rejected",
    "shape_drift",
    "missing_required_field",
    "format_mismatch",
    "monotonic_violation",
    "replica_state",
]
# `kind` and `message`, then the fields of that kind. A plugin may have kinds of its own.
Hint = dict[str, Any]


def hint(kind: HintKind, message: str, **fields: Json) -> Hint:
    """Why something probably failed. It never changes a verdict."""
    known = {name: value for name, value in fields.items() if value not in (None, MISSING)}
    return {"kind": kind, "message": message, **known}


class Defect(Struct, frozen=True, omit_defaults=True):
    """A name for what is wrong that holds from run to run, and from release to release."""

    code: str
    task: str = ""
    field: str = ""  # with `*` for each index


class Breach(NamedTuple):
    """As a rule reports it. The engine makes a `Finding` of it."""

    path: str
    message: str
    expected: Json = None
    actual: Json = None
    # Breaches alike in rule, case, task and path are one defect, and users' baselines name it so.
    # A rule that can break in several ways at one path gives each a case. Never rename one.
    case: str = ""
    hint: Hint | None = None


class Finding(Struct, kw_only=True, frozen=True):
    defect: Defect
    rule: str
    severity: Severity
    message: str
    path: str = ""  # with its indexes
    case: str = ""
    expected: Json = None
    actual: Json = None
    hint: Hint | None = None
