"""Fixture handles: which of a seller's entities may stand for one, and its id in requests."""

from collections.abc import Iterator

from adcp_grade.core import paths
from adcp_grade.core.errors import UsageError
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
)
from adcp_grade.spec.schemas import Schemas
from adcp_grade.spec.tasks import CONTROLLER
from adcp_grade.storyboard.checks.formats import satisfies
from adcp_grade.suite.model import MatchClause

_PRODUCT, _PRICING = "product", "product_pricing_option"
# The test controller's schema does not say which of its parameters are ids.
_IDS = {"product_id": {"x-entity": _PRODUCT}, "pricing_option_id": {"x-entity": _PRICING}}
_CONTROLLER_SCHEMA = {"properties": {"params": {"properties": _IDS}}}

Located = tuple[Json, str]  # a schema, and the file that its `#/` references point into


def matches(candidate: Json, clauses: list[MatchClause]) -> bool:
    return all(_holds(clause, paths.resolve_pointer(candidate, clause.path)) for clause in clauses)


def _holds(clause: MatchClause, value: Json) -> bool:
    if clause.operator == "equals":
        return same(value, clause.value)
    if clause.operator == "present":
        return value is not MISSING and value is not None
    if clause.operator == "contains_all":
        return isinstance(value, list) and all(among(v, value) for v in as_list(clause.value))
    if clause.operator == "any_match":
        return any(matches(item, clause.where) for item in as_list(value))
    return isinstance(value, dict) and satisfies(as_object(clause.value), value)


class Handles:
    """The seller's ids for the handles that were discovered, from their resolution records."""

    def __init__(self, resolutions: list[JsonObject], schemas: Schemas | None) -> None:
        self._schemas = schemas
        self._products: dict[str, str] = {}
        self._pricing: dict[str, dict[str, str]] = {}  # by handle, then by product
        for record in resolutions:
            ids = as_object(record.get("seller_ids"))
            if ids and record["fixture_type"] == "product":
                self._products[record["handle"]] = ids["product_id"]
            elif ids and record["fixture_type"] == "pricing_option":
                # A request may name the product by its handle, or by an id that it captured.
                products = (record["product_handle"], ids["product_id"])
                scopes = self._pricing.setdefault(record["handle"], {})
                scopes.update(dict.fromkeys(products, ids["pricing_option_id"]))
        self._any_discovered = any(each.get("strategy") == "discover" for each in resolutions)

    def replaced(self, task: str, request: JsonObject) -> JsonObject:
        """Only fields that the task's schema marks with `x-entity` are touched."""
        if not self._any_discovered:
            return request
        ref = as_text(self._schemas.task_entry(task).get("request_schema")) if self._schemas else ""
        schema = _CONTROLLER_SCHEMA if task == CONTROLLER else {"$ref": ref}
        return as_object(self._replaced(request, [(schema, "")], None))

    def _replaced(self, node: Json, declared: list[Located], product: str | None) -> Json:
        schemas = list(self._applicable(declared))
        if isinstance(node, dict):
            product = as_text(node.get("product_id")) or product
            fields = [(as_object(schema.get("properties")), file) for schema, file in schemas]
            return {
                key: self._replaced(value, [(f[key], at) for f, at in fields if key in f], product)
                for key, value in node.items()
            }
        if isinstance(node, list):
            items = [(schema.get("items"), file) for schema, file in schemas]
            return [self._replaced(item, items, product) for item in node]
        entities = [schema.get("x-entity") for schema, _ in schemas]
        if _PRODUCT in entities:
            return self._products.get(node, node)
        return self._pricing_id(node, product) if _PRICING in entities else node

    def _pricing_id(self, handle: Json, product: str | None) -> Json:
        scopes = self._pricing.get(handle, {})
        if product is not None:
            return scopes.get(product, handle)
        if len(set(scopes.values())) > 1:
            raise UsageError(f"The pricing handle '{handle}' needs a product_id beside it.")
        return next(iter(scopes.values()), handle)

    def _applicable(self, declared: list[Located]) -> Iterator[Located]:
        """These schemas, and each that they refer to or combine."""
        waiting, seen = list(declared), set()
        while waiting:
            schema, file = waiting.pop()
            if not isinstance(schema, dict) or id(schema) in seen:
                continue
            seen.add(id(schema))
            yield schema, file
            for keyword in ("allOf", "anyOf", "oneOf"):
                waiting += [(part, file) for part in objects_in(schema.get(keyword))]
            if self._schemas and (ref := as_text(schema.get("$ref"))):
                waiting.append(self._schemas.follow(ref, file))
