"""Rules that hold an update to what the seller last said of the buy: revision, actions, history."""

from collections.abc import Iterator

import msgspec
from msgspec import Struct

from adcp_grade.core import paths
from adcp_grade.core.jsonvalue import (
    Json,
    JsonObject,
    as_object,
    as_text,
    is_number,
    objects_in,
    same,
    strings_in,
)
from adcp_grade.core.recent import Recent
from adcp_grade.rules.base import Call, Findings, Group, expect
from adcp_grade.rules.media_buy.booking import CREATE, FLIGHT_SLACK, NOT_CHANGES, UPDATE, remembered
from adcp_grade.rules.media_buy.buy_reads import READ, buys_in
from adcp_grade.rules.memory import Buy
from adcp_grade.rules.replies import MAX_ITEMS, MAX_TEXT, buy_status, is_applied
from adcp_grade.rules.values import agree, digest, entries, instant, total
from adcp_grade.spec import tasks

rule = Group("changes", "media-buy/task-reference/update_media_buy")
_SPECIFICATION = "media-buy/specification"
# The older and coarser names under which a seller may list an action.
_ALSO_LISTED_AS = {
    "increase_budget": ("update_budget", "update_packages"),
    "decrease_budget": ("update_budget", "update_packages"),
    "extend_flight": ("update_dates", "update_flight_dates"),
    "shorten_flight": ("update_dates", "update_flight_dates"),
    "remove_packages": ("update_packages",),
    "update_pacing": ("update_packages",),
}
_NOT_OFFERED_CODES = ("INVALID_STATE", "ACTION_NOT_ALLOWED", "NOT_CANCELLABLE")
_VAGUE_CODES: tuple[str, ...] = ("INVALID_REQUEST", "VALIDATION_ERROR")
# A seller may take these actions, and still not support what one asks for.
_WITH_OPTIONS = ("add_packages", "update_pacing")


class Sighting(Struct):
    """What replies have shown of a buy that its storyboard booked."""

    actions: list[str] | None = None  # its available_actions, while nothing can have changed them
    self_serve: list[str] = []  # those of them that come with no approval and no terms
    valid_actions: list[str] | None = None  # the older list, for as long
    was_active: bool = False
    history: list[tuple[float, bytes]] = []  # each entry's revision and digest


class Sightings(Struct):
    buys: Recent[tuple[str, str], Sighting] = msgspec.field(default_factory=Recent)
    # By scope, those seen since its last other write, so that a write need not visit every buy.
    fresh: Recent[str, Recent[str, Sighting]] = msgspec.field(default_factory=Recent)


def _sighting(call: Call, shown: JsonObject) -> Sighting:
    name = as_text(shown.get("media_buy_id"))[:MAX_TEXT]
    return call.state(Sightings).buys.get((call.scope, name)) or Sighting()


def _history_of(shown: JsonObject) -> list[tuple[float, bytes]]:
    history = objects_in(shown.get("history"))[:MAX_ITEMS]
    revisions = [each["revision"] if is_number(each.get("revision")) else 0 for each in history]
    return list(zip(revisions, map(digest, history), strict=True))


@rule.after("result", CREATE, UPDATE, READ)
def note_sighting(call: Call) -> None:
    for _, shown in buys_in(call):
        if call.task != CREATE and not remembered(call, shown.get("media_buy_id")):
            continue
        sighting = _sighting(call, shown)
        names = strings_in(paths.resolve_all(shown, "available_actions[*].action"))
        sighting.actions = None
        if "available_actions" in shown:
            sighting.actions = [name[:MAX_TEXT] for name in names[:MAX_ITEMS]]
        sighting.valid_actions = None
        if "valid_actions" in shown:
            older = strings_in(shown["valid_actions"])[:MAX_ITEMS]
            sighting.valid_actions = [name[:MAX_TEXT] for name in older]
        sighting.self_serve = [
            as_text(each.get("action"))[:MAX_TEXT]
            for each in objects_in(shown.get("available_actions"))[:MAX_ITEMS]
            if each.get("mode") == "self_serve" and each.keys() <= {"action", "mode", "sla"}
        ]
        sighting.was_active |= buy_status(shown) == "active"
        sighting.history = _history_of(shown) or sighting.history
        name = as_text(shown.get("media_buy_id"))[:MAX_TEXT]
        sightings = call.state(Sightings)
        fresh = sightings.fresh.get(call.scope) or Recent()
        sightings.buys[call.scope, name] = fresh[name] = sighting
        sightings.fresh[call.scope] = fresh


