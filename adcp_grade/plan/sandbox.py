"""A run spends no money: every request names a sandbox account, or its write is not sent."""

from collections import Counter
from collections.abc import Callable

from adcp_grade import paths, tasks, templates, urls
from adcp_grade.jsonvalue import Json, JsonObject, as_object, as_text, objects_in, show
from adcp_grade.model import CONTROLLER, Step, Storyboard
from adcp_grade.options import RunOptions
from adcp_grade.profile import AgentProfile
from adcp_grade.skips import Skip

_FALLBACK_DOMAIN = "test.example"
# Where a request may name accounts, besides its top-level `account`.
_ACCOUNT_LISTS = ("accounts", "usage")


def write_gate(profile: AgentProfile, options: RunOptions) -> Skip | None:
    """Whether this agent may be written to at all."""
    has_sandbox = profile.capability("account.sandbox") is True
    if has_sandbox or _writes_are_free(profile, options):
        return None
    return Skip("no_sandbox", "It changes state, and this remote agent declares no sandbox.")


def _writes_are_free(profile: AgentProfile, options: RunOptions) -> bool:
    is_local = all(map(urls.is_loopback, (profile.url, *profile.endpoints)))
    return options.allow_live_side_effects or is_local


class Accounts:
    """The one account that a storyboard uses on one agent, and the ids known to be sandboxes."""

    def __init__(
        self,
        storyboard: Storyboard,
        kit: JsonObject,
        profile: AgentProfile,
        given: JsonObject | None,
    ) -> None:
        """`given` is the operator's account, or a sandbox that the agent itself listed."""
        authored = [
            as_object((step.sample_request or {}).get("account")) for _, step in storyboard.steps()
        ]
        authored = [ref for ref in authored if not any(templates.placeholders(ref))]
        keys = [ref for ref in authored if "brand" in ref]
        counts = Counter(map(_identity, keys))
        domain = as_text(paths.resolve(kit, "brand.house.domain")) or _FALLBACK_DOMAIN
        fallback = {"brand": {"domain": domain}, "operator": domain}
        commonest = max(keys, key=lambda ref: counts[_identity(ref)], default=fallback)
        self.brand: JsonObject = as_object((given or {}).get("brand") or commonest["brand"])
        self._authored = _identity(commonest)
        self._profile, self._given = profile, given
        self._main = _sandboxed(given or commonest)
        ids = {as_text(ref.get("account_id")) for ref in authored} - {""}
        self._literal_ids = ids if keys or given else set()
        # A storyboard that only ever names one account id is seeded there, where it will look.
        self._seeded = {"account_id": min(ids)} if len(ids) == 1 and not self._literal_ids else None
        # The controller seeds only sandboxes.
        is_seeded = storyboard.prerequisites.controller_seeding
        seeded = storyboard.fixtures.get("accounts", []) if is_seeded else []
        self._sandbox_ids = {as_text(each.get("account_id")) for each in (given or {}, *seeded)}
        self._other_ids: set[str] = set()  # of accounts that the agent showed, and not as sandboxes

    def learn(self, request: JsonObject, task: str, reply: JsonObject) -> None:
        """Note the sandbox accounts in a reply, since later steps may name them by id."""
        asked_for_sandboxes = task == "sync_accounts" and self._all_sandboxed(task, request)
        for account in objects_in(reply.get("accounts")):
            account_id = as_text(account.get("account_id"))
            if account.get("sandbox", asked_for_sandboxes) is True:
                self._sandbox_ids.add(account_id)
                self._other_ids.discard(account_id)
            elif account_id and account_id not in self._sandbox_ids:
                self._other_ids.add(account_id)

    def apply(self, task: str, request: JsonObject, step: Step) -> JsonObject:
        def mapped(ref: JsonObject) -> JsonObject:
            return self._mapped(ref, task, tasks.is_write(task, request), step)

        request = _with_accounts(task, request, mapped)
        takes_one = task in tasks.ACCOUNT_TASKS or tasks.is_write("get_products", request)
        if takes_one and "account" not in request and step.negative_path != "schema_invalid":
            request = {**request, "account": mapped({})}
        return request

    def _mapped(self, ref: JsonObject, task: str, writes: bool, step: Step) -> JsonObject:
        account_id = as_text(ref.get("account_id"))
        if task == CONTROLLER:  # it refuses anything else, and wants the flag beside an id too
            named = "brand" in ref and _identity(ref) != self._authored
            kept = named or (account_id and account_id not in self._literal_ids)
            return {**(ref if kept else self._seeded or self._main), "sandbox": True}
        if "brand" in ref:
            is_main = _identity(ref) == self._authored and task not in (
                "sync_accounts",
                "list_accounts",
            )
            return self._main if self._given and is_main else _sandboxed(ref)
        if not ref:
            return self._main
        if not account_id or account_id in self._sandbox_ids or step.expect_error:
            return ref
        is_stand_in = account_id in self._literal_ids and task != "list_accounts"
        return self._main if writes or is_stand_in else ref

    def gate(self, task: str, request: JsonObject, options: RunOptions) -> Skip | None:
        """The last word on a request that is about to be sent."""
        if not tasks.is_write(task, request) or options.allow_live_side_effects:
            return None
        if any(ref.get("sandbox") is False for ref in _accounts_in(task, request)):
            return Skip("no_sandbox", "It changes state on an account marked as live.")
        if self._all_sandboxed(task, request) or _writes_are_free(self._profile, options):
            return write_gate(self._profile, options)
        detail = f"{task} changes state, and not only on accounts known to be sandboxes."
        if self._profile.assigns_account_ids and not self._given:
            detail += " The agent assigns account ids and lists no sandbox: pass --account ID."
        return Skip("no_sandbox", detail)

    def _all_sandboxed(self, task: str, request: JsonObject) -> bool:
        refs = _accounts_in(task, request)
        if task == "sync_accounts" and request.get("delete_missing"):
            return False  # it closes every account that it does not name
        if task == CONTROLLER:
            # It must refuse a live account, but may check only the one that the call is made on.
            targets = (*refs, as_object(request.get("params")))
            named = (as_text(each.get("account_id")) for each in targets)
            is_flagged = all(ref.get("sandbox") is True for ref in refs)
            return bool(refs) and is_flagged and self._other_ids.isdisjoint(named)
        return bool(refs) and all(map(self._is_sandbox, refs))

    def _is_sandbox(self, ref: JsonObject) -> bool:
        if account_id := as_text(ref.get("account_id")):  # no flag beside it can change what it is
            return account_id in self._sandbox_ids
        # An agent that assigns ids takes the account from the credential, not from a natural key.
        is_vouched_for = bool(self._given) and ref == self._main
        reads_keys = is_vouched_for or not self._profile.assigns_account_ids
        return reads_keys and ref.get("sandbox") is True


def _identity(ref: JsonObject) -> str:
    return show([as_object(ref.get("brand")).get("domain"), ref.get("operator")])


def _sandboxed(ref: JsonObject) -> JsonObject:
    return {"sandbox": True, **ref} if "brand" in ref else ref


def _with_accounts(
    task: str, request: JsonObject, change: Callable[[JsonObject], JsonObject]
) -> JsonObject:
    """A copy of the request with every account reference passed through `change`."""

    def in_entry(entry: Json) -> Json:
        if isinstance(as_object(entry).get("account"), dict):
            return {**entry, "account": change(entry["account"])}
        provisions = (
            task == "sync_accounts" and entry is not request and "brand" in as_object(entry)
        )
        return change(entry) if provisions else entry

    lists = {key: request[key] for key in _ACCOUNT_LISTS if isinstance(request.get(key), list)}
    return {**in_entry(request), **{key: list(map(in_entry, lists[key])) for key in lists}}


def _accounts_in(task: str, request: JsonObject) -> list[JsonObject]:
    found: list[JsonObject] = []

    def collect(ref: JsonObject) -> JsonObject:
        found.append(ref)
        return ref

    _with_accounts(task, request, collect)
    return found
