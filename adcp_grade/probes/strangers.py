"""Probes by callers who do not own what they ask for.

Each names only what this run made, so nothing is lost if the agent lets it in.
"""

import secrets
from contextlib import suppress

from adcp_grade.client import Route
from adcp_grade.client.accounts import FALLBACK_DOMAIN, SYNC
from adcp_grade.client.client import takes_declarations
from adcp_grade.core.exchange import is_served
from adcp_grade.core.jsonvalue import Json, JsonObject, as_text, objects_in
from adcp_grade.core.options import Credential
from adcp_grade.probes.examiner import Examiner, Subject, Target, target_of
from adcp_grade.results.skips import SkipStep
from adcp_grade.rules import probe_labels as labels
from adcp_grade.rules.breakdowns import asks_for_credential
from adcp_grade.spec import tasks
from adcp_grade.spec.resources import ENDING_TASKS, RESOURCES, resource_made_by

_LISTINGS = frozenset(each.listed_by for each in RESOURCES)
_PRIVATE_READS = _LISTINGS.union(
    (each.read_by for each in RESOURCES), ("list_accounts", "list_tasks", "get_plan_audit_logs")
)
_ABOUT_RESOURCES = {
    *(task for each in RESOURCES for task in (*each.made_by, *each.changed_by)),
    *(task for each in RESOURCES for task in (each.read_by, each.ended_by)),
    *("get_media_buy_delivery", "get_media_buy_artifacts", "provide_performance_feedback"),
    *("log_event", "get_plan_audit_logs", "get_task_status", "calibrate_content"),
} - {"acquire_rights", "update_rights"}
# They make no resource that a stranger could ask for, but their replies are stored.
_OTHER_KEYED_WRITES = ("activate_signal", "build_creative", "acquire_rights")
# The spec lets an agent offer these to anyone.
_MAY_BE_OPEN = ("build_creative", "si_initiate_session", "si_send_message", "calibrate_content")
_SHARED_IDS = ("rights_id", "brand_id", "signal_agent_segment_id")  # of what any buyer is offered


def needs_credential(task: str) -> bool:
    row = tasks.task_of(task)
    is_private = row.effect == "write" or row.reach == "account" or task in _PRIVATE_READS
    return is_private and task in tasks.TASKS and task not in _MAY_BE_OPEN


async def no_credential(subject: Subject) -> None:
    """Under a used key where there is one, since a stored reply may be served before the check."""
    is_retry = subject.has_stored_reply and subject.task not in ENDING_TASKS
    request = subject.first_request if is_retry else None
    await _try_door(subject, labels.NO_CREDENTIAL, Route(credential=Credential()), request)


async def made_up_credential(subject: Subject) -> None:
    """A task may ask that a token be there, and never check it."""
    made_up = Credential(secret=f"invalid-{secrets.token_hex(32)}")
    # On a session of its own, the handshake would be refused and the task never reached.
    route = Route(credential=made_up, role="bad_credential", same_session=True)
    await _try_door(subject, labels.MADE_UP_CREDENTIAL, route)


async def _try_door(
    subject: Subject, label: str, route: Route, request: JsonObject | None = None
) -> None:
    examiner = subject.examiner
    if needs_credential(subject.task) and not examiner.client.agent.credential.is_anonymous:
        request = request or await examiner.working(subject.task)
        await subject.post(request, label, route, expects="refusal")


async def other_account(subject: Subject) -> None:
    examiner, task = subject.examiner, subject.task
    request = await examiner.working(task)
    target = _private_target(subject, request)
    if target:
        await _from_other_account(subject, request, target)


async def other_accounts_list(subject: Subject) -> None:
    if lists_resources(subject.task):
        await _from_other_account(subject, await subject.examiner.listing(subject.task), None)


def lists_resources(task: str) -> bool:
    return task in _LISTINGS


async def _from_other_account(subject: Subject, request: JsonObject, target: Target | None) -> None:
    if not subject.is_served or "account" not in request:
        return
    if account := await _account_of(subject.examiner, Route()):
        request = {**request, "account": account}
        await _intrude(subject, request, target, labels.OTHER_ACCOUNT, Route())


