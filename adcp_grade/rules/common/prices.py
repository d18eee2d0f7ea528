"""Rules that a price, once quoted to an account, is given again where the spec asks for it."""

import msgspec
from msgspec import Struct

from adcp_grade.core.jsonvalue import JsonObject, as_text, is_number, objects_in, show
from adcp_grade.core.recent import Recent
from adcp_grade.rules.base import Call, Findings, Group, expect
from adcp_grade.rules.replies import MAX_TEXT
from adcp_grade.rules.values import entries

rule = Group("prices", "signals/tasks/get_signals#pricing")
_SIGNAL, _CREATIVE = "signal_agent_segment_id", "creative_id"
_LISTS = {"get_signals": ("signals", _SIGNAL), "list_creatives": ("creatives", _CREATIVE)}
_RATES = ("cpm", "percent", "amount", "unit_price")
_RECEIPT = ("pricing_option_id", "vendor_cost", "currency")


class Quotes(Struct):
    """Whether the last prices of a thing, for one account, all cost something."""

    is_charged: Recent[tuple[str, ...], bool] = msgspec.field(default_factory=lambda: Recent(1000))


def _key(call: Call, id_field: str, holder: JsonObject) -> tuple[str, ...]:
    account = show(call.request.get("account"))
    return id_field, account[:MAX_TEXT], as_text(holder.get(id_field))[:MAX_TEXT]


def _costs(option: JsonObject) -> bool:
    return any(is_number(rate) and rate > 0 for name, rate in option.items() if name in _RATES)


@rule.after("result", *_LISTS)
def note_quotes(call: Call) -> None:
    name, id_field = _LISTS[call.task]
    for item in objects_in(call.reply.get(name)) if call.request.get("account") else ():
        if item.get(id_field) and (options := objects_in(item.get("pricing_options"))):
            call.state(Quotes).is_charged[_key(call, id_field, item)] = all(map(_costs, options))


@rule.on(
    "result", "A signal that was priced for an account stays priced", "get_signals", since="3.1"
)
def quoted_signal_is_priced(call: Call) -> Findings:
    # Either may leave the prices out by design.
    if call.request.get("fields") or call.reply.get("incomplete"):
        return
    for at, signal in entries(call.reply, "signals"):
        if call.state(Quotes).is_charged.get(_key(call, _SIGNAL, signal)):
            message = "The agent has priced this signal for the account, and now does not."
            yield expect(signal.get("pricing_options"), f"{at}.pricing_options", message)


@rule.on(
    "result",
    "The build of a creative that was priced for the account gives its price",
    "build_creative",
    page="creative/specification",
)
def quoted_build_is_priced(call: Call) -> Findings:
    is_built = "creative_manifest" in call.reply or "creative_manifests" in call.reply
    if is_built and call.state(Quotes).is_charged.get(_key(call, _CREATIVE, call.request)):
        for name in _RECEIPT:
            yield expect(name in call.reply, name, "The creative has a price, so this is needed.")
