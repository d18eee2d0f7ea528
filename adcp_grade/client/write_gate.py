"""The write gate: a call that changes state is sent only when it is shown to be harmless."""

from adcp_grade.client import live_signs
from adcp_grade.client.accounts import accounts_in, sandboxed
from adcp_grade.client.ledger import Ledger
from adcp_grade.core import urls
from adcp_grade.core.exchange import INTERIM_STATUSES, Exchange
from adcp_grade.core.jsonvalue import JsonObject, as_object, as_text, objects_in
from adcp_grade.core.options import RunOptions
from adcp_grade.results.skips import Skip
from adcp_grade.spec import tasks
from adcp_grade.spec.profile import AgentProfile
from adcp_grade.spec.tasks import CONTROLLER


def write_gate(profile: AgentProfile, options: RunOptions) -> Skip | None:
    """Whether this agent may be written to at all."""
    if _takes_any_write(profile, options):
        return None
    if profile.declares_sandbox and profile.replicas_share_sandbox:
        return None
    detail = "It changes state, and the agent declares no sandbox."
    if profile.declares_sandbox:
        detail = "It changes state, and not every replica declares the same sandbox."
    if profile.controller_serves_us and profile.may_have_live_account:
        detail += " Its test controller does not count: list_accounts rules out no live account."
    elif CONTROLLER in profile.tools and is_local(profile):
        detail += " Its test controller does not serve this credential."
    elif CONTROLLER in profile.tools:
        detail += " A test controller counts only on loopback."
    return Skip("no_sandbox", detail)


def is_local(profile: AgentProfile) -> bool:
    return all(map(urls.is_loopback, (profile.url, *profile.endpoints)))


def is_throwaway(profile: AgentProfile, options: RunOptions) -> bool:
    """The operator says so, or we started it."""
    is_ours = profile.url in options.started_urls and (
        is_local(profile) or _origins(*profile.endpoints) <= _origins(*options.started_urls)
    )
    return options.allow_writes or options.allow_live_side_effects or is_ours


def _origins(*addresses: str) -> set[str]:
    return set(map(urls.origin, addresses))


def _takes_any_write(profile: AgentProfile, options: RunOptions) -> bool:
    """Loopback alone shows nothing, since a tunnel may lead to production."""
    is_test_copy = profile.controller_serves_us and not profile.may_have_live_account
    return is_throwaway(profile, options) or (is_test_copy and is_local(profile))


