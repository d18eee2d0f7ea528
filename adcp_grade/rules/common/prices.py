"""Rules that a price, once quoted to an account, is given again where the spec asks for it."""

import msgspec
from msgspec import Struct

from adcp_grade.core import paths
from adcp_grade.core.jsonvalue import JsonObject, as_text, is_number, objects_in, show
from adcp_grade.core.recent import Recent
from adcp_grade.rules.base import Call, Findings, Group, expect
from adcp_grade.rules.replies import MAX_TEXT
from adcp_grade.rules.values import entries

rule = Group("prices", "signals/tasks/get_signals#pricing")
_SIGNAL, _CREATIVE = "signal_agent_segment_id", "creative_id"
_TRANSFORMER, _BUILD = "transformer_id", "build_creative"
_LISTS = {
    "get_signals": ("signals", _SIGNAL),
    "list_creatives": ("creatives", _CREATIVE),
    "list_transformers": ("transformers", _TRANSFORMER),
}
_RATES = ("cpm", "percent", "amount", "unit_price")
_RECEIPT = ("pricing_option_id", "vendor_cost", "currency")


class Quotes(Struct):
    """Whether the last prices of a thing, for one account, all cost something."""

    is_charged: Recent[tuple[str, ...], bool] = msgspec.field(default_factory=lambda: Recent(1000))
    # Whether the last list that was asked for prices gave the thing any.
    is_priced: Recent[tuple[str, ...], bool] = msgspec.field(default_factory=lambda: Recent(1000))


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
        if item.get(id_field) and call.request.get("include_pricing") is True:
            is_priced = item.get("pricing_options") or call.request.get("fields")
            call.state(Quotes).is_priced[_key(call, id_field, item)] = bool(is_priced)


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
    "A build by a creative or transformer that was priced for the account gives its price",
    _BUILD,
    page="creative/specification",
)
def quoted_build_is_priced(call: Call) -> Findings:
    is_built = "creative_manifest" in call.reply or "creative_manifests" in call.reply
    if is_built and call.state(Quotes).is_charged.get(_source_of_price(call)):
        for name in _RECEIPT:
            yield expect(name in call.reply, name, "The build has a price, so this is needed.")


def _source_of_price(call: Call) -> tuple[str, ...]:
    return _key(call, _TRANSFORMER if _TRANSFORMER in call.request else _CREATIVE, call.request)


def _has_cost(call: Call) -> bool:
    cost = call.reply.get("vendor_cost")
    return is_number(cost) and cost > 0


@rule.on(
    "result",
    "A creative or transformer whose build is charged was listed with its prices",
    _BUILD,
    page="creative/specification",
)
def charged_build_was_quoted(call: Call) -> Findings:
    is_priced = call.state(Quotes).is_priced.get(_source_of_price(call))
    if _has_cost(call) and is_priced is not None:
        yield expect(is_priced, "vendor_cost", "A list with include_pricing gave it no price.")


@rule.on(
    "result",
    "A creative agent that quotes or charges a price has a tool for accounts",
    _BUILD,
    "list_creatives",
    "list_transformers",
    page="creative/specification",
)
def priced_agent_has_accounts(call: Call) -> Findings:
    options = [
        option
        for name in ("creatives", "transformers")
        for option in objects_in(paths.resolve_all(call.reply, f"{name}[*].pricing_options[*]"))
    ]
    if _has_cost(call) or any(map(_costs, options)):
        has_one = call.subject.profile.tools & {"sync_accounts", "list_accounts"}
        yield expect(has_one, "", "The agent offers neither sync_accounts nor list_accounts.")
