"""`impairment.coherence`: a buy's `impairments` and `health` agree with what it depends on."""

from collections.abc import Callable, Iterator
from functools import partial

from adcp_grade.core import paths
from adcp_grade.core.jsonvalue import JsonObject, as_text, objects_in, show, strings_in
from adcp_grade.rules.base import Breach, Call, Findings, invariant
from adcp_grade.rules.statuses import is_current

_OFFLINE = {
    "creative": ("suspended", "rejected"),
    "audience": ("suspended",),
    "catalog_item": ("withdrawn",),
    "event_source": ("insufficient",),
    "property": ("depublished",),
}
_TERMINAL = ("completed", "canceled", "rejected")

Ledger = Callable[[str, str], str]  # the last status seen, given a resource's type and id


def _judge(call: Call) -> Findings:
    if call.task != "get_media_buys" or not is_current(call.exchange) or not _applies(call):
        return
    ledger = partial(call.subject.memory.statuses.latest, call.exchange)
    for buy in objects_in(call.reply.get("media_buys")):
        if buy.get("status") in _TERMINAL:
            continue
        if "health" in buy or "impairments" in buy:
            yield None
        for problem in (*_stale(buy, ledger), *_unreported(buy, ledger), *_wrong_health(buy)):
            yield Breach("", f"The media buy {show(buy.get('media_buy_id'))} {problem}.")


def _applies(call: Call) -> bool:
    """Impairments came with 3.1, and a seller may report them elsewhere than on the buy."""
    surfaces = strings_in(call.subject.profile.capability("media_buy.propagation_surfaces"))
    return call.subject.speaks("3.1") and "snapshot" in (surfaces or ["snapshot"])


def _resource_of(impairment: JsonObject) -> tuple[str, str]:
    return as_text(impairment.get("resource_type")), as_text(impairment.get("resource_id"))


def _stale(buy: JsonObject, ledger: Ledger) -> Iterator[str]:
    for impairment in objects_in(buy.get("impairments")):
        kind, name = _resource_of(impairment)
        claimed = as_text(paths.resolve(impairment, "transition.to"))
        for status in dict.fromkeys([ledger(kind, name), claimed]):
            if status and kind in _OFFLINE and status not in _OFFLINE[kind]:
                yield f"lists the {kind} {show(name)} as impaired, though it is {show(status)}"


def _unreported(buy: JsonObject, ledger: Ledger) -> Iterator[str]:
    listed = {_resource_of(impairment) for impairment in objects_in(buy.get("impairments"))}
    blocking = {
        resource
        for package in objects_in(buy.get("packages"))
        if package.get("canceled") is not True
        for resource in _blocking_resources(package, ledger)
    }
    for kind, name in sorted(blocking - listed):
        yield f"depends on the {ledger(kind, name)} {kind} {show(name)} but lists no impairment"


def _blocking_resources(package: JsonObject, ledger: Ledger) -> list[tuple[str, str]]:
    def offline(kind: str, names: list[str]) -> list[tuple[str, str]]:
        return [(kind, name) for name in names if ledger(kind, name) in _OFFLINE[kind]]

    creatives = [
        name
        for member in ("creative_assignments", "creative_approvals")
        for name in strings_in(paths.resolve_all(package, f"{member}[*].creative_id"))
    ]
    audiences = strings_in(paths.resolve(package, "targeting_overlay.audience_include"))
    lost = offline("creative", creatives)
    # One lost creative beside another that still serves is not an impairment.
    return offline("audience", audiences) + (lost if len(lost) == len(creatives) else [])


def _wrong_health(buy: JsonObject) -> Iterator[str]:
    count, health = len(objects_in(buy.get("impairments"))), buy.get("health") or "ok"
    if (health == "impaired") != bool(count):
        yield f"has health {show(health)} with {count} impairment(s)"


RULE = invariant(
    "impairment.coherence",
    "A buy's impairments and health agree with the resources that it depends on",
    "media-buy/specification",
    _judge,
)
