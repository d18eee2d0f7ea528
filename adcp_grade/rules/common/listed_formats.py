"""The named formats that an agent has listed, for the rules that hold its other replies to them."""

import msgspec
from msgspec import Struct

from adcp_grade.core.jsonvalue import Json, JsonObject, as_object, as_text, objects_in, show
from adcp_grade.core.recent import Recent
from adcp_grade.rules.base import Call, Group
from adcp_grade.rules.replies import MAX_TEXT

rule = Group("formats", "creative/specification")
_KEPT = ("assets", "renders", "canonical", "output_format_ids")
_LONGEST = 20_000  # characters


class Definitions(Struct):
    by_name: Recent[tuple[str, str], JsonObject] = msgspec.field(
        default_factory=lambda: Recent(500)
    )


def name_of(format_id: Json) -> tuple[str, str]:
    named = as_object(format_id)
    agent = as_text(named.get("agent_url")).rstrip("/").casefold()
    return agent[:MAX_TEXT], as_text(named.get("id"))[:MAX_TEXT]


@rule.after("result", "list_creative_formats")
def note_definitions(call: Call) -> None:
    for listed in objects_in(call.reply.get("formats")):
        name = name_of(listed.get("format_id"))
        kept = {key: listed[key] for key in _KEPT if key in listed}
        is_fixture = name[1] in call.subject.memory.simulated
        is_usable = not is_fixture and len(show(kept)) <= _LONGEST
        call.state(Definitions).by_name[name] = kept if is_usable else {}


def definition_of(call: Call, format_id: Json) -> JsonObject:
    """Empty if the agent has not listed it."""
    return call.state(Definitions).by_name.get(name_of(format_id)) or {}
