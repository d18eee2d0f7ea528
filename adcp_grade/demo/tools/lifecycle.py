"""The life of a media buy: its status, its health, and what the buyer may do to it next."""

from typing import Literal

from adcp_grade.core.jsonvalue import JsonObject, objects_in
from adcp_grade.demo.errors import AdcpError
from adcp_grade.demo.state import TERMINAL, Account, Buy, State, now, stamp
from adcp_grade.demo.tools.catalogue import known_products

BuyStatus = Literal[
    "pending_creatives", "pending_start", "active", "paused", "completed", "rejected", "canceled"
]
_SELF_SERVE = (
    *("pause", "resume", "cancel", "extend_flight", "shorten_flight", "update_flight_dates"),
    *("increase_budget", "decrease_budget", "update_pacing", "update_creative_assignments"),
    *("add_packages", "remove_packages"),
)


def find_buy(accounts: list[Account], media_buy_id: str) -> tuple[Account, Buy]:
    for account in accounts:
        if buy := account.buys.get(media_buy_id):
            refresh(account, buy)
            return account, buy
    raise AdcpError("MEDIA_BUY_NOT_FOUND", "No such media buy.", field="media_buy_id")


def assigned(package: JsonObject) -> list[str]:
    return [entry["creative_id"] for entry in package.get("creative_assignments", [])]


def due_status(account: Account, buy: Buy) -> str:
    """The status that its creatives, its dates and the buyer's wishes call for."""
    if buy.status in TERMINAL:
        return buy.status
    if buy.status == "pending_creatives" and not all(
        account.creatives.keys() & assigned(package) for package in buy.live_packages
    ):
        return buy.status
    if buy.status.startswith("pending") and buy.start > now():
        return "pending_start"
    if buy.end < now():
        return "completed"
    return "paused" if buy.held else "active"


def refresh(account: Account, buy: Buy) -> None:
    if (status := due_status(account, buy)) != buy.status:
        buy.status = status
        buy.revision += 1


def cancellation(party: str, reason: str | None) -> JsonObject:
    return {"canceled_at": stamp(), "canceled_by": party, **({"reason": reason} if reason else {})}


def end(buy: Buy, status: str, details: JsonObject) -> None:
    """Its creatives are released, and stay in the library."""
    buy.status = status
    buy.details |= details
    for package in buy.packages:
        package.pop("creative_assignments", None)


def health(account: Account, buy: Buy) -> JsonObject:
    impairments = []
    for name, creative in account.creatives.items():
        users = [p["package_id"] for p in buy.live_packages if name in assigned(p)]
        if users and buy.status not in TERMINAL and creative["status"] in ("rejected", "suspended"):
            impairments.append(
                {
                    "impairment_id": f"{buy.media_buy_id}.{name}",
                    "resource_type": "creative",
                    "resource_id": name,
                    "package_ids": users,
                    "transition": {"to": creative["status"]},
                    "reason_code": "content_rejected",
                    "observed_at": creative["updated_date"],
                }
            )
    return {"health": "impaired" if impairments else "ok", "impairments": impairments}


def _terms(state: State, account: Account, buy: Buy) -> dict[str, JsonObject]:
    """The actions that all of its products allow, by name."""
    products = known_products(state, account)
    terms: dict[str, JsonObject] | None = None
    for package in buy.packages:
        product = products.get(package.get("product_id", ""), {})
        if allowed := {a["action"]: a for a in objects_in(product.get("allowed_actions"))}:
            terms = {name: allowed[name] for name in allowed if terms is None or name in terms}
    if terms is None:
        return {name: {"action": name, "modes": ["self_serve"]} for name in _SELF_SERVE}
    return terms


def actions(state: State, account: Account, buy: Buy) -> JsonObject:
    available = [
        {"action": name, "mode": term["modes"][0]}
        | {key: term[key] for key in ("sla", "terms_ref") if key in term}
        for name, term in _terms(state, account, buy).items()
        if buy.status not in TERMINAL
        and buy.status in term.get("allowed_statuses", [buy.status])
        and name != ("pause" if buy.held else "resume")
    ]
    return {"available_actions": available, "valid_actions": [a["action"] for a in available]}


def require_action(state: State, account: Account, buy: Buy, action: str) -> None:
    available = actions(state, account, buy)["available_actions"]
    mode = next((entry["mode"] for entry in available if entry["action"] == action), None)
    if mode in ("self_serve", "conditional_self_serve"):
        return
    offered = action in _terms(state, account, buy)
    reason = "wrong_status" if offered else "not_supported_on_product"
    if mode:
        reason = "mode_mismatch"
    raise AdcpError(
        "ACTION_NOT_ALLOWED",
        f"This media buy does not allow {action} now.",
        recovery="correctable" if offered else "terminal",
        details={
            "attempted_action": action,
            "reason": reason,
            "currently_available_actions": available,
        },
    )
