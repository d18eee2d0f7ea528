"""Assets that fit one of the agent's own formats, and copies with one fault each."""

from collections.abc import Callable

from adcp_grade.core import paths
from adcp_grade.core.jsonvalue import (
    Json,
    JsonObject,
    as_object,
    as_text,
    is_number,
    objects_in,
    strings_in,
)

_SITE = "https://acmeoutdoor.example"
_TEXT = "Summit sale"
_MACROS = "t={TIMESTAMP}&cb={CACHEBUSTER}&c={CLICK_URL}&r={REDIRECT_URL}"
_USUAL: JsonObject = {"width": 300, "height": 250, "duration_ms": 15_000}
_POSITIONS = ("audio", "subtitle", "end_card", "pre_roll", "companion", "overlay", "footer")
_STILL = ("image", "text", "markdown", "url")
_WITH_SOUND = ("audio", "video", "vast", "daast")
_LONGEST_TEXT = 5000  # a limit comes from the agent, and must not decide the size of a request
_MOST_FORMATS, _MOST_SLOTS = 200, 50
_FIXED_ASSETS: dict[str, JsonObject] = {
    "html": {"content": f"<p>{_TEXT}</p>"},
    "css": {"content": "p { margin: 0 }"},
    "javascript": {"content": "void 0;"},
    "vast": {"delivery_type": "url", "url": f"{_SITE}/vast.xml"},
    "daast": {"delivery_type": "url", "url": f"{_SITE}/daast.xml"},
    "brief": {"name": _TEXT},
}

# A slot's asset with a fault in it, or None if the slot's limits leave no room for that fault.
Spoiler = Callable[[JsonObject, JsonObject], JsonObject | None]


def format_samples(formats: Json) -> JsonObject:
    """`valid` and `second` fit two formats. Each other entry differs from a valid one in one way.

    An entry has a `manifest`, and the `slot` that was changed. One that no format allows is absent.
    """
    listed = objects_in(formats)[:_MOST_FORMATS]
    small = [each for each in listed if len(objects_in(each.get("assets"))) <= _MOST_SLOTS]
    fitted = [(each, _manifest(each)) for each in small]
    usable = [(described, manifest) for described, manifest in fitted if manifest["assets"]]
    # An image is the likeliest to be taken, and a generative format may make what is left out.
    usable.sort(key=lambda pair: (not _required_slots(pair[0]), not _has_image(pair[1])))
    plain = [pair for pair in usable if not _is_generative(pair[0])]
    samples: JsonObject = {}
    for name, (_, manifest) in zip(("valid", "second"), plain, strict=False):
        samples[name] = {"manifest": manifest}
    if plain:
        samples |= _misshapen(*plain[0])
    for name, spoil in _SPOILERS.items():
        candidates = usable if name == "undisclosable" else plain
        if sample := _first_spoilt(candidates, spoil):
            samples[name] = sample
    if "undisclosable" not in samples and (sample := _spoken_on_a_still(plain)):
        samples["undisclosable"] = sample
    return samples


def _spoken_on_a_still(candidates: list[tuple[JsonObject, JsonObject]]) -> JsonObject | None:
    """A format that is made of pictures and text cannot speak, though it may not say so."""
    for described, manifest in candidates:
        kinds = {as_text(slot.get("asset_type")) for slot in objects_in(described.get("assets"))}
        is_still = _has_image(manifest) and kinds.isdisjoint(_WITH_SOUND)
        is_still &= all(each["asset_type"] in _STILL for each in manifest["assets"].values())
        if is_still and "audio" not in _disclosure_positions(described):
            brief = {"asset_type": "brief", **_FIXED_ASSETS["brief"], **_disclosure_at("audio")}
            return _changed(manifest, "brief", brief)
    return None


def _has_image(manifest: JsonObject) -> bool:
    return any(asset["asset_type"] == "image" for asset in manifest["assets"].values())


def _is_generative(described: JsonObject) -> bool:
    kinds = [slot.get("asset_type") for slot in objects_in(described.get("assets"))]
    return "brief" in kinds or bool(described.get("output_format_ids"))