@rule.after("request")
def note_other_write(call: Call) -> None:
    """Assigning a creative, for one, moves a buy on to a state with other actions."""
    if call.task not in (CREATE, UPDATE) and tasks.is_write(call.task, call.request):
        for sighting in call.state(Sightings).fresh.pop(call.scope, Recent()).values():
            sighting.actions = sighting.valid_actions = None


def _changed_buy(call: Call) -> Buy | None:
    """The buy as it was, if the seller has applied this update to it."""
    return remembered(call, call.request.get("media_buy_id")) if is_applied(call.reply) else None


@rule.on(
    "result", "An update that names another revision is not applied", UPDATE, page=_SPECIFICATION
)
def stale_revision_is_refused(call: Call) -> Findings:
    buy, named = _changed_buy(call), call.request.get("revision")
    if buy and buy.revision is not None and is_number(named):
        message = "The buy had moved past that revision, so the update is a CONFLICT."
        case = "racing" if call.purpose.is_racing else ""
        yield expect(named >= buy.revision, "revision", message, buy.revision, named, case=case)
    reached = call.reply.get("revision")
    if buy and is_number(named) and is_number(reached):
        message = "The buy has never had that revision, so the update is a CONFLICT."
        yield expect(named <= reached, "revision", message, reached, named, case="ahead")


def _actions_taken(request: JsonObject, buy: Buy) -> Iterator[str]:
    """Only those that a comparison with the buy puts beyond doubt."""
    if request.get("canceled") is True:
        yield "cancel"
        return
    if request.get("paused") is True and buy.state != "paused":
        yield "pause"
    if request.get("paused") is False and buy.state == "paused":
        yield "resume"
    if request.get("new_packages"):
        yield "add_packages"
    old_end, new_end = instant(buy.terms.get("end_time")), instant(request.get("end_time"))
    if (
        old_end
        and new_end
        and abs(new_end - old_end) > FLIGHT_SLACK
        and "start_time" not in request
    ):
        yield "extend_flight" if new_end > old_end else "shorten_flight"
    changes = objects_in(request.get("packages"))
    if any(change.get("canceled") for change in changes):
        yield "remove_packages"
    elif len(changes) == 1:  # several may be a reallocation
        terms = buy.packages.get(as_text(changes[0].get("package_id")), {})
        old: Json = terms.get("budget")
        new: Json = changes[0].get("budget")
        if is_number(old) and is_number(new) and not agree(old, new):
            yield "increase_budget" if new > old else "decrease_budget"
        if terms and changes[0].get("pacing") not in (None, terms.get("pacing", "even")):
            yield "update_pacing"


def _changes_one_field(request: JsonObject) -> bool:
    changes = objects_in(request.get("packages"))
    fields = [*(request.keys() - NOT_CHANGES - {"packages"})]
    fields += [name for change in changes for name in change if name != "package_id"]
    return len(fields) == 1


@rule.on("refusal", "A self-serve action that a buy offers is not refused", UPDATE, since="3.1")
def self_serve_action_is_taken(call: Call) -> Findings:
    buy, sighting = (
        remembered(call, call.request.get("media_buy_id")),
        _sighting(call, call.request),
    )
    if not buy or sighting.actions is None or not instant(buy.terms.get("start_time")):
        return
    is_plain = call.purpose.expects != "refusal" and _changes_one_field(call.request)
    if not is_plain or not same(call.request.get("account"), buy.account):
        return
    code = call.exchange.error_code
    for action in _actions_taken(call.request, buy):
        # A buy's last package may have to stay.
        if action in sighting.self_serve and action != "remove_packages":
            is_denied = code in _NOT_OFFERED_CODES
            is_denied |= code == "UNSUPPORTED_FEATURE" and action not in _WITH_OPTIONS
            message = f"The buy offered {action}. Take it, or leave it out of available_actions."
            yield expect(not is_denied, "", message, action, code, case=action)


