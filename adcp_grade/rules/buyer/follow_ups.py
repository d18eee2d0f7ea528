"""Rules on what a buyer does with what it was told, and on what it reports back."""

import re

import msgspec
from msgspec import Struct

from adcp_grade.core import paths
from adcp_grade.core.jsonvalue import as_text, objects_in, walk
from adcp_grade.core.recent import Recent
from adcp_grade.rules.base import Call, Findings, Group, expect
from adcp_grade.rules.replies import MAX_ITEMS, MAX_TEXT
from adcp_grade.rules.rows import among, equals, matches, required

rule = Group("buyer_follow_ups", "media-buy/specification", side="buyer")
_OUTCOME = "governance/campaign/tasks/report_plan_outcome"
_ENCODED_MACRO = re.compile(r"%7[Bb][A-Z][A-Z0-9_]{1,40}%7[Dd]")


class Signals(Struct):
    is_priced: Recent[tuple[str, str], bool] = msgspec.field(default_factory=Recent)


@rule.on("request", "A rejected media buy is treated as ended", "update_media_buy")
def buyer_leaves_rejected_buy(call: Call) -> Findings:
    name = as_text(call.request.get("media_buy_id"))
    if status := call.subject.memory.statuses.latest(call.exchange, "media_buy", name):
        message = "The buyer had been shown that the buy is rejected."
        yield expect(status != "rejected", "media_buy_id", message)


@rule.after("result", "get_signals")
def note_priced_signals(call: Call) -> None:
    for signal in objects_in(call.reply.get("signals"))[:MAX_ITEMS]:
        name = call.scope, as_text(signal.get("signal_agent_segment_id"))[:MAX_TEXT]
        call.state(Signals).is_priced[name] = bool(signal.get("pricing_options"))


@rule.on(
    "request",
    "An activation of a priced signal names a pricing option",
    "activate_signal",
    page="signals/tasks/activate_signal",
)
def buyer_names_pricing(call: Call) -> Findings:
    name = call.scope, as_text(call.request.get("signal_agent_segment_id"))
    if call.state(Signals).is_priced.get(name) and call.request.get("action") != "deactivate":
        given = call.request.get("pricing_option_id")
        yield expect(given, "pricing_option_id", "The signal was offered with pricing options.")


@rule.on(
    "request",
    "The braces of a macro in a creative's URL are not percent-encoded",
    "sync_creatives",
    page="creative/universal-macros",
)
def buyer_leaves_macros_plain(call: Call) -> Findings:
    for trail, value in walk(call.request):
        if trail[-1:] == ("url",) and "assets" in trail and isinstance(value, str):
            # A URL inside this one's query is rightly encoded whole.
            own = re.sub(r"(?i)https?%3A[^&]*", "", value)
            path = paths.path_of(map(str, trail))
            yield expect(not _ENCODED_MACRO.search(own), path, "No ad server will fill the macro.")


rule.row(
    "buyer_outcome_names_check",
    "A report of a completed or failed action names its check",
    "report_plan_outcome",
    when=among("outcome", ["completed", "failed"]),
    then=required("check_id"),
    page=_OUTCOME,
)
for _outcome, _field in (("completed", "seller_response"), ("failed", "error"), ("delivery",) * 2):
    rule.row(
        f"buyer_{_outcome}_outcome_is_complete",
        f"A report with the outcome {_outcome} has {_field}",
        "report_plan_outcome",
        when=equals("outcome", _outcome),
        then=required(_field),
        page=_OUTCOME,
    )
rule.row(
    "buyer_policy_ids_are_flat",
    "A buyer's own policy ids have no colon and no slash",
    "create_content_standards",
    "update_content_standards",
    then=matches("policies[*].policy_id", r"[^:/]*", "free of colons and slashes"),
    page="governance/content-standards/implementation-guide",
)