def _required_slots(described: JsonObject) -> list[JsonObject]:
    return [slot for slot in objects_in(described.get("assets")) if slot.get("required") is True]


def _manifest(described: JsonObject) -> JsonObject:
    """It has no assets if one that the format requires cannot be made."""
    format_id = as_object(described.get("format_id"))
    parameters = strings_in(described.get("accepts_parameters"))
    if "dimensions" in parameters:
        format_id = {"width": _USUAL["width"], "height": _USUAL["height"], **format_id}
    if "duration" in parameters:
        format_id = {"duration_ms": _USUAL["duration_ms"], **format_id}
    slots = _required_slots(described) or objects_in(described.get("assets"))[:1]
    assets = {as_text(s.get("asset_id")): _asset(s, described, format_id) for s in slots}
    is_whole = format_id and all(assets) and all(assets.values())
    return {"format_id": format_id, "assets": assets if is_whole else {}}


def _asset(slot: JsonObject, described: JsonObject, format_id: JsonObject) -> JsonObject | None:
    kind, limits = as_text(slot.get("asset_type")), as_object(slot.get("requirements"))
    usual = _USUAL | as_object(paths.resolve(described, "renders[0].dimensions")) | format_id
    size = {side: _within(limits, side, usual[side]) for side in ("width", "height")}
    length = {"duration_ms": _within(limits, "duration_ms", usual["duration_ms"])}
    fields: JsonObject | None
    if kind == "image":
        fields = {"url": _file(limits, "formats", "png"), **size, "alt_text": _TEXT}
    elif kind == "video":
        fields = {"url": _file(limits, "containers", "mp4"), **size, **length}
    elif kind == "audio":
        fields = {"url": _file(limits, "formats", "mp3"), **length}
    elif kind in ("text", "markdown"):
        fitting = _TEXT.ljust(_within(limits, "length", len(_TEXT), _LONGEST_TEXT), "!")
        fitting = fitting[: _within(limits, "length", len(fitting))]
        fields = {"content": next(iter(strings_in(limits.get("allowed_values"))), fitting)}
    elif kind == "url":
        domain = next(iter(strings_in(limits.get("allowed_domains"))), "")
        is_tracker = "tracker" in as_text(limits.get("role") or slot.get("asset_id"))
        url_type = "tracker_pixel" if is_tracker else "clickthrough"
        fields = {"url": f"https://{domain}/" if domain else f"{_SITE}/", "url_type": url_type}
    else:
        fields = _FIXED_ASSETS.get(kind)
    return fields and {"asset_type": kind, **fields}


def _file(limits: JsonObject, key: str, usual: str) -> str:
    allowed = strings_in(limits.get(key)) or [usual]
    return f"{_SITE}/summit.{usual if usual in allowed else allowed[0]}"


def _bound(limits: JsonObject, end: str, measure: str) -> int | None:
    """Some agents state an exact measure, such as `width`, in place of its two bounds."""
    value: Json = limits.get(f"{end}_{measure}", limits.get(measure))
    return int(value) if is_number(value) and 0 < value < 2**31 else None


def _within(limits: JsonObject, measure: str, usual: Json, ceiling: int = 2**31) -> int:
    wanted = _bound({measure: usual}, "max", measure) or _USUAL.get(measure, 1)
    at_least = max(wanted, _bound(limits, "min", measure) or 1)
    return min(at_least, _bound(limits, "max", measure) or ceiling, ceiling)


def _changed(manifest: JsonObject, slot: str, asset: JsonObject | None) -> JsonObject:
    assets = {name: each for name, each in (manifest["assets"] | {slot: asset}).items() if each}
    return {"manifest": manifest | {"assets": assets}, "slot": slot}


def _misshapen(described: JsonObject, manifest: JsonObject) -> JsonObject:
    """The faults that need no limit on a slot."""
    assets = manifest["assets"]
    # A logo may be filled in from the brand, so another slot is spoilt if there is one.
    main = min(assets, key=lambda name: "logo" in name)
    text = {"asset_type": "text", "content": _TEXT}
    picture = _asset({"asset_type": "image"}, {}, {})
    is_visual = assets[main]["asset_type"] in ("image", "video", "audio")
    unknown_format = manifest["format_id"] | {"id": "no_such_format"}
    samples = {
        "wrong_asset_type": _changed(manifest, main, text if is_visual else picture),
        "unknown_asset": _changed(manifest, "no_such_asset", text),
        "unknown_format": {"manifest": manifest | {"format_id": unknown_format}},
    }
    if _required_slots(described):
        samples["missing_asset"] = _changed(manifest, main, None)
    return samples


