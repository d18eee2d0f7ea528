"""Rules that any reply showing a media buy must meet: its status, health, actions and webhooks."""

from datetime import UTC, datetime, timedelta

from adcp_grade.core.jsonvalue import as_object, as_text, strings_in
from adcp_grade.rules.base import Call, Findings, Group, expect
from adcp_grade.rules.media_buy.booking import CREATE, FLIGHT_SLACK, OPEN_STATUSES, UPDATE
from adcp_grade.rules.media_buy.buy_reads import READ, buys_in, known_packages
from adcp_grade.rules.replies import buy_status
from adcp_grade.rules.rows import (
    all_of,
    among,
    any_of,
    equals,
    field,
    forbidden,
    not_empty,
    present,
    required,
    unique,
)
from adcp_grade.rules.values import entries, instant, same_moment
from adcp_grade.spec.tasks import CONTROLLER

rule = Group("buy_state", "media-buy/specification")
_CREATE_PAGE = "media-buy/task-reference/create_media_buy"
_READ_PAGE = "media-buy/task-reference/get_media_buys"
_LIFECYCLE = "media-buy/media-buys/lifecycle"
_INDICATORS = "media-buy/media-buys/indicators"
_CLOCK_SLACK = timedelta(minutes=30)  # between the seller's clock and ours
_OFFLINE = {
    "audience": ("suspended",),
    "creative": ("suspended", "rejected"),
    "catalog_item": ("withdrawn",),
    "event_source": ("insufficient",),
    "property": ("depublished",),
}
_INDICATOR_OF_WARNING = {
    "inventory_shortfall_forecast": "inventory_shortfall_forecast",
    "flight_change_creates_pacing_risk": "pacing_risk",
}

rule.row(
    "status_fields_agree",
    "The older status of a media buy equals media_buy_status",
    CREATE,
    UPDATE,
    when=among("status", [*OPEN_STATUSES, "canceled"]),
    then=equals("status", field("media_buy_status")),
    page=_CREATE_PAGE,
    since="3.1",
    until="3.1",
)
rule.row(
    "metrics_are_committed",
    "A seller that commits to metrics lists them on each confirmed package",
    CREATE,
    when=[
        equals("capabilities:media_buy.features.committed_metrics_supported", True),
        present("confirmed_at"),
    ],
    then=required("packages[*].committed_metrics"),
    page=_CREATE_PAGE,
    since="3.1",
)
rule.row(
    "available_actions_are_unique",
    "A media buy lists each available action once",
    CREATE,
    UPDATE,
    READ,
    each=["", "media_buys[*]"],
    then=unique("available_actions[*].action"),
    page="media-buy/task-reference/update_media_buy",
    since="3.1",
)
rule.row(
    "open_buy_offers_something",
    "An open media buy does not withhold every action",
    READ,
    each="media_buys[*]",
    when=[among("status", OPEN_STATUSES), present("valid_actions", "confirmed_at")],
    unless=present("available_actions[0]"),
    then=not_empty("valid_actions"),
    page=_READ_PAGE,
)
rule.row(
    "package_cancellation_recorded",
    "A canceled package says who canceled it, and when",
    UPDATE,
    READ,
    each=["affected_packages[*]", "media_buys[*].packages[*]"],
    when=equals("canceled", True),
    then=required("cancellation.canceled_at", "cancellation.canceled_by"),
)
rule.row(
    "health_follows_impairments",
    "An open media buy is impaired exactly when it lists impairments",
    READ,
    each="media_buys[*]",
    when=[
        among("status", OPEN_STATUSES),
        any_of(present("impairments[0]"), equals("health", "impaired")),
    ],
    then=[not_empty("impairments"), all_of(required("health"), equals("health", "impaired"))],
    page=_LIFECYCLE,
    since="3.1",
)
rule.row(
    "impairment_names_own_packages",
    "An impairment names packages of its media buy",
    READ,
    each="media_buys[*]",
    then=among("impairments[*].package_ids[*]", field("packages[*].package_id")),
    page=_LIFECYCLE,
    since="3.1",
)
rule.row(
    "name_is_echoed",
    "A media buy's name is echoed",
    CREATE,
    UPDATE,
    when=present("request:name"),
    unless=present("request:canceled"),
    # An update that could not rename the buy shows the name that it still has.
    then=[
        required("name"),
        any_of(equals("name", field("request:name")), present("request:media_buy_id")),
    ],
    page=_CREATE_PAGE,
    since="3.2",
)
rule.row(
    "daily_cap_is_echoed",
    "A daily cap is echoed, with its time zone",
    CREATE,
    when=present("request:daily_budget_cap"),
    then=[
        required("daily_budget_cap", "budget_cap_timezone"),
        equals("daily_budget_cap", field("request:daily_budget_cap")),
    ],
    page=_CREATE_PAGE,
    since="3.2",
)
rule.row(
    "bidding_keeps_its_scope",
    "A media buy's bidding policy is not copied into its packages",
    CREATE,
    when=[present("request:bidding"), forbidden("request:packages[*].bidding")],
    then=forbidden("packages[*].bidding"),
    page=_CREATE_PAGE,
    since="3.2",
)
rule.row(
    "indicators_were_evaluated",
    "An indicator is of a type that was evaluated",
    READ,
    each=[
        "media_buys[*]",
        "media_buys[*].packages[*]",
        "media_buys[*].packages[*].creative_approvals[*]",
    ],
    then=among("indicators[*].type", field("indicator_types_evaluated")),
    page=_INDICATORS,
    since="3.2",
)


