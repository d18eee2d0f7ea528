"""The write gate: a call that changes state is sent only when it is shown to be harmless."""

from adcp_grade import tasks, urls
from adcp_grade.exchange import Exchange
from adcp_grade.jsonvalue import JsonObject, as_object, as_text, objects_in
from adcp_grade.model import CONTROLLER
from adcp_grade.options import RunOptions
from adcp_grade.plan.accounts import accounts_in, sandboxed
from adcp_grade.profile import AgentProfile
from adcp_grade.skips import Skip


def write_gate(profile: AgentProfile, options: RunOptions) -> Skip | None:
    """Whether this agent may be written to at all."""
    if profile.capability("account.sandbox") is True or _takes_any_write(profile, options):
        return None
    detail = "It changes state, and the agent declares no sandbox."
    if CONTROLLER in profile.tools and is_local(profile):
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
    return is_throwaway(profile, options) or (profile.controller_serves_us and is_local(profile))


class WriteGate:
    """One agent's gate for a whole run. It is shown every reply, and remembers the sandboxes."""

    def __init__(
        self, profile: AgentProfile, options: RunOptions, account: JsonObject | None
    ) -> None:
        """`account` is the one that the operator vouches for, on this agent."""
        self._profile, self._options = profile, options
        self.account = account
        self._sandbox_ids = {as_text((account or {}).get("account_id"))} - {""}
        self._other_ids: set[str] = set()  # of accounts that the agent showed, and not as sandboxes

    def check(self, task: str, request: JsonObject, *, as_operator: bool = True) -> Skip | None:
        """The last word on a request that is about to be sent."""
        if not tasks.is_write(task, request) or self._options.allow_live_side_effects:
            return None
        if any(ref.get("sandbox") is False for ref in accounts_in(task, request)):
            detail = "It changes state on an account marked as live."
            return Skip("live_side_effect_opt_in_required", detail)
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

    def learn(self, exchange: Exchange) -> set[str]:
        """Returns the ids of the accounts that this reply shows to be sandboxes."""
        task, request = exchange.operation, as_object(exchange.request)
        if not exchange.succeeded:
            return set()
        opened_sandboxes = task == "sync_accounts" and self._stays_in_sandbox(task, request, True)
        shown = set()
        for account in objects_in(exchange.fields.get("accounts")):
            account_id = as_text(account.get("account_id"))
            if account.get("sandbox", opened_sandboxes) is True:
                shown.add(account_id)
            elif account_id and account_id not in self._sandbox_ids:
                self._other_ids.add(account_id)
        if _seeds_account(task, request):  # the controller seeds only sandboxes
            shown.add(as_text(as_object(request.get("params")).get("account_id")))
        shown.discard("")
        self._sandbox_ids |= shown
        self._other_ids -= shown
        return shown

    def _stays_in_sandbox(self, task: str, request: JsonObject, as_operator: bool) -> bool:
        refs = accounts_in(task, request)
        if task == "sync_accounts" and request.get("delete_missing"):
            return False  # it closes every account that it does not name
        if task == CONTROLLER:
            # It must refuse a live account, but may check only the one that the call is made on.
            target = as_text(as_object(request.get("params")).get("account_id"))
            if target in self._other_ids:
                return False
        return bool(refs) and all(self._is_sandbox(ref, as_operator) for ref in refs)

    def _is_sandbox(self, ref: JsonObject, as_operator: bool) -> bool:
        if account_id := as_text(ref.get("account_id")):  # no flag beside it can change what it is
            return account_id in self._sandbox_ids
        # An agent that assigns ids takes the account from the credential, not from a natural key.
        is_vouched_for = as_operator and ref == sandboxed(self.account or {})
        reads_keys = is_vouched_for or not self._profile.assigns_account_ids
        return reads_keys and ref.get("sandbox") is True


def _seeds_account(task: str, request: JsonObject) -> bool:
    fixture = as_object(as_object(request.get("params")).get("fixture"))
    is_seed = task == CONTROLLER and request.get("scenario") == "seed_account"
    return is_seed and fixture.get("sandbox") is not False
