"""Rules on tasks that take a batch: each item sent gets an answer."""

from adcp_grade.core import paths
from adcp_grade.core.jsonvalue import (
    Json,
    JsonObject,
    as_list,
    as_text,
    is_number,
    objects_in,
    same,
)
from adcp_grade.rules.base import Call, Findings, Group, expect
from adcp_grade.rules.values import entries
from adcp_grade.spec.tasks import TASKS

rule = Group("syncing", "media-buy/specification")
_SIGNALS = "signals/specification"

_BATCHES = [name for name, task in TASKS.items() if task.effect == "write" and task.items]


@rule.on("result", "A sync has a result for each item sent", *_BATCHES)
def each_item_answered(call: Call) -> Findings:
    items, key = TASKS[call.task].items, TASKS[call.task].id_key
    if call.task == "sync_accounts":
        key = "brand.domain"  # the buyer does not know the id yet
    answered = paths.resolve_all(call.reply, f"{items}[*].{key}")
    in_scope = call.request.get("creative_ids")
    for name in paths.resolve_all(call.request, f"{items}[*].{key}"):
        if not in_scope or name in as_list(in_scope):
            yield expect(name in answered, items, "An item has no result.", name, answered)


@rule.on(
    "result",
    "An account gets the billing and payment terms asked for, or is refused",
    "sync_accounts",
    page="building/by-layer/L2/accounts-and-agents",
)
def account_terms_as_asked(call: Call) -> Findings:
    def key(account: JsonObject) -> Json:
        return [account.get("brand"), account.get("operator")]

    for at, account in entries(call.reply, "accounts"):
        asked = [a for a in objects_in(call.request.get("accounts")) if same(key(a), key(account))]
        if len(asked) == 1 and account.get("action") != "failed":
            for term in ("billing", "payment_terms"):
                if term in asked[0] and term in account:
                    values = asked[0][term], account[term]
                    yield expect(same(*values), f"{at}.{term}", "It has been remapped.", *values)


@rule.on(
    "result",
    "A rejected creative comes with a reason",
    "list_creatives",
    page="creative/specification",
    advisory=True,
)
def rejection_has_reason(call: Call) -> Findings:
    for at, creative in entries(call.reply, "creatives"):
        is_staged = as_text(creative.get("creative_id")) in call.subject.memory.simulated
        if creative.get("status") == "rejected" and not is_staged:
            reason = creative.get("rejection_reason")
            yield expect(reason, f"{at}.rejection_reason", "The field is missing.")


@rule.on("result", "log_event counts the events sent", "log_event", advisory=True)
def events_are_counted(call: Call) -> Findings:
    sent = len(as_list(call.request.get("events")))
    received, processed = (
        paths.resolve(call.reply, f"events_{n}") for n in ("received", "processed")
    )
    yield expect(same(sent, received), "events_received", "It is not those sent.", sent, received)
    fits = is_number(processed) and processed <= sent
    yield expect(
        fits, "events_processed", "It is more than were sent, or missing.", sent, processed
    )


@rule.on("result", "An activation reports on each destination", "activate_signal", page=_SIGNALS)
def each_destination_answered(call: Call) -> Findings:
    if call.request.get("action") != "deactivate":
        deployments = objects_in(call.reply.get("deployments"))
        answered = [_destination(deployment) for deployment in deployments]
        for wanted in map(_destination, objects_in(call.request.get("destinations"))):
            message = "A destination has no deployment."
            yield expect(wanted in answered, "deployments", message, wanted, answered)


def _destination(entry: dict[str, object]) -> str:
    return as_text(entry.get("platform") or entry.get("agent_url")).rstrip("/").casefold()


# The key is owed only to a caller with access to the deployment, which a grader cannot know.
@rule.on("result", "A live activation has its key", "activate_signal", page=_SIGNALS, advisory=True)
def live_deployment_has_key(call: Call) -> Findings:
    for at, deployment in entries(call.reply, "deployments"):
        if deployment.get("is_live") is True:
            key = deployment.get("activation_key")
            yield expect(key, f"{at}.activation_key", "The field is missing.")
