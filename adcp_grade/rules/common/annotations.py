"""The constraints that schemas state in `x-adcp-validation`, as JSON Schema cannot express them."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from adcp_grade.core import paths
from adcp_grade.core.jsonvalue import (
    MISSING,
    Json,
    JsonObject,
    among,
    as_list,
    as_object,
    as_text,
    objects_in,
    same,
    strings_in,
)
from adcp_grade.rules.base import Call, Findings, Group, expect
from adcp_grade.rules.values import digest
from adcp_grade.spec.annotations import Annotated

rule = Group("envelope", "reference/schema-extensions")


class Field(NamedTuple):
    """An annotated field of a reply. Its value is None if it is absent."""

    path: str
    value: Json
    holder: Json
    call: Call

    def other(self, path: str) -> Json:
        """A bare name is a sibling's, and a dotted path starts at the root."""
        return paths.resolve(self.call.reply if "." in path else self.holder, path)


def _is_filled(value: Json) -> bool:
    return value is not MISSING and value not in (None, False, "", [], {})


_TESTS: dict[str, Callable[[Json, Json], bool]] = {
    "equals": same,
    "non_empty": lambda value, wanted: _is_filled(value) == wanted,
    "any_subfield_present": lambda value, wanted: bool(as_object(value)) == wanted,
    "contains_item": lambda value, item: among(item, as_list(value)),
}


def _holds(condition: JsonObject, field: Field) -> bool:
    """A test that we do not know never holds."""
    if "any_of" in condition:
        return any(_holds(each, field) for each in objects_in(condition["any_of"]))
    if "all_of" in condition:
        return all(_holds(each, field) for each in objects_in(condition["all_of"]))
    value = field.other(as_text(condition.get("field")))
    return any(test(value, condition[name]) for name, test in _TESTS.items() if name in condition)


def _required_when(field: Field, condition: Json) -> Findings:
    if _holds(as_object(condition), field):
        message = "Other fields of the reply make it required."
        yield expect(field.value is not None, field.path, message, condition)


def _forbidden_when(field: Field, condition: Json) -> Findings:
    if _holds(as_object(condition), field):
        message = "Other fields of the reply rule it out."
        yield expect(not _is_filled(field.value), field.path, message, condition, field.value)


def _must_equal_when(field: Field, condition: Json) -> Findings:
    if _holds(as_object(condition), field):
        wanted, message = condition.get("value"), "Other fields of the reply call for this value."
        yield expect(same(field.value, wanted), field.path, message, wanted, field.value)


def _required_for_request(field: Field, condition: Json) -> Findings:
    """The field's own description asks it only of an agent that versions its feed."""
    terms, call = as_object(condition), field.call
    if call.subject.profile.capability("wholesale_feed_versioning.supported") is not True:
        return
    name = as_text(terms.get("request_field"))
    if call.task == terms.get("task") and same(call.request.get(name), terms.get("equals")):
        message = f"The request's {name} makes it required."
        yield expect(field.value is not None, field.path, message)


def _subset_of(field: Field, path: Json) -> Findings:
    whole = as_list(field.other(as_text(path)))
    for item in as_list(field.value):
        yield expect(among(item, whole), field.path, f"An item is not in {path}.", whole, item)


def _disjoint_with(field: Field, named: Json) -> Findings:
    for path in strings_in(named) or strings_in([named]):
        others = set(map(digest, as_list(field.other(path))))
        for item in as_list(field.value):
            message = f"An item is also in {path}."
            yield expect(digest(item) not in others, field.path, message, actual=item)


def _unique_item_properties(field: Field, names: Json) -> Findings:
    for name in strings_in(names):
        values = [item[name] for item in objects_in(field.value) if name in item]
        if values:
            is_unique = len(set(map(digest, values))) == len(values)
            yield expect(is_unique, field.path, f"Two items have one {name}.", actual=values)


def _member_of(field: Field, terms: Json) -> Findings:
    name, array = (as_text(as_object(terms).get(key)) for key in ("field", "array_field"))
    fields = as_object(field.value)
    if name in fields and array in fields:
        is_member = among(fields[name], as_list(fields[array]))
        message = f"It is not in {array}."
        yield expect(is_member, f"{field.path}.{name}", message, fields[array], fields[name])


def _map_keys_subset_of_array(field: Field, terms: Json) -> Findings:
    name, array = (as_text(as_object(terms).get(key)) for key in ("map_field", "array_field"))
    fields = as_object(field.value)
    allowed = set(strings_in(fields.get(array)))
    for key in as_object(fields.get(name)):
        yield expect(
            key in allowed, f"{field.path}.{name}", f"A key is not in {array}.", actual=key
        )


# By the annotation's key. The specification has readers ignore the keys that they do not know.
_CONSTRAINTS: dict[str, Callable[[Field, Json], Findings]] = {
    "required_when": _required_when,
    "forbidden_when": _forbidden_when,
    "must_equal_when": _must_equal_when,
    "required_for_wholesale_request": _required_for_request,
    "subset_of": _subset_of,
    "disjoint_with": _disjoint_with,
    "unique_item_properties": _unique_item_properties,
    "member_of": _member_of,
    "map_keys_subset_of_array": _map_keys_subset_of_array,
}


def _annotated(node: Annotated, field: Field) -> Iterator[tuple[Field, JsonObject]]:
    """Absent fields too, since an annotation may require one whose parent is left out."""
    for constraints in node.constraints:
        yield field, constraints
    for name, child in node.children:
        if name is None:
            for index, item in enumerate(as_list(field.value)):
                inner = Field(f"{field.path}[{index}]", item, field.value, field.call)
                yield from _annotated(child, inner)
        else:
            path = f"{field.path}.{name}".removeprefix(".")
            value = as_object(field.value).get(name)
            yield from _annotated(child, Field(path, value, field.value, field.call))


@rule.on("result", "A reply meets the x-adcp-validation constraints of its schemas", since="3.1")
def annotated_constraints_hold(call: Call) -> Findings:
    schemas = call.subject.schemas
    # `fields` and `protocols` ask for a part of the reply.
    is_part = call.request.keys() & {"fields", "protocols"}
    if not schemas or is_part or not call.asks_for_graded_release:
        return
    root = schemas.annotations.of(schemas.response_ref(call.task) or "")
    if root is None or not call.reply:
        return
    for field, constraints in _annotated(root, Field("", call.reply, None, call)):
        for key in constraints.keys() & _CONSTRAINTS.keys():
            for breach in _CONSTRAINTS[key](field, constraints[key]):
                yield breach and breach._replace(case=key)
