"""When a finding that rests on earlier calls holds, though calls may be missing in between.

A budget that differs from the one ordered may have been changed by a call that nobody recorded.
"""

from adcp_grade.core.jsonvalue import as_list, as_text, is_number, objects_in
from adcp_grade.rules.base import Call
from adcp_grade.rules.webhooks.registrations import Webhook

# No call in between could make right what these find. Any other rule is taken to need them all.
GAP_PROOF = frozenset(
    {"retry_gets_first_reply", "retry_is_marked", "key_reuse_is_refused", "buy_id_is_new"}
    | {"status.monotonic", "confirmation_time_kept", "revision_increases"}
    | {"webhook_key_is_random", "webhook_key_is_not_reused", "webhook_retry_is_identical"}
)


def shows_no_gap(call: Call) -> bool:
    """The call is about things that, by their revision or id, are as they were last seen."""
    if call.exchange.caller == "agent":
        registration = Webhook.of(call).registration
        return registration is not None and registration.task_id == call.request.get("task_id")
    buys = call.subject.memory.buys
    shown = objects_in(call.reply.get("media_buys")) if call.task == "get_media_buys" else []
    pairs = [(buys.get((call.scope, as_text(each.get("media_buy_id")))), each) for each in shown]
    revisions = [(buy.revision, each.get("revision")) for buy, each in pairs if buy]
    asked = len(as_list(call.request.get("media_buy_ids")))
    if not revisions or asked != len(shown):  # a buy that is left out has no revision to show
        return False
    return all(is_number(known) and known == given for known, given in revisions)


def forget_buy_changed_unseen(call: Call) -> None:
    """Before an update is noted, which would bring the known revision up to date."""
    name = call.scope, as_text(call.request.get("media_buy_id"))
    buy = call.subject.memory.buys.get(name)
    if buy is None or call.task != "update_media_buy" or not call.exchange.succeeded:
        return
    known, given = buy.revision, call.reply.get("revision")
    if not is_number(known) or given not in (known, known + 1):
        del call.subject.memory.buys[name]
