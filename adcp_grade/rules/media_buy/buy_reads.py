"""Rules on get_media_buys: it shows what was booked and changed, and agrees with itself."""

from collections.abc import Iterator
from itertools import pairwise

from adcp_grade.core import paths
from adcp_grade.core.jsonvalue import (
    JsonObject,
    as_list,
    as_object,
    as_text,
    is_number,
    objects_in,
    same,
    strings_in,
)
from adcp_grade.rules.base import Breach, Call, Findings, Group, expect
from adcp_grade.rules.media_buy.booking import (
    CREATE,
    FLIGHT_SLACK,
    OPEN_STATUSES,
    UPDATE,
    remembered,
)
from adcp_grade.rules.memory import Buy
from adcp_grade.rules.replies import buy_status
from adcp_grade.rules.values import agree, entries, instant, same_moment, total, within

rule = Group("reading", "media-buy/specification")
READ = "get_media_buys"
_PAGE = "media-buy/task-reference/get_media_buys"
_TERMINAL = ("completed", "rejected", "canceled")


def _known_buys(call: Call) -> Iterator[tuple[str, JsonObject, Buy]]:
    for at, shown in entries(call.reply, "media_buys"):
        if buy := remembered(call, shown.get("media_buy_id")):
            yield at, shown, buy


def known_packages(call: Call) -> Iterator[tuple[str, JsonObject, JsonObject, Buy]]:
    for buy_at, shown, buy in _known_buys(call):
        for at, package in entries(shown, "packages", buy_at):
            if terms := buy.packages.get(as_text(package.get("package_id"))):
                yield at, package, terms, buy


def _differs(buy: Buy) -> str:
    return f"It is not as {'the last update left it' if buy.updated else 'it was booked'}."


def _since(buy: Buy | None) -> str:
    """A value lost by an update is another defect than one lost at booking."""
    return "updated" if buy and buy.updated else ""


def _terms_kept(call: Call, *names: str) -> Findings:
    for at, package, terms, buy in known_packages(call):
        for name in names:
            # Canceling may release what is left of a budget.
            if name in terms and name in package and buy.state != "canceled":
                values = terms[name], package[name]
                yield expect(
                    agree(*values), f"{at}.{name}", _differs(buy), *values, case=_since(buy)
                )


@rule.on("result", "A media buy can be read by its id, in any state", READ)
def buy_is_readable(call: Call) -> Findings:
    if call.request.keys() & {"status_filter", "pagination"}:
        return
    shown = paths.resolve_all(call.reply, "media_buys[*].media_buy_id")
    for name in strings_in(call.request.get("media_buy_ids")):
        if buy := remembered(call, name):
            message = f"A {'canceled' if buy.state == 'canceled' else 'booked'} buy is left out."
            if "account" not in call.request or same(call.request["account"], buy.account):
                yield expect(
                    name in shown,
                    "media_buys",
                    message,
                    name,
                    shown,
                    case="canceled" if buy.state == "canceled" else "",
                )


@rule.on(
    "result", "A whole list of an account's buys leaves out none that its statuses select", READ
)
def open_buy_is_listed(call: Call) -> Findings:
    request = call.request
    is_part = paths.resolve(request, "pagination.cursor") or "media_buy_ids" in request
    has_more = paths.resolve(call.reply, "pagination.has_more")
    if is_part or has_more:
        return
    wanted = request.get("status_filter")
    selected = {as_text(wanted), *strings_in(wanted)}
    shown = paths.resolve_all(call.reply, "media_buys[*].media_buy_id")
    for (storyboard, name), buy in call.subject.memory.buys.items():
        possible = {buy.state} if buy.state in ("paused", "canceled") else {*OPEN_STATUSES}
        is_ours = storyboard == call.scope and same(request.get("account"), buy.account)
        if is_ours and possible <= selected:
            yield expect(name in shown, "media_buys", "A booked buy is left out.", name, shown)


@rule.on("result", "Packages that an update added show in later reads", READ)
def added_packages_kept(call: Call) -> Findings:
    for at, shown, buy in _known_buys(call):
        if buy.added and buy.state != "canceled":
            least, count = len(buy.packages) + buy.added, len(as_list(shown.get("packages")))
            yield expect(count >= least, f"{at}.packages", "There are too few.", least, count)


