"""What a row of the option table says, and how it finds its field."""

from dataclasses import dataclass
from functools import cached_property
from types import UnionType
from typing import Any, Literal, get_args

from adcp_grade.core.option_forms import Form, plain_form
from adcp_grade.core.options import Job, RunOptions

EACH = "*"  # in a field's path: every key of a mapping
_DEFAULTS = Job()


@dataclass(frozen=True)
class Row:
    """One option. `name` gives its flag, its key in the config file and its ADCP_GRADE_ variable.

    `field` is a path in RunOptions, or a field of Job. It gives the type and the default.
    """

    name: str
    field: str
    help: str
    metavar: str | None = None
    form: Form | None = None  # only where the field does not hold just what was given
    short: str | None = None
    variable: str | None = None  # read as well as the ADCP_GRADE_ one, and before it
    least: int | None = None
    most: int | None = None
    secret: Literal["whole", "in_url"] | None = None  # what the redactor must hide
    # Which commands take it from the environment and the file. What says what to do this once is
    # for none: left in a file, it would change what green means.
    setting_for: Literal["all", "run", "none"] = "all"
    # Options that answer one question. Where one is given, a weaker source gives none of them.
    rivals: Literal["agent", "auth", "selection"] | None = None
    # Said of the config file's own agent, so not sent to another or assumed of it.
    of_the_agent: bool = False

    @property
    def flag(self) -> str:
        return f"--{self.name}"

    @property
    def is_argument(self) -> bool:
        return self.name == "url"

    @cached_property
    def path(self) -> list[str]:
        """From a Job to the field."""
        names = self.field.split(".")
        if names[0] in RunOptions.__struct_fields__:
            return ["options", *names]
        return names

    @cached_property
    def spelling(self) -> Form:
        return self.form or plain_form(_type_at(self.path))

    @cached_property
    def default(self) -> Any:
        return self.value_in(_DEFAULTS)

    def value_in(self, job: Job) -> Any:
        return _value_at(job, self.path)

    def holder_in(self, job: Job) -> Any:
        """The struct that has the field."""
        return _value_at(job, self.path[:-1])


def _value_at(value: Any, path: list[str]) -> Any:
    if not path or value is None:
        return value
    if path[0] == EACH:
        return {key: _value_at(item, path[1:]) for key, item in value.items()}
    return _value_at(getattr(value, path[0]), path[1:])


def _type_at(path: list[str]) -> Any:
    found: Any = Job
    for name in path:
        if isinstance(found, UnionType):  # an optional struct
            found = get_args(found)[0]
        found = found.__annotations__[name]
    return found
