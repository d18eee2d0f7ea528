"""Creatives that fit the agent's formats. `$build_assets_from_format` fills slots from the kit."""

import re
from collections.abc import Iterator

from adcp_grade.core import paths
from adcp_grade.core.jsonvalue import (
    Json,
    JsonObject,
    as_object,
    as_text,
    is_number,
    objects_in,
    show,
    strings_in,
    walk,
)
from adcp_grade.results.skips import SkipStep
from adcp_grade.spec.schemas import Schemas
from adcp_grade.storyboard import templates
from adcp_grade.storyboard.checks.formats import listed_format, size_fits
from adcp_grade.suite.model import Step

DIRECTIVE = "$build_assets_from_format"

# The kit's text for each slot id. An unlisted slot, such as `disclaimer`, is never guessed at.
_TEXT_SLOTS = {
    **dict.fromkeys(("headline", "headlines", "title"), "headlines"),
    **dict.fromkeys(("description", "descriptions", "body_text", "primary_text"), "descriptions"),
    **dict.fromkeys(("cta", "cta_text", "call_to_action"), "cta"),
}
_PLACEHOLDER_URL = re.compile(r"https://your-[a-z-]+\.example\.com/?")
_SIDES = ("width", "height")
_CODE_URL_SLOTS = ("tag_url",)  # a landing page is no ad tag


class AssetBuilder:
    def __init__(self, kit: JsonObject, context: JsonObject, schemas: Schemas | None) -> None:
        self._stock = as_object(kit.get("assets"))
        self._context = context
        self._schemas = schemas

    def expand(self, node: Json, format_kind: str = "") -> Json:
        """A filled request with each directive replaced. Raises SkipStep if one cannot be."""
        if isinstance(node, list):
            return [self.expand(item, format_kind) for item in node]
        if not isinstance(node, dict):
            return node
        if DIRECTIVE in node:
            return self._build(node[DIRECTIVE], format_kind)
        format_kind = as_text(node.get("format_kind")) or format_kind
        return {key: self.expand(value, format_kind) for key, value in node.items()}

    def preflight(self, steps: list[Step], resolve: templates.Resolver) -> None:
        """Raise SkipStep now for a later step whose format is known and cannot be served."""
        for step in steps:
            for _, node in walk(step.sample_request):
                if DIRECTIVE in as_object(as_object(node).get("assets")):
                    creative = {key: node.get(key) for key in ("format_kind", "assets")}
                    try:
                        self.expand(templates.fill(creative, resolve))
                    except templates.UnresolvedError:
                        continue  # not captured yet
                    except SkipStep as error:
                        if error.skip.reason == "fixture_unavailable":
                            raise

    def _build(self, described: Json, format_kind: str) -> JsonObject:
        if not isinstance(described, dict):
            raise SkipStep(
                "prerequisite_failed", f"{DIRECTIVE} got no format, but {show(described)}."
            )
        is_legacy = "agent_url" in described and "id" in described
        slots = self._legacy_slots(described) if is_legacy else self._slots(described, format_kind)
        return {name: self._asset(name, slot) for name, slot in slots}

    def _slots(self, params: JsonObject, format_kind: str) -> Iterator[tuple[str, JsonObject]]:
        slots = params.get("slots")
        if slots is None:
            ref = f"formats/canonical/{format_kind or 'image'}.json"
            schema = self._schemas.document(ref) if self._schemas else None
            slots = paths.resolve(schema, "properties.slots.default")
        if not isinstance(slots, list):
            raise _unavailable("*", format_kind, "the format declares no slots")
        for slot in objects_in(slots):
            if slot.get("required") is True:
                yield as_text(slot.get("asset_group_id")), {**params, **slot}

    def _legacy_slots(self, format_id: JsonObject) -> Iterator[tuple[str, JsonObject]]:
        described = listed_format(self._context.get("formats"), format_id)
        if not described:
            detail = f"list_creative_formats did not return the format {show(format_id['id'])}."
            raise SkipStep("prerequisite_failed", detail)
        size = as_object(paths.resolve(described, "renders[0].dimensions")) | format_id
        for slot in objects_in(described.get("assets")):
            limits = as_object(slot.get("requirements"))
            if slot.get("required") is True:
                own_size = any(key.endswith(_SIDES) for key in limits)
                fixed = {k: v for k, v in size.items() if k in _SIDES and not own_size}
                name = as_text(slot.get("asset_id") or slot.get("asset_group_id"))
                yield name, {**fixed, **limits, **slot}

    def _asset(self, name: str, slot: JsonObject) -> JsonObject:
        kind, count = as_text(slot.get("asset_type")), slot.get("min")
        if is_number(slot.get("min")) and slot["min"] > 1:
            raise _unavailable(name, kind, f"it takes at least {count} assets")
        if kind == "image":
            for image in objects_in(self._stock.get("images")):
                if size_fits(image, slot):
                    shown = {key: image.get(key) for key in ("url", "width", "height")}
                    return {"asset_type": kind, **shown}
            size = {k: v for k, v in slot.items() if k.endswith(("width", "height", "sizes"))}
            raise _unavailable(name, kind, f"the kit has no image of {show(size)}")
        if kind == "url" and self._stock.get("click_url") and name not in _CODE_URL_SLOTS:
            return {"asset_type": kind, "url": self._stock["click_url"]}
        if kind == "text":
            limit = slot.get("max_chars") or slot.get("max_length")
            texts = as_object(self._stock.get("text")).get(_TEXT_SLOTS.get(name, ""))
            for text in strings_in(texts):
                if not isinstance(limit, int | float) or len(text) <= limit:
                    return {"asset_type": kind, "content": text}
            within = f" within {limit} characters" if limit else ""
            raise _unavailable(name, kind, f"the kit has no text for it{within}")
        raise _unavailable(name, kind, "the kit has no such asset")


def uses_directive(step: Step) -> bool:
    return DIRECTIVE in show(step.sample_request)


def with_listed_formats(request: JsonObject, formats: Json) -> JsonObject:
    """A format at a placeholder address means the one that the agent lists under that id."""
    addresses = {
        as_text(format_id.get("id")): format_id["agent_url"]
        for format_id in objects_in(paths.resolve_all(formats, "[*].format_id"))
        if as_text(format_id.get("agent_url"))
    }

    def fitted(node: Json) -> Json:
        if isinstance(node, list):
            return [fitted(item) for item in node]
        if not isinstance(node, dict):
            return node
        is_placeholder = _PLACEHOLDER_URL.fullmatch(as_text(node.get("agent_url")))
        if is_placeholder and as_text(node.get("id")) in addresses:
            return {**node, "agent_url": addresses[node["id"]]}
        return {key: fitted(value) for key, value in node.items()}

    return as_object(fitted(request)) if addresses else request


def _unavailable(name: str, kind: str, why: str) -> SkipStep:
    detail = (
        f"creative_asset_fixture_unavailable: slot {show(name)}, asset type {show(kind)}: {why}."
    )
    return SkipStep("fixture_unavailable", detail)