@rule.on("result", "A media buy keeps its packages, their products and their pricing", READ)
def packages_kept(call: Call) -> Findings:
    for at, shown, buy in _known_buys(call):
        listed = paths.resolve_all(shown, "packages[*].package_id")
        if buy.state == "canceled":
            continue
        for name in filter(None, buy.packages):
            yield expect(name in listed, f"{at}.packages", "A package is left out.", name, listed)
    yield from _terms_kept(call, "product_id", "pricing_option_id")


@rule.on("result", "A package shows the budget last agreed", READ)
def budget_kept(call: Call) -> Findings:
    yield from _terms_kept(call, "budget")


@rule.on("result", "A package shows the bid, pacing and pause last agreed", READ)
def settings_kept(call: Call) -> Findings:
    yield from _terms_kept(call, "bid_price", "pacing")
    for at, package, terms, buy in known_packages(call):
        if terms.get("paused") is True and "paused" in package and not buy.state:
            yield expect(
                package["paused"],
                f"{at}.paused",
                _differs(buy),
                True,
                package["paused"],
                case=_since(buy),
            )


@rule.on("result", "A media buy shows the dates last agreed", READ)
def flight_kept(call: Call) -> Findings:
    for at, shown, buy in _known_buys(call):
        if buy.state != "canceled":
            for name in ("start_time", "end_time"):
                times = buy.terms.get(name), shown.get(name)
                if (holds := within(*times, FLIGHT_SLACK)) is not None:
                    yield expect(holds, f"{at}.{name}", _differs(buy), *times, case=_since(buy))


@rule.on("result", "A pause, a resumption or a cancellation shows in later reads", READ)
def status_kept(call: Call) -> Findings:
    for at, shown, buy in _known_buys(call):
        status = shown.get("status")
        if buy.state and not shown.get("status_as_of"):  # that field admits to a cached status
            holds = {
                "canceled": status == "canceled",
                "paused": status == "paused" or status in _TERMINAL,
                "resumed": status != "paused",
            }[buy.state]
            yield expect(
                holds,
                f"{at}.status",
                f"The buy was {buy.state}.",
                buy.state,
                status,
                case=buy.state,
            )


@rule.on("result", "A read shows a revision no older than the last write's", READ)
def revision_kept(call: Call) -> Findings:
    for at, shown, buy in _known_buys(call):
        revision, path = shown.get("revision"), f"{at}.revision"
        if not is_number(revision):
            if call.subject.speaks("3.1"):
                yield Breach(path, "The buy has no revision.", case="missing")
        elif buy.revision is not None:
            least = f"{buy.revision} or more"
            yield expect(revision >= buy.revision, path, "It has gone back.", least, revision)


@rule.on("result", "confirmed_at never changes", READ, since="3.1")
def confirmation_time_kept(call: Call) -> Findings:
    for at, shown, buy in _known_buys(call):
        times = buy.terms.get("confirmed_at"), shown.get("confirmed_at")
        if instant(times[0]):
            path = f"{at}.confirmed_at"
            yield expect(same_moment(*times), path, "The time has changed.", *times)


@rule.on(
    "result", "A media buy keeps the context it was booked with", READ, page=_PAGE, since="3.1"
)
def buy_context_kept(call: Call) -> Findings:
    for at, shown, buy in _known_buys(call):
        if "context" in buy.terms:
            values = buy.terms["context"], shown.get("context")
            yield expect(same(*values), f"{at}.context", "It is lost or changed.", *values)


@rule.on("result", "A package keeps the context it was booked with", READ, page=_PAGE, since="3.1")
def package_context_kept(call: Call) -> Findings:
    for at, package, terms, _ in known_packages(call):
        if "context" in terms:
            values = terms["context"], package.get("context")
            yield expect(same(*values), f"{at}.context", "It is lost or changed.", *values)


@rule.on("result", "A media buy is in the currency of its pricing options", READ, CREATE)
def currency_kept(call: Call) -> Findings:
    currencies = call.subject.memory.currencies
    for at, shown in buys_in(call):
        buy = remembered(call, shown.get("media_buy_id"))
        if buy and buy.terms["currency"] and "currency" in shown:
            values = buy.terms["currency"], shown["currency"]
            yield expect(same(*values), f"{at}currency", "It has changed since booking.", *values)
        if not buy and call.task != CREATE:
            continue
        for package in objects_in(shown.get("packages")):
            option = as_text(package.get("product_id")), as_text(package.get("pricing_option_id"))
            values = currencies.get(option), package.get("currency", shown.get("currency"))
            if all(values):
                message = "A package's pricing option is in another currency."
                yield expect(
                    same(*values), f"{at}currency", message, *values, case="pricing_option"
                )


