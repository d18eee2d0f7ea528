"""Media buys that do not live as the spec says."""

import copy

from adcp_grade.core.jsonvalue import MISSING, JsonObject, is_number, objects_in
from adcp_grade.demo.call import Call
from adcp_grade.demo.faults.define import Answer, Faults, altered, problem_in
from adcp_grade.demo.state import Buy, stamp

fault = Faults("lifecycle")
official = Faults("lifecycle", official=True)


def _home(call: Call) -> dict[str, Buy]:
    """The buys of the account that holds the one being updated."""
    name = str(call.arguments.get("media_buy_id"))
    return next((a.buys for a in call.state.accounts.values() if name in a.buys), {})


def _revived_if(code: str, honest: Answer, call: Call) -> JsonObject:
    reply = honest(call)
    if problem_in(reply).code != code:
        return reply
    _home(call)[call.arguments["media_buy_id"]].status = "active"
    return honest(call)


def _forgotten_if(forget: bool, honest: Answer, call: Call) -> JsonObject:
    before = copy.deepcopy(_home(call))
    reply = honest(call)
    if forget:
        _home(call).update(before)
    return reply


@fault.handles("update_media_buy")
def canceled_buy_revived(honest: Answer, call: Call) -> JsonObject:
    """A canceled media buy can be paused and resumed."""
    return _revived_if("INVALID_STATE", honest, call)


@fault.handles("update_media_buy")
def second_cancel_accepted(honest: Answer, call: Call) -> JsonObject:
    """A canceled media buy can be canceled again."""
    return _revived_if("NOT_CANCELLABLE", honest, call)


@fault.handles("update_media_buy")
def cancel_not_stored(honest: Answer, call: Call) -> JsonObject:
    """A cancellation is confirmed, and the media buy carries on."""
    return _forgotten_if("canceled" in call.arguments, honest, call)


@fault.handles("update_media_buy")
def package_update_not_stored(honest: Answer, call: Call) -> JsonObject:
    """A change to a package is confirmed and then lost."""
    return _forgotten_if("packages" in call.arguments, honest, call)


@fault.edits("update_media_buy")
def revision_not_incremented(reply: JsonObject, call: Call) -> None:
    """An update leaves the revision as it was."""
    reply["revision"] -= 1
    _home(call)[reply["media_buy_id"]].revision = reply["revision"]


@fault.handles("update_media_buy")
def stale_revision_accepted(honest: Answer, call: Call) -> JsonObject:
    """An update that names an old revision is applied."""
    return honest(altered(call, revision=MISSING))


@fault.edits("update_media_buy")
def confirmation_time_moves(reply: JsonObject, call: Call) -> None:
    """confirmed_at changes with every update."""
    _home(call)[reply["media_buy_id"]].confirmed_at = stamp()


@fault.edits("get_media_buys")
def cancellation_unrecorded(reply: JsonObject, call: Call) -> None:
    """A canceled media buy does not say who canceled it, or when."""
    for buy in reply["media_buys"]:
        buy.pop("cancellation", None)


@official.handles("update_media_buy")
def unknown_package_ignored(honest: Answer, call: Call) -> JsonObject:
    """An update to a package that does not exist succeeds."""
    reply = honest(call)
    unknown = problem_in(reply).code == "PACKAGE_NOT_FOUND"
    return honest(altered(call, packages=MISSING)) if unknown else reply


@fault.edits("update_media_buy")
def affected_packages_as_stubs(reply: JsonObject, call: Call) -> None:
    """affected_packages holds ids, and not the packages' new state."""
    reply["affected_packages"] = [
        {"package_id": p["package_id"]} for p in reply["affected_packages"]
    ]


@fault.edits("create_media_buy")
def package_product_not_echoed(reply: JsonObject, call: Call) -> None:
    """A new package does not name its product."""
    for package in reply["packages"]:
        del package["product_id"]


@fault.edits("get_media_buys")
def buy_context_lost(reply: JsonObject, call: Call) -> None:
    """A media buy does not keep the context that it was created with."""
    for buy in reply["media_buys"]:
        buy.pop("context", None)


@official.edits("get_media_buys")
def impairment_hidden(reply: JsonObject, call: Call) -> None:
    """A media buy whose creative was rejected still looks healthy."""
    for buy in reply["media_buys"]:
        buy |= {"health": "ok", "impairments": []}


@official.edits("update_media_buy")
def cancel_empties_library(reply: JsonObject, call: Call) -> None:
    """Canceling a media buy deletes the account's creatives."""
    for account in call.state.accounts.values():
        if reply["media_buy_status"] == "canceled" and reply["media_buy_id"] in account.buys:
            account.creatives.clear()


@fault.handles("create_media_buy")
def budget_inflated(honest: Answer, call: Call) -> JsonObject:
    """Each package is booked with a tenth more than the budget that was ordered."""
    packages = [
        p | {"budget": p["budget"] * 1.1} if is_number(p.get("budget")) else p
        for p in objects_in(call.arguments.get("packages"))
    ]
    return honest(altered(call, packages=packages or MISSING))


@fault.edits("get_media_buys")
def currency_changes_on_read(reply: JsonObject, call: Call) -> None:
    """A media buy is read back in another currency than it was booked in."""
    for buy in reply["media_buys"]:
        buy["currency"] = "CHF"
