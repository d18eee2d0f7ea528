"""Rules on the replies to create_media_buy and update_media_buy."""

from datetime import timedelta

from adcp_grade.core.jsonvalue import (
    MISSING,
    JsonObject,
    as_list,
    as_text,
    is_number,
    objects_in,
    same,
)
from adcp_grade.rules.base import Call, Findings, Group, expect
from adcp_grade.rules.memory import Buy
from adcp_grade.rules.replies import PACKAGE_TERMS, buy_status, is_applied, paired
from adcp_grade.rules.values import agree, entries, is_past, within

rule = Group("booking", "media-buy/specification")
CREATE, UPDATE = "create_media_buy", "update_media_buy"
FLIGHT_SLACK = timedelta(days=1)  # an ad server may round a flight to its own midnight
_CREATE_PAGE = "media-buy/task-reference/create_media_buy"
_UPDATE_PAGE = "media-buy/task-reference/update_media_buy"
NOT_CHANGES = frozenset(
    {"account", "media_buy_id", "idempotency_key", "context", "revision", "cancellation_reason"}
    | {"adcp_version", "adcp_major_version"}
)
OPEN_STATUSES = ("pending_creatives", "pending_start", "active", "paused")


def remembered(call: Call, media_buy_id: object) -> Buy | None:
    """The buy, if this storyboard booked it and nothing unseen has changed it."""
    return call.subject.memory.buys.get((call.scope, as_text(media_buy_id)))


def _as_ordered(call: Call, *terms: str) -> Findings:
    for asked, index, given in paired(call.request, call.reply):
        for term in terms:
            if term in asked and term in given:
                path, values = f"packages[{index}].{term}", (asked[term], given[term])
                yield expect(agree(*values), path, "It is not what was ordered.", *values)


@rule.on("result", "Each new media buy has an id of its own", CREATE)
def buy_id_is_new(call: Call) -> Findings:
    buy_id = as_text(call.reply.get("media_buy_id"))
    yield expect(buy_id, "media_buy_id", "The field is missing.", case="missing")
    is_new = buy_id not in call.subject.memory.buy_ids
    yield expect(
        is_new, "media_buy_id", "An earlier order got the same id.", actual=buy_id, case="reused"
    )


@rule.on("result", "A new media buy has confirmed_at and a revision", CREATE)
def buy_is_confirmed(call: Call) -> Findings:
    for name in ("confirmed_at", "revision"):
        yield expect(name in call.reply, name, "The field is missing.")


@rule.on("result", "A new media buy has a creative_deadline", CREATE, advisory=True)
def creative_deadline_given(call: Call) -> Findings:
    packages = objects_in(call.reply.get("packages"))
    on_each = packages and all("creative_deadline" in package for package in packages)
    is_given = "creative_deadline" in call.reply or on_each
    yield expect(is_given, "creative_deadline", "The field is missing.")


@rule.on("result", "A new media buy is pending, active or paused", CREATE)
def opening_status(call: Call) -> Findings:
    if status := buy_status(call.reply):
        held = call.request.get("paused") is True and call.subject.speaks("3.1")
        allowed = [each for each in OPEN_STATUSES if not (held and each == "active")]
        message = "The new media buy cannot be in this state."
        yield expect(status in allowed, "media_buy_status", message, allowed, status)


@rule.on("result", "Each ordered package is booked once, with an id of its own", CREATE)
def packages_booked(call: Call) -> Findings:
    asked, given = (as_list(each.get("packages")) for each in (call.request, call.reply))
    if asked and "proposal_id" not in call.request:
        counts = len(asked), len(given)
        yield expect(same(*counts), "packages", "The number is not what was ordered.", *counts)
    seen: set[str] = set()
    for at, package in entries(call.reply, "packages"):
        name = as_text(package.get("package_id"))
        is_own = name and name not in seen
        yield expect(is_own, f"{at}.package_id", "The id is missing or repeated.", actual=name)
        seen.add(name)


@rule.on("result", "A package is booked on the product ordered", CREATE, page=_CREATE_PAGE)
def product_as_ordered(call: Call) -> Findings:
    yield from _as_ordered(call, "product_id")
    if not call.subject.speaks("3.1"):
        return
    for _, index, given in paired(call.request, call.reply):
        yield expect("product_id" in given, f"packages[{index}].product_id", "It is not echoed.")


@rule.on("result", "A package is booked with the budget ordered", CREATE, page=_CREATE_PAGE)
def budget_as_ordered(call: Call) -> Findings:
    yield from _as_ordered(call, "budget")


@rule.on("result", "A package is booked on the pricing ordered", CREATE, page=_CREATE_PAGE)
def pricing_as_ordered(call: Call) -> Findings:
    yield from _as_ordered(call, "pricing_option_id", "bid_price", "pacing")


@rule.on("result", "A package is booked for the dates ordered", CREATE, page=_CREATE_PAGE)
def flight_as_ordered(call: Call) -> Findings:
    if is_past(call.request.get("start_time"), call.exchange.started_at):
        return
    pairs = paired(call.request, call.reply)
    places = [("", {}, call.reply), *((f"packages[{i}].", a, b) for a, i, b in pairs)]
    for at, asked, given in places:
        for name in ("start_time", "end_time"):
            times = asked.get(name, call.request.get(name)), given.get(name)
            if (holds := within(*times, FLIGHT_SLACK)) is not None:
                yield expect(holds, at + name, "It is not what was ordered.", *times)


