"""Checks that hold a reply to the formats which the agent listed earlier in the storyboard."""

from adcp_grade.core import paths
from adcp_grade.core.jsonvalue import JsonObject, as_object, as_text, objects_in, strings_in
from adcp_grade.results.records import ValidationResult
from adcp_grade.storyboard.checks.base import CHECKS, Evidence, failed, not_graded, passed
from adcp_grade.storyboard.checks.formats import listed_format, size_fits
from adcp_grade.suite.model import Validation

_SERVING_TAGS = ("html", "javascript", "vast", "daast")
_PARAMETERS = {"dimensions": "width", "duration": "duration_ms"}
_SIZE_BOUNDS = ("min_width", "max_width", "min_height", "max_height")


def _definition(format_id: JsonObject, evidence: Evidence) -> JsonObject:
    return listed_format(evidence.context.get("formats"), format_id)


@CHECKS.register("manifest_fits_format")
def manifest_fits_format(validation: Validation, evidence: Evidence) -> ValidationResult:
    manifest = as_object(paths.resolve(evidence.data, validation.path or ""))
    described = _definition(as_object(manifest.get("format_id")), evidence)
    if not described:
        return not_graded("The reply has no manifest of a listed format.")
    assets = {name: as_object(asset) for name, asset in as_object(manifest.get("assets")).items()}
    # A tag stands for the assets that were built into it.
    has_tag = any(asset.get("asset_type") in _SERVING_TAGS for asset in assets.values())
    for slot in objects_in(described.get("assets")):
        name = as_text(slot.get("asset_id"))
        if assets.get(name):
            if problem := _misfit(assets[name], slot):
                return failed(f"The asset {name} {problem}.", expected=slot, actual=assets[name])
        elif name and name not in assets and slot.get("required") is True and not has_tag:
            return failed("A required asset is missing.", expected=name, actual=list(assets))
    return passed()


def _misfit(asset: JsonObject, slot: JsonObject) -> str | None:
    limits = as_object(slot.get("requirements"))
    if asset.get("asset_type") != slot.get("asset_type"):
        return "is of another type than its slot"
    bounds = {key: limits[key] for key in _SIZE_BOUNDS if key in limits}
    if limits.get("unit", "px") == "px" and not size_fits(asset, bounds):
        return "is outside its slot's size"
    most = limits.get("max_length")
    if isinstance(most, int) and len(as_text(asset.get("content"))) > most:
        return "is longer than its slot allows"
    return None


@CHECKS.register("templates_are_filled")
def templates_are_filled(validation: Validation, evidence: Evidence) -> ValidationResult:
    """Each format id at `path` that names a template format gives a parameter of it."""
    outcome = not_graded("No template format is named.")
    for format_id in objects_in(paths.resolve_all(evidence.data, validation.path or "")):
        accepted = strings_in(_definition(format_id, evidence).get("accepts_parameters"))
        fields = [_PARAMETERS[name] for name in accepted if name in _PARAMETERS]
        if fields and format_id.keys().isdisjoint(fields):
            return failed("A template format has no parameters.", expected=fields, actual=format_id)
        if fields:
            outcome = passed()
    return outcome