@rule.on("result", "A change outside available_actions is not applied", UPDATE, since="3.1")
def unoffered_action_is_refused(call: Call) -> Findings:
    buy, offered = _changed_buy(call), _sighting(call, call.request).actions
    # A buy that starts at once may have moved on by itself.
    if buy and offered is not None and instant(buy.terms.get("start_time")):
        for action in _actions_taken(call.request, buy):
            message = f"The buy did not offer {action}, so that is ACTION_NOT_ALLOWED."
            yield expect(_is_among(action, offered), "", message, offered, action, case=action)


def _is_among(action: str, offered: list[str]) -> bool:
    # A buy that is held while pending shows that only by offering to resume.
    if action == "pause" and "resume" in offered:
        return True
    return any(name in offered for name in (action, *_ALSO_LISTED_AS.get(action, ())))


@rule.on("refusal", "An action that a buy does not offer is refused as such", UPDATE, since="3.1")
def unoffered_action_has_its_code(call: Call) -> Findings:
    request, code = call.request, call.exchange.error_code
    buy, sighting = remembered(call, request.get("media_buy_id")), _sighting(call, request)
    if not buy or buy.state == "canceled" or not same(request.get("account"), buy.account):
        return
    if call.purpose.expects == "refusal" or call.purpose.probe or not _changes_one_field(request):
        return
    for action in _actions_taken(request, buy):
        offered, wrong = sighting.actions, _VAGUE_CODES
        if action == "add_packages":  # the older list, and the older code, still serve for this
            offered = sighting.valid_actions if offered is None else offered
        else:
            wrong += ("UNSUPPORTED_FEATURE",)
        if offered is not None and not _is_among(action, offered):
            message = f"The buy did not offer {action}, and the code does not say so."
            yield expect(code not in wrong, "", message, "ACTION_NOT_ALLOWED", code, case=action)


@rule.on("result", "A seller that adds packages lists add_packages", UPDATE, page=_SPECIFICATION)
def adding_packages_is_advertised(call: Call) -> Findings:
    listed, request = _sighting(call, call.request).valid_actions, call.request
    adds = request.get("new_packages") and not request.get("canceled")
    if adds and listed and _changed_buy(call):
        now_listed = strings_in(call.reply.get("valid_actions"))
        is_listed = "add_packages" in (*listed, *now_listed)
        message = "A package was added, and add_packages is not listed."
        yield expect(is_listed, "valid_actions", message, "add_packages", sorted(listed))


@rule.on("result", "A new total alone is shared out among the packages", UPDATE, since="3.2")
def new_total_is_shared_out(call: Call) -> Findings:
    request, buy = call.request, _changed_buy(call)
    amount = as_object(request.get("total_budget")).get("amount")
    is_alone = request.keys().isdisjoint(
        ("packages", "new_packages", "budget_allocation", "canceled")
    )
    if not buy or not buy.is_summed or not is_alone or not is_number(amount):
        return
    if not agree(total(list(buy.packages.values()), "budget"), amount):
        summed = total(objects_in(call.reply.get("affected_packages")), "budget")
        message = "Their budgets do not come to the new total."
        yield expect(agree(summed, amount), "affected_packages", message, amount, summed)


@rule.on("result", "A media buy that has been active is never rejected", READ, page=_SPECIFICATION)
def active_buy_is_not_rejected(call: Call) -> Findings:
    for at, shown in entries(call.reply, "media_buys"):
        if remembered(call, shown.get("media_buy_id")) and _sighting(call, shown).was_active:
            status = shown.get("status")
            yield expect(status != "rejected", f"{at}.status", "It has been active.", actual=status)


@rule.on("result", "History is only added to", READ, page="media-buy/task-reference/get_media_buys")
def history_only_grows(call: Call) -> Findings:
    for at, shown in entries(call.reply, "media_buys"):
        history, most = _history_of(shown), call.request.get("include_history", 0)
        if not history or not is_number(most) or not remembered(call, shown.get("media_buy_id")):
            continue
        # A full page may have lost its oldest entries, even some of its oldest revision.
        is_whole = len(history) < min(most, MAX_ITEMS)
        oldest = min(revision for revision, _ in history)
        for entry in _sighting(call, shown).history:
            if is_whole or entry[0] > oldest:
                message = "An entry that was shown before is changed or gone."
                yield expect(entry in history, f"{at}.history", message, actual=entry[0])
