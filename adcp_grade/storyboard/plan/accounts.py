"""Which account each request of a storyboard names. `sandbox` decides whether it is sent."""

from collections import Counter
from collections.abc import Callable, Iterable

from adcp_grade.core import paths
from adcp_grade.core.jsonvalue import Json, JsonObject, as_object, as_text, show, strings_in
from adcp_grade.spec import tasks
from adcp_grade.spec.profile import AgentProfile
from adcp_grade.spec.tasks import CONTROLLER
from adcp_grade.storyboard import templates
from adcp_grade.storyboard.plan.identity import Names
from adcp_grade.suite.model import Step, StepAuth, Storyboard

FALLBACK_DOMAIN = "test.example"
# Where a request may name accounts, besides its top-level `account`.
_ACCOUNT_LISTS = ("accounts", "usage")
_KEY_PARTS = (
    *("brand.domain", "brand.brand_id", "brand.countries", "operator", "operator_unit.id"),
    *("currency", "timezone", "sandbox"),
)
_CURRENCY = "USD"  # that of the official storyboards' budgets


class Accounts:
    """The one account that a storyboard uses on one agent, and the ids known to be sandboxes."""

    def __init__(
        self,
        storyboard: Storyboard,
        kit: JsonObject,
        profile: AgentProfile,
        given: JsonObject | None,
        names: Names,
    ) -> None:
        """`given` is the operator's account, or a sandbox that the agent itself listed."""
        authored = [
            as_object((step.sample_request or {}).get("account")) for _, step in storyboard.steps()
        ]
        authored = [ref for ref in authored if not any(templates.placeholders(ref))]
        keys = [ref for ref in authored if "brand" in ref]
        counts = Counter(map(_identity, keys))
        domain = as_text(paths.resolve(kit, "brand.house.domain")) or FALLBACK_DOMAIN
        fallback = names.in_value({"brand": {"domain": domain}, "operator": domain})
        commonest = max(keys, key=lambda ref: counts[_identity(ref)], default=fallback)
        self.brand: JsonObject = as_object((given or {}).get("brand") or commonest["brand"])
        self._authored = _identity(commonest)
        self._given, self._terms = given, _required_terms(profile)
        self._main = sandboxed(given or commonest)
        ids = {as_text(ref.get("account_id")) for ref in authored} - {""}
        self._literal_ids = ids if keys or given else set()
        # A storyboard that only ever names one account id is seeded there, where it will look.
        self._seeded = {"account_id": min(ids)} if len(ids) == 1 and not self._literal_ids else None
        # The controller seeds only sandboxes.
        is_seeded = storyboard.prerequisites.controller_seeding
        seeded = storyboard.fixtures.get("accounts", []) if is_seeded else []
        self._sandbox_ids = {as_text(each.get("account_id")) for each in (given or {}, *seeded)}

    @property
    def main(self) -> JsonObject:
        return self._with_terms(self._main, self._terms)

    def note_sandboxes(self, account_ids: Iterable[str]) -> None:
        """Later steps may name these by id."""
        self._sandbox_ids.update(account_ids)

    def apply(self, task: str, request: JsonObject, step: Step) -> JsonObject:
        def mapped(ref: JsonObject) -> JsonObject:
            return self._with_terms(self._mapped(ref, task, writes, step), terms)

        writes = tasks.is_write(task, request)
        terms = {name: term for name, term in self._terms.items() if not _tests_absence(name, step)}
        request = _with_accounts(task, request, mapped)
        takes_one = task in tasks.ACCOUNT_TASKS or tasks.is_write("get_products", request)
        if is_auth_probe(step) and not writes and not self._given:
            return request  # an account that the agent does not know would decide the answer
        if takes_one and "account" not in request and step.negative_path != "schema_invalid":
            request = {**request, "account": mapped({})}
        return request

    def _with_terms(self, ref: JsonObject, terms: JsonObject) -> JsonObject:
        if "brand" not in ref or self._given:
            return ref
        return {**terms, **ref}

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
            return self._main if self._given and is_main else sandboxed(ref)
        if not ref:
            return self._main
        if not account_id or account_id in self._sandbox_ids or step.expect_error:
            return ref
        is_stand_in = account_id in self._literal_ids and task != "list_accounts"
        return self._main if writes or is_stand_in else ref


def _required_terms(profile: AgentProfile) -> JsonObject:
    """The parts of a natural key that this seller says a buyer must choose."""
    terms: JsonObject = {}
    if profile.capability("account.supported_account_currency_modes") == ["fixed"]:
        terms["currency"] = _CURRENCY
    timezones = strings_in(profile.capability("account.timezone.supported_timezones"))
    if timezones and profile.capability("account.timezone.account_selection") == "buyer_selected":
        terms["timezone"] = timezones[0]
    return terms


def _tests_absence(term: str, step: Step) -> bool:
    """Whether the step leaves the term out on purpose, to see the request refused."""
    is_negative = step.expect_error or any("failed" in c.candidates for c in step.validations)
    return is_negative and term in show([step.id, step.title, step.validations]).lower()


def is_auth_probe(step: Step) -> bool:
    is_stranger = isinstance(step.auth, StepAuth) and step.auth.value_strategy
    return bool(step.task.startswith("$test_kit.auth.") or step.auth == "none" or is_stranger)


def natural_key(ref: JsonObject) -> str:
    """Equal for two references just when they name the same buyer-declared account."""
    return show([paths.resolve(ref, path) or None for path in _KEY_PARTS])


def _identity(ref: JsonObject) -> str:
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