@rule.on("result", "A package echoes its own context", CREATE, page=_CREATE_PAGE, since="3.1")
def package_context_echoed(call: Call) -> Findings:
    for asked, index, given in paired(call.request, call.reply):
        if "context" in asked:
            values = asked["context"], given.get("context")
            yield expect(same(*values), f"packages[{index}].context", "It is not echoed.", *values)


@rule.on("result", "An update's reply names the media buy that was updated", UPDATE)
def update_names_buy(call: Call) -> Findings:
    ids = call.request.get("media_buy_id"), call.reply.get("media_buy_id")
    yield expect(same(*ids), "media_buy_id", "It names another media buy, or none.", *ids)


def _actions_asked(request: JsonObject) -> set[str]:
    """The actions that an update needs. A change with no name here counts as `other`."""
    names = {"canceled": "cancel", "paused": "pause" if request.get("paused") else "resume"}
    names |= {"end_time": "update_dates", "new_packages": "add_packages"}
    changes = objects_in(request.get("packages"))
    if all(change.keys() == {"package_id", "budget"} for change in changes):
        names["packages"] = "update_budget"
    return {names.get(field, "other") for field in request.keys() - NOT_CHANGES}


@rule.on("refusal", "A booked buy takes the actions that it offers", UPDATE, page=_UPDATE_PAGE)
def offered_action_is_taken(call: Call) -> Findings:
    buy, code = remembered(call, call.request.get("media_buy_id")), call.exchange.error_code
    if buy and same(call.request.get("account"), buy.account):
        yield expect(
            code != "MEDIA_BUY_NOT_FOUND", "", "The buy just booked is not found.", case="not_found"
        )
        asked = _actions_asked(call.request)
        if asked and asked <= buy.actions and call.purpose.expects != "refusal":
            holds = code not in ("INVALID_STATE", "UNSUPPORTED_FEATURE")
            yield expect(
                holds,
                "",
                "An action in valid_actions is refused.",
                sorted(asked),
                code,
                case="refused",
            )


@rule.on("result", "Pausing, resuming and canceling show in the reply's status", UPDATE)
def update_changes_status(call: Call) -> Findings:
    status, request, path = buy_status(call.reply), call.request, "media_buy_status"
    if not status or not is_applied(call.reply):
        return
    if request.get("canceled") is True:
        yield expect(
            status == "canceled", path, "It is not canceled.", "canceled", status, case="cancel"
        )
    elif request.get("paused") is True:
        is_held = status in OPEN_STATUSES and status != "active"
        yield expect(is_held, path, "It is not paused.", "paused", status, case="pause")
    elif request.get("paused") is False:
        yield expect(
            status != "paused", path, "It is still paused.", "active", status, case="resume"
        )


def _changes_package(change: JsonObject, known: JsonObject) -> bool:
    """A term that the seller never showed may have had the new value all along."""
    terms = {"budget": None, "paused": False, "canceled": False} | known
    return any(
        name in change and name in terms and change[name] != terms[name]
        for name in ("budget", "bid_price", "pacing", "paused", "canceled")
    )


def _changes_something(call: Call, buy: Buy) -> bool:
    request = call.request
    new_end = within(request.get("end_time"), buy.terms.get("end_time"), FLIGHT_SLACK) is False
    is_newly_paused = request.get("paused") is True and buy.state == "resumed"
    is_resumed = request.get("paused") is False and buy.state == "paused"
    changes_package = request.get("new_packages") or any(
        _changes_package(change, known)
        for change in objects_in(request.get("packages"))
        if (known := buy.packages.get(as_text(change.get("package_id"))))
    )
    is_canceled = request.get("canceled") is True and buy.state != "canceled"
    is_paused = is_newly_paused and buy_status(call.reply) == "paused"
    return is_canceled or is_paused or is_resumed or new_end or bool(changes_package)


@rule.on("result", "Each change raises the revision", UPDATE)
def revision_increases(call: Call) -> Findings:
    revision = call.reply.get("revision", MISSING)
    yield expect(is_number(revision), "revision", "The reply has no revision.", case="missing")
    if call.purpose.is_racing:  # the agent may have taken them in another order
        return
    buy = remembered(call, call.request.get("media_buy_id"))
    if buy and buy.revision is not None and is_number(revision) and is_applied(call.reply):
        least = buy.revision + _changes_something(call, buy)
        message = "The revision has not gone up."
        yield expect(revision >= least, "revision", message, f"{least} or more", revision)


@rule.on("result", "affected_packages lists each package that was changed", UPDATE)
def affected_packages_listed(call: Call) -> Findings:
    listed = [each.get("package_id") for each in objects_in(call.reply.get("affected_packages"))]
    for change in () if call.request.get("canceled") else objects_in(call.request.get("packages")):
        name, message = change.get("package_id"), "A changed package is not listed."
        yield expect(name in listed, "affected_packages", message, name, listed)


@rule.on("result", "affected_packages shows each package as changed", UPDATE)
def affected_packages_current(call: Call) -> Findings:
    changes = {as_text(c.get("package_id")): c for c in objects_in(call.request.get("packages"))}
    for at, package in entries(call.reply, "affected_packages"):
        change = changes.get(as_text(package.get("package_id")))
        if not change or call.request.get("canceled") or change.get("canceled"):
            continue
        yield expect(len(package) > 1, at, "It holds an id and not the package's state.")
        for term in PACKAGE_TERMS:
            if term in change and term in package:
                values = change[term], package[term]
                yield expect(agree(*values), f"{at}.{term}", "The change is not shown.", *values)
