"""`canonical_format_satisfaction`: a buy is accepted exactly when its formats fit its products."""

import math
import re
from collections.abc import Iterator
from fnmatch import fnmatchcase

from adcp_grade.core import paths, urls
from adcp_grade.core.exchange import Exchange
from adcp_grade.core.jsonvalue import (
    Json,
    JsonObject,
    among,
    as_list,
    as_object,
    as_text,
    is_number,
    objects_in,
    one_or_more,
    same,
    show,
)
from adcp_grade.results.records import ValidationResult
from adcp_grade.storyboard.checks.base import CHECKS, Evidence, failed, passed
from adcp_grade.storyboard.checks.outcome import describe_refusal
from adcp_grade.suite.model import Validation

_REGISTRY = "registries/v1-canonical-mapping.json"
_ABOUT_FORMATS = re.compile(r"(?<![a-z])format|selector|unsupported_feature", re.IGNORECASE)
_GATING = ("width", "height", "sizes", "duration_ms_exact", "duration_ms_range", "slots")

Selection = frozenset[int]  # indexes into a product's `format_options`


@CHECKS.register("canonical_format_satisfaction")
def canonical_format_satisfaction(validation: Validation, evidence: Evidence) -> ValidationResult:
    exchange, wanted = evidence.exchange, validation.value
    chosen = paths.resolve_all(exchange.request, validation.path or "packages") if exchange else []
    packages = [package for each in chosen for package in objects_in(one_or_more(each))]
    if not exchange or not packages or not isinstance(wanted, bool):
        return failed("The check needs `value: true` or `false`, and a request with packages.")
    for package in packages:
        if as_text(package.get("product_id")) not in evidence.products:
            return failed(f"No earlier reply held the product {show(package.get('product_id'))}.")
    registry = evidence.schemas.document(_REGISTRY) if evidence.schemas else None
    mappings = objects_in(as_object(registry).get("mappings"))
    fits = all(_package_fits(p, evidence.products[p["product_id"]], mappings) for p in packages)
    problem = _disagreement(wanted, fits, exchange)
    if not problem:
        return passed()
    actual: JsonObject = {"accepted": exchange.succeeded, "local_satisfied": fits}
    if exchange.refused:
        actual["rejection"] = describe_refusal(exchange)
    return failed(problem, expected={"accepted": wanted, "local_satisfied": wanted}, actual=actual)


def _disagreement(wanted: bool, fits: bool, exchange: Exchange) -> str | None:
    if fits != wanted:
        verb = "accepts" if fits else "does not accept"
        return f"The product, as the agent returned it, {verb} the package's formats."
    if exchange.succeeded != wanted:
        verb = "refused formats that fit" if wanted else "accepted formats that do not fit"
        return f"The agent {verb} the product."
    reasons = [exchange.error, exchange.fields.get("errors"), exchange.error_text]
    if not wanted and not _ABOUT_FORMATS.search(show(reasons)):
        return "The agent refused the buy, but not because of its formats."
    return None


def _package_fits(package: JsonObject, product: JsonObject, mappings: list[JsonObject]) -> bool:
    """Every selector that is present must resolve, and all to the same options."""
    options = objects_in(product.get("format_options"))
    legacy = objects_in(package.get("format_ids"))
    if not options and package.keys().isdisjoint(("format_option_refs", "format_kind")):
        return all(names_format(objects_in(product.get("format_ids")), ref) for ref in legacy)
    routes = [
        [_by_reference(ref, options) for ref in objects_in(package.get("format_option_refs"))],
        [_by_legacy_id(ref, options, mappings) for ref in legacy],
    ]
    if "format_kind" in package:
        routes.append([frozenset(i for i, o in enumerate(options) if satisfies(package, o))])
    selected = {frozenset().union(*route) for route in routes if route}
    return all(all(route) for route in routes) and len(selected) <= 1


def _by_reference(ref: JsonObject, options: list[JsonObject]) -> Selection:
    keys = ["format_option_id"]
    if ref.get("scope") == "publisher":
        keys.append("publisher_domain")
    return frozenset(
        index
        for index, option in enumerate(options)
        if all(key in ref and ref[key] == option.get(key) for key in keys)
    )


def names_format(format_ids: list[JsonObject], wanted: JsonObject) -> bool:
    def identity(ref: JsonObject) -> tuple[str, Json]:
        return urls.normalised(as_text(ref.get("agent_url"))), ref.get("id")

    return any(identity(ref) == identity(wanted) for ref in format_ids)


