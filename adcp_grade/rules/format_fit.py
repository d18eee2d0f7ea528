"""Whether a manifest, or a canonical declaration, fits the definition of a named format."""

from collections.abc import Iterator

from adcp_grade.core import paths
from adcp_grade.core.finding import Breach
from adcp_grade.core.jsonvalue import (
    Json,
    JsonObject,
    as_list,
    as_object,
    as_text,
    is_number,
    objects_in,
    strings_in,
)

_SERVING_TAGS = ("html", "javascript", "vast", "daast")
_INPUTS = ("brief", "catalog")  # an agent may hand these back beside what it made of them
_KINDS = {
    **dict.fromkeys(("image", "html5", "display_tag"), "display"),
    **dict.fromkeys(("video_hosted", "video_vast"), "video"),
    **dict.fromkeys(("audio_hosted", "audio_daast"), "audio"),
}
# The first that a format requires decides, since a film may come with a companion banner.
_MEDIA = {"video": "video", "vast": "video", "audio": "audio", "daast": "audio", "image": "display"}
# A canonical parameter, and the requirement of the main slot that it narrows.
_CHOICES = {"image_formats": "formats", "containers": "containers", "video_codecs": "codecs"}


def manifest_faults(manifest: JsonObject, described: JsonObject) -> Iterator[Breach]:
    """The paths start in the manifest."""
    assets, slots = as_object(manifest.get("assets")), objects_in(described.get("assets"))
    named = {as_text(slot.get("asset_id")): slot for slot in slots}
    kinds = {name: as_object(asset).get("asset_type") for name, asset in assets.items()}
    # A tag stands for the assets that were built into it.
    has_tag = any(kind in _SERVING_TAGS for kind in kinds.values())
    for name, slot in named.items():
        if name in assets:
            if problem := _misfit(assets[name], slot):
                message = f"The asset {problem}."
                yield Breach(f"assets.{name}", message, slot, assets[name], case="misfit")
        elif name and slot.get("required") is True and not has_tag:
            message = "A required asset is missing."
            yield Breach("assets", message, name, list(assets), case="missing")
    # A repeatable group has no asset_id, and its keys are numbered.
    if named and all(named):
        for name, kind in kinds.items():
            if name not in named and kind not in (*_SERVING_TAGS, *_INPUTS):
                message = "The format has no such asset."
                yield Breach("assets", message, list(named), name, case="unknown")


def _misfit(asset: Json, slot: JsonObject) -> str | None:
    limits = as_object(slot.get("requirements"))
    if not isinstance(asset, dict):
        return "is not a single object"
    if asset.get("asset_type") != slot.get("asset_type"):
        return "is of another type than its slot"
    if not all(_is_within(asset.get(side), side, limits) for side in ("width", "height")):
        return "is outside its slot's size"
    if not _is_within(asset.get("duration_ms"), "duration_ms", limits):
        return "is outside its slot's length"
    text, most = as_text(asset.get("content")), limits.get("max_length")
    if "{{" in text:  # a template is judged once it is filled in
        return None
    if isinstance(most, int) and len(text) > most:
        return "is longer than its slot allows"
    allowed = strings_in(limits.get("allowed_values"))
    return "is none of its slot's values" if allowed and text not in allowed else None


def _is_within(value: Json, measure: str, limits: JsonObject) -> bool:
    if not is_number(value) or limits.get("unit", "px") != "px":
        return True
    least, most = limits.get(f"min_{measure}"), limits.get(f"max_{measure}")
    return not (is_number(least) and value < least) and not (is_number(most) and value > most)


def medium_of_kind(kind: Json) -> str | None:
    """`display`, `video` or `audio`. None for a canonical kind that mixes them."""
    return _KINDS.get(as_text(kind))


def medium_of_assets(described: JsonObject) -> str | None:
    kinds = [slot.get("asset_type") for slot in _required_slots(described)]
    return next((medium for kind, medium in _MEDIA.items() if kind in kinds), None)


def _required_slots(described: JsonObject) -> list[JsonObject]:
    return [slot for slot in objects_in(described.get("assets")) if slot.get("required") is True]


def declaration_conflicts(declaration: JsonObject, described: JsonObject) -> Iterator[Breach]:
    """Where it allows what the format does not. The paths start in the declaration."""
    kind, params = declaration.get("format_kind"), as_object(declaration.get("params"))
    medium, annotated = medium_of_kind(kind), paths.resolve(described, "canonical.kind")
    if not medium:
        return
    # Any other source may make sound or film from a picture.
    is_uploaded = params.get("asset_source", "buyer_uploaded") == "buyer_uploaded"
    theirs = medium_of_assets(described)
    if medium_of_kind(annotated) and annotated != kind:
        message = "The named format is of another kind."
        yield Breach("format_kind", message, annotated, kind, case="kind")
    elif is_uploaded and theirs not in (None, medium):
        message = "The named format is another medium."
        yield Breach("format_kind", message, theirs, kind, case="medium")
    slots = _required_slots(described)
    main = [slot for slot in slots if _MEDIA.get(as_text(slot.get("asset_type"))) == medium]
    if len(main) == 1:
        limits = as_object(main[0].get("requirements"))
        for name in _widened(params, limits):
            message = "It allows what the named format does not."
            yield Breach(f"params.{name}", message, limits, params[name], case="wider")


def _widened(params: JsonObject, limits: JsonObject) -> Iterator[str]:
    for name, measure in (
        ("width", "width"),
        ("height", "height"),
        ("duration_ms_exact", "duration_ms"),
        ("duration_ms_range", "duration_ms"),
        ("max_file_size_kb", "file_size_kb"),
    ):
        values = as_list(params.get(name)) or [params.get(name)]
        if not all(_is_within(value, measure, limits) for value in values):
            yield name
    for name, requirement in _CHOICES.items():
        allowed = _spellings(limits.get(requirement))
        if allowed and not _spellings(params.get(name)) <= allowed:
            yield name


def _spellings(choices: Json) -> set[str]:
    return {each.casefold().replace("jpeg", "jpg") for each in strings_in(choices)}