def _first_spoilt(
    candidates: list[tuple[JsonObject, JsonObject]], spoil: Spoiler
) -> JsonObject | None:
    for described, manifest in candidates:
        positions = _disclosure_positions(described)
        for slot in objects_in(described.get("assets")):
            name, asset = as_text(slot.get("asset_id")), _asset(slot, described, {})
            limits = as_object(slot.get("requirements"))
            asset = manifest["assets"].get(name, asset)
            if name and asset and (spoilt := spoil(asset, limits | {"positions": positions})):
                return _changed(manifest, name, asset | spoilt) | {"limits": limits}
    return None


def _disclosure_positions(described: JsonObject) -> list[str]:
    capable = paths.resolve_all(described, "disclosure_capabilities[*].position")
    return strings_in(capable) or strings_in(described.get("supported_disclosure_positions"))


def _outside(limits: JsonObject, measure: str) -> JsonObject | None:
    """Too little is the surer fault, since an image that is too large may be a denser one."""
    least, most = _bound(limits, "min", measure), _bound(limits, "max", measure)
    if least and least > 3:
        return {measure: least // 3}
    return {measure: 7 * most + 1} if most else None


def _wrong_size(asset: JsonObject, limits: JsonObject) -> JsonObject | None:
    is_in_pixels = asset["asset_type"] == "image" and limits.get("unit", "px") == "px"
    return _outside(limits, "width") if is_in_pixels else None


def _wrong_duration(asset: JsonObject, limits: JsonObject) -> JsonObject | None:
    return _outside(limits, "duration_ms") if "duration_ms" in asset else None


def _long_text(asset: JsonObject, limits: JsonObject) -> JsonObject | None:
    most = _bound(limits, "max", "length")
    if asset["asset_type"] != "text" or not most or most > _LONGEST_TEXT:
        return None
    return {"content": _TEXT.ljust(most + 20, "!")}


def _value_not_allowed(asset: JsonObject, limits: JsonObject) -> JsonObject | None:
    """Another case of an allowed value breaks no other limit."""
    allowed = strings_in(limits.get("allowed_values"))
    if asset["asset_type"] != "text" or not allowed or allowed[0].swapcase() in allowed:
        return None
    return {"content": allowed[0].swapcase()}


def _template_text(asset: JsonObject, limits: JsonObject) -> JsonObject | None:
    """No fault: the allowed values apply once the token is filled in."""
    has_choices = asset["asset_type"] == "text" and limits.get("allowed_values")
    return {"content": "{{name}}"} if has_choices else None


def _macros(asset: JsonObject, limits: JsonObject) -> JsonObject | None:
    """No fault: an agent must take these."""
    if asset["asset_type"] != "url" or limits.get("macro_support") is False:
        return None
    url = f"{asset['url']}?{_MACROS}"
    return {"url": url} if _within(limits, "length", len(url)) >= len(url) else None


def _undisclosable(asset: JsonObject, limits: JsonObject) -> JsonObject | None:
    lacking = [position for position in _POSITIONS if position not in limits["positions"]]
    if asset["asset_type"] != "brief" or not limits["positions"] or not lacking:
        return None
    return _disclosure_at(lacking[0])


def _disclosure_at(position: str) -> JsonObject:
    return {
        "compliance": {"required_disclosures": [{"text": "Terms apply.", "position": position}]}
    }


_SPOILERS: dict[str, Spoiler] = {
    "wrong_size": _wrong_size,
    "wrong_duration": _wrong_duration,
    "long_text": _long_text,
    "value_not_allowed": _value_not_allowed,
    "template_text": _template_text,
    "macros": _macros,
    "undisclosable": _undisclosable,
}