@rule.on("result", "An impairment's resource is offline", READ, page=_LIFECYCLE, since="3.1")
def impairment_is_of_an_offline_state(call: Call) -> Findings:
    for buy_at, shown in entries(call.reply, "media_buys"):
        for at, impairment in entries(shown, "impairments", buy_at):
            offline = _OFFLINE.get(as_text(impairment.get("resource_type")))
            state = as_object(impairment.get("transition")).get("to")
            if offline and state:
                message = "It is no offline state of that kind of resource."
                yield expect(state in offline, f"{at}.transition.to", message, offline, state)


@rule.on(
    "result", "A provisional buy is not active, and commits to nothing", CREATE, READ, since="3.1"
)
def provisional_buy_is_idle(call: Call) -> Findings:
    for at, shown in buys_in(call):
        if shown.get("confirmed_at", "") is not None:
            continue
        name = "status" if call.task == READ else "media_buy_status"
        yield expect(buy_status(shown) != "active", at + name, "The buy is not confirmed.")
        for package_at, package in entries(shown, "packages"):
            path = f"{at}{package_at}.committed_metrics"
            yield expect("committed_metrics" not in package, path, "The buy is not confirmed.")


@rule.on(
    "result",
    "A new buy's metrics are committed when it is confirmed",
    CREATE,
    page=_CREATE_PAGE,
    since="3.1",
)
def metrics_date_from_confirmation(call: Call) -> Findings:
    for package_at, package in entries(call.reply, "packages"):
        for at, metric in entries(package, "committed_metrics", package_at):
            times = call.reply.get("confirmed_at"), metric.get("committed_at")
            if all(map(instant, times)):
                message = "It is not the buy's confirmed_at."
                yield expect(same_moment(*times), f"{at}.committed_at", message, *times)


@rule.on(
    "result", "A read names the product of each package ordered", READ, page=_READ_PAGE, since="3.1"
)
def read_names_product(call: Call) -> Findings:
    for at, package, terms, _ in known_packages(call):
        if "product_id" in terms:
            yield expect(package.get("product_id"), f"{at}.product_id", "The field is missing.")


@rule.on("result", "A media buy leaves pending_start once its flight has begun", READ)
def buy_starts_on_time(call: Call) -> Findings:
    memory, has_controller = call.subject.memory, CONTROLLER in call.subject.profile.tools
    now = datetime.fromtimestamp(call.exchange.started_at, UTC)
    for at, shown in entries(call.reply, "media_buys"):
        name, start = as_text(shown.get("media_buy_id")), instant(shown.get("start_time"))
        # A buy of this run may have been given a past start, and a controller may stage any other.
        is_staged = has_controller or name in memory.buy_ids
        is_waiting = shown.get("status") == "pending_start" and shown.get("confirmed_at", True)
        if is_waiting and start and not is_staged and not shown.get("status_as_of"):
            message = "The flight began over a day ago."
            yield expect(
                now - start < FLIGHT_SLACK, f"{at}.status", message, "active", "pending_start"
            )


@rule.on(
    "result",
    "A warning has an indicator that the seller advertises",
    CREATE,
    UPDATE,
    page=_INDICATORS,
    since="3.2",
)
def warning_has_its_indicator(call: Call) -> Findings:
    declared = strings_in(call.subject.profile.capability("media_buy.supported_indicator_types"))
    for at, warning in entries(call.reply, "warnings"):
        if indicator := _INDICATOR_OF_WARNING.get(as_text(warning.get("code"))):
            message = "The seller does not advertise its indicator."
            yield expect(indicator in declared, f"{at}.code", message, indicator, declared)


@rule.on("result", "A status is not dated later than its reply", READ, since="3.1")
def status_age_is_not_future(call: Call) -> Findings:
    now = datetime.fromtimestamp(call.exchange.started_at, UTC)
    for at, shown in entries(call.reply, "media_buys"):
        if dated := instant(shown.get("status_as_of")):
            message, path = "It is in the future, so it overstates freshness.", f"{at}.status_as_of"
            yield expect(dated - now < _CLOCK_SLACK, path, message, actual=shown["status_as_of"])
