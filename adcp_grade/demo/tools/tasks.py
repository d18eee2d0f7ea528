"""Work that finishes later: it can be polled, and its end is announced by webhook."""

import uuid

import msgspec

from adcp_grade.core.jsonvalue import JsonObject, as_object, as_text
from adcp_grade.core.urls import is_loopback
from adcp_grade.demo.call import AccountRef, Call, Listing, Shape, page_of, tool
from adcp_grade.demo.errors import AdcpError
from adcp_grade.demo.state import Account, Task, stamp
from adcp_grade.demo.tools.accounts import accounts_for


def submit(call: Call, account: Account, task_id: str) -> JsonObject:
    account.tasks[task_id] = Task(task_id, call.tool, call.arguments)
    return {"status": "submitted", "task_id": task_id}


def deferred(call: Call, account: Account) -> JsonObject | None:
    """The `submitted` reply that the test controller ordered for this call, if it ordered one."""
    order = account.deferrals.pop(call.tool, None)
    return order and submit(call, account, order["task_id"]) | order


def callback(call: Call, request: JsonObject) -> str | None:
    """Where to announce the end of a request. A demo must never post to anyone else's machine."""
    config = as_object(request.get("push_notification_config"))
    url = as_text(config.get("url"))
    signed = call.deployment.send_webhook and "authentication" not in config
    return url if signed and is_loopback(url) else None


def finish(call: Call, task: Task, result: JsonObject) -> None:
    task.result, task.updated_at = {"status": "completed", **result}, stamp()
    url = callback(call, task.request)
    if url is None or call.deployment.send_webhook is None:
        return
    config = task.request["push_notification_config"]
    payload = {
        "idempotency_key": str(uuid.uuid4()),
        "operation_id": config.get("operation_id", task.task_id),
        "task_id": task.task_id,
        "task_type": task.task_type,
        "protocol": "media-buy",
        "status": "completed",
        "timestamp": task.updated_at,
        "result": task.result,
    }
    if "token" in config:
        payload["token"] = config["token"]
    if "context" in task.request:
        payload["context"] = task.request["context"]
    call.deployment.send_webhook(url, payload)


def _view(task: Task) -> JsonObject:
    return {
        "task_id": task.task_id,
        "task_type": task.task_type,
        "status": "submitted" if task.result is None else "completed",
        "created_at": task.created_at,
        "updated_at": task.updated_at,
        "has_webhook": "push_notification_config" in task.request,
    }


class GetTask(Shape):
    task_id: str
    account: AccountRef | None = None
    include_result: bool = False


@tool(GetTask)
def get_task_status(call: Call, request: GetTask) -> JsonObject:
    """Reports on one task, with its result once it has one."""
    for account in accounts_for(call, request.account):
        if task := account.tasks.get(request.task_id):
            result = {"result": task.result} if request.include_result and task.result else {}
            return {**_view(task), "protocol": "media-buy", **result}
    raise AdcpError("REFERENCE_NOT_FOUND", "Nothing has that id.", field="task_id")


class TaskFilters(Shape):
    task_ids: list[str] | None = None
    task_type: str | None = None
    status: str | None = None
    has_webhook: bool | None = None

    def admits(self, view: JsonObject) -> bool:
        return (
            (self.task_ids is None or view["task_id"] in self.task_ids)
            and self.task_type in (None, view["task_type"])
            and self.status in (None, view["status"])
            and self.has_webhook in (None, view["has_webhook"])
        )


class ListTasks(Listing):
    filters: TaskFilters = msgspec.field(default_factory=TaskFilters)


@tool(ListTasks)
def list_tasks(call: Call, request: ListTasks) -> JsonObject:
    """Lists tasks that were accepted as submitted."""
    views = [
        {**_view(task), "domain": "media-buy"}
        for account in accounts_for(call, request.account)
        for task in account.tasks.values()
    ]
    matches = list(filter(request.filters.admits, views))
    page, pagination = page_of(matches, request.pagination)
    summary = {"total_matching": len(matches), "returned": len(page)}
    return {"tasks": page, "query_summary": summary, "pagination": pagination}