def listed_format(formats: Json, format_id: JsonObject) -> JsonObject:
    """Of a reply to `list_creative_formats`. Empty if none has that id."""
    for described in objects_in(formats):
        if names_format([as_object(described.get("format_id"))], format_id):
            return described
    return {}


def _by_legacy_id(
    ref: JsonObject, options: list[JsonObject], mappings: list[JsonObject]
) -> Selection:
    """The seller's own link comes first, then the registry's projection."""
    linked = frozenset(
        index
        for index, option in enumerate(options)
        if names_format(objects_in(option.get("v1_format_ref")), ref)
    )
    baseline = next(_projections(ref, mappings), None)
    if linked or baseline is None:
        return linked
    return frozenset(
        index
        for index, option in enumerate(options)
        if _passes_gates(baseline, option) and _narrows(_params(option), _params(baseline))
    )


def _projections(ref: JsonObject, mappings: list[JsonObject]) -> Iterator[JsonObject]:
    for mapping in mappings:
        glob = as_text(paths.resolve(mapping, "v1_pattern.format_id_glob"))
        if glob and fnmatchcase(as_text(ref.get("id")), glob):
            target = as_object(mapping.get("v2"))
            params = dict(as_object(target.get("parameters")))
            for rule in objects_in(target.get("parameter_mappings")):
                if (value := ref.get(rule["source_field"])) is not None:
                    is_set = rule.get("transform") == "singleton_array"
                    params[rule["target_parameter"]] = [value] if is_set else value
            yield {"format_kind": target.get("canonical"), "params": params}


def satisfies(offered: JsonObject, accepted: JsonObject) -> bool:
    """Whether all that one format declaration permits, the other accepts."""
    return _passes_gates(offered, accepted) and _narrows(_params(offered), _params(accepted))


def _params(declaration: JsonObject) -> JsonObject:
    return as_object(declaration.get("params"))


def _passes_gates(offered: JsonObject, accepted: JsonObject) -> bool:
    """A fixed size or a duration must be stated and met: leaving it out is not a wildcard."""
    ours, theirs = _params(offered), _params(accepted)
    sizes = objects_in(ours.get("sizes")) or [ours]
    (shortest, longest), (floor, ceiling) = _duration(ours), _duration(theirs)
    slots = {show(_slot(slot)) for slot in objects_in(ours.get("slots"))}
    needed = {show(_slot(s)) for s in objects_in(theirs.get("slots")) if s.get("required")}
    return (
        same(offered.get("format_kind"), accepted.get("format_kind"))
        and all(size_fits(size, theirs) for size in sizes)
        and floor <= shortest
        and longest <= ceiling
        and (not slots or needed <= slots)
    )


def _slot(slot: JsonObject) -> list[Json]:
    return [slot.get("asset_group_id"), slot.get("asset_type")]


def size_fits(size: JsonObject, limits: JsonObject) -> bool:
    """`limits` may hold `width` and `height`, a list of `sizes`, and `min_` and `max_` bounds."""
    sides = ("width", "height")
    fixed = [limits, *objects_in(limits.get("sizes"))]
    matches = [all(same(size.get(s), each[s]) for s in sides if s in each) for each in fixed]
    in_bounds = all(
        _number(limits.get(f"min_{side}"), 0) <= size[side] <= _number(limits.get(f"max_{side}"))
        for side in sides
        if is_number(size.get(side))
    )
    return matches[0] and any(matches[1:] or [True]) and in_bounds


def _number(value: Json, otherwise: float = math.inf) -> float:
    return float(value) if is_number(value) else otherwise


def _duration(params: JsonObject) -> tuple[float, float]:
    exact = params.get("duration_ms_exact")
    bounds = [exact, exact] if is_number(exact) else as_list(params.get("duration_ms_range"))
    low, high = bounds if len(bounds) == 2 else (None, None)
    return _number(low, 0), _number(high)


def _narrows(inner: JsonObject, outer: JsonObject) -> bool:
    """Each other parameter that both declare is at least as strict in `inner`."""
    shared = (inner.keys() & outer.keys()) - set(_GATING)
    return all(_is_within(name, inner[name], outer[name]) for name in shared)


def _is_within(name: str, inner: Json, outer: Json) -> bool:
    if isinstance(outer, list):
        return all(among(item, outer) for item in one_or_more(inner))
    if is_number(inner) and is_number(outer) and {"min", "max"} & set(name.split("_")):
        return bool(inner >= outer if "min" in name.split("_") else inner <= outer)
    return same(inner, outer)