async def other_principal(subject: Subject) -> None:
    """In its own name, and then in the name of the first principal's account."""
    examiner, task = subject.examiner, subject.task
    route = Route(credential=examiner.client.agent.shared.options.second_credential)
    if not subject.is_served:
        return
    own = await _account_of(examiner, route)
    request = await examiner.working(task)
    made = resource_made_by(task)
    if (made or task in _OTHER_KEYED_WRITES) and tasks.needs_idempotency_key(task, request):
        if is_served(first := await examiner.send_plain(task)):
            retry = await subject.try_probe(first.request, labels.STRANGERS_RETRY, route)
            if made and made.batch and retry and is_served(retry):
                # The buyer chose the id, so the stranger now rightly has a record of that name.
                examiner.knowledge.forget_made()
        return
    for account in _accounts_to_claim(subject, request, own):
        request = await examiner.working(task)  # anew, since the last try may have ended it
        if target := _private_target(subject, request):
            await _intrude(subject, _on(account, request), target, labels.OTHER_PRINCIPAL, route)
        if lists_resources(task):
            request = await examiner.listing(task)
            await _intrude(subject, _on(account, request), None, labels.OTHER_PRINCIPAL, route)


def _accounts_to_claim(subject: Subject, request: JsonObject, own: JsonObject) -> list[Json]:
    """With no account of its own, a stranger names none, so that its credential alone decides."""
    first = request.get("account")
    may_omit = "account" not in subject.examiner.shape(subject.task).required
    return [own or None, first] if first and (own or may_omit) else [first]


def _on(account: Json, request: JsonObject) -> JsonObject:
    rest = {name: value for name, value in request.items() if name != "account"}
    return rest | {"account": account} if account else rest


def has_private_state(task: str) -> bool:
    return task in _LISTINGS or task in _ABOUT_RESOURCES or task in _OTHER_KEYED_WRITES


def _private_target(subject: Subject, request: JsonObject) -> Target | None:
    target = target_of(subject.task, request)
    # A seller checks a buy against a plan that is not its own.
    if not target or target.field in _SHARED_IDS or subject.task == "check_governance":
        return None
    return target if subject.examiner.is_ours(target.id_field, target.name) else None


async def _intrude(
    subject: Subject, request: JsonObject, target: Target | None, label: str, route: Route
) -> None:
    """Then ask for something that does not exist, which must get the same answer."""
    examiner = subject.examiner

    def keyed(request: JsonObject) -> JsonObject:
        key = {"idempotency_key": examiner.client.ids.uuid()}
        return request | key if "idempotency_key" in request else request

    field = target.field if target else ""
    await subject.post(keyed(request), label, route, field=field, expects="refusal")
    if target:
        unknown = keyed(target.replaced(request, examiner.unknown_id(target.name)))
        label = labels.STRANGERS_UNKNOWN_ID
        await subject.post(unknown, label, route, field=field, expects="refusal")


async def _account_of(examiner: Examiner, route: Route) -> JsonObject:
    """An account that is known not to be the examiner's own, or nothing."""
    if route.caller not in examiner.accounts:
        examiner.accounts[route.caller] = {}
        with suppress(SkipStep):
            if takes_declarations(examiner.client.agent):
                examiner.accounts[route.caller] = await _declared(examiner, route)
            elif route.credential and "list_accounts" in examiner.client.profile.tools:
                examiner.accounts[route.caller] = await _listed(examiner, route)
    return examiner.accounts[route.caller]


async def _declared(examiner: Examiner, route: Route) -> JsonObject:
    """An agent may fold several keys into one account, so the ids must be seen to differ."""
    client = examiner.client
    domain = f"{client.ids.tag()}.{FALLBACK_DOMAIN}"
    other = {**client.account, "brand": {"domain": domain}, "operator": domain}
    ids = []
    for ref, sender in ((client.account, Route()), (other, route)):
        reply = await client.ask(SYNC, {"accounts": [ref | {"billing": "operator"}]}, route=sender)
        rows = objects_in(reply.fields.get("accounts"))[:1]
        ids += [as_text(row.get("account_id")) for row in rows if row.get("status") == "active"]
    return other if len(set(ids) - {""}) == 2 else {}


async def _listed(examiner: Examiner, route: Route) -> JsonObject:
    reply = await examiner.client.ask("list_accounts", {}, route=route)
    ids = [as_text(row.get("account_id")) for row in objects_in(reply.fields.get("accounts"))]
    others = [name for name in ids if name and name != examiner.client.account.get("account_id")]
    return {"account_id": others[0]} if others else {}


def skip_if_second_is_refused(examiner: Examiner) -> None:
    """A caller that is not let in at all shows nothing about isolation."""
    tries = [each for each in examiner.sent if each.caller == "second_principal"]
    if tries and all(map(asks_for_credential, tries)):
        raise SkipStep("second_auth_required", "The agent refuses the credential of --second-auth.")
