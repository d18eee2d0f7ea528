"""Controller scenarios that do what the seller's staff, its ad server or time would do."""

from typing import Literal

from adcp_grade.core.jsonvalue import JsonObject
from adcp_grade.demo.call import Amount, Shape, plain
from adcp_grade.demo.errors import AdcpError
from adcp_grade.demo.state import Buy, now
from adcp_grade.demo.tools import lifecycle, provenance, tasks
from adcp_grade.demo.tools.accounts import AccountStatus
from adcp_grade.demo.tools.creatives import CreativeStatus, set_status
from adcp_grade.demo.tools.scenario import Sandbox, scenario

_ACCOUNT_MOVES = {
    "pending_approval": ("active", "rejected"),
    "active": ("suspended", "payment_required", "closed"),
    "suspended": ("active", "closed"),
    "payment_required": ("active", "suspended", "closed"),
}
_BUY_MOVES = {
    "pending_creatives": ("pending_start", "active", "paused", "canceled", "rejected"),
    "pending_start": ("active", "paused", "canceled", "rejected"),
    "active": ("paused", "completed", "canceled"),
    "paused": ("active", "completed", "canceled"),
}
_CREATIVE_MOVES = {
    "processing": ("pending_review", "rejected"),
    "pending_review": ("approved", "rejected"),
    "approved": ("pending_review", "suspended", "rejected", "archived"),
    "suspended": ("approved", "rejected"),
    "rejected": ("processing",),
    "archived": ("approved",),
}


def _move(before: str, after: str, allowed: tuple[str, ...] | None) -> JsonObject:
    if after != before and after not in (allowed or ()):
        message = f"There is no way from {before} to {after}."
        raise AdcpError("INVALID_TRANSITION", message, current_state=before)
    return {"previous_state": before, "current_state": after}


def _buy(sandbox: Sandbox, name: str) -> Buy:
    return lifecycle.find_buy([sandbox.owner(lambda account: name in account.buys)], name)[1]


def _creative(sandbox: Sandbox, name: str) -> JsonObject:
    return sandbox.owner(lambda account: name in account.creatives).creatives[name]


class _ForceAccount(Shape):
    account_id: str
    status: AccountStatus


@scenario(_ForceAccount)
def force_account_status(sandbox: Sandbox, params: _ForceAccount) -> JsonObject:
    account = sandbox.call.state.accounts.get(params.account_id)
    if account is None or not account.sandbox:
        raise AdcpError("NOT_FOUND", "There is no such sandbox account.")
    move = _move(account.status, params.status, _ACCOUNT_MOVES.get(account.status))
    account.status = params.status
    return move


class _ForceBuy(Shape):
    media_buy_id: str
    status: lifecycle.BuyStatus
    rejection_reason: str = "Rejected by the test controller."


@scenario(_ForceBuy)
def force_media_buy_status(sandbox: Sandbox, params: _ForceBuy) -> JsonObject:
    buy = _buy(sandbox, params.media_buy_id)
    move = _move(buy.status, params.status, _BUY_MOVES.get(buy.status))
    if params.status == buy.status:
        return move
    buy.status, buy.held = params.status, params.status == "paused"
    buy.revision += 1
    if params.status == "canceled":
        lifecycle.end(buy, "canceled", {"cancellation": lifecycle.cancellation("seller", None)})
    elif params.status == "rejected":
        lifecycle.end(buy, "rejected", {"rejection_reason": params.rejection_reason})
    elif params.status != "pending_start":
        buy.start = min(buy.start, now())
    return move


class _NamedCreative(Shape):
    creative_id: str


class _ForceCreative(_NamedCreative):
    status: CreativeStatus
    rejection_reason: str | None = None


@scenario(_ForceCreative)
def force_creative_status(sandbox: Sandbox, params: _ForceCreative) -> JsonObject:
    creative = _creative(sandbox, params.creative_id)
    move = _move(creative["status"], params.status, _CREATIVE_MOVES.get(creative["status"]))
    set_status(creative, params.status, params.rejection_reason)
    return move


