"""Rules on tasks that take a batch: each item sent gets an answer."""

from adcp_grade.core import paths
from adcp_grade.core.jsonvalue import (
    Json,
    JsonObject,
    as_list,
    as_object,
    is_number,
    objects_in,
    same,
)
from adcp_grade.rules.base import Call, Findings, Group, expect
from adcp_grade.rules.values import entries
from adcp_grade.spec.tasks import TASKS

rule = Group("syncing", "media-buy/specification")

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
        brand = as_object(account.get("brand"))  # its other fields do not make it another brand
        return [brand.get("domain"), brand.get("brand_id"), account.get("operator")]

    sent = objects_in(call.request.get("accounts"))
    for at, account in entries(call.reply, "accounts"):
        # An update of settings names its account one level down.
        asked = [a for a in sent if same(key(as_object(a.get("account")) or a), key(account))]
        if len(asked) == 1 and account.get("action") != "failed":
            for term in ("billing", "payment_terms"):
                if term in asked[0] and term in account:
                    values = asked[0][term], account[term]
                    yield expect(same(*values), f"{at}.{term}", "It has been remapped.", *values)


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
