"""Placeholders in requests, checks and filters: finding them and filling them in."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from adcp_grade.core.jsonvalue import MISSING, Json, as_object, show, whole

_PLACEHOLDER = re.compile(
    r"\$(?P<name_kind>context|test_kit)\.(?P<name>\w+(?:\.\w+|\[[0-9]{1,9}\])*)"
    r"|\$generate:(?P<generator>\w+(?:#[\w.:-]+)?)"
    r"|\{\{ ?(?P<brace_kind>runner|prior_step)\.(?P<field>[\w.:\[\]-]{1,256}) ?\}\}"
)
_FIELDS = "$fields"  # the key of an object whose fields join those around it
GENERATORS = ("uuid_v4", "opaque_id")


class Placeholder(NamedTuple):
    kind: str  # context, test_kit, generate, runner or prior_step
    name: str  # what follows the kind: `media_buy_id`, `uuid_v4#alias`, `webhook_url:step`
    text: str

    @property
    def root(self) -> str:
        """The context key or the prior step that the placeholder starts from."""
        return re.split(r"[.\[]", self.name, maxsplit=1)[0]


class UnresolvedError(Exception):
    def __init__(self, placeholder: Placeholder) -> None:
        super().__init__(f"{placeholder.text} has no value")
        self.placeholder = placeholder


Resolver = Callable[[Placeholder], Json]  # gives MISSING for what it does not know


def placeholders(template: Json) -> Iterator[Placeholder]:
    """Those in a JSON value, or in any part of a storyboard."""
    return map(_placeholder, _PLACEHOLDER.finditer(show(template)))


def mentions(template: Json, kind: str) -> bool:
    return any(placeholder.kind == kind for placeholder in placeholders(template))


def fill(template: Json, resolve: Resolver) -> Json:
    """A filled copy. A placeholder that is the whole string keeps its value's JSON type."""
    if isinstance(template, dict):
        filled = {key: fill(value, resolve) for key, value in template.items()}
        return as_object(filled.pop(_FIELDS, None)) | filled
    if isinstance(template, list):
        return [fill(item, resolve) for item in template]
    if not isinstance(template, str) or ("$" not in template and "{{" not in template):
        return template

    def value_of(match: re.Match[str]) -> Json:
        value = resolve(_placeholder(match))
        if value is MISSING:
            raise UnresolvedError(_placeholder(match))
        return whole(value)  # an agent that writes 2.0 for a revision may not read one

    def text_of(match: re.Match[str]) -> str:
        value = value_of(match)
        return value if isinstance(value, str) else show(value)

    alone = _PLACEHOLDER.fullmatch(template)
    return value_of(alone) if alone else _PLACEHOLDER.sub(text_of, template)


def _placeholder(match: re.Match[str]) -> Placeholder:
    kind = match["name_kind"] or match["brace_kind"] or "generate"
    return Placeholder(kind, match["name"] or match["field"] or match["generator"], match[0])
