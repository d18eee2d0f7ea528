"""What a capture can `derive` from a reply: parts of requests that fit what the agent offers."""

from collections.abc import Callable

from adcp_grade.core import paths
from adcp_grade.core.jsonvalue import (
    MISSING,
    Json,
    JsonObject,
    as_list,
    as_object,
    as_text,
    is_number,
    objects_in,
    strings_in,
)
from adcp_grade.storyboard.plan.manifests import format_samples

_PROVENANCE_PARTS = ("digital_source_type", "disclosure_metadata", "embedded_provenance")
_NO_SUCH_VALUE = "no_such_value"
# Where a transformer lists its outputs, and the field of a build that names one.
_TARGETS = {
    "output_capability_ids": "target_capability_id",
    "output_format_ids": "target_format_id",
}
_IMAGE_SLOT = {"asset_group_id": "image_main", "asset_type": "image", "required": True}


def transformer_samples(transformers: Json) -> JsonObject:
    """`valid` holds the fields of a build by a transformer; each other entry has one fault.

    `expandable` names the parameters whose options the agent lists on request.
    """
    offered = objects_in(transformers)
    params = objects_in(paths.resolve_all(offered, "[*].params[*]"))
    samples: JsonObject = {}
    enumerable = [p.get("field") for p in params if p.get("value_source") == "enumerable"]
    if names := strings_in(enumerable):
        samples["expandable"] = sorted(set(names))
    for transformer in offered:
        if build := _build_by(transformer):
            faults = _config_faults(objects_in(transformer.get("params")))
            for name, (field, value) in faults.items():
                fields = build | {"config": build["config"] | {field: value}}
                samples[name] = {"fields": fields, "key": field}
            foreign = build | _foreign_target(transformer, offered)
            return samples | {"valid": {"fields": build}, "foreign_target": {"fields": foreign}}
    return samples


def _build_by(transformer: JsonObject) -> JsonObject | None:
    required = [p for p in objects_in(transformer.get("params")) if p.get("required") is True]
    config = {as_text(param.get("field")): _good_value(param) for param in required}
    if any(value is MISSING for value in config.values()):
        return None
    for output, target in _TARGETS.items():
        if outputs := as_list(transformer.get(output)):
            name = transformer.get("transformer_id")
            return {"transformer_id": name, target: outputs[0], "config": config}
    return None


def _foreign_target(transformer: JsonObject, offered: list[JsonObject]) -> JsonObject:
    """Another transformer's output is the better test, since the agent does know that one."""
    output = next(name for name in _TARGETS if as_list(transformer.get(name)))
    own = transformer[output]
    made_up = own[0] | {"id": _NO_SUCH_VALUE} if isinstance(own[0], dict) else _NO_SUCH_VALUE
    others = [each for each in paths.resolve_all(offered, f"[*].{output}[*]") if each not in own]
    return {_TARGETS[output]: [*others, made_up][0]}


def _good_value(param: JsonObject) -> Json:
    for path in ("default", "allowed_values[0]", "options[0].value", "minimum"):
        if (value := paths.resolve(param, path)) is not MISSING:
            return value
    return "Bright" if param.get("value_source") == "free_text" else MISSING


def _config_faults(params: list[JsonObject]) -> dict[str, tuple[str, Json]]:
    faults: dict[str, tuple[str, Json]] = {"unknown_key": ("no_such_key", True)}
    for param in params:
        field, source = as_text(param.get("field")), param.get("value_source")
        if source == "range" and is_number(param.get("maximum")):
            faults.setdefault("out_of_range", (field, param["maximum"] + 1000))
        elif source in ("inline", "enumerable") and param.get("type") == "string":
            faults.setdefault("unlisted_value", (field, _NO_SUCH_VALUE))
    return faults


def provenance_demands(products: Json) -> JsonObject:
    """What every one of these products demands, so that none could take a creative without it."""
    policies = [as_object(product.get("creative_policy")) for product in objects_in(products)]
    format_ids = paths.resolve(products, "[0].format_ids")
    if not policies or not as_list(format_ids):
        return {}
    is_required = all(policy.get("provenance_required") is True for policy in policies)
    lists_verifiers = all(policy.get("accepted_verifiers") for policy in policies)
    demands: JsonObject = {"provenance": is_required, "listed_verifier": lists_verifiers}
    for part in _PROVENANCE_PARTS:
        stated = [paths.resolve(p, f"provenance_requirements.require_{part}") for p in policies]
        demands[part] = is_required and all(each is True for each in stated)
    return demands | {"format_ids": format_ids}


def capability_samples(supported_formats: Json) -> JsonObject:
    """For `build` and `preview`, the id of an image capability and a manifest that fits it."""
    samples: JsonObject = {}
    for entry in objects_in(supported_formats):
        params = as_object(paths.resolve(entry, "format.params"))
        if paths.resolve(entry, "format.format_kind") != "image" or not entry.get("capability_id"):
            continue
        size = next(iter(objects_in(params.get("sizes"))), params)
        slots = objects_in(params.get("slots")) or [_IMAGE_SLOT]
        described = {
            "format_id": {"id": "image"},
            "renders": [{"dimensions": size}],
            "assets": [slot | {"asset_id": slot.get("asset_group_id")} for slot in slots],
        }
        assets = paths.resolve(format_samples([described]), "valid.manifest.assets")
        if not assets:
            continue
        for operation in strings_in(entry.get("operations", ["build"])):
            manifest = {"format_kind": "image", "assets": assets}
            samples.setdefault(operation, {"id": entry["capability_id"], "manifest": manifest})
    return samples


DERIVATIONS: dict[str, Callable[[Json], JsonObject]] = {
    derive.__name__: derive
    for derive in (format_samples, transformer_samples, provenance_demands, capability_samples)
}
