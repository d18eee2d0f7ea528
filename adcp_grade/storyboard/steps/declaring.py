"""Declaring an account with `sync_accounts` before use: a seller need not open one itself."""

import dataclasses
from collections.abc import Awaitable, Callable

from adcp_grade.core.exchange import Exchange
from adcp_grade.core.jsonvalue import JsonObject, as_object, as_text, objects_in, strings_in
from adcp_grade.results.skips import Skip, SkipStep
from adcp_grade.storyboard.plan.accounts import accounts_in, natural_key
from adcp_grade.storyboard.steps.state import Declaration, Turn
from adcp_grade.suite.model import Step

SYNC = "sync_accounts"
_PAYERS = ("operator", "agent", "advertiser")
_UNUSABLE = ("ACCOUNT_NOT_FOUND", "ACCOUNT_SETUP_REQUIRED", "ACCOUNT_PAYMENT_REQUIRED")
_DECLARING = Step(id="declare_account", task=SYNC)

Ask = Callable[[Turn, str, JsonObject], Awaitable[Exchange]]


def takes_declarations(turn: Turn) -> bool:
    """The user's own storyboards, accounts and principals are theirs to set up."""
    planned, profile = turn.run.planned, turn.agent.profile
    if planned.loaded.origin == "file" or planned.kit.special_principal or turn.agent.gate.account:
        return False
    return SYNC in profile.tools and not profile.assigns_account_ids


async def declare_accounts(turn: Turn, task: str, request: JsonObject, ask: Ask) -> None:
    """Declare each account that the request uses, unless that would spoil what is being tested."""
    if turn.step is _DECLARING or not takes_declarations(turn):
        return
    steps = (step for _, step in turn.run.storyboard.steps())
    if _expects_unusable(turn.step) or any(map(_expects_new_account, steps)):
        return
    being_declared = objects_in(request.get("accounts")) if task == SYNC else []
    for ref in accounts_in(task, request):
        is_key = "brand" in ref and "operator" in ref and ref.get("sandbox") is True
        if is_key and ref not in being_declared:
            await declare(turn, ref, ask)


async def declare(turn: Turn, ref: JsonObject, ask: Ask) -> Declaration:
    """Once in a run for each account, and as the operator, whatever credential the step sends."""
    declarations = turn.env.declarations[turn.agent_key]
    declaration = declarations.setdefault(natural_key(ref), Declaration())
    async with declaration.lock:
        if not declaration.is_sent:
            as_operator = dataclasses.replace(turn, step=_DECLARING, credential=None)
            try:
                await _send(as_operator, ref, declaration, ask)
            except SkipStep as withheld:
                declaration.obstacle = withheld.skip
            declaration.is_sent = True
    return declaration


async def _send(turn: Turn, ref: JsonObject, declaration: Declaration, ask: Ask) -> None:
    supported = strings_in(turn.agent.profile.capability("account.supported_billing"))
    # A seller may support a payer, and yet not allow it to this buyer.
    for payer in [each for each in _PAYERS if each in supported] or _PAYERS[:1]:
        reply = await ask(turn, SYNC, {"accounts": [{**ref, "billing": payer}]})
        row = as_object(next(iter(objects_in(reply.fields.get("accounts"))), None))
        codes = [reply.error_code, *(each.get("code") for each in objects_in(row.get("errors")))]
        if not any(as_text(code).startswith("BILLING_") for code in codes):
            break
    if reply.succeeded and row.get("action") != "failed":
        _note_status(declaration, row)
    elif code := next(filter(as_text, codes), None):
        detail = f"The seller answered the declaration of its account with {code}."
        declaration.obstacle = Skip("account_not_active", detail)


def _note_status(declaration: Declaration, row: JsonObject) -> None:
    declaration.is_active, declaration.obstacle = row.get("status") == "active", None
    if row.get("status") in ("pending_approval", "payment_required", "rejected"):
        detail = f"The seller holds the account that was declared for it as {row['status']}."
        declaration.obstacle = Skip("account_not_active", detail)


def note_own_declarations(turn: Turn, exchange: Exchange) -> None:
    """Declaring these again could undo the settings that the storyboard gave them."""
    request, declarations = as_object(exchange.request), turn.env.declarations[turn.agent_key]
    rows = objects_in(exchange.fields.get("accounts"))
    for entry, row in zip(objects_in(request.get("accounts")), rows, strict=False):
        if "brand" in entry and row.get("action") != "failed" and not request.get("dry_run"):
            declaration = declarations.setdefault(natural_key(entry), Declaration())
            declaration.is_sent = True
            _note_status(declaration, row)


def skip_if_account_unusable(turn: Turn, task: str, exchange: Exchange) -> None:
    """The agent is right to refuse an account that could not be declared, or is not yet open."""
    if exchange.error_code not in _UNUSABLE or _expects_unusable(turn.step):
        return
    declarations = turn.env.declarations[turn.agent_key]
    for ref in accounts_in(task, as_object(exchange.request)):
        declaration = declarations.get(natural_key(ref))
        if declaration and declaration.obstacle:
            raise declaration.obstacle.error()


def _expects_unusable(step: Step) -> bool:
    """A step whose only right answer is about the account. Others merely tolerate one."""
    codes = [
        c for check in step.validations if check.check == "error_code" for c in check.candidates
    ]
    return bool(codes) and codes[0] in _UNUSABLE


def _expects_new_account(step: Step) -> bool:
    return step.task == SYNC and any(
        (check.path or "").endswith(".action") and check.candidates == ["created"]
        for check in step.validations
    )