class WriteGate:
    """One agent's gate for a whole run. It is shown every reply, and remembers the sandboxes."""

    def __init__(
        self, profile: AgentProfile, options: RunOptions, account: JsonObject | None, ledger: Ledger
    ) -> None:
        """`account` is the one that the operator vouches for, on this agent."""
        self._profile, self._options, self._ledger = profile, options, ledger
        self.account = account
        self._sandbox_ids = {as_text((account or {}).get("account_id"))} - {""}
        self._other_ids: set[str] = set()  # of accounts that the agent showed, and not as sandboxes
        self._live_ids: set[str] = set()  # of those, the ones that it called live outright
        self._assumed_ids: set[str] = set()  # asked for as sandboxes, and opened without a word
        self._sandboxed_writes: set[str] = set()  # the tasks of which a reply said `sandbox: true`
        self._live_reply = ""  # the first task whose reply said that the run is in no sandbox

    @property
    def needs_confirming(self) -> bool:
        """Writes rest on the declared sandbox alone, and no reply has spoken against it."""
        return not self._live_reply and not _takes_any_write(self._profile, self._options)

    @property
    def is_in_doubt(self) -> bool:
        """Any write may yet turn out to be live: none of the costliest kind was called a test."""
        if "create_media_buy" in self._profile.tools:
            return self.needs_confirming and "create_media_buy" not in self._sandboxed_writes
        return self.needs_confirming and not self._sandboxed_writes - {"sync_accounts", CONTROLLER}

    @property
    def has_assumed_accounts(self) -> bool:
        return bool(self._assumed_ids)

    def check(self, task: str, request: JsonObject, *, as_operator: bool = True) -> Skip | None:
        """The last word on a request that is about to be sent."""
        if not tasks.is_write(task, request) or self._options.allow_live_side_effects:
            return None
        if any(ref.get("sandbox") is False for ref in accounts_in(task, request)):
            detail = "It changes state on an account marked as live."
            return Skip("live_side_effect_opt_in_required", detail)
        if is_throwaway(self._profile, self._options):
            return None
        if self._live_reply:
            detail = f"The reply to an earlier {self._live_reply} showed the sandbox to be live."
            return Skip("live_write_seen", detail)
        if live := self._live_ids.intersection(_account_ids(task, request)):
            return Skip("outside_sandbox", f"The agent lists the account {min(live)} as live.")
        if _takes_any_write(self._profile, self._options):
            return None
        if skip := write_gate(self._profile, self._options):
            return skip
        if self._stays_in_sandbox(task, request, as_operator):
            return None
        if self._profile.assigns_account_ids and not (self._sandbox_ids or self.account):
            detail = "It changes state, and the agent assigns account ids but lists no sandbox."
            return Skip("no_sandbox_account", detail)
        detail = f"{task} changes state, and not only on accounts known to be sandboxes."
        return Skip("outside_sandbox", detail)

    def may_turn_out_live(self, exchange: Exchange) -> bool:
        """A write that is still in hand may be called live only in its result."""
        is_in_hand = exchange.fields.get("status") in INTERIM_STATUSES
        is_trusted = exchange.operation in self._sandboxed_writes
        return is_in_hand and self.needs_confirming and not is_trusted

    def note_live(self, account_ids: frozenset[str]) -> None:
        """`list_accounts` holds these to be live."""
        self._live_ids |= account_ids
        if account_ids & self._assumed_ids:
            self._live_reply = self._live_reply or "list_accounts"

    def learn(self, exchange: Exchange) -> set[str]:
        """Returns the ids of the accounts that this reply shows to be sandboxes."""
        task, request = exchange.operation, as_object(exchange.request)
        if not self._live_reply and self._shows_us_live(exchange):
            self._live_reply = task
        if not exchange.succeeded:
            return set()
        answered, result = live_signs.outcome_of(exchange)
        if result.get("sandbox") is True and tasks.is_write(answered, request):
            self._sandboxed_writes.add(answered)
        opened_sandboxes = task == "sync_accounts" and self._stays_in_sandbox(task, request, True)
        shown = set()
        for account in objects_in(exchange.fields.get("accounts")):
            account_id = as_text(account.get("account_id"))
            if account.get("sandbox", opened_sandboxes) is True:
                shown.add(account_id)
                if account_id and "sandbox" not in account:
                    self._assumed_ids.add(account_id)
            elif account_id and account.get("sandbox") is False:
                self._live_ids.add(account_id)
            elif account_id and account_id not in self._sandbox_ids:
                self._other_ids.add(account_id)
        if _seeds_account(task, request):  # the controller seeds only sandboxes
            shown.add(as_text(as_object(request.get("params")).get("account_id")))
        shown.discard("")
        self._sandbox_ids |= shown
        self._other_ids -= shown
        return shown

    def _shows_us_live(self, exchange: Exchange) -> bool:
        def is_sandbox(ref: JsonObject) -> bool:
            return self._profile.declares_sandbox and self._is_sandbox(ref, as_operator=True)

        def is_ours(row: JsonObject) -> bool:
            return as_text(row.get("account_id")) in self._assumed_ids or self._ledger.has_made(row)

        return (
            live_signs.calls_a_write_live(exchange)
            or live_signs.serves_a_sandbox_as_live(exchange, is_sandbox)
            or live_signs.lists_our_own_as_live(exchange, is_ours)
        )

    def _stays_in_sandbox(self, task: str, request: JsonObject, as_operator: bool) -> bool:
        # An agent ignores an account in a task that has no such field.
        refs = [] if tasks.task_of(task).reach == "agent" else accounts_in(task, request)
        if not refs:
            return as_operator and self._ledger.names_only_our_own(task, request)
        if task == "sync_accounts" and request.get("delete_missing"):
            return False  # it closes every account that it does not name
        # It must refuse a live account, but may check only the one that the call is made on.
        if task == CONTROLLER and self._other_ids & _account_ids(task, request):
            return False
        return all(self._is_sandbox(ref, as_operator) for ref in refs)

    def _is_sandbox(self, ref: JsonObject, as_operator: bool) -> bool:
        if account_id := as_text(ref.get("account_id")):  # no flag beside it can change what it is
            return account_id in self._sandbox_ids
        # An agent that assigns ids takes the account from the credential, not from a natural key.
        is_vouched_for = as_operator and ref == sandboxed(self.account or {})
        reads_keys = is_vouched_for or not self._profile.assigns_account_ids
        return reads_keys and ref.get("sandbox") is True


def _account_ids(task: str, request: JsonObject) -> set[str]:
    named = accounts_in(task, request)
    if task == CONTROLLER:
        named.append(as_object(request.get("params")))
    return {as_text(each.get("account_id")) for each in named}


def _seeds_account(task: str, request: JsonObject) -> bool:
    fixture = as_object(as_object(request.get("params")).get("fixture"))
    is_seed = task == CONTROLLER and request.get("scenario") == "seed_account"
    return is_seed and fixture.get("sandbox") is not False
