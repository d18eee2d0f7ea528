"""Which account each request names. The write gate decides whether it is then sent."""

from collections.abc import Callable, Iterable

from msgspec import Struct

from adcp_grade.core import paths
from adcp_grade.core.exchange import Purpose
from adcp_grade.core.jsonvalue import Json, JsonObject, as_object, as_text, show, strings_in
from adcp_grade.spec import tasks
from adcp_grade.spec.profile import AgentProfile
from adcp_grade.spec.tasks import CONTROLLER

SYNC = "sync_accounts"
FALLBACK_DOMAIN = "test.example"
FALLBACK_KEY: JsonObject = {"brand": {"domain": FALLBACK_DOMAIN}, "operator": FALLBACK_DOMAIN}
# Where a request may name accounts, besides its top-level `account`.
_ACCOUNT_LISTS = ("accounts", "usage")
_KEY_PARTS = (
    *("brand.domain", "brand.brand_id", "brand.countries", "operator", "operator_unit.id"),
    *("currency", "timezone", "sandbox"),
)
_CURRENCY = "USD"  # that of the official storyboards' budgets


class WrittenAccounts(Struct, kw_only=True, frozen=True):
    """The accounts that a client's requests name before they are fitted to an agent."""

    key: JsonObject  # the natural key of the main one
    is_key_written: bool = True  # or else no request has a key, and this one was made up
    ids: frozenset[str] = frozenset()  # that are spelt out
    seeded_ids: frozenset[str] = frozenset()  # that the test controller is to create


class Accounts:
    """The one account that a client uses, and the ids known to be sandboxes."""

    def __init__(
        self, written: WrittenAccounts, profile: AgentProfile, given: JsonObject | None
    ) -> None:
        """`given` is the operator's account, or a sandbox that the agent itself listed."""
        self.brand = as_object((given or {}).get("brand") or written.key["brand"])
        self._written_identity = identity(written.key)
        self._given, self._terms = given, _required_terms(profile)
        self._main = sandboxed(given or written.key)
        self._stand_in_ids = frozenset[str]()
        self._seeded: JsonObject | None = None
        if written.is_key_written or given:
            self._stand_in_ids = written.ids
        elif len(written.ids) == 1:  # fixtures go to the only account that will be looked at
            self._seeded = {"account_id": min(written.ids)}
        # The controller seeds only sandboxes.
        self._sandbox_ids = {as_text((given or {}).get("account_id")), *written.seeded_ids}

    @property
    def main(self) -> JsonObject:
        return self._with_terms(self._main, self._terms)

    def note_sandboxes(self, account_ids: Iterable[str]) -> None:
        """Later requests may name these by id."""
        self._sandbox_ids.update(account_ids)

    def apply(self, task: str, request: JsonObject, purpose: Purpose) -> JsonObject:
        def mapped(ref: JsonObject) -> JsonObject:
            return self._with_terms(self._mapped(ref, task, writes, purpose), terms)

        writes = tasks.is_write(task, request)
        terms = {name: term for name, term in self._terms.items() if name not in purpose.omits}
        request = _with_accounts(task, request, mapped)
        if purpose.tests_credential and not writes and not self._given:
            return request  # an account that the agent does not know would decide the answer
        takes_one = task in tasks.ACCOUNT_TASKS or tasks.is_write("get_products", request)
        if takes_one and "account" not in request and "account" not in purpose.omits:
            return {**request, "account": mapped({})}
        return request

    def _with_terms(self, ref: JsonObject, terms: JsonObject) -> JsonObject:
        if "brand" not in ref or self._given:
            return ref
        return {**terms, **ref}

    def _mapped(self, ref: JsonObject, task: str, writes: bool, purpose: Purpose) -> JsonObject:
        if task == CONTROLLER:  # it refuses anything else, and wants the flag beside an id too
            return {**self._for_controller(ref), "sandbox": True}
        if "brand" in ref:
            is_main = identity(ref) == self._written_identity
            if self._given and is_main and task not in (SYNC, "list_accounts"):
                return self._main
            return sandboxed(ref)
        if not ref:
            return self._main
        account_id = as_text(ref.get("account_id"))
        if not account_id or account_id in self._sandbox_ids or "account_id" in purpose.fixes:
            return ref
        if writes or (account_id in self._stand_in_ids and task != "list_accounts"):
            return self._main
        return ref

    def _for_controller(self, ref: JsonObject) -> JsonObject:
        if "brand" in ref and identity(ref) != self._written_identity:
            return ref
        account_id = as_text(ref.get("account_id"))
        if account_id and account_id not in self._stand_in_ids:
            return ref
        return self._seeded or self._main


def _required_terms(profile: AgentProfile) -> JsonObject:
    """The parts of a natural key that this seller says a buyer must choose."""
    terms: JsonObject = {}
    if profile.capability("account.supported_account_currency_modes") == ["fixed"]:
        terms["currency"] = _CURRENCY
    timezones = strings_in(profile.capability("account.timezone.supported_timezones"))
    if timezones and profile.capability("account.timezone.account_selection") == "buyer_selected":
        terms["timezone"] = timezones[0]
    return terms


def natural_key(ref: JsonObject) -> str:
    """Equal for two references just when they name the same buyer-declared account."""
    return show([paths.resolve(ref, path) or None for path in _KEY_PARTS])


def identity(ref: JsonObject) -> str:
    """Whose account it is, on whatever terms."""
    return show([as_object(ref.get("brand")).get("domain"), ref.get("operator")])


def sandboxed(ref: JsonObject) -> JsonObject:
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


def accounts_in(task: str, request: JsonObject) -> list[JsonObject]:
    found: list[JsonObject] = []

    def collect(ref: JsonObject) -> JsonObject:
        found.append(ref)
        return ref

    _with_accounts(task, request, collect)
    return found
