"""A finding as a storyboard, which `run --file` keeps as a regression test."""

import io
import re
from collections.abc import Sequence

from ruamel.yaml import YAML

from adcp_grade.core import paths
from adcp_grade.core.exchange import Exchange
from adcp_grade.core.jsonvalue import Json, JsonObject, as_object, walk
from adcp_grade.fuzz.sightings import Sighting
from adcp_grade.spec import samples
from adcp_grade.spec.resources import RESOURCES, resource_made_by

MAX_PHASES = 50

_MADE_UP_NAME = re.compile(samples.WORD + r"_([0-9a-f-]{36})")
_ASSIGNED_IDS = {"package_id", *(each.id_field for each in RESOURCES if not each.batch)}


def regression_storyboard(name: str, sightings: Sequence[Sighting]) -> JsonObject:
    """A phase for each way in which one symptom was set off."""
    phases = [
        {"id": f"case_{number}", "depends_on": [], "steps": _steps(number, sighting)}
        for number, sighting in enumerate(sightings[:MAX_PHASES], 1)
    ]
    title = sightings[0].finding.message
    return {"id": name, "title": title, "protocol_rules": True, "phases": phases}


def as_yaml(storyboard: JsonObject) -> str:
    yaml, text = YAML(typ="safe", pure=True), io.StringIO()
    yaml.default_flow_style, yaml.sort_base_mapping_type_on_output = False, False  # type: ignore[assignment]
    yaml.dump(storyboard, text)
    return text.getvalue()


def _steps(number: int, sighting: Sighting) -> list[JsonObject]:
    steps: list[JsonObject] = []
    sources: dict[str, tuple[JsonObject, str]] = {}  # of each id that the agent gave: step and path
    for position, exchange in enumerate(sighting.exchanges, 1):
        step = {"id": f"call_{number}_{position}", "title": exchange.purpose.probe}
        step |= {"task": exchange.operation, **_expectation(exchange)}
        step["sample_request"] = _templated(_timeless(exchange), sources)
        if exchange.succeeded and resource_made_by(exchange.operation):
            for trail, value in walk(exchange.fields):
                if trail and trail[-1] in _ASSIGNED_IDS and isinstance(value, str):
                    sources.setdefault(value, (step, paths.path_of(map(str, trail))))
        steps.append(step)
    return steps


def _expectation(exchange: Exchange) -> JsonObject:
    """The agent may decline any of these requests, so only a crash or a rule fails the step."""
    purpose = exchange.purpose
    if not purpose.is_malformed:
        return {"negative_path": "payload_well_formed"}
    expectation: JsonObject = {"negative_path": "schema_invalid"}
    if purpose.field == "idempotency_key":
        expectation["omit_idempotency_key"] = True
    if purpose.expects == "refusal" or exchange.succeeded:
        expectation["expect_error"] = True
    return expectation


def _timeless(exchange: Exchange) -> JsonObject:
    """Without a flight's end that plays no part, which would pass. `run` supplies its own."""
    request = dict(as_object(exchange.request))
    purpose = exchange.purpose
    is_valid_order = exchange.operation == "create_media_buy" and not purpose.is_malformed
    if is_valid_order and "end_time" not in purpose.probe:
        request.pop("end_time", None)
    return request


def _templated(value: Json, sources: dict[str, tuple[JsonObject, str]]) -> Json:
    """With new names on each run, and the ids that the agent gives on that run."""
    if isinstance(value, dict):
        return {key: _templated(item, sources) for key, item in value.items()}
    if isinstance(value, list):
        return [_templated(item, sources) for item in value]
    if not isinstance(value, str):
        return value
    if value in sources:
        step, path = sources[value]
        output = {"key": re.sub(r"\W+", "_", f"{step['id']}_{path}"), "path": path}
        if output not in step.setdefault("context_outputs", []):
            step["context_outputs"].append(output)
        return f"$context.{output['key']}"
    if made_up := _MADE_UP_NAME.fullmatch(value):
        return f"$generate:uuid_v4#name_{made_up[1][:8]}"
    # An alias would swallow the text after it.
    return _MADE_UP_NAME.sub(r"$generate:uuid_v4#name_\1~", value)
