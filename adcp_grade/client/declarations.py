"""Declaring an account with `sync_accounts` before use: a seller need not open one itself."""

import asyncio
from collections import defaultdict
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field

from adcp_grade.client.accounts import accounts_in, natural_key
from adcp_grade.core import paths
from adcp_grade.core.exchange import Exchange
from adcp_grade.core.jsonvalue import JsonObject, as_object, as_text, objects_in, strings_in
from adcp_grade.results.skips import Skip, SkipStep
from adcp_grade.spec.profile import AgentProfile

UNUSABLE_CODES = ("ACCOUNT_NOT_FOUND", "ACCOUNT_SETUP_REQUIRED", "ACCOUNT_PAYMENT_REQUIRED")
_PAYERS = ("operator", "agent", "advertiser")

Sync = Callable[[JsonObject], Awaitable[Exchange]]  # sends a request to `sync_accounts`


async def payers_on_rehearsal(ref: JsonObject, sync: Sync) -> list[str]:
    """Whom a seller can bill, if it will not bill the operator and says so in its refusal."""
    try:
        reply = await sync({"accounts": [{**ref, "billing": _PAYERS[0]}], "dry_run": True})
    except SkipStep:
        return []
    errors = [reply.error, *paths.resolve_all(reply.fields, "accounts[*].errors[*]")]
    return strings_in(paths.resolve_all(errors, "[*].details.supported_billing[*]"))


@dataclass
class _Declaration:
    """What came of declaring one account."""

    is_sent: bool = False
    is_active: bool = False
    is_unopened: bool = False  # nothing shows that the seller has it as a sandbox
    obstacle: Skip | None = None  # why the agent may rightly refuse calls on it
    lock: asyncio.Lock = field(default_factory=asyncio.Lock)

    def note_status(self, row: JsonObject) -> None:
        self.is_active, self.obstacle = row.get("status") == "active", None
        is_held = row.get("status") in ("pending_approval", "payment_required", "rejected")
        is_held_sandbox = row.get("sandbox") is True and row.get("status") != "rejected"
        self.is_unopened = is_held and not is_held_sandbox
        if is_held:
            detail = f"The seller holds the account that was declared for it as {row['status']}."
            self.obstacle = Skip("account_not_active", detail)


class Declarations:
    """The accounts that a run has declared to one agent."""

    def __init__(self, profile: AgentProfile) -> None:
        supported = strings_in(profile.capability("account.supported_billing"))
        self._payers = [each for each in _PAYERS if each in supported] or _PAYERS
        self._by_key: dict[str, _Declaration] = defaultdict(_Declaration)

    async def declare(self, ref: JsonObject, sync: Sync) -> bool:
        """Once in a run for each account. Returns whether the account is active."""
        declaration = self._by_key[natural_key(ref)]
        async with declaration.lock:
            if not declaration.is_sent:
                try:
                    await self._send(ref, declaration, sync)
                except SkipStep as withheld:
                    declaration.obstacle = withheld.skip
                declaration.is_sent = True
        return declaration.is_active

    async def _send(self, ref: JsonObject, declaration: _Declaration, sync: Sync) -> None:
        for payer in self._payers:  # a seller may support a payer, yet not allow it to this buyer
            reply = await sync({"accounts": [{**ref, "billing": payer}]})
            row = as_object(next(iter(objects_in(reply.fields.get("accounts"))), None))
            row_codes = [each.get("code") for each in objects_in(row.get("errors"))]
            codes = strings_in([reply.error_code, *row_codes])
            if not any(code.startswith("BILLING_") for code in codes):
                break
        if reply.succeeded and row and row.get("action") != "failed":
            declaration.note_status(row)
            return
        answer = next(filter(as_text, codes), "no account")
        detail = f"The seller answered the declaration of its account with {answer}."
        declaration.obstacle, declaration.is_unopened = Skip("account_not_active", detail), True

    def note_tested(self, exchange: Exchange) -> None:
        """Declaring these again could undo the settings that a test gave them."""
        request = as_object(exchange.request)
        if request.get("dry_run") or not exchange.succeeded:
            return
        rows = objects_in(exchange.fields.get("accounts"))
        for entry, row in zip(objects_in(request.get("accounts")), rows, strict=False):
            if "brand" in entry and row.get("action") != "failed":
                declaration = self._by_key[natural_key(entry)]
                declaration.is_sent = True
                declaration.note_status(row)

    def refusal_of(self, task: str, request: JsonObject) -> Skip | None:
        """A seller that would not open the sandbox may serve a write on it as a live one."""
        keys = [natural_key(ref) for ref in accounts_in(task, request)]
        bearing = [self._by_key[key] for key in keys if key in self._by_key]
        if not any(each.is_active for each in self._by_key.values()):
            bearing = list(self._by_key.values())  # it has opened no sandbox at all
        return next((each.obstacle for each in bearing if each.is_unopened), None)

    def excuse_for(self, exchange: Exchange) -> Skip | None:
        """The agent is right to refuse an account that could not be declared, or is not open."""
        if exchange.error_code not in UNUSABLE_CODES:
            return None
        for ref in accounts_in(exchange.operation, as_object(exchange.request)):
            declaration = self._by_key.get(natural_key(ref))
            if declaration and declaration.obstacle:
                return declaration.obstacle
        return None

    def forget(self) -> None:
        self._by_key.clear()