def buys_in(call: Call) -> list[tuple[str, JsonObject]]:
    """Each with the prefix of its fields' paths."""
    if call.task == READ:
        return [(f"{at}.", shown) for at, shown in entries(call.reply, "media_buys")]
    return [("", call.reply)]


@rule.on("result", "total_budget is the sum of the packages' budgets", READ, CREATE, page=_PAGE)
def total_budget_adds_up(call: Call) -> Findings:
    for at, shown in buys_in(call):
        buy, packages = remembered(call, shown.get("media_buy_id")), shown.get("packages")
        packages = objects_in(packages)
        summed, stated = total(packages, "budget"), shown.get("total_budget")
        is_plain = not any(each.keys() & {"canceled", "currency"} for each in packages)
        # A total that the buyer set may be shared among packages, as may a seeded one.
        is_ours = buy.is_summed if buy else call.task == CREATE and "packages" in call.request
        if summed is None or not is_number(stated) or "total_budget" in call.request:
            continue
        if is_ours and is_plain and shown.get("status") != "canceled":
            when = "after an update" if buy and buy.updated else "as booked"
            holds = agree(summed, stated, len(packages))
            yield expect(
                holds,
                f"{at}total_budget",
                f"It is not the sum {when}.",
                summed,
                stated,
                case=_since(buy),
            )


@rule.on("result", "A canceled media buy says who canceled it, and when", READ)
def cancellation_recorded(call: Call) -> Findings:
    for at, shown, buy in _known_buys(call):
        if buy.state == "canceled" == shown.get("status"):
            record, path = as_object(shown.get("cancellation")), f"{at}.cancellation"
            is_whole = record.get("canceled_at") and record.get("canceled_by") == "buyer"
            message = "It lacks canceled_at, or canceled_by: buyer."
            yield expect(is_whole, path, message, actual=shown.get("cancellation"))


@rule.on("result", "A media buy that has ended offers no actions", READ, UPDATE)
def ended_buy_offers_nothing(call: Call) -> Findings:
    for at, shown in buys_in(call):
        status = shown.get("status") if call.task == READ else buy_status(shown)
        if status in _TERMINAL:
            for name in ("valid_actions", "available_actions"):
                offered = shown.get(name)
                yield expect(not offered, at + name, "It offers what must be refused.", [], offered)


@rule.on("result", "A flight ends after it starts", READ, advisory=True)
def flight_is_ordered(call: Call) -> Findings:
    for at, shown, buy in _known_buys(call):
        start, end = instant(shown.get("start_time")), instant(shown.get("end_time"))
        if start and end and buy.state != "canceled":
            message, after = "It is before start_time.", f"after {shown['start_time']}"
            yield expect(start <= end, f"{at}.end_time", message, after, shown["end_time"])


@rule.on("result", "History is newest first, and no longer than asked for", READ)
def history_is_ordered(call: Call) -> Findings:
    most = paths.resolve(call.request, "include_history")
    for at, shown in entries(call.reply, "media_buys"):
        if history := as_list(shown.get("history")):
            numbers = list(filter(is_number, paths.resolve_all(history, "[*].revision")))
            in_order = all(newer >= older for newer, older in pairwise(numbers))
            yield expect(in_order, f"{at}.history", "It is not newest first.", actual=numbers)
            if len(numbers) < len(history):  # the revision is optional
                times = paths.resolve_all(history, "[*].timestamp")
                moments = [moment for moment in map(instant, times) if moment]
                in_order = moments == sorted(moments, reverse=True)
                message = "It is not newest first."
                yield expect(in_order, f"{at}.history", message, actual=times, case="times")
            fits = not is_number(most) or len(history) <= most
            yield expect(
                fits, f"{at}.history", "It is too long.", most, len(history), case="too_long"
            )


@rule.on("result", "A snapshot that was asked for is given, or its absence explained", READ)
def snapshot_or_reason(call: Call) -> Findings:
    for buy_at, shown in entries(call.reply, "media_buys"):
        for at, package in entries(shown, "packages", buy_at):
            if call.request.get("include_snapshot") is True:
                has_one = package.get("snapshot") or package.get("snapshot_unavailable_reason")
                message = "It has no snapshot and no snapshot_unavailable_reason."
                yield expect(
                    has_one, at, message, "a snapshot, or a reason such as SNAPSHOT_UNSUPPORTED"
                )
