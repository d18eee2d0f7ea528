"""Rules on the records of past work: polled tasks, webhook activity and upstream traffic."""

import re

from adcp_grade.core.jsonvalue import as_list, is_number, strings_in, walk
from adcp_grade.rules.base import Call, Findings, Group, expect
from adcp_grade.rules.rows import Place, among, ascending, equals, field, required, unique
from adcp_grade.rules.values import entries
from adcp_grade.spec.tasks import POLLING_TASKS

rule = Group("tasks", "building/by-layer/L3/task-lifecycle")
_LOG_PAGE = "protocol/snapshot-and-log"

_LOGGED = {"get_media_buys": "media_buys", "list_creatives": "creatives"}
_DEFAULT_LIMIT = 50
# By the status of an attempt: what it cannot have, and so must give as null.
_NULLS = {
    "pending": ("completed_at", "http_status_code", "response_time_ms"),
    "timeout": ("http_status_code", "response_time_ms"),
    "connection_error": ("http_status_code", "response_time_ms"),
    "success": ("error_message",),
}
_SECRET_KEY = re.compile(
    r"authorization|credentials?|token|api[_-]?key|password|secret|client[_-]secret|bearer"
    r"|(?:refresh|access|session|offering)[_-]token|(?:set[_-])?cookie",
    re.IGNORECASE,
)

rule.row(
    "poll_names_its_task",
    "A poll answers for the task that was asked about",
    *POLLING_TASKS,
    on="success",
    then=equals("task_id", field("request:task_id")),
    since="3.1",
)
rule.row(
    "completed_task_has_result",
    "A completed task comes with its result, if that was asked for",
    *POLLING_TASKS,
    when=[equals("request:include_result", True), equals("status", "completed")],
    then=required("result"),
    since="3.1",
)
rule.row(
    "task_error_agrees_with_result",
    "A failed task's error is one of those in its result",
    *POLLING_TASKS,
    when=equals("status", "failed"),
    then=among("error.code", field("result.errors[*].code")),
    since="3.2",
)


@rule.on("result", "Webhook activity is kept as it must be", *_LOGGED, page=_LOG_PAGE, since="3.1")
def webhook_activity_is_well_kept(call: Call) -> Findings:
    limit = call.request.get("webhook_activity_limit", _DEFAULT_LIMIT)
    for holder_at, holder in entries(call.reply, _LOGGED[call.task]):
        records, path = as_list(holder.get("webhook_activity")), f"{holder_at}.webhook_activity"
        if records and is_number(limit):
            yield expect(len(records) <= limit, path, "It is too long.", limit, len(records))
        once_each = unique("[*]", "idempotency_key", "attempt", "subscriber_id", "url")
        yield from once_each(Place(path, records, {}))
        for at, record in entries(holder, "webhook_activity", holder_at):
            is_bare = not re.search(r"[?#]", str(record.get("url")))
            yield expect(is_bare, f"{at}.url", "It has a query or a fragment.")
            for name in _NULLS.get(str(record.get("status")), ()):
                is_null = record.get(name, "") is None
                yield expect(is_null, f"{at}.{name}", "It must be given, as null.")


@rule.on(
    "result",
    "Only a seller that declares webhooks shows their activity",
    "get_media_buys",
    page=_LOG_PAGE,
    since="3.1",
)
def webhook_activity_is_declared(call: Call) -> Findings:
    profile = call.subject.profile
    surfaces = strings_in(profile.capability("media_buy.propagation_surfaces"))
    if not profile.capabilities:
        return
    for at, buy in entries(call.reply, "media_buys"):
        if buy.get("webhook_activity") is not None:
            message = "propagation_surfaces does not include webhook."
            yield expect("webhook" in surfaces, f"{at}.webhook_activity", message)


@rule.on(
    "controller",
    "Recorded upstream calls are in order, with their secrets redacted",
    page="building/by-layer/L3/comply-test-controller",
    since="3.1",
)
def recorded_traffic_is_well_kept(call: Call) -> Findings:
    yield from ascending("recorded_calls[*].timestamp")(Place("", call.reply, {}))
    for at, recorded in entries(call.reply, "recorded_calls"):
        yield None
        for trail, value in walk(recorded.get("payload")):
            if trail and _SECRET_KEY.fullmatch(str(trail[-1])) and isinstance(value, str):
                message = f"The value of {trail[-1]} is not redacted."
                yield expect(value.lower() == "[redacted]", f"{at}.payload", message)
