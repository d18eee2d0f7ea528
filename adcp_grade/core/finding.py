"""What a rule or a schema found wrong, and the name that it goes by."""

from typing import Literal, NamedTuple

from msgspec import Struct

from adcp_grade.core import paths
from adcp_grade.core.hints import Hint
from adcp_grade.core.jsonvalue import Json

Severity = Literal["required", "advisory"]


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


class SchemaIssue(Struct, kw_only=True, omit_defaults=True):
    instance_path: str
    schema_path: str
    keyword: str
    message: str
    missing_field: str | None = None  # for the keyword `required`
    unexpected_fields: list[str] = []  # for the keyword `additionalProperties`
    fix: str = ""  # what to write instead

    @property
    def paths(self) -> list[str]:
        """Each field at fault, written like `packages[0].budget`."""
        tokens = paths.pointer_segments(self.pointer)
        extras = [paths.path_of([*tokens, name]) for name in self.unexpected_fields]
        return extras or [paths.path_of(tokens)]

    @property
    def pointer(self) -> str:
        """To the value at fault, or to where the missing field belongs."""
        return self.instance_path + paths.pointer(
            [self.missing_field] if self.missing_field else []
        )


class SchemaVerdict(Struct, kw_only=True, omit_defaults=True):
    valid: bool
    variant: str
    issues: list[SchemaIssue] = []
    has_more_issues: bool = False  # the search for them stopped at its limit
    variant_fallback_applied: bool = False
    requested_variant: str | None = None