@scenario(_NamedCreative)
def query_provenance_audit_observations(sandbox: Sandbox, params: _NamedCreative) -> JsonObject:
    observations = provenance.audit_observations(_creative(sandbox, params.creative_id))
    return {"creative_id": params.creative_id, "audit_observations": observations}


class _Arm(Shape):
    arm: Literal["submitted"]
    task_id: str
    message: str = "The request is with the seller's staff."


def _defer(sandbox: Sandbox, tool: str, params: _Arm) -> JsonObject:
    sandbox.account.deferrals[tool] = {"task_id": params.task_id, "message": params.message}
    return {"forced": {"arm": params.arm, "task_id": params.task_id}}


@scenario(_Arm)
def force_create_media_buy_arm(sandbox: Sandbox, params: _Arm) -> JsonObject:
    return _defer(sandbox, "create_media_buy", params)


@scenario(_Arm)
def force_get_products_arm(sandbox: Sandbox, params: _Arm) -> JsonObject:
    return _defer(sandbox, "get_products", params)


class _Completion(Shape):
    task_id: str
    result: JsonObject


@scenario(_Completion)
def force_task_completion(sandbox: Sandbox, params: _Completion) -> JsonObject:
    task = sandbox.owner(lambda account: params.task_id in account.tasks).tasks[params.task_id]
    if task.result is not None:
        raise AdcpError("INVALID_TRANSITION", "The task is over.", current_state="completed")
    listed = "products" if task.task_type == "get_products" else "packages"
    if not isinstance(params.result.get(listed, []), list):
        raise AdcpError("INVALID_PARAMS", "The result does not fit the task.")
    tasks.finish(sandbox.call, task, params.result)
    return {"previous_state": "submitted", "current_state": "completed"}


class _Outage(Shape):
    tool: Literal["get_products"]
    upstream_name: str = "inventory"


@scenario(_Outage)
def force_upstream_unavailable(sandbox: Sandbox, params: _Outage) -> JsonObject:
    """It lasts for one call."""
    sandbox.account.outages[params.tool] = params.upstream_name
    return {"previous_state": "available", "current_state": "unavailable"}


class _Money(Shape):
    amount: Amount


class _Delivery(Shape):
    media_buy_id: str
    impressions: int | None = None
    clicks: int | None = None
    completed_views: int | None = None
    conversions: int | None = None
    reported_spend: _Money | None = None
    viewability: JsonObject | None = None
    vendor_metric_values: list[JsonObject] | None = None
    is_final: bool | None = None
    finalized_at: str | None = None
    measurement_window: str | None = None


@scenario(_Delivery)
def simulate_delivery(sandbox: Sandbox, params: _Delivery) -> JsonObject:
    buy, given = _buy(sandbox, params.media_buy_id), plain(params)
    if params.reported_spend:
        buy.metrics["spend"] += params.reported_spend.amount
    for name, value in given.items():
        if name in ("impressions", "clicks", "completed_views", "conversions"):
            buy.metrics[name] = buy.metrics.get(name, 0) + value
        elif name in ("viewability", "vendor_metric_values"):
            buy.metrics[name] = value
        elif name in ("is_final", "finalized_at", "measurement_window"):
            buy.finality[name] = value
    return {"simulated": given, "cumulative": buy.metrics}


class _Spend(Shape):
    media_buy_id: str
    spend_percentage: Amount


@scenario(_Spend)
def simulate_budget_spend(sandbox: Sandbox, params: _Spend) -> JsonObject:
    buy = _buy(sandbox, params.media_buy_id)
    buy.metrics["spend"] = buy.budget * params.spend_percentage / 100
    return {"simulated": {**plain(params), "computed_spend": buy.metrics["spend"]}}
