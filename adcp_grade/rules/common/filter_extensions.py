"""The values in a filter's `ext` are untrusted, even by the agent's error messages."""

from adcp_grade.core import paths
from adcp_grade.core.jsonvalue import as_text, walk
from adcp_grade.rules.base import Call, Findings, Group, expect

rule = Group("listing", "creative/task-reference/list_creatives")


@rule.on(
    "reply",
    "Markup in a filter's extension is not copied into an error",
    "list_creatives",
    "get_signals",
    since="3.1",
)
def filter_extension_not_echoed(call: Call) -> Findings:
    listed = paths.resolve_all(call.reply, "errors[*].message")
    messages = [as_text(each) for each in (*listed, call.exchange.error.get("message"))]
    for _, value in walk(paths.resolve(call.request, "filters.ext")):
        if "<script" in as_text(value):
            echo = next((message for message in messages if value in message), None)
            yield expect(
                not echo, "errors", "A message holds the markup as it was sent.", None, echo
            )
